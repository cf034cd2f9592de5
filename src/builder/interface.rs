//! A shader's inputs and outputs.

use super::{Builder, LOCATIONS, Result, Scalar, Type, Value, require};
use gcnc_ir::expand::inputs;
use gcnc_ir::{self as ir, Alu, Axis, IoSlot, Stage, expand::Components};

const COLOR_LOCATIONS: usize = 8;

/// An input that the hardware or the driver provides. Each means what it means in Vulkan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Builtin {
    /// In a vertex shader, the vertex's index: a `u32`.
    VertexIndex,
    /// In a vertex shader, the instance's index: a `u32`.
    InstanceIndex,
    /// In a fragment shader, the window's x and y, the depth, and 1/w: four `f32`.
    FragCoord,
    /// In a fragment shader, whether the primitive faces the front: a `bool`.
    FrontFacing,
    /// In a compute shader, the invocation's position in the dispatch: three `u32`.
    GlobalId,
    /// In a compute shader, the invocation's position in its work group: three `u32`.
    LocalId,
    /// In a compute shader, the invocation's number within its work group: a `u32`.
    LocalIndex,
    /// In a compute shader, the work group's position: three `u32`.
    GroupId,
    /// In a compute shader, the number of work groups: three `u32`.
    GroupCount,
    /// In any but a compute shader, the view that is being drawn: a `u32`.
    ViewIndex,
    /// In a tessellation or geometry shader, the number of the patch or the primitive: a `u32`.
    PrimitiveId,
    /// In a control shader its control point, and in a geometry shader its number among those of the primitive: a `u32`.
    InvocationId,
    /// In a tessellation shader, how many control points come in: a `u32`.
    PatchVertices,
    /// In an evaluation shader, the position in the domain: three `f32`.
    TessCoord,
}

/// How a varying gets from the vertices to a pixel's centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// With perspective correction.
    Perspective,
    /// Linearly across the screen.
    Linear,
    /// Not at all: it is the first vertex's value. Integers must be flat.
    Flat,
}

/// Something that a shader gives to the next stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Output {
    /// A vertex's varying, below 32, or a fragment shader's colour, below 8: up to four 32-bit components.
    Location(u32),
    /// A vertex's position in clip space: four `f32`.
    Position,
    /// A vertex's size as a point: an `f32`.
    PointSize,
    /// A fragment's depth: an `f32`.
    Depth,
    /// The layer that a vertex's primitive is drawn to: a `u32`.
    Layer,
    /// Its viewport: a `u32`.
    Viewport,
    /// The number that a geometry shader gives its primitive: a `u32`.
    PrimitiveId,
    /// A control shader's varying of the whole patch, below 32: up to four 32-bit components.
    Patch(u32),
    /// A control shader's outer tessellation levels: four `f32`.
    OuterLevels,
    /// Its inner ones: two `f32`.
    InnerLevels,
}

impl Output {
    /// The type that it must have, unless it is a location.
    fn fixed_type(self) -> Option<Type> {
        match self {
            Self::Location(_) | Self::Patch(_) => None,
            Self::Position | Self::OuterLevels => Some(Type::VEC4),
            Self::InnerLevels => Some(Type::of(Scalar::F32, 2)),
            Self::PointSize | Self::Depth => Some(Type::F32),
            Self::Layer | Self::Viewport | Self::PrimitiveId => Some(Type::U32),
        }
    }
}

