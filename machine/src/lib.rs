//! GCN and RDNA targets, instructions and machine functions.

mod chip;
pub mod code;
pub mod function;
pub mod info;
pub mod isa;
pub mod names;
pub mod object;
pub mod target;
