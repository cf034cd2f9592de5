//! The float functions of shading languages, as briefly as Vulkan's precision rules allow.

use super::Builder;
use crate::{Alu, Type, Value};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

/// `acos(x) / sqrt(1 - x)` from 0 to 1, lowest power first. The angle is within 7e-5.
const ARC_COSINE: [f64; 4] = [1.570_728_8, -0.212_114_4, 0.074_261_0, -0.018_729_3];

/// `asin(x) / x` in powers of x squared: the start of its series.
const SMALL_ARC_SINE: [f64; 3] = [1.0, 1.0 / 6.0, 3.0 / 40.0];

/// Below this, the series has the smaller relative error.
const SMALL_SINE: f64 = 0.35;

/// `atan(x) / x` from 0 to 1, in powers of x squared. The angle is within 1.2e-5.
const ARC_TANGENT: [f64; 5] = [0.999_866_0, -0.330_299_5, 0.180_141_0, -0.085_133_0, 0.020_835_1];

/// A transcendental function of one `f16` or `f32`. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Transcendental {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Log,
}

impl Builder {
    /// Computes a half float's function with floats: its own steps would lose too much.
    fn widened<const N: usize>(
        &mut self,
        operands: [Value; N],
        f: impl FnOnce(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        if self.ty(operands[0]) != Type::F16 {
            return f(self, operands);
        }
        let operands = operands.map(|operand| self.convert(Alu::FConvert, Type::F32, operand));
        let result = f(self, operands);
        self.convert(Alu::FConvert, Type::F16, result)
    }

    /// A transcendental function.
    pub fn transcendental(&mut self, function: Transcendental, x: Value) -> Value {
        use Transcendental::*;
        self.widened([x], |b, [x]| match function {
            Sin => b.scaled(Alu::FSin, x, 1.0 / TAU),
            Cos => b.scaled(Alu::FCos, x, 1.0 / TAU),
            Tan => {
                let [sine, cosine] = [Alu::FSin, Alu::FCos].map(|alu| b.scaled(alu, x, 1.0 / TAU));
                b.fdiv(sine, cosine)
            }
            Asin => b.arc_sine(x),
            Acos => {
                let angle = b.arc_cosine_of_magnitude(x);
                let is_negative = b.with_number(Alu::FLt, x, 0.0);
                b.mirror_if(is_negative, PI, angle)
            }
            Atan => {
                let [magnitude, one] = [b.fabs(x), b.like(x, 1.0)];
                let ratio = b.lesser_over_greater(magnitude, one);
                let angle = b.first_quadrant_angle(ratio, magnitude, one);
                b.copy_sign(angle, x)
            }
            Sinh | Cosh => {
                let [up, down] = [LOG2_E, -LOG2_E].map(|factor| b.scaled(Alu::FExp2, x, factor));
                let twice = if function == Sinh { b.fsub(up, down) } else { b.fadd(up, down) };
                b.with_number(Alu::FMul, twice, 0.5)
            }
            Tanh => {
                // From 10 on the result is 1, and the power would soon overflow.
                let bounded = b.with_number(Alu::FMin, x, 10.0);
                let power = b.scaled(Alu::FExp2, bounded, 2.0 * LOG2_E);
                let [below, above] = [-1.0, 1.0].map(|term| b.with_number(Alu::FAdd, power, term));
                b.fdiv(below, above)
            }
            Asinh => {
                let magnitude = b.fabs(x);
                let area = b.hyperbolic_area(magnitude, 1.0);
                b.copy_sign(area, x)
            }
            Acosh => b.hyperbolic_area(x, -1.0),
            Atanh => {
                let one = b.like(x, 1.0);
                let (above, below) = (b.fadd(one, x), b.fsub(one, x));
                let ratio = b.fdiv(above, below);
                b.logarithm(ratio, LN_2 / 2.0)
            }
            Exp => b.scaled(Alu::FExp2, x, LOG2_E),
            Log => b.logarithm(x, LN_2),
        })
    }

    fn scaled(&mut self, alu: Alu, x: Value, factor: f64) -> Value {
        let product = self.with_number(Alu::FMul, x, factor);
        self.alu(alu, &[product])
    }

    fn logarithm(&mut self, x: Value, factor: f64) -> Value {
        let binary = self.alu(Alu::FLog2, &[x]);
        self.with_number(Alu::FMul, binary, factor)
    }

    /// `log(x + sqrt(x * x + term))`
    fn hyperbolic_area(&mut self, x: Value, term: f64) -> Value {
        let term = self.like(x, term);
        let square = self.multiply_add(x, x, term);
        let root = self.alu(Alu::FSqrt, &[square]);
        let sum = self.fadd(x, root);
        self.logarithm(sum, LN_2)
    }

    fn polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let highest = self.like(x, coefficients[coefficients.len() - 1]);
        coefficients.iter().rev().skip(1).fold(highest, |sum, &coefficient| {
            let product = self.fmul(sum, x);
            self.with_number(Alu::FAdd, product, coefficient)
        })
    }

