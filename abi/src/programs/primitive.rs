//! Composes a primitive shader, which exports its primitives as well as its vertices.
//!
//! Without a geometry shader the primitives leave as they come. With one, each invocation has a row of slots in LDS for
//! the vertices that it may emit, and each slot has a lane that exports its vertex and the primitive that ends there.

use super::composer::{Composer, FIRST_LANES, Field, SECOND_LANES, WAVE_NUMBER};
use super::emits::{self, EmitLayout, STREAMS, VertexSink, vertex_number};
use super::groups::PrimitiveGroup;
use super::ordered_feedback::{self, Primitives};
use super::packing::WORD_BYTES;
use super::{feedback, geometry, vertices};
use crate::context::Context;
use crate::error::Error;
use crate::layout::Arg;
use crate::outputs::{self, PendingExport, WrittenSlots};
use gcnc_ir::limits::MAX_STREAMS;
use gcnc_ir::{Alu, BuildError, ExportDestination, Hardware, IoSlot, Message, Module, Type, Value, Variable};
use gcnc_machine::object::stages::{self, PrimitiveClass, PrimitiveShader};
use smallvec::SmallVec;

/// The group's vertices and primitives. With a geometry shader, the first counts its slots.
const GROUP_VERTICES: Field = Field(Arg::GroupCounts, 12, 9);
const GROUP_PRIMITIVES: Field = Field(Arg::GroupCounts, 22, 9);

/// Where a request for room has the number of primitives.
const ALLOCATED_PRIMITIVES_SHIFT: u32 = 12;

/// The bit of an exported primitive that says that there is none.
const NO_PRIMITIVE: u32 = 1 << 31;

/// The flags of a slot: no primitive ends there, or one whose last two vertices change places.
const ENDS_NOTHING: u32 = NO_PRIMITIVE;
const IS_ODD: u32 = 1;

/// So many unused slots are cleared without a loop.
const MAX_UNROLLED_CLEARS: u64 = 8;

pub fn compose(c: &mut Composer) -> Result<(), Error> {
    let group = c.plan.group.as_ref().ok_or(BuildError::Internal("a primitive shader has no group"))?;
    c.describe_group(group.lanes, group.lds_bytes);
    feedback::describe(c);
    match c.second.zip(c.plan.emits.as_ref()) {
        Some((shader, layout)) => compose_geometry(c, group, shader, layout)?,
        None => compose_vertices(c, group)?,
    }
    let (target, program) = (c.cx.target, &mut c.program);
    let setup = PrimitiveShader {
        shader: c.plan.emits.as_ref().map(|layout| layout.shader),
        group: group.limits,
        output_vertices: group.output_vertices,
        splits_invocations: group.splits_invocations,
        is_passthrough: c.second.is_none() && !group.passes_id,
        is_ordered: !program.feedback.is_empty(),
        is_tessellated: c.plan.patches.is_some(),
        ends_with_instance: c.plan.patches.is_some() && (program.reads_patch_id || c.plan.reads_primitive_ids()),
    };
    setup.write(&mut program.registers, target);
    if let Some(class) = c.plan.output_class() {
        stages::output_primitives(&mut program.registers, target, class);
    }
    if group.passes_id {
        stages::pass_primitive_id(&mut program.registers, target, program.hardware_stage);
    }
    Ok(())
}

/// Lets the group's first wave ask for room for its exports.
fn allocate(cx: &mut Context, [vertices, primitives]: [Field; 2]) {
    let wave = cx.field(WAVE_NUMBER);
    let is_first = cx.builder.with_i32(Alu::IEq, wave, 0);
    cx.builder.begin_if(is_first);
    let (vertices, primitives) = (cx.field(vertices), cx.field(primitives));
    let request = cx.indexed(vertices, primitives, 1 << ALLOCATED_PRIMITIVES_SHIFT);
    cx.hardware(Hardware::MessageData, Type::VOID, &[request]);
    cx.hardware(Hardware::Message(Message::Allocate), Type::VOID, &[]);
    cx.builder.end();
}

