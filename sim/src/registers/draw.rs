//! The registers of a draw's fixed-function units: where each generation keeps them, and their fields.

use super::{BaseRegisters, RegisterField, Registers};
use gcnc_machine::target::{Generation, Target};

/// A register that later generations may have moved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register {
    first: u32,
    moves: &'static [(Generation, u32)],
}

impl Register {
    /// Its byte address.
    pub fn on(self, target: Target) -> u32 {
        self.moves.iter().rfind(|(since, _)| *since <= target.generation).map_or(self.first, |&(_, address)| address)
    }
}

macro_rules! registers {
    ($($name:ident $first:literal $($since:ident $address:literal)*;)*) => {
        $(pub(crate) const $name: Register = Register { first: $first, moves: &[$((Generation::$since, $address)),*] };)*
    };
}

registers! {
    VGT_PRIMITIVE_TYPE           0x08958 Gfx7 0x30908;
    VGT_INDX_OFFSET              0x28408 Gfx9 0x30928;
    VGT_MULTI_PRIM_IB_RESET_EN   0x28A94 Gfx9 0x3092C;
    VGT_MULTI_PRIM_IB_RESET_INDX 0x2840C;
    VGT_INSTANCE_STEP_RATE_0     0x28AA0;
    VGT_PRIMITIVEID_EN           0x28A84 Gfx12 0x30988;
    VGT_SHADER_STAGES_EN         0x28B54 Gfx12 0x28A98;

    VGT_LS_HS_CONFIG             0x28B58;
    VGT_TF_PARAM                 0x28B6C Gfx12 0x28AA4;
    VGT_HOS_MAX_TESS_LEVEL       0x28A18;
    VGT_TF_RING_SIZE             0x08988 Gfx7 0x30938;
    VGT_HS_OFFCHIP_PARAM         0x089B0 Gfx7 0x3093C;
    VGT_TF_MEMORY_BASE           0x089B8 Gfx7 0x30940;
    VGT_TF_MEMORY_BASE_HI        0x30944 Gfx10 0x30984 Gfx12 0x3099C;

    VGT_GS_MODE                  0x28A40;
    VGT_GS_ONCHIP_CNTL           0x28A44;
    VGT_GS_OUT_PRIM_TYPE         0x28A6C Gfx11 0x30998;
    VGT_GS_MAX_VERT_OUT          0x28B38;
    VGT_GS_INSTANCE_CNT          0x28B90 Gfx12 0x28B3C;
    VGT_GS_VERT_ITEMSIZE         0x28B5C;
    VGT_GSVS_RING_OFFSET_1       0x28A60;
    VGT_ESGS_RING_ITEMSIZE       0x28AAC;
    VGT_GSVS_RING_ITEMSIZE       0x28AB0;
    VGT_ESGS_RING_SIZE           0x088C8 Gfx7 0x30900;
    VGT_GSVS_RING_SIZE           0x088CC Gfx7 0x30904;

    VGT_STRMOUT_CONFIG           0x28B94;
    VGT_STRMOUT_BUFFER_CONFIG    0x28B98;
    VGT_STRMOUT_BUFFER_SIZE_0    0x28AD0;
    VGT_STRMOUT_VTX_STRIDE_0     0x28AD4;

    GE_CNTL                      0x3096C;
    GE_MAX_OUTPUT_PER_SUBGROUP   0x287FC;
    GE_NGG_SUBGRP_CNTL           0x28B4C;
    SPI_ATTRIBUTE_RING_BASE      0x31118;
    SPI_ATTRIBUTE_RING_SIZE      0x3111C;

    SPI_VS_OUT_CONFIG            0x286C4 Gfx12 0x0B0C4;
    SPI_SHADER_IDX_FORMAT        0x28708 Gfx12 0x28648;
    SPI_SHADER_POS_FORMAT        0x2870C Gfx12 0x2864C;
    PA_CL_VS_OUT_CNTL            0x2881C Gfx12 0x28818;
    PA_CL_CLIP_CNTL              0x28810;
    PA_CL_VTE_CNTL               0x28818 Gfx12 0x28814;
    PA_CL_VPORT_XSCALE           0x2843C;
    PA_SU_SC_MODE_CNTL           0x28814 Gfx12 0x2881C;
    PA_SU_VTX_CNTL               0x28BE4;
    PA_SU_POINT_SIZE             0x28A00;
    PA_SU_POINT_MINMAX           0x28A04;
    PA_SU_LINE_CNTL              0x28A08;
    PA_SC_MODE_CNTL_0            0x28A48;
    PA_SC_SCREEN_SCISSOR_TL      0x28030 Gfx12 0x28180;
    PA_SC_WINDOW_SCISSOR_TL      0x28204;
    PA_SC_GENERIC_SCISSOR_TL     0x28240;
    PA_SC_VPORT_SCISSOR_0_TL     0x28250;
    PA_SC_VPORT_ZMIN_0           0x282D0 Gfx12 0x28454;
    PA_SC_AA_CONFIG              0x28BE0;
    PA_SC_CENTROID_PRIORITY_0    0x28BD4 Gfx12 0x28BF0;
    PA_SC_AA_SAMPLE_LOCS         0x28BF8;
    PA_SC_AA_MASK                0x28C38;

    SPI_PS_INPUT_CNTL_0          0x28644 Gfx12 0x28664;
    SPI_PS_INPUT_ENA             0x286CC Gfx12 0x2865C;
    SPI_PS_INPUT_ADDR            0x286D0 Gfx12 0x28660;
    SPI_INTERP_CONTROL_0         0x286D4 Gfx12 0x28644;
    SPI_PS_IN_CONTROL            0x286D8 Gfx12 0x28640;
    SPI_BARYC_CNTL               0x286E0 Gfx12 0x28658;
    SPI_SHADER_Z_FORMAT          0x28710 Gfx12 0x28650;
    SPI_SHADER_COL_FORMAT        0x28714 Gfx12 0x28654;

    DB_SHADER_CONTROL            0x2880C Gfx12 0x2806C;
    DB_DEPTH_CONTROL             0x28800 Gfx12 0x28070;
    DB_EQAA                      0x28804 Gfx12 0x28078;
    DB_ALPHA_TO_MASK             0x28B70 Gfx12 0x2807C;
    DB_DEPTH_VIEW                0x28008 Gfx12 0x28004;
    DB_Z_INFO                    0x28040 Gfx9 0x28038 Gfx10 0x28040 Gfx12 0x28018;
    DB_Z_READ_BASE               0x28048 Gfx9 0x28040 Gfx10 0x28048 Gfx12 0x28020;
    DB_Z_READ_BASE_HI            0x28044 Gfx10 0x28068 Gfx12 0x28024;
    DB_Z_WRITE_BASE              0x28050 Gfx12 0x28028;
    DB_Z_WRITE_BASE_HI           0x28054 Gfx10 0x28070 Gfx12 0x2802C;

    CB_TARGET_MASK               0x28238 Gfx12 0x28850;
    CB_SHADER_MASK               0x2823C Gfx12 0x28854;
    CB_COLOR_CONTROL             0x28808 Gfx12 0x28858;
    CB_BLEND0_CONTROL            0x28780;
}

