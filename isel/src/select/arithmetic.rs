//! Emits the instruction that a piece of arithmetic was matched with.

use super::context::Context;
use crate::mir::{ValueRegs, valu};
use crate::patterns::{SelectedInst, SelectedOperand, Term, Test};
use gcnc_ir::{Alu, Packed, Value};
use gcnc_machine::function::Element;
use gcnc_machine::isa::{Class, Detail, DppControl, Flags, Modifiers, Opcode, Sdwa, Select, Traits, Unit};
use gcnc_machine::target::MaskOp;
use smallvec::SmallVec;

/// How many uses of a scalar are counted to see whether its copy would be shared.
const MAX_USES_COUNTED: usize = 4;

/// Emits `inst` as the code of `value`.
#[inline]
pub fn define(cx: &mut Context, value: Value, inst: &SelectedInst) {
    if cx.facts.is_scalar(value) && inst.opcode.unit() == Unit::Valu && !inst.opcode.has(Traits::SCALAR_RESULT) {
        // Only the vector unit has the operation, but its users are scalar.
        let in_lanes = cx.mir.vgpr();
        emit(cx, inst, in_lanes.into());
        let first = cx.mir.in_sgpr(in_lanes);
        return cx.values.set(value, first.into());
    }
    let result = cx.define(value);
    if inst.opcode.results().is_empty() {
        // A scalar compare sets only SCC.
        emit(cx, inst, ValueRegs::NONE);
        cx.mir.mask_op_into(MaskOp::Select, result.low(), &[cx.mir.all_lanes(), cx.mir.no_lanes()]);
    } else {
        emit(cx, inst, result);
    }
}

/// Emits arithmetic on two f16 at once.
pub fn packed(cx: &mut Context, value: Value, Packed { alu, high_halves, negated }: Packed) {
    let opcode = match alu {
        Alu::FAdd => Opcode::v_pk_add_f16,
        Alu::FMul => Opcode::v_pk_mul_f16,
        Alu::FFma => Opcode::v_pk_fma_f16,
        Alu::FMin => Opcode::v_pk_min_f16,
        Alu::FMax => Opcode::v_pk_max_f16,
        _ => return cx.fail("the operation has no packed form"),
    };
    let signed = |(index, &word): (u8, &Value)| SelectedOperand::from(word).negated_if(negated >> index & 1 != 0);
    let operands: SmallVec<[_; 3]> = (0u8..).zip(cx.facts.function.operands(value)).map(signed).collect();
    let mut inst = SelectedInst::new(opcode, &operands);
    inst.halves = Some(high_halves);
    define(cx, value, &inst);
}

#[inline]
fn operand_regs(cx: &Context, operand: SelectedOperand) -> ValueRegs {
    match operand.term {
        Term::Value(value) => cx.values.regs(value),
        Term::Bits(bits) => Element::Const(bits).into(),
    }
}

#[inline]
pub fn emit(cx: &mut Context, inst: &SelectedInst, result: ValueRegs) {
    let operands = inst.operands();
    let mut regs = [ValueRegs::NONE; 3];
    let mut modifiers = Modifiers { omod: inst.omod, ..Modifiers::NONE };
    for (index, &operand) in operands.iter().enumerate() {
        regs[index] = operand_regs(cx, operand);
        modifiers.neg |= u8::from(operand.negate) << index;
        modifiers.abs |= u8::from(operand.absolute) << index;
        if operand.select != Select::Dword {
            let sources = [0, 1].map(|index| operands.get(index).map_or(Select::Dword, |operand| operand.select));
            modifiers.detail = Detail::Sdwa(Sdwa { sources, ..Sdwa::default() });
        }
    }
    let regs = &regs[..operands.len()];
    if inst.opcode.unit() == Unit::Salu {
        return emit_scalar(cx, inst.opcode, result, regs);
    }
    modifiers.flags.set(Flags::CLAMP, inst.clamp);
    if let Some([low, high]) = inst.halves {
        modifiers.detail = Detail::OpSel { low, high };
        if inst.opcode.results() == [Class::PackedF16] {
            // A packed instruction keeps the signs of its high halves where others keep `abs`.
            modifiers.abs = modifiers.neg;
        }
    }
    if let Some(lanes) = inst.quad_lanes {
        modifiers = Modifiers { neg: modifiers.neg, abs: modifiers.abs, ..Modifiers::dpp(DppControl::QuadPerm(lanes)) };
    }
    let function = cx.facts.function;
    let uses =
        |index: usize| operands[index].value().map_or(1, |value| function.uses(value).take(MAX_USES_COUNTED).count());
    valu::legalise(&mut cx.mir, inst.opcode, [result, ValueRegs::NONE], regs, modifiers, &uses);
}

fn emit_scalar(cx: &mut Context, opcode: Opcode, result: ValueRegs, operands: &[ValueRegs]) {
    if let (Opcode::s_fmac_f32, [a, b, c]) = (opcode, operands) {
        return cx.mir.scalar_fma_into(result.low(), [a, b, c].map(|operand| operand.low()));
    }
    if result.elements().len() == 1 && operands.iter().all(|operand| operand.elements().len() == 1) {
        let elements = [operands[0].low(), operands[operands.len() - 1].low()];
        return cx.mir.scalar_into(opcode, result.low(), &elements[..operands.len()]);
    }
    // A shift or a compare of 64 bits.
    let operands = [0, 1].map(|index| cx.mir.with_inline_pair(operands[index], opcode.operands()[index]));
    let mut inst = cx.mir.out.inst(opcode);
    if !result.is_none() {
        inst.results(result.elements());
    }
    inst.operands(operands[0].elements()).operands(operands[1].elements());
}

/// Makes SCC say whether a test on the scalar unit holds.
pub fn set_scc(cx: &mut Context, test: Test) {
    let unused = cx.mir.unused_mask();
    match test {
        Test::Always(holds) => {
            cx.mir.scalar_into(Opcode::s_cmp_lg_u32, Element::OFF, &[Element::Const(holds.into()), Element::Const(0)])
        }
        Test::Compare(inst) if inst.opcode.results().is_empty() => emit(cx, &inst, ValueRegs::NONE),
        Test::Compare(inst) => emit(cx, &inst, unused.into()),
        Test::Mask(mask) => {
            // The vector unit leaves nothing of meaning in the bits of inactive lanes.
            let lanes = if cx.facts.is_scalar(mask) { cx.mir.all_lanes() } else { cx.mir.exec() };
            cx.mir.mask_op_into(MaskOp::And, unused, &[cx.values.element(mask), lanes]);
        }
    }
}
