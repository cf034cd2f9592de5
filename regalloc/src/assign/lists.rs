//! Brings an instruction's operand lists into place, and finds room for its results.
//!
//! Each step either changes nothing, or emits its copies and leaves the register files true. So after a failure the
//! instruction can be begun again.

use super::{Assigner, NoRoom, choose::Request};
use crate::{
    pressure::alignment,
    registers::{RegSet, VCC, physical},
};
use gcnc_machine::function::{Bank, Constraints, Element, InstFlags, InstId, MachineInst, Op, Slot, VReg, lists};
use smallvec::SmallVec;

/// The first register of each list that has been placed, at the index of the list's first part.
pub(super) type Bases = SmallVec<[Option<u8>; 32]>;

type Values = SmallVec<[VReg; 8]>;

/// Each list, with the index of its first part.
pub(super) fn indexed_lists(slots: &[Slot]) -> impl Iterator<Item = (usize, &[Slot])> {
    lists(slots).scan(0, |next, list| Some((std::mem::replace(next, *next + list.len()), list)))
}

fn size(list: &[Slot]) -> u8 {
    list[list.len() - 1].end()
}

/// An operand list that must lie in consecutive registers.
#[derive(Clone, Copy)]
struct List<'a> {
    slots: &'a [Slot],
    bank: Bank,
    /// How many of its first dwords the result overwrites.
    tied_dwords: u8,
}

impl<'a> List<'a> {
    fn new(slots: &'a [Slot], results: &[Slot]) -> Self {
        let is_tied = slots[0].constraints.contains(Constraints::TIED);
        let tied_dwords = lists(results).next().filter(|_| is_tied).map_or(0, size);
        Self { slots, bank: slots[0].list_bank(), tied_dwords }
    }

    /// The value of `slot`, if it may stay in the list's registers for the whole instruction.
    fn resident(&self, slot: &Slot) -> Option<VReg> {
        slot.part.value().filter(|_| slot.bank() == self.bank && (slot.dies() || slot.offset >= self.tied_dwords))
    }

    /// Whether any register will do for `slot`, whatever it holds.
    fn ignores(&self, slot: &Slot) -> bool {
        matches!(slot.part, Element::Hole(_)) && slot.offset >= self.tied_dwords
    }
}

