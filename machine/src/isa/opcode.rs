//! What the opcode table says about an opcode.

use super::table::{OLD_NAMES, Opcode, ROWS};
use crate::chip::{Capabilities, Generation, Target, WaveSize};

/// An instruction encoding. [`Inst`](super::Inst) gives the order of the operands in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Scalar, one source.
    Sop1,
    /// Scalar, two sources.
    Sop2,
    /// Scalar, with a 16-bit immediate.
    Sopk,
    /// Scalar compare.
    Sopc,
    /// Program control.
    Sopp,
    /// Scalar memory; SMRD before gfx8.
    Smem,
    /// Vector, one source.
    Vop1,
    /// Vector, two sources.
    Vop2,
    /// Vector compare.
    Vopc,
    /// Vector, with only the long encoding.
    Vop3,
    /// Vector, on packed halves.
    Vop3p,
    /// Interpolation.
    Vintrp,
    /// LDS.
    Ds,
    /// Untyped buffer.
    Mubuf,
    /// Typed buffer.
    Mtbuf,
    /// Image.
    Mimg,
    /// Any memory, by address.
    Flat,
    /// Global memory, by address.
    Global,
    /// Scratch, by offset.
    Scratch,
    /// Export.
    Exp,
}

/// The part of the chip that runs an instruction, which is also the kind of memory that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Scalar arithmetic and program control.
    Salu,
    /// Scalar memory.
    Smem,
    /// Vector arithmetic and interpolation.
    Valu,
    /// LDS, and moves between lanes through it.
    Lds,
    /// Buffers, images and flat addresses.
    Vmem,
    /// Exports.
    Export,
}

impl Format {
    /// Whether source `index` may be a literal.
    #[inline]
    pub(crate) const fn takes_literal(self, index: usize) -> bool {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopc => true,
            Self::Vop1 | Self::Vop2 | Self::Vopc => index == 0,
            _ => false,
        }
    }

    /// The unit that runs it.
    pub const fn unit(self) -> Unit {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp => Unit::Salu,
            Self::Smem => Unit::Smem,
            Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Vintrp => Unit::Valu,
            Self::Ds => Unit::Lds,
            Self::Mubuf | Self::Mtbuf | Self::Mimg | Self::Flat | Self::Global | Self::Scratch => Unit::Vmem,
            Self::Exp => Unit::Export,
        }
    }
}

/// The width and type of a result or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A place in the operand order that this opcode leaves `Off`.
    None,
    /// 16 bits or an integer, in the low half of a register.
    B16,
    /// An f16, in the low half of a register.
    F16,
    /// Two 16-bit integers.
    PackedB16,
    /// Two f16.
    PackedF16,
    /// 32 bits or an integer.
    B32,
    /// An f32.
    F32,
    /// 64 bits or an unsigned integer.
    B64,
    /// A signed 64-bit integer.
    I64,
    /// An f64.
    F64,
    /// A bit for each lane, in SGPRs.
    Mask,
    /// Three registers.
    B96,
    /// Four registers.
    B128,
    /// Eight registers.
    B256,
    /// Sixteen registers.
    B512,
    /// As many registers as the modifiers call for, or none.
    Varies,
}

impl Class {
    /// How many registers it takes in a wave of that size; 0 if that depends on the modifiers.
    #[inline]
    pub const fn dwords(self, wave: WaveSize) -> u8 {
        match self {
            Self::Mask => wave.mask_dwords(),
            Self::None | Self::Varies => 0,
            Self::B16 | Self::F16 | Self::PackedB16 | Self::PackedF16 | Self::B32 | Self::F32 => 1,
            Self::B64 | Self::I64 | Self::F64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
        }
    }

    /// Whether its value is computed in 64 bits. A narrower mask is the low half of that.
    #[inline]
    pub const fn is_64_bit(self) -> bool {
        matches!(self, Self::B64 | Self::I64 | Self::F64 | Self::Mask)
    }

    /// Whether it holds floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::PackedF16 | Self::F32 | Self::F64)
    }
}