fn pack_primitive(cx: &mut Context, vertices: &[Value]) -> Value {
    let stride = cx.target.geometry().primitive_index_stride;
    (0..).step_by(stride as usize).zip(vertices).fold(cx.builder.i32(0), |packed, (shift, &vertex)| {
        let moved = cx.builder.with_i32(Alu::Shl, vertex, shift);
        cx.builder.or(moved, packed)
    })
}

fn export_primitive(cx: &mut Context, packed: Value) {
    PendingExport::new(ExportDestination::Primitive, [Some(packed), None, None, None]).build(cx, true);
}

/// The number of one of the vertices of the lane's primitive, where no geometry shader runs.
fn drawn_vertex(cx: &mut Context, group: &PrimitiveGroup, vertex: u32) -> Value {
    let stride = cx.target.geometry().primitive_index_stride;
    if group.passes_id {
        vertex_number(cx, vertex)
    } else {
        cx.field(Field(Arg::PrimitiveVertices(0), vertex * stride, 8))
    }
}

fn export_drawn_primitive(cx: &mut Context, group: &PrimitiveGroup) {
    cx.begin_first_lanes(SECOND_LANES);
    let packed = if group.passes_id {
        // The numbers that a point or a line lacks are undefined, which must not reach the flags beside them.
        let in_field = |vertex| {
            let number = vertex_number(cx, vertex);
            cx.builder.with_i32(Alu::And, number, u8::MAX.into())
        };
        let vertices: Vec<Value> = (0..group.class.map_or(3, PrimitiveClass::vertices)).map(in_field).collect();
        pack_primitive(cx, &vertices)
    } else {
        cx.word(Arg::PrimitiveVertices(0))
    };
    export_primitive(cx, packed);
    cx.builder.end();
}

fn compose_vertices(c: &mut Composer, group: &PrimitiveGroup) -> Result<(), Error> {
    let id_offset = WORD_BYTES * group.captured.words();
    if group.passes_id {
        // Only a primitive's lane knows its number, and hands it to the lane of its provoking vertex.
        allocate(&mut c.cx, [GROUP_VERTICES, GROUP_PRIMITIVES]);
        c.cx.begin_first_lanes(SECOND_LANES);
        let (provoking, id) = (vertex_number(&mut c.cx, 0), c.cx.word(Arg::PrimitiveId));
        let address = c.cx.times(provoking, group.vertex_stride);
        c.cx.store_lds(address, id_offset, id);
        c.cx.builder.end();
        c.cx.share_lds();
    }
    let has_feedback = !c.program.feedback.is_empty();
    if !has_feedback {
        export_drawn_primitive(&mut c.cx, group);
    }
    c.cx.begin_first_lanes(FIRST_LANES);
    let mut written = vertices::run(c)?;
    vertices::pass_patch_id(c, &mut written);
    let (vertex, cx) = (c.cx.lane_in_group(), &mut c.cx);
    let address = cx.times(vertex, group.vertex_stride);
    if group.passes_id {
        written.set(IoSlot::PrimitiveId.channel(0), cx.load_lds(Type::I32, address, id_offset));
    }
    if let Some(class) = group.class.filter(|_| has_feedback) {
        group.captured.store_lds(cx, address, &written);
        cx.builder.end();
        capture_drawn_primitives(cx, group, class, &written);
        export_drawn_primitive(cx, group);
        cx.begin_first_lanes(FIRST_LANES);
    }
    outputs::vertex::export_written(cx, &written);
    cx.builder.end();
    Ok(())
}

fn capture_drawn_primitives(cx: &mut Context, group: &PrimitiveGroup, class: PrimitiveClass, written: &WrittenSlots) {
    let vertices = (0..class.vertices()).map(|vertex| drawn_vertex(cx, group, vertex)).collect();
    let (index, count, exists) = (cx.lane_in_group(), cx.field(GROUP_PRIMITIVES), cx.builder.bool(true));
    let primitives = Primitives { stream: 0, count, index, exists, vertices };
    ordered_feedback::capture(cx, group.feedback_start, &[primitives], |cx, _, vertex| {
        let address = cx.times(vertex, group.vertex_stride);
        let words = group.captured.written(written).map(|(word, _)| word);
        let load =
            |word: u32| (group.captured.channels()[word as usize], cx.load_lds(Type::F32, address, WORD_BYTES * word));
        let mut loaded: Vec<_> = words.map(load).collect();
        WrittenSlots::of(cx.builder.function(), &mut loaded)
    });
}

