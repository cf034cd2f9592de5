//! The inputs and outputs of a shader.

/// One of three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

impl Axis {
    /// All three, in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// A value that the hardware or the driver provides. It is an `i32` unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The vertex's index, with the base vertex added.
    VertexIndex,
    /// The instance's index, with the base instance added.
    InstanceIndex,
    /// The draw's first vertex.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's number.
    DrawIndex,
    /// The view that is being drawn, under multiview; otherwise 0.
    ViewIndex,
    /// The number of the patch or the primitive that a tessellation or geometry shader runs for.
    PrimitiveId,
    /// A control shader's control point, or which of a geometry shader's invocations for the primitive this is.
    InvocationId,
    /// The number of control points in the patch that a tessellation shader reads.
    PatchVertices,
    /// The position in the tessellated domain, an `f32`.
    TessCoord(Axis),
    /// The invocation's position in its work group.
    LocalId(Axis),
    /// The work group's position.
    GroupId(Axis),
    /// The number of work groups.
    GroupCount(Axis),
    /// The subgroup's number within its work group.
    SubgroupId,
    /// The number of lanes in a subgroup. The builder makes it a constant if it knows that.
    SubgroupSize,
    /// The invocation's number within its subgroup.
    LaneId,
    /// The window position, an `f32`.
    FragCoord(Axis),
    /// The clip-space w, an `f32`; `FragCoord.w` is its reciprocal.
    FragW,
    /// Whether the primitive faces the front, a `bool`.
    FrontFacing,
    /// The sample's number.
    SampleId,
    /// The pixel's covered samples.
    SampleCoverage,
    /// Those of the covered samples that this invocation shades.
    SampleMask,
    /// The layer being drawn to.
    Layer,
    /// The weight of the primitive's second vertex, an `f32`.
    BarycentricI(Interpolation),
    /// The weight of the primitive's third vertex, an `f32`.
    BarycentricJ(Interpolation),
    /// The perspective weights i and j divided by w, then 1/w, at the pixel's centre; an `f32`.
    PullModel(Axis),
}

/// How and where an attribute is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interpolation {
    /// In screen space, without perspective correction.
    pub linear: bool,
    /// Where in the pixel.
    pub at: SamplePoint,
}

/// What a fragment shader takes of a varying. The hardware sets up all four components of an attribute in one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shading {
    /// A blend of the vertices' values.
    Smooth,
    /// The provoking vertex's value. A vertex shader's attributes count as this too.
    Flat,
    /// The value of each vertex.
    PerVertex,
}

/// A place in a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SamplePoint {
    /// The sample that is being shaded.
    Sample,
    /// The centre.
    #[default]
    Center,
    /// Within the covered part.
    Centroid,
}

/// An I/O slot: four 32-bit components that enter or leave a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum IoSlot {
    /// A vertex attribute, a varying or a colour output, by location, below 32.
    Location(u8),
    /// The second source of dual-source blending.
    SecondColor,
    /// The clip-space position.
    Position,
    /// The point size, in x.
    PointSize,
    /// The layer that a vertex shader chooses, in x.
    Layer,
    /// The viewport index, in x.
    Viewport,
    /// Clip, then cull distances: 0 for the first four, 1 for the rest. Clip distances alone in the inputs of a
    /// tessellation or geometry shader, and in a control shader's outputs.
    Distances(u8),
    /// The primitive's number, in x.
    PrimitiveId,
    /// The position within a point, in x and y.
    PointCoord,
    /// A fragment's depth in x, stencil reference in y, and sample mask in z.
    DepthStencilMask,
    /// Cull distances alone, where [`Self::Distances`] has none. The back end also makes these for a fragment shader.
    CullDistances(u8),
    /// A varying of a whole patch, by location, below 32.
    Patch(u8),
    /// A patch's four outer tessellation levels.
    OuterLevels,
    /// Its two inner ones, in x and y.
    InnerLevels,
}

/// One component of a [`IoSlot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    /// The slot.
    pub slot: IoSlot,
    /// The component, below 4.
    pub component: u8,
}

impl IoSlot {
    /// Whether a patch has one of it, and not one for each control point.
    pub fn is_per_patch(self) -> bool {
        matches!(self, Self::Patch(_) | Self::OuterLevels | Self::InnerLevels)
    }

    /// One of its components.
    pub fn channel(self, component: u8) -> Channel {
        Channel { slot: self, component }
    }
}
