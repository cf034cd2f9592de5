//! The stages of a pipeline, and what the tessellation and geometry stages declare.

/// A pipeline stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each control point that a patch gives out.
    TessControl,
    /// Runs for each point that the tessellator makes.
    TessEvaluation,
    /// Runs for each primitive, and emits others.
    Geometry,
    /// Runs for each pixel or sample.
    Fragment,
    /// Runs in work groups.
    #[default]
    Compute,
}

impl Stage {
    /// Whether its inputs are those of the several vertices of a patch or a primitive.
    pub fn has_vertex_inputs(self) -> bool {
        matches!(self, Self::TessControl | Self::TessEvaluation | Self::Geometry)
    }

    /// Whether its outputs may be the vertices that are rasterised, or captured by transform feedback.
    pub fn may_precede_rasterizer(self) -> bool {
        matches!(self, Self::Vertex | Self::TessEvaluation | Self::Geometry)
    }

    /// What a message calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
}

/// How patches are tessellated. Either of the two tessellation stages may declare each part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tessellation {
    /// The shape that is divided.
    pub domain: Option<TessDomain>,
    /// How its edges are divided.
    pub spacing: Option<Spacing>,
    /// The order of each triangle's vertices.
    pub winding: Option<Winding>,
    /// Whether points are made, in place of lines or triangles.
    pub point_mode: bool,
    /// How many control points a patch gives out, from 1 to 32.
    pub output_vertices: Option<u8>,
}

/// The shape that the tessellator divides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TessDomain {
    /// A triangle, into triangles.
    Triangles,
    /// A square, into triangles.
    Quads,
    /// A square, into parallel lines.
    Isolines,
}

/// How the tessellator divides an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spacing {
    /// Into equal segments.
    Equal,
    /// Into an even number of segments, two of which may be shorter.
    FractionalEven,
    /// Into an odd number of segments, two of which may be shorter.
    FractionalOdd,
}

/// The order of the vertices of the tessellator's triangles, in the domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Winding {
    /// Clockwise.
    Clockwise,
    /// Counter-clockwise.
    CounterClockwise,
}

/// What a geometry shader takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// The primitive that it runs for.
    pub input: InputPrimitive,
    /// What the vertices that it emits make up.
    pub output: OutputPrimitive,
    /// The most vertices that an invocation emits.
    pub max_vertices: u16,
    /// How often it runs for each primitive, from 1.
    pub invocations: u8,
}

impl Default for Geometry {
    fn default() -> Self {
        Self { input: InputPrimitive::Points, output: OutputPrimitive::Points, max_vertices: 0, invocations: 1 }
    }
}

/// The primitive that a geometry shader runs for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputPrimitive {
    /// One vertex.
    Points,
    /// Two vertices.
    Lines,
    /// Four vertices, of which the middle two are the line.
    LinesAdjacency,
    /// Three vertices.
    Triangles,
    /// Six vertices, of which the even ones are the triangle.
    TrianglesAdjacency,
}

impl InputPrimitive {
    /// How many vertices it has.
    pub fn vertices(self) -> u8 {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::LinesAdjacency => 4,
            Self::TrianglesAdjacency => 6,
        }
    }
}

/// What the vertices that a geometry shader emits make up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputPrimitive {
    /// Each is a point.
    Points,
    /// Strips of lines.
    LineStrip,
    /// Strips of triangles.
    TriangleStrip,
}
