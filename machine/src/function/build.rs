//! Building a machine function.

use super::{
    block::{Block, Edge, Exit},
    body::{Argument, Layout, MachineFunction, Phi, PhiInput},
    class::RegClass,
    ids::{BlockId, InstId, VReg},
    inst::{Constraints, Element, InstFlags, Lanes, MachineInst, Op},
    inst_builder::InstBuilder,
};
use crate::{
    code::{Condition, SourceLoc},
    isa::{Modifiers, Opcode, Reg, Traits},
};
use gcnc_entity::sort_by_key;
use std::ops::Range;

impl MachineFunction {
    /// Empties it, and keeps its buffers.
    pub fn clear(&mut self) {
        self.info = Default::default();
        self.constant_data.clear();
        self.scratch = None;
        self.linear_vgprs = 0;
        self.classes.clear();
        self.arguments.clear();
        self.blocks.clear();
        self.order.clear();
        self.insts.clear();
        self.slots.clear();
        self.phis.clear();
        self.phi_inputs.clear();
        self.layout.placed.clear();
        self.layout.starts.clear();
        self.layout.lane_exits.clear();
        self.layout.location = SourceLoc::NONE;
    }

    /// Makes a virtual register.
    #[inline]
    pub fn new_value(&mut self, class: RegClass) -> VReg {
        self.classes.push(class)
    }

    /// Makes a value that arrives in `reg`. It may be called at any time before [`finish`](Self::finish).
    pub fn argument(&mut self, reg: Reg) -> VReg {
        let value = self.new_value(if reg.is_vector() { RegClass::VGPR } else { RegClass::sgprs(reg.dwords()) });
        self.arguments.push(Argument { value, reg });
        value
    }

    /// Makes a block that has no place in the layout yet. One that never gets any is dropped.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    /// Places `block` next in the layout, and appends to it from now on.
    pub fn begin_block(&mut self, block: BlockId) {
        self.layout.placed.push(block);
        self.layout.starts.push(self.insts.len() as u32);
    }

    /// The block that is being appended to.
    pub fn current_block(&self) -> BlockId {
        debug_assert!(!self.layout.placed.is_empty(), "no block has begun");
        self.layout.placed.last().copied().unwrap_or(BlockId::ENTRY)
    }

    /// Gives the instructions that follow this location.
    #[inline]
    pub fn set_location(&mut self, location: SourceLoc) {
        self.layout.location = location;
    }

