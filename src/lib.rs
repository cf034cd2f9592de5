//! A machine-code back end for AMD's GCN GPUs: SPIR-V or IR in, an ELF code object out.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let spirv = b"gcnc-ir 1\n";
//! let options = gcnc::Options::new("polaris10".parse()?);
//! # assert!(gcnc::compile(spirv, &options).is_err());
//! # Ok(()) }
//! ```

mod compiler;
mod error;
mod options;
mod passes;
mod shader;
#[cfg(feature = "simulator")]
pub mod simulator;

pub use compiler::{Compiler, Listing, compile};
pub use error::{Error, ErrorKind};
pub use gcnc_emit::{Registers, Statistics};
pub use gcnc_isel::DescriptorPlace;
pub use gcnc_machine::info::{
    Abi, ExportFormat, InputRate, PsInputs, ShaderInfo, Stage, VertexAttribute, VertexFormat,
};
pub use gcnc_machine::target::{Target, UnknownTarget};
pub use options::Options;
pub use passes::Pass;
pub use shader::Shader;
