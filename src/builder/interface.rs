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
    /// A vertex shader's varying, below 32, or a fragment shader's colour, below 8: up to four 32-bit components.
    Location(u32),
    /// A vertex's position in clip space: four `f32`.
    Position,
    /// A vertex's size as a point: an `f32`.
    PointSize,
    /// A fragment's depth: an `f32`.
    Depth,
}

impl Builder {
    /// The value of a built-in input.
    pub fn builtin(&mut self, builtin: Builtin) -> Result<Value> {
        use Builtin::*;
        let (stage, ty) = match builtin {
            VertexIndex | InstanceIndex => (Stage::Vertex, Type::U32),
            FragCoord => (Stage::Fragment, Type::VEC4),
            FrontFacing => (Stage::Fragment, Type::BOOL),
            LocalIndex => (Stage::Compute, Type::U32),
            GlobalId | LocalId | GroupId | GroupCount => (Stage::Compute, Type::of(Scalar::U32, 3)),
        };
        self.require_stage(stage, format_args!("{builtin:?}"))?;
        let (b, size) = (&mut *self.inner, self.module.workgroup_size);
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
                GlobalId => inputs::global_id(b, size, axis),
                LocalId => inputs::local_id(b, size, axis),
                LocalIndex => inputs::local_index(b, size),
                GroupId => b.builtin(ir::Builtin::GroupId(axis)),
                GroupCount => b.builtin(ir::Builtin::GroupCount(axis)),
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

    /// What a fragment shader gets from the vertex shader at a location below 32: up to four 32-bit components.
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
        let slot = self.slot(location, LOCATIONS, ty)?;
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
    /// invocation does not set it, it has any value.
    pub fn output(&mut self, output: Output, value: Value) -> Result<()> {
        let fixed =
            |stage, slot, ty| self.require_stage(stage, format_args!("the output {output:?}")).map(|()| (slot, ty));
        let (slot, ty) = match output {
            Output::Location(location) => {
                require!(self, self.module.stage != Stage::Compute, "a compute shader has no outputs");
                let count = if self.module.stage == Stage::Fragment { COLOR_LOCATIONS } else { LOCATIONS };
                let slot = self.slot(location, count, value.ty)?;
                (slot, self.interface.outputs.get(&slot).map_or(value.ty, |&(ty, _)| ty))
            }
            Output::Position => fixed(Stage::Vertex, IoSlot::Position, Type::VEC4)?,
            Output::PointSize => fixed(Stage::Vertex, IoSlot::PointSize, Type::F32)?,
            Output::Depth => fixed(Stage::Fragment, IoSlot::DepthStencilMask, Type::F32)?,
        };
        let components = self.typed_parts(value, ty, "the output")?;
        let declare = || (ty, self.inner.declare_global(ty.rows().into()));
        let (_, first) = *self.interface.outputs.entry(slot).or_insert_with(declare);
        for (component, position) in components.into_iter().zip(0..) {
            self.inner.write(first.offset(position), component);
        }
        self.check()
    }

    fn slot(&self, location: u32, count: usize, ty: Type) -> Result<IoSlot> {
        require!(self, (location as usize) < count, "location {location} is not below {count}");
        let fits = ty.scalar().bits() == 32 && !ty.is_matrix();
        require!(self, fits, "a location holds up to four 32-bit components, not {ty}");
        Ok(IoSlot::Location(location as u8))
    }

    pub(super) fn write_outputs(&mut self) {
        for (slot, &(ty, first)) in &self.interface.outputs {
            for component in 0..ty.rows() {
                let value = self.inner.read(first.offset(component.into()), ty.scalar().stored());
                self.inner.instruction(ir::Op::Output(slot.channel(component)), ir::Type::VOID, &[value]);
            }
        }
    }
}
