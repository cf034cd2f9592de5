//! Carries the source's names of bindings and varyings from the options to the IR and to a shader's info.

use crate::{BindingName, DescriptorKind, Error, ErrorKind, RegisterClass, ShaderInfo, VaryingName};
use gcnc_ir::limits::MAX_LOCATIONS;
use gcnc_ir::{IoSlot, Module, Op};
use gcnc_machine::names::Pairing;
use std::collections::BTreeMap;

/// Gives `module` these names in place of its own, unless there are none. One past the last location names nothing.
pub(crate) fn name_varyings(module: &mut Module, names: &[VaryingName]) {
    if !names.is_empty() {
        let has_both_sides = module.stage.has_vertex_inputs();
        let placed = names.iter().filter(|varying| varying.location < MAX_LOCATIONS.into());
        let sorted: BTreeMap<_, _> =
            placed.map(|it| ((it.is_input && has_both_sides, it.location as u8), it)).collect();
        let in_ir = |((is_input, location), varying): (_, &VaryingName)| gcnc_ir::VaryingName {
            location,
            name: varying.name.clone(),
            is_semantic: varying.is_semantic,
            has_location: varying.has_location,
            is_input,
        };
        module.varying_names = sorted.into_iter().map(in_ir).collect();
    }
}

/// The names of a shader's varyings, or of just those that are marked as inputs.
fn varying_names(module: &Module, are_inputs: bool) -> Vec<VaryingName> {
    let of_ir = |varying: &gcnc_ir::VaryingName| {
        let new = if varying.is_semantic { VaryingName::semantic } else { VaryingName::new };
        new(varying.location.into(), varying.name.clone(), varying.has_location)
    };
    module.varying_names.iter().filter(|varying| varying.is_input == are_inputs).map(of_ir).collect()
}

/// Makes each input of `consumer` read the location that `producer` has for it. The names have then done their work.
pub(crate) fn match_varyings(producer: &mut Module, consumer: &mut Module) -> Result<(), Error> {
    let are_marked = consumer.stage.has_vertex_inputs();
    let pairing = Pairing { outputs: &varying_names(producer, false), inputs: &varying_names(consumer, are_marked) };
    let relocate = |slot: &mut IoSlot| match slot {
        IoSlot::Location(location) | IoSlot::Patch(location) => {
            pairing.source((*location).into()).map(|source| *location = source as u8)
        }
        _ => Ok(()),
    };
    let function = consumer.entry_mut();
    for value in function.instructions().collect::<Vec<_>>() {
        let mut op = function.op(value);
        if let Op::Input(channel) | Op::Interpolate(channel) | Op::InputAtVertex(channel, _) | Op::VertexInput(channel) =
            &mut op
            && function.is_used(value)
        {
            relocate(&mut channel.slot).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
            function.set_op(value, op);
        }
    }
    // One without a match is not read, and must not be taken for another that has moved to its place.
    consumer.interface.iter_mut().for_each(|it| it.inputs.retain_mut(|input| relocate(&mut input.slot).is_ok()));
    producer.varying_names.clear();
    consumer.varying_names.retain(|varying| varying.is_input != are_marked);
    Ok(())
}

/// Adds the names to what the `abi` step has found.
pub(crate) fn describe(info: &mut ShaderInfo, module: &Module, bindings: &[BindingName]) {
    info.varying_names = varying_names(module, false);
    // A texture and a sampler may have one binding, and two registers.
    let key =
        |name: &BindingName| (name.set, name.binding, name.register.is_some_and(|it| it.class == RegisterClass::S));
    let names: BTreeMap<_, _> = bindings.iter().map(|name| (key(name), name)).collect();
    for binding in &mut info.bindings {
        let find = |is_sampler| names.get(&(binding.set, binding.binding, is_sampler));
        if let Some(name) = find(binding.kind == DescriptorKind::Sampler).or(find(false)) {
            (binding.register, binding.name) = (name.register, name.name.clone());
        }
    }
}
