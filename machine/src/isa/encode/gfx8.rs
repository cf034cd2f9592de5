//! The encoder of gfx8 and gfx9.

use super::gcn::Encoder;
use crate::chip::{Capabilities, Target};
use crate::isa::fields::{DPP, EXPORT_FLAGS, NO_SADDR, SDWA};
use crate::isa::{Detail, Dpp, Flags, Format, Inst, Operand, Sdwa, Traits, family};

// The leading bits of the formats that gfx6 lacks, or has elsewhere.
const SMEM: u32 = 0xC000_0000;
const EXP: u32 = 0xC400_0000;
const VOP3P: u32 = 0xD380_0000;
const VINTRP: u32 = 0xD400_0000;

#[inline]
pub(super) fn words(inst: &Inst, target: Target) -> usize {
    let is_extended = inst.literal().is_some() || matches!(inst.modifiers.detail, Detail::Dpp(_) | Detail::Sdwa(_));
    if inst.format(target).is_short() && !is_extended { 1 } else { 2 }
}

#[inline]
pub(super) fn encode(inst: &Inst, target: Target, out: &mut Vec<u32>) {
    let encoder = Encoder { inst, family: &family::GFX8 };
    let (format, number) = inst.opcode.encoding(target.generation);
    let op = u32::from(number);
    let words = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
            return encoder.push_short(encoder.scalar_alu(format, op), out);
        }
        Format::Smem => scalar_memory(encoder, op),
        Format::Vop1 | Format::Vop2 | Format::Vopc if !inst.modifiers.has(Flags::VOP3) => {
            let first = encoder.short_alu(format, op);
            match inst.modifiers.detail {
                Detail::Dpp(dpp) => [first | DPP, dpp_word(encoder, dpp)],
                Detail::Sdwa(sdwa) => [first | SDWA, sdwa_word(encoder, sdwa, format, target)],
                _ => return encoder.push_short(first | encoder.source(inst.operands[0]), out),
            }
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => {
            encoder.long_alu(encoder.long_number(format, op) << 16 | encoder.bit(Flags::CLAMP, 15))
        }
        Format::Vop3p => packed_alu(encoder, VOP3P | op << 16),
        Format::Vintrp => return out.push(encoder.interpolation(VINTRP, op)),
        Format::Ds => encoder.lds(op << 17 | encoder.bit(Flags::GDS, 16)),
        Format::Mubuf => encoder.untyped_buffer(op, encoder.bit(Flags::SLC, 17), 0),
        Format::Mtbuf => encoder.typed_buffer(op << 15),
        Format::Mimg => encoder.image(op),
        Format::Flat | Format::Global | Format::Scratch => flat(encoder, format, op),
        Format::Exp => encoder.export(EXP, EXPORT_FLAGS),
        Format::Vinterp | Format::Vopd | Format::Ldsdir => return debug_assert!(false, "only RDNA has {format:?}"),
    };
    out.extend_from_slice(&words);
}

fn scalar_memory(encoder: Encoder<'_>, op: u32) -> [u32; 2] {
    /// The second word holds an offset, and not an SGPR.
    const IMM: u32 = 1 << 17;
    /// Its top bits hold an SGPR to add as well (gfx9).
    const SOE: u32 = 1 << 14;
    let inst = encoder.inst;
    let first = SMEM | op << 18 | encoder.bit(Flags::GLC, 16) | encoder.result() << 6 | encoder.operand(0) >> 1;
    match (inst.operands[1], encoder.immediate(21)) {
        (Operand::Off, offset) => [first | if inst.opcode.has(Traits::LOAD) { IMM } else { 0 }, offset],
        (_, 0) if !inst.modifiers.has(Flags::ZERO_OFFSET) => [first, encoder.operand(1)],
        (_, offset) => [first | IMM | SOE, encoder.operand(1) << 25 | offset],
    }
}

/// Neg and abs of one source, as DPP and SDWA hold them.
fn sign_bits(inst: &Inst, index: usize) -> u32 {
    u32::from(inst.modifiers.neg >> index & 1 | (inst.modifiers.abs >> index & 1) << 1)
}

pub(super) fn dpp_word(encoder: Encoder<'_>, dpp: Dpp) -> u32 {
    let masks = u32::from(dpp.row_mask) << 28 | u32::from(dpp.bank_mask) << 24;
    let signs = sign_bits(encoder.inst, 1) << 22 | sign_bits(encoder.inst, 0) << 20;
    masks
        | signs
        | encoder.bit(Flags::BOUND_CTRL, 19)
        | encoder.bit(Flags::FI, 18)
        | dpp.control.bits() << 8
        | encoder.operand(0)
}

/// A byte each for the first source's register, the result, the first source and the second.
pub(super) fn sdwa_word(encoder: Encoder<'_>, sdwa: Sdwa, format: Format, target: Target) -> u32 {
    /// A compare names its result, and does not write VCC.
    const NAMES_RESULT: u32 = 0x80;
    let inst = encoder.inst;
    let part = |index: usize, sext| {
        let is_scalar = u32::from(!inst.operands[index].is_vgpr());
        is_scalar << 7 | sign_bits(inst, index) << 4 | encoder.bit(sext, 3) | sdwa.sources[index] as u32
    };
    let second = if format == Format::Vop1 { 0 } else { part(1, Flags::SEXT1) };
    let clamp = encoder.bit(Flags::CLAMP, 5);
    let result = match format {
        Format::Vopc
            if target.has(Capabilities::SDWA_SCALAR)
                && ![Operand::Off, target.wave().vcc().into()].contains(&inst.results[0]) =>
        {
            NAMES_RESULT | encoder.result()
        }
        Format::Vopc => clamp,
        _ => (inst.modifiers.omod as u32) << 6 | clamp | (sdwa.unused as u32) << 3 | sdwa.result as u32,
    };
    second << 24 | part(0, Flags::SEXT0) << 16 | result << 8 | encoder.operand(0)
}

pub(super) fn packed_alu(encoder: Encoder<'_>, head: u32) -> [u32; 2] {
    let inst = encoder.inst;
    let (low, high) = inst.op_sel();
    // An assembler sets the bit of a third source that is not there.
    let high = u32::from(high | u8::from(inst.opcode.operands().len() < 3) << 2);
    // `op_sel_hi` is split: the third source's bit lies in the first word.
    let selects = high >> 2 << 14 | u32::from(low) << 11 | u32::from(inst.modifiers.abs) << 8;
    let first = head | encoder.bit(Flags::CLAMP, 15) | selects | encoder.result();
    [first, (high & 3) << 27 | encoder.three_sources()]
}

fn flat(encoder: Encoder<'_>, format: Format, op: u32) -> [u32; 2] {
    let saddr = if encoder.inst.operands[1] == Operand::Off { NO_SADDR } else { encoder.operand(1) };
    let (segment, saddr) = match format {
        Format::Scratch => (1, saddr),
        Format::Global => (2, saddr),
        _ => (0, 0),
    };
    encoder.flat(op, segment << 14 | encoder.immediate(13), saddr << 16)
}
