//! A machine-code back end for AMD's GCN and RDNA GPUs: SPIR-V or IR in, an ELF code object out.
//!
//! ```no_run
//! let options = gcnc::Options::new("polaris10".parse()?);
//! let shader = gcnc::compile(&std::fs::read("lit.frag.spv")?, &options)?;
//! std::fs::write("lit.frag.o", shader.object())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`Options`] holds all that a driver controls.
//! - A [`Compiler`] keeps its buffers between shaders, serves many threads, and links stages.
//! - A [`Shader`] has the object, the code, the [`Registers`], the reflection ([`ShaderInfo`]) and the [`Statistics`].
//! - [`builder`] is for compilers that make no SPIR-V.
//! - `simulator`, with the feature of that name, runs shaders without a GPU.
//!
//! What is documented here keeps working in later releases. The crates whose names start with `gcnc-` make no such
//! promise. With `default-features = false`, nothing of the command line or the simulator is built.

pub mod builder;
mod cache;
mod compiler;
mod error;
mod floats;
mod link;
mod names;
mod options;
mod passes;
mod pipeline;
mod shader;
#[cfg(feature = "simulator")]
pub mod simulator;
mod source;
mod stages;
mod waves;

pub use cache::CacheKey;
pub use compiler::{Compiler, Listing, compile};
pub use error::{Error, ErrorKind};
pub use floats::{Denormals, FloatMode, Rounding};
pub use gcnc_abi::{DescriptorPlace, ImmutableSamplers, Layout};
pub use gcnc_emit::{Registers, Statistics};
pub use gcnc_machine::info::{
    Abi, Binding, ColorExport, DbShaderControl, DescriptorHome, DescriptorKind, ExportFormat, FeedbackBuffer,
    HardwareStage, InputRate, Interpolant, PaClVsOutCntl, Parameter, ParameterType, PassedVector, PixelInfo,
    ProgramInfo, PrologInfo, PsInputs, Ring, RingUse, ShaderInfo, Stage, Topology, UserData, UserSgprs, Varying,
    VertexAttribute, VertexFormat, VertexInfo,
};
pub use gcnc_machine::names::{BindingName, HlslRegister, RegisterClass, UnknownRegister, VaryingName};
pub use gcnc_machine::target::{Occupancy, OccupancyLimit, Target, UnknownTarget, WaveSize};
pub use options::Options;
pub use passes::Pass;
pub use pipeline::Pipeline;
pub use shader::Shader;
pub use source::Source;

/// Runs the manual's examples.
#[cfg(all(doctest, feature = "simulator"))]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/drivers.md")]
struct Manual;

#[cfg(all(doctest, feature = "simulator"))]
#[doc = include_str!("../docs/kernels.md")]
struct KernelsManual;
