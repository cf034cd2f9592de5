//! Loads, stores and atomics, once each lane's address is known.
//!
//! Every kind of instruction turns its addresses into flat ones: LDS and scratch lie in their windows.

use super::Execution;
use super::ordering::Touch;
use crate::alu::atomic::Atomic;
use crate::fault::{Cause, Flow};
use crate::memory::{PRIVATE_BASE, SHARED_BASE};
use crate::tracked_bytes::Found;
use crate::wave::{LANES, POISON, UndefinedSource, lanes};
use gcnc_machine::info::Stage;
use gcnc_machine::isa::{Flags, Inst, Opcode, Reg, Traits, Unit};
use gcnc_machine::target::{Capabilities, Errata, Generation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Load {
        is_signed: bool,
    },
    Store,
    Atomic(Atomic),
    /// The size comes from a format.
    Formatted,
}

/// What a memory opcode does at each of its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Access {
    pub kind: Kind,
    pub bytes: usize,
    /// The lowest bit of the half of a register that it is confined to.
    pub half: Option<u32>,
}

impl Access {
    pub fn of(opcode: Opcode) -> Option<Self> {
        let has = |parts: &[&str]| opcode.name().split('_').any(|part| parts.contains(&part));
        let sizes: [(&[&str], usize); 5] = [
            (&["byte", "ubyte", "sbyte", "b8", "u8", "i8"], 1),
            (&["short", "ushort", "sshort", "b16", "u16", "i16"], 2),
            (&["dwordx2", "x2", "b64", "u64", "i64", "f64"], 8),
            (&["dwordx3", "b96"], 12),
            (&["dwordx4", "b128"], 16),
        ];
        let kind = match opcode.traits() {
            _ if has(&["format"]) => Kind::Formatted,
            traits if traits.contains(Traits::ATOMIC) => Kind::Atomic(Atomic::of(opcode)?),
            traits if traits.contains(Traits::STORE) => Kind::Store,
            _ => Kind::Load { is_signed: has(&["sbyte", "sshort", "i8", "i16"]) },
        };
        let bytes = sizes.into_iter().find(|(parts, _)| has(parts)).map_or(4, |(_, bytes)| bytes);
        Some(Self { kind, bytes, half: has(&["d16"]).then_some(if has(&["hi"]) { 16 } else { 0 }) })
    }

    /// How many of its bytes move as one. A load or a store moves each dword by itself.
    pub fn piece_bytes(self) -> usize {
        if matches!(self.kind, Kind::Atomic(_)) { self.bytes } else { self.bytes.min(4) }
    }
}

/// Where each lane's access goes.
pub(super) struct Addresses {
    pub at: [u64; LANES],
    /// How many bytes from there on are in range. Beyond them loads give 0, and stores vanish.
    pub room: [u8; LANES],
}

impl Addresses {
    pub const ENOUGH_ROOM: u8 = 16;

    pub fn new() -> Self {
        Self { at: [0; LANES], room: [Self::ENOUGH_ROOM; LANES] }
    }

    /// A dword for each lane, from `first` on.
    pub fn of_lanes(first: u64) -> Self {
        Self { at: std::array::from_fn(|lane| first + 4 * lane as u64), ..Self::new() }
    }
}

/// What a flat address reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Lds,
    Scratch,
}

impl Space {
    #[inline]
    pub fn of(address: u64) -> Self {
        match address & !u64::from(u32::MAX) {
            SHARED_BASE => Self::Lds,
            PRIVATE_BASE => Self::Scratch,
            _ => Self::Global,
        }
    }
}

#[inline]
pub(super) fn word_of(bytes: &[u8]) -> u32 {
    match bytes.first_chunk() {
        Some(&word) => u32::from_le_bytes(word),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
    }
}

