//! The float functions of shading languages, as briefly as Vulkan's precision rules allow.

use crate::{Alu, Builder, Type, Value};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

/// `acos(x) / sqrt(1 - x)` from 0 to 1, lowest power first. The angle is within 7e-5.
const ARC_COSINE: [f64; 4] = [1.570_728_8, -0.212_114_4, 0.074_261_0, -0.018_729_3];

/// `asin(x) / x` in powers of x squared: the start of its series.
const SMALL_ARC_SINE: [f64; 3] = [1.0, 1.0 / 6.0, 3.0 / 40.0];

/// Below this, the series has the smaller relative error.
const SMALL_SINE: f64 = 0.35;

/// `atan(x) / x` from 0 to 1, in powers of x squared. The angle is within 1.2e-5.
const ARC_TANGENT: [f64; 5] = [0.999_866_0, -0.330_299_5, 0.180_141_0, -0.085_133_0, 0.020_835_1];

/// From here on `tanh` is 1, and the power that it is made from would soon overflow.
const TANH_SATURATION: f64 = 10.0;

/// The first power of two that a half float cannot hold.
const HALF_OVERFLOW: f32 = 65536.0;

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

/// Computes a half float's function with floats: its own steps would lose too much.
fn widened<const N: usize>(
    b: &mut Builder,
    operands: [Value; N],
    f: impl FnOnce(&mut Builder, [Value; N]) -> Value,
) -> Value {
    if b.ty(operands[0]) != Type::F16 {
        return f(b, operands);
    }
    let operands = operands.map(|operand| b.convert(Alu::FConvert, Type::F32, operand));
    let result = f(b, operands);
    b.convert(Alu::FConvert, Type::F16, result)
}

/// A transcendental function.
pub fn transcendental(b: &mut Builder, function: Transcendental, x: Value) -> Value {
    use Transcendental::*;
    widened(b, [x], |b, [x]| match function {
        // The hardware takes angles in whole turns.
        Sin => scaled(b, Alu::FSin, x, 1.0 / TAU),
        Cos => scaled(b, Alu::FCos, x, 1.0 / TAU),
        Tan => {
            let [sine, cosine] = [Alu::FSin, Alu::FCos].map(|alu| scaled(b, alu, x, 1.0 / TAU));
            b.fdiv(sine, cosine)
        }
        Asin => arc_sine(b, x),
        Acos => {
            let angle = arc_cosine_of_magnitude(b, x);
            let is_negative = b.with_number(Alu::FLt, x, 0.0);
            mirror_if(b, is_negative, PI, angle)
        }
        Atan => {
            let [magnitude, one] = [b.fabs(x), b.like(x, 1.0)];
            let ratio = lesser_over_greater(b, magnitude, one);
            let angle = first_quadrant_angle(b, ratio, magnitude, one);
            copy_sign(b, angle, x)
        }
        Sinh | Cosh => {
            let [up, down] = [LOG2_E, -LOG2_E].map(|factor| scaled(b, Alu::FExp2, x, factor));
            let twice = if function == Sinh { b.fsub(up, down) } else { b.fadd(up, down) };
            b.with_number(Alu::FMul, twice, 0.5)
        }
        Tanh => {
            let bounded = b.with_number(Alu::FMin, x, TANH_SATURATION);
            let power = scaled(b, Alu::FExp2, bounded, 2.0 * LOG2_E);
            let [below, above] = [-1.0, 1.0].map(|term| b.with_number(Alu::FAdd, power, term));
            b.fdiv(below, above)
        }
        Asinh => {
            let magnitude = b.fabs(x);
            let area = hyperbolic_area(b, magnitude, 1.0);
            copy_sign(b, area, x)
        }
        Acosh => hyperbolic_area(b, x, -1.0),
        Atanh => {
            let one = b.like(x, 1.0);
            let (above, below) = (b.fadd(one, x), b.fsub(one, x));
            let ratio = b.fdiv(above, below);
            logarithm(b, ratio, LN_2 / 2.0)
        }
        Exp => scaled(b, Alu::FExp2, x, LOG2_E),
        Log => logarithm(b, x, LN_2),
    })
}

fn scaled(b: &mut Builder, alu: Alu, x: Value, factor: f64) -> Value {
    let product = b.with_number(Alu::FMul, x, factor);
    b.alu(alu, &[product])
}

fn logarithm(b: &mut Builder, x: Value, factor: f64) -> Value {
    let binary = b.alu(Alu::FLog2, &[x]);
    b.with_number(Alu::FMul, binary, factor)
}

