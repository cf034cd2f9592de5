//! Patterns for bools, which are masks with a bit for each lane. The bits of inactive lanes mean nothing.

use super::selected::{SelectedInst, SelectedOperand, inst};
use crate::analysis::Facts;
use gcnc_ir::{Alu, FloatControls, Op, Type, Value};
use gcnc_machine::isa::Opcode::{self, *};
use gcnc_machine::target::MaskOp;

/// How the wave finds out whether a uniform condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Always(bool),
    /// Runs this where the answer is needed: a vector compare, or a scalar instruction that sets SCC.
    Compare(SelectedInst),
    /// Looks at this mask.
    Mask(Value),
}

impl Test {
    /// The values that the test reads.
    pub(super) fn inputs(self) -> impl Iterator<Item = Value> {
        let values = match self {
            Self::Always(_) => [None; 2],
            Self::Mask(mask) => [Some(mask), None],
            Self::Compare(inst) => [0, 1].map(|index| inst.operands()[index].value()),
        };
        values.into_iter().flatten()
    }
}

/// The opcodes of a comparison and of its opposite.
fn vector_compare(alu: Alu, ty: Type) -> Option<[Opcode; 2]> {
    use Alu::*;
    let by_width = match alu {
        IEq => [[v_cmp_eq_u16, v_cmp_ne_u16], [v_cmp_eq_u32, v_cmp_ne_u32], [v_cmp_eq_u64, v_cmp_ne_u64]],
        ULt => [[v_cmp_lt_u16, v_cmp_ge_u16], [v_cmp_lt_u32, v_cmp_ge_u32], [v_cmp_lt_u64, v_cmp_ge_u64]],
        SLt => [[v_cmp_lt_i16, v_cmp_ge_i16], [v_cmp_lt_i32, v_cmp_ge_i32], [v_cmp_lt_i64, v_cmp_ge_i64]],
        FEq => [[v_cmp_eq_f16, v_cmp_neq_f16], [v_cmp_eq_f32, v_cmp_neq_f32], [v_cmp_eq_f64, v_cmp_neq_f64]],
        FLt => [[v_cmp_lt_f16, v_cmp_nlt_f16], [v_cmp_lt_f32, v_cmp_nlt_f32], [v_cmp_lt_f64, v_cmp_nlt_f64]],
        FLe => [[v_cmp_le_f16, v_cmp_nle_f16], [v_cmp_le_f32, v_cmp_nle_f32], [v_cmp_le_f64, v_cmp_nle_f64]],
        FLtGt => [[v_cmp_lg_f16, v_cmp_nlg_f16], [v_cmp_lg_f32, v_cmp_nlg_f32], [v_cmp_lg_f64, v_cmp_nlg_f64]],
        FOrdered => [[v_cmp_o_f16, v_cmp_u_f16], [v_cmp_o_f32, v_cmp_u_f32], [v_cmp_o_f64, v_cmp_u_f64]],
        _ => return None,
    };
    by_width.get((ty.bits().ilog2() as usize).checked_sub(4)?).copied()
}

fn scalar_compare(alu: Alu, ty: Type) -> Option<[Opcode; 2]> {
    Some(match (alu, ty) {
        (Alu::IEq, Type::I64) => [s_cmp_eq_u64, s_cmp_lg_u64],
        (Alu::IEq, _) => [s_cmp_eq_u32, s_cmp_lg_u32],
        (Alu::ULt, _) => [s_cmp_lt_u32, s_cmp_ge_u32],
        (Alu::SLt, _) => [s_cmp_lt_i32, s_cmp_ge_i32],
        (Alu::FEq, _) => [s_cmp_eq_f32, s_cmp_neq_f32],
        (Alu::FLt, _) => [s_cmp_lt_f32, s_cmp_nlt_f32],
        (Alu::FLe, _) => [s_cmp_le_f32, s_cmp_nle_f32],
        (Alu::FLtGt, _) => [s_cmp_lg_f32, s_cmp_nlg_f32],
        (Alu::FOrdered, _) => [s_cmp_o_f32, s_cmp_u_f32],
        _ => return None,
    })
}

