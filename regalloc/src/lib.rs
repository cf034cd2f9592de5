//! Turns a machine function into physical code: liveness, spilling, scheduling, assignment and copies.
//!
//! `Allocator::run_passes` shows the order of the passes, and `docs/register-allocation.md` explains them.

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
use liveness::Overflow;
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
    old_order: Vec<InstId>,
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
        let limits = Limits::new(function, target, options);
        let mut plan = Plan { target, limits, spill_area: SpillArea::new(function), is_traced: options.verify };
        self.loops.find(function);
        if self.analyse(function, &plan).is_err() && self.spill(function, &mut plan)? == Outcome::NeedsScratch {
            return Ok(Outcome::NeedsScratch);
        }
        if !options.schedule || !self.reorder_and_assign(function, &plan, code)? {
            self.assign(function, &plan, plan.limits.budget(self.liveness.peak), code)?;
        }
        [code.spilled_sgprs, code.spilled_vgprs] = plan.spill_area.spilled;
        std::mem::swap(&mut code.constant_data, &mut function.constant_data);
        Ok(Outcome::Done)
    }

    /// Deletes dead code and finds liveness, which fails if the function does not fit the hard limit.
    fn analyse(&mut self, function: &mut MachineFunction, plan: &Plan) -> Result<(), Error> {
        self.dead_code.run(function, &self.loops);
        self.loops.locate_values(function);
        self.liveness.run(function, &self.loops, plan.limits.hard).map_err(|Overflow| Error::StillTooManyValues)
    }

    /// Spills until the function fits, and brings liveness up to date.
    #[cold]
    fn spill(&mut self, function: &mut MachineFunction, plan: &mut Plan) -> Result<Outcome, Error> {
        let mut spiller = Spiller { function, loops: &self.loops, area: &mut plan.spill_area };
        if let Err(NeedsScratch) = spiller.spill_sgprs(&mut plan.limits) {
            return Ok(Outcome::NeedsScratch);
        }
        if self.analyse(function, plan).is_err() {
            let mut spiller = Spiller { function, loops: &self.loops, area: &mut plan.spill_area };
            if let Err(NeedsScratch) = spiller.spill_vgprs(&plan.limits) {
                return Ok(Outcome::NeedsScratch);
            }
            self.analyse(function, plan)?;
        }
        let bytes = plan.spill_area.scratch_bytes();
        let fitting = u32::try_from(bytes).ok().filter(|&bytes| bytes <= MAX_SCRATCH_BYTES);
        function.info.shader.scratch_bytes = fitting.ok_or(Error::TooMuchScratch(bytes))?;
        Ok(Outcome::Done)
    }

    /// Returns whether the new order fitted the hard limit. If not, the old one, which is sure to, is back.
    fn reorder_and_assign(
        &mut self,
        function: &mut MachineFunction,
        plan: &Plan,
        code: &mut Code,
    ) -> Result<bool, Error> {
        self.old_order.clone_from(&function.order);
        let budget = self.orderer.run(function, plan.target, &self.loops, &mut self.liveness, &plan.limits);
        if budget.is_ok_and(|budget| self.assign(function, plan, budget, code).is_ok()) {
            return Ok(true);
        }
        function.order.clone_from(&self.old_order);
        self.analyse(function, plan).map(|()| false)
    }

    fn assign(
        &mut self,
        function: &MachineFunction,
        plan: &Plan,
        budget: Pressure,
        code: &mut Code,
    ) -> Result<(), Error> {
        let Self { loops, liveness, seats, assigner, trace, .. } = self;
        let Plan { target, limits, spill_area, is_traced } = *plan;
        code.clear();
        trace.clear();
        seats.run(function, target, loops, liveness);
        let inputs = Inputs { function, target, loops, liveness, seats, limits, budget, spill_area };
        Assigner::run(inputs, assigner, code, is_traced.then_some(trace)).map_err(|assign::Stuck| Error::NoRegisters)
    }
}

/// What holds for all the passes over one function.
struct Plan {
    target: Target,
    limits: Limits,
    spill_area: SpillArea,
    /// Whether the checker will run.
    is_traced: bool,
}

/// Makes `table` hold `len` copies of `value`, and keeps its buffer.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