/// `log(x + sqrt(x * x + term))`
fn hyperbolic_area(b: &mut Builder, x: Value, term: f64) -> Value {
    let term = b.like(x, term);
    let square = b.multiply_add(x, x, term);
    let root = b.alu(Alu::FSqrt, &[square]);
    let sum = b.fadd(x, root);
    logarithm(b, sum, LN_2)
}

fn polynomial(b: &mut Builder, x: Value, coefficients: &[f64]) -> Value {
    // Horner's rule.
    let highest = b.like(x, coefficients[coefficients.len() - 1]);
    coefficients.iter().rev().skip(1).fold(highest, |sum, &coefficient| {
        let product = b.fmul(sum, x);
        b.with_number(Alu::FAdd, product, coefficient)
    })
}

fn odd_polynomial(b: &mut Builder, x: Value, coefficients: &[f64]) -> Value {
    let square = b.fmul(x, x);
    let even = polynomial(b, square, coefficients);
    b.fmul(even, x)
}

fn subtract_from(b: &mut Builder, number: f64, x: Value) -> Value {
    let negated = b.fneg(x);
    b.with_number(Alu::FAdd, negated, number)
}

fn mirror_if(b: &mut Builder, condition: Value, whole: f64, angle: Value) -> Value {
    let rest = subtract_from(b, whole, angle);
    b.select(condition, rest, angle)
}

fn arc_cosine_of_magnitude(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.fabs(x);
    let rest = subtract_from(b, 1.0, magnitude);
    let (root, factor) = (b.alu(Alu::FSqrt, &[rest]), polynomial(b, magnitude, &ARC_COSINE));
    b.fmul(root, factor)
}

fn arc_sine(b: &mut Builder, x: Value) -> Value {
    let complement = arc_cosine_of_magnitude(b, x);
    let angle = subtract_from(b, FRAC_PI_2, complement);
    let (large, small) = (copy_sign(b, angle, x), odd_polynomial(b, x, &SMALL_ARC_SINE));
    let magnitude = b.fabs(x);
    let is_small = b.with_number(Alu::FLt, magnitude, SMALL_SINE);
    b.select(is_small, small, large)
}

fn lesser_over_greater(b: &mut Builder, x: Value, y: Value) -> Value {
    let [lesser, greater] = [Alu::FMin, Alu::FMax].map(|alu| b.alu(alu, &[x, y]));
    b.fdiv(lesser, greater)
}

fn first_quadrant_angle(b: &mut Builder, ratio: Value, y: Value, x: Value) -> Value {
    let angle = odd_polynomial(b, ratio, &ARC_TANGENT);
    let is_steep = b.flt(x, y);
    mirror_if(b, is_steep, FRAC_PI_2, angle)
}

/// The angle of the point (x, y), from -pi to pi.
pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    widened(b, [y, x], |b, [y, x]| {
        let [height, width, one] = [b.fabs(y), b.fabs(x), b.like(x, 1.0)];
        // Two zeros or two infinities would give NaN.
        let (is_diagonal, ratio) = (b.equal(height, width), lesser_over_greater(b, height, width));
        let ratio = b.select(is_diagonal, one, ratio);
        let angle = first_quadrant_angle(b, ratio, height, width);
        let is_left = b.with_number(Alu::FLt, x, 0.0);
        let angle = mirror_if(b, is_left, PI, angle);
        copy_sign(b, angle, y)
    })
}

/// `x` to the power `y`, for `x` from zero up. Anything to the power 0 is 1: games rely on that for `pow(0, 0)`.
pub fn pow(b: &mut Builder, x: Value, y: Value) -> Value {
    widened(b, [x, y], |b, [x, y]| {
        let logarithm = b.alu(Alu::FLog2, &[x]);
        let exponent = b.alu(Alu::FMulZ, &[logarithm, y]);
        b.alu(Alu::FExp2, &[exponent])
    })
}

/// One `f32` with the sign of another.
pub fn copy_sign(b: &mut Builder, magnitude: Value, sign: Value) -> Value {
    // All bits but the sign come from the magnitude.
    let operands = [b.i32(u32::MAX >> 1), b.bitcast(Type::I32, magnitude), b.bitcast(Type::I32, sign)];
    let bits = b.alu(Alu::Bfi, &operands);
    b.bitcast(Type::F32, bits)
}

/// `x - y * round(x / y)`, where `round` is `FFloor` or `FTrunc`.
pub fn float_remainder(b: &mut Builder, round: Alu, x: Value, y: Value) -> Value {
    let quotient = b.fdiv(x, y);
    let whole = b.alu(round, &[quotient]);
    let multiple = b.fmul(y, whole);
    b.fsub(x, multiple)
}

