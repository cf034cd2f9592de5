//! Tests the compiler with random programs. `docs/testing.md` describes the method.
//!
//! [`generate`] makes a well-defined program from a seed, [`interpret`] says what it must compute in the fixed
//! [`world`], and [`shrink`] cuts a program that fails down to a few lines. A [`Trial`] compiles a program and runs it
//! in the simulator. A [`ChainTrial`] does the same for the stages of a pipeline.

pub mod arithmetic;
mod chain;
mod generate;
mod interpret;
mod job;
mod random;
#[doc(hidden)]
pub mod real;
mod shrink;
mod trial;
pub mod world;

pub use chain::{ChainDraw, ChainTrial};
pub use generate::{Program, generate};
pub use interpret::{Undefined, interpret};
pub use random::Random;
pub use shrink::shrink;
pub use trial::{Failure, Setup, Trial};
