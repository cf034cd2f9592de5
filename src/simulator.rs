//! Runs shaders without a GPU. `docs/jobs.md` gives the format of a job, and `docs/simulator.md` the checks.

pub use gcnc_sim::{Job, JobError, Outputs, RunOptions, Trace};

use crate::{Compiler, ExportFormat, Options};
use gcnc_sim::ShaderRequest;
use std::io::Write;

/// Runs a job. Its shaders are compiled with `options` and the job's pipeline state; the simulator gets only their
/// objects.
pub fn run(job: &Job, options: &Options) -> Result<Outputs, JobError> {
    let compiler = Compiler::new();
    job.run(run_options(options), &mut |request| compile(&compiler, request, options))
}

/// As [`run`], and writes to `sink` each instruction that the traced lane's wave runs.
pub fn run_traced(job: &Job, options: &Options, trace: Trace, sink: &mut dyn Write) -> Result<Outputs, JobError> {
    let compiler = Compiler::new();
    job.run_traced(run_options(options), &mut |request| compile(&compiler, request, options), trace, sink)
}

fn run_options(options: &Options) -> RunOptions {
    let mut run_options = RunOptions::new(options.target);
    run_options.robust_access = options.robust_buffer_access;
    run_options
}

fn compile(compiler: &Compiler, request: ShaderRequest, options: &Options) -> Result<Vec<u8>, String> {
    let (state, mut options) = (request.state, options.clone());
    options.stage = Some(state.stage);
    options.entry.clone_from(&state.entry);
    options.specialization.extend(state.constants.iter().map(|&(id, bits)| (id, bits.into())));
    options.vertex_attributes.clone_from(&state.attributes);
    options.robust_buffer_access = state.robust_access;
    for (location, format) in options.color_formats.iter_mut().enumerate() {
        if state.color_formats.get(location).is_none_or(Option::is_none) {
            *format = ExportFormat::Zero;
        }
    }
    compiler.compile(request.bytes, &options).map(crate::Shader::into_object).map_err(|error| error.to_string())
}
