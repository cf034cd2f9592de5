//! Gives waves their turns.

use crate::device::Device;
use crate::execute::{DecodedShader, Execution};
use crate::fault::DeviceError;
use crate::group::Group;
use crate::wave::{Interface, Status, Wave};

/// How many instructions a wave runs before the next of its group has a turn. A prime, so as not to beat with a loop.
const TURN: u64 = 1009;

impl Device<'_> {
    /// Runs the waves of a work group, which take turns, to their ends.
    pub(crate) fn run_group(&mut self, code: &DecodedShader<'_>, waves: &mut [Wave]) -> Result<(), DeviceError> {
        let mut group = Group::new(code.shader.lds_bytes(), waves);
        self.run_waves(code, waves, &mut group, &Interface::Compute)
    }

    /// The same for a group of any stage.
    pub(crate) fn run_waves(
        &mut self,
        code: &DecodedShader<'_>,
        waves: &mut [Wave],
        group: &mut Group,
        interface: &Interface<'_>,
    ) -> Result<(), DeviceError> {
        while waves.iter().any(|wave| wave.status != Status::Ended) {
            for wave in waves.iter_mut().filter(|wave| wave.status == Status::Running) {
                Execution { device: self, shader: code.shader, group, interface, wave }.run(code, TURN)?;
            }
            if waves.iter().all(|wave| wave.status != Status::Running) {
                group.release_barrier(waves, self.epoch.advance());
            }
        }
        Ok(())
    }

    /// Runs a wave that belongs to no work group to its end.
    pub(crate) fn run_alone(
        &mut self,
        code: &DecodedShader<'_>,
        wave: &mut Wave,
        interface: &Interface<'_>,
    ) -> Result<(), DeviceError> {
        let mut group = Group::new(0, std::slice::from_ref(wave));
        while wave.status != Status::Ended {
            wave.status = Status::Running;
            Execution { device: self, shader: code.shader, group: &mut group, interface, wave }.run(code, u64::MAX)?;
        }
        Ok(())
    }
}
