//! Register pressure: counts of registers, and the room that an instruction needs.

use gcnc_machine::function::{Bank, InstFlags, MachineFunction, MachineInst, Op, tuples};
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

/// A number of registers in each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure([i32; 2]);

impl Pressure {
    pub const fn new(sgprs: i32, vgprs: i32) -> Self {
        Self([sgprs, vgprs])
    }

    /// `dwords` registers of `bank`.
    #[inline]
    pub fn of(bank: Bank, dwords: u8) -> Self {
        let vgprs = if bank == Bank::Vgpr { dwords.into() } else { 0 };
        Self([i32::from(dwords) - vgprs, vgprs])
    }

    /// As many consecutive registers as surely hold an aligned run of `dwords`.
    #[inline]
    pub fn aligned(bank: Bank, dwords: u8) -> Self {
        Self::of(bank, dwords + alignment(bank, dwords) - 1)
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self([self.0[0].max(other.0[0]), self.0[1].max(other.0[1])])
    }

    pub fn min(self, other: Self) -> Self {
        Self([self.0[0].min(other.0[0]), self.0[1].min(other.0[1])])
    }

    /// Whether it is above `limit` in either bank.
    #[inline]
    pub fn exceeds(self, limit: Self) -> bool {
        self.0[0] > limit.0[0] || self.0[1] > limit.0[1]
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Index<Bank> for Pressure {
    type Output = i32;

    #[inline]
    fn index(&self, bank: Bank) -> &i32 {
        &self.0[bank as usize]
    }
}

impl IndexMut<Bank> for Pressure {
    #[inline]
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        &mut self.0[bank as usize]
    }
}

/// What the first register of a tuple of `dwords` must be a multiple of. Only SGPRs are aligned.
#[inline]
pub fn alignment(bank: Bank, dwords: u8) -> u8 {
    match (bank, dwords) {
        (Bank::Vgpr, _) | (_, ..=1) => 1,
        (_, 2) => 2,
        _ => 4,
    }
}

/// The free registers with which `inst` can always be assigned, once the live values are packed: room for a copy of
/// each tuple that is constrained, and for the results, all aligned.
#[inline]
pub fn headroom(function: &MachineFunction, inst: &MachineInst) -> Pressure {
    let mut room = Pressure::default();
    let mut add = |bank, dwords| room += Pressure::aligned(bank, dwords);
    if inst.has(InstFlags::CONSTRAINED) && inst.op != Op::Copy {
        let results = tuples(function.results(inst))
            .filter(|tuple| tuple[0].is_constrained() || tuple[0].element.value().is_some());
        for tuple in results.chain(tuples(function.operands(inst)).filter(|tuple| tuple[0].is_constrained())) {
            add(tuple[0].tuple_bank(), tuple[tuple.len() - 1].end());
        }
    } else {
        for slot in function.results(inst).iter().filter(|slot| slot.element.value().is_some()) {
            add(slot.bank(), slot.dwords);
        }
    }
    room
}
