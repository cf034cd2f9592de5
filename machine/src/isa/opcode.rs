//! What the opcode table says about an opcode.

use super::family::FamilyRules;
use super::fields::{VOP2_IN_VOP3, VOP2_IN_VOP3_END};
use super::table::{ABSENT, Opcode, OpcodeRow, ROWS};
use super::{Class, Format, Traits, Unit};
use crate::chip::{Capabilities, Errata, Generation, Target};

impl Opcode {
    #[inline]
    pub(super) fn row(self) -> &'static OpcodeRow {
        &ROWS[self as usize]
    }

    /// The mnemonic that the variant is named for.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The opcode with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|opcode| opcode.name() == name)
    }

    /// Whether `target` has it.
    #[inline]
    pub fn is_on(self, target: Target) -> bool {
        self.row().numbers[target.generation as usize] != ABSENT && target.has(self.row().needs)
    }

    /// Its shortest encoding on `target`. A few opcodes are VOP2 in some generations and VOP3 in others.
    #[inline]
    pub fn format(self, target: Target) -> Format {
        self.encoding(target.generation).0
    }

    /// Its format, and its number within that.
    #[inline]
    pub(super) fn encoding(self, generation: Generation) -> (Format, u16) {
        let row = self.row();
        match (row.format, row.numbers[generation as usize]) {
            (Format::Vop3, number @ VOP2_IN_VOP3..VOP2_IN_VOP3_END) => (Format::Vop2, number - VOP2_IN_VOP3),
            (Format::Vop2, number @ VOP2_IN_VOP3..) if number != ABSENT => (Format::Vop3, number),
            encoding => encoding,
        }
    }

    /// The unit that runs it.
    #[inline]
    pub fn unit(self) -> Unit {
        self.row().unit
    }

    /// The classes of its results.
    #[inline]
    pub fn results(self) -> &'static [Class] {
        self.row().results
    }

    /// The classes of its operands.
    #[inline]
    pub fn operands(self) -> &'static [Class] {
        self.row().operands
    }

    /// Its hidden operands, effects and freedoms.
    #[inline]
    pub fn traits(self) -> Traits {
        self.row().traits
    }

    /// Whether it has any of `traits`.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    /// The operand that must start in the first result's register, if there is a result.
    #[inline]
    pub fn tied_operand(self) -> Option<usize> {
        self.has(Traits::TIED).then(|| self.operands().len() - 1)
    }

    /// Whether it reads M0 on `target`.
    #[inline]
    pub fn reads_m0(self, target: Target) -> bool {
        self.has(Traits::READS_M0) || self.has(Traits::LDS_LIMIT) && target.has(Capabilities::LDS_NEEDS_M0)
    }

    /// Whether its results must lie apart from its operands on `target`.
    #[inline]
    pub fn is_early_clobber(self, target: Target) -> bool {
        match self {
            Self::v_interp_p1_f32 => target.has(Capabilities::LDS_16_BANKS),
            Self::v_mad_u64_u32 | Self::v_mad_i64_i32 => target.has(Errata::MAD_64_FORWARDING),
            Self::v_qsad_pk_u16_u8 | Self::v_mqsad_pk_u16_u8 | Self::v_mqsad_u32_u8 => true,
            _ => false,
        }
    }

    /// Whether it is a load that `target` may run again after a page fault, so that it must not overwrite its address.
    #[inline]
    pub fn is_replayed_load(self, target: Target) -> bool {
        target.has(Capabilities::XNACK_ON)
            && matches!(self.unit(), Unit::Smem | Unit::Vmem)
            && !self.has(Traits::STORE | Traits::ATOMIC | Traits::TIED)
    }

    /// Whether it is a buffer or image compare-and-swap. If one returns, it may overwrite all its data registers.
    #[inline]
    pub fn is_tied_compare_and_swap(self) -> bool {
        self.is_image_compare_and_swap()
            || matches!(
                self,
                Self::buffer_atomic_cmpswap
                    | Self::buffer_atomic_cmpswap_x2
                    | Self::buffer_atomic_fcmpswap
                    | Self::buffer_atomic_fcmpswap_x2
            )
    }

    /// Whether an image opcode takes a sampler.
    #[inline]
    pub fn takes_sampler(self) -> bool {
        self.row().format == Format::Mimg && self.operands().get(2) == Some(&Class::B128)
    }

    /// Whether the sampler's part of the chip runs it: on gfx12, that decides its encoding and its counter.
    #[inline]
    pub fn takes_sampler_path(self, target: Target) -> bool {
        self.takes_sampler() || self == Self::image_msaa_load && target.generation >= Generation::Gfx12
    }

    /// Whether it must run even if nothing reads its results.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        self.has(
            Traits::STORE
                | Traits::ATOMIC
                | Traits::SIDE_EFFECTS
                | Traits::WRITES_EXEC
                | Traits::WRITES_M0
                | Traits::BRANCH,
        )
    }

    /// The opcode, perhaps itself, that does the same on `target` with the first two operands exchanged.
    #[inline]
    pub fn commuted(self, target: Target) -> Option<Self> {
        if self.has(Traits::COMMUTES) {
            Some(self)
        } else {
            self.row().commuted.filter(|commuted| commuted.is_on(target))
        }
    }

    /// Whether operand `index` takes neg and abs.
    pub fn takes_sign_modifiers(self, index: usize) -> bool {
        let is_float = |class: &Class| {
            class.is_float()
                || self.has(Traits::SIGN_MODIFIERS) && *class != Class::Mask
                || self.has(Traits::MIXED_SIGNS) && index < 2
        };
        self.is_modifiable() && self.tied_operand() != Some(index) && self.operands().get(index).is_some_and(is_float)
    }

    /// Whether its result takes omod.
    pub fn takes_omod(self) -> bool {
        self.is_modifiable()
            && !matches!(self.row().format, Format::Vop3p | Format::Vinterp)
            && !self.has(Traits::NO_VOP3)
            && self != Self::v_dot2_f16_f16
            && !self.has(Traits::OP_SEL)
            && matches!(self.results().first(), Some(Class::F16 | Class::F32 | Class::F64))
    }

    /// Whether the clamp modifier clamps or saturates its result on `target`.
    pub fn takes_clamp(self, target: Target) -> bool {
        let clamps =
            |class: &Class| class.is_float() && (*class != Class::PackedF16 || self.row().format == Format::Vop3p);
        let has_field =
            self != Self::v_dot2_f16_f16 && (self.results().len() == 1 || FamilyRules::of(target).has_clamp_with_carry);
        self.is_modifiable() && has_field && self.results().first().is_some_and(clamps)
            || self.has(Traits::SATURATES) && target.has(Capabilities::INTEGER_CLAMP)
    }

    /// The bits of `op_sel` that it takes in VOP3 on `target`: one for each source, and bit 3 for the result.
    pub fn op_sel_bits(self, target: Target) -> u8 {
        match target.has(Capabilities::HALF_REGISTERS) {
            true => self.row().halves,
            false if self.has_own_op_sel(target) => 0b1111,
            false => 0,
        }
    }

    /// Whether it takes `op_sel` even in the syntax that has no halves of registers.
    pub(super) fn has_own_op_sel(self, target: Target) -> bool {
        // The 16-bit integer opcodes gain it as they lose their short encoding. LLVM forgets most again after gfx10.
        self.has(Traits::OP_SEL)
            || self.row().format == Format::Vop2
                && self.results() == [Class::B16]
                && self.format(target) == Format::Vop3
                && (target.generation < Generation::Gfx11 || matches!(self, Self::v_add_u16 | Self::v_sub_u16))
    }

    /// How many different SGPRs and literals it may read on `target`, if it is a VALU opcode.
    #[inline]
    pub fn constant_bus_limit(self, target: Target) -> usize {
        match self {
            Self::v_lshlrev_b64 | Self::v_lshrrev_b64 | Self::v_ashrrev_i64 => 1,
            _ => target.limits.constant_bus.into(),
        }
    }

    /// Whether `target` has an LDS compare-and-swap's comparand in the field of the new value, and the reverse.
    pub(super) fn swaps_data_fields(self, target: Target) -> bool {
        target.generation >= Generation::Gfx11 && self.name().starts_with("ds_cmpst")
    }

    /// The `v_cmpx` of a `v_cmp`. The table has the two kinds in the same order, one after the other.
    pub fn writing_exec(self) -> Option<Self> {
        let (first, end) = (Self::v_cmp_class_f32 as usize, Self::v_cmpx_class_f32 as usize);
        (first..end).contains(&(self as usize)).then(|| Self::ALL[self as usize + end - first])
    }

    fn is_modifiable(self) -> bool {
        self.unit() == Unit::Valu && self.row().format != Format::Vintrp && !self.has(Traits::ONE_FORM)
    }
}
