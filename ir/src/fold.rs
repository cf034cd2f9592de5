//! Evaluates arithmetic on constants, with the result that the hardware would give.

use crate::{Alu, FloatControls, Type};
use half::f16;

/// Where the exponent of an `f64` lies, and what it holds for a number from 0.5 to below 1.
const EXPONENT_SHIFT: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_MASK: u64 = 0x7FF;
const EXPONENT_OF_HALF: u64 = 1022;

/// Two to a power below this, or above its negative, is a normal `f64`.
const MAX_POWER: i32 = 1000;

/// The integer of type `ty` in `bits`, sign-extended.
#[inline]
pub fn signed(ty: Type, bits: u64) -> i64 {
    let spare = 64 - ty.bits().max(1);
    (bits << spare) as i64 >> spare
}

/// The float of type `ty` in `bits`.
#[inline]
pub fn float(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).into(),
        Type::F16 => f16::from_bits(bits as u16).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of `number` as a `ty`: rounded to a float, or truncated to an integer or a bool.
#[inline]
pub fn number_bits(ty: Type, number: f64) -> u64 {
    match ty {
        Type::F32 => (number as f32).to_bits().into(),
        Type::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        Type::F64 => number.to_bits(),
        _ => number as i64 as u64 & ty.mask(),
    }
}

/// Narrows so that a second, narrower rounding gives what one rounding would.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || !nearest.is_finite() {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs())) | 1)
}

fn is_denormal(ty: Type, bits: u64) -> bool {
    let fraction_bits = match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        Type::F64 => 52,
        _ => return false,
    };
    (1..1 << fraction_bits).contains(&(bits & ty.mask() >> 1))
}

/// The result of type `ty` of `alu` on `bits`, whose first has type `from`.
///
/// Gives `None` where the result depends on more than is known here: division by zero, denormals, directed rounding.
pub fn evaluate(alu: Alu, ty: Type, from: Type, bits: [u64; 3], controls: FloatControls) -> Option<u64> {
    let [a, b, c] = bits;
    let sign = ty.mask() ^ ty.mask() >> 1;
    let result = match alu {
        Alu::Select => [c, b][usize::from(a != 0)],
        Alu::Bitcast => a,
        Alu::FNeg => a ^ sign,
        Alu::FAbs => a & !sign,
        _ if ty.is_float() || from.is_float() => {
            let floats = if alu == Alu::FLdexp { 1 } else { alu.arity() };
            if bits[..floats].iter().any(|&operand| is_denormal(from, operand)) || controls.rounds_to_zero(ty) {
                return None;
            }
            evaluate_float(alu, ty, from, bits).filter(|&result| !is_denormal(ty, result))?
        }
        _ => evaluate_int(alu, from, bits)?,
    };
    Some(result & ty.mask())
}

fn evaluate_int(alu: Alu, ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    use Alu::*;
    let (x, y, width) = (signed(ty, a), signed(ty, b), ty.bits());
    let count = b as u32 & (width - 1);
    let highest_one = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match alu {
        UDiv | SDiv | URem | SRem | SMod if b == 0 => return None,
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        SMulHi => ((i128::from(x) * i128::from(y)) >> width) as u64,
        UDiv => a / b,
        SDiv => x.wrapping_div(y) as u64,
        URem => a % b,
        SRem => x.wrapping_rem(y) as u64,
        SMod => {
            let remainder = x.wrapping_rem(y);
            (if remainder != 0 && (remainder < 0) != (y < 0) { remainder + y } else { remainder }) as u64
        }
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => x.min(y) as u64,
        SMax => x.max(y) as u64,
        IAbs => x.unsigned_abs(),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl => a << count,
        LShr => a >> count,
        AShr => (x >> count) as u64,
        UBfe => a >> count & ((1 << (c & 31)) - 1),
        SBfe if c & 31 == 0 => 0,
        SBfe => (x >> count << (64 - (c & 31)) >> (64 - (c & 31))) as u64,
        Bfi => a & b | !a & c,
        BitCount => a.count_ones().into(),
        BitReverse => a.reverse_bits() >> (64 - width),
        // A number and its negative share only the lowest one.
        FindLsb => highest_one(a & a.wrapping_neg()),
        FindUMsb => highest_one(a),
        // A negative number is complemented first.
        FindSMsb => highest_one((x ^ x >> 63) as u64),
        IEq => (a == b).into(),
        ULt => (a < b).into(),
        SLt => (x < y).into(),
        ZExt | Low => a,
        SExt => x as u64,
        Pack => a | b << 32,
        High => a >> 32,
        _ => return None,
    })
}