bitflags::bitflags! {
    /// An opcode's hidden operands, effects and freedoms.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Reads SCC.
        const READS_SCC = 1 << 0;
        /// Writes SCC.
        const WRITES_SCC = 1 << 1;
        /// Reads EXEC, as nearly every vector instruction does.
        const READS_EXEC = 1 << 2;
        /// Writes EXEC.
        const WRITES_EXEC = 1 << 3;
        /// Reads VCC without naming it.
        const READS_VCC = 1 << 4;
        /// Reads M0. Ask [`Opcode::reads_m0`], which knows of `LDS_LIMIT` too.
        const READS_M0 = 1 << 5;
        /// Writes M0 without naming it.
        const WRITES_M0 = 1 << 6;
        /// Reads M0 on the chips where that limits LDS addresses.
        const LDS_LIMIT = 1 << 7;
        /// The first two operands may change places.
        const COMMUTES = 1 << 8;
        /// The last operand is the result's old value, and starts in the same register.
        const TIED = 1 << 9;
        /// Reads memory.
        const LOAD = 1 << 10;
        /// Writes memory.
        const STORE = 1 << 11;
        /// Reads and writes memory in one step. Outside LDS, it has a result only with `glc`.
        const ATOMIC = 1 << 12;
        /// Does something else that neither its results nor memory show.
        const SIDE_EFFECTS = 1 << 13;
        /// Takes at least four times as long as an addition.
        const QUARTER_RATE = 1 << 14;
        /// Its immediate is a distance to branch, in words.
        const BRANCH = 1 << 15;
        /// A SOPP opcode that uses its immediate.
        const IMMEDIATE = 1 << 16;
        /// Has no VOP3, DPP or SDWA form beside its own.
        const ONE_FORM = 1 << 17;
        /// The clamp modifier saturates its integer result, on chips with `INTEGER_CLAMP`.
        const SATURATES = 1 << 18;
        /// Takes `op_sel` in VOP3.
        const OP_SEL = 1 << 19;
        /// A VALU opcode whose 32-bit result is an SGPR.
        const SCALAR_RESULT = 1 << 20;
        /// Its second operand is a lane number.
        const LANE_SELECT = 1 << 21;
        /// A DS opcode with two offsets.
        const PAIR = 1 << 22;
        /// Returns four texels of one channel.
        const GATHER = 1 << 23;
        /// Takes derivatives of its address within the quad.
        const DERIVATIVES = 1 << 24;
        /// Takes neg and abs although its operands are not floats.
        const SIGN_MODIFIERS = 1 << 25;
        /// `v_mad_mix*` and `v_fma_mix*`: `op_sel_hi` marks the f16 sources, and `neg_hi` is abs.
        const MIX = 1 << 26;
        /// Formatted 16-bit data, which takes a register a channel on chips with `UNPACKED_D16`.
        const FORMAT_D16 = 1 << 27;
        /// Reads or writes registers at a distance of M0 from those that it names.
        const RELATIVE = 1 << 28;
        /// An image opcode whose data does not pass through the image's format, and so has no 16-bit form.
        const UNFORMATTED = 1 << 29;
    }
}

/// One line of the table.
pub(super) struct Row {
    pub name: &'static str,
    /// Its format on the newest chips.
    pub format: Format,
    pub unit: Unit,
    /// Its number in each generation, or `ABSENT`.
    pub numbers: [u16; 4],
    pub results: &'static [Class],
    pub operands: &'static [Class],
    pub traits: Traits,
    /// The opcode that does the same with the first two operands exchanged.
    pub commuted: Option<Opcode>,
    /// What a chip needs beyond its generation.
    pub needs: Capabilities,
}

pub(super) const ABSENT: u16 = u16::MAX;

/// Where the VOP2 opcodes start among the VOP3 numbers.
pub(super) const VOP2_IN_VOP3: u16 = 0x100;

impl Opcode {
    #[inline]
    pub(super) fn row(self) -> &'static Row {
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
            (Format::Vop3, number @ VOP2_IN_VOP3..0x140) => (Format::Vop2, number - VOP2_IN_VOP3),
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
        // Before gfx8 the carry's field lies where clamp would.
        let has_field = self.results().len() == 1 || target.generation.has_gfx8_encoding();
        self.is_modifiable() && has_field && self.results().first().is_some_and(clamps)
            || self.has(Traits::SATURATES) && target.has(Capabilities::INTEGER_CLAMP)
    }

    fn is_modifiable(self) -> bool {
        self.unit() == Unit::Valu && self.row().format != Format::Vintrp && !self.has(Traits::ONE_FORM)
    }
}
