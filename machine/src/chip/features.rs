//! The named differences between chips: what each can do, and what it gets wrong.

bitflags::bitflags! {
    /// What a chip can do, and how. For a single opcode, ask [`Opcode::is_on`](crate::isa::Opcode::is_on).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities: u128 {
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
        /// `v_fmac_f32` and `v_xnor_b32`.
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
        /// The `v_dot` opcodes of its generation.
        const DOT_PRODUCTS = 1 << 40;
        /// The DPP controls `wave_*` and `row_bcast`.
        const DPP_ACROSS_ROWS = 1 << 41;
        /// Exports have `compr` and `vm`, and may go to `null` and to parameters.
        const COMPRESSED_EXPORTS = 1 << 42;
        /// DS instructions may work on GDS.
        const GDS = 1 << 43;
        /// The float mode has the bits IEEE_MODE and DX10_CLAMP. Without them it acts as if both were set.
        const IEEE_MODE = 1 << 44;
        /// Waves of 32 lanes.
        const WAVE32 = 1 << 45;
        /// Every wave has all the SGPRs, so PGM_RSRC1 does not count them.
        const FIXED_SGPRS = 1 << 46;
        /// Two compute units, each with an L0 cache of its own, can share a work group.
        const WGP = 1 << 47;
        /// The operand `null`, which reads as 0 and drops writes.
        const NULL_REGISTER = 1 << 48;
        /// VOP3 and VOP3P may hold a literal.
        const VOP3_LITERAL = 1 << 49;
        /// DPP8, and the DPP controls `row_share` and `row_xmask`.
        const DPP8 = 1 << 50;
        /// `v_cmpx_*` writes EXEC and no other mask.
        const CMPX_EXEC_ONLY = 1 << 51;
        /// Every 16-bit result leaves the other half of its register as it was.
        const KEEPS_OTHER_HALF = 1 << 52;
        /// An image instruction states a `dim` in place of `da`, and has both `a16` and `r128`.
        const IMAGE_DIM = 1 << 53;
        /// One format number replaces the data format and the number format.
        const UNIFIED_FORMATS = 1 << 54;
        /// The cache flag `dlc`.
        const DLC = 1 << 55;
        /// Vertices and primitives can be made by a primitive shader.
        const NGG = 1 << 56;
        /// `ds_bpermute_b32` and `ds_permute_b32` stay within each half of a wave of 64.
        const BPERMUTE_WITHIN_HALVES = 1 << 57;
        /// A `scratch_` access may have neither an SGPR nor a VGPR address.
        const SCRATCH_WITHOUT_ADDRESS = 1 << 58;
        /// A `scratch_` access may have both.
        const SCRATCH_WITH_BOTH_ADDRESSES = 1 << 59;
        /// The hardware sets the base of scratch: there is no descriptor and no wave offset.
        const ARCHITECTED_SCRATCH = 1 << 60;
        /// The three local ids arrive in v0, ten bits each.
        const PACKED_LOCAL_IDS = 1 << 61;
        /// Interpolation is a parameter load and `v_interp_p10_f32`, not VINTRP.
        const PARAMETER_LOADS = 1 << 62;
        /// Only primitive shaders make vertices, and they store their parameters rather than export them.
        const ATTRIBUTE_RING = 1 << 63;
        /// A 16-bit operand or result of any VALU opcode may be either half of a VGPR.
        const HALF_REGISTERS = 1 << 64;
        /// DPP also extends VOP3, VOP3P and the compares.
        const DPP_VOP3 = 1 << 65;
        /// A wave of 32 can issue two operations as one instruction.
        const VOPD = 1 << 66;
        /// The second source of a long DPP instruction may be an SGPR or an inline constant.
        const DPP_SCALAR_SOURCE = 1 << 67;
        /// The scalar unit has f32 and f16 arithmetic.
        const SCALAR_FLOAT = 1 << 68;
        /// Accesses have a scope and a temporal hint in place of `glc`, `slc` and `dlc`.
        const CACHE_SCOPES = 1 << 69;
        /// The group ids and the wave's number arrive in `ttmp7` to `ttmp9`.
        const GROUP_IDS_IN_TTMP = 1 << 70;
        /// A buffer instruction's soffset is an SGPR or `null`, never a constant.
        const REGISTER_SOFFSET = 1 << 71;
        /// `image_bvh_intersect_ray` and `image_msaa_load`.
        const RAY_INTERSECTION = 1 << 72;
        /// A pixel shader that has no output and never discards needs no export.
        const OPTIONAL_PIXEL_EXPORT = 1 << 96;
        /// The export format 32_AR takes alpha from the second channel, not the fourth.
        const ALPHA_IN_SECOND_CHANNEL = 1 << 97;
        /// The colours of dual-source blending have export targets of their own, and are shuffled between lanes.
        const DUAL_SOURCE_SHUFFLE = 1 << 98;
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
        /// In a wave without control points, the vertex shader's VGPRs start at v0.
        const LS_VGPR_INIT = 1 << 56;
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
        /// The scalar unit may overwrite an SGPR that vector memory or LDS has yet to read.
        const HAZARD_VMEM_SGPR_WRITE = 1 << 18;
        /// The vector unit may overwrite an SGPR that a scalar load has yet to read.
        const HAZARD_SMEM_SGPR_WRITE = 1 << 19;
        /// The vector unit may overwrite EXEC before another unit has read it.
        const HAZARD_EXEC_WRITE = 1 << 20;
        /// LDS and vector memory accesses with a branch between them may change places.
        const HAZARD_LDS_BRANCH_VMEM = 1 << 21;
        /// `v_permlane*` just after `v_cmpx_*` sees the old EXEC.
        const HAZARD_CMPX_PERMLANE = 1 << 22;
        /// A float atomic in memory may see the mode of a later `s_denorm_mode`.
        const HAZARD_ATOMIC_DENORM_MODE = 1 << 23;
        /// A buffer access with bit 1 or 2 in its offset goes wrong just after a long scattered image address.
        const HAZARD_NSA_BUFFER = 1 << 24;
        /// An image instruction with a scattered address may hang just after `v_writelane_b32`.
        const HAZARD_WRITELANE_NSA = 1 << 25;
        /// The vector unit does not wait for a transcendental's result.
        const HAZARD_TRANSCENDENTAL_USE = 1 << 26;
        /// In a wave of 64, results from both sides of a scalar write of EXEC are forwarded wrongly.
        const HAZARD_PARTIAL_FORWARDING = 1 << 27;
        /// In a wave of 64, a new value in an SGPR that was read as a lane mask may be read stale.
        const HAZARD_MASK_WRITE = 1 << 28;
        /// A parameter load may overwrite a VGPR that an earlier instruction has yet to read or write.
        const HAZARD_PARAMETER_LOAD = 1 << 29;
        /// A new value in an SGPR pair that the vector unit has ever read may be read stale.
        const HAZARD_SGPR_READ = 1 << 30;
        /// A branch whose offset is 0x3F goes wrong.
        const BRANCH_OFFSET_3F = 1 << 31;
        /// `flat_` instructions ignore their offset.
        const FLAT_OFFSET = 1 << 32;
        /// A scattered image address fails in a clause.
        const NSA_CLAUSE = 1 << 33;
        /// In WGP mode, an LDS or flat access wider than a dword must be aligned to its size.
        const LDS_MISALIGNED = 1 << 34;
        /// A `scratch_` access with a negative offset that is no multiple of 4 reads wrongly.
        const SCRATCH_UNALIGNED_NEGATIVE_OFFSET = 1 << 35;
        /// A primitive shader may ask for space before all its waves have started, and hangs if it exports nothing.
        const NGG_ALLOCATION = 1 << 36;
        /// `v_mad_u64_u32` and `v_mad_i64_i32` may read their own result.
        const MAD_64_FORWARDING = 1 << 37;
        /// A wave of 32 with fewer than 16 user and system SGPRs has them initialised wrongly.
        const USER_SGPR_INIT = 1 << 38;
        /// The attribute ring may be reused while stores to it are pending.
        const ATTRIBUTE_RING_WAIT = 1 << 39;
        /// A `scratch_` access with both addresses goes wrong if adding them carries out of bit 1.
        const SCRATCH_SWIZZLE_CARRY = 1 << 40;
        /// A wave must lower its priority and drain after each run of exports.
        const EXPORT_PRIORITY = 1 << 41;
        /// A sample may take the path of a plain load, and so overtake another sample.
        const POINT_SAMPLE_ORDER = 1 << 42;
        /// Vector loads are counted in order, but may write their registers in any order.
        const UNORDERED_LOAD_WRITES = 1 << 43;
        /// `s_getpc_b64` gives 48 bits, and does not extend their sign.
        const GETPC_ZERO_EXTENDS = 1 << 48;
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
