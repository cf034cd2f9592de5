//! Gives the resources of GLSL, HLSL and Slang binding numbers that do not clash, in one stage or in a pair.

use super::declarations::{Declarations, Numbering};
use super::interface::{GlobalVariables, SpirvId};
use super::locations::glsl_name;
use crate::failure::Cause;
use gcnc::{BindingName, HlslRegister, RegisterClass};
use spirv::Decoration;
use std::collections::{BTreeMap, BTreeSet};

/// A buffer, an image or a sampler, or an array of them.
pub struct ShaderResource {
    pub id: SpirvId,
    pub set: u32,
    pub binding: u32,
    name: String,
    class: RegisterClass,
    register: Option<HlslRegister>,
    numbering: Numbering,
}

/// What dxc, glslang and slangc call the buffer that they make of loose uniforms.
const IMPLICIT_BUFFERS: [&str; 4] = ["$Globals", "$Global", "globalParams", "entryPointParams"];

pub fn of_glsl(variables: &GlobalVariables, declarations: &Declarations) -> Vec<ShaderResource> {
    let resources = variables.resources().filter_map(|(variable, class)| {
        let name = glsl_name(variables, variable);
        Some(ShaderResource {
            id: variable.id,
            set: variables.decoration(variable.id, Decoration::DescriptorSet).unwrap_or(0),
            binding: variables.decoration(variable.id, Decoration::Binding)?,
            name: name.to_owned(),
            class,
            register: None,
            numbering: declarations.numbering(name).unwrap_or(Numbering::Binding),
        })
    });
    resources.collect()
}

/// Every compiler makes a register's number the binding, and forgets its class. The type tells that.
pub fn of_hlsl(variables: &GlobalVariables, declarations: &Declarations) -> Vec<ShaderResource> {
    let owners = variables.counter_owners();
    let resources = variables.resources().map(|(variable, class)| {
        let name = if variable.name.is_empty() { glsl_name(variables, variable) } else { &variable.name };
        // slangc's name for a buffer that has a counter.
        let name = name.strip_suffix(".elements").unwrap_or(name);
        let (owner, binding) = (owners.get(&variable.id), variables.decoration(variable.id, Decoration::Binding));
        let is_counter = owner.is_some() || name.ends_with("@count") || name.starts_with("counter.var.");
        // slangc splits a struct of resources into variables such as `material.albedo`.
        let whole = name.split('.').next().unwrap_or(name);
        let numbering = match declarations.numbering(whole) {
            _ if is_counter && declarations.binds_counters && binding.is_some() => Numbering::Binding,
            _ if is_counter || binding.is_none() || IMPLICIT_BUFFERS.contains(&whole) => Numbering::Automatic,
            // A macro may hide the declaration.
            found => found.unwrap_or(Numbering::Register),
        };
        let binding = binding.unwrap_or(0);
        let by_type = (numbering == Numbering::Register).then(|| HlslRegister::new(class, binding));
        let declared = declarations.registers(name);
        // A text may declare a name once for each branch of an `#if`.
        let register = if let [only] = declared { Some(*only) } else { by_type };
        let set = variables.decoration(*owner.unwrap_or(&variable.id), Decoration::DescriptorSet).unwrap_or(0);
        let class = register.map_or(class, |register| register.class);
        ShaderResource { id: variable.id, set, binding, name: name.to_owned(), class, register, numbering }
    });
    resources.collect()
}

/// Renumbers the resources of the stages that are used together. Their numbers stay unless some clash.
pub fn resolve_clashes(resources: &mut [&mut ShaderResource], always_shift: bool) -> Result<(), Cause> {
    if always_shift || clash(resources).is_some() {
        for resource in resources.iter_mut().filter(|resource| resource.numbering == Numbering::Register) {
            resource.binding = HlslRegister::new(resource.class, resource.binding).shifted_binding();
        }
    }
    if let Some((first, second)) = clash(resources) {
        let (names, ShaderResource { set, binding, .. }) = (format!("{:?} and {:?}", first.name, second.name), first);
        return Err(format!("{names} would share set {set}, binding {binding}; give one a [[vk::binding]]").into());
    }
    number_the_rest(resources);
    Ok(())
}

/// Two resources with one binding that Direct3D keeps apart. A texture and a sampler may share one, as in Vulkan.
fn clash<'a>(resources: &'a [&mut ShaderResource]) -> Option<(&'a ShaderResource, &'a ShaderResource)> {
    let group = |resource: &ShaderResource| resource.class.shift();
    let mut registers = BTreeMap::<_, &ShaderResource>::new();
    // Registers first: two resources that both have a `[[vk::binding]]` share it on purpose.
    for numbering in [Numbering::Register, Numbering::Binding] {
        for resource in resources.iter().filter(|resource| resource.numbering == numbering) {
            match registers.get(&(resource.set, resource.binding)) {
                Some(&other) if group(other) != group(resource) => return Some((other, resource)),
                None if numbering == Numbering::Register => {
                    registers.insert((resource.set, resource.binding), resource);
                }
                _ => {}
            }
        }
    }
    None
}

/// A tool numbers each stage alone. Here one name gets one number, and no other name gets that.
fn number_the_rest(resources: &mut [&mut ShaderResource]) {
    let (mut taken, mut numbers) = (BTreeSet::new(), BTreeMap::new());
    for resource in resources.iter().filter(|resource| resource.numbering != Numbering::Automatic) {
        taken.insert((resource.set, resource.binding));
        numbers.insert((resource.set, resource.name.clone()), (resource.binding, resource.numbering));
    }
    resources.sort_by_key(|resource| resource.numbering != Numbering::Automatic);
    let count = resources.partition_point(|resource| resource.numbering == Numbering::Automatic);
    for resource in &resources[..count] {
        let key = (resource.set, resource.name.clone());
        if !numbers.contains_key(&key) && taken.insert((resource.set, resource.binding)) {
            numbers.insert(key, (resource.binding, Numbering::Automatic));
        }
    }
    let mut next_free = BTreeMap::new();
    for resource in &mut resources[..count] {
        (resource.binding, resource.numbering) =
            *numbers.entry((resource.set, resource.name.clone())).or_insert_with(|| {
                let next = next_free.entry(resource.set).or_insert(0);
                while !taken.insert((resource.set, *next)) {
                    *next += 1;
                }
                (*next, Numbering::Automatic)
            });
    }
}

impl ShaderResource {
    /// What a driver or a job can know it by, if its number is not the source's own choice.
    pub fn binding_name(&self) -> Option<BindingName> {
        match (self.register, self.numbering) {
            (Some(register), _) => Some(BindingName::register(self.set, self.binding, register)),
            (None, Numbering::Automatic) => Some(BindingName::variable(self.set, self.binding, &self.name)),
            (None, _) => None,
        }
    }
}
