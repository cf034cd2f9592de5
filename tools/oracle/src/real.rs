//! Floating point from first principles: exact numbers in integers, and one function that rounds them.

use gcnc_ir::Type;
use std::cmp::Ordering;

/// The shape of an IEEE 754 binary float.
#[derive(Clone, Copy, Debug)]
pub struct FloatFormat {
    pub fraction_bits: i32,
    pub bias: i32,
}

impl FloatFormat {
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
pub enum RoundingDirection {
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
fn divide_rounding(significand: u128, count: i32, negative: bool, rounding: RoundingDirection) -> (u128, bool) {
    if count <= 0 {
        return (significand << -count, true);
    }
    let (whole, rest) =
        if count < 128 { (significand >> count, significand & ((1 << count) - 1)) } else { (0, significand) };
    let against_half = if count <= 128 { rest.cmp(&(1 << (count - 1))) } else { Ordering::Less };
    let goes_outward = match rounding {
        RoundingDirection::NearestEven => against_half.is_gt() || against_half.is_eq() && whole % 2 == 1,
        RoundingDirection::TowardZero => false,
        RoundingDirection::Down => rest != 0 && negative,
        RoundingDirection::Up => rest != 0 && !negative,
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
        let format = FloatFormat::of(ty);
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
    pub fn encode(self, ty: Type, rounding: RoundingDirection) -> (u64, bool) {
        let format = FloatFormat::of(ty);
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
            return (sign | (format.infinity() - u64::from(rounding == RoundingDirection::TowardZero)), false);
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
        self.order().is_some_and(|order| order <= 1 - FloatFormat::of(ty).bias)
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
        let (units, is_exact) = divide_rounding(significand, unit - exponent, negative, RoundingDirection::TowardZero);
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
    pub fn whole(self, rounding: RoundingDirection) -> Self {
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
    pub fn to_integer(self, rounding: RoundingDirection) -> Option<i128> {
        (self.is_finite() && self.order() < Some(100)).then(|| self.whole(rounding).in_units(0))
    }

    pub fn from_host(number: f64) -> Self {
        Self::decode(Type::F64, number.to_bits())
    }

    pub fn to_host(self) -> f64 {
        f64::from_bits(self.encode(Type::F64, RoundingDirection::NearestEven).0)
    }
}
