//! Links a vertex shader to a fragment shader: drops the varyings that are not read, and packs the rest.

use gcnc_entity::EntityMap;
use gcnc_ir::limits::MAX_LOCATIONS;
use gcnc_ir::{Channel, Function, IoSlot, Op, Order, Shading, Value};
use std::collections::{BTreeMap, BTreeSet};

const COMPONENTS: usize = 4;

/// Rewrites both functions. The fragment shader must have no dead code, and the vertex shader has some afterwards.
pub fn link_varyings(vertex: &mut Function, fragment: &mut Function) {
    let outputs: Vec<(Value, Channel)> = vertex
        .instructions()
        .filter_map(|value| match vertex.op(value) {
            Op::Output(channel @ Channel { slot: IoSlot::Location(_), .. }) => Some((value, channel)),
            _ => None,
        })
        .collect();
    let sources: BTreeMap<Channel, Value> =
        outputs.iter().map(|&(value, channel)| (channel, vertex.operand(value, 0))).collect();
    forward_constants(vertex, fragment, &sources);

    let inputs: Vec<(Value, VaryingRead)> =
        fragment.instructions().filter_map(|value| Some((value, read(fragment, value)?))).collect();
    let reads: BTreeSet<VaryingRead> = inputs.iter().map(|&(_, read)| read).collect();
    // A location has one shading as a whole, so each shading starts a new one.
    let (mut places, mut next, mut shading) = (BTreeMap::new(), 0usize, Shading::Smooth);
    for read in reads {
        if std::mem::replace(&mut shading, read.shading) != read.shading {
            next = next.next_multiple_of(COMPONENTS);
        }
        places.insert(read, IoSlot::Location((next / COMPONENTS) as u8).channel((next % COMPONENTS) as u8));
        next += 1;
    }
    // What is read with several shadings may not fit once packed, and then stays where it is.
    if next > COMPONENTS * usize::from(MAX_LOCATIONS) {
        return;
    }
    for (value, read) in inputs {
        let mut op = fragment.op(value);
        if let Op::Input(channel) | Op::Interpolate(channel) | Op::InputAtVertex(channel, _) = &mut op {
            *channel = places[&read];
        }
        fragment.set_op(value, op);
    }
    for (value, channel) in outputs {
        let shadings = [Shading::Smooth, Shading::Flat, Shading::PerVertex];
        for place in shadings.iter().filter_map(|&shading| places.get(&VaryingRead { shading, channel })) {
            let moved = vertex.create(Op::Output(*place), vertex.ty(value), &[vertex.operand(value, 0)], None);
            vertex.insert_before(moved, value);
        }
        vertex.remove(value);
    }
}

/// A varying as the fragment shader reads it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct VaryingRead {
    shading: Shading,
    channel: Channel,
}

fn read(fragment: &Function, value: Value) -> Option<VaryingRead> {
    let (channel, shading) = fragment.op(value).input()?;
    (matches!(channel.slot, IoSlot::Location(_)) && fragment.is_used(value)).then_some(VaryingRead { shading, channel })
}

/// A varying that is constant, or never written, need not travel.
fn forward_constants(vertex: &Function, fragment: &mut Function, sources: &BTreeMap<Channel, Value>) {
    let mut constants = EntityMap::<Value, _>::filled(fragment.value_count(), None);
    for value in fragment.instructions().collect::<Vec<_>>() {
        let Some(read) = read(fragment, value) else { continue };
        if let Some(bits) = sources.get(&read.channel).map_or(Some(0), |&source| vertex.constant(source)) {
            constants[value] = Some(fragment.create(Op::Const(bits), fragment.ty(value), &[], None));
        }
    }
    fragment.rewrite(Order::Entering, |_, slot| constants[slot.value]);
}
