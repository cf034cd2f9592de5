//! The ES and GS stages, apart or merged. The VS stage then copies what the geometry shader has emitted.

use super::assembly::Assembler;
use super::batch::{Batch, BatchLimits, BatchPrimitive, Batcher, Input, Reuse};
use super::launcher::{Launcher, MAX_STAGE_LANES, VertexVgprs, lds_bytes, share};
use super::pipeline::Programs;
use super::setup::Rasterizer;
use super::vertex::{VertexStage, VertexStageState};
use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::registers::draw::{self as reg, DrawRegisters, STREAMS};
use crate::registers::program as pgm;
use crate::rings::{RingKind, Writers};
use crate::shader::Shader;
use crate::tracked_bytes::TrackedBytes;
use crate::wave::messages::{GeometryMessage, geometry_wave_id};
use crate::wave::{Interface, LANES, Wave, first_lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::target::Generation;
use smallvec::SmallVec;

/// The most vertices of a primitive that a geometry shader gets.
pub(super) const MAX_CORNERS: usize = 6;
/// So many lanes have each dword side by side in the ring from GS to VS.
const INTERLEAVED_LANES: u32 = 16;

/// One run of a geometry shader: its primitive, and which of that one's invocations it is.
pub(super) type Invocation<'a> = (&'a BatchPrimitive, u32);

/// How many invocations each primitive has.
pub(super) fn instance_count(registers: DrawRegisters<'_>) -> u32 {
    let field = |field| registers.field(reg::VGT_GS_INSTANCE_CNT, field);
    (field(reg::GS_INSTANCE_ENABLE) * field(reg::GS_INSTANCE_CNT)).max(1)
}

pub(super) fn invocations(batch: &Batch, instances: u32) -> Vec<Invocation<'_>> {
    batch.primitives.iter().flat_map(|primitive| (0..instances).map(move |instance| (primitive, instance))).collect()
}

