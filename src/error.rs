//! Why a shader was not compiled.

use crate::Stage;
use gcnc_ir::BuildError;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks a rule of SPIR-V or of the IR, or the builder was misused.
    Invalid,
    /// The input uses a feature that gcnc lacks.
    Unsupported,
    /// The shader is past one of gcnc's limits, or the chip's.
    Limit,
    /// The options do not fit the shader or the target.
    Options,
    /// gcnc caught a mistake of its own, and made no code.
    Internal,
}

/// Why a shader was not compiled. It displays as one message that names the cause and the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    stage: Option<Stage>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), stage: None }
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error: {cause}"))
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self::new(self.kind, format_args!("{place}: {self}"))
    }

    pub(crate) fn of_stage(self, stage: Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    /// Which shader of a pipeline it concerns, if it is about one.
    pub fn stage(&self) -> Option<Stage> {
        self.stage
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn of_reading(error: gcnc_spirv::Error) -> Self {
        use gcnc_spirv::Cause;
        let kind = match error.cause {
            Cause::Unsupported { .. } => ErrorKind::Unsupported,
            Cause::Limit { .. } => ErrorKind::Limit,
            Cause::EntryPoint { .. } => ErrorKind::Options,
            Cause::Internal { .. } => ErrorKind::Internal,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error)
    }

    pub(crate) fn of_rebuilding(error: BuildError) -> Self {
        match error {
            BuildError::Limit(..) => Self::new(ErrorKind::Limit, error),
            BuildError::Unsupported(_) => Self::new(ErrorKind::Unsupported, error),
            _ => Self::internal(error),
        }
    }

    pub(crate) fn of_abi(error: gcnc_abi::Error) -> Self {
        let kind = match error {
            gcnc_abi::Error::Limit { .. } => ErrorKind::Limit,
            gcnc_abi::Error::Options(_) => ErrorKind::Options,
            gcnc_abi::Error::Unsupported(_) | gcnc_abi::Error::NeedsWave64(_) => ErrorKind::Unsupported,
            gcnc_abi::Error::Misused { .. } | gcnc_abi::Error::Mismatch(_) => ErrorKind::Invalid,
            gcnc_abi::Error::Build(error) => return Self::of_rebuilding(error),
        };
        Self::new(kind, error)
    }

    pub(crate) fn of_allocation(error: gcnc_regalloc::Error) -> Self {
        let is_limit = matches!(error, gcnc_regalloc::Error::TooMuchScratch { .. });
        Self::new(if is_limit { ErrorKind::Limit } else { ErrorKind::Internal }, error)
    }

    pub(crate) fn of_emission(error: gcnc_emit::Error) -> Self {
        use gcnc_emit::Error::*;
        match error {
            Limit { .. } | LongBranches => Self::new(ErrorKind::Limit, error),
            HsaStage | HsaBinding { .. } => Self::new(ErrorKind::Options, error),
            _ => Self::internal(error),
        }
    }
}
