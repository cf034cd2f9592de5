//! Runs shaders without a GPU. `docs/jobs.md` gives the format of a job, and `docs/simulator.md` the checks.

mod device;

pub use device::{Device, Launch, Report};

use crate::{Compiler, Error, ExportFormat, Options, Shader, Source};
use gcnc_sim::{PipelineState, RunOptions, ShaderRequest};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

/// Resources, and the dispatches and draws that use them.
#[derive(Debug)]
pub struct Job {
    inner: gcnc_sim::Job,
    is_strict: bool,
    is_linked: bool,
}

impl Job {
    fn new(inner: gcnc_sim::Job) -> Self {
        Self { inner, is_strict: false, is_linked: false }
    }

    /// Reads a job's file. The files that it names are looked for beside it.
    pub fn open(path: &Path) -> Result<Self, JobError> {
        gcnc_sim::Job::open(path).map(Self::new).map_err(JobError::new)
    }

    /// Reads a job's JSON. It has no files but those given to [`Self::with_file`].
    pub fn parse(json: &[u8]) -> Result<Self, JobError> {
        gcnc_sim::Job::parse(json).map(Self::new).map_err(JobError::new)
    }

    /// Gives the contents of the file that the job calls `name`. A shader may be SPIR-V, IR text or an object.
    #[must_use]
    pub fn with_file(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { inner: self.inner.with_file(name, bytes), ..self }
    }

    /// Makes a fault in a shader's own source an error, and not a warning: a race, or the use of an undefined value.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// Has the shaders of every draw compiled as one pipeline, also where a vertex and a fragment shader are all.
    #[must_use]
    pub fn linked(self) -> Self {
        Self { is_linked: true, ..self }
    }
}

/// What a job that ran to its end leaves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outputs {
    /// The saved files, by name.
    pub files: BTreeMap<String, Vec<u8>>,
    /// What the simulator found suspect, but went on past.
    pub warnings: Vec<String>,
    /// How many instructions all waves ran.
    pub instructions: u64,
}

impl Outputs {
    /// Writes the files into `folder`, which is made if need be. Each appears whole or not at all.
    pub fn write_to(&self, folder: &Path) -> Result<(), JobError> {
        let mut outputs = gcnc_sim::Outputs::default();
        outputs.files.clone_from(&self.files);
        outputs.write_to(folder).map_err(JobError::new)
    }
}

/// Why a job or a kernel did not run to its end. It displays as one message that names the step and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct JobError {
    message: String,
    innermost: String,
}

impl JobError {
    fn new(error: gcnc_sim::JobError) -> Self {
        Self { message: error.to_string(), innermost: error.innermost().to_string() }
    }

    /// The cause, without the step, resource or file that it concerns.
    pub fn innermost(&self) -> &str {
        &self.innermost
    }
}

/// A lane to follow. Parse one from `STAGE:WAVE:LANE`, such as `compute:0:5`, or from `pixel:X,Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace(gcnc_sim::Trace);

impl FromStr for Trace {
    type Err = JobError;

    fn from_str(text: &str) -> Result<Self, JobError> {
        let invalid = |error: gcnc_sim::BadTrace| JobError::new(gcnc_sim::JobError::Invalid(error.to_string()));
        text.parse().map(Self).map_err(invalid)
    }
}

/// Runs a job. Its shaders are compiled with `options` and the job's pipeline state; the simulator gets only their
/// objects. Buffer access is robust if `options` say so and the job does not turn that off.
pub fn run(job: &Job, options: &Options) -> Result<Outputs, JobError> {
    run_with(job, options, None, None, &mut plain_compiler())
}

/// As [`run`], and writes to `sink` each instruction that the traced lane's wave runs.
pub fn run_traced(job: &Job, options: &Options, trace: Trace, sink: &mut dyn Write) -> Result<Outputs, JobError> {
    run_with(job, options, Some((trace, sink)), None, &mut plain_compiler())
}

/// A shader of a job. Like [`run_with`], it is for the command line.
#[doc(hidden)]
#[derive(Debug)]
pub struct ShaderFile<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub options: Options,
}

