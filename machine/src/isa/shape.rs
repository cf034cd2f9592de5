//! What may stand in each place of an instruction, and how many registers it takes there.

use super::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Traits, Unit};
use crate::chip::{Capabilities, Generation, Target};

bitflags::bitflags! {
    /// The kinds of operand that a place takes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u8 {
        /// SGPRs, VCC, EXEC or M0.
        const SGPR = 1;
        /// VGPRs.
        const VGPR = 1 << 1;
        /// An inline constant, or a [`Special`](super::Special) value.
        const INLINE = 1 << 2;
        /// A literal. Before RDNA, a VALU instruction then needs its short encoding.
        const LITERAL = 1 << 3;
        /// Nothing.
        const OFF = 1 << 4;
    }
}

impl Accepts {
    /// The kind of `operand`.
    pub fn of(operand: Operand) -> Self {
        match operand {
            Operand::Off => Self::OFF,
            Operand::Reg(reg) if reg.is_vector() => Self::VGPR,
            Operand::Reg(_) => Self::SGPR,
            Operand::Inline(_) | Operand::Special(_) => Self::INLINE,
            Operand::Literal(_) | Operand::ConstantData(_) => Self::LITERAL,
        }
    }
}

impl Opcode {
    /// Whether result `index` lies in VGPRs.
    #[inline]
    pub fn has_vector_result(self, index: usize) -> bool {
        !matches!(self.unit(), Unit::Salu | Unit::Smem)
            && !self.has(Traits::SCALAR_RESULT)
            && self.results().get(index) != Some(&Class::Mask)
    }

    /// The operand that is the K of `v_madmk`, `v_madak` and their kin.
    pub(super) fn constant_operand(self) -> Option<usize> {
        match self {
            Self::v_madmk_f32 | Self::v_madmk_f16 | Self::v_fmamk_f32 | Self::v_fmamk_f16 | Self::s_fmamk_f32 => {
                Some(1)
            }
            Self::v_madak_f32 | Self::v_madak_f16 | Self::v_fmaak_f32 | Self::v_fmaak_f16 | Self::s_fmaak_f32 => {
                Some(2)
            }
            _ => None,
        }
    }

    /// Whether its operand is a barrier's number: a constant, or M0.
    pub(super) fn names_barrier(self) -> bool {
        matches!(self, Self::s_barrier_signal | Self::s_barrier_signal_isfirst | Self::s_get_barrier_state)
    }

    pub(super) fn is_image_compare_and_swap(self) -> bool {
        matches!(self, Self::image_atomic_cmpswap | Self::image_atomic_fcmpswap)
    }

    /// Whether it gives one channel of four texels or samples.
    pub(super) fn returns_four_texels(self, target: Target) -> bool {
        self.has(Traits::GATHER) || self == Self::image_msaa_load && target.generation >= Generation::Gfx11
    }

    /// What operand `index` may be in some encoding, leaving the constant bus aside.
    pub fn accepts(self, index: usize, target: Target) -> Accepts {
        const SCALAR: Accepts = Accepts::SGPR.union(Accepts::INLINE);
        let Some(&class) = self.operands().get(index).filter(|&&class| class != Class::None) else {
            return Accepts::OFF;
        };
        let is_tied = self.tied_operand() == Some(index);
        let long_literal = if target.has(Capabilities::VOP3_LITERAL) { Accepts::LITERAL } else { Accepts::empty() };
        match (self.format(target), index) {
            (Format::Sop1, _) if self.names_barrier() => SCALAR,
            (Format::Vop3, _) if class == Class::B128 => Accepts::VGPR,
            // The hardware takes a literal, but LLVM's assembler has no way to write one of 32 bits.
            (Format::Vop3p, _) if self.has(Traits::MIX) && !is_tied => Accepts::VGPR | SCALAR,
            (Format::Sop2, _) if is_tied => Accepts::SGPR,
            (Format::Sop2, _) if self.constant_operand() == Some(index) => Accepts::LITERAL,
            (Format::Sopk, _) if self == Self::s_setreg_imm32_b32 => Accepts::LITERAL,
            (Format::Sopk, _)
            | (Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Mimg, 0)
            | (Format::Mimg, 2) => Accepts::SGPR,
            (Format::Sop1, _) if is_tied || self.has(Traits::RELATIVE | Traits::SIDE_EFFECTS) => Accepts::SGPR,
            (Format::Sop1 | Format::Sop2 | Format::Sopc, _) => SCALAR | Accepts::LITERAL,
            (Format::Smem | Format::Global | Format::Scratch, 1) => Accepts::SGPR | Accepts::OFF,
            (Format::Mubuf | Format::Mtbuf, 1) | (Format::Scratch, 0) | (Format::Exp, _) => {
                Accepts::VGPR | Accepts::OFF
            }
            (Format::Mubuf | Format::Mtbuf, 2) => SCALAR,
            (format, _)
                if is_tied || matches!(format, Format::Vintrp | Format::Vinterp) || self.unit() != Unit::Valu =>
            {
                Accepts::VGPR
            }
            _ if class == Class::Mask => Accepts::SGPR,
            // A chip without 16-bit arithmetic has no f16 constants.
            _ if class == Class::F16 && !target.has(Capabilities::ARITHMETIC_16) => Accepts::VGPR | Accepts::SGPR,
            _ if self.constant_operand() == Some(index) => Accepts::LITERAL,
            (_, 1) if self.has(Traits::LANE_SELECT) => SCALAR,
            _ if self == Self::v_writelane_b32 => SCALAR | long_literal,
            (_, 1 | 2) if matches!(self, Self::v_permlane16_b32 | Self::v_permlanex16_b32) => SCALAR | long_literal,
            _ if self.has(Traits::SCALAR_RESULT) && self.has(Traits::TRANSCENDENTAL) => SCALAR | long_literal,
            (_, 1) if self.has(Traits::NO_VOP3) => Accepts::VGPR,
            // K takes one place on the constant bus.
            (_, 0) if self.constant_operand().is_some() && target.limits.constant_bus > 1 => {
                Accepts::VGPR | SCALAR | Accepts::LITERAL
            }
            (_, 0) if self.constant_operand().is_some() => Accepts::VGPR | Accepts::INLINE,
            _ if self.has(Traits::ONE_FORM) && self != Self::v_movreld_b32 => Accepts::VGPR,
            (format, _) if format.takes_literal(index) => Accepts::VGPR | SCALAR | Accepts::LITERAL,
            _ => Accepts::VGPR | SCALAR | long_literal,
        }
    }

