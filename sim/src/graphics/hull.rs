//! Runs the vertex and control shaders of groups of patches, and tessellates the patches by the factors that they store.

use super::Shading;
use super::batch::{BatchVertex, Input};
use super::launcher::{Launcher, MAX_STAGE_LANES, VertexVgprs, lds_bytes, share};
use super::pipeline::Programs;
use super::tessellator::{Tessellator, coordinate_bits};
use crate::device::Device;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::registers::draw::{self as reg, MovedFields};
use crate::registers::{BaseRegisters, program as pgm};
use crate::rings::{RingKind, Writers};
use crate::shader::Shader;
use crate::tracked_bytes::TrackedBytes;
use crate::wave::{Interface, POISON, Wave, first_lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::target::{Errata, Generation};
use std::ops::Range;

const MAX_CONTROL_POINTS: usize = 32;
/// What a group stores before its factors, up to gfx8.
const CONTROL_WORD: u32 = 0x8000_0000;
/// An off-chip buffer, unless OFFCHIP_GRANULARITY halves it.
const OFF_CHIP_BYTES: u64 = 32 << 10;

pub(super) struct HullState {
    /// The vertex shader, unless it is merged into `hull`.
    local: Option<Shader>,
    hull: Shader,
    pub input_points: usize,
    output_points: usize,
    patches_per_group: usize,
    lds_bytes: usize,
    pub tessellator: Tessellator,
    factor_ring_bytes: u64,
    off_chip_bytes: u64,
    off_chip_buffers: u64,
}

impl HullState {
    pub fn decode(programs: Programs<'_>) -> Result<Self, LaunchError> {
        let Programs { registers, memory } = programs;
        let (local, hull) = match registers.is_at_least(Generation::Gfx9) {
            true => (None, programs.decode(HardwareStage::LsHs)?),
            false => (Some(programs.decode(HardwareStage::Ls)?), programs.decode(HardwareStage::Hs)?),
        };
        let granules = match &local {
            Some(local) => pgm::LS_LDS_SIZE.get(local.resources.rsrc2),
            None if registers.is_at_least(Generation::Gfx10) => pgm::HS_LDS_SIZE_GFX10.get(hull.resources.rsrc2),
            None => pgm::HS_LDS_SIZE_GFX9.get(hull.resources.rsrc2),
        };
        let config = |field| registers.field(reg::VGT_LS_HS_CONFIG, field) as usize;
        let input_points = match registers.is_at_least(Generation::Gfx12) {
            true => registers.field(reg::VGT_PRIMITIVE_TYPE, reg::NUM_INPUT_CP) as usize,
            false => config(reg::HS_NUM_INPUT_CP),
        };
        let (output_points, patches_per_group) = (config(reg::HS_NUM_OUTPUT_CP), config(reg::NUM_PATCHES));
        let lanes = patches_per_group * input_points.max(output_points);
        let factor_ring = memory.ring_at(registers.all.base(BaseRegisters::of_factors(registers.target)));
        let problem = if [input_points, output_points].iter().any(|it| !(1..=MAX_CONTROL_POINTS).contains(it)) {
            "a patch's control points are not within 1 to 32"
        } else if !(1..=MAX_STAGE_LANES).contains(&lanes) {
            "the control points of a group of patches are not within 1 to 256"
        } else if registers.target.generation == Generation::Gfx6 && lanes > hull.lanes() {
            "on this chip, a group of patches must fit one wave"
        } else if local.is_some() && pgm::HS_TG_SIZE_EN.get(hull.resources.rsrc2) != 0 {
            return Err(LaunchError::Unsupported("TG_SIZE_EN in a control shader"));
        } else if factor_ring != Some((RingKind::Factors, 0)) {
            "VGT_TF_MEMORY_BASE does not point to the ring of tessellation factors"
        } else {
            let fields = MovedFields::of(registers.target);
            let off_chip = |field| registers.field(reg::VGT_HS_OFFCHIP_PARAM, field);
            return Ok(Self {
                lds_bytes: lds_bytes(granules, &hull)?,
                tessellator: Tessellator::decode(registers)?,
                factor_ring_bytes: 4 * u64::from(registers.field(reg::VGT_TF_RING_SIZE, reg::TF_RING_DWORDS)),
                off_chip_bytes: OFF_CHIP_BYTES >> off_chip(fields.offchip_granularity),
                // From gfx8 on the field has one less.
                off_chip_buffers: u64::from(off_chip(fields.offchip_buffering))
                    + u64::from(registers.is_at_least(Generation::Gfx8)),
                local,
                hull,
                input_points,
                output_points,
                patches_per_group,
            });
        };
        Err(LaunchError::GraphicsState(problem))
    }

    /// Where a group's factors start in its part of the ring.
    fn first_factor(&self) -> usize {
        if self.local.is_some() { size_of_val(&CONTROL_WORD) } else { 0 }
    }

    /// Gives a wave these of the `patches`' output control points.
    fn fill_control_points(&self, wave: &mut Wave, patches: &[u32], points: Range<usize>) -> Result<(), LaunchError> {
        let (lanes, patch) = (first_lanes(points.len()), |lane| (points.start + lane) / self.output_points);
        wave.fill_vgpr(0, lanes, |lane| patches[patch(lane)])?;
        wave.fill_vgpr(1, lanes, |lane| (patch(lane) | ((points.start + lane) % self.output_points) << 8) as u32)
    }
}

pub(super) struct HullStage<'a> {
    state: &'a HullState,
    local: Option<Launcher<'a>>,
    hull: Launcher<'a>,
    /// The next group: each patch's id, and all their vertices.
    patches: Vec<u32>,
    vertices: Vec<BatchVertex>,
}