impl Facts<'_> {
    /// A condition without its `not`, and whether it had one.
    pub fn without_not(&self, condition: Value) -> (Value, bool) {
        self.function.matches(condition, Alu::Not).map_or((condition, false), |[inner]| (inner, true))
    }

    /// The instruction for `value`, or for its opposite, if it is a comparison.
    fn comparison(&self, value: Value, opposite: bool) -> Option<SelectedInst> {
        let (Op::Alu(alu), &[a, b]) = (self.function.op(value), self.function.operands(value)) else { return None };
        let ty = self.function.ty(a);
        if !self.is_scalar(value) {
            let opcode = vector_compare(alu, ty)?[usize::from(opposite)];
            return Some(inst!(opcode, self.signed_operand(a), self.signed_operand(b)));
        }
        let opcode = scalar_compare(alu, ty)?[usize::from(opposite)];
        let tested =
            self.absorbs(value, a, Alu::And).filter(|_| alu == Alu::IEq && self.function.constant(b) == Some(0));
        Some(match tested.and_then(|[x, mask]| Some((x, self.function.constant(mask)?))) {
            Some((x, bit)) if bit.is_power_of_two() => {
                inst!(if opposite { s_bitcmp1_b32 } else { s_bitcmp0_b32 }, x, bit.ilog2())
            }
            _ => inst!(opcode, a, b),
        })
    }

    /// The test for a uniform condition, and whether its answer is the opposite.
    pub fn test(&self, condition: Value) -> (Test, bool) {
        let (inner, is_opposite) = self.without_not(condition);
        let is_only_tested =
            || self.function.only_user(inner).is_some() && self.function.only_user(condition).is_some();
        let inst = match self.function.op(inner) {
            Op::Const(bits) => return (Test::Always(bits != 0), is_opposite),
            Op::Undef => return (Test::Always(false), is_opposite),
            Op::Alu(alu @ (Alu::And | Alu::Or | Alu::Xor)) if self.is_scalar(inner) && is_only_tested() => {
                self.mask(alu, inner)
            }
            _ if self.is_scalar(inner) || is_only_tested() => self.comparison(inner, false),
            _ => None,
        };
        (inst.map_or(Test::Mask(inner), Test::Compare), is_opposite)
    }

    /// The instruction for a bool.
    pub(super) fn mask(&self, alu: Alu, value: Value) -> Option<SelectedInst> {
        match (alu, self.function.operands(value)) {
            (Alu::Not, &[inner]) => {
                let absorbed = || match self.function.op(inner) {
                    Op::Alu(alu @ (Alu::And | Alu::Or | Alu::Xor)) => Some(self.logic(alu, inner, true)),
                    _ => self.comparison(inner, true),
                };
                let is_only_user = self.function.only_user(inner).is_some();
                is_only_user.then(absorbed).flatten().or(Some(inst!(self.mask_opcode(MaskOp::Not), inner)))
            }
            (Alu::And | Alu::Or | Alu::Xor, _) => Some(self.logic(alu, value, false)),
            _ => self.comparison(value, false),
        }
    }

    fn mask_opcode(&self, op: MaskOp) -> Opcode {
        self.target.wave().opcode(op)
    }

    /// One instruction takes in the `not` of either operand, or of the result.
    fn logic(&self, alu: Alu, value: Value, is_inverted: bool) -> SelectedInst {
        let [(a, not_a), (b, not_b)] = [0, 1].map(|index| self.without_not(self.function.operand(value, index)));
        if alu == Alu::Xor {
            return inst!(self.mask_opcode(if not_a ^ not_b ^ is_inverted { MaskOp::Xnor } else { MaskOp::Xor }), a, b);
        }
        let is_and = (alu == Alu::And) ^ is_inverted;
        let forms =
            if is_and { [MaskOp::And, MaskOp::AndNot, MaskOp::Nor] } else { [MaskOp::Or, MaskOp::OrNot, MaskOp::Nand] };
        let [both, one, neither] = forms.map(|op| self.mask_opcode(op));
        match (not_a ^ is_inverted, not_b ^ is_inverted) {
            (false, false) => inst!(both, a, b),
            (false, true) => inst!(one, a, b),
            (true, false) => inst!(one, b, a),
            (true, true) => inst!(neither, a, b),
        }
    }

    /// A select that holds a float to one side of a constant, and gives that for NaN, is exactly a maximum or a minimum.
    /// The hardware puts -0 below 0, so the constant must be the zero that wins.
    fn bound(&self, condition: Value, x: Value, constant: Value) -> Option<SelectedInst> {
        let limit = f32::from_bits(self.function.constant(constant)? as u32);
        let (opcode, losing_zero) = match self.function.matches(condition, Alu::FLt)? {
            operands if operands == [constant, x] => (v_max_f32, -0f32),
            operands if operands == [x, constant] => (v_min_f32, 0f32),
            _ => return None,
        };
        // A select lets a denormal through in any mode.
        let is_exact = self.controls.contains(FloatControls::KEEP_DENORMALS_32)
            && !limit.is_nan()
            && limit.to_bits() != losing_zero.to_bits();
        is_exact.then(|| inst!(opcode, constant, self.signed_operand(x)))
    }

    /// The instruction for a select of one dword in each lane.
    pub(super) fn select(&self, value: Value) -> Option<SelectedInst> {
        let (&[condition, if_true, if_false], ty) = (self.function.operands(value), self.function.ty(value)) else {
            return None;
        };
        if ty == Type::F32
            && !self.is_scalar(value)
            && let Some(inst) = self.bound(condition, if_true, if_false)
        {
            return Some(inst);
        }
        let source =
            |side: Value| if ty == Type::F32 { self.signed_operand(side) } else { SelectedOperand::from(side) };
        (!self.is_scalar(value) && ty.bits() <= 32)
            .then(|| inst!(v_cndmask_b32, source(if_false), source(if_true), condition))
    }
}
