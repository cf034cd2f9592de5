//! Spares a fragment shader interpolations, by what the stage before it writes. Outputs with the same value travel as
//! one, and an output that is the same at every vertex of a primitive is read flat.

use gcnc_entity::EntityMap;
use gcnc_ir::{Builtin, Channel, Function, IoSlot, Module, Op, Shading, Stage, Value};
use std::collections::BTreeMap;

/// Rewrites the inputs of `fragment`. That leaves dead code, and reads that are equal.
pub fn simplify_interpolants(producer: &Module, fragment: &mut Function) {
    // A geometry shader's outputs differ from one vertex that it emits to the next.
    if producer.stage == Stage::Geometry {
        return;
    }
    let producer = producer.entry();
    let (mut written, mut is_shared) = (BTreeMap::new(), EntityMap::filled(producer.value_count(), true));
    for value in producer.instructions() {
        is_shared[value] = keeps_sharing(producer, value) && producer.operands(value).iter().all(|&it| is_shared[it]);
        if let Op::Output(channel @ Channel { slot: IoSlot::Location(_), .. }) = producer.op(value) {
            written.insert(channel, producer.operand(value, 0));
        }
    }
    let mut carriers = BTreeMap::new();
    for read in fragment.instructions().collect::<Vec<_>>() {
        let Some((channel, shading)) = fragment.op(read).input() else { continue };
        let Some(&output) = written.get(&channel) else { continue };
        let mut op = fragment.op(read);
        if is_shared[output] {
            let carrier = *carriers.entry((output, Shading::Flat)).or_insert(channel);
            let flat = fragment.create(Op::Input(carrier), fragment.ty(read), &[], None);
            fragment.insert_before(flat, read);
            fragment.replace_all_uses_with(read, flat);
        } else if let Op::Input(place) | Op::Interpolate(place) | Op::InputAtVertex(place, _) = &mut op {
            *place = *carriers.entry((output, shading)).or_insert(channel);
            fragment.set_op(read, op);
        }
    }
}

/// Whether all vertices of a primitive get the same result, if they have the same operands.
fn keeps_sharing(function: &Function, value: Value) -> bool {
    use Builtin::*;
    match function.op(value) {
        Op::Alu(_) | Op::Resource(_) => true,
        Op::Builtin(InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex) => true,
        load @ Op::Load(_) => load.depends_on(function.first_type(value)).is_none() && !load.has_side_effects(),
        _ => false,
    }
}
