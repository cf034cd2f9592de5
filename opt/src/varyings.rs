//! Links a vertex shader to a fragment shader: drops the varyings that are not read, and packs the rest.

use gcnc_ir::{Channel, Function, Op, Order, Port, Shading, Value};
use std::collections::{BTreeMap, BTreeSet};

/// Rewrites both functions. The fragment shader must have no dead code, and the vertex shader has some afterwards.
pub fn link_varyings(vertex: &mut Function, fragment: &mut Function) {
    let outputs: Vec<(Value, Channel)> = vertex
        .instructions()
        .filter_map(|value| match vertex.op(value) {
            Op::Output(channel @ Channel { port: Port::Location(_), .. }) => Some((value, channel)),
            _ => None,
        })
        .collect();
    let sources: BTreeMap<Channel, Value> =
        outputs.iter().map(|&(value, channel)| (channel, vertex.operand(value, 0))).collect();
    forward_constants(vertex, fragment, &sources);

    let inputs: Vec<(Value, Read)> =
        fragment.instructions().filter_map(|value| Some((value, read(fragment, value)?))).collect();
    let reads: BTreeSet<Read> = inputs.iter().map(|&(_, read)| read).collect();
    // A location has one shading as a whole, so each shading starts a new one.
    let (mut places, mut slot, mut shading) = (BTreeMap::new(), 0usize, Shading::Smooth);
    for read in reads {
        if std::mem::replace(&mut shading, read.shading) != read.shading {
            slot = slot.next_multiple_of(4);
        }
        places.insert(read, Port::Location((slot / 4) as u8).channel(slot as u8 % 4));
        slot += 1;
    }
    if slot > 4 * 32 {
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
        for place in shadings.iter().filter_map(|&shading| places.get(&Read { shading, channel })) {
            let moved = vertex.create(Op::Output(*place), vertex.ty(value), &[vertex.operand(value, 0)], None);
            vertex.insert_before(moved, value);
        }
        vertex.remove(value);
    }
}

/// A varying as the fragment shader reads it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Read {
    shading: Shading,
    channel: Channel,
}

fn read(fragment: &Function, value: Value) -> Option<Read> {
    let (channel, shading) = fragment.op(value).input()?;
    (matches!(channel.port, Port::Location(_)) && fragment.is_used(value)).then_some(Read { shading, channel })
}

/// A varying that is constant, or never written, need not travel.
fn forward_constants(vertex: &Function, fragment: &mut Function, sources: &BTreeMap<Channel, Value>) {
    let mut constants = vec![None; fragment.value_count()];
    for value in fragment.instructions().collect::<Vec<_>>() {
        let Some(read) = read(fragment, value) else { continue };
        if let Some(bits) = sources.get(&read.channel).map_or(Some(0), |&source| vertex.constant(source)) {
            constants[value.index()] = Some(fragment.create(Op::Const(bits), fragment.ty(value), &[], None));
        }
    }
    fragment.rewrite(Order::Entering, |_, slot| constants[slot.value.index()]);
}
