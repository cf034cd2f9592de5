//! How each stage gets its inputs.

pub mod compute;
mod fetch;
pub mod pixel;
mod stage;
pub mod vertex;

pub use stage::Inputs;
