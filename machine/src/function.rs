//! A shader between selection and register allocation: machine instructions in SSA form, on virtual registers.
//!
//! There are no tuple values. An operand or a result is a *list of parts* that must lie in consecutive registers.
//!
//! The blocks carry two graphs. SGPR values live on the *wave graph*, which the [`Exit`]s make. VGPR values live on the
//! *lane graph*, whose edges are the [`Op::LaneExit`]s and the wave edges that [carry lanes](Edge::is_logical). Loops
//! are contiguous in the layout, and only their back edges lead to an earlier block.
//!
//! EXEC may be wrong for a block's lanes before its first instruction on VGPR values, and after its lane exits. So the
//! allocator adds vector instructions only next to such an instruction, at a lane exit, or on an edge with lanes.
//!
//! `docs/register-allocation.md` has examples, and [`verify`] lists the rules.

mod build;
mod dominators;
mod inst;
mod print;
#[cfg(test)]
mod tests;
mod verify;

pub use build::InstBuilder;
pub use dominators::Dominators;
pub use inst::{Constraints, Element, InstFlags, Lanes, MachineInst, Op, Slot, SlotFlags, lists};
pub use verify::{Rule, VerifyError, verify};

use crate::{code::Condition, info::MachineFunctionInfo, isa::Reg, target::WaveSize};
use gcnc_entity::entity;
use std::ops::Range;

entity! {
    /// A virtual register. It is defined once.
    pub struct VReg(pub u32)
}

entity! {
    /// A block. [`MachineFunction::finish`] renumbers the blocks in layout order.
    pub struct BlockId(pub u32)
}

entity! {
    /// An instruction.
    pub struct InstId(pub u32)
}

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// One value for the wave.
    Sgpr,
    /// One value for each lane.
    Vgpr,
}

impl Bank {
    /// Both, in the order of their discriminants.
    pub const ALL: [Self; 2] = [Self::Sgpr, Self::Vgpr];
}

/// Where a value lives, and its size. A VGPR value takes one dword; an SGPR value 1, 2, 4 or 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// The register file.
    pub bank: Bank,
    /// The size. Whole dwords are allocated.
    pub bytes: u8,
}

impl RegClass {
    /// One VGPR.
    pub const VGPR: Self = Self { bank: Bank::Vgpr, bytes: 4 };
    /// One SGPR.
    pub const SGPR: Self = Self::sgprs(1);
    /// A bit for each lane.
    pub const MASK: Self = Self::sgprs(2);

    /// A bit for each lane of a wave.
    #[inline]
    pub const fn lane_mask(wave: WaveSize) -> Self {
        Self::sgprs(wave.mask_dwords())
    }

    /// This many SGPRs.
    pub const fn sgprs(dwords: u8) -> Self {
        Self { bank: Bank::Sgpr, bytes: dwords * 4 }
    }

    /// How many registers it takes.
    #[inline]
    pub const fn dwords(self) -> u8 {
        self.bytes.div_ceil(4)
    }
}

/// An edge of the wave graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub target: BlockId,
    /// Whether it is also an edge of the lane graph, with EXEC right for the lanes that take it.
    pub is_logical: bool,
}

impl Edge {
    /// An edge of the wave graph alone.
    pub fn linear(target: BlockId) -> Self {
        Self { target, is_logical: false }
    }

    /// An edge of both graphs.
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
        /// What decides. A condition on VCC needs an [`Op::TestMask`] as the block's last instruction.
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
    /// Its part of [`MachineFunction::order`].
    pub insts: Range<u32>,
    /// Its part of [`MachineFunction::phis`].
    pub phis: Range<u32>,
    /// Its part of [`MachineFunction::phi_inputs`]: what it hands to its successors.
    pub phi_inputs: Range<u32>,
    /// Where its [`Op::LaneExit`]s lead, in order.
    pub lane_exits: [Option<BlockId>; 2],
    /// Where the wave goes.
    pub exit: Exit,
}

