//! The hardware's element formats, and conversion between stored elements and register values.

use gcnc_machine::info::VertexFormat;
use gcnc_machine::target::{Generation, Target};
use half::f16;

/// Four channels as registers hold them: the bits of floats, or integers.
pub type Texel = [u32; 4];

/// The widths of an element's channels. The names list them from the highest bits down, as AMD's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, non_camel_case_types)]
pub enum DataFormat {
    D8 = 1,
    D16,
    D8_8,
    D32,
    D16_16,
    D10_11_11,
    D11_11_10,
    D10_10_10_2,
    D2_10_10_10,
    D8_8_8_8,
    D32_32,
    D16_16_16_16,
    D32_32_32,
    D32_32_32_32,
}

impl DataFormat {
    fn from_code(code: u32) -> Option<Self> {
        use DataFormat::*;
        let narrow = [D8, D16, D8_8, D32, D16_16, D10_11_11, D11_11_10, D10_10_10_2, D2_10_10_10, D8_8_8_8];
        narrow.into_iter().chain([D32_32, D16_16_16_16, D32_32_32, D32_32_32_32]).find(|&data| data as u32 == code)
    }

    /// The bits of each channel, from x on.
    pub(crate) fn widths(self) -> &'static [u32] {
        match self {
            Self::D8 => &[8],
            Self::D16 => &[16],
            Self::D8_8 => &[8; 2],
            Self::D32 => &[32],
            Self::D16_16 => &[16; 2],
            Self::D10_11_11 => &[11, 11, 10],
            Self::D11_11_10 => &[10, 11, 11],
            Self::D10_10_10_2 => &[2, 10, 10, 10],
            Self::D2_10_10_10 => &[10, 10, 10, 2],
            Self::D8_8_8_8 => &[8; 4],
            Self::D32_32 => &[32; 2],
            Self::D16_16_16_16 => &[16; 4],
            Self::D32_32_32 => &[32; 3],
            Self::D32_32_32_32 => &[32; 4],
        }
    }
}

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberFormat {
    /// 0 to 1.
    Unorm = 0,
    /// -1 to 1.
    Snorm = 1,
    /// An unsigned integer, read as a float.
    Uscaled = 2,
    /// A signed integer, read as a float.
    Sscaled = 3,
    /// An unsigned integer.
    Uint = 4,
    /// A signed integer.
    Sint = 5,
    /// A float.
    Float = 7,
    /// 0 to 1, with the sRGB curve on all but alpha.
    Srgb = 9,
}

/// How a texel or a buffer's element is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The channels' widths.
    pub data: DataFormat,
    /// The channels' meaning.
    pub number: NumberFormat,
}

