//! Buffer instructions: their addresses and range checks, and formatted elements.

use super::Execution;
use super::access::{Access, Addresses, Kind};
use crate::descriptor::{BufferDescriptor, RangeCheck, Selects};
use crate::fault::{Cause, Flow};
use crate::format::{DataFormat, Format, NumberFormat, Texel};
use crate::memory::{ADDRESS_MASK, PRIVATE_BASE};
use crate::origin::Caution;
use crate::wave::{LANES, lanes};
use gcnc_machine::isa::{Class, Detail, Flags, Inst, Reg, Traits};
use gcnc_machine::target::{Capabilities, Errata, Generation};
use half::f16;

/// The VGPR's offset and the instruction's are summed in 32 bits before the range check, so the first may be negative.
const OFFSET_MASK: u64 = u32::MAX as u64;

/// How the channels of a formatted access lie in registers.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    /// The ones that are present, a bit each.
    pub mask: u8,
    /// Whether they have 16 bits each, and whether two then share a register.
    pub is_narrow: bool,
    pub is_packed: bool,
    pub is_integer: bool,
}

impl Channels {
    /// Each channel with its register's offset and its lowest bit there.
    fn places(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let place = move |(at, channel)| if self.is_packed { (channel, at / 2, at % 2 * 16) } else { (channel, at, 0) };
        lanes(self.mask.into()).enumerate().map(place)
    }
}

impl Execution<'_, '_> {
    pub(super) fn channels(&self, mask: u8, is_narrow: bool, is_integer: bool) -> Channels {
        Channels { mask, is_narrow, is_packed: is_narrow && !self.target().has(Capabilities::UNPACKED_D16), is_integer }
    }

    /// Writes each active lane's texel. A further register, for `tfe`, reports no fault.
    pub(super) fn put_texels(&mut self, result: Reg, channels: Channels, texels: &[Texel; LANES]) {
        let (exec, mut rows) = (self.wave.registers.exec(), [[0; LANES]; 5]);
        for (channel, offset, low) in channels.places() {
            for lane in lanes(exec) {
                rows[offset][lane] |= match texels[lane][channel] {
                    value if !channels.is_narrow => value,
                    value if channels.is_integer => (value & 0xFFFF) << low,
                    value => u32::from(f16::from_f32(f32::from_bits(value)).to_bits()) << low,
                };
            }
        }
        for (offset, row) in rows.iter().enumerate().take(result.dwords().into()) {
            self.wave.registers.vgpr_mut(result, offset).write(exec, row, None);
        }
    }

    /// Stores each active lane's texel from `data`. Only the channels that the format has need be defined.
    pub(super) fn store_texels(
        &mut self,
        data: Reg,
        channels: Channels,
        format: Format,
        selects: Selects,
        addresses: &Addresses,
    ) -> Flow {
        for lane in lanes(self.wave.registers.exec()).filter(|&lane| format.bytes() <= addresses.room[lane].into()) {
            let (mut texel, mut undefined) = ([0; 4], [0; 4]);
            for (channel, offset, low) in channels.places() {
                let vgpr = self.wave.registers.vgpr(data, offset);
                let (value, used) = (vgpr.bits[lane] >> low, if channels.is_narrow { 0xFFFF } else { u32::MAX });
                texel[channel] = match format.number {
                    _ if !channels.is_narrow => value,
                    number @ (NumberFormat::Uint | NumberFormat::Sint) => number.decode(value & used, 16),
                    _ => NumberFormat::Float.decode(value & used, 16),
                };
                undefined[channel] = if vgpr.undefined(lane) >> low & used == 0 { 0 } else { 1 + offset as u32 };
            }
            // The channels that are not given get 0, but on gfx12 the first that is.
            if self.target().generation >= Generation::Gfx12 {
                let first = channels.mask.trailing_zeros() as usize % 4;
                for channel in lanes((!channels.mask & 15).into()) {
                    (texel[channel], undefined[channel]) = (texel[first], undefined[first]);
                }
            }
            if let Some(&place) = selects.invert(undefined)[..format.channels()].iter().find(|&&place| place != 0) {
                return Err(Cause::Undefined { register: data.part(place as u8 - 1, 1), sink: "memory" }.in_lane(lane));
            }
            self.write(lane, addresses.at[lane], &format.encode(selects.invert(texel))[..format.bytes()], 0)?;
        }
        Ok(())
    }

