//! Joins the declarations of the shaders that share a program.

use crate::error::Error;
use gcnc_ir::{FloatControls, Function, LocationId, Module, Op, ResourceId, Value};

/// Gives `out` the declarations of `shaders`, and the stage of `last`. Returns the buffers of its old entry point, and if
/// there are two shaders, a copy of the second that names things by their new numbers.
pub fn declarations(
    shaders: [Option<&Module>; 2],
    last: &Module,
    out: &mut Module,
) -> Result<(Function, Option<Module>), Error> {
    let mut functions = std::mem::take(&mut out.functions);
    functions.resize(1, Function::default());
    let Module { stage, subgroup_size, float_controls, tessellation, geometry, .. } = *last;
    *out = Module { stage, subgroup_size, float_controls, tessellation, geometry, functions, ..Module::default() };
    out.varying_names.extend(last.varying_names.iter().filter(|varying| !varying.is_input).cloned());
    let mut rebased = None;
    if let [Some(first), Some(second)] = shaders {
        out.float_controls = joint_controls(first, second)?;
        rebased = Some(rebase(second.clone(), first));
    }
    for shader in [shaders[0], rebased.as_ref().or(shaders[1])].into_iter().flatten() {
        shader.resources.values().iter().for_each(|&resource| _ = out.resources.push(resource));
        out.table_words.extend(&shader.table_words);
        out.files.extend_from_slice(&shader.files);
        out.locations.extend(&shader.locations);
        out.push_constant_bytes = out.push_constant_bytes.max(shader.push_constant_bytes);
    }
    Ok((std::mem::take(out.entry_mut()), rebased))
}

/// Moves the numbers of a shader's resources, tables, files and locations behind those of `first`.
fn rebase(mut shader: Module, first: &Module) -> Module {
    shader.locations.iter_mut().for_each(|location| location.file += first.files.len() as u32);
    let function = shader.entry_mut();
    for value in (1..function.value_count()).map(Value::new) {
        match function.op(value) {
            Op::Resource(id) => {
                function.set_op(value, Op::Resource(ResourceId::new(id.index() + first.resources.len())))
            }
            Op::Table { start, len } => {
                function.set_op(value, Op::Table { start: start + first.table_words.len() as u32, len })
            }
            _ => {}
        }
        if function.location(value) != LocationId::default() {
            function.set_location(value, LocationId::new(function.location(value).index() + first.locations.len()));
        }
    }
    shader
}

/// A program has one float mode. By default a shader lets f32 denormals be kept or flushed, so there the other decides.
fn joint_controls(first: &Module, second: &Module) -> Result<FloatControls, Error> {
    const DENORMALS_32: FloatControls = FloatControls::KEEP_DENORMALS_32.union(FloatControls::FLUSH_DENORMALS_32);
    let [a, b] = [first.float_controls, second.float_controls];
    let stricter_decides = DENORMALS_32 | FloatControls::PRECISE | FloatControls::FUSE_ONLY;
    if (a | b).contains(DENORMALS_32) || !(a ^ b).difference(stricter_decides).is_empty() {
        let [first, second] = [first.stage.name(), second.stage.name()];
        return Err(Error::Unsupported(format!(
            "the {first} and the {second} shader share a program on this chip, but differ in rounding or denormals"
        )));
    }
    Ok(a | b)
}
