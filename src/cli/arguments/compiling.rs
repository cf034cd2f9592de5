//! The flags that say how to compile, which several commands share.

use crate::input::{HlslCompiler, Language};
use crate::pipeline::{self, Constant, PipelineArguments};
use clap::{Args, ValueEnum};
use gcnc::{Abi, Options, Stage, Target, VertexAttribute, WaveSize};
use std::path::PathBuf;

/// The flags of the commands that take shaders. A job says these things itself.
#[derive(Debug, Args)]
pub struct ShaderFlags {
    #[command(flatten)]
    pub common: Common,
    /// The input's language [default: by its name]
    #[arg(long, value_enum, help_heading = "Input")]
    pub language: Option<Language>,
    /// The entry point, if there are several
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    entry: Option<String>,
    /// The shader's stage, where its name or its entry point leaves that open
    #[arg(long, value_enum, help_heading = "Input")]
    stage: Option<StageName>,
    /// How a vertex attribute is stored, such as 1=r8g8b8a8_unorm,stride=16,rate=instance,binding=0,offset=12,divisor=2
    #[arg(long, value_name = "LOCATION=FORMAT", value_parser = pipeline::attribute, help_heading = "Pipeline state")]
    attribute: Vec<VertexAttribute>,
    /// Make buffer accesses out of range harmless
    #[arg(long, help_heading = "Pipeline state")]
    robust_access: bool,
}

impl ShaderFlags {
    pub fn options(&self) -> Options {
        let mut options = self.common.options();
        options.entry.clone_from(&self.entry);
        options.stage = self.stage.map(|stage| match stage {
            StageName::Vertex => Stage::Vertex,
            StageName::TessControl => Stage::TessControl,
            StageName::TessEvaluation => Stage::TessEvaluation,
            StageName::Geometry => Stage::Geometry,
            StageName::Fragment => Stage::Fragment,
            StageName::Compute => Stage::Compute,
        });
        options.vertex_attributes.clone_from(&self.attribute);
        options.robust_buffer_access = self.robust_access;
        options
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum StageName {
    #[value(alias = "vert")]
    Vertex,
    #[value(aliases = ["tesc", "hull"])]
    TessControl,
    #[value(aliases = ["tese", "domain"])]
    TessEvaluation,
    #[value(alias = "geom")]
    Geometry,
    #[value(aliases = ["frag", "pixel"])]
    Fragment,
    #[value(alias = "comp")]
    Compute,
}

/// The flags of every command that compiles.
#[derive(Debug, Args)]
pub struct Common {
    /// The chip, such as gfx803 or polaris10
    #[arg(long)]
    target: Target,
    /// The lanes of a wave; 32 needs RDNA [default: chosen for each shader]
    #[arg(long, value_enum, value_name = "LANES")]
    wave: Option<WaveName>,
    /// The loader that the object is for
    #[arg(long, value_enum, default_value = "mesa3d")]
    abi: AbiName,
    /// Add a DWARF line table
    #[arg(short = 'g')]
    debug_info: bool,
    /// Check the compiler's own work after each pass
    #[arg(long)]
    verify: bool,
    /// Skip unrolling, array promotion, if-conversion, rerolling and scheduling
    #[arg(long)]
    no_optimize: bool,
    /// Define a macro for GLSL, HLSL and Slang
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Input")]
    pub defines: Vec<String>,
    /// Look in this folder for what GLSL, HLSL and Slang include
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "Input")]
    pub include_folders: Vec<PathBuf>,
    /// The compiler for HLSL
    #[arg(long, value_enum, value_name = "COMPILER", default_value = "dxc", help_heading = "Input")]
    pub hlsl: HlslCompiler,
    /// Shift HLSL's classes of register apart even if none clash, so that stages compiled apart agree
    #[arg(long, help_heading = "Input")]
    pub shift_registers: bool,
    /// Pass an argument on to dxc
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true, help_heading = "Input")]
    pub dxc: Vec<String>,
    /// Pass an argument on to slangc
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true, help_heading = "Input")]
    pub slangc: Vec<String>,
    /// Pass an argument on to glslang
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true, help_heading = "Input")]
    pub glslang: Vec<String>,
    /// Set a specialisation constant, or a WGSL override, by its id or its name
    #[arg(long = "constant", value_name = "ID=VALUE", help_heading = "Pipeline state")]
    pub constants: Vec<Constant>,
    #[command(flatten)]
    pub(super) pipeline: PipelineArguments,
}

impl Common {
    /// The options, but for the constants, whose bits depend on each shader's types.
    pub fn options(&self) -> Options {
        let mut options = Options::new(self.target);
        options.wave_size = self.wave.map(WaveName::size);
        options.abi = match self.abi {
            AbiName::Mesa3d => Abi::Mesa3d,
            AbiName::Amdpal => Abi::AmdPal,
            AbiName::Amdhsa => Abi::AmdHsa,
        };
        (options.debug_info, options.verify, options.optimize) = (self.debug_info, self.verify, !self.no_optimize);
        self.pipeline.apply(&mut options);
        options
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum WaveName {
    #[value(name = "32")]
    Wave32,
    #[value(name = "64")]
    Wave64,
}

impl WaveName {
    pub fn size(self) -> WaveSize {
        match self {
            Self::Wave32 => WaveSize::Wave32,
            Self::Wave64 => WaveSize::Wave64,
        }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum AbiName {
    Mesa3d,
    Amdpal,
    Amdhsa,
}
