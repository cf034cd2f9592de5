//! The checker's model of the machine: what holds dwords, what those are, and what code does to them.

use gcnc_machine::{
    function::{Bank, BlockId, InstId, VReg},
    isa::Reg,
};
use std::fmt;

/// Something that holds one dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    /// The register with this index.
    Reg(u16),
    Scc,
    /// A dword of the mask by which the allocator last narrowed EXEC.
    Narrowing(u8),
    /// A lane of a linear VGPR.
    Lane(u16, u8),
    /// Each lane's scratch at this offset.
    Scratch(u32),
    /// Lane 0's scratch at this offset, holding an SGPR.
    WaveScratch(u32),
}

impl Storage {
    pub fn of(reg: Reg, dword: u8) -> Self {
        Self::Reg(reg.index() + u16::from(dword))
    }

    /// The bank along whose CFG it keeps its contents.
    pub fn bank(self) -> Bank {
        if matches!(self, Self::Reg(Reg::FIRST_VGPR..) | Self::Scratch(_)) { Bank::Vgpr } else { Bank::Sgpr }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(index) => write!(f, "{:?}", Reg::new(*index, 1)),
            other => write!(f, "{other:?}"),
        }
    }
}

/// What one dword is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    Value(VReg, u8),
    Const(u32),
    /// What this instruction set SCC to.
    Scc(InstId),
    /// What this copy found at this dword of its sources, in a fixed register or a linear VGPR.
    Found(InstId, u8),
    /// A dword of EXEC, as the physical instruction with this index saved it.
    Exec(usize, u8),
}

/// What code does to storage, for those lanes that it runs in.
#[derive(Clone, Debug)]
pub enum Step {
    /// The storage must hold the symbol.
    Need(Storage, Symbol),
    /// The storage is overwritten: with the symbol, if it has a name.
    Set(Storage, Option<Symbol>),
    Move {
        to: Storage,
        from: Storage,
    },
    Swap(Storage, Storage),
    /// From here on, each first symbol is a name for the second, or is undefined.
    Rename(Vec<(Symbol, Option<Symbol>)>),
    /// The copies of a lane exit begin.
    BeginExit,
    /// Whether the steps since the last of these ran only in the lanes that leave.
    WasNarrowed(bool),
    /// Lanes leave for `to`: all, or only some.
    Leave {
        to: BlockId,
        all: bool,
    },
    /// The storage is written in lanes that have left for this block.
    Disturb(Storage, BlockId),
}

/// Steps, each with the index of its physical instruction.
pub type Steps = Vec<(Step, usize)>;

/// The steps of a block, and those on each of its linear edges.
#[derive(Default)]
pub struct BlockSteps {
    pub body: Steps,
    pub edges: [Steps; 2],
}
