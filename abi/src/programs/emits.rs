//! What a geometry shader reads and emits, however the hardware takes its vertices.

use super::composer::{Composer, Field};
use super::packing::{Packing, WORD_BYTES};
use crate::context::Context;
use crate::layout::Arg;
use crate::outputs::WrittenSlots;
use gcnc_ir::limits::MAX_STREAMS;
use gcnc_ir::{Alu, Builtin, Channel, Module, Op, OutputPrimitive, Type, Value, Variable};
use gcnc_machine::info::{HardwareStage, Ring};
use gcnc_machine::object::stages::{GeometryShader, PrimitiveClass};
use std::collections::BTreeMap;

pub const STREAMS: usize = MAX_STREAMS as usize;

/// The ring from ES keeps each word of all the 64 vertices of a wave side by side.
pub const RING_LANES: u32 = 64;

/// The outputs of one stream.
#[derive(Default)]
pub struct StreamLayout {
    /// Those that are stored for each vertex.
    pub stored: Packing,
    /// Those that have these bits in every vertex.
    constants: Vec<(Channel, u32)>,
}

impl StreamLayout {
    /// A vertex's outputs, given a way to load its words.
    pub fn load(&self, cx: &mut Context, mut load: impl FnMut(&mut Context, u32) -> Value) -> WrittenSlots {
        let mut writes: Vec<_> = (0..).zip(self.stored.channels()).map(|(word, &it)| (it, load(cx, word))).collect();
        writes.extend(self.constants.iter().map(|&(channel, bits)| (channel, cx.builder.i32(bits))));
        WrittenSlots::of(cx.builder.function(), &mut writes)
    }
}

/// The words that a geometry shader takes and gives.
pub struct EmitLayout {
    pub inputs: Packing,
    pub input_vertices: u32,
    pub streams: [StreamLayout; STREAMS],
    pub class: PrimitiveClass,
    pub shader: GeometryShader,
}

impl EmitLayout {
    pub fn new(shader: &Module) -> Self {
        let (function, declared) = (shader.entry(), shader.geometry);
        // For each output of each stream, its bits if it is always the same constant.
        let (mut found, mut pending) = (<[BTreeMap<Channel, Option<u64>>; STREAMS]>::default(), Vec::new());
        for value in function.instructions() {
            match function.op(value) {
                Op::Output(channel) if !function.is_undefined(function.operand(value, 0)) => {
                    pending.push((channel, function.constant(function.operand(value, 0))))
                }
                Op::EmitVertex(stream) => pending.drain(..).for_each(|(channel, bits)| {
                    let known = found[usize::from(stream)].entry(channel).or_insert(bits);
                    *known = known.filter(|_| *known == bits);
                }),
                _ => {}
            }
        }
        Self {
            inputs: Packing::of_vertex_inputs(shader),
            input_vertices: declared.input.vertices().into(),
            streams: found.map(|outputs| StreamLayout {
                stored: outputs.iter().filter_map(|(&channel, bits)| bits.is_none().then_some(channel)).collect(),
                constants: outputs.iter().filter_map(|(&channel, &bits)| Some((channel, bits? as u32))).collect(),
            }),
            class: match declared.output {
                OutputPrimitive::Points => PrimitiveClass::Points,
                OutputPrimitive::LineStrip => PrimitiveClass::Lines,
                OutputPrimitive::TriangleStrip => PrimitiveClass::Triangles,
            },
            // The hardware gives every invocation room for a vertex.
            shader: GeometryShader {
                invocations: declared.invocations.into(),
                max_vertices: declared.max_vertices.max(1).into(),
            },
        }
    }
}

/// What takes a geometry shader's vertices.
pub trait VertexSink {
    /// Takes the invocation's vertex number `index` of a stream, as some of its words and their values.
    fn emit(&mut self, cx: &mut Context, stream: u8, index: Value, words: &[(u32, Value)]);

    /// Ends the stream's strip.
    fn cut(&mut self, cx: &mut Context, stream: u8);
}

