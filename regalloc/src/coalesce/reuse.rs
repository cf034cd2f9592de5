//! Instructions that are shorter if their result takes the register of an operand.

use gcnc_machine::{
    function::{Bank, Element, MachineInst, Slot},
    isa::{Inline, Modifiers, Opcode},
    target::Target,
};

/// The dying operand whose register the result must take for `inst` to have a shorter encoding, if there is one.
#[inline]
pub fn reusable_operand<'a>(inst: &MachineInst, operands: &'a [Slot], target: Target) -> Option<&'a Slot> {
    let is_literal =
        |slot: &Slot| matches!(slot.element, Element::Const(bits) if Inline::int((bits as i32).into()).is_none());
    let reused = match (inst.opcode()?, operands) {
        // `v_mac` and `v_fmac` accumulate in place. They take no modifiers, and one factor must be a VGPR.
        (Opcode::v_fma_f32, _) if !Opcode::v_fmac_f32.is_on(target) => return None,
        (Opcode::v_mad_f32 | Opcode::v_fma_f32, [a, b, addend]) => {
            let is_vgpr = |slot: &Slot| slot.bank() == Bank::Vgpr;
            (is_vgpr(addend) && (is_vgpr(a) || is_vgpr(b)) && inst.modifiers == Modifiers::NONE).then_some(addend)?
        }
        // `s_addk` and `s_mulk` work in place, and hold a 16-bit constant without a literal.
        (Opcode::s_add_i32 | Opcode::s_mul_i32, [value, constant] | [constant, value]) if is_literal(constant) => value,
        _ => return None,
    };
    reused.dies().then_some(reused)
}
