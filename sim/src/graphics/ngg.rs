//! Primitive shaders (NGG): groups of waves that take vertices and primitives, and export both to the rasteriser.

use super::assembly::Assembler;
use super::batch::{Batch, BatchLimits, Reuse};
use super::geometry::{Invocation, fill_primitives, instance_count, invocations, merged_wave_info};
use super::launcher::{Launcher, MAX_STAGE_LANES, VertexVgprs, lds_bytes, share};
use super::pipeline::{Programs, export_state};
use super::setup::{Rasterizer, Vertex};
use crate::descriptor::field;
use crate::device::Device;
use crate::fault::{DeviceError, Fault, LaunchError};
use crate::format::Texel;
use crate::registers::draw as reg;
use crate::registers::program as pgm;
use crate::rings::{RingKind, Rings, Writers};
use crate::shader::Shader;
use crate::state::VertexState;
use crate::tracked_bytes::TrackedBytes;
use crate::wave::messages::Allocation;
use crate::wave::{Interface, POISON, Wave, first_lanes, lanes};
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::isa::ExportTarget;
use gcnc_machine::target::{Capabilities, Generation};
use smallvec::SmallVec;

/// The bit of an exported primitive that says that there is none.
const NULL_PRIMITIVE: u32 = 1 << 31;
/// So many lanes have each parameter side by side in the attribute ring.
const INTERLEAVED_LANES: usize = 32;
/// A wave's offset in the attribute ring has 15 bits, and counts in this unit.
const ATTRIBUTE_OFFSET_UNIT: u32 = 512;
const MAX_ATTRIBUTE_RING_BYTES: u64 = (ATTRIBUTE_OFFSET_UNIT as u64) << 15;
/// The bits of a group's number in the order of the draw.
const ORDERED_ID_MASK: u32 = 0xFFF;

pub(super) struct PrimitiveState {
    shader: Shader,
    /// The stage that faults name.
    stage: Stage,
    exports: VertexState,
    pub limits: BatchLimits,
    instances: u32,
    /// Whether each invocation of a primitive has a group to itself.
    splits_instances: bool,
    /// The lanes that are launched for each invocation.
    amplification: usize,
    max_vertices: usize,
    /// The vertices of an exported primitive.
    corners: usize,
    /// Whether v0 holds the primitive as it is exported.
    is_passthrough: bool,
    requests_allocation: bool,
    has_ordered_id: bool,
    item_dwords: u32,
    lds_bytes: usize,
    /// The size of the attribute ring, if parameters pass through it.
    attribute_ring_bytes: Option<u64>,
}