    pub(super) fn buffer_descriptor(&mut self, reg: Reg) -> Flow<BufferDescriptor> {
        let buffer = BufferDescriptor(self.wave.registers.defined_words(reg, "a descriptor")?);
        if self.shader.info.needs_atc && !buffer.has_atc() {
            self.fault_in_new_code(Cause::MissingAtc)?;
        }
        if buffer.is_valid(self.target()) { Ok(buffer) } else { Err(Cause::BadDescriptor("buffer").into()) }
    }

    pub(super) fn buffer(&mut self, inst: &Inst, access: Access) -> Flow {
        // With no lane on, the descriptor may be anything.
        if let Some(descriptor) = inst.operands[0].reg().filter(|_| self.wave.registers.exec() != 0) {
            let buffer = self.buffer_descriptor(descriptor)?;
            if access.kind == Kind::Formatted {
                self.formatted(inst, buffer)?;
            } else {
                let addresses = self.buffer_addresses(inst, buffer, access.bytes, access.piece_bytes())?;
                self.transfer(inst, access, &addresses, inst.results[0].reg(), Self::split_data(inst, access))?;
            }
        }
        Ok(())
    }

    /// The access has `bytes` bytes, and each `piece` of them is in range or out of it as a whole.
    fn buffer_addresses(&self, inst: &Inst, buffer: BufferDescriptor, bytes: usize, piece: usize) -> Flow<Addresses> {
        let (target, modifiers) = (self.target(), inst.modifiers);
        let mut addresses = self.vector_address(inst.operands[1])?;
        let soffset = self.defined_operand(inst.operands[2], Class::B32, "an address")?;
        let (base, immediate) = (buffer.address() + soffset, modifiers.immediate as u64);
        if buffer.is_unbound(target) {
            addresses.room.fill(0);
            return Ok(addresses);
        } else if modifiers.has(Flags::ADDR64) {
            addresses.at = addresses.at.map(|address| address.wrapping_add(base + immediate) & ADDRESS_MASK);
            return Ok(addresses);
        }

        let (stride, records) = (u64::from(buffer.stride()), u64::from(buffer.records()));
        let (element, index_stride) = (u64::from(buffer.element_size(target)), u64::from(buffer.index_stride()));
        let has_index = modifiers.has(Flags::IDXEN);
        let is_swizzled = buffer.is_swizzled(target) && (has_index || buffer.adds_lane());
        if is_swizzled != buffer.is_swizzled(target) && self.shader.avoids(Caution::UnindexedSwizzle) {
            return Err(Cause::UnindexedSwizzle.into());
        }
        let scratch_ring = if is_swizzled { self.device.memory.scratch_ring_at(buffer.address()) } else { None };
        let is_scratch = scratch_ring.is_some();
        if is_swizzled && bytes as u64 > element && !(is_scratch && target.has(Capabilities::WIDE_SCRATCH)) {
            return Err(Cause::HardwareBug("a swizzled access must not be wider than an element").into());
        }
        let is_gfx10 = matches!(target.generation, Generation::Gfx10 | Generation::Gfx10_3);
        let check = match buffer.range_check() {
            _ if target.generation < Generation::Gfx10 => {
                let counts_bytes = stride == 0
                    || target.has(Capabilities::BUFFER_SIZE_IN_BYTES) && !is_swizzled
                    || target.has(Capabilities::GLOBAL) && !has_index && !buffer.adds_lane();
                if counts_bytes { RangeCheck::Bytes } else { RangeCheck::Index }
            }
            RangeCheck::Bytes if is_swizzled && stride != 0 && !is_gfx10 => RangeCheck::IndexAndOffset,
            check => check,
        };
        // gfx10 checks only where a piece starts.
        let slack = if is_gfx10 { piece as u64 - 1 } else { 0 };
        let end = records.saturating_sub(if target.has(Errata::SOFFSET_RANGE) { 0 } else { soffset }) + slack;
        if !has_index && !is_swizzled && !buffer.adds_lane() && check == RangeCheck::Bytes {
            for (at, room) in addresses.at.iter_mut().zip(&mut addresses.room) {
                let offset = (*at + immediate) & OFFSET_MASK;
                *room = end.saturating_sub(offset).min(Addresses::ENOUGH_ROOM.into()) as u8;
                *at = (base + offset) & ADDRESS_MASK;
            }
            return Ok(addresses);
        }
        for lane in lanes(self.wave.registers.exec()) {
            let words = addresses.at[lane];
            let (index, offset) = if has_index { (u64::from(words as u32), words >> 32) } else { (0, words) };
            let (index, mut offset) = (index + if buffer.adds_lane() { lane as u64 } else { 0 }, offset + immediate);
            if is_scratch && offset >> 32 != 0 && target.has(Errata::SCRATCH_NEGATIVE_OFFSET) {
                return Err(
                    Cause::HardwareBug("scratch is range-checked before a negative offset is added").in_lane(lane)
                );
            }
            offset &= OFFSET_MASK;
            let within = match is_swizzled {
                false => index * stride + offset,
                true => {
                    let rows = index / index_stride * stride + offset / element * element;
                    rows * index_stride + index % index_stride * element + offset % element
                }
            };
            let room = match check {
                _ if is_scratch => u64::MAX,
                RangeCheck::Bytes => end.saturating_sub(if is_gfx10 { within } else { index * stride + offset }),
                RangeCheck::IndexAndOffset if index < records => (stride + slack).saturating_sub(offset),
                RangeCheck::Index if index < records => u64::MAX,
                RangeCheck::None if records != 0 => u64::MAX,
                _ => 0,
            };
            addresses.room[lane] = room.min(Addresses::ENOUGH_ROOM.into()) as u8;
            addresses.at[lane] = if let Some(ring) = scratch_ring {
                let own =
                    self.wave.scratch.unswizzle(ring, base + within, lane).map_err(|cause| cause.in_lane(lane))?;
                PRIVATE_BASE | own.min(u32::MAX.into())
            } else {
                (base + within) & ADDRESS_MASK
            };
        }
        Ok(addresses)
    }

