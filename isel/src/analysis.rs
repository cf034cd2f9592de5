//! Everything that is found out about a function before an instruction is chosen.

mod accesses;
mod facts;
mod invariants;
mod order;
mod quad_addresses;
mod regions;
mod scalar;
mod whole_quads;
mod widths;

pub use accesses::{Accesses, Group, Space};
pub use facts::{Analyses, Facts};
pub use order::LinearOrder;
pub use widths::AccessForm;
