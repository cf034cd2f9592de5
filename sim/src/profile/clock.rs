//! The time of one wave that has its SIMD to itself.

use super::timing::Timing;
use crate::wave::Counter;
use gcnc_machine::isa::Reg;
use std::collections::VecDeque;

/// No wait can leave more operations than this outstanding, and older ones are done before them.
const MAX_OUTSTANDING: usize = 64;

/// The cycles of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Elapsed {
    pub issuing: u64,
    /// Those at a wait for memory, and those for the result of an ALU.
    pub waiting: u64,
    /// What it adds to the time for which the wave keeps the vector unit busy.
    pub vector: u64,
}

#[derive(Debug)]
pub(super) struct WaveClock {
    now: u64,
    /// For each counter, when each of its outstanding operations is done.
    outstanding: [VecDeque<u64>; Counter::ALL.len()],
    /// When each register can be read.
    ready: Vec<u64>,
    /// A bit for each instruction from the next on whose stall was announced.
    announced: u32,
    /// How long the vector ALU and the unit for transcendentals have been busy. They work side by side.
    busy: [u64; 2],
}

impl Default for WaveClock {
    fn default() -> Self {
        Self { now: 0, outstanding: Default::default(), ready: vec![0; Reg::COUNT], announced: 0, busy: [0; 2] }
    }
}

impl WaveClock {
    pub fn advance(&mut self, timing: &Timing) -> Elapsed {
        let start = self.now;
        if let Some(counts) = timing.counts {
            for counter in Counter::ALL {
                let outstanding = &mut self.outstanding[counter as usize];
                let awaited = outstanding.len().saturating_sub(counts[counter].into());
                self.now = outstanding.drain(..awaited).fold(self.now, u64::max);
            }
        }
        let sources = timing.reads.iter().flat_map(|reg| &self.ready[reg.indices()]);
        let stall = sources.max().map_or(0, |ready| ready.saturating_sub(self.now));
        self.now += stall;
        timing.writes.iter().for_each(|reg| self.ready[reg.indices()].fill(self.now + timing.result_cycles));
        if let Some((counter, cycles)) = timing.operation {
            let outstanding = &mut self.outstanding[counter as usize];
            if outstanding.len() > MAX_OUTSTANDING {
                outstanding.pop_front();
            }
            outstanding.push_back(self.now + cycles);
        }

        let was_busy = self.busy[0].max(self.busy[1]);
        if timing.is_vector {
            let holds_unit = timing.stalls_vector_unit && self.announced & 1 == 0;
            self.busy[0] += timing.issue_cycles + if holds_unit { stall } else { 0 };
            self.busy[1] += timing.transcendental_cycles;
        }
        self.announced = self.announced >> 1 | timing.announces;
        let vector = self.busy[0].max(self.busy[1]) - was_busy;
        let elapsed = Elapsed { issuing: timing.issue_cycles, waiting: self.now - start, vector };
        self.now += elapsed.issuing;
        elapsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcnc_machine::isa::{Inst, Modifiers, Opcode, Operand};
    use gcnc_machine::target::{Target, WaveSize};

    /// The cycles of issuing, of waiting and of the vector unit for each instruction.
    fn run(target: Target, code: &[Inst]) -> Vec<[u64; 3]> {
        let mut clock = WaveClock::default();
        let timing = |inst: &Inst| Timing::new(inst, inst.read().collect(), inst.written().collect(), target);
        code.iter().map(|inst| clock.advance(&timing(inst))).map(|it| [it.issuing, it.waiting, it.vector]).collect()
    }

    fn unary(opcode: Opcode, result: u8, source: u8) -> Inst {
        Inst::new(opcode, &[Operand::vgpr(result)], &[Operand::vgpr(source)])
    }

    fn with_immediate(opcode: Opcode, immediate: i32) -> Inst {
        Inst::new(opcode, &[], &[]).with(Modifiers::immediate(immediate))
    }

    #[test]
    fn a_wait_lasts_until_the_operations_that_it_covers_are_done() {
        let (load, wait) = (unary(Opcode::buffer_load_dword, 0, 0), |left| with_immediate(Opcode::s_waitcnt, left));
        // The loads are issued at 0 and at 20.
        let code = [load, unary(Opcode::v_rcp_f32, 1, 1), load, wait(2), wait(1), wait(0), wait(0)];
        let expected = [[4, 0, 0], [16, 0, 16], [4, 0, 0], [4, 0, 0], [4, 320 - 28, 0], [4, 340 - 324, 0], [4, 0, 0]];
        assert_eq!(run("gfx900".parse().unwrap(), &code), expected);
    }

    #[test]
    fn from_gfx11_on_a_stall_holds_the_vector_unit_unless_it_is_announced() {
        let target = |name: &str| name.parse::<Target>().unwrap().with_wave(WaveSize::Wave32).unwrap();
        let [first, second] = [unary(Opcode::v_not_b32, 1, 0), unary(Opcode::v_not_b32, 2, 1)];
        assert_eq!(run(target("gfx1030"), &[first, second])[1], [1, 4, 1]);
        assert_eq!(run(target("gfx1100"), &[first, second])[1], [1, 4, 5]);
        let announced = run(target("gfx1100"), &[first, with_immediate(Opcode::s_delay_alu, 1), second]);
        assert_eq!(announced[1..], [[0, 0, 0], [1, 4, 1]]);
    }

    #[test]
    fn a_wave_of_64_issues_twice_but_for_simple_operations_on_gfx11() {
        let code = [unary(Opcode::v_not_b32, 1, 0), unary(Opcode::v_mov_b32, 2, 0), unary(Opcode::v_rcp_f32, 3, 0)];
        assert_eq!(run("gfx1030".parse().unwrap(), &code), [[2, 0, 2], [2, 0, 2], [2, 0, 4]]);
        assert_eq!(run("gfx1100".parse().unwrap(), &code), [[2, 0, 2], [1, 0, 1], [2, 0, 5]]);
    }
}
