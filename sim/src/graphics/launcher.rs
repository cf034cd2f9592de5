//! Starts the waves of the stages before the rasteriser, and fills in their vertices.

use super::batch::{BatchVertex, Input};
use crate::device::Device;
use crate::execute::DecodedShader;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::group::Group;
use crate::shader::Shader;
use crate::tracked_bytes::TrackedBytes;
use crate::wave::{Interface, Wave, first_lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::target::Generation;
use std::ops::Range;

/// The most lanes of a group of these stages.
pub(super) const MAX_STAGE_LANES: usize = 256;

/// The waves of one program.
pub(super) struct Launcher<'a> {
    code: DecodedShader<'a>,
    stage: Stage,
    /// The group that has been started, and waves to use again.
    waves: Vec<Wave>,
    started: usize,
    /// The number of the next wave to start.
    pub next_wave: u64,
}

impl<'a> Launcher<'a> {
    /// Faults name its waves for `stage`.
    pub fn new(shader: &'a Shader, stage: Stage) -> Self {
        Self { code: DecodedShader::new(shader), stage, waves: Vec::new(), started: 0, next_wave: 0 }
    }

    /// Starts a wave of the next group, with its first `lanes` on.
    pub fn start(&mut self, system_sgprs: &[u32], lanes: usize) -> Result<&mut Wave, LaunchError> {
        let shader = self.code.shader;
        if self.started == self.waves.len() {
            self.waves.push(Wave::new(shader));
        }
        let id = WaveId { stage: self.stage, hardware_stage: shader.stage, number: self.next_wave, group: None };
        let wave = &mut self.waves[self.started];
        (self.started, self.next_wave) = (self.started + 1, self.next_wave + 1);
        wave.start(id, shader, system_sgprs, first_lanes(lanes))?;
        Ok(wave)
    }

    /// The same in a merged stage, which has these values in s2 to s5, and sets EXEC itself.
    pub fn start_merged(&mut self, system_sgprs: [Option<u32>; 4]) -> Result<&mut Wave, LaunchError> {
        let shader = self.code.shader;
        let wave = self.start(&[], shader.lanes())?;
        wave.start_merged(shader, system_sgprs);
        Ok(wave)
    }

    /// Runs the waves that were started to their ends, and returns them and their LDS.
    pub fn run(
        &mut self,
        device: &mut Device<'_>,
        lds: TrackedBytes,
        interface: &Interface<'_>,
    ) -> Result<(&[Wave], TrackedBytes), DeviceError> {
        let waves = &mut self.waves[..std::mem::take(&mut self.started)];
        let mut group = Group::new(0, waves);
        group.lds = lds;
        device.run_waves(&self.code, waves, &mut group, interface)?;
        Ok((waves, group.lds))
    }
}

/// Which of a group's `count` items the wave in this `place` has.
pub(super) fn share(count: usize, place: usize, lanes: usize) -> Range<usize> {
    (place * lanes).min(count)..((place + 1) * lanes).min(count)
}

/// The LDS of a group, from the field that counts it.
pub(super) fn lds_bytes(granules: u32, shader: &Shader) -> Result<usize, LaunchError> {
    let granule = if shader.target.generation == Generation::Gfx6 { 256 } else { 512 };
    let (asked, available) = (granules * granule, shader.target.limits.lds_bytes);
    if asked > available { Err(LaunchError::TooMuchLds { asked, available }) } else { Ok(asked as usize) }
}

/// What an input VGPR of a vertex shader holds.
#[derive(Clone, Copy)]
enum VertexVgpr {
    Index,
    Instance,
    PrimitiveId,
    PlaceInGroup,
    Unwritten,
}

/// Where and how a stage gets its vertices.
#[derive(Clone, Copy)]
pub(super) struct VertexVgprs {
    pub first: usize,
    /// The field that says how many more are filled.
    pub more: u32,
    pub has_primitive_id: bool,
}

impl VertexVgprs {
    /// Gives `vertices` to the first lanes. The first of them has this `place` in its group.
    pub fn fill(
        self,
        wave: &mut Wave,
        shader: &Shader,
        vertices: &[BatchVertex],
        place: usize,
    ) -> Result<(), LaunchError> {
        use VertexVgpr::*;
        let (generation, is_local) =
            (shader.target.generation, matches!(shader.stage, HardwareStage::Ls | HardwareStage::LsHs));
        let primitive_id = if self.has_primitive_id { PrimitiveId } else { Unwritten };
        let layout = match generation {
            Generation::Gfx12 => [Index, Instance, Unwritten, Unwritten],
            Generation::Gfx10 | Generation::Gfx10_3 if is_local => [Index, PlaceInGroup, Unwritten, Instance],
            _ if generation >= Generation::Gfx10 => [Index, Unwritten, primitive_id, Instance],
            _ if is_local => [Index, PlaceInGroup, Instance, Instance],
            _ => [Index, Instance, primitive_id, Instance],
        };
        for (at, content) in layout.into_iter().enumerate().take(self.more as usize + 1) {
            let value = |lane: usize| match (vertices[lane].input, content) {
                (Input::Vertex { index, .. }, Index) => Some(index),
                (Input::Vertex { instance, .. }, Instance) => Some(instance),
                (Input::Vertex { .. }, PrimitiveId) => Some(vertices[lane].primitive),
                (Input::Vertex { .. }, PlaceInGroup) => Some((place + lane) as u32),
                (Input::Domain { point: [u, v], place, patch }, _) => Some([u, v, place, patch][at]),
                (Input::Emitted(offset), Index) => Some(offset),
                _ => None,
            };
            let filled = if vertices.is_empty() || value(0).is_none() { 0 } else { first_lanes(vertices.len()) };
            wave.fill_vgpr(self.first + at, filled, |lane| value(lane).unwrap_or_default())?;
        }
        Ok(())
    }
}
