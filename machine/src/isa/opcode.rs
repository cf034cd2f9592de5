//! What the opcode table says about an opcode.

use super::family::FamilyRules;
use super::fields::{VOP2_IN_VOP3, VOP2_IN_VOP3_END};
use super::table::{ABSENT, OLD_NAMES, Opcode, OpcodeRow, ROWS};
use super::{Class, Format, Traits, Unit};
use crate::chip::{Capabilities, Generation, Target};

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

    /// What `target`'s assembler calls it.
    pub fn mnemonic(self, target: Target) -> &'static str {
        let old = OLD_NAMES.iter().find(|&&(opcode, until, _)| opcode == self && target.generation <= until);
        old.map_or(self.name(), |&(_, _, name)| name)
    }

    /// Whether `target` has it.
    #[inline]
    pub fn is_on(self, target: Target) -> bool {
        self.row().numbers[target.generation as usize] != ABSENT && target.has(self.row().needs)
    }

    /// Its shortest encoding on `target`. A few VOP3 opcodes are VOP2 before gfx8; nothing else varies.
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
        self == Self::v_interp_p1_f32 && target.has(Capabilities::LDS_16_BANKS)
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
        let is_float = |class: &Class| class.is_float() || self.has(Traits::SIGN_MODIFIERS) && *class == Class::B32;
        self.is_modifiable() && self.tied_operand() != Some(index) && self.operands().get(index).is_some_and(is_float)
    }

    /// Whether its result takes omod.
    pub fn takes_omod(self) -> bool {
        self.is_modifiable()
            && self.row().format != Format::Vop3p
            && !self.has(Traits::OP_SEL)
            && matches!(self.results().first(), Some(Class::F16 | Class::F32 | Class::F64))
    }

    /// Whether the clamp modifier clamps or saturates its result on `target`.
    pub fn takes_clamp(self, target: Target) -> bool {
        let clamps =
            |class: &Class| class.is_float() && (*class != Class::PackedF16 || self.row().format == Format::Vop3p);
        let has_field = self.results().len() == 1 || FamilyRules::of(target).has_clamp_with_carry;
        self.is_modifiable() && has_field && self.results().first().is_some_and(clamps)
            || self.has(Traits::SATURATES) && target.has(Capabilities::INTEGER_CLAMP)
    }

    fn is_modifiable(self) -> bool {
        self.unit() == Unit::Valu && self.row().format != Format::Vintrp && !self.has(Traits::ONE_FORM)
    }
}
