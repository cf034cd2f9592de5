//! The state of a program that runs before the rasteriser in another way than a plain vertex shader does.

use super::Stage;
use serde::{Deserialize, Serialize};

/// The place in the hardware's pipeline where a program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HardwareStage {
    /// A vertex shader before tessellation, up to gfx8.
    Ls,
    /// A tessellation control shader, up to gfx8.
    Hs,
    /// Both of those in one program, from gfx9 on.
    LsHs,
    /// A vertex or evaluation shader before a geometry shader, up to gfx8.
    Es,
    /// A geometry shader, up to gfx8.
    Gs,
    /// Both of those in one program, on gfx9 and gfx10.
    EsGs,
    /// A primitive shader: a vertex or evaluation shader, and any geometry shader, which feed the rasteriser themselves.
    Ngg,
    /// What else feeds the rasteriser: a vertex or evaluation shader, or the shader that copies a geometry shader's output.
    Vs,
    /// A fragment shader.
    Ps,
    /// A compute shader.
    #[default]
    Cs,
}

impl HardwareStage {
    /// Whether its waves run two stages, each in some of their lanes.
    pub fn is_merged(self) -> bool {
        matches!(self, Self::LsHs | Self::EsGs | Self::Ngg)
    }

    /// The SGPR that gets the first user data register. In a merged stage the hardware fills eight before it.
    pub fn first_user_sgpr(self) -> u8 {
        if self.is_merged() { 8 } else { 0 }
    }

    /// PAL's name for the stage whose registers it uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ls => "ls",
            Self::Hs | Self::LsHs => "hs",
            Self::Es => "es",
            Self::Gs | Self::EsGs | Self::Ngg => "gs",
            Self::Vs => "vs",
            Self::Ps => "ps",
            Self::Cs => "cs",
        }
    }
}

/// What a driver needs to run one program of a pipeline, beyond its inputs and its exports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProgramInfo {
    /// Where it runs.
    pub hardware_stage: HardwareStage,
    /// The stages whose code it holds, in order. A copy shader has none.
    pub stages: Vec<Stage>,
    /// The byte address and the value of each register that it needs set, by ascending address. Where several programs
    /// of a pipeline name one register, each gives some of its bits.
    pub registers: Vec<(u32, u32)>,
    /// What it writes to the rings.
    pub rings: RingUse,
    /// For a control shader, the control points of each patch that is drawn.
    pub patch_control_points: Option<u8>,
    /// For a control shader, how many patches a group takes.
    pub patches_per_group: Option<u8>,
    /// Whether a tessellation shader in it reads the patch's number, so that no group may span two instances.
    pub reads_patch_id: bool,
    /// The buffers that transform feedback writes, by ascending number.
    pub feedback: Vec<FeedbackBuffer>,
    /// What was assumed about the rest of the pipeline, in words. Such a program is for study, and cannot be linked.
    pub assumptions: Vec<String>,
}

/// The bytes that a program writes to each ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RingUse {
    /// For each wave, to the ring from ES to GS.
    pub es_gs_wave_bytes: u32,
    /// For each wave, to the ring from GS to the copy shader.
    pub gs_vs_wave_bytes: u32,
    /// For each group, to the ring of tessellation factors.
    pub factor_group_bytes: u32,
    /// For each group, to its off-chip buffer of control points.
    pub off_chip_group_bytes: u32,
    /// For each vertex, to the attribute ring.
    pub attribute_vertex_bytes: u32,
}

impl RingUse {
    /// The most that either writes to each ring.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self {
            es_gs_wave_bytes: self.es_gs_wave_bytes.max(other.es_gs_wave_bytes),
            gs_vs_wave_bytes: self.gs_vs_wave_bytes.max(other.gs_vs_wave_bytes),
            factor_group_bytes: self.factor_group_bytes.max(other.factor_group_bytes),
            off_chip_group_bytes: self.off_chip_group_bytes.max(other.off_chip_group_bytes),
            attribute_vertex_bytes: self.attribute_vertex_bytes.max(other.attribute_vertex_bytes),
        }
    }

    /// A size in bytes for the ring from ES to GS that keeps a chip with so many shader engines busy.
    pub fn es_gs_ring_bytes(self, shader_engines: u32) -> u64 {
        // A primitive with adjacency reads six vertices.
        ring_bytes(6 * u64::from(self.es_gs_wave_bytes), shader_engines)
    }

    /// The same for the ring from GS to the copy shader.
    pub fn gs_vs_ring_bytes(self, shader_engines: u32) -> u64 {
        ring_bytes(self.gs_vs_wave_bytes.into(), shader_engines)
    }
}

