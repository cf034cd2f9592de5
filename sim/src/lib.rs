//! A strict simulator for GCN code objects. `docs/simulator.md` lists its checks.
//!
//! It has two layers. The [`Device`] takes code, register values, user SGPRs and memory, as from a driver. A [`Job`] is
//! run by that driver, which takes nothing from the compiler but the bytes of ELF objects.

mod alu;
pub mod descriptor;
mod device;
mod execute;
mod fault;
pub mod format;
pub mod graphics;
mod group;
mod job;
mod limits;
pub mod memory;
mod shader;
mod texture;
mod trace;
mod wave;

pub use device::{Device, Grid, Launch, MAX_WAVES};
pub use fault::{Cause, DeviceError, Fault, LaunchError, WaveId};
pub use job::{Compiler, Job, JobError, MAX_BYTES, Outputs, PipelineState, RunOptions, ShaderRequest, is_utf16};
pub use limits::Limits;
pub use shader::{Registers, Shader};
pub use trace::{BadTrace, Trace};
