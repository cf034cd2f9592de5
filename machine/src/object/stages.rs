//! Turns the set-up of tessellation, geometry and transform feedback into each chip's registers.

use super::registers::{self as reg, RegisterField};
use crate::info::{FeedbackBuffer, HardwareStage};
use crate::target::{Generation, Target, WaveSize};

/// Byte addresses and values. An address may come more than once, each time with some of its bits.
pub type RegisterList = Vec<(u32, u32)>;

/// What makes the vertices of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexSource {
    /// A vertex shader.
    Vertex,
    /// An evaluation shader.
    Evaluation,
    /// A geometry shader's output.
    Copy,
}

/// The primitives that a stage gives, by the hardware's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PrimitiveClass {
    Points,
    Lines,
    Triangles,
}

impl PrimitiveClass {
    /// How many vertices each has.
    pub fn vertices(self) -> u32 {
        self as u32 + 1
    }
}

/// Chooses a register's address by the generation from which on it has moved.
pub(super) fn moved(target: Target, before: u32, since: Generation, after: u32) -> u32 {
    if target.generation < since { before } else { after }
}

pub(super) fn shader_stages_en(target: Target) -> u32 {
    moved(target, reg::VGT_SHADER_STAGES_EN, Generation::Gfx12, reg::VGT_SHADER_STAGES_EN_GFX12)
}

/// The bits of VGT_SHADER_STAGES_EN that make a program run.
pub fn enable(list: &mut RegisterList, target: Target, stage: HardwareStage, source: VertexSource) {
    let (generation, is_wave32) = (target.generation, u32::from(target.wave() == WaveSize::Wave32));
    // gfx12 works out from HS_EN and GS_EN what runs.
    let until_gfx12 = |bits| if generation < Generation::Gfx12 { bits } else { 0 };
    let es = until_gfx12(reg::ES_EN.put(if source == VertexSource::Evaluation { 1 } else { 2 }));
    let hs = reg::HS_EN.put(1) | until_gfx12(reg::DYNAMIC_HS.put((generation != Generation::Gfx9).into()));
    let bits = match stage {
        HardwareStage::Ls => reg::LS_EN.put(1),
        HardwareStage::Hs => hs,
        HardwareStage::LsHs => until_gfx12(reg::LS_EN.put(1)) | hs | reg::HS_W32_EN.put(is_wave32),
        HardwareStage::Es | HardwareStage::EsGs => es,
        HardwareStage::Ngg => es | until_gfx12(reg::PRIMGEN_EN.put(1)) | reg::GS_W32_EN.put(is_wave32),
        HardwareStage::Vs => reg::VS_EN.put(source as u32) | reg::VS_W32_EN.put(is_wave32),
        HardwareStage::Gs | HardwareStage::Ps | HardwareStage::Cs => 0,
    };
    let groups = until_gfx12(reg::MAX_PRIMGRP_IN_WAVE.put(if generation >= Generation::Gfx9 { 2 } else { 0 }));
    list.push((shader_stages_en(target), bits | groups));
}

/// The bits of PGM_RSRC1 and PGM_RSRC2 for a program's LDS, and for the order of its memory accesses.
pub fn rsrc(target: Target, stage: HardwareStage, lds_bytes: u32) -> [u32; 2] {
    let granules = lds_bytes.div_ceil(target.limits.lds_granule);
    let has_order_bit = u32::from((Generation::Gfx10..Generation::Gfx12).contains(&target.generation));
    match stage {
        HardwareStage::Ls => [0, reg::LS_LDS_SIZE.put(granules)],
        HardwareStage::LsHs if target.generation == Generation::Gfx9 => [0, reg::HS_LDS_SIZE_GFX9.put(granules)],
        HardwareStage::LsHs => [reg::HS_MEM_ORDERED.put(has_order_bit), reg::HS_LDS_SIZE.put(granules)],
        HardwareStage::EsGs | HardwareStage::Ngg => {
            [reg::GS_MEM_ORDERED.put(has_order_bit), reg::GS_LDS_SIZE.put(granules)]
        }
        _ => [0, 0],
    }
}

