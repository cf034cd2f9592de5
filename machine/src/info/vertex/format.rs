//! The formats of vertex attributes, and how the hardware fetches each.

use serde::{Deserialize, Serialize};

/// The widths of an element's channels.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Widths {
    Bits8,
    Bits16,
    Bits32,
    Bits64,
    /// 10, 10, 10 and 2 bits in a word.
    Packed10,
    /// 11, 11 and 10 bits in a word.
    Packed11,
}

/// The colours from the lowest bits up. Alpha is always last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Rgb,
    Bgr,
}

/// What the bits of a channel mean, with the hardware's code for that.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Unorm = 0,
    Snorm = 1,
    Uscaled = 2,
    Sscaled = 3,
    Uint = 4,
    Sint = 5,
    Float = 7,
}

struct Layout {
    channels: u8,
    widths: Widths,
    order: Order,
    number: Number,
}

macro_rules! vertex_formats {
    ($($variant:ident $name:literal $channels:literal $widths:ident $order:ident $number:ident;)*) => {
        /// How the elements of a vertex attribute are stored. The names are Vulkan's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum VertexFormat {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl VertexFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Vulkan's name, in lower case and without the prefix.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn layout(self) -> Layout {
                match self {
                    $(Self::$variant => Layout {
                        channels: $channels,
                        widths: Widths::$widths,
                        order: Order::$order,
                        number: Number::$number,
                    },)*
                }
            }
        }
    };
}

