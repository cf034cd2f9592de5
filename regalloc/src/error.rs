//! Why an allocation fails.

use crate::{check::CheckError, invariant::Invariant};
use gcnc_machine::function::VerifyError;

/// Why there is no code. All but the first are faults of the compiler.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Too many values are live at once.
    #[error("the shader needs {bytes} bytes of scratch for each lane, and the limit is {limit}")]
    TooMuchScratch {
        /// What a lane needs.
        bytes: u64,
        /// What the hardware has for one.
        limit: u32,
    },
    /// A pass found something that it relies on to be false.
    #[error("internal error: {0}")]
    Internal(#[from] Invariant),
    /// With [`Options::verify`](crate::Options::verify): the function breaks a rule.
    #[error("internal error: {0}")]
    Invalid(#[from] VerifyError),
    /// With [`Options::verify`](crate::Options::verify): the code does not do what the function says.
    #[error("internal error: {0}")]
    Wrong(#[from] CheckError),
}
