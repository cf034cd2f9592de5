//! The decoder of RDNA. Its three families differ only in their memory instructions.

use super::decoder::{Decoder, bits, vgpr};
use super::gcn::identify_alu;
use super::{gfx8, rdna_memory};
use crate::chip::{Capabilities, Family, Target};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{
    DPP, DPP8, DPP8_FI, EXPORT_FLAGS, GFX11_EXPORT_FLAGS, HIGH_HALF, LITERAL, PERMUTE_FLAGS, SDWA,
};
use crate::isa::{Class, Detail, Dpp8, Flags, Format, Modifiers, Opcode, Reg, Traits, dual};

/// The format of an instruction that starts with these words, and its opcode's number.
pub(super) fn identify(word: u32, second: u32, target: Target) -> Option<(Format, u32)> {
    let (format, low, count) = match (word >> 26, target.family) {
        (..0b110000, _) => return identify_alu(word),
        (0b110010, Family::Gfx10) => (Format::Vintrp, 16, 2),
        (0b110010, _) => (Format::Vopd, 0, 0),
        (0b110011, _) => *[(Format::Vop3p, 16, 8), (Format::Vinterp, 16, 8), (Format::Ldsdir, 20, 2)]
            .get(bits(word, 24, 2) as usize)?,
        (0b110101, _) => (Format::Vop3, 16, 10),
        (0b110110, _) => (Format::Ds, 18, 8),
        (0b111110, _) => (Format::Exp, 0, 0),
        _ => return rdna_memory::identify(word, second, target),
    };
    Some((format, bits(word, low, count)))
}

/// Fills in the fields, unless one has a reserved value.
pub(super) fn read(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let (word, opcode, target) = (decoder.word(0), decoder.opcode, decoder.target);
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => scalar_alu(decoder, format)?,
        Format::Vop1 | Format::Vop2 | Format::Vopc => short_alu(decoder, format)?,
        Format::Vop3 | Format::Vop3p => long_alu(decoder, format)?,
        Format::Vopd => pair(decoder)?,
        Format::Vintrp => decoder.interpolation()?,
        Format::Vinterp => {
            decoder.long_alu(format);
            (decoder.modifiers.abs, decoder.modifiers.immediate) = (0, bits(word, 8, 3) as i32);
            decoder.flags(word, &[(Flags::CLAMP, 15)]);
            decoder.op_sel = Some((bits(word, 11, 4) as u8 & opcode.op_sel_bits(target), 0));
        }
        Format::Ldsdir => {
            decoder.results[0] = vgpr(word, 0);
            if opcode == Opcode::lds_param_load {
                decoder.modifiers = Modifiers::attribute(bits(word, 10, 6) as u8, bits(word, 8, 2) as u8);
            }
            let memory = if target.family == Family::Gfx12 { bits(word, 23, 1) } else { 0 };
            decoder.modifiers.immediate = (memory << 4 | bits(word, 16, 4)) as i32;
        }
        Format::Ds => {
            decoder.lds(17);
            if opcode.swaps_data_fields(target) {
                decoder.operands.swap(1, 2);
            }
        }
        Format::Exp => decoder.export(if target.family == Family::Gfx10 { EXPORT_FLAGS } else { GFX11_EXPORT_FLAGS }),
        Format::Smem => rdna_memory::scalar(decoder),
        Format::Mubuf | Format::Mtbuf => rdna_memory::buffer(decoder, format)?,
        Format::Mimg => rdna_memory::image(decoder)?,
        Format::Flat | Format::Global | Format::Scratch => rdna_memory::flat(decoder, format),
    }
    Some(())
}

fn scalar_alu(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let (word, opcode) = (decoder.word(0), decoder.opcode);
    decoder.scalar_alu(format);
    if let Some(index) = opcode.constant_operand() {
        decoder.operands[2] = decoder.operands[1];
        decoder.operands[index] = Some(LITERAL);
    } else if format == Format::Sop1 && opcode.has(Traits::IMMEDIATE) {
        decoder.modifiers.immediate = bits(word, 0, 8) as i32;
    }
    // `s_waitcnt_vscnt` and its kin could add an SGPR to their count, but no compiler has them do so.
    let is_wait = format == Format::Sopk && opcode.results().is_empty() && opcode.operands().is_empty();
    (!is_wait || bits(word, 16, 7) == FamilyRules::of(decoder.target).null).then_some(())
}

