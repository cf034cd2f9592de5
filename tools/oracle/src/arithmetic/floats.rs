//! Operations that take or give floats. Where the IR leaves a choice, each way is computed and the results compared.

use super::integers::{signed, unsigned};
use super::{Certainty, Datum, approximate};
use crate::real::{Real, RoundingDirection};
use gcnc_ir::{Alu, FloatControls, Type};
use std::cmp::Ordering::{Equal, Greater, Less};

/// One way of running an operation.
#[derive(Clone, Copy)]
struct Machine {
    controls: FloatControls,
    precise: bool,
    /// Whether it flushes the `f32` denormals that it merely may.
    flushes_by_choice: bool,
}

pub(super) fn evaluate(alu: Alu, ty: Type, operands: &[Datum], controls: FloatControls, precise: bool) -> Datum {
    if alu == Alu::FRound && operands[0].certainty == Certainty::Near {
        return round_estimate(operands[0]);
    }
    // A quotient is built as such a product.
    if alu == Alu::FMul
        && let Some(estimate) = operands.iter().find(|operand| operand.certainty == Certainty::Near)
        && let Some(&factor) = operands.iter().find(|operand| operand.certainty == Certainty::Exact)
        && factor.number().abs() <= 64.0
    {
        let operands = [Datum::exact(ty, estimate.bits), factor];
        return evaluate(alu, ty, &operands, controls, true).at_best(Certainty::Near);
    }
    if operands.iter().any(|operand| operand.certainty > Certainty::Number) {
        return Datum::unknown(ty);
    }
    if let Some(index) = operands.iter().position(|it| it.certainty == Certainty::Number && it.real().is_zero()) {
        let [positive, negative] = [0, operands[index].sign_bit()].map(|bits| {
            let mut operands = operands.to_vec();
            operands[index] = Datum::exact(operands[index].ty, bits);
            evaluate(alu, ty, &operands, controls, precise)
        });
        return positive.or(negative);
    }
    let [keeping, flushing] = [false, true].map(|flushes_by_choice| {
        Machine { controls, precise, flushes_by_choice }.run(alu, ty, operands).unwrap_or(Datum::unknown(ty))
    });
    keeping.or(flushing)
}

/// Rounding makes an estimate certain again, if it is small and far from a tie.
fn round_estimate(estimate: Datum) -> Datum {
    let whole = estimate.real().whole(RoundingDirection::NearestEven).to_host();
    if whole.abs() <= 64.0 && (whole - estimate.number()).abs() < 0.25 {
        Datum::float(estimate.ty, whole).at_best(if whole == 0.0 { Certainty::Number } else { Certainty::Exact })
    } else {
        Datum::unknown(estimate.ty)
    }
}

impl Machine {
    fn flushes(self, ty: Type) -> bool {
        let has = |flag| self.controls.contains(flag);
        match ty {
            Type::F32 if has(FloatControls::KEEP_DENORMALS_32) => false,
            Type::F32 => has(FloatControls::FLUSH_DENORMALS_32) || self.flushes_by_choice,
            _ => has(FloatControls::FLUSH_DENORMALS_16_64),
        }
    }

    fn rounding(self, ty: Type) -> RoundingDirection {
        let flag = if ty == Type::F32 { FloatControls::ROUND_TO_ZERO_32 } else { FloatControls::ROUND_TO_ZERO_16_64 };
        if self.controls.contains(flag) { RoundingDirection::TowardZero } else { RoundingDirection::NearestEven }
    }

    fn read(self, operand: Datum) -> Real {
        let real = operand.real();
        if real.is_tiny(operand.ty) && self.flushes(operand.ty) { Real::zero(real.is_negative()) } else { real }
    }

    fn write(self, ty: Type, real: Real, rounding: RoundingDirection) -> Option<Datum> {
        let rounded = Datum::exact(ty, real.encode(ty, rounding).0);
        if real.is_tiny(ty) && self.flushes(ty) {
            // A number that rounds up to the least normal one may be flushed before, or not at all.
            let stays_tiny = rounded.real().is_tiny(ty) || rounded.real().is_zero();
            return stays_tiny.then(|| Datum::exact(ty, rounded.bits & rounded.sign_bit()));
        }
        Some(if real.is_nan() { rounded.at_best(Certainty::Number) } else { rounded })
    }

