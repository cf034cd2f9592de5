//! The registers of a launch, by byte address.
//!
//! Those that a compiler gives are named in [`gcnc_machine::object::registers`], and those that only a driver sets here.

pub(crate) use gcnc_machine::object::registers::*;

use gcnc_machine::info::{MAX_USER_SGPRS, Stage};
use gcnc_machine::target::{Generation, Target};
use std::collections::BTreeMap;

/// What a driver has written for one launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers(BTreeMap<u32, u32>);

impl Registers {
    /// Writes a register.
    pub fn set(&mut self, address: u32, value: u32) {
        self.0.insert(address, value);
    }

    /// Sets these bits of a register, and keeps the others.
    pub fn set_bits(&mut self, address: u32, bits: u32) {
        *self.0.entry(address).or_default() |= bits;
    }

    /// A register's value, if it was written.
    pub fn written(&self, address: u32) -> Option<u32> {
        self.0.get(&address).copied()
    }

    /// The value of a register that resets to 0.
    pub fn get(&self, address: u32) -> u32 {
        self.written(address).unwrap_or(0)
    }

    /// Writes an address, which must be a multiple of 256.
    pub(crate) fn set_base(&mut self, base: BaseRegisters, address: u64) {
        self.set(base.low, (address >> 8) as u32);
        self.0.extend(base.high.map(|high| (high, BASE_HI.put((address >> 40) as u32))));
    }

    /// The address that these registers hold.
    pub(crate) fn base(&self, base: BaseRegisters) -> u64 {
        u64::from(self.get(base.low)) << 8 | u64::from(base.high.map_or(0, |high| BASE_HI.get(self.get(high)))) << 40
    }
}

impl Extend<(u32, u32)> for Registers {
    fn extend<I: IntoIterator<Item = (u32, u32)>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

impl FromIterator<(u32, u32)> for Registers {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

/// The registers that hold bits 39 to 8 of an address, and those above if the chip has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BaseRegisters {
    low: u32,
    high: Option<u32>,
}

impl BaseRegisters {
    /// PGM_LO and PGM_HI.
    pub fn of_program(stage: Stage) -> Self {
        let low = match stage {
            Stage::Vertex => SPI_SHADER_PGM_LO_VS,
            Stage::Fragment => SPI_SHADER_PGM_LO_PS,
            _ => COMPUTE_PGM_LO,
        };
        Self { low, high: Some(low + 4) }
    }

    /// CB_COLORn_BASE.
    pub fn of_color(buffer: u32, target: Target) -> Self {
        Self::of_attachment(CB_COLOR0_BASE + buffer * COLOR_BUFFER_STRIDE, target)
    }

    fn of_attachment(low: u32, target: Target) -> Self {
        Self { low, high: (target.generation >= Generation::Gfx9).then_some(low + 4) }
    }
}

/// The registers of a draw that generations keep at different addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MovedRegisters {
    pub vgt_primitive_type: u32,
    pub vgt_indx_offset: u32,
    pub db_z_info: u32,
    pub db_z_read_base: BaseRegisters,
    pub db_z_write_base: BaseRegisters,
}

impl MovedRegisters {
    pub fn of(target: Target) -> Self {
        let is_gfx9 = target.generation >= Generation::Gfx9;
        Self {
            vgt_primitive_type: if target.generation >= Generation::Gfx7 { 0x30908 } else { 0x8958 },
            vgt_indx_offset: if is_gfx9 { 0x30928 } else { 0x28408 },
            db_z_info: if is_gfx9 { 0x28038 } else { 0x28040 },
            db_z_read_base: BaseRegisters::of_attachment(if is_gfx9 { 0x28040 } else { 0x28048 }, target),
            db_z_write_base: BaseRegisters::of_attachment(0x28050, target),
        }
    }
}

/// How many USER_DATA registers a stage has. Where it is over 16, USER_SGPR_MSB extends the count.
pub(crate) fn user_data_registers(stage: Stage, target: Target) -> u32 {
    u32::from(MAX_USER_SGPRS) << u32::from(stage != Stage::Compute && target.generation >= Generation::Gfx9)
}

/// How many colour buffers there are.
pub(crate) const COLOR_BUFFERS: u32 = 8;
/// How far the registers of one colour buffer lie from those of the next.
pub(crate) const COLOR_BUFFER_STRIDE: u32 = 0x3C;

macro_rules! addresses {
    ($($name:ident $address:literal)*) => { $(pub(crate) const $name: u32 = $address;)* };
}