pub(super) fn primitive_id_enable(target: Target) -> u32 {
    moved(target, reg::VGT_PRIMITIVEID_EN, Generation::Gfx12, reg::VGT_PRIMITIVEID_EN_GFX12)
}

/// Makes the hardware give the primitive's number to the stage that passes it on to pixels.
pub fn pass_primitive_id(list: &mut RegisterList, target: Target, stage: HardwareStage) {
    let address = primitive_id_enable(target);
    if stage == HardwareStage::Ngg {
        // The provoking vertex carries the number, so no two primitives may share that vertex.
        let has_enable = target.generation < Generation::Gfx12;
        list.push((address, reg::PRIMITIVEID_EN.put(has_enable.into()) | reg::NGG_DISABLE_PROVOK_REUSE.put(1)));
    } else {
        list.extend([(address, reg::PRIMITIVEID_EN.put(1)), (reg::VGT_GS_MODE, reg::GS_MODE.put(1))]);
    }
}

/// The address of SPI_PS_INPUT_CNTL_0.
pub fn first_input_control(target: Target) -> u32 {
    moved(target, 0x28644, Generation::Gfx12, 0x28664)
}

/// Says what reaches the rasteriser, where the draw's topology does not.
pub fn output_primitives(list: &mut RegisterList, target: Target, class: PrimitiveClass) {
    let address = moved(target, reg::VGT_GS_OUT_PRIM_TYPE, Generation::Gfx11, reg::VGT_GS_OUT_PRIM_TYPE_GFX11);
    list.push((address, class as u32));
}

/// The address of a buffer's VGT_STRMOUT_VTX_STRIDE.
pub(super) fn feedback_stride(buffer: u8) -> u32 {
    reg::VGT_STRMOUT_VTX_STRIDE_0 + (reg::VGT_STRMOUT_VTX_STRIDE_1 - reg::VGT_STRMOUT_VTX_STRIDE_0) * u32::from(buffer)
}

/// The buffers of transform feedback, where the fixed hardware finds room in them.
pub fn stream_output(list: &mut RegisterList, buffers: &[FeedbackBuffer]) {
    for &FeedbackBuffer { buffer, stream, stride } in buffers {
        list.push((feedback_stride(buffer), stride / 4));
        list.push((reg::VGT_STRMOUT_BUFFER_CONFIG, 1 << (4 * stream + buffer)));
    }
}

/// The set-up of the tessellator, and of the groups of patches that feed it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of VGT_LS_HS_CONFIG and VGT_TF_PARAM")]
pub struct Tessellator {
    pub patches: u32,
    pub input_points: u32,
    pub output_points: u32,
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub primitives: PrimitiveClass,
    pub is_clockwise: bool,
}

/// The shape that is divided, by the hardware's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Domain {
    Isolines,
    Triangles,
    Quads,
}

/// How an edge is divided, by the hardware's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Partitioning {
    Integer = 0,
    FractionalOdd = 2,
    FractionalEven = 3,
}

impl Tessellator {
    /// Adds its registers.
    pub fn write(&self, list: &mut RegisterList, target: Target) {
        // From gfx12 on, the input points are given with the draw's topology.
        let input_points = if target.generation < Generation::Gfx12 { self.input_points } else { 0 };
        let groups = reg::NUM_PATCHES.put(self.patches)
            | reg::HS_NUM_INPUT_CP.put(input_points)
            | reg::HS_NUM_OUTPUT_CP.put(self.output_points);
        let is_turned = self.primitives == PrimitiveClass::Triangles && !self.is_clockwise;
        let parameters = reg::TF_TYPE.put(self.domain as u32)
            | reg::PARTITIONING.put(self.partitioning as u32)
            | reg::TF_TOPOLOGY.put(self.primitives as u32 + u32::from(is_turned));
        list.push((reg::VGT_LS_HS_CONFIG, groups));
        list.push((moved(target, reg::VGT_TF_PARAM, Generation::Gfx12, reg::VGT_TF_PARAM_GFX12), parameters));
    }
}

