//! What is in each register of one bank.

use crate::registers::{RegSet, VCC};
use gcnc_machine::function::{Bank, Element, VReg};

/// The positions between which a register is promised to a seat.
#[derive(Clone, Copy, Default)]
pub struct Promise {
    pub start: u32,
    pub end: u32,
}

/// The state of one bank at the assigner's place.
pub struct RegisterFile {
    /// The registers within the budget. VCC is not among them.
    pub allowed: RegSet,
    /// Those that hold a value.
    pub used: RegSet,
    /// The value in each of those.
    holders: [VReg; 256],
    /// Those that are promised to seats, and best left to them.
    pub promised: RegSet,
    pub promises: [Promise; 256],
    /// Those that a load, a store or an export may still be using, so that writing one costs a wait.
    pub busy: RegSet,
    /// Those without a value that still hold a copy that a list needed.
    pub intact: RegSet,
    contents: [Element; 256],
    /// Those of the current instruction's operand lists that are in place. They must not change before it.
    pub locked: RegSet,
    /// Those that its results take.
    pub claimed: RegSet,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self {
            allowed: RegSet::EMPTY,
            used: RegSet::EMPTY,
            holders: [VReg(0); 256],
            promised: RegSet::EMPTY,
            promises: [Promise::default(); 256],
            busy: RegSet::EMPTY,
            intact: RegSet::EMPTY,
            contents: [Element::OFF; 256],
            locked: RegSet::EMPTY,
            claimed: RegSet::EMPTY,
        }
    }
}

impl RegisterFile {
    pub fn reset(&mut self, budget: i32) {
        self.allowed = RegSet::below(budget);
        [self.used, self.promised, self.busy, self.intact, self.locked, self.claimed] = [RegSet::EMPTY; 6];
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

    /// The lowest free register that is neither promised nor busy.
    #[inline]
    pub fn first_untroubled(&self) -> Option<u8> {
        self.allowed.first_outside([&self.used, &self.promised, &self.busy])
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

    /// Notes that `reg`, which holds no value, was set to the one dword of `part`.
    pub fn remember(&mut self, reg: u8, part: Element) {
        self.intact.insert(reg, 1);
        self.contents[usize::from(reg)] = part;
    }

    pub fn still_holds(&self, reg: u8, part: Element) -> bool {
        self.intact.contains(reg) && self.contents[usize::from(reg)] == part
    }

    pub fn promise(&mut self, reg: u8, promise: Promise) {
        let known = &mut self.promises[usize::from(reg)];
        *known = if self.promised.contains(reg) {
            Promise { start: known.start.min(promise.start), end: known.end.max(promise.end) }
        } else {
            promise
        };
        self.promised.insert(reg, 1);
    }

    /// Drops the promises that end by `now`.
    pub fn expire(&mut self, now: u32) {
        for reg in self.promised.iter().filter(|&reg| self.promises[usize::from(reg)].end <= now) {
            self.promised.remove(reg, 1);
        }
    }

    #[inline]
    pub fn end_inst(&mut self) {
        (self.locked, self.claimed) = (RegSet::EMPTY, RegSet::EMPTY);
    }

    /// The lowest `dwords` SGPRs that nothing needs, which may lie above the budget.
    pub fn spare(&self, dwords: u8, taken: RegSet) -> u8 {
        let free = RegSet::below(VCC.into()) - self.used - self.locked - self.claimed - taken;
        free.starts(Bank::Sgpr, dwords).first().unwrap_or(0)
    }
}
