//! The job runner: a driver that takes a job's description, and from the compiler nothing but ELF bytes.

mod attachments;
mod bind;
mod bindings;
mod description;
mod draw;
mod external;
mod json;
mod kernel;
mod layouts;
mod link;
mod load;
mod outputs;
mod pal;
mod parts;
mod resources;
mod runner;
mod runtime;
mod shaders;
mod vertices;
mod work;

pub use external::ExternalDriver;
pub use json::is_utf16;
pub use outputs::Outputs;
pub use resources::Allocation;
pub use runtime::{KernelLaunch, Runtime};
pub use work::Work;

use crate::fault::{DeviceError, LaunchError};
use crate::format::Format;
use crate::limits::Limits;
use crate::memory::MapError;
use crate::trace::Trace;
use description::Description;
use gcnc_machine::info::{Stage, Topology, VertexAttribute};
use gcnc_machine::target::Target;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use thiserror::Error;

/// The most bytes of a job's file, of a file that it names, and of one buffer or image.
pub const MAX_BYTES: u64 = 1 << 28;

/// A description of GPU work. `docs/jobs.md` gives the format.
#[derive(Debug)]
pub struct Job {
    description: Description,
    /// Where the files lie that were not added.
    folder: Option<PathBuf>,
    files: BTreeMap<String, Vec<u8>>,
}

/// How to run a job.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The chip to simulate.
    pub target: Target,
    /// Whether to ask the compiler for robust buffer access, unless the job turns it off. On by default.
    pub robust_access: bool,
    /// How much memory and work the job may take.
    pub limits: Limits,
    /// See [`Device::is_strict`](crate::Device::is_strict).
    pub is_strict: bool,
    /// Whether the shaders of every draw are compiled as one pipeline.
    pub is_linked: bool,
    /// Whether to gather a [profile](Outputs::profile).
    pub profile: bool,
}

impl RunOptions {
    /// The defaults for `target`.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            robust_access: true,
            limits: Limits::default(),
            is_strict: false,
            is_linked: false,
            profile: false,
        }
    }
}

/// The part of a job's state that a shader is compiled for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineState {
    /// The stage that the shader must be of.
    pub stage: Stage,
    /// The entry point, if the job names one.
    pub entry: Option<String>,
    /// The ids and bits of specialisation constants.
    pub constants: Vec<(u32, u32)>,
    /// A vertex shader's attributes.
    pub attributes: Vec<VertexAttribute>,
    /// Whether a vertex shader must pass on the primitive's id.
    pub exports_primitive_id: bool,
    /// Whether it must pass on its position as a parameter.
    pub exports_position: bool,
    /// For a fragment shader, how many clip distances come before the cull distances, if these do not come alone.
    pub vertex_clip_distances: Option<u8>,
    /// For a fragment shader, the format of the attachment at each output location.
    pub color_formats: Vec<Option<Format>>,
    /// Whether buffer accesses out of range must be harmless.
    pub robust_access: bool,
    /// What is drawn. It is given only to the shaders of a whole pipeline.
    pub topology: Option<Topology>,
    /// The control points of each patch that is drawn.
    pub patch_control_points: Option<u8>,
    /// Whether the draw has views.
    pub multiview: bool,
}

/// A shader that the runner needs compiled. It asks once for each file and state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ShaderRequest<'a> {
    /// The file's name, joined to the job's folder.
    pub path: &'a Path,
    /// The file's contents, which are not an ELF object.
    pub bytes: &'a [u8],
    /// What to compile it for.
    pub state: &'a PipelineState,
}

/// Turns shaders into the bytes of ELF objects, or says why not. It is given one shader that is to stand alone, or those of
/// a whole pipeline, which have a [`topology`](PipelineState::topology).
pub type Compiler<'a> = dyn FnMut(&[ShaderRequest<'_>]) -> Result<Vec<Vec<u8>>, String> + 'a;

/// Why a job did not run to its end.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum JobError {
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The text is not a job.
    #[error("not a valid job: {0}")]
    Syntax(#[from] serde_json::Error),
    /// The job asks for something that cannot be.
    #[error("{0}")]
    Invalid(String),
    /// The compiler refused a shader.
    #[error("{0}")]
    Compile(String),
    /// The device stopped.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// One of the others, with the step, resource or file that it concerns.
    #[error("{place}: {error}")]
    In {
        /// Such as `step 2 (draw)`.
        place: String,
        /// What went wrong there.
        error: Box<JobError>,
    },
}

impl JobError {
    /// The error without the places round it.
    pub fn innermost(&self) -> &Self {
        let mut innermost = self;
        while let Self::In { error, .. } = innermost {
            innermost = error;
        }
        innermost
    }

    fn within(self, place: String) -> Self {
        Self::In { place, error: Box::new(self) }
    }
}

impl From<MapError> for JobError {
    fn from(error: MapError) -> Self {
        Self::Device(error.into())
    }
}

impl From<LaunchError> for JobError {
    fn from(error: LaunchError) -> Self {
        Self::Device(error.into())
    }
}

/// A [`JobError::Invalid`], with the arguments of `format!`.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::job::JobError::Invalid(format!($($message)*)) };
}
use invalid;

impl Job {
    /// Reads a job's file. The files that it names are looked for beside it.
    pub fn open(path: &Path) -> Result<Self, JobError> {
        let job = Self::parse(&read_file(path)?).map_err(|error| error.within(path.display().to_string()))?;
        Ok(Self { folder: path.parent().map(Path::to_owned), ..job })
    }

    /// Reads a job's JSON. It has no files but those given to [`with_file`](Self::with_file).
    pub fn parse(json: &[u8]) -> Result<Self, JobError> {
        let description: Description = json::parse(json)?;
        match description.version {
            1 => Ok(Self { description, folder: None, files: BTreeMap::new() }),
            version => Err(invalid!("the job has version {version}, and only version 1 is known")),
        }
    }

    /// Gives the contents of the file that the job calls `name`.
    pub fn with_file(mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.insert(name.to_owned(), bytes.into());
        self
    }

    /// Runs the steps, and returns what they save.
    pub fn run(&self, options: RunOptions, compiler: &mut Compiler<'_>) -> Result<Outputs, JobError> {
        runner::run(self, options, compiler, None)
    }

    /// As [`run`](Self::run), and writes to `sink` each instruction that the traced lane's wave runs.
    pub fn run_traced(
        &self,
        options: RunOptions,
        compiler: &mut Compiler<'_>,
        trace: Trace,
        sink: &mut dyn Write,
    ) -> Result<Outputs, JobError> {
        runner::run(self, options, compiler, Some((trace, sink)))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.as_deref().unwrap_or(Path::new("")).join(name)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, JobError> {
        match (self.files.get(name), &self.folder) {
            (Some(bytes), _) => Ok(bytes.clone()),
            (None, Some(_)) => read_file(&self.path(name)),
            (None, None) => Err(JobError::File { path: name.into(), error: io::ErrorKind::NotFound.into() }),
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, JobError> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(len) if len as u64 > MAX_BYTES => Err(invalid!("{} is past the limit of {MAX_BYTES} bytes", path.display())),
        Ok(_) => Ok(bytes),
        Err(error) => Err(JobError::File { path: path.to_owned(), error }),
    }
}