vertex_formats! {
    R8Unorm        "r8_unorm"                   1 Bits8    Rgb Unorm;
    R8Snorm        "r8_snorm"                   1 Bits8    Rgb Snorm;
    R8Uscaled      "r8_uscaled"                 1 Bits8    Rgb Uscaled;
    R8Sscaled      "r8_sscaled"                 1 Bits8    Rgb Sscaled;
    R8Uint         "r8_uint"                    1 Bits8    Rgb Uint;
    R8Sint         "r8_sint"                    1 Bits8    Rgb Sint;
    Rg8Unorm       "r8g8_unorm"                 2 Bits8    Rgb Unorm;
    Rg8Snorm       "r8g8_snorm"                 2 Bits8    Rgb Snorm;
    Rg8Uscaled     "r8g8_uscaled"               2 Bits8    Rgb Uscaled;
    Rg8Sscaled     "r8g8_sscaled"               2 Bits8    Rgb Sscaled;
    Rg8Uint        "r8g8_uint"                  2 Bits8    Rgb Uint;
    Rg8Sint        "r8g8_sint"                  2 Bits8    Rgb Sint;
    Rgb8Unorm      "r8g8b8_unorm"               3 Bits8    Rgb Unorm;
    Rgb8Snorm      "r8g8b8_snorm"               3 Bits8    Rgb Snorm;
    Rgb8Uscaled    "r8g8b8_uscaled"             3 Bits8    Rgb Uscaled;
    Rgb8Sscaled    "r8g8b8_sscaled"             3 Bits8    Rgb Sscaled;
    Rgb8Uint       "r8g8b8_uint"                3 Bits8    Rgb Uint;
    Rgb8Sint       "r8g8b8_sint"                3 Bits8    Rgb Sint;
    Rgba8Unorm     "r8g8b8a8_unorm"             4 Bits8    Rgb Unorm;
    Rgba8Snorm     "r8g8b8a8_snorm"             4 Bits8    Rgb Snorm;
    Rgba8Uscaled   "r8g8b8a8_uscaled"           4 Bits8    Rgb Uscaled;
    Rgba8Sscaled   "r8g8b8a8_sscaled"           4 Bits8    Rgb Sscaled;
    Rgba8Uint      "r8g8b8a8_uint"              4 Bits8    Rgb Uint;
    Rgba8Sint      "r8g8b8a8_sint"              4 Bits8    Rgb Sint;
    Bgr8Unorm      "b8g8r8_unorm"               3 Bits8    Bgr Unorm;
    Bgr8Snorm      "b8g8r8_snorm"               3 Bits8    Bgr Snorm;
    Bgr8Uscaled    "b8g8r8_uscaled"             3 Bits8    Bgr Uscaled;
    Bgr8Sscaled    "b8g8r8_sscaled"             3 Bits8    Bgr Sscaled;
    Bgr8Uint       "b8g8r8_uint"                3 Bits8    Bgr Uint;
    Bgr8Sint       "b8g8r8_sint"                3 Bits8    Bgr Sint;
    Bgra8Unorm     "b8g8r8a8_unorm"             4 Bits8    Bgr Unorm;
    Bgra8Snorm     "b8g8r8a8_snorm"             4 Bits8    Bgr Snorm;
    Bgra8Uscaled   "b8g8r8a8_uscaled"           4 Bits8    Bgr Uscaled;
    Bgra8Sscaled   "b8g8r8a8_sscaled"           4 Bits8    Bgr Sscaled;
    Bgra8Uint      "b8g8r8a8_uint"              4 Bits8    Bgr Uint;
    Bgra8Sint      "b8g8r8a8_sint"              4 Bits8    Bgr Sint;
    Abgr8Unorm     "a8b8g8r8_unorm_pack32"      4 Bits8    Rgb Unorm;
    Abgr8Snorm     "a8b8g8r8_snorm_pack32"      4 Bits8    Rgb Snorm;
    Abgr8Uscaled   "a8b8g8r8_uscaled_pack32"    4 Bits8    Rgb Uscaled;
    Abgr8Sscaled   "a8b8g8r8_sscaled_pack32"    4 Bits8    Rgb Sscaled;
    Abgr8Uint      "a8b8g8r8_uint_pack32"       4 Bits8    Rgb Uint;
    Abgr8Sint      "a8b8g8r8_sint_pack32"       4 Bits8    Rgb Sint;
    R16Unorm       "r16_unorm"                  1 Bits16   Rgb Unorm;
    R16Snorm       "r16_snorm"                  1 Bits16   Rgb Snorm;
    R16Uscaled     "r16_uscaled"                1 Bits16   Rgb Uscaled;
    R16Sscaled     "r16_sscaled"                1 Bits16   Rgb Sscaled;
    R16Uint        "r16_uint"                   1 Bits16   Rgb Uint;
    R16Sint        "r16_sint"                   1 Bits16   Rgb Sint;
    R16Float       "r16_sfloat"                 1 Bits16   Rgb Float;
    Rg16Unorm      "r16g16_unorm"               2 Bits16   Rgb Unorm;
    Rg16Snorm      "r16g16_snorm"               2 Bits16   Rgb Snorm;
    Rg16Uscaled    "r16g16_uscaled"             2 Bits16   Rgb Uscaled;
    Rg16Sscaled    "r16g16_sscaled"             2 Bits16   Rgb Sscaled;
    Rg16Uint       "r16g16_uint"                2 Bits16   Rgb Uint;
    Rg16Sint       "r16g16_sint"                2 Bits16   Rgb Sint;
    Rg16Float      "r16g16_sfloat"              2 Bits16   Rgb Float;
    Rgb16Unorm     "r16g16b16_unorm"            3 Bits16   Rgb Unorm;
    Rgb16Snorm     "r16g16b16_snorm"            3 Bits16   Rgb Snorm;
    Rgb16Uscaled   "r16g16b16_uscaled"          3 Bits16   Rgb Uscaled;
    Rgb16Sscaled   "r16g16b16_sscaled"          3 Bits16   Rgb Sscaled;
    Rgb16Uint      "r16g16b16_uint"             3 Bits16   Rgb Uint;
    Rgb16Sint      "r16g16b16_sint"             3 Bits16   Rgb Sint;
    Rgb16Float     "r16g16b16_sfloat"           3 Bits16   Rgb Float;
    Rgba16Unorm    "r16g16b16a16_unorm"         4 Bits16   Rgb Unorm;
    Rgba16Snorm    "r16g16b16a16_snorm"         4 Bits16   Rgb Snorm;
    Rgba16Uscaled  "r16g16b16a16_uscaled"       4 Bits16   Rgb Uscaled;
    Rgba16Sscaled  "r16g16b16a16_sscaled"       4 Bits16   Rgb Sscaled;
    Rgba16Uint     "r16g16b16a16_uint"          4 Bits16   Rgb Uint;
    Rgba16Sint     "r16g16b16a16_sint"          4 Bits16   Rgb Sint;
    Rgba16Float    "r16g16b16a16_sfloat"        4 Bits16   Rgb Float;
    R32Uint        "r32_uint"                   1 Bits32   Rgb Uint;
    R32Sint        "r32_sint"                   1 Bits32   Rgb Sint;
    R32Float       "r32_sfloat"                 1 Bits32   Rgb Float;
    Rg32Uint       "r32g32_uint"                2 Bits32   Rgb Uint;
    Rg32Sint       "r32g32_sint"                2 Bits32   Rgb Sint;
    Rg32Float      "r32g32_sfloat"              2 Bits32   Rgb Float;
    Rgb32Uint      "r32g32b32_uint"             3 Bits32   Rgb Uint;
    Rgb32Sint      "r32g32b32_sint"             3 Bits32   Rgb Sint;
    Rgb32Float     "r32g32b32_sfloat"           3 Bits32   Rgb Float;
    Rgba32Uint     "r32g32b32a32_uint"          4 Bits32   Rgb Uint;
    Rgba32Sint     "r32g32b32a32_sint"          4 Bits32   Rgb Sint;
    Rgba32Float    "r32g32b32a32_sfloat"        4 Bits32   Rgb Float;
    R64Uint        "r64_uint"                   1 Bits64   Rgb Uint;
    R64Sint        "r64_sint"                   1 Bits64   Rgb Sint;
    R64Float       "r64_sfloat"                 1 Bits64   Rgb Float;
    Rg64Uint       "r64g64_uint"                2 Bits64   Rgb Uint;
    Rg64Sint       "r64g64_sint"                2 Bits64   Rgb Sint;
    Rg64Float      "r64g64_sfloat"              2 Bits64   Rgb Float;
    Rgb64Uint      "r64g64b64_uint"             3 Bits64   Rgb Uint;
    Rgb64Sint      "r64g64b64_sint"             3 Bits64   Rgb Sint;
    Rgb64Float     "r64g64b64_sfloat"           3 Bits64   Rgb Float;
    Rgba64Uint     "r64g64b64a64_uint"          4 Bits64   Rgb Uint;
    Rgba64Sint     "r64g64b64a64_sint"          4 Bits64   Rgb Sint;
    Rgba64Float    "r64g64b64a64_sfloat"        4 Bits64   Rgb Float;
    A2Bgr10Unorm   "a2b10g10r10_unorm_pack32"   4 Packed10 Rgb Unorm;
    A2Bgr10Snorm   "a2b10g10r10_snorm_pack32"   4 Packed10 Rgb Snorm;
    A2Bgr10Uscaled "a2b10g10r10_uscaled_pack32" 4 Packed10 Rgb Uscaled;
    A2Bgr10Sscaled "a2b10g10r10_sscaled_pack32" 4 Packed10 Rgb Sscaled;
    A2Bgr10Uint    "a2b10g10r10_uint_pack32"    4 Packed10 Rgb Uint;
    A2Bgr10Sint    "a2b10g10r10_sint_pack32"    4 Packed10 Rgb Sint;
    A2Rgb10Unorm   "a2r10g10b10_unorm_pack32"   4 Packed10 Bgr Unorm;
    A2Rgb10Snorm   "a2r10g10b10_snorm_pack32"   4 Packed10 Bgr Snorm;
    A2Rgb10Uscaled "a2r10g10b10_uscaled_pack32" 4 Packed10 Bgr Uscaled;
    A2Rgb10Sscaled "a2r10g10b10_sscaled_pack32" 4 Packed10 Bgr Sscaled;
    A2Rgb10Uint    "a2r10g10b10_uint_pack32"    4 Packed10 Bgr Uint;
    A2Rgb10Sint    "a2r10g10b10_sint_pack32"    4 Packed10 Bgr Sint;
    B10Gr11Float   "b10g11r11_ufloat_pack32"    3 Packed11 Rgb Float;
}

