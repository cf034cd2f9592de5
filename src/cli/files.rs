//! Reading files, and writing them whole or not at all.

use crate::failure::{Cause, Failure};
use gcnc_spirv::limits::MAX_MODULE_BYTES;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Whether `path` stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A path for a message or a table: on one line, and without a terminal's control codes.
pub fn shown(path: &Path) -> String {
    if is_standard_stream(path) {
        return "standard input".to_owned();
    }
    let mut text = String::with_capacity(path.as_os_str().len());
    for c in path.to_string_lossy().chars() {
        if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
    }
    text
}

pub fn read(path: &Path) -> Result<Vec<u8>, Cause> {
    let (limit, mut bytes) = (MAX_MODULE_BYTES as u64, Vec::new());
    let check = |size: u64| match size <= limit {
        true => Ok(()),
        false => Err(format!("the input is past the limit of {} MiB", limit >> 20)),
    };
    if is_standard_stream(path) {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        check(size)?;
        bytes.reserve_exact(size as usize);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    check(bytes.len() as u64)?;
    Ok(bytes)
}

/// Windows saves text as UTF-16 more often than its users know.
pub fn refuse_utf16(bytes: &[u8]) -> Result<(), Cause> {
    if gcnc_sim::is_utf16(bytes) { Err("the text is UTF-16; save it as UTF-8".into()) } else { Ok(()) }
}

/// UTF-8 text, without its byte-order mark.
pub fn text(bytes: &[u8]) -> Result<&str, Cause> {
    refuse_utf16(bytes)?;
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        format!("line {line}: the text is not UTF-8")
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text))
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).map_err(failed_to_print)
}

pub fn failed_to_print(error: io::Error) -> Failure {
    Failure::of_writing(Path::new("standard output"), error)
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = match replaceable(path) {
        Some(file) => replace(&file, bytes),
        None => File::options().append(true).create(true).open(path).and_then(|mut file| file.write_all(bytes)),
    };
    written.map_err(|error| Failure::of_writing(path, error))
}

/// The plain file that `path` is, will be, or links to. A device, a pipe or `/dev/stdout` has none.
fn replaceable(path: &Path) -> Option<PathBuf> {
    match path.symlink_metadata() {
        Ok(found) if found.is_file() => Some(path.to_owned()),
        Ok(found) if found.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc")) => None,
        // A link to a file that is yet to be made. A circle of links gives an error here.
        Ok(_) if matches!(path.try_exists(), Ok(false)) => replaceable(&path.with_file_name(path.read_link().ok()?)),
        Ok(_) => path.canonicalize().ok().filter(|file| file.is_file()),
        Err(_) => Some(path.to_owned()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Made as any other file is, and so with the usual permissions unless it replaces one.
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        // Some file systems have none to set.
        _ = file.as_file().set_permissions(old.permissions());
    }
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