    /// Appends a real instruction. Give it its results first, then its operands.
    #[inline]
    pub fn inst(&mut self, opcode: Opcode) -> InstBuilder<'_> {
        let mut flags = InstFlags::empty();
        flags.set(InstFlags::READS_SCC, opcode.has(Traits::READS_SCC));
        flags.set(InstFlags::WRITES_SCC, opcode.has(Traits::WRITES_SCC));
        flags.set(InstFlags::WRITES_EXEC, opcode.has(Traits::WRITES_EXEC));
        flags.set(InstFlags::WRITES_M0, opcode.has(Traits::WRITES_M0));
        flags.set(InstFlags::SIDE_EFFECTS, opcode.has_side_effects());
        // Its result is its own address, which the instructions after it count from.
        flags.set(InstFlags::PINNED, opcode == Opcode::s_getpc_b64);
        self.pseudo(Op::Machine(opcode), flags)
    }

    /// Appends any instruction. After [`finish`](Self::finish), it is in no block until it is put in `order`.
    #[inline]
    pub fn pseudo(&mut self, op: Op, flags: InstFlags) -> InstBuilder<'_> {
        let inst = MachineInst {
            op,
            modifiers: Modifiers::NONE,
            location: self.layout.location,
            flags,
            first_slot: self.slots.len() as u32,
            result_slots: 0,
            operand_slots: 0,
        };
        InstBuilder::new(self, inst)
    }

    /// Appends an [`Op::Copy`].
    pub fn copy(&mut self, results: &[Element], sources: &[Element]) {
        let is_fixed_vgpr = |result: &Element| matches!(result, Element::Fixed(place) if place.is_vgpr());
        let flags = if results.iter().any(is_fixed_vgpr) { InstFlags::VECTOR } else { InstFlags::empty() };
        self.pseudo(Op::Copy, flags).results(results).operands(sources);
    }

    /// Sends all active lanes to `target`.
    pub fn lane_exit(&mut self, target: BlockId) {
        self.begin_lane_exit(Lanes::All, target);
    }

    /// Sends the active lanes whose bit in `mask` equals `bit` to `target`.
    pub fn lane_exit_where(&mut self, mask: impl Into<Element>, bit: bool, target: BlockId) {
        self.begin_lane_exit(if bit { Lanes::Set } else { Lanes::Clear }, target).operand(mask);
    }

    fn begin_lane_exit(&mut self, lanes: Lanes, target: BlockId) -> InstBuilder<'_> {
        let block = self.current_block();
        let exits = &mut self.blocks[block].lane_exits;
        debug_assert!(exits[1].is_none(), "a block has at most two lane exits");
        exits[usize::from(exits[0].is_some())] = Some(target);
        self.layout.lane_exits.push(self.insts.next_key());
        self.pseudo(Op::LaneExit(lanes, target), InstFlags::SIDE_EFFECTS)
    }

    /// Sets the exit of the current block, which is [`Exit::End`] until then.
    pub fn set_exit(&mut self, exit: Exit) {
        let block = self.current_block();
        self.blocks[block].exit = exit;
    }

    /// Ends the current block with a branch on whether any bit of `mask` is set, in an active lane or not.
    pub fn branch_on_mask(&mut self, mask: VReg, nonzero: Edge, zero: Edge) {
        self.pseudo(Op::TestMask, InstFlags::SIDE_EFFECTS).operands_with(&[mask.into()], Constraints::IN_VCC);
        self.set_exit(Exit::Branch { condition: Condition::VccZero, taken: zero, otherwise: nonzero });
    }

    /// Makes a phi at the top of `block`, which need not have begun.
    pub fn phi(&mut self, block: BlockId, class: RegClass) -> VReg {
        let result = self.new_value(class);
        self.phis.push(Phi { result, block });
        result
    }

    /// Says what `phi`, of the block `to`, is on the edge from `from`. An [`Element::Hole`] leaves it undefined.
    pub fn phi_input(&mut self, phi: VReg, from: BlockId, to: BlockId, value: impl Into<Element>) {
        let value = value.into();
        if !matches!(value, Element::Hole(_)) {
            self.phi_inputs.push(PhiInput { phi, from, to, value });
        }
    }

    /// Ends building: numbers the blocks in layout order, and gathers each one's instructions and phis.
    pub fn finish(&mut self) {
        self.renumber_blocks();
        let starts = &self.layout.starts;
        let ends = starts.iter().skip(1).copied().chain([self.insts.len() as u32]);
        self.order.clear();
        for (block, (&start, end)) in self.blocks.values_mut().iter_mut().zip(starts.iter().zip(ends)) {
            let first = self.order.len() as u32;
            self.order.extend((start..end).map(InstId));
            block.insts = first..self.order.len() as u32;
        }
        sort_by_key(&mut self.phis, |phi| phi.block);
        sort_by_key(&mut self.phi_inputs, |input| input.from);
        self.index_phis();
    }

    /// Points each block at its phis and inputs, after some were removed.
    pub fn index_phis(&mut self) {
        fn run<T>(items: &[T], next: &mut usize, belongs: impl Fn(&T) -> bool) -> Range<u32> {
            let start = *next;
            *next += items[start..].iter().take_while(|item| belongs(item)).count();
            start as u32..*next as u32
        }
        let (mut phi, mut input) = (0, 0);
        for (id, block) in self.blocks.iter_mut() {
            block.phis = run(&self.phis, &mut phi, |phi| phi.block == id);
            block.phi_inputs = run(&self.phi_inputs, &mut input, |input| input.from == id);
        }
    }

    fn renumber_blocks(&mut self) {
        const DROPPED: BlockId = BlockId(u32::MAX);
        let Layout { placed, numbers, unordered, lane_exits, .. } = &mut self.layout;
        numbers.reset(self.blocks.len(), DROPPED);
        for (number, &block) in placed.iter().enumerate() {
            numbers[block] = BlockId::new(number);
        }
        let renumber = |block: &mut BlockId| *block = numbers[*block];
        std::mem::swap(unordered, &mut self.blocks);
        self.blocks.clear();
        self.blocks.extend(placed.iter().map(|&block| unordered[block].clone()));
        for block in self.blocks.values_mut() {
            block.lane_exits.iter_mut().flatten().for_each(renumber);
            match &mut block.exit {
                Exit::End => {}
                Exit::Jump(edge) => renumber(&mut edge.target),
                Exit::Branch { taken, otherwise, .. } => {
                    renumber(&mut taken.target);
                    renumber(&mut otherwise.target);
                }
            }
        }
        for &id in &*lane_exits {
            if let Op::LaneExit(_, target) = &mut self.insts[id].op {
                renumber(target);
            }
        }
        self.phis.retain_mut(|phi| {
            renumber(&mut phi.block);
            phi.block != DROPPED
        });
        self.phi_inputs.retain_mut(|input| {
            renumber(&mut input.from);
            renumber(&mut input.to);
            input.from != DROPPED && input.to != DROPPED
        });
    }
}