impl Builder {
    /// The value of a built-in input.
    pub fn builtin(&mut self, builtin: Builtin) -> Result<Value> {
        use Builtin::*;
        use Stage::*;
        let (stages, ty): (&[Stage], _) = match builtin {
            VertexIndex | InstanceIndex => (&[Vertex], Type::U32),
            FragCoord => (&[Fragment], Type::VEC4),
            FrontFacing => (&[Fragment], Type::BOOL),
            LocalIndex => (&[Compute], Type::U32),
            GlobalId | LocalId | GroupId | GroupCount => (&[Compute], Type::of(Scalar::U32, 3)),
            ViewIndex => (&[Vertex, TessControl, TessEvaluation, Geometry, Fragment], Type::U32),
            PrimitiveId => (&[TessControl, TessEvaluation, Geometry], Type::U32),
            InvocationId => (&[TessControl, Geometry], Type::U32),
            PatchVertices => (&[TessControl, TessEvaluation], Type::U32),
            TessCoord => (&[TessEvaluation], Type::of(Scalar::F32, 3)),
        };
        let stage = self.module.stage;
        if let [only] = *stages {
            self.require_stage(only, format_args!("{builtin:?}"))?;
        }
        require!(self, stages.contains(&stage), "a {} shader has no {builtin:?}", stage.name());
        let group = inputs::WorkGroup { size: self.module.workgroup_size, has_square_quads: false };
        let b = &mut *self.inner;
        let read = |position: usize| {
            let axis = Axis::ALL[position % 3];
            match builtin {
                VertexIndex => b.builtin(ir::Builtin::VertexIndex),
                InstanceIndex => b.builtin(ir::Builtin::InstanceIndex),
                FragCoord if position < 3 => b.builtin(ir::Builtin::FragCoord(axis)),
                FragCoord => {
                    let w = b.builtin(ir::Builtin::FragW);
                    b.alu(Alu::FRcp, &[w])
                }
                FrontFacing => b.builtin(ir::Builtin::FrontFacing),
                GlobalId => group.global_id(b, axis),
                LocalId => group.local_id(b, axis),
                LocalIndex => group.local_index(b),
                GroupId => b.builtin(ir::Builtin::GroupId(axis)),
                GroupCount => b.builtin(ir::Builtin::GroupCount(axis)),
                ViewIndex => b.builtin(ir::Builtin::ViewIndex),
                PrimitiveId => b.builtin(ir::Builtin::PrimitiveId),
                InvocationId => b.builtin(ir::Builtin::InvocationId),
                PatchVertices => b.builtin(ir::Builtin::PatchVertices),
                TessCoord => b.builtin(ir::Builtin::TessCoord(axis)),
            }
        };
        let components: Components = (0..ty.components()).map(read).collect();
        self.value(ty, &components)
    }

    /// A vertex shader's attribute at a location below 32: up to four 32-bit components.
    /// [`Options::vertex_attributes`](crate::Options::vertex_attributes) says how it is stored.
    pub fn attribute(&mut self, location: u32, ty: Type) -> Result<Value> {
        self.require_stage(Stage::Vertex, "attributes")?;
        self.input(location, ty, Interpolation::Flat)
    }

    /// What a fragment shader gets from the stage before at a location below 32: up to four 32-bit components.
    pub fn varying(&mut self, location: u32, ty: Type, interpolation: Interpolation) -> Result<Value> {
        self.require_stage(Stage::Fragment, "varyings to read")?;
        require!(
            self,
            ty.scalar().is_float() || interpolation == Interpolation::Flat,
            "a varying of {ty} must be flat"
        );
        self.input(location, ty, interpolation)
    }

    fn input(&mut self, location: u32, ty: Type, interpolation: Interpolation) -> Result<Value> {
        let slot = self.slot_of(Output::Location(location), ty)?;
        let way = (ty.scalar(), interpolation == Interpolation::Flat);
        let first_way = *self.interface.inputs[location as usize].get_or_insert(way);
        require!(self, way == first_way, "location {location} was read with another scalar type or interpolation");
        let how = ir::Interpolation { linear: interpolation == Interpolation::Linear, ..Default::default() };
        let barycentrics = (interpolation != Interpolation::Flat).then(|| inputs::barycentrics(&mut self.inner, how));
        let read = |component| match barycentrics {
            Some(barycentrics) => self.inner.interpolate(slot.channel(component), barycentrics),
            None => self.inner.instruction(ir::Op::Input(slot.channel(component)), ty.scalar().stored(), &[]),
        };
        let components: Components = (0..ty.rows()).map(read).collect();
        self.value(ty, &components)
    }