impl PrimitiveState {
    /// `stage` is the last one that it holds, and `corners` counts the vertices of the primitives that it gets.
    pub fn decode(programs: Programs<'_>, stage: Stage, corners: usize) -> Result<Self, LaunchError> {
        let (Programs { registers, memory }, shader) = (programs, programs.decode(HardwareStage::Ngg)?);
        let enables = |flag| registers.has(reg::VGT_SHADER_STAGES_EN, flag);
        let (register, fields) = match registers.is_at_least(Generation::Gfx11) {
            true => (reg::GE_CNTL, [reg::VERTS_PER_SUBGRP, reg::PRIMS_PER_SUBGRP]),
            false => (reg::VGT_GS_ONCHIP_CNTL, [reg::ES_VERTS_PER_SUBGRP, reg::GS_PRIMS_PER_SUBGRP]),
        };
        let [vertices, primitives] = fields.map(|field| registers.field(register, field) as usize);
        let keeps_provoking = registers.has(reg::VGT_PRIMITIVEID_EN, reg::NGG_DISABLE_PROVOK_REUSE);
        let limits = BatchLimits {
            vertices,
            primitives,
            may_overshoot: !registers.is_at_least(Generation::Gfx10_3),
            reuse: if keeps_provoking { Reuse::NotProvoking } else { Reuse::All },
        };
        let requests_allocation = !enables(reg::PRIMGEN_PASSTHRU_NO_MSG);
        let is_passthrough = if registers.is_at_least(Generation::Gfx12) {
            !requests_allocation
        } else {
            enables(reg::PRIMGEN_PASSTHRU_EN)
        };
        let has_ring = registers.target.has(Capabilities::ATTRIBUTE_RING);
        let ring = memory.ring_at(u64::from(registers.get(reg::SPI_ATTRIBUTE_RING_BASE)) * reg::ATTRIBUTE_RING_UNIT);
        let ring_units = u64::from(registers.field(reg::SPI_ATTRIBUTE_RING_SIZE, reg::MEM_SIZE)) + 1;
        let exported_corners = Assembler::of_output(registers)?.corners();

        let problem = if vertices == 0 || primitives == 0 {
            "a primitive shader's group has no room for a primitive"
        } else if is_passthrough && stage == Stage::Geometry {
            "primitives cannot pass through a geometry shader"
        } else if !is_passthrough && !requests_allocation {
            "PRIMGEN_PASSTHRU_NO_MSG needs PRIMGEN_PASSTHRU_EN"
        } else if stage != Stage::Geometry && exported_corners != corners {
            "VGT_GS_OUT_PRIM_TYPE does not suit the primitives that are drawn"
        } else if registers.nibble(reg::SPI_SHADER_IDX_FORMAT, 0) == 0 {
            "SPI_SHADER_IDX_FORMAT leaves no room for primitives"
        } else if has_ring && ring != Some((RingKind::Attributes, 0)) {
            "SPI_ATTRIBUTE_RING_BASE does not point to the attribute ring"
        } else {
            return Ok(Self {
                exports: export_state(registers)?,
                instances: if stage == Stage::Geometry { instance_count(registers) } else { 1 },
                splits_instances: registers.has(reg::VGT_GS_INSTANCE_CNT, reg::EN_MAX_VERT_OUT_PER_GS_INSTANCE),
                amplification: registers.field(reg::GE_NGG_SUBGRP_CNTL, reg::PRIM_AMP_FACTOR).max(1) as usize,
                max_vertices: registers.field(reg::GE_MAX_OUTPUT_PER_SUBGROUP, reg::MAX_VERT_OUT) as usize,
                corners: exported_corners,
                has_ordered_id: enables(reg::NGG_WAVE_ID_EN),
                item_dwords: registers.field(reg::VGT_ESGS_RING_ITEMSIZE, reg::ITEMSIZE),
                lds_bytes: lds_bytes(pgm::GS_LDS_SIZE.get(shader.resources.rsrc2), &shader)?,
                attribute_ring_bytes: has_ring
                    .then_some((ring_units * reg::ATTRIBUTE_RING_UNIT).min(MAX_ATTRIBUTE_RING_BYTES)),
                shader,
                stage,
                limits,
                is_passthrough,
                requests_allocation,
            });
        };
        Err(LaunchError::GraphicsState(problem))
    }

    fn is_gfx12(&self) -> bool {
        self.shader.target.generation >= Generation::Gfx12
    }

    /// How far apart the vertices lie in a packed primitive. The top bit of each is an edge flag.
    fn corner_bits(&self) -> u32 {
        if self.is_gfx12() { 9 } else { 10 }
    }

    fn pack(&self, corners: &[u16]) -> u32 {
        corners.iter().take(3).rfold(0, |packed, &corner| packed << self.corner_bits() | u32::from(corner))
    }

    fn fill_primitives(&self, wave: &mut Wave, own: &[Invocation<'_>], corners: usize) -> Result<(), LaunchError> {
        let lanes = first_lanes(own.len());
        if !self.is_gfx12() {
            fill_primitives(wave, &self.shader, own, corners, self.item_dwords)?;
            return wave
                .fill_vgpr(0, if self.is_passthrough { lanes } else { 0 }, |lane| self.pack(&own[lane].0.corners));
        }
        for vgpr in 0..=(pgm::GS_VGPR_COMP_CNT.get(self.shader.resources.rsrc1) as usize).min(2) {
            wave.fill_vgpr(vgpr, if vgpr == 2 && corners <= 3 { 0 } else { lanes }, |lane| match (vgpr, own[lane]) {
                (0, (primitive, instance)) => self.pack(&primitive.corners) | instance << 27,
                (1, (primitive, _)) => primitive.id,
                (_, (primitive, _)) => self.pack(&primitive.corners[3..]),
            })?;
        }
        Ok(())
    }
}

pub(super) struct PrimitiveStage<'a> {
    state: &'a PrimitiveState,
    launcher: Launcher<'a>,
    groups_run: u32,
}

impl<'a> PrimitiveStage<'a> {
    pub fn new(state: &'a PrimitiveState) -> Self {
        Self { state, launcher: Launcher::new(&state.shader, state.stage), groups_run: 0 }
    }

