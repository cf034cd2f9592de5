//! Matches each tree of arithmetic with a machine instruction, greedily from the last to the first.

mod chains;
mod compare;
mod cover;
mod float;
mod integer;
mod packed;
mod selected;

pub use compare::Test;
pub use cover::Matches;
pub use selected::{Match, SelectedInst, SelectedOperand, Term};
