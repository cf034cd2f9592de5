//! Picks the shortest encoding for an instruction whose registers are known.

use super::{Class, Detail, Flags, Format, Inline, Inst, Modifiers, Opcode, Operand};
use crate::chip::{Capabilities, Target};

/// The scalar compares, each with its form that holds a 16-bit constant, and whether that has a sign.
const COMPARES: [(Opcode, Opcode, bool); 12] = [
    (Opcode::s_cmp_eq_i32, Opcode::s_cmpk_eq_i32, true),
    (Opcode::s_cmp_lg_i32, Opcode::s_cmpk_lg_i32, true),
    (Opcode::s_cmp_gt_i32, Opcode::s_cmpk_gt_i32, true),
    (Opcode::s_cmp_ge_i32, Opcode::s_cmpk_ge_i32, true),
    (Opcode::s_cmp_lt_i32, Opcode::s_cmpk_lt_i32, true),
    (Opcode::s_cmp_le_i32, Opcode::s_cmpk_le_i32, true),
    (Opcode::s_cmp_eq_u32, Opcode::s_cmpk_eq_u32, false),
    (Opcode::s_cmp_lg_u32, Opcode::s_cmpk_lg_u32, false),
    (Opcode::s_cmp_gt_u32, Opcode::s_cmpk_gt_u32, false),
    (Opcode::s_cmp_ge_u32, Opcode::s_cmpk_ge_u32, false),
    (Opcode::s_cmp_lt_u32, Opcode::s_cmpk_lt_u32, false),
    (Opcode::s_cmp_le_u32, Opcode::s_cmpk_le_u32, false),
];

impl Inst {
    /// Sets [`Flags::VOP3`] if the instruction needs it, and clears it if not. To save a word it may exchange the
    /// first two operands, or take an opcode that does the same: `v_mac` for `v_mad`, a SOPK one for a literal.
    #[inline]
    pub fn shorten(&mut self, target: Target) {
        match self.opcode.format(target) {
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.shorten_vector(target),
            Format::Vop3 => self.accumulate_in_place(target),
            Format::Sop1 | Format::Sop2 | Format::Sopc
                if self.operands[0].is_literal() || self.operands[1].is_literal() =>
            {
                *self = self.without_literal(target).unwrap_or(*self);
            }
            Format::Mubuf | Format::Mtbuf
                if self.operands[2] == Operand::ZERO && target.has(Capabilities::REGISTER_SOFFSET) =>
            {
                self.operands[2] = Operand::NULL;
            }
            _ => {}
        }
    }

    /// The same operation with the first two operands exchanged, if `target` has one. DPP and SDWA have none.
    pub fn commuted(&self, target: Target) -> Option<Self> {
        // Exchanges bits 0 and 1.
        let exchange = |bits: u8| bits & !3 | bits >> 1 & 1 | (bits & 1) << 1;
        let detail = match self.modifiers.detail {
            Detail::None => Detail::None,
            Detail::OpSel { low, high } => Detail::OpSel { low: exchange(low), high: exchange(high) },
            _ => return None,
        };
        let mut operands = self.operands;
        operands.swap(0, 1);
        let modifiers = Modifiers {
            neg: exchange(self.modifiers.neg),
            abs: exchange(self.modifiers.abs),
            detail,
            ..self.modifiers
        };
        Some(Self { opcode: self.opcode.commuted(target)?, operands, modifiers, ..*self })
    }

    fn shorten_vector(&mut self, target: Target) {
        self.modifiers.flags.remove(Flags::VOP3);
        // `v_madak` fits whatever its operands are, but wants the VGPR second too.
        let is_misplaced = self.opcode.constant_operand() == Some(2) && !self.operands[1].is_vgpr();
        if is_misplaced || !self.fits_short(target) {
            match self.commuted(target).filter(|commuted| commuted.fits_short(target)) {
                Some(commuted) => *self = commuted,
                None => {
                    let has_long_form = match self.modifiers.detail {
                        Detail::Dpp(_) | Detail::Dpp8(_) => target.has(Capabilities::DPP_VOP3),
                        detail => !matches!(detail, Detail::Sdwa(_)),
                    };
                    self.modifiers.flags.set(Flags::VOP3, has_long_form);
                }
            }
        } else if self.opcode == Opcode::v_mov_b32 && !target.has(Capabilities::VOPD) {
            // Where moves can pair, a move is worth more than a word.
            *self = self.reversed_move(Opcode::v_bfrev_b32, target).unwrap_or(*self);
        }
    }

