//! `gcnc stats`.

use crate::arguments::Stats;
use crate::files::{self, Failure};
use cpu_time::ThreadTime;
use gcnc::{Compiler, Options, Stage};
use serde::Serialize;
use std::path::Path;
use std::time::Duration;

#[derive(Serialize)]
struct Line {
    file: String,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Compiled(Figures),
    Refused { error: String },
}

#[derive(Serialize)]
struct Figures {
    stage: Stage,
    instructions: u32,
    code_bytes: u32,
    vgprs: u32,
    sgprs: u32,
    spilled_vgprs: u32,
    spilled_sgprs: u32,
    scratch_bytes: u32,
    lds_bytes: u32,
    waves: u32,
    compile_us: f64,
}

pub fn stats(arguments: &Stats) -> Result<(), Failure> {
    let (compiler, options) = (Compiler::new(), arguments.common.options());
    let mut result = Ok(());
    for path in &arguments.files {
        let outcome = measure(&compiler, path, &options, arguments.repeat)
            .map_or_else(|error| Outcome::Refused { error }, Outcome::Compiled);
        let file = path.display().to_string();
        if matches!(outcome, Outcome::Refused { .. }) {
            result = Err(Failure::Reported);
        }
        let text = match outcome {
            _ if arguments.json => {
                serde_json::to_string(&Line { file, outcome }).map_err(|error| Failure::about(path, error))?
            }
            Outcome::Compiled(Figures { instructions, vgprs, sgprs, waves, compile_us, .. }) => {
                format!(
                    "{file}: {instructions} instructions, {vgprs} VGPRs, {sgprs} SGPRs, {waves} waves, {compile_us} µs"
                )
            }
            Outcome::Refused { error } => format!("{file}: {error}"),
        };
        files::print((text + "\n").as_bytes())?;
    }
    result
}

fn measure(compiler: &Compiler, path: &Path, options: &Options, repeat: u32) -> Result<Figures, String> {
    let input = std::fs::read(path).map_err(|error| error.to_string())?;
    let timed = || {
        let start = ThreadTime::now();
        compiler.compile(&input, options).map(|shader| (shader, start.elapsed())).map_err(|error| error.to_string())
    };
    let (shader, first) = timed()?;
    let least = (1..repeat).try_fold(first, |least, _| timed().map(|(_, time)| Duration::min(least, time)))?;
    let statistics = shader.statistics();
    Ok(Figures {
        stage: shader.info().stage,
        instructions: statistics.instructions,
        code_bytes: statistics.code_bytes,
        vgprs: statistics.vgprs,
        sgprs: statistics.sgprs,
        spilled_vgprs: statistics.spilled_vgprs,
        spilled_sgprs: statistics.spilled_sgprs,
        scratch_bytes: statistics.scratch_bytes,
        lds_bytes: statistics.lds_bytes,
        waves: statistics.occupancy.waves,
        compile_us: least.as_nanos() as f64 / 1e3,
    })
}
