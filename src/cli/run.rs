//! `gcnc run`.

use crate::arguments::Run;
use crate::files::Failure;
use gcnc::simulator::{self, Job, JobError};
use std::io::{self, BufWriter, Write};

pub fn run(arguments: &Run) -> Result<(), Failure> {
    let failed = |error: JobError| Failure::Message(error.to_string());
    let job = Job::open(&arguments.job).map_err(failed)?;
    let mut options = arguments.common.options();
    options.robust_buffer_access = !arguments.no_robust_access;
    let outputs = match arguments.trace {
        Some(trace) => simulator::run_traced(&job, &options, trace, &mut BufWriter::new(io::stdout().lock())),
        None => simulator::run(&job, &options),
    };
    let outputs = outputs.map_err(|error| Failure::about(&arguments.job, error))?;
    for warning in &outputs.warnings {
        let _ = writeln!(io::stderr(), "gcnc: warning: {warning}");
    }
    outputs.write_to(&arguments.out).map_err(failed)
}
