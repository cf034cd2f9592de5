//! Turns the IR into a machine function.
//!
//! [`lower`] first removes what the target cannot do. [`Selector::select`] then *plans*: it finds what is uniform,
//! which accesses merge, and, walking backwards, which machine instruction stands for each tree of arithmetic. One
//! forward walk emits that plan, with the lane masks that control flow needs.

mod interface;
mod lower;
mod plan;
mod resources;
mod select;

pub use interface::{DescriptorPlace, Pipeline};
pub use lower::lower;
pub use resources::check_resource_uses;

use gcnc_ir::Module;
use gcnc_machine::{function::MachineFunction, target::Target};

/// Why there is no machine function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The shader needs more than the chip or the compiler allows.
    #[error("{needed} {what} are past the limit of {limit}")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// How many the shader needs.
        needed: u64,
        /// How many it may have.
        limit: u64,
    },
    /// The options do not fit the shader or the target.
    #[error("{0}")]
    Options(String),
    /// A resource is used as one of another kind.
    #[error("set {set}, binding {binding}: {problem}")]
    Misused {
        /// Its descriptor set.
        set: u32,
        /// Its binding number.
        binding: u32,
        /// What is done with it.
        problem: &'static str,
    },
    /// An instruction that lowering should have removed.
    #[error("internal error: no instruction was selected for {0}")]
    Unselected(String),
}

impl Error {
    fn check_limit(what: &'static str, needed: impl Into<u64>, limit: impl Into<u64>) -> Result<(), Self> {
        let (needed, limit) = (needed.into(), limit.into());
        if needed <= limit { Ok(()) } else { Err(Self::Limit { what, needed, limit }) }
    }
}

/// The buffers of selection. Keep one for each thread.
#[derive(Debug, Default)]
pub struct Selector {
    plan: plan::Plan,
    buffers: select::Buffers,
}

impl Selector {
    /// Replaces `output` with the entry point of `module`, which is lowered and has no dead code.
    ///
    /// With `may_spill`, scratch is set up even if no array needs it.
    pub fn select(
        &mut self,
        module: &mut Module,
        pipeline: &Pipeline,
        target: Target,
        may_spill: bool,
        output: &mut MachineFunction,
    ) -> Result<(), Error> {
        output.clear();
        self.plan.analyse(module, target);
        let interface =
            interface::Interface::new(module, &self.plan.outline.needs, pipeline, target, may_spill, output)?;
        self.plan.run(module, pipeline, target, &interface);
        select::run(module, pipeline, target, &self.plan, interface, &mut self.buffers, output)?;
        output.finish();
        Ok(())
    }
}
