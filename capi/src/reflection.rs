//! What a driver must provide for a shader, as arrays of plain structs. `docs/abi.md` explains each item.

use crate::options::GcncExportFormat;
use crate::shader::GcncShader;
use crate::user_data::{GcncUserSgprs, user_sgprs};
use crate::{c_string, list};
use gcnc::{DescriptorKind, InputRate, Shader, Varying};
use std::ffi::{CString, c_char};

/// Stands for a kind that this header has no name for, and for an offset that is missing.
pub const GCNC_NONE: u32 = 0xFFFF_FFFF;

/// What a descriptor describes: a `GCNC_DESCRIPTOR_` value.
pub type GcncDescriptorKind = u32;
/// A buffer that is only read.
pub const GCNC_DESCRIPTOR_UNIFORM_BUFFER: GcncDescriptorKind = 0;
/// A buffer that may be written.
pub const GCNC_DESCRIPTOR_STORAGE_BUFFER: GcncDescriptorKind = 1;
/// A buffer with a format that is only read.
pub const GCNC_DESCRIPTOR_UNIFORM_TEXEL_BUFFER: GcncDescriptorKind = 2;
/// A buffer with a format that may be written.
pub const GCNC_DESCRIPTOR_STORAGE_TEXEL_BUFFER: GcncDescriptorKind = 3;
/// An image that is sampled or fetched.
pub const GCNC_DESCRIPTOR_SAMPLED_IMAGE: GcncDescriptorKind = 4;
/// One level of an image, which may be written.
pub const GCNC_DESCRIPTOR_STORAGE_IMAGE: GcncDescriptorKind = 5;
/// A sampler.
pub const GCNC_DESCRIPTOR_SAMPLER: GcncDescriptorKind = 6;

/// A descriptor, or an array of them. A combined image and sampler is two, with one binding number.
#[repr(C)]
pub struct GcncBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
    /// What it describes.
    pub kind: GcncDescriptorKind,
    /// The number of array elements that there is room for.
    pub count: u32,
    /// Where the first element lies in the set, in bytes.
    pub offset: u32,
    /// The distance between elements, in bytes.
    pub stride: u32,
    /// Whether the shader may write to the resource.
    pub written: bool,
}

/// A vertex attribute that is fetched.
#[repr(C)]
pub struct GcncVertexAttribute {
    /// The input's location.
    pub location: u32,
    /// The distance between its elements, in bytes.
    pub stride: u32,
    /// Vulkan's name for its format, in lower case.
    pub format: *const c_char,
    /// Whether the instance indexes it, rather than the vertex.
    pub per_instance: bool,
}

/// What passes from a vertex shader to a fragment shader: a `GCNC_VARYING_` value.
pub type GcncVaryingKind = u32;
/// The four components at the location `index`.
pub const GCNC_VARYING_LOCATION: GcncVaryingKind = 0;
/// Clip and cull distances: the first four for `index` 0, the rest for 1.
pub const GCNC_VARYING_DISTANCES: GcncVaryingKind = 1;
/// The layer.
pub const GCNC_VARYING_LAYER: GcncVaryingKind = 2;
/// The viewport index.
pub const GCNC_VARYING_VIEWPORT: GcncVaryingKind = 3;
/// The primitive's number.
pub const GCNC_VARYING_PRIMITIVE_ID: GcncVaryingKind = 4;
/// The position within a point.
pub const GCNC_VARYING_POINT_COORD: GcncVaryingKind = 5;
/// Cull distances alone: the first four for `index` 0, the rest for 1.
pub const GCNC_VARYING_CULL_DISTANCES: GcncVaryingKind = 6;
/// The position, by which a fragment shader tells its primitive's vertices apart.
pub const GCNC_VARYING_POSITION: GcncVaryingKind = 7;

/// A vertex shader's parameter export, or a fragment shader's interpolant.
#[repr(C)]
pub struct GcncVarying {
    /// What it carries.
    pub kind: GcncVaryingKind,
    /// A number that some kinds have.
    pub index: u32,
    /// Whether a fragment shader reads it without interpolation.
    pub flat: bool,
    /// Whether a fragment shader reads each vertex's value. `flat` is set too.
    pub per_vertex: bool,
}

