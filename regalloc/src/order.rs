//! Settles the order of the instructions, and with it how many waves the function is to have.

use crate::{
    estimate::Estimate,
    interleave::Interleaver,
    invariant::Invariant,
    limits::Limits,
    liveness::{Fit, Liveness},
    loops::Loops,
    pressure::Pressure,
    schedule::Scheduler,
    sink::Sinker,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{MachineFunction, VReg},
    target::Target,
};

/// What raised loads leave of the budget, since tuples need consecutive registers.
const SLACK: Pressure = Pressure::new(4, 2);
/// What they leave of the hard limit, so that every instruction keeps its headroom.
const HEADROOM: Pressure = Pressure::new(20, 12);

/// A function that trades waves for loads in flight keeps this share of them, and at least this many.
const KEPT_WAVES_PERCENT: u32 = 70;
const MIN_KEPT_WAVES: u32 = 4;

/// So many waves fill each other's waits for arithmetic, even while some wait for memory.
const WAVES_TO_HIDE_ALU_LATENCY: u32 = 10;

/// How many of `waves` it keeps.
fn fewer_than(waves: u32) -> u32 {
    (waves * KEPT_WAVES_PERCENT).div_ceil(100).max(MIN_KEPT_WAVES)
}

/// The buffers of the passes that reorder.
#[derive(Default)]
pub struct Orderer {
    sinker: Sinker,
    narrow: Scheduler,
    wide: Scheduler,
    interleaver: Interleaver,
    arrivals: EntityMap<VReg, u32>,
}

impl Orderer {
    /// Reorders `function`, and returns its budget, or `None` if it no longer fits the hard limit. Of `liveness`, only
    /// the figures of pressure are then stale.
    pub fn run(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        loops: &Loops,
        liveness: &mut Liveness,
        limits: &Limits,
    ) -> Result<Option<Pressure>, Invariant> {
        if self.sinker.run(function, liveness, limits) && liveness.run(function, loops, limits.hard)? == Fit::Overflows
        {
            return Ok(None);
        }
        let waves = limits.waves(liveness.peak);
        let (fewer, room) = (fewer_than(waves), |waves| (limits.allowance(waves) - SLACK).min(limits.hard - HEADROOM));
        self.narrow.run(function, target, liveness, room(waves));
        let is_wide = self.narrow.is_starved && fewer < waves && {
            let estimate = Estimate::new(function, &self.narrow.order, &mut self.arrivals);
            estimate.may_idle(waves) && {
                self.wide.run(function, target, liveness, room(fewer));
                Estimate::new(function, &self.wide.order, &mut self.arrivals).time(fewer) < estimate.time(waves)
            }
        };
        let (scheduler, waves) = if is_wide { (&mut self.wide, fewer) } else { (&mut self.narrow, waves) };
        scheduler.apply(function);
        if target.stalls_vector_unit() || target.has_alu_latency() && waves < WAVES_TO_HIDE_ALU_LATENCY {
            self.interleaver.run(function, target, liveness, room(waves));
        }
        Ok(Some(limits.allowance(waves)))
    }
}
