//! The modelled running time of gcnc's code beside ACO's, along the paths that waves really take.
//!
//! `cargo bench --bench executed -- FOLDER --target CHIP` takes each `job.json` that has a capture of RADV in a folder
//! `CHIP` beside it, as those in `tests/replay/captures` have. It runs both in the simulator, and compares the profiles.

use clap::Parser;
use gcnc::simulator::{self, Job, ShaderFile};
use gcnc::{Compiler, Options, Target};
use gcnc_replay::Capture;
use gcnc_sim::profile::{Profile, StageProfile};
use std::error::Error;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A job whose time is more than this many times ACO's is named.
const SLOW: f64 = 1.25;

type Figure = fn(&StageProfile) -> f64;

const FIGURES: [(&str, Figure); 4] = [
    ("executed instructions", |stage| stage.instructions as f64),
    ("vector cycles", |stage| stage.vector_cycles as f64),
    ("latency", |stage| stage.latency_cycles as f64),
    ("time", |stage| (stage.vector_cycles as f64).max(stage.latency_cycles as f64 / f64::from(stage.occupancy))),
];

/// Compares what gcnc's code and ACO's execute.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench executed --")]
struct Arguments {
    /// Where to search for jobs.
    #[arg(default_value = "tests/replay/captures/compute")]
    folder: PathBuf,
    /// The chip of the captures.
    #[arg(long, default_value = "gfx900")]
    target: Target,
    /// Cargo passes these.
    #[arg(long, alias = "test", hide = true, action = clap::ArgAction::Count)]
    bench: u8,
}

fn own_profile(job: &Path, target: Target) -> Result<Profile> {
    let (compiler, mut options, mut profile) = (Compiler::new(), Options::new(target), Profile::default());
    options.robust_buffer_access = true;
    let mut compile = |files: &[ShaderFile<'_>]| {
        let shaders = files.iter().map(|file| (file.bytes, &file.options));
        simulator::objects(&compiler, shaders).map_err(|error| error.to_string())
    };
    simulator::run_with(&Job::open(job)?, &options, None, Some(&mut profile), &mut compile)?;
    Ok(profile)
}

/// Each of gcnc's figures over ACO's.
fn ratios(job: &Path, capture: &Path, target: Target) -> Result<[f64; FIGURES.len()]> {
    let replayed = Capture::open(capture)?.replay(&gcnc_replay::Job::open(job)?, None)?;
    let profiles = [own_profile(job, target)?, replayed.profile.ok_or("the replay has no profile")?];
    Ok(FIGURES.map(|(_, figure)| {
        let [ours, theirs] = profiles.each_ref().map(|profile| profile.stages.iter().map(figure).sum::<f64>().max(1.0));
        ours / theirs
    }))
}

fn main() -> Result<()> {
    let Arguments { folder, target, .. } = Arguments::parse();
    let mut all = Vec::new();
    for entry in WalkDir::new(&folder).sort_by_file_name() {
        let job = entry?.into_path();
        let capture = job.with_file_name(target.name());
        if job.ends_with("job.json") && capture.is_dir() {
            let found @ [.., time] =
                ratios(&job, &capture, target).map_err(|error| format!("{}: {error}", job.display()))?;
            if time > SLOW {
                println!("{time:.2} {}", job.display());
            }
            all.push(found);
        }
    }
    if all.is_empty() {
        return Err(format!("no job in {} has a capture for {target}", folder.display()).into());
    }
    println!("\n| gcnc / ACO, on {} jobs | geometric mean |\n|---|---|", all.len());
    for (index, (name, _)) in FIGURES.iter().enumerate() {
        let mean = all.iter().map(|ratios| ratios[index].ln()).sum::<f64>() / all.len() as f64;
        println!("| {name} | {:.3} |", mean.exp());
    }
    Ok(())
}
