//! The words for enumerations and flags. Printer and parser read the same tables.

use super::scanner::{Parsed, Scanner};
use crate::{Alu, AtomicOp, Axis, Builtin, Derivative, Dim, Interpolation, IoSlot, ResourceKind, SamplePoint, Stage};
use crate::{InputPrimitive, OutputPrimitive, Spacing, TessDomain, TextureMode, Type, Winding};
use bitflags::Flags;

/// Something with a word for each of its values.
pub(super) trait Word: Copy {
    /// What an error calls it.
    const WHAT: &'static str;

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self>;

    fn read(scanner: &mut Scanner<'_>) -> Parsed<Self> {
        scanner.word(Self::WHAT, Self::from_word)
    }
}

/// A variant with a payload that has no word of its own is given a `_` pattern and a payload to start from.
macro_rules! words {
    ($($ty:ident $what:literal { $($variant:ident $(($pattern:pat => $payload:expr))? = $word:literal),* })*) => {$(
        impl Word for $ty {
            const WHAT: &'static str = $what;

            fn word(self) -> &'static str {
                match self { $(Self::$variant $(($pattern))? => $word,)* }
            }

            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant $(($payload))?),)* _ => None }
            }
        }
    )*};
}

words! {
    Stage "a stage" {
        Vertex = "vertex", TessControl = "tess_control", TessEvaluation = "tess_evaluation", Geometry = "geometry",
        Fragment = "fragment", Compute = "compute"
    }
    TessDomain "`triangles`, `quads` or `isolines`" { Triangles = "triangles", Quads = "quads", Isolines = "isolines" }
    Spacing "`equal`, `fractional_even` or `fractional_odd`" {
        Equal = "equal", FractionalEven = "fractional_even", FractionalOdd = "fractional_odd"
    }
    Winding "`clockwise` or `counter_clockwise`" { Clockwise = "clockwise", CounterClockwise = "counter_clockwise" }
    InputPrimitive "`points`, `lines`, `triangles`, `lines_adjacency` or `triangles_adjacency`" {
        Points = "points", Lines = "lines", LinesAdjacency = "lines_adjacency", Triangles = "triangles",
        TrianglesAdjacency = "triangles_adjacency"
    }
    OutputPrimitive "`points`, `line_strip` or `triangle_strip`" {
        Points = "points", LineStrip = "line_strip", TriangleStrip = "triangle_strip"
    }
    ResourceKind "a kind of resource" {
        UniformBuffer = "uniform_buffer", StorageBuffer = "storage_buffer",
        UniformTexelBuffer = "uniform_texel_buffer", StorageTexelBuffer = "storage_texel_buffer",
        SampledImage = "sampled_image", StorageImage = "storage_image", Sampler = "sampler"
    }
    Axis "`x`, `y` or `z`" { X = "x", Y = "y", Z = "z" }
    SamplePoint "`sample`, `center` or `centroid`" { Sample = "sample", Center = "center", Centroid = "centroid" }
    Derivative "a kind of derivative" {
        CoarseX = "coarse_x", CoarseY = "coarse_y", FineX = "fine_x", FineY = "fine_y"
    }
    AtomicOp "an atomic operation" {
        Exchange = "exchange", CompareExchange = "compare_exchange", Add = "add", Sub = "sub",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FMin = "fmin", FMax = "fmax"
    }
    Dim "an image's shape" { D1 = "1d", D2 = "2d", D3 = "3d", Cube = "cube", Buffer = "buffer" }
    TextureMode "an image operation" {
        Plain = "sample", Bias = "bias", Lod = "lod", Gradients = "gradients", Fetch = "fetch", Size = "size",
        Levels = "levels", Samples = "samples", Gather(_ => 0) = "gather", QueryLod = "query_lod",
        Load = "load", Store = "store", Atomic(_ => AtomicOp::Add) = "atomic"
    }
    IoSlot "an input or an output" {
        Location(_ => 0) = "location", SecondColor = "second_color", Position = "position", PointSize = "point_size",
        Layer = "layer", Viewport = "viewport", Distances(_ => 0) = "distances", PrimitiveId = "primitive_id",
        PointCoord = "point_coord", DepthStencilMask = "depth_stencil_mask", CullDistances(_ => 0) = "cull_distances",
        Patch(_ => 0) = "patch", OuterLevels = "outer_levels", InnerLevels = "inner_levels"
    }
    Builtin "a built-in input" {
        VertexIndex = "vertex_index", InstanceIndex = "instance_index", BaseVertex = "base_vertex",
        BaseInstance = "base_instance", DrawIndex = "draw_index", ViewIndex = "view_index",
        PrimitiveId = "primitive_id", InvocationId = "invocation_id", PatchVertices = "patch_vertices",
        TessCoord(_ => Axis::X) = "tess_coord",
        LocalId(_ => Axis::X) = "local_id", GroupId(_ => Axis::X) = "group_id",
        GroupCount(_ => Axis::X) = "group_count", SubgroupId = "subgroup_id",
        SubgroupSize = "subgroup_size", LaneId = "lane_id",
        FragCoord(_ => Axis::X) = "frag_coord", FragW = "frag_w", FrontFacing = "front_facing",
        SampleId = "sample_id", SampleCoverage = "sample_coverage", SampleMask = "sample_mask", Layer = "layer",
        BarycentricI(_ => Interpolation::default()) = "barycentric_i",
        BarycentricJ(_ => Interpolation::default()) = "barycentric_j", PullModel(_ => Axis::X) = "pull_model"
    }
}

impl Word for Alu {
    const WHAT: &'static str = "an arithmetic operation";

    fn word(self) -> &'static str {
        self.name()
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|alu| alu.name() == word)
    }
}

impl Word for Type {
    const WHAT: &'static str = "a type";

    fn word(self) -> &'static str {
        self.fixed_name().unwrap_or("?")
    }

    fn from_word(word: &str) -> Option<Self> {
        (0..Self::FIXED).map(Self::new).find(|ty| ty.word() == word)
    }
}

/// The names of the components of a slot or a texel.
pub(super) const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// A flag's word is its name in lower case.
pub(super) fn flag_words<F: Flags>(flags: &F) -> impl Iterator<Item = String> {
    flags.iter_names().map(|(name, _)| name.to_ascii_lowercase())
}

pub(super) fn read_flag<F: Flags + Copy>(scanner: &mut Scanner<'_>) -> Parsed<F> {
    let flag = scanner.try_word(|word| {
        F::FLAGS.iter().find(|flag| flag.name().bytes().map(|byte| byte.to_ascii_lowercase()).eq(word.bytes()))
    });
    flag.map(|flag| *flag.value())
        .ok_or_else(|| scanner.expected(&format!("one of {}", flag_words(&F::all()).collect::<Vec<_>>().join(", "))))
}
