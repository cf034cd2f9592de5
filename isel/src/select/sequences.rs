//! The arithmetic that takes several instructions, or none.

use super::arithmetic::set_scc;
use super::context::Context;
use super::descriptors::passed_regs;
use crate::mir::{MirBuilder, ValueRegs, valu};
use gcnc_ir::{Alu, Type, Value};
use gcnc_machine::function::Element;
use gcnc_machine::isa::{Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::{Capabilities, MaskOp};

const SIGN: u32 = 1 << 31;

/// `None` if there is no sequence for it.
pub fn select(cx: &mut Context, alu: Alu, value: Value) -> Option<ValueRegs> {
    let function = cx.facts.function;
    let (operands, is_scalar) = (function.operands(value), cx.facts.is_scalar(value));
    if alu == Alu::Select {
        return Some(choice(cx, value, operands));
    }
    let (a, mir) = (cx.values.regs(operands[0]), &mut cx.mir);
    let either = |mir: &mut MirBuilder, [scalar, vector]: [Opcode; 2], elements: &[Element]| {
        if is_scalar { mir.scalar(scalar, elements) } else { valu::op(mir, vector, elements) }
    };
    Some(match (alu, function.ty(value)) {
        (Alu::Pack, _) => ValueRegs::pair(a.low(), cx.values.element(operands[1])),
        (Alu::High, _) => a.high().into(),
        (Alu::IAdd | Alu::ISub, Type::I64) => wide_sum(mir, alu, a, cx.values.regs(operands[1]), is_scalar),
        (Alu::FNeg, Type::F64) => {
            ValueRegs::pair(a.low(), either(mir, [s_xor_b32, v_xor_b32], &[Element::Const(SIGN), a.high()]))
        }
        (Alu::FAbs, Type::F64) => {
            ValueRegs::pair(a.low(), either(mir, [s_and_b32, v_and_b32], &[Element::Const(!SIGN), a.high()]))
        }
        (Alu::IMul, Type::I32) => product_by_shifts(mir, a.low(), function.constant(operands[1])? as u32).into(),
        (Alu::IAbs, Type::I32) => {
            let negative = valu::difference(mir, Element::Const(0), a.low());
            valu::op(mir, v_max_i32, &[a.low(), negative]).into()
        }
        (Alu::FindUMsb | Alu::FindSMsb, _) if a.elements().len() == 1 => {
            // The hardware counts from the top, and its -1 for "none" becomes -32.
            let opcodes = if alu == Alu::FindUMsb { [s_flbit_i32_b32, v_ffbh_u32] } else { [s_flbit_i32, v_ffbh_i32] };
            let from_top = either(mir, opcodes, &[a.low()]);
            let position = either(mir, [s_xor_b32, v_xor_b32], &[Element::Const(u32::BITS - 1), from_top]);
            either(mir, [s_max_i32, v_max_i32], &[Element::Const(-1i32 as u32), position]).into()
        }
        _ => return None,
    })
}

/// The factor has few bits, or is one less than a power of two.
fn product_by_shifts(mir: &mut MirBuilder, x: Element, factor: u32) -> Element {
    let shifted = |mir: &mut MirBuilder, count: u32| {
        if count == 0 { x } else { valu::op(mir, v_lshlrev_b32, &[Element::Const(count), x]) }
    };
    let has_shifted_sum = mir.target.has(Capabilities::THREE_OPERAND_INTEGER);
    if factor.count_ones() > 2 && factor.wrapping_add(1).is_power_of_two() {
        let more = shifted(mir, factor.count_ones());
        return valu::difference(mir, more, x);
    }
    let low = shifted(mir, factor.trailing_zeros());
    let counts = (factor.trailing_zeros() + 1..u32::BITS).filter(|count| factor >> count & 1 != 0);
    counts.fold(low, |sum, count| {
        if has_shifted_sum {
            return valu::op(mir, v_lshl_add_u32, &[x, Element::Const(count), sum]);
        }
        let high = shifted(mir, count);
        valu::sum(mir, high, sum)
    })
}

/// The sum or the difference of 64-bit integers. The carry passes through SCC, or through a lane mask.
pub fn wide_sum(mir: &mut MirBuilder, alu: Alu, a: ValueRegs, b: ValueRegs, is_scalar: bool) -> ValueRegs {
    match (is_scalar, alu) {
        (true, Alu::IAdd) => mir.scalar_sum(a, b),
        (true, _) => {
            let low = mir.scalar(s_sub_u32, &[a.low(), b.low()]);
            ValueRegs::pair(low, mir.scalar(s_subb_u32, &[a.high(), b.high()]))
        }
        (false, _) => {
            let [first, second] =
                if alu == Alu::IAdd { [v_add_co_u32, v_addc_co_u32] } else { [v_sub_co_u32, v_subb_co_u32] };
            let (low, carry) = (mir.vgpr(), mir.mask());
            valu::op_into(mir, first, [low.into(), carry.into()], &[a.low().into(), b.low().into()], Modifiers::NONE);
            ValueRegs::pair(low, valu::op(mir, second, &[a.high(), b.high(), carry]))
        }
    }
}

/// A select of masks, of scalars, or of more than a dword.
fn choice(cx: &mut Context, value: Value, operands: &[Value]) -> ValueRegs {
    let (condition, if_true, if_false) = (operands[0], passed_regs(cx, operands[1]), passed_regs(cx, operands[2]));
    let len = if_true.elements().len();
    if cx.facts.function.ty(value) == Type::BOOL {
        let mask = cx.values.element(condition);
        let chosen = cx.mir.mask_op(MaskOp::And, &[if_true.low(), mask]);
        let others = cx.mir.mask_op(MaskOp::AndNot, &[if_false.low(), mask]);
        cx.mir.mask_op(MaskOp::Or, &[chosen, others]).into()
    } else if cx.facts.is_scalar(value) {
        // The selects of a vector's components follow each other, and share one test.
        let (test, is_opposite) = cx.facts.test(condition);
        if cx.scc != Some((condition, cx.mir.out.insts.len())) {
            set_scc(cx, test);
        }
        let sides = if is_opposite { [if_false, if_true] } else { [if_true, if_false] };
        let result =
            ValueRegs::from_fn(len, |half| cx.mir.scalar(s_cselect_b32, &sides.map(|side| side.elements()[half])));
        cx.scc = Some((condition, cx.mir.out.insts.len()));
        result
    } else {
        let mask = cx.values.element(condition);
        ValueRegs::from_fn(len, |half| {
            valu::op(&mut cx.mir, v_cndmask_b32, &[if_false.elements()[half], if_true.elements()[half], mask])
        })
    }
}