/// The slots of emitted vertices.
struct Slots<'a> {
    group: &'a PrimitiveGroup,
    layout: &'a EmitLayout,
}

impl Slots<'_> {
    /// Where a stream's word lies in the first slot. Its flags follow its last word.
    fn offset(&self, stream: u8, word: u32) -> Option<u32> {
        Some(self.group.emitted_start + WORD_BYTES * (self.group.stream_starts[usize::from(stream)]? + word))
    }

    fn flags_offset(&self, stream: u8) -> Option<u32> {
        self.offset(stream, self.layout.streams[usize::from(stream)].stored.words())
    }

    /// The address of an invocation's slot number `index`, as a value and a constant.
    fn in_row(&self, cx: &mut Context, row: Value, index: Value) -> (Value, u32) {
        match cx.builder.as_constant(index) {
            Some(constant) => (row, constant as u32 * self.group.emitted_stride),
            None => {
                // Telling selection that the number is small makes the product cheap.
                let index = cx.builder.with_i32(Alu::And, index, u8::MAX.into());
                (cx.indexed(row, index, self.group.emitted_stride), 0)
            }
        }
    }

    fn load(&self, cx: &mut Context, stream: u8, slot: Value) -> WrittenSlots {
        let address = cx.times(slot, self.group.emitted_stride);
        self.layout.streams[usize::from(stream)].load(cx, |cx, word| match self.offset(stream, word) {
            Some(offset) => cx.load_lds(Type::F32, address, offset),
            None => cx.fail("a stream has no slots", Type::F32),
        })
    }

    /// Marks the slots of a row from number `count` on as unused.
    fn clear_rest(&self, cx: &mut Context, row: Value, count: Variable, flags_offset: u32) {
        let (first, max_vertices) = (cx.builder.read(count, Type::I32), self.layout.shader.max_vertices);
        let clear = |cx: &mut Context, index| {
            let ((address, offset), unused) = (self.in_row(cx, row, index), cx.builder.i32(ENDS_NOTHING));
            cx.store_lds(address, offset + flags_offset, unused);
        };
        if let Some(first) =
            cx.builder.as_constant(first).filter(|first| first + MAX_UNROLLED_CLEARS >= max_vertices.into())
        {
            for index in first as u32..max_vertices {
                let index = cx.builder.i32(index);
                clear(cx, index);
            }
            return;
        }
        let rest = cx.builder.begin_loop();
        let index = cx.builder.read(count, Type::I32);
        let is_done = cx.builder.with_i32(Alu::IEq, index, max_vertices);
        cx.builder.break_if(is_done, rest);
        clear(cx, index);
        let next = cx.builder.with_i32(Alu::IAdd, index, 1);
        cx.builder.write(count, next);
        cx.builder.end();
    }

    /// The slots of the vertices of the primitive that ends at `slot`. The provoking vertex stays the first.
    fn primitive(&self, cx: &mut Context, slot: Value, flags: Value) -> SmallVec<[Value; 3]> {
        let corners = self.layout.class.vertices();
        let mut vertices: SmallVec<[Value; 3]> =
            (0..corners).rev().map(|back| cx.builder.with_i32(Alu::IAdd, slot, back.wrapping_neg())).collect();
        if let [_, second, third] = &mut vertices[..] {
            let odd = cx.builder.with_i32(Alu::And, flags, IS_ODD);
            (*second, *third) = (cx.builder.iadd(*second, odd), cx.builder.isub(*third, odd));
        }
        vertices
    }
}

struct SlotSink<'a> {
    slots: &'a Slots<'a>,
    /// The address of the invocation's first slot.
    row: Value,
    /// The first of the variables that count the vertices of each stream's open strip.
    strips: Variable,
}

