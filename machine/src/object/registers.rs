//! The configuration registers that start a shader: their byte addresses, names and fields.

use crate::info::{PsInputs, Stage};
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
    VGPRS           5  0 "PGM_RSRC1: the VGPRs in fours, less one.";
    SGPRS           9  6 "PGM_RSRC1: the SGPRs in eights, less one.";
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
    WAVESIZE       24 12 "TMPRING_SIZE: scratch for a wave, in KiB.";
    NUM_INTERP      5  0 "SPI_PS_IN_CONTROL: the number of attributes.";
    VS_EXPORT_COUNT 5  1 "SPI_VS_OUT_CONFIG: the number of parameters, less one.";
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
    COMPUTE_NUM_THREAD_X      0x0B81C [];
    COMPUTE_NUM_THREAD_Y      0x0B820 [];
    COMPUTE_NUM_THREAD_Z      0x0B824 [];
    COMPUTE_PGM_RSRC1         0x0B848 [VGPRS SGPRS FLOAT_MODE DX10_CLAMP IEEE_MODE];
    COMPUTE_PGM_RSRC2         0x0B84C [SCRATCH_EN USER_SGPR TGID_X_EN TGID_Y_EN TGID_Z_EN TG_SIZE_EN TIDIG_COMP_CNT LDS_SIZE];
    COMPUTE_TMPRING_SIZE      0x0B860 [WAVESIZE];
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
    /// Those of `stage`.
    pub fn of(stage: Stage) -> Self {
        let (rsrc1, tmpring_size, user_data) = match stage {
            Stage::Vertex | Stage::TessControl | Stage::TessEvaluation | Stage::Geometry => {
                (SPI_SHADER_PGM_RSRC1_VS, SPI_TMPRING_SIZE, SPI_SHADER_USER_DATA_VS_0)
            }
            Stage::Fragment => (SPI_SHADER_PGM_RSRC1_PS, SPI_TMPRING_SIZE, SPI_SHADER_USER_DATA_PS_0),
            Stage::Compute => (COMPUTE_PGM_RSRC1, COMPUTE_TMPRING_SIZE, COMPUTE_USER_DATA_0),
        };
        Self { rsrc1, rsrc2: rsrc1 + 4, tmpring_size, user_data }
    }
}

/// One line with a register's name, its value, and its fields.
pub fn describe(address: u32, value: u32) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let is_user_data = |first: u32| (first..first + 64).contains(&address) && address.is_multiple_of(4);
        match KNOWN.iter().find(|known| known.0 == address || known.1.ends_with("_0") && is_user_data(known.0)) {
            None => write!(f, "{address:#x} = {value:#010x}"),
            Some((first, name, _)) if *first != address => {
                write!(f, "{}{} = {value:#010x}", name.trim_end_matches('0'), (address - first) / 4)
            }
            Some((_, name, fields)) => {
                write!(f, "{name} = {value:#010x}")?;
                if matches!(address, SPI_PS_INPUT_ENA | SPI_PS_INPUT_ADDR) {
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
