//! The registers that follow from the programs of a graphics pipeline together.

use super::registers as reg;
use super::stages::{self, RegisterList, VertexSource, moved};
use crate::info::{HardwareStage, PaClVsOutCntl, ShaderInfo, Varying};
use crate::target::{Generation, Target};

/// The largest level that the tessellator is to take.
const MAX_TESS_LEVEL: f32 = 64.0;

/// The POS_FLOAT_LOCATION that makes a fragment's position its sample's.
const AT_SAMPLE: u32 = 2;

/// Adds what no program decides alone, and zeros for what an earlier pipeline may have left on.
pub fn complete(list: &mut RegisterList, target: Target, programs: &[&ShaderInfo]) {
    use HardwareStage::*;
    let generation = target.generation;
    let runs = |wanted: &[HardwareStage]| programs.iter().any(|program| wanted.contains(&program.hardware_stage()));
    let (has_patches, has_ring_geometry) = (runs(&[Hs, LsHs]), runs(&[Gs, EsGs]));
    if let Some(plain) = programs.iter().find(|it| it.hardware_stage() == Vs && it.program.is_none()) {
        stages::enable(list, target.with_wave(plain.wave_size).unwrap_or(target), Vs, VertexSource::Vertex);
    }
    list.push((stages::primitive_id_enable(target), 0));
    list.extend((generation < Generation::Gfx11).then_some((reg::VGT_GS_MODE, 0)));

    let mut exported = programs.iter().filter_map(|program| program.vertex.as_ref());
    // A reused vertex would keep its viewport. gfx10.3 hangs if it reuses those that tessellation gives to ES.
    let forbids_reuse = match generation {
        Generation::Gfx10_3 => has_patches && has_ring_geometry,
        _ if generation > Generation::Gfx8 => false,
        _ => exported.any(|vertex| vertex.pa_cl_vs_out_cntl.contains(PaClVsOutCntl::USE_VTX_VIEWPORT_INDX)),
    };
    list.push((moved(target, reg::VGT_REUSE_OFF, Generation::Gfx12, reg::VGT_REUSE_OFF_GFX12), forbids_reuse.into()));

    if let Some(pixel) = programs.iter().find_map(|program| program.pixel.as_ref()) {
        let address = moved(target, reg::SPI_BARYC_CNTL, Generation::Gfx12, reg::SPI_BARYC_CNTL_GFX12);
        list.push((address, reg::POS_FLOAT_LOCATION.put(if pixel.per_sample { AT_SAMPLE } else { 0 })));
    }
    if has_patches {
        list.extend([(reg::VGT_HOS_MAX_TESS_LEVEL, MAX_TESS_LEVEL.to_bits()), (reg::VGT_HOS_MIN_TESS_LEVEL, 0)]);
    }
    if has_patches && !has_ring_geometry && runs(&[Vs]) && generation >= Generation::Gfx10 {
        // The geometry engine groups the points of the domain even where no geometry shader runs.
        let sizes = reg::ES_VERTS_PER_SUBGRP.put(250)
            | reg::GS_PRIMS_PER_SUBGRP.put(126)
            | reg::GS_INST_PRIMS_IN_SUBGRP.put(126);
        list.push((reg::VGT_GS_ONCHIP_CNTL, sizes));
    }
    list.extend(has_ring_geometry.then_some((reg::VGT_GS_PER_VS, 2)));
    if runs(&[Gs]) {
        list.extend([(reg::VGT_ES_PER_GS, 128), (reg::VGT_GS_PER_ES, 128)]);
    }
}

/// Adds the rest of what PAL takes from a pipeline's note, with Vulkan's conventions.
pub fn complete_for_pal(list: &mut RegisterList, target: Target, programs: &[&ShaderInfo]) {
    // Depth runs from 0 to 1, and attributes without perspective are clipped linearly.
    const CLIPPING: u32 = 1 << 19 | 1 << 24;
    // The viewport scales and moves all three axes, and w is not its reciprocal.
    const VIEWPORT_TRANSFORM: u32 = 0x3F | 1 << 10;
    // A pixel's centre lies at a half, and positions round to the even 256th.
    const SNAPPING: u32 = 1 | 2 << 1 | 5 << 3;
    // The scan converter's usual walk.
    const WALK: u32 = 1 << 2 | 1 << 3 | 1 << 7 | 1 << 8 | 1 << 17 | 1 << 25 | 1 << 26;
    // A point's coordinates are s, t, 0 and 1.
    const POINT_SPRITES: u32 = 1 << 1 | 2 << 2 | 3 << 5 | 1 << 11;

    let pixel = programs.iter().find_map(|program| program.pixel.as_ref());
    let has_sprites = pixel.is_some_and(|it| it.interpolants.iter().any(|input| input.varying == Varying::PointCoord));
    let on_gfx12 = |before, after| moved(target, before, Generation::Gfx12, after);
    list.extend([
        (reg::PA_CL_CLIP_CNTL, CLIPPING),
        (on_gfx12(reg::PA_CL_VTE_CNTL, reg::PA_CL_VTE_CNTL_GFX12), VIEWPORT_TRANSFORM),
        (reg::PA_SU_VTX_CNTL, SNAPPING),
        (reg::PA_SC_MODE_CNTL_1, WALK | reg::PS_ITER_SAMPLE.put(pixel.is_some_and(|it| it.per_sample).into())),
        (on_gfx12(reg::SPI_INTERP_CONTROL_0, reg::SPI_INTERP_CONTROL_0_GFX12), POINT_SPRITES * u32::from(has_sprites)),
    ]);
    for program in programs.iter().filter_map(|program| program.program.as_ref()) {
        if program.hardware_stage == HardwareStage::Gs {
            list.push((reg::VGT_GS_ONCHIP_CNTL, 0));
        }
        if program.hardware_stage == HardwareStage::Vs && !program.feedback.is_empty() {
            list.extend(program.feedback.iter().map(|buffer| (reg::VGT_STRMOUT_CONFIG, 1 << buffer.stream)));
            list.extend((0..4).map(|buffer| (stages::feedback_stride(buffer), 0)));
        }
        let ends_waves = program.reads_patch_id && target.generation <= Generation::Gfx8;
        list.extend(ends_waves.then_some((reg::IA_MULTI_VGT_PARAM, reg::SWITCH_ON_EOI.put(1))));
    }
}