/// The bits that leave the other operand of `alu` as it is.
pub fn identity(alu: Alu, ty: Type) -> u64 {
    match alu {
        Alu::IMul => 1,
        Alu::UMin | Alu::And => ty.mask(),
        Alu::SMin => ty.mask() >> 1,
        Alu::SMax => ty.mask() ^ ty.mask() >> 1,
        Alu::FMul => number_bits(ty, 1.0),
        Alu::FMin => number_bits(ty, f64::INFINITY),
        Alu::FMax => number_bits(ty, f64::NEG_INFINITY),
        _ => 0,
    }
}

fn evaluate_float(alu: Alu, ty: Type, from: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    use Alu::*;
    use std::f64::consts::TAU;
    let (x, y, z) = (float(from, a), float(from, b), float(from, c));
    let is_ordinary = x.is_finite() && x != 0.0;
    let exponent =
        if is_ordinary { (x.to_bits() >> EXPONENT_SHIFT & EXPONENT_MASK) as i32 - EXPONENT_OF_HALF as i32 } else { 0 };
    let range = 2f64.powi(ty.bits() as i32);
    let number = match alu {
        FEq => return Some((x == y).into()),
        FLt => return Some((x < y).into()),
        FLe => return Some((x <= y).into()),
        FLtGt => return Some(x.partial_cmp(&y).is_some_and(|order| order.is_ne()).into()),
        FOrdered => return Some(x.partial_cmp(&y).is_some().into()),
        FToU => return (x > -1.0 && x < range).then_some(x as u64),
        FToS => return (x >= -range / 2.0 && x < range / 2.0).then_some(x as i64 as u64),
        FExponent => return Some(exponent as u64),
        // A 64-bit integer must not be rounded twice.
        UToF if ty == Type::F32 => (a as f32).into(),
        SToF if ty == Type::F32 => (signed(from, a) as f32).into(),
        UToF => a as f64,
        SToF => signed(from, a) as f64,
        FConvert => x,
        FAdd => x + y,
        FMulZ if x == 0.0 || y == 0.0 => 0.0,
        FMul | FMulZ => x * y,
        FFma if ty == Type::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        FFma => x.mul_add(y, z),
        FDiv if ty == Type::F64 => x / y,
        // Of two zeros, the minimum is the negative one.
        FMin | FMax if x == y => float(ty, if alu == FMin { a | b } else { a & b }),
        FMin => x.min(y),
        FMax => x.max(y),
        FSat if x > 0.0 => x.min(1.0),
        FSat => 0.0,
        FSign if x.is_nan() => return None,
        FSign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
        FFloor => x.floor(),
        FCeil => x.ceil(),
        FTrunc => x.trunc(),
        FRound => x.round_ties_even(),
        // A tiny negative number would give 1, so the result is held to the float just below.
        FFract if x.is_finite() => (x - x.floor()).min(float(ty, number_bits(ty, 1.0) - 1)),
        FRcp => x.recip(),
        FRsq => x.sqrt().recip(),
        FSqrt => x.sqrt(),
        FExp2 => x.exp2(),
        FLog2 => x.log2(),
        FSin => (x.fract() * TAU).sin(),
        FCos => (x.fract() * TAU).cos(),
        FLdexp if (-MAX_POWER..MAX_POWER).contains(&(b as i32)) => x * 2f64.powi(b as i32),
        FMantissa if is_ordinary => {
            f64::from_bits(x.to_bits() & !(EXPONENT_MASK << EXPONENT_SHIFT) | EXPONENT_OF_HALF << EXPONENT_SHIFT)
        }
        FMantissa => x,
        _ => return None,
    };
    // A NaN's sign and payload differ between hosts.
    Some(number_bits(ty, if number.is_nan() { f64::NAN } else { number }))
}
