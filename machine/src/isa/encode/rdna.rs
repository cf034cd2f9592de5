//! The encoder of RDNA. Its three families differ only in their memory instructions.

use super::gcn::Encoder;
use super::{gfx8, rdna_memory};
use crate::chip::{Capabilities, Family, Target};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{DPP, DPP8, DPP8_FI, EXPORT_FLAGS, GFX11_EXPORT_FLAGS, HIGH_HALF, PERMUTE_FLAGS, SDWA};
use crate::isa::{Detail, Flags, Format, Inst, Modifiers, Operand, Traits};

// The leading bits of the formats that GCN lacks, or has elsewhere.
const VINTRP: u32 = 0xC800_0000;
const VOPD: u32 = 0xC800_0000;
const VOP3P: u32 = 0xCC00_0000;
const VINTERP: u32 = 0xCD00_0000;
const LDSDIR: u32 = 0xCE00_0000;
const VOP3: u32 = 0xD400_0000;
const EXP: u32 = 0xF800_0000;

#[inline]
pub(super) fn words(inst: &Inst, target: Target) -> usize {
    match inst.format(target) {
        Format::Vopd => 2 + usize::from(inst.dual_literal().is_some()),
        Format::Mubuf | Format::Mtbuf | Format::Mimg | Format::Flat | Format::Global | Format::Scratch
            if target.family == Family::Gfx12 =>
        {
            3
        }
        Format::Mimg => 2 + rdna_memory::address_words(inst, target),
        format => {
            let is_extended = inst.literal().is_some()
                || matches!(inst.modifiers.detail, Detail::Dpp(_) | Detail::Dpp8(_) | Detail::Sdwa(_));
            2 - usize::from(format.is_short()) + usize::from(is_extended)
        }
    }
}

pub(super) fn encode(inst: &Inst, target: Target, out: &mut Vec<u32>) {
    let encoder = Encoder { inst, family: FamilyRules::of(target) };
    let (format, number) = inst.opcode.encoding(target.generation);
    let op = u32::from(number);
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
            encoder.push_short(scalar_alu(encoder, format, op), out)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc if !inst.modifiers.has(Flags::VOP3) => {
            short_alu(encoder, format, op, target, out)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => {
            let permute = if inst.opcode.has(Traits::PERMUTES) { encoder.bits(PERMUTE_FLAGS) } else { 0 };
            let head = VOP3 | encoder.long_number(format, op) << 16 | encoder.bit(Flags::CLAMP, 15) | permute;
            let mut words = encoder.long_alu(head);
            if inst.opcode.has(Traits::TIED) {
                // The tied operand's half has no bit of its own.
                words[0] &= !(1 << 13);
            } else if inst.opcode.has(Traits::WRITES_EXEC) {
                words[0] |= encoder.byte(Operand::EXEC);
            }
            push_long(encoder, words, out);
        }
        Format::Vop3p => push_long(encoder, gfx8::packed_alu(encoder, VOP3P | op << 16), out),
        Format::Vopd => dual(encoder, out),
        Format::Vintrp => out.push(encoder.interpolation(VINTRP, op)),
        Format::Vinterp => {
            let middle = encoder.bit(Flags::CLAMP, 15) | u32::from(inst.op_sel().0) << 11 | encoder.immediate(3) << 8;
            out.extend([VINTERP | op << 16 | middle | encoder.result(), encoder.three_sources()]);
        }
        Format::Ldsdir => {
            let attribute = match inst.modifiers.detail {
                Detail::Attribute { attribute, channel } => u32::from(attribute) << 2 | u32::from(channel),
                _ => 0,
            };
            let waits = encoder.immediate(5) >> 4 << 23 | encoder.immediate(4) << 16;
            out.push(LDSDIR | op << 20 | waits | attribute << 8 | encoder.result());
        }
        Format::Ds => {
            let mut ordered = *inst;
            if inst.opcode.swaps_data_fields(target) {
                ordered.operands.swap(1, 2);
            }
            out.extend(Encoder { inst: &ordered, ..encoder }.lds(op << 18 | encoder.bit(Flags::GDS, 17)));
        }
        Format::Exp if target.family == Family::Gfx10 => out.extend(encoder.export(EXP, EXPORT_FLAGS)),
        Format::Exp => out.extend(encoder.export(EXP, GFX11_EXPORT_FLAGS)),
        Format::Smem => rdna_memory::scalar(encoder, op, target, out),
        Format::Mubuf | Format::Mtbuf => rdna_memory::buffer(encoder, op, target, out),
        Format::Mimg => rdna_memory::image(encoder, op, target, out),
        Format::Flat | Format::Global | Format::Scratch => rdna_memory::flat(encoder, format, op, target, out),
    }
}

