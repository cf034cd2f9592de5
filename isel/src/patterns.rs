//! Matches each tree of arithmetic with a machine instruction, greedily from the last to the first.

mod chains;
mod compare;
mod cover;
mod dot;
mod float;
mod halves;
mod integer;
mod scalar_float;
mod selected;

pub use compare::Test;
pub use cover::Matches;
pub use selected::{Match, SelectedInst, SelectedOperand, Term};
