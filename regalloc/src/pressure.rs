//! Counts of registers, and how many a function may use.

use crate::Options;
use gcnc_machine::{
    function::{Bank, InstFlags, MachineFunction, MachineInst, Op, lists},
    target::Target,
};
use std::ops::{Add, Index, IndexMut, Sub};

/// SGPRs above the limit that hold no value, so that a pair and one more are always at hand for swaps and for EXEC.
pub const SPARE_SGPRS: i32 = 3;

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

/// What the first register of a list of `dwords` must be a multiple of.
#[inline]
pub fn alignment(bank: Bank, dwords: u8) -> u8 {
    match (bank, dwords) {
        (Bank::Vgpr, _) | (_, ..=1) => 1,
        (_, 2) => 2,
        _ => 4,
    }
}

/// The free registers with which `inst` can always be assigned, once the live values are packed: room for a copy of
/// each list that must be placed, and for the results, all aligned.
#[inline]
pub fn headroom(function: &MachineFunction, inst: &MachineInst) -> Pressure {
    let mut room = Pressure::default();
    let mut add = |bank, dwords| room = room + Pressure::aligned(bank, dwords);
    if inst.has(InstFlags::PLACED) && inst.op != Op::Copy {
        let results =
            lists(function.results(inst)).filter(|list| list[0].is_placed() || list[0].part.value().is_some());
        for list in results.chain(lists(function.operands(inst)).filter(|list| list[0].is_placed())) {
            add(list[0].list_bank(), list[list.len() - 1].end());
        }
    } else {
        for slot in function.results(inst).iter().filter(|slot| slot.part.value().is_some()) {
            add(slot.bank(), slot.dwords);
        }
    }
    room
}

/// The registers that a function may use at each occupancy.
#[derive(Clone, Copy)]
pub struct Limits {
    target: Target,
    /// What values may take at most, whatever it costs in waves.
    pub hard: Pressure,
    /// The registers that the hardware fills, which are declared whether or not they are used.
    inputs: Pressure,
    /// The most waves that LDS leaves room for.
    waves: u32,
    linear_vgprs: i32,
}

impl Limits {
    pub fn new(function: &MachineFunction, target: Target, options: Options) -> Self {
        let shader = &function.info.shader;
        let lanes = shader.workgroup_size.iter().fold(1u32, |lanes, &size| lanes.saturating_mul(size.max(1)));
        let fewest_waves = target.min_waves(lanes);
        let linear_vgprs = i32::from(function.linear_vgprs);
        let mut hard = Pressure::new(
            target.max_sgprs(fewest_waves) as i32 - SPARE_SGPRS,
            target.max_vgprs(fewest_waves) as i32 - linear_vgprs,
        );
        let mut inputs = Pressure::new(function.info.input_sgprs.into(), function.info.input_vgprs.into());
        for argument in &function.arguments {
            let bank = function.class(argument.value).bank;
            inputs[bank] = inputs[bank].max(i32::from(argument.reg.number()) + i32::from(argument.reg.dwords()));
        }
        if options.tiny_budget {
            hard = hard.min(tiny_limit(function, inputs));
        }
        let waves = target.occupancy(1, 1, shader.lds_bytes, lanes).waves;
        Self { target, hard, inputs, waves, linear_vgprs }
    }

    /// Sets `count` more VGPRs aside for the whole wave.
    pub fn reserve_linear_vgprs(&mut self, count: i32) {
        self.linear_vgprs += count;
        self.hard[Bank::Vgpr] -= count;
    }

    /// The most registers that leave room for `waves`.
    pub fn allowance(&self, waves: u32) -> Pressure {
        let (sgprs, vgprs) = (self.target.max_sgprs(waves) as i32, self.target.max_vgprs(waves) as i32);
        Pressure::new(sgprs, vgprs - self.linear_vgprs).min(self.hard)
    }

    /// The most waves that `pressure` leaves room for.
    pub fn waves(&self, pressure: Pressure) -> u32 {
        let pressure = pressure.max(self.inputs);
        (2..=self.waves).rev().find(|&waves| !pressure.exceeds(self.allowance(waves))).unwrap_or(1)
    }

    /// The most registers that cost no more waves than `pressure` does.
    pub fn budget(&self, pressure: Pressure) -> Pressure {
        self.allowance(self.waves(pressure))
    }
}

/// Little more than the fewest registers with which `function` can be compiled.
fn tiny_limit(function: &MachineFunction, inputs: Pressure) -> Pressure {
    let mut most = inputs;
    for inst in &function.insts {
        let mut need = headroom(function, inst);
        function.operands(inst).iter().for_each(|slot| need[slot.bank()] += i32::from(slot.dwords));
        most = most.max(need);
    }
    // The SGPRs must also hold the scratch descriptor and a reloaded one, and the VGPRs a block of spilled SGPRs.
    most.max(Pressure::new(19, 2)) + Pressure::new(11, 4)
}
