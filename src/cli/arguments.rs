//! The command line's syntax.

use clap::{Args, Parser, Subcommand, ValueEnum};
use gcnc::simulator::Trace;
use gcnc::{Abi, Options, Target};
use std::path::PathBuf;

/// Compiles shaders for AMD's GCN GPUs.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Compile a shader to a code object, or list it
    Compile(Compile),
    /// Show the size, the registers and the compile time of shaders
    Stats(Stats),
    /// Run a job in the simulator
    Run(Run),
    /// List a code object's instructions and registers
    Disasm {
        /// A code object from any compiler
        object: PathBuf,
    },
    /// List the targets and their code names
    Targets,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum AbiName {
    Mesa3d,
    Amdpal,
    Amdhsa,
}

/// What every command that compiles takes.
#[derive(Debug, Args)]
pub struct Common {
    /// The chip, such as gfx803 or polaris10
    #[arg(long)]
    target: Target,
    /// The loader that the object is for
    #[arg(long, value_enum, default_value = "mesa3d")]
    abi: AbiName,
    /// Add a DWARF line table
    #[arg(short = 'g')]
    debug_info: bool,
    /// Check the compiler's own work after each pass
    #[arg(long)]
    verify: bool,
    /// Skip unrolling, array promotion and scheduling
    #[arg(long)]
    no_optimize: bool,
}

impl Common {
    pub fn options(&self) -> Options {
        let mut options = Options::new(self.target);
        options.abi = match self.abi {
            AbiName::Mesa3d => Abi::Mesa3d,
            AbiName::Amdpal => Abi::AmdPal,
            AbiName::Amdhsa => Abi::AmdHsa,
        };
        (options.debug_info, options.verify, options.optimize) = (self.debug_info, self.verify, !self.no_optimize);
        options
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// An ELF code object
    Obj,
    /// Assembly in LLVM's syntax
    Asm,
    /// The optimised IR
    Ir,
    /// The machine function before register allocation
    Mir,
}

#[derive(Debug, Args)]
pub struct Compile {
    /// SPIR-V or IR text
    pub input: PathBuf,
    /// Where to write [default: the input's name with `.o`; standard output for text]
    #[arg(short, long)]
    pub output: Option<PathBuf>,
    /// The entry point, if there are several
    #[arg(long)]
    pub entry: Option<String>,
    /// What to write
    #[arg(long, value_enum, default_value = "obj")]
    pub emit: Emit,
    /// Show how long each pass takes
    #[arg(long)]
    pub time_passes: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
pub struct Stats {
    /// SPIR-V or IR text
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// Print one JSON object for each file
    #[arg(long)]
    pub json: bool,
    /// Take the least compile time of this many runs
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
pub struct Run {
    /// A job's JSON
    pub job: PathBuf,
    /// The folder for the files that the job saves
    #[arg(long)]
    pub out: PathBuf,
    /// Print what one lane does: compute:WAVE:LANE, vertex:WAVE:LANE or pixel:X,Y
    #[arg(long, value_name = "LANE")]
    pub trace: Option<Trace>,
    /// Compile without robust buffer access, whatever the job says
    #[arg(long)]
    pub no_robust_access: bool,
    #[command(flatten)]
    pub common: Common,
}