    /// The fewest address registers of an image opcode: those of a 1D image, without a level or a clamp.
    pub fn min_image_address(self) -> u8 {
        // From 0x20 on, bit 4 of gfx9's number is `_o`, bit 3 is `_c`, and the rest tells how the level is chosen.
        match self.encoding(Generation::Gfx9) {
            (Format::Mimg, number @ 0x20..0x60) => {
                1 + (number & 0x18).count_ones() as u8 + [0, 0, 2, 2, 0, 1, 1, 0][usize::from(number & 7)]
            }
            _ => 1,
        }
    }
}

impl Inst {
    /// How many registers result `index` takes with these modifiers; 0 if there is none.
    pub fn result_dwords(&self, index: usize, target: Target) -> u8 {
        let Some(&class) = self.opcode.results().get(index) else { return 0 };
        if self.opcode.has(Traits::WRITES_EXEC) && class == Class::Mask && target.has(Capabilities::CMPX_EXEC_ONLY) {
            return 0;
        }
        if self.opcode.unit() != Unit::Vmem {
            return class.dwords(target.wave());
        }
        if self.modifiers.has(Flags::LDS) || self.opcode.has(Traits::ATOMIC) && !self.modifiers.has(Flags::GLC) {
            return 0;
        }
        let dwords = if class == Class::Varies { self.data_dwords(target) } else { class.dwords(target.wave()) };
        // Its channels cover the value and the comparand, but only a value comes back.
        if self.opcode.is_image_compare_and_swap() {
            return dwords.div_ceil(2);
        }
        dwords + u8::from(self.modifiers.has(Flags::TFE))
    }

    /// How many registers operand `index` takes with these modifiers; for an image address, see [`Self::address_dwords`]. A global
    /// access's address depends on whether operand 1 is there.
    pub fn operand_dwords(&self, index: usize, target: Target) -> u8 {
        let Some(&class) = self.opcode.operands().get(index) else { return 0 };
        let count = |flag| u8::from(self.modifiers.has(flag));
        match (self.opcode.format(target), class, self.modifiers.detail) {
            (Format::Exp, _, Detail::Export { enable, .. }) if self.modifiers.has(Flags::COMPR) => {
                u8::from(enable >> (2 * index) & 3 != 0)
            }
            (Format::Exp, _, Detail::Export { enable, .. }) => enable >> index & 1,
            // Beside an SGPR base the VGPR is a 32-bit offset; alone it is the whole address.
            (Format::Global, Class::Varies, _) => 1 + u8::from(self.operands[1] == Operand::Off),
            (_, Class::Varies, _) if index == 3 => self.data_dwords(target),
            (Format::Mimg, Class::Varies, _) => self.address_dwords(),
            (_, Class::Varies, _) => count(Flags::OFFEN) + count(Flags::IDXEN) + 2 * count(Flags::ADDR64),
            _ => class.dwords(target.wave()),
        }
    }

    /// The size of image data, or of formatted 16-bit buffer data.
    fn data_dwords(&self, target: Target) -> u8 {
        let is_format_d16 = self.opcode.has(Traits::FORMAT_D16);
        let channels = match self.opcode.returns_four_texels(target) {
            true => 4,
            // The low bits of gfx9's number count the channels.
            false if is_format_d16 => (self.opcode.encoding(Generation::Gfx9).1 & 3) as u8 + 1,
            false => self.modifiers.dmask().count_ones().max(1) as u8,
        };
        let is_packed = (is_format_d16 || self.modifiers.has(Flags::D16)) && !target.has(Capabilities::UNPACKED_D16);
        if is_packed { channels.div_ceil(2) } else { channels }
    }
}
