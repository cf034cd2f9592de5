//! The device. Like the hardware, it takes only memory, registers by address, and a packet that launches work.

use crate::execute::FEEDBACK_COUNTERS;
use crate::fault::{DeviceError, Fault, WaveId};
use crate::lanes::LANES;
use crate::limits::Limits;
use crate::memory::Memory;
use crate::profile::Profiler;
use crate::races::{Epoch, Shadow};
use crate::rings::Rings;
use crate::trace::Trace;
use gcnc_machine::info::HardwareStage;
use gcnc_machine::target::Target;
use std::io::Write;

/// The most warnings that a device keeps.
const MAX_WARNINGS: usize = 100;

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
    /// Whether a fault in a shader's own source, such as a race, stops it. Otherwise it is a warning.
    pub is_strict: bool,
    /// TA_CNTL2's TRUNCATE_COORD_MODE, which the kernel may set from gfx11 on: a layer is rounded, and TRUNC_COORD leaves
    /// gathers alone. Code that is to run on any machine must do without it.
    pub has_conformant_coordinates: bool,
    /// Such faults, and the rules that code broke but that its compiler is not held to; one entry for each instruction.
    pub warnings: Vec<Fault>,
    /// How many instructions all waves have run.
    pub instructions: u64,
    /// How many quads the rasteriser has tested.
    pub(crate) quads: u64,
    pub(crate) epoch: Epoch,
    /// The history of memory in this launch, for each hardware stage.
    pub(crate) shadows: [Shadow; HardwareStage::Cs as usize + 1],
    pub(crate) rings: Rings,
    /// On gfx11, the bytes that this launch has taken of each buffer of transform feedback.
    pub(crate) feedback_counters: [u32; FEEDBACK_COUNTERS],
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
            is_strict: false,
            has_conformant_coordinates: false,
            epoch: Epoch::default(),
            shadows: Default::default(),
            rings: Rings::default(),
            feedback_counters: Default::default(),
        }
    }

    /// Whether there is room for a warning about this instruction, and none yet.
    pub(crate) fn may_warn(&self, wave: WaveId, address: usize) -> bool {
        let is_same =
            |warning: &Fault| (warning.wave.hardware_stage, warning.address) == (wave.hardware_stage, address);
        self.warnings.len() < MAX_WARNINGS && !self.warnings.iter().any(is_same)
    }

    /// Reports a fault in a shader's own source that shows only after its wave has ended.
    pub(crate) fn report_late(&mut self, fault: Fault) -> Result<(), DeviceError> {
        if self.is_strict {
            return Err(Box::new(fault).into());
        } else if self.may_warn(fault.wave, fault.address) {
            self.warnings.push(fault);
        }
        Ok(())
    }

    /// Fails once the work so far is past the limit. A wave's worth of quads counts as an instruction.
    pub(crate) fn check_work(&self) -> Result<(), DeviceError> {
        let (work, limit) = (self.instructions + self.quads / (LANES as u64 / 4), self.limits.instructions);
        if work <= limit { Ok(()) } else { Err(DeviceError::TooManyInstructions(limit)) }
    }
}
