//! Each generation and each chip, as data.

use super::counters::{self, WaitCounters};
use super::features::{Capabilities, Errata, Feature};
use super::limits::{self, ChipLimits};
use std::hash::{Hash, Hasher};

/// The chips that share their opcode numbers.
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
    /// RDNA 1.
    Gfx10,
    /// RDNA 2.
    Gfx10_3,
    /// RDNA 3.
    Gfx11,
    /// RDNA 3.5.
    Gfx11_5,
    /// RDNA 4.
    Gfx12,
}

impl Generation {
    /// How many there are.
    pub(crate) const COUNT: usize = Self::Gfx12 as usize + 1;
}

/// The generations whose instructions have the same bit layouts. Each has an encoder and a decoder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// gfx6 and gfx7.
    Gfx6,
    /// gfx8 and gfx9.
    Gfx8,
    /// gfx10 and gfx10.3.
    Gfx10,
    /// gfx11 and gfx11.5.
    Gfx11,
    /// gfx12.
    Gfx12,
}

/// What the compiler knows about a chip. A [`Target`](super::Target) dereferences to it.
#[derive(Debug)]
pub struct Chip {
    pub(super) name: &'static str,
    pub(super) code_names: &'static [&'static str],
    /// The low byte of an object's `e_flags`.
    pub elf_machine: u8,
    /// Which opcode numbers it uses.
    pub generation: Generation,
    /// Which bit layouts.
    pub(crate) family: Family,
    /// What it can do.
    pub capabilities: Capabilities,
    /// What it gets wrong.
    pub errata: Errata,
    /// How much it has of everything.
    pub limits: ChipLimits,
    /// How it counts outstanding memory operations.
    pub counters: &'static WaitCounters,
}

