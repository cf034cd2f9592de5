//! `gcnc run`.

use crate::arguments::{Common, RunArguments};
use crate::failure::{self, Cause, Failure};
use crate::files;
use crate::input::Input;
use crate::outputs::{self, Claims};
use crate::profile::{JobState, ProfileFile};
use gcnc::Compiler;
use gcnc::simulator::{self, Job, ShaderFile};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};

pub fn run(arguments: &RunArguments) -> Result<(), Failure> {
    let job = Job::open(&arguments.job).map_err(|error| Failure::Message(error.to_string()))?;
    let job = if arguments.strict { job.strict() } else { job };
    let job = if arguments.link { job.linked() } else { job };
    let mut options = arguments.common.options();
    options.robust_buffer_access = !arguments.no_robust_access;
    // Source lines change no code, and a warning or a profile is of little use without them.
    options.debug_info |= arguments.profile.is_some() || !arguments.keep_objects;
    let (compiler, mut objects, mut profiled) = (Compiler::new(), Vec::new(), ProfileFile::default());
    let mut paths = vec![arguments.job.clone()];
    let mut compile = |shaders: &[ShaderFile]| {
        let inputs = translate(shaders, &arguments.common)?;
        let made = simulator::objects(&compiler, inputs.iter().map(|input| (&input.bytes[..], &input.options)))
            .map_err(|error| about(shaders, error.into()))?;
        // The programs of a pipeline are named for its first shader.
        objects.extend(made.iter().map(|object| (shaders[0].path.to_owned(), object.clone())));
        paths.extend(shaders.iter().map(|shader| shader.path.to_owned()));
        profiled.pipeline_states.extend(shaders.iter().map(|shader| JobState::of(&shader.options)));
        Ok(made)
    };
    let mut sink = TraceSink { stdout: BufWriter::new(io::stdout()), error: None };
    let trace = arguments.trace.map(|trace| (trace, &mut sink as &mut dyn Write));
    let profile = arguments.profile.as_ref().map(|_| &mut profiled.profile);
    let outputs = simulator::run_with(&job, &options, trace, profile, &mut compile);
    let traced = sink.finish();
    let mut outputs = match (outputs, traced) {
        (Ok(outputs), Ok(())) => outputs,
        (Err(error), Ok(()) | Err(Failure::ReaderLeft)) => return Err(Failure::about(&arguments.job)(error)),
        (Ok(outputs), Err(Failure::ReaderLeft)) => outputs,
        (_, Err(failure)) => return Err(failure),
    };
    outputs.warnings.iter().for_each(|warning| failure::remark(format_args!("gcnc: warning: {warning}")));
    let mut inputs = Claims::of_inputs(paths.iter().map(PathBuf::as_path));
    if arguments.keep_objects {
        keep(&objects, &mut outputs.files);
    }
    for name in outputs.files.keys() {
        inputs.check(&arguments.out.join(name)).map_err(Failure::about(&arguments.job))?;
    }
    if let Some(path) = &arguments.profile {
        inputs.check(path).map_err(Failure::about(&arguments.job))?;
        let place = |path: &Path| std::path::absolute(path).ok();
        if outputs.files.keys().any(|name| place(&arguments.out.join(name)) == place(path)) {
            return Err(Failure::about(path)("the job saves a file of this name"));
        }
    }
    outputs.write_to(&arguments.out).map_err(|error| Failure::Message(error.to_string()))?;
    arguments.profile.as_deref().map_or(Ok(()), |path| profiled.write(path))
}

/// Translates shaders that are used together.
fn translate(shaders: &[ShaderFile<'_>], flags: &Common) -> Result<Vec<Input>, String> {
    let mut inputs = Vec::new();
    for shader @ ShaderFile { path, bytes, options } in shaders {
        let input = Input::unnumbered(path, bytes.to_vec(), None, flags, options.clone());
        inputs.push(input.map_err(|cause| about(std::slice::from_ref(shader), cause))?);
    }
    Input::number_bindings(&mut Vec::from_iter(&mut inputs), flags).map_err(|cause| about(shaders, cause))?;
    shaders.iter().zip(&inputs).for_each(|(shader, input)| failure::warn(shader.path, &input.warnings));
    Ok(inputs)
}

fn about(shaders: &[ShaderFile<'_>], cause: Cause) -> String {
    format!(
        "{}: {cause}",
        Vec::from_iter(shaders.iter().map(|shader| files::shown(shader.path).to_string())).join(", ")
    )
}

/// Adds each object to `saved` under its shader's name, with a number if other contents have that name already.
fn keep(objects: &[(PathBuf, Vec<u8>)], saved: &mut BTreeMap<String, Vec<u8>>) {
    for (path, object) in objects {
        let shader = Path::new(path.file_name().unwrap_or_default());
        let extensions = std::iter::once("o".to_owned()).chain((2..).map(|number: u32| format!("{number}.o")));
        let mut names = extensions.map(|extension| outputs::renamed(shader, &extension).display().to_string());
        let name = names.find(|name| saved.get(name).is_none_or(|contents| contents == object));
        saved.extend(name.map(|name| (name, object.clone())));
    }
}

/// Standard output, which falls silent after an error, so that the job still runs to its end.
struct TraceSink {
    stdout: BufWriter<Stdout>,
    error: Option<io::Error>,
}

impl TraceSink {
    fn finish(mut self) -> Result<(), Failure> {
        self.error.take().map_or_else(|| self.stdout.flush(), Err).map_err(files::failed_to_print)
    }
}

impl Write for TraceSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.error = self.error.take().or_else(|| self.stdout.write_all(bytes).err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.error = self.error.take().or_else(|| self.stdout.flush().err());
        Ok(())
    }
}