impl Execution<'_, '_> {
    /// Does an access that is not formatted. `data` holds a store's data, or both operands of an atomic.
    pub(super) fn transfer(
        &mut self,
        inst: &Inst,
        access: Access,
        addresses: &Addresses,
        result: Option<Reg>,
        data: [Option<Reg>; 2],
    ) -> Flow {
        self.check_alignment(inst, access, addresses)?;
        match (access.kind, result, data) {
            (Kind::Load { is_signed }, Some(result), _) => match access.bytes {
                1 => self.load::<1>(access, is_signed, addresses, result),
                2 => self.load::<2>(access, is_signed, addresses, result),
                _ => self.load::<4>(access, is_signed, addresses, result),
            },
            (Kind::Store, _, [Some(data), _]) => match access.bytes {
                1 => self.store::<1>(inst, access, addresses, data),
                2 => self.store::<2>(inst, access, addresses, data),
                _ => self.store::<4>(inst, access, addresses, data),
            },
            (Kind::Atomic(atomic), _, [Some(data), second]) => {
                self.atomic(atomic, access.bytes / 4, addresses, result, data, second)
            }
            _ => Ok(()),
        }
    }

    /// The operands of an atomic outside LDS, which has both in one tuple: the new value, then any to compare with.
    pub(super) fn split_data(inst: &Inst, access: Access) -> [Option<Reg>; 2] {
        let dwords = access.bytes as u8 / 4;
        match (inst.stored_data(), access.kind) {
            (Some(data), Kind::Atomic(atomic)) if atomic.compares() => {
                [0, dwords].map(|offset| Some(data.part(offset, dwords)))
            }
            (data, _) => [data, None],
        }
    }

    pub(super) fn check_alignment(&mut self, inst: &Inst, access: Access, addresses: &Addresses) -> Flow {
        let is_atomic = matches!(access.kind, Kind::Atomic(_));
        // In WGP mode, RDNA 1 gets a wide flat access to LDS wrong unless it is aligned as a whole.
        let is_buggy = self.shader.is_wgp_mode
            && self.target().has(Errata::LDS_MISALIGNED)
            && access.bytes > 4
            && lanes(self.wave.registers.exec()).any(|lane| Space::of(addresses.at[lane]) == Space::Lds);
        let is_natural = is_atomic || is_buggy || inst.opcode.unit() == Unit::Lds;
        let alignment = if is_natural { access.bytes.next_power_of_two() } else { access.bytes.min(4) } as u64;
        let generation = self.target().generation;
        if addresses.at.iter().fold(0, |bits, address| bits | address) % alignment == 0 {
            return Ok(());
        }
        for lane in lanes(self.wave.registers.exec()).filter(|&lane| addresses.room[lane] != 0) {
            let (address, space) = (addresses.at[lane], Space::of(addresses.at[lane]));
            if address.is_multiple_of(alignment)
                || space == Space::Global && generation > Generation::Gfx6 && !is_atomic
            {
                continue;
            }
            let address = if space == Space::Global { address } else { u64::from(address as u32) };
            let stop = Cause::Misaligned { address, alignment }.in_lane(lane);
            // gfx9 has a mode for unaligned LDS and scratch, which only some drivers turn on.
            return if generation < Generation::Gfx9 || is_atomic || is_buggy {
                Err(stop)
            } else {
                self.fault_or_warn(stop)
            };
        }
        Ok(())
    }

    #[inline]
    fn lds_range(&self, address: u64, len: usize) -> Result<std::ops::Range<usize>, Cause> {
        let (start, declared) = (address as u32 as usize, self.group.lds.len());
        if start + len > declared {
            return Err(Cause::BeyondDeclared { space: "LDS", address: start as u64, declared });
        }
        Ok(start..start + len)
    }

