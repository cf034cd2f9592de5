//! Splits live ranges: moves the values that are in a tuple's way to other registers.

use super::{
    choose::{COPY_COST, fits},
    state::Assigner,
};
use crate::registers::{RegSet, physical};
use gcnc_entity::sort_by_key;
use gcnc_machine::function::{Bank, VReg};
use smallvec::SmallVec;

/// There is no room within the budget.
pub(super) struct NoRoom;

/// The cost of moving a value, a little more than that of copying one into a free register.
pub(super) const MOVE_COST: u32 = COPY_COST + 1;
/// The cost of moving what a load has yet to deliver, which means waiting for it.
const AWAITED_MOVE_COST: u32 = MOVE_COST + 3 * COPY_COST;

pub(super) type Values = SmallVec<[VReg; 8]>;

impl Assigner<'_> {
    pub(super) fn cost_of_moving(&self, value: VReg) -> u32 {
        if self.coalescer.hints[value].awaited > self.now { AWAITED_MOVE_COST } else { MOVE_COST }
    }

    /// The values in any of `registers`.
    pub(super) fn holders(&self, bank: Bank, registers: RegSet) -> Values {
        let file = self.file(bank);
        let mut values: Values = (registers & file.used).iter().filter_map(|reg| file.holder(reg)).collect();
        values.dedup();
        values
    }

    /// Finds new registers among `free` for all of `values`.
    pub(super) fn find_new_registers(
        &self,
        mut values: Values,
        mut free: RegSet,
    ) -> Result<SmallVec<[(VReg, u8); 8]>, NoRoom> {
        sort_by_key(&mut values, |&value| std::cmp::Reverse(self.dwords(value)));
        let reassign = |value: VReg| {
            if self.function.class(value).is_quad_wide() {
                return Err(NoRoom);
            }
            let request = self.request(value);
            let affinity = request.affinity.and_then(|(affinity, _)| self.coalescer.affinities[affinity].reg);
            let file = self.file(request.bank);
            let reg = affinity
                .filter(|&reg| fits(request, reg, free))
                .or_else(|| (free - file.reserved - file.busy).best_start(request.bank, request.dwords))
                .or_else(|| free.best_start(request.bank, request.dwords))
                .ok_or(NoRoom)?;
            free.remove(reg, request.dwords);
            Ok((value, reg))
        };
        values.into_iter().map(reassign).collect()
    }

    /// Gives values new registers. The pending copy has the moves for the first `copied` already.
    pub(super) fn relocate(&mut self, moves: &[(VReg, u8)], copied: usize) {
        for &(value, reg) in &moves[copied..] {
            let from = self.registers(value);
            self.copy.push_registers(physical(self.function.class(value).bank, reg, from.dwords()), from);
        }
        moves.iter().for_each(|&(value, _)| self.release(value));
        moves.iter().for_each(|&(value, reg)| self.occupy(value, reg));
    }
}
