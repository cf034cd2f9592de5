//! The state of a vertex shader: the attributes that it fetches, and its exports.

mod format;

pub use format::VertexFormat;

use super::{PrologInfo, Varying};
use serde::{Deserialize, Serialize};

/// What a driver needs to run a vertex shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexInfo {
    /// The attributes that are fetched. Entry N is read through the Nth vertex buffer descriptor, or that of its binding.
    pub attributes: Vec<VertexAttribute>,
    /// Present if a prolog must fetch them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prolog: Option<PrologInfo>,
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

/// One vertex attribute. Its descriptor holds an address and the stride; the format and the offset are in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// The number of the vertex buffer descriptor that it is read through, if attributes share those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding: Option<u8>,
    /// The bytes from the descriptor's address to its first element.
    #[serde(default, skip_serializing_if = "is::<0>")]
    pub offset: u32,
    /// How many instances in a row share an element, if the instance indexes it. With 0, all do.
    #[serde(default = "one", skip_serializing_if = "is::<1>")]
    pub divisor: u32,
}

fn is<const USUAL: u32>(&value: &u32) -> bool {
    value == USUAL
}

fn one() -> u32 {
    1
}

impl VertexAttribute {
    /// The largest stride that a buffer descriptor holds.
    pub const MAX_STRIDE: u32 = (1 << 14) - 1;

    /// An attribute with an element for each vertex, tightly packed.
    pub fn new(location: u32, format: VertexFormat) -> Self {
        Self { location, format, stride: format.bytes(), rate: InputRate::Vertex, binding: None, offset: 0, divisor: 1 }
    }

    /// Whether it supplies the input at `location`. Three or four 64-bit channels take two locations.
    pub fn covers(&self, location: u32) -> bool {
        location.checked_sub(self.location).is_some_and(|further| further < self.format.bytes().div_ceil(16))
    }
}

/// What indexes a vertex attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputRate {
    /// The vertex index.
    #[default]
    Vertex,
    /// The instance index.
    Instance,
}