    #[inline(always)]
    pub(super) fn read(&mut self, lane: usize, address: u64, len: usize) -> Flow<Found<'_>> {
        let space = Space::of(address);
        if space == Space::Global && !self.group.unsettled.stores.is_empty() {
            self.check_settled(lane, address, len)?;
        }
        if let Some(place) = self.device.memory.ring_at(address) {
            return self.read_ring(lane, place, len);
        }
        self.watch(lane, address, len, Touch::Read)?;
        let (read, what) = match space {
            Space::Lds => (self.lds_range(address, len).map(|range| self.group.lds.read(range)), "never-written LDS"),
            Space::Scratch => (self.wave.scratch.read(lane, address as u32, len), "never-written scratch"),
            Space::Global => {
                (self.device.memory.bytes(address, len).map(Found::defined).ok_or(Cause::Unmapped { address }), "")
            }
        };
        let found = read.map_err(|cause| cause.in_lane(lane))?;
        if found.is_unwritten {
            self.wave.undefined_source = Some(UndefinedSource { what, pc: self.wave.pc });
        }
        Ok(found)
    }

    fn check_settled(&mut self, lane: usize, address: u64, len: usize) -> Flow {
        let mut stores = self.group.unsettled.stores.range(address..address + len as u64);
        if stores.all(|(_, &wave)| wave == self.wave.id.number) {
            return Ok(());
        }
        let stop = Cause::StoreAtBarrier { address }.in_lane(lane);
        // Atomics may meet in either order, so a valid shader needs no barrier that orders them.
        if self.wave.synchronization.is_atomic { self.warn(stop) } else { self.unsettled_at_barrier(stop) }
    }

    /// Only scratch, LDS and rings keep `undefined` bits; the caller must have refused them elsewhere.
    #[inline(always)]
    pub(super) fn write(&mut self, lane: usize, address: u64, bytes: &[u8], undefined: u32) -> Flow {
        if let Some(place) = self.device.memory.ring_at(address) {
            return self.write_ring(lane, address, place, bytes, undefined);
        }
        let is_from_source = self.wave.undefined_source.is_some();
        let written = match Space::of(address) {
            Space::Scratch => self.wave.scratch.write(lane, address as u32, bytes, undefined, is_from_source),
            Space::Lds => self
                .lds_range(address, bytes.len())
                .map(|range| self.group.lds.write(range, bytes, undefined, is_from_source)),
            Space::Global if self.wave.live >> lane & 1 == 0 => Err(Cause::HelperWrites),
            Space::Global => {
                self.device.memory.store(address, bytes).ok_or(Cause::Unmapped { address }).inspect(|&has_changed| {
                    if has_changed && self.group.has_several_waves() {
                        self.wave
                            .waits
                            .note_store(address..address + bytes.len() as u64, self.wave.synchronization.has_result);
                    }
                })
            }
        };
        let has_changed = written.map_err(|cause| cause.in_lane(lane))?;
        self.watch(lane, address, bytes.len(), if has_changed { Touch::Change } else { Touch::Rewrite })
    }

    /// Loads in pieces of `LEN` bytes, one for each register.
    fn load<const LEN: usize>(&mut self, access: Access, is_signed: bool, addresses: &Addresses, result: Reg) -> Flow {
        let exec = self.wave.registers.exec();
        // A further register, for `tfe`, reports no fault.
        for dword in 0..usize::from(result.dwords()) {
            let (mut bits, mut undefined, mut is_tainted) = ([0; LANES], [0; LANES], false);
            for lane in lanes(exec) {
                if 4 * dword + LEN <= access.bytes.min(addresses.room[lane].into()) {
                    let Found { bytes, undefined: unknown, .. } =
                        self.read(lane, addresses.at[lane].wrapping_add(4 * dword as u64), LEN)?;
                    bits[lane] = word_of(bytes);
                    if !unknown.is_empty() {
                        (undefined[lane], is_tainted) = (word_of(unknown), true);
                    }
                }
            }
            if is_signed {
                let unused = 32 - 8 * LEN;
                [bits, undefined] =
                    [bits, undefined].map(|row| row.map(|word| ((word << unused) as i32 >> unused) as u32));
            }
            if let Some(low) = access.half {
                let is_lost = self.target().has(Capabilities::SRAMECC);
                let old = self.wave.registers.vgpr(result, dword);
                let merge = |old: u32, new: u32| old & !(0xFFFF << low) | (new & 0xFFFF) << low;
                for lane in lanes(exec) {
                    bits[lane] = merge(old.bits[lane], bits[lane]);
                    undefined[lane] = merge(if is_lost { u32::MAX } else { old.undefined(lane) }, undefined[lane]);
                }
                is_tainted = true;
            }
            self.wave.registers.vgpr_mut(result, dword).write(exec, &bits, is_tainted.then_some(&undefined));
        }
        Ok(())
    }

    fn store<const LEN: usize>(&mut self, inst: &Inst, access: Access, addresses: &Addresses, data: Reg) -> Flow {
        let (exec, low) = (self.wave.registers.exec(), access.half.unwrap_or(0));
        let is_cached = inst.opcode.unit() == Unit::Vmem && !inst.modifiers.has(Flags::GLC);
        let is_global = |lane: usize| Space::of(addresses.at[lane]) == Space::Global;
        if LEN < 4 && is_cached && self.target().has(Errata::SUBDWORD_STORE) && lanes(exec).any(is_global) {
            self.fault_or_warn(
                Cause::HardwareBug("an 8-bit or 16-bit store without glc can corrupt the L1 cache").into(),
            )?;
        }
        for dword in 0..access.bytes / LEN {
            for lane in lanes(exec) {
                if 4 * dword + LEN > addresses.room[lane].into() {
                    continue;
                }
                let (vgpr, address) =
                    (self.wave.registers.vgpr(data, dword), addresses.at[lane].wrapping_add(4 * dword as u64));
                let (bits, undefined) =
                    (vgpr.bits[lane] >> low, vgpr.undefined(lane) >> low & u32::MAX >> (32 - 8 * LEN));
                // A shader may move LDS that it never wrote, as a scan does with its padding, and never use it.
                let is_kept = || match Space::of(address) {
                    // Between two stages, LDS and the rings also carry the outputs that a shader leaves unwritten.
                    Space::Lds => self.wave.undefined_source.is_some() || self.wave.id.stage != Stage::Compute,
                    Space::Scratch => true,
                    Space::Global => self.is_in_tracked_ring(address),
                };
                if undefined != 0 && !is_kept() {
                    return Err(Cause::Undefined { register: data.part(dword as u8, 1), sink: "memory" }.in_lane(lane));
                }
                self.write(lane, address, &bits.to_le_bytes()[..LEN], undefined)?;
            }
        }
        Ok(())
    }

    /// Lanes take their turns from the lowest up.
    fn atomic(
        &mut self,
        atomic: Atomic,
        dwords: usize,
        addresses: &Addresses,
        result: Option<Reg>,
        data: Reg,
        second: Option<Reg>,
    ) -> Flow {
        let exec = self.wave.registers.exec();
        for reg in [Some(data), second].into_iter().flatten() {
            self.wave.registers.require_defined(reg, exec, u32::MAX, "memory")?;
        }
        for lane in lanes(exec) {
            let (address, mut old) = (addresses.at[lane], [0; 8]);
            let mut old_undefined = 0;
            if 4 * dwords <= addresses.room[lane].into() {
                let found = self.read(lane, address, 4 * dwords)?;
                old[..4 * dwords].copy_from_slice(found.bytes);
                old_undefined = if found.undefined.is_empty() { 0 } else { u32::MAX };
                let [data, second] =
                    [Some(data), second].map(|reg| reg.map_or(0, |reg| self.wave.registers.lane(reg, dwords, lane)));
                let apply = if dwords == 1 { Atomic::apply::<f32> } else { Atomic::apply::<f64> };
                let new = apply(atomic, u64::from_le_bytes(old), data, second);
                self.write(
                    lane,
                    address,
                    &new.to_le_bytes()[..4 * dwords],
                    if atomic == Atomic::Swap { 0 } else { old_undefined },
                )?;
            }
            let Some(result) = result else { continue };
            for dword in 0..usize::from(result.dwords()) {
                // What a compare-and-swap leaves in the rest of its data registers is not known.
                let (bits, undefined) =
                    if dword < dwords { (word_of(&old[4 * dword..]), old_undefined) } else { (POISON, u32::MAX) };
                self.wave.registers.vgpr_mut(result, dword).set(lane, bits, undefined);
            }
        }
        Ok(())
    }
}
