//! Each chip's features and limits, and the occupancy that follows from them.

use super::features::{self, Features, features};
use crate::info::Abi;

/// A family of chips with one instruction encoding: a column of the opcode table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// Southern Islands.
    Gfx6,
    /// Sea Islands.
    Gfx7,
    /// Volcanic Islands and Polaris.
    Gfx8,
    /// Vega.
    Gfx9,
}

impl Generation {
    /// Whether instructions have the bit layouts that gfx8 brought, rather than gfx6's.
    #[inline]
    pub fn has_gfx8_encoding(self) -> bool {
        self >= Self::Gfx8
    }
}

/// What the compiler knows about a target. A [`Target`](super::Target) dereferences to it.
#[derive(Debug)]
pub struct Chip {
    pub(super) name: &'static str,
    pub(super) code_names: &'static [&'static str],
    /// The low byte of an object's `e_flags`.
    pub elf_machine: u8,
    /// Its column of the opcode table.
    pub generation: Generation,
    /// What it can do, and what it gets wrong.
    pub features: Features,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// The SGPRs that code may name, from s0 on. VCC is not among them.
    pub addressable_sgprs: u32,
    /// The VGPRs that code may name, which are also all that a SIMD has.
    pub addressable_vgprs: u32,
    /// The SGPRs that a SIMD has.
    pub sgpr_pool: u32,
    /// The step in which a wave is given SGPRs.
    pub sgpr_granule: u32,
    /// The step in which a wave is given VGPRs.
    pub vgpr_granule: u32,
    /// The most waves that a SIMD runs.
    pub max_waves: u32,
    /// The most LDS for one work group.
    pub lds_bytes: u32,
    /// The step in which a work group is given LDS, and the unit of LDS_SIZE.
    pub lds_granule: u32,
    /// The largest byte offset within a scalar load's own encoding. It must be a multiple of 4.
    pub max_smem_offset: u32,
    /// The value of vmcnt that does not wait.
    pub max_vmcnt: u8,
    /// Word 3 of the scratch descriptor.
    pub scratch_word3: u32,
}

macro_rules! chips {
    ($($name:literal $generation:ident $machine:literal [$($code_name:literal)*] [$($feature:ident)*];)*) => {
        [$(Chip::new($name, &[$($code_name),*], Generation::$generation, $machine, features!($($feature)*))),*]
    };
}

pub(super) static CHIPS: [Chip; 20] = chips! {
    "gfx600" Gfx6 0x20 ["tahiti"]            [FAST_FMA BUG_MRTZ_ENABLE];
    "gfx601" Gfx6 0x21 ["pitcairn" "verde"]  [BUG_MRTZ_ENABLE];
    "gfx602" Gfx6 0x3a ["hainan" "oland"]    [];
    "gfx700" Gfx7 0x22 ["kaveri"]            [HSA_NEEDS_ATC];
    "gfx701" Gfx7 0x23 ["hawaii"]            [FAST_FMA];
    "gfx702" Gfx7 0x24 []                    [FAST_FMA LDS_16_BANKS];
    "gfx703" Gfx7 0x25 ["kabini" "mullins"]  [LDS_16_BANKS HSA_NEEDS_ATC];
    "gfx704" Gfx7 0x26 ["bonaire"]           [];
    "gfx705" Gfx7 0x3b []                    [LDS_16_BANKS HSA_NEEDS_ATC];
    "gfx801" Gfx8 0x28 ["carrizo"]           [FAST_FMA XNACK XNACK_ON HSA_NEEDS_ATC UNPACKED_D16];
    "gfx802" Gfx8 0x29 ["iceland" "tonga"]   [BUG_SGPR_INIT UNPACKED_D16];
    "gfx803" Gfx8 0x2a ["fiji" "polaris10" "polaris11" "polaris12" "vegam"] [UNPACKED_D16];
    "gfx805" Gfx8 0x3c ["tongapro"]          [BUG_SGPR_INIT UNPACKED_D16];
    "gfx810" Gfx8 0x2b ["stoney"]            [LDS_16_BANKS XNACK XNACK_ON HSA_NEEDS_ATC];
    "gfx900" Gfx9 0x2c ["vega10"]            [MAD_MIX];
    "gfx902" Gfx9 0x2d ["raven"]             [MAD_MIX XNACK_ON];
    "gfx904" Gfx9 0x2e ["vega12"]            [FMA_MIX];
    "gfx906" Gfx9 0x2f ["vega20"]            [FMA_MIX DEEP_LEARNING SRAMECC];
    "gfx909" Gfx9 0x31 ["raven2"]            [MAD_MIX XNACK_ON];
    "gfx90c" Gfx9 0x32 ["renoir"]            [MAD_MIX XNACK_ON];
};

/// How many waves of a shader a SIMD runs at once, and why no more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Waves on each SIMD.
    pub waves: u32,
    /// What runs out first.
    pub limit: OccupancyLimit,
}

/// What limits a shader's occupancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
    /// Nothing: the SIMD runs as many waves as it ever does.
    #[default]
    None,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Shared memory.
    Lds,
}