/// The number within its group of one of the vertices of a merged shader's primitive.
pub fn vertex_number(cx: &mut Context, vertex: u32) -> Value {
    let facts = cx.target.geometry();
    let (per_vgpr, stride, bits) =
        if facts.packs_primitives { (3, facts.primitive_index_stride, 8) } else { (2, 16, 16) };
    cx.field(Field(Arg::PrimitiveVertices((vertex / per_vgpr) as u8), vertex % per_vgpr * stride, bits))
}

/// Runs the geometry shader. Returns the first of the variables that count each stream's vertices.
pub fn run<'a>(c: &mut Composer<'a>, shader: &'a Module, layout: &EmitLayout, sink: &mut dyn VertexSink) -> Variable {
    let ring = (c.program.hardware_stage == HardwareStage::Gs).then(|| c.cx.ring(Ring::EsGsRead));
    let (counts, zero) = (c.cx.builder.declare(MAX_STREAMS.into()), c.cx.builder.i32(0));
    (0..MAX_STREAMS).for_each(|stream| c.cx.builder.write(counts.offset(stream.into()), zero));
    let mut pending = Vec::new();
    c.splice(shader, |cx, op, ty, operands| {
        match op {
            Op::VertexInput(channel) => {
                return Some(input(cx, layout, ring, ty, layout.inputs.word_of(channel)?, operands[0]));
            }
            Op::Builtin(Builtin::PrimitiveId) => return Some(cx.word(Arg::PrimitiveId)),
            Op::Builtin(Builtin::InvocationId) => return Some(invocation_id(cx, layout, ring.is_none())),
            Op::Output(channel) => pending.push((channel, operands[0])),
            Op::EmitVertex(stream) => {
                let written = WrittenSlots::of(cx.builder.function(), &mut pending);
                pending.clear();
                let words: Vec<_> = layout.streams[usize::from(stream)].stored.written(&written).collect();
                let (count, index) =
                    (counts.offset(stream.into()), cx.builder.read(counts.offset(stream.into()), Type::I32));
                // A vertex past the declared number would overwrite another invocation's.
                cx.begin_if_below(index, shader.geometry.max_vertices.into());
                sink.emit(cx, stream, index, &words);
                let next = cx.builder.with_i32(Alu::IAdd, index, 1);
                cx.builder.write(count, next);
                cx.builder.end();
            }
            Op::EndPrimitive(_) if layout.class == PrimitiveClass::Points => {}
            Op::EndPrimitive(stream) => sink.cut(cx, stream),
            _ => return None,
        }
        Some(Value::NONE)
    });
    counts
}

fn invocation_id(cx: &mut Context, layout: &EmitLayout, is_merged: bool) -> Value {
    match layout.shader.invocations {
        1 => cx.builder.i32(0),
        _ if cx.target.geometry().packs_primitives => cx.field(Field(Arg::PrimitiveVertices(0), 27, 5)),
        invocations if is_merged => cx.field(Field(Arg::InvocationId, 0, invocations.next_power_of_two().ilog2())),
        _ => cx.word(Arg::InvocationId),
    }
}

/// A word of an input vertex: from the ring if there is one, else from LDS.
fn input(cx: &mut Context, layout: &EmitLayout, ring: Option<Value>, ty: Type, word: u32, vertex: Value) -> Value {
    let place_of = |cx: &mut Context, vertex: u32| match ring {
        Some(_) => cx.word(Arg::PrimitiveVertices(vertex as u8)),
        None => vertex_number(cx, vertex),
    };
    let place = cx.choose(vertex, layout.input_vertices, place_of);
    let address = cx.times(place, if ring.is_some() { WORD_BYTES } else { layout.inputs.lds_stride() });
    match ring {
        Some(ring) => cx.load_ring(ty, ring, address, RING_LANES * WORD_BYTES * word),
        None => cx.load_lds(ty, address, WORD_BYTES * word),
    }
}
