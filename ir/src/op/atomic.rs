//! Atomic operations.

use super::Alu;

/// How an atomic operation changes memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Replaces it.
    Exchange,
    /// Replaces it, if it equals the comparator.
    CompareExchange,
    /// Adds.
    Add,
    /// Subtracts.
    Sub,
    /// Takes the signed minimum.
    SMin,
    /// Takes the signed maximum.
    SMax,
    /// Takes the unsigned minimum.
    UMin,
    /// Takes the unsigned maximum.
    UMax,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Adds floats.
    FAdd,
    /// Takes the minimum of floats, or the one that is not NaN.
    FMin,
    /// Takes the maximum of floats, or the one that is not NaN.
    FMax,
}

impl AtomicOp {
    /// How many values it takes.
    pub fn operand_count(self) -> usize {
        1 + usize::from(self == Self::CompareExchange)
    }

    /// The arithmetic that it does, if that is on floats.
    pub fn float_arithmetic(self) -> Option<Alu> {
        match self {
            Self::FAdd => Some(Alu::FAdd),
            Self::FMin => Some(Alu::FMin),
            Self::FMax => Some(Alu::FMax),
            _ => None,
        }
    }
}
