//! Reading and writing, with messages that name the file.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Why a command stops.
#[derive(Debug)]
pub enum Failure {
    Message(String),
    /// Its messages are out already.
    Reported,
    /// Standard output is a pipe that was closed.
    ReaderLeft,
}

impl Failure {
    pub fn about(path: &Path, cause: impl Display) -> Self {
        Self::Message(format!("{}: {cause}", path.display()))
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    std::fs::read(path).map_err(|error| Failure::about(path, error))
}

pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ReaderLeft,
        _ => Failure::Message(format!("standard output: {error}")),
    })
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let replace = || {
        // A device, a pipe or a link must not be replaced.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, bytes);
        }
        let mut file =
            tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
        file.write_all(bytes)?;
        Ok(file.persist(path).map(drop)?)
    };
    replace().map_err(|error: io::Error| Failure::about(path, error))
}
