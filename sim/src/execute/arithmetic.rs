//! Runs of plain vector arithmetic, which are most of a shader.
//!
//! Such instructions change nothing that most checks depend on, so those are made once for the run. The run ends before
//! any instruction that may break a rule or need more, which leaves every report to the general loop.

use super::step::{Action, Step};
use super::{DecodedShader, Execution, record, vector};
use crate::wave::{Status, Wave};

impl Execution<'_, '_> {
    fn is_in_initial_mode(&self) -> bool {
        self.wave.mode.bits == self.shader.initial_mode.bits
    }

    /// Runs a vector instruction, the quick way if it can.
    #[inline(never)]
    pub(super) fn vector_alu(&mut self, step: &Step) {
        let (direct, exec) = (step.direct.as_ref().filter(|_| self.is_in_initial_mode()), self.wave.registers.exec());
        let Wave { registers, frame, mode, .. } = &mut *self.wave;
        if let Action::Vector(operation) = &step.action
            && !direct.is_some_and(|direct| direct.try_run(registers, frame, exec))
        {
            vector::run(&step.inst, operation, *mode, registers, frame);
        }
    }

    /// Both halves of VOPD read their sources before either writes.
    pub(super) fn dual(&mut self, [first, second]: &[Step; 2]) {
        let Some(&held) = first.writes.iter().find(|reg| second.reads.contains(reg)) else {
            self.vector_alu(first);
            return self.vector_alu(second);
        };
        let old = self.wave.registers.vgpr(held, 0).clone();
        self.vector_alu(first);
        let new = std::mem::replace(self.wave.registers.vgpr_mut(held, 0), old);
        self.vector_alu(second);
        *self.wave.registers.vgpr_mut(held, 0) = new;
    }

    /// Runs the plain arithmetic that comes next, until the wave has run `end` instructions.
    pub(super) fn run_arithmetic(&mut self, code: &DecodedShader<'_>, end: u64) {
        let needs_general_loop = self.wave.status != Status::Running
            || self.shader.xnack
            || self.wave.indexes_vgprs
            || !self.wave.waits.is_idle
            || self.wave.hazards.follows_vector_memory()
            || self.tracks_quads(self.wave.registers.exec())
            || !self.is_in_initial_mode();
        if !needs_general_loop {
            run(self.wave, code, end.min(self.device.limits.wave_instructions));
        }
    }
}

#[inline(never)]
fn run(wave: &mut Wave, code: &DecodedShader<'_>, end: u64) {
    let exec = wave.registers.exec();
    while wave.instructions < end
        && let Some(step @ Step { is_plain_arithmetic: true, direct: Some(direct), .. }) = code.known_step(wave.pc)
        && !step.uses_more_sgprs(wave.sgprs_used)
        && step.usage.as_ref().is_none_or(|usage| wave.rdna_hazards.check(usage).is_ok())
        && direct.try_run(&mut wave.registers, &mut wave.frame, exec)
    {
        record(wave, step, code.shader);
        wave.instructions += 1;
        wave.pc += step.words;
    }
}
