//! Links a vertex shader to a fragment shader: drops the varyings that are not read, and packs the rest.

use gcnc_ir::{Channel, Function, Op, Order, Port, Value};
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
    // A location is flat or interpolated as a whole, so the flat ones start a new one.
    let flat_start = reads.iter().filter(|read| !read.is_flat).count().next_multiple_of(4);
    let (mut places, mut next) = (BTreeMap::new(), [0, flat_start]);
    for read in reads {
        let slot = &mut next[usize::from(read.is_flat)];
        places.insert(read, Port::Location((*slot / 4) as u8).channel(*slot as u8 % 4));
        *slot += 1;
    }
    if next[1] > 4 * 32 {
        return;
    }
    for (value, read) in inputs {
        fragment.set_op(value, if read.is_flat { Op::Input(places[&read]) } else { Op::Interpolate(places[&read]) });
    }
    for (value, channel) in outputs {
        for place in [false, true].iter().filter_map(|&is_flat| places.get(&Read { is_flat, channel })) {
            let moved = vertex.create(Op::Output(*place), vertex.ty(value), &[vertex.operand(value, 0)], None);
            vertex.insert_before(moved, value);
        }
        vertex.remove(value);
    }
}

/// A varying as the fragment shader reads it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Read {
    is_flat: bool,
    channel: Channel,
}

fn read(fragment: &Function, value: Value) -> Option<Read> {
    let (Op::Input(channel) | Op::Interpolate(channel)) = fragment.op(value) else { return None };
    let is_flat = fragment.op(value) == Op::Input(channel);
    (matches!(channel.port, Port::Location(_)) && fragment.is_used(value)).then_some(Read { is_flat, channel })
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
