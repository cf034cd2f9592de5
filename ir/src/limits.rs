//! The largest input that is accepted. Each limit is far above real use.

/// The most values in a function, after inlining and unrolling.
pub const MAX_VALUES: usize = 4_000_000;

/// The deepest nesting of regions, after inlining.
pub const MAX_NESTING: usize = 4096;

/// The most scalar variables in a function, after inlining.
pub const MAX_VARIABLES: usize = 4_000_000;

/// The most variables times the ways out of the regions that assign them, summed over a function.
pub const MAX_MERGED_VALUES: usize = 32_000_000;

/// How many locations of inputs and outputs there are.
pub const MAX_LOCATIONS: u8 = 32;

/// The most 32-bit elements in one private array.
pub const MAX_ARRAY_ELEMENTS: u32 = 65_536;

/// The fewest lanes that a subgroup may have.
pub const MIN_SUBGROUP_SIZE: u32 = 32;

/// The most lanes that a subgroup may have: a mask of lanes is an `i64`.
pub const MAX_SUBGROUP_SIZE: u32 = 64;

/// Whether a subgroup may have this many lanes.
pub fn is_subgroup_size(lanes: u32) -> bool {
    lanes.is_power_of_two() && (MIN_SUBGROUP_SIZE..=MAX_SUBGROUP_SIZE).contains(&lanes)
}

/// The most parameters of a kernel. So many addresses fill the push constants.
pub const MAX_PARAMETERS: usize = 8192;

/// The most samples in a pixel. A driver's table of positions has room for as many.
pub const MAX_SAMPLES: u32 = 16;

/// The most clip and cull distances together.
pub const MAX_DISTANCES: u8 = 8;

/// The most control points in a patch.
pub const MAX_PATCH_VERTICES: u8 = 32;

/// How many streams a geometry shader may emit to.
pub const MAX_STREAMS: u8 = 4;

/// The most vertices that an invocation of a geometry shader may emit.
pub const MAX_EMITTED_VERTICES: u16 = 1024;

/// How often a geometry shader may run for each primitive.
pub const MAX_GEOMETRY_INVOCATIONS: u8 = 127;

/// How many buffers transform feedback may fill.
pub const MAX_FEEDBACK_BUFFERS: usize = 4;

/// The most bytes from one vertex to the next in such a buffer.
pub const MAX_FEEDBACK_STRIDE: u32 = 2048;
