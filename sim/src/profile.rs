//! Where a job's time goes, by a simple model. `docs/simulator.md` gives the model and the file's format.

mod clock;
mod data;
mod recorder;
mod timing;

pub use data::{Cost, InstructionProfile, LineProfile, PROFILE_VERSION, Profile, StageProfile};
pub use recorder::Profiler;
