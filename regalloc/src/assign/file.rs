//! What is in each register of one bank.

use crate::registers::{BANK_REGISTERS, RegSet, VCC};
use gcnc_machine::{
    function::{Bank, Element, VReg},
    isa::Reg,
};

/// The positions between which a register is reserved for an affinity.
#[derive(Clone, Copy, Default)]
pub struct Reservation {
    pub start: u32,
    pub end: u32,
}

/// The state of one bank at the current instruction.
pub struct RegisterFile {
    /// The registers within the budget. VCC is not among them.
    pub allowed: RegSet,
    /// Those that hold a value.
    pub used: RegSet,
    /// The value in each of those.
    holders: [VReg; BANK_REGISTERS],
    /// Those that are reserved for affinities, and best left to them.
    pub reserved: RegSet,
    /// When each of those is wanted.
    pub reservations: [Reservation; BANK_REGISTERS],
    /// Those that a load, a store or an export may still be using, so that writing one costs a wait.
    pub busy: RegSet,
    /// Those without a value that still hold a copy that a tuple needed.
    pub intact: RegSet,
    /// What each of those holds.
    contents: [Element; BANK_REGISTERS],
    /// Those of the current instruction's operand tuples that are in place. They must not change before it.
    pub locked: RegSet,
    /// Those that its results take.
    pub claimed: RegSet,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self {
            allowed: RegSet::EMPTY,
            used: RegSet::EMPTY,
            holders: [VReg(0); BANK_REGISTERS],
            reserved: RegSet::EMPTY,
            reservations: [Reservation::default(); BANK_REGISTERS],
            busy: RegSet::EMPTY,
            intact: RegSet::EMPTY,
            contents: [Element::OFF; BANK_REGISTERS],
            locked: RegSet::EMPTY,
            claimed: RegSet::EMPTY,
        }
    }
}

impl RegisterFile {
    pub fn reset(&mut self, budget: i32) {
        self.allowed = RegSet::below(budget);
        [self.used, self.reserved, self.busy, self.intact, self.locked, self.claimed] = [RegSet::EMPTY; 6];
    }

    #[inline]
    pub fn occupy(&mut self, value: VReg, reg: u8, dwords: u8) {
        self.used.insert(reg, dwords);
        self.overwrite(reg, dwords);
        self.set_holder(value, reg, dwords);
    }

    #[inline]
    pub fn set_holder(&mut self, value: VReg, reg: u8, dwords: u8) {
        self.holders[usize::from(reg)] = value;
        if dwords > 1 {
            self.holders[reg.into()..][..dwords.into()].fill(value);
        }
    }

    /// Notes that registers are written. If one was busy, the wait that it costs covers the others.
    #[inline]
    pub fn overwrite(&mut self, reg: u8, dwords: u8) {
        self.intact.remove(reg, dwords);
        if self.busy.contains(reg) {
            self.busy = RegSet::EMPTY;
        }
    }

    /// The lowest free register that is neither reserved nor busy.
    #[inline]
    pub fn first_uncontended(&self) -> Option<u8> {
        self.allowed.first_outside([&self.used, &self.reserved, &self.busy])
    }

    #[inline]
    pub fn holder(&self, reg: u8) -> Option<VReg> {
        self.used.contains(reg).then(|| self.holders[usize::from(reg)])
    }

    /// Each value, with its first register.
    pub fn values(&self) -> impl Iterator<Item = (VReg, u8)> {
        let mut last = None;
        let all = self.used.iter().map(|reg| (self.holders[usize::from(reg)], reg));
        all.filter(move |&(value, _)| last.replace(value) != Some(value))
    }

    /// Notes that `reg`, which holds no value, was set to the one dword of `element`.
    pub fn remember(&mut self, reg: u8, element: Element) {
        self.intact.insert(reg, 1);
        self.contents[usize::from(reg)] = element;
    }

    pub fn still_holds(&self, reg: u8, element: Element) -> bool {
        self.intact.contains(reg) && self.contents[usize::from(reg)] == element
    }

    pub fn reserve(&mut self, reg: u8, reservation: Reservation) {
        let known = &mut self.reservations[usize::from(reg)];
        *known = if self.reserved.contains(reg) {
            Reservation { start: known.start.min(reservation.start), end: known.end.max(reservation.end) }
        } else {
            reservation
        };
        self.reserved.insert(reg, 1);
    }

    /// Drops the reservations that end by `now`.
    pub fn expire(&mut self, now: u32) {
        for reg in self.reserved.iter().filter(|&reg| self.reservations[usize::from(reg)].end <= now) {
            self.reserved.remove(reg, 1);
        }
    }

    #[inline]
    pub fn end_inst(&mut self) {
        (self.locked, self.claimed) = (RegSet::EMPTY, RegSet::EMPTY);
    }

    /// The lowest `dwords` SGPRs that nothing needs, which may lie above the budget.
    pub fn temporary(&self, dwords: u8, taken: RegSet) -> Option<Reg> {
        let free = RegSet::below(VCC.into()) - self.used - self.locked - self.claimed - taken;
        Some(Reg::sgprs(free.starts(Bank::Sgpr, dwords).first()?, dwords))
    }
}
