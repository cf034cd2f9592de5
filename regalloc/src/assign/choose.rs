//! Chooses among free registers, heeding the seats that values want.

use super::{Assigner, file::Promise};
use crate::{
    pressure::alignment,
    registers::{RegSet, VCC},
    seats::{Seat, SeatId},
};
use gcnc_machine::function::{Bank, Slot, VReg};
use std::ops::Range;

/// How many places are looked into when none is empty.
const MAX_PLACES_TRIED: usize = 24;

/// Registers that are about to be defined together, and the seat that one of them wants.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub bank: Bank,
    pub dwords: u8,
    /// The seat, and how many of the registers come before the one that wants it.
    pub seat: Option<(SeatId, u8)>,
    /// The last position where any is live.
    pub last_use: u32,
}

impl Assigner<'_> {
    #[inline]
    pub(super) fn request(&self, value: VReg) -> Request {
        let (class, wish) = (self.function.class(value), &self.seats.wishes[value.index()]);
        Request {
            bank: class.bank,
            dwords: class.dwords(),
            seat: wish.seat.map(|seat| (seat, 0)),
            last_use: wish.last_use,
        }
    }

    pub(super) fn list_request(&self, list: &[Slot]) -> Request {
        let (bank, dwords) = (list[0].list_bank(), list[list.len() - 1].end());
        let mut request = Request { bank, dwords, seat: None, last_use: self.now };
        for slot in list.iter().rev() {
            if let Some(wish) = slot.part.value().map(|value| self.seats.wishes[value.index()]) {
                request.seat = wish.seat.map(|seat| (seat, slot.offset)).or(request.seat);
                request.last_use = request.last_use.max(wish.last_use);
            }
        }
        request
    }

    /// Chooses registers among `free` for `request`: its seat, or else those from `preferred` on, or else any.
    #[inline]
    pub(super) fn choose(&mut self, request: Request, free: RegSet, preferred: Option<u8>) -> Option<u8> {
        if let Some((seat, before)) = request.seat.filter(|_| !self.is_packed) {
            let first = match self.seats.seats[seat.index()].reg {
                Some(reg) => reg.checked_sub(before).filter(|&first| fits(request, first, free)),
                None => self.open_row(request, seat, before, free, preferred),
            };
            if first.is_some() {
                return first;
            }
        }
        let file = self.file(request.bank);
        let is_fine =
            |&first: &u8| fits(request, first, free) && !self.is_promised_before(request.bank, first, request.last_use);
        if let Some(first) = preferred.filter(|_| !self.is_packed).filter(is_fine) {
            return Some(first);
        }
        let untroubled = if self.is_packed { free } else { free - file.promised - file.busy };
        untroubled.best_start(request.bank, request.dwords).or_else(|| self.choose_troubled(request, free))
    }

    #[inline]
    fn is_promised_before(&self, bank: Bank, reg: u8, position: u32) -> bool {
        let file = self.file(bank);
        let promise = file.promises[usize::from(reg)];
        file.promised.contains(reg) && promise.start < position && promise.end > self.now
    }

    /// Chooses when every free register is promised or busy: best are those whose seats are not needed in time.
    fn choose_troubled(&self, request: Request, free: RegSet) -> Option<u8> {
        let (bank, file) = (request.bank, self.file(request.bank));
        let mut in_time = free - file.promised;
        let promised = (free & file.promised).iter().take(MAX_PLACES_TRIED);
        for reg in promised.filter(|&reg| !self.is_promised_before(bank, reg, request.last_use)) {
            in_time.insert(reg, 1);
        }
        [in_time - file.busy, in_time, free].into_iter().find_map(|set| set.best_start(bank, request.dwords))
    }

    fn row_of(&self, seat: SeatId) -> Range<usize> {
        let Seat { offset, row_dwords, .. } = self.seats.seats[seat.index()];
        let first = seat.index() - usize::from(offset);
        first..first + usize::from(row_dwords)
    }

    /// Gives registers to the row of `seat`, and returns those that follow for `request`.
    fn open_row(
        &mut self,
        request: Request,
        seat: SeatId,
        before: u8,
        free: RegSet,
        preferred: Option<u8>,
    ) -> Option<u8> {
        let (bank, row) = (request.bank, self.row_of(seat));
        let file = self.file(bank);
        let dwords = row.len() as u8;
        // Where the request starts, counted from the start of the row.
        let shift = i32::from(self.seats.seats[seat.index()].offset) - i32::from(before);
        let first_for =
            |base: u8| u8::try_from(i32::from(base) + shift).ok().filter(|&first| fits(request, first, free));
        let is_possible = |&base: &u8| {
            base.is_multiple_of(alignment(bank, dwords))
                && file.allowed.contains_run(base, dwords)
                && first_for(base).is_some()
        };
        let trouble = |base: u8| self.row_trouble(bank, row.clone(), base, free);
        // Values of the row that are already somewhere suggest a place, and so does a register worth reusing.
        let anchors = self.seats.seats[row.clone()].iter().filter_map(|seat| {
            let home = self.homes[seat.value?.index()];
            home.reg.checked_sub(seat.offset).filter(|_| home.is_defined)
        });
        let reuse = preferred.and_then(|first| u8::try_from(i32::from(first) - shift).ok());
        let empty = (free - file.promised - file.busy).starts(bank, dwords).iter().find(is_possible);
        let suggested = anchors.chain(reuse).filter(is_possible).chain(empty).map(|base| (trouble(base), base));
        let mut best = suggested.min_by_key(|&(trouble, _)| trouble);
        if empty.is_none() && best.is_none_or(|(trouble, _)| trouble > 0) {
            let others = file.allowed.starts(bank, dwords).iter().filter(is_possible).take(MAX_PLACES_TRIED);
            let others = others.map(|base| (trouble(base), base));
            best = best.into_iter().chain(others).min_by_key(|&(trouble, _)| trouble);
        }
        let (_, base) = best?;
        let first = first_for(base);
        self.settle_row(bank, row, base);
        first
    }

    /// About how many copies, times four, it would cost to put `row` at `base`.
    fn row_trouble(&self, bank: Bank, row: Range<usize>, base: u8, free: RegSet) -> u32 {
        let file = self.file(bank);
        let cost = |seat: &Seat| {
            let reg = base + seat.offset;
            let home = seat.value.map(|value| self.homes[value.index()]).filter(|home| home.is_defined);
            let is_there = home.is_some_and(|home| home.reg == reg);
            let start = if seat.start < self.now && !is_there { seat.end } else { seat.start };
            let is_in_the_way = |holder: VReg| {
                let wish = &self.seats.wishes[holder.index()];
                let is_of_row = wish.seat.is_some_and(|wanted| row.contains(&wanted.index()));
                wish.last_use > start && Some(holder) != seat.value && !(is_of_row && self.dwords(holder) > 1)
            };
            let is_blocked = !free.contains(reg) && file.holder(reg).is_some_and(is_in_the_way);
            let promise = file.promises[usize::from(reg)];
            let is_promised =
                !is_there && file.promised.contains(reg) && promise.start < seat.end && promise.end > start;
            4 * (u32::from(home.is_some() && !is_there) + 2 * u32::from(is_blocked) + u32::from(is_promised))
                + u32::from(file.busy.contains(reg) && !is_there)
        };
        self.seats.seats[row.clone()].iter().map(cost).sum()
    }

    fn settle_row(&mut self, bank: Bank, row: Range<usize>, base: u8) {
        for seat in &mut self.seats.seats[row] {
            seat.reg = Some(base + seat.offset);
            self.files[bank as usize].promise(base + seat.offset, Promise { start: seat.start, end: seat.end });
        }
    }

    /// Puts the row that `value` wants around `reg`, where the value landed, if the row has no place yet and fits.
    pub(super) fn adopt_row(&mut self, value: VReg, reg: u8) {
        let Some(seat) = self.seats.wishes[value.index()].seat else { return };
        let Seat { reg: None, offset, row_dwords, .. } = self.seats.seats[seat.index()] else { return };
        let (bank, row) = (self.function.class(value).bank, self.row_of(seat));
        if let Some(base) = reg.checked_sub(offset)
            && base.is_multiple_of(alignment(bank, row_dwords))
            && self.file(bank).allowed.contains_run(base, row_dwords)
            && self.row_trouble(bank, row.clone(), base, RegSet::EMPTY) < 4 * u32::from(row_dwords)
        {
            self.settle_row(bank, row, base);
        }
    }

    /// Makes `reg` the register of `seat`, which a phi of `dwords` has, whatever it had before.
    pub(super) fn fix_seat(&mut self, bank: Bank, seat: SeatId, reg: u8, dwords: u8) {
        for (offset, seat) in (0..dwords).zip(&mut self.seats.seats[seat.index()..]) {
            seat.reg = Some(reg + offset);
            if reg != VCC || bank == Bank::Vgpr {
                self.files[bank as usize].promise(reg + offset, Promise { start: self.now, end: seat.end });
            }
        }
    }
}

/// Whether `request` can have the registers from `first` on.
#[inline]
pub(super) fn fits(request: Request, first: u8, free: RegSet) -> bool {
    first.is_multiple_of(alignment(request.bank, request.dwords)) && free.contains_run(first, request.dwords)
}
