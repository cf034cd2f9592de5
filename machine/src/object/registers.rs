//! The configuration registers that start a shader: their byte addresses, names and fields.

use crate::info::{HardwareStage, MAX_USER_SGPRS, PsInputs, Stage};
use crate::target::{Generation, Target, WaveSize};
use std::fmt;

/// Some bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterField {
    name: &'static str,
    low: u32,
    bits: u32,
}

impl RegisterField {
    /// The bits from `high` down to `low`.
    pub const fn new(name: &'static str, high: u32, low: u32) -> Self {
        Self { name, low, bits: high + 1 - low }
    }

    /// The largest value that it holds.
    pub const fn max(self) -> u32 {
        (1 << self.bits) - 1
    }

    /// Its value in `register`.
    pub const fn get(self, register: u32) -> u32 {
        register >> self.low & self.max()
    }

    /// A register with `value` in this field, and zeros elsewhere.
    pub const fn put(self, value: u32) -> u32 {
        (value & self.max()) << self.low
    }
}

macro_rules! fields {
    ($($name:ident $high:literal $low:literal $doc:literal;)*) => {
        $(#[doc = $doc] pub const $name: RegisterField = RegisterField::new(stringify!($name), $high, $low);)*
    };
}

fields! {
    VGPRS           5  0 "PGM_RSRC1: the VGPRs in fours, or in eights for waves of 32, less one.";
    SGPRS           9  6 "PGM_RSRC1: the SGPRs in eights, less one. 0 on RDNA.";
    FLOAT_MODE     19 12 "PGM_RSRC1: rounding and denormals.";
    DX10_CLAMP     21 21 "PGM_RSRC1: clamping NaN gives 0.";
    IEEE_MODE      23 23 "PGM_RSRC1: signalling NaNs are heeded.";
    VGPR_COMP_CNT  25 24 "PGM_RSRC1 of a vertex shader: the last input VGPR.";
    SCRATCH_EN      0  0 "PGM_RSRC2: the wave gets scratch, and its offset in an SGPR.";
    USER_SGPR       5  1 "PGM_RSRC2: the number of user SGPRs.";
    EXTRA_LDS_SIZE 15  8 "PGM_RSRC2 of a pixel shader: LDS beyond the attributes.";
    TGID_X_EN       7  7 "PGM_RSRC2 of a compute shader: an SGPR gets the group's x.";
    TGID_Y_EN       8  8 "PGM_RSRC2 of a compute shader: an SGPR gets the group's y.";
    TGID_Z_EN       9  9 "PGM_RSRC2 of a compute shader: an SGPR gets the group's z.";
    TG_SIZE_EN     10 10 "PGM_RSRC2 of a compute shader: an SGPR gets the wave's number and count.";
    TIDIG_COMP_CNT 12 11 "PGM_RSRC2 of a compute shader: the last input VGPR.";
    LDS_SIZE       23 15 "PGM_RSRC2 of a compute shader: LDS for a group, in granules.";
    WGP_MODE       29 29 "PGM_RSRC1 of a compute shader: a group spreads over both compute units of a WGP.";
    MEM_ORDERED    30 30 "PGM_RSRC1 of a compute shader: loads and samples return in order.";
    PS_MEM_ORDERED 25 25 "The same of PS.";
    VS_MEM_ORDERED 27 27 "The same of VS.";
    INST_PREF_SIZE 11  4 "PGM_RSRC3 of a compute shader: the lines of code to fetch before it starts.";
    PS_W32_EN      15 15 "SPI_PS_IN_CONTROL: PS has waves of 32.";
    NO_PC_EXPORT    7  7 "SPI_VS_OUT_CONFIG on RDNA: there is no parameter.";
    VS_EXPORT_COUNT_GFX12 4 0 "SPI_SHADER_GS_OUT_CONFIG_PS: the number of parameters, less one.";
    NO_PC_EXPORT_GFX12 10 10 "SPI_SHADER_GS_OUT_CONFIG_PS: there is no parameter.";
    NUM_INTERP_GFX12 16 11 "SPI_SHADER_GS_OUT_CONFIG_PS: the number of attributes.";
    WAVESIZE       29 12 "TMPRING_SIZE: scratch for a wave, in KiB, or from gfx11 on in units of 256 bytes.";
    NUM_INTERP      5  0 "SPI_PS_IN_CONTROL: the number of attributes.";
    VS_EXPORT_COUNT 5  1 "SPI_VS_OUT_CONFIG: the number of parameters, less one.";
    LS_LDS_SIZE 15 7 "PGM_RSRC2 of LS: LDS for a group, in granules.";
    HS_LDS_SIZE_GFX9 24 16 "PGM_RSRC2 of a merged HS on gfx9: LDS for a group, in granules.";
    HS_LDS_SIZE 26 18 "The same from gfx10 on.";
    GS_LDS_SIZE 26 19 "PGM_RSRC2 of a merged GS: LDS for a group, in granules.";
    HS_MEM_ORDERED 24 24 "PGM_RSRC1 of HS: loads and samples return in order.";
    GS_MEM_ORDERED 25 25 "The same of GS.";
    LS_VGPR_COMP_CNT 29 28 "PGM_RSRC1 of a merged HS: the last input VGPR of LS, from its first.";
    GS_VGPR_COMP_CNT 30 29 "PGM_RSRC1 of a merged GS: its last input VGPR; 3 is all.";
    ES_VGPR_COMP_CNT 17 16 "PGM_RSRC2 of a merged GS: the last input VGPR of ES, from its first.";
    OC_LDS_EN 7 7 "PGM_RSRC2 of HS, ES and VS: an SGPR gets the offset of the off-chip buffer.";
    GS_OC_LDS_EN 18 18 "The same of a merged GS.";
    SO_BASE_EN 11 8 "PGM_RSRC2 of VS: a bit for each feedback buffer whose offset an SGPR gets.";
    SO_EN 12 12 "PGM_RSRC2 of VS: two SGPRs get the state of transform feedback.";
    LS_EN 1 0 "VGT_SHADER_STAGES_EN: LS runs.";
    HS_EN 2 2 "VGT_SHADER_STAGES_EN: HS runs.";
    ES_EN 4 3 "VGT_SHADER_STAGES_EN: ES runs an evaluation shader (1) or a vertex shader (2).";
    GS_EN 5 5 "VGT_SHADER_STAGES_EN: a geometry shader runs.";
    VS_EN 7 6 "VGT_SHADER_STAGES_EN: VS runs a vertex (0), an evaluation (1) or a copy shader (2).";
    DYNAMIC_HS 8 8 "VGT_SHADER_STAGES_EN: control points may lie off the chip.";
    PRIMGEN_EN 13 13 "VGT_SHADER_STAGES_EN: GS is a primitive shader.";
    MAX_PRIMGRP_IN_WAVE 18 15 "VGT_SHADER_STAGES_EN: the most primitive groups in a wave.";
    HS_W32_EN 21 21 "VGT_SHADER_STAGES_EN: HS has waves of 32.";
    GS_W32_EN 22 22 "VGT_SHADER_STAGES_EN: GS has waves of 32.";
    VS_W32_EN 23 23 "VGT_SHADER_STAGES_EN: VS has waves of 32.";
    NGG_WAVE_ID_EN 24 24 "VGT_SHADER_STAGES_EN: a primitive shader's groups are numbered in order.";
    PRIMGEN_PASSTHRU_EN 25 25 "VGT_SHADER_STAGES_EN: primitives arrive as they are exported.";
    PRIMGEN_PASSTHRU_NO_MSG 26 26 "VGT_SHADER_STAGES_EN: the hardware itself makes room for the exports.";
    NUM_PATCHES 7 0 "VGT_LS_HS_CONFIG: the patches of a group.";
    HS_NUM_INPUT_CP 13 8 "VGT_LS_HS_CONFIG: the control points that a patch takes.";
    HS_NUM_OUTPUT_CP 19 14 "VGT_LS_HS_CONFIG: the control points that a patch gives.";
    TF_TYPE 1 0 "VGT_TF_PARAM: the domain.";
    PARTITIONING 4 2 "VGT_TF_PARAM: the spacing.";
    TF_TOPOLOGY 7 5 "VGT_TF_PARAM: points, lines, clockwise triangles or counter-clockwise ones.";
    GS_MODE 2 0 "VGT_GS_MODE: off (0), primitive ids alone (1), or a geometry shader (3).";
    CUT_MODE 5 4 "VGT_GS_MODE: an invocation emits at most 1024 vertices, shifted right by this.";
    ES_WRITE_OPTIMIZE 19 19 "VGT_GS_MODE: ES writes whole lines.";
    GS_WRITE_OPTIMIZE 20 20 "VGT_GS_MODE: GS writes whole lines.";
    ONCHIP 22 21 "VGT_GS_MODE: ES hands on its vertices in LDS.";
    GS_INSTANCE_ENABLE 0 0 "VGT_GS_INSTANCE_CNT: the count applies.";
    GS_INSTANCES 8 2 "VGT_GS_INSTANCE_CNT: the invocations for a primitive.";
    EN_MAX_VERT_OUT_PER_GS_INSTANCE 31 31 "VGT_GS_INSTANCE_CNT: each invocation has a group of its own.";
    ES_VERTS_PER_SUBGRP 10 0 "VGT_GS_ONCHIP_CNTL: the vertices of a group.";
    GS_PRIMS_PER_SUBGRP 21 11 "VGT_GS_ONCHIP_CNTL: the primitives of a group.";
    GS_INST_PRIMS_IN_SUBGRP 31 22 "VGT_GS_ONCHIP_CNTL: those times the invocations.";
    PRIMITIVEID_EN 0 0 "VGT_PRIMITIVEID_EN: a vertex is given its primitive's number.";
    NGG_DISABLE_PROVOK_REUSE 2 2 "VGT_PRIMITIVEID_EN: no two primitives share a provoking vertex.";
    POS_FLOAT_LOCATION 17 16 "SPI_BARYC_CNTL: a fragment's position is its pixel's centre (0) or its sample's (2).";
    PS_ITER_SAMPLE 16 16 "PA_SC_MODE_CNTL_1: the fragment shader runs for each sample.";
    SWITCH_ON_EOI 19 19 "IA_MULTI_VGT_PARAM: a group of primitives ends with its instance.";
    PRIMS_PER_SUBGRP 8 0 "GE_CNTL: the primitives of a group.";
    VERTS_PER_SUBGRP 17 9 "GE_CNTL: the vertices of a group.";
    BREAK_WAVE_AT_EOI 18 18 "GE_CNTL on gfx10: a group ends with its instance.";
    BREAK_PRIMGRP_AT_EOI 20 20 "The same from gfx11 on.";
    PRIM_GRP_SIZE 29 21 "GE_CNTL from gfx11 on: the primitives that go to one shader engine.";
    DIS_PG_SIZE_ADJUST_FOR_STRIP 31 31 "GE_CNTL: strips do not change that number.";
}

macro_rules! registers {
    ($($name:ident $address:literal [$($field:ident)*];)*) => {
        $(#[doc = concat!("The byte address of ", stringify!($name), ".")] pub const $name: u32 = $address;)*
        const KNOWN: &[(u32, &str, &[RegisterField])] = &[$(($address, stringify!($name), &[$($field),*])),*];
    };
}

registers! {
    SPILLED_SGPRS             0x00004 [];
    SPILLED_VGPRS             0x00008 [];
    SPI_SHADER_PGM_RSRC1_PS   0x0B028 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE];
    SPI_SHADER_PGM_RSRC2_PS   0x0B02C [SCRATCH_EN USER_SGPR EXTRA_LDS_SIZE];
    SPI_SHADER_USER_DATA_PS_0 0x0B030 [];
    SPI_SHADER_PGM_RSRC1_VS   0x0B128 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE VGPR_COMP_CNT];
    SPI_SHADER_PGM_RSRC2_VS   0x0B12C [SCRATCH_EN USER_SGPR];
    SPI_SHADER_USER_DATA_VS_0 0x0B130 [];
    SPI_SHADER_PGM_RSRC1_GS   0x0B228 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE GS_VGPR_COMP_CNT];
    SPI_SHADER_PGM_RSRC2_GS   0x0B22C [SCRATCH_EN USER_SGPR ES_VGPR_COMP_CNT GS_LDS_SIZE];
    SPI_SHADER_USER_DATA_GS_0 0x0B230 [];
    SPI_SHADER_PGM_RSRC1_ES   0x0B328 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE VGPR_COMP_CNT];
    SPI_SHADER_PGM_RSRC2_ES   0x0B32C [SCRATCH_EN USER_SGPR OC_LDS_EN];
    SPI_SHADER_USER_DATA_ES_0 0x0B330 [];
    SPI_SHADER_PGM_RSRC1_HS   0x0B428 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE LS_VGPR_COMP_CNT];
    SPI_SHADER_PGM_RSRC2_HS   0x0B42C [SCRATCH_EN USER_SGPR];
    SPI_SHADER_USER_DATA_HS_0 0x0B430 [];
    SPI_SHADER_PGM_RSRC1_LS   0x0B528 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE VGPR_COMP_CNT];
    SPI_SHADER_PGM_RSRC2_LS   0x0B52C [SCRATCH_EN USER_SGPR LS_LDS_SIZE];
    SPI_SHADER_USER_DATA_LS_0 0x0B530 [];
    COMPUTE_NUM_THREAD_X      0x0B81C [];
    COMPUTE_NUM_THREAD_Y      0x0B820 [];
    COMPUTE_NUM_THREAD_Z      0x0B824 [];
    COMPUTE_PGM_RSRC1         0x0B848 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE];
    COMPUTE_PGM_RSRC2         0x0B84C [SCRATCH_EN USER_SGPR TGID_X_EN TGID_Y_EN TGID_Z_EN TG_SIZE_EN TIDIG_COMP_CNT LDS_SIZE];
    COMPUTE_TMPRING_SIZE      0x0B860 [WAVESIZE];
    COMPUTE_PGM_RSRC3         0x0B8A0 [INST_PREF_SIZE];
    COMPUTE_USER_DATA_0       0x0B900 [];
    CB_SHADER_MASK            0x2823C [];
    SPI_VS_OUT_CONFIG         0x286C4 [VS_EXPORT_COUNT];
    SPI_PS_INPUT_ENA          0x286CC [];
    SPI_PS_INPUT_ADDR         0x286D0 [];
    SPI_PS_IN_CONTROL         0x286D8 [NUM_INTERP];
    SPI_TMPRING_SIZE          0x286E8 [WAVESIZE];
    SPI_SHADER_POS_FORMAT     0x2870C [];
    SPI_SHADER_Z_FORMAT       0x28710 [];
    SPI_SHADER_COL_FORMAT     0x28714 [];
    DB_SHADER_CONTROL         0x2880C [];
    PA_CL_VS_OUT_CNTL         0x2881C [];
    SPI_SHADER_GS_OUT_CONFIG_PS 0x0B0C4 [VS_EXPORT_COUNT_GFX12 NUM_INTERP_GFX12];
    DB_SHADER_CONTROL_GFX12   0x2806C [];
    SPI_PS_IN_CONTROL_GFX12   0x28640 [PS_W32_EN];
    SPI_SHADER_POS_FORMAT_GFX12 0x2864C [];
    SPI_SHADER_Z_FORMAT_GFX12 0x28650 [];
    SPI_SHADER_COL_FORMAT_GFX12 0x28654 [];
    SPI_PS_INPUT_ENA_GFX12    0x2865C [];
    SPI_PS_INPUT_ADDR_GFX12   0x28660 [];
    CB_SHADER_MASK_GFX12      0x28854 [];
    SPI_SHADER_IDX_FORMAT_GFX12 0x28648 [];
    SPI_SHADER_IDX_FORMAT     0x28708 [];
    GE_MAX_OUTPUT_PER_SUBGROUP 0x287FC [];
    VGT_GS_MODE               0x28A40 [GS_MODE CUT_MODE ONCHIP];
    VGT_GS_ONCHIP_CNTL        0x28A44 [ES_VERTS_PER_SUBGRP GS_PRIMS_PER_SUBGRP GS_INST_PRIMS_IN_SUBGRP];
    VGT_GSVS_RING_OFFSET_1    0x28A60 [];
    VGT_GSVS_RING_OFFSET_2    0x28A64 [];
    VGT_GSVS_RING_OFFSET_3    0x28A68 [];
    VGT_GS_OUT_PRIM_TYPE      0x28A6C [];
    VGT_PRIMITIVEID_EN        0x28A84 [PRIMITIVEID_EN NGG_DISABLE_PROVOK_REUSE];
    VGT_GS_MAX_PRIMS_PER_SUBGROUP 0x28A94 [];
    VGT_SHADER_STAGES_EN_GFX12 0x28A98 [HS_EN GS_EN HS_W32_EN GS_W32_EN];
    VGT_TF_PARAM_GFX12        0x28AA4 [TF_TYPE PARTITIONING TF_TOPOLOGY];
    VGT_ESGS_RING_ITEMSIZE    0x28AAC [];
    VGT_GSVS_RING_ITEMSIZE    0x28AB0 [];
    VGT_STRMOUT_VTX_STRIDE_0  0x28AD4 [];
    VGT_STRMOUT_VTX_STRIDE_1  0x28AE4 [];
    VGT_STRMOUT_VTX_STRIDE_2  0x28AF4 [];
    VGT_STRMOUT_VTX_STRIDE_3  0x28B04 [];
    VGT_GS_MAX_VERT_OUT       0x28B38 [];
    VGT_GS_INSTANCE_CNT_GFX12 0x28B3C [GS_INSTANCES];
    GE_NGG_SUBGRP_CNTL        0x28B4C [];
    VGT_SHADER_STAGES_EN      0x28B54 [LS_EN HS_EN ES_EN GS_EN VS_EN PRIMGEN_EN];
    VGT_LS_HS_CONFIG          0x28B58 [NUM_PATCHES HS_NUM_INPUT_CP HS_NUM_OUTPUT_CP];
    VGT_GS_VERT_ITEMSIZE      0x28B5C [];
    VGT_GS_VERT_ITEMSIZE_1    0x28B60 [];
    VGT_GS_VERT_ITEMSIZE_2    0x28B64 [];
    VGT_GS_VERT_ITEMSIZE_3    0x28B68 [];
    VGT_TF_PARAM              0x28B6C [TF_TYPE PARTITIONING TF_TOPOLOGY];
    VGT_GS_INSTANCE_CNT       0x28B90 [GS_INSTANCES];
    VGT_STRMOUT_BUFFER_CONFIG 0x28B98 [];
    SPI_INTERP_CONTROL_0      0x286D4 [];
    SPI_BARYC_CNTL            0x286E0 [POS_FLOAT_LOCATION];
    SPI_BARYC_CNTL_GFX12      0x28658 [POS_FLOAT_LOCATION];
    PA_CL_CLIP_CNTL           0x28810 [];
    PA_CL_VTE_CNTL_GFX12      0x28814 [];
    PA_CL_VTE_CNTL            0x28818 [];
    VGT_HOS_MAX_TESS_LEVEL    0x28A18 [];
    VGT_HOS_MIN_TESS_LEVEL    0x28A1C [];
    PA_SC_MODE_CNTL_1         0x28A4C [PS_ITER_SAMPLE];
    VGT_GS_PER_ES             0x28A54 [];
    VGT_ES_PER_GS             0x28A58 [];
    VGT_GS_PER_VS             0x28A5C [];
    VGT_REUSE_OFF_GFX12       0x28A9C [];
    IA_MULTI_VGT_PARAM        0x28AA8 [SWITCH_ON_EOI];
    VGT_REUSE_OFF             0x28AB4 [];
    VGT_STRMOUT_CONFIG        0x28B94 [];
    PA_SU_VTX_CNTL            0x28BE4 [];
    GE_CNTL                   0x3096C [PRIMS_PER_SUBGRP VERTS_PER_SUBGRP];
    VGT_PRIMITIVEID_EN_GFX12  0x30988 [NGG_DISABLE_PROVOK_REUSE];
    VGT_GS_OUT_PRIM_TYPE_GFX11 0x30998 [];
}

