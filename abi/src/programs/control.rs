//! Composes the programs before the tessellator: a vertex shader as LS, and a control shader as HS.

use super::composer::{Composer, FIRST_LANES, Field, SECOND_LANES};
use super::packing::WORD_BYTES;
use super::patches::{PatchLayout, QUAD_BYTES, factors, is_of_patch};
use super::vertices;
use crate::context::Context;
use crate::error::Error;
use crate::layout::Arg;
use crate::outputs::WrittenSlots;
use gcnc_ir::limits::MAX_PATCH_VERTICES;
use gcnc_ir::{Access, AccessFlags, Alu, BuildError, Builtin, Channel, Module, Op, Type, Value, Variable};
use gcnc_machine::info::{HardwareStage, Ring};

const LOCAL_PATCH_ID: Field = Field(Arg::ControlIds, 0, 8);
const INVOCATION_ID: Field = Field(Arg::ControlIds, 8, 5);

/// The word before a group's factors that says that its control points lie off the chip.
const FACTOR_CONTROL_WORD: u32 = 1 << 31;

pub fn compose(c: &mut Composer) -> Result<(), Error> {
    let layout = c.plan.patches.as_ref().ok_or(BuildError::Internal("a control shader has no patches"))?;
    c.describe_group(layout.lanes(), layout.lds_bytes());
    let Some(control) = c.second else { return make_inputs(c, layout).map(drop) };
    if c.program.hardware_stage == HardwareStage::Hs {
        run_control(c, control, layout, None);
        return Ok(());
    }
    // A group is one wave, so that always has lanes for the control shader. gfx9 would misplace the vertex shader's
    // VGPRs in a wave that has none.
    let mut written = None;
    if c.first.is_some() {
        c.cx.begin_first_lanes(FIRST_LANES);
        written = Some(make_inputs(c, layout)?).filter(|_| layout.shares_lanes);
    }
    if written.is_none() {
        if c.first.is_some() {
            c.cx.builder.end();
        }
        c.cx.begin_first_lanes(SECOND_LANES);
    }
    if layout.inputs.words() > 0 {
        c.cx.share_lds();
    }
    run_control(c, control, layout, written.as_ref());
    c.cx.builder.end();
    Ok(())
}

/// Runs the vertex shader, and leaves in LDS what other lanes read of it.
fn make_inputs(c: &mut Composer, layout: &PatchLayout) -> Result<WrittenSlots, Error> {
    let (written, cx) = (vertices::run(c)?, &mut c.cx);
    let has_id = cx.target.geometry().has_local_vertex_id;
    let vertex = if has_id { cx.word(Arg::LocalVertexId) } else { cx.builder.builtin(Builtin::LaneId) };
    let address = cx.times(vertex, layout.inputs.lds_stride());
    layout.inputs.store_lds(cx, address, &written);
    Ok(written)
}

/// Finds the inputs and outputs of a lane's patch. Each address is a value and a constant.
pub struct PatchAddresses<'a> {
    pub layout: &'a PatchLayout,
    /// The patch's number within its group.
    pub patch: Value,
    /// The invocation's number, in a control shader.
    pub own_vertex: Option<Value>,
}

impl PatchAddresses<'_> {
    /// Steps from a patch's first vertex to another. No index leads far from the patch.
    fn at_vertex(&self, cx: &mut Context, (base, offset): (Value, u32), vertex: Value, stride: u32) -> (Value, u32) {
        let mask = u32::from(MAX_PATCH_VERTICES) - 1;
        let vertex = if self.own_vertex == Some(vertex) { vertex } else { cx.builder.with_i32(Alu::And, vertex, mask) };
        match cx.builder.as_constant(vertex) {
            Some(constant) => (base, offset + constant as u32 * stride),
            None => (cx.indexed(base, vertex, stride), offset),
        }
    }

    fn input(&self, cx: &mut Context, channel: Channel, vertex: Value) -> Option<(Value, u32)> {
        let offset = WORD_BYTES * self.layout.inputs.word_of(channel)?;
        let first = (cx.times(self.patch, self.layout.input_stride()), offset);
        Some(self.at_vertex(cx, first, vertex, self.layout.inputs.lds_stride()))
    }

    fn shared(&self, cx: &mut Context, channel: Channel, vertex: Value) -> Option<(Value, u32)> {
        let offset = self.layout.shared_offset(channel)?;
        let first = (cx.times(self.patch, self.layout.shared_stride()), offset);
        Some(if is_of_patch(channel) {
            first
        } else {
            self.at_vertex(cx, first, vertex, self.layout.shared[0].lds_stride())
        })
    }

    pub fn off_chip(&self, cx: &mut Context, channel: Channel, vertex: Option<Value>) -> Option<(Value, u32)> {
        let (offset, buffer) = (self.layout.off_chip_offset(channel)?, cx.word(Arg::OffChipOffset));
        let Some(vertex) = vertex.filter(|_| !is_of_patch(channel)) else {
            return Some((cx.indexed(buffer, self.patch, QUAD_BYTES), offset));
        };
        let first = cx.indexed(buffer, self.patch, QUAD_BYTES * self.layout.tessellator.output_points);
        Some(self.at_vertex(cx, (first, offset), vertex, QUAD_BYTES))
    }
}

