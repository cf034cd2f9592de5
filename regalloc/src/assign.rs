//! Gives each value its registers, and writes the physical code.
//!
//! Needs liveness, with every instruction's demand within the hard limit, and seats. It walks the blocks once, in
//! layout order, holding what is in each register. Where a list finds no room, it moves values out of the way, so there
//! is no interference graph and nothing is ever undone. It stays within the budget of the occupancy if it can, then
//! widens that, and at the hard limit packs all live values together, which always makes room.

mod choose;
mod edges;
mod file;
mod lists;
mod lower;
mod plain;

use crate::{
    copies::{ParallelCopy, Sequencer, Source},
    liveness::Liveness,
    loops::Loops,
    pressure::{Limits, Pressure},
    registers::{RegSet, physical},
    reset,
    seats::Seats,
    spill::SpillArea,
    trace::Trace,
};
use file::RegisterFile;
use gcnc_machine::{
    code::{Code, SourceLoc},
    function::{Bank, BlockId, Element, InstFlags, InstId, MachineFunction, MachineInst, Op, VReg},
    isa::{Class, Inst, Operand, Reg},
    target::Target,
};

/// There is no room within the budget.
struct NoRoom;

/// No register was found although the live values were packed. It is a fault of the allocator.
pub struct Stuck;

/// Where a value is.
#[derive(Clone, Copy, Default)]
struct Home {
    /// Its first register, while it is in one.
    reg: u8,
    /// For a phi: its first register at the top of its block.
    entry_reg: u8,
    /// Whether it has been given a register yet.
    is_defined: bool,
}

/// The pass's buffers.
#[derive(Default)]
pub struct Buffers {
    files: [RegisterFile; 2],
    homes: Vec<Home>,
    copy: ParallelCopy,
    sequencer: Sequencer,
    edges: edges::Buffers,
}

/// What the earlier passes found.
pub struct Inputs<'a> {
    pub function: &'a MachineFunction,
    pub target: Target,
    pub loops: &'a Loops,
    pub liveness: &'a Liveness,
    pub seats: &'a mut Seats,
    pub limits: Limits,
    pub budget: Pressure,
    pub spill_area: SpillArea,
}

/// The pass at work.
pub struct Assigner<'a> {
    function: &'a MachineFunction,
    target: Target,
    loops: &'a Loops,
    liveness: &'a Liveness,
    seats: &'a mut Seats,
    limits: Limits,
    budget: Pressure,
    spill_area: SpillArea,
    files: &'a mut [RegisterFile; 2],
    homes: &'a mut [Home],
    copy: &'a mut ParallelCopy,
    sequencer: &'a mut Sequencer,
    edges: &'a mut edges::Buffers,
    code: &'a mut Code,
    trace: Option<&'a mut Trace>,
    /// The position of the current instruction.
    now: u32,
    location: SourceLoc,
    /// Whether the values were just packed, so that lists must go to the free registers above them.
    is_packed: bool,
    /// The run of exact instructions that the code ends with, if it does.
    exact_run: Option<lower::ExactRun>,
}

impl<'a> Assigner<'a> {
    /// Runs the pass. `code` is empty. `trace` gets what the checker needs.
    pub fn run(
        inputs: Inputs<'a>,
        buffers: &'a mut Buffers,
        code: &'a mut Code,
        trace: Option<&'a mut Trace>,
    ) -> Result<(), Stuck> {
        let Inputs { function, target, loops, liveness, seats, limits, budget, spill_area } = inputs;
        let Buffers { files, homes, copy, sequencer, edges } = buffers;
        reset(homes, function.classes.len(), Home::default());
        copy.clear();
        edges.reset(function);
        for bank in Bank::ALL {
            files[bank as usize].reset(budget[bank]);
        }
        let mut assigner = Self {
            function,
            target,
            loops,
            liveness,
            seats,
            limits,
            budget,
            spill_area,
            files,
            homes,
            copy,
            sequencer,
            edges,
            code,
            trace,
            now: 0,
            location: SourceLoc::NONE,
            is_packed: false,
            exact_run: None,
        };
        for block in function.block_ids() {
            assigner.assign_block(block)?;
        }
        assigner.resolve_labels();
        assigner.number_linear_vgprs();
        Ok(())
    }

    fn assign_block(&mut self, block: BlockId) -> Result<(), Stuck> {
        let function = self.function;
        let range = function.blocks[block.index()].insts.clone();
        self.now = range.start;
        self.exact_run = None;
        self.enter_block(block)?;
        for (position, &id) in range.clone().zip(function.insts_of(block)) {
            let inst = &function.insts[id.index()];
            (self.now, self.location) = (position, inst.location);
            if let Op::LaneExit(lanes, to) = inst.op {
                self.lane_exit(block, id, lanes, to)?;
            } else if self.assign_plain(id, inst).is_none() && self.assign_lists(id, inst).is_err() {
                self.retry(id, inst)?;
            }
        }
        self.now = range.end;
        if let Some(trace) = &mut self.trace {
            trace.block_ends.push(trace.insts.len());
        }
        self.leave_block(block)
    }

