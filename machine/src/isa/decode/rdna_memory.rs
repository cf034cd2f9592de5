//! Decodes the memory instructions of RDNA, whose fields move from family to family.

use super::decoder::{Decoder, bits, signed_bits, vgpr};
use crate::chip::{Family, Target};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{MemoryFlags, NO_SADDR};
use crate::isa::{Detail, Dim, Flags, Format, Modifiers};

/// The leading bits of gfx12's image instructions that go through the sampler.
const VSAMPLE: u32 = 0b111001;

/// The format of a memory instruction that starts with these words, and its opcode's number.
pub(super) fn identify(word: u32, second: u32, target: Target) -> Option<(Format, u32)> {
    let segment = |low| [Format::Flat, Format::Scratch, Format::Global].get(bits(word, low, 2) as usize).copied();
    Some(match (word >> 26, target.family) {
        (0b111101, Family::Gfx12) => (Format::Smem, bits(word, 13, 8)),
        (0b110001, Family::Gfx12) => {
            (if bits(word, 21, 1) == 0 { Format::Mubuf } else { Format::Mtbuf }, bits(word, 14, 7))
        }
        (0b110100 | VSAMPLE, Family::Gfx12) => (Format::Mimg, bits(word, 14, 8)),
        (0b111011, Family::Gfx12) => (segment(24)?, bits(word, 14, 8)),
        (_, Family::Gfx12) => return None,
        (0b111101, _) => (Format::Smem, bits(word, 18, 8)),
        (0b111000, _) => (Format::Mubuf, bits(word, 18, 8)),
        (0b111010, Family::Gfx10) => (Format::Mtbuf, bits(second, 21, 1) << 3 | bits(word, 16, 3)),
        (0b111010, _) => (Format::Mtbuf, bits(word, 15, 4)),
        (0b111100, Family::Gfx10) => (Format::Mimg, bits(word, 0, 1) << 7 | bits(word, 18, 7)),
        (0b111100, _) => (Format::Mimg, bits(word, 18, 8)),
        (0b110111, Family::Gfx10) => (segment(14)?, bits(word, 18, 7)),
        (0b110111, _) => (segment(16)?, bits(word, 18, 7)),
        _ => return None,
    })
}

fn unless_null(field: u32, target: Target) -> Option<u32> {
    (field != FamilyRules::of(target).null).then_some(field)
}

pub(super) fn scalar(decoder: &mut Decoder<'_>) {
    let (word, second, target) = (decoder.word(0), decoder.word(1), decoder.target);
    (decoder.results[0], decoder.operands[0]) = (Some(bits(word, 6, 7)), Some(bits(word, 0, 6) << 1));
    decoder.operands[1] = unless_null(second >> 25, target);
    decoder.modifiers.immediate = signed_bits(second, if target.family == Family::Gfx12 { 24 } else { 21 });
    decoder.wide_flags(MemoryFlags::of(target).scalar);
}

pub(super) fn buffer(decoder: &mut Decoder<'_>, format: Format) -> Option<()> {
    let ((word, second), target) = (decoder.resource(), decoder.target);
    let unified = if target.family == Family::Gfx12 {
        let (third, data) = (decoder.word(2), vgpr(second, 0));
        decoder.results[0] = data;
        decoder.operands = [Some(bits(second, 9, 7)), vgpr(third, 0), Some(bits(word, 0, 7)), data];
        decoder.modifiers.immediate = (third >> 8) as i32;
        bits(second, 23, 7)
    } else {
        (decoder.operands[2], decoder.modifiers.immediate) = (Some(second >> 24), bits(word, 0, 12) as i32);
        bits(word, 19, 7)
    };
    decoder.wide_flags(MemoryFlags::of(target).buffer);
    if format == Format::Mtbuf {
        let (data, number) = target.split_format(unified as u8)?;
        decoder.modifiers.detail = Detail::Format { data, number };
        // That bit is part of the opcode here.
        decoder.modifiers.flags.remove(Flags::LDS);
    }
    Some(())
}

pub(super) fn image(decoder: &mut Decoder<'_>) -> Option<()> {
    let ((word, second), target) = (decoder.resource(), decoder.target);
    let (flags, is_sample) = (MemoryFlags::of(target), decoder.opcode.takes_sampler_path(target));
    let (dmask, dim) = if target.family == Family::Gfx12 {
        (is_sample == (word >> 26 == VSAMPLE)).then_some(())?;
        decoder.results[0] = vgpr(second, 0);
        decoder.operands = [Some(bits(second, 9, 7)), None, Some(bits(second, 23, 7)), vgpr(second, 0)];
        decoder.address = decoder.word(2).to_le_bytes().into();
        decoder.address.extend((!is_sample).then_some((second >> 24) as u8));
        (bits(word, 22, 4), bits(word, 0, 3))
    } else {
        let (more_words, dim, sampler) = match target.family {
            Family::Gfx10 => (bits(word, 1, 2), bits(word, 3, 3), bits(second, 21, 5)),
            _ => (bits(word, 0, 1), bits(word, 2, 3), bits(second, 26, 5)),
        };
        decoder.operands[2] = Some(sampler << 2);
        if more_words != 0 {
            let rest = (0..more_words as usize).flat_map(|index| decoder.word(2 + index).to_le_bytes());
            decoder.address = std::iter::once(second as u8).chain(rest).collect();
            decoder.operands[1] = None;
        }
        (bits(word, 8, 4), dim)
    };
    decoder.modifiers = Modifiers::shaped_image(dmask as u8, Dim::ALL[dim as usize]);
    decoder.wide_flags(if is_sample { flags.sample } else { flags.image });
    Some(())
}

pub(super) fn flat(decoder: &mut Decoder<'_>, format: Format) {
    let (word, second, target) = (decoder.word(0), decoder.word(1), decoder.target);
    let offset = |count| if format == Format::Flat { bits(word, 0, count) as i32 } else { signed_bits(word, count) };
    let (mut address, mut data, mut saddr) =
        (vgpr(second, 0), vgpr(second, 8), unless_null(bits(second, 16, 7), target));
    decoder.results[0] = vgpr(second, 24);
    let (offset, has_scratch_vgpr) = match target.family {
        Family::Gfx10 => (offset(12), saddr.is_none()),
        Family::Gfx11 => (offset(13), bits(second, 23, 1) != 0),
        _ => {
            let third = decoder.word(2);
            (decoder.results[0], data) = (vgpr(second, 0), vgpr(second, 23));
            (address, saddr) = (vgpr(third, 0), unless_null(bits(word, 0, 7), target));
            (third as i32 >> 8, bits(second, 17, 1) != 0)
        }
    };
    let address = address.filter(|_| has_scratch_vgpr || format != Format::Scratch);
    decoder.operands[..3].copy_from_slice(&[address, saddr.filter(|&saddr| saddr != NO_SADDR), data]);
    decoder.modifiers.immediate = offset;
    decoder.wide_flags(MemoryFlags::of(target).flat);
}
