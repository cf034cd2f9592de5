//! Transform feedback from the VS stage, where the fixed hardware finds each vertex its place.

use super::composer::{Composer, Field};
use super::packing::WORD_BYTES;
use crate::context::Context;
use crate::layout::Arg;
use crate::outputs::WrittenSlots;
use gcnc_ir::{Access, Builtin, Feedback, Value};
use gcnc_machine::info::{DescriptorKind, FeedbackBuffer, HardwareStage, UserData};
use gcnc_machine::object::stages;

/// How many of the wave's vertices have room in the buffers.
const CAPTURED_LANES: Field = Field(Arg::FeedbackConfig, 16, 7);

/// The buffers that something is captured in.
pub fn buffers(feedback: &Feedback) -> impl Iterator<Item = FeedbackBuffer> + Clone + '_ {
    let all = (0..).zip(feedback.streams.into_iter().zip(feedback.strides));
    all.filter(|&(buffer, _)| feedback.outputs.iter().any(|output| output.buffer == buffer))
        .map(|(buffer, (stream, stride))| FeedbackBuffer::new(buffer, stream, stride))
}

/// Tells the driver of the buffers.
pub fn describe(c: &mut Composer) {
    c.program.feedback.extend(buffers(&c.cx.module.feedback));
    if c.program.hardware_stage == HardwareStage::Vs {
        stages::stream_output(&mut c.program.registers, &c.program.feedback);
    }
}

pub fn handle(cx: &mut Context, buffer: FeedbackBuffer) -> Value {
    let table = cx.user_table(UserData::FeedbackBuffers);
    cx.buffer_in(table, DescriptorKind::StorageBuffer.bytes() * u32::from(buffer.buffer))
}

/// Writes what a buffer takes of one vertex, at `address + offset`.
pub fn store_vertex(cx: &mut Context, buffer: FeedbackBuffer, (address, offset): (Value, u32), written: &WrittenSlots) {
    let (handle, feedback) = (handle(cx, buffer), &cx.module.feedback);
    for output in feedback.outputs.iter().filter(|output| output.buffer == buffer.buffer) {
        if let Some(value) = written.channel(output.channel) {
            cx.builder.store(handle, address, Access { offset: offset + output.offset, ..Access::default() }, value);
        }
    }
}

/// Captures the lane's vertex, which belongs to `stream`.
pub fn capture(cx: &mut Context, stream: u8, written: &WrittenSlots) {
    let buffers = buffers(&cx.module.feedback).filter(|buffer| buffer.stream == stream);
    if buffers.clone().next().is_none() {
        return;
    }
    cx.begin_first_lanes(CAPTURED_LANES);
    let (first, lane) = (cx.word(Arg::FeedbackIndex), cx.builder.builtin(Builtin::LaneId));
    for buffer in buffers {
        // The wave's part is scalar, and the lane's a small product.
        let words = cx.word(Arg::FeedbackOffset(buffer.buffer));
        let start = cx.times(words, WORD_BYTES);
        let of_wave = cx.indexed(start, first, buffer.stride);
        let address = cx.indexed(of_wave, lane, buffer.stride);
        store_vertex(cx, buffer, (address, 0), written);
    }
    cx.builder.end();
}
