//! Brings an operand's register tuple into consecutive registers, with as few copies as it can find.

use super::{
    choose::{COPY_COST, Request},
    split::{MOVE_COST, NoRoom},
    state::Assigner,
};
use crate::{
    pressure::alignment,
    registers::{RegSet, VCC, physical},
};
use gcnc_entity::sort_by_key;
use gcnc_machine::function::{Bank, Constraints, Element, Slot, VReg, tuple_dwords, tuples};
use smallvec::SmallVec;

/// What writing a busy register adds to a copy.
const BUSY_COST: u32 = COPY_COST / 2;

/// An operand tuple that must lie in consecutive registers.
#[derive(Clone, Copy)]
pub(super) struct OperandTuple<'a> {
    slots: &'a [Slot],
    pub bank: Bank,
    /// How many of its first dwords the result overwrites.
    tied_dwords: u8,
}

impl<'a> OperandTuple<'a> {
    pub fn new(slots: &'a [Slot], results: &[Slot]) -> Self {
        let is_tied = slots[0].constraints.contains(Constraints::TIED);
        let tied_dwords = tuples(results).next().filter(|_| is_tied).map_or(0, tuple_dwords);
        Self { slots, bank: slots[0].tuple_bank(), tied_dwords }
    }

    /// The value of `slot`, if it may stay in the tuple's registers for the whole instruction.
    fn resident(&self, slot: &Slot) -> Option<VReg> {
        slot.element.value().filter(|_| slot.bank() == self.bank && (slot.dies() || slot.offset >= self.tied_dwords))
    }

    /// Whether any register will do for `slot`, whatever it holds.
    fn ignores(&self, slot: &Slot) -> bool {
        matches!(slot.element, Element::Hole(_)) && slot.offset >= self.tied_dwords
    }
}