    fn formatted(&mut self, inst: &Inst, buffer: BufferDescriptor) -> Flow {
        let (format, selects) = match inst.modifiers.detail {
            Detail::Format { data, number } => (Format::from_codes(data.into(), number.into()), Selects::IDENTITY),
            _ => (buffer.format(self.target()), buffer.selects()),
        };
        let format = format.ok_or(Cause::BadDescriptor("buffer"))?;
        let addresses = self.buffer_addresses(inst, buffer, format.bytes(), format.bytes())?;
        let exec = self.wave.registers.exec();
        let is_in_range = |&lane: &usize| format.bytes() <= addresses.room[lane].into();
        let alignment = match self.target().has(Errata::FETCH_ALIGNMENT) {
            true => format.bytes().min(4) as u64,
            false => format.alignment(),
        };
        if let Some(lane) = lanes(exec).filter(is_in_range).find(|&lane| !addresses.at[lane].is_multiple_of(alignment))
        {
            return Err(Cause::Misaligned { address: addresses.at[lane], alignment }.in_lane(lane));
        }
        if inst.opcode.name().contains("d16_hi") {
            return Err(Cause::Unsupported("formatted data in the high half of a register").into());
        }
        let count = inst.opcode.name().rsplit('_').next().map_or(1, str::len);
        let channels = self.channels((1 << count) - 1, inst.opcode.has(Traits::FORMAT_D16), format.is_integer());
        if let Some(data) = inst.stored_data() {
            return self.store_texels(data, channels, format, selects, &addresses);
        }

        let is_signed = matches!(format.number, NumberFormat::Snorm | NumberFormat::Sscaled | NumberFormat::Sint);
        let loses_sign = is_signed && format.data == DataFormat::D2_10_10_10 && self.target().has(Errata::SIGNED_ALPHA);
        let mut texels = [selects.apply([0; 4], format.one()); LANES];
        for lane in lanes(exec).filter(is_in_range) {
            let element = self.read(lane, addresses.at[lane], format.bytes())?.bytes;
            let mut texel = format.decode(element);
            if loses_sign {
                texel[3] = Format::from_codes(format.data as u32, format.number as u32 - 1)
                    .map_or(0, |unsigned| unsigned.decode(element)[3]);
            }
            texels[lane] = selects.apply(texel, format.one());
        }
        inst.written().for_each(|result| self.put_texels(result, channels, &texels));
        Ok(())
    }
}
