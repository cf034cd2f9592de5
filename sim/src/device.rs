//! The device. Like the hardware, it takes only memory, registers by address, and a packet that launches work.

use crate::execute::Execution;
use crate::fault::{DeviceError, Fault};
use crate::group::Group;
use crate::limits::Limits;
use crate::memory::Memory;
use crate::profile::Profiler;
use crate::registers::Registers;
use crate::shader::Shader;
use crate::trace::Trace;
use crate::wave::{Interface, LANES, Status, Wave};
use gcnc_machine::target::Target;
use std::io::Write;

/// How many instructions a wave runs before the next of its group has a turn. A prime, so as not to beat with a loop.
const TURN: u64 = 1009;

/// A simulated GPU.
pub struct Device<'a> {
    /// The chip.
    pub target: Target,
    /// Its memory.
    pub memory: Memory,
    pub(crate) limits: Limits,
    /// The lane to follow, and where to write what it does.
    pub trace: Option<(Trace, &'a mut dyn Write)>,
    /// What gathers a profile, if one is wanted.
    pub profiler: Option<Profiler>,
    /// The rules that code broke but that its compiler is not held to; one entry for each instruction.
    pub warnings: Vec<Fault>,
    /// How many instructions all waves have run.
    pub instructions: u64,
    /// How many quads the rasteriser has tested.
    pub(crate) quads: u64,
}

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
    /// A device with nothing mapped.
    pub fn new(target: Target, limits: Limits) -> Self {
        Self {
            target,
            memory: Memory::new(limits.memory_bytes),
            limits,
            trace: None,
            profiler: None,
            warnings: Vec::new(),
            instructions: 0,
            quads: 0,
        }
    }

    /// Runs a dispatch or a draw to its end. Nothing but memory carries over from an earlier one.
    pub fn launch(&mut self, registers: &Registers, packet: Packet) -> Result<(), DeviceError> {
        self.memory.invalidate_scalar_cache();
        match packet {
            Packet::DispatchDirect { groups, initiator } => self.dispatch(registers, groups, initiator),
            Packet::DrawIndexAuto { count, instances } => self.draw(registers, count, instances),
        }?;
        self.profiler.iter_mut().for_each(Profiler::end_launch);
        Ok(())
    }

    /// Fails once the work so far is past the limit. A wave's worth of quads counts as an instruction.
    pub(crate) fn check_work(&self) -> Result<(), DeviceError> {
        let (work, limit) = (self.instructions + self.quads / (LANES as u64 / 4), self.limits.instructions);
        if work <= limit { Ok(()) } else { Err(DeviceError::TooManyInstructions(limit)) }
    }

    /// Runs the waves of a work group, which take turns, to their ends.
    pub(crate) fn run_group(&mut self, shader: &Shader, waves: &mut [Wave]) -> Result<(), DeviceError> {
        let mut group = Group::new(shader.lds_bytes(), waves.len());
        while waves.iter().any(|wave| wave.status != Status::Ended) {
            for wave in waves.iter_mut().filter(|wave| wave.status == Status::Running) {
                Execution { device: self, shader, group: &mut group, interface: &Interface::Compute, wave }
                    .run(TURN)?;
            }
            if waves.iter().all(|wave| wave.status != Status::Running) {
                group.release_barrier(waves);
            }
        }
        Ok(())
    }

    /// Runs a wave that belongs to no work group to its end.
    pub(crate) fn run_alone(
        &mut self,
        shader: &Shader,
        wave: &mut Wave,
        interface: &Interface<'_>,
    ) -> Result<(), DeviceError> {
        let mut group = Group::new(0, 1);
        while wave.status != Status::Ended {
            wave.status = Status::Running;
            Execution { device: self, shader, group: &mut group, interface, wave }.run(u64::MAX)?;
        }
        Ok(())
    }
}
