//! Reads SPIR-V into IR.
//!
//! A first walk over the words notes where each id is defined and decorated. A second one follows the entry point's
//! control flow through the [`Builder`], inlining each call, and never visits what it cannot reach. `docs/spirv.md`
//! lists what is supported.

mod decorations;
mod directory;
mod error;
mod ids;
pub mod limits;
mod options;
mod scan;
mod translate;
mod types;
mod words;

pub use error::{Cause, Error};
pub use options::ReadOptions;

use gcnc_ir::{Builder, Module, Stage};

/// A shader within a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// Its name.
    pub name: String,
    /// Its stage; `None` for one that is not supported.
    pub stage: Option<Stage>,
}

/// Reads modules, and keeps its buffers between them.
#[derive(Debug, Default)]
pub struct Reader {
    words: Vec<u32>,
    ids: ids::Ids,
    directory: directory::Directory,
    buffers: translate::TranslatorBuffers,
}

impl Reader {
    /// Makes `module` the shader in `bytes`: one function, with every call inlined. After an error, `module` holds
    /// nothing of use, but it, the builder and the reader may all be used again.
    pub fn read(
        &mut self,
        bytes: &[u8],
        options: &ReadOptions,
        builder: &mut Builder,
        module: &mut Module,
    ) -> Result<(), Error> {
        self.scan(bytes, options.names || options.interface)?;
        translate::translate(&self.words, &self.directory, &mut self.ids, &mut self.buffers, options, builder, module)
    }

    fn scan(&mut self, bytes: &[u8], names: bool) -> Result<(), Error> {
        let bound = words::load(bytes, &mut self.words).map_err(|cause| Error::of_module(*cause))?;
        self.ids.reset(bound, self.words.len());
        scan::scan(&self.words, names, &mut self.ids, &mut self.directory)
    }
}

/// Whether `bytes` start as a SPIR-V module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    words::byte_order(bytes).is_some()
}

/// The entry points of a module.
pub fn entry_points(bytes: &[u8]) -> Result<Vec<EntryPoint>, Error> {
    let mut reader = Reader::default();
    reader.scan(bytes, false)?;
    let describe = |entry: &directory::ScannedEntry| EntryPoint { name: entry.name.clone(), stage: entry.stage().ok() };
    Ok(reader.directory.entries.iter().map(describe).collect())
}
