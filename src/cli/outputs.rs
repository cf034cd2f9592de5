//! Names the output files, so that none replaces an input or another output.

use crate::batch::ShaderFile;
use crate::failure::Failure;
use crate::files;
use crate::input::{self, Language};
use rustc_hash::FxHashMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

/// Where one result goes.
#[derive(Debug)]
pub enum Destination {
    StandardOutput,
    File(PathBuf),
    /// A file whose folder is made if need be.
    InFolder(PathBuf),
    /// Nowhere, for this reason.
    Refused(String),
}

impl Destination {
    /// The place for the one result of `source`: as `-o` says, or else beside it.
    pub fn of_one(source: &ShaderFile, output: Option<&Path>, extension: &str) -> Self {
        match output {
            Some(path) if files::is_standard_stream(path) => Self::StandardOutput,
            None if files::is_standard_stream(&source.path) => Self::StandardOutput,
            Some(path) if !is_folder(path) => Claims::of_inputs([&*source.path]).claim(source, path.into(), Self::File),
            folder => Self::of_each(std::slice::from_ref(source), folder, extension).remove(0),
        }
    }

    /// A file for each source, under `folder` or else beside it. Sources that differ only in their language, such as
    /// `a.frag` and `a.frag.spv`, keep their whole names.
    pub fn of_each<'a>(sources: &'a [ShaderFile], folder: Option<&Path>, extension: &str) -> Vec<Self> {
        let home = |source: &ShaderFile| match folder {
            Some(folder) => folder.join(&source.name),
            None => source.path.with_file_name(source.name.file_name().unwrap_or_default()),
        };
        let short: Vec<_> = sources.iter().map(|source| renamed(&home(source), extension)).collect();
        let mut claimants = FxHashMap::<_, usize>::default();
        short.iter().for_each(|path| *claimants.entry(path).or_default() += 1);
        let mut claims = Claims::of_inputs(sources.iter().map(|source| &*source.path));
        let place = |(source, short): (&'a ShaderFile, &PathBuf)| {
            if source.name.as_os_str() == "-" {
                return Self::Refused("among several inputs, its output has no name".to_owned());
            }
            let path = if claimants[short] == 1 { short.clone() } else { home(source).with_added_extension(extension) };
            claims.claim(source, path, if folder.is_some() { Self::InFolder } else { Self::File })
        };
        sources.iter().zip(&short).map(place).collect()
    }

    /// Fails if nothing can be written here.
    pub fn check(&self, source: &ShaderFile, is_binary: bool) -> Result<(), Failure> {
        match self {
            Self::Refused(reason) => Err(Failure::about(&source.path)(reason)),
            Self::StandardOutput if is_binary && std::io::stdout().is_terminal() => {
                Err(Failure::about(&source.path)("an object is not for a terminal; give -o FILE or --emit asm"))
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        match self {
            Self::StandardOutput => files::print(bytes),
            Self::File(path) => files::write(path, bytes),
            Self::InFolder(path) => {
                let folder = path.parent().unwrap_or(path);
                // Even to fail at making a folder takes a lock, which all threads would wait for.
                if !folder.is_dir() {
                    std::fs::create_dir_all(folder).map_err(Failure::about(folder))?;
                }
                files::write(path, bytes)
            }
            Self::Refused(reason) => Err(Failure::Message(reason.clone())),
        }
    }
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// `path` with `extension` in place of its language's. A stage stays: `a.frag` and `a.frag.spv` become `a.frag.o`.
pub fn renamed(path: &Path, extension: &str) -> PathBuf {
    let is_stage = path.extension().is_some_and(input::is_stage_extension);
    match Language::of(path) {
        Some(_) if !is_stage => path.with_extension(extension),
        _ => path.with_added_extension(extension),
    }
}

/// What a file is spoken for.
enum Owner<'a> {
    Input(&'a Path),
    OutputOf(&'a Path),
}

/// The files that are spoken for. No thread of a batch starts before all are known, so this has to be quick.
#[derive(Default)]
pub struct Claims<'a> {
    owners: FxHashMap<PathBuf, Owner<'a>>,
    /// What [`resolved`] gave for each folder. It asks the system about every part of a path.
    folders: FxHashMap<PathBuf, PathBuf>,
}

impl<'a> Claims<'a> {
    pub fn of_inputs(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut claims = Self::default();
        for path in inputs {
            let file = match path.symlink_metadata() {
                Ok(found) if found.is_file() || path.is_file() => claims.resolve(path, found.is_symlink()),
                _ => continue,
            };
            claims.owners.insert(file, Owner::Input(path));
        }
        claims
    }

    /// Fails if `path` is spoken for, and else gives the spelling under which it can be claimed.
    pub fn check(&mut self, path: &Path) -> Result<PathBuf, String> {
        let file = self.resolve(path, path.is_symlink());
        let owner = match self.owners.get(&file) {
            Some(Owner::Input(input)) => format!("the input {}", files::shown(input)),
            Some(Owner::OutputOf(input)) => format!("that of {}", files::shown(input)),
            None => return Ok(file),
        };
        Err(format!("the output {} would replace {owner}", files::shown(path)))
    }

    fn claim(&mut self, source: &'a ShaderFile, path: PathBuf, kind: fn(PathBuf) -> Destination) -> Destination {
        match self.check(&path) {
            Ok(file) => {
                self.owners.insert(file, Owner::OutputOf(&source.path));
                kind(path)
            }
            Err(reason) => Destination::Refused(reason),
        }
    }

    fn resolve(&mut self, path: &Path, is_link: bool) -> PathBuf {
        match (path.parent(), path.file_name()) {
            // On other systems, resolving also settles the letter case of the file's own name.
            (Some(folder), Some(name)) if cfg!(target_os = "linux") && !is_link => {
                let folder = self.folders.entry(Path::new(".").join(folder));
                folder.or_insert_with_key(|folder| resolved(folder)).join(name)
            }
            _ => resolved(path),
        }
    }
}

/// One spelling for all the paths to a file, which need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let through = |ancestor: &Path| {
        let rest = path.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.join(rest))
    };
    path.ancestors().find_map(through).unwrap_or(path)
}
