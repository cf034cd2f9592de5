//! What an `s_waitcnt` waits for.

use super::modifiers::Modifiers;
use crate::chip::{Counter, Target};
use std::ops::{Index, IndexMut};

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

    /// The modifiers of the `s_waitcnt`.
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
