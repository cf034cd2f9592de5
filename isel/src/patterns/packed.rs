//! Computes two f16 at once, where they are about to be packed into one dword.
//!
//! The two values have no other user, so the later of them may stand for both.

use super::selected::{SelectedInst, SelectedOperand};
use crate::analysis::Facts;
use gcnc_ir::{Alu, Op, Type, Value};
use gcnc_machine::isa::Opcode::*;
use smallvec::SmallVec;

/// How many operations deep a pair is followed.
const MAX_DEPTH: u8 = 4;

/// The instructions for a pair and for the pairs that it is made from, each with the value that stands for it.
pub type Pairs = SmallVec<[(Value, SelectedInst); 4]>;

/// A dword, and which half of it each half of an operand comes from.
struct Halves {
    source: SelectedOperand,
    is_high: [bool; 2],
}

impl Facts<'_> {
    /// The value that stands for `dword`, if that packs two halves which packed instructions can make.
    pub(super) fn packed(&self, dword: Value, pairs: &mut Pairs) -> Option<Value> {
        let [a, b] = self.function.matches(dword, Alu::Or)?;
        let half = |wide: Value| {
            let [bits] = self.absorbs(dword, wide, Alu::ZExt)?;
            self.absorbs(dword, bits, Alu::Bitcast)
                .map(|[half]| half)
                .filter(|&half| self.function.ty(half) == Type::F16)
        };
        let (low, [high, count]) =
            [(a, b), (b, a)].into_iter().find_map(|(low, high)| Some((low, self.absorbs(dword, high, Alu::Shl)?)))?;
        self.pair(
            dword,
            [half(low)?, half(high).filter(|_| self.function.constant(count) == Some(16))?],
            MAX_DEPTH,
            pairs,
        )
    }

    fn pair(&self, dword: Value, halves: [Value; 2], depth: u8, pairs: &mut Pairs) -> Option<Value> {
        let op = self.function.op(halves[0]);
        let opcode = match op {
            Op::Alu(Alu::FAdd) => v_pk_add_f16,
            Op::Alu(Alu::FMul) => v_pk_mul_f16,
            Op::Alu(Alu::FFma) => v_pk_fma_f16,
            Op::Alu(Alu::FMin) => v_pk_min_f16,
            Op::Alu(Alu::FMax) => v_pk_max_f16,
            _ => return None,
        };
        let is_own = |half: Value| {
            self.function.op(half) == op && self.function.only_user(half).is_some() && self.are_together(dword, half)
        };
        let is_alike = self.uniformity.divergence(halves[0]) == self.uniformity.divergence(halves[1]);
        let depth = depth.checked_sub(1).filter(|_| is_alike && halves.into_iter().all(is_own))?;
        let (mut sources, mut selectors) = (SmallVec::<[SelectedOperand; 3]>::new(), [0; 2]);
        for index in 0..self.function.operands(halves[0]).len() {
            let operand = self.halves(dword, halves.map(|half| self.function.operand(half, index)), depth, pairs)?;
            sources.push(operand.source);
            (0..2).for_each(|half| selectors[half] |= u8::from(operand.is_high[half]) << index);
        }
        let later = halves.into_iter().max_by_key(|&half| self.order.position(half))?;
        let mut inst = SelectedInst::new(opcode, &sources);
        inst.halves = Some(selectors);
        pairs.push((later, inst));
        Some(later)
    }

    fn halves(&self, dword: Value, operands: [Value; 2], depth: u8, pairs: &mut Pairs) -> Option<Halves> {
        if let [Some(low), Some(high)] = operands.map(|operand| self.function.constant(operand)) {
            let bits = if low == high { low } else { high << 16 | low };
            return Some(Halves { source: (bits as u32).into(), is_high: [false, low != high] });
        }
        let negated = operands.map(|operand| self.function.matches::<1>(operand, Alu::FNeg));
        let (inner, negate) =
            if let [Some([low]), Some([high])] = negated { ([low, high], true) } else { (operands, false) };
        let [(word, low), (other_word, high)] = inner.map(|operand| self.half_of_word(operand));
        if word == other_word {
            return Some(Halves { source: SelectedOperand::from(word).negated_if(negate), is_high: [low, high] });
        }
        let is_own = !negate || operands.iter().all(|&operand| self.function.only_user(operand).is_some());
        let both = self.pair(dword, inner, depth, pairs).filter(|_| is_own)?;
        Some(Halves { source: SelectedOperand::from(both).negated_if(negate), is_high: [false, true] })
    }

    /// The register that an f16 lies in, and whether in its high half.
    pub(super) fn half_of_word(&self, half: Value) -> (Value, bool) {
        let cut = self.function.matches(half, Alu::Bitcast).and_then(|[bits]| self.function.matches(bits, Alu::ZExt));
        let Some([word]) = cut.filter(|&[word]| self.function.ty(word) == Type::I32) else { return (half, false) };
        match self.function.matches(word, Alu::LShr) {
            Some([whole, count]) if self.function.constant(count) == Some(16) => (whole, true),
            _ => (word, false),
        }
    }
}