/// A fragment shader's colour export.
#[repr(C)]
pub struct GcncColorExport {
    /// The output's location.
    pub location: u32,
    /// The output's index: 1 for the second source of dual-source blending.
    pub index: u32,
    /// How its channels are exported.
    pub format: GcncExportFormat,
}

/// An attribute from a prolog, or a colour for an epilog, in four VGPRs.
#[repr(C)]
pub struct GcncPassedVector {
    /// Its location.
    pub location: u32,
    /// 1 for the second colour of dual-source blending.
    pub index: u32,
    /// The VGPR of its first component.
    pub first_vgpr: u32,
    /// A bit for each component that is read or written.
    pub components: u32,
    /// Whether an attribute is read as integers, or as 64-bit numbers.
    pub is_integer: bool,
}

/// A buffer that transform feedback writes.
#[repr(C)]
pub struct GcncFeedbackBuffer {
    /// Its number, below 4.
    pub buffer: u32,
    /// The stream whose vertices it gets.
    pub stream: u32,
    /// The bytes from one vertex to the next.
    pub stride: u32,
}

/// A register, and what to write to it.
#[repr(C)]
pub struct GcncRegister {
    /// Its byte address.
    pub address: u32,
    /// Its value.
    pub value: u32,
}

pub(crate) fn registers(list: Vec<(u32, u32)>) -> Vec<GcncRegister> {
    list.into_iter().map(|(address, value)| GcncRegister { address, value }).collect()
}

#[derive(Default)]
pub(crate) struct Reflection {
    registers: Vec<GcncRegister>,
    user_table: Vec<GcncUserSgprs>,
    passed: Vec<GcncPassedVector>,
    feedback: Vec<GcncFeedbackBuffer>,
    bindings: Vec<GcncBinding>,
    user_sgprs: Vec<GcncUserSgprs>,
    attributes: Vec<GcncVertexAttribute>,
    /// What `attributes` point to.
    format_names: Vec<CString>,
    varyings: Vec<GcncVarying>,
    colors: Vec<GcncColorExport>,
}

impl Reflection {
    pub fn new(shader: &Shader) -> Self {
        let (mut lists, info) =
            (Self { registers: registers(shader.register_list()), ..Self::default() }, shader.info());
        lists.bindings.extend(info.bindings.iter().map(binding));
        lists.user_sgprs.extend(info.user_sgprs.iter().map(|place| user_sgprs(info, place)));
        lists.user_table.extend(info.user_table.iter().map(|place| user_sgprs(info, place)));
        let from_prolog = info.vertex.iter().flat_map(|vertex| &vertex.prolog).flat_map(|prolog| &prolog.attributes);
        let for_epilog = info.pixel.iter().flat_map(|pixel| &pixel.epilog).flatten();
        lists.passed.extend(from_prolog.chain(for_epilog).map(|vector| GcncPassedVector {
            location: vector.location,
            index: vector.index,
            first_vgpr: vector.first_vgpr.into(),
            components: vector.components.into(),
            is_integer: vector.is_integer,
        }));
        lists.feedback.extend(info.program.iter().flat_map(|program| &program.feedback).map(|it| GcncFeedbackBuffer {
            buffer: it.buffer.into(),
            stream: it.stream.into(),
            stride: it.stride,
        }));
        if let Some(vertex) = &info.vertex {
            lists.format_names.extend(vertex.attributes.iter().map(|attribute| c_string(attribute.format.name())));
            lists.attributes.extend(vertex.attributes.iter().zip(&lists.format_names).map(|(attribute, name)| {
                let (location, stride) = (attribute.location, attribute.stride);
                let per_instance = attribute.rate == InputRate::Instance;
                GcncVertexAttribute { location, stride, format: name.as_ptr(), per_instance }
            }));
            lists.varyings.extend(vertex.parameters.iter().map(|&parameter| varying(parameter)));
        }
        if let Some(pixel) = &info.pixel {
            lists.varyings.extend(pixel.interpolants.iter().map(|input| GcncVarying {
                flat: input.flat,
                per_vertex: input.per_vertex,
                ..varying(input.varying)
            }));
            lists.colors.extend(pixel.colors.iter().map(|color| GcncColorExport {
                location: color.location,
                index: color.index,
                format: color.format as u32,
            }));
        }
        lists
    }
}

