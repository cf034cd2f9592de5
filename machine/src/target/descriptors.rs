//! Where the fields of buffer, image and sampler descriptors lie, and the words of those that a shader builds.

use crate::chip::{Capabilities, Generation, Target};

/// Some bits of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorField {
    /// The dword that holds it.
    pub word: u8,
    /// Its lowest bit there.
    pub shift: u32,
    /// How many bits it has.
    pub width: u32,
}

impl DescriptorField {
    /// Its bits within its word.
    #[inline]
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.shift
    }

    /// A word with `value` in this field, and zeros elsewhere.
    #[inline]
    pub const fn put(self, value: u32) -> u32 {
        debug_assert!(value <= self.mask() >> self.shift, "the value fits the field");
        value << self.shift
    }
}

const fn field(word: u8, shift: u32, width: u32) -> DescriptorField {
    DescriptorField { word, shift, width }
}

/// A buffer descriptor. Word 0 is the low half of its address.
#[derive(Debug)]
pub struct BufferLayout {
    /// Its size.
    pub dwords: u8,
    /// The rest of the address.
    pub address_high: DescriptorField,
    /// The bytes from one element to the next.
    pub stride: DescriptorField,
    /// The size, in bytes for a raw buffer. See [`Capabilities::BUFFER_SIZE_IN_BYTES`] for the others.
    pub num_records: DescriptorField,
    /// How many lanes a swizzled buffer interleaves: 8 shifted left by this.
    index_stride: DescriptorField,
    /// Word 3 for plain bytes.
    raw_word: u32,
    /// Word 3 for scratch, without `index_stride`.
    scratch_word: u32,
}

/// An image descriptor.
#[derive(Debug)]
pub struct ImageLayout {
    /// Its size.
    pub dwords: u8,
    /// The sizes of a texel's channels. Only the chips that get integer gathers wrong need it, and the next two.
    pub data_format: DescriptorField,
    /// The `data_format` of four 8-bit channels.
    pub format_8_8_8_8: u32,
    /// What the word of `data_format` loses when uint becomes uscaled, or sint becomes sscaled.
    pub integer_less_scaled: u32,
    /// The width, the height and the depth, each less one.
    pub extents: [DescriptorField; 3],
    /// The low bits of the width, if `extents` has only the rest.
    pub width_low: Option<DescriptorField>,
    /// The first level of the view.
    pub base_level: DescriptorField,
    /// Its last level; for a multisampled image, the logarithm of the samples.
    pub last_level: DescriptorField,
    /// The first layer of the view.
    pub base_layer: DescriptorField,
    /// Its last layer.
    pub last_layer: DescriptorField,
}

/// A sampler descriptor.
#[derive(Debug)]
pub struct SamplerLayout {
    /// Its size.
    pub dwords: u8,
    /// Whether coordinates count texels.
    pub unnormalized: DescriptorField,
    /// Whether a nearest filter truncates its coordinates, rather than round them.
    pub trunc_coord: DescriptorField,
}

/// The descriptors of a generation.
#[derive(Debug)]
pub struct DescriptorLayouts {
    /// Of buffers.
    pub buffer: BufferLayout,
    /// Of images.
    pub image: ImageLayout,
    /// Of samplers.
    pub sampler: SamplerLayout,
}

// Parts of a buffer's word 3.
const CHANNELS_IN_ORDER: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
const NUM_FORMAT_FLOAT: u32 = 7 << 12;
const DATA_FORMAT_8: u32 = 1 << 15;
const DATA_FORMAT_32: u32 = 4 << 15;
const ELEMENT_SIZE_4: u32 = 1 << 19;
const ADD_TID: u32 = 1 << 23;
/// The address is one of the host process.
const ATC: u32 = 1 << 24;
const FORMAT_32_FLOAT: u32 = 22 << 12;
/// gfx10 wants it set.
const RESOURCE_LEVEL: u32 = 1 << 24;
/// The range check that counts bytes.
const OOB_SELECT_RAW: u32 = 3 << 28;

/// The number format of an image. Each integer format comes two after its scaled one.
const IMAGE_NUM_FORMAT: DescriptorField = field(1, 26, 4);