/// The outputs of a control shader's invocation.
struct ControlOutputs<'a> {
    addresses: PatchAddresses<'a>,
    off_chip: Value,
    /// The first of the variables for [`PatchLayout::private`].
    private: Variable,
}

impl ControlOutputs<'_> {
    /// `None` if the shader never stores it.
    fn load(&self, cx: &mut Context, ty: Type, channel: Channel, vertex: Value) -> Option<Value> {
        if let Some(word) = self.addresses.layout.private.word_of(channel) {
            let value = cx.builder.read(self.private.offset(word), Type::F32);
            return Some(cx.builder.bitcast(ty, value));
        }
        let (address, offset) = self.addresses.shared(cx, channel, vertex)?;
        Some(cx.load_lds(ty, address, offset))
    }

    fn store(&self, cx: &mut Context, channel: Channel, vertex: Value, value: Value) {
        if let Some(word) = self.addresses.layout.private.word_of(channel) {
            let value = cx.builder.bitcast(Type::F32, value);
            cx.builder.write(self.private.offset(word), value);
        }
        if let Some((address, offset)) = self.addresses.shared(cx, channel, vertex) {
            cx.store_lds(address, offset, value);
        }
        if let Some((address, offset)) = self.addresses.off_chip(cx, channel, Some(vertex)) {
            cx.store_ring(self.off_chip, address, offset, value);
        }
    }
}

/// Runs the control shader. `own_inputs` are the outputs of the vertex shader, if that has run in the same lanes.
fn run_control<'a>(c: &mut Composer<'a>, shader: &'a Module, layout: &PatchLayout, own_inputs: Option<&WrittenSlots>) {
    let (patch, invocation) = (c.cx.field(LOCAL_PATCH_ID), c.cx.field(INVOCATION_ID));
    let (off_chip, factor_ring) = (c.cx.ring(Ring::OffChip), c.cx.ring(Ring::Factors));
    let addresses = PatchAddresses { layout, patch, own_vertex: Some(invocation) };
    let outputs = ControlOutputs { addresses, off_chip, private: c.cx.builder.declare(layout.private.words()) };
    let mut reads_patch_id = false;
    c.splice(shader, |cx, op, ty, operands| {
        Some(match (op, own_inputs) {
            (Op::VertexInput(channel), Some(written)) if operands[0] == invocation => {
                let value = written.channel(channel).unwrap_or_else(|| cx.builder.undef(ty));
                cx.builder.bitcast(ty, value)
            }
            (Op::VertexInput(channel), _) => {
                let (address, offset) = outputs.addresses.input(cx, channel, operands[0])?;
                cx.load_lds(ty, address, offset)
            }
            (Op::LoadOutput(channel), _) => outputs.load(cx, ty, channel, operands[0])?,
            (Op::StoreOutput(channel), _) => {
                outputs.store(cx, channel, operands[0], operands[1]);
                Value::NONE
            }
            (Op::Builtin(Builtin::InvocationId), _) => invocation,
            (Op::Builtin(Builtin::PatchVertices), _) => cx.builder.i32(layout.tessellator.input_points),
            (Op::Builtin(Builtin::PrimitiveId), _) => {
                reads_patch_id = true;
                cx.word(Arg::PatchId)
            }
            _ => return None,
        })
    });
    c.program.rings.factor_group_bytes = write_factors(&mut c.cx, &outputs, factor_ring, invocation);
    c.program.rings.off_chip_group_bytes = layout.off_chip_bytes();
    c.program.reads_patch_id = reads_patch_id;
    c.program.patch_control_points = Some(layout.tessellator.input_points as u8);
    c.program.patches_per_group = Some(layout.tessellator.patches as u8);
    layout.tessellator.write(&mut c.program.registers, c.cx.target);
}

/// Lets each patch's first invocation hand the levels to the tessellator. Returns their bytes for a whole group.
fn write_factors(cx: &mut Context, outputs: &ControlOutputs, ring: Value, invocation: Value) -> u32 {
    let PatchAddresses { layout, patch, .. } = outputs.addresses;
    let factors = factors(layout.tessellator.domain);
    if factors.clone().any(|level| layout.shared_offset(level).is_some()) {
        cx.share_lds();
    }
    let is_first = cx.builder.with_i32(Alu::IEq, invocation, 0);
    cx.builder.begin_if(is_first);
    let levels: Vec<Value> = factors
        .map(|level| outputs.load(cx, Type::F32, level, invocation).unwrap_or_else(|| cx.builder.f32(0.0)))
        .collect();
    let (group, stride) = (cx.word(Arg::FactorOffset), WORD_BYTES * levels.len() as u32);
    let access = |offset| Access { offset, flags: AccessFlags::COHERENT | AccessFlags::FOR_FIXED_HARDWARE };
    let mut start = 0;
    if cx.target.geometry().has_factor_control_word {
        // Every patch writes the same word, which is cheaper than to choose one.
        let word = cx.builder.i32(FACTOR_CONTROL_WORD);
        cx.builder.store(ring, group, access(0), word);
        start = WORD_BYTES;
    }
    let address = cx.indexed(group, patch, stride);
    for (offset, level) in (start..).step_by(WORD_BYTES as usize).zip(levels) {
        cx.builder.store(ring, address, access(offset), level);
    }
    cx.builder.end();
    start + stride * layout.tessellator.patches
}
