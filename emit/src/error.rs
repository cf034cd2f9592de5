//! What can go wrong in emission.

use gcnc_machine::isa::InstError;

/// Why no object can be made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the shader needs {needed} {what}, but the limit is {limit}")]
    Limit { what: &'static str, needed: u64, limit: u64 },
    #[error("the amdhsa ABI takes only compute shaders")]
    HsaStage,
    #[error("the amdhsa ABI cannot pass the image, sampler or texel buffer at set {set}, binding {binding}")]
    HsaBinding { set: u32, binding: u32 },
    #[error("past the limit of about 8000 branches of over 128 KiB across one place in the code")]
    LongBranches,
    #[error("invalid instruction in block {block}, `{text}`: {error}")]
    Instruction { block: usize, text: String, error: InstError },
    #[error("invalid machine code: {0}")]
    Internal(&'static str),
    #[error("cannot write ELF: {0}")]
    Elf(#[from] object::write::Error),
    #[error("cannot write MessagePack: {0}")]
    MessagePack(#[from] rmp_serde::encode::Error),
    #[error("cannot write DWARF: {0}")]
    Dwarf(#[from] gimli::write::Error),
}

pub(crate) fn check_limit(what: &'static str, needed: impl Into<u64>, limit: impl Into<u64>) -> Result<(), Error> {
    let (needed, limit) = (needed.into(), limit.into());
    if needed <= limit { Ok(()) } else { Err(Error::Limit { what, needed, limit }) }
}

pub(crate) fn require(condition: bool, fault: &'static str) -> Result<(), Error> {
    if condition { Ok(()) } else { Err(Error::Internal(fault)) }
}
