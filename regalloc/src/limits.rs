//! How many registers a function may use: at most, and at each occupancy.

use crate::{
    options::Options,
    pressure::{Pressure, headroom},
};
use gcnc_machine::{
    function::{Bank, MachineFunction},
    target::Target,
};

/// The least that a tiny budget takes an instruction to need.
const TINY_MINIMUM: Pressure = Pressure::new(19, 2);
/// What it adds: SGPRs for the scratch descriptor and a reloaded one, and VGPRs for a block of spilled SGPRs.
const TINY_MARGIN: Pressure = Pressure::new(11, 4);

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
        // All the waves of a work group run on one compute unit at once.
        let fewest_waves = target.min_waves(lanes);
        let linear_vgprs = i32::from(function.linear_vgprs);
        // SGPRs above the limit hold no value, so that a lane mask and one more are always at hand as temporaries.
        let temporaries = i32::from(target.wave().mask_dwords()) + 1;
        let mut hard = Pressure::new(
            target.max_sgprs(fewest_waves) as i32 - temporaries,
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

    /// Sets `count` more VGPRs aside as linear VGPRs.
    pub fn reserve_linear_vgprs(&mut self, count: i32) {
        self.linear_vgprs += count;
        self.hard[Bank::Vgpr] -= count;
    }

    /// The most registers that leave room for `waves`.
    pub fn allowance(&self, waves: u32) -> Pressure {
        let (sgprs, vgprs) = (self.target.max_sgprs(waves) as i32, self.target.max_vgprs(waves) as i32);
        Pressure::new(sgprs, vgprs - self.linear_vgprs).min(self.hard)
    }

    /// The most waves that `pressure` leaves room for. One always runs.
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
    for inst in function.insts.values() {
        let mut need = headroom(function, inst);
        function.operands(inst).iter().for_each(|slot| need += Pressure::of(slot.bank(), slot.dwords));
        most = most.max(need);
    }
    most.max(TINY_MINIMUM) + TINY_MARGIN
}