const GFX6: DescriptorLayouts = DescriptorLayouts {
    buffer: BufferLayout {
        dwords: 4,
        address_high: field(1, 0, 16),
        stride: field(1, 16, 14),
        num_records: field(2, 0, 32),
        index_stride: field(3, 21, 2),
        // A buffer without a data format counts as unbound.
        raw_word: CHANNELS_IN_ORDER | NUM_FORMAT_FLOAT | DATA_FORMAT_32,
        scratch_word: ADD_TID | ELEMENT_SIZE_4 | NUM_FORMAT_FLOAT | DATA_FORMAT_8,
    },
    image: ImageLayout {
        dwords: 8,
        data_format: field(1, 20, 6),
        format_8_8_8_8: 10,
        integer_less_scaled: IMAGE_NUM_FORMAT.put(2),
        extents: [field(2, 0, 14), field(2, 14, 14), field(4, 0, 13)],
        width_low: None,
        base_level: field(3, 12, 4),
        last_level: field(3, 16, 4),
        base_layer: field(5, 0, 13),
        last_layer: field(5, 13, 13),
    },
    sampler: SamplerLayout { dwords: 4, unnormalized: field(0, 15, 1), trunc_coord: field(0, 27, 1) },
};

// With ADD_TID the data format now extends the stride, and must be 0.
const GFX8: DescriptorLayouts =
    DescriptorLayouts { buffer: BufferLayout { scratch_word: ADD_TID | ELEMENT_SIZE_4, ..GFX6.buffer }, ..GFX6 };

// The element size is gone, and the last layer shares the field of the depth.
const GFX9: DescriptorLayouts = DescriptorLayouts {
    buffer: BufferLayout { scratch_word: ADD_TID, ..GFX8.buffer },
    image: ImageLayout { last_layer: GFX8.image.extents[2], ..GFX8.image },
    ..GFX8
};

// One format replaces the two, and the descriptor names its range check. The width straddles two words.
const GFX10: DescriptorLayouts = DescriptorLayouts {
    buffer: BufferLayout {
        raw_word: CHANNELS_IN_ORDER | FORMAT_32_FLOAT | OOB_SELECT_RAW | RESOURCE_LEVEL,
        scratch_word: ADD_TID | FORMAT_32_FLOAT | OOB_SELECT_RAW | RESOURCE_LEVEL,
        ..GFX9.buffer
    },
    image: ImageLayout {
        extents: [field(2, 0, 12), field(2, 14, 14), field(4, 0, 13)],
        width_low: Some(field(1, 30, 2)),
        base_layer: field(4, 16, 13),
        ..GFX9.image
    },
    ..GFX9
};

const GFX11: DescriptorLayouts = DescriptorLayouts {
    buffer: BufferLayout {
        raw_word: GFX10.buffer.raw_word & !RESOURCE_LEVEL,
        scratch_word: GFX10.buffer.scratch_word & !RESOURCE_LEVEL,
        ..GFX10.buffer
    },
    ..GFX10
};

// Images may be larger, and have more levels.
const GFX12: DescriptorLayouts = DescriptorLayouts {
    image: ImageLayout {
        extents: [field(2, 0, 14), field(2, 14, 16), field(4, 0, 14)],
        base_level: field(1, 25, 5),
        last_level: field(3, 15, 5),
        base_layer: field(4, 16, 14),
        last_layer: field(4, 0, 14),
        ..GFX11.image
    },
    ..GFX11
};

#[doc(hidden)]
impl Target {
    /// The layouts of its descriptors.
    #[inline]
    pub fn descriptors(self) -> &'static DescriptorLayouts {
        match self.generation {
            Generation::Gfx6 | Generation::Gfx7 => &GFX6,
            Generation::Gfx8 => &GFX8,
            Generation::Gfx9 => &GFX9,
            Generation::Gfx10 | Generation::Gfx10_3 => &GFX10,
            Generation::Gfx11 | Generation::Gfx11_5 => &GFX11,
            Generation::Gfx12 => &GFX12,
        }
    }

    /// Word 3 of a descriptor for plain bytes, at an address that an HSA runtime gave or that a graphics driver did.
    #[inline]
    pub fn raw_buffer_word(self, is_hsa: bool) -> u32 {
        self.descriptors().buffer.raw_word | if is_hsa && self.has(Capabilities::HSA_NEEDS_ATC) { ATC } else { 0 }
    }

    /// Word 3 of the scratch descriptor, which interleaves the dwords of a wave's lanes.
    #[inline]
    pub fn scratch_word(self) -> u32 {
        let buffer = &self.descriptors().buffer;
        buffer.scratch_word | buffer.index_stride.put((self.wave().lanes() / 8).ilog2())
    }
}
