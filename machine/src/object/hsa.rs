//! HSA's kernel descriptor and metadata note, of code object version 5. The note's fields have the names of its keys.
#![allow(missing_docs)]

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// A kernel's user SGPRs, in their order, and the size of its waves.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct KernelProperties: u16 {
        /// The scratch descriptor: four registers.
        const PRIVATE_SEGMENT_BUFFER = 1;
        /// The address of the dispatch packet.
        const DISPATCH_PTR = 1 << 1;
        /// The address of the queue.
        const QUEUE_PTR = 1 << 2;
        /// The address of the arguments.
        const KERNARG_SEGMENT_PTR = 1 << 3;
        /// The dispatch's number: two registers.
        const DISPATCH_ID = 1 << 4;
        /// What FLAT_SCRATCH is set from: two registers.
        const FLAT_SCRATCH_INIT = 1 << 5;
        /// A lane's scratch size: one register.
        const PRIVATE_SEGMENT_SIZE = 1 << 6;
        /// Its waves have 32 lanes.
        const WAVEFRONT_SIZE32 = 1 << 10;
    }
}

/// What the hardware reads to launch a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelDescriptor {
    /// LDS for a work group.
    pub lds_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// The distance from the descriptor to the first instruction.
    pub entry_offset: i64,
    pub rsrc1: u32,
    /// With LDS_SIZE left 0.
    pub rsrc2: u32,
    pub rsrc3: u32,
    pub properties: KernelProperties,
}

impl KernelDescriptor {
    /// Its size, and its alignment.
    pub const BYTES: usize = 64;

    /// As it lies in an object.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut words = [0; 16];
        words[..6].copy_from_slice(&[
            self.lds_bytes,
            self.scratch_bytes,
            self.kernarg_bytes,
            0,
            self.entry_offset as u32,
            (self.entry_offset >> 32) as u32,
        ]);
        words[11..15].copy_from_slice(&[self.rsrc3, self.rsrc1, self.rsrc2, self.properties.bits().into()]);
        std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
    }

    /// The inverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        Self {
            lds_bytes: word(0),
            scratch_bytes: word(1),
            kernarg_bytes: word(2),
            entry_offset: i64::from(word(5) as i32) << 32 | i64::from(word(4)),
            rsrc1: word(12),
            rsrc2: word(13),
            rsrc3: word(11),
            properties: KernelProperties::from_bits_retain(word(14) as u16),
        }
    }
}

/// The whole note.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HsaMetadata {
    #[serde(rename = "amdhsa.kernels")]
    pub kernels: Vec<KernelMetadata>,
    #[serde(rename = "amdhsa.target")]
    pub target: String,
    #[serde(rename = "amdhsa.version")]
    pub version: [u32; 2],
}

/// What the note says of one kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelMetadata {
    #[serde(rename = ".args")]
    pub args: Vec<KernelArgument>,
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_segment_fixed_size: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_segment_align: u32,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_segment_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_flat_workgroup_size: u32,
    #[serde(rename = ".max_num_workgroups_x", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_x: Option<u32>,
    #[serde(rename = ".max_num_workgroups_y", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_y: Option<u32>,
    #[serde(rename = ".max_num_workgroups_z", skip_serializing_if = "Option::is_none")]
    pub max_num_workgroups_z: Option<u32>,
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".private_segment_fixed_size")]
    pub private_segment_fixed_size: u32,
    #[serde(rename = ".reqd_workgroup_size", skip_serializing_if = "Option::is_none")]
    pub reqd_workgroup_size: Option<[u32; 3]>,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    #[serde(rename = ".sgpr_spill_count")]
    pub sgpr_spill_count: u32,
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".uses_dynamic_stack")]
    pub uses_dynamic_stack: bool,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    #[serde(rename = ".vgpr_spill_count")]
    pub vgpr_spill_count: u32,
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: u32,
}

/// One kernel argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelArgument {
    #[serde(rename = ".address_space", skip_serializing_if = "Option::is_none")]
    pub address_space: Option<String>,
    #[serde(rename = ".name", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".pointee_align", skip_serializing_if = "Option::is_none")]
    pub pointee_align: Option<u32>,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".type_name", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// Such as `global_buffer`, `by_value`, `dynamic_shared_pointer` or `hidden_block_count_x`.
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
}

impl KernelArgument {
    /// Whether the runtime fills it, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }
}