/// The most vertices and primitives that the hardware gives to one group of a merged or a primitive shader.
#[derive(Clone, Copy, Debug)]
pub struct GroupLimits {
    /// The limit that is programmed, which some chips pass by up to a primitive.
    pub vertices: u32,
    /// The primitives, without counting a geometry shader's invocations.
    pub primitives: u32,
}

/// What the hardware must know of a geometry shader.
#[derive(Clone, Copy, Debug)]
pub struct GeometryShader {
    /// How often it runs for a primitive.
    pub invocations: u32,
    /// The most vertices that each invocation emits.
    pub max_vertices: u32,
}

impl GeometryShader {
    fn write(self, list: &mut RegisterList, target: Target, flag: RegisterField, is_set: bool) {
        let count =
            reg::GS_INSTANCE_ENABLE.put((self.invocations > 1).into()) | reg::GS_INSTANCES.put(self.invocations);
        let address = moved(target, reg::VGT_GS_INSTANCE_CNT, Generation::Gfx12, reg::VGT_GS_INSTANCE_CNT_GFX12);
        list.push((address, count | flag.put(is_set.into())));
        list.push((reg::VGT_GS_MAX_VERT_OUT, self.max_vertices));
        list.push((shader_stages_en(target), reg::GS_EN.put(1)));
    }

    fn on_chip_control(self, group: GroupLimits) -> (u32, u32) {
        let value = reg::ES_VERTS_PER_SUBGRP.put(group.vertices)
            | reg::GS_PRIMS_PER_SUBGRP.put(group.primitives)
            | reg::GS_INST_PRIMS_IN_SUBGRP.put(group.primitives * self.invocations);
        (reg::VGT_GS_ONCHIP_CNTL, value)
    }
}

/// The set-up of a geometry shader whose output a copy shader reads from a ring.
#[derive(Clone, Copy, Debug)]
pub struct RingGeometry {
    /// The shader.
    pub shader: GeometryShader,
    /// The words of each vertex in the ring from ES, if that is in memory.
    pub input_words: u32,
    /// The size of a group, if ES runs in it.
    pub group: Option<GroupLimits>,
    /// The words of a vertex of each stream.
    pub stream_words: [u32; 4],
}

impl RingGeometry {
    /// Adds its registers.
    pub fn write(&self, list: &mut RegisterList, target: Target) {
        const SCENARIO_G: u32 = 3;
        let (shader, is_merged) = (self.shader, self.group.is_some());
        shader.write(list, target, reg::GS_INSTANCE_ENABLE, true);
        // The hardware keeps a bit for each vertex that may end a strip: 1024 of them, or half as many for each step.
        let cut_mode = [512, 256, 128].into_iter().filter(|&bits| shader.max_vertices <= bits).count() as u32;
        let mode = reg::GS_MODE.put(SCENARIO_G)
            | reg::CUT_MODE.put(cut_mode)
            | reg::ES_WRITE_OPTIMIZE.put((!is_merged).into())
            | reg::GS_WRITE_OPTIMIZE.put(1)
            | reg::ONCHIP.put(is_merged.into());
        list.push((reg::VGT_GS_MODE, mode));
        // With an item of one word, a merged shader is given its vertices' numbers.
        list.push((reg::VGT_ESGS_RING_ITEMSIZE, if is_merged { 1 } else { self.input_words }));
        let mut end = 0;
        for (stream, words) in (0..).zip(self.stream_words) {
            end += words * shader.max_vertices;
            let next = if stream < 3 { reg::VGT_GSVS_RING_OFFSET_1 + 4 * stream } else { reg::VGT_GSVS_RING_ITEMSIZE };
            list.extend([(reg::VGT_GS_VERT_ITEMSIZE + 4 * stream, words), (next, end)]);
        }
        if let Some(group) = self.group {
            list.push(shader.on_chip_control(group));
            if target.generation == Generation::Gfx9 {
                let emitted = group.primitives * shader.invocations * shader.max_vertices;
                list.push((reg::VGT_GS_MAX_PRIMS_PER_SUBGROUP, emitted));
            }
        }
    }
}

