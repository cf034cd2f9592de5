//! The image descriptors of RDNA, which moves most fields and has one number for a format.

use super::{ImageDescriptor, ImageType};
use crate::descriptor::{Selects, field};
use crate::format::Format;
use gcnc_machine::target::{Generation, Target};

/// A field's word, its lowest bit there, and its width.
#[derive(Clone, Copy)]
struct Field(usize, u32, u32);

impl Field {
    fn get(self, words: &[u32; 8]) -> u32 {
        field(words[self.0], self.1, self.2)
    }
}

const ADDRESS_HIGH: Field = Field(1, 0, 8);
/// The two lowest bits of the width less one.
const WIDTH_LOW: Field = Field(1, 30, 2);
const SELECTS: Field = Field(3, 0, 12);
const TYPE: Field = Field(3, 28, 4);
/// On gfx10 a descriptor is valid only with this bit.
const RESOURCE_LEVEL: Field = Field(2, 31, 1);

/// The most levels of an image that the texture unit takes.
const MAX_LEVELS: u32 = 16;

struct Layout {
    format: Field,
    /// The last level of the whole image.
    max_mip: Field,
    width_high: Field,
    height: Field,
    base_level: Field,
    last_level: Field,
    /// The depth less one, or the last layer.
    depth: Field,
    base_layer: Field,
}

const GFX10: Layout = Layout {
    format: Field(1, 20, 9),
    max_mip: Field(5, 4, 4),
    width_high: Field(2, 0, 12),
    height: Field(2, 14, 14),
    base_level: Field(3, 12, 4),
    last_level: Field(3, 16, 4),
    depth: Field(4, 0, 13),
    base_layer: Field(4, 16, 13),
};
const GFX11: Layout = Layout { format: Field(1, 20, 8), max_mip: Field(1, 16, 4), ..GFX10 };
const GFX12: Layout = Layout {
    format: Field(1, 17, 8),
    max_mip: Field(1, 12, 5),
    width_high: Field(2, 0, 14),
    height: Field(2, 14, 16),
    base_level: Field(1, 25, 5),
    last_level: Field(3, 15, 5),
    depth: Field(4, 0, 14),
    base_layer: Field(4, 16, 14),
};

impl Layout {
    fn of(target: Target) -> &'static Self {
        match target.generation {
            Generation::Gfx12 => &GFX12,
            Generation::Gfx11 | Generation::Gfx11_5 => &GFX11,
            _ => &GFX10,
        }
    }
}

impl ImageDescriptor {
    pub(super) fn pack_for_rdna(&self, target: Target) -> [u32; 8] {
        let (layout, [width, height, depth]) = (Layout::of(target), self.size.map(|extent| extent - 1));
        let mut words = [(self.address >> 8) as u32, 0, 0, 0, 0, 0, 0, 0];
        for (Field(word, low, bits), value) in [
            (ADDRESS_HIGH, (self.address >> 40) as u32),
            (layout.format, self.format.unified_code(target)),
            (layout.max_mip, self.levels[1]),
            (WIDTH_LOW, width),
            (layout.width_high, width >> WIDTH_LOW.2),
            (layout.height, height),
            (RESOURCE_LEVEL, (target.generation < Generation::Gfx11).into()),
            (SELECTS, self.selects.0),
            (layout.base_level, self.levels[0]),
            (layout.last_level, self.levels[1]),
            (TYPE, self.kind as u32),
            (layout.depth, if self.kind == ImageType::D3 { depth } else { self.layers[1] }),
            (layout.base_layer, self.layers[0]),
        ] {
            words[word] |= field(value, 0, bits) << low;
        }
        words
    }

    pub(super) fn unpack_for_rdna(words: [u32; 8], kind: ImageType, target: Target) -> Option<Self> {
        let (layout, get) = (Layout::of(target), |field: Field| field.get(&words));
        let width = get(layout.width_high) << WIDTH_LOW.2 | get(WIDTH_LOW);
        let image = Self {
            address: u64::from(words[0]) << 8 | u64::from(get(ADDRESS_HIGH)) << 40,
            format: Format::from_unified_code(get(layout.format), target)?,
            selects: Selects(get(SELECTS)),
            kind,
            size: [width, get(layout.height), get(layout.depth)].map(|last| last + 1),
            levels: [layout.base_level, layout.last_level].map(get),
            layers: if kind == ImageType::D3 { [0, 0] } else { [layout.base_layer, layout.depth].map(get) },
        };
        let has_level_bit = target.generation >= Generation::Gfx11 || get(RESOURCE_LEVEL) != 0;
        (has_level_bit && image.levels[1] < MAX_LEVELS).then_some(image)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{DataFormat, NumberFormat};

    #[test]
    fn each_generation_has_the_documented_bits() {
        let format = Format { data: DataFormat::D8_8_8_8, number: NumberFormat::Unorm };
        let image = ImageDescriptor::new(0x0102_0304_0500, format, ImageType::D2Array, [8, 4, 12], 4);
        for (name, expected) in [
            ("gfx1030", [0xC380_0001, 0x8000_C001, 0xD003_0FAC, 11, 0x30]),
            ("gfx1100", [0xC2A3_0001, 0x0000_C001, 0xD003_0FAC, 11, 0]),
            ("gfx1201", [0xC054_3001, 0x0000_C001, 0xD001_8FAC, 11, 0]),
        ] {
            let target = name.parse().unwrap();
            assert_eq!(image.pack(target)[1..6], expected, "{name}");
            assert_eq!(ImageDescriptor::unpack(image.pack(target), target), Some(image));
        }
    }
}
