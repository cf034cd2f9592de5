//! What a driver hands to a wave in its user SGPRs, or in a table behind them.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The most user SGPRs that every chip loads for every stage.
pub const MAX_USER_SGPRS: u8 = 16;

/// One or more user SGPRs, or words of the user table, with a single meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserSgprs {
    /// The number of the first user data register, or word.
    /// [`HardwareStage::first_user_sgpr`](super::HardwareStage::first_user_sgpr) says which SGPR gets register 0.
    pub first: u8,
    /// What they hold.
    pub content: UserData,
}

impl UserSgprs {
    /// `content`, from number `first` on.
    pub fn new(first: u8, content: UserData) -> Self {
        Self { first, content }
    }
}

/// What a driver loads into user SGPRs. An address takes two, the low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UserData {
    /// Words 0 and 1 of the scratch descriptor (mesa3d, compute).
    ScratchWords,
    /// The address of words 0 and 1 of the scratch descriptor (mesa3d, graphics).
    ScratchPointer,
    /// The low half of the address of PAL's global table, which holds the scratch descriptor and the rings (amdpal).
    GlobalTable,
    /// The whole scratch descriptor (amdhsa).
    ScratchDescriptor,
    /// The address of the kernel arguments (amdhsa). [`Binding::offset`](super::Binding::offset) then counts from there.
    KernelArguments {
        /// Where the push constants lie among them.
        push_constants: u32,
        /// Where HSA's hidden arguments start, if the shader reads any.
        hidden: Option<u32>,
    },
    /// The address of the descriptor set with this number.
    DescriptorSet(u32),
    /// The address of an array of set addresses, indexed by set number.
    DescriptorSetTable,
    /// The address of the push constants.
    PushConstants,
    /// The 32 bits of the push constants at this byte offset.
    PushConstant(u32),
    /// The address of the vertex buffer descriptors, one for each attribute or for each of their bindings.
    VertexBuffers,
    /// The draw's first vertex, or its vertex offset.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's number within a multi-draw.
    DrawIndex,
    /// The number of work groups along this axis (0 is x).
    GroupCount(u8),
    /// The address of the sample positions: for each sample two floats, x and y, within 0 to 1. It has room for 16.
    SamplePositions,
    /// The samples that a pixel's first invocation leaves to the others: 0 without sample shading, and `0xAAAA`,
    /// `0xEEEE`, `0xFEFE` or `0xFFFE` for 2, 4, 8 or 16 invocations a pixel.
    SampleShading,
    /// The number of the view that is drawn; 0 without multiview.
    ViewIndex,
    /// The address of the table of [rings](super::Ring), which starts with words 0 and 1 of the scratch descriptor (mesa3d).
    RingTable,
    /// The address of four buffer descriptors for transform feedback, by the buffers' numbers.
    FeedbackBuffers,
    /// The address of the counters that transform feedback keeps in memory, on gfx12.
    FeedbackCounters,
    /// The address of the table that holds what has no room in registers.
    UserTable,
    /// The address of the heap of descriptors with this number.
    Heap(u8),
    /// The bytes that are added to the address of the dynamic buffer with this number.
    DynamicOffset(u32),
    /// The descriptor of a binding's buffer or texel buffer itself.
    #[allow(missing_docs)]
    Buffer { set: u32, binding: u32 },
    /// The same of its image.
    #[allow(missing_docs)]
    Image { set: u32, binding: u32 },
    /// The same of its sampler.
    #[allow(missing_docs)]
    Sampler { set: u32, binding: u32 },
    /// The address of the code that a prolog, or a fragment shader with an epilog, goes on to.
    NextPart,
}

impl UserData {
    /// How many registers it takes, if addresses have 64 bits.
    pub fn dwords(self) -> u8 {
        match self {
            Self::Image { .. } => 8,
            Self::ScratchDescriptor | Self::Buffer { .. } | Self::Sampler { .. } => 4,
            Self::GlobalTable
            | Self::PushConstant(_)
            | Self::DynamicOffset(_)
            | Self::BaseVertex
            | Self::BaseInstance
            | Self::DrawIndex
            | Self::SampleShading
            | Self::ViewIndex
            | Self::GroupCount(_) => 1,
            _ => 2,
        }
    }

    /// The same where `address_high` may be the high half of all addresses but those of scratch, rings and counters.
    pub fn dwords_with(self, address_high: Option<u32>) -> u8 {
        let is_whole =
            self.describes_scratch() || matches!(self, Self::FeedbackCounters | Self::KernelArguments { .. });
        if address_high.is_some() && self.dwords() == 2 && !is_whole { 1 } else { self.dwords() }
    }

    /// Whether scratch is found through it. That happens before any table can be read.
    #[doc(hidden)]
    pub fn describes_scratch(self) -> bool {
        use UserData::*;
        matches!(self, ScratchWords | ScratchPointer | GlobalTable | ScratchDescriptor | RingTable)
    }
}

impl fmt::Display for UserData {
    /// Its name in `.gcnc.info`, and its numbers.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, letter) in format!("{self:?}").char_indices() {
            let gap = if position > 0 && letter.is_ascii_uppercase() { "_" } else { "" };
            write!(f, "{gap}{}", letter.to_ascii_lowercase())?;
        }
        Ok(())
    }
}