impl Assigner<'_> {
    /// Assigns any instruction but a lane exit. On failure, returns the bank that had no room.
    pub(super) fn assign_lists(&mut self, id: InstId, inst: &MachineInst) -> Result<(), Bank> {
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        let mut bases = Bases::from_elem(None, results.len() + operands.len());
        let (result_bases, operand_bases) = bases.split_at_mut(results.len());
        let placed = || indexed_lists(operands).filter(|(_, list)| list[0].is_placed());
        // The lists that are in place go first, so that no other takes their values away.
        for (index, slots) in placed() {
            operand_bases[index] = self.lock_if_in_place(List::new(slots, results));
        }
        for (index, slots) in placed() {
            if operand_bases[index].is_none() {
                let list = List::new(slots, results);
                operand_bases[index] = Some(self.place_operand(list, results).map_err(|NoRoom| list.bank)?);
            }
        }
        if results.iter().any(|slot| self.is_early_clobber(inst, slot)) {
            // Not even an undefined part may share a register with the result.
            for (base, slots) in placed().filter_map(|(index, slots)| Some((operand_bases[index]?, slots))) {
                self.file_mut(slots[0].list_bank()).locked.insert(base, size(slots));
            }
        }
        let tied = placed().find(|(_, list)| list[0].constraints.contains(Constraints::TIED));
        let mut tied_base = tied.and_then(|(index, _)| operand_bases[index]);
        if inst.op == Op::Copy {
            for (slot, base) in results.iter().zip(result_bases.iter_mut()).filter(|(slot, _)| !slot.dies()) {
                let request = slot.part.value().map_or(self.list_request(&[*slot]), |value| self.request(value));
                let source = self.copy_source(slot, operands);
                *base = Some(self.place_result(inst, slot, request, source).map_err(|NoRoom| request.bank)?);
            }
        } else {
            for (index, list) in
                indexed_lists(results).filter(|(_, list)| list[0].is_placed() || list[0].part.value().is_some())
            {
                let request = self.list_request(list);
                let base = match tied_base.take() {
                    Some(base) => base,
                    None => self.place_result(inst, &list[0], request, None).map_err(|NoRoom| request.bank)?,
                };
                self.file_mut(request.bank).claimed.insert(base, request.dwords);
                result_bases[index] = Some(base);
            }
        }
        self.emit_placed(id, inst, &bases);
        self.release_dying(operands);
        self.define_results(inst, &bases);
        for file in self.files.iter_mut() {
            file.end_inst();
            if inst.has(InstFlags::PLACED) {
                file.expire(self.now);
            }
        }
        Ok(())
    }

    fn define_results(&mut self, inst: &MachineInst, bases: &[Option<u8>]) {
        let results = self.function.results(inst);
        let is_load = inst.has(InstFlags::LATE);
        let mut base = None;
        for (slot, &own_base) in results.iter().zip(bases) {
            if slot.offset == 0 || inst.op == Op::Copy {
                base = own_base;
            }
            let Some(reg) = base.map(|base| if inst.op == Op::Copy { base } else { base + slot.offset }) else {
                continue;
            };
            match slot.part.value() {
                Some(value) => self.define(slot, value, reg),
                None => self.file_mut(slot.list_bank()).overwrite(reg, slot.dwords),
            }
            if is_load && slot.dies() {
                self.file_mut(slot.list_bank()).busy.insert(reg, slot.dwords);
            }
        }
        if results.len() > 1 {
            for value in results.iter().filter(|slot| !slot.dies()).filter_map(|slot| slot.part.value()) {
                self.adopt_row(value, self.homes[value.index()].reg);
            }
        }
    }

    /// Where the `result` of a copy would need no move from the first of the `sources` that it overlaps.
    fn copy_source(&self, result: &Slot, sources: &[Slot]) -> Option<u8> {
        let overlaps = |source: &&Slot| source.offset < result.end() && result.offset < source.end();
        sources.iter().filter(overlaps).filter(|source| source.dies() && source.bank() == result.bank()).find_map(
            |source| {
                (self.homes[source.part.value()?.index()].reg.checked_add(result.offset)?).checked_sub(source.offset)
            },
        )
    }

    fn is_in_place(&self, list: List, slot: &Slot, base: u8) -> bool {
        let reg = base + slot.offset;
        list.resident(slot).is_some_and(|value| self.homes[value.index()].reg == reg)
            || slot.offset >= list.tied_dwords && self.file(list.bank).still_holds(reg, slot.part)
    }

    fn is_valid_base(&self, list: List, base: u8) -> bool {
        let dwords = size(list.slots);
        if list.slots[0].constraints.contains(Constraints::IN_VCC) {
            return base == VCC;
        }
        base.is_multiple_of(alignment(list.bank, dwords)) && self.file(list.bank).allowed.contains_run(base, dwords)
    }

    /// The places that the list's values suggest.
    fn anchors(&self, list: List) -> impl Iterator<Item = u8> {
        let bases = list
            .slots
            .iter()
            .filter_map(move |slot| self.homes[list.resident(slot)?.index()].reg.checked_sub(slot.offset));
        bases.filter(move |&base| self.is_valid_base(list, base))
    }

    fn lock_if_in_place(&mut self, list: List) -> Option<u8> {
        let base = self.anchors(list).next()?;
        if !list.slots.iter().all(|slot| list.ignores(slot) || self.is_in_place(list, slot, base)) {
            return None;
        }
        self.lock(list, base);
        Some(base)
    }

    fn lock(&mut self, list: List, base: u8) {
        for slot in list.slots.iter().filter(|slot| !list.ignores(slot)) {
            self.file_mut(list.bank).locked.insert(base + slot.offset, slot.dwords);
        }
    }

    /// About how many copies, times four, it takes to put `list` at `base`. `None` if it cannot go there.
    fn cost(&self, list: List, base: u8) -> Option<u32> {
        let (file, mut cost) = (self.file(list.bank), 0);
        for slot in list.slots.iter().filter(|slot| !list.ignores(slot) && !self.is_in_place(list, slot, base)) {
            for reg in base + slot.offset..=base + (slot.end() - 1) {
                let moves_anyway =
                    |holder| list.slots.iter().any(|slot| slot.dies() && slot.part == Element::Value(holder));
                cost += match file.holder(reg) {
                    _ if file.locked.contains(reg) => return None,
                    Some(holder) if moves_anyway(holder) => 5,
                    Some(holder) => 4 + self.cost_of_moving(holder),
                    None => 4 + u32::from(file.busy.contains(reg)) * 2,
                };
            }
        }
        Some(cost)
    }

    /// On the scale of [`Self::cost`]. Moving what a load has yet to deliver means waiting for it.
    fn cost_of_moving(&self, value: VReg) -> u32 {
        if self.seats.wishes[value.index()].awaited > self.now { 17 } else { 5 }
    }

    fn place_operand(&mut self, list: List, results: &[Slot]) -> Result<u8, NoRoom> {
        let (bank, dwords) = (list.bank, size(list.slots));
        if list.slots[0].constraints.contains(Constraints::IN_VCC) {
            return self.fill(list, VCC).map(|()| VCC);
        }
        let file = self.file(bank);
        let free = file.allowed - file.used - file.locked;
        let request = match lists(results).next() {
            Some(result) if list.tied_dwords == dwords => self.list_request(result),
            _ => Request { bank, dwords, seat: None, last_use: self.now },
        };
        let fresh = self.choose(request, free, None);
        let mut candidates: SmallVec<[(u32, u8); 8]> = SmallVec::new();
        let priced = |base: u8| Some((self.cost(list, base)?, base));
        if !self.is_packed {
            let file = self.file(bank);
            let base_for =
                |reg: u8| reg.checked_sub(list.slots.iter().find(|slot| file.still_holds(reg, slot.part))?.offset);
            let remembered = file.intact.iter().filter_map(base_for).filter(|&base| self.is_valid_base(list, base));
            candidates.extend(self.anchors(list).chain(remembered).filter_map(priced));
        }
        candidates.extend(fresh.and_then(priced));
        if fresh.is_none() {
            candidates.extend(self.file(bank).allowed.starts(bank, dwords).iter().filter_map(priced));
        }
        candidates.sort_by_key(|&(cost, _)| cost);
        candidates.into_iter().map(|(_, base)| base).find(|&base| self.fill(list, base).is_ok()).ok_or(NoRoom)
    }

    /// Puts `list` at `base`, and moves what is in the way.
    fn fill(&mut self, list: List, base: u8) -> Result<(), NoRoom> {
        let (bank, file) = (list.bank, self.file(list.bank));
        let (mut window, mut staying) = (RegSet::EMPTY, file.locked);
        let mut missing: SmallVec<[&Slot; 8]> = SmallVec::new();
        for slot in list.slots.iter().filter(|slot| !list.ignores(slot)) {
            if self.is_in_place(list, slot, base) {
                staying.insert(base + slot.offset, slot.dwords);
            } else {
                window.insert(base + slot.offset, slot.dwords);
                missing.push(slot);
            }
        }
        if window.intersects(staying) {
            return Err(NoRoom);
        }
        let mut displaced = self.holders(bank, window);
        let mut free = file.allowed - file.used;
        // A value that lives on stays where it is, and the list gets a copy, unless its register is needed.
        let is_tight = (free - window - staying).iter().take(displaced.len()).count() < displaced.len();
        let mut moves: SmallVec<[(VReg, u8); 8]> = SmallVec::new();
        for slot in &missing {
            if let Some(value) = list.resident(slot)
                && (slot.dies() || is_tight || displaced.contains(&value))
                && !self.is_packed
                && !staying.contains(self.homes[value.index()].reg)
                && moves.iter().all(|&(moved, _)| moved != value)
            {
                displaced.retain(|&mut other| other != value);
                moves.push((value, base + slot.offset));
                free.insert(self.homes[value.index()].reg, slot.dwords);
            }
        }
        let into_list = moves.len();
        displaced.iter().for_each(|&value| free.insert(self.homes[value.index()].reg, self.dwords(value)));
        moves.extend(self.rehouse(displaced, (free & file.allowed) - window - staying)?);

        let before = self.file(Bank::Sgpr).used;
        for slot in &missing {
            let reg = base + slot.offset;
            self.copy_part(physical(bank, reg, slot.dwords), slot.part);
            self.file_mut(bank).overwrite(reg, slot.dwords);
            if bank == Bank::Vgpr && slot.dwords == 1 && !matches!(slot.part, Element::Fixed(_) | Element::Hole(_)) {
                self.file_mut(bank).remember(reg, slot.part);
            }
        }
        self.relocate(&moves, into_list);
        self.lock(list, base);
        self.flush_copy(before);
        Ok(())
    }

    /// The values in any of `registers`.
    fn holders(&self, bank: Bank, registers: RegSet) -> Values {
        let file = self.file(bank);
        let mut values: Values = (registers & file.used).iter().filter_map(|reg| file.holder(reg)).collect();
        values.dedup();
        values
    }

    /// Finds new registers among `free` for all of `values`.
    fn rehouse(&self, mut values: Values, mut free: RegSet) -> Result<SmallVec<[(VReg, u8); 8]>, NoRoom> {
        values.sort_by_key(|&value| std::cmp::Reverse(self.dwords(value)));
        let house = |value: VReg| {
            let request = self.request(value);
            let seat = request.seat.and_then(|(seat, _)| self.seats.seats[seat.index()].reg);
            let file = self.file(request.bank);
            let reg = seat
                .filter(|&reg| super::choose::fits(request, reg, free))
                .or_else(|| (free - file.promised - file.busy).best_start(request.bank, request.dwords))
                .or_else(|| free.best_start(request.bank, request.dwords))
                .ok_or(NoRoom)?;
            free.remove(reg, request.dwords);
            Ok((value, reg))
        };
        values.into_iter().map(house).collect()
    }

    /// Gives values new homes. The pending copy has the moves for the first `copied` already.
    fn relocate(&mut self, moves: &[(VReg, u8)], copied: usize) {
        for &(value, reg) in &moves[copied..] {
            let from = self.registers(value);
            self.copy.push_registers(physical(self.function.class(value).bank, reg, from.dwords()), from);
        }
        moves.iter().for_each(|&(value, _)| self.release(value));
        moves.iter().for_each(|&(value, reg)| self.occupy(value, reg));
    }

    fn is_early_clobber(&self, inst: &MachineInst, result: &Slot) -> bool {
        result.constraints.contains(Constraints::EARLY_CLOBBER)
            || inst
                .opcode()
                .is_some_and(|opcode| opcode.is_early_clobber(self.target) || opcode.is_replayed_load(self.target))
    }

    /// Finds registers for a result that begins with `slot`, and claims them.
    fn place_result(
        &mut self,
        inst: &MachineInst,
        slot: &Slot,
        request: Request,
        preferred: Option<u8>,
    ) -> Result<u8, NoRoom> {
        let (bank, file) = (request.bank, self.file(request.bank));
        let is_early = self.is_early_clobber(inst, slot);
        let operands = self.function.operands(inst);
        let mut dying = RegSet::EMPTY;
        for slot in operands.iter().filter(|slot| slot.dies() && slot.bank() == bank) {
            if let Some(value) = slot.part.value() {
                dying.insert(self.homes[value.index()].reg, slot.dwords);
            }
        }
        // What it cannot have, and what it can have only by moving a value.
        let barred = if is_early { file.claimed | file.locked } else { file.claimed };
        let occupied = if is_early { file.used } else { file.used - dying };
        let is_carry = request.dwords == 2 && bank == Bank::Sgpr && matches!(slot.part, Element::Hole(2));
        let likes_vcc = is_carry && inst.has(InstFlags::VECTOR)
            || slot.offset == 0
                && request.dwords == slot.dwords
                && slot.part.value().is_some_and(|value| self.seats.wishes[value.index()].vcc);
        let base = if slot.constraints.contains(Constraints::IN_VCC) {
            self.clear_window(request, VCC, occupied)?
        } else if likes_vcc && !(barred | occupied).contains(VCC) {
            VCC
        } else if let Some(base) = self.choose(request, file.allowed - barred - occupied, preferred) {
            base
        } else {
            let starts = (self.file(bank).allowed - barred).starts(bank, request.dwords);
            let mut windows: Vec<u8> = starts.iter().collect();
            let holders = |base| {
                (RegSet::run(base, request.dwords) & occupied).iter().filter_map(|reg| self.file(bank).holder(reg))
            };
            windows.sort_by_cached_key(|&base| holders(base).map(|value| self.cost_of_moving(value)).sum::<u32>());
            windows.into_iter().find_map(|base| self.clear_window(request, base, occupied).ok()).ok_or(NoRoom)?
        };
        self.file_mut(bank).claimed.insert(base, request.dwords);
        Ok(base)
    }

    /// Moves the values in the `occupied` registers of a result's window elsewhere, and returns `base`.
    fn clear_window(&mut self, request: Request, base: u8, occupied: RegSet) -> Result<u8, NoRoom> {
        let (bank, file) = (request.bank, self.file(request.bank));
        let window = RegSet::run(base, request.dwords);
        let displaced = self.holders(bank, window & occupied);
        let moves = self.rehouse(displaced, file.allowed - file.used - file.locked - file.claimed - window)?;
        let before = self.file(Bank::Sgpr).used;
        self.relocate(&moves, 0);
        self.flush_copy(before);
        Ok(base)
    }
}