fn binding(&gcnc::Binding { set, binding, kind, count, offset, stride, written, .. }: &gcnc::Binding) -> GcncBinding {
    let kind = match kind {
        DescriptorKind::UniformBuffer => GCNC_DESCRIPTOR_UNIFORM_BUFFER,
        DescriptorKind::StorageBuffer => GCNC_DESCRIPTOR_STORAGE_BUFFER,
        DescriptorKind::UniformTexelBuffer => GCNC_DESCRIPTOR_UNIFORM_TEXEL_BUFFER,
        DescriptorKind::StorageTexelBuffer => GCNC_DESCRIPTOR_STORAGE_TEXEL_BUFFER,
        DescriptorKind::SampledImage => GCNC_DESCRIPTOR_SAMPLED_IMAGE,
        DescriptorKind::StorageImage => GCNC_DESCRIPTOR_STORAGE_IMAGE,
        DescriptorKind::Sampler => GCNC_DESCRIPTOR_SAMPLER,
        _ => GCNC_NONE,
    };
    GcncBinding { set, binding, kind, count, offset, stride, written }
}

fn varying(varying: Varying) -> GcncVarying {
    let (kind, index) = match varying {
        Varying::Location(location) => (GCNC_VARYING_LOCATION, location),
        Varying::Distances(half) => (GCNC_VARYING_DISTANCES, half.into()),
        Varying::CullDistances(half) => (GCNC_VARYING_CULL_DISTANCES, half.into()),
        Varying::Layer => (GCNC_VARYING_LAYER, 0),
        Varying::Viewport => (GCNC_VARYING_VIEWPORT, 0),
        Varying::PrimitiveId => (GCNC_VARYING_PRIMITIVE_ID, 0),
        Varying::Position => (GCNC_VARYING_POSITION, 0),
        Varying::PointCoord => (GCNC_VARYING_POINT_COORD, 0),
        _ => (GCNC_NONE, 0),
    };
    GcncVarying { kind, index, flat: false, per_vertex: false }
}

/// The `*count` descriptors that the shader reads, by ascending set and binding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_bindings(shader: Option<&GcncShader>, count: *mut usize) -> *const GcncBinding {
    unsafe { list(shader.map(|shader| &shader.reflection.bindings[..]), count) }
}

/// The `*count` things to load into the user SGPRs, in ascending order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_user_sgprs(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncUserSgprs {
    unsafe { list(shader.map(|shader| &shader.reflection.user_sgprs[..]), count) }
}

/// A vertex shader's `*count` attributes. Entry N is read through the Nth vertex buffer descriptor, or its binding's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_attributes(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncVertexAttribute {
    unsafe { list(shader.map(|shader| &shader.reflection.attributes[..]), count) }
}

/// A vertex shader's `*count` parameter exports, or a fragment shader's interpolants, in the hardware's order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_varyings(shader: Option<&GcncShader>, count: *mut usize) -> *const GcncVarying {
    unsafe { list(shader.map(|shader| &shader.reflection.varyings[..]), count) }
}

/// A fragment shader's `*count` colour exports. Entry N is `mrtN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_colors(shader: Option<&GcncShader>, count: *mut usize) -> *const GcncColorExport {
    unsafe { list(shader.map(|shader| &shader.reflection.colors[..]), count) }
}

/// The `*count` things that it reads of the user table, where `first` and `count` are in words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_user_table(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncUserSgprs {
    unsafe { list(shader.map(|shader| &shader.reflection.user_table[..]), count) }
}

/// The `*count` registers that the shader decides by itself, by ascending address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_registers(shader: Option<&GcncShader>, count: *mut usize) -> *const GcncRegister {
    unsafe { list(shader.map(|shader| &shader.reflection.registers[..]), count) }
}

/// The `*count` attributes that it takes from a prolog, or the colours that it leaves for an epilog.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_passed_vectors(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncPassedVector {
    unsafe { list(shader.map(|shader| &shader.reflection.passed[..]), count) }
}

/// The `*count` buffers that its transform feedback writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_feedback_buffers(
    shader: Option<&GcncShader>,
    count: *mut usize,
) -> *const GcncFeedbackBuffer {
    unsafe { list(shader.map(|shader| &shader.reflection.feedback[..]), count) }
}
