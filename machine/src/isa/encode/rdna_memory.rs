//! Encodes the memory instructions of RDNA, whose fields move from family to family.

use super::gcn::Encoder;
use crate::chip::{Family, Target};
use crate::isa::fields::{FlagBits, MemoryFlags, NO_SADDR};
use crate::isa::{Detail, Format, Inst, Operand, Traits};

// The leading bits of each format.
const SMEM: u32 = 0xF400_0000;
const FLAT: u32 = 0xDC00_0000;
const MUBUF: u32 = 0xE000_0000;
const MTBUF: u32 = 0xE800_0000;
const MIMG: u32 = 0xF000_0000;
// On gfx12.
const VBUFFER: u32 = 0xC400_0000;
const VIMAGE: u32 = 0xD000_0000;
const VSAMPLE: u32 = 0xE400_0000;
const VFLAT: u32 = 0xEC00_0000;

/// Appends the first two words, with their flags.
#[inline]
fn push(encoder: Encoder<'_>, flags: &FlagBits, [first, second]: [u32; 2], out: &mut Vec<u32>) {
    let set = |bits: u64, &(flag, place)| bits | u64::from(encoder.inst.modifiers.has(flag)) << place;
    let bits = if encoder.inst.modifiers.flags.is_empty() { 0 } else { flags.iter().fold(0, set) };
    out.extend([first | bits as u32, second | (bits >> 32) as u32]);
}

/// The field of operand `index`, which is `null` if there is none.
fn or_null(encoder: Encoder<'_>, index: usize) -> u32 {
    if encoder.inst.operands[index] == Operand::Off { encoder.family.null } else { encoder.operand(index) }
}

pub(super) fn scalar(encoder: Encoder<'_>, op: u32, target: Target, out: &mut Vec<u32>) {
    let (op_shift, offset_bits) = if target.family == Family::Gfx12 { (13, 24) } else { (18, 21) };
    let soffset = if encoder.inst.opcode.has(Traits::LOAD) { or_null(encoder, 1) } else { 0 };
    let first = SMEM | op << op_shift | encoder.result() << 6 | encoder.operand(0) >> 1;
    push(encoder, MemoryFlags::of(target).scalar, [first, soffset << 25 | encoder.immediate(offset_bits)], out);
}

pub(super) fn buffer(encoder: Encoder<'_>, op: u32, target: Target, out: &mut Vec<u32>) {
    let (inst, flags) = (encoder.inst, MemoryFlags::of(target).buffer);
    let format = match inst.modifiers.detail {
        Detail::Format { data, number } => Some(u32::from(target.unified_format(data, number).unwrap_or(0))),
        _ => None,
    };
    if target.family == Family::Gfx12 {
        // The typed opcodes follow the untyped ones, in which the assembler sets the format to 1.
        let first = VBUFFER | (u32::from(format.is_some()) << 7 | op) << 14 | encoder.operand(2);
        let second = format.unwrap_or(1) << 23 | encoder.operand(0) << 9 | encoder.byte(inst.data());
        push(encoder, flags, [first, second], out);
        return out.push(encoder.immediate(24) << 8 | encoder.operand(1));
    }
    let (head, tail) = match format {
        None => (MUBUF | op << 18, 0),
        Some(format) if target.family == Family::Gfx10 => (MTBUF | format << 19 | (op & 7) << 16, op >> 3 << 21),
        Some(format) => (MTBUF | format << 19 | op << 15, 0),
    };
    let second = encoder.operand(2) << 24 | tail | encoder.resource_registers();
    push(encoder, flags, [head | encoder.immediate(12), second], out);
}

/// The words after the first two that hold a scattered address, before gfx12.
pub(super) fn address_words(inst: &Inst, target: Target) -> usize {
    if inst.is_scattered() { (inst.address_fields(target).count() - 1).div_ceil(4) } else { 0 }
}

pub(super) fn image(encoder: Encoder<'_>, op: u32, target: Target, out: &mut Vec<u32>) {
    let (inst, flags) = (encoder.inst, MemoryFlags::of(target));
    let (dmask, dim) = (u32::from(inst.modifiers.dmask()), inst.modifiers.dim().map_or(0, |dim| dim as u32));
    let mut fields = [0; 16];
    fields.iter_mut().zip(inst.address_fields(target)).for_each(|(field, part)| *field = part.number());
    let word_from = |first: usize| u32::from_le_bytes(std::array::from_fn(|index| fields[first + index]));
    if target.family == Family::Gfx12 {
        let (head, flags, tail) = match inst.opcode.takes_sampler_path(target) {
            true => (VSAMPLE, flags.sample, encoder.operand(2) << 23),
            false => (VIMAGE, flags.image, u32::from(fields[4]) << 24),
        };
        let second = tail | encoder.operand(0) << 9 | encoder.byte(inst.data());
        push(encoder, flags, [head | dmask << 22 | op << 14 | dim, second], out);
        return out.push(word_from(0));
    }
    let (words, sampler) = (address_words(inst, target), encoder.operand(2) >> 2);
    let (head, tail) = match target.family {
        Family::Gfx10 => ((op & 0x7F) << 18 | dim << 3 | (words as u32) << 1 | op >> 7, sampler << 21),
        _ => (op << 18 | dim << 2 | words as u32, sampler << 26),
    };
    push(encoder, flags.image, [MIMG | head | dmask << 8, tail | encoder.resource_registers()], out);
    out.extend((0..words).map(|word| word_from(1 + 4 * word)));
}

pub(super) fn flat(encoder: Encoder<'_>, format: Format, op: u32, target: Target, out: &mut Vec<u32>) {
    let (inst, flags) = (encoder.inst, MemoryFlags::of(target).flat);
    let segment = u32::from(format == Format::Scratch) | u32::from(format == Format::Global) << 1;
    let (saddr, data) = (or_null(encoder, 1), encoder.byte(encoder.untied(2)));
    let has_scratch_vgpr = u32::from(format == Format::Scratch && inst.operands[0] != Operand::Off);
    let registers = encoder.result() << 24 | data << 8 | encoder.operand(0);
    let words = match target.family {
        Family::Gfx10 => {
            let has_no_address = format == Format::Scratch && inst.operands[..2] == [Operand::Off; 2];
            let saddr = if has_no_address { NO_SADDR } else { saddr };
            [FLAT | op << 18 | segment << 14 | encoder.immediate(12), registers | saddr << 16]
        }
        Family::Gfx11 => {
            [FLAT | op << 18 | segment << 16 | encoder.immediate(13), registers | has_scratch_vgpr << 23 | saddr << 16]
        }
        _ => [VFLAT | segment << 24 | op << 14 | saddr, data << 23 | has_scratch_vgpr << 17 | encoder.result()],
    };
    push(encoder, flags, words, out);
    if target.family == Family::Gfx12 {
        out.push(encoder.immediate(24) << 8 | encoder.operand(0));
    }
}
