//! Links a stage to the next: forwards the varyings that are constant, drops those that are not read, and packs the rest.

use gcnc_entity::EntityMap;
use gcnc_ir::limits::MAX_LOCATIONS;
use gcnc_ir::{Channel, Function, IoSlot, Module, Op, Order, Shading, Stage, Value};
use std::collections::{BTreeMap, BTreeSet};

const COMPONENTS: usize = 4;

/// The varying that an instruction reads of the stage before.
pub fn input_of(function: &Function, value: Value) -> Option<Channel> {
    match function.op(value) {
        Op::VertexInput(channel) => Some(channel),
        op => op.input().map(|(channel, _)| channel),
    }
    .filter(|_| function.is_used(value))
}

/// The varying that an instruction writes, and its value.
fn output_of(function: &Function, value: Value) -> Option<(Channel, Value)> {
    match function.op(value) {
        Op::Output(channel) | Op::StoreOutput(channel) => Some((channel, *function.operands(value).last()?)),
        _ => None,
    }
}

/// A varying that is constant need not travel. One that is never written is zero.
pub fn forward_constants(producer: &Function, consumer: &mut Module) {
    let mut written = BTreeMap::<Channel, Option<u64>>::new();
    for (channel, value) in producer.instructions().filter_map(|value| output_of(producer, value)) {
        if !producer.is_undefined(value) {
            let known = written.entry(channel).or_insert(producer.constant(value));
            *known = known.filter(|&bits| Some(bits) == producer.constant(value));
        }
    }
    // The rasteriser has its own say in what a fragment shader's other inputs are.
    let is_fragment = consumer.stage == Stage::Fragment;
    let is_plain = |channel: &Channel| !is_fragment || matches!(channel.slot, IoSlot::Location(_));
    let function = consumer.entry_mut();
    let mut constants = EntityMap::<Value, _>::filled(function.value_count(), None);
    for value in function.instructions().collect::<Vec<_>>() {
        let Some(channel) = input_of(function, value).filter(is_plain) else { continue };
        if let Some(bits) = written.get(&channel).copied().unwrap_or(Some(0)) {
            constants[value] = Some(function.create(Op::Const(bits), function.ty(value), &[], None));
        }
    }
    function.rewrite(Order::Entering, |_, slot| constants[slot.value]);
}

/// Drops the outputs that are not `wanted`, unless the shader itself or transform feedback reads them. That leaves dead code.
pub fn drop_outputs(producer: &mut Module, is_wanted: impl Fn(Channel) -> bool) {
    let loaded = |op| if let Op::LoadOutput(channel) = op { Some(channel) } else { None };
    let captured = producer.feedback.outputs.iter().map(|output| output.channel);
    let kept: BTreeSet<Channel> = producer.entry().all_ops().filter_map(loaded).chain(captured).collect();
    let function = producer.entry_mut();
    for value in function.instructions().collect::<Vec<_>>() {
        match output_of(function, value).filter(|&(channel, _)| !is_wanted(channel) && !kept.contains(&channel)) {
            Some(_) if matches!(function.op(value), Op::Output(_)) => function.remove(value),
            // Later accesses name a store as the last change of the outputs, so it stays, with nothing to store.
            Some((_, stored)) => {
                let nothing = function.create(Op::Undef, function.ty(stored), &[], None);
                function.set_operand(value, 1, nothing);
            }
            None => {}
        }
    }
}

/// Moves a fragment shader's inputs together. Gives each output that it reads, with the channel where it now reads it.
/// The shader must have no dead code.
pub fn pack_inputs(fragment: &mut Function) -> Vec<(Channel, Channel)> {
    let read =
        |value| fragment.op(value).input().filter(|_| fragment.is_used(value)).map(|(it, shading)| (shading, it));
    let inputs: Vec<(Value, (Shading, Channel))> =
        fragment.instructions().filter_map(|value| Some((value, read(value)?))).collect();
    let mut places: BTreeMap<_, _> = inputs.iter().map(|&(_, read)| (read, read.1)).collect();
    let mut packed = places.clone();
    // A location has one shading as a whole, so each shading starts a new one.
    let (mut next, mut current) = (0usize, Shading::Smooth);
    for (&(shading, _), place) in packed.iter_mut().filter(|(read, _)| matches!(read.1.slot, IoSlot::Location(_))) {
        if std::mem::replace(&mut current, shading) != shading {
            next = next.next_multiple_of(COMPONENTS);
        }
        *place = IoSlot::Location((next / COMPONENTS) as u8).channel((next % COMPONENTS) as u8);
        next += 1;
    }
    // What is read with several shadings may not fit once packed, and then stays where it is.
    if next <= COMPONENTS * usize::from(MAX_LOCATIONS) {
        places = packed;
    }
    for (value, read) in inputs {
        let mut op = fragment.op(value);
        if let Op::Input(channel) | Op::Interpolate(channel) | Op::InputAtVertex(channel, _) = &mut op {
            *channel = places[&read];
        }
        fragment.set_op(value, op);
    }
    places.into_iter().map(|((_, output), place)| (output, place)).collect()
}
