//! Turns the IR into a machine function. It knows the hardware's operations, and nothing of the API's stages.
//!
//! [`lower`] first removes what the target cannot do. [`Selector::select`] then *analyses* the function: what is
//! uniform, where helper lanes must run, which accesses merge. Walking backwards, it *matches* each tree of arithmetic
//! with a machine instruction. One forward walk emits the code, with the lane masks that control flow needs.

mod analysis;
mod error;
mod lower;
mod mir;
mod opcodes;
mod patterns;
mod select;

pub use error::Error;
pub use lower::lower;

use gcnc_ir::Module;
use gcnc_machine::{function::MachineFunction, info::MachineFunctionInfo, target::Target};

/// The buffers of selection. Keep one for each thread.
#[derive(Debug, Default)]
pub struct Selector {
    analyses: analysis::Analyses,
    accesses: analysis::Accesses,
    matches: patterns::Matches,
    buffers: select::Buffers,
}

impl Selector {
    /// Replaces `output` with the entry point of `module`, which has been through `abi` and [`lower`].
    ///
    /// The machine function carries `info` on to the object: `spi_ps_input_addr`, the user SGPRs and the rest.
    pub fn select(
        &mut self,
        module: &mut Module,
        info: MachineFunctionInfo,
        target: Target,
        output: &mut MachineFunction,
    ) -> Result<(), Error> {
        debug_assert!(info.spi_ps_input_addr.contains(info.spi_ps_input_ena), "an input is filled that has no VGPR");
        self.analyses.run(module, &info.convention, target);
        let facts = self.analyses.facts(module, target);
        self.accesses.run(facts, info.convention.robust_access);
        self.matches.run(facts, &self.accesses);
        output.clear();
        output.info = info;
        select::run(facts, &self.accesses, &self.matches, &module.table_words, &mut self.buffers, output)?;
        output.finish();
        Ok(())
    }
}