    /// `None` where any result is allowed.
    fn run(self, alu: Alu, ty: Type, operands: &[Datum]) -> Option<Datum> {
        use Alu::*;
        let float = |index: usize| operands.get(index).filter(|it| it.ty.is_float()).map(|&it| self.read(it));
        let [x, y, z] = [0, 1, 2].map(|index| float(index).unwrap_or(Real::integer(1)));
        let is_loose = !self.precise && !matches!(alu, UToF | SToF | FConvert | FOrdered);
        if is_loose && ![x, y, z].iter().all(|operand| operand.is_finite()) {
            return None;
        }
        if !ty.is_float() {
            return self.integer_result(alu, ty, x, y).map(|number| Datum::exact(ty, number as u64));
        }
        let one = Real::integer(1);
        let real = match alu {
            UToF => Real::integer(unsigned(operands[0])),
            SToF => Real::integer(signed(operands[0])),
            FConvert => x,
            FAdd => x.plus(y),
            FMulZ if x.is_zero() || y.is_zero() => Real::zero(false),
            FMul | FMulZ => x.times(y),
            FFma => x.times(y).plus(z),
            FMin | FMax if x.is_nan() => y,
            FMin if x.compare(y) == Some(Greater) => y,
            FMax if x.compare(y) == Some(Less) => y,
            FMin | FMax => x,
            FSat if x.compare(one) == Some(Greater) => one,
            FSat if x.is_nan() || x.is_negative() => Real::zero(false),
            FSat => x,
            FSign => Real::integer(x.compare(Real::zero(false))? as i128),
            FFloor => x.whole(RoundingDirection::Down),
            FCeil => x.whole(RoundingDirection::Up),
            FTrunc => x.whole(RoundingDirection::TowardZero),
            FRound => x.whole(RoundingDirection::NearestEven),
            FFract if x.is_finite() => x.plus(x.whole(RoundingDirection::Down).negated()),
            FLdexp => x.scaled(signed(operands[1]).clamp(-5000, 5000) as i32),
            FMantissa => x.scaled(-x.order().unwrap_or(0)),
            _ => {
                let estimate = approximate::evaluate(alu, x, y)?;
                return Some(self.write(ty, estimate, RoundingDirection::NearestEven)?.at_best(Certainty::Near));
            }
        };
        let fits = |real: Real| real.encode(ty, RoundingDirection::NearestEven).1;
        if is_loose && !(fits(real) && (alu != FFma || fits(x.times(y)))) {
            return None;
        }
        let mut result = self.write(ty, real, self.rounding(ty))?;
        if alu == FFract && result.real().compare(one) == Some(Equal) {
            result.bits -= 1;
        }
        let has_either_sign = match alu {
            FMin | FMax => x.is_zero() && y.is_zero() && x.is_negative() != y.is_negative(),
            FMulZ => x.is_zero() || y.is_zero(),
            FSat | FSign | FFract => x.is_zero() && x.is_negative(),
            _ => false,
        };
        let is_vague = result.real().is_zero() && (is_loose || has_either_sign);
        Some(if is_vague { result.at_best(Certainty::Number) } else { result })
    }

    fn integer_result(self, alu: Alu, ty: Type, x: Real, y: Real) -> Option<i128> {
        use Alu::*;
        let (order, range) = (x.compare(y), 1i128 << ty.bits());
        let pack = |half: &dyn Fn(Real) -> Option<i128>| Some(half(x)?.rem_euclid(1 << 16) + half(y)? * (1 << 16));
        Some(match alu {
            FEq => (order == Some(Equal)).into(),
            FLt => (order == Some(Less)).into(),
            FLe => matches!(order, Some(Less | Equal)).into(),
            FLtGt => matches!(order, Some(Less | Greater)).into(),
            FOrdered => order.is_some().into(),
            FToU => x.to_integer(RoundingDirection::TowardZero).filter(|number| (0..range).contains(number))?,
            FToS => {
                x.to_integer(RoundingDirection::TowardZero).filter(|number| (-range / 2..range / 2).contains(number))?
            }
            FExponent => x.order().unwrap_or(0).into(),
            PackHalves => {
                pack(&|real| self.write(Type::F16, real, RoundingDirection::TowardZero)?.known().map(i128::from))?
            }
            PackUnorm => pack(&|real| normalised(real, 0, 65535))?,
            PackSnorm => pack(&|real| normalised(real, -32767, 32767))?,
            _ => return None,
        })
    }
}

/// The product with `most` may be rounded to an `f32` first, so it is only known where that changes nothing.
fn normalised(real: Real, least: i128, most: i128) -> Option<i128> {
    let product = real.times(Real::integer(most));
    let number = product
        .to_integer(RoundingDirection::NearestEven)
        .filter(|_| product.encode(Type::F32, RoundingDirection::TowardZero).1);
    number.map(|number| number.clamp(least, most))
}
