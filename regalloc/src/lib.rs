//! Turns a machine function into physical code: liveness, spilling, scheduling, assignment and copies.
//!
//! [`Allocator::allocate`] shows the order of the passes, and `docs/register-allocation.md` explains them.

mod assign;
mod check;
mod copies;
mod dead_code;
mod estimate;
mod liveness;
mod loops;
mod order;
mod pressure;
mod registers;
mod schedule;
mod seats;
mod sink;
mod spill;
#[cfg(test)]
mod tests;
mod trace;

pub use check::{CheckError, Fault};

use assign::{Assigner, Inputs};
use gcnc_machine::{
    code::Code,
    function::{InstId, MachineFunction, VerifyError, verify},
    target::Target,
};
use pressure::{Limits, Pressure};
use spill::{NeedsScratch, SpillArea, Spiller};
use trace::Trace;

/// The most scratch for one lane: TMPRING_SIZE has 13 bits for a wave's KiB.
pub const MAX_SCRATCH_BYTES: u32 = 8191 * 1024 / 64;

/// How to allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to reorder instructions: for more waves, and to issue loads early.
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
    orderer: order::Orderer,
    selected_order: Vec<InstId>,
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
        }
        let mut is_done = false;
        if options.schedule {
            self.selected_order.clone_from(&function.order);
            let budget = self.orderer.run(function, target, &self.loops, &mut self.liveness, &limits);
            is_done = budget.is_ok_and(|budget| {
                self.assign(function, Plan { target, options, limits, budget, spill_area }, code).is_ok()
            });
            if !is_done {
                // Only the order that liveness has passed is sure to fit the hard limit.
                function.order.clone_from(&self.selected_order);
                self.fits_after_change(function, limits.hard);
            }
        }
        if !is_done {
            let budget = limits.budget(self.liveness.peak);
            self.assign(function, Plan { target, options, limits, budget, spill_area }, code)
                .map_err(|assign::Stuck| Error::NoRegisters)?;
        }
        [code.spilled_sgprs, code.spilled_vgprs] = spill_area.spilled;
        std::mem::swap(&mut code.constant_data, &mut function.constant_data);
        Ok(Outcome::Done)
    }

    fn assign(&mut self, function: &MachineFunction, plan: Plan, code: &mut Code) -> Result<(), assign::Stuck> {
        let (
            Self { loops, liveness, seats, assigner, trace, .. },
            Plan { target, options, limits, budget, spill_area },
        ) = (self, plan);
        code.clear();
        trace.clear();
        seats.run(function, target, loops, liveness);
        let inputs = Inputs { function, target, loops, liveness, seats, limits, budget, spill_area };
        Assigner::run(inputs, assigner, code, options.verify.then_some(trace))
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
        if self.fits_after_change(function, limits.hard) {
            return Ok(true);
        }
        Spiller { function, loops: &self.loops, area }.spill_vgprs(limits)?;
        Ok(self.fits_after_change(function, limits.hard))
    }

    fn fits_after_change(&mut self, function: &mut MachineFunction, limit: Pressure) -> bool {
        self.dead_code.run(function, &self.loops);
        self.loops.locate_values(function);
        self.liveness.run(function, &self.loops, limit).is_ok()
    }
}

/// What has been settled before assignment.
struct Plan {
    target: Target,
    options: Options,
    limits: Limits,
    budget: Pressure,
    spill_area: SpillArea,
}

/// Makes `table` hold `len` copies of `value`, and keeps its buffer.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