impl VertexFormat {
    /// The format with this Vulkan name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// How many channels an element has.
    pub fn channels(self) -> u8 {
        self.layout().channels
    }

    /// The size of an element.
    pub fn bytes(self) -> u32 {
        self.channel_bytes().map_or(4, |bytes| bytes * u32::from(self.channels()))
    }

    /// The size of a channel, unless the channels are packed into a word.
    #[doc(hidden)]
    pub fn channel_bytes(self) -> Option<u32> {
        match self.layout().widths {
            Widths::Bits8 => Some(1),
            Widths::Bits16 => Some(2),
            Widths::Bits32 => Some(4),
            Widths::Bits64 => Some(8),
            Widths::Packed10 | Widths::Packed11 => None,
        }
    }

    /// Which of the stored channels are red, green, blue and alpha.
    #[doc(hidden)]
    pub fn channel_order(self) -> [usize; 4] {
        if self.layout().order == Order::Bgr { [2, 1, 0, 3] } else { [0, 1, 2, 3] }
    }

    /// Whether a fetch gives integers. A 64-bit channel of any kind is fetched as two of them.
    #[doc(hidden)]
    pub fn is_fetched_as_integers(self) -> bool {
        matches!(self.fetched_number(), Number::Uint | Number::Sint)
    }