fields! {
    // VGT_PRIMITIVE_TYPE
    PRIM_TYPE                 5  0
    NUM_INPUT_CP             11  6
    // VGT_MULTI_PRIM_IB_RESET_EN
    RESET_EN                  0  0
    MATCH_ALL_BITS            1  1
    // VGT_PRIMITIVEID_EN
    PRIMITIVEID_EN            0  0
    NGG_DISABLE_PROVOK_REUSE  2  2
    // VGT_SHADER_STAGES_EN
    LS_EN                     1  0
    HS_EN                     2  2
    ES_EN                     4  3
    GS_EN                     5  5
    VS_EN                     7  6
    PRIMGEN_EN               13 13
    HS_W32_EN                21 21
    GS_W32_EN                22 22
    VS_W32_EN                23 23
    NGG_WAVE_ID_EN           24 24
    PRIMGEN_PASSTHRU_EN      25 25
    PRIMGEN_PASSTHRU_NO_MSG  26 26
    // VGT_LS_HS_CONFIG
    NUM_PATCHES               7  0
    HS_NUM_INPUT_CP          13  8
    HS_NUM_OUTPUT_CP         19 14
    // VGT_TF_PARAM
    TF_TYPE                   1  0
    TF_PARTITIONING           4  2
    TF_TOPOLOGY               7  5
    // VGT_TF_RING_SIZE
    TF_RING_DWORDS           16  0
    // VGT_GS_MODE
    GS_MODE                   2  0
    CUT_MODE                  5  4
    // VGT_GS_ONCHIP_CNTL
    ES_VERTS_PER_SUBGRP      10  0
    GS_PRIMS_PER_SUBGRP      21 11
    GS_INST_PRIMS_IN_SUBGRP  31 22
    // VGT_GS_OUT_PRIM_TYPE
    OUTPRIM_TYPE              5  0
    UNIQUE_TYPE_PER_STREAM   31 31
    // VGT_GS_MAX_VERT_OUT and GE_MAX_OUTPUT_PER_SUBGROUP
    MAX_VERT_OUT             10  0
    // VGT_GS_INSTANCE_CNT
    GS_INSTANCE_ENABLE        0  0
    GS_INSTANCE_CNT           8  2
    EN_MAX_VERT_OUT_PER_GS_INSTANCE 31 31
    // The ITEMSIZE and RING_OFFSET registers, in dwords
    ITEMSIZE                 14  0
    // VGT_STRMOUT_CONFIG
    STREAMOUT_EN              3  0
    RAST_STREAM               6  4
    // VGT_STRMOUT_VTX_STRIDE_n
    STRMOUT_STRIDE            9  0
    // GE_CNTL, from gfx11 on
    PRIMS_PER_SUBGRP          8  0
    VERTS_PER_SUBGRP         17  9
    // GE_NGG_SUBGRP_CNTL
    PRIM_AMP_FACTOR           8  0
    // SPI_ATTRIBUTE_RING_SIZE: in 64 KiB, less one
    MEM_SIZE                  7  0
    // PA_CL_CLIP_CNTL
    DX_RASTERIZATION_KILL    22 22
    // PA_SU_POINT_SIZE, PA_SU_POINT_MINMAX and PA_SU_LINE_CNTL: half a size, in sixteenths of a pixel
    LOW_RADIUS               15  0
    HIGH_RADIUS              31 16
    // A scissor's corner
    SCISSOR_X                14  0
    SCISSOR_Y                30 16
    // PA_SC_MODE_CNTL_0
    MSAA_ENABLE               0  0
    VPORT_SCISSOR_ENABLE      1  1
    // PA_SC_AA_CONFIG
    MSAA_NUM_SAMPLES          2  0
    // SPI_INTERP_CONTROL_0
    PNT_SPRITE_ENA            1  1
    PNT_SPRITE_OVRD          13  2
    PNT_SPRITE_TOP_1         14 14
    // SPI_PS_IN_CONTROL
    NUM_PRIM_INTERP          13  9
    PS_W32_EN                15 15
    // SPI_BARYC_CNTL
    POS_FLOAT_LOCATION       17 16
    // SPI_PS_INPUT_CNTL_n
    INPUT_OFFSET              4  0
    DEFAULT_VAL               9  8
    PRIM_ATTR                12 12
    PT_SPRITE_TEX            17 17
    FP16_INTERP_MODE         19 19
    // DB_SHADER_CONTROL
    PRE_SHADER_DEPTH_COVERAGE_ENABLE 23 23
    // DB_DEPTH_CONTROL
    Z_ENABLE                  1  1
    Z_WRITE_ENABLE            2  2
    ZFUNC                     6  4
    // DB_Z_INFO
    Z_FORMAT                  1  0
    Z_NUM_SAMPLES             3  2
    // DB_DEPTH_VIEW and CB_COLORn_VIEW
    SLICE_START              10  0
    // CB_COLOR_CONTROL
    CB_MODE                   6  4
    ROP3                     23 16
    // CB_BLENDn_CONTROL
    COLOR_BLEND              12  0
    ALPHA_BLEND              28 16
    SEPARATE_ALPHA_BLEND     29 29
    BLEND_ENABLE             30 30
    // Either of COLOR_BLEND and ALPHA_BLEND
    SRCBLEND                  4  0
    COMB_FCN                  7  5
    DESTBLEND                12  8
    // CB_COLORn_INFO
    NUMBER_TYPE              10  8
    COMP_SWAP                12 11
}

