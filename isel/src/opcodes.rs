//! The opcodes of memory, image, cross-lane and scalar float operations. Lowering asks which exist, and selection emits them.

mod image;
mod lanes;
mod memory;
mod scalar;

pub use image::*;
pub use lanes::*;
pub use memory::*;
pub use scalar::*;
