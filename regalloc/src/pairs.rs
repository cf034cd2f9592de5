//! Which operations could be the halves of one VOPD instruction, as far as that shows before assignment.

use crate::coalesce::reusable_operand;
use gcnc_machine::{
    function::{Bank, Element, InstFlags, MachineInst, Op, Slot},
    isa::{Class, Inline, Modifiers, Opcode, Operand},
    target::Target,
};

/// What an operation asks of its partner.
#[derive(Clone, Copy)]
pub struct Half {
    /// Whether it can only be the second half, as the integer operations can.
    is_second_only: bool,
    /// The two share one literal.
    literal: Option<u32>,
    /// Its SGPRs and its lane mask, which share the constant bus with that.
    scalars: u8,
}

impl Half {
    #[inline]
    pub fn of(inst: &MachineInst, results: &[Slot], operands: &[Slot], target: Target) -> Option<Self> {
        let opcode = match (inst.op, results) {
            _ if inst.has(InstFlags::CONSTRAINED | InstFlags::PINNED) || inst.modifiers != Modifiers::NONE => {
                return None;
            }
            (Op::Copy, [result]) if result.bank() == Bank::Vgpr => Opcode::v_mov_b32,
            (Op::Machine(Opcode::v_fma_f32), _) => {
                reusable_operand(inst, operands, target).map(|_| Opcode::v_fmac_f32)?
            }
            (Op::Machine(opcode), _) => opcode,
            _ => return None,
        };
        let mut half = Self { is_second_only: opcode.is_second_half_only()?, literal: None, scalars: 0 };
        for slot in operands {
            match slot.element {
                Element::Value(_) => half.scalars += u8::from(slot.bank() == Bank::Sgpr),
                Element::Const(bits) if Inline::new(bits.into(), Class::B32, target).is_none() => {
                    half.literal = Some(bits)
                }
                Element::Fixed(Operand::Literal(word)) => half.literal = Some(word.get()),
                _ => {}
            }
        }
        let is_vgpr = |index: usize| operands.get(index).is_none_or(|slot| slot.bank() == Bank::Vgpr);
        let is_short = is_vgpr(1) || is_vgpr(0) && opcode.commuted(target).is_some() || opcode == Opcode::v_fmamk_f32;
        is_short.then_some(half)
    }

    #[inline]
    pub fn joins(self, other: Self) -> bool {
        const CONSTANT_BUS: u8 = 2;
        let literal = self.literal.or(other.literal);
        !(self.is_second_only && other.is_second_only)
            && other.literal.is_none_or(|bits| literal == Some(bits))
            && self.scalars + other.scalars + u8::from(literal.is_some()) <= CONSTANT_BUS
    }
}
