//! The `gcnc-replay` command.

use clap::Parser;
use gcnc_replay::{Capture, Job, JobError, ReplayError, Trace};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

const PROFILE: &str = "profile.json";

/// Runs the work that Mesa's RADV would send to a GPU for a job, in gcnc's simulator.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The job, which gives the contents of buffers and images, and says what to save
    job: PathBuf,
    /// The folder with the job's capture.json and memory.bin
    capture_dir: PathBuf,
    /// Where to write what the job saves, and profile.json
    out_dir: PathBuf,
    /// Compile the job's shaders with gcnc, for RADV's layout, and run those in place of ACO's code
    #[arg(long)]
    recompile: bool,
    /// Print each instruction of one lane: STAGE:WAVE:LANE, or pixel:X,Y
    #[arg(long, value_name = "LANE")]
    trace: Option<Trace>,
}

fn run(arguments: &Arguments) -> Result<(), ReplayError> {
    let (job, capture) = (Job::open(&arguments.job)?, Capture::open(&arguments.capture_dir)?);
    let capture = if arguments.recompile { capture.recompiled() } else { capture };
    let mut sink = io::stdout().lock();
    let mut outputs = capture.replay(&job, arguments.trace.map(|trace| (trace, &mut sink as &mut dyn Write)))?;
    for warning in &outputs.warnings {
        eprintln!("warning: {warning}");
    }
    let profile = serde_json::to_vec(&outputs.profile).map_err(JobError::from)?;
    if outputs.files.insert(PROFILE.to_owned(), profile).is_some() {
        return Err(JobError::Invalid(format!("the job saves {PROFILE}, which is the profile's name")).into());
    }
    Ok(outputs.write_to(&arguments.out_dir)?)
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
