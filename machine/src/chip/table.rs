//! Each generation and each chip, as data.

use super::counters::{self, WaitCounters};
use super::features::{Capabilities, Errata, Feature};
use super::limits::{self, ChipLimits};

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
}

impl Generation {
    /// How many there are.
    pub(crate) const COUNT: usize = Self::Gfx9 as usize + 1;
}

/// The generations whose instructions have the same bit layouts. Each has an encoder and a decoder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// gfx6 and gfx7.
    Gfx6,
    /// gfx8 and gfx9.
    Gfx8,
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

const UP_TO_GFX8: Capabilities = flags! { Capabilities: LDS_NEEDS_M0 LIMITED_SIN_RANGE STORAGE_3D_AS_ARRAY };
const FROM_GFX7: Capabilities = flags! { Capabilities: FLAT F64_ROUNDING DWORDX3 DS_B96_B128 };
const FROM_GFX8: Capabilities =
    FROM_GFX7.union(flags! { Capabilities: DPP SDWA ARITHMETIC_16 BPERMUTE INV_2PI INTEGER_CLAMP });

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
    capabilities: UP_TO_GFX8.union(FROM_GFX8).union(Capabilities::BUFFER_SIZE_IN_BYTES),
    errata: ERRATA_UP_TO_GFX8.union(Errata::HAZARD_SLOW_SETREG),
    limits: limits::GFX8,
    counters: &counters::GFX6,
};

const GFX9: Baseline = Baseline {
    generation: Generation::Gfx9,
    family: Family::Gfx8,
    capabilities: FROM_GFX8.union(flags! {
        Capabilities: GLOBAL SDWA_SCALAR PACKED ADD_NO_CARRY THREE_OPERAND_INTEGER FAST_FMA IMAGE_1D_AS_2D XNACK
        SMEM_SGPR_PLUS_OFFSET WIDE_SCRATCH MIN_MAX_FLUSH DEPTH_IS_LAST_LAYER VIEWPORT_WITH_LAYER APERTURE_REGISTERS
        HIGH_ADDRESSES
    }),
    errata: flags! { Errata: HAZARD_SLOW_SETREG HAZARD_M0_READ },
    limits: limits::GFX9,
    counters: &counters::GFX9,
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
pub(super) static CHIPS: [Chip; 20] = chips! {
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
    "gfx900" GFX9 0x2c ["vega10"]           [MAD_MIX];
    "gfx902" GFX9 0x2d ["raven"]            [MAD_MIX XNACK_ON];
    "gfx904" GFX9 0x2e ["vega12"]           [FMA_MIX];
    "gfx906" GFX9 0x2f ["vega20"]           [FMA_MIX DEEP_LEARNING SRAMECC];
    "gfx909" GFX9 0x31 ["raven2"]           [MAD_MIX XNACK_ON];
    "gfx90c" GFX9 0x32 ["renoir"]           [MAD_MIX XNACK_ON];
};
