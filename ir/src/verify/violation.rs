//! How the checks report a problem.

use crate::Value;

/// A problem within a function.
pub(super) struct Violation(pub Value, pub String);

pub(super) type Checked = Result<(), Violation>;

pub(super) fn ensure(holds: bool, value: Value, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(Violation(value, problem.to_owned())) }
}
