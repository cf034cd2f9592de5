//! Decides where the live-in values and the phis of a block are. The first edge into the block settles that.

use super::{
    choose::fits,
    state::{Assigner, EntryState},
};
use crate::{
    invariant::Invariant,
    loops::NO_LOOP,
    registers::{RegSet, VALUE_SIZES},
};
use gcnc_machine::{
    code::Label,
    function::{Bank, BlockId, VReg},
};
use smallvec::SmallVec;

/// The ways to choose a phi's register, best first. Every phi gets its chance at one before any tries the next.
#[derive(Clone, Copy)]
enum PhiChoice {
    /// That of its input, if its affinity has no other: no copy at all.
    Coalesced,
    /// That of its affinity: a copy on this edge, but likely none later.
    Hinted,
    /// That of its input: no copy on this edge.
    Input,
    Any,
}

impl<'a> Assigner<'a> {
    pub(super) fn enter_block(&mut self, block: BlockId) -> Result<(), Invariant> {
        self.edges.labels[block] = Label(self.out.blocks.len() as u32);
        if block == BlockId::ENTRY {
            self.edges.is_reached = [true; 2];
            let live = self.liveness.live_in(block);
            let arguments = || self.function.arguments.iter().filter(|argument| live.contains(&argument.value));
            let arguments: SmallVec<[_; 16]> = arguments().copied().collect();
            // A value that is live on entry and is no argument would be read from a register that nothing wrote.
            if arguments.len() != live.len() {
                return Err(Invariant::UndefinedValue);
            }
            arguments.iter().for_each(|argument| self.occupy(argument.value, argument.reg.number()));
            arguments.iter().for_each(|argument| self.adopt_merge_set(argument.value, argument.reg.number()));
            return Ok(());
        }
        for bank in Bank::ALL {
            self.edges.is_reached[bank] = self.edges.entries[block][bank].is_some();
            let entry = match self.edges.entries[block][bank].clone() {
                Some(entry) => entry,
                None => self.unreached_entry(block, bank)?,
            };
            let file = &mut self.files[bank];
            (file.used, file.intact) = (entry.registers, RegSet::EMPTY);
            file.expire(self.now);
            for index in entry.live_ins {
                let (value, reg) = self.edges.live_ins[index];
                self.note_assignment(value, reg);
            }
            for phi in self.phis(block, bank) {
                self.note_assignment(phi, self.assignments[phi].entry_reg);
            }
        }
        Ok(())
    }

    /// Says that `value` is in registers that are already marked as used.
    #[inline]
    fn note_assignment(&mut self, value: VReg, reg: u8) {
        let (class, assignment) = (self.function.class(value), &mut self.assignments[value]);
        (assignment.reg, assignment.is_defined) = (reg, true);
        self.files[class.bank].set_holder(value, reg, class.dwords());
    }

    /// Finds some place for the values of a block that the CFG of `bank` does not reach.
    fn unreached_entry(&mut self, block: BlockId, bank: Bank) -> Result<EntryState, Invariant> {
        let start = self.edges.live_ins.len();
        let live = self.liveness.live_in(block).iter().filter(|&&value| self.function.class(value).bank == bank);
        self.edges.live_ins.extend(live.map(|&value| (value, 0)));
        self.pack_entry(block, bank, start)
    }