/// Fills v0 to v4 of a merged geometry wave, up to gfx11. A vertex is named by its place times `item_dwords`.
pub(super) fn fill_primitives(
    wave: &mut Wave,
    shader: &Shader,
    own: &[Invocation<'_>],
    corners: usize,
    item_dwords: u32,
) -> Result<(), LaunchError> {
    // With a fifth vertex, all are filled whatever the field says.
    let last = if corners > 4 { 4 } else { pgm::GS_VGPR_COMP_CNT.get(shader.resources.rsrc1) as usize };
    for vgpr in 0..=last {
        let pair = [0, 1, 0, 0, 2][vgpr];
        let filled = if 2 * pair < corners { first_lanes(own.len()) } else { 0 };
        wave.fill_vgpr(vgpr, filled, |lane| {
            let (primitive, instance) = own[lane];
            let offset = |corner| primitive.corners.get(corner).map_or(0, |&at| (u32::from(at) * item_dwords) & 0xFFFF);
            match vgpr {
                2 => primitive.id,
                3 => instance,
                _ => offset(2 * pair) | offset(2 * pair + 1) << 16,
            }
        })?;
    }
    Ok(())
}

/// Where a stream lies in a wave's part of the ring from GS to VS, in dwords for each lane.
#[derive(Clone, Copy)]
struct StreamLayout {
    offset: u32,
    size: u32,
}

pub(super) struct GeometryState {
    /// The stage before, unless it is merged into `geometry`.
    export: Option<Shader>,
    first_stage: Stage,
    geometry: Shader,
    copy: VertexStageState,
    pub limits: BatchLimits,
    instances: u32,
    max_vertices: u32,
    output: Assembler,
    lds_bytes: usize,
    /// The dwords that one lane has in each ring.
    es_item_dwords: u32,
    gs_item_dwords: u32,
    streams: [StreamLayout; STREAMS],
    es_ring_bytes: u64,
    gs_ring_bytes: u64,
}

impl GeometryState {
    /// `first_stage` is the one that ES runs.
    pub fn decode(programs: Programs<'_>, first_stage: Stage) -> Result<Self, LaunchError> {
        let (registers, instances) = (programs.registers, instance_count(programs.registers));
        let on_chip = |field| registers.field(reg::VGT_GS_ONCHIP_CNTL, field) as usize;
        let (export, geometry, vertices, primitives) = if registers.is_at_least(Generation::Gfx9) {
            let primitives =
                on_chip(reg::GS_PRIMS_PER_SUBGRP).min(on_chip(reg::GS_INST_PRIMS_IN_SUBGRP) / instances as usize);
            (None, programs.decode(HardwareStage::EsGs)?, on_chip(reg::ES_VERTS_PER_SUBGRP), primitives)
        } else {
            let (export, geometry) = (programs.decode(HardwareStage::Es)?, programs.decode(HardwareStage::Gs)?);
            (Some(export), geometry, MAX_CORNERS * LANES, (LANES / instances as usize).max(1))
        };
        let max_vertices = registers.field(reg::VGT_GS_MAX_VERT_OUT, reg::MAX_VERT_OUT);
        let dwords = |first, index: usize| reg::ITEMSIZE.get(registers.nth(first, index as u32));
        let streams: [_; STREAMS] = std::array::from_fn(|stream| StreamLayout {
            offset: stream.checked_sub(1).map_or(0, |index| dwords(reg::VGT_GSVS_RING_OFFSET_1, index)),
            size: dwords(reg::VGT_GS_VERT_ITEMSIZE, stream) * max_vertices,
        });
        let gs_item_dwords = dwords(reg::VGT_GSVS_RING_ITEMSIZE, 0);
        let ends = streams[1..].iter().map(|next| next.offset).chain([gs_item_dwords]);

        let problem = if registers.field(reg::VGT_GS_MODE, reg::GS_MODE) != reg::GS_SCENARIO_G {
            "VGT_GS_MODE does not enable the geometry shader"
        } else if max_vertices > 1024 >> registers.field(reg::VGT_GS_MODE, reg::CUT_MODE) {
            "CUT_MODE is for fewer vertices than VGT_GS_MAX_VERT_OUT"
        } else if streams.iter().zip(ends).any(|(stream, end)| stream.offset + stream.size > end) {
            "a stream's vertices do not fit between its VGT_GSVS_RING_OFFSET and the next"
        } else if vertices == 0 || primitives == 0 {
            "VGT_GS_ONCHIP_CNTL leaves no room for a primitive"
        } else if geometry.lanes() != LANES {
            "a geometry shader with a copy shader has waves of 64"
        } else {
            let granules = if export.is_some() { 0 } else { pgm::GS_LDS_SIZE.get(geometry.resources.rsrc2) };
            return Ok(Self {
                copy: VertexStageState::decode(programs, Stage::Geometry)?,
                limits: BatchLimits { vertices, primitives, may_overshoot: export.is_none(), reuse: Reuse::All },
                output: Assembler::of_output(registers)?,
                lds_bytes: lds_bytes(granules, &geometry)?,
                es_item_dwords: dwords(reg::VGT_ESGS_RING_ITEMSIZE, 0),
                es_ring_bytes: u64::from(registers.get(reg::VGT_ESGS_RING_SIZE)) * reg::RING_SIZE_UNIT,
                gs_ring_bytes: u64::from(registers.get(reg::VGT_GSVS_RING_SIZE)) * reg::RING_SIZE_UNIT,
                export,
                first_stage,
                geometry,
                instances,
                max_vertices,
                gs_item_dwords,
                streams,
            });
        };
        Err(LaunchError::GraphicsState(problem))
    }
}

pub(super) struct GeometryStage<'a> {
    state: &'a GeometryState,
    export: Option<Launcher<'a>>,
    geometry: Launcher<'a>,
    copy: VertexStage<'a>,
}

