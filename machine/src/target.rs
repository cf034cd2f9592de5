//! What a pass asks about the GPU that it compiles for.
//!
//! A [`Target`] is a chip and a wave size. A pass asks it for a fact, and never for its generation:
//!
//! | question | where the answer is |
//! |---|---|
//! | Can it do this? Does it get that wrong? | `target.has(Capabilities::DPP)`, `target.has(Errata::FRACT)` |
//! | How much has it? | [`Limits`]; by wave size, `target.max_vgprs(waves)` and its kin |
//! | How wide is a lane mask, and which opcodes work on it? | `target.wave()` |
//! | What may an instruction read? | `operands.rs` |
//! | How does an access pass the caches, and what does a barrier wait for? | `memory.rs` |
//! | Where is a descriptor's field? | `target.descriptors()` |

mod descriptors;
mod memory;
mod operands;
mod wave;

pub use crate::chip::{
    Capabilities, Chip, Errata, Feature, Generation, Limits, Occupancy, OccupancyLimit, Target, UnknownTarget, WaveSize,
};
pub use descriptors::{BufferLayout, DescriptorField, DescriptorLayouts, ImageLayout, SamplerLayout};
pub use memory::{BarrierWait, CacheAccess};
pub use operands::MultiplyAdd;
pub use wave::MaskOp;