    pub fn run(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        rasterizer: &mut Rasterizer<'_>,
    ) -> Result<(), DeviceError> {
        let invocations = invocations(batch, self.state.instances);
        let in_group = if self.state.splits_instances { 1 } else { invocations.len() };
        invocations.chunks(in_group).try_for_each(|invocations| self.run_group(device, batch, invocations, rasterizer))
    }

    fn run_group(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        invocations: &[Invocation<'_>],
        rasterizer: &mut Rasterizer<'_>,
    ) -> Result<(), DeviceError> {
        let state = self.state;
        let ordered_id = state.has_ordered_id.then_some(self.groups_run & ORDERED_ID_MASK);
        self.groups_run = self.groups_run.wrapping_add(1);
        self.start_waves(device, batch, invocations, ordered_id)?;
        let &PrimitiveState { exports, requests_allocation, max_vertices, .. } = state;
        let interface = Interface::Primitive { exports, requests_allocation, max_vertices, ordered_id };
        let (waves, _) = self.launcher.run(device, TrackedBytes::new(state.lds_bytes), &interface)?;

        let passed_through = Allocation { vertices: batch.vertices.len(), primitives: invocations.len() };
        let allocation = waves[0].exports.messages.allocation.unwrap_or(passed_through);
        let output = GroupOutput { state, waves, rings: &device.rings, allocation };
        let (vertices, primitives) = output
            .collect(rasterizer.parameters_read())
            .map_err(|problem| DeviceError::Group { wave: waves[0].id, problem })?;
        if let Some(fault) = output.undefined_vertex(&primitives).filter(|_| !rasterizer.is_off()) {
            device.report_late(fault)?;
        }
        device.rings.release(RingKind::Attributes);
        primitives.iter().try_for_each(|ExportedPrimitive { corners, parameters }| {
            let corners: SmallVec<[_; 3]> = corners.iter().map(|&at| &vertices[at]).collect();
            rasterizer.draw(device, &corners, parameters)
        })
    }

    fn start_waves(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        invocations: &[Invocation<'_>],
        ordered_id: Option<u32>,
    ) -> Result<(), LaunchError> {
        let (state, shader, lanes) = (self.state, &self.state.shader, self.state.shader.lanes());
        let (rsrc2, waves) =
            (shader.resources.rsrc2, batch.vertices.len().max(invocations.len() * state.amplification).div_ceil(lanes));
        if waves * lanes > MAX_STAGE_LANES {
            return Err(LaunchError::GraphicsState("the registers let a primitive shader's group have over 256 lanes"));
        }
        let attribute_bytes =
            (waves * lanes * size_of::<Texel>() * usize::from(state.exports.parameter_exports)) as u64;
        let allocate = |size| device.rings.allocate(RingKind::Attributes, size, attribute_bytes, Writers::Group);
        let attribute_offset = state.attribute_ring_bytes.map(allocate).transpose()?;
        let attribute_offset = attribute_offset.map(|offset| POISON << 15 | (offset / ATTRIBUTE_OFFSET_UNIT));
        // With a geometry shader, both counts are of the lanes that may have a vertex to export.
        let [vertices, primitives] = match state.stage {
            Stage::Geometry => [invocations.len() * state.amplification; 2],
            _ => [batch.vertices.len(), invocations.len()],
        };
        let group_info = ordered_id.unwrap_or(POISON & ORDERED_ID_MASK) | (vertices << 12 | primitives << 22) as u32;
        let off_chip = (pgm::GS_OC_LDS_EN.get(rsrc2) != 0).then_some(batch.off_chip_offset);
        let first = if state.is_gfx12() { 3 } else { 5 };
        let vgprs = VertexVgprs { first, more: pgm::ES_VGPR_COMP_CNT.get(rsrc2), has_primitive_id: false };
        for place in 0..waves {
            let vertices = &batch.vertices[share(batch.vertices.len(), place, lanes)];
            let own = &invocations[share(invocations.len(), place, lanes)];
            let wave_info = merged_wave_info([vertices.len(), own.len()], place, waves);
            let wave = self.launcher.start_merged([Some(group_info), Some(wave_info), off_chip, attribute_offset])?;
            state.fill_primitives(wave, own, batch.primitives[0].corners.len())?;
            vgprs.fill(wave, shader, vertices, 0)?;
        }
        Ok(())
    }
}

struct ExportedPrimitive {
    /// Its places among the group's vertices.
    corners: SmallVec<[usize; 3]>,
    /// What its lane gave for the parameters that belong to primitives.
    parameters: Vec<Texel>,
}

/// What a group that has ended left for the rasteriser. Lane N of the group has vertex N and primitive N.
struct GroupOutput<'a> {
    state: &'a PrimitiveState,
    waves: &'a [Wave],
    rings: &'a Rings,
    allocation: Allocation,
}

impl GroupOutput<'_> {
    /// The two masks have a bit for each parameter that pixels read: of vertices, and of primitives.
    fn collect(&self, [of_vertices, of_primitives]: [u64; 2]) -> Result<(Vec<Vertex>, Vec<ExportedPrimitive>), String> {
        let (state, Allocation { vertices: vertex_count, primitives: primitive_count }) = (self.state, self.allocation);
        let positions = (0..state.exports.position_exports).map(ExportTarget::position);
        let expected = positions.map(|target| (target, "vertex", vertex_count));
        for (target, what, count) in expected.chain([(ExportTarget::PRIMITIVE, "primitive", primitive_count)]) {
            for at in 0..self.waves.len() * state.shader.lanes() {
                match self.exported(target, at) {
                    None if at < count => return Err(format!("{what} {at} of the {count} allocated is not exported")),
                    Some(_) if at >= count => {
                        return Err(format!("{what} {at} is exported, but {count} are allocated"));
                    }
                    _ => {}
                }
            }
        }

        let mut vertices = Vec::new();
        for at in 0..vertex_count {
            let (wave, lane) = self.lane(at);
            vertices.push(Vertex::exported(wave, lane, state.exports));
        }
        let (mut primitives, mut is_used) = (Vec::new(), vec![false; vertex_count]);
        for at in 0..primitive_count {
            let [packed, ..] = self.exported(ExportTarget::PRIMITIVE, at).unwrap_or_default();
            if packed & NULL_PRIMITIVE != 0 {
                continue;
            }
            let corner = |corner| field(packed, corner * state.corner_bits(), state.corner_bits() - 1) as usize;
            let corners: SmallVec<[_; 3]> = (0..state.corners as u32).map(corner).collect();
            for &vertex in &corners {
                let beyond = || format!("primitive {at} names vertex {vertex}, but {vertex_count} are allocated");
                if !std::mem::replace(is_used.get_mut(vertex).ok_or_else(beyond)?, true) {
                    vertices[vertex].parameters = self.parameters(vertex, of_vertices, "vertex")?;
                }
            }
            primitives
                .push(ExportedPrimitive { corners, parameters: self.parameters(at, of_primitives, "primitive")? });
        }
        Ok((vertices, primitives))
    }

