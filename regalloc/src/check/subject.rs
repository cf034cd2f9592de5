//! What the checker is given.

use super::fault::{CheckError, Fault};
use crate::trace::{Trace, Traced};
use gcnc_machine::{
    code::Code,
    function::{BlockId, MachineFunction},
    target::Target,
};

/// All that is checked.
pub struct Subject<'a> {
    /// The function before allocation.
    pub function: &'a MachineFunction,
    pub code: &'a Code,
    pub trace: &'a Trace,
    pub target: Target,
    /// The scratch of a lane after allocation.
    pub scratch_bytes: u32,
}

impl Subject<'_> {
    pub fn error_at(&self, index: usize, fault: Fault) -> CheckError {
        let text = self.code.insts.get(index).map_or("the end".into(), |inst| inst.display(self.target).to_string());
        CheckError { fault, place: format!("instruction {index}: {text}") }
    }

    /// The traced instructions that belong to `block`.
    pub fn traced(&self, block: BlockId) -> &[Traced] {
        let ends = &self.trace.block_ends;
        &self.trace.insts[block.0.checked_sub(1).map_or(0, |before| ends[BlockId(before)])..ends[block]]
    }
}
