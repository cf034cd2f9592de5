//! Charges each instruction that a wave runs to its stage, its address and its source line.

use super::clock::WaveClock;
use super::data::{Cost, InstructionProfile, LineProfile, PROFILE_VERSION, Profile, StageProfile};
use super::timing::Timing;
use crate::execute::Step;
use crate::group::Group;
use crate::limits::MAX_GROUP_LANES;
use crate::shader::Shader;
use crate::wave::Wave;
use gcnc_machine::isa::Unit;
use gcnc_machine::target::{Target, WaveSize};
use std::collections::BTreeMap;

/// Only the waves of one work group run at a time, and their numbers follow each other.
const MAX_WAVES_AT_ONCE: usize = MAX_GROUP_LANES as usize / WaveSize::Wave32.lanes() as usize;

/// Gathers a [`Profile`] on a device.
#[derive(Debug, Default)]
pub struct Profiler {
    launch: u32,
    finished: Vec<StageProfile>,
    /// The stages of the launch that is running.
    running: Vec<RunningStage>,
    clocks: [WaveClock; MAX_WAVES_AT_ONCE],
}

#[derive(Debug)]
struct RunningStage {
    totals: StageProfile,
    /// Each instruction, by the index of its first word.
    code: BTreeMap<usize, Charged>,
}

#[derive(Debug)]
struct Charged {
    profile: InstructionProfile,
    /// Its file and line.
    line: Option<(String, u32)>,
    timing: Timing,
}

impl Profiler {
    /// Notes an instruction that `wave` is about to run.
    #[inline(never)]
    pub(crate) fn record(&mut self, shader: &Shader, group: &Group, wave: &Wave, step: &Step) {
        let index =
            self.running.iter().position(|stage| stage.totals.hardware_stage == shader.stage).unwrap_or_else(|| {
                let (vgprs, sgprs) = (shader.vgprs() as u32, shader.sgprs() as u32);
                let occupancy = shader
                    .target
                    .occupancy(vgprs, sgprs, group.lds.len() as u32, (group.waves * shader.lanes()) as u32)
                    .waves;
                let totals = StageProfile {
                    launch: self.launch,
                    stage: wave.id.stage,
                    hardware_stage: shader.stage,
                    occupancy,
                    ..StageProfile::default()
                };
                self.running.push(RunningStage { totals, code: BTreeMap::new() });
                self.running.len() - 1
            });
        let (RunningStage { totals, code }, clock) =
            (&mut self.running[index], &mut self.clocks[wave.id.number as usize % MAX_WAVES_AT_ONCE]);
        if wave.instructions == 0 {
            totals.waves += 1;
            *clock = WaveClock::default();
        }
        let charged = code.entry(wave.pc).or_insert_with(|| Charged::new(shader, wave.pc, step));
        let elapsed = clock.advance(&charged.timing);
        let has_lanes = u64::from(!matches!(step.unit, Unit::Salu | Unit::Smem));
        let cost = Cost {
            executions: 1,
            cycles: elapsed.issuing + elapsed.waiting,
            wait_cycles: elapsed.waiting,
            lanes: has_lanes * shader.lanes() as u64,
            active_lanes: has_lanes * u64::from(wave.registers.exec().count_ones()),
        };
        totals.instructions += 1;
        totals.latency_cycles += cost.cycles;
        totals.vector_cycles += elapsed.vector;
        charged.profile.cost += cost;
    }

    pub(crate) fn end_launch(&mut self) {
        for RunningStage { mut totals, code } in self.running.drain(..) {
            let mut lines: BTreeMap<(String, u32), Cost> = BTreeMap::new();
            for Charged { profile: instruction, line, .. } in code.into_values() {
                if let Some(line) = line {
                    *lines.entry(line).or_default() += instruction.cost;
                }
                totals.code.push(instruction);
            }
            totals.lines = lines.into_iter().map(|((file, line), cost)| LineProfile { file, line, cost }).collect();
            self.finished.push(totals);
        }
        self.launch += 1;
    }

    /// The profile of the launches that have ended.
    pub fn finish(self, target: Target) -> Profile {
        Profile { version: PROFILE_VERSION, target: target.name().to_owned(), stages: self.finished }
    }
}

impl Charged {
    fn new(shader: &Shader, index: usize, step: &Step) -> Self {
        let address = shader.listed_address(index) as u64;
        let line = shader.info.text.as_ref().and_then(|text| text.lines.at(address));
        Self {
            profile: InstructionProfile { address, text: shader.disassemble(index), cost: Cost::default() },
            line: line.map(|at| (at.file.to_owned(), at.line)),
            timing: Timing::new(&step.inst, step.reads.clone(), step.writes.clone(), shader.target),
        }
    }
}