impl Format {
    /// The format with these values in a descriptor's or an instruction's fields.
    pub fn from_codes(data: u32, number: u32) -> Option<Self> {
        use NumberFormat::*;
        let numbers = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float, Srgb];
        let number = numbers.into_iter().find(|&known| known as u32 == number)?;
        let data = DataFormat::from_code(data)?;
        (number != Float || data.widths().iter().all(|&width| width >= 10)).then_some(Self { data, number })
    }

    /// Each format of RDNA with the one number that `target` has for it.
    fn unified(target: Target) -> impl Iterator<Item = (u32, Self)> {
        use {DataFormat::*, NumberFormat::*};
        const ALL: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
        let is_gfx10 = target.generation < Generation::Gfx11;
        let numbers = move |data| match data {
            D16 | D16_16 | D16_16_16_16 => ALL,
            D10_11_11 | D11_11_10 if is_gfx10 => ALL,
            D10_11_11 | D11_11_10 => &[Float],
            D10_10_10_2 if !is_gfx10 => &[Unorm, Snorm, Uint, Sint],
            D8 | D8_8 | D10_10_10_2 | D2_10_10_10 | D8_8_8_8 => &ALL[..ALL.len() - 1],
            D32 | D32_32 | D32_32_32 | D32_32_32_32 => &[Uint, Sint, Float],
        };
        let formats = (1..).map_while(DataFormat::from_code);
        let for_buffers = formats.flat_map(move |data| numbers(data).iter().map(move |&number| Self { data, number }));
        // The formats that only images have start where a buffer's field ends.
        let first_srgb = if is_gfx10 { 128 } else { 64 };
        (1..).zip(for_buffers).chain((first_srgb..).zip([D8, D8_8, D8_8_8_8].map(|data| Self { data, number: Srgb })))
    }

    /// The format with this number on RDNA.
    pub fn from_unified_code(code: u32, target: Target) -> Option<Self> {
        Self::unified(target).find(|entry| entry.0 == code).map(|entry| entry.1)
    }

    /// Its number on RDNA. That of no format is 0.
    pub fn unified_code(self, target: Target) -> u32 {
        Self::unified(target).find(|entry| entry.1 == self).map_or(0, |entry| entry.0)
    }

    /// The format of an image or a texel buffer with the same name as this vertex format, if jobs have one.
    pub(crate) fn of_texels(format: VertexFormat) -> Option<Self> {
        let is_only_for_attributes = format.channels() == 3
            || format.channel_bytes() == Some(8)
            || format.is_scaled()
            || format.has_signed_2_bit_alpha()
            || !format.channel_order().is_sorted();
        let (data, number) = format.hardware_formats(format.channels().into()).filter(|_| !is_only_for_attributes)?;
        Self::from_codes(data.into(), number.into())
    }

    /// How many channels are stored.
    pub fn channels(self) -> usize {
        self.data.widths().len()
    }

    /// The size of an element.
    pub fn bytes(self) -> usize {
        self.data.widths().iter().sum::<u32>() as usize / 8
    }

    /// The alignment that a buffer's element needs: that of a channel, or of the dword that packs them.
    pub(crate) fn alignment(self) -> u64 {
        match self.data.widths()[0] {
            8 => 1,
            16 => 2,
            _ => 4,
        }
    }

    /// Whether registers hold its channels as integers.
    pub fn is_integer(self) -> bool {
        matches!(self.number, NumberFormat::Uint | NumberFormat::Sint)
    }

    /// The number 1, as a register holds it for this format.
    pub fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// Reads an element. Missing channels are 0, and a missing alpha is 1.
    pub fn decode(self, element: &[u8]) -> Texel {
        let mut padded = [0; 16];
        padded[..element.len()].copy_from_slice(element);
        let mut rest = u128::from_le_bytes(padded);
        let mut texel = [0, 0, 0, self.one()];
        for (channel, &width) in self.data.widths().iter().enumerate() {
            texel[channel] = self.number_of(channel).decode(rest as u32 & low_bits(width), width);
            rest >>= width;
        }
        texel
    }

    /// Makes an element, in the first [`bytes`](Self::bytes) of the result.
    pub fn encode(self, texel: Texel) -> [u8; 16] {
        let mut element = 0;
        for (channel, &width) in self.data.widths().iter().enumerate().rev() {
            let stored = self.number_of(channel).encode(texel[channel], width) & low_bits(width);
            element = element << width | u128::from(stored);
        }
        element.to_le_bytes()
    }

    /// Replaces the channels of a stored element that have a bit in `mask`.
    pub(crate) fn overwrite(self, element: &mut [u8], texel: Texel, mask: u8) {
        let widths = self.data.widths().iter().enumerate().rev();
        let chosen = widths.fold(0, |bits, (channel, &width)| {
            bits << width | if mask >> channel & 1 == 0 { 0 } else { u128::from(low_bits(width)) }
        });
        for ((old, new), chosen) in element.iter_mut().zip(self.encode(texel)).zip(chosen.to_le_bytes()) {
            *old = *old & !chosen | new & chosen;
        }
    }

    fn number_of(self, channel: usize) -> NumberFormat {
        if self.number == NumberFormat::Srgb && channel == 3 { NumberFormat::Unorm } else { self.number }
    }
}

