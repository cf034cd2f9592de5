//! The named differences between chips: what each can do, and what it gets wrong.

bitflags::bitflags! {
    /// What a chip can do, and how. For a single opcode, ask [`Opcode::is_on`](crate::isa::Opcode::is_on).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities: u64 {
        /// Buffer instructions take a 64-bit VGPR address.
        const ADDR64 = 1 << 0;
        /// The `flat_` instructions.
        const FLAT = 1 << 1;
        /// The `global_` and `scratch_` instructions, and immediate offsets on `flat_`.
        const GLOBAL = 1 << 2;
        /// The first source may come from another lane.
        const DPP = 1 << 3;
        /// Sources and results may be a byte or a half of a register.
        const SDWA = 1 << 4;
        /// SDWA takes SGPRs, inline constants and omod, and a compare may write any pair.
        const SDWA_SCALAR = 1 << 5;
        /// 16-bit arithmetic.
        const ARITHMETIC_16 = 1 << 6;
        /// The `v_pk_` instructions, and `op_sel`.
        const PACKED = 1 << 7;
        /// Floor, ceil, trunc and rndne for f64.
        const F64_ROUNDING = 1 << 8;
        /// `v_add_u32` and `v_sub_u32`, which write no carry.
        const ADD_NO_CARRY = 1 << 9;
        /// `v_add3_u32`, `v_lshl_add_u32`, `v_and_or_b32` and their kin.
        const THREE_OPERAND_INTEGER = 1 << 10;
        /// `ds_bpermute_b32` and `ds_permute_b32`.
        const BPERMUTE = 1 << 11;
        /// Untyped buffer accesses of three dwords.
        const DWORDX3 = 1 << 12;
        /// LDS accesses of 96 and 128 bits.
        const DS_B96_B128 = 1 << 13;
        /// M0 limits LDS addresses, so it must be set before an access.
        const LDS_NEEDS_M0 = 1 << 14;
        /// 1/(2π) is an inline constant.
        const INV_2PI = 1 << 15;
        /// `v_fma_f32` runs at full rate.
        const FAST_FMA = 1 << 16;
        /// LDS has 16 banks, so the result of `v_interp_p1_f32` must differ from its source.
        const LDS_16_BANKS = 1 << 17;
        /// 1D images are kept as 2D and need a y coordinate.
        const IMAGE_1D_AS_2D = 1 << 18;
        /// `v_sin` and `v_cos` hold only within ±256 turns.
        const LIMITED_SIN_RANGE = 1 << 19;
        /// The clamp modifier saturates integers.
        const INTEGER_CLAMP = 1 << 20;
        /// `v_mad_mix*`.
        const MAD_MIX = 1 << 21;
        /// `v_fma_mix*`.
        const FMA_MIX = 1 << 22;
        /// `v_fmac_f32`, `v_xnor_b32` and the dot products.
        const DEEP_LEARNING = 1 << 23;
        /// The chip can replay memory accesses, so an object says whether it is ready for that.
        const XNACK = 1 << 24;
        /// The chip may run with ECC on its registers; `_d16` loads then overwrite the other half.
        const SRAMECC = 1 << 25;
        /// Formatted 16-bit data takes a register a channel.
        const UNPACKED_D16 = 1 << 26;
        /// A scalar load may have a 32-bit literal offset.
        const SMEM_LITERAL_OFFSET = 1 << 27;
        /// A scalar load may add an immediate offset to an SGPR offset.
        const SMEM_SGPR_PLUS_OFFSET = 1 << 28;
        /// Scratch accesses may be wider than a dword.
        const WIDE_SCRATCH = 1 << 29;
        /// Min and max flush denormals as the float mode says.
        const MIN_MAX_FLUSH = 1 << 30;
        /// NUM_RECORDS counts bytes even with a stride, so a size query divides.
        const BUFFER_SIZE_IN_BYTES = 1 << 31;
        /// Storage 3D images are addressed as 2D arrays.
        const STORAGE_3D_AS_ARRAY = 1 << 32;
        /// Word 4 of an image descriptor holds the last layer, and word 5 does not.
        const DEPTH_IS_LAST_LAYER = 1 << 33;
        /// The viewport index is exported in bits 19-16 of the layer's channel.
        const VIEWPORT_WITH_LAYER = 1 << 34;
        /// Stores and atomics read their data late, under expcnt.
        const STORES_USE_EXPCNT = 1 << 35;
        /// A source may name the bounds of the flat windows onto LDS and scratch.
        const APERTURE_REGISTERS = 1 << 36;
        /// It runs with xnack on, whatever an object says.
        const XNACK_ON = 1 << 37;
        /// An HSA runtime gives it the process's own addresses, which a buffer descriptor reaches only with ATC set.
        const HSA_NEEDS_ATC = 1 << 38;
        /// Graphics drivers use the upper half of the address space, where the top 17 bits of an address are set.
        const HIGH_ADDRESSES = 1 << 39;
    }
}