    /// Sets an output, at any depth of control flow. The last value counts, and all must have one type. Where an
    /// invocation does not set it, it has any value. A control shader sets that of its own control point, or of the patch.
    pub fn output(&mut self, output: Output, value: Value) -> Result<()> {
        let slot = self.output_slot(output)?;
        let ty = output.fixed_type().or(self.interface.output_types.get(&slot).copied()).unwrap_or(value.ty);
        self.slot_of(output, ty)?;
        let components = self.typed_parts(value, ty, "the output")?;
        self.is_fresh = false;
        self.interface.output_types.insert(slot, ty);
        match self.module.stage {
            Stage::TessControl => self.store_output(slot, &components),
            Stage::Geometry => self.set_vertex_output(slot, &components),
            _ => {
                let first = self.output_words(slot);
                components
                    .into_iter()
                    .zip(0..)
                    .for_each(|(component, at)| self.inner.write(first.offset(at), component));
            }
        }
        self.check()
    }

    /// The first of an output's four variables.
    pub(super) fn output_words(&mut self, slot: IoSlot) -> ir::Variable {
        *self.interface.output_words.entry(slot).or_insert_with(|| self.inner.declare_global(4))
    }

    /// The slot of an output that the stage must have.
    pub(super) fn output_slot(&self, output: Output) -> Result<IoSlot> {
        let stage = self.module.stage;
        require!(self, stage != Stage::Compute, "a compute shader has no outputs");
        let slot = self.slot(output, if stage == Stage::Fragment { COLOR_LOCATIONS } else { LOCATIONS })?;
        let ops = [ir::Op::Output, ir::Op::StoreOutput].map(|op| op(slot.channel(0)));
        require!(self, ops.iter().any(|op| op.exists_in(stage)), "a {} shader has no output {output:?}", stage.name());
        Ok(slot)
    }

    /// The slot of what passes between stages, which must be able to hold `ty`.
    pub(super) fn slot_of(&self, passed: Output, ty: Type) -> Result<IoSlot> {
        let slot = self.slot(passed, LOCATIONS)?;
        let fits = ty.scalar().bits() == 32 && !ty.is_matrix();
        require!(self, fits, "a location holds up to four 32-bit components, not {ty}");
        let fixed = passed.fixed_type().unwrap_or(ty);
        require!(self, ty == fixed, "{passed:?} is {fixed}, not {ty}");
        Ok(slot)
    }

    fn slot(&self, passed: Output, count: usize) -> Result<IoSlot> {
        if let Output::Location(location) | Output::Patch(location) = passed {
            require!(self, (location as usize) < count, "location {location} is not below {count}");
        }
        Ok(match passed {
            Output::Location(location) => IoSlot::Location(location as u8),
            Output::Patch(location) => IoSlot::Patch(location as u8),
            Output::Position => IoSlot::Position,
            Output::PointSize => IoSlot::PointSize,
            Output::Depth => IoSlot::DepthStencilMask,
            Output::Layer => IoSlot::Layer,
            Output::Viewport => IoSlot::Viewport,
            Output::PrimitiveId => IoSlot::PrimitiveId,
            Output::OuterLevels => IoSlot::OuterLevels,
            Output::InnerLevels => IoSlot::InnerLevels,
        })
    }

    pub(super) fn write_outputs(&mut self) {
        if self.module.stage == Stage::Geometry {
            return self.drop_unset_outputs();
        }
        for (slot, first) in &self.interface.output_words {
            let ty = self.interface.output_types[slot];
            for component in 0..ty.rows() {
                let value = self.inner.read(first.offset(component.into()), ty.scalar().stored());
                self.inner.instruction(ir::Op::Output(slot.channel(component)), ir::Type::VOID, &[value]);
            }
        }
    }
}
