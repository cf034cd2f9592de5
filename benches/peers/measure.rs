//! Runs each compiler on some shaders.

use cpu_time::ThreadTime;
use gcnc::{Compiler, Options, Target, WaveSize};
use serde::Deserialize;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What a compiler made of one shader.
#[derive(Clone, Copy, Deserialize)]
pub struct Figures {
    pub compile_us: f64,
    pub instructions: f64,
    code_bytes: f64,
    vgprs: f64,
    waves: f64,
}

type Figure = fn(&Figures) -> f64;

impl Figures {
    pub const ALL: [(&str, Figure); 5] = [
        ("compile time", |figures| figures.compile_us),
        ("instructions", |figures| figures.instructions),
        ("code bytes", |figures| figures.code_bytes),
        ("VGPRs", |figures| figures.vgprs),
        ("waves", |figures| figures.waves),
    ];

    /// With the VGPRs that the hardware allocates, and no more waves than then fit.
    fn allocated(self, target: Target) -> Self {
        let granule = f64::from(target.vgpr_granule());
        let vgprs = (self.vgprs / granule).ceil().max(1.0) * granule;
        Self { vgprs, waves: self.waves.min((f64::from(target.vgpr_pool()) / vgprs).floor()), ..self }
    }
}

pub fn find_shaders(places: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in places.iter().flat_map(|place| WalkDir::new(place).sort_by_file_name()) {
        files.extend(Some(entry?.into_path()).filter(|path| path.extension() == Some("spv".as_ref())));
    }
    Ok(files)
}

/// The figures for each file, or nothing where it is refused.
pub fn gcnc(files: &[PathBuf], target: Target, repeat: u32) -> Result<Vec<Option<Figures>>> {
    let (compiler, mut options) = (Compiler::new(), Options::new(target));
    options.wave_size = Some(WaveSize::Wave64);
    // RADV does that too in a vertex shader whose next stage it does not know.
    options.export_primitive_id = true;
    let measure = |file: &PathBuf| {
        let spirv = std::fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        let timed = || {
            let start = ThreadTime::now();
            (compiler.compile(&spirv, &options), start.elapsed().as_secs_f64() * 1e6)
        };
        let (shader, first) = timed();
        let shader = shader.inspect_err(|error| eprintln!("gcnc: {}: {error}", file.display()));
        let figures = shader.ok().map(|shader| Figures {
            compile_us: (1..repeat).map(|_| timed().1).fold(first, f64::min),
            instructions: shader.statistics().instructions.into(),
            code_bytes: shader.statistics().code_bytes.into(),
            vgprs: shader.statistics().vgprs.into(),
            waves: shader.statistics().occupancy.waves.into(),
        });
        Ok(figures.map(|figures| figures.allocated(target)))
    };
    files.iter().map(measure).collect()
}

/// One of RADV's back ends.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Backend {
    Aco,
    Llvm,
}

impl Backend {
    pub fn name(self) -> &'static str {
        match self {
            Self::Aco => "ACO",
            Self::Llvm => "LLVM",
        }
    }
}

/// The program in `radv/`, which drives RADV's null device.
pub struct Radv(PathBuf);

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Compiled(Figures),
    Refused { file: String, error: String },
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(output.stdout)
}

impl Radv {
    pub fn build() -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers/radv");
        let sources = ["main.cpp", "radv.cpp", "reflect.cpp"].map(|name| folder.join(name));
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("radv");
        output_of(
            Command::new("c++").args(["-std=c++20", "-O1"]).args(sources).args(["-lvulkan", "-o"]).arg(&program),
        )?;
        Ok(Self(program))
    }

    /// The figures for each file, or nothing where RADV refuses it, crashes or takes too long.
    pub fn measure(
        &self,
        backend: Backend,
        files: &[PathBuf],
        target: Target,
        repeat: u32,
    ) -> Result<Vec<Option<Figures>>> {
        let mut command = Command::new(&self.0);
        command.args(["--backend", &backend.name().to_lowercase(), "--target", target.name()]);
        command.args(["--repeat", &repeat.to_string()]).args(files);
        command.env("VK_LOADER_LAYERS_DISABLE", "~implicit~");
        let mut all = Vec::new();
        for line in serde_json::Deserializer::from_slice(&output_of(&mut command)?).into_iter() {
            all.push(match line? {
                Line::Compiled(figures) => {
                    // Where a chip also has waves of 32, RADV counts one of 64 twice.
                    let halves = if target.with_wave(WaveSize::Wave32).is_some() { 2.0 } else { 1.0 };
                    Some(Figures { waves: (figures.waves / halves).floor(), ..figures }.allocated(target))
                }
                Line::Refused { file, error } => {
                    eprintln!("{}: {file}: {error}", backend.name());
                    None
                }
            });
        }
        if all.len() != files.len() {
            return Err(format!("RADV reported on {} of {} shaders", all.len(), files.len()).into());
        }
        Ok(all)
    }
}
