//! The state of a vertex shader: the attributes that it fetches, and its exports.

use super::Varying;
use serde::{Deserialize, Serialize};

/// What a driver needs to run a vertex shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexInfo {
    /// The attributes that are fetched. Entry N is read through the Nth vertex buffer descriptor.
    pub attributes: Vec<VertexAttribute>,
    /// What each parameter export carries: entry N is `paramN`.
    pub parameters: Vec<Varying>,
    /// How many position exports there are; SPI_SHADER_POS_FORMAT has a nibble of 4 for each.
    pub position_exports: u8,
    /// The value of PA_CL_VS_OUT_CNTL.
    pub pa_cl_vs_out_cntl: PaClVsOutCntl,
}

bitflags::bitflags! {
    /// The bits of PA_CL_VS_OUT_CNTL that follow from the shader.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct PaClVsOutCntl: u32 {
        /// A bit for each of the eight exported distances that clips.
        const CLIP_DIST_ENA = 0xFF;
        /// A bit for each of the eight exported distances that culls.
        const CULL_DIST_ENA = 0xFF << 8;
        /// The point size is exported.
        const USE_VTX_POINT_SIZE = 1 << 16;
        /// The layer is exported.
        const USE_VTX_RENDER_TARGET_INDX = 1 << 18;
        /// The viewport index is exported.
        const USE_VTX_VIEWPORT_INDX = 1 << 19;
        /// A position export holds point size, layer and viewport.
        const VS_OUT_MISC_VEC_ENA = 1 << 21;
        /// A position export holds the first four distances.
        const VS_OUT_CCDIST0_VEC_ENA = 1 << 22;
        /// A position export holds the other four distances.
        const VS_OUT_CCDIST1_VEC_ENA = 1 << 23;
        /// Goes with `VS_OUT_MISC_VEC_ENA`.
        const VS_OUT_MISC_SIDE_BUS_ENA = 1 << 24;
    }
}

/// One vertex attribute. Its descriptor holds the address of its first element and the stride; the format is in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// The input's location.
    pub location: u32,
    /// How its elements are stored.
    pub format: VertexFormat,
    /// The distance between its elements, in bytes.
    pub stride: u32,
    /// What indexes it.
    pub rate: InputRate,
}

impl VertexAttribute {
    /// An attribute with an element for each vertex, tightly packed.
    pub fn new(location: u32, format: VertexFormat) -> Self {
        Self { location, format, stride: format.bytes(), rate: InputRate::Vertex }
    }
}

/// What indexes a vertex attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputRate {
    /// The vertex index.
    #[default]
    Vertex,
    /// The instance index.
    Instance,
}

macro_rules! vertex_formats {
    ($($variant:ident $name:literal $channels:literal $bytes:literal $data:literal $number:literal;)*) => {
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

            /// How many channels an element has.
            pub fn channels(self) -> u8 {
                match self { $(Self::$variant => $channels,)* }
            }

            /// The size of an element.
            pub fn bytes(self) -> u32 {
                match self { $(Self::$variant => $bytes,)* }
            }

            /// The hardware's data format and number format.
            #[doc(hidden)]
            pub fn hardware_formats(self) -> (u8, u8) {
                match self { $(Self::$variant => ($data, $number),)* }
            }
        }
    };
}

vertex_formats! {
    // variant        name                       channels bytes data number
    R8Unorm           "r8_unorm"                 1  1  1 0;
    R8Snorm           "r8_snorm"                 1  1  1 1;
    R8Uint            "r8_uint"                  1  1  1 4;
    R8Sint            "r8_sint"                  1  1  1 5;
    Rg8Unorm          "r8g8_unorm"               2  2  3 0;
    Rg8Snorm          "r8g8_snorm"               2  2  3 1;
    Rg8Uint           "r8g8_uint"                2  2  3 4;
    Rg8Sint           "r8g8_sint"                2  2  3 5;
    Rgba8Unorm        "r8g8b8a8_unorm"           4  4 10 0;
    Rgba8Snorm        "r8g8b8a8_snorm"           4  4 10 1;
    Rgba8Uint         "r8g8b8a8_uint"            4  4 10 4;
    Rgba8Sint         "r8g8b8a8_sint"            4  4 10 5;
    Bgra8Unorm        "b8g8r8a8_unorm"           4  4 10 0;
    R16Unorm          "r16_unorm"                1  2  2 0;
    R16Snorm          "r16_snorm"                1  2  2 1;
    R16Uint           "r16_uint"                 1  2  2 4;
    R16Sint           "r16_sint"                 1  2  2 5;
    R16Float          "r16_sfloat"               1  2  2 7;
    Rg16Unorm         "r16g16_unorm"             2  4  5 0;
    Rg16Snorm         "r16g16_snorm"             2  4  5 1;
    Rg16Uint          "r16g16_uint"              2  4  5 4;
    Rg16Sint          "r16g16_sint"              2  4  5 5;
    Rg16Float         "r16g16_sfloat"            2  4  5 7;
    Rgba16Unorm       "r16g16b16a16_unorm"       4  8 12 0;
    Rgba16Snorm       "r16g16b16a16_snorm"       4  8 12 1;
    Rgba16Uint        "r16g16b16a16_uint"        4  8 12 4;
    Rgba16Sint        "r16g16b16a16_sint"        4  8 12 5;
    Rgba16Float       "r16g16b16a16_sfloat"      4  8 12 7;
    R32Uint           "r32_uint"                 1  4  4 4;
    R32Sint           "r32_sint"                 1  4  4 5;
    R32Float          "r32_sfloat"               1  4  4 7;
    Rg32Uint          "r32g32_uint"              2  8 11 4;
    Rg32Sint          "r32g32_sint"              2  8 11 5;
    Rg32Float         "r32g32_sfloat"            2  8 11 7;
    Rgb32Uint         "r32g32b32_uint"           3 12 13 4;
    Rgb32Sint         "r32g32b32_sint"           3 12 13 5;
    Rgb32Float        "r32g32b32_sfloat"         3 12 13 7;
    Rgba32Uint        "r32g32b32a32_uint"        4 16 14 4;
    Rgba32Sint        "r32g32b32a32_sint"        4 16 14 5;
    Rgba32Float       "r32g32b32a32_sfloat"      4 16 14 7;
    A2Bgr10Unorm      "a2b10g10r10_unorm_pack32" 4  4  9 0;
    A2Bgr10Uint       "a2b10g10r10_uint_pack32"  4  4  9 4;
}

impl VertexFormat {
    /// Which of the stored channels are red, green, blue and alpha.
    #[doc(hidden)]
    pub fn channel_order(self) -> [usize; 4] {
        if self == Self::Bgra8Unorm { [2, 1, 0, 3] } else { [0, 1, 2, 3] }
    }

    /// The format with this Vulkan name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }
}
