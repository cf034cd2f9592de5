//! Floating point from first principles: exact numbers in integers, and one function that rounds them.

use gcnc_ir::Type;
use std::cmp::Ordering;

/// The shape of an IEEE 754 binary float.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub fraction_bits: i32,
    pub bias: i32,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        let (fraction_bits, bias) = match ty {
            Type::F16 => (10, 15),
            Type::F32 => (23, 127),
            _ => (52, 1023),
        };
        Self { fraction_bits, bias }
    }

    /// The exponent of a denormal's lowest bit.
    fn least_exponent(self) -> i32 {
        1 - self.bias - self.fraction_bits
    }

    fn infinity(self) -> u64 {
        (2 * self.bias as u64 + 1) << self.fraction_bits
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
}

/// A float's value, or the exact result of arithmetic on floats.
#[derive(Clone, Copy, Debug)]
pub enum Real {
    Nan,
    /// Whether it is negative.
    Infinite(bool),
    /// `significand * 2^exponent`
    Finite {
        negative: bool,
        significand: u128,
        exponent: i32,
    },
}

use Real::{Finite, Infinite, Nan};

fn bit_length(number: u128) -> i32 {
    (u128::BITS - number.leading_zeros()) as i32
}

/// `significand / 2^count` as a whole number, and whether that is exact.
fn divide_rounding(significand: u128, count: i32, negative: bool, rounding: Rounding) -> (u128, bool) {
    if count <= 0 {
        return (significand << -count, true);
    }
    let (whole, rest) =
        if count < 128 { (significand >> count, significand & ((1 << count) - 1)) } else { (0, significand) };
    let against_half = if count <= 128 { rest.cmp(&(1 << (count - 1))) } else { Ordering::Less };
    let goes_outward = match rounding {
        Rounding::NearestEven => against_half.is_gt() || against_half.is_eq() && whole % 2 == 1,
        Rounding::TowardZero => false,
        Rounding::Down => rest != 0 && negative,
        Rounding::Up => rest != 0 && !negative,
    };
    (whole + u128::from(goes_outward), rest == 0)
}

impl Real {
    pub fn integer(number: i128) -> Self {
        Finite { negative: number < 0, significand: number.unsigned_abs(), exponent: 0 }
    }

    pub fn zero(negative: bool) -> Self {
        Finite { negative, significand: 0, exponent: 0 }
    }

    pub fn decode(ty: Type, bits: u64) -> Self {
        let format = Format::of(ty);
        let (negative, magnitude) = (bits >> (ty.bits() - 1) == 1, bits & ty.mask() >> 1);
        let field = (magnitude >> format.fraction_bits) as i32;
        let fraction = u128::from(magnitude) % (1 << format.fraction_bits);
        match magnitude.cmp(&format.infinity()) {
            Ordering::Greater => Nan,
            Ordering::Equal => Infinite(negative),
            Ordering::Less if field == 0 => {
                Finite { negative, significand: fraction, exponent: format.least_exponent() }
            }
            Ordering::Less => Finite {
                negative,
                significand: fraction + (1 << format.fraction_bits),
                exponent: format.least_exponent() + field - 1,
            },
        }
    }

