//! What user SGPRs hold, as numbers for C.

use crate::reflection::GCNC_NONE;
use gcnc::{ShaderInfo, UserData};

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

pub(crate) fn user_sgprs(
    info: &ShaderInfo,
    &gcnc::UserSgprs { first, content, .. }: &gcnc::UserSgprs,
) -> GcncUserSgprs {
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
