//! A strict simulator for GCN and RDNA code objects. `docs/simulator.md` lists its checks.
//!
//! It has two layers. The [`Device`] takes what hardware takes: memory, registers by address, and packets. A [`Job`] is
//! run by a [`driver`] on top of that, which takes nothing from the compiler but the bytes of ELF objects.

mod alu;
pub mod blend;
mod compute;
pub mod descriptor;
mod device;
pub mod driver;
mod execute;
mod fault;
pub mod format;
mod graphics;
mod group;
mod job;
mod lanes;
mod launch;
mod limits;
pub mod memory;
mod origin;
pub mod profile;
mod races;
mod registers;
mod rings;
mod schedule;
mod shader;
pub mod state;
mod texture;
mod trace;
mod tracked_bytes;
mod wave;

pub use device::Device;
pub use fault::{Cause, DeviceError, Fault, LaunchError, WaveId};
pub use job::{
    Allocation, Compiler, ExternalDriver, Job, JobError, KernelLaunch, MAX_BYTES, Outputs, PipelineState, RunOptions,
    Runtime, ShaderRequest, Work, is_utf16,
};
pub use launch::{IndexBuffer, Packet};
pub use limits::{Limits, MAX_WAVES};
pub use origin::Origin;
pub use registers::Registers;
pub use rings::RingKind;
pub use shader::ProgramResources;
pub use trace::{BadTrace, Trace};
