//! A capture as `capture.json` describes it.

use gcnc_machine::target::Target;
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use std::collections::BTreeMap;

#[derive(Debug, Deserialize)]
pub(crate) struct Description {
    pub version: u32,
    #[serde(deserialize_with = "target")]
    pub target: Target,
    pub resources: BTreeMap<String, Resource>,
    pub memory: Vec<Region>,
    pub launches: Vec<Launch>,
}

fn target<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Target, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// A number that is written as a string, such as `"0xb830"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hex<T>(pub T);

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let number = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()?.try_into().ok());
        let bits = 8 * size_of::<T>();
        number.map(Self).ok_or_else(|| D::Error::custom(format_args!("{text:?} is not a hex number of {bits} bits")))
    }
}

/// Where a buffer or an image of the job lies.
#[derive(Debug, Deserialize)]
pub(crate) struct Resource {
    pub address: Hex<u64>,
    pub size: u64,
}

/// Memory of the driver's own: `length` bytes from `offset` in `memory.bin`, then zeros up to `size`.
#[derive(Debug, Deserialize)]
pub(crate) struct Region {
    pub kind: RegionKind,
    pub address: Hex<u64>,
    pub size: u64,
    pub offset: usize,
    pub length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RegionKind {
    Code,
    Scratch,
    RingTable,
    EsgsRing,
    GsvsRing,
    /// The tessellation factors, and then the off-chip ring.
    TessRings,
    AttributeRing,
    /// Descriptors and uploads.
    #[serde(other)]
    Data,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Launch {
    /// The index of the job's step.
    pub step: usize,
    #[serde(flatten)]
    pub command: Command,
    pub registers: BTreeMap<Hex<u32>, Hex<u32>>,
    #[serde(default)]
    pub bindings: Vec<BindingPlace>,
}

/// Where RADV has put the descriptors of a binding.
#[derive(Debug, Deserialize)]
pub(crate) struct BindingPlace {
    pub set: u32,
    /// The set's.
    pub address: Hex<u64>,
    pub binding: u32,
    pub offset: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(tag = "packet", content = "arguments", rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Command {
    DispatchDirect {
        x: u32,
        y: u32,
        z: u32,
        initiator: Hex<u32>,
    },
    DrawIndexAuto {
        count: u32,
        instances: u32,
    },
    #[serde(rename = "DRAW_INDEX_2")]
    DrawIndex2 {
        count: u32,
        instances: u32,
        index_address: Hex<u64>,
        index_limit: u32,
        index_type: u32,
    },
}