/// `x` between two bounds, by a maximum and a minimum of one kind.
pub fn clamp(b: &mut Builder, [max, min]: [Alu; 2], x: Value, low: Value, high: Value) -> Value {
    let raised = b.alu(max, &[x, low]);
    b.alu(min, &[raised, high])
}

/// The blend from `x`, at weight 0, to `y`, at weight 1.
pub fn mix(b: &mut Builder, x: Value, y: Value, weight: Value) -> Value {
    let ty = b.ty(weight);
    // Shaders blend by 0 or 1 to choose, and count on a NaN in the other side going unseen.
    if ty.is_float()
        && !b.is_precise()
        && !b.float_controls().must_flush(ty)
        && let Some([condition, if_true, if_false]) = b.function().matches(weight, Alu::Select)
    {
        let [zero, one] = [0.0, 1.0].map(|number| b.number(ty, number));
        if [if_true, if_false] == [one, zero] {
            return b.select(condition, y, x);
        } else if [if_true, if_false] == [zero, one] {
            return b.select(condition, x, y);
        }
    }
    let is_choice = ty.is_float()
        && b.function().op(weight) == crate::Op::Alu(Alu::Select)
        && b.function().operands(weight)[1..].iter().all(|&side| b.as_constant(side).is_some());
    // The long form is exact at both ends, and no longer if the weight folds.
    if b.is_precise() || is_choice || b.as_constant(weight).is_some() {
        let rest = subtract_from(b, 1.0, weight);
        let first = b.fmul(x, rest);
        return b.multiply_add(y, weight, first);
    }
    let span = b.fsub(y, x);
    b.multiply_add(span, weight, x)
}

/// 0 below the edge, else 1.
pub fn step(b: &mut Builder, edge: Value, x: Value) -> Value {
    let is_below = b.flt(x, edge);
    let is_past = b.not(is_below);
    b.bool_to_number(b.ty(x), is_past)
}

/// The Hermite curve from 0 at `low` to 1 at `high`.
pub fn smooth_step(b: &mut Builder, low: Value, high: Value, x: Value) -> Value {
    let (distance, span) = (b.fsub(x, low), b.fsub(high, low));
    let ratio = b.fdiv(distance, span);
    let t = b.alu(Alu::FSat, &[ratio]);
    let (square, slope) = (b.fmul(t, t), polynomial(b, t, &[3.0, -2.0]));
    b.fmul(square, slope)
}

/// `x * y + z`, as one operation where that is demanded or free.
pub fn fma(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    if b.is_precise() || b.ty(x) == Type::F64 { b.alu(Alu::FFma, &[x, y, z]) } else { b.multiply_add(x, y, z) }
}

/// The fraction and the whole part, both with the sign of `x`.
pub fn split_fraction(b: &mut Builder, x: Value) -> [Value; 2] {
    let whole = b.alu(Alu::FTrunc, &[x]);
    let fraction = b.fsub(x, whole);
    if !b.is_precise() {
        return [fraction, whole];
    }
    // The difference would be NaN for an infinity, and lose the sign of a zero.
    let bits = Type::int(b.ty(x).bits()).unwrap_or(Type::I32);
    let operands = [b.bitcast(bits, x), b.constant(bits, bits.mask() ^ bits.mask() >> 1)];
    let sign = b.alu(Alu::And, &operands);
    let (zero, is_whole) = (b.bitcast(b.ty(x), sign), b.equal(x, whole));
    [b.select(is_whole, zero, fraction), whole]
}

/// The nearest `f32` that a half float holds as a normal number, a zero or an infinity.
pub fn quantize_to_half(b: &mut Builder, x: Value) -> Value {
    let half = b.convert(Alu::FConvert, Type::F16, x);
    let mut rounded = b.convert(Alu::FConvert, Type::F32, half);
    let (magnitude, zero) = (b.fabs(x), b.f32(0.0));
    // Rounding toward zero never gives an infinity.
    if b.float_controls().rounds_to_zero(Type::F16) {
        let [limit, infinity] = [HALF_OVERFLOW, f32::INFINITY].map(|number| b.f32(number));
        let (overflows, infinity) = (b.alu(Alu::FLe, &[limit, magnitude]), copy_sign(b, infinity, x));
        rounded = b.select(overflows, infinity, rounded);
    }
    let is_tiny = b.with_number(Alu::FLt, magnitude, half::f16::MIN_POSITIVE.into());
    let zero = copy_sign(b, zero, x);
    b.select(is_tiny, zero, rounded)
}
