//! Sets of the registers of one bank.

use gcnc_machine::{
    function::Bank,
    isa::{Opcode, Reg},
};
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

/// The number of VCC among the SGPRs.
pub const VCC: u8 = Reg::VCC.number();

/// The most registers in a bank, so that a `u8` numbers them.
pub const BANK_REGISTERS: usize = 1 << u8::BITS;

/// The sizes that a value may have, in dwords, the largest first.
pub const VALUE_SIZES: [u8; 4] = [8, 4, 2, 1];

/// Moves two SGPRs at once, whatever they hold. An operation on a lane mask comes from the wave size instead.
pub const MOVE_SGPR_PAIR: Opcode = Opcode::s_mov_b64;

const WORD_BITS: u8 = u64::BITS as u8;
const WORDS: usize = BANK_REGISTERS / WORD_BITS as usize;
/// The SGPRs at which a pair may start, and those at which a larger tuple may.
const EVERY_SECOND: u128 = u128::MAX / 0b11;
const EVERY_FOURTH: u128 = u128::MAX / 0b1111;

/// `dwords` registers of `bank`, from `first` on.
#[inline]
pub fn physical(bank: Bank, first: u8, dwords: u8) -> Reg {
    if bank == Bank::Vgpr { Reg::vgprs(first, dwords) } else { Reg::sgprs(first, dwords) }
}

/// A set of register numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    pub const EMPTY: Self = Self([0; WORDS]);

    /// The registers below `count`.
    pub fn below(count: i32) -> Self {
        Self(std::array::from_fn(|word| match count - i32::from(WORD_BITS) * word as i32 {
            ..=0 => 0,
            bits if bits < WORD_BITS.into() => (1 << bits) - 1,
            _ => u64::MAX,
        }))
    }

    /// The registers whose number is `remainder` modulo 4.
    #[inline]
    pub fn every_fourth(remainder: u8) -> Self {
        Self([(EVERY_FOURTH as u64) << remainder; WORDS])
    }

    /// `dwords` registers, at most a word of them, from `first` on.
    #[inline]
    pub fn run(first: u8, dwords: u8) -> Self {
        let mut set = Self::EMPTY;
        set.insert(first, dwords);
        set
    }

    /// The word that a run starts in, and its bits in that word and the next.
    #[inline]
    fn split(first: u8, dwords: u8) -> (usize, u64, u64) {
        let bits = ((1u128 << dwords) - 1) << (first % WORD_BITS);
        (usize::from(first / WORD_BITS), bits as u64, (bits >> WORD_BITS) as u64)
    }

    #[inline]
    pub fn insert(&mut self, first: u8, dwords: u8) {
        if dwords == 1 {
            self.0[usize::from(first / WORD_BITS)] |= 1 << (first % WORD_BITS);
            return;
        }
        let (word, low, high) = Self::split(first, dwords);
        self.0[word] |= low;
        if word + 1 < WORDS {
            self.0[word + 1] |= high;
        }
    }

    #[inline]
    pub fn remove(&mut self, first: u8, dwords: u8) {
        if dwords == 1 {
            self.0[usize::from(first / WORD_BITS)] &= !(1 << (first % WORD_BITS));
            return;
        }
        let (word, low, high) = Self::split(first, dwords);
        self.0[word] &= !low;
        if word + 1 < WORDS {
            self.0[word + 1] &= !high;
        }
    }

    #[inline]
    pub fn contains(&self, reg: u8) -> bool {
        self.0[usize::from(reg / WORD_BITS)] >> (reg % WORD_BITS) & 1 != 0
    }

    /// Whether it holds all of a run. One that passes the last register it does not.
    #[inline]
    pub fn contains_run(&self, first: u8, dwords: u8) -> bool {
        let (word, low, high) = Self::split(first, dwords);
        self.0[word] & low == low && self.0.get(word + 1).unwrap_or(&0) & high == high
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub fn first(&self) -> Option<u8> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word as u8 * WORD_BITS + self.0[word].trailing_zeros() as u8)
    }

    /// Its lowest register that is in none of `others`.
    #[inline]
    pub fn first_outside(&self, others: [&Self; 3]) -> Option<u8> {
        (0..WORDS).find_map(|word| {
            let bits = others.iter().fold(self.0[word], |bits, other| bits & !other.0[word]);
            (bits != 0).then(|| word as u8 * WORD_BITS + bits.trailing_zeros() as u8)
        })
    }

    /// Its registers, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u8> {
        let (mut word, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let reg = word as u8 * WORD_BITS + bits.trailing_zeros() as u8;
            bits &= bits - 1;
            Some(reg)
        })
    }

    /// The registers at which a rightly aligned run of `dwords` starts that lies wholly in the set.
    #[inline]
    pub fn starts(self, bank: Bank, dwords: u8) -> Self {
        if bank == Bank::Sgpr {
            return Self::of_sgprs(sgpr_starts(self.sgprs(), dwords));
        }
        // Each step doubles the length of the runs that `starts` stands for.
        let (mut starts, mut covered) = (self, 1);
        while covered < dwords {
            let step = covered.min(dwords - covered);
            let next = |word: usize| starts.0.get(word + 1).map_or(0, |next| next << (WORD_BITS - step));
            starts = starts & Self(std::array::from_fn(|word| starts.0[word] >> step | next(word)));
            covered += step;
        }
        starts
    }

    /// The best start for a run of `dwords`: the lowest, but small SGPR values fill gaps before they break up a quad.
    #[inline]
    pub fn best_start(self, bank: Bank, dwords: u8) -> Option<u8> {
        if bank == Bank::Vgpr {
            return self.starts(bank, dwords).first();
        }
        let (starts, quads) = (sgpr_starts(self.sgprs(), dwords), sgpr_starts(self.sgprs(), 4));
        // What lies above the last whole quad is the end of the budget, and no gap.
        let gaps = starts & !(quads * 0b1111) & u128::MAX.checked_shr(quads.leading_zeros()).unwrap_or(0);
        (starts != 0).then(|| if gaps != 0 { gaps } else { starts }.trailing_zeros() as u8)
    }

    /// SGPRs are numbered below 128.
    #[inline]
    fn sgprs(self) -> u128 {
        u128::from(self.0[1]) << WORD_BITS | u128::from(self.0[0])
    }

    #[inline]
    fn of_sgprs(bits: u128) -> Self {
        Self([bits as u64, (bits >> WORD_BITS) as u64, 0, 0])
    }
}

#[inline]
fn sgpr_starts(free: u128, dwords: u8) -> u128 {
    let pairs = free & free >> 1 & EVERY_SECOND;
    let quads = pairs & pairs >> 2 & EVERY_FOURTH;
    match dwords {
        ..=1 => free,
        2 => pairs,
        _ => (1..dwords.div_ceil(4)).fold(quads, |starts, _| starts & starts >> 4),
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for RegSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Sub for RegSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for RegSet {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
