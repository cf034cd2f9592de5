//! f64 division and roots, refined from the hardware's estimates, and rounding on the chips that lack it.

use super::context::Lower;
use gcnc_ir::{Alu, Type, Value};
use gcnc_machine::target::{Capabilities, Errata};

const SIGN: u32 = 1 << 31;
const FRACTION_BITS: i32 = 52;
const EXPONENT_BIAS: i32 = 1023;

impl Lower<'_> {
    pub(super) fn double(&mut self, alu: Alu, [x, y, _]: [Value; 3]) -> Option<Value> {
        use Alu::*;
        let lacks_rounding = !self.has(Capabilities::F64_ROUNDING);
        self.precisely(|lower| {
            Some(match alu {
                FDiv => lower.quotient(x, y),
                FRcp => ir!(lower (FDiv 1.0 x)),
                FSqrt => lower.square_root(x),
                FRsq => ir!(lower (FDiv 1.0 (FSqrt x))),
                FSign => ir!(lower (Select (FLt 0.0 x) 1.0 (Select (FLt x 0.0) {-1.0} 0.0))),
                FMantissa | FExponent => return lower.guarded_frexp(alu, x),
                FMin | FMax | FSat => return lower.flushed(alu, &[x, y][..alu.arity()]),
                FTrunc if lacks_rounding => lower.truncated(x),
                FFloor if lacks_rounding => ir!(lower (FAdd (FTrunc x) (Select (FLt x (FTrunc x)) {-1.0} {-0.0}))),
                FCeil if lacks_rounding => ir!(lower (FAdd (FTrunc x) (Select (FLt (FTrunc x) x) 1.0 {-0.0}))),
                FRound if lacks_rounding => lower.rounded(x),
                FFract if lower.has(Errata::FRACT) => {
                    let fraction = ir!(lower (FAdd x (FNeg (FFloor x))));
                    lower.below_one(fraction, Type::F64)
                }
                _ => return None,
            })
        })
    }

    /// Divides the significands, where nothing can overflow, and scales.
    fn quotient(&mut self, x: Value, y: Value) -> Value {
        let (top, bottom) = (ir!(self (FMantissa x)), ir!(self (FMantissa y)));
        let estimate = ir!(self (RoughRcp bottom));
        let mut inverse = estimate;
        for _ in 0..2 {
            inverse = ir!(self (FFma inverse (FFma (FNeg bottom) inverse 1.0) inverse));
        }
        let quotient = ir!(self (FMul top inverse));
        let refined = ir!(self (FFma (FFma (FNeg bottom) quotient top) inverse quotient));
        // Zeros and infinities spoil the refinement, and the estimate is exact for them.
        let significand = ir!(self (Select (FLtGt refined 0.0) refined (FMul top estimate)));
        ir!(self (FLdexp significand (ISub (FExponent x) (FExponent y))))
    }

    /// Goldschmidt's iteration, on the operand scaled by an even power of two.
    fn square_root(&mut self, x: Value) -> Value {
        let half_exponent = ir!(self (AShr (FExponent x) 1));
        let scaled = ir!(self (FLdexp x (IMul half_exponent {-2})));
        let estimate = ir!(self (RoughRsq scaled));
        let (root, half_inverse) = (ir!(self (FMul scaled estimate)), ir!(self (FMul estimate 0.5)));
        let error = ir!(self (FFma (FNeg half_inverse) root 0.5));
        let (mut root, half_inverse) =
            (ir!(self (FFma root error root)), ir!(self (FFma half_inverse error half_inverse)));
        for _ in 0..2 {
            root = ir!(self (FFma (FFma (FNeg root) root scaled) half_inverse root));
        }
        ir!(self (Select (Or (FEq x 0.0) (FEq x {f64::INFINITY})) x (FLdexp root half_exponent)))
    }

    fn truncated(&mut self, x: Value) -> Value {
        let bits = ir!(self (Bitcast:I64 x));
        let exponent = ir!(self (ISub (And (LShr (High bits) 20) 0x7FF) EXPONENT_BIAS));
        let fraction = ir!(self (LShr {(1u64 << FRACTION_BITS) - 1} (UMin exponent FRACTION_BITS)));
        let kept = ir!(self (Select (SLt exponent 0) (Pack 0 SIGN) (Not fraction)));
        ir!(self (Bitcast:F64 (And bits kept)))
    }

    /// Holds in every rounding mode, as adding and subtracting 2^52 would not.
    fn rounded(&mut self, x: Value) -> Value {
        let whole = ir!(self (FTrunc x));
        let (rest, half) = (ir!(self (FAbs (FAdd x (FNeg whole)))), ir!(self (FMul whole 0.5)));
        let goes_away = ir!(self (Or (FLt 0.5 rest) (And (FEq rest 0.5) (FLtGt half (FTrunc half)))));
        ir!(self (Select goes_away (FAdd whole (Select (FLt x 0.0) {-1.0} 1.0)) whole))
    }
}
