//! What the hardware and a driver must be told about a shader.
//!
//! [`ShaderInfo`] is stored in the `.gcnc.info` section of every object, as MessagePack with named fields, so the
//! names here are a stored format. `docs/abi.md` describes it.

mod bindings;
mod convention;
mod parameters;
mod parts;
mod pixel;
mod program;
mod user_data;
mod vertex;

pub use bindings::{Binding, DescriptorHome, DescriptorKind};
pub use convention::{Convention, Scratch, ScratchRing};
pub use parameters::{Parameter, ParameterType};
pub use parts::{PassedVector, PrologInfo};
pub use pixel::{ColorExport, DbShaderControl, ExportFormat, Interpolant, PixelInfo, PsInputs};
pub use program::{FeedbackBuffer, HardwareStage, ProgramInfo, Ring, RingUse, Topology};
pub use user_data::{MAX_USER_SGPRS, UserData, UserSgprs};
pub use vertex::{InputRate, PaClVsOutCntl, VertexAttribute, VertexFormat, VertexInfo};

use crate::chip::WaveSize;
use crate::names::{Pairing, UnmatchedVarying, VaryingName};
use serde::{Deserialize, Serialize};

/// The version of the `.gcnc.info` format that this release writes.
pub const INFO_VERSION: u32 = 1;

/// The [revision](ShaderInfo::revision) that this release writes.
pub const INFO_REVISION: u32 = 1;

/// A pipeline stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// A vertex shader.
    Vertex,
    /// A fragment shader, which the hardware calls a pixel shader.
    Fragment,
    /// A compute shader.
    #[default]
    Compute,
    /// A tessellation control shader, which HLSL calls a hull shader.
    TessControl,
    /// A tessellation evaluation shader, which HLSL calls a domain shader.
    TessEvaluation,
    /// A geometry shader.
    Geometry,
}

/// The loader that an object is made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Abi {
    /// Mesa's loader: a relocatable object with `.AMDGPU.config`.
    #[default]
    Mesa3d,
    /// AMD's PAL: a relocatable object with a MessagePack note.
    AmdPal,
    /// An HSA runtime: a shared object with a kernel descriptor. Compute only.
    AmdHsa,
}

/// The state of a machine function that ends up in hardware registers or with the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MachineFunctionInfo {
    /// Lays out a pixel shader's input VGPRs.
    pub spi_ps_input_addr: PsInputs,
    /// The inputs of `spi_ps_input_addr` that the hardware fills.
    pub spi_ps_input_ena: PsInputs,
    /// The loader's conventions.
    pub abi: Abi,
    /// The FLOAT_MODE field of PGM_RSRC1.
    pub float_mode: u8,
    /// The SGPRs after the user SGPRs that the hardware fills.
    pub system_sgprs: SystemSgprs,
    /// The last input VGPR that is filled: VGPR_COMP_CNT for a vertex shader, TIDIG_COMP_CNT for a compute shader.
    pub last_id_vgpr: u8,
    /// The bits of PGM_RSRC1 and PGM_RSRC2 that only a [program](ShaderInfo::program) of this hardware stage has.
    pub stage_rsrc: [u32; 2],
    /// The user SGPRs to declare, if that is more than the shader has.
    pub padded_user_sgprs: u8,
    /// How many SGPRs the hardware fills. The declared count covers them.
    pub input_sgprs: u8,
    /// How many VGPRs the hardware fills. The declared count covers them.
    pub input_vgprs: u8,
    /// What selection must know of the wave.
    pub convention: Convention,
    /// What the driver must provide.
    pub shader: ShaderInfo,
}

bitflags::bitflags! {
    /// The optional SGPRs that follow the user SGPRs, in this order. A pixel shader's PRIM_MASK always comes first.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SystemSgprs: u8 {
        /// The work group's x coordinate.
        const GROUP_ID_X = 1;
        /// The work group's y coordinate.
        const GROUP_ID_Y = 1 << 1;
        /// The work group's z coordinate.
        const GROUP_ID_Z = 1 << 2;
        /// The number of waves in the group, and this wave's number.
        const GROUP_INFO = 1 << 3;
        /// Where this wave's scratch starts.
        const SCRATCH_WAVE_OFFSET = 1 << 4;
    }
}