/// Reads DPP from word `index`, if the field of the first source asks for that.
fn dpp(decoder: &mut Decoder<'_>, index: usize) -> Option<()> {
    match decoder.operands[0] {
        _ if decoder.opcode.has(Traits::ONE_FORM) => {}
        Some(DPP) => {
            let word = decoder.word(index);
            gfx8::dpp(decoder, word)?;
            decoder.flags(word, &[(Flags::FI, 18)]);
            if index == 1 {
                gfx8::signs(decoder, word, 20, 22);
            }
        }
        Some(mark @ (DPP8 | DPP8_FI)) => {
            let word = decoder.word(index);
            (decoder.operands[0], decoder.modifiers.detail) = (vgpr(word, 0), Detail::Dpp8(Dpp8::from_bits(word >> 8)));
            decoder.modifiers.flags.set(Flags::FI, mark == DPP8_FI);
        }
        _ => {}
    }
    Some(())
}

fn short_alu(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let (opcode, target) = (decoder.opcode, decoder.target);
    decoder.short_alu(format);
    if decoder.operands[0] == Some(SDWA) && target.has(Capabilities::SDWA) && !opcode.has(Traits::ONE_FORM) {
        return gfx8::sdwa(decoder, format);
    }
    dpp(decoder, 1)?;
    if target.has(Capabilities::HALF_REGISTERS) {
        let (mut high, [first, second, third, _]) = (0, &mut decoder.operands);
        for (bit, field) in [first, second, third, &mut decoder.results[0]].into_iter().enumerate() {
            let is_half = opcode.row().halves >> bit & 1 != 0 && opcode.tied_operand() != Some(bit);
            if let Some(field) = field.as_mut().filter(|field| is_half && **field >= Reg::FIRST_VGPR.into()) {
                high |= u8::from(*field & HIGH_HALF != 0) << bit;
                *field &= !HIGH_HALF;
            }
        }
        decoder.op_sel = Some((with_tied_half(high, opcode), 0));
    }
    // A swap's source is its second result.
    if opcode.results().len() == 2 && opcode.results()[1] != Class::Mask {
        decoder.results[1] = decoder.operands[0];
    }
    Some(())
}

fn with_tied_half(op_sel: u8, opcode: Opcode) -> u8 {
    opcode.tied_operand().map_or(op_sel, |tied| op_sel & !(1 << tied) | op_sel >> 3 << tied)
}

fn long_alu(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let (word, opcode, target) = (decoder.word(0), decoder.opcode, decoder.target);
    decoder.long_alu(format);
    decoder.flags(word, &[(Flags::CLAMP, 15)]);
    if opcode.has(Traits::PERMUTES) {
        decoder.flags(word, PERMUTE_FLAGS);
    }
    decoder.op_sel = Some(match format {
        Format::Vop3p => decoder.packed_op_sel(),
        _ => (with_tied_half(bits(word, 11, 4) as u8 & opcode.op_sel_bits(target), opcode), 0),
    });
    if target.has(Capabilities::DPP_VOP3) { dpp(decoder, 2) } else { Some(()) }
}

fn pair(decoder: &mut Decoder<'_>) -> Option<()> {
    let words = [decoder.word(0), decoder.word(1)];
    let numbers = [bits(words[0], 22, 4) as u8, bits(words[0], 17, 5) as u8];
    for (half, (word, number)) in words.into_iter().zip(numbers).enumerate() {
        decoder.operands[2 * half] = Some(bits(word, 0, 9));
        decoder.operands[2 * half + 1] = vgpr(word, 9).filter(|_| dual::operation(number) != Some(Opcode::v_mov_b32));
        dual::operation(number)?;
    }
    // The second result's low bit is the opposite of the first's.
    let second = bits(words[1], 17, 7) << 1 | !bits(words[1], 24, 1) & 1;
    decoder.results = [vgpr(words[1], 24), vgpr(second, 0)];
    decoder.modifiers.detail = Detail::Dual(numbers[0], numbers[1]);
    if numbers.into_iter().any(dual::has_constant) || decoder.operands.contains(&Some(LITERAL)) {
        decoder.modifiers.immediate = decoder.operand(Some(LITERAL), 1)?.constant_bits(Class::B32)? as i32;
    }
    Some(())
}
