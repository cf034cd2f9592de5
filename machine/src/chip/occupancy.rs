//! How many waves fit a SIMD, and the budgets of registers and scratch that follow from the wave size.

use super::features::{Capabilities, Errata};
use super::limits::{SGPR_INIT_SGPRS, VCC_SGPRS};
use super::{Target, WaveSize};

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

const XNACK_MASK_SGPRS: u32 = 2;
const WAVE64_VGPR_COUNT_UNIT: u32 = 4;

#[doc(hidden)]
impl Target {
    /// The VGPRs that a SIMD has. Narrower waves cut the same file into more registers.
    #[inline]
    pub fn vgpr_pool(self) -> u32 {
        self.limits.wave64_vgpr_pool * (WaveSize::Wave64.lanes() / self.wave.lanes())
    }

    /// The step in which a wave is given VGPRs.
    #[inline]
    pub fn vgpr_granule(self) -> u32 {
        self.limits.wave64_vgpr_granule * (WaveSize::Wave64.lanes() / self.wave.lanes())
    }

    /// The unit in which PGM_RSRC1 counts VGPRs. On later chips it is less than [`Self::vgpr_granule`].
    #[inline]
    pub fn vgpr_count_unit(self) -> u32 {
        WAVE64_VGPR_COUNT_UNIT * (WaveSize::Wave64.lanes() / self.wave.lanes())
    }

    /// The most scratch for a lane, in bytes.
    #[inline]
    pub fn max_scratch_bytes(self) -> u32 {
        self.limits.max_scratch_granules * self.limits.scratch_granule / self.wave.lanes()
    }

    /// The SGPRs at the top of a wave's share that it needs whatever its code names. With xnack on, the hardware
    /// writes XNACK_MASK, which lies below VCC.
    pub fn reserved_sgprs(self) -> u32 {
        if self.has(Capabilities::XNACK_ON) { VCC_SGPRS + XNACK_MASK_SGPRS } else { 0 }
    }

    /// The SGPR count to declare for code that uses `sgprs`, VCC included.
    pub fn declared_sgprs(self, sgprs: u32) -> u32 {
        sgprs.max(if self.has(Errata::SGPR_INIT) { SGPR_INIT_SGPRS } else { 1 })
    }

    /// The occupancy of a shader. `sgprs` includes VCC; `lds_bytes` belongs to a work group of `group_lanes`.
    pub fn occupancy(self, vgprs: u32, sgprs: u32, lds_bytes: u32, group_lanes: u32) -> Occupancy {
        let limits = &self.limits;
        let lds_per_wave =
            lds_bytes.div_ceil(limits.lds_allocation_granule).saturating_mul(limits.lds_allocation_granule)
                / group_lanes.div_ceil(self.wave.lanes()).max(1);
        let lds_per_simd = limits.lds_pool / limits.simds;
        let by_lds = if lds_per_wave == 0 { limits.max_waves } else { lds_per_simd.div_ceil(lds_per_wave) };
        let by_vgprs = self.vgpr_pool() / vgprs.max(1).next_multiple_of(self.vgpr_granule());
        let by_sgprs = limits.sgpr_pool / self.declared_sgprs(sgprs).next_multiple_of(limits.sgpr_granule);
        let unlimited = Occupancy { waves: limits.max_waves, limit: OccupancyLimit::None };
        [(by_vgprs, OccupancyLimit::Vgprs), (by_sgprs, OccupancyLimit::Sgprs), (by_lds, OccupancyLimit::Lds)]
            .into_iter()
            .fold(
                unlimited,
                |least, (waves, limit)| if waves < least.waves { Occupancy { waves, limit } } else { least },
            )
    }

    /// The most VGPRs that leave room for `waves` on a SIMD.
    pub fn max_vgprs(self, waves: u32) -> u32 {
        let granule = self.vgpr_granule();
        (self.vgpr_pool() / waves.max(1) / granule * granule).min(self.limits.addressable_vgprs)
    }

    /// The most SGPRs, not counting VCC and XNACK_MASK, that leave room for `waves` on a SIMD.
    pub fn max_sgprs(self, waves: u32) -> u32 {
        let limits = &self.limits;
        let share = limits.sgpr_pool / waves.max(1) / limits.sgpr_granule * limits.sgpr_granule;
        share.saturating_sub(self.reserved_sgprs().max(VCC_SGPRS)).min(limits.addressable_sgprs)
    }

    /// The waves that a SIMD must hold for a work group of `group_lanes` to start. With [`Self::max_vgprs`] and
    /// [`Self::max_sgprs`] it gives the hard limits on registers.
    pub fn min_waves(self, group_lanes: u32) -> u32 {
        group_lanes.div_ceil(self.wave.lanes() * self.limits.simds).max(1)
    }
}