/// In [`GS_MODE`]: no geometry shader, but a vertex shader that gets the primitive's id.
pub(crate) const GS_SCENARIO_A: u32 = 1;
/// In [`GS_MODE`]: a geometry shader with its copy shader.
pub(crate) const GS_SCENARIO_G: u32 = 3;
/// In [`Z_FORMAT`].
pub(crate) const Z_32_FLOAT: u32 = 3;
/// In [`CB_MODE`].
pub(crate) const CB_NORMAL: u32 = 1;
/// In [`ROP3`].
pub(crate) const ROP3_COPY: u32 = 0xCC;
/// In [`NUMBER_TYPE`], whose other values are those of descriptors.
pub(crate) const NUMBER_SRGB: u32 = 6;
/// In a nibble of SPI_SHADER_POS_FORMAT.
pub(crate) const SPI_SHADER_4COMP: u32 = 4;
/// How many colour buffers there are.
pub(crate) const COLOR_BUFFERS: u32 = 8;
/// How many streams of vertices there are, and buffers for them.
pub(crate) const STREAMS: usize = 4;
/// How far the registers of one feedback buffer lie from those of the next.
pub(crate) const STRMOUT_BUFFER_STRIDE: u32 = 16;
/// The unit of VGT_ESGS_RING_SIZE and VGT_GSVS_RING_SIZE.
pub(crate) const RING_SIZE_UNIT: u64 = 256;
/// The unit of SPI_ATTRIBUTE_RING_BASE and [`MEM_SIZE`].
pub(crate) const ATTRIBUTE_RING_UNIT: u64 = 1 << 16;