impl Assigner<'_> {
    fn is_in_place(&self, tuple: OperandTuple, slot: &Slot, base: u8) -> bool {
        let reg = base + slot.offset;
        tuple.resident(slot).is_some_and(|value| self.assignments[value].reg == reg)
            || slot.offset >= tuple.tied_dwords && self.file(tuple.bank).still_holds(reg, slot.element)
    }

    fn is_valid_base(&self, tuple: OperandTuple, base: u8) -> bool {
        let dwords = tuple_dwords(tuple.slots);
        if tuple.slots[0].constraints.contains(Constraints::IN_VCC) {
            return base == VCC;
        }
        base.is_multiple_of(alignment(tuple.bank, dwords)) && self.file(tuple.bank).allowed.contains_run(base, dwords)
    }

    /// The places that the tuple's values suggest.
    fn anchors(&self, tuple: OperandTuple) -> impl Iterator<Item = u8> {
        let bases = tuple
            .slots
            .iter()
            .filter_map(move |slot| self.assignments[tuple.resident(slot)?].reg.checked_sub(slot.offset));
        bases.filter(move |&base| self.is_valid_base(tuple, base))
    }

    pub(super) fn lock_if_in_place(&mut self, tuple: OperandTuple) -> Option<u8> {
        let base = self.anchors(tuple).next()?;
        if !tuple.slots.iter().all(|slot| tuple.ignores(slot) || self.is_in_place(tuple, slot, base)) {
            return None;
        }
        self.lock(tuple, base);
        Some(base)
    }

    fn lock(&mut self, tuple: OperandTuple, base: u8) {
        for slot in tuple.slots.iter().filter(|slot| !tuple.ignores(slot)) {
            self.file_mut(tuple.bank).locked.insert(base + slot.offset, slot.dwords);
        }
    }

    /// What it costs to put `tuple` at `base`. `None` if it cannot go there.
    fn cost(&self, tuple: OperandTuple, base: u8) -> Option<u32> {
        let (file, mut cost) = (self.file(tuple.bank), 0);
        for slot in tuple.slots.iter().filter(|slot| !tuple.ignores(slot) && !self.is_in_place(tuple, slot, base)) {
            for reg in base + slot.offset..=base + (slot.end() - 1) {
                let moves_anyway =
                    |holder| tuple.slots.iter().any(|slot| slot.dies() && slot.element == Element::Value(holder));
                cost += match file.holder(reg) {
                    _ if file.locked.contains(reg) => return None,
                    Some(holder) if moves_anyway(holder) => MOVE_COST,
                    Some(holder) => COPY_COST + self.cost_of_moving(holder),
                    None => COPY_COST + u32::from(file.busy.contains(reg)) * BUSY_COST,
                };
            }
        }
        Some(cost)
    }

    pub(super) fn place_operand(&mut self, tuple: OperandTuple, results: &[Slot]) -> Result<u8, NoRoom> {
        let (bank, dwords) = (tuple.bank, tuple_dwords(tuple.slots));
        if tuple.slots[0].constraints.contains(Constraints::IN_VCC) {
            return self.fill(tuple, VCC).map(|()| VCC);
        }
        let file = self.file(bank);
        let free = file.allowed - file.used - file.locked;
        // A tuple that the result overwrites whole should lie where the result is wanted.
        let request = match tuples(results).next() {
            Some(result) if tuple.tied_dwords == dwords => self.tuple_request(result),
            _ => Request { bank, dwords, affinity: None, last_use: self.now },
        };
        let fresh = self.choose(request, free, None);
        let mut candidates: SmallVec<[(u32, u8); 8]> = SmallVec::new();
        let priced = |base: u8| Some((self.cost(tuple, base)?, base));
        if !self.is_packed {
            let file = self.file(bank);
            let base_for =
                |reg: u8| reg.checked_sub(tuple.slots.iter().find(|slot| file.still_holds(reg, slot.element))?.offset);
            let remembered = file.intact.iter().filter_map(base_for).filter(|&base| self.is_valid_base(tuple, base));
            candidates.extend(self.anchors(tuple).chain(remembered).filter_map(priced));
        }
        candidates.extend(fresh.and_then(priced));
        // No free registers fit, so values must move: price every place.
        if fresh.is_none() {
            candidates.extend(self.file(bank).allowed.starts(bank, dwords).iter().filter_map(priced));
        }
        sort_by_key(&mut candidates, |&(cost, _)| cost);
        candidates.into_iter().map(|(_, base)| base).find(|&base| self.fill(tuple, base).is_ok()).ok_or(NoRoom)
    }

    /// Puts `tuple` at `base`, and moves what is in the way.
    fn fill(&mut self, tuple: OperandTuple, base: u8) -> Result<(), NoRoom> {
        let (bank, file) = (tuple.bank, self.file(tuple.bank));
        let (mut window, mut staying) = (RegSet::EMPTY, file.locked);
        let mut missing: SmallVec<[&Slot; 8]> = SmallVec::new();
        for slot in tuple.slots.iter().filter(|slot| !tuple.ignores(slot)) {
            if self.is_in_place(tuple, slot, base) {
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
        // A value that lives on stays where it is, and the tuple gets a copy, unless its register is needed.
        let is_tight = (free - window - staying).iter().take(displaced.len()).count() < displaced.len();
        let mut moves: SmallVec<[(VReg, u8); 8]> = SmallVec::new();
        for slot in &missing {
            if let Some(value) = tuple.resident(slot)
                && (slot.dies() || is_tight || displaced.contains(&value))
                && !self.is_packed
                && !staying.contains(self.assignments[value].reg)
                && moves.iter().all(|&(moved, _)| moved != value)
            {
                displaced.retain(|&mut other| other != value);
                moves.push((value, base + slot.offset));
                free.insert(self.assignments[value].reg, slot.dwords);
            }
        }
        let into_tuple = moves.len();
        displaced.iter().for_each(|&value| free.insert(self.assignments[value].reg, self.dwords(value)));
        moves.extend(self.find_new_registers(displaced, (free & file.allowed) - window - staying)?);

        let before = self.file(Bank::Sgpr).used;
        for slot in &missing {
            let reg = base + slot.offset;
            self.copy_element(physical(bank, reg, slot.dwords), slot.element);
            self.file_mut(bank).overwrite(reg, slot.dwords);
            // A later tuple with the same element can use this copy, while nothing overwrites it.
            if bank == Bank::Vgpr && slot.dwords == 1 && !matches!(slot.element, Element::Fixed(_) | Element::Hole(_)) {
                self.file_mut(bank).remember(reg, slot.element);
            }
        }
        self.relocate(&moves, into_tuple);
        self.lock(tuple, base);
        self.flush_copy(before);
        Ok(())
    }
}