    /// The fault of the first vertex that is both undefined and part of a primitive.
    fn undefined_vertex(&self, primitives: &[ExportedPrimitive]) -> Option<Fault> {
        primitives.iter().flat_map(|primitive| &primitive.corners).find_map(|&vertex| {
            let (wave, lane) = self.lane(vertex);
            let (_, fault) = wave.exports.doubts.iter().find(|(lanes, _)| lanes >> lane & 1 != 0)?;
            Some(Fault { lane: Some(lane as u32), ..fault.clone() })
        })
    }

    fn lane(&self, at: usize) -> (&Wave, usize) {
        (&self.waves[at / self.state.shader.lanes()], at % self.state.shader.lanes())
    }

    fn exported(&self, target: ExportTarget, at: usize) -> Option<Texel> {
        let (wave, lane) = self.lane(at);
        wave.exports.texel(target, lane)
    }

    /// The parameters of a lane. Those that are not `wanted` are 0.
    fn parameters(&self, at: usize, wanted: u64, what: &str) -> Result<Vec<Texel>, String> {
        let count = usize::from(self.state.exports.parameter_exports);
        let mut parameters = vec![[0; 4]; if wanted == 0 { 0 } else { count }];
        for number in lanes(wanted).filter(|&number| number < count) {
            if self.state.attribute_ring_bytes.is_none() {
                parameters[number] = self.exported(ExportTarget::parameter(number as u8), at).unwrap_or_default();
                continue;
            }
            let slot = (at / INTERLEAVED_LANES * count + number) * INTERLEAVED_LANES + at % INTERLEAVED_LANES;
            let stored = [0, 4, 8, 12].map(|byte| self.rings.stored_dword(RingKind::Attributes, slot * 16 + byte));
            if stored == [None; 4] {
                return Err(format!("parameter {number} of {what} {at} is never stored in the attribute ring"));
            }
            parameters[number] = stored.map(|dword| dword.unwrap_or(POISON));
        }
        Ok(parameters)
    }
}
