//! Runs a job's steps.

use super::bind::Inputs;
use super::bindings::Bindings;
use super::description::{self, Step};
use super::outputs::Saver;
use super::resources::Resources;
use super::shaders::Shaders;
use super::{Compiler, Job, JobError, Outputs, PipelineState, RunOptions, attachments, invalid, kernel};
use crate::device::Device;
use crate::driver::{self, BoundProgram, Grid};
use crate::trace::Trace;
use gcnc_machine::info::{Stage, UserData};
use gcnc_machine::object::registers::USER_SGPR;
use std::collections::BTreeSet;
use std::io::Write;

pub(super) struct Runner<'a, 't> {
    pub device: Device<'t>,
    pub resources: Resources<'a>,
    pub shaders: Shaders<'a>,
    pub remarks: BTreeSet<&'static str>,
}

pub(super) fn run(
    job: &Job,
    options: RunOptions,
    compiler: &mut Compiler<'_>,
    trace: Option<(Trace, &mut dyn Write)>,
) -> Result<Outputs, JobError> {
    let mut device = Device::new(options.target, options.limits);
    device.trace = trace.map(|(trace, sink)| (trace, sink as &mut dyn Write));
    device.is_strict = options.is_strict;
    device.profiler = options.profile.then(Default::default);
    let resources = Resources::new(job, &mut device.memory, None)?;
    let robust_access = options.robust_access && job.description.robust_access != Some(false);
    let mut shaders = Shaders::new(job, robust_access);
    shaders.are_linked = options.is_linked;
    let mut runner = Runner { device, resources, shaders, remarks: BTreeSet::new() };
    let mut saver = Saver::default();
    for (index, step) in job.description.steps.iter().enumerate() {
        let result = match step {
            Step::Dispatch(dispatch) => runner.dispatch(dispatch, compiler),
            Step::Draw(draw) => runner.draw(draw, compiler),
            Step::Kernel(step) => kernel::run(job, step, &runner.resources, &mut runner.device),
            Step::Resolve(step) => attachments::resolve(step, &runner.resources, &mut runner.device.memory),
            Step::Save(save) => saver.save(save, &runner.resources, &runner.device),
        };
        result.map_err(|error| error.within(step.describe(index)))?;
    }
    let remarks = runner.remarks.into_iter().map(str::to_owned).collect();
    Ok(Outputs { remarks, ..saver.finish(runner.device) })
}

impl<'a> Runner<'a, '_> {
    fn dispatch(&mut self, step: &'a description::Dispatch, compiler: &mut Compiler<'_>) -> Result<(), JobError> {
        if step.bindings.iter().any(|binding| binding.input_attachment.is_some()) {
            return Err(invalid!("only a draw has input attachments"));
        }
        let state = PipelineState { stage: Stage::Compute, ..Default::default() };
        let loaded = self.shaders.alone(&step.shader, state, compiler, &mut self.device)?;
        let bindings = Bindings::new(&step.bindings, &[&loaded.info])?;
        let mut inputs = Inputs::new(self.device.target, &self.resources, bindings, step.push_constants.as_ref())?;
        inputs.grid = Grid::of_groups(step.groups, loaded.info.workgroup_size);
        let mark = self.device.memory.mark();
        let mut user_sgprs = inputs.user_sgprs(&loaded, &mut self.device.memory)?;
        // A kernel may ask for more, which stay unwritten.
        if loaded.info.user_sgprs.iter().any(|user| matches!(user.content, UserData::KernelArguments { .. })) {
            let asked = USER_SGPR.get(loaded.program.resources.rsrc2) as usize;
            user_sgprs.resize(user_sgprs.len().max(asked), None);
        }
        driver::dispatch(
            &mut self.device,
            BoundProgram { program: &loaded.program, user_sgprs: &user_sgprs },
            inputs.grid,
        )?;
        self.device.memory.unmap_since(mark);
        Ok(())
    }
}

pub(super) fn repeated(mut numbers: impl Iterator<Item = u32>) -> Option<u32> {
    let mut seen = BTreeSet::new();
    numbers.find(|&number| !seen.insert(number))
}
