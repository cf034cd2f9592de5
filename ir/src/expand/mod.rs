//! What shading languages have and the IR has not, as functions that build it from scalar instructions.
//!
//! They keep no state, and use only the public interface of the [`Builder`](crate::Builder).

pub mod bits;
pub mod inputs;
pub mod math;
pub mod vector;
mod vertex_order;
pub mod votes;
mod waterfall;

pub use bits::Norm;
pub use inputs::BarycentricPlane;
pub use math::Transcendental;
pub use vector::{Components, Matrix};
pub use vertex_order::VertexOrder;
pub use waterfall::Waterfall;