/// Room for twice the 32 geometry waves that an engine runs, as far as the size registers reach.
fn ring_bytes(wave_bytes: u64, shader_engines: u32) -> u64 {
    const UNIT: u64 = 256;
    const MAX_BYTES_PER_ENGINE: u64 = (64 << 20) - 5 * UNIT;
    (64 * wave_bytes).next_multiple_of(UNIT).min(MAX_BYTES_PER_ENGINE) * u64::from(shader_engines)
}

/// A buffer that transform feedback writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeedbackBuffer {
    /// Its number, below 4.
    pub buffer: u8,
    /// The stream whose vertices it gets.
    pub stream: u8,
    /// The bytes from one vertex to the next.
    pub stride: u32,
}

impl FeedbackBuffer {
    #[doc(hidden)]
    pub fn new(buffer: u8, stream: u8, stride: u32) -> Self {
        Self { buffer, stream, stride }
    }
}

/// A descriptor in the table of rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ring {
    /// The ring from ES to GS, as ES writes it.
    EsGsWrite,
    /// The same, as GS reads it.
    EsGsRead,
    /// The ring from GS to the copy shader, as GS writes it.
    GsVsWrite,
    /// The same, as the copy shader reads it.
    GsVsRead,
    /// The tessellation factors.
    Factors,
    /// The control points, and the other outputs of a control shader.
    OffChip,
    /// The parameters of vertices, from gfx11 on.
    Attributes,
}

impl Ring {
    /// Where it lies, in bytes: in PAL's global table with that ABI, else in the table of [`RingTable`](super::UserData).
    pub fn offset(self, abi: super::Abi) -> u32 {
        let [mesa, pal] = match self {
            Self::EsGsWrite => [1, 2],
            Self::EsGsRead => [2, 3],
            Self::GsVsRead => [3, 8],
            Self::GsVsWrite => [4, 4],
            Self::Factors => [5, 9],
            Self::OffChip => [6, 10],
            Self::Attributes => [10, 11],
        };
        16 * if abi == super::Abi::AmdPal { pal } else { mesa }
    }
}

/// What the vertices of a draw make up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    PatchList,
}

impl Topology {
    /// All of them, in Vulkan's order.
    pub const ALL: [Self; 11] = [
        Self::PointList,
        Self::LineList,
        Self::LineStrip,
        Self::TriangleList,
        Self::TriangleStrip,
        Self::TriangleFan,
        Self::LineListWithAdjacency,
        Self::LineStripWithAdjacency,
        Self::TriangleListWithAdjacency,
        Self::TriangleStripWithAdjacency,
        Self::PatchList,
    ];

    /// Vulkan's name for it, in lower case and without the prefix.
    pub fn name(self) -> &'static str {
        match self {
            Self::PointList => "point_list",
            Self::LineList => "line_list",
            Self::LineStrip => "line_strip",
            Self::TriangleList => "triangle_list",
            Self::TriangleStrip => "triangle_strip",
            Self::TriangleFan => "triangle_fan",
            Self::LineListWithAdjacency => "line_list_with_adjacency",
            Self::LineStripWithAdjacency => "line_strip_with_adjacency",
            Self::TriangleListWithAdjacency => "triangle_list_with_adjacency",
            Self::TriangleStripWithAdjacency => "triangle_strip_with_adjacency",
            Self::PatchList => "patch_list",
        }
    }

    /// The vertices of each primitive that a geometry shader gets, and those that are rasterised without one.
    /// A patch has as many as the pipeline says.
    #[doc(hidden)]
    pub fn vertices(self) -> Option<[u8; 2]> {
        Some(match self {
            Self::PointList => [1, 1],
            Self::LineList | Self::LineStrip => [2, 2],
            Self::TriangleList | Self::TriangleStrip | Self::TriangleFan => [3, 3],
            Self::LineListWithAdjacency | Self::LineStripWithAdjacency => [4, 2],
            Self::TriangleListWithAdjacency | Self::TriangleStripWithAdjacency => [6, 3],
            Self::PatchList => return None,
        })
    }
}
