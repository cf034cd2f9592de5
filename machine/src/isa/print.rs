//! Prints instructions in LLVM's syntax.

use super::Reg;
use crate::target::Target;
use std::fmt;

pub(super) fn register(f: &mut fmt::Formatter<'_>, reg: Reg, _target: Option<Target>) -> fmt::Result {
    write!(f, "{:?}", reg.indices())
}
