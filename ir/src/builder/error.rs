//! Why a function could not be built.

/// Why a function could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// An operation got operands, or was asked for a result, of the wrong type.
    #[error("wrong types: {0}")]
    WrongTypes(String),
    /// The calls did not fit together.
    #[error("{0}")]
    Misuse(&'static str),
    /// An invariant of the builder, or of a pass that uses it, does not hold.
    #[error("{0}")]
    Internal(&'static str),
    /// The target has no way to do what the function asks.
    #[error("not supported: {0}")]
    Unsupported(&'static str),
    /// The function is larger than a stated limit.
    #[error("past the limit of {1} {0}")]
    Limit(&'static str, usize),
}

pub(super) const NO_FRAME: BuildError = BuildError::Internal("an open region has no frame");