    fn odd_polynomial(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let square = self.fmul(x, x);
        let even = self.polynomial(square, coefficients);
        self.fmul(even, x)
    }

    fn subtract_from(&mut self, number: f64, x: Value) -> Value {
        let negated = self.fneg(x);
        self.with_number(Alu::FAdd, negated, number)
    }

    fn mirror_if(&mut self, condition: Value, whole: f64, angle: Value) -> Value {
        let rest = self.subtract_from(whole, angle);
        self.select(condition, rest, angle)
    }

    fn arc_cosine_of_magnitude(&mut self, x: Value) -> Value {
        let magnitude = self.fabs(x);
        let rest = self.subtract_from(1.0, magnitude);
        let (root, factor) = (self.alu(Alu::FSqrt, &[rest]), self.polynomial(magnitude, &ARC_COSINE));
        self.fmul(root, factor)
    }

    fn arc_sine(&mut self, x: Value) -> Value {
        let complement = self.arc_cosine_of_magnitude(x);
        let angle = self.subtract_from(FRAC_PI_2, complement);
        let (large, small) = (self.copy_sign(angle, x), self.odd_polynomial(x, &SMALL_ARC_SINE));
        let magnitude = self.fabs(x);
        let is_small = self.with_number(Alu::FLt, magnitude, SMALL_SINE);
        self.select(is_small, small, large)
    }

    fn lesser_over_greater(&mut self, x: Value, y: Value) -> Value {
        let [lesser, greater] = [Alu::FMin, Alu::FMax].map(|alu| self.alu(alu, &[x, y]));
        self.fdiv(lesser, greater)
    }

    fn first_quadrant_angle(&mut self, ratio: Value, y: Value, x: Value) -> Value {
        let angle = self.odd_polynomial(ratio, &ARC_TANGENT);
        let is_steep = self.flt(x, y);
        self.mirror_if(is_steep, FRAC_PI_2, angle)
    }

    /// The angle of the point (x, y), from -pi to pi.
    pub fn atan2(&mut self, y: Value, x: Value) -> Value {
        self.widened([y, x], |b, [y, x]| {
            let [height, width, one] = [b.fabs(y), b.fabs(x), b.like(x, 1.0)];
            // Two zeros or two infinities would give NaN.
            let (is_diagonal, ratio) = (b.equal(height, width), b.lesser_over_greater(height, width));
            let ratio = b.select(is_diagonal, one, ratio);
            let angle = b.first_quadrant_angle(ratio, height, width);
            let is_left = b.with_number(Alu::FLt, x, 0.0);
            let angle = b.mirror_if(is_left, PI, angle);
            b.copy_sign(angle, y)
        })
    }

    /// `x` to the power `y`, for `x` from zero up. Anything to the power 0 is 1: games rely on that for `pow(0, 0)`.
    pub fn pow(&mut self, x: Value, y: Value) -> Value {
        self.widened([x, y], |b, [x, y]| {
            let logarithm = b.alu(Alu::FLog2, &[x]);
            let exponent = b.alu(Alu::FMulZ, &[logarithm, y]);
            b.alu(Alu::FExp2, &[exponent])
        })
    }

    /// One `f32` with the sign of another.
    pub fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Value {
        let operands = [self.i32(u32::MAX >> 1), self.bitcast(Type::I32, magnitude), self.bitcast(Type::I32, sign)];
        let bits = self.alu(Alu::Bfi, &operands);
        self.bitcast(Type::F32, bits)
    }

    /// `x - y * round(x / y)`, where `round` is `FFloor` or `FTrunc`.
    pub fn float_remainder(&mut self, round: Alu, x: Value, y: Value) -> Value {
        let quotient = self.fdiv(x, y);
        let whole = self.alu(round, &[quotient]);
        let multiple = self.fmul(y, whole);
        self.fsub(x, multiple)
    }

