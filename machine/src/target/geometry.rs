//! How the stages before the rasteriser differ between chips.

use crate::chip::{Generation, Target};

/// The facts that the code of those stages depends on.
#[derive(Clone, Copy, Debug)]
pub struct GeometryPipeline {
    /// LS runs in the waves of HS, and ES in those of GS.
    pub merges_stages: bool,
    /// A group's tessellation factors follow a control word.
    pub has_factor_control_word: bool,
    /// LS gets its vertex's number within the group, in the VGPR after the vertex id.
    pub has_local_vertex_id: bool,
    /// How many VGPRs after the vertex id the instance id lies. No step rate divides that one.
    pub instance_id_vgpr: u8,
    /// A primitive shader gets its vertices' numbers three to a VGPR, laid out as it exports them, and the invocation's
    /// number with the first three. Otherwise they are two to a VGPR.
    pub packs_primitives: bool,
    /// The distance between the vertices' numbers in an exported primitive, in bits.
    pub primitive_index_stride: u32,
    /// The fewest vertices that a primitive shader's group may be limited to.
    pub min_group_vertices: u32,
    /// A primitive shader's group is closed only after a whole primitive has passed its limit of vertices.
    pub overshoots_group_vertices: bool,
    /// Each invocation of a geometry shader may get a group of its own, also behind tessellation.
    pub splits_invocations_after_tessellation: bool,
    /// Where a primitive shader counts the bytes of transform feedback, if it can.
    pub feedback_counters: Option<FeedbackCounters>,
}

/// Where the bytes of transform feedback are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeedbackCounters {
    /// In registers, which `ds_ordered_count` guards.
    Registers,
    /// In memory, each behind the number of the group whose turn it is.
    Memory,
}

const GFX6: GeometryPipeline = GeometryPipeline {
    merges_stages: false,
    has_factor_control_word: true,
    has_local_vertex_id: true,
    instance_id_vgpr: 3,
    packs_primitives: false,
    primitive_index_stride: 10,
    min_group_vertices: 24,
    overshoots_group_vertices: true,
    splits_invocations_after_tessellation: false,
    feedback_counters: None,
};
const GFX9: GeometryPipeline = GeometryPipeline { merges_stages: true, has_factor_control_word: false, ..GFX6 };
const GFX10_3: GeometryPipeline = GeometryPipeline { min_group_vertices: 29, overshoots_group_vertices: false, ..GFX9 };
const GFX11: GeometryPipeline = GeometryPipeline {
    has_local_vertex_id: false,
    min_group_vertices: 3,
    splits_invocations_after_tessellation: true,
    feedback_counters: Some(FeedbackCounters::Registers),
    ..GFX10_3
};
const GFX12: GeometryPipeline = GeometryPipeline {
    instance_id_vgpr: 1,
    packs_primitives: true,
    primitive_index_stride: 9,
    feedback_counters: Some(FeedbackCounters::Memory),
    ..GFX11
};

#[doc(hidden)]
impl Target {
    /// How its stages before the rasteriser work.
    pub fn geometry(self) -> &'static GeometryPipeline {
        match self.generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => &GFX6,
            Generation::Gfx9 | Generation::Gfx10 => &GFX9,
            Generation::Gfx10_3 => &GFX10_3,
            Generation::Gfx11 | Generation::Gfx11_5 => &GFX11,
            Generation::Gfx12 => &GFX12,
        }
    }
}