/// The fields that later generations have moved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MovedFields {
    /// In SPI_VS_OUT_CONFIG.
    pub vs_export_count: RegisterField,
    pub prim_export_count: RegisterField,
    pub num_interp: (Register, RegisterField),
    pub ps_iter_samples: (Register, RegisterField),
    /// In VGT_HS_OFFCHIP_PARAM.
    pub offchip_buffering: RegisterField,
    pub offchip_granularity: RegisterField,
    /// In DB_DEPTH_VIEW.
    pub depth_slice_max: RegisterField,
    /// In CB_COLORn_VIEW, CB_COLORn_INFO and CB_COLORn_ATTRIB.
    pub color_slice_max: RegisterField,
    pub color_format: RegisterField,
    pub num_fragments: RegisterField,
}

impl MovedFields {
    pub fn of(target: Target) -> Self {
        let since = |generation, [old, new]: [(u32, u32); 2]| {
            let (high, low) = if target.generation >= generation { new } else { old };
            RegisterField::new("", high, low)
        };
        let is_gfx12 = target.generation >= Generation::Gfx12;
        Self {
            vs_export_count: since(Generation::Gfx12, [(5, 1), (4, 0)]),
            prim_export_count: since(Generation::Gfx12, [(12, 8), (9, 5)]),
            num_interp: (
                if is_gfx12 { SPI_VS_OUT_CONFIG } else { SPI_PS_IN_CONTROL },
                since(Generation::Gfx12, [(5, 0), (16, 11)]),
            ),
            ps_iter_samples: (
                if is_gfx12 { PA_SC_AA_CONFIG } else { DB_EQAA },
                since(Generation::Gfx12, [(6, 4), (31, 30)]),
            ),
            offchip_buffering: since(Generation::Gfx10_3, [(8, 0), (9, 0)]),
            offchip_granularity: since(Generation::Gfx10_3, [(10, 9), (11, 10)]),
            depth_slice_max: since(Generation::Gfx12, [(23, 13), (26, 16)]),
            color_slice_max: since(Generation::Gfx12, [(23, 13), (24, 14)]),
            color_format: since(Generation::Gfx11, [(6, 2), (4, 0)]),
            num_fragments: since(Generation::Gfx11, [(16, 15), (1, 0)]),
        }
    }
}

/// The addresses of one colour buffer's registers.
pub(crate) struct ColorRegisters {
    pub base: BaseRegisters,
    pub view: u32,
    pub info: u32,
    pub attrib: u32,
    pub blend: u32,
}