/// Makes the objects for one shader, or for those of a pipeline, or says why not.
type Compile<'a> = dyn FnMut(&[ShaderFile<'_>]) -> Result<Vec<Vec<u8>>, String> + 'a;

/// The objects for the shaders that [`run_with`] asks for together.
#[doc(hidden)]
pub fn objects<'a>(
    compiler: &Compiler,
    shaders: impl IntoIterator<Item = (&'a [u8], &'a Options)>,
) -> Result<Vec<Vec<u8>>, Error> {
    let stages: Vec<_> = shaders.into_iter().map(|(bytes, options)| (Source::from(bytes), options)).collect();
    let shaders = match stages[..] {
        [(source, options)] if options.topology.is_none() => vec![compiler.compile(source, options)?],
        _ => {
            let pipeline = compiler.compile_pipeline(&stages)?;
            if let Some(object) = pipeline.object() {
                return Ok(vec![object.to_vec()]);
            }
            pipeline.into_shaders()
        }
    };
    let mut parts = Vec::new();
    for info in shaders.iter().map(Shader::info).filter(|info| info.needs_part()) {
        parts.push(match info.pixel {
            Some(_) => compiler.compile_epilog(info, stages[stages.len() - 1].1),
            None => compiler.compile_prolog(info, stages[0].1),
        }?);
    }
    Ok(shaders.into_iter().chain(parts).map(Shader::into_object).collect())
}

/// As [`run_traced`], with a profile and another way to compile. It is for the command line, and may go in any release.
#[doc(hidden)]
pub fn run_with(
    job: &Job,
    options: &Options,
    trace: Option<(Trace, &mut dyn Write)>,
    profile: Option<&mut gcnc_sim::profile::Profile>,
    compile: &mut Compile<'_>,
) -> Result<Outputs, JobError> {
    let mut how = RunOptions::new(options.target);
    (how.robust_access, how.profile) = (options.robust_buffer_access, profile.is_some());
    (how.is_strict, how.is_linked) = (job.is_strict, job.is_linked);
    let mut compile = |shaders: &[ShaderRequest]| {
        let files = shaders.iter().map(|&ShaderRequest { path, bytes, state, .. }| ShaderFile {
            path,
            bytes,
            options: with_state(options, state),
        });
        compile(&Vec::from_iter(files))
    };
    let outputs = match trace {
        Some((trace, sink)) => job.inner.run_traced(how, &mut compile, trace.0, sink),
        None => job.inner.run(how, &mut compile),
    };
    let gcnc_sim::Outputs { files, warnings, mut remarks, instructions, profile: gathered, .. } =
        outputs.map_err(JobError::new)?;
    if let Some((wanted, gathered)) = profile.zip(gathered) {
        *wanted = gathered;
    }
    remarks.extend(warnings.iter().map(ToString::to_string));
    Ok(Outputs { files, warnings: remarks, instructions })
}

fn plain_compiler() -> impl FnMut(&[ShaderFile<'_>]) -> Result<Vec<Vec<u8>>, String> {
    let compiler = Compiler::new();
    move |files| {
        objects(&compiler, files.iter().map(|file| (file.bytes, &file.options))).map_err(|error| error.to_string())
    }
}

fn with_state(options: &Options, state: &PipelineState) -> Options {
    let mut options = options.clone();
    options.stage = Some(state.stage);
    options.entry.clone_from(&state.entry);
    options.specialization.retain(|&(id, _)| state.constants.iter().all(|&(given, _)| given != id));
    options.specialization.extend(state.constants.iter().map(|&(id, bits)| (id, bits.into())));
    options.vertex_attributes.clone_from(&state.attributes);
    (options.export_primitive_id, options.export_position) = (state.exports_primitive_id, state.exports_position);
    options.vertex_clip_distances = state.vertex_clip_distances;
    options.robust_buffer_access = state.robust_access;
    (options.topology, options.multiview) = (state.topology, state.multiview);
    options.patch_control_points = state.patch_control_points;
    for (location, format) in options.color_formats.iter_mut().enumerate() {
        if state.color_formats.get(location).is_none_or(Option::is_none) {
            *format = ExportFormat::Zero;
        }
    }
    options
}
