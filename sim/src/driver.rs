//! What the job runner does as a driver: it loads objects, and turns a dispatch or a draw into registers and a packet.
//!
//! It has no way into the device but [`Device::launch`] and its memory.

mod draw;
mod program;
mod raster;
mod rings;

pub use draw::{Draw, draw};
pub(crate) use program::OVERREAD_BYTES;
pub use program::{Program, kernel_resources, stage_resources};
pub use raster::Framebuffer;
pub use rings::ring_table;

use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::launch::Packet;
use crate::limits::MAX_GROUP_LANES;
use crate::registers::program::ProgramRegisters;
use crate::registers::{self as reg, Registers};
use crate::shader::scratch_size_field;
use gcnc_machine::info::HardwareStage;
use gcnc_machine::target::WaveSize;

/// Where the scratch ring lies: just below a multiple of 4 GiB, which exposes address arithmetic that drops a carry.
pub const SCRATCH_BASE: u64 = (3 << 32) - 1024;
/// How many waves have a place in it.
const SCRATCH_WAVES: u32 = 33;
/// No chip gives a wave more than 64 MiB.
const SCRATCH_BYTES: u64 = (SCRATCH_WAVES as u64) << 26;

/// A program, and what to load into its user SGPRs.
#[derive(Clone, Copy)]
pub struct BoundProgram<'a> {
    /// The code and its resources.
    pub program: &'a Program,
    /// A value for each user SGPR; `None` leaves one unwritten.
    pub user_sgprs: &'a [Option<u32>],
}

impl BoundProgram<'_> {
    pub(crate) fn write(
        self,
        stage: HardwareStage,
        registers: &mut Registers,
        device: &mut Device<'_>,
    ) -> Result<(), LaunchError> {
        let (Self { program, user_sgprs }, addresses) = (self, ProgramRegisters::of(stage, device.target));
        let loaded = program.resources.user_sgprs(stage, device.target)? as usize;
        if program.target.name() != device.target.name() {
            return Err(LaunchError::WrongTarget { code: program.target, device: device.target });
        } else if loaded != user_sgprs.len() {
            return Err(LaunchError::UserSgprCount { given: user_sgprs.len(), loaded });
        }
        device.memory.map_scratch_ring(SCRATCH_BASE..SCRATCH_BASE + SCRATCH_BYTES);
        // The stages of a draw share a ring, whose waves are as large as the largest needs.
        let size = scratch_size_field(device.target);
        let largest = size.get(program.resources.tmpring_size).max(size.get(registers.get(addresses.tmpring_size)));
        registers.set(addresses.tmpring_size, size.put(largest) | reg::WAVES.put(SCRATCH_WAVES));
        registers.set_base(addresses.code, program.entry);
        registers.extend([(addresses.rsrc1, program.resources.rsrc1), (addresses.rsrc2, program.resources.rsrc2)]);
        let user_data = (addresses.user_data..).step_by(4).zip(user_sgprs);
        registers.extend(user_data.filter_map(|(address, &value)| Some((address, value?))));
        Ok(())
    }
}

/// The extent of a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The lanes along each axis. The last work group of an axis may be partial.
    pub lanes: [u64; 3],
    /// The lanes of a work group along each axis.
    pub group_size: [u32; 3],
}

impl Grid {
    /// A grid of whole work groups.
    pub fn of_groups(groups: [u32; 3], group_size: [u32; 3]) -> Self {
        Self { lanes: [0, 1, 2].map(|axis| u64::from(groups[axis]) * u64::from(group_size[axis])), group_size }
    }
}

/// Runs a compute shader.
pub fn dispatch(device: &mut Device<'_>, shader: BoundProgram<'_>, grid: Grid) -> Result<(), DeviceError> {
    let (mut registers, mut groups) = (Registers::default(), [0; 3]);
    for (axis, address) in (reg::COMPUTE_NUM_THREAD_X..).step_by(4).take(3).enumerate() {
        let (lanes, size) = (grid.lanes[axis], u64::from(grid.group_size[axis]));
        if !(1..=MAX_GROUP_LANES).contains(&size) {
            return Err(LaunchError::GroupSize(grid.group_size).into());
        }
        groups[axis] = lanes.div_ceil(size).try_into().map_err(|_| LaunchError::TooManyWaves)?;
        let last_size = lanes.saturating_sub(1) % size + 1;
        registers.set(address, reg::NUM_THREAD_FULL.put(size as u32) | reg::NUM_THREAD_PARTIAL.put(last_size as u32));
    }
    shader.write(HardwareStage::Cs, &mut registers, device)?;
    let is_wave32 = shader.program.target.wave() == WaveSize::Wave32;
    let initiator = reg::COMPUTE_SHADER_EN.put(1)
        | reg::PARTIAL_TG_EN.put(1)
        | reg::FORCE_START_AT_000.put(1)
        | reg::CS_W32_EN.put(is_wave32.into());
    device.launch(&registers, Packet::DispatchDirect { groups, initiator })
}
