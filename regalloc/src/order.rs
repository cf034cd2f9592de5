//! Settles the order of the instructions, and with it how many waves the function is to have.

use crate::{
    estimate::Estimate,
    liveness::{Liveness, Overflow},
    loops::Loops,
    pressure::{Limits, Pressure},
    schedule::Scheduler,
    sink::Sinker,
};
use gcnc_machine::{function::MachineFunction, target::Target};

/// What raised loads leave of the budget, since lists need consecutive registers.
const SLACK: Pressure = Pressure::new(4, 2);
/// What they leave of the hard limit, so that every instruction keeps its headroom.
const HEADROOM: Pressure = Pressure::new(20, 12);

/// How many of `waves` a function keeps if it trades some for loads in flight.
fn fewer_than(waves: u32) -> u32 {
    (waves * 7).div_ceil(10).max(4)
}

/// The buffers of the passes that reorder.
#[derive(Default)]
pub struct Orderer {
    sinker: Sinker,
    narrow: Scheduler,
    wide: Scheduler,
    arrivals: Vec<u32>,
}

impl Orderer {
    /// Reorders `function`, and returns its budget. Of `liveness`, only the figures of pressure are then stale.
    pub fn run(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        loops: &Loops,
        liveness: &mut Liveness,
        limits: &Limits,
    ) -> Result<Pressure, Overflow> {
        if self.sinker.run(function, liveness, limits) {
            liveness.run(function, loops, limits.hard)?;
        }
        let waves = limits.waves(liveness.peak);
        let (fewer, room) = (fewer_than(waves), |waves| (limits.allowance(waves) - SLACK).min(limits.hard - HEADROOM));
        self.narrow.run(function, target, liveness, room(waves));
        if self.narrow.is_starved && fewer < waves {
            let estimate = Estimate::new(function, &self.narrow.order, &mut self.arrivals);
            if estimate.may_idle(waves) {
                self.wide.run(function, target, liveness, room(fewer));
                if Estimate::new(function, &self.wide.order, &mut self.arrivals).time(fewer) < estimate.time(waves) {
                    self.wide.apply(function);
                    return Ok(limits.allowance(fewer));
                }
            }
        }
        self.narrow.apply(function);
        Ok(limits.allowance(waves))
    }
}