addresses! {
    SPI_SHADER_PGM_LO_PS     0x0B020
    SPI_SHADER_PGM_LO_VS     0x0B120
    COMPUTE_START_X          0x0B810
    COMPUTE_PGM_LO           0x0B830
    DB_DEPTH_VIEW            0x28008
    PA_SC_SCREEN_SCISSOR_TL  0x28030
    PA_SC_WINDOW_SCISSOR_TL  0x28204
    CB_TARGET_MASK           0x28238
    PA_SC_GENERIC_SCISSOR_TL 0x28240
    PA_SC_VPORT_SCISSOR_0_TL 0x28250
    PA_SC_VPORT_ZMIN_0       0x282D0
    PA_SC_VPORT_ZMAX_0       0x282D4
    PA_CL_VPORT_XSCALE       0x2843C
    PA_CL_VPORT_XOFFSET      0x28440
    SPI_PS_INPUT_CNTL_0      0x28644
    SPI_INTERP_CONTROL_0     0x286D4
    SPI_BARYC_CNTL           0x286E0
    CB_BLEND0_CONTROL        0x28780
    DB_DEPTH_CONTROL         0x28800
    DB_EQAA                  0x28804
    CB_COLOR_CONTROL         0x28808
    PA_CL_CLIP_CNTL          0x28810
    PA_SU_SC_MODE_CNTL       0x28814
    PA_CL_VTE_CNTL           0x28818
    PA_SC_MODE_CNTL_0        0x28A48
    VGT_PRIMITIVEID_EN       0x28A84
    VGT_INSTANCE_STEP_RATE_0 0x28AA0
    VGT_SHADER_STAGES_EN     0x28B54
    DB_ALPHA_TO_MASK         0x28B70
    VGT_STRMOUT_CONFIG       0x28B94
    PA_SC_AA_CONFIG          0x28BE0
    PA_SU_VTX_CNTL           0x28BE4
    CB_COLOR0_BASE           0x28C60
    CB_COLOR0_VIEW           0x28C6C
    CB_COLOR0_INFO           0x28C70
}

macro_rules! fields {
    ($($name:ident $high:literal $low:literal)*) => {
        $(pub(crate) const $name: RegisterField = RegisterField::new(stringify!($name), $high, $low);)*
    };
}

fields! {
    // PGM_HI, and its like for attachments
    BASE_HI               7  0
    // PGM_RSRC2
    USER_SGPR_MSB        27 27
    // TMPRING_SIZE
    WAVES                11  0
    // COMPUTE_NUM_THREAD_X, _Y and _Z
    NUM_THREAD_FULL      15  0
    NUM_THREAD_PARTIAL   31 16
    // A dispatch's initiator
    COMPUTE_SHADER_EN     0  0
    PARTIAL_TG_EN         1  1
    FORCE_START_AT_000    2  2
    USE_THREAD_DIMENSIONS 5  5
    // A scissor's corner
    SCISSOR_X            14  0
    SCISSOR_Y            30 16
    // PA_SC_MODE_CNTL_0
    VPORT_SCISSOR_ENABLE  1  1
    // PA_SC_AA_CONFIG
    MSAA_NUM_SAMPLES      2  0
    // DB_EQAA
    PS_ITER_SAMPLES       6  4
    // VGT_PRIMITIVEID_EN
    PRIMITIVEID_EN        0  0
    // DB_DEPTH_CONTROL
    Z_ENABLE              1  1
    Z_WRITE_ENABLE        2  2
    ZFUNC                 6  4
    // DB_Z_INFO
    Z_FORMAT              1  0
    // DB_DEPTH_VIEW and CB_COLORn_VIEW
    SLICE_START          10  0
    // CB_COLOR_CONTROL
    CB_MODE               6  4
    ROP3                 23 16
    // CB_BLENDn_CONTROL
    BLEND_ENABLE         30 30
    // CB_COLORn_INFO
    COLOR_FORMAT          6  2
    NUMBER_TYPE          10  8
    COMP_SWAP            12 11
}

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

/// Some bits of a register for which the device has only one setting.
pub(crate) struct FixedSetting {
    pub address: u32,
    mask: u32,
    pub value: u32,
    /// What any other value asks for.
    pub otherwise: &'static str,
}

impl FixedSetting {
    const fn new(address: u32, mask: u32, value: u32, otherwise: &'static str) -> Self {
        Self { address, mask, value, otherwise }
    }

    pub fn holds(&self, registers: &Registers) -> bool {
        registers.get(self.address) & self.mask == self.value
    }
}

/// A draw with other values here is refused, since it would be drawn wrongly.
pub(crate) const FIXED_DRAW_SETTINGS: [FixedSetting; 11] = [
    FixedSetting::new(VGT_SHADER_STAGES_EN, 0xFF, 0, "tessellation and geometry stages"),
    FixedSetting::new(VGT_STRMOUT_CONFIG, 0xF, 0, "transform feedback"),
    FixedSetting::new(VGT_INSTANCE_STEP_RATE_0, u32::MAX, 1, "instance step rates other than 1"),
    FixedSetting::new(PA_CL_CLIP_CNTL, 0x0C49_003F, 1 << 19, "clip volumes other than Vulkan's"),
    FixedSetting::new(PA_CL_VTE_CNTL, 0x73F, 0x43F, "positions that bypass the viewport transform"),
    FixedSetting::new(PA_SU_VTX_CNTL, 0x3F, 0x2D, "pixel centres and vertex snapping other than Vulkan's"),
    FixedSetting::new(
        PA_SU_SC_MODE_CNTL,
        0x8_381F,
        0,
        "culling, clockwise fronts, polygon modes, depth bias, and a last vertex that provokes",
    ),
    FixedSetting::new(SPI_INTERP_CONTROL_0, 1, 1, "draws without FLAT_SHADE_ENA"),
    FixedSetting::new(SPI_BARYC_CNTL, 1 << 24, 0, "FRONT_FACE_ALL_BITS"),
    FixedSetting::new(DB_DEPTH_CONTROL, 0b1001, 0, "stencil and depth bounds"),
    FixedSetting::new(DB_ALPHA_TO_MASK, 1, 0, "alpha to coverage"),
];