/// The byte address of SPI_INTERP_CONTROL_0 on gfx12. Before that, the first SPI_PS_INPUT_CNTL lies there.
pub const SPI_INTERP_CONTROL_0_GFX12: u32 = 0x28644;

/// The address on `target` of the register of pixels or exports that GCN has at `address`.
pub fn address_on(target: Target, address: u32) -> u32 {
    match address {
        _ if target.generation < Generation::Gfx12 => address,
        SPI_VS_OUT_CONFIG => SPI_SHADER_GS_OUT_CONFIG_PS,
        SPI_SHADER_POS_FORMAT => SPI_SHADER_POS_FORMAT_GFX12,
        // It takes the place of a register that has moved too.
        PA_CL_VS_OUT_CNTL => PA_CL_VTE_CNTL,
        SPI_PS_INPUT_ENA => SPI_PS_INPUT_ENA_GFX12,
        SPI_PS_INPUT_ADDR => SPI_PS_INPUT_ADDR_GFX12,
        SPI_PS_IN_CONTROL => SPI_PS_IN_CONTROL_GFX12,
        SPI_SHADER_Z_FORMAT => SPI_SHADER_Z_FORMAT_GFX12,
        SPI_SHADER_COL_FORMAT => SPI_SHADER_COL_FORMAT_GFX12,
        CB_SHADER_MASK => CB_SHADER_MASK_GFX12,
        DB_SHADER_CONTROL => DB_SHADER_CONTROL_GFX12,
        _ => address,
    }
}

