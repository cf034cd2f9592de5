//! Splits 64-bit integer arithmetic into halves. Sums, differences, shifts and compares stay.

use super::context::Lower;
use gcnc_ir::{Alu, Value};

impl Lower<'_> {
    pub(super) fn int64(&mut self, alu: Alu, a: Value, b: Value) -> Option<Value> {
        use Alu::*;
        let count = self.function().constant(b).map(|bits| bits as u32 & 63);
        Some(match (alu, count) {
            (And | Or | Xor, _) => {
                let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
                ir!(self (Pack {self.alu(alu, &[a_low, b_low])} {self.alu(alu, &[a_high, b_high])}))
            }
            (Not, _) => ir!(self (Pack (Not (Low a)) (Not (High a)))),
            (Shl, Some(count @ 32..)) => ir!(self (Pack 0 (Shl (Low a) {count - 32}))),
            (LShr, Some(count @ 32..)) => ir!(self (Pack (LShr (High a) {count - 32}) 0)),
            (AShr, Some(count @ 32..)) => ir!(self (Pack (AShr (High a) {count - 32}) (AShr (High a) 31))),
            (IMul, _) => {
                let cross = ir!(self (IAdd (IMul (Low a) (High b)) (IMul (High a) (Low b))));
                ir!(self (Pack (IMul (Low a) (Low b)) (IAdd (UMulHi (Low a) (Low b)) cross)))
            }
            (UMulHi, _) => self.high_product(a, b),
            (SMulHi, _) => ir!(self (ISub (ISub (UMulHi a b) (And (AShr a 63) b)) (And (AShr b 63) a))),
            (UMin | UMax | SMin | SMax, _) => {
                let is_less = self.alu(if matches!(alu, UMin | UMax) { ULt } else { SLt }, &[a, b]);
                if matches!(alu, UMin | SMin) {
                    self.select_halves(is_less, a, b)
                } else {
                    self.select_halves(is_less, b, a)
                }
            }
            (IAbs, _) => ir!(self (ISub (Xor a (AShr a 63)) (AShr a 63))),
            (BitCount, _) => ir!(self (IAdd (BitCount (Low a)) (BitCount (High a)))),
            (BitReverse, _) => ir!(self (Pack (BitReverse (High a)) (BitReverse (Low a)))),
            // -1 stays -1 under the `or`, and loses to any position.
            (FindLsb, _) => ir!(self (UMin (FindLsb (Low a)) (Or (FindLsb (High a)) 32))),
            (FindUMsb, _) => ir!(self (SMax (FindUMsb (Low a)) (Or (FindUMsb (High a)) 32))),
            (FindSMsb, _) => ir!(self (FindUMsb (Xor a (AShr a 63)))),
            (IEq, Some(_)) if self.function().constant(b) == Some(0) => ir!(self (IEq (Or (Low a) (High a)) 0)),
            _ => return None,
        })
    }

    pub(super) fn halves(&mut self, value: Value) -> [Value; 2] {
        [ir!(self (Low value)), ir!(self (High value))]
    }

    /// A select that the builder will not turn back into a 64-bit minimum.
    fn select_halves(&mut self, condition: Value, a: Value, b: Value) -> Value {
        ir!(self (Pack (Select condition (Low a) (Low b)) (Select condition (High a) (High b))))
    }

    fn high_product(&mut self, a: Value, b: Value) -> Value {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let mut product = |x: Value, y: Value| ir!(self (Pack (IMul x y) (UMulHi x y)));
        let [low, first, second, high] =
            [(a_low, b_low), (a_high, b_low), (a_low, b_high), (a_high, b_high)].map(|(x, y)| product(x, y));
        // None of these sums can carry out of 64 bits.
        let first = ir!(self (IAdd first (LShr low 32)));
        let second = ir!(self (IAdd second (Pack (Low first) 0)));
        ir!(self (IAdd (IAdd high (LShr first 32)) (LShr second 32)))
    }
}
