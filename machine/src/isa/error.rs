//! The rules that an instruction can break.

use std::fmt;

/// A result or an operand of an instruction, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandRef {
    /// A result.
    Result(usize),
    /// An operand.
    Operand(usize),
}

impl fmt::Display for OperandRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(index) => write!(f, "result {index}"),
            Self::Operand(index) => write!(f, "operand {index}"),
        }
    }
}

/// The rule that an instruction breaks. Each message says it all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum InstError {
    #[error("the target lacks the opcode")]
    MissingOpcode,
    #[error("{0} is of the wrong kind")]
    Kind(OperandRef),
    #[error("{0} must take {1} registers")]
    Width(OperandRef, u8),
    #[error("{0} is not aligned")]
    Alignment(OperandRef),
    #[error("{0} names registers that do not exist")]
    NoSuchRegister(OperandRef),
    #[error("the tied operand is not in the result's register")]
    Untied,
    #[error("a result overlaps an operand")]
    Clobber,
    #[error("too many SGPRs and literals are read over the constant bus")]
    ConstantBus,
    #[error("the encoding has no room for its literals")]
    Literal,
    #[error("the operands or modifiers do not fit the short encoding")]
    NeedsVop3,
    #[error("the address is scattered in a way that the encoding cannot hold")]
    Scattered,
    #[error("the two operations cannot be issued together")]
    Dual,
    #[error("the offset or immediate is out of range")]
    Immediate,
    #[error("it cannot take this {0}")]
    Modifier(&'static str),
}

pub(super) fn require(condition: bool, error: InstError) -> Result<(), InstError> {
    if condition { Ok(()) } else { Err(error) }
}
