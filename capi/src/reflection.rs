//! What a driver must provide for a shader, as arrays of plain structs. `docs/abi.md` explains each item.

use crate::options::GcncExportFormat;
use crate::shader::GcncShader;
use crate::{c_string, list};
use gcnc::{DescriptorKind, InputRate, Shader, ShaderInfo, UserData, Varying};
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
/// The number of the view that is drawn.
pub const GCNC_USER_VIEW_INDEX: GcncUserData = 16;
/// The address of the table of rings, which starts with words 0 and 1 of the scratch descriptor.
pub const GCNC_USER_RING_TABLE: GcncUserData = 17;
/// The address of four buffer descriptors for transform feedback.
pub const GCNC_USER_FEEDBACK_BUFFERS: GcncUserData = 18;
/// The address of the counters of transform feedback, on gfx12.
pub const GCNC_USER_FEEDBACK_COUNTERS: GcncUserData = 19;
/// The address of the table that holds what has no room in registers.
pub const GCNC_USER_TABLE: GcncUserData = 20;
/// The address of the heap whose number is `argument`.
pub const GCNC_USER_HEAP: GcncUserData = 21;
/// The bytes to add to the address of the dynamic buffer whose number is `argument`.
pub const GCNC_USER_DYNAMIC_OFFSET: GcncUserData = 22;
/// The descriptor of the buffer or texel buffer in set `argument`, at binding `second_argument`.
pub const GCNC_USER_BUFFER: GcncUserData = 23;
/// The same of an image.
pub const GCNC_USER_IMAGE: GcncUserData = 24;
/// The same of a sampler.
pub const GCNC_USER_SAMPLER: GcncUserData = 25;
/// The address of the code that a prolog, or a fragment shader with an epilog, goes on to.
pub const GCNC_USER_NEXT_PART: GcncUserData = 26;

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

/// What a `GCNC_USER_` value stands for, with these arguments.
pub(crate) fn user_data(content: GcncUserData, argument: u32, second_argument: u32) -> Option<UserData> {
    let (set, binding) = (argument, second_argument);
    Some(match content {
        GCNC_USER_DESCRIPTOR_SET => UserData::DescriptorSet(set),
        GCNC_USER_DESCRIPTOR_SET_TABLE => UserData::DescriptorSetTable,
        GCNC_USER_PUSH_CONSTANTS => UserData::PushConstants,
        GCNC_USER_PUSH_CONSTANT => UserData::PushConstant(argument),
        GCNC_USER_VERTEX_BUFFERS => UserData::VertexBuffers,
        GCNC_USER_BASE_VERTEX => UserData::BaseVertex,
        GCNC_USER_BASE_INSTANCE => UserData::BaseInstance,
        GCNC_USER_DRAW_INDEX => UserData::DrawIndex,
        GCNC_USER_GROUP_COUNT => UserData::GroupCount(argument.try_into().ok()?),
        GCNC_USER_SAMPLE_POSITIONS => UserData::SamplePositions,
        GCNC_USER_SCRATCH_WORDS => UserData::ScratchWords,
        GCNC_USER_SCRATCH_POINTER => UserData::ScratchPointer,
        GCNC_USER_SCRATCH_DESCRIPTOR => UserData::ScratchDescriptor,
        GCNC_USER_GLOBAL_TABLE => UserData::GlobalTable,
        GCNC_USER_KERNEL_ARGUMENTS => {
            let hidden = Some(second_argument).filter(|&offset| offset != GCNC_NONE);
            UserData::KernelArguments { push_constants: argument, hidden }
        }
        GCNC_USER_SAMPLE_SHADING => UserData::SampleShading,
        GCNC_USER_VIEW_INDEX => UserData::ViewIndex,
        GCNC_USER_RING_TABLE => UserData::RingTable,
        GCNC_USER_FEEDBACK_BUFFERS => UserData::FeedbackBuffers,
        GCNC_USER_FEEDBACK_COUNTERS => UserData::FeedbackCounters,
        GCNC_USER_TABLE => UserData::UserTable,
        GCNC_USER_HEAP => UserData::Heap(argument.try_into().ok()?),
        GCNC_USER_DYNAMIC_OFFSET => UserData::DynamicOffset(argument),
        GCNC_USER_BUFFER => UserData::Buffer { set, binding },
        GCNC_USER_IMAGE => UserData::Image { set, binding },
        GCNC_USER_SAMPLER => UserData::Sampler { set, binding },
        GCNC_USER_NEXT_PART => UserData::NextPart,
        _ => return None,
    })
}

fn user_sgprs(info: &ShaderInfo, &gcnc::UserSgprs { first, content, .. }: &gcnc::UserSgprs) -> GcncUserSgprs {
    let (argument, second_argument) = match content {
        UserData::DescriptorSet(number) | UserData::PushConstant(number) | UserData::DynamicOffset(number) => {
            (number, 0)
        }
        UserData::GroupCount(number) | UserData::Heap(number) => (number.into(), 0),
        UserData::Buffer { set, binding } | UserData::Image { set, binding } | UserData::Sampler { set, binding } => {
            (set, binding)
        }
        UserData::KernelArguments { push_constants, hidden } => (push_constants, hidden.unwrap_or(GCNC_NONE)),
        _ => (0, 0),
    };
    let known = (0..=GCNC_USER_NEXT_PART).find(|&number| user_data(number, argument, second_argument) == Some(content));
    let (first, count) = (first.into(), info.dwords_of(content).into());
    GcncUserSgprs { first, count, content: known.unwrap_or(GCNC_NONE), argument, second_argument }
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
