//! The decoder of gfx6 and gfx7.

use super::decoder::{Decoder, bits};
use super::gcn::{flat_segment, identify_alu};
use crate::chip::Capabilities;
use crate::isa::fields::{EXPORT_FLAGS, LITERAL};
use crate::isa::{Flags, Format};

/// The format of an instruction that starts with `word`, and its opcode's number.
pub(super) fn identify(word: u32) -> Option<(Format, u32)> {
    let (format, low, count) = match word >> 26 {
        0b110000 | 0b110001 => (Format::Smem, 22, 5),
        0b110010 => (Format::Vintrp, 16, 2),
        0b110100 => (Format::Vop3, 17, 9),
        0b110110 => (Format::Ds, 18, 8),
        0b110111 => (flat_segment(word)?, 18, 7),
        0b111000 => (Format::Mubuf, 18, 7),
        0b111010 => (Format::Mtbuf, 16, 3),
        0b111100 => (Format::Mimg, 18, 7),
        0b111110 => (Format::Exp, 0, 0),
        _ => return identify_alu(word),
    };
    Some((format, bits(word, low, count)))
}

/// Fills in the fields, unless one has a reserved value.
pub(super) fn read(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let word = decoder.word(0);
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => decoder.scalar_alu(format),
        Format::Smem => scalar_memory(decoder, word)?,
        Format::Vop1 | Format::Vop2 | Format::Vopc => decoder.short_alu(format),
        Format::Vop3 => {
            decoder.long_alu(format);
            // The carry's field covers the clamp bit.
            if !decoder.has_carry() {
                decoder.flags(word, &[(Flags::CLAMP, 11)]);
            }
        }
        Format::Vintrp => decoder.interpolation()?,
        Format::Ds => decoder.lds(17),
        Format::Mubuf | Format::Mtbuf => {
            decoder.buffer(format);
            decoder.flags(word, &[(Flags::ADDR64, 15)]);
        }
        Format::Mimg => decoder.image(),
        Format::Flat => decoder.flat(),
        Format::Exp => decoder.export(EXPORT_FLAGS),
        _ => return None,
    }
    Some(())
}

/// One field is an offset in dwords, an SGPR, or on gfx7 the mark of a literal. Bit 8 says that it is the first.
fn scalar_memory(decoder: &mut Decoder<'_>, word: u32) -> Option<()> {
    (decoder.results[0], decoder.operands[0]) = (Some(bits(word, 15, 7)), Some(bits(word, 9, 6) << 1));
    match (bits(word, 8, 1), bits(word, 0, 8)) {
        (1, dwords) => decoder.modifiers.immediate = 4 * dwords as i32,
        (_, LITERAL) if decoder.target.has(Capabilities::SMEM_LITERAL_OFFSET) => {
            decoder.modifiers.immediate = decoder.word(1).checked_mul(4)? as i32
        }
        (_, soffset @ ..128) => decoder.operands[1] = Some(soffset),
        _ => return None,
    }
    Some(())
}