/// What a driver needs beyond the registers that the loader programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShaderInfo {
    /// The version of this format.
    pub version: u32,
    /// The shader's stage; the last one, if the program holds two.
    pub stage: Stage,
    /// The entry point's name in the source.
    pub entry: String,
    /// What to load into the user SGPRs, in ascending order. Registers in gaps are not read.
    pub user_sgprs: Vec<UserSgprs>,
    /// What it reads of the table at [`UserData::UserTable`], likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub user_table: Vec<UserSgprs>,
    /// The high half of the addresses that it is given in 32 bits, if there are such.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address_high: Option<u32>,
    /// The descriptors that the shader reads, by ascending set and binding.
    pub bindings: Vec<Binding>,
    /// How many bytes of push constants the shader may read.
    pub push_constant_bytes: u32,
    /// A kernel's parameters, which are the first of its push constants.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// The most work groups that it may be launched with along each axis, if it says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_group_count: Option<[u32; 3]>,
    /// The size of a work group. Other stages have the most lanes of a group in x, or all ones if they have no groups.
    pub workgroup_size: [u32; 3],
    /// How many lanes its waves must have.
    #[serde(default, skip_serializing_if = "WaveSize::is_default")]
    pub wave_size: WaveSize,
    /// LDS for one work group.
    pub lds_bytes: u32,
    /// Scratch for one lane.
    pub scratch_bytes: u32,
    /// Present if it fetches vertex attributes, or feeds the rasteriser.
    pub vertex: Option<VertexInfo>,
    /// Present for a fragment shader.
    pub pixel: Option<PixelInfo>,
    /// Present for all that runs before the rasteriser, except a vertex shader that needs no more than `vertex`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<ProgramInfo>,
    /// Whether it is a prolog or an epilog, which runs only with its shader.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_part: bool,
    /// What the source calls the varyings, if they are to be matched by that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varying_names: Vec<VaryingName>,
    /// 1 if the code is right under the loader that its ABI names. Objects of the first release have 0: they need a
    /// driver that does just what this information says.
    #[serde(default)]
    pub revision: u32,
}

impl ShaderInfo {
    /// Where in the hardware's pipeline it runs.
    pub fn hardware_stage(&self) -> HardwareStage {
        match (&self.program, self.stage) {
            (Some(program), _) => program.hardware_stage,
            (None, Stage::Compute) => HardwareStage::Cs,
            (None, Stage::Fragment) => HardwareStage::Ps,
            (None, _) => HardwareStage::Vs,
        }
    }

    /// Whether it is a fragment shader whose vertex shader must export the primitive's id.
    pub fn reads_primitive_id(&self) -> bool {
        self.reads(Varying::PrimitiveId)
    }

    /// Whether it is a fragment shader whose vertex shader must also export its position as a parameter.
    pub fn reads_position(&self) -> bool {
        self.reads(Varying::Position)
    }

    /// Whether it runs only behind a prolog, or before an epilog.
    pub fn needs_part(&self) -> bool {
        self.vertex.as_ref().is_some_and(|vertex| vertex.prolog.is_some())
            || self.pixel.as_ref().is_some_and(|pixel| pixel.epilog.is_some())
    }

    fn reads(&self, varying: Varying) -> bool {
        self.pixel.iter().flat_map(|pixel| &pixel.interpolants).any(|input| input.varying == varying)
    }

    /// What `vertex` calls the varying that this fragment shader calls `input`.
    #[doc(hidden)]
    pub fn source_of(&self, input: Varying, vertex: &Self) -> Result<Varying, UnmatchedVarying> {
        let pairing = Pairing { outputs: &vertex.varying_names, inputs: &self.varying_names };
        match (input, vertex.clip_distances_before_culls()) {
            (Varying::Location(location), _) => pairing.source(location).map(Varying::Location),
            (Varying::CullDistances(half), Some(clip @ (0 | 4))) => {
                Ok(Varying::Distances(half.saturating_add(clip / 4)))
            }
            _ => Ok(input),
        }
    }

    /// For a vertex shader that passes on cull distances only behind its clip distances, the number of those.
    #[doc(hidden)]
    pub fn clip_distances_before_culls(&self) -> Option<u8> {
        let vertex = self.vertex.as_ref()?;
        let [clipping, culling, ..] = vertex.pa_cl_vs_out_cntl.bits().to_le_bytes();
        let are_apart = vertex.parameters.iter().any(|varying| matches!(varying, Varying::CullDistances(_)));
        (culling & !clipping != 0 && !are_apart).then_some((u8::BITS - clipping.leading_zeros()) as u8)
    }

    /// The USER_SGPR field of PGM_RSRC2.
    pub fn user_sgpr_count(&self) -> u8 {
        self.user_sgprs.last().map_or(0, |last| last.first.saturating_add(self.dwords_of(last.content)))
    }

    /// How many registers or words `content` takes for this shader.
    pub fn dwords_of(&self, content: UserData) -> u8 {
        content.dwords_with(self.address_high)
    }
}

/// What a vertex shader's parameter export, or a fragment shader's attribute, carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Varying {
    /// The four components at a location.
    Location(u32),
    /// Four clip and cull distances: 0 for the first four, 1 for the rest. Cull distances follow the clip distances.
    Distances(u8),
    /// The layer, in x.
    Layer,
    /// The viewport index, in x.
    Viewport,
    /// The primitive's number, in x.
    PrimitiveId,
    /// The position within a point, in x and y. The rasteriser makes it; no export does.
    PointCoord,
    /// Four cull distances alone: 0 for the first four, 1 for the rest.
    CullDistances(u8),
    /// The position as it is exported, by which a fragment shader tells its primitive's vertices apart.
    Position,
}
