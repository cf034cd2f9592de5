//! The opcodes of memory, image and cross-lane operations. Lowering asks which exist, and selection emits them.

mod image;
mod lanes;
mod memory;

pub use image::*;
pub use lanes::*;
pub use memory::*;
