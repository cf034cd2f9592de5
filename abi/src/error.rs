//! Why a shader cannot run in its pipeline.

use gcnc_ir::BuildError;

/// Why a shader cannot run in its pipeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The shader needs more than the chip or the compiler allows.
    #[error("{needed} {what} are past the limit of {limit}")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// How many the shader needs.
        needed: u64,
        /// How many it may have.
        limit: u64,
    },
    /// The options do not fit the shader or the target.
    #[error("{0}")]
    Options(String),
    /// Two stages do not fit each other.
    #[error("{0}")]
    Mismatch(String),
    /// The chip cannot run the shaders as they are.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// The chip has this only for a geometry shader in waves of 64.
    #[error("not supported: {0} in a geometry shader with waves of 32 lanes, on this chip")]
    NeedsWave64(&'static str),
    /// A resource is used as one of another kind.
    #[error("set {set}, binding {binding}: {problem}")]
    Misused {
        /// Its descriptor set.
        set: u32,
        /// Its binding number.
        binding: u32,
        /// What is done with it.
        problem: &'static str,
    },
    /// The new code is past a limit of the IR, or breaks an invariant.
    #[error(transparent)]
    Build(#[from] BuildError),
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, needed: impl Into<u64>, limit: impl Into<u64>) -> Result<(), Self> {
        let (needed, limit) = (needed.into(), limit.into());
        if needed <= limit { Ok(()) } else { Err(Self::Limit { what, needed, limit }) }
    }
}