impl VertexSink for SlotSink<'_> {
    fn emit(&mut self, cx: &mut Context, stream: u8, index: Value, words: &[(u32, Value)]) {
        let Some((first, flags_offset)) = self.slots.offset(stream, 0).zip(self.slots.flags_offset(stream)) else {
            return;
        };
        let (address, offset) = self.slots.in_row(cx, self.row, index);
        words.iter().for_each(|&(word, value)| cx.store_lds(address, offset + first + WORD_BYTES * word, value));

        let (strip, class, b) = (self.strips.offset(stream.into()), self.slots.layout.class, &mut *cx.builder);
        let before = b.read(strip, Type::I32);
        let (is_early, nothing) = (b.with_i32(Alu::ULt, before, class.vertices() - 1), b.i32(ENDS_NOTHING));
        let order = b.with_i32(Alu::And, before, if class == PrimitiveClass::Triangles { IS_ODD } else { 0 });
        let (flags, next) = (b.select(is_early, nothing, order), b.with_i32(Alu::IAdd, before, 1));
        b.write(strip, next);
        cx.store_lds(address, offset + flags_offset, flags);
    }

    fn cut(&mut self, cx: &mut Context, stream: u8) {
        let none = cx.builder.i32(0);
        cx.builder.write(self.strips.offset(stream.into()), none);
    }
}

fn compose_geometry<'a>(
    c: &mut Composer<'a>,
    group: &PrimitiveGroup,
    shader: &'a Module,
    layout: &EmitLayout,
) -> Result<(), Error> {
    let slots = Slots { group, layout };
    // Behind the barrier that this ends with, all the group's waves have started, as gfx10.1 needs for the request.
    geometry::make_inputs(c, layout)?;
    allocate(&mut c.cx, [GROUP_VERTICES; 2]);
    let own = c.cx.lane_in_group();

    c.cx.begin_first_lanes(SECOND_LANES);
    let row = c.cx.times(own, layout.shader.max_vertices * group.emitted_stride);
    let mut sink = SlotSink { slots: &slots, row, strips: c.cx.builder.declare(MAX_STREAMS.into()) };
    (0..MAX_STREAMS).for_each(|stream| sink.cut(&mut c.cx, stream));
    let (counts, cx) = (emits::run(c, shader, layout, &mut sink), &mut c.cx);
    let streams = (0..MAX_STREAMS).filter_map(|stream| Some((stream, slots.flags_offset(stream)?)));
    streams.clone().for_each(|(stream, flags)| slots.clear_rest(cx, row, counts.offset(stream.into()), flags));
    cx.builder.end();
    cx.share_lds();

    let count = cx.field(GROUP_VERTICES);
    let (has_slot, address) = (cx.builder.alu(Alu::ULt, &[own, count]), cx.times(own, group.emitted_stride));
    if !c.program.feedback.is_empty() {
        let mut captured = SmallVec::<[_; STREAMS]>::new();
        for (stream, offset) in streams.filter(|&(stream, _)| c.program.feedback.iter().any(|it| it.stream == stream)) {
            let (flags, nothing) = (cx.builder.declare(1), cx.builder.i32(ENDS_NOTHING));
            cx.builder.write(flags, nothing);
            cx.builder.begin_if(has_slot);
            let loaded = cx.load_lds(Type::I32, address, offset);
            cx.builder.write(flags, loaded);
            cx.builder.end();
            let flags = cx.builder.read(flags, Type::I32);
            let (exists, vertices) =
                (cx.builder.with_i32(Alu::ULt, flags, ENDS_NOTHING), slots.primitive(cx, own, flags));
            captured.push((stream, exists, vertices));
        }
        let primitives = ordered_feedback::number(cx, group.feedback_start, captured);
        ordered_feedback::capture(cx, group.feedback_start, &primitives, |cx, stream, slot| {
            slots.load(cx, stream, slot)
        });
    }

    // An unused slot's vertex is exported with whatever LDS holds. No primitive names it.
    cx.builder.begin_if(has_slot);
    let flags =
        cx.load_lds(Type::I32, address, slots.flags_offset(0).ok_or(BuildError::Internal("stream 0 has no slots"))?);
    let written = slots.load(cx, 0, own);
    let vertices = slots.primitive(cx, own, flags);
    let (packed, none) = (pack_primitive(cx, &vertices), cx.builder.with_i32(Alu::And, flags, NO_PRIMITIVE));
    let packed = cx.builder.or(packed, none);
    export_primitive(cx, packed);
    outputs::vertex::export_written(cx, &written);
    cx.builder.end();
    Ok(())
}
