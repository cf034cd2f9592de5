//! The decoder of gfx8 and gfx9.

use super::decoder::{Decoder, bits, signed_bits, vgpr};
use super::gcn::{flat_segment, identify_alu, omod};
use crate::chip::Capabilities;
use crate::isa::fields::{DPP, EXPORT_FLAGS, NO_SADDR, SDWA};
use crate::isa::{Detail, Dpp, DppControl, Flags, Format, Opcode, Sdwa, Select, Traits, Unused};

/// The format of an instruction that starts with `word`, and its opcode's number.
pub(super) fn identify(word: u32) -> Option<(Format, u32)> {
    let (format, low, count) = match word >> 26 {
        0b110000 => (Format::Smem, 18, 8),
        0b110001 => (Format::Exp, 0, 0),
        // VOP3P takes the highest of VOP3's numbers.
        0b110100 if bits(word, 23, 3) == 0b111 => (Format::Vop3p, 16, 7),
        0b110100 => (Format::Vop3, 16, 10),
        0b110101 => (Format::Vintrp, 16, 2),
        0b110110 => (Format::Ds, 17, 8),
        0b110111 => (flat_segment(word)?, 18, 7),
        0b111000 => (Format::Mubuf, 18, 7),
        0b111010 => (Format::Mtbuf, 15, 4),
        0b111100 => (Format::Mimg, 18, 7),
        _ => return identify_alu(word),
    };
    Some((format, bits(word, low, count)))
}

/// Fills in the fields, unless one has a reserved value.
pub(super) fn read(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let word = decoder.word(0);
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => decoder.scalar_alu(format),
        Format::Smem => scalar_memory(decoder),
        Format::Vop1 | Format::Vop2 | Format::Vopc => {
            decoder.short_alu(format);
            match bits(word, 0, 9) {
                _ if decoder.opcode == Opcode::v_swap_b32 => decoder.results[1] = decoder.operands[0],
                _ if decoder.opcode.has(Traits::ONE_FORM) => {}
                DPP => {
                    let second = decoder.word(1);
                    dpp(decoder, second)?;
                    signs(decoder, second, 20, 22);
                }
                SDWA => sdwa(decoder, format)?,
                _ => {}
            }
        }
        Format::Vop3 | Format::Vop3p => long_alu(decoder, format),
        Format::Vintrp => decoder.interpolation()?,
        Format::Ds => decoder.lds(16),
        Format::Mubuf => {
            decoder.buffer(format);
            decoder.flags(word, &[(Flags::SLC, 17)]);
        }
        Format::Mtbuf => decoder.buffer(format),
        Format::Mimg => decoder.image(),
        Format::Flat | Format::Global | Format::Scratch => flat(decoder, format),
        Format::Exp => decoder.export(EXPORT_FLAGS),
        Format::Vinterp | Format::Vopd | Format::Ldsdir => return None,
    }
    Some(())
}

fn scalar_memory(decoder: &mut Decoder<'_>) {
    let (word, second) = (decoder.word(0), decoder.word(1));
    let (has_offset, has_sum) = (bits(word, 17, 1) != 0, decoder.target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET));
    (decoder.results[0], decoder.operands[0]) = (Some(bits(word, 6, 7)), Some(bits(word, 0, 6) << 1));
    decoder.flags(word, &[(Flags::GLC, 16)]);
    if has_offset {
        decoder.modifiers.immediate = if has_sum { signed_bits(second, 21) } else { bits(second, 0, 20) as i32 };
    } else {
        decoder.operands[1] = Some(bits(second, 0, 7));
    }
    // SOE: the top of the second word names an SGPR.
    if has_sum && bits(word, 14, 1) != 0 {
        decoder.operands[1] = Some(second >> 25);
        decoder.modifiers.flags.set(Flags::ZERO_OFFSET, has_offset && decoder.modifiers.immediate == 0);
    }
}

/// Reads neg and abs of each of two sources from two bits of `word` at these places.
pub(super) fn signs(decoder: &mut Decoder<'_>, word: u32, first: u32, second: u32) {
    let pair = |offset| (bits(word, first + offset, 1) | bits(word, second + offset, 1) << 1) as u8;
    (decoder.modifiers.neg, decoder.modifiers.abs) = (pair(0), pair(1));
}

/// Reads the last word of DPP, but for its signs.
pub(super) fn dpp(decoder: &mut Decoder<'_>, word: u32) -> Option<()> {
    let control = DppControl::from_bits(bits(word, 8, 9))?;
    decoder.operands[0] = vgpr(word, 0);
    decoder.modifiers.detail =
        Detail::Dpp(Dpp { control, row_mask: bits(word, 28, 4) as u8, bank_mask: bits(word, 24, 4) as u8 });
    decoder.flags(word, &[(Flags::BOUND_CTRL, 19)]);
    Some(())
}

fn select(word: u32, low: u32) -> Option<Select> {
    use Select::{Byte0, Byte1, Byte2, Byte3, Dword, Word0, Word1};
    [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword].get(bits(word, low, 3) as usize).copied()
}

pub(super) fn sdwa(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let (first, word, has_scalars) = (decoder.word(0), decoder.word(1), decoder.target.has(Capabilities::SDWA_SCALAR));
    let source = |word_with_field, low, place| match has_scalars && bits(word, place, 1) != 0 {
        true => Some(bits(word_with_field, low, 8)),
        false => vgpr(word_with_field, low),
    };
    (decoder.operands[0], decoder.operands[1]) = (source(word, 0, 23), source(first, 9, 31));
    let second_select = if format == Format::Vop1 { Select::Dword } else { select(word, 24)? };
    let mut sdwa = Sdwa { sources: [select(word, 16)?, second_select], ..Sdwa::default() };
    if format != Format::Vopc {
        sdwa.result = select(word, 8)?;
        sdwa.unused = *[Unused::Pad, Unused::Sext, Unused::Preserve].get(bits(word, 11, 2) as usize)?;
        decoder.modifiers.omod = omod(word, 14);
        decoder.flags(word, &[(Flags::CLAMP, 13)]);
    } else if has_scalars && bits(word, 15, 1) != 0 {
        decoder.results[0] = Some(bits(word, 8, 7));
    }
    decoder.modifiers.detail = Detail::Sdwa(sdwa);
    decoder.flags(word, &[(Flags::SEXT0, 19), (Flags::SEXT1, 27)]);
    signs(decoder, word, 20, 28);
    Some(())
}

fn long_alu(decoder: &mut Decoder<'_>, format: Format) {
    let (word, opcode) = (decoder.word(0), decoder.opcode);
    decoder.long_alu(format);
    decoder.flags(word, &[(Flags::CLAMP, 15)]);
    decoder.op_sel = Some(if format == Format::Vop3p {
        decoder.packed_op_sel()
    } else {
        (if opcode.has(Traits::OP_SEL) { bits(word, 11, 4) as u8 } else { 0 }, 0)
    });
}

fn flat(decoder: &mut Decoder<'_>, format: Format) {
    let (word, second) = (decoder.word(0), decoder.word(1));
    decoder.flat();
    decoder.operands[1] = Some(bits(second, 16, 7)).filter(|&saddr| saddr != NO_SADDR);
    // Scratch takes an SGPR or a VGPR, never both.
    if format == Format::Scratch && decoder.operands[1].is_some() {
        decoder.operands[0] = None;
    }
    if decoder.target.has(Capabilities::GLOBAL) {
        decoder.modifiers.immediate =
            if format == Format::Flat { bits(word, 0, 12) as i32 } else { signed_bits(word, 13) };
    }
}
