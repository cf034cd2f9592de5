//! The tables of a machine function.

use super::{
    block::{Block, widen},
    class::{Bank, RegClass},
    ids::{BlockId, InstId, VReg},
    inst::{Element, MachineInst, Slot},
};
use crate::{code::SourceLoc, info::MachineFunctionInfo, isa::Reg};
use gcnc_entity::EntityMap;

/// A value that depends on the edge by which its block was entered, in the CFG of its bank.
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
    /// How many linear VGPRs [`Element::Linear`] names.
    pub linear_vgprs: u8,
    /// The class of each virtual register.
    pub classes: EntityMap<VReg, RegClass>,
    /// The values that are defined on entry.
    pub arguments: Vec<Argument>,
    /// The blocks. The first in the layout is the entry, and no edge leads to it.
    pub blocks: EntityMap<BlockId, Block>,
    /// The instructions of all blocks, in layout order. An index into it is a *position*.
    pub order: Vec<InstId>,
    /// The instructions, in the order of their making.
    pub insts: EntityMap<InstId, MachineInst>,
    /// The elements of the results and operands of all instructions.
    pub slots: Vec<Slot>,
    /// The phis of all blocks.
    pub phis: Vec<Phi>,
    /// Their inputs.
    pub phi_inputs: Vec<PhiInput>,
    pub(super) layout: Layout,
}

impl MachineFunction {
    /// The class of `value`.
    #[inline]
    pub fn class(&self, value: VReg) -> RegClass {
        self.classes[value]
    }

    /// The ids of all blocks.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        self.blocks.keys()
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn insts_of(&self, block: BlockId) -> &[InstId] {
        &self.order[self.blocks[block].range()]
    }

    /// The instruction at `position` of [`Self::order`].
    #[inline]
    pub fn inst_at(&self, position: usize) -> &MachineInst {
        &self.insts[self.order[position]]
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis_of(&self, block: BlockId) -> &[Phi] {
        &self.phis[widen(&self.blocks[block].phis)]
    }

    /// What `block` hands to the phis of its successors.
    #[inline]
    pub fn phi_inputs_from(&self, block: BlockId) -> &[PhiInput] {
        &self.phi_inputs[widen(&self.blocks[block].phi_inputs)]
    }

    /// The inputs of the phis of `bank` on one edge.
    #[inline]
    pub fn edge_inputs(&self, from: BlockId, to: BlockId, bank: Bank) -> impl Iterator<Item = &PhiInput> {
        self.phi_inputs_from(from).iter().filter(move |input| input.to == to && self.class(input.phi).bank == bank)
    }

    /// The elements of the results of `inst`.
    #[inline]
    pub fn results(&self, inst: &MachineInst) -> &[Slot] {
        &self.slots[inst.results()]
    }

    /// The elements of the operands of `inst`.
    #[inline]
    pub fn operands(&self, inst: &MachineInst) -> &[Slot] {
        &self.slots[inst.operands()]
    }
}

/// The state of a function under construction.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    /// The blocks that have begun, in order.
    pub placed: Vec<BlockId>,
    /// The first instruction of each of those.
    pub starts: Vec<u32>,
    /// Every lane exit.
    pub lane_exits: Vec<InstId>,
    /// The final number of each block.
    pub numbers: EntityMap<BlockId, BlockId>,
    /// The blocks under their first numbers.
    pub unordered: EntityMap<BlockId, Block>,
    pub location: SourceLoc,
}