/// Takes a part of a ring in which each of the next `waves` of `launcher` has `item_dwords` a lane. Returns their offsets.
fn allocate(
    device: &mut Device<'_>,
    (ring, ring_bytes): (RingKind, u64),
    launcher: &Launcher<'_>,
    waves: usize,
    item_dwords: u32,
) -> Result<Vec<u32>, LaunchError> {
    let bytes = 4 * item_dwords * LANES as u32;
    let writers = Writers::EachWave { first: launcher.next_wave, bytes: bytes.into() };
    let start = device.rings.allocate(ring, ring_bytes, waves as u64 * u64::from(bytes), writers)?;
    Ok((0..waves as u32).map(|place| start + place * bytes).collect())
}

impl<'a> GeometryStage<'a> {
    pub fn new(state: &'a GeometryState) -> Self {
        Self {
            state,
            export: state.export.as_ref().map(|shader| Launcher::new(shader, state.first_stage)),
            geometry: Launcher::new(&state.geometry, Stage::Geometry),
            copy: VertexStage::new(&state.copy),
        }
    }

    pub fn run(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        rasterizer: &mut Rasterizer<'_>,
    ) -> Result<(), DeviceError> {
        let (state, invocations) = (self.state, invocations(batch, self.state.instances));
        let es_offsets = self.run_export_stage(device, batch)?;
        let ring = (RingKind::GsVs, state.gs_ring_bytes);
        let offsets = allocate(device, ring, &self.geometry, invocations.len().div_ceil(LANES), state.gs_item_dwords)?;
        match &es_offsets {
            Some(es_offsets) => self.start_waves(&invocations, es_offsets, &offsets)?,
            None => self.start_merged_waves(batch, &invocations, &offsets)?,
        }
        let interface = Interface::Geometry { invocations: invocations.len(), max_vertices: state.max_vertices };
        let (waves, _) = self.geometry.run(device, TrackedBytes::new(state.lds_bytes), &interface)?;
        device.rings.release(RingKind::EsGs);
        device.rings.finish_writing(RingKind::GsVs);

        for stream in (0..STREAMS).filter(|&stream| state.copy.takes(stream)) {
            let (mut batcher, StreamLayout { offset, size }) =
                (Batcher::new(state.copy.limits(stream)), state.streams[stream]);
            let mut run = |batch: &Batch| self.copy.run(device, batch, stream, rasterizer);
            for (place, lane) in (0..invocations.len()).map(|at| (at / LANES, (at % LANES) as u32)) {
                let first = offsets[place] / 4
                    + offset * LANES as u32
                    + lane / INTERLEAVED_LANES * INTERLEAVED_LANES * size
                    + lane % INTERLEAVED_LANES;
                let strips = strips(&waves[place].exports.messages.geometry, stream, lane);
                for corners in strips.into_iter().flat_map(|strip| state.output.primitives(strip)) {
                    let inputs: SmallVec<[_; 3]> =
                        corners.iter().map(|vertex| Input::Emitted(first + vertex * INTERLEAVED_LANES)).collect();
                    batcher.add(0, &inputs, &mut run)?;
                }
            }
            batcher.flush(&mut run)?;
        }
        device.rings.release(RingKind::GsVs);
        Ok(())
    }

    /// Runs ES, if it is a stage of its own, and returns where each of its waves has written.
    fn run_export_stage(&mut self, device: &mut Device<'_>, batch: &Batch) -> Result<Option<Vec<u32>>, DeviceError> {
        let Some((export, shader)) = self.export.as_mut().zip(self.state.export.as_ref()) else { return Ok(None) };
        let (ring, waves) = ((RingKind::EsGs, self.state.es_ring_bytes), batch.vertices.len().div_ceil(LANES));
        let offsets = allocate(device, ring, export, waves, self.state.es_item_dwords)?;
        let more = pgm::VGPR_COMP_CNT.get(shader.resources.rsrc1);
        let is_off_chip = pgm::OC_LDS_EN.get(shader.resources.rsrc2) != 0;
        for (vertices, &offset) in batch.vertices.chunks(LANES).zip(&offsets) {
            let sgprs = [batch.off_chip_offset, is_off_chip.into(), offset];
            let wave = export.start(&sgprs[if is_off_chip { 0 } else { 2 }..], vertices.len())?;
            VertexVgprs { first: 0, more, has_primitive_id: false }.fill(wave, shader, vertices, 0)?;
            export.run(device, TrackedBytes::new(0), &Interface::Feeder)?;
        }
        device.rings.finish_writing(RingKind::EsGs);
        Ok(Some(offsets))
    }

