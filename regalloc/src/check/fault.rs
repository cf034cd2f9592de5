//! What the checker reports.

use gcnc_machine::{function::BlockId, isa::InstError};

/// How the code differs from its function, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("wrong register allocation: {fault}, at {place}")]
pub struct CheckError {
    /// What is wrong.
    pub fault: Fault,
    /// The block, or the number and text of the physical instruction.
    pub place: String,
}

/// What is wrong. Each message says it all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Fault {
    #[error("{0} is needed later, but is not there")]
    Lost(String),
    #[error("an instruction is missing, repeated or in another block")]
    Missing,
    #[error("an instruction has crossed one that it depends on")]
    Order,
    #[error("the opcode, modifiers or operands are not those of the function")]
    Changed,
    #[error("a constraint on the registers is broken")]
    Constraint,
    #[error("the instruction is not one that the allocator may add")]
    Foreign,
    #[error("EXEC is wrong for it")]
    Exec,
    #[error("a spill lies outside its area")]
    Scratch,
    #[error("the block does not lead where the function says")]
    Exit,
    #[error("{0}")]
    Encoding(InstError),
}

pub fn require(condition: bool, fault: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(fault) }
}

pub fn error_in(block: BlockId, fault: Fault) -> CheckError {
    CheckError { fault, place: block.to_string() }
}
