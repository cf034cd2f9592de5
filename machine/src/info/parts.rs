//! What passes between the parts of a program: a prolog and a vertex shader, or a fragment shader and an epilog.

use serde::{Deserialize, Serialize};

/// An attribute or a colour that passes from one part to the next in four VGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassedVector {
    /// Its location.
    pub location: u32,
    /// 1 for the second colour of dual-source blending.
    pub index: u32,
    /// The VGPR of its first component.
    pub first_vgpr: u8,
    /// A bit for each component that is read or written. The other registers mean nothing.
    pub components: u8,
    /// Whether an attribute is read as integers, or as 64-bit numbers.
    pub is_integer: bool,
}

impl PassedVector {
    /// How many VGPRs each takes.
    pub const VGPRS: u8 = 4;

    #[doc(hidden)]
    pub fn new(location: u32, index: u32, first_vgpr: u8, components: u8, is_integer: bool) -> Self {
        Self { location, index, first_vgpr, components, is_integer }
    }
}

/// What a vertex shader without formats wants of the prolog that runs before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrologInfo {
    /// How many of the first SGPRs must stay as the hardware has filled them.
    pub kept_sgprs: u8,
    /// The same for VGPRs, in all lanes.
    pub kept_vgprs: u8,
    /// The VGPR with the vertex's id, which counts from 0 in each draw.
    pub vertex_id_vgpr: u8,
    /// The same for the instance's.
    pub instance_id_vgpr: u8,
    /// The attributes, by ascending location. Their VGPRs follow those that are kept.
    pub attributes: Vec<PassedVector>,
}