    fn accumulate_in_place(&mut self, target: Target) {
        let opcode = match self.opcode {
            Opcode::v_fma_f32 if self.results[0] != self.operands[2] => {
                if target.has(Capabilities::VOP3_LITERAL) && self.literal().is_some() {
                    *self = self.with_constant_operand().unwrap_or(*self);
                }
                return;
            }
            _ if self.results[0] != self.operands[2] => return,
            Opcode::v_mad_f32 => Opcode::v_mac_f32,
            Opcode::v_fma_f32 if Opcode::v_fmac_f32.is_on(target) => Opcode::v_fmac_f32,
            _ => return,
        };
        let mut short = Self { opcode, ..*self };
        short.shorten_vector(target);
        if !short.modifiers.has(Flags::VOP3) {
            *self = short;
        }
    }

    /// `v_fma_f32` with a literal as `v_fmaak_f32` or `v_fmamk_f32`.
    fn with_constant_operand(&self) -> Option<Self> {
        let [a, b, c, _] = self.operands;
        let (opcode, operands) = match [a, b, c].map(Operand::is_literal) {
            _ if self.modifiers != Modifiers::NONE => return None,
            [false, false, true] if b.is_vgpr() => (Opcode::v_fmaak_f32, [a, b, c]),
            [false, false, true] if a.is_vgpr() => (Opcode::v_fmaak_f32, [b, a, c]),
            [false, true, false] if c.is_vgpr() => (Opcode::v_fmamk_f32, [a, b, c]),
            [true, false, false] if c.is_vgpr() => (Opcode::v_fmamk_f32, [b, a, c]),
            _ => return None,
        };
        Some(Self::new(opcode, &self.results, &operands))
    }

    /// A move of a literal as a bit reversal of an inline constant.
    fn reversed_move(&self, opcode: Opcode, target: Target) -> Option<Self> {
        let Operand::Literal(word) = self.operands[0] else { return None };
        let inline = Inline::new(word.get().reverse_bits().into(), Class::B32, target)?;
        Some(Self::new(opcode, &self.results, &[Operand::Inline(inline)]))
    }

    fn without_literal(&self, target: Target) -> Option<Self> {
        let inst = if self.operands[1].reg().is_some() { self.commuted(target)? } else { *self };
        let (register, value) = match inst.operands {
            [register @ Operand::Reg(_), Operand::Literal(word), ..] => (register, word.get() as i32),
            [Operand::Literal(word), Operand::Off, ..] => (Operand::Off, word.get() as i32),
            _ => return None,
        };
        let (is_short, is_in_place) = (i16::try_from(value).is_ok(), inst.results[0] == register);
        let opcode = match inst.opcode {
            Opcode::s_mov_b32 if is_short => Opcode::s_movk_i32,
            Opcode::s_mov_b32 => return inst.reversed_move(Opcode::s_brev_b32, target),
            Opcode::s_add_i32 if is_short && is_in_place => Opcode::s_addk_i32,
            Opcode::s_mul_i32 if is_short && is_in_place => Opcode::s_mulk_i32,
            opcode => {
                let &(_, short, is_signed) = COMPARES.iter().find(|entry| entry.0 == opcode)?;
                if is_signed { is_short } else { u16::try_from(value).is_ok() }.then_some(short)?
            }
        };
        opcode
            .is_on(target)
            .then(|| Self::new(opcode, &inst.results, &[register]).with(Modifiers::immediate((value as i16).into())))
    }
}
