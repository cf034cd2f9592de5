//! Turns a machine function into physical code: liveness, spilling, scheduling, assignment and copies.
//!
//! [`Allocator::allocate`] shows the order of the passes, and `docs/register-allocation.md` explains them.

mod assign;
mod check;
mod copies;
mod dead_code;
mod liveness;
mod loops;
mod pressure;
mod registers;
mod schedule;
mod seats;
mod spill;
#[cfg(test)]
mod tests;
mod trace;

pub use check::{CheckError, Fault};

use assign::{Assigner, Inputs};
use gcnc_machine::{
    code::Code,
    function::{Bank, MachineFunction, VerifyError, verify},
    target::Target,
};
use pressure::{Limits, Pressure};
use spill::{NeedsScratch, SpillArea, Spiller};
use trace::Trace;

/// The most scratch for one lane: TMPRING_SIZE has 13 bits for a wave's KiB.
pub const MAX_SCRATCH_BYTES: u32 = 8191 * 1024 / 64;

/// What the scheduler leaves of the budget, since lists need consecutive registers.
const SCHEDULING_SLACK: Pressure = Pressure::new(-4, -2);

/// How to allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to issue loads early.
    pub schedule: bool,
    /// Whether to use hardly more registers than the largest instruction needs, so that tests reach all spilling.
    pub tiny_budget: bool,
    /// Whether to verify the function first, and check the code against it afterwards.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { schedule: true, tiny_budget: false, verify: false }
    }
}

/// How an allocation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The code is complete.
    Done,
    /// Values must go to scratch. Select again, with [`MachineFunction::scratch`] set.
    NeedsScratch,
}

/// Why there is no code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Too many values are live at once.
    #[error("the shader needs {0} bytes of scratch for each lane, and the limit is {MAX_SCRATCH_BYTES}")]
    TooMuchScratch(u64),
    /// One instruction, or the arguments, need more registers than there are.
    #[error("internal error: more values are live than there are registers, even after spilling")]
    StillTooManyValues,
    /// Assignment failed although the values fit.
    #[error("internal error: no registers were found for an instruction")]
    NoRegisters,
    /// With [`Options::verify`]: the function breaks a rule.
    #[error("internal error: {0}")]
    Invalid(#[from] VerifyError),
    /// With [`Options::verify`]: the code does not do what the function says.
    #[error("internal error: {0}")]
    Wrong(#[from] CheckError),
}

/// The buffers of all the passes. Keep one for each thread.
#[derive(Default)]
pub struct Allocator {
    loops: loops::Loops,
    dead_code: dead_code::DeadCode,
    liveness: liveness::Liveness,
    scheduler: schedule::Scheduler,
    seats: seats::Seats,
    assigner: Box<assign::Buffers>,
    trace: Trace,
}

impl Allocator {
    /// Replaces `code` with that of `function`, whose `info` gets the final size of scratch. The rest of `function`
    /// is used up.
    pub fn allocate(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        options: Options,
        code: &mut Code,
    ) -> Result<Outcome, Error> {
        if !options.verify {
            return self.run_passes(function, target, options, code);
        }
        verify(function, target)?;
        let original = function.clone();
        let outcome = self.run_passes(function, target, options, code)?;
        if outcome == Outcome::Done {
            let scratch_bytes = function.info.shader.scratch_bytes;
            check::Subject { function: &original, code, trace: &self.trace, target, scratch_bytes }.check()?;
        }
        Ok(outcome)
    }

    fn run_passes(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        options: Options,
        code: &mut Code,
    ) -> Result<Outcome, Error> {
        code.clear();
        self.trace.clear();
        let mut limits = Limits::new(function, target, options);
        let mut spill_area = SpillArea::new(function, &limits);
        self.loops.find(function);
        self.dead_code.run(function, &self.loops);
        if self.liveness.run(function, &self.loops, limits.hard).is_err() {
            match self.spill(function, &mut limits, &mut spill_area) {
                Err(NeedsScratch) => return Ok(Outcome::NeedsScratch),
                Ok(false) => return Err(Error::StillTooManyValues),
                Ok(true) => {}
            }
            let bytes = spill_area.scratch_bytes();
            let fitting = u32::try_from(bytes).ok().filter(|&bytes| bytes <= MAX_SCRATCH_BYTES);
            function.info.shader.scratch_bytes = fitting.ok_or(Error::TooMuchScratch(bytes))?;
            [code.spilled_sgprs, code.spilled_vgprs] = Bank::ALL.map(|bank| spill_area.spilled[bank as usize]);
        }
        let budget = limits.budget(self.liveness.peak);
        if options.schedule {
            self.schedule(function, target, budget, limits.hard)?;
        }
        self.seats.run(function, target, &self.loops, &self.liveness);
        let Self { loops, liveness, seats, assigner, trace, .. } = self;
        let inputs = Inputs { function, target, loops, liveness, seats, limits, budget, spill_area };
        Assigner::run(inputs, assigner, code, options.verify.then_some(trace))
            .map_err(|assign::Stuck| Error::NoRegisters)?;
        std::mem::swap(&mut code.constant_data, &mut function.constant_data);
        Ok(Outcome::Done)
    }

    /// Spills, and returns whether the function then fits. If so, liveness is up to date.
    #[cold]
    fn spill(
        &mut self,
        function: &mut MachineFunction,
        limits: &mut Limits,
        area: &mut SpillArea,
    ) -> Result<bool, NeedsScratch> {
        Spiller { function, loops: &self.loops, area }.spill_sgprs(limits)?;
        if self.fits_after_spilling(function, limits.hard) {
            return Ok(true);
        }
        Spiller { function, loops: &self.loops, area }.spill_vgprs(limits)?;
        Ok(self.fits_after_spilling(function, limits.hard))
    }

    fn fits_after_spilling(&mut self, function: &mut MachineFunction, limit: Pressure) -> bool {
        self.dead_code.run(function, &self.loops);
        self.loops.locate_values(function);
        self.liveness.run(function, &self.loops, limit).is_ok()
    }

    /// Schedules, and brings liveness up to date.
    fn schedule(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        budget: Pressure,
        limit: Pressure,
    ) -> Result<(), Error> {
        // Near the hard limit, every instruction must keep its headroom.
        let budget = (budget + SCHEDULING_SLACK).min(limit + Pressure::new(-20, -12));
        if self.scheduler.run(function, target, &mut self.liveness, budget)
            && self.liveness.run(function, &self.loops, limit).is_err()
        {
            self.scheduler.undo(function);
            self.liveness.run(function, &self.loops, limit).map_err(|liveness::Overflow| Error::StillTooManyValues)?;
        }
        Ok(())
    }
}

/// Makes `table` hold `len` copies of `value`, and keeps its buffer.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