    /// `x` between two bounds, by a maximum and a minimum of one kind.
    pub fn clamp(&mut self, [max, min]: [Alu; 2], x: Value, low: Value, high: Value) -> Value {
        let raised = self.alu(max, &[x, low]);
        self.alu(min, &[raised, high])
    }

    /// The blend from `x`, at weight 0, to `y`, at weight 1.
    pub fn mix(&mut self, x: Value, y: Value, weight: Value) -> Value {
        let ty = self.ty(weight);
        // Shaders blend by 0 or 1 to choose, and count on a NaN in the other side going unseen.
        if ty.is_float()
            && !self.precise
            && !self.controls.must_flush(ty)
            && let Some([condition, if_true, if_false]) = self.func.matches(weight, Alu::Select)
        {
            let [zero, one] = [0.0, 1.0].map(|number| self.number(ty, number));
            if [if_true, if_false] == [one, zero] {
                return self.select(condition, y, x);
            } else if [if_true, if_false] == [zero, one] {
                return self.select(condition, x, y);
            }
        }
        let is_choice = ty.is_float()
            && self.func.op(weight) == crate::Op::Alu(Alu::Select)
            && self.func.operands(weight)[1..].iter().all(|&side| self.as_constant(side).is_some());
        // The long form is exact at both ends, and no longer if the weight folds.
        if self.precise || is_choice || self.as_constant(weight).is_some() {
            let rest = self.subtract_from(1.0, weight);
            let first = self.fmul(x, rest);
            return self.multiply_add(y, weight, first);
        }
        let span = self.fsub(y, x);
        self.multiply_add(span, weight, x)
    }

    /// 0 below the edge, else 1.
    pub fn step(&mut self, edge: Value, x: Value) -> Value {
        let is_below = self.flt(x, edge);
        let is_past = self.not(is_below);
        self.bool_to_number(self.ty(x), is_past)
    }

    /// The Hermite curve from 0 at `low` to 1 at `high`.
    pub fn smooth_step(&mut self, low: Value, high: Value, x: Value) -> Value {
        let (distance, span) = (self.fsub(x, low), self.fsub(high, low));
        let ratio = self.fdiv(distance, span);
        let t = self.alu(Alu::FSat, &[ratio]);
        let (square, slope) = (self.fmul(t, t), self.polynomial(t, &[3.0, -2.0]));
        self.fmul(square, slope)
    }

    /// `x * y + z`, as one operation where that is demanded or free.
    pub fn fma(&mut self, x: Value, y: Value, z: Value) -> Value {
        if self.precise || self.ty(x) == Type::F64 {
            self.alu(Alu::FFma, &[x, y, z])
        } else {
            self.multiply_add(x, y, z)
        }
    }

    /// The fraction and the whole part, both with the sign of `x`.
    pub fn split_fraction(&mut self, x: Value) -> [Value; 2] {
        let whole = self.alu(Alu::FTrunc, &[x]);
        let fraction = self.fsub(x, whole);
        if !self.precise {
            return [fraction, whole];
        }
        // The difference would be NaN for an infinity, and lose the sign of a zero.
        let bits = Type::int(self.ty(x).bits()).unwrap_or(Type::I32);
        let operands = [self.bitcast(bits, x), self.constant(bits, bits.mask() ^ bits.mask() >> 1)];
        let sign = self.alu(Alu::And, &operands);
        let (zero, is_whole) = (self.bitcast(self.ty(x), sign), self.equal(x, whole));
        [self.select(is_whole, zero, fraction), whole]
    }

    /// The nearest `f32` that a half float holds as a normal number, a zero or an infinity.
    pub fn quantize_to_half(&mut self, x: Value) -> Value {
        let half = self.convert(Alu::FConvert, Type::F16, x);
        let mut rounded = self.convert(Alu::FConvert, Type::F32, half);
        let (magnitude, zero) = (self.fabs(x), self.f32(0.0));
        // Rounding toward zero never gives an infinity.
        if self.controls.rounds_to_zero(Type::F16) {
            let [limit, infinity] = [65536.0, f32::INFINITY].map(|number| self.f32(number));
            let (overflows, infinity) = (self.alu(Alu::FLe, &[limit, magnitude]), self.copy_sign(infinity, x));
            rounded = self.select(overflows, infinity, rounded);
        }
        let is_tiny = self.with_number(Alu::FLt, magnitude, half::f16::MIN_POSITIVE.into());
        let zero = self.copy_sign(zero, x);
        self.select(is_tiny, zero, rounded)
    }
}
