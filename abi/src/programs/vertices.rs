//! Runs the shader that makes a program's vertices: a vertex shader, or an evaluation shader.

use super::composer::Composer;
use super::control::PatchAddresses;
use super::feedback;
use crate::error::Error;
use crate::inputs::{Inputs, vertex::VertexInputs};
use crate::layout::Arg;
use crate::outputs::{self, WrittenSlots};
use gcnc_ir::{Axis, BuildError, Builtin, Channel, IoSlot, Module, Op, Stage, Type, Value};
use gcnc_machine::info::Ring;
use gcnc_machine::object::stages::{self, Domain};
use smallvec::SmallVec;

type Writes = SmallVec<[(Channel, Value); 32]>;

/// Builds the program's first shader, and gives its outputs. If there is none, nothing is written.
pub fn run(c: &mut Composer) -> Result<WrittenSlots, Error> {
    let mut writes = Writes::new();
    match c.first {
        Some(shader) if shader.stage == Stage::Vertex => run_vertex(c, shader, &mut writes)?,
        Some(shader) => run_evaluation(c, shader, &mut writes)?,
        None => {}
    }
    Ok(WrittenSlots::of(c.cx.builder.function(), &mut writes))
}

fn run_vertex<'a>(c: &mut Composer<'a>, shader: &'a Module, writes: &mut Writes) -> Result<(), Error> {
    let mut inputs = VertexInputs::new(c.cx.usage, c.cx.pipeline, c.cx.pipeline.has_prolog)?;
    inputs.describe(c.cx.info);
    inputs.build_prologue(&mut c.cx);
    c.splice(shader, |cx, op, ty, operands| match op {
        Op::Output(channel) => {
            writes.push((channel, operands[0]));
            Some(Value::NONE)
        }
        _ => inputs.value(cx, op, ty),
    });
    Ok(())
}

fn run_evaluation<'a>(c: &mut Composer<'a>, shader: &'a Module, writes: &mut Writes) -> Result<(), Error> {
    let layout = c.plan.patches.as_ref().ok_or(BuildError::Internal("an evaluation shader has no patches"))?;
    let (ring, patch) = (c.cx.ring(Ring::OffChip), c.cx.word(Arg::LocalPatchId));
    let addresses = PatchAddresses { layout, patch, own_vertex: None };
    c.program.reads_patch_id |= c.cx.usage.has(Builtin::PrimitiveId);
    c.splice(shader, |cx, op, ty, operands| {
        Some(match op {
            Op::Output(channel) => {
                writes.push((channel, operands[0]));
                Value::NONE
            }
            Op::Input(channel) | Op::VertexInput(channel) => {
                let (address, offset) = addresses.off_chip(cx, channel, operands.first().copied())?;
                cx.load_ring(ty, ring, address, offset)
            }
            Op::Builtin(Builtin::TessCoord(Axis::Z)) if layout.tessellator.domain == Domain::Triangles => {
                // Neighbouring patches must agree on the points of their common edge.
                let was_precise = cx.builder.set_precise(true);
                let [u, v] = [Axis::X, Axis::Y].map(|axis| cx.argument(Arg::TessCoord(axis), Type::F32));
                let (one, sum) = (cx.builder.f32(1.0), cx.builder.fadd(u, v));
                let rest = cx.builder.fsub(one, sum);
                cx.builder.set_precise(was_precise);
                rest
            }
            Op::Builtin(Builtin::TessCoord(Axis::Z)) => cx.builder.f32(0.0),
            Op::Builtin(Builtin::TessCoord(axis)) => cx.argument(Arg::TessCoord(axis), Type::F32),
            Op::Builtin(Builtin::PrimitiveId) => cx.word(Arg::PatchId),
            Op::Builtin(Builtin::PatchVertices) => cx.builder.i32(layout.tessellator.output_points),
            _ => return None,
        })
    });
    Ok(())
}

/// Passes on the patch's number as the primitive's, if pixels want it of an evaluation shader.
pub fn pass_patch_id(c: &mut Composer, written: &mut WrittenSlots) {
    if c.cx.pipeline.exports_primitive_id && c.plan.patches.is_some() {
        c.program.reads_patch_id = true;
        written.set(IoSlot::PrimitiveId.channel(0), c.cx.word(Arg::PatchId));
    }
}

/// Composes a vertex or evaluation shader that feeds the rasteriser from the VS stage.
pub fn compose(c: &mut Composer) -> Result<(), Error> {
    let (mut written, target) = (run(c)?, c.cx.target);
    pass_patch_id(c, &mut written);
    if c.cx.pipeline.exports_primitive_id {
        stages::pass_primitive_id(&mut c.program.registers, target, c.program.hardware_stage);
        if c.plan.patches.is_none() {
            written.set(IoSlot::PrimitiveId.channel(0), c.cx.word(Arg::PrimitiveId));
        }
    }
    if let Some(class) = c.plan.output_class() {
        stages::output_primitives(&mut c.program.registers, target, class);
    }
    feedback::describe(c);
    feedback::capture(&mut c.cx, 0, &written);
    outputs::vertex::export_written(&mut c.cx, &written);
    Ok(())
}
