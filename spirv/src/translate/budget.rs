//! The limit on the work that one module may cause.

use crate::error::{Result, check_limit};
use crate::limits::MAX_STEPS;

/// How many operands, or entries of a list, count as one step.
pub(super) const WORDS_PER_STEP: usize = 8;

/// What keeping a pointer, a descriptor or a choice costs, in steps.
pub(super) const RECORD_STEPS: usize = 4;

/// Counts work, so that no module takes unbounded time or memory.
#[derive(Debug, Default)]
pub(super) struct StepBudget {
    steps: usize,
}

impl StepBudget {
    /// Counts steps, and leaves the check to the next [`Self::spend`].
    #[inline(always)]
    pub fn add(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    #[inline(always)]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.add(steps);
        check_limit(self.steps, MAX_STEPS, "instructions and scalars, after inlining")
    }
}
