//! Geometry shaders, their streams, and transform feedback.

use super::{Builder, LOCATIONS, Output, Result, require};
use gcnc_ir::limits::{MAX_FEEDBACK_BUFFERS, MAX_STREAMS};
use gcnc_ir::{self as ir, InputPrimitive, IoSlot, OutputPrimitive, Stage};

const COMPONENTS: u8 = 4;

/// Every output that a vertex can have.
fn vertex_slots() -> impl Iterator<Item = IoSlot> {
    let fixed = [IoSlot::Position, IoSlot::PointSize, IoSlot::Layer, IoSlot::Viewport, IoSlot::PrimitiveId];
    (0..LOCATIONS as u8).map(IoSlot::Location).chain(fixed)
}

impl Builder {
    /// Starts a geometry shader that runs `invocations` times for each primitive, from 1 to 127. Each invocation emits at
    /// most `max_vertices`, up to 1,024.
    pub fn geometry(
        input: InputPrimitive,
        output: OutputPrimitive,
        max_vertices: u32,
        invocations: u32,
    ) -> Result<Self> {
        let geometry = ir::Geometry {
            input,
            output,
            max_vertices: max_vertices.try_into().unwrap_or(u16::MAX),
            invocations: invocations.try_into().unwrap_or(u8::MAX),
        };
        Self::declared(ir::Module { stage: Stage::Geometry, geometry, ..Default::default() })
    }

    /// Makes an output belong to a stream other than 0, which alone is rasterised. This comes before the output is
    /// captured, and before any vertex is emitted.
    pub fn set_stream(&mut self, output: Output, stream: u32) -> Result<()> {
        let (stream, slot) = (self.stream(stream)?, self.output_slot(output)?);
        let is_captured = self.module.feedback.outputs.iter().any(|captured| captured.channel.slot == slot);
        require!(self, !self.interface.has_emitted && !is_captured, "the stream of {output:?} is set too late");
        self.interface.streams.insert(slot, stream);
        Ok(())
    }

    /// Adds a vertex to a stream's strip. It has that stream's outputs, which keep their values.
    pub fn emit_vertex(&mut self, stream: u32) -> Result<()> {
        let stream = self.stream(stream)?;
        (self.is_fresh, self.interface.has_emitted) = (false, true);
        // A loop may go on to set an output that has not been named yet, and come back here.
        for slot in vertex_slots() {
            if self.stream_of(slot) != stream {
                continue;
            }
            let first = self.output_words(slot);
            for component in 0..COMPONENTS {
                let word = self.inner.read(first.offset(component.into()), ir::Type::F32);
                if self.inner.function().op(word) != ir::Op::Undef {
                    self.inner.instruction(ir::Op::Output(slot.channel(component)), ir::Type::VOID, &[word]);
                }
            }
        }
        self.inner.instruction(ir::Op::EmitVertex(stream), ir::Type::VOID, &[]);
        self.check()
    }

    /// Ends a stream's strip, so that the next vertex starts another.
    pub fn end_primitive(&mut self, stream: u32) -> Result<()> {
        let stream = self.stream(stream)?;
        self.is_fresh = false;
        self.inner.instruction(ir::Op::EndPrimitive(stream), ir::Type::VOID, &[]);
        self.check()
    }

    /// Makes transform feedback write an output, which must have been set already, to a buffer below 4. There a vertex
    /// takes `stride` bytes, and the output starts at `offset`. Both are multiples of 4.
    pub fn capture(&mut self, output: Output, buffer: u32, offset: u32, stride: u32) -> Result<()> {
        let (slot, index) = (self.output_slot(output)?, buffer as usize);
        let Some(&ty) = self.interface.output_types.get(&slot) else {
            return Err(self.misuse(format_args!("{output:?} is captured before it is set")));
        };
        require!(self, index < MAX_FEEDBACK_BUFFERS, "buffer {buffer} is not below {MAX_FEEDBACK_BUFFERS}");
        let (stream, before) = (self.stream_of(slot), self.module.feedback.clone());
        let agrees = before.strides[index] == 0 || (before.strides[index], before.streams[index]) == (stride, stream);
        require!(self, agrees, "buffer {buffer} has another stride, or captures another stream");
        let feedback = &mut self.module.feedback;
        (feedback.strides[index], feedback.streams[index]) = (stride, stream);
        feedback.outputs.extend((0..ty.rows()).map(|component| ir::FeedbackOutput {
            channel: slot.channel(component),
            buffer: buffer as u8,
            offset: offset.saturating_add(4 * u32::from(component)),
        }));
        let Some(problem) = self.module.problem_of_declarations() else { return Ok(()) };
        self.module.feedback = before;
        Err(self.misuse(format_args!("{problem}")))
    }

    fn stream(&self, stream: u32) -> Result<u8> {
        self.require_stage(Stage::Geometry, "streams")?;
        require!(self, stream < MAX_STREAMS.into(), "stream {stream} is not below {MAX_STREAMS}");
        Ok(stream as u8)
    }

    fn stream_of(&self, slot: IoSlot) -> u8 {
        self.interface.streams.get(&slot).copied().unwrap_or(0)
    }

    /// Sets an output for the vertices to come. Its words are kept as floats, since they may be read before their type is
    /// known.
    pub(super) fn set_vertex_output(&mut self, slot: IoSlot, components: &[ir::Value]) {
        let first = self.output_words(slot);
        for (&component, position) in components.iter().zip(0..) {
            let word = self.inner.bitcast(ir::Type::F32, component);
            self.inner.write(first.offset(position), word);
        }
    }

    /// Drops the outputs that no iteration of a loop turned out to set.
    pub(super) fn drop_unset_outputs(&mut self) {
        let function = self.inner.function_mut();
        let is_unset = |&value: &ir::Value| {
            matches!(function.op(value), ir::Op::Output(_)) && function.op(function.operand(value, 0)) == ir::Op::Undef
        };
        for output in Vec::from_iter(function.instructions().filter(is_unset)) {
            function.remove(output);
        }
    }
}