    /// Whether its alpha is a signed number of 2 bits.
    #[doc(hidden)]
    pub fn has_signed_2_bit_alpha(self) -> bool {
        let Layout { widths, number, .. } = self.layout();
        widths == Widths::Packed10 && matches!(number, Number::Snorm | Number::Sscaled | Number::Sint)
    }

    /// Whether its channels are integers that are read as floats of the same value.
    #[doc(hidden)]
    pub fn is_scaled(self) -> bool {
        matches!(self.layout().number, Number::Uscaled | Number::Sscaled)
    }

    /// The hardware's data format and number format for a fetch into 1 to 4 registers. There is none for three channels
    /// of 8 or 16 bits.
    #[doc(hidden)]
    pub fn hardware_formats(self, registers: usize) -> Option<(u8, u8)> {
        let by_registers = match self.layout().widths {
            Widths::Bits8 => [Some(1), Some(3), None, Some(10)],
            Widths::Bits16 => [Some(2), Some(5), None, Some(12)],
            Widths::Bits32 | Widths::Bits64 => [4, 11, 13, 14].map(Some),
            Widths::Packed10 => [Some(9); 4],
            Widths::Packed11 => [Some(6); 4],
        };
        Some((by_registers[registers - 1]?, self.fetched_number() as u8))
    }

    /// Whether an element of this format starts with one of `other`.
    #[doc(hidden)]
    pub fn starts_with(self, other: Self) -> bool {
        let (whole, start) = (self.layout(), other.layout());
        (whole.widths, whole.order, whole.number) == (start.widths, start.order, start.number)
            && whole.channels >= start.channels
    }

    fn fetched_number(self) -> Number {
        let Layout { widths, number, .. } = self.layout();
        if widths == Widths::Bits64 { Number::Uint } else { number }
    }
}

#[cfg(test)]
mod tests {
    use super::VertexFormat::{self, *};

    #[test]
    fn an_element_starts_with_its_first_channels() {
        assert!(VertexFormat::ALL.iter().all(|&format| format.starts_with(format)));
        assert!(Rgba32Float.starts_with(Rg32Float));
        assert!(!Rg32Float.starts_with(Rgba32Float));
        assert!(!R32Uint.starts_with(R32Float));
        assert!(!A2Bgr10Unorm.starts_with(Rgba8Unorm));
        assert!(!Bgra8Unorm.starts_with(Rgba8Unorm));
        assert!(!Rgba8Uint.starts_with(A2Bgr10Uint));
    }
}
