//! The state of assignment: what is in each register, and where each value is.

use super::file::RegisterFile;
use crate::{
    allocated::AllocatedCode,
    coalesce::Coalescer,
    limits::Limits,
    liveness::Liveness,
    loops::Loops,
    parallel_copy::{MoveSource, ParallelCopy},
    pressure::Pressure,
    registers::{RegSet, physical},
    spill_area::SpillArea,
    trace::Trace,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    code::{Label, SourceLoc},
    function::{Bank, BlockId, Element, MachineFunction, Slot, VReg},
    isa::{Class, Operand, Reg},
    target::Target,
};
use std::ops::Range;

/// What one bank holds at the top of a block.
#[derive(Clone)]
pub struct EntryState {
    /// Its range of [`EdgeBuffers::live_ins`]. Phis are not among them.
    pub live_ins: Range<usize>,
    /// The registers of those and of the phis.
    pub registers: RegSet,
}

/// What is carried from block to block.
#[derive(Default)]
pub struct EdgeBuffers {
    /// For each block and bank, once an edge has reached it.
    pub entries: EntityMap<BlockId, [Option<EntryState>; 2]>,
    pub live_ins: Vec<(VReg, u8)>,
    /// Whether any edge of each CFG leads to the current block. Edges from a block that none reaches do not count.
    pub is_reached: [bool; 2],
    /// The label of each block of the function. Each block that is added for copies gets an id after those.
    pub labels: EntityMap<BlockId, Label>,
    /// The copies of an edge, while those of another are made.
    pub parked: ParallelCopy,
}

impl EdgeBuffers {
    pub fn reset(&mut self, function: &MachineFunction) {
        self.entries.reset(function.blocks.len(), [None, None]);
        self.labels.reset(function.blocks.len(), Label(0));
        self.live_ins.clear();
        self.parked.clear();
    }
}

/// Where a value is.
#[derive(Clone, Copy, Default)]
pub struct Assignment {
    /// Its first register, while it is in one.
    pub reg: u8,
    /// For a phi: its first register at the top of its block.
    pub entry_reg: u8,
    /// Whether it has been given a register yet.
    pub is_defined: bool,
}

/// The pass's buffers.
#[derive(Default)]
pub struct AssignBuffers {
    files: [RegisterFile; 2],
    assignments: EntityMap<VReg, Assignment>,
    copy: ParallelCopy,
    edges: EdgeBuffers,
}

/// What the earlier passes found.
pub struct AssignInputs<'a> {
    pub function: &'a MachineFunction,
    pub target: Target,
    pub loops: &'a Loops,
    pub liveness: &'a Liveness,
    pub coalescer: &'a mut Coalescer,
    pub limits: Limits,
    pub budget: Pressure,
    pub spill_area: SpillArea,
}

/// The pass at work.
pub struct Assigner<'a> {
    pub function: &'a MachineFunction,
    pub target: Target,
    pub loops: &'a Loops,
    pub liveness: &'a Liveness,
    pub coalescer: &'a mut Coalescer,
    pub limits: Limits,
    pub budget: Pressure,
    pub spill_area: SpillArea,
    pub files: &'a mut [RegisterFile; 2],
    pub assignments: &'a mut EntityMap<VReg, Assignment>,
    /// The moves that the next parallel copy will hold.
    pub copy: &'a mut ParallelCopy,

    pub edges: &'a mut EdgeBuffers,
    pub out: &'a mut AllocatedCode,
    pub trace: Option<&'a mut Trace>,
    /// The position of the current instruction.
    pub now: u32,
    pub location: SourceLoc,
    /// Whether the values were just packed, so that tuples must go to the free registers above them.
    pub is_packed: bool,
    /// The index after the last exact region of the block, if its mask is still in its registers.
    pub exact_region_end: Option<usize>,
}

