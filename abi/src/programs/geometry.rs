//! Composes a geometry shader that writes to a ring, with the ES before it and the copy shader behind it.
//!
//! In the ring each stream has its own part. There an invocation has each word for all its vertices side by side, and the
//! hardware interleaves the lanes.

use super::composer::{Composer, FIRST_LANES, Field, SECOND_LANES};
use super::emits::{self, EmitLayout, RING_LANES, STREAMS, VertexSink};
use super::packing::WORD_BYTES;
use super::{feedback, groups, vertices};
use crate::context::Context;
use crate::error::Error;
use crate::layout::Arg;
use crate::outputs;
use gcnc_ir::{Alu, Barrier, BuildError, Hardware, Message, Module, Type, Value};
use gcnc_machine::info::{HardwareStage, Ring};
use gcnc_machine::object::stages::{self, RingGeometry};

/// What a merged wave's messages must carry.
const MERGED_WAVE_ID: Field = Field(Arg::WaveInfo, 16, 8);

/// The stream whose vertices a wave of the copy shader has.
const STREAM: Field = Field(Arg::FeedbackConfig, 24, 2);

/// How many lanes the descriptor that writes the ring interleaves.
const INTERLEAVED_LANES: u32 = 16;

/// The most words that an invocation may emit to one stream, which a descriptor's stride must span.
const MAX_STREAM_WORDS: u32 = 4095;

fn layout_of<'a>(c: &Composer<'a>) -> Result<&'a EmitLayout, Error> {
    Ok(c.plan.emits.as_ref().ok_or(BuildError::Internal("a geometry shader has no layout"))?)
}

/// The words of a vertex in the ring from ES, which holds whole slots.
fn input_words(layout: &EmitLayout) -> u32 {
    layout.inputs.words().next_multiple_of(4)
}

pub fn compose(c: &mut Composer) -> Result<(), Error> {
    let layout = layout_of(c)?;
    let Some(shader) = c.second else { return compose_export(c, layout) };
    let stream_words = layout.streams.each_ref().map(|stream| stream.stored.words());
    for words in stream_words {
        Error::check_limit("components emitted to a stream", words * layout.shader.max_vertices, MAX_STREAM_WORDS)?;
    }
    let mut setup = RingGeometry { shader: layout.shader, input_words: input_words(layout), group: None, stream_words };
    if c.program.hardware_stage == HardwareStage::Gs {
        let wave_id = c.cx.word(Arg::GsWaveId);
        run_geometry(c, shader, layout, wave_id);
    } else {
        let (limits, vertices) = groups::of_ring_geometry(layout)?;
        c.describe_group(
            vertices.max(limits.primitives * layout.shader.invocations),
            vertices * layout.inputs.lds_stride(),
        );
        setup.group = Some(limits);
        make_inputs(c, layout)?;
        c.cx.begin_first_lanes(SECOND_LANES);
        let wave_id = c.cx.field(MERGED_WAVE_ID);
        run_geometry(c, shader, layout, wave_id);
        c.cx.builder.end();
    }
    setup.write(&mut c.program.registers, c.cx.target);
    stages::output_primitives(&mut c.program.registers, c.cx.target, layout.class);
    Ok(())
}

/// Runs the first shader of a merged program, and leaves its vertices in LDS for the geometry shader.
pub fn make_inputs(c: &mut Composer, layout: &EmitLayout) -> Result<(), Error> {
    if c.first.is_some() {
        c.cx.begin_first_lanes(FIRST_LANES);
        let (written, vertex) = (vertices::run(c)?, c.cx.lane_in_group());
        let address = c.cx.times(vertex, layout.inputs.lds_stride());
        layout.inputs.store_lds(&mut c.cx, address, &written);
        c.cx.builder.end();
    }
    c.cx.share_lds();
    Ok(())
}

/// Composes the ES that is a program of its own.
fn compose_export(c: &mut Composer, layout: &EmitLayout) -> Result<(), Error> {
    let place = [c.cx.ring(Ring::EsGsWrite), c.cx.word(Arg::EsGsOffset)];
    let (written, first) = (vertices::run(c)?, c.cx.builder.i32(0));
    layout.inputs.written(&written).for_each(|(word, value)| c.cx.store_lane_word(place, first, word, value));
    c.program.rings.es_gs_wave_bytes = RING_LANES * WORD_BYTES * input_words(layout);
    Ok(())
}

struct RingSink {
    rings: [Value; STREAMS],
    wave_offset: Value,
    max_vertices: u32,
}

impl VertexSink for RingSink {
    fn emit(&mut self, cx: &mut Context, stream: u8, index: Value, words: &[(u32, Value)]) {
        let place = [self.rings[usize::from(stream)], self.wave_offset];
        words.iter().for_each(|&(word, value)| cx.store_lane_word(place, index, word * self.max_vertices, value));
        cx.hardware(Hardware::Message(Message::Emit(stream)), Type::VOID, &[]);
    }

    fn cut(&mut self, cx: &mut Context, stream: u8) {
        cx.hardware(Hardware::Message(Message::Cut(stream)), Type::VOID, &[]);
    }
}

fn run_geometry<'a>(c: &mut Composer<'a>, shader: &'a Module, layout: &EmitLayout, wave_id: Value) {
    let (max_vertices, mut start) = (layout.shader.max_vertices, 0);
    let rings = layout.streams.each_ref().map(|stream| {
        let stride = WORD_BYTES * stream.stored.words() * max_vertices;
        let ring = c.cx.ring_of_elements(Ring::GsVsWrite, start, stride, Some(RING_LANES));
        start += RING_LANES * stride;
        ring
    });
    c.program.rings.gs_vs_wave_bytes = start;
    c.cx.hardware(Hardware::MessageData, Type::VOID, &[wave_id]);
    let mut sink = RingSink { rings, wave_offset: c.cx.word(Arg::GsVsOffset), max_vertices };
    emits::run(c, shader, layout, &mut sink);
    // The copy shader may start as soon as it is told.
    c.cx.barrier(Barrier::DEVICE);
    c.cx.hardware(Hardware::Message(Message::Done), Type::VOID, &[]);
}

/// Composes the shader that reads the ring, captures its vertices, and exports those of stream 0.
pub fn compose_copy(c: &mut Composer) -> Result<(), Error> {
    let layout = layout_of(c)?;
    feedback::describe(c);
    let (cx, buffers) = (&mut c.cx, &c.program.feedback);
    let (ring, vertex) = (cx.ring(Ring::GsVsRead), cx.word(Arg::VertexId));
    let (address, word_stride) =
        (cx.times(vertex, WORD_BYTES), INTERLEAVED_LANES * WORD_BYTES * layout.shader.max_vertices);
    let current = if buffers.is_empty() { cx.builder.i32(0) } else { cx.field(STREAM) };
    for (stream, outputs) in (0..).zip(&layout.streams) {
        if stream == 0 || buffers.iter().any(|buffer| buffer.stream == stream) {
            let is_current = cx.builder.with_i32(Alu::IEq, current, stream.into());
            cx.builder.begin_if(is_current);
            let written = outputs.load(cx, |cx, word| cx.load_ring(Type::F32, ring, address, word * word_stride));
            feedback::capture(cx, stream, &written);
            if stream == 0 {
                outputs::vertex::export_written(cx, &written);
            }
            cx.builder.end();
        }
    }
    Ok(())
}
