//! What `s_waitcnt` and its kin wait for.

use super::{Inst, Modifiers, Opcode, Traits};
use crate::chip::{Counter, Target};
use std::ops::{Index, IndexMut};

/// The opcodes that wait for one counter. A chip uses the first that it has for a counter outside `s_waitcnt`.
const SINGLE_WAITS: [(Opcode, Counter); 10] = [
    (Opcode::s_wait_loadcnt, Counter::Vm),
    (Opcode::s_wait_expcnt, Counter::Exp),
    (Opcode::s_wait_dscnt, Counter::Lgkm),
    (Opcode::s_wait_storecnt, Counter::Store),
    (Opcode::s_wait_samplecnt, Counter::Sample),
    (Opcode::s_wait_kmcnt, Counter::Km),
    (Opcode::s_waitcnt_vscnt, Counter::Store),
    (Opcode::s_waitcnt_vmcnt, Counter::Vm),
    (Opcode::s_waitcnt_expcnt, Counter::Exp),
    (Opcode::s_waitcnt_lgkmcnt, Counter::Lgkm),
];
/// Those that wait for LDS too. Its count is the low byte.
const DOUBLE_WAITS: [(Opcode, Counter); 2] =
    [(Opcode::s_wait_loadcnt_dscnt, Counter::Vm), (Opcode::s_wait_storecnt_dscnt, Counter::Store)];

/// For each counter, how many operations may still be outstanding. A count beyond its field's range does not wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts([u8; Counter::ALL.len()]);

impl WaitCounts {
    /// The count that waits for nothing on any chip.
    pub const NO_WAIT: u8 = u8::MAX;
    /// Waits for nothing.
    pub const NONE: Self = Self([Self::NO_WAIT; _]);
    /// Waits for everything.
    pub const ALL: Self = Self([0; _]);

    /// The same with another count for one counter.
    #[inline]
    pub const fn with(mut self, counter: Counter, count: u8) -> Self {
        self.0[counter as usize] = count;
        self
    }

    /// The wait that does the work of both.
    #[inline]
    pub fn stricter(self, other: Self) -> Self {
        Self(Counter::ALL.map(|counter| self[counter].min(other[counter])))
    }

    /// The counts in an `s_waitcnt`'s immediate.
    pub fn from_immediate(immediate: i32, target: Target) -> Self {
        Self(Counter::ALL.map(|counter| {
            let rule = &target.counters[counter];
            if !rule.is_in_waitcnt {
                return Self::NO_WAIT;
            }
            let pieces = rule.pieces.iter().rev();
            let count =
                pieces.fold(0, |count, &(shift, width)| count << width | immediate >> shift & ((1 << width) - 1));
            if count as u8 == rule.max() { Self::NO_WAIT } else { count as u8 }
        }))
    }

    /// What `inst` waits for, if it is `s_waitcnt` or one of its kin.
    #[inline]
    pub fn of(inst: &Inst, target: Target) -> Option<Self> {
        match inst.opcode {
            Opcode::s_waitcnt => Some(Self::from_immediate(inst.modifiers.immediate, target)),
            opcode if opcode.has(Traits::SIDE_EFFECTS) => Self::of_split(inst, target),
            _ => None,
        }
    }

    fn of_split(inst: &Inst, target: Target) -> Option<Self> {
        let bits = inst.modifiers.immediate;
        let counter = |waits: &[(Opcode, Counter)]| Some(waits.iter().find(|wait| wait.0 == inst.opcode)?.1);
        let with = |counts: Self, counter: Counter, bits: i32| {
            let max = target.counters[counter].max();
            if bits as u8 & max == max { counts } else { counts.with(counter, bits as u8 & max) }
        };
        match counter(&SINGLE_WAITS) {
            Some(counter) => Some(with(Self::NONE, counter, bits)),
            None => Some(with(with(Self::NONE, counter(&DOUBLE_WAITS)?, bits >> 8), Counter::Lgkm, bits)),
        }
    }

    /// The fewest instructions that wait so. They have no operands.
    #[inline]
    pub fn insts(mut self, target: Target) -> impl Iterator<Item = (Opcode, Modifiers)> {
        std::iter::from_fn(move || {
            let waits = |counts: Self, counter: Counter| counts[counter] < target.counters[counter].max();
            let counter = Counter::ALL.into_iter().find(|&counter| waits(self, counter))?;
            if target.counters[counter].is_in_waitcnt {
                let modifiers = self.modifiers(target);
                for counter in Counter::ALL.into_iter().filter(|&counter| target.counters[counter].is_in_waitcnt) {
                    self[counter] = Self::NO_WAIT;
                }
                return Some((Opcode::s_waitcnt, modifiers));
            }
            let is_there = |&(opcode, counter): &(Opcode, Counter)| opcode.is_on(target) && waits(self, counter);
            let double = DOUBLE_WAITS.into_iter().find(is_there).filter(|_| waits(self, Counter::Lgkm));
            let (opcode, counter) = double.or_else(|| SINGLE_WAITS.into_iter().find(is_there))?;
            let mut take = |counter| i32::from(std::mem::replace(&mut self[counter], Self::NO_WAIT));
            let immediate = if double.is_some() { take(counter) << 8 | take(Counter::Lgkm) } else { take(counter) };
            Some((opcode, Modifiers::immediate(immediate)))
        })
    }

    /// The modifiers of the `s_waitcnt` for those counters that it holds.
    #[inline]
    pub fn modifiers(self, target: Target) -> Modifiers {
        let mut immediate = 0u16;
        for counter in Counter::ALL.into_iter().filter(|&counter| target.counters[counter].is_in_waitcnt) {
            let rule = &target.counters[counter];
            let mut count = u16::from(self[counter].min(rule.max()));
            for (shift, width) in rule.pieces {
                immediate |= (count & ((1 << width) - 1)) << shift;
                count >>= width;
            }
        }
        // The decoder gives a SOPP immediate its sign.
        Modifiers::immediate((immediate as i16).into())
    }
}

impl Index<Counter> for WaitCounts {
    type Output = u8;

    #[inline]
    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for WaitCounts {
    #[inline]
    fn index_mut(&mut self, counter: Counter) -> &mut u8 {
        &mut self.0[counter as usize]
    }
}