/// The register and the value that say how many parameters a vertex has.
pub fn parameter_count(count: u32, target: Target) -> (u32, u32) {
    let (field, none) = match target.generation >= Generation::Gfx12 {
        true => (VS_EXPORT_COUNT_GFX12, NO_PC_EXPORT_GFX12),
        false => (VS_EXPORT_COUNT, NO_PC_EXPORT),
    };
    let has_none = count == 0 && target.generation >= Generation::Gfx10;
    (address_on(target, SPI_VS_OUT_CONFIG), field.put(count.saturating_sub(1)) | none.put(has_none.into()))
}

/// The registers that say how many attributes a pixel shader has, and how wide its waves are.
pub fn pixel_control(attributes: u32, target: Target) -> impl Iterator<Item = (u32, u32)> {
    let (wave, is_apart) =
        (PS_W32_EN.put((target.wave() == WaveSize::Wave32).into()), target.generation >= Generation::Gfx12);
    let control = (address_on(target, SPI_PS_IN_CONTROL), wave | NUM_INTERP.put(if is_apart { 0 } else { attributes }));
    std::iter::once(control).chain(is_apart.then_some((SPI_SHADER_GS_OUT_CONFIG_PS, NUM_INTERP_GFX12.put(attributes))))
}

/// The bits of PGM_RSRC1 that keep loads in order on RDNA, and give a compute shader a whole WGP. Those of the merged
/// stages come with their [other bits](super::stages::rsrc).
pub fn memory_mode_bits(stage: HardwareStage, target: Target) -> u32 {
    match stage {
        _ if target.generation < Generation::Gfx10 => 0,
        HardwareStage::Cs => WGP_MODE.put(1) | MEM_ORDERED.put(1),
        HardwareStage::Ps if target.generation < Generation::Gfx12 => PS_MEM_ORDERED.put(1),
        HardwareStage::Vs => VS_MEM_ORDERED.put(1),
        _ => 0,
    }
}

