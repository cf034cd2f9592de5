//! The registers that start the program of each hardware stage.

use super::{BaseRegisters, COMPUTE_TMPRING_SIZE, RegisterField, SPI_TMPRING_SIZE};
use gcnc_machine::info::{HardwareStage, MAX_USER_SGPRS};
use gcnc_machine::target::{Generation, Target};

fields! {
    // PGM_RSRC1 of LS, ES and VS
    VGPR_COMP_CNT        25 24
    // PGM_RSRC1 of a pixel shader, from gfx10.3 on
    LOAD_PROVOKING_VTX   27 27
    // PGM_RSRC1 of the merged stages
    LS_VGPR_COMP_CNT     29 28
    GS_VGPR_COMP_CNT     30 29
    // PGM_RSRC2 of LS
    LS_LDS_SIZE          15  7
    // PGM_RSRC2 of HS, ES and VS
    OC_LDS_EN             7  7
    HS_TG_SIZE_EN         8  8
    SO_BASE_EN           11  8
    SO_EN                12 12
    // PGM_RSRC2 of LS with HS
    HS_LDS_SIZE_GFX9     24 16
    HS_LDS_SIZE_GFX10    26 18
    // PGM_RSRC2 of ES with GS, and of NGG
    ES_VGPR_COMP_CNT     17 16
    GS_OC_LDS_EN         18 18
    GS_LDS_SIZE          26 19
}

/// The addresses of a hardware stage's registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProgramRegisters {
    /// PGM_LO and PGM_HI.
    pub code: BaseRegisters,
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub tmpring_size: u32,
    /// The first USER_DATA register, and how many there are. Where that is over 16, USER_SGPR_MSB extends the count.
    pub user_data: u32,
    pub user_data_count: u32,
    /// The first of the two registers that a merged stage gets in s0 and s1.
    pub table_pointer: Option<u32>,
}

impl ProgramRegisters {
    pub fn of(stage: HardwareStage, target: Target) -> Self {
        use HardwareStage::*;
        let generation = target.generation;
        // A merged stage has the registers of its second half, but for the address of its code.
        let block = match stage {
            Ps => 0xB000,
            Vs => 0xB100,
            Gs | EsGs | Ngg => 0xB200,
            Es => 0xB300,
            Hs | LsHs => 0xB400,
            Ls => 0xB500,
            _ => {
                return Self {
                    code: BaseRegisters { low: 0xB830, high: Some(0xB834) },
                    rsrc1: 0xB848,
                    rsrc2: 0xB84C,
                    tmpring_size: COMPUTE_TMPRING_SIZE,
                    user_data: 0xB900,
                    user_data_count: MAX_USER_SGPRS.into(),
                    table_pointer: None,
                };
            }
        };
        let ([low, high], table_pointer) = match generation {
            _ if !stage.is_merged() => ([0x20, 0x24], None),
            Generation::Gfx9 => ([0x10, 0x14], Some(0x08)),
            Generation::Gfx10 | Generation::Gfx10_3 => ([0x120, 0x124], Some(0x08)),
            Generation::Gfx12 => ([0x24, 0x18], Some(0x10)),
            _ => ([0x120, 0x124], Some(0x20)),
        };
        Self {
            code: BaseRegisters { low: block + low, high: Some(block + high) },
            rsrc1: block + 0x28,
            rsrc2: block + 0x2C,
            tmpring_size: SPI_TMPRING_SIZE,
            user_data: block + if stage == EsGs && generation == Generation::Gfx9 { 0x130 } else { 0x30 },
            user_data_count: u32::from(MAX_USER_SGPRS) << u32::from(generation >= Generation::Gfx9),
            table_pointer: table_pointer.map(|offset| block + offset),
        }
    }
}

/// The bit of PGM_RSRC2 that extends USER_SGPR.
pub(crate) fn user_sgpr_msb(target: Target) -> RegisterField {
    let bit = if target.generation == Generation::Gfx9 { 28 } else { 27 };
    RegisterField::new("USER_SGPR_MSB", bit, bit)
}