impl PartialEq for Chip {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Chip {}

impl Hash for Chip {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Chip {
    /// Whether it has all of these [`Capabilities`] or [`Errata`].
    #[inline(always)]
    pub fn has(&self, feature: impl Feature) -> bool {
        feature.is_among(self.capabilities, self.errata)
    }
}

macro_rules! flags {
    ($type:ident: $($name:ident)*) => { $type::from_bits_retain(0 $(| $type::$name.bits())*) };
}

/// What all the chips of a generation share.
struct Baseline {
    generation: Generation,
    family: Family,
    capabilities: Capabilities,
    errata: Errata,
    limits: ChipLimits,
    counters: &'static WaitCounters,
}

const UP_TO_GFX11: Capabilities = flags! { Capabilities: GDS IEEE_MODE };
const UP_TO_GFX10: Capabilities = UP_TO_GFX11.union(Capabilities::COMPRESSED_EXPORTS);
const UP_TO_GFX8: Capabilities =
    UP_TO_GFX10.union(flags! { Capabilities: LDS_NEEDS_M0 LIMITED_SIN_RANGE STORAGE_3D_AS_ARRAY });
const FROM_GFX7: Capabilities = flags! { Capabilities: FLAT F64_ROUNDING DWORDX3 DS_B96_B128 };
const FROM_GFX8: Capabilities =
    FROM_GFX7.union(flags! { Capabilities: DPP ARITHMETIC_16 BPERMUTE INV_2PI INTEGER_CLAMP });
const FROM_GFX9: Capabilities = FROM_GFX8.union(flags! {
    Capabilities: GLOBAL PACKED ADD_NO_CARRY THREE_OPERAND_INTEGER FAST_FMA SMEM_SGPR_PLUS_OFFSET WIDE_SCRATCH
    MIN_MAX_FLUSH DEPTH_IS_LAST_LAYER VIEWPORT_WITH_LAYER APERTURE_REGISTERS HIGH_ADDRESSES
});
const FROM_GFX10: Capabilities = FROM_GFX9.union(flags! {
    Capabilities: FMA_MIX DEEP_LEARNING WAVE32 FIXED_SGPRS WGP NULL_REGISTER VOP3_LITERAL DPP8 CMPX_EXEC_ONLY
    KEEPS_OTHER_HALF IMAGE_DIM UNIFIED_FORMATS NGG OPTIONAL_PIXEL_EXPORT ALPHA_IN_SECOND_CHANNEL
});
const FROM_GFX10_3: Capabilities =
    FROM_GFX10.union(flags! { Capabilities: DOT_PRODUCTS SCRATCH_WITHOUT_ADDRESS RAY_INTERSECTION });
const FROM_GFX11: Capabilities = FROM_GFX10_3.union(flags! {
    Capabilities: SCRATCH_WITH_BOTH_ADDRESSES ARCHITECTED_SCRATCH PACKED_LOCAL_IDS PARAMETER_LOADS ATTRIBUTE_RING
    HALF_REGISTERS DPP_VOP3 VOPD DUAL_SOURCE_SHUFFLE
});
const FROM_GFX11_5: Capabilities = FROM_GFX11.union(flags! { Capabilities: DPP_SCALAR_SOURCE SCALAR_FLOAT });
const ONLY_GFX10: Capabilities =
    UP_TO_GFX10.union(flags! { Capabilities: SDWA SDWA_SCALAR DLC BPERMUTE_WITHIN_HALVES });
const ONLY_GFX11: Capabilities = UP_TO_GFX11.union(flags! { Capabilities: DLC BPERMUTE_WITHIN_HALVES });

const ERRATA_UP_TO_GFX8: Errata =
    flags! { Errata: CUBE_LAYER_CLAMP SIGNED_ALPHA INTEGER_GATHER SCRATCH_NEGATIVE_OFFSET };
const ERRATA_UP_TO_GFX7: Errata = ERRATA_UP_TO_GFX8.union(flags! { Errata: SMEM_VCCZ SOFFSET_RANGE ANISOTROPY });

const GFX6: Baseline = Baseline {
    generation: Generation::Gfx6,
    family: Family::Gfx6,
    capabilities: UP_TO_GFX8.union(flags! { Capabilities: ADDR64 STORES_USE_EXPCNT }),
    errata: ERRATA_UP_TO_GFX7.union(flags! {
        Errata: DS_NEGATIVE_BASE DIV_SCALE FRACT SUBDWORD_STORE FETCH_ALIGNMENT HAZARD_SMEM_SGPR HAZARD_INTERP_READLANE
    }),
    limits: limits::GFX6,
    counters: &counters::GFX6,
};

const GFX7: Baseline = Baseline {
    generation: Generation::Gfx7,
    family: Family::Gfx6,
    capabilities: UP_TO_GFX8.union(FROM_GFX7).union(flags! { Capabilities: ADDR64 SMEM_LITERAL_OFFSET }),
    errata: ERRATA_UP_TO_GFX7,
    limits: limits::GFX7,
    counters: &counters::GFX6,
};

const GFX8: Baseline = Baseline {
    generation: Generation::Gfx8,
    family: Family::Gfx8,
    capabilities: UP_TO_GFX8.union(FROM_GFX8).union(flags! { Capabilities: SDWA DPP_ACROSS_ROWS BUFFER_SIZE_IN_BYTES }),
    errata: ERRATA_UP_TO_GFX8.union(Errata::HAZARD_SLOW_SETREG),
    limits: limits::GFX8,
    counters: &counters::GFX6,
};

const GFX9: Baseline = Baseline {
    generation: Generation::Gfx9,
    family: Family::Gfx8,
    capabilities: UP_TO_GFX10
        .union(FROM_GFX9)
        .union(flags! { Capabilities: SDWA SDWA_SCALAR DPP_ACROSS_ROWS IMAGE_1D_AS_2D XNACK }),
    errata: flags! { Errata: HAZARD_SLOW_SETREG HAZARD_M0_READ },
    limits: limits::GFX9,
    counters: &counters::GFX9,
};

const GFX10: Baseline = Baseline {
    generation: Generation::Gfx10,
    family: Family::Gfx10,
    capabilities: FROM_GFX10.union(ONLY_GFX10).union(Capabilities::XNACK),
    errata: flags! {
        Errata: FETCH_ALIGNMENT HAZARD_VMEM_SGPR_WRITE HAZARD_SMEM_SGPR_WRITE HAZARD_EXEC_WRITE HAZARD_LDS_BRANCH_VMEM
        HAZARD_CMPX_PERMLANE HAZARD_ATOMIC_DENORM_MODE HAZARD_NSA_BUFFER HAZARD_WRITELANE_NSA BRANCH_OFFSET_3F
        FLAT_OFFSET NSA_CLAUSE LDS_MISALIGNED SCRATCH_UNALIGNED_NEGATIVE_OFFSET NGG_ALLOCATION
    },
    limits: limits::GFX10,
    counters: &counters::GFX10,
};

const GFX10_3: Baseline = Baseline {
    generation: Generation::Gfx10_3,
    capabilities: FROM_GFX10_3.union(ONLY_GFX10),
    errata: flags! { Errata: FETCH_ALIGNMENT HAZARD_ATOMIC_DENORM_MODE },
    limits: limits::GFX10_3,
    ..GFX10
};

const ERRATA_FROM_GFX11: Errata = flags! { Errata: FETCH_ALIGNMENT HAZARD_CMPX_PERMLANE HAZARD_PARAMETER_LOAD };
const ERRATA_OF_GFX11: Errata = ERRATA_FROM_GFX11
    .union(flags! { Errata: HAZARD_PARTIAL_FORWARDING HAZARD_MASK_WRITE ATTRIBUTE_RING_WAIT SCRATCH_SWIZZLE_CARRY });

const GFX11: Baseline = Baseline {
    generation: Generation::Gfx11,
    family: Family::Gfx11,
    capabilities: FROM_GFX11.union(ONLY_GFX11),
    errata: ERRATA_OF_GFX11.union(flags! { Errata: HAZARD_TRANSCENDENTAL_USE MAD_64_FORWARDING }),
    limits: limits::GFX11,
    counters: &counters::GFX11,
};
const GFX11_LARGE: Baseline = Baseline { limits: GFX11.limits.with_large_vgpr_file(), ..GFX11 };

const GFX11_5: Baseline = Baseline {
    generation: Generation::Gfx11_5,
    capabilities: FROM_GFX11_5.union(ONLY_GFX11),
    errata: ERRATA_OF_GFX11.union(Errata::EXPORT_PRIORITY),
    ..GFX11
};
const GFX11_5_LARGE: Baseline = Baseline { limits: GFX11_LARGE.limits, ..GFX11_5 };

const GFX12: Baseline = Baseline {
    generation: Generation::Gfx12,
    family: Family::Gfx12,
    capabilities: FROM_GFX11_5.union(flags! { Capabilities: CACHE_SCOPES GROUP_IDS_IN_TTMP REGISTER_SOFFSET }),
    errata: ERRATA_FROM_GFX11.union(flags! { Errata: HAZARD_SGPR_READ UNORDERED_LOAD_WRITES GETPC_ZERO_EXTENDS }),
    limits: limits::GFX12.with_large_vgpr_file(),
    counters: &counters::GFX12,
};

macro_rules! chips {
    ($(
        $name:literal $baseline:ident $machine:literal [$($code_name:literal)*] [$($capability:ident)*]
        $(errata [$($erratum:ident)*])?;
    )*) => {
        [$({
            let errata = $baseline.errata.union(flags!(Errata: $($($erratum)*)?));
            Chip {
                name: $name,
                code_names: &[$($code_name),*],
                elf_machine: $machine,
                generation: $baseline.generation,
                family: $baseline.family,
                capabilities: $baseline.capabilities.union(flags!(Capabilities: $($capability)*)),
                errata,
                limits: $baseline.limits.with_errata(errata),
                counters: $baseline.counters,
            }
        }),*]
    };
}

/// Each chip's name, generation, ELF machine and code names, and what it adds to its generation.
pub(super) static CHIPS: [Chip; 41] = chips! {
    "gfx600" GFX6 0x20 ["tahiti"]           [FAST_FMA] errata [MRTZ_ENABLE];
    "gfx601" GFX6 0x21 ["pitcairn" "verde"] [] errata [MRTZ_ENABLE];
    "gfx602" GFX6 0x3a ["hainan" "oland"]   [];
    "gfx700" GFX7 0x22 ["kaveri"]           [HSA_NEEDS_ATC];
    "gfx701" GFX7 0x23 ["hawaii"]           [FAST_FMA];
    "gfx702" GFX7 0x24 []                   [FAST_FMA LDS_16_BANKS];
    "gfx703" GFX7 0x25 ["kabini" "mullins"] [LDS_16_BANKS HSA_NEEDS_ATC];
    "gfx704" GFX7 0x26 ["bonaire"]          [];
    "gfx705" GFX7 0x3b []                   [LDS_16_BANKS HSA_NEEDS_ATC];
    "gfx801" GFX8 0x28 ["carrizo"]          [FAST_FMA XNACK XNACK_ON HSA_NEEDS_ATC UNPACKED_D16];
    "gfx802" GFX8 0x29 ["iceland" "tonga"]  [UNPACKED_D16] errata [SGPR_INIT];
    "gfx803" GFX8 0x2a ["fiji" "polaris10" "polaris11" "polaris12" "vegam"] [UNPACKED_D16];
    "gfx805" GFX8 0x3c ["tongapro"]         [UNPACKED_D16] errata [SGPR_INIT];
    "gfx810" GFX8 0x2b ["stoney"]           [LDS_16_BANKS XNACK XNACK_ON HSA_NEEDS_ATC];
    "gfx900" GFX9 0x2c ["vega10"]           [MAD_MIX] errata [LS_VGPR_INIT];
    "gfx902" GFX9 0x2d ["raven"]            [MAD_MIX XNACK_ON] errata [LS_VGPR_INIT];
    "gfx904" GFX9 0x2e ["vega12"]           [FMA_MIX];
    "gfx906" GFX9 0x2f ["vega20"]           [FMA_MIX DEEP_LEARNING DOT_PRODUCTS SRAMECC];
    "gfx909" GFX9 0x31 ["raven2"]           [MAD_MIX XNACK_ON];
    "gfx90c" GFX9 0x32 ["renoir"]           [MAD_MIX XNACK_ON];

    "gfx1010" GFX10         0x33 ["navi10"]              [];
    "gfx1011" GFX10         0x34 ["navi12"]              [DOT_PRODUCTS];
    "gfx1012" GFX10         0x35 ["navi14"]              [DOT_PRODUCTS];
    "gfx1013" GFX10         0x42 ["cyan_skillfish"]      [RAY_INTERSECTION];
    "gfx1030" GFX10_3       0x36 ["navi21"]              [];
    "gfx1031" GFX10_3       0x37 ["navi22"]              [];
    "gfx1032" GFX10_3       0x38 ["navi23"]              [];
    "gfx1033" GFX10_3       0x39 ["vangogh"]             [];
    "gfx1034" GFX10_3       0x3e ["navi24"]              [];
    "gfx1035" GFX10_3       0x3d ["rembrandt"]           [];
    "gfx1036" GFX10_3       0x45 ["raphael" "mendocino"] [];
    "gfx1100" GFX11_LARGE   0x41 ["navi31"]              [] errata [USER_SGPR_INIT];
    "gfx1101" GFX11_LARGE   0x46 ["navi32"]              [];
    "gfx1102" GFX11         0x47 ["navi33"]              [] errata [USER_SGPR_INIT];
    "gfx1103" GFX11         0x44 ["phoenix" "phoenix2"]  [];
    "gfx1150" GFX11_5       0x43 ["strix1"]              [] errata [POINT_SAMPLE_ORDER];
    "gfx1151" GFX11_5_LARGE 0x4a ["strix_halo"]          [] errata [POINT_SAMPLE_ORDER];
    "gfx1152" GFX11_5       0x55 ["krackan1"]            [] errata [POINT_SAMPLE_ORDER];
    "gfx1153" GFX11_5       0x58 []                      [];
    "gfx1200" GFX12         0x48 ["navi44"]              [];
    "gfx1201" GFX12         0x4e ["navi48"]              [];
};
