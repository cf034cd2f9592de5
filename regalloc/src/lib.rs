//! Turns a machine function into physical code: liveness, spilling, scheduling, assignment and lowering.
//!
//! It is an allocator on SSA form, which spills first and then assigns without an interference graph, after Hack,
//! "Register Allocation for Programs in SSA Form" (2007). `allocator.rs` shows the order of the passes, and
//! `docs/register-allocation.md` follows a function through them.

mod allocated;
mod allocator;
mod assign;
mod check;
mod coalesce;
mod dead_code;
mod error;
mod estimate;
mod interleave;
mod invariant;
mod limits;
mod liveness;
mod loops;
mod lower;
mod options;
mod order;
mod pairs;
mod parallel_copy;
mod pressure;
mod registers;
mod schedule;
mod sink;
mod spill;
mod spill_area;
#[cfg(test)]
mod tests;
mod trace;

pub use allocator::{Allocator, Outcome};
pub use check::{CheckError, Fault};
pub use error::Error;
pub use invariant::Invariant;
pub use options::Options;
