//! Finds registers for an instruction's results.

use super::{choose::Request, split::NoRoom, state::Assigner};
use crate::registers::{RegSet, VCC};
use gcnc_machine::function::{Bank, Constraints, Element, InstFlags, MachineInst, Slot};

impl Assigner<'_> {
    /// Where the `result` of a copy would need no move from the first of the `sources` that it overlaps.
    pub(super) fn copy_source(&self, result: &Slot, sources: &[Slot]) -> Option<u8> {
        let overlaps = |source: &&Slot| source.offset < result.end() && result.offset < source.end();
        sources.iter().filter(overlaps).filter(|source| source.dies() && source.bank() == result.bank()).find_map(
            |source| {
                (self.assignments[source.element.value()?].reg.checked_add(result.offset)?).checked_sub(source.offset)
            },
        )
    }

    /// Whether `result` may share no register with an operand. With xnack, a load may be replayed after it has written.
    pub(super) fn is_early_clobber(&self, inst: &MachineInst, result: &Slot) -> bool {
        result.constraints.contains(Constraints::EARLY_CLOBBER)
            || inst
                .opcode()
                .is_some_and(|opcode| opcode.is_early_clobber(self.target) || opcode.is_replayed_load(self.target))
    }

    /// Finds registers for a result that begins with `slot`, and claims them.
    pub(super) fn place_result(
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
            if let Some(value) = slot.element.value() {
                dying.insert(self.assignments[value].reg, slot.dwords);
            }
        }
        // What it cannot have, and what it can have only by moving a value.
        let barred = if is_early { file.claimed | file.locked } else { file.claimed };
        let occupied = if is_early { file.used } else { file.used - dying };
        // The short encoding writes its carry to VCC, even one that nothing reads.
        let is_carry = slot.is_lane_mask() && matches!(slot.element, Element::Hole(_));
        let likes_vcc = is_carry && inst.has(InstFlags::VECTOR)
            || slot.offset == 0
                && request.dwords == slot.dwords
                && slot.element.value().is_some_and(|value| self.coalescer.hints[value].vcc);
        let base = if slot.constraints.contains(Constraints::IN_VCC) {
            self.clear_window(request, VCC, occupied)?
        } else if likes_vcc && !(barred | occupied).contains(VCC) {
            VCC
        } else if let Some(base) = self.choose(request, file.allowed - barred - occupied, preferred) {
            base
        } else {
            // No free registers fit, so clear those that are cheapest to clear.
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
        let moves =
            self.find_new_registers(displaced, file.allowed - file.used - file.locked - file.claimed - window)?;
        let before = self.file(Bank::Sgpr).used;
        self.relocate(&moves, 0);
        self.flush_copy(before);
        Ok(base)
    }
}
