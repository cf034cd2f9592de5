//! The invariants that the passes check in every build.

/// A broken invariant. It is one byte, so that returning it costs the hot paths nothing. Each message says it all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Invariant {
    #[error("more values are live than there are registers, even after spilling")]
    StillTooManyValues,
    #[error("no registers were found for an instruction")]
    NoRegisters,
    #[error("a value that fills whole quads would have to move")]
    QuadWideValueInTheWay,
    #[error("no SGPR is free for a temporary")]
    NoTemporary,
    #[error("a value is used where it has not been defined")]
    UndefinedValue,
    #[error("SCC is read in a block that has not written it")]
    NoSccWriter,
    #[error("the loops do not nest")]
    LoopNesting,
    #[error("the results and operands of an instruction do not suit its operation")]
    MalformedInst,
    #[error("a parallel copy writes a register twice")]
    MalformedCopy,
}