    fn phis(&self, block: BlockId, bank: Bank) -> impl Iterator<Item = VReg> + use<'a> {
        let function = self.function;
        function.phis_of(block).iter().map(|phi| phi.result).filter(move |&phi| function.class(phi).bank == bank)
    }

    /// Calls `visit` with each value of `bank` that is live into `to`, over a forward edge from here.
    pub(super) fn for_live_in(&self, to: BlockId, bank: Bank, mut visit: impl FnMut(VReg)) {
        // Liveness leaves out the invariants of the loop around it. They are in registers here too.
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

    /// Decides the entry of `to`, from its first edge. Also returns whether any live-in value must move, which is rare.
    pub(super) fn decide_entry(
        &mut self,
        from: BlockId,
        to: BlockId,
        bank: Bank,
        avoid: RegSet,
    ) -> Result<(EntryState, bool), Invariant> {
        let mut live_ins = std::mem::take(&mut self.edges.live_ins);
        let (start, mut registers) = (live_ins.len(), RegSet::EMPTY);
        self.for_live_in(to, bank, |value| {
            let reg = self.assignments[value].reg;
            registers.insert(reg, self.dwords(value));
            live_ins.push((value, reg));
        });
        self.edges.live_ins = live_ins;
        let decided = loop {
            match self.place_phis(from, to, bank, registers, avoid) {
                Some(registers) => break (EntryState { live_ins: start..self.edges.live_ins.len(), registers }, false),
                None if self.widen(bank) => {}
                None => break (self.pack_entry(to, bank, start)?, true),
            }
        };
        for phi in self.phis(to, bank) {
            let (hint, reg, dwords) = (self.coalescer.hints[phi], self.assignments[phi].entry_reg, self.dwords(phi));
            self.adopt_merge_set(phi, reg);
            for affinity in [hint.affinity, hint.loop_affinity].into_iter().flatten() {
                self.fix_affinity(bank, affinity, reg, dwords);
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
        debug_assert!(
            waiting.is_sorted_by_key(|&(phi, _)| phi),
            "the phis of a block are in the order of their values"
        );
        for input in self.function.edge_inputs(from, to, bank) {
            let value = input.value.value().filter(|&value| self.function.class(value).bank == bank);
            if let Ok(index) = waiting.binary_search_by_key(&input.phi, |&(phi, _)| phi) {
                waiting[index].1 = value.map(|value| self.assignments[value].reg);
            }
        }
        let mut free = self.file(bank).allowed - taken;
        let mut taken = taken;
        for choice in [PhiChoice::Coalesced, PhiChoice::Hinted, PhiChoice::Input, PhiChoice::Any] {
            waiting.retain(|&mut (phi, input)| {
                let request = self.request(phi);
                let affinity = request.affinity.and_then(|(affinity, _)| self.coalescer.affinities[affinity].reg);
                let reg = match choice {
                    PhiChoice::Coalesced => input.filter(|&input| affinity.is_none_or(|affinity| affinity == input)),
                    PhiChoice::Hinted => affinity.filter(|&affinity| fits(request, affinity, free - avoid)),
                    PhiChoice::Input => input,
                    PhiChoice::Any => {
                        self.choose(request, free - avoid, None).or_else(|| self.choose(request, free, None))
                    }
                };
                let Some(reg) = reg.filter(|&reg| fits(request, reg, free)) else { return true };
                self.assignments[phi].entry_reg = reg;
                free.remove(reg, request.dwords);
                taken.insert(reg, request.dwords);
                false
            });
        }
        waiting.is_empty().then_some(taken)
    }

    /// Lays out the live-in values from `start` on and the phis without gaps, the largest first.
    fn pack_entry(&mut self, block: BlockId, bank: Bank, start: usize) -> Result<EntryState, Invariant> {
        let mut next: i32 = 0;
        for dwords in VALUE_SIZES {
            for live_in in self.edges.live_ins[start..].iter_mut() {
                if self.function.class(live_in.0).dwords() == dwords {
                    live_in.1 = next as u8;
                    next += i32::from(dwords);
                }
            }
            for phi in self.phis(block, bank).filter(|&phi| self.function.class(phi).dwords() == dwords) {
                self.assignments[phi].entry_reg = next as u8;
                next += i32::from(dwords);
            }
        }
        if next > self.budget[bank] {
            return Err(Invariant::NoRegisters);
        }
        Ok(EntryState { live_ins: start..self.edges.live_ins.len(), registers: RegSet::below(next) })
    }
}
