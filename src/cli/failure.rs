//! Why a command stops, and how it says so.

use crate::files;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// What is wrong with a file, and where in it. It leaves the file's name to [`Failure::about`].
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug)]
pub enum Failure {
    Message(String),
    /// Its messages are out already.
    Reported,
    /// The output is a pipe that was closed.
    ReaderLeft,
}

impl Failure {
    /// Makes failures that name `path`.
    pub fn about<C: Display>(path: &Path) -> impl Fn(C) -> Self {
        move |cause| Self::Message(format!("{}: {cause}", files::shown(path)))
    }

    pub fn of_writing(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ReaderLeft,
            _ => Self::about(path)(error),
        }
    }

    pub fn report(&self) {
        if let Self::Message(message) = self {
            remark(format_args!("gcnc: {message}"));
        }
    }
}

/// Passes on what is suspect about a file that was not refused.
pub fn warn(path: &Path, warnings: &[impl Display]) {
    warnings.iter().for_each(|warning| remark(format_args!("gcnc: warning: {}: {warning}", files::shown(path))));
}

/// Writes a line to standard error.
pub fn remark(line: impl Display) {
    // There is nowhere left to report a failure to report.
    let _ = writeln!(io::stderr(), "{line}");
}