    /// Tries `inst` again with more and more room, after a bank had too little.
    #[cold]
    fn retry(&mut self, id: InstId, inst: &MachineInst) -> Result<(), Stuck> {
        loop {
            self.files.iter_mut().for_each(RegisterFile::end_inst);
            let Err(bank) = self.assign_lists(id, inst) else { break };
            self.files.iter_mut().for_each(RegisterFile::end_inst);
            if self.widen(bank) {
                continue;
            }
            if std::mem::replace(&mut self.is_packed, true) {
                return Err(Stuck);
            }
            for bank in Bank::ALL {
                while self.widen(bank) {}
                // Where EXEC may be wrong for the block's lanes, the VGPRs must stay.
                if bank == Bank::Sgpr || inst.has(InstFlags::VECTOR) {
                    self.pack(bank);
                }
            }
        }
        self.is_packed = false;
        Ok(())
    }

    /// Gives up waves for more registers of `bank`, unless it is at the hard limit.
    fn widen(&mut self, bank: Bank) -> bool {
        if self.budget[bank] >= self.limits.hard[bank] {
            return false;
        }
        self.budget[bank] += 1;
        self.budget = self.limits.budget(self.budget).max(self.budget);
        for bank in Bank::ALL {
            self.files[bank as usize].allowed = RegSet::below(self.budget[bank]);
        }
        true
    }

    /// Moves the live values of `bank` to its lowest registers, the largest first, which leaves no gaps.
    fn pack(&mut self, bank: Bank) {
        let mut values: Vec<VReg> = self.file(bank).values().map(|(value, _)| value).collect();
        values.sort_by_key(|&value| std::cmp::Reverse(self.dwords(value)));
        let before = self.file(Bank::Sgpr).used;
        values.iter().for_each(|&value| self.release(value));
        // A value that can keep its register does, so that packing again and again stays cheap.
        let mut room = RegSet::EMPTY;
        let mut next = 0;
        for group in values.chunk_by(|&a, &b| self.function.class(a).dwords() == self.function.class(b).dwords()) {
            let dwords = self.dwords(group[0]);
            for _ in group {
                room.insert(next, 1);
                next += dwords;
            }
            let mut movers = Vec::new();
            for &value in group {
                let reg = self.homes[value.index()].reg;
                if room.contains(reg) {
                    room.remove(reg, 1);
                    self.occupy(value, reg);
                } else {
                    movers.push(value);
                }
            }
            for (value, reg) in movers.into_iter().zip(std::mem::take(&mut room).iter()) {
                self.copy.push_registers(physical(bank, reg, dwords), self.registers(value));
                self.occupy(value, reg);
            }
        }
        self.flush_copy(before);
    }

    #[inline]
    fn file(&self, bank: Bank) -> &RegisterFile {
        &self.files[bank as usize]
    }

    #[inline]
    fn file_mut(&mut self, bank: Bank) -> &mut RegisterFile {
        &mut self.files[bank as usize]
    }

    #[inline]
    fn dwords(&self, value: VReg) -> u8 {
        self.function.class(value).dwords()
    }

    /// Where `value` is now.
    #[inline]
    fn registers(&self, value: VReg) -> Reg {
        let class = self.function.class(value);
        physical(class.bank, self.homes[value.index()].reg, class.dwords())
    }

    #[inline]
    fn occupy(&mut self, value: VReg, reg: u8) {
        let class = self.function.class(value);
        let home = &mut self.homes[value.index()];
        (home.reg, home.is_defined) = (reg, true);
        self.files[class.bank as usize].occupy(value, reg, class.dwords());
    }

    #[inline]
    fn release(&mut self, value: VReg) {
        let class = self.function.class(value);
        self.files[class.bank as usize].used.remove(self.homes[value.index()].reg, class.dwords());
    }

    /// What dword `offset` of `part` is, if it is defined.
    fn source(&self, part: Element, offset: u8) -> Option<Source> {
        let of = |reg: Reg| Source::Reg(reg.index() + u16::from(offset));
        Some(match part {
            Element::Value(value) => of(self.registers(value)),
            Element::Const(bits) => Source::Const(bits),
            Element::Const64(inline) => Source::Const((inline.bits(Class::B64) >> (32 * offset)) as u32),
            Element::Hole(_) | Element::Fixed(Operand::Off) => return None,
            Element::Fixed(Operand::Reg(reg)) => of(reg),
            Element::Fixed(operand) => Source::Other(operand),
            Element::Linear(number) => of(self.linear_vgprs(number, 1)),
        })
    }

    /// Adds the moves that put `part` in `to`.
    fn copy_part(&mut self, to: Reg, part: Element) {
        for offset in 0..to.dwords() {
            if let Some(from) = self.source(part, offset) {
                self.copy.push(to.index() + u16::from(offset), from);
            }
        }
    }

    /// The first of `dwords` SGPRs that hold nothing and are not in `taken`. There are always three: a pair and one.
    fn spare_sgprs(&self, dwords: u8, taken: RegSet) -> u8 {
        self.file(Bank::Sgpr).spare(dwords, taken)
    }

    /// Emits the pending parallel copy. It leaves the SGPRs in `kept` alone, like those that hold something.
    fn flush_copy(&mut self, kept: RegSet) {
        if self.copy.is_empty() {
            return;
        }
        let kept = kept | self.copy.written(Bank::Sgpr);
        let Self { sequencer, copy, files, code, location, .. } = self;
        let spare = || files[Bank::Sgpr as usize].spare(1, kept);
        sequencer.emit(copy, self.target, spare, |inst| code.push(inst, *location));
    }

    #[inline]
    fn emit(&mut self, inst: Inst) {
        self.code.push(inst, self.location);
        if let Some(inst) = self.code.insts.last_mut() {
            inst.shorten(self.target);
        }
    }
}
