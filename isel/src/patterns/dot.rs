//! Finds the sum of the products of the four bytes of two words, which is one instruction.

use super::selected::{SelectedInst, SelectedOperand, inst};
use crate::analysis::Facts;
use gcnc_ir::{Alu, Op, Value};
use gcnc_machine::isa::Opcode::{v_dot4_i32_i8, v_dot4_i32_iu8, v_dot4_u32_u8};
use smallvec::SmallVec;

const BYTES: usize = 4;

/// A byte of a word, extended to 32 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    word: Value,
    is_signed: bool,
    index: u32,
}

impl Facts<'_> {
    /// The instruction for `sum`, if it is a dot product and at most one more term.
    pub(super) fn dot_product(&self, sum: Value) -> Option<SelectedInst> {
        let mut terms: SmallVec<[Value; 8]> = self.function.operands(sum).into();
        while let Some((index, [a, b])) =
            terms.iter().enumerate().find_map(|(index, &term)| Some((index, self.absorbs(sum, term, Alu::IAdd)?)))
        {
            if terms.len() > BYTES {
                return None;
            }
            terms[index] = a;
            terms.push(b);
        }
        if terms.len() < BYTES {
            return None;
        }
        let (mut first, mut found, mut addend) = (None, 0u8, None);
        for term in terms {
            let factors = self.absorbs(sum, term, Alu::IMul).and_then(|[a, b]| Some([self.byte(a)?, self.byte(b)?]));
            let joins = |&[a, b]: &[Byte; 2]| {
                let words = [a, b].map(|byte| (byte.word, byte.is_signed));
                let wanted = *first.get_or_insert(words);
                a.index == b.index && found >> a.index & 1 == 0 && (words == wanted || words == [wanted[1], wanted[0]])
            };
            match factors.filter(joins) {
                Some([byte, _]) => found |= 1 << byte.index,
                None if addend.replace(term).is_some() => return None,
                None => {}
            }
        }
        let [(a, is_a_signed), (b, is_b_signed)] = first.filter(|_| found.count_ones() as usize == BYTES)?;
        let addend = addend.map_or(SelectedOperand::from(0), SelectedOperand::from);
        let inst = match (is_a_signed, is_b_signed) {
            (false, false) => inst!(v_dot4_u32_u8, a, b, addend),
            (true, true) if v_dot4_i32_i8.is_on(self.target) => inst!(v_dot4_i32_i8, a, b, addend),
            // Here the bits that negate a float say which bytes are signed.
            _ => {
                let [a, b] =
                    [(a, is_a_signed), (b, is_b_signed)].map(|(it, sign)| SelectedOperand::from(it).negated_if(sign));
                inst!(v_dot4_i32_iu8, a, b, addend)
            }
        };
        inst.opcode.is_on(self.target).then_some(inst)
    }

    fn byte(&self, value: Value) -> Option<Byte> {
        let (Op::Alu(alu), operands) = (self.function.op(value), self.function.operands(value)) else { return None };
        let constant = |index: usize| self.function.constant(*operands.get(index)?);
        let (mut word, mut first) = match (alu, constant(1)?, constant(2)) {
            (Alu::And, 0xFF, _) => (operands[0], 0),
            (Alu::LShr | Alu::AShr, first @ 24, _) | (Alu::UBfe | Alu::SBfe, first, Some(8)) => (operands[0], first),
            _ => return None,
        };
        if let Some([whole, count]) = self.function.matches(word, Alu::LShr)
            && let Some(count) = self.function.constant(count)
        {
            (word, first) = (whole, first + count);
        }
        let is_signed = matches!(alu, Alu::AShr | Alu::SBfe);
        matches!(first, 0 | 8 | 16 | 24).then_some(Byte { word, is_signed, index: first as u32 / 8 })
    }
}
