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
    /// DRAW_INDEX_2, after NUM_INSTANCES and INDEX_TYPE.
    DrawIndex2 {
        /// The indices of one instance.
        count: u32,
        /// The instances.
        instances: u32,
        /// Where the indices lie.
        indices: IndexBuffer,
    },
}

/// The indices of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexBuffer {
    /// The address of the first.
    pub address: u64,
    /// How many lie there. Any further ones are 0.
    pub limit: u32,
    /// VGT_INDEX_TYPE.
    pub index_type: u32,
}

impl IndexBuffer {
    /// The type of indices of 16 bits.
    pub const TYPE_16: u32 = 0;
    /// The type of indices of 32 bits.
    pub const TYPE_32: u32 = 1;
    /// The type of indices of 8 bits, from gfx8 on.
    pub const TYPE_8: u32 = 2;
}

impl Device<'_> {
    /// Runs a dispatch or a draw to its end. Nothing but memory carries over from an earlier one.
    pub fn launch(&mut self, registers: &Registers, packet: Packet) -> Result<(), DeviceError> {
        self.memory.invalidate_scalar_cache();
        self.shadows.iter_mut().for_each(Shadow::clear);
        (self.rings, self.feedback_counters) = Default::default();
        self.epoch.advance();
        match packet {
            Packet::DispatchDirect { groups, initiator } => self.dispatch(registers, groups, initiator),
            Packet::DrawIndexAuto { count, instances } => self.draw(registers, count, instances, None),
            Packet::DrawIndex2 { count, instances, indices } => self.draw(registers, count, instances, Some(indices)),
        }?;
        self.profiler.iter_mut().for_each(Profiler::end_launch);
        Ok(())
    }
}
