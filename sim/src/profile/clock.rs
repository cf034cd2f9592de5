//! The time of one wave that has its SIMD to itself. The latencies are round figures: no chip was measured.

use gcnc_machine::isa::{Inst, Opcode, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Target};
use std::collections::VecDeque;

/// A SIMD has 16 lanes, so a wave issues once in four cycles.
const ISSUE_CYCLES: u64 = 4;
const QUARTER_RATE_CYCLES: u64 = 4 * ISSUE_CYCLES;

const SCALAR_LOAD_CYCLES: u64 = 60;
const LDS_CYCLES: u64 = 64;
const VECTOR_MEMORY_CYCLES: u64 = 320;
const EXPORT_CYCLES: u64 = 16;

/// No wait can leave more operations than this outstanding, and older ones are done before them.
const MAX_OUTSTANDING: usize = 64;

/// The cycles of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Elapsed {
    pub issuing: u64,
    pub waiting: u64,
}

#[derive(Debug, Default)]
pub(super) struct WaveClock {
    now: u64,
    /// For each counter, when each of its outstanding operations is done.
    outstanding: [VecDeque<u64>; Counter::ALL.len()],
}

impl WaveClock {
    pub fn advance(&mut self, inst: &Inst, target: Target) -> Elapsed {
        let start = self.now;
        if inst.opcode == Opcode::s_waitcnt {
            let counts = WaitCounts::from_immediate(inst.modifiers.immediate, target);
            for counter in Counter::ALL {
                let outstanding = &mut self.outstanding[counter as usize];
                let awaited = outstanding.len().saturating_sub(counts[counter].into());
                self.now = outstanding.drain(..awaited).fold(self.now, u64::max);
            }
        } else if let Some((counter, latency)) = latency(inst.opcode) {
            let outstanding = &mut self.outstanding[counter as usize];
            if outstanding.len() > MAX_OUTSTANDING {
                outstanding.pop_front();
            }
            outstanding.push_back(self.now + latency);
        }
        let is_slow = inst.opcode.has(Traits::QUARTER_RATE)
            || inst.opcode == Opcode::v_fma_f32 && !target.has(Capabilities::FAST_FMA);
        let elapsed =
            Elapsed { issuing: if is_slow { QUARTER_RATE_CYCLES } else { ISSUE_CYCLES }, waiting: self.now - start };
        self.now += elapsed.issuing;
        elapsed
    }
}

fn latency(opcode: Opcode) -> Option<(Counter, u64)> {
    match opcode.unit() {
        Unit::Smem => Some((Counter::Lgkm, SCALAR_LOAD_CYCLES)),
        Unit::Lds => Some((Counter::Lgkm, LDS_CYCLES)),
        Unit::Vmem => Some((Counter::Vm, VECTOR_MEMORY_CYCLES)),
        Unit::Export => Some((Counter::Exp, EXPORT_CYCLES)),
        Unit::Salu | Unit::Valu => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_lasts_until_the_operations_that_it_covers_are_done() {
        let (target, mut clock) = ("gfx900".parse().unwrap(), WaveClock::default());
        let mut run = |opcode, loads_left: u8| {
            let mut inst = Inst::new(opcode, &[], &[]);
            inst.modifiers = WaitCounts::NONE.with(Counter::Vm, loads_left).modifiers(target);
            let Elapsed { issuing, waiting } = clock.advance(&inst, target);
            [issuing, waiting]
        };
        // The loads are issued at 0 and at 20.
        assert_eq!(run(Opcode::buffer_load_dword, 0), [4, 0]);
        assert_eq!(run(Opcode::v_rcp_f32, 0), [16, 0]);
        assert_eq!(run(Opcode::buffer_load_dword, 0), [4, 0]);
        assert_eq!(run(Opcode::s_waitcnt, 2), [4, 0]);
        assert_eq!(run(Opcode::s_waitcnt, 1), [4, 320 - 28]);
        assert_eq!(run(Opcode::s_waitcnt, 0), [4, 340 - 324]);
        assert_eq!(run(Opcode::s_waitcnt, 0), [4, 0]);
    }
}
