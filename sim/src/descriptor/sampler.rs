//! Sampler descriptors.

use super::field;
use gcnc_machine::target::{Generation, Target};
use serde::Deserialize;

/// A comparison, numbered as in Vulkan and in the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum Compare {
    #[default]
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Compare {
    pub(crate) fn from_code(code: u32) -> Self {
        use Compare::*;
        [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always][code as usize]
    }

    pub(crate) fn holds(self, reference: f32, stored: f32) -> bool {
        match reference.partial_cmp(&stored) {
            Some(order) => self as u32 >> (order as i32 + 1) & 1 != 0,
            None => matches!(self, Self::NotEqual | Self::Always),
        }
    }
}

/// What a sampler does with a coordinate outside the image. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrap {
    /// The image repeats.
    Repeat = 0,
    /// The image repeats, every other copy mirrored.
    MirroredRepeat = 1,
    /// The texels at the edge continue.
    #[default]
    ClampToEdge = 2,
    /// The border colour surrounds the image.
    #[serde(skip)]
    ClampToBorder = 6,
}

/// How texels, or levels, are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The nearest one is taken.
    #[default]
    Nearest,
    /// The neighbours are blended.
    Linear,
}

/// A sampler descriptor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerDescriptor {
    /// The wrap mode along x, y and z.
    pub wrap: [Wrap; 3],
    /// What instructions with a depth reference test.
    pub compare: Compare,
    /// Whether coordinates count texels.
    pub unnormalized: bool,
    /// TRUNC_COORD: whether a place is cut to eight fraction bits, rather than rounded.
    pub truncates: bool,
    /// Whether filtering continues across the edges of a cube.
    pub seamless: bool,
    /// The least and the greatest level of detail.
    pub lod_range: [f32; 2],
    /// Added to every level of detail.
    pub bias: f32,
    /// The filter for a level of detail of at most 0.
    pub mag_filter: Filter,
    /// The filter for any other.
    pub min_filter: Filter,
    /// The filter between levels; with none, only the first level is read.
    pub mip_filter: Option<Filter>,
    /// 0 for transparent black, 1 for opaque black, 2 for opaque white.
    pub border: u32,
}

impl Default for SamplerDescriptor {
    fn default() -> Self {
        Self {
            wrap: [Wrap::ClampToEdge; 3],
            compare: Compare::Never,
            unnormalized: false,
            truncates: false,
            seamless: true,
            lod_range: [0.0, 15.0],
            bias: 0.0,
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mip_filter: Some(Filter::Nearest),
            border: 0,
        }
    }
}

impl SamplerDescriptor {
    /// The width of each end of the range of levels of detail.
    fn lod_bits(target: Target) -> u32 {
        if target.generation >= Generation::Gfx12 { 13 } else { 12 }
    }

    /// The words that `target` reads.
    pub fn pack(&self, target: Target) -> [u32; 4] {
        let lod_bits = Self::lod_bits(target);
        let fixed = |value: f32, width| field((value * 256.0) as i32 as u32, 0, width);
        let wrap = self.wrap.iter().rev().fold(0, |bits, &wrap| bits << 3 | wrap as u32);
        let mip = self.mip_filter.map_or(0, |filter| filter as u32 + 1);
        [
            wrap | (self.compare as u32) << 12
                | u32::from(self.unnormalized) << 15
                | u32::from(self.truncates) << 27
                | u32::from(!self.seamless) << 28,
            fixed(self.lod_range[0], lod_bits) | fixed(self.lod_range[1], lod_bits) << lod_bits,
            fixed(self.bias, 14) | (self.mag_filter as u32) << 20 | (self.min_filter as u32) << 22 | mip << 26,
            self.border << 30,
        ]
    }

    /// Reads `words`, unless they ask for something that the device lacks.
    pub fn unpack(words: [u32; 4], target: Target) -> Option<Self> {
        let lod_bits = Self::lod_bits(target);
        let wraps = [Wrap::Repeat, Wrap::MirroredRepeat, Wrap::ClampToEdge, Wrap::ClampToBorder];
        let wrap = |low| wraps.into_iter().find(|&wrap| wrap as u32 == field(words[0], low, 3));
        let filter = |code: u32| [Filter::Nearest, Filter::Linear].get(code as usize).copied();
        Some(Self {
            wrap: [wrap(0)?, wrap(3)?, wrap(6)?],
            compare: Compare::from_code(field(words[0], 12, 3)),
            unnormalized: field(words[0], 15, 1) != 0,
            truncates: field(words[0], 27, 1) != 0,
            seamless: field(words[0], 28, 1) == 0,
            lod_range: [0, lod_bits].map(|low| field(words[1], low, lod_bits) as f32 / 256.0),
            bias: ((words[2] << 18) as i32 >> 18) as f32 / 256.0,
            mag_filter: filter(field(words[2], 20, 2))?,
            min_filter: filter(field(words[2], 22, 2))?,
            mip_filter: match field(words[2], 26, 2) {
                0 => None,
                code => Some(filter(code - 1)?),
            },
            border: Some(words[3] >> 30).filter(|&border| border < 3)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sampler_has_the_documented_bits() {
        let sampler = SamplerDescriptor {
            wrap: [Wrap::Repeat, Wrap::MirroredRepeat, Wrap::ClampToEdge],
            compare: Compare::Greater,
            bias: -1.0,
            min_filter: Filter::Linear,
            ..Default::default()
        };
        for (name, lod_range) in [("gfx900", 0x00F0_0000), ("gfx1201", 0x01E0_0000)] {
            let target = name.parse().unwrap();
            assert_eq!(sampler.pack(target), [0x4088, lod_range, 0x0440_3F00, 0]);
            assert_eq!(SamplerDescriptor::unpack(sampler.pack(target), target), Some(sampler));
        }
    }
}
