//! What a shader's source calls its bindings, varyings and parameters. `docs/languages.md` explains their use.

use crate::error::GcncError;
use crate::options::{GcncOptions, change, text};
use crate::shader::GcncShader;
use crate::{c_string, list};
use gcnc::{BindingName, ParameterType, ShaderInfo, VaryingName};
use std::ffi::{CString, c_char};
use std::ptr;

/// What the source calls a binding.
#[repr(C)]
pub struct GcncBindingName {
    /// Its register of HLSL, such as "t0", or NULL.
    pub hlsl_register: *const c_char,
    /// Its name if the source leaves its number to the compiler, or NULL.
    pub name: *const c_char,
}

/// What the source calls the varying at a location.
#[repr(C)]
pub struct GcncVaryingName {
    /// The location that it has in this shader.
    pub location: u32,
    /// It differs for each location, as in `colors[1]` or `TEXCOORD3`.
    pub name: *const c_char,
    /// Whether the name is a semantic of HLSL.
    pub is_semantic: bool,
    /// Whether the source gives the location.
    pub has_location: bool,
}

/// A parameter of a kernel.
#[repr(C)]
pub struct GcncParameter {
    /// Its name; empty if it has none.
    pub name: *const c_char,
    /// Where it lies within the push constants, in bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Whether it is the address of device memory.
    pub is_address: bool,
    /// Whether it is a float. Otherwise it is an integer or an address.
    pub is_float: bool,
}

pub(crate) struct Names {
    bindings: Vec<GcncBindingName>,
    varyings: Vec<GcncVaryingName>,
    parameters: Vec<GcncParameter>,
    /// What the others point to.
    _texts: Vec<CString>,
}

impl Names {
    pub fn new(info: &ShaderInfo) -> Self {
        let mut texts = Vec::new();
        let mut keep = |text: &str| texts.push_mut(c_string(text)).as_ptr();
        let bindings = Vec::from_iter(info.bindings.iter().map(|binding| GcncBindingName {
            hlsl_register: binding.register.map_or(ptr::null(), |register| keep(&register.to_string())),
            name: binding.name.as_deref().map_or(ptr::null(), &mut keep),
        }));
        let varyings = Vec::from_iter(info.varying_names.iter().map(|varying| GcncVaryingName {
            location: varying.location,
            name: keep(&varying.name),
            is_semantic: varying.is_semantic,
            has_location: varying.has_location,
        }));
        let parameters = Vec::from_iter(info.parameters.iter().map(|parameter| GcncParameter {
            name: keep(&parameter.name),
            offset: parameter.offset,
            size: parameter.ty.bytes(),
            is_address: parameter.ty == ParameterType::Address,
            is_float: matches!(parameter.ty, ParameterType::F16 | ParameterType::F32 | ParameterType::F64),
        }));
        Self { bindings, varyings, parameters, _texts: texts }
    }
}

/// Says that a binding is this register of HLSL, such as "t0". It changes the reflection, not the code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_name_register(
    options: Option<&mut GcncOptions>,
    set: u32,
    binding: u32,
    hlsl_register: *const c_char,
) {
    change(options, |options| {
        let register = unsafe { text(hlsl_register, "register") }?.parse().map_err(GcncError::of_options)?;
        options.binding_names.push(BindingName::register(set, binding, register));
        Ok(())
    });
}

/// Names a binding whose source gives it no number. It changes the reflection, not the code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_name_binding(
    options: Option<&mut GcncOptions>,
    set: u32,
    binding: u32,
    name: *const c_char,
) {
    change(options, |options| {
        options.binding_names.push(BindingName::variable(set, binding, unsafe { text(name, "name") }?));
        Ok(())
    });
}

/// Names the varying at a location, so that stages are matched by name unless both sources give the location.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_name_varying(
    options: Option<&mut GcncOptions>,
    location: u32,
    name: *const c_char,
    is_semantic: bool,
    has_location: bool,
) {
    change(options, |options| {
        let new = if is_semantic { VaryingName::semantic } else { VaryingName::new };
        options.varying_names.push(new(location, unsafe { text(name, "name") }?, has_location));
        Ok(())
    });
}

/// The same for an input of a tessellation or geometry shader, whose outputs `gcnc_options_name_varying` names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_name_input(
    options: Option<&mut GcncOptions>,
    location: u32,
    name: *const c_char,
    is_semantic: bool,
    has_location: bool,
) {
    let Some(options) = options else { return };
    unsafe { gcnc_options_name_varying(Some(options), location, name, is_semantic, has_location) };
    options.0.iter_mut().filter_map(|options| options.varying_names.last_mut()).for_each(|named| named.is_input = true);
}

/// What the source calls each of the `*count` entries of `gcnc_shader_bindings`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_binding_names(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncBindingName {
    unsafe { list(shader.map(|shader| &shader.names.bindings[..]), count) }
}

/// The `*count` varyings that have names. `gcnc_shader_interpolant_control` matches by them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_varying_names(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncVaryingName {
    unsafe { list(shader.map(|shader| &shader.names.varyings[..]), count) }
}

/// A kernel's `*count` parameters, in their order, used or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_parameters(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncParameter {
    unsafe { list(shader.map(|shader| &shader.names.parameters[..]), count) }
}
