//! What the fuzz targets do with an input. `docs/testing.md` says how to run them.

mod jobs;
pub mod mutate;

pub use jobs::{SAMPLES, job_for, run};

use gcnc::{Abi, Compiler, Error, ErrorKind, ExportFormat, Options, Target};
use std::path::Path;
use std::sync::LazyLock;

/// It is shared by all inputs, so that what a refused one leaves in its buffers is met by the next.
pub static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

/// Options that follow from the input's length, so that an input is a plain file and most mutations keep them.
pub fn options_for(input: &[u8]) -> Options {
    let mut entropy = (input.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 16;
    let mut below = |count: usize| {
        let choice = (entropy % count as u64) as usize;
        entropy /= count as u64;
        choice
    };
    let targets: Vec<Target> = Target::all().collect();
    let mut options = Options::new(targets[below(targets.len())]);
    options.abi = [Abi::Mesa3d, Abi::Mesa3d, Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa][below(5)];
    options.color_formats.fill([ExportFormat::Abgr32, ExportFormat::Fp16, ExportFormat::Uint16][below(3)]);
    options.robust_buffer_access = below(2) == 0;
    options.debug_info = below(3) == 0;
    options.optimize = below(5) != 0;
    options.tiny_register_budget = below(6) == 0;
    options.verify = true;
    options
}

/// What was made, unless the input was refused. No input excuses an internal error.
#[track_caller]
pub fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}")).ok()
}

/// The name and contents of each file with this extension in one of the project's folders.
pub fn files(folder: &str, extension: &str) -> Vec<(String, Vec<u8>)> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).read_dir().expect(folder);
    let paths = entries.map(|entry| entry.expect(folder).path());
    let read = |path: &Path| Some((path.file_name()?.to_str()?.to_owned(), std::fs::read(path).ok()?));
    let mut files: Vec<_> =
        paths.filter(|path| path.extension() == Some(extension.as_ref())).filter_map(|path| read(&path)).collect();
    files.sort();
    files
}
