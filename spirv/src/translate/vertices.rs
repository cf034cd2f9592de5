//! Inputs that are arrays over the vertices of a patch or a primitive, and a control shader's outputs.
//!
//! The outermost index becomes an operand. Any other computed index chooses among constant channels.

use super::attributes::{next_channel, number_at};
use super::builtins;
use super::context::Translator;
use super::io::{IoScalar, IoSource};
use super::memory;
use super::packing::varying_words;
use super::pointer::{Displacement, Pointer, PointerBase, VertexIo};
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Span};
use crate::types::TypeLayout;
use gcnc_ir::types::{Decorations, Qualifiers, TypeKind};
use gcnc_ir::{Builtin, Channel, Op, Type, Value, fold};
use spirv::BuiltIn;

/// Whether a variable has a qualifier that holds for all of it. A block may have that on its members.
pub(super) fn has_qualifier(
    t: &mut Translator,
    ty: Type,
    decorations: &Decorations,
    wanted: Qualifiers,
) -> Result<bool> {
    let says_so = |decorations: &Decorations| decorations.qualifiers.contains(wanted);
    let TypeKind::Struct(members) = t.types.kind(t.types.innermost_element(ty)) else {
        return Ok(says_so(decorations));
    };
    t.budget.spend(members.len())?;
    Ok(says_so(decorations) || members.iter().any(|member| says_so(&member.decorations)))
}

/// Whether a variable that is not per patch has an element for each vertex. Most built-ins do not.
pub(super) fn is_arrayed(decorations: &Decorations) -> bool {
    use BuiltIn::*;
    let is_of_vertex =
        |number| matches!(BuiltIn::from_u32(number), Some(Position | PointSize | ClipDistance | CullDistance));
    decorations.builtin.is_none_or(is_of_vertex)
}

/// What one vertex has of such a variable.
pub(super) fn element(t: &Translator, ty: Type) -> Result<Type> {
    let &TypeKind::Array(element, _) = t.types.kind(ty) else {
        invalid!("a variable that has an element for each vertex is no array")
    };
    Ok(element)
}

/// The vertex that an index into an array of `count` means. Past the end, any will do.
pub(super) fn vertex_at(t: &mut Translator, index: Value, count: u32) -> Value {
    match t.b.as_constant(index) {
        Some(bits) => t.b.i32(fold::signed(t.b.ty(index), bits).clamp(0, i64::from(count) - 1) as u32),
        None => t.b.sext(Type::I32, index),
    }
}

fn channel_of(io: IoScalar) -> Result<Channel> {
    match io.source {
        IoSource::Channel(channel) => Ok(channel),
        IoSource::Builtin(builtin, position) => {
            require!(io.ty == Type::F32, "the built-in {builtin:?} has the wrong type");
            builtins::passed_on(builtin, position)
        }
    }
}

pub(super) fn read(t: &mut Translator, pointer: &Pointer, place: VertexIo) -> Result<Span> {
    let ty = pointer.part.ty;
    if let Some(vertex) = place.vertex {
        return memory::read_chosen(t, pointer, |t, offset| read_vertex(t, place, vertex, offset, ty));
    }
    t.types.scalar_count(ty)?;
    let (mark, vertices) = (t.store.mark(), t.types.elements(TypeLayout::Scalars, pointer.part)?);
    for vertex in 0..vertices.count {
        let vertex = t.b.i32(vertex);
        read_vertex(t, place, vertex, 0, vertices.first.ty)?;
        t.spend(1)?;
    }
    t.since(mark)
}

