//! A profile, as its JSON has it.

use gcnc_machine::info::{HardwareStage, Stage};
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

/// The version of the format.
pub const PROFILE_VERSION: u32 = 1;

/// What the waves of a job ran. All its cycles are modelled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// [`PROFILE_VERSION`].
    pub version: u32,
    /// The chip's name.
    pub target: String,
    /// Each hardware stage of each launch that ran a wave, in order.
    pub stages: Vec<StageProfile>,
}

/// One hardware stage of one dispatch or draw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageProfile {
    /// The dispatch or draw, counted from 0.
    pub launch: u32,
    /// The stage.
    pub stage: Stage,
    /// Where it ran.
    #[serde(default)]
    pub hardware_stage: HardwareStage,
    /// The waves that ran.
    pub waves: u64,
    /// The instructions that they executed.
    pub instructions: u64,
    /// The cycles for which they kept a vector unit busy.
    pub vector_cycles: u64,
    /// The cycles that they would take, each alone.
    pub latency_cycles: u64,
    /// The waves that fit a SIMD.
    pub occupancy: u32,
    /// Each source line, if the code has any, by file and number.
    pub lines: Vec<LineProfile>,
    /// Each instruction that ran, by address.
    pub code: Vec<InstructionProfile>,
}

/// One instruction of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstructionProfile {
    /// Its address, as a listing has it.
    pub address: u64,
    /// Its assembly.
    pub text: String,
    /// What all its executions cost.
    #[serde(flatten)]
    pub cost: Cost,
}

/// The instructions of one source line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineProfile {
    /// The file's name.
    pub file: String,
    /// The line's number.
    pub line: u32,
    /// The sum of their costs.
    #[serde(flatten)]
    pub cost: Cost,
}

/// What some code cost, summed over all waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// The instructions that were executed.
    pub executions: u64,
    /// Their cycles, waits included.
    pub cycles: u64,
    /// The cycles that were lost at waits.
    pub wait_cycles: u64,
    /// The lanes of the wave, for each execution of an instruction that is not scalar.
    pub lanes: u64,
    /// How many of those were active.
    pub active_lanes: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.executions = self.executions.saturating_add(other.executions);
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.wait_cycles = self.wait_cycles.saturating_add(other.wait_cycles);
        self.lanes = self.lanes.saturating_add(other.lanes);
        self.active_lanes = self.active_lanes.saturating_add(other.active_lanes);
    }
}
