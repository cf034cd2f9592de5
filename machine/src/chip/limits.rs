//! How much a chip has of everything.

use super::features::Errata;

/// The SGPRs at the top of a wave's share that hold VCC.
pub(super) const VCC_SGPRS: u32 = 2;
/// What a shader must declare on a chip with [`Errata::SGPR_INIT`].
pub(super) const SGPR_INIT_SGPRS: u32 = 96;

/// A chip's limits. For those that depend on the wave size, ask the [`Target`](super::Target).
#[derive(Clone, Copy, Debug)]
pub struct ChipLimits {
    /// The SGPRs that code may name, from s0 on. VCC is not among them.
    pub addressable_sgprs: u32,
    /// The VGPRs that code may name.
    pub addressable_vgprs: u32,
    /// The SGPRs that a SIMD has.
    pub sgpr_pool: u32,
    /// The step in which a wave is given SGPRs.
    pub sgpr_granule: u32,
    /// The VGPRs that a SIMD has for waves of 64.
    pub(super) wave64_vgpr_pool: u32,
    /// The step in which a wave of 64 is given VGPRs.
    pub(super) wave64_vgpr_granule: u32,
    /// The most waves that a SIMD runs.
    pub max_waves: u32,
    /// The SIMDs over which the waves of a work group spread.
    pub simds: u32,
    /// The LDS that those SIMDs share.
    pub lds_pool: u32,
    /// The most LDS for one work group.
    pub lds_bytes: u32,
    /// The step in which a work group is given LDS, and the unit of LDS_SIZE.
    pub lds_granule: u32,
    /// The bytes in a unit of TMPRING_SIZE's WAVESIZE.
    pub scratch_granule: u32,
    /// The most of those units for a wave.
    pub(super) max_scratch_granules: u32,
    /// How many different SGPRs and literals a VALU instruction may read.
    pub constant_bus: u8,
    /// The largest byte offset within a scalar load's own encoding. It must be a multiple of 4.
    pub max_smem_offset: u32,
    /// The largest offset within a buffer instruction. It is also a mask.
    pub max_buffer_offset: u32,
    /// The largest offset within a `flat_`, `global_` or `scratch_` instruction.
    pub max_flat_offset: u32,
    /// The largest byte offset of an LDS access to one element.
    pub max_lds_offset: u32,
    /// The largest offset of each of a pair of LDS elements. It counts elements.
    pub max_lds_pair_offset: u32,
}

impl ChipLimits {
    pub(super) const fn with_errata(mut self, errata: Errata) -> Self {
        if errata.contains(Errata::SGPR_INIT) {
            self.addressable_sgprs = SGPR_INIT_SGPRS - VCC_SGPRS;
        }
        self
    }
}

pub(super) const GFX6: ChipLimits = ChipLimits {
    addressable_sgprs: 104,
    addressable_vgprs: 256,
    sgpr_pool: 512,
    sgpr_granule: 8,
    wave64_vgpr_pool: 256,
    wave64_vgpr_granule: 4,
    max_waves: 10,
    simds: 4,
    lds_pool: 64 << 10,
    lds_bytes: 32 << 10,
    lds_granule: 256,
    scratch_granule: 1024,
    max_scratch_granules: 8191,
    constant_bus: 1,
    max_smem_offset: 0x3FC,
    max_buffer_offset: 0xFFF,
    max_flat_offset: 0,
    max_lds_offset: 0xFFFF,
    max_lds_pair_offset: 0xFF,
};
pub(super) const GFX7: ChipLimits = ChipLimits { lds_bytes: 64 << 10, lds_granule: 512, ..GFX6 };
pub(super) const GFX8: ChipLimits =
    ChipLimits { addressable_sgprs: 102, sgpr_pool: 800, sgpr_granule: 16, max_smem_offset: 0xF_FFFC, ..GFX7 };
pub(super) const GFX9: ChipLimits = ChipLimits { max_flat_offset: 0xFFF, ..GFX8 };
