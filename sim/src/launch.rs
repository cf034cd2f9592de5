//! The one way to start work on the device.

use crate::device::Device;
use crate::fault::DeviceError;
use crate::profile::Profiler;
use crate::races::Shadow;
use crate::registers::Registers;

/// A command that launches work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packet {
    /// DISPATCH_DIRECT.
    DispatchDirect {
        /// The number of the work group after the last, along each axis.
        groups: [u32; 3],
        /// COMPUTE_DISPATCH_INITIATOR.
        initiator: u32,
    },
    /// DRAW_INDEX_AUTO, after NUM_INSTANCES.
    DrawIndexAuto {
        /// The vertices of one instance.
        count: u32,
        /// The instances.
        instances: u32,
    },
}

impl Device<'_> {
    /// Runs a dispatch or a draw to its end. Nothing but memory carries over from an earlier one.
    pub fn launch(&mut self, registers: &Registers, packet: Packet) -> Result<(), DeviceError> {
        self.memory.invalidate_scalar_cache();
        self.shadows.iter_mut().for_each(Shadow::clear);
        self.epoch.advance();
        match packet {
            Packet::DispatchDirect { groups, initiator } => self.dispatch(registers, groups, initiator),
            Packet::DrawIndexAuto { count, instances } => self.draw(registers, count, instances),
        }?;
        self.profiler.iter_mut().for_each(Profiler::end_launch);
        Ok(())
    }
}