const SIMDS: u32 = 4;
const LDS_BYTES_PER_SIMD: u32 = 16 << 10;
const VCC_SGPRS: u32 = 2;
const XNACK_MASK_SGPRS: u32 = 2;
const INIT_BUG_SGPRS: u32 = 96;

impl Chip {
    const fn new(
        name: &'static str,
        code_names: &'static [&'static str],
        generation: Generation,
        elf_machine: u8,
        own: Features,
    ) -> Self {
        let column = generation as usize;
        let sgprs =
            if own.contains(Features::BUG_SGPR_INIT) { [INIT_BUG_SGPRS - VCC_SGPRS; 4] } else { [104, 104, 102, 102] };
        Self {
            name,
            code_names,
            elf_machine,
            generation,
            features: [features::GFX6, features::GFX7, features::GFX8, features::GFX9][column].union(own),
            wave_size: 64,
            addressable_sgprs: sgprs[column],
            addressable_vgprs: 256,
            sgpr_pool: [512, 512, 800, 800][column],
            sgpr_granule: [8, 8, 16, 16][column],
            vgpr_granule: 4,
            max_waves: 10,
            lds_bytes: [32 << 10, 64 << 10, 64 << 10, 64 << 10][column],
            lds_granule: [256, 512, 512, 512][column],
            max_smem_offset: [0x3FC, 0x3FC, 0xF_FFFC, 0xF_FFFC][column],
            max_vmcnt: [15, 15, 15, 63][column],
            scratch_word3: [0xE8_F000, 0xE8_F000, 0xE8_0000, 0xE0_0000][column],
        }
    }

    /// Whether it has all of `features`.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// The `e_flags` of our objects: xnack either way where the chip has it on, else off; and ECC either way.
    pub fn e_flags(&self, abi: Abi) -> u32 {
        const XNACK_ANY: u32 = 0x100;
        let (xnack_off, ecc_any) = if abi == Abi::AmdHsa { (0x200, 0x400) } else { (0, 0x200) };
        let xnack = if self.has(Features::XNACK_ON) { XNACK_ANY } else { xnack_off };
        let flag = |feature, bits| if self.has(feature) { bits } else { 0 };
        u32::from(self.elf_machine) | flag(Features::XNACK, xnack) | flag(Features::SRAMECC, ecc_any)
    }

    /// The SGPRs at the top of a wave's share that it needs whatever its code names. With xnack on, the hardware
    /// writes XNACK_MASK, which lies below VCC.
    pub fn reserved_sgprs(&self) -> u32 {
        if self.has(Features::XNACK_ON) { VCC_SGPRS + XNACK_MASK_SGPRS } else { 0 }
    }

    /// The SGPR count to declare for code that uses `sgprs`, VCC included.
    pub fn declared_sgprs(&self, sgprs: u32) -> u32 {
        sgprs.max(if self.has(Features::BUG_SGPR_INIT) { INIT_BUG_SGPRS } else { 1 })
    }

    /// The occupancy of a shader. `sgprs` includes VCC; `lds_bytes` belongs to a work group of `group_lanes`.
    pub fn occupancy(&self, vgprs: u32, sgprs: u32, lds_bytes: u32, group_lanes: u32) -> Occupancy {
        let lds_per_wave = lds_bytes.div_ceil(self.lds_granule).saturating_mul(self.lds_granule)
            / group_lanes.div_ceil(self.wave_size).max(1);
        let by_lds = if lds_per_wave == 0 { self.max_waves } else { LDS_BYTES_PER_SIMD.div_ceil(lds_per_wave) };
        let limits = [
            (self.addressable_vgprs / vgprs.max(1).next_multiple_of(self.vgpr_granule), OccupancyLimit::Vgprs),
            (self.sgpr_pool / self.declared_sgprs(sgprs).next_multiple_of(self.sgpr_granule), OccupancyLimit::Sgprs),
            (by_lds, OccupancyLimit::Lds),
        ];
        let unlimited = Occupancy { waves: self.max_waves, limit: OccupancyLimit::None };
        limits.into_iter().fold(
            unlimited,
            |least, (waves, limit)| if waves < least.waves { Occupancy { waves, limit } } else { least },
        )
    }

    /// The most VGPRs that leave room for `waves` on a SIMD.
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        self.addressable_vgprs / waves.max(1) / self.vgpr_granule * self.vgpr_granule
    }

    /// The most SGPRs, not counting VCC and XNACK_MASK, that leave room for `waves` on a SIMD.
    pub fn max_sgprs(&self, waves: u32) -> u32 {
        let share = self.sgpr_pool / waves.max(1) / self.sgpr_granule * self.sgpr_granule;
        share.saturating_sub(self.reserved_sgprs().max(VCC_SGPRS)).min(self.addressable_sgprs)
    }

    /// The waves that a SIMD must hold for a work group of `group_lanes` to start. With [`Self::max_vgprs`] and
    /// [`Self::max_sgprs`] it gives the hard limits on registers.
    pub fn min_waves(&self, group_lanes: u32) -> u32 {
        group_lanes.div_ceil(self.wave_size * SIMDS).max(1)
    }
}
