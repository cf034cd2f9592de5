//! Patterns for f32 arithmetic on the scalar unit, whose instructions take no modifiers.

use super::float::SIGN;
use super::selected::{SelectedInst, SelectedOperand, inst};
use crate::analysis::Facts;
use crate::opcodes::scalar_float;
use gcnc_ir::{Alu, Value};
use gcnc_machine::isa::Opcode::{s_fmac_f32, s_sub_f32};
use gcnc_machine::isa::Unit;

impl Facts<'_> {
    /// The scalar instruction for `value`, if there is one and its operands are in SGPRs.
    pub(super) fn scalar_float(&self, alu: Alu, value: Value) -> Option<SelectedInst> {
        let operands = self.function.operands(value);
        let opcode = scalar_float(alu, self.function.ty(value), self.function.first_type(value), self.target)?;
        if !operands.iter().all(|&operand| self.is_scalar(operand)) {
            return None;
        }
        Some(match *operands {
            [a, b] if alu == Alu::FAdd => {
                let orders = [(a, b), (b, a)];
                let fused = orders.into_iter().find_map(|(addend, product)| self.scalar_fma(value, product, addend));
                let difference = |(a, b)| self.function.matches(b, Alu::FNeg).map(|[b]| inst!(s_sub_f32, a, b));
                fused.or_else(|| orders.into_iter().find_map(difference)).unwrap_or(inst!(opcode, a, b))
            }
            [a, b] if alu == Alu::FMul => {
                let [a, b] = self.scalar_factors(a, b, false).unwrap_or([a.into(), b.into()]);
                inst!(opcode, a, b)
            }
            [a] if opcode.unit() == Unit::Valu => inst!(opcode, self.signed_operand(a)),
            [a] => inst!(opcode, a),
            [a, b] => inst!(opcode, a, b),
            _ => inst!(opcode, operands[0], operands[1], operands[2]),
        })
    }

    /// The sources of a product or of its negative, if they need no change of sign but that of a constant.
    fn scalar_factors(&self, a: Value, b: Value, negate: bool) -> Option<[SelectedOperand; 2]> {
        let (a, negate) = self.function.matches(a, Alu::FNeg).map_or((a, negate), |[inner]| (inner, !negate));
        Some([a.into(), if negate { (self.bits(b.into())? ^ SIGN).into() } else { b.into() }])
    }

    fn scalar_fma(&self, sum: Value, term: Value, addend: Value) -> Option<SelectedInst> {
        let (product, negate) = self.absorbs(sum, term, Alu::FNeg).map_or((term, false), |[inner]| (inner, true));
        let [a, b] = self.absorbs(sum, product, Alu::FMul)?;
        let [a, b] = self.scalar_factors(a, b, negate)?;
        (!self.function.is_precise(sum) && !self.function.is_precise(product)).then(|| inst!(s_fmac_f32, a, b, addend))
    }
}
