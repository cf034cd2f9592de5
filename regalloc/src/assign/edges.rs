//! Carries the register files along the edges of both graphs.
//!
//! The first edge into a block decides where its phis and live values are. Every edge then gets the copies that make
//! that true, at once. They run before the branch, or without a mask, if the other edge needs nothing that they write.

use super::{Assigner, Stuck, choose::fits};
use crate::{
    copies::ParallelCopy,
    loops::NO_LOOP,
    registers::{RegSet, VCC, physical},
    reset,
};
use gcnc_machine::{
    code::{self, Condition, Label},
    function::{Bank, BlockId, Edge, Exit, InstFlags, InstId, Lanes, MachineFunction, VReg},
    isa::{Class, Inst, Opcode, Operand},
};
use smallvec::SmallVec;
use std::ops::Range;

/// What one bank holds at the top of a block.
#[derive(Clone)]
struct Entry {
    /// Its part of [`Buffers::residents`]. Phis are not among them.
    residents: Range<usize>,
    /// The registers of those and of the phis.
    registers: RegSet,
}

#[derive(Default)]
pub(super) struct Buffers {
    /// For each block and bank, once an edge has reached it.
    entries: Vec<[Option<Entry>; 2]>,
    residents: Vec<(VReg, u8)>,
    /// Whether any edge of each graph leads to the current block. Edges from a block that none reaches do not count.
    is_reached: [bool; 2],
    /// The label of each block of the function, then of each block that was added for copies.
    labels: Vec<Label>,
    /// The copies of an edge, while those of another are made.
    parked: ParallelCopy,
}

impl Buffers {
    pub fn reset(&mut self, function: &MachineFunction) {
        reset(&mut self.entries, function.blocks.len(), [None, None]);
        reset(&mut self.labels, function.blocks.len(), Label(0));
        self.residents.clear();
        self.parked.clear();
    }
}

/// A set of registers in each bank.
type Sets = [RegSet; 2];

fn banks(edge: Edge) -> impl Iterator<Item = Bank> {
    Bank::ALL.into_iter().filter(move |&bank| bank == Bank::Sgpr || edge.is_logical)
}

impl<'a> Assigner<'a> {
    pub(super) fn enter_block(&mut self, block: BlockId) -> Result<(), Stuck> {
        self.edges.labels[block.index()] = Label(self.code.blocks.len() as u32);
        if block == BlockId(0) {
            self.edges.is_reached = [true; 2];
            let live = self.liveness.live_in(block);
            let arguments = || self.function.arguments.iter().filter(|argument| live.contains(&argument.value));
            let arguments: SmallVec<[_; 16]> = arguments().copied().collect();
            arguments.iter().for_each(|argument| self.occupy(argument.value, argument.reg.number()));
            arguments.iter().for_each(|argument| self.adopt_row(argument.value, argument.reg.number()));
            return Ok(());
        }
        for bank in Bank::ALL {
            self.edges.is_reached[bank as usize] = self.edges.entries[block.index()][bank as usize].is_some();
            let entry = match self.edges.entries[block.index()][bank as usize].clone() {
                Some(entry) => entry,
                None => self.unreached_entry(block, bank)?,
            };
            let file = &mut self.files[bank as usize];
            (file.used, file.intact) = (entry.registers, RegSet::EMPTY);
            file.expire(self.now);
            for index in entry.residents {
                let (value, reg) = self.edges.residents[index];
                self.note_home(value, reg);
            }
            for phi in self.phis(block, bank) {
                self.note_home(phi, self.homes[phi.index()].entry_reg);
            }
        }
        Ok(())
    }

    /// Says that `value` is in registers that are already marked as used.
    #[inline]
    fn note_home(&mut self, value: VReg, reg: u8) {
        let (class, home) = (self.function.class(value), &mut self.homes[value.index()]);
        (home.reg, home.is_defined) = (reg, true);
        self.files[class.bank as usize].set_holder(value, reg, class.dwords());
    }

    /// Finds some place for the values of a block that the graph of `bank` does not reach.
    fn unreached_entry(&mut self, block: BlockId, bank: Bank) -> Result<Entry, Stuck> {
        let start = self.edges.residents.len();
        let live = self.liveness.live_in(block).iter().filter(|&&value| self.function.class(value).bank == bank);
        self.edges.residents.extend(live.map(|&value| (value, 0)));
        self.pack_entry(block, bank, start)
    }

