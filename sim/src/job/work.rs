//! One dispatch or draw of a job, for another driver that wants to run the job's own shaders in it.

use super::bind::Inputs;
use super::bindings::Bindings;
use super::description::{Shader, Step};
use super::draw::{draw_inputs, stage_states};
use super::load::Loaded;
use super::resources::Resources;
use super::shaders::Shaders;
use super::{Job, JobError, PipelineState, attachments, invalid};
use crate::device::Device;
use crate::driver::{BoundProgram, Grid};
use crate::fault::DeviceError;
use crate::registers::Registers;
use gcnc_machine::info::{Stage, UserData};

/// A step that launches something.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub(super) job: &'a Job,
    pub(super) step: &'a Step,
    pub(super) resources: &'a Resources<'a>,
}

impl Work<'_> {
    /// The contents of each of its shaders' files, in the pipeline's order, with what the job says of that shader.
    pub fn shaders(self) -> Result<Vec<(Vec<u8>, PipelineState)>, JobError> {
        let stages: Vec<(&Shader, PipelineState)> = match self.step {
            Step::Dispatch(step) => vec![(&step.shader, PipelineState { stage: Stage::Compute, ..Default::default() })],
            Step::Draw(step) => stage_states(step, &attachments::framebuffer(step, self.resources)?),
            _ => return Err(invalid!("only a dispatch or a draw has shaders")),
        };
        let shaders = Shaders::new(self.job, self.job.description.robust_access != Some(false));
        stages
            .into_iter()
            .map(|(shader, state)| Ok((self.job.read(shader.file())?, shaders.complete(shader, state)?)))
            .collect()
    }

    /// Loads the `objects` that its shaders have become, and writes their addresses, resources and user data to
    /// `registers`, for launch number `view`. The job provides the user data that `given` has no words for.
    pub fn bind(
        self,
        objects: &[&[u8]],
        view: usize,
        given: &dyn Fn(UserData) -> Option<Vec<u32>>,
        registers: &mut Registers,
        device: &mut Device<'_>,
    ) -> Result<(), JobError> {
        let programs = Loaded::all(objects, device)?;
        let infos: Vec<_> = programs.iter().map(|loaded| &loaded.info).collect();
        let mut inputs = match self.step {
            Step::Dispatch(step) => {
                let bindings = Bindings::new(&step.bindings, &infos)?;
                let mut inputs = Inputs::new(device.target, self.resources, bindings, step.push_constants.as_ref())?;
                inputs.grid = Grid::of_groups(step.groups, infos.first().map_or([1; 3], |info| info.workgroup_size));
                inputs
            }
            Step::Draw(step) => {
                let framebuffer = attachments::framebuffer(step, self.resources)?;
                let mut inputs = draw_inputs(step, &infos, &framebuffer, self.resources, device.target)?;
                inputs.view_index = (0..u32::BITS).filter(|bit| step.view_mask >> bit & 1 != 0).nth(view).unwrap_or(0);
                inputs
            }
            _ => return Err(invalid!("only a dispatch or a draw has shaders")),
        };
        inputs.given = Some(given);
        for loaded in &programs {
            let user_sgprs = &inputs.user_sgprs(loaded, &mut device.memory)?;
            let bound = BoundProgram { program: &loaded.program, user_sgprs };
            bound.write(loaded.info.hardware_stage(), registers, device).map_err(DeviceError::from)?;
        }
        Ok(())
    }
}
