//! Measures the simulator's checks: drops one instruction at a time from a job's code, and runs the job again.
//!
//! A *mutant* is the job's code without one wait, `s_nop`, barrier, invalidation, `s_wqm` or EXEC restore. One that the simulator
//! does not catch shows a hole in the simulator, a needless instruction, or a path that the job does not take.

mod campaign;
mod kind;
mod program;
mod reason;
mod subject;
mod tally;

pub use campaign::{Campaign, Miss, Outcome};
pub use kind::Kind;
pub use reason::Reason;
pub use tally::Tally;

/// Why a job cannot be mutated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The job fails as it is.
    #[error(transparent)]
    Job(#[from] gcnc::simulator::JobError),
    /// The job fails when it is run again with the same objects.
    #[error(transparent)]
    Rerun(#[from] gcnc_sim::JobError),
    /// The compiler's object cannot be read.
    #[error(transparent)]
    Load(#[from] gcnc_machine::object::LoadError),
    /// The compiler's code is not as the tool expects.
    #[error("{shader}: {problem}")]
    Code {
        /// The shader's file.
        shader: String,
        /// What is wrong.
        problem: &'static str,
    },
}
