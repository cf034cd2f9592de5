//! GCN targets, instructions and machine functions.

pub mod function;
pub mod info;
pub mod code;
pub mod isa;
pub mod object;
pub mod target;
