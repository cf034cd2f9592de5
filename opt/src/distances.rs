//! Lets a fragment shader find its cull distances.
//!
//! In the IR they follow the shader's own clip distances, and the two stages may have different numbers of those.

use gcnc_ir::limits::MAX_DISTANCES;
use gcnc_ir::{Channel, IoSlot, Module, Op, Stage, Value};

/// Moves the cull distances to where both stages look for them.
///
/// If the vertex shader's number of clip distances is known, that is behind those. Otherwise they travel in slots of
/// their own, which a vertex shader fills as well as those that the clipper reads.
pub fn place_cull_distances(module: &mut Module, vertex_clip_distances: Option<u8>) {
    let (first, stage) = (module.clip_distances, module.stage);
    if module.cull_distances == 0
        || stage == Stage::TessControl
        || stage != Stage::Fragment && vertex_clip_distances.is_some()
    {
        return;
    }
    let moved = |channel: Channel| {
        let IoSlot::Distances(half) = channel.slot else { return None };
        let cull = (4 * half + channel.component).checked_sub(first)?;
        Some(match vertex_clip_distances.map(|clip| clip + cull) {
            Some(index @ ..MAX_DISTANCES) => IoSlot::Distances(index / 4).channel(index % 4),
            _ => IoSlot::CullDistances(cull / 4).channel(cull % 4),
        })
    };
    let function = module.entry_mut();
    for value in function.instructions().collect::<Vec<Value>>() {
        let mut op = function.op(value);
        if let Op::Output(channel) = op
            && let Some(channel) = moved(channel)
        {
            let copy = function.create(Op::Output(channel), function.ty(value), &[function.operand(value, 0)], None);
            function.insert_before(copy, value);
        } else if let Op::Input(channel) | Op::Interpolate(channel) | Op::InputAtVertex(channel, _) = &mut op {
            *channel = moved(*channel).unwrap_or(*channel);
            function.set_op(value, op);
        }
    }
}
