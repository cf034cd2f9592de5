//! Mends the locations that a tool has filled in, and names the varyings so that two stages can be matched.

use super::declarations::Declarations;
use super::interface::{GlobalVariable, GlobalVariables, MAX_LOCATIONS};
use super::semantics::{self, Signature};
use super::spirv::SpirvModule;
use gcnc::VaryingName;
use spirv::{Decoration, ExecutionModel, StorageClass};
use std::collections::BTreeSet;

/// Which of the entry point's variables are varyings.
fn varying_classes(variables: &GlobalVariables) -> &'static [StorageClass] {
    use ExecutionModel::*;
    match variables.entry.as_ref().map(|entry| entry.1) {
        Some(Vertex) => &[StorageClass::Output],
        Some(Fragment) => &[StorageClass::Input],
        Some(TessellationControl | TessellationEvaluation | Geometry) => &[StorageClass::Output, StorageClass::Input],
        _ => &[],
    }
}

/// GLSL matches a block by the name of its type, not of its instance.
pub fn glsl_name<'a>(variables: &'a GlobalVariables, variable: &'a GlobalVariable) -> &'a str {
    variables.block_name(variable).unwrap_or(&variable.name)
}

/// glslang fills in locations from 0, even where the source has given them to others. This moves those to free ones.
pub fn of_glsl(module: &mut SpirvModule, variables: &GlobalVariables, declarations: &Declarations) -> Vec<VaryingName> {
    let mut names = Vec::new();
    for class in [StorageClass::Input, StorageClass::Output] {
        let (given, filled): (Vec<_>, Vec<_>) = variables.interface(class).partition(|variable| {
            variable.location.is_none() || !declarations.lacks_location(glsl_name(variables, variable), class)
        });
        let own = |variable: &GlobalVariable| variable.location.unwrap_or(0);
        let locations = |variable, first| variables.parts(variable, first).into_iter().map(|part| part.location);
        let mut taken: BTreeSet<u32> = given.iter().flat_map(|&it| locations(it, own(it))).collect();
        let overlaps = filled.iter().flat_map(|&it| locations(it, own(it))).any(|location| taken.contains(&location));
        let mut placed: Vec<_> = given.iter().map(|&variable| (variable, own(variable), true)).collect();
        for variable in filled {
            let mut first = own(variable);
            if overlaps {
                let count = variables.location_count(variable);
                let is_free = |&first: &u32| taken.range(first..first + count).next().is_none();
                first = (0..MAX_LOCATIONS).find(is_free).unwrap_or(MAX_LOCATIONS);
                taken.extend(first..first + count);
                module.decorate(variable.id, Decoration::Location, first);
            }
            placed.push((variable, first, false));
        }
        // The inputs are marked where they come second.
        let Some(side) = varying_classes(variables).iter().position(|&it| it == class) else { continue };
        for (variable, first, has_location) in placed {
            // A name stands for a location from its first component on.
            if variables.decoration(variable.id, Decoration::Component).unwrap_or(0) == 0 {
                names.extend(variables.parts(variable, first).into_iter().map(|part| {
                    let name = format!("{}{}", glsl_name(variables, variable), part.path);
                    let mut varying = VaryingName::new(part.location, name, has_location);
                    varying.is_input = side == 1;
                    varying
                }));
            }
        }
    }
    names
}

/// Puts each `SV_Target` at its index: slangc numbers members in their order, and glslang gives a whole array one.
pub fn of_hlsl(
    module: &mut SpirvModule,
    variables: &GlobalVariables,
    signature: &Signature,
    declarations: &Declarations,
) -> Vec<VaryingName> {
    // Direct3D wants a tessellation or geometry shader's inputs in the order of the outputs before, so they need no names.
    let varyings = match varying_classes(variables).first() {
        Some(StorageClass::Input) => &signature.inputs,
        Some(_) => &signature.outputs,
        None => return Vec::new(),
    };
    for output in variables.interface(StorageClass::Output) {
        let Some(location) = output.location else { continue };
        let semantic = semantics::first_semantic(variables, output).or(signature.outputs.get(&location).cloned());
        if let Some(semantic) = semantic
            && let Some(target) = semantic.target()
            && !declarations.gives_location(&semantic, location)
            && variables.decoration(output.id, Decoration::Index).is_none()
        {
            module.decorate(output.id, Decoration::Location, target);
        }
    }
    // `[[vk::location]]` on an array or a matrix holds for its later locations too, which have no declaration.
    let mut follower = None;
    let name = |(&location, semantic): (&u32, &semantics::Semantic)| {
        let has_location =
            declarations.gives_location(semantic, location) || follower == Some((location, semantic.clone()));
        follower = has_location.then(|| (location.saturating_add(1), semantic.plus(1)));
        VaryingName::semantic(location, semantic.to_string(), has_location)
    };
    varyings.iter().map(name).collect()
}
