//! What a driver must provide for a shader, as arrays of plain structs. `docs/abi.md` explains each item.

use crate::options::GcncExportFormat;
use crate::shader::GcncShader;
use crate::{c_string, list};
use gcnc::{DescriptorKind, InputRate, ShaderInfo, UserData, Varying};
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

/// What a driver loads into user SGPRs: a `GCNC_USER_` value.
pub type GcncUserData = u32;
/// The address of the descriptor set whose number is `argument`.
pub const GCNC_USER_DESCRIPTOR_SET: GcncUserData = 0;
/// The address of an array of set addresses, indexed by set number.
pub const GCNC_USER_DESCRIPTOR_SET_TABLE: GcncUserData = 1;
/// The address of the push constants.
pub const GCNC_USER_PUSH_CONSTANTS: GcncUserData = 2;
/// The 32 bits of the push constants at the byte offset `argument`.
pub const GCNC_USER_PUSH_CONSTANT: GcncUserData = 3;
/// The address of the vertex buffer descriptors, one for each attribute.
pub const GCNC_USER_VERTEX_BUFFERS: GcncUserData = 4;
/// The draw's first vertex, or its vertex offset.
pub const GCNC_USER_BASE_VERTEX: GcncUserData = 5;
/// The draw's first instance.
pub const GCNC_USER_BASE_INSTANCE: GcncUserData = 6;
/// The draw's number within a multi-draw.
pub const GCNC_USER_DRAW_INDEX: GcncUserData = 7;
/// The number of work groups along the axis `argument`; 0 is x.
pub const GCNC_USER_GROUP_COUNT: GcncUserData = 8;
/// The address of the sample positions.
pub const GCNC_USER_SAMPLE_POSITIONS: GcncUserData = 9;
/// Words 0 and 1 of the scratch descriptor.
pub const GCNC_USER_SCRATCH_WORDS: GcncUserData = 10;
/// The address of those two words.
pub const GCNC_USER_SCRATCH_POINTER: GcncUserData = 11;
/// The whole scratch descriptor.
pub const GCNC_USER_SCRATCH_DESCRIPTOR: GcncUserData = 12;
/// The low half of the address of PAL's global table.
pub const GCNC_USER_GLOBAL_TABLE: GcncUserData = 13;
/// The address of the kernel arguments. Among them, the push constants lie at `argument`, and HSA's hidden arguments at
/// `second_argument` unless that is `GCNC_NONE`.
pub const GCNC_USER_KERNEL_ARGUMENTS: GcncUserData = 14;
/// The samples that a pixel's first invocation leaves to the others: 0 without sample shading, and 0xAAAA, 0xEEEE, 0xFEFE
/// or 0xFFFE for 2, 4, 8 or 16 invocations a pixel.
pub const GCNC_USER_SAMPLE_SHADING: GcncUserData = 15;

/// One or more user SGPRs with a single meaning. An address takes two, the low half first.
#[repr(C)]
pub struct GcncUserSgprs {
    /// The number of the first register.
    pub first: u32,
    /// How many registers there are.
    pub count: u32,
    /// What they hold.
    pub content: GcncUserData,
    /// A number that some contents have.
    pub argument: u32,
    /// Another such number.
    pub second_argument: u32,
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

#[derive(Default)]
pub(crate) struct Reflection {
    bindings: Vec<GcncBinding>,
    user_sgprs: Vec<GcncUserSgprs>,
    attributes: Vec<GcncVertexAttribute>,
    /// What `attributes` point to.
    format_names: Vec<CString>,
    varyings: Vec<GcncVarying>,
    colors: Vec<GcncColorExport>,
}

impl Reflection {
    pub fn new(info: &ShaderInfo) -> Self {
        let mut lists = Self::default();
        lists.bindings.extend(info.bindings.iter().map(binding));
        lists.user_sgprs.extend(info.user_sgprs.iter().map(user_sgprs));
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

fn user_sgprs(sgprs: &gcnc::UserSgprs) -> GcncUserSgprs {
    let (content, argument, second_argument) = match sgprs.content {
        UserData::DescriptorSet(set) => (GCNC_USER_DESCRIPTOR_SET, set, 0),
        UserData::DescriptorSetTable => (GCNC_USER_DESCRIPTOR_SET_TABLE, 0, 0),
        UserData::PushConstants => (GCNC_USER_PUSH_CONSTANTS, 0, 0),
        UserData::PushConstant(offset) => (GCNC_USER_PUSH_CONSTANT, offset, 0),
        UserData::VertexBuffers => (GCNC_USER_VERTEX_BUFFERS, 0, 0),
        UserData::BaseVertex => (GCNC_USER_BASE_VERTEX, 0, 0),
        UserData::BaseInstance => (GCNC_USER_BASE_INSTANCE, 0, 0),
        UserData::DrawIndex => (GCNC_USER_DRAW_INDEX, 0, 0),
        UserData::GroupCount(axis) => (GCNC_USER_GROUP_COUNT, axis.into(), 0),
        UserData::SamplePositions => (GCNC_USER_SAMPLE_POSITIONS, 0, 0),
        UserData::SampleShading => (GCNC_USER_SAMPLE_SHADING, 0, 0),
        UserData::ScratchWords => (GCNC_USER_SCRATCH_WORDS, 0, 0),
        UserData::ScratchPointer => (GCNC_USER_SCRATCH_POINTER, 0, 0),
        UserData::ScratchDescriptor => (GCNC_USER_SCRATCH_DESCRIPTOR, 0, 0),
        UserData::GlobalTable => (GCNC_USER_GLOBAL_TABLE, 0, 0),
        UserData::KernelArguments { push_constants, hidden } => {
            (GCNC_USER_KERNEL_ARGUMENTS, push_constants, hidden.unwrap_or(GCNC_NONE))
        }
        _ => (GCNC_NONE, 0, 0),
    };
    GcncUserSgprs {
        first: sgprs.first.into(),
        count: sgprs.content.dwords().into(),
        content,
        argument,
        second_argument,
    }
}

fn varying(varying: Varying) -> GcncVarying {
    let (kind, index) = match varying {
        Varying::Location(location) => (GCNC_VARYING_LOCATION, location),
        Varying::Distances(half) => (GCNC_VARYING_DISTANCES, half.into()),
        Varying::CullDistances(half) => (GCNC_VARYING_CULL_DISTANCES, half.into()),
        Varying::Layer => (GCNC_VARYING_LAYER, 0),
        Varying::Viewport => (GCNC_VARYING_VIEWPORT, 0),
        Varying::PrimitiveId => (GCNC_VARYING_PRIMITIVE_ID, 0),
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

/// A vertex shader's `*count` attributes. Entry N is read through the Nth vertex buffer descriptor.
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
