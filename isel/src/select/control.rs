//! Structured control flow: branches where the wave agrees, and changes of EXEC where it does not.
//!
//! A divergent region that all its lanes reach the end of saves EXEC and restores it. One that some lanes *escape*
//! from, by a break or a discard, instead gathers those that arrive. Whenever EXEC may have become empty, the wave
//! skips to where lanes next come back, if the code up to there is heavy. So no loop or load runs without lanes.

mod flow;
mod helpers;
mod phis;
mod regions;

pub use flow::{ControlBuffers, ControlFlow};