    fn phis(&self, block: BlockId, bank: Bank) -> impl Iterator<Item = VReg> + use<'a> {
        let function = self.function;
        function.phis_of(block).iter().map(|phi| phi.result).filter(move |&phi| function.class(phi).bank == bank)
    }

    /// Calls `visit` with each value of `bank` that is live into `to`, over a forward edge from here.
    fn for_live_in(&self, to: BlockId, bank: Bank, mut visit: impl FnMut(VReg)) {
        let header = self.loops.around_entry(to);
        if header != NO_LOOP {
            let values = self.file(bank).values().map(|(value, _)| value);
            values.filter(|&value| self.loops.is_invariant(value, header)).for_each(&mut visit);
        }
        self.liveness
            .live_in(to)
            .iter()
            .copied()
            .filter(|&value| self.function.class(value).bank == bank)
            .for_each(visit);
    }

    /// The registers of either bank that the edge of `bank`'s graph to `to` reads or keeps.
    fn edge_reads(&self, from: BlockId, to: BlockId, bank: Bank, sets: &mut Sets) {
        let mut add = |value: VReg| {
            let class = self.function.class(value);
            sets[class.bank as usize].insert(self.homes[value.index()].reg, class.dwords());
        };
        match &self.edges.entries[to.index()][bank as usize] {
            Some(entry) => self.edges.residents[entry.residents.clone()].iter().for_each(|&(value, _)| add(value)),
            None => self.for_live_in(to, bank, &mut add),
        }
        self.function.edge_inputs(from, to, bank).filter_map(|input| input.value.value()).for_each(add);
    }

    /// The registers of `bank` that are in use at the top of `to`, once that is decided.
    fn entry_registers(&self, to: BlockId, bank: Bank) -> RegSet {
        self.edges.entries[to.index()][bank as usize].as_ref().map_or(RegSet::EMPTY, |entry| entry.registers)
    }

    /// Adds the moves of an edge to the pending copy. If it is the first into `to`, phis keep out of `avoid` if they can.
    fn cross_edge(&mut self, from: BlockId, to: BlockId, bank: Bank, avoid: RegSet) -> Result<(), Stuck> {
        if !self.edges.is_reached[bank as usize] {
            return Ok(());
        }
        let (entry, may_move) = match self.edges.entries[to.index()][bank as usize].clone() {
            Some(entry) => (entry, true),
            None => self.decide_entry(from, to, bank, avoid)?,
        };
        let movable = if may_move { &self.edges.residents[entry.residents.clone()] } else { &[] };
        for &(value, reg) in movable {
            if reg != self.homes[value.index()].reg {
                self.copy.push_registers(physical(bank, reg, self.dwords(value)), self.registers(value));
            }
        }
        for input in self.function.edge_inputs(from, to, bank) {
            self.copy_part(
                physical(bank, self.homes[input.phi.index()].entry_reg, self.dwords(input.phi)),
                input.value,
            );
        }
        self.edges.entries[to.index()][bank as usize] = Some(entry);
        Ok(())
    }

    /// Also returns whether any resident must move, which is rare.
    fn decide_entry(&mut self, from: BlockId, to: BlockId, bank: Bank, avoid: RegSet) -> Result<(Entry, bool), Stuck> {
        let mut residents = std::mem::take(&mut self.edges.residents);
        let (start, mut registers) = (residents.len(), RegSet::EMPTY);
        self.for_live_in(to, bank, |value| {
            let reg = self.homes[value.index()].reg;
            registers.insert(reg, self.dwords(value));
            residents.push((value, reg));
        });
        self.edges.residents = residents;
        let decided = loop {
            match self.place_phis(from, to, bank, registers, avoid) {
                Some(registers) => break (Entry { residents: start..self.edges.residents.len(), registers }, false),
                None if self.widen(bank) => {}
                None => break (self.pack_entry(to, bank, start)?, true),
            }
        };
        for phi in self.phis(to, bank) {
            let (wish, reg, dwords) =
                (self.seats.wishes[phi.index()], self.homes[phi.index()].entry_reg, self.dwords(phi));
            self.adopt_row(phi, reg);
            for seat in [wish.seat, wish.loop_seat].into_iter().flatten() {
                self.fix_seat(bank, seat, reg, dwords);
            }
        }
        Ok(decided)
    }

    /// Chooses registers outside `taken` for the phis of `to`, and returns all that are then taken.
    fn place_phis(&mut self, from: BlockId, to: BlockId, bank: Bank, taken: RegSet, avoid: RegSet) -> Option<RegSet> {
        if self.function.phis_of(to).is_empty() {
            return Some(taken);
        }
        // Each phi that has no place yet, and where its input is.
        let mut waiting: SmallVec<[(VReg, Option<u8>); 16]> = self.phis(to, bank).map(|phi| (phi, None)).collect();
        for input in self.function.edge_inputs(from, to, bank) {
            let value = input.value.value().filter(|&value| self.function.class(value).bank == bank);
            if let Ok(index) = waiting.binary_search_by_key(&input.phi, |&(phi, _)| phi) {
                waiting[index].1 = value.map(|value| self.homes[value.index()].reg);
            }
        }
        let mut free = self.file(bank).allowed - taken;
        let mut taken = taken;
        // First those that need no copy at all, then those with a seat, then those that need none on this edge.
        for round in 0..4 {
            waiting.retain(|&mut (phi, input)| {
                let request = self.request(phi);
                let seat = request.seat.and_then(|(seat, _)| self.seats.seats[seat.index()].reg);
                let reg = match round {
                    0 => input.filter(|&input| seat.is_none_or(|seat| seat == input)),
                    1 => seat.filter(|&seat| fits(request, seat, free - avoid)),
                    2 => input,
                    _ => self.choose(request, free - avoid, None).or_else(|| self.choose(request, free, None)),
                };
                let Some(reg) = reg.filter(|&reg| fits(request, reg, free)) else { return true };
                self.homes[phi.index()].entry_reg = reg;
                free.remove(reg, request.dwords);
                taken.insert(reg, request.dwords);
                false
            });
        }
        waiting.is_empty().then_some(taken)
    }

    /// Lays out the residents from `start` on and the phis without gaps, the largest first.
    fn pack_entry(&mut self, block: BlockId, bank: Bank, start: usize) -> Result<Entry, Stuck> {
        let mut next: i32 = 0;
        for dwords in [8, 4, 2, 1] {
            for resident in self.edges.residents[start..].iter_mut() {
                if self.function.class(resident.0).dwords() == dwords {
                    resident.1 = next as u8;
                    next += i32::from(dwords);
                }
            }
            for phi in self.phis(block, bank).filter(|&phi| self.function.class(phi).dwords() == dwords) {
                self.homes[phi.index()].entry_reg = next as u8;
                next += i32::from(dwords);
            }
        }
        if next > self.budget[bank] {
            return Err(Stuck);
        }
        Ok(Entry { residents: start..self.edges.residents.len(), registers: RegSet::below(next) })
    }

    pub(super) fn lane_exit(&mut self, block: BlockId, id: InstId, lanes: Lanes, to: BlockId) -> Result<(), Stuck> {
        let inst = &self.function.insts[id.index()];
        // The other lanes are still active, so an unmasked copy must spare what they need.
        let mut others = Sets::default();
        if lanes != Lanes::All {
            let mut has_left = true;
            for other in self.function.blocks[block.index()].successors(Bank::Vgpr) {
                if other == to {
                    has_left = false;
                } else if has_left {
                    others[Bank::Vgpr as usize] |= self.entry_registers(other, Bank::Vgpr);
                } else if !self.function.phis_of(to).is_empty() || self.entry_registers(to, Bank::Vgpr) != RegSet::EMPTY
                {
                    self.edge_reads(block, other, Bank::Vgpr, &mut others);
                }
            }
        }
        let others = others[Bank::Vgpr as usize];
        self.cross_edge(block, to, Bank::Vgpr, others)?;
        let (start, operands) = (self.code.insts.len(), self.function.operands(inst));
        if let [mask] = operands
            && self.copy.written(Bank::Vgpr).intersects(others)
        {
            let mask = self.operand(mask, 2, || Class::Mask);
            self.flush_masked(mask, lanes, inst.has(InstFlags::SCC_LIVE_BEFORE));
        } else {
            self.flush_copy(RegSet::EMPTY);
        }
        if let Some(trace) = &mut self.trace {
            trace.note_range(id, start..self.code.insts.len());
        }
        self.release_dying(operands);
        Ok(())
    }

    /// Emits the pending copy for only the lanes that leave.
    fn flush_masked(&mut self, mask: Operand, lanes: Lanes, keeps_scc: bool) {
        let pair = self.spare_sgprs(2, RegSet::EMPTY);
        let (saved, scc) = (Operand::sgprs(pair, 2), Operand::sgpr(self.spare_sgprs(1, RegSet::run(pair, 2))));
        if keeps_scc {
            self.emit(Inst::new(Opcode::s_cselect_b32, &[scc], &[Operand::int(1), Operand::ZERO]));
        }
        if lanes == Lanes::Set {
            self.emit(Inst::new(Opcode::s_and_saveexec_b64, &[saved], &[mask]));
        } else {
            self.emit(Inst::new(Opcode::s_mov_b64, &[saved], &[Operand::EXEC]));
            self.emit(Inst::new(Opcode::s_andn2_b64, &[Operand::EXEC], &[Operand::EXEC, mask]));
        }
        self.flush_copy(RegSet::EMPTY);
        self.emit(Inst::new(Opcode::s_mov_b64, &[Operand::EXEC], &[saved]));
        if keeps_scc {
            self.emit(Inst::new(Opcode::s_cmp_lg_u32, &[], &[scc, Operand::ZERO]));
        }
    }

    pub(super) fn leave_block(&mut self, block: BlockId) -> Result<(), Stuck> {
        match self.function.blocks[block.index()].exit {
            Exit::End => self.code.end_block(code::Exit::End),
            Exit::Jump(edge) => {
                self.cross_wave_edge(block, edge, Sets::default())?;
                self.flush_copy(self.entry_registers(edge.target, Bank::Sgpr));
                self.code.end_block(code::Exit::Jump(Label(edge.target.0)));
            }
            Exit::Branch { condition, taken, otherwise } if taken.target.0 == block.0 + 1 => {
                self.branch(block, condition.inverse(), otherwise, taken)?;
            }
            Exit::Branch { condition, taken, otherwise } => self.branch(block, condition, taken, otherwise)?,
        }
        Ok(())
    }

    fn cross_wave_edge(&mut self, from: BlockId, edge: Edge, avoid: Sets) -> Result<(), Stuck> {
        banks(edge).try_for_each(|bank| self.cross_edge(from, edge.target, bank, avoid[bank as usize]))
    }

    /// Ends `block` with a branch to `far` if `condition` holds, and else to `near`, which may be next in the layout.
    fn branch(&mut self, block: BlockId, condition: Condition, far: Edge, near: Edge) -> Result<(), Stuck> {
        let mut needed = Sets::default();
        banks(near).for_each(|bank| self.edge_reads(block, near.target, bank, &mut needed));
        if matches!(condition, Condition::VccZero | Condition::VccNonZero) {
            needed[Bank::Sgpr as usize].insert(VCC, 2);
        }
        self.cross_wave_edge(block, near, Sets::default())?;
        std::mem::swap(self.copy, &mut self.edges.parked);
        self.cross_wave_edge(block, far, needed)?;
        let far_kept = self.entry_registers(far.target, Bank::Sgpr);
        // Lanes that took a lane exit may still be active, and hold other things.
        let has_other_lanes = self.function.blocks[block.index()].lane_exits[0].is_some();
        let is_harmless = |bank: Bank| {
            let written = self.copy.written(bank);
            written.is_empty() || !(written.intersects(needed[bank as usize]) || bank == Bank::Vgpr && has_other_lanes)
        };
        if Bank::ALL.into_iter().all(is_harmless) {
            self.flush_copy(far_kept);
        }

        // A block for copies stands between the branch and its target; the near one is last, to fall through.
        let first_added = self.code.blocks.len() as u32 + 1;
        let mut added = 0;
        let mut label = |edge: Edge, has_copies: bool, labels: &mut Vec<Label>| {
            if !has_copies {
                return Label(edge.target.0);
            }
            labels.push(Label(first_added + added));
            added += 1;
            Label(labels.len() as u32 - 1)
        };
        let taken = label(far, !self.copy.is_empty(), &mut self.edges.labels);
        let otherwise = label(near, !self.edges.parked.is_empty(), &mut self.edges.labels);
        self.code.end_block(code::Exit::Branch { condition, taken, otherwise });
        for edge in [far, near] {
            if !self.copy.is_empty() {
                self.flush_copy(self.entry_registers(edge.target, Bank::Sgpr));
                self.code.end_block(code::Exit::Jump(Label(edge.target.0)));
            }
            std::mem::swap(self.copy, &mut self.edges.parked);
        }
        Ok(())
    }

    /// Turns the exits' indices into `labels` into the labels themselves.
    pub(super) fn resolve_labels(&mut self) {
        let labels = &self.edges.labels;
        for block in &mut self.code.blocks {
            match &mut block.exit {
                code::Exit::End => {}
                code::Exit::Jump(to) => *to = labels[to.index()],
                code::Exit::Branch { taken, otherwise, .. } => {
                    (*taken, *otherwise) = (labels[taken.index()], labels[otherwise.index()])
                }
            }
        }
        if let Some(trace) = &mut self.trace {
            trace.labels.extend_from_slice(&labels[..self.function.blocks.len()]);
        }
    }
}