bitflags::bitflags! {
    /// What a chip gets wrong, and the hazards that only some chips have.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Errata: u64 {
        /// An outstanding scalar load corrupts VCCZ.
        const SMEM_VCCZ = 1 << 0;
        /// An SGPR soffset defeats a buffer's range check.
        const SOFFSET_RANGE = 1 << 1;
        /// A DS offset on a negative base goes wrong.
        const DS_NEGATIVE_BASE = 1 << 2;
        /// The flag of `v_div_scale` is unusable.
        const DIV_SCALE = 1 << 3;
        /// `v_fract` is off at the edges, and `v_frexp_*` mishandle infinity and NaN.
        const FRACT = 1 << 4;
        /// 8-bit and 16-bit stores need `glc`.
        const SUBDWORD_STORE = 1 << 5;
        /// The depth export heeds only enable bit 0.
        const MRTZ_ENABLE = 1 << 6;
        /// Anisotropy stays on for an image with one level.
        const ANISOTROPY = 1 << 7;
        /// Clamping a cube array's layer picks the wrong face.
        const CUBE_LAYER_CLAMP = 1 << 8;
        /// A signed 2-bit alpha is fetched unsigned.
        const SIGNED_ALPHA = 1 << 9;
        /// A gather on an integer format is half a texel off.
        const INTEGER_GATHER = 1 << 10;
        /// Scratch is range-checked before its offsets are summed.
        const SCRATCH_NEGATIVE_OFFSET = 1 << 11;
        /// SGPRs are initialised wrongly unless 96 are declared.
        const SGPR_INIT = 1 << 12;
        /// A formatted element must be aligned as a whole, up to a dword.
        const FETCH_ALIGNMENT = 1 << 13;
        /// A scalar load needs 4 wait states after a VALU write of its SGPRs, or a SALU write for `s_buffer_load`.
        const HAZARD_SMEM_SGPR = 1 << 14;
        /// Reading a lane needs a wait state after an interpolation into its source.
        const HAZARD_INTERP_READLANE = 1 << 15;
        /// Interpolation, `s_movrel` and loads into LDS need a wait state after a SALU write of M0.
        const HAZARD_M0_READ = 1 << 16;
        /// `s_setreg` needs two wait states after another, not one.
        const HAZARD_SLOW_SETREG = 1 << 17;
    }
}

/// Capabilities or errata: what [`Chip::has`](super::Chip::has) can be asked about.
pub trait Feature: Copy {
    /// Whether a chip with these capabilities and errata has all of it.
    fn is_among(self, capabilities: Capabilities, errata: Errata) -> bool;
}

impl Feature for Capabilities {
    #[inline(always)]
    fn is_among(self, capabilities: Capabilities, _: Errata) -> bool {
        capabilities.contains(self)
    }
}

impl Feature for Errata {
    #[inline(always)]
    fn is_among(self, _: Capabilities, errata: Errata) -> bool {
        errata.contains(self)
    }
}
