//! PAL's metadata note. The fields have the names of its keys.
#![allow(missing_docs)]

use super::INFO_SECTION;
use crate::info::{self, MAX_USER_SGPRS, UserData};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The value of a user data register that asks for the global table's address.
pub const GLOBAL_TABLE: u32 = 0x1000_0000;
/// The value that asks for the draw's first vertex.
pub const BASE_VERTEX: u32 = 0x1000_0003;
/// The value that asks for the draw's first instance.
pub const BASE_INSTANCE: u32 = 0x1000_0004;
/// The value that asks for the draw's number.
pub const DRAW_INDEX: u32 = 0x1000_0005;

/// The first user SGPR that a client may fill. PAL keeps SGPR 0 for the global table, and 1 for a shader's own table.
pub const FIRST_CLIENT_SGPR: u8 = 2;

/// The value that asks for `content`, if PAL itself provides that.
pub fn own_source(content: UserData) -> Option<u32> {
    match content {
        UserData::GlobalTable => Some(GLOBAL_TABLE),
        UserData::BaseVertex => Some(BASE_VERTEX),
        UserData::BaseInstance => Some(BASE_INSTANCE),
        UserData::DrawIndex => Some(DRAW_INDEX),
        _ => None,
    }
}

/// The client's entry that goes to user data register 0 of the program at `position` in a pipeline's object. All stages
/// share the entries, so each program has a range of its own.
pub fn first_entry(position: usize) -> u32 {
    u32::from(MAX_USER_SGPRS) * position as u32
}

/// The symbol of the program that runs as `stage`.
pub fn entry_point(stage: info::HardwareStage) -> String {
    format!("_amdgpu_{}_main", stage.name())
}

/// The section of a pipeline's object that describes that program.
pub fn info_section(stage: info::HardwareStage) -> String {
    format!("{INFO_SECTION}.{}", stage.name())
}

/// The whole note.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PalMetadata {
    #[serde(rename = "amdpal.pipelines")]
    pub pipelines: Vec<PalPipeline>,
    #[serde(rename = "amdpal.version")]
    pub version: [u32; 2],
}

/// One pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PalPipeline {
    /// By `.vs`, `.ps` and so on.
    #[serde(rename = ".hardware_stages")]
    pub hardware_stages: BTreeMap<String, HardwareStage>,
    #[serde(rename = ".internal_pipeline_hash")]
    pub internal_pipeline_hash: [u64; 2],
    /// By byte address divided by 4.
    #[serde(rename = ".registers")]
    pub registers: BTreeMap<u32, u32>,
    #[serde(rename = ".uses_viewport_array_index", skip_serializing_if = "std::ops::Not::not")]
    pub uses_viewport_array_index: bool,
}

/// One shader of a pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HardwareStage {
    #[serde(rename = ".entry_point")]
    pub entry_point: String,
    #[serde(rename = ".lds_size")]
    pub lds_size: u32,
    /// For one lane.
    #[serde(rename = ".scratch_memory_size")]
    pub scratch_memory_size: u32,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    #[serde(rename = ".uses_prim_id", skip_serializing_if = "std::ops::Not::not")]
    pub uses_prim_id: bool,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    /// Only RDNA has a choice.
    #[serde(rename = ".wavefront_size", skip_serializing_if = "Option::is_none")]
    pub wavefront_size: Option<u32>,
    /// Whether it may write to memory, so that PAL must keep primitives in order.
    #[serde(rename = ".writes_uavs", skip_serializing_if = "std::ops::Not::not")]
    pub writes_uavs: bool,
}