impl Block {
    /// Its part of [`MachineFunction::order`], for indexing.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        widen(&self.insts)
    }

    /// The blocks that follow it in the graph on which `bank` lives.
    #[inline]
    pub fn successors(&self, bank: Bank) -> impl Iterator<Item = BlockId> + use<> {
        let lane_exits = if bank == Bank::Vgpr { self.lane_exits } else { [None; 2] };
        let edges = self.exit.edges().filter(move |edge| bank == Bank::Sgpr || edge.is_logical);
        lane_exits.into_iter().flatten().chain(edges.map(|edge| edge.target))
    }
}

/// A value that depends on the edge by which its block was entered, in the graph of its bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phi {
    /// The value.
    pub result: VReg,
    /// The block at whose top it is defined.
    pub block: BlockId,
}

/// What a phi is on one edge. Without one, the phi is undefined there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhiInput {
    /// The phi's result.
    pub phi: VReg,
    /// Where the edge starts.
    pub from: BlockId,
    /// The phi's block.
    pub to: BlockId,
    /// A virtual register or a constant of the phi's size. A VGPR phi may take an SGPR.
    pub value: Element,
}

/// A value that the hardware puts in a register before the first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// The value.
    pub value: VReg,
    /// Where it arrives.
    pub reg: Reg,
}

/// A shader in machine instructions on virtual registers.
///
/// Build it with [`new_block`](Self::new_block), [`begin_block`](Self::begin_block), [`inst`](Self::inst) and their
/// kin, then call [`finish`](Self::finish). [`clear`](Self::clear) readies it for the next shader.
#[derive(Clone, Debug, Default)]
pub struct MachineFunction {
    /// What the hardware and the driver must be told.
    pub info: MachineFunctionInfo,
    /// Bytes that follow the code.
    pub constant_data: Vec<u8>,
    /// The scratch descriptor, with the wave's offset added to its base. It is defined early in the first block.
    pub scratch: Option<VReg>,
    /// How many whole-wave VGPRs [`Element::Linear`] names.
    pub linear_vgprs: u8,
    /// The class of each virtual register.
    pub classes: Vec<RegClass>,
    /// The values that are defined on entry.
    pub arguments: Vec<Argument>,
    /// The blocks. The first in the layout is the entry, and no edge leads to it.
    pub blocks: Vec<Block>,
    /// The instructions of all blocks, in layout order.
    pub order: Vec<InstId>,
    /// The instructions, in the order of their making.
    pub insts: Vec<MachineInst>,
    /// The parts of the results and operands of all instructions.
    pub slots: Vec<Slot>,
    /// The phis of all blocks.
    pub phis: Vec<Phi>,
    /// Their inputs.
    pub phi_inputs: Vec<PhiInput>,
    layout: build::Layout,
}

impl MachineFunction {
    /// The class of `value`.
    #[inline]
    pub fn class(&self, value: VReg) -> RegClass {
        self.classes[value.index()]
    }

    /// The ids of all blocks.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn insts_of(&self, block: BlockId) -> &[InstId] {
        &self.order[self.blocks[block.index()].range()]
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis_of(&self, block: BlockId) -> &[Phi] {
        &self.phis[widen(&self.blocks[block.index()].phis)]
    }

    /// What `block` hands to the phis of its successors.
    #[inline]
    pub fn phi_inputs_from(&self, block: BlockId) -> &[PhiInput] {
        &self.phi_inputs[widen(&self.blocks[block.index()].phi_inputs)]
    }

    /// The inputs of the phis of `bank` on one edge.
    #[inline]
    pub fn edge_inputs(&self, from: BlockId, to: BlockId, bank: Bank) -> impl Iterator<Item = &PhiInput> {
        self.phi_inputs_from(from).iter().filter(move |input| input.to == to && self.class(input.phi).bank == bank)
    }

    /// The parts of the results of `inst`.
    #[inline]
    pub fn results(&self, inst: &MachineInst) -> &[Slot] {
        &self.slots[inst.results()]
    }

    /// The parts of the operands of `inst`.
    #[inline]
    pub fn operands(&self, inst: &MachineInst) -> &[Slot] {
        &self.slots[inst.operands()]
    }
}

#[inline]
fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
