//! The command line's syntax.

mod compiling;

pub use compiling::{Common, ShaderFlags};

use crate::failure::Cause;
use clap::{Args, Parser, Subcommand, ValueEnum};
use compiling::WaveName;
use gcnc::simulator::Trace;
use gcnc::{Listing, Stage, Target, WaveSize};
use std::num::NonZero;
use std::path::PathBuf;

/// Compiles shaders for AMD's GCN and RDNA GPUs.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    /// Reads the command line, and checks what concerns several flags.
    pub fn read() -> Result<Self, clap::Error> {
        let arguments = Self::try_parse()?;
        let common = match &arguments.command {
            Command::Compile(CompileArguments { shader, .. })
            | Command::Stats(Stats { shader, .. })
            | Command::Report(Report { shader, .. }) => &shader.common,
            Command::Run(run) => &run.common,
            Command::Disasm(_) | Command::Targets => return Ok(arguments),
        };
        common
            .pipeline
            .check()
            .map_err(|problem| clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, problem + "\n"))?;
        Ok(arguments)
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Compile shaders to code objects, or list them
    Compile(CompileArguments),
    /// Show the size, the registers, the occupancy and the compile time of shaders
    Stats(Stats),
    /// Write a page with a shader's source, code, live registers and control flow
    Report(Report),
    /// Run a job in the simulator
    Run(RunArguments),
    /// List a code object's instructions and registers
    Disasm(Disasm),
    /// List the targets and their code names
    Targets,
}

#[derive(Debug, Args)]
pub struct Disasm {
    /// A code object from any compiler, raw code, or `-`
    pub object: PathBuf,
    /// The chip that raw code is for
    #[arg(long)]
    target: Option<Target>,
    /// The lanes of its waves [default: 64]
    #[arg(long, value_enum, value_name = "LANES", requires = "target")]
    wave: Option<WaveName>,
}

impl Disasm {
    /// The chip of raw code, with its size of waves.
    pub fn target(&self) -> Result<Option<Target>, Cause> {
        let wave = self.wave.map_or(WaveSize::Wave64, WaveName::size);
        let sized =
            |target: Target| target.with_wave(wave).ok_or_else(|| format!("{target} has no waves of 32").into());
        self.target.map(sized).transpose()
    }
}

#[derive(Debug, Args)]
pub struct CompileArguments {
    #[command(flatten)]
    pub inputs: InputArguments,
    /// A file, a folder, or `-` [default: objects go beside the inputs, and text to standard output]
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "obj")]
    pub emit: Emit,
    /// Compile the shaders of one pipeline together, from an input for each stage or from one for all
    #[arg(long, conflicts_with_all = ["stage", "time_passes"])]
    pub link: bool,
    #[command(flatten)]
    pub entries: LinkedEntries,
    /// Write the shader's prolog or epilog, for the formats that are given, in place of the shader
    #[arg(long, conflicts_with_all = ["link", "time_passes"])]
    pub part: bool,
    /// Show how long each pass takes
    #[arg(long)]
    pub time_passes: bool,
    #[command(flatten)]
    pub shader: ShaderFlags,
}

/// The entry points of a pipeline. `--entry` is the vertex shader's.
#[derive(Debug, Args)]
pub struct LinkedEntries {
    /// With --link, the tessellation control shader's entry point
    #[arg(long, requires = "link", value_name = "NAME")]
    control_entry: Option<String>,
    /// With --link, the tessellation evaluation shader's entry point
    #[arg(long, requires = "link", value_name = "NAME")]
    evaluation_entry: Option<String>,
    /// With --link, the geometry shader's entry point
    #[arg(long, requires = "link", value_name = "NAME")]
    geometry_entry: Option<String>,
    /// With --link, the fragment shader's entry point; --entry is the vertex shader's
    #[arg(long, requires = "link", value_name = "NAME")]
    fragment_entry: Option<String>,
}

impl LinkedEntries {
    /// The entry point that is named for a stage behind the vertex shader.
    pub fn of(&self, stage: Stage) -> Option<&String> {
        match stage {
            Stage::TessControl => self.control_entry.as_ref(),
            Stage::TessEvaluation => self.evaluation_entry.as_ref(),
            Stage::Geometry => self.geometry_entry.as_ref(),
            Stage::Fragment => self.fragment_entry.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// An ELF code object
    Obj,
    /// The code alone, without ELF
    Bin,
    /// What a driver must know to run it, as JSON
    Info,
    /// Assembly in LLVM's syntax
    Asm,
    /// The optimised IR
    Ir,
    /// The IR once inputs, outputs and resources are the hardware's
    Abi,
    /// The IR once it has only operations that the target has
    Lowered,
    /// The machine function before register allocation
    Mir,
}

impl Emit {
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Obj | Self::Bin)
    }

    /// The listing that it stands for, if it is one.
    pub fn listing(self) -> Option<Listing> {
        match self {
            Self::Obj | Self::Bin | Self::Info => None,
            Self::Asm => Some(Listing::Assembly),
            Self::Ir => Some(Listing::Ir),
            Self::Abi => Some(Listing::AbiIr),
            Self::Lowered => Some(Listing::LoweredIr),
            Self::Mir => Some(Listing::MachineIr),
        }
    }
}

#[derive(Debug, Args)]
pub struct Stats {
    #[command(flatten)]
    pub inputs: InputArguments,
    /// Print one JSON object for each shader
    #[arg(long)]
    pub json: bool,
    /// Show what got better and worse since this output of --json
    #[arg(long, conflicts_with = "json", value_name = "OLD.json")]
    pub baseline: Option<PathBuf>,
    /// Take the least compile time of this many runs, by default on one thread
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZero<u32>>,
    #[command(flatten)]
    pub shader: ShaderFlags,
}

#[derive(Debug, Args)]
pub struct Report {
    /// A shader, a code object of any compiler, or `-`
    pub input: PathBuf,
    /// A file, or `-` [default: an .html file beside the input]
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// Show a profile from `run --profile`, and compile the shader as its job did
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub shader: ShaderFlags,
}

#[derive(Debug, Args)]
pub struct RunArguments {
    /// A job's JSON
    pub job: PathBuf,
    /// The folder for the files that the job saves
    #[arg(long, value_name = "FOLDER")]
    pub out: PathBuf,
    /// Write the shaders' code objects to that folder too
    #[arg(long)]
    pub keep_objects: bool,
    /// Print what one lane does: STAGE:WAVE:LANE, such as compute:0:5, or pixel:X,Y
    #[arg(long, value_name = "LANE")]
    pub trace: Option<Trace>,
    /// Stop at a race or at the use of an undefined value, rather than warn
    #[arg(long)]
    pub strict: bool,
    /// Compile the shaders of every draw as one pipeline
    #[arg(long)]
    pub link: bool,
    /// Write how often each instruction and source line ran, and its modelled cycles, as JSON
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// Compile without robust buffer access, whatever the job says
    #[arg(long)]
    pub no_robust_access: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
pub struct InputArguments {
    /// Shaders (SPIR-V, WGSL, GLSL, HLSL, Slang, SPIR-V assembly or IR text), folders of them, or `-`
    #[arg(required = true, value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// How many shaders to compile at once [default: one on each core]
    #[arg(short = 'j', long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
}
