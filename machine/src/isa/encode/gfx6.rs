//! The encoder of gfx6 and gfx7.

use super::gcn::Encoder;
use crate::chip::Target;
use crate::isa::fields::{EXPORT_FLAGS, LITERAL};
use crate::isa::{Flags, Format, Inst, Operand, Traits, family};

// The leading bits of the formats that gfx8 moves or changes.
const SMRD: u32 = 0xC000_0000;
const VINTRP: u32 = 0xC800_0000;
const EXP: u32 = 0xF800_0000;

#[inline]
pub(super) fn words(inst: &Inst, target: Target) -> usize {
    match inst.format(target) {
        Format::Smem => 1 + usize::from(needs_literal_offset(inst, target)),
        format if format.is_short() => 1 + usize::from(inst.literal().is_some()),
        _ => 2,
    }
}

#[inline]
pub(super) fn encode(inst: &Inst, target: Target, out: &mut Vec<u32>) {
    let encoder = Encoder { inst, family: &family::GFX6 };
    let (format, number) = inst.opcode.encoding(target.generation);
    let op = u32::from(number);
    let words = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
            return encoder.push_short(encoder.scalar_alu(format, op), out);
        }
        Format::Smem => return scalar_memory(encoder, op, target, out),
        Format::Vop1 | Format::Vop2 | Format::Vopc if !inst.modifiers.has(Flags::VOP3) => {
            return encoder.push_short(encoder.short_alu(format, op) | encoder.source(inst.operands[0]), out);
        }
        Format::Vintrp => return out.push(encoder.interpolation(VINTRP, op)),
        // No opcode of this family is VOP3P, global or scratch.
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => {
            encoder.long_alu(encoder.long_number(format, op) << 17 | encoder.bit(Flags::CLAMP, 11))
        }
        Format::Flat | Format::Global | Format::Scratch => encoder.flat(op, 0, 0),
        Format::Ds => encoder.lds(op << 18 | encoder.bit(Flags::GDS, 17)),
        Format::Mubuf => encoder.untyped_buffer(op, encoder.bit(Flags::ADDR64, 15), encoder.bit(Flags::SLC, 22)),
        Format::Mtbuf => encoder.typed_buffer(op << 16 | encoder.bit(Flags::ADDR64, 15)),
        Format::Mimg => encoder.image(op),
        Format::Exp => encoder.export(EXP, EXPORT_FLAGS),
        Format::Vinterp | Format::Vopd | Format::Ldsdir => return debug_assert!(false, "only RDNA has {format:?}"),
    };
    out.extend_from_slice(&words);
}

#[inline]
fn needs_literal_offset(inst: &Inst, target: Target) -> bool {
    inst.modifiers.immediate as u32 > target.limits.max_smem_offset
}

/// One field is an offset in dwords, an SGPR, or on gfx7 the mark of a literal. Bit 8 says that it is the first.
fn scalar_memory(encoder: Encoder<'_>, op: u32, target: Target, out: &mut Vec<u32>) {
    let inst = encoder.inst;
    let first = SMRD | op << 22 | encoder.result() << 15 | encoder.operand(0) >> 1 << 9;
    let dwords = inst.modifiers.immediate as u32 / 4;
    match inst.operands[1] {
        Operand::Off if needs_literal_offset(inst, target) => out.extend_from_slice(&[first | LITERAL, dwords]),
        Operand::Off => out.push(first | u32::from(inst.opcode.has(Traits::LOAD)) << 8 | dwords),
        _ => out.push(first | encoder.operand(1)),
    }
}
