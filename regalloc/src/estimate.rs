//! Estimates how long a function takes, to weigh waves against registers for loads in flight.

use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{InstId, MachineFunction, VReg},
    isa::{Opcode, Unit},
};

/// Roughly how many instructions run while a load is under way.
pub fn latency(unit: Unit) -> u32 {
    match unit {
        Unit::Vmem => 80,
        Unit::Smem | Unit::Lds => 16,
        _ => 0,
    }
}

/// The cost of running each instruction once, in the time of one instruction.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// How long the wave keeps the vector unit busy.
    vector: u32,
    /// How long it takes on its own, with its waits.
    alone: u32,
}

impl Estimate {
    /// For `function` in this `order`. `ready` is a buffer.
    pub fn new(function: &MachineFunction, order: &[InstId], ready: &mut EntityMap<VReg, u32>) -> Self {
        ready.reset(function.classes.len(), 0);
        let (mut vector, mut now) = (0, 0u32);
        for inst in order.iter().map(|&id| &function.insts[id]) {
            let operands = function.operands(inst).iter().filter_map(|slot| slot.element.value());
            now = operands.map(|value| ready[value]).fold(now, u32::max).saturating_add(1);
            // A pseudo-instruction counts as one move.
            match inst.opcode().map_or(Unit::Valu, Opcode::unit) {
                Unit::Valu => vector += 1,
                unit => {
                    let results = function.results(inst).iter().filter_map(|slot| slot.element.value());
                    results.for_each(|value| ready[value] = now.saturating_add(latency(unit)));
                }
            }
        }
        Self { vector, alone: now }
    }

    /// Whether the vector unit would idle with so many waves, were memory twice as slow as it is taken to be.
    pub fn may_idle(self, waves: u32) -> bool {
        self.time(waves) > self.vector / 2
    }

    /// What each wave costs, when so many share a SIMD.
    pub fn time(self, waves: u32) -> u32 {
        self.alone / waves.max(1)
    }
}