fn low_bits(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

impl NumberFormat {
    pub(crate) fn decode(self, stored: u32, width: u32) -> u32 {
        let signed = (stored << (32 - width)) as i32 >> (32 - width);
        let unit = || stored as f32 / low_bits(width) as f32;
        let value = match self {
            Self::Uint => return stored,
            Self::Sint => return signed as u32,
            Self::Float if width == 32 => return stored,
            // The unsigned floats of 10 and 11 bits have a half's exponent and fewer fraction bits.
            Self::Float => f16::from_bits((stored << 15u32.saturating_sub(width)) as u16).to_f32(),
            Self::Unorm => unit(),
            Self::Snorm => (signed as f32 / low_bits(width - 1) as f32).max(-1.0),
            Self::Uscaled => stored as f32,
            Self::Sscaled => signed as f32,
            Self::Srgb if unit() <= 0.04045 => unit() / 12.92,
            Self::Srgb => ((unit() + 0.055) / 1.055).powf(2.4),
        };
        value.to_bits()
    }

    pub(crate) fn encode(self, register: u32, width: u32) -> u32 {
        let value = f64::from(f32::from_bits(register));
        let (unsigned_max, signed_max) = (f64::from(low_bits(width)), f64::from(low_bits(width - 1)));
        let rounded = match self {
            Self::Uint | Self::Sint => return register,
            Self::Float if width == 32 => return register,
            Self::Float if width == 16 => return f16::from_f32(value as f32).to_bits().into(),
            Self::Float if value < 0.0 => return 0,
            Self::Float => return u32::from(f16::from_f32(value as f32).to_bits()) >> (15 - width),
            Self::Unorm => value.clamp(0.0, 1.0) * unsigned_max,
            Self::Snorm => value.clamp(-1.0, 1.0) * signed_max,
            Self::Uscaled => value.clamp(0.0, unsigned_max),
            Self::Sscaled => value.clamp(-signed_max - 1.0, signed_max),
            Self::Srgb if value <= 0.003_130_8 => value.max(0.0) * 12.92 * unsigned_max,
            Self::Srgb => (1.055 * value.clamp(0.0, 1.0).powf(1.0 / 2.4) - 0.055) * unsigned_max,
        };
        rounded.round_ties_even() as i64 as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(values: [f32; 4]) -> Texel {
        values.map(f32::to_bits)
    }

    #[test]
    fn every_byte_survives_a_round_trip() {
        for number in [NumberFormat::Unorm, NumberFormat::Srgb, NumberFormat::Sint, NumberFormat::Sscaled] {
            let format = Format { data: DataFormat::D8_8_8_8, number };
            for byte in 0..=255 {
                assert_eq!(format.encode(format.decode(&[byte; 4]))[..4], [byte; 4], "{number:?}");
            }
        }
    }

    #[test]
    fn gfx11_renumbers_the_formats_above_29() {
        use DataFormat::*;
        let numbers = |name: &str| {
            [D32, D16_16, D8_8_8_8, D32_32, D16_16_16_16, D32_32_32, D32_32_32_32]
                .map(|data| Format { data, number: NumberFormat::Uint }.unified_code(name.parse().unwrap()))
        };
        assert_eq!(numbers("gfx1030"), [20, 27, 60, 62, 69, 72, 75]);
        assert_eq!(numbers("gfx1201"), [20, 27, 46, 48, 55, 58, 61]);
    }

    #[test]
    fn packed_channels_start_at_the_lowest_bit() {
        let unorm = Format { data: DataFormat::D2_10_10_10, number: NumberFormat::Unorm };
        assert_eq!(unorm.decode(&0xC000_03FFu32.to_le_bytes()), floats([1.0, 0.0, 0.0, 1.0]));
        let float = Format { data: DataFormat::D10_11_11, number: NumberFormat::Float };
        let stored = 0x3C0u32 | 0x400 << 11 | 0x1C0 << 22;
        assert_eq!(float.decode(&stored.to_le_bytes()), floats([1.0, 2.0, 0.5, 1.0]));
    }

    #[test]
    fn a_write_mask_keeps_the_other_channels() {
        let mut element = u32::MAX.to_le_bytes();
        Format { data: DataFormat::D2_10_10_10, number: NumberFormat::Uint }.overwrite(
            &mut element,
            [0, 1, 0, 2],
            0b1010,
        );
        assert_eq!(u32::from_le_bytes(element), 0xBFF0_07FF);
    }

    #[test]
    fn normalised_stores_clamp_and_turn_nan_into_zero() {
        let snorm = Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Snorm };
        assert_eq!(snorm.encode(floats([-2.0, 9.0, f32::NAN, 0.5]))[..4], [0x81, 0x7F, 0, 64]);
    }
}
