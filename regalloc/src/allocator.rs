//! Runs the passes in their order.

use crate::{
    allocated::AllocatedCode,
    assign::{AssignBuffers, AssignInputs, assign},
    check::{Subject, check},
    coalesce::Coalescer,
    dead_code::DeadCode,
    error::Error,
    invariant::Invariant,
    limits::Limits,
    liveness::{Fit, Liveness},
    loops::Loops,
    lower::Lowerer,
    options::Options,
    order::Orderer,
    pressure::Pressure,
    spill::{NeedsScratch, spill_sgprs, spill_vgprs},
    spill_area::SpillArea,
    trace::Trace,
};
use gcnc_machine::{
    code::Code,
    function::{InstId, MachineFunction, verify},
    target::Target,
};

/// How an allocation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The code is complete.
    Done,
    /// Values must go to scratch, or one that cannot be moved is in the way. Select again, with the convention's
    /// `may_spill` set.
    NeedsScratch,
}

/// What holds for all the passes over one function.
pub(crate) struct Setup {
    pub target: Target,
    pub options: Options,
    pub limits: Limits,
    pub spill_area: SpillArea,
}

impl Setup {
    pub fn new(function: &MachineFunction, target: Target, options: Options) -> Self {
        let (limits, spill_area) = (Limits::new(function, target, options), SpillArea::new(function, target));
        Self { target, options, limits, spill_area }
    }
}

/// The buffers of all the passes. Keep one for each thread.
#[derive(Default)]
pub struct Allocator {
    loops: Loops,
    dead_code: DeadCode,
    pub(crate) liveness: Liveness,
    orderer: Orderer,
    old_order: Vec<InstId>,
    pub(crate) coalescer: Coalescer,
    assignment: Box<AssignBuffers>,
    pub(crate) allocated: AllocatedCode,
    lowerer: Box<Lowerer>,
    pub(crate) trace: Trace,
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
        self.allocate_with(function, Setup::new(function, target, options), code)
    }

    pub(crate) fn allocate_with(
        &mut self,
        function: &mut MachineFunction,
        setup: Setup,
        code: &mut Code,
    ) -> Result<Outcome, Error> {
        if !setup.options.verify {
            return self.run_passes(function, setup, code);
        }
        let target = setup.target;
        verify(function, target)?;
        let original = function.clone();
        let outcome = self.run_passes(function, setup, code)?;
        if outcome == Outcome::Done {
            let scratch_bytes = function.info.shader.scratch_bytes;
            check(&Subject { function: &original, code, trace: &self.trace, target, scratch_bytes })?;
        }
        Ok(outcome)
    }

    fn run_passes(
        &mut self,
        function: &mut MachineFunction,
        mut setup: Setup,
        code: &mut Code,
    ) -> Result<Outcome, Error> {
        self.loops.find(function);
        if self.analyse(function, &setup)? == Fit::Overflows
            && self.spill(function, &mut setup)? == Outcome::NeedsScratch
        {
            return Ok(Outcome::NeedsScratch);
        }
        if !setup.options.schedule || !self.reorder_and_assign(function, &setup)? {
            match self.assign(function, &setup, setup.limits.budget(self.liveness.peak)) {
                Err(Invariant::QuadWideValueInTheWay) => return Ok(Outcome::NeedsScratch),
                done => done?,
            }
        }
        let trace = setup.options.verify.then_some(&mut self.trace);
        self.lowerer.run(&self.allocated, &function.arguments, setup.target, &setup.spill_area, code, trace)?;
        [code.spilled_sgprs, code.spilled_vgprs] = setup.spill_area.spilled;
        std::mem::swap(&mut code.constant_data, &mut function.constant_data);
        Ok(Outcome::Done)
    }

    /// Deletes dead code and finds liveness, which is complete only if the function fits the hard limit.
    fn analyse(&mut self, function: &mut MachineFunction, setup: &Setup) -> Result<Fit, Invariant> {
        self.dead_code.run(function, &self.loops)?;
        self.loops.locate_values(function);
        self.liveness.run(function, &self.loops, setup.limits.hard)
    }

    /// The same for a function that is sure to fit.
    fn reanalyse(&mut self, function: &mut MachineFunction, setup: &Setup) -> Result<(), Invariant> {
        match self.analyse(function, setup)? {
            Fit::Fits => Ok(()),
            Fit::Overflows => Err(Invariant::StillTooManyValues),
        }
    }

    /// Spills until the function fits, and brings liveness up to date. SGPRs go first, because they take VGPRs.
    #[cold]
    fn spill(&mut self, function: &mut MachineFunction, setup: &mut Setup) -> Result<Outcome, Error> {
        if let Err(NeedsScratch) = spill_sgprs(function, &self.loops, &mut setup.spill_area, &mut setup.limits) {
            return Ok(Outcome::NeedsScratch);
        }
        if self.analyse(function, setup)? == Fit::Overflows {
            if let Err(NeedsScratch) = spill_vgprs(function, &self.loops, &mut setup.spill_area, &setup.limits) {
                return Ok(Outcome::NeedsScratch);
            }
            self.reanalyse(function, setup)?;
        }
        let (bytes, limit) = (setup.spill_area.scratch_bytes(), setup.target.max_scratch_bytes());
        let fitting = u32::try_from(bytes).ok().filter(|&bytes| bytes <= limit);
        function.info.shader.scratch_bytes = fitting.ok_or(Error::TooMuchScratch { bytes, limit })?;
        Ok(Outcome::Done)
    }

    /// Returns whether the new order fitted the hard limit. If not, the old one, which is sure to, is back.
    fn reorder_and_assign(&mut self, function: &mut MachineFunction, setup: &Setup) -> Result<bool, Invariant> {
        self.old_order.clone_from(&function.order);
        if let Some(budget) =
            self.orderer.run(function, setup.target, &self.loops, &mut self.liveness, &setup.limits)?
        {
            match self.assign(function, setup, budget) {
                // The scheduler counts registers, but not the room that tuples need.
                Err(Invariant::NoRegisters | Invariant::QuadWideValueInTheWay) => {}
                done => return done.map(|()| true),
            }
        }
        function.order.clone_from(&self.old_order);
        self.reanalyse(function, setup).map(|()| false)
    }

    fn assign(&mut self, function: &MachineFunction, setup: &Setup, budget: Pressure) -> Result<(), Invariant> {
        let Self { loops, liveness, coalescer, assignment, allocated, trace, .. } = self;
        let Setup { target, options, limits, spill_area } = *setup;
        allocated.clear();
        trace.clear();
        coalescer.run(function, target, loops, liveness);
        let inputs = AssignInputs { function, target, loops, liveness, coalescer, limits, budget, spill_area };
        assign(inputs, assignment, allocated, options.verify.then_some(trace))
    }
}