/// The bits of COMPUTE_PGM_RSRC3 that have as much of the code as they can fetched before it starts.
pub fn prefetch_bits(code_bytes: u32, target: Target) -> u32 {
    let most = match target.generation {
        Generation::Gfx12 => 255,
        Generation::Gfx11 | Generation::Gfx11_5 => 63,
        _ => 0,
    };
    INST_PREF_SIZE.put(code_bytes.div_ceil(target.limits.code_line_bytes).min(most))
}

/// The bits of PGM_RSRC2 for so many user SGPRs. A 32nd needs a bit outside the field.
pub fn user_sgpr_bits(count: u8, target: Target) -> u32 {
    let high_bit = if target.generation == Generation::Gfx9 { 28 } else { 27 };
    USER_SGPR.put(count.into()) | u32::from(u32::from(count) > USER_SGPR.max()) << high_bit
}

/// The most user SGPRs that the hardware loads for a stage.
pub fn max_user_sgprs(stage: Stage, target: Target) -> u8 {
    MAX_USER_SGPRS << u8::from(stage != Stage::Compute && target.generation >= Generation::Gfx9)
}

/// The bits of FLOAT_MODE that say what happens to denormals.
pub const DENORMAL_MODES: u32 = 0xF0;
/// What Mesa's loader puts there, whatever an object says: flushed in f32, and kept in f16 and f64.
pub const MESA_DENORMAL_MODES: u32 = 0xC0;

