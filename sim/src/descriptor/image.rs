//! Image descriptors, and GCN's layout of them.

mod rdna;

use super::{Selects, field};
use crate::format::Format;
use gcnc_machine::target::{Capabilities, Errata, Target};

/// The shape of an image. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageType {
    /// A row.
    D1 = 8,
    /// A rectangle.
    D2,
    /// A volume.
    D3,
    /// One or more cubes.
    Cube,
    /// Layers of rows.
    D1Array,
    /// Layers of rectangles.
    D2Array,
    /// A rectangle with several samples.
    D2Msaa,
    /// Layers of those.
    D2MsaaArray,
}

impl ImageType {
    /// How many coordinates name a place within one layer.
    pub(crate) fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::Cube | Self::D2Msaa | Self::D2MsaaArray => 2,
            Self::D3 => 3,
        }
    }

    pub(crate) fn has_layers(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MsaaArray)
    }

    pub(crate) fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }
}

/// An image descriptor. Texels are not tiled: they lie level by level, each level layer by layer, each layer
/// sample by sample, tightly packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDescriptor {
    /// The address of the first texel, a multiple of 256.
    pub address: u64,
    /// How texels are stored.
    pub format: Format,
    /// Where the channels of a result come from.
    pub selects: Selects,
    /// The shape.
    pub kind: ImageType,
    /// Width, height, and depth or layers (six to a cube) of level 0.
    pub size: [u32; 3],
    /// The first and the last level in view. A multisampled image has the logarithm of its samples for the last.
    pub levels: [u32; 2],
    /// The first and the last layer in view.
    pub layers: [u32; 2],
}

impl ImageDescriptor {
    /// A view of a whole image.
    pub fn new(address: u64, format: Format, kind: ImageType, size: [u32; 3], levels: u32) -> Self {
        let last_layer = if kind == ImageType::D3 { 0 } else { size[2] - 1 };
        let selects = Selects::of(format);
        Self { address, format, selects, kind, size, levels: [0, levels - 1], layers: [0, last_layer] }
    }

    /// The words that `target` reads.
    pub fn pack(&self, target: Target) -> [u32; 8] {
        if target.has(Capabilities::UNIFIED_FORMATS) {
            return self.pack_for_rdna(target);
        }
        let [width, height, depth] = self.size;
        let depth_is_last_layer = target.has(Capabilities::DEPTH_IS_LAST_LAYER);
        let kind = match self.kind {
            ImageType::D1 if target.has(Capabilities::IMAGE_1D_AS_2D) => ImageType::D2,
            ImageType::D1Array if target.has(Capabilities::IMAGE_1D_AS_2D) => ImageType::D2Array,
            kind => kind,
        };
        let depth_field = match kind {
            ImageType::D3 => depth - 1,
            _ if depth_is_last_layer => self.layers[1],
            ImageType::Cube => depth / 6 - 1,
            _ => depth - 1,
        };
        // Shaders AND a sampler's first word with the last word here, which turns anisotropy off for a single level.
        let anisotropy_mask = if self.levels[0] == self.levels[1] { !(7 << 9) } else { u32::MAX };
        [
            (self.address >> 8) as u32,
            (self.address >> 40) as u32 | (self.format.data as u32) << 20 | (self.format.number as u32) << 26,
            (width - 1) | (height - 1) << 14,
            self.selects.0 | self.levels[0] << 12 | self.levels[1] << 16 | (kind as u32) << 28,
            depth_field | (width - 1) << 13,
            self.layers[0] | if depth_is_last_layer { self.levels[1] << 28 } else { self.layers[1] << 13 },
            0,
            if target.has(Errata::ANISOTROPY) { anisotropy_mask } else { 0 },
        ]
    }

    /// Reads `words`, unless their type or format is none that the device has.
    pub fn unpack(words: [u32; 8], target: Target) -> Option<Self> {
        use ImageType::*;
        let kind = [D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray]
            .into_iter()
            .find(|&kind| kind as u32 == words[3] >> 28)?;
        let depth_is_last_layer = target.has(Capabilities::DEPTH_IS_LAST_LAYER);
        if target.has(Capabilities::UNIFIED_FORMATS) {
            return Self::unpack_for_rdna(words, kind, target).filter(Self::is_consistent);
        }
        let depth_field = field(words[4], 0, 13);
        let depth = (depth_field + 1) * if kind == Cube && !depth_is_last_layer { 6 } else { 1 };
        let last_layer = if depth_is_last_layer { depth_field } else { field(words[5], 13, 13) };
        let image = Self {
            address: u64::from(words[0]) << 8 | u64::from(field(words[1], 0, 8)) << 40,
            format: Format::from_codes(field(words[1], 20, 6), field(words[1], 26, 4))?,
            selects: Selects(field(words[3], 0, 12)),
            kind,
            size: [field(words[2], 0, 14) + 1, field(words[2], 14, 14) + 1, depth],
            levels: [field(words[3], 12, 4), field(words[3], 16, 4)],
            layers: if kind == D3 { [0, 0] } else { [field(words[5], 0, 13), last_layer] },
        };
        Some(image).filter(Self::is_consistent)
    }

    fn is_consistent(&self) -> bool {
        let is_ordered = self.levels[0] <= self.levels[1] && self.layers[0] <= self.layers[1];
        is_ordered && self.layers[1] < self.size[2] && (self.kind != ImageType::Cube || self.layer_count() >= 6)
    }

    /// Width, height, and depth or layers of a level, counted from the image's first.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|extent| (extent >> level).max(1));
        [width, height, if self.kind == ImageType::D3 { depth } else { self.size[2] }]
    }

    /// How many bytes the levels before `level` take.
    pub fn level_offset(&self, level: u32) -> u64 {
        let texels = |level| self.level_size(level).map(u64::from).iter().product::<u64>();
        (0..level).map(texels).sum::<u64>() * u64::from(self.samples()) * self.format.bytes() as u64
    }

    pub(crate) fn level_count(&self) -> u32 {
        if self.kind.is_multisampled() { 1 } else { self.levels[1] - self.levels[0] + 1 }
    }

    /// How many samples each texel has.
    pub fn samples(&self) -> u32 {
        if self.kind.is_multisampled() { 1 << self.levels[1] } else { 1 }
    }

    pub(crate) fn layer_count(&self) -> u32 {
        self.layers[1] - self.layers[0] + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{DataFormat, NumberFormat};

    const RGBA8: Format = Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Unorm };

    #[test]
    fn a_cube_array_counts_cubes_before_gfx9_and_faces_from_it() {
        let image = ImageDescriptor::new(0x0102_0304_0500, RGBA8, ImageType::Cube, [8, 8, 12], 4);
        let shared = [0x0203_0405, 0x00A0_0001, 0x0001_C007, 0xB003_0FAC];
        for (name, depth, layers) in [("gfx803", 1, 11 << 13), ("gfx900", 11, 3 << 28)] {
            let target = name.parse().unwrap();
            let words = image.pack(target);
            assert_eq!((&words[..4], words[4], words[5]), (&shared[..], depth | 7 << 13, layers));
            assert_eq!(ImageDescriptor::unpack(words, target), Some(image));
        }
    }
}
