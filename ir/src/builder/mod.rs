//! Builds a function, and optimises it on the way.
//!
//! Each instruction is folded, simplified and looked up among those already built before it is stored. Variables
//! become SSA values, branches on constants vanish, and small `if`s become selects. Misuse does not panic: the first
//! mistake is kept for [`Builder::finish`], and nothing more is built.

mod branches;
mod constants;
mod control;
mod emit;
mod error;
mod exports;
mod frames;
mod guards;
mod instructions;
mod memory;
mod numbering;
mod offsets;
mod regions;
mod rules;
mod scopes;
mod shorthand;
mod simplify;
mod speculation;
mod ssa;
mod state;
mod switch;
mod variables;

pub use error::BuildError;
pub use frames::Label;
pub use rules::RULES;
pub use state::Builder;
pub use switch::Switch;
pub use variables::Variable;