impl<'a> HullStage<'a> {
    pub fn new(state: &'a HullState) -> Self {
        Self {
            state,
            local: state.local.as_ref().map(|shader| Launcher::new(shader, Stage::Vertex)),
            hull: Launcher::new(&state.hull, Stage::TessControl),
            patches: Vec::new(),
            vertices: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        device: &mut Device<'_>,
        id: u32,
        vertices: &[Input],
        shading: &mut Shading<'_>,
    ) -> Result<(), DeviceError> {
        self.patches.push(id);
        self.vertices.extend(vertices.iter().map(|&input| BatchVertex { input, primitive: id }));
        if self.patches.len() == self.state.patches_per_group { self.flush(device, shading) } else { Ok(()) }
    }

    /// Runs the patches that have gathered, and all that is made of them, before their parts of the rings are freed.
    pub fn flush(&mut self, device: &mut Device<'_>, shading: &mut Shading<'_>) -> Result<(), DeviceError> {
        if self.patches.is_empty() {
            return Ok(());
        }
        let HullState { tessellator, off_chip_bytes, off_chip_buffers, factor_ring_bytes, .. } = *self.state;
        let factor_bytes = self.state.first_factor() + 4 * tessellator.factor_count() * self.patches.len();
        let rings = &mut device.rings;
        let factor_offset =
            rings.allocate(RingKind::Factors, factor_ring_bytes, factor_bytes as u64, Writers::Group)?;
        let off_chip_offset =
            rings.allocate(RingKind::OffChip, off_chip_bytes * off_chip_buffers, off_chip_bytes, Writers::Group)?;
        let factors = self.run(device, factor_offset, off_chip_offset)?;
        device.rings.release(RingKind::Factors);
        device.rings.finish_writing(RingKind::OffChip);

        shading.batcher.batch.off_chip_offset = off_chip_offset;
        let mut inputs = Vec::new();
        for ((place, &patch), factors) in (0..).zip(&self.patches).zip(factors.chunks(tessellator.factor_count())) {
            let mesh = tessellator.tessellate(factors);
            for corners in mesh.corners.chunks(tessellator.corners()) {
                let input = |&at: &usize| Input::Domain { point: mesh.points[at].map(coordinate_bits), place, patch };
                inputs.clear();
                inputs.extend(corners.iter().map(input));
                shading.add(device, patch, &inputs)?;
            }
        }
        shading.flush(device)?;
        device.rings.release(RingKind::OffChip);
        self.patches.clear();
        self.vertices.clear();
        Ok(())
    }

    /// Runs the group's waves, and returns the factors of all its patches.
    fn run(&mut self, device: &mut Device<'_>, factors: u32, off_chip: u32) -> Result<Vec<f32>, DeviceError> {
        let (state, lanes) = (self.state, self.state.hull.lanes());
        let (vertices, points) = (self.vertices.len(), self.patches.len() * state.output_points);
        let mut lds = TrackedBytes::new(state.lds_bytes);
        if let Some((local, shader)) = self.local.as_mut().zip(state.local.as_ref()) {
            let more = pgm::VGPR_COMP_CNT.get(shader.resources.rsrc1);
            for (first, vertices) in (0..).step_by(lanes).zip(self.vertices.chunks(lanes)) {
                let wave = local.start(&[], vertices.len())?;
                VertexVgprs { first: 0, more, has_primitive_id: false }.fill(wave, shader, vertices, first)?;
            }
            lds = local.run(device, lds, &Interface::Feeder)?.1;
            let is_off_chip = pgm::OC_LDS_EN.get(state.hull.resources.rsrc2) != 0;
            for place in 0..points.div_ceil(lanes) {
                let own = share(points, place, lanes);
                let wave = self.hull.start(&[off_chip, factors][usize::from(!is_off_chip)..], own.len())?;
                state.fill_control_points(wave, &self.patches, own)?;
            }
        } else {
            let (target, more) = (state.hull.target, pgm::LS_VGPR_COMP_CNT.get(state.hull.resources.rsrc1));
            for place in 0..vertices.max(points).div_ceil(lanes) {
                let (own_vertices, own_points) = (share(vertices, place, lanes), share(points, place, lanes));
                // Only the two counts are specified, and from gfx11 on the low bits of the wave's number.
                let counts = POISON << 16 | (own_points.len() << 8 | own_vertices.len()) as u32;
                let number = (target.generation >= Generation::Gfx11).then_some(POISON << 3 | place as u32);
                let wave = self.hull.start_merged([Some(off_chip), Some(counts), Some(factors), number])?;
                let first = if own_points.is_empty() && target.has(Errata::LS_VGPR_INIT) { 0 } else { 2 };
                state.fill_control_points(wave, &self.patches, own_points)?;
                let vgprs = VertexVgprs { first, more, has_primitive_id: false };
                vgprs.fill(wave, &state.hull, &self.vertices[own_vertices], place * lanes)?;
            }
        }
        let first_wave = &self.hull.run(device, lds, &Interface::Hull)?.0[0];
        let count = self.patches.len() * state.tessellator.factor_count();
        match (first_wave.exports.messages.common_factor, first_wave.id) {
            (Some(factor), _) => Ok(vec![factor; count]),
            (None, wave) => self.stored_factors(device, wave, count),
        }
    }

    fn stored_factors(&self, device: &Device<'_>, wave: WaveId, count: usize) -> Result<Vec<f32>, DeviceError> {
        let (first, each) = (self.state.first_factor(), self.state.tessellator.factor_count());
        let stored = |offset| device.rings.stored_dword(RingKind::Factors, offset);
        if first != 0 && stored(0) != Some(CONTROL_WORD) {
            let problem = format!("the factors do not follow the control word {CONTROL_WORD:#x}");
            return Err(DeviceError::Group { wave, problem });
        }
        let factor = |at: usize| {
            stored(first + 4 * at).map(f32::from_bits).ok_or_else(|| DeviceError::Group {
                wave,
                problem: format!("factor {} of patch {} is never stored", at % each, at / each),
            })
        };
        (0..count).map(factor).collect()
    }
}
