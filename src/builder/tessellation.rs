//! The two tessellation stages, and the inputs of a vertex, which a geometry shader has too.

use super::{Builder, Output, Result, Type, Value, require};
use gcnc_ir::{self as ir, Spacing, Stage, TessDomain, Winding, expand::Components};

impl Builder {
    /// Starts a tessellation control shader, with an invocation for each of the 1 to 32 control points that it gives out.
    pub fn tess_control(output_vertices: u32) -> Result<Self> {
        let output_vertices = Some(u8::try_from(output_vertices).unwrap_or(u8::MAX));
        let tessellation = ir::Tessellation { output_vertices, ..Default::default() };
        Self::declared(ir::Module { stage: Stage::TessControl, tessellation, ..Default::default() })
    }

    /// Starts a tessellation evaluation shader. Without a `winding` the tessellator makes points, and otherwise
    /// triangles or lines.
    pub fn tess_evaluation(domain: TessDomain, spacing: Spacing, winding: Option<Winding>) -> Self {
        let tessellation = ir::Tessellation {
            domain: Some(domain),
            spacing: Some(spacing),
            winding: winding.or(Some(Winding::CounterClockwise)),
            point_mode: winding.is_none(),
            output_vertices: None,
        };
        Self::new(ir::Module { stage: Stage::TessEvaluation, tessellation, ..Default::default() })
    }

    /// In a tessellation or geometry shader, what the stage before gave to one vertex of the patch or the primitive: a
    /// location, the position or the point size. A vertex past the last gives any value.
    pub fn vertex_input(&mut self, vertex: Value, input: Output, ty: Type) -> Result<Value> {
        let vertex = self.integers(vertex, 1, "a vertex")?[0];
        self.read_passed(ir::Op::VertexInput, &[vertex], input, ty, "input of a vertex")
    }

    /// In an evaluation shader, what the control shader gave to the whole patch.
    pub fn patch_input(&mut self, input: Output, ty: Type) -> Result<Value> {
        self.require_stage(Stage::TessEvaluation, "inputs of a patch")?;
        self.read_passed(ir::Op::Input, &[], input, ty, "input of a patch")
    }

    /// In a control shader, an output of one control point; for an output of the patch, `vertex` does not count. What
    /// another invocation has set is seen after a [`Self::barrier`].
    pub fn read_output(&mut self, vertex: Value, output: Output, ty: Type) -> Result<Value> {
        self.require_stage(Stage::TessControl, "outputs to read")?;
        let vertex = self.integers(vertex, 1, "a vertex")?[0];
        let vertex = if self.slot_of(output, ty)?.is_per_patch() { self.inner.i32(0) } else { vertex };
        self.read_passed(ir::Op::LoadOutput, &[vertex], output, ty, "output")
    }

    fn read_passed(
        &mut self,
        op: fn(ir::Channel) -> ir::Op,
        operands: &[ir::Value],
        passed: Output,
        ty: Type,
        role: &str,
    ) -> Result<Value> {
        let (slot, stage) = (self.slot_of(passed, ty)?, self.module.stage);
        require!(self, op(slot.channel(0)).exists_in(stage), "{passed:?} is no {role} in a {} shader", stage.name());
        let read = |component| self.inner.instruction(op(slot.channel(component)), ty.scalar().stored(), operands);
        let components: Components = (0..ty.rows()).map(read).collect();
        self.value(ty, &components)
    }

    /// Sets an output of the invocation's own control point, or of the patch.
    pub(super) fn store_output(&mut self, slot: ir::IoSlot, components: &[ir::Value]) {
        let vertex =
            if slot.is_per_patch() { self.inner.i32(0) } else { self.inner.builtin(ir::Builtin::InvocationId) };
        for (&value, component) in components.iter().zip(0..) {
            self.inner.instruction(ir::Op::StoreOutput(slot.channel(component)), ir::Type::VOID, &[vertex, value]);
        }
    }
}
