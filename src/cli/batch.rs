//! Work on many shaders: finding them in folders, and spreading them over the cores.

use crate::arguments::ShaderFlags;
use crate::failure::Failure;
use crate::input::{self, Language};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use walkdir::{DirEntry, WalkDir};

/// Results are delivered this often. To wake a thread and redraw the bar for each would cost as much as a small shader.
const DELIVERY_INTERVAL: Duration = Duration::from_millis(20);

/// A shader's file.
#[derive(Debug)]
pub struct ShaderFile {
    pub path: PathBuf,
    /// Its path within the folder that it was found in, or else just its name.
    pub name: PathBuf,
}

impl ShaderFile {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), name: path.file_name().unwrap_or_default().into() }
    }
}

/// The shaders that a command line names, and whether any has failed so far.
pub struct Batch {
    pub sources: Vec<ShaderFile>,
    has_failed: bool,
}

impl Batch {
    /// Takes each file as it is, and each folder's shaders in the order of their names.
    pub fn find(paths: &[PathBuf], flags: &ShaderFlags) -> Self {
        let mut batch = Self { sources: Vec::new(), has_failed: false };
        for path in paths {
            if path.is_dir() && !crate::files::is_standard_stream(path) {
                batch.search(path, flags);
            } else {
                batch.sources.push(ShaderFile::new(path));
            }
        }
        batch
    }

    fn search(&mut self, folder: &Path, flags: &ShaderFlags) {
        let (has_stage, before) = (flags.options().stage.is_some(), self.sources.len());
        let is_shader = |path: &Path| match Language::of(path) {
            Some(language) if flags.language.is_some_and(|wanted| wanted != language) => false,
            // Without a stage, these are for others to include.
            Some(Language::Glsl | Language::Hlsl) => has_stage || input::stage_in_name(path).is_some(),
            Some(Language::Slang) => {
                has_stage || input::stage_in_name(path).is_some() || input::marks_entry_points(path)
            }
            language => language.is_some(),
        };
        let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry)) {
            match entry {
                Ok(entry) if is_shader(entry.path()) && (entry.file_type().is_file() || entry.path().is_file()) => {
                    let path = entry.into_path();
                    self.sources.push(ShaderFile { name: path.strip_prefix(folder).unwrap_or(&path).to_owned(), path });
                }
                Ok(_) => {}
                Err(error) => self.fail(Failure::Message(error.to_string())),
            }
        }
        if self.sources.len() == before {
            self.fail(Failure::about(folder)("the folder holds no shaders"));
        }
    }

    fn fail(&mut self, failure: Failure) {
        failure.report();
        self.has_failed = true;
    }

    /// Does `work` for each source on a pool of threads, and hands the results to `deliver` in the sources' order.
    ///
    /// A failure that `deliver` returns within `Ok` is reported, and the rest go on. One in `Err` ends the batch.
    pub fn run<T: Send>(
        &self,
        threads: Option<NonZero<usize>>,
        work: impl Fn(usize, &ShaderFile) -> T + Sync,
        mut deliver: impl FnMut(&ShaderFile, T) -> Result<Result<(), Failure>, Failure>,
    ) -> Result<(), Failure> {
        let mut has_failed = self.has_failed;
        let mut deliver = |source: &ShaderFile, result: T| {
            has_failed |= deliver(source, result)?.inspect_err(Failure::report).is_err();
            Ok(())
        };
        let delivered = match &self.sources[..] {
            [only] => deliver(only, work(0, only)),
            _ => self.run_in_parallel(threads, work, deliver),
        };
        match delivered {
            Ok(()) | Err(Failure::ReaderLeft) if has_failed => Err(Failure::Reported),
            other => other,
        }
    }

    fn run_in_parallel<T: Send>(
        &self,
        threads: Option<NonZero<usize>>,
        work: impl Fn(usize, &ShaderFile) -> T + Sync,
        mut deliver: impl FnMut(&ShaderFile, T) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let threads = threads.map_or(0, |threads| threads.get().min(self.sources.len()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Failure::Message(format!("cannot start threads: {error}")))?;
        let (bar, work) = (progress_bar(self.sources.len()), &work);
        pool.in_place_scope(|scope| {
            // Once the receiver is gone, the workers stop.
            let (sender, receiver) = mpsc::channel();
            // Nothing is sent on this one: it closes when the work ends.
            let (working, end) = mpsc::channel::<()>();
            scope.spawn(move |_| {
                let sources = self.sources.iter().enumerate().par_bridge();
                sources.try_for_each(|(index, source)| sender.send((index, work(index, source))).ok());
                drop(working);
            });
            let (mut finished, mut next, mut is_working) = (BTreeMap::new(), 0, true);
            while is_working {
                is_working = end.recv_timeout(DELIVERY_INTERVAL) == Err(RecvTimeoutError::Timeout);
                finished.extend(receiver.try_iter());
                bar.set_position((next + finished.len()) as u64);
                if finished.contains_key(&next) {
                    bar.suspend(|| {
                        while let Some(result) = finished.remove(&next) {
                            deliver(&self.sources[next], result)?;
                            next += 1;
                        }
                        Ok(())
                    })?;
                }
            }
            Ok(())
        })
    }
}

/// A bar on standard error, if that is a terminal. It clears itself when it is dropped.
fn progress_bar(shaders: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} shaders");
    ProgressBar::new(shaders as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
