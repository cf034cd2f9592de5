//! PAL's metadata note. The fields have the names of its keys.
#![allow(missing_docs)]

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
    /// By `.vs`, `.ps` or `.cs`.
    #[serde(rename = ".hardware_stages")]
    pub hardware_stages: BTreeMap<String, HardwareStage>,
    #[serde(rename = ".internal_pipeline_hash")]
    pub internal_pipeline_hash: [u64; 2],
    /// By byte address divided by 4.
    #[serde(rename = ".registers")]
    pub registers: BTreeMap<u32, u32>,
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
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
}