impl<'a> Assigner<'a> {
    pub fn new(
        inputs: AssignInputs<'a>,
        buffers: &'a mut AssignBuffers,
        out: &'a mut AllocatedCode,
        trace: Option<&'a mut Trace>,
    ) -> Self {
        let AssignInputs { function, target, loops, liveness, coalescer, limits, budget, spill_area } = inputs;
        let AssignBuffers { files, assignments, copy, edges } = buffers;
        assignments.reset(function.classes.len(), Assignment::default());
        copy.clear();
        edges.reset(function);
        for bank in Bank::ALL {
            files[bank].reset(budget[bank]);
        }
        Self {
            function,
            target,
            loops,
            liveness,
            coalescer,
            limits,
            budget,
            spill_area,
            files,
            assignments,
            copy,
            edges,
            out,
            trace,
            now: 0,
            location: SourceLoc::NONE,
            is_packed: false,
            exact_region_end: None,
        }
    }

    /// Gives up waves for more registers of `bank`, unless it is at the hard limit.
    pub fn widen(&mut self, bank: Bank) -> bool {
        if self.budget[bank] >= self.limits.hard[bank] {
            return false;
        }
        // One register more costs a wave, so take all that the lower occupancy allows.
        self.budget[bank] += 1;
        self.budget = self.limits.budget(self.budget).max(self.budget);
        for bank in Bank::ALL {
            self.files[bank].allowed = RegSet::below(self.budget[bank]);
        }
        true
    }

    #[inline]
    pub fn file(&self, bank: Bank) -> &RegisterFile {
        &self.files[bank]
    }

    #[inline]
    pub fn file_mut(&mut self, bank: Bank) -> &mut RegisterFile {
        &mut self.files[bank]
    }

    #[inline]
    pub fn dwords(&self, value: VReg) -> u8 {
        self.function.class(value).dwords()
    }

    /// Where `value` is now.
    #[inline]
    pub fn registers(&self, value: VReg) -> Reg {
        let class = self.function.class(value);
        physical(class.bank, self.assignments[value].reg, class.dwords())
    }

    #[inline]
    pub fn occupy(&mut self, value: VReg, reg: u8) {
        let class = self.function.class(value);
        let assignment = &mut self.assignments[value];
        (assignment.reg, assignment.is_defined) = (reg, true);
        self.files[class.bank].occupy(value, reg, class.dwords());
    }

    #[inline]
    pub fn release(&mut self, value: VReg) {
        let class = self.function.class(value);
        self.files[class.bank].used.remove(self.assignments[value].reg, class.dwords());
    }

    /// What dword `offset` of `element` is, if it is defined.
    pub fn source(&self, element: Element, offset: u8) -> Option<MoveSource> {
        let of = |reg: Reg| MoveSource::Reg(reg.index() + u16::from(offset));
        Some(match element {
            Element::Value(value) => of(self.registers(value)),
            Element::Const(bits) => MoveSource::Const(bits),
            Element::Const64(inline) => {
                MoveSource::Const((inline.bits(Class::B64) >> (u32::BITS * u32::from(offset))) as u32)
            }
            Element::Hole(_) | Element::Fixed(Operand::Off) => return None,
            Element::Fixed(Operand::Reg(reg)) => of(reg),
            Element::Fixed(operand) => MoveSource::Other(operand),
            Element::Linear(number) => of(self.spill_area.linear_vgpr(number.into(), 1)),
        })
    }

    /// Adds the moves that put `element` in `to`.
    pub fn copy_element(&mut self, to: Reg, element: Element) {
        for offset in 0..to.dwords() {
            if let Some(from) = self.source(element, offset) {
                self.copy.push(to.index() + u16::from(offset), from);
            }
        }
    }

    #[inline]
    pub fn release_dying(&mut self, operands: &[Slot]) {
        for slot in operands {
            if let (true, Element::Value(value)) = (slot.dies(), slot.element) {
                self.files[slot.bank()].used.remove(self.assignments[value].reg, slot.dwords);
            }
        }
    }

    /// Puts the `value` of the result `slot` at `reg`.
    #[inline]
    pub fn define(&mut self, slot: &Slot, value: VReg, reg: u8) {
        let (assignment, file) = (&mut self.assignments[value], &mut self.files[slot.bank()]);
        (assignment.reg, assignment.is_defined) = (reg, true);
        if slot.dies() { file.overwrite(reg, slot.dwords) } else { file.occupy(value, reg, slot.dwords) }
    }
}
