//! GCN targets, instructions and machine functions.

pub mod info;
