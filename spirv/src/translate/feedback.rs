//! Which stream each output belongs to, and where transform feedback puts it.

use super::attributes::next_channel;
use super::builtins;
use super::context::Translator;
use super::io::{Capture, IoSource};
use crate::error::{Result, invalid, require};
use gcnc_ir::limits::{MAX_FEEDBACK_BUFFERS, MAX_STREAMS};
use gcnc_ir::types::{Decorations, Qualifiers, Routing, TypeKind};
use gcnc_ir::{FeedbackOutput, Stage, Type};
use smallvec::SmallVec;
use spirv::BuiltIn;
use std::ops::Range;

/// Applies the decorations of a variable, and of its members, to its scalars, which are the outputs from `first` on.
pub(super) fn route(t: &mut Translator, ty: Type, variable: &Decorations, first: usize) -> Result<()> {
    let (inner, end) = (t.types.innermost_element(ty), t.interface.outputs.len());
    let own = *t.types.decorations(inner);
    let (routing, is_block) = (variable.routing.or(own.routing), own.qualifiers.contains(Qualifiers::BLOCK));
    let members: SmallVec<[_; 8]> = match t.types.kind(inner) {
        TypeKind::Struct(members) if is_block || inner == ty && variable.offset.is_none() => members.as_slice().into(),
        _ => return route_part(t, first..end, routing, 0, variable.offset).map(drop),
    };
    t.spend(members.len())?;
    let scalars = t.types.shape(inner).scalars().max(1) as usize;
    // Each element of an array of blocks goes to the next buffer.
    for (element, mut start) in (first..end).step_by(scalars).enumerate() {
        t.spend(members.len())?;
        let mut next_offset = variable.offset;
        for member in &members {
            let part = start..start + t.types.shape(member.ty).scalars() as usize;
            start = part.end;
            let offset = member.decorations.offset.or(next_offset);
            let after = route_part(t, part, member.decorations.routing.or(routing), element, offset)?;
            next_offset = variable.offset.and(after);
        }
    }
    Ok(())
}

/// Returns the offset after the part, if it is captured.
fn route_part(
    t: &mut Translator,
    outputs: Range<usize>,
    routing: Routing,
    element: usize,
    offset: Option<u32>,
) -> Result<Option<u32>> {
    let stream = routing.stream.filter(|_| t.module.stage == Stage::Geometry).unwrap_or(0);
    require!(stream < MAX_STREAMS, "a geometry shader has streams 0 to 3");
    t.interface.outputs[outputs.clone()].iter_mut().for_each(|output| output.stream = stream);
    let Some(buffer) = routing.buffer.filter(|_| t.interface.has_feedback) else { return Ok(None) };
    let buffer = usize::from(buffer) + element;
    // A front end gives each output a buffer, captured or not.
    require!(buffer < MAX_FEEDBACK_BUFFERS || offset.is_none(), "transform feedback has buffers 0 to 3");
    if let (Some(stride), Some(known)) = (routing.stride, t.module.feedback.strides.get_mut(buffer))
        && (*known == 0 || offset.is_some())
    {
        *known = stride.into();
    }
    let Some(mut offset) = offset else { return Ok(None) };
    for output in &mut t.interface.outputs[outputs] {
        let bytes = output.io.ty.bits() / 8;
        require!(bytes >= 4, "transform feedback captures only numbers of 32 or 64 bits");
        offset = offset.checked_next_multiple_of(bytes).unwrap_or(u32::MAX);
        output.capture = Some(Capture { buffer: buffer as u8, offset });
        offset = offset.saturating_add(bytes);
    }
    Ok(Some(offset))
}

/// Lists the captured words in the module, once the distances have been counted.
pub(super) fn finish(t: &mut Translator) -> Result<()> {
    let mut streams = [None; MAX_FEEDBACK_BUFFERS];
    for output in &t.interface.outputs {
        let Some(Capture { buffer, offset }) = output.capture else { continue };
        if *streams[usize::from(buffer)].get_or_insert(output.stream) != output.stream {
            invalid!("transform feedback buffer {buffer} captures the outputs of two streams");
        }
        let channel = match output.io.source {
            IoSource::Channel(channel) => Some(channel),
            // Distances that are never written have no channel.
            IoSource::Builtin(BuiltIn::ClipDistance, position) if position >= t.module.clip_distances => None,
            IoSource::Builtin(BuiltIn::CullDistance, position) if position >= t.module.cull_distances => None,
            IoSource::Builtin(builtin, position) => builtins::output(t, builtin, position)?,
        };
        let Some(channel) = channel else { continue };
        t.module.feedback.outputs.push(FeedbackOutput { channel, buffer, offset });
        if output.io.ty.bits() == 64 {
            let high = FeedbackOutput { channel: next_channel(channel), buffer, offset: offset.saturating_add(4) };
            t.module.feedback.outputs.push(high);
        }
    }
    for (buffer, stream) in streams.into_iter().enumerate() {
        match stream {
            Some(stream) => t.module.feedback.streams[buffer] = stream,
            None => t.module.feedback.strides[buffer] = 0,
        }
    }
    Ok(())
}
