//! Runs a job whose dispatches and draws another driver launches.

use super::description::Step;
use super::outputs::Saver;
use super::resources::{Allocation, Resources};
use super::{Job, JobError, Outputs, Work, attachments};
use crate::device::Device;

/// A driver that has its own shaders, descriptors and registers for a job.
pub trait ExternalDriver {
    /// Where the buffer or image of this name lies.
    fn allocation(&self, name: &str) -> Option<Allocation>;

    /// Launches the `work` of the job's step with this index, counted from 0.
    fn submit(&mut self, step: usize, work: Work<'_>, device: &mut Device<'_>) -> Result<(), JobError>;
}

impl Job {
    /// Fills the job's buffers and images, has `driver` launch each step, and saves what the job asks for.
    pub fn run_with_driver(
        &self,
        driver: &mut dyn ExternalDriver,
        mut device: Device<'_>,
    ) -> Result<Outputs, JobError> {
        let resources = Resources::new(self, &mut device.memory, Some(&|name| driver.allocation(name)))?;
        let mut saver = Saver::default();
        for (index, step) in self.description.steps.iter().enumerate() {
            let result = match step {
                Step::Save(save) => saver.save(save, &resources, &device),
                Step::Resolve(step) => attachments::resolve(step, &resources, &mut device.memory),
                _ => driver.submit(index, Work { job: self, step, resources: &resources }, &mut device),
            };
            result.map_err(|error| error.within(step.describe(index)))?;
        }
        Ok(saver.finish(device))
    }
}