#[inline]
fn scalar_alu(encoder: Encoder<'_>, format: Format, op: u32) -> u32 {
    let (inst, word) = (encoder.inst, encoder.scalar_alu(format, op));
    match format {
        // The addend takes the field of the K.
        Format::Sop2 if inst.opcode.constant_operand() == Some(1) => word & !0xFF00 | encoder.operand(2) << 8,
        // `s_sendmsg_rtn` has its message in place of a source.
        Format::Sop1 => word | encoder.immediate(8),
        // `s_waitcnt_vscnt` and its kin.
        Format::Sopk if inst.results[0] == inst.operands[0] && inst.results[0] == Operand::Off => {
            word | encoder.family.null << 16
        }
        _ => word,
    }
}

#[inline]
fn short_alu(encoder: Encoder<'_>, format: Format, op: u32, target: Target, out: &mut Vec<u32>) {
    let inst = encoder.inst;
    let (mut word, mut first_half) = (encoder.short_alu(format, op), 0);
    if inst.opcode.row().halves != 0 && target.has(Capabilities::HALF_REGISTERS) {
        let half = |bit: u8| u32::from(inst.op_sel().0 >> bit & 1) * HIGH_HALF;
        let second = if format == Format::Vop1 { 0 } else { half(if inst.operands[1].is_literal() { 2 } else { 1 }) };
        (word, first_half) = (word | half(3) << 17 | second << 9, half(0));
    }
    match inst.modifiers.detail {
        Detail::Sdwa(sdwa) => out.extend([word | SDWA, gfx8::sdwa_word(encoder, sdwa, format, target)]),
        _ => match dpp(encoder) {
            Some((mark, last)) => out.extend([word | mark, last | first_half]),
            None => encoder.push_short(word | encoder.source(inst.operands[0]) | first_half, out),
        },
    }
}

/// The source field that stands for its DPP, and the last word.
#[inline]
fn dpp(encoder: Encoder<'_>) -> Option<(u32, u32)> {
    match encoder.inst.modifiers.detail {
        Detail::Dpp(dpp) => Some((DPP, gfx8::dpp_word(encoder, dpp))),
        Detail::Dpp8(dpp) => Some((
            if encoder.inst.modifiers.has(Flags::FI) { DPP8_FI } else { DPP8 },
            dpp.bits() << 8 | encoder.operand(0),
        )),
        _ => None,
    }
}

#[inline]
fn push_long(encoder: Encoder<'_>, [first, second]: [u32; 2], out: &mut Vec<u32>) {
    out.push(first);
    if !encoder.inst.modifiers.is_dpp() {
        return encoder.push_short(second, out);
    }
    // The signs stay in the first two words.
    let unsigned = encoder.inst.with(Modifiers { neg: 0, abs: 0, ..encoder.inst.modifiers });
    if let Some((mark, last)) = dpp(Encoder { inst: &unsigned, ..encoder }) {
        out.extend([second & !0x1FF | mark, last]);
    }
}

fn dual(encoder: Encoder<'_>, out: &mut Vec<u32>) {
    let inst = encoder.inst;
    let (x, y) = if let Detail::Dual(x, y) = inst.modifiers.detail { (u32::from(x), u32::from(y)) } else { (0, 0) };
    let sources = |first: usize| encoder.operand(first + 1) << 9 | encoder.source(inst.operands[first]);
    // The second result's low bit is the opposite of the first's.
    let results = encoder.result() << 24 | encoder.byte(inst.results[1]) >> 1 << 17;
    out.extend([VOPD | x << 22 | y << 17 | sources(0), results | sources(2)]);
    out.extend(inst.dual_literal());
}