impl ColorRegisters {
    pub fn of(buffer: u32, target: Target) -> Self {
        let is_gfx12 = target.generation >= Generation::Gfx12;
        let low = 0x28C60 + buffer * if is_gfx12 { 0x24 } else { 0x3C };
        let [view, info, attrib] =
            if is_gfx12 { [low + 4, 0x28EC0 + 4 * buffer, low + 0xC] } else { [low + 0xC, low + 0x10, low + 0x14] };
        let high = if target.generation >= Generation::Gfx10 { 0x28E40 + 4 * buffer } else { low + 4 };
        let blend = CB_BLEND0_CONTROL.on(target) + 4 * buffer;
        Self { base: BaseRegisters::with_high_from_gfx9(low, high, target), view, info, attrib, blend }
    }
}

impl BaseRegisters {
    /// DB_Z_READ_BASE and DB_Z_WRITE_BASE.
    pub fn of_depth(target: Target) -> [Self; 2] {
        [(DB_Z_READ_BASE, DB_Z_READ_BASE_HI), (DB_Z_WRITE_BASE, DB_Z_WRITE_BASE_HI)]
            .map(|(low, high)| Self::with_high_from_gfx9(low.on(target), high.on(target), target))
    }

    /// VGT_TF_MEMORY_BASE.
    pub fn of_factors(target: Target) -> Self {
        Self::with_high_from_gfx9(VGT_TF_MEMORY_BASE.on(target), VGT_TF_MEMORY_BASE_HI.on(target), target)
    }

    fn with_high_from_gfx9(low: u32, high: u32, target: Target) -> Self {
        Self { low, high: (target.generation >= Generation::Gfx9).then_some(high) }
    }
}

/// A draw's registers, as one chip reads them.
#[derive(Clone, Copy)]
pub(crate) struct DrawRegisters<'a> {
    pub all: &'a Registers,
    pub target: Target,
}

impl DrawRegisters<'_> {
    pub fn get(self, register: Register) -> u32 {
        self.nth(register, 0)
    }

    /// The register that lies `index` dwords after `first`.
    pub fn nth(self, first: Register, index: u32) -> u32 {
        self.all.get(first.on(self.target) + 4 * index)
    }

    pub fn field(self, register: Register, field: RegisterField) -> u32 {
        field.get(self.get(register))
    }

    pub fn has(self, register: Register, flag: RegisterField) -> bool {
        self.field(register, flag) != 0
    }

    pub fn nibble(self, register: Register, index: u32) -> u32 {
        self.get(register) >> (4 * index) & 0xF
    }

    /// Whether the chip is of this generation or a later one.
    pub fn is_at_least(self, generation: Generation) -> bool {
        self.target.generation >= generation
    }
}

/// Some bits of a register for which the device has only one setting.
pub(crate) struct FixedSetting {
    pub register: Register,
    mask: u32,
    pub value: u32,
    /// What any other value asks for.
    pub otherwise: &'static str,
}

impl FixedSetting {
    const fn new(register: Register, mask: u32, value: u32, otherwise: &'static str) -> Self {
        Self { register, mask, value, otherwise }
    }

    pub fn holds(&self, registers: DrawRegisters<'_>) -> bool {
        registers.get(self.register) & self.mask == self.value
    }
}

/// A draw that is rasterised with other values here is refused, since it would be drawn wrongly.
pub(crate) const FIXED_RASTER_SETTINGS: [FixedSetting; 9] = [
    FixedSetting::new(PA_CL_CLIP_CNTL, 0x0C09_003F, 1 << 19, "clip volumes other than Vulkan's"),
    FixedSetting::new(PA_CL_VTE_CNTL, 0x73F, 0x43F, "positions that bypass the viewport transform"),
    FixedSetting::new(PA_SU_VTX_CNTL, 0x3F, 0x2D, "pixel centres and vertex snapping other than Vulkan's"),
    FixedSetting::new(
        PA_SU_SC_MODE_CNTL,
        0x8_381F,
        0,
        "culling, clockwise fronts, polygon modes, depth bias, and a last vertex that provokes",
    ),
    FixedSetting::new(PA_SC_MODE_CNTL_0, 1 << 2, 0, "stippled lines"),
    FixedSetting::new(SPI_INTERP_CONTROL_0, 1, 1, "draws without FLAT_SHADE_ENA"),
    FixedSetting::new(SPI_BARYC_CNTL, 1 << 24, 0, "FRONT_FACE_ALL_BITS"),
    FixedSetting::new(DB_DEPTH_CONTROL, 0b1001, 0, "stencil and depth bounds"),
    FixedSetting::new(DB_ALPHA_TO_MASK, 1, 0, "alpha to coverage"),
];
