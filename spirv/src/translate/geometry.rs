//! A geometry shader's vertices. Its outputs are variables, which keep their values when a vertex is emitted.

use super::context::Translator;
use super::io::IoSource;
use super::{builtins, interface};
use crate::error::{Result, require};
use crate::words::RawInst;
use gcnc_ir::limits::MAX_STREAMS;
use gcnc_ir::{Channel, IoSlot, Op, Type, Value};
use spirv::BuiltIn;

/// `OpEmitVertex` and `OpEndPrimitive`, with or without a stream.
pub(super) fn instruction(t: &mut Translator, inst: RawInst) -> Result<()> {
    let has_stream = matches!(inst.op, spirv::Op::EmitStreamVertex | spirv::Op::EndStreamPrimitive);
    let stream = if has_stream { t.constant(inst.id(0)?)? } else { 0 };
    require!(stream < MAX_STREAMS.into(), "there is no stream {stream}");
    let stream = stream as u8;
    t.require_stage(Op::EmitVertex(stream))?;
    if matches!(inst.op, spirv::Op::EndPrimitive | spirv::Op::EndStreamPrimitive) {
        t.b.instruction(Op::EndPrimitive(stream), Type::VOID, &[]);
        return Ok(());
    }
    t.spend(t.interface.outputs.len())?;
    for index in 0..t.interface.outputs.len() {
        let output = t.interface.outputs[index];
        match output.io.source {
            _ if output.stream != stream => {}
            // Which distances there are is not known until the end.
            IoSource::Builtin(builtin @ (BuiltIn::ClipDistance | BuiltIn::CullDistance), position) => {
                let (value, channel) = (t.b.read(output.variable, Type::F32), builtins::passed_on(builtin, position)?);
                t.b.instruction(Op::Output(channel), Type::VOID, &[value]);
            }
            _ => interface::write_output(t, output)?,
        }
    }
    t.b.instruction(Op::EmitVertex(stream), Type::VOID, &[]);
    Ok(())
}

/// The array of distances that a channel belongs to, and its place there.
fn distance_in(channel: Channel) -> Option<(BuiltIn, u8)> {
    match channel.slot {
        IoSlot::Distances(half) => Some((BuiltIn::ClipDistance, 4 * half + channel.component)),
        IoSlot::CullDistances(half) => Some((BuiltIn::CullDistance, 4 * half + channel.component)),
        _ => None,
    }
}

/// Drops the outputs that nothing wrote, which a loop does not show until its end, and puts the cull distances behind
/// the clip distances. As in a vertex shader, the rest of an array of distances that is written at all is zero.
pub(super) fn finish(t: &mut Translator) -> Result<()> {
    let function = t.b.function();
    let as_output = |value: Value| match function.op(value) {
        Op::Output(channel) => Some((value, distance_in(channel), !function.is_undefined(function.operand(value, 0)))),
        _ => None,
    };
    let outputs: Vec<_> = function.instructions().filter_map(as_output).collect();
    let is_written = |kind| outputs.iter().any(|&(_, at, is_defined)| is_defined && at.is_some_and(|at| at.0 == kind));
    let (clips, culls) = (is_written(BuiltIn::ClipDistance), is_written(BuiltIn::CullDistance));
    let is_kept = |&(kind, _): &(BuiltIn, u8)| if kind == BuiltIn::ClipDistance { clips } else { culls };
    for (kind, position) in outputs.iter().filter_map(|&(_, distance, _)| distance.filter(is_kept)) {
        builtins::count_distance(t, IoSource::Builtin(kind, position))?;
    }
    for &(output, distance, is_defined) in &outputs {
        if let Some((kind, position)) = distance.filter(is_kept) {
            let (channel, zero) = (builtins::distance(t, kind, position), t.b.f32(0.0));
            t.b.function_mut().set_op(output, Op::Output(channel));
            if !is_defined {
                t.b.function_mut().set_operand(output, 0, zero);
            }
        } else if !is_defined {
            t.b.function_mut().remove(output);
        }
    }
    Ok(())
}
