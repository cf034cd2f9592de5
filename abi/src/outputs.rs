//! How each stage hands on its outputs.

pub mod pixel;
pub mod vertex;
mod written;

pub use written::{Channels, PendingExport, WrittenSlots, mask_of, varying};

/// Builds the code that hands on what a shader has written, at its end, and describes that for the driver.
pub type Outputs = fn(&mut crate::context::Context, WrittenSlots);
