//! The registers of a launch, by byte address.
//!
//! A draw's are in [`draw`] and [`program`], which share no address with the compiler.

pub(crate) use gcnc_machine::object::registers::*;

use std::collections::BTreeMap;

macro_rules! fields {
    ($($name:ident $high:literal $low:literal)*) => {
        $(pub(crate) const $name: RegisterField = RegisterField::new(stringify!($name), $high, $low);)*
    };
}

pub(crate) mod draw;
pub(crate) mod program;

/// What a driver has written for one launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers(BTreeMap<u32, u32>);

impl Registers {
    /// Writes a register.
    pub fn set(&mut self, address: u32, value: u32) {
        self.0.insert(address, value);
    }

    /// Sets these bits of a register, and keeps the others.
    pub fn set_bits(&mut self, address: u32, bits: u32) {
        *self.0.entry(address).or_default() |= bits;
    }

    /// A register's value, if it was written.
    pub fn written(&self, address: u32) -> Option<u32> {
        self.0.get(&address).copied()
    }

    /// The value of a register that resets to 0.
    pub fn get(&self, address: u32) -> u32 {
        self.written(address).unwrap_or(0)
    }

    /// Writes an address, which must be a multiple of 256.
    pub(crate) fn set_base(&mut self, base: BaseRegisters, address: u64) {
        self.set(base.low, (address >> 8) as u32);
        self.0.extend(base.high.map(|high| (high, BASE_HI.put((address >> 40) as u32))));
    }

    /// The address that these registers hold.
    pub(crate) fn base(&self, base: BaseRegisters) -> u64 {
        u64::from(self.get(base.low)) << 8 | u64::from(base.high.map_or(0, |high| BASE_HI.get(self.get(high)))) << 40
    }
}

impl Extend<(u32, u32)> for Registers {
    fn extend<I: IntoIterator<Item = (u32, u32)>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

impl FromIterator<(u32, u32)> for Registers {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

/// The registers that hold bits 39 to 8 of an address, and those above if the chip has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BaseRegisters {
    low: u32,
    high: Option<u32>,
}

pub(crate) const COMPUTE_START_X: u32 = 0xB810;

fields! {
    // PGM_HI, and its like for attachments
    BASE_HI               7  0
    // COMPUTE_PGM_RSRC1
    WGP_MODE             29 29
    // TMPRING_SIZE
    WAVES                11  0
    // COMPUTE_NUM_THREAD_X, _Y and _Z
    NUM_THREAD_FULL      15  0
    NUM_THREAD_PARTIAL   31 16
    // A dispatch's initiator
    COMPUTE_SHADER_EN     0  0
    PARTIAL_TG_EN         1  1
    FORCE_START_AT_000    2  2
    USE_THREAD_DIMENSIONS 5  5
    CS_W32_EN            15 15
}