fn read_vertex(t: &mut Translator, place: VertexIo, vertex: Value, offset: u32, ty: Type) -> Result<Span> {
    let (mark, first) = (t.store.mark(), place.first + offset);
    let load = if place.is_output { Op::LoadOutput } else { Op::VertexInput };
    for index in first..first + t.types.shape(ty).scalars() {
        let io = t.interface.scalars[index as usize];
        let channel = channel_of(io)?;
        let order = t.interface.vertex_order;
        let lacks_capability = order.is_none() && io.qualifiers.contains(Qualifiers::PER_VERTEX);
        require!(!lacks_capability, "PerVertexKHR needs the capability FragmentBarycentricKHR");
        t.require_stage(if order.is_some() { Op::InputAtVertex(channel, 0) } else { load(channel) })?;
        let number = number_at(t.b, io.ty, channel, |b, channel, word| match order {
            Some(order) => order.input(b, channel, word, vertex),
            None => b.instruction(load(channel), word, &[vertex]),
        });
        t.store.scalars.push(number);
    }
    t.since(mark)
}

pub(super) fn write(t: &mut Translator, pointer: &Pointer, place: VertexIo, span: Span) -> Result<()> {
    require!(place.is_output, "an input cannot be written");
    match (place.vertex, pointer.displacement) {
        (Some(vertex), Displacement::None) => write_vertex(t, place.first + pointer.part.offset, vertex, span),
        // Other invocations may be writing the other elements, so those are left alone.
        (Some(vertex), _) => memory::alternatives(t, pointer)?.into_iter().try_for_each(|(offset, is_meant)| {
            t.b.begin_if(is_meant);
            write_vertex(t, place.first + offset, vertex, span)?;
            t.b.end();
            Ok(())
        }),
        (None, _) => each_vertex(t, pointer, span, |t, vertex, part| write_vertex(t, place.first, vertex, part)),
    }
}

/// Visits the part of `span`, the value of a whole array, that each vertex has.
fn each_vertex(
    t: &mut Translator,
    pointer: &Pointer,
    span: Span,
    mut visit: impl FnMut(&mut Translator, Value, Span) -> Result<()>,
) -> Result<()> {
    let vertices = t.types.elements(TypeLayout::Scalars, pointer.part)?;
    (0..vertices.count).try_for_each(|index| {
        t.spend(1)?;
        let vertex = t.b.i32(index);
        visit(t, vertex, Span { start: span.start + index * vertices.stride, len: vertices.stride })
    })
}

fn write_vertex(t: &mut Translator, first: u32, vertex: Value, span: Span) -> Result<()> {
    for (index, position) in (first as usize..).zip(span.range()) {
        let (io, value) = (t.interface.scalars[index], t.store.scalars[position]);
        if t.b.function().is_undefined(value) {
            continue;
        }
        let channel = channel_of(io)?;
        t.require_stage(Op::StoreOutput(channel))?;
        builtins::count_distance(t, io.source)?;
        for (word, channel) in varying_words(t.b, value, false).into_iter().zip([channel, next_channel(channel)]) {
            t.b.instruction(Op::StoreOutput(channel), Type::VOID, &[vertex, word]);
        }
    }
    t.spend(span.len as usize)
}

/// Gives a control shader's output its first value. Each invocation does so for its own control point.
pub(super) fn initialize(t: &mut Translator, variable: Id, value: Id) -> Result<()> {
    let (pointer, (span, ty)) = (t.pointer(variable)?, t.value(value)?);
    let PointerBase::Vertices(VertexIo { first, vertex: None, .. }) = pointer.base else {
        return memory::write(t, &pointer, (span, ty));
    };
    require!(ty == pointer.part.ty, "the value does not have the type pointed to");
    let (own, mut chosen) = (t.b.builtin(Builtin::InvocationId), None);
    each_vertex(t, &pointer, span, |t, vertex, part| {
        if let Some(chosen) = chosen {
            let is_own = t.b.ieq(own, vertex);
            t.store.choose(t.b, is_own, part, chosen, chosen);
        } else {
            let mark = t.store.mark();
            t.store.scalars.extend_from_within(part.range());
            chosen = Some(t.since(mark)?);
        }
        Ok(())
    })?;
    write_vertex(t, first, own, chosen.unwrap_or_default())
}
