//! What the caller chooses.

/// How to allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to reorder instructions: for more waves, and to issue loads early.
    pub schedule: bool,
    /// Whether to use hardly more registers than the largest instruction needs, so that tests reach all spilling.
    pub tiny_budget: bool,
    /// Whether to verify the function first, and check the code against it afterwards.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { schedule: true, tiny_budget: false, verify: false }
    }
}
