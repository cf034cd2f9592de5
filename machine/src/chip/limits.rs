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
    /// The unit of LDS_SIZE.
    pub lds_granule: u32,
    /// The step in which a work group is given LDS.
    pub lds_allocation_granule: u32,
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
    /// The most separate parts of an image's address, with and without a sampler. With 1, it is one range of VGPRs.
    pub max_sample_address_parts: u8,
    /// See [`Self::max_sample_address_parts`].
    pub max_image_address_parts: u8,
    /// Whether the last of that many parts may be a range. Every other part is one VGPR.
    pub last_address_part_is_range: bool,
    /// The most instructions that `s_clause` keeps together, or 0.
    pub max_clause: u8,
    /// How far beyond the end of the code instructions are fetched, in bytes.
    pub prefetch_bytes: u32,
    /// The bytes in a line of the instruction cache.
    pub code_line_bytes: u32,
}

impl ChipLimits {
    pub(super) const fn with_errata(mut self, errata: Errata) -> Self {
        if errata.contains(Errata::SGPR_INIT) {
            self.addressable_sgprs = SGPR_INIT_SGPRS - VCC_SGPRS;
        }
        self
    }

    /// With half as many VGPRs again.
    pub(super) const fn with_large_vgpr_file(mut self) -> Self {
        self.wave64_vgpr_pool += self.wave64_vgpr_pool / 2;
        self.wave64_vgpr_granule += self.wave64_vgpr_granule / 2;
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
    lds_allocation_granule: 256,
    scratch_granule: 1024,
    max_scratch_granules: 8191,
    constant_bus: 1,
    max_smem_offset: 0x3FC,
    max_buffer_offset: 0xFFF,
    max_flat_offset: 0,
    max_lds_offset: 0xFFFF,
    max_lds_pair_offset: 0xFF,
    max_sample_address_parts: 1,
    max_image_address_parts: 1,
    last_address_part_is_range: true,
    max_clause: 0,
    prefetch_bytes: 0,
    code_line_bytes: 64,
};
pub(super) const GFX7: ChipLimits =
    ChipLimits { lds_bytes: 64 << 10, lds_granule: 512, lds_allocation_granule: 512, ..GFX6 };
pub(super) const GFX8: ChipLimits =
    ChipLimits { addressable_sgprs: 102, sgpr_pool: 800, sgpr_granule: 16, max_smem_offset: 0xF_FFFC, ..GFX7 };
pub(super) const GFX9: ChipLimits = ChipLimits { max_flat_offset: 0xFFF, ..GFX8 };

/// The SIMDs and the LDS are those of a WGP. Every wave has 128 SGPRs, so they never limit occupancy.
pub(super) const GFX10: ChipLimits = ChipLimits {
    addressable_sgprs: 106,
    sgpr_pool: 128 * 20,
    sgpr_granule: 128,
    wave64_vgpr_pool: 512,
    max_waves: 20,
    lds_pool: 128 << 10,
    constant_bus: 2,
    max_flat_offset: 0x7FF,
    // The encoding has room for 13, but the chip fails with more than this.
    max_sample_address_parts: 5,
    max_image_address_parts: 5,
    last_address_part_is_range: false,
    max_clause: 63,
    prefetch_bytes: 3 * 64,
    ..GFX9
};
pub(super) const GFX10_3: ChipLimits = ChipLimits {
    wave64_vgpr_granule: 8,
    max_waves: 16,
    lds_allocation_granule: 1024,
    max_sample_address_parts: 13,
    max_image_address_parts: 13,
    ..GFX10
};
pub(super) const GFX11: ChipLimits = ChipLimits {
    scratch_granule: 256,
    max_scratch_granules: (1 << 15) - 1,
    max_flat_offset: 0xFFF,
    max_sample_address_parts: 5,
    max_image_address_parts: 5,
    last_address_part_is_range: true,
    max_clause: 32,
    prefetch_bytes: 3 * 128,
    code_line_bytes: 128,
    ..GFX10_3
};
pub(super) const GFX12: ChipLimits = ChipLimits {
    max_scratch_granules: (1 << 18) - 1,
    max_smem_offset: 0x7F_FFFC,
    max_buffer_offset: 0x7F_FFFF,
    max_flat_offset: 0x7F_FFFF,
    max_sample_address_parts: 4,
    ..GFX11
};
