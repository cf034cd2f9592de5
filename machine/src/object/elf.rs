//! What the readers of code objects and of line tables share: the ELF file, its relocations and their errors.

use crate::info::INFO_VERSION;
use object::read::elf::ElfFile64;
use object::{LittleEndian, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

pub(super) type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// Why some bytes are not a code object that can be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum LoadError {
    #[error("not a sound 64-bit ELF file: {0}")]
    Elf(#[from] object::Error),
    #[error("the ELF file is for machine {0}, not for an AMD GPU")]
    Machine(u16),
    #[error("e_flags names chip {0:#x}, which is none of gfx600 to gfx1201")]
    Chip(u8),
    #[error("the object has no .text section")]
    NoText,
    #[error("cannot decode {0}: {1}")]
    MessagePack(&'static str, rmp_serde::decode::Error),
    #[error(".gcnc.info has version {0}, but this release reads version {INFO_VERSION}")]
    InfoVersion(u32),
    #[error("kernel {0:?} has no descriptor, or no code")]
    Kernel(String),
    #[error("the pipeline lacks the function {0}")]
    NoFunction(String),
    #[error("cannot decode the line table: {0}")]
    Dwarf(#[from] gimli::Error),
    #[error("the object is past the limit of {1} {0}")]
    Limit(&'static str, usize),
}

/// A field that a loader must fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation<'a> {
    /// The field's address.
    pub address: u64,
    /// Its `R_AMDGPU_` type.
    pub kind: u32,
    /// The symbol's name, or nothing.
    pub symbol: &'a str,
    /// The symbol's address plus any explicit addend.
    pub value: u64,
}

pub(super) fn relocations<'a>(
    entries: impl Iterator<Item = (u64, object::Relocation)>,
    symbols: Option<impl ObjectSymbolTable<'a>>,
) -> Result<Vec<Relocation<'a>>, LoadError> {
    let mut found = Vec::new();
    for (address, relocation) in entries {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        let (symbol, base) = match (relocation.target(), &symbols) {
            (RelocationTarget::Symbol(index), Some(symbols)) => {
                let symbol = symbols.symbol_by_index(index)?;
                (symbol.name()?, symbol.address())
            }
            _ => ("", 0),
        };
        found.push(Relocation {
            address,
            kind: r_type.0,
            symbol,
            value: base.wrapping_add_signed(relocation.addend()),
        });
    }
    Ok(found)
}