/// The set-up of a primitive shader.
#[derive(Clone, Copy, Debug)]
pub struct PrimitiveShader {
    /// Its geometry shader, if it has one.
    pub shader: Option<GeometryShader>,
    /// What a group takes.
    pub group: GroupLimits,
    /// The most vertices that a group exports.
    pub output_vertices: u32,
    /// Whether each invocation of the geometry shader gets a group of its own.
    pub splits_invocations: bool,
    /// Whether the primitives leave as they come, with no message to ask for room.
    pub is_passthrough: bool,
    /// Whether the groups are told their place in the order of the draw.
    pub is_ordered: bool,
    /// Whether it follows tessellation.
    pub is_tessellated: bool,
    /// Whether a group must not span two instances.
    pub ends_with_instance: bool,
}

impl PrimitiveShader {
    /// Adds its registers.
    pub fn write(&self, list: &mut RegisterList, target: Target) {
        const ONE_COMPONENT: u32 = 1;
        let (generation, is_gfx12) = (target.generation, target.generation >= Generation::Gfx12);
        let shader = self.shader.unwrap_or(GeometryShader { invocations: 1, max_vertices: 1 });
        if self.shader.is_some() {
            shader.write(list, target, reg::EN_MAX_VERT_OUT_PER_GS_INSTANCE, self.splits_invocations);
        }
        let stages = reg::PRIMGEN_PASSTHRU_EN.put((self.is_passthrough && !is_gfx12).into())
            | reg::PRIMGEN_PASSTHRU_NO_MSG.put(self.is_passthrough.into())
            | reg::NGG_WAVE_ID_EN.put(self.is_ordered.into());
        let format = moved(target, reg::SPI_SHADER_IDX_FORMAT, Generation::Gfx12, reg::SPI_SHADER_IDX_FORMAT_GFX12);
        list.extend([
            (shader_stages_en(target), stages),
            (format, ONE_COMPONENT),
            (reg::GE_MAX_OUTPUT_PER_SUBGROUP, self.output_vertices),
            (reg::GE_NGG_SUBGRP_CNTL, shader.max_vertices),
            (reg::GE_CNTL, self.group_control(generation)),
        ]);
        list.extend((generation < Generation::Gfx11).then(|| shader.on_chip_control(self.group)));
        list.extend((!is_gfx12).then_some((reg::VGT_ESGS_RING_ITEMSIZE, 1)));
    }

    fn group_control(&self, generation: Generation) -> u32 {
        // gfx10.1 may hang unless this limit lies five below the other one.
        let margin = if generation == Generation::Gfx10 && !self.is_tessellated { 5 } else { 0 };
        let sizes =
            reg::PRIMS_PER_SUBGRP.put(self.group.primitives) | reg::VERTS_PER_SUBGRP.put(self.group.vertices - margin);
        let breaks = u32::from(self.ends_with_instance);
        sizes
            | match generation {
                Generation::Gfx11 | Generation::Gfx11_5 => {
                    reg::BREAK_PRIMGRP_AT_EOI.put(breaks) | reg::PRIM_GRP_SIZE.put(252)
                }
                Generation::Gfx12 => {
                    reg::BREAK_PRIMGRP_AT_EOI.put(breaks)
                        | reg::PRIM_GRP_SIZE.put(256)
                        | reg::DIS_PG_SIZE_ADJUST_FOR_STRIP.put(1)
                }
                _ => reg::BREAK_WAVE_AT_EOI.put(breaks),
            }
    }
}

/// Sorts a list by address, and joins the bits that it has for one register.
pub fn join(list: &mut RegisterList) {
    list.sort_unstable();
    list.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        earlier.1 |= if is_same { later.1 } else { 0 };
        is_same
    });
}
