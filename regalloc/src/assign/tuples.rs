//! The general way to assign an instruction: brings its operand tuples into place, and finds room for its results.
//!
//! Each step either changes nothing, or emits its copies and leaves the register files true. So after a failure the
//! instruction can be begun again.

use super::{emit::indexed_tuples, operands::OperandTuple, split::NoRoom, state::Assigner};
use gcnc_machine::function::{Bank, Constraints, InstFlags, MachineInst, Op, tuple_dwords};
use smallvec::SmallVec;

/// The first register of each tuple that has been placed, at the index of the tuple's first element.
pub(super) type Bases = SmallVec<[Option<u8>; 32]>;

impl Assigner<'_> {
    /// Fills `bases` for any instruction but a lane exit. On failure, returns the bank that had no room.
    pub(super) fn place_tuples(&mut self, inst: &MachineInst, bases: &mut [Option<u8>]) -> Result<(), Bank> {
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        debug_assert!(self.files.iter().all(|file| file.locked.is_empty() && file.claimed.is_empty()));
        let (result_bases, operand_bases) = bases.split_at_mut(results.len());
        let constrained = || indexed_tuples(operands).filter(|(_, tuple)| tuple[0].is_constrained());
        // The tuples that are in place go first, so that no other takes their values away.
        for (index, slots) in constrained() {
            operand_bases[index] = self.lock_if_in_place(OperandTuple::new(slots, results));
        }
        for (index, slots) in constrained() {
            if operand_bases[index].is_none() {
                let tuple = OperandTuple::new(slots, results);
                operand_bases[index] = Some(self.place_operand(tuple, results).map_err(|NoRoom| tuple.bank)?);
            }
        }
        if results.iter().any(|slot| self.is_early_clobber(inst, slot)) {
            // Not even an undefined element may share a register with the result.
            for (base, slots) in constrained().filter_map(|(index, slots)| Some((operand_bases[index]?, slots))) {
                self.file_mut(slots[0].tuple_bank()).locked.insert(base, tuple_dwords(slots));
            }
        }
        let tied = constrained().find(|(_, tuple)| tuple[0].constraints.contains(Constraints::TIED));
        let mut tied_base = tied.and_then(|(index, _)| operand_bases[index]);
        if inst.op == Op::Copy {
            for (slot, base) in results.iter().zip(result_bases.iter_mut()).filter(|(slot, _)| !slot.dies()) {
                let request = slot.element.value().map_or(self.tuple_request(&[*slot]), |value| self.request(value));
                let source = self.copy_source(slot, operands);
                *base = Some(self.place_result(inst, slot, request, source).map_err(|NoRoom| request.bank)?);
            }
        } else {
            for (index, tuple) in indexed_tuples(results)
                .filter(|(_, tuple)| tuple[0].is_constrained() || tuple[0].element.value().is_some())
            {
                let request = self.tuple_request(tuple);
                let base = match tied_base.take() {
                    Some(base) => base,
                    None => self.place_result(inst, &tuple[0], request, None).map_err(|NoRoom| request.bank)?,
                };
                self.file_mut(request.bank).claimed.insert(base, request.dwords);
                result_bases[index] = Some(base);
            }
        }
        Ok(())
    }

    /// Brings the register files to their state after `inst`.
    pub(super) fn step_over(&mut self, inst: &MachineInst, bases: &[Option<u8>]) {
        self.release_dying(self.function.operands(inst));
        self.define_results(inst, bases);
        for file in self.files.iter_mut() {
            file.end_inst();
            if inst.has(InstFlags::CONSTRAINED) {
                file.expire(self.now);
            }
        }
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
            match slot.element.value() {
                Some(value) => self.define(slot, value, reg),
                None => self.file_mut(slot.tuple_bank()).overwrite(reg, slot.dwords),
            }
            // The load writes even what nothing reads, and does so late.
            if is_load && slot.dies() {
                self.file_mut(slot.tuple_bank()).busy.insert(reg, slot.dwords);
            }
        }
        // Only one element chose the registers. The merge sets of the others follow, if they can.
        if results.len() > 1 {
            for value in results.iter().filter(|slot| !slot.dies()).filter_map(|slot| slot.element.value()) {
                self.adopt_merge_set(value, self.assignments[value].reg);
            }
        }
    }
}
