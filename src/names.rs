//! Carries the source's names of bindings and varyings from the options to the IR and to a shader's info.

use crate::{BindingName, DescriptorKind, Error, ErrorKind, RegisterClass, ShaderInfo, VaryingName};
use gcnc_ir::limits::MAX_LOCATIONS;
use gcnc_ir::{IoSlot, Module, Op};
use gcnc_machine::names::Pairing;
use std::collections::BTreeMap;

/// Gives `module` these names in place of its own, unless there are none. One past the last location names nothing.
pub(crate) fn name_varyings(module: &mut Module, names: &[VaryingName]) {
    if !names.is_empty() {
        let by_location: BTreeMap<_, _> = names.iter().map(|varying| (varying.location, varying)).collect();
        let in_ir = |(&location, varying): (&u32, &&VaryingName)| gcnc_ir::VaryingName {
            location: location as u8,
            name: varying.name.clone(),
            is_semantic: varying.is_semantic,
            has_location: varying.has_location,
        };
        module.varying_names = by_location.range(..u32::from(MAX_LOCATIONS)).map(in_ir).collect();
    }
}

fn varying_names(module: &Module) -> Vec<VaryingName> {
    let of_ir = |varying: &gcnc_ir::VaryingName| {
        let new = if varying.is_semantic { VaryingName::semantic } else { VaryingName::new };
        new(varying.location.into(), varying.name.clone(), varying.has_location)
    };
    module.varying_names.iter().map(of_ir).collect()
}

/// Makes each input of `fragment` read the location that `vertex` has for it. The names have then done their work.
pub(crate) fn match_varyings(vertex: &mut Module, fragment: &mut Module) -> Result<(), Error> {
    if (vertex.stage, fragment.stage) != (gcnc_ir::Stage::Vertex, gcnc_ir::Stage::Fragment) {
        return Ok(());
    }
    let pairing = Pairing { outputs: &varying_names(vertex), inputs: &varying_names(fragment) };
    let function = fragment.entry_mut();
    for value in function.instructions().collect::<Vec<_>>() {
        let mut op = function.op(value);
        if let Op::Input(channel) | Op::Interpolate(channel) | Op::InputAtVertex(channel, _) = &mut op
            && let IoSlot::Location(location) = &mut channel.slot
            && function.is_used(value)
        {
            let source = pairing.source((*location).into()).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
            *location = source as u8;
            function.set_op(value, op);
        }
    }
    vertex.varying_names.clear();
    fragment.varying_names.clear();
    Ok(())
}

/// Adds the names to what selection has found.
pub(crate) fn describe(info: &mut ShaderInfo, module: &Module, bindings: &[BindingName]) {
    info.varying_names = varying_names(module);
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
