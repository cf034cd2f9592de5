//! Why there is no machine function.

/// A broken invariant. Earlier steps have refused all that the user can get wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}, at {instruction}")]
pub struct Error {
    /// What does not hold.
    pub problem: &'static str,
    /// The instruction that was being selected.
    pub instruction: String,
}
