//! What a pass asks about the GPU that it compiles for.
//!
//! A [`Target`] is a chip and a wave size. A pass asks it for a fact, and never for its generation:
//!
//! | question | where the answer is |
//! |---|---|
//! | Can it do this? Does it get that wrong? | `target.has(Capabilities::DPP)`, `target.has(Errata::FRACT)` |
//! | How much has it? | [`ChipLimits`]; by wave size, `target.max_vgprs(waves)` and its kin |
//! | How wide is a lane mask, and which opcodes work on it? | `target.wave()` |
//! | What may an instruction read? | `operands.rs` |
//! | How does an access pass the caches, and what does a barrier wait for? | `memory.rs` |
//! | Where is a descriptor's field? | `target.descriptors()` |
//! | Where does a compute wave find its number? | `launch.rs` |
//! | How do the stages before the rasteriser work? | `target.geometry()` |
//! | How long does arithmetic take? | `timing.rs` |
//! | Which counter covers an access, and in what order? | `target.counters` |
//! | Which instructions must lie apart? | `target.hazards()` |
//!
//! The facts that name no instruction lie in the module `chip`, below [`isa`](crate::isa). Those here lie above it.

mod descriptors;
mod geometry;
mod hazards;
mod launch;
mod memory;
mod operands;
mod timing;
mod wave;

pub use crate::chip::{
    Capabilities, Chip, ChipLimits, Counter, CounterRule, Errata, EventRule, Feature, Generation, Occupancy,
    OccupancyLimit, Target, UnknownTarget, WaitCounters, WaitEvent, WaveSize,
};
pub use descriptors::{BufferLayout, DescriptorField, DescriptorLayouts, ImageLayout, SamplerLayout};
pub use geometry::{FeedbackCounters, GeometryPipeline};
pub use hazards::{Consumers, Dependence, Hazard, Producer};
pub use memory::{BarrierWait, CacheAccess, Writers};
pub use operands::MultiplyAdd;
pub use timing::AluTiming;
pub use wave::MaskOp;
