//! Chooses among free registers, heeding the affinities of values, and gives merge sets their registers.

use super::{file::Reservation, state::Assigner};
use crate::{
    coalesce::{Affinity, AffinityId, MergeSet},
    pressure::alignment,
    registers::{RegSet, VCC},
};
use gcnc_machine::function::{Bank, Slot, VReg};

/// The cost of one copy, in the unit of all costs: quarters, so that lesser things can break ties.
pub(super) const COPY_COST: u32 = 4;

/// How many places are looked into when none is empty.
const MAX_PLACES_TRIED: usize = 24;

/// Registers that are about to be defined together, and the affinity that one of them has.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub bank: Bank,
    pub dwords: u8,
    /// The affinity, and how many of the registers come before the one that has it.
    pub affinity: Option<(AffinityId, u8)>,
    /// The last position where any is live.
    pub last_use: u32,
}

impl Assigner<'_> {
    #[inline]
    pub(super) fn request(&self, value: VReg) -> Request {
        let (class, hint) = (self.function.class(value), &self.coalescer.hints[value]);
        Request {
            bank: class.bank,
            dwords: class.dwords(),
            affinity: hint.affinity.map(|affinity| (affinity, 0)),
            last_use: hint.last_use,
        }
    }

    pub(super) fn tuple_request(&self, tuple: &[Slot]) -> Request {
        let (bank, dwords) = (tuple[0].tuple_bank(), tuple[tuple.len() - 1].end());
        let mut request = Request { bank, dwords, affinity: None, last_use: self.now };
        for slot in tuple.iter().rev() {
            if let Some(hint) = slot.element.value().map(|value| self.coalescer.hints[value]) {
                request.affinity = hint.affinity.map(|affinity| (affinity, slot.offset)).or(request.affinity);
                request.last_use = request.last_use.max(hint.last_use);
            }
        }
        request
    }

    /// Chooses registers among `free` for `request`: those of its affinity, or else those from `preferred` on, or else
    /// any.
    #[inline]
    pub(super) fn choose(&mut self, request: Request, free: RegSet, preferred: Option<u8>) -> Option<u8> {
        if let Some((affinity, before)) = request.affinity.filter(|_| !self.is_packed) {
            let first = match self.coalescer.affinities[affinity].reg {
                Some(reg) => reg.checked_sub(before).filter(|&first| fits(request, first, free)),
                None => self.open_merge_set(request, affinity, before, free, preferred),
            };
            if first.is_some() {
                return first;
            }
        }
        let file = self.file(request.bank);
        let is_fine =
            |&first: &u8| fits(request, first, free) && !self.is_reserved_before(request.bank, first, request.last_use);
        if let Some(first) = preferred.filter(|_| !self.is_packed).filter(is_fine) {
            return Some(first);
        }
        let uncontended = if self.is_packed { free } else { free - file.reserved - file.busy };
        uncontended.best_start(request.bank, request.dwords).or_else(|| self.choose_contended(request, free))
    }

    #[inline]
    fn is_reserved_before(&self, bank: Bank, reg: u8, position: u32) -> bool {
        let file = self.file(bank);
        let reservation = file.reservations[usize::from(reg)];
        file.reserved.contains(reg) && reservation.start < position && reservation.end > self.now
    }

    /// Chooses when every free register is reserved or busy: best are those whose reservations begin too late to
    /// matter.
    fn choose_contended(&self, request: Request, free: RegSet) -> Option<u8> {
        let (bank, file) = (request.bank, self.file(request.bank));
        let mut in_time = free - file.reserved;
        let reserved = (free & file.reserved).iter().take(MAX_PLACES_TRIED);
        for reg in reserved.filter(|&reg| !self.is_reserved_before(bank, reg, request.last_use)) {
            in_time.insert(reg, 1);
        }
        [in_time - file.busy, in_time, free].into_iter().find_map(|set| set.best_start(bank, request.dwords))
    }

    /// Gives registers to the merge set of `affinity`, and returns those that follow for `request`.
    fn open_merge_set(
        &mut self,
        request: Request,
        affinity: AffinityId,
        before: u8,
        free: RegSet,
        preferred: Option<u8>,
    ) -> Option<u8> {
        let (bank, set) = (request.bank, self.coalescer.merge_set(affinity));
        let file = self.file(bank);
        let dwords = set.dwords;
        // Where the request starts, counted from the start of the merge set.
        let shift = i32::from(self.coalescer.affinities[affinity].offset) - i32::from(before);
        let first_for =
            |base: u8| u8::try_from(i32::from(base) + shift).ok().filter(|&first| fits(request, first, free));
        let is_possible = |&base: &u8| {
            base.is_multiple_of(alignment(bank, dwords))
                && file.allowed.contains_run(base, dwords)
                && first_for(base).is_some()
        };
        let cost = |base: u8| self.merge_set_cost(bank, set, base, free);
        // Values of the merge set that are already somewhere suggest a place, and so does a register worth reusing.
        let anchors = self.coalescer.members(set).iter().filter_map(|affinity| {
            let assignment = self.assignments[affinity.value?];
            assignment.reg.checked_sub(affinity.offset).filter(|_| assignment.is_defined)
        });
        let reuse = preferred.and_then(|first| u8::try_from(i32::from(first) - shift).ok());
        let empty = (free - file.reserved - file.busy).starts(bank, dwords).iter().find(is_possible);
        let suggested = anchors.chain(reuse).filter(is_possible).chain(empty).map(|base| (cost(base), base));
        let mut best = suggested.min_by_key(|&(cost, _)| cost);
        if empty.is_none() && best.is_none_or(|(cost, _)| cost > 0) {
            let others = file.allowed.starts(bank, dwords).iter().filter(is_possible).take(MAX_PLACES_TRIED);
            let others = others.map(|base| (cost(base), base));
            best = best.into_iter().chain(others).min_by_key(|&(cost, _)| cost);
        }
        let (_, base) = best?;
        let first = first_for(base);
        self.settle_merge_set(bank, set, base);
        first
    }

    /// About what it would cost to put `set` at `base`.
    fn merge_set_cost(&self, bank: Bank, set: MergeSet, base: u8, free: RegSet) -> u32 {
        let file = self.file(bank);
        let cost = |affinity: &Affinity| {
            let reg = base + affinity.offset;
            let assignment =
                affinity.value.map(|value| self.assignments[value]).filter(|assignment| assignment.is_defined);
            let is_there = assignment.is_some_and(|assignment| assignment.reg == reg);
            let start = if affinity.start < self.now && !is_there { affinity.end } else { affinity.start };
            let is_in_the_way = |holder: VReg| {
                let hint = &self.coalescer.hints[holder];
                let is_member = hint.affinity.is_some_and(|wanted| set.contains(wanted));
                hint.last_use > start && Some(holder) != affinity.value && !(is_member && self.dwords(holder) > 1)
            };
            let is_blocked = !free.contains(reg) && file.holder(reg).is_some_and(is_in_the_way);
            let reservation = file.reservations[usize::from(reg)];
            let is_reserved =
                !is_there && file.reserved.contains(reg) && reservation.start < affinity.end && reservation.end > start;
            // A value that is in the way moves out, and likely back.
            COPY_COST
                * (u32::from(assignment.is_some() && !is_there) + 2 * u32::from(is_blocked) + u32::from(is_reserved))
                + u32::from(file.busy.contains(reg) && !is_there)
        };
        self.coalescer.members(set).iter().map(cost).sum()
    }

    fn settle_merge_set(&mut self, bank: Bank, set: MergeSet, base: u8) {
        for affinity in self.coalescer.members_mut(set) {
            affinity.reg = Some(base + affinity.offset);
            self.files[bank].reserve(base + affinity.offset, Reservation { start: affinity.start, end: affinity.end });
        }
    }

    /// Puts the merge set of `value` around `reg`, where the value landed, if the merge set has no place yet and fits.
    pub(super) fn adopt_merge_set(&mut self, value: VReg, reg: u8) {
        let Some(affinity) = self.coalescer.hints[value].affinity else { return };
        let Affinity { reg: None, offset, set_dwords, .. } = self.coalescer.affinities[affinity] else { return };
        let (bank, set) = (self.function.class(value).bank, self.coalescer.merge_set(affinity));
        if let Some(base) = reg.checked_sub(offset)
            && base.is_multiple_of(alignment(bank, set_dwords))
            && self.file(bank).allowed.contains_run(base, set_dwords)
            && self.merge_set_cost(bank, set, base, RegSet::EMPTY) < COPY_COST * u32::from(set_dwords)
        {
            self.settle_merge_set(bank, set, base);
        }
    }

    /// Makes `reg` the register of `affinity`, which a phi of `dwords` has, whatever it had before.
    pub(super) fn fix_affinity(&mut self, bank: Bank, affinity: AffinityId, reg: u8, dwords: u8) {
        for (offset, affinity) in (0..dwords).zip(self.coalescer.run_mut(affinity, dwords)) {
            affinity.reg = Some(reg + offset);
            // VCC is never chosen freely, so it needs no reservation.
            if reg != VCC || bank == Bank::Vgpr {
                self.files[bank].reserve(reg + offset, Reservation { start: self.now, end: affinity.end });
            }
        }
    }
}

/// Whether `request` can have the registers from `first` on.
#[inline]
pub(super) fn fits(request: Request, first: u8, free: RegSet) -> bool {
    first.is_multiple_of(alignment(request.bank, request.dwords)) && free.contains_run(first, request.dwords)
}
