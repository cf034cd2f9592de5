//! Integer division, by multiplying with a reciprocal: an exact one for a constant, else a refined estimate.
//!
//! Constants follow Granlund and Montgomery, "Division by Invariant Integers using Multiplication". The estimate
//! follows Rodeheffer, "Software Integer Division": it is never too large, and leaves the quotient at most 2 short.

use super::context::Lower;
use gcnc_ir::{Alu, Type, Value, fold};

/// Just below 2^32 and 2^64, by more than the error of the hardware's reciprocal.
const BELOW_2_TO_32: f32 = f32::from_bits(0x4F7F_FFFE);
const BELOW_2_TO_64: f32 = f32::from_bits(0x5F7F_FFFC);
const TWO_TO_32: f32 = 4_294_967_296.0;

impl Lower<'_> {
    pub(super) fn divide(&mut self, alu: Alu, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let constant = self.function().constant(y).filter(|&bits| bits != 0);
        let top = ty.bits() - 1;
        match (alu, constant) {
            (Alu::UDiv, Some(divisor)) => self.unsigned_by_constant(x, divisor),
            (Alu::SDiv, Some(divisor)) => self.signed_by_constant(x, fold::signed(ty, divisor)),
            (Alu::URem, Some(_)) => ir!(self (ISub x (IMul (UDiv x y) y))),
            (Alu::SRem, Some(_)) => ir!(self (ISub x (IMul (SDiv x y) y))),
            (Alu::SMod, Some(divisor)) if fold::signed(ty, divisor) > 0 => {
                let remainder = ir!(self (SRem x y));
                ir!(self (UMin remainder (IAdd remainder y)))
            }
            (Alu::UDiv | Alu::URem, _) => {
                self.precisely(|lower| lower.by_estimate(x, y))[usize::from(alu == Alu::URem)]
            }
            (Alu::SDiv, _) => {
                let sign = ir!(self (AShr (Xor x y) top));
                ir!(self (ISub (Xor (UDiv (IAbs x) (IAbs y)) sign) sign))
            }
            (Alu::SRem, _) => ir!(self (ISub (Xor (URem (IAbs x) (IAbs y)) (AShr x top)) (AShr x top))),
            _ => {
                let (remainder, zero) = (ir!(self (SRem x y)), self.builder.constant(ty, 0));
                let differs = ir!(self (And (SLt (Xor x y) zero) (Not (IEq remainder zero))));
                ir!(self (Select differs (IAdd remainder y) remainder))
            }
        }
    }

    fn unsigned_by_constant(&mut self, x: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return ir!(self (LShr x {divisor.ilog2()}));
        }
        let (ty, width) = (self.ty(x), self.ty(x).bits());
        // A multiplier of the dividend's width is exact if its error, times the largest dividend, stays below the scale.
        for early_shift in [0, divisor.trailing_zeros()] {
            let odd = u128::from(divisor >> early_shift);
            for shift in 0..=odd.ilog2() {
                let scale = 1u128 << (width + shift);
                let multiplier = scale.div_ceil(odd);
                if multiplier * odd - scale <= 1 << (shift + early_shift) {
                    let multiplier = self.builder.constant(ty, multiplier as u64);
                    return ir!(self (LShr (UMulHi (LShr x early_shift) multiplier) shift));
                }
            }
        }
        // The scale may be 2^128. The divisor is no power of two, so one less gives the same quotient.
        let shift = divisor.ilog2();
        let below_scale = u128::MAX >> (u128::BITS - (width + 1 + shift));
        let low_bits = self.builder.constant(ty, (below_scale / u128::from(divisor) + 1) as u64);
        let short = ir!(self (UMulHi x low_bits));
        ir!(self (LShr (IAdd (LShr (ISub x short) 1) short) shift))
    }

    fn signed_by_constant(&mut self, x: Value, divisor: i64) -> Value {
        let (ty, width, size) = (self.ty(x), self.ty(x).bits(), u128::from(divisor.unsigned_abs()));
        let (bits, top) = (size.ilog2(), width - 1);
        let quotient = if size == 1 {
            x
        } else if size.is_power_of_two() {
            ir!(self (AShr (IAdd x (LShr (AShr x top) {width - bits})) bits))
        } else {
            let multiplier = |shift: u32| (1u128 << (width + shift)).div_ceil(size);
            let is_exact = |&shift: &u32| multiplier(shift) * size - (1 << (width + shift)) <= 2 << shift;
            let shift = (0..bits).find(is_exact).unwrap_or(bits);
            let factor = self.builder.constant(ty, multiplier(shift) as u64);
            let product = if ty == Type::I64 {
                // The signed product is made from the unsigned one in any case.
                ir!(self (ISub (UMulHi x factor) (And (AShr x top) factor)))
            } else if multiplier(shift) >> top != 0 {
                ir!(self (IAdd (SMulHi x factor) x))
            } else {
                ir!(self (SMulHi x factor))
            };
            ir!(self (IAdd (AShr product shift) (LShr x top)))
        };
        if divisor < 0 { ir!(self (ISub {self.builder.constant(ty, 0)} quotient)) } else { quotient }
    }

    /// The unsigned quotient and remainder.
    fn by_estimate(&mut self, x: Value, y: Value) -> [Value; 2] {
        let ty = self.ty(x);
        let (mut inverse, refinements) = if ty == Type::I32 {
            (ir!(self (FToU:I32 (FMul (RoughRcp (UToF:F32 y)) BELOW_2_TO_32))), 1)
        } else {
            let size = ir!(self (FAdd (FMul (UToF:F32 (High y)) TWO_TO_32) (UToF:F32 (Low y))));
            let inverse = ir!(self (FMul (RoughRcp size) BELOW_2_TO_64));
            let high = ir!(self (FTrunc (FMul inverse {TWO_TO_32.recip()})));
            (ir!(self (Pack (FToU:I32 (FAdd (FMul high {-TWO_TO_32}) inverse)) (FToU:I32 high))), 2)
        };
        let [zero, one] = [0, 1].map(|bits| self.builder.constant(ty, bits));
        for _ in 0..refinements {
            inverse = ir!(self (IAdd inverse (UMulHi inverse (IMul (ISub zero y) inverse))));
        }
        let mut quotient = ir!(self (UMulHi x inverse));
        let mut remainder = ir!(self (ISub x (IMul quotient y)));
        for _ in 0..2 {
            let fits = ir!(self (ULt remainder y));
            quotient = ir!(self (Select fits quotient (IAdd quotient one)));
            // Where the difference wraps it is the larger.
            remainder = ir!(self (UMin remainder (ISub remainder y)));
        }
        [quotient, remainder]
    }
}