    /// The bits of the rounded number, and whether it needed no rounding.
    pub fn encode(self, ty: Type, rounding: Rounding) -> (u64, bool) {
        let format = Format::of(ty);
        let sign = u64::from(self.is_negative()) << (ty.bits() - 1);
        let (negative, significand, exponent) = match self {
            Nan => return (format.infinity() | 1 << (format.fraction_bits - 1), true),
            Infinite(_) => return (sign | format.infinity(), true),
            Finite { significand: 0, .. } => return (sign, true),
            Finite { negative, significand, exponent } => (negative, significand, exponent),
        };
        let last_place = (exponent + bit_length(significand) - 1 - format.fraction_bits).max(format.least_exponent());
        let (rounded, is_exact) = divide_rounding(significand, last_place - exponent, negative, rounding);
        // The leading one, and a carry out of it, add to the exponent field.
        let magnitude = (((last_place - format.least_exponent()) as u128) << format.fraction_bits) + rounded;
        if magnitude >= format.infinity().into() {
            return (sign | (format.infinity() - u64::from(rounding == Rounding::TowardZero)), false);
        }
        (sign | magnitude as u64, is_exact)
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Nan)
    }

    pub fn is_finite(self) -> bool {
        matches!(self, Finite { .. })
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Finite { significand: 0, .. })
    }

    pub fn is_negative(self) -> bool {
        matches!(self, Infinite(true) | Finite { negative: true, .. })
    }

    /// The least `n` with a magnitude below `2^n`, of a finite number other than zero.
    pub fn order(self) -> Option<i32> {
        match self {
            Finite { significand: significand @ 1.., exponent, .. } => Some(exponent + bit_length(significand)),
            _ => None,
        }
    }

    /// Whether it lies between zero and the least normal number of this type.
    pub fn is_tiny(self, ty: Type) -> bool {
        self.order().is_some_and(|order| order <= 1 - Format::of(ty).bias)
    }

    pub fn negated(self) -> Self {
        match self {
            Nan => Nan,
            Infinite(negative) => Infinite(!negative),
            Finite { negative, significand, exponent } => Finite { negative: !negative, significand, exponent },
        }
    }

    /// Times `2^power`.
    pub fn scaled(self, power: i32) -> Self {
        match self {
            Finite { negative, significand, exponent } => Finite { negative, significand, exponent: exponent + power },
            other => other,
        }
    }

    /// The exact product of two floats.
    pub fn times(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Finite { significand: a, exponent: x, .. }, Finite { significand: b, exponent: y, .. }) => {
                Finite { negative, significand: a * b, exponent: x + y }
            }
            _ if self.is_zero() || other.is_zero() => Nan,
            _ => Infinite(negative),
        }
    }

    /// The sum of two floats or products. Bits too far down to be kept leave a last one, so it rounds as if exact.
    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Infinite(first), Infinite(second)) if first != second => Nan,
            (Infinite(negative), _) | (_, Infinite(negative)) => Infinite(negative),
            _ => {
                let Some(order) = self.order().max(other.order()) else {
                    return Self::zero(self.is_negative() && other.is_negative());
                };
                let unit = order - 125;
                Self::integer(self.in_units(unit) + other.in_units(unit)).scaled(unit)
            }
        }
    }

    fn in_units(self, unit: i32) -> i128 {
        let Finite { negative, significand: significand @ 1.., exponent } = self else { return 0 };
        let (units, is_exact) = divide_rounding(significand, unit - exponent, negative, Rounding::TowardZero);
        let units = (units | u128::from(!is_exact)) as i128;
        if negative { -units } else { units }
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other, self.plus(other.negated())) {
            (Infinite(first), Infinite(second), _) => Some(second.cmp(&first)),
            (.., Nan) => None,
            (.., difference) if difference.is_zero() => Some(Ordering::Equal),
            (.., difference) => Some(if difference.is_negative() { Ordering::Less } else { Ordering::Greater }),
        }
    }

    /// Rounded to a whole number, with its sign kept.
    pub fn whole(self, rounding: Rounding) -> Self {
        match self {
            Finite { negative, significand, exponent: exponent @ ..0 } => Finite {
                negative,
                significand: divide_rounding(significand, -exponent, negative, rounding).0,
                exponent: 0,
            },
            other => other,
        }
    }

    /// Rounded to an integer, unless it is beyond all that the IR has.
    pub fn to_integer(self, rounding: Rounding) -> Option<i128> {
        (self.is_finite() && self.order() < Some(100)).then(|| self.whole(rounding).in_units(0))
    }

    pub fn from_host(number: f64) -> Self {
        Self::decode(Type::F64, number.to_bits())
    }

    pub fn to_host(self) -> f64 {
        f64::from_bits(self.encode(Type::F64, Rounding::NearestEven).0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn agrees_with_the_host_processor() {
        let mut random = Random::new(1);
        let same = |ours: Real, ty: Type, host: f64| {
            let ours = Real::decode(ty, ours.encode(ty, Rounding::NearestEven).0).to_host();
            assert!(ours.to_bits() == host.to_bits() || ours.is_nan() && host.is_nan(), "{ours:e} is not {host:e}");
        };
        for _ in 0..50_000 {
            let near = random.bits();
            let mut operand = |ty: Type| match random.below(3) {
                0 => random.edge(ty),
                1 => random.bits() & ty.mask(),
                _ => (near ^ random.bits() >> random.below(64)) >> (64 - ty.bits()),
            };
            let [x, y, z] = [(); 3].map(|()| f64::from_bits(operand(Type::F64)));
            let [a, b, c] = [x, y, z].map(Real::from_host);
            same(a.plus(b), Type::F64, x + y);
            same(a.times(b), Type::F64, x * y);
            same(a.times(b).plus(c), Type::F64, x.mul_add(y, z));
            same(a.times(b).plus(Real::from_host(-x * y)), Type::F64, x.mul_add(y, -x * y));
            same(a.whole(Rounding::Down), Type::F64, x.floor());
            same(a.whole(Rounding::NearestEven), Type::F64, x.round_ties_even());
            same(a, Type::F32, (x as f32).into());
            assert_eq!(a.compare(b), x.partial_cmp(&y));

            let [x, y, z] = [(); 3].map(|()| f32::from_bits(operand(Type::F32) as u32));
            let [a, b, c] = [x, y, z].map(|number| Real::decode(Type::F32, number.to_bits().into()));
            same(a.times(b).plus(c), Type::F32, x.mul_add(y, z).into());
        }
    }
}
