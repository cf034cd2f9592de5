//! The `gcnc-mutate` command.

use clap::Parser;
use gcnc::{Target, WaveSize};
use gcnc_mutate::{Campaign, Miss};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Drops each wait, s_nop, barrier, cache invalidation, s_wqm and EXEC restore from the code of some jobs, one at a time. Lists those that
/// the simulator misses, and counts the outcomes by kind.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The jobs' files
    #[arg(required = true)]
    jobs: Vec<PathBuf>,
    /// The chips
    #[arg(long, value_delimiter = ',', default_value = "gfx600,gfx700,gfx803,gfx900")]
    target: Vec<Target>,
    /// The lanes of a wave; by default gcnc chooses
    #[arg(long, value_name = "32|64", value_parser = wave_size)]
    wave: Option<WaveSize>,
    /// Take only every K-th instruction
    #[arg(long, value_name = "K", default_value = "1")]
    every: NonZeroUsize,
    /// How many instructions to list on each side of a miss; `-` marks those that never ran
    #[arg(long, value_name = "LINES", default_value = "3")]
    context: usize,
}

fn wave_size(lanes: &str) -> Result<WaveSize, &'static str> {
    WaveSize::try_from(lanes.parse().unwrap_or(0))
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn std::error::Error>> {
    let (mut campaign, mut out) = (Campaign::new(arguments.every, arguments.context), io::stdout().lock());
    campaign.wave = arguments.wave;
    for path in &arguments.jobs {
        for &target in &arguments.target {
            campaign.run(path, target).map_err(|error| format!("{} on {target}: {error}", path.display()))?;
        }
    }
    for Miss { kind, reason, place, listing } in campaign.misses() {
        writeln!(out, "missed {} in {place}: {reason}\n{listing}", kind.name())?;
    }
    Ok(write!(out, "{}", campaign.tally())?)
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
