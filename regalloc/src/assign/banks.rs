//! Chooses VGPRs so that two operations can be issued as one VOPD instruction.
//!
//! One result must be even and the other odd, and the sources in each position must lie in different banks. Results
//! take the banks in turn, so that the components of a vector, which later pair again, meet both rules.

use super::state::Assigner;
use crate::{coalesce::reusable_operand, registers::RegSet};
use gcnc_machine::function::InstFlags;

/// A VGPR's bank is its number modulo this.
const BANKS: u8 = 4;

impl Assigner<'_> {
    /// A free VGPR for the result of the current instruction, which has no other wish.
    pub(super) fn vgpr_for_pairing(&self, free: RegSet) -> Option<u8> {
        let previous = || self.out.insts.last()?.results[0].reg().filter(|reg| reg.is_vector()).map(|reg| reg.number());
        let beside = self.register_of_partner().or_else(previous)?;
        let in_bank = |step: u8| (free & RegSet::every_fourth(beside.wrapping_add(step) % BANKS)).first();
        in_bank(1).or_else(|| in_bank(BANKS - 1))
    }

    /// The register that the next instruction's result is bound for, if the two are to pair.
    fn register_of_partner(&self) -> Option<u8> {
        let next = &self.function.insts[*self.function.order.get(self.now as usize + 1)?];
        if !next.has(InstFlags::PAIRED) {
            return None;
        }
        let hint = &self.coalescer.hints[self.function.results(next).first()?.element.value()?];
        hint.affinity.and_then(|affinity| self.coalescer.affinities[affinity].reg).or_else(|| {
            let reused = reusable_operand(next, self.function.operands(next), self.target)?;
            Some(self.assignments[reused.element.value()?].reg)
        })
    }
}