/// The addresses of the registers that each stage has its own of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageRegisters {
    /// PGM_RSRC1.
    pub rsrc1: u32,
    /// PGM_RSRC2.
    pub rsrc2: u32,
    /// TMPRING_SIZE.
    pub tmpring_size: u32,
    /// The first of the sixteen USER_DATA registers.
    pub user_data: u32,
}

impl StageRegisters {
    /// Those of a program that runs as `stage`.
    pub fn of_program(stage: HardwareStage, target: Target) -> Self {
        use HardwareStage::*;
        let (rsrc1, user_data) = match stage {
            Ls => (SPI_SHADER_PGM_RSRC1_LS, SPI_SHADER_USER_DATA_LS_0),
            Hs | LsHs => (SPI_SHADER_PGM_RSRC1_HS, SPI_SHADER_USER_DATA_HS_0),
            Es => (SPI_SHADER_PGM_RSRC1_ES, SPI_SHADER_USER_DATA_ES_0),
            EsGs if target.generation == Generation::Gfx9 => (SPI_SHADER_PGM_RSRC1_GS, SPI_SHADER_USER_DATA_ES_0),
            Gs | EsGs | Ngg => (SPI_SHADER_PGM_RSRC1_GS, SPI_SHADER_USER_DATA_GS_0),
            Vs => (SPI_SHADER_PGM_RSRC1_VS, SPI_SHADER_USER_DATA_VS_0),
            Ps => (SPI_SHADER_PGM_RSRC1_PS, SPI_SHADER_USER_DATA_PS_0),
            Cs => (COMPUTE_PGM_RSRC1, COMPUTE_USER_DATA_0),
        };
        let tmpring_size = if stage == Cs { COMPUTE_TMPRING_SIZE } else { SPI_TMPRING_SIZE };
        Self { rsrc1, rsrc2: rsrc1 + 4, tmpring_size, user_data }
    }
}

/// One line with a register's name, its value, and its fields.
pub fn describe(address: u32, value: u32) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let is_user_data = |first: u32| (first..first + 64).contains(&address) && address.is_multiple_of(4);
        match KNOWN.iter().find(|known| known.0 == address || known.1.contains("USER_DATA") && is_user_data(known.0)) {
            None => write!(f, "{address:#x} = {value:#010x}"),
            Some((first, name, _)) if *first != address => {
                write!(f, "{}{} = {value:#010x}", name.trim_end_matches('0'), (address - first) / 4)
            }
            Some((_, name, fields)) => {
                write!(f, "{name} = {value:#010x}")?;
                if matches!(
                    address,
                    SPI_PS_INPUT_ENA | SPI_PS_INPUT_ADDR | SPI_PS_INPUT_ENA_GFX12 | SPI_PS_INPUT_ADDR_GFX12
                ) {
                    PsInputs::from_bits_retain(value).iter_names().try_for_each(|(name, _)| write!(f, " {name}"))?;
                }
                fields.iter().try_for_each(|&field| match field {
                    FLOAT_MODE => write!(f, " {}={:#x}", field.name, field.get(value)),
                    _ => write!(f, " {}={}", field.name, field.get(value)),
                })
            }
        }
    })
}
