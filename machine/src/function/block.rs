//! Blocks, and the edges of the linear and the logical CFG.

use super::{class::Bank, ids::BlockId};
use crate::code::Condition;
use std::ops::Range;

/// An edge of the linear CFG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub target: BlockId,
    /// Whether it is also an edge of the logical CFG, with EXEC right for the lanes that take it.
    pub is_logical: bool,
}

impl Edge {
    /// An edge of the linear CFG alone.
    pub fn linear(target: BlockId) -> Self {
        Self { target, is_logical: false }
    }

    /// An edge of both CFGs.
    pub fn logical(target: BlockId) -> Self {
        Self { target, is_logical: true }
    }
}

/// Where the wave goes after a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// The wave ends.
    #[default]
    End,
    /// Always along this edge.
    Jump(Edge),
    /// Along one of two edges, to different blocks.
    Branch {
        /// What decides. A condition on VCC needs an [`Op::TestMask`](super::Op::TestMask) as the block's last instruction.
        condition: Condition,
        /// Where to go if it holds.
        taken: Edge,
        /// Where to go if not.
        otherwise: Edge,
    },
}

impl Exit {
    /// Its edges.
    #[inline]
    pub fn edges(self) -> impl Iterator<Item = Edge> {
        let edges = match self {
            Self::End => [None, None],
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch { taken, otherwise, .. } => [Some(taken), Some(otherwise)],
        };
        edges.into_iter().flatten()
    }

    /// Whether it branches on SCC.
    pub fn reads_scc(self) -> bool {
        matches!(self, Self::Branch { condition: Condition::Scc0 | Condition::Scc1, .. })
    }
}

/// A run of instructions that the wave enters only at the top.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Its part of [`MachineFunction::order`](super::MachineFunction::order).
    pub insts: Range<u32>,
    /// Its part of [`MachineFunction::phis`](super::MachineFunction::phis).
    pub phis: Range<u32>,
    /// Its part of [`MachineFunction::phi_inputs`](super::MachineFunction::phi_inputs): what it hands to its successors.
    pub phi_inputs: Range<u32>,
    /// Where its [`Op::LaneExit`](super::Op::LaneExit)s lead, in order.
    pub lane_exits: [Option<BlockId>; 2],
    /// Where the wave goes.
    pub exit: Exit,
}

impl Block {
    /// Its part of [`MachineFunction::order`](super::MachineFunction::order), for indexing.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        widen(&self.insts)
    }

    /// The blocks that follow it in the CFG on which `bank` lives.
    #[inline]
    pub fn successors(&self, bank: Bank) -> impl Iterator<Item = BlockId> + use<> {
        let lane_exits = if bank == Bank::Vgpr { self.lane_exits } else { [None; 2] };
        let edges = self.exit.edges().filter(move |edge| bank == Bank::Sgpr || edge.is_logical);
        lane_exits.into_iter().flatten().chain(edges.map(|edge| edge.target))
    }
}

#[inline]
pub(super) fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