    fn start_waves(
        &mut self,
        invocations: &[Invocation<'_>],
        es_offsets: &[u32],
        offsets: &[u32],
    ) -> Result<(), LaunchError> {
        for (own, &offset) in invocations.chunks(LANES).zip(offsets) {
            let wave = self.geometry.start(&[offset, geometry_wave_id(self.geometry.next_wave)], own.len())?;
            let lanes = first_lanes(own.len());
            for (corner, vgpr) in [0, 1, 3, 4, 5, 6].into_iter().enumerate().take(own[0].0.corners.len()) {
                wave.fill_vgpr(vgpr, lanes, |lane| {
                    let vertex = usize::from(own[lane].0.corners[corner]);
                    es_offsets[vertex / LANES] / 4 + (vertex % LANES) as u32
                })?;
            }
            wave.fill_vgpr(2, lanes, |lane| own[lane].0.id)?;
            wave.fill_vgpr(7, lanes, |lane| own[lane].1)?;
        }
        Ok(())
    }

    fn start_merged_waves(
        &mut self,
        batch: &Batch,
        invocations: &[Invocation<'_>],
        offsets: &[u32],
    ) -> Result<(), LaunchError> {
        let (shader, lanes) = (&self.state.geometry, batch.vertices.len().max(invocations.len()));
        if lanes > MAX_STAGE_LANES {
            return Err(LaunchError::GraphicsState("VGT_GS_ONCHIP_CNTL lets a group have over 256 lanes"));
        }
        let (rsrc2, waves) = (shader.resources.rsrc2, lanes.div_ceil(LANES));
        let off_chip = (pgm::GS_OC_LDS_EN.get(rsrc2) != 0).then_some(batch.off_chip_offset);
        let vgprs = VertexVgprs { first: 5, more: pgm::ES_VGPR_COMP_CNT.get(rsrc2), has_primitive_id: false };
        for place in 0..waves {
            let vertices = &batch.vertices[share(batch.vertices.len(), place, LANES)];
            let own = &invocations[share(invocations.len(), place, LANES)];
            let info = merged_wave_info([vertices.len(), own.len()], place, waves)
                | geometry_wave_id(self.geometry.next_wave) << 16;
            let wave = self.geometry.start_merged([offsets.get(place).copied(), Some(info), off_chip, None])?;
            fill_primitives(wave, shader, own, batch.primitives[0].corners.len(), self.state.es_item_dwords)?;
            vgprs.fill(wave, shader, vertices, 0)?;
        }
        Ok(())
    }
}

/// s3 of a merged geometry wave: its vertices and its primitives, its place in its group, and the group's waves.
pub(super) fn merged_wave_info([vertices, primitives]: [usize; 2], place: usize, waves: usize) -> u32 {
    (vertices | primitives << 8 | place << 24 | waves << 28) as u32
}

/// The numbers of the vertices in each strip that a lane has emitted to a stream.
fn strips(messages: &[GeometryMessage], stream: usize, lane: u32) -> Vec<std::ops::Range<u32>> {
    let (mut strips, mut strip) = (Vec::new(), 0..0);
    for message in messages.iter().filter(|message| message.stream == stream && message.lanes >> lane & 1 != 0) {
        strip.end += u32::from(message.emits);
        if message.cuts && !strip.is_empty() {
            strips.push(strip.clone());
            strip.start = strip.end;
        }
    }
    strips.push(strip);
    strips
}
