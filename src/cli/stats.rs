//! `gcnc stats`.

mod baseline;

use crate::arguments::Stats;
use crate::batch::{Batch, ShaderFile};
use crate::failure::{self, Cause, Failure};
use crate::files;
use crate::input::Input;
use baseline::Comparison;
use cpu_time::ThreadTime;
use gcnc::{Compiler, OccupancyLimit, Shader, Stage, WaveSize};
use serde::{Deserialize, Serialize};
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

/// A line of `--json`.
#[derive(Deserialize, Serialize)]
struct Line {
    file: String,
    #[serde(flatten)]
    outcome: StatsOutcome,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a line of `gcnc stats --json`")]
enum StatsOutcome {
    Compiled(Figures),
    Refused { error: String },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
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
    #[serde(default)]
    wave_size: WaveSize,
    #[serde(skip)]
    limit: OccupancyLimit,
    compile_us: f64,
}

pub fn stats(arguments: &Stats) -> Result<(), Failure> {
    let open = |path: &Path| Comparison::open(path).map_err(Failure::about(path));
    let mut comparison = arguments.baseline.as_deref().map(open).transpose()?;
    let (batch, compiler) = (Batch::find(&arguments.inputs.paths, &arguments.shader), Compiler::new());
    // Threads that share a core or a cache slow each other down.
    let threads = arguments.inputs.threads.or(arguments.repeat.and(NonZero::new(1)));
    let mut table = Table::default();
    let work = |_, source: &ShaderFile| measure(&compiler, &source.path, arguments);
    let result = batch.run(threads, work, |ShaderFile { path, .. }, measured| {
        let measured = measured.inspect(|(_, warnings)| failure::warn(path, warnings)).map(|(figures, _)| figures);
        if arguments.json {
            return print_json(path, measured);
        }
        match (&mut comparison, &measured) {
            (Some(comparison), _) => files::print(comparison.add(path, measured.as_ref().ok()))?,
            (None, Ok(figures)) => files::print(table.add(path, figures))?,
            (None, Err(_)) => {}
        }
        Ok(measured.map(drop).map_err(Failure::about(path)))
    });
    if matches!(result, Ok(()) | Err(Failure::Reported)) {
        let printed = files::print(comparison.map_or_else(|| table.summary(), |comparison| comparison.summary()));
        return result.and(printed);
    }
    result
}

fn measure(compiler: &Compiler, path: &Path, arguments: &Stats) -> Result<(Figures, Vec<String>), Cause> {
    let input = Input::read(path, &arguments.shader, arguments.shader.options())?;
    let timed = || {
        let start = ThreadTime::now();
        compiler.compile(&input.bytes, &input.options).map(|shader| (shader, start.elapsed()))
    };
    let (shader, first) = timed()?;
    let mut repeats = 1..arguments.repeat.map_or(1, NonZero::get);
    let least = repeats.try_fold(first, |least, _| timed().map(|(_, time)| time.min(least)))?;
    Ok((Figures::new(&shader, least), input.warnings))
}

impl Figures {
    fn new(shader: &Shader, time: Duration) -> Self {
        let statistics = shader.statistics();
        Self {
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
            wave_size: shader.info().wave_size,
            limit: statistics.occupancy.limit,
            compile_us: time.as_nanos() as f64 / 1e3,
        }
    }
}

fn print_json(path: &Path, measured: Result<Figures, Cause>) -> Result<Result<(), Failure>, Failure> {
    let (outcome, result) = match measured {
        Ok(figures) => (StatsOutcome::Compiled(figures), Ok(())),
        Err(cause) => (StatsOutcome::Refused { error: cause.to_string() }, Err(Failure::Reported)),
    };
    let line = serde_json::to_string(&Line { file: path.display().to_string(), outcome });
    files::print(line.map_err(Failure::about(path))? + "\n").map(|()| result)
}

/// What keeps a SIMD from running more waves.
pub fn limit_name(limit: OccupancyLimit) -> Option<&'static str> {
    match limit {
        OccupancyLimit::Vgprs => Some("VGPRs"),
        OccupancyLimit::Sgprs => Some("SGPRs"),
        OccupancyLimit::Lds => Some("LDS"),
        _ => None,
    }
}

pub fn stage_name(stage: Stage) -> String {
    match stage {
        Stage::TessControl => "tess-control".into(),
        Stage::TessEvaluation => "tess-evaluation".into(),
        _ => format!("{stage:?}").to_lowercase(),
    }
}

/// A table that is printed as it grows: its columns have fixed widths, and the file comes last.
#[derive(Default)]
struct Table {
    shaders: u64,
    instructions: u64,
    code_bytes: u64,
    compile_us: f64,
}

impl Table {
    const HEADING: &str =
        "stage     instructions    bytes VGPRs SGPRs spills v/s scratch   LDS waves limit        µs  file\n";

    fn add(&mut self, path: &Path, figures: &Figures) -> String {
        let Figures { instructions, code_bytes, vgprs, sgprs, scratch_bytes, lds_bytes, waves, compile_us, .. } =
            figures;
        let heading = if self.shaders == 0 { Self::HEADING } else { "" };
        self.shaders += 1;
        self.instructions += u64::from(*instructions);
        self.code_bytes += u64::from(*code_bytes);
        self.compile_us += compile_us;
        let spills = format!("{}/{}", figures.spilled_vgprs, figures.spilled_sgprs);
        let (stage, limit) = (stage_name(figures.stage), limit_name(figures.limit).unwrap_or("-"));
        format!(
            "{heading}{stage:<15} {instructions:>6} {code_bytes:>8} {vgprs:>5} {sgprs:>5} {spills:>10} \
             {scratch_bytes:>7} {lds_bytes:>5} {waves:>5} {limit:<5} {compile_us:>9.1}  {}\n",
            files::shown(path)
        )
    }

    fn summary(&self) -> String {
        let Self { shaders, instructions, code_bytes, compile_us } = self;
        match shaders {
            0 | 1 => String::new(),
            _ => format!("total     {instructions:>12} {code_bytes:>8} {compile_us:>58.1}  {shaders} shaders\n"),
        }
    }
}
