//! Building a machine function.

use super::{
    Argument, Bank, Block, BlockId, Constraints, Edge, Element, Exit, InstFlags, InstId, Lanes, MachineFunction,
    MachineInst, Op, Phi, PhiInput, RegClass, Slot, SlotFlags, VReg,
};
use crate::{
    code::{Condition, SourceLoc},
    isa::{Modifiers, Opcode, Operand, Reg, Traits, Unit},
};
use std::ops::Range;

/// The state of a function under construction.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    /// The blocks that have begun, in order.
    placed: Vec<BlockId>,
    /// The first instruction of each of those.
    starts: Vec<u32>,
    /// Every lane exit.
    lane_exits: Vec<InstId>,
    /// The final number of each block.
    numbers: Vec<BlockId>,
    /// The blocks under their first numbers.
    unordered: Vec<Block>,
    location: SourceLoc,
}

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
        self.classes.push(class);
        VReg(self.classes.len() as u32 - 1)
    }

    /// Makes a value that arrives in `reg`. It may be called at any time before [`finish`](Self::finish).
    pub fn argument(&mut self, reg: Reg) -> VReg {
        let value = self.new_value(if reg.is_vector() { RegClass::VGPR } else { RegClass::sgprs(reg.dwords()) });
        self.arguments.push(Argument { value, reg });
        value
    }

    /// Makes a block that has no place in the layout yet. One that never gets any is dropped.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Places `block` next in the layout, and appends to it from now on.
    pub fn begin_block(&mut self, block: BlockId) {
        self.layout.placed.push(block);
        self.layout.starts.push(self.insts.len() as u32);
    }

    /// The block that is being appended to.
    pub fn current_block(&self) -> BlockId {
        self.layout.placed.last().copied().unwrap_or_default()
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
        InstBuilder { function: self, inst, results: 0, operands: 0 }
    }

    /// Appends an [`Op::Copy`].
    pub fn copy(&mut self, results: &[Element], sources: &[Element]) {
        self.pseudo(Op::Copy, InstFlags::empty()).results(results).operands(sources);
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
        let exits = &mut self.blocks[block.index()].lane_exits;
        exits[usize::from(exits[0].is_some())] = Some(target);
        self.layout.lane_exits.push(InstId(self.insts.len() as u32));
        self.pseudo(Op::LaneExit(lanes, target), InstFlags::SIDE_EFFECTS)
    }

    /// Sets the exit of the current block, which is [`Exit::End`] until then.
    pub fn set_exit(&mut self, exit: Exit) {
        let block = self.current_block();
        self.blocks[block.index()].exit = exit;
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

    /// Says what `phi`, of the block `to`, is on the edge from `from`. A [`Element::Hole`] leaves it undefined.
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
        for (block, (&start, end)) in self.blocks.iter_mut().zip(starts.iter().zip(ends)) {
            let first = self.order.len() as u32;
            self.order.extend((start..end).map(InstId));
            block.insts = first..self.order.len() as u32;
        }
        self.phis.sort_by_key(|phi| phi.block);
        self.phi_inputs.sort_by_key(|input| input.from);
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
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.phis = run(&self.phis, &mut phi, |phi| phi.block.index() == index);
            block.phi_inputs = run(&self.phi_inputs, &mut input, |input| input.from.index() == index);
        }
    }

    fn renumber_blocks(&mut self) {
        const DROPPED: BlockId = BlockId(u32::MAX);
        let Layout { placed, numbers, unordered, lane_exits, .. } = &mut self.layout;
        numbers.clear();
        numbers.resize(self.blocks.len(), DROPPED);
        for (number, block) in placed.iter().enumerate() {
            numbers[block.index()] = BlockId(number as u32);
        }
        let renumber = |block: &mut BlockId| *block = numbers[block.index()];
        std::mem::swap(unordered, &mut self.blocks);
        self.blocks.clear();
        self.blocks.extend(placed.iter().map(|block| unordered[block.index()].clone()));
        for block in &mut self.blocks {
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
        for id in lane_exits {
            if let Op::LaneExit(_, target) = &mut self.insts[id.index()].op {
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

/// Adds results and operands to an instruction, which is complete when this is dropped.
#[derive(Debug)]
pub struct InstBuilder<'a> {
    function: &'a mut MachineFunction,
    inst: MachineInst,
    results: u8,
    operands: u8,
}

impl InstBuilder<'_> {
    /// The id that the instruction gets.
    pub fn id(&self) -> InstId {
        InstId(self.function.insts.len() as u32)
    }

    /// Adds a result of one part.
    #[inline]
    pub fn result(&mut self, part: impl Into<Element>) -> &mut Self {
        self.results(&[part.into()])
    }

    /// Adds one result of several parts.
    #[inline]
    pub fn results(&mut self, parts: &[Element]) -> &mut Self {
        self.results_with(parts, Constraints::empty())
    }

    /// Adds one result with constraints.
    #[inline]
    pub fn results_with(&mut self, parts: &[Element], mut constraints: Constraints) -> &mut Self {
        debug_assert_eq!(self.operands, 0, "results come before operands");
        match parts {
            [Element::Hole(_), ..] if self.result_is_vector() => constraints |= Constraints::IN_VGPRS,
            [Element::Fixed(Operand::Reg(reg)), ..] => {
                self.inst.flags |= InstFlags::SIDE_EFFECTS;
                self.inst.flags |= if *reg == Reg::M0 { InstFlags::WRITES_M0 } else { InstFlags::WRITES_EXEC };
            }
            [Element::Linear(_), ..] => self.inst.flags |= InstFlags::SIDE_EFFECTS,
            _ => {}
        }
        if self.inst.opcode().is_some_and(|opcode| matches!(opcode.unit(), Unit::Smem | Unit::Lds | Unit::Vmem)) {
            self.inst.flags |= InstFlags::LATE;
        }
        self.push_list(parts, constraints, false);
        self.inst.result_slots += parts.len() as u8;
        self.results += 1;
        self
    }

    /// Adds what a memory access returns, a dword a part, if it returns anything. A compare-and-swap in a buffer or an
    /// image also claims the registers of its comparator.
    pub fn returned(&mut self, parts: &[Element]) -> &mut Self {
        match parts.len() {
            0 => self,
            dwords if self.inst.opcode().is_some_and(Opcode::is_tied_compare_and_swap) => {
                self.results(&[parts, &[Element::Hole(dwords as u8)]].concat())
            }
            _ => self.results(parts),
        }
    }

    /// Adds an operand of one part.
    #[inline]
    pub fn operand(&mut self, part: impl Into<Element>) -> &mut Self {
        self.operands(&[part.into()])
    }

    /// Adds one operand of several parts.
    #[inline]
    pub fn operands(&mut self, parts: &[Element]) -> &mut Self {
        self.operands_with(parts, Constraints::empty())
    }

    /// Adds one operand that must lie in VGPRs.
    #[inline]
    pub fn vector_operands(&mut self, parts: &[Element]) -> &mut Self {
        self.operands_with(parts, Constraints::IN_VGPRS)
    }

    /// Adds one operand with constraints. Without parts, it is `Off`.
    #[inline]
    pub fn operands_with(&mut self, parts: &[Element], mut constraints: Constraints) -> &mut Self {
        let parts = if parts.is_empty() { &[Element::OFF] } else { parts };
        if self.results > 0 && self.inst.opcode().and_then(Opcode::tied_operand) == Some(self.operands.into()) {
            constraints |= Constraints::TIED;
        }
        if constraints.contains(Constraints::TIED) {
            constraints |= self.function.slots[self.inst.first_slot as usize].constraints & Constraints::IN_VGPRS;
        }
        self.push_list(parts, constraints, true);
        self.inst.operand_slots += parts.len() as u8;
        self.operands += 1;
        self
    }

    /// Sets the modifiers.
    #[inline]
    pub fn modifiers(&mut self, modifiers: Modifiers) -> &mut Self {
        self.inst.modifiers = modifiers;
        self
    }

    /// Adds [`InstFlags::VOLATILE`], [`InstFlags::REORDERABLE`] or neither.
    #[inline]
    pub fn flags(&mut self, flags: InstFlags) -> &mut Self {
        self.inst.flags |= flags;
        if flags.contains(InstFlags::VOLATILE) {
            self.inst.flags |= InstFlags::SIDE_EFFECTS;
        }
        self
    }

    /// Makes it run only in the lanes of `live`; see [`InstFlags::EXACT`]. Call it after the last operand.
    pub fn exact(&mut self, live: VReg) -> &mut Self {
        self.inst.flags |= InstFlags::EXACT | InstFlags::WRITES_SCC;
        self.push_list(&[live.into()], Constraints::empty(), true);
        self.inst.operand_slots += 1;
        self
    }

    /// Whether the table puts the next result in VGPRs.
    fn result_is_vector(&self) -> bool {
        self.inst.opcode().is_some_and(|opcode| opcode.has_vector_result(self.results.into()))
    }

    #[inline]
    fn push_list(&mut self, parts: &[Element], constraints: Constraints, is_operand: bool) {
        // Nearly every list is one value or constant that may lie anywhere.
        let (part, class) = match *parts {
            [part @ Element::Value(value)] if constraints.is_empty() => (part, self.function.class(value)),
            [part @ Element::Const(_)] if constraints.is_empty() => (part, RegClass::SGPR),
            _ => return self.push_any_list(parts, constraints, is_operand),
        };
        let (constraints, flags, own) = match class.bank {
            Bank::Vgpr => (Constraints::IN_VGPRS, SlotFlags::FIRST | SlotFlags::VGPR, InstFlags::VECTOR),
            Bank::Sgpr => (constraints, SlotFlags::FIRST, InstFlags::empty()),
        };
        self.inst.flags |= own;
        self.function.slots.push(Slot { part, dwords: class.dwords(), offset: 0, constraints, flags });
    }

    fn push_any_list(&mut self, parts: &[Element], mut constraints: Constraints, is_operand: bool) {
        let MachineFunction { classes, slots, linear_vgprs, .. } = &mut *self.function;
        let is_vgpr = |part: &Element| part.value().is_some_and(|value| classes[value.index()].bank == Bank::Vgpr);
        let has_vgpr = parts.iter().any(is_vgpr);
        let is_placed = match parts {
            _ if self.inst.op == Op::Copy => false,
            [] | [Element::Fixed(_) | Element::Linear(_), ..] => false,
            [Element::Value(_)] if has_vgpr => constraints.intersects(Constraints::TIED | Constraints::EARLY_CLOBBER),
            [Element::Value(_)] => !(constraints - Constraints::IN_SGPRS).is_empty(),
            [Element::Const(_) | Element::Const64(_)] => !constraints.is_empty(),
            [Element::Hole(_)] => !is_operand || !constraints.is_empty(),
            _ => true,
        };
        let mut list_flags = SlotFlags::FIRST;
        if is_placed {
            list_flags |= SlotFlags::PLACED;
            self.inst.flags |= InstFlags::PLACED;
        }
        if has_vgpr {
            constraints |= Constraints::IN_VGPRS;
        }
        if has_vgpr || is_placed && constraints.contains(Constraints::IN_VGPRS) {
            self.inst.flags |= InstFlags::VECTOR;
        }
        let mut offset = 0;
        for part in parts {
            let dwords = match *part {
                Element::Value(value) => classes[value.index()].dwords(),
                Element::Const(_) => 1,
                Element::Const64(_) => 2,
                Element::Hole(dwords) => dwords,
                Element::Fixed(Operand::Reg(reg)) => {
                    self.inst.flags |= InstFlags::PINNED;
                    reg.dwords()
                }
                Element::Fixed(Operand::ConstantData(_) | Operand::Special(_)) => {
                    self.inst.flags |= InstFlags::PINNED;
                    1
                }
                Element::Fixed(_) => 1,
                Element::Linear(number) => {
                    self.inst.flags |= InstFlags::PINNED;
                    *linear_vgprs = (*linear_vgprs).max(number + 1);
                    1
                }
            };
            let flags = if is_vgpr(part) { list_flags | SlotFlags::VGPR } else { list_flags };
            slots.push(Slot { part: *part, dwords, offset, constraints, flags });
            list_flags -= SlotFlags::FIRST;
            offset += dwords;
        }
    }
}

impl Drop for InstBuilder<'_> {
    #[inline]
    fn drop(&mut self) {
        self.function.insts.push(self.inst);
    }
}
