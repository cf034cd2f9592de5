//! The VS stage: a vertex, evaluation or copy shader whose exports go to the rasteriser, and its stream output.

use super::batch::{Batch, BatchLimits, Reuse};
use super::launcher::{Launcher, VertexVgprs};
use super::pipeline::{Programs, export_state};
use super::setup::{Rasterizer, Vertex};
use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::registers::draw::{self as reg, DrawRegisters, STREAMS};
use crate::registers::program as pgm;
use crate::shader::Shader;
use crate::state::VertexState;
use crate::tracked_bytes::TrackedBytes;
use crate::wave::{Interface, lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use smallvec::SmallVec;

/// Where transform feedback puts a stream's vertices.
#[derive(Clone, Copy, Default)]
struct Stream {
    is_captured: bool,
    /// A bit for each of its buffers.
    buffers: u64,
    /// How many vertices fit all of them.
    capacity: u32,
}

pub(super) struct VertexStageState {
    shader: Shader,
    /// The stage that faults name.
    stage: Stage,
    exports: VertexState,
    streams: [Stream; STREAMS],
    /// The dwords of a vertex in each buffer.
    strides: [u32; STREAMS],
}

impl VertexStageState {
    pub fn decode(programs: Programs<'_>, stage: Stage) -> Result<Self, LaunchError> {
        let registers = programs.registers;
        if registers.has(reg::VGT_STRMOUT_CONFIG, reg::RAST_STREAM) {
            return Err(LaunchError::Unsupported("rasterising a stream other than the first"));
        }
        let of_buffer = |first, buffer: usize| registers.nth(first, buffer as u32 * reg::STRMOUT_BUFFER_STRIDE / 4);
        let strides =
            std::array::from_fn(|buffer| reg::STRMOUT_STRIDE.get(of_buffer(reg::VGT_STRMOUT_VTX_STRIDE_0, buffer)));
        let stream = |stream: usize| {
            let buffers = registers.nibble(reg::VGT_STRMOUT_BUFFER_CONFIG, stream as u32).into();
            let room = |buffer| of_buffer(reg::VGT_STRMOUT_BUFFER_SIZE_0, buffer).checked_div(strides[buffer]);
            Stream {
                is_captured: registers.field(reg::VGT_STRMOUT_CONFIG, reg::STREAMOUT_EN) >> stream & 1 != 0,
                buffers,
                capacity: lanes(buffers).filter_map(room).min().unwrap_or(0),
            }
        };
        let exports = VertexState { has_primitive_id: has_primitive_id(registers), ..export_state(registers)? };
        Ok(Self {
            shader: programs.decode(HardwareStage::Vs)?,
            stage,
            exports,
            streams: std::array::from_fn(stream),
            strides,
        })
    }

    /// Whether anything takes the vertices of a stream.
    pub fn takes(&self, stream: usize) -> bool {
        stream == 0 || self.streams[stream].is_captured
    }

    pub fn limits(&self, stream: usize) -> BatchLimits {
        let reuse = match self.stage {
            _ if self.streams[stream].is_captured => Reuse::None,
            Stage::Vertex if self.exports.has_primitive_id => Reuse::NotProvoking,
            _ => Reuse::All,
        };
        BatchLimits { vertices: self.shader.lanes(), primitives: 4 * self.shader.lanes(), may_overshoot: false, reuse }
    }
}

fn has_primitive_id(registers: DrawRegisters<'_>) -> bool {
    registers.has(reg::VGT_PRIMITIVEID_EN, reg::PRIMITIVEID_EN)
        && registers.field(reg::VGT_GS_MODE, reg::GS_MODE) == reg::GS_SCENARIO_A
}

pub(super) struct VertexStage<'a> {
    state: &'a VertexStageState,
    launcher: Launcher<'a>,
    /// How many vertices of each stream have been captured.
    captured: [u32; STREAMS],
}

impl<'a> VertexStage<'a> {
    pub fn new(state: &'a VertexStageState) -> Self {
        Self { state, launcher: Launcher::new(&state.shader, state.stage), captured: [0; STREAMS] }
    }

    /// Runs one wave.
    pub fn run(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        stream: usize,
        rasterizer: &mut Rasterizer<'_>,
    ) -> Result<(), DeviceError> {
        let VertexStageState { shader, exports, .. } = self.state;
        let system_sgprs = self.system_sgprs(batch, stream);
        let wave = self.launcher.start(&system_sgprs, batch.vertices.len())?;
        let more = pgm::VGPR_COMP_CNT.get(shader.resources.rsrc1);
        VertexVgprs { first: 0, more, has_primitive_id: exports.has_primitive_id }.fill(
            wave,
            shader,
            &batch.vertices,
            0,
        )?;
        let interface = if stream == 0 { Interface::Vertex(*exports) } else { Interface::Feeder };
        let wave = &self.launcher.run(device, TrackedBytes::new(0), &interface)?.0[0];
        if stream != 0 || rasterizer.is_off() {
            return Ok(());
        }
        let vertices: Vec<Vertex> =
            (0..batch.vertices.len()).map(|lane| Vertex::exported(wave, lane, *exports)).collect();
        batch.primitives.iter().try_for_each(|primitive| {
            let corners: SmallVec<[_; 3]> = primitive.corners.iter().map(|&at| &vertices[usize::from(at)]).collect();
            rasterizer.draw(device, &corners, &[])
        })
    }

    /// Also sets room aside in the stream's buffers for the whole primitives that fit.
    fn system_sgprs(&mut self, batch: &Batch, number: usize) -> Vec<u32> {
        let (rsrc2, stream, before) =
            (self.state.shader.resources.rsrc2, self.state.streams[number], self.captured[number]);
        let corners = batch.primitives[0].corners.len() as u32;
        let fitting = (stream.capacity - before).min(batch.vertices.len() as u32) / corners * corners;
        let count = if stream.is_captured { fitting } else { 0 };
        self.captured[number] += count;

        let (captures, is_off_chip) = (pgm::SO_EN.get(rsrc2) != 0, pgm::OC_LDS_EN.get(rsrc2) != 0);
        let mut sgprs = Vec::new();
        sgprs.extend((captures || is_off_chip).then_some(count << 16 | (number as u32) << 24));
        // A vertex goes to the offset plus the index times the stride. Both get a share, so that code must heed both.
        let in_offset = before / 2;
        sgprs.extend(captures.then_some(before - in_offset));
        let offset = |buffer: usize| in_offset * self.state.strides[buffer] * (stream.buffers >> buffer & 1) as u32;
        sgprs.extend(lanes(pgm::SO_BASE_EN.get(rsrc2).into()).map(offset));
        sgprs.extend(is_off_chip.then_some(batch.off_chip_offset));
        sgprs
    }
}
