//! Floats of each width, and arithmetic that rounds once, in any direction.

use super::Lane;
use gcnc_machine::isa::Class;
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// f16, f32 or f64.
pub(crate) trait Float: Lane + PartialOrd + std::ops::Neg<Output = Self> {
    const CLASS: Class;
    const FRACTION_BITS: u32;
    /// The exponent of the largest finite values, which is also the bias.
    const MAX_EXPONENT: i32;
    const INFINITY_BITS: u64 = (2 * Self::MAX_EXPONENT as u64 + 1) << Self::FRACTION_BITS;
    const SIGN_BIT: u64 = Self::INFINITY_BITS + (1 << Self::FRACTION_BITS);
    const QUIET_BIT: u64 = 1 << (Self::FRACTION_BITS - 1);

    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
    fn wide(self) -> f64;
    /// Rounds to the nearest even.
    fn nearest(value: f64) -> Self;

    #[inline]
    fn magnitude(self) -> u64 {
        self.raw() & (Self::SIGN_BIT - 1)
    }

    #[inline]
    fn has_sign(self) -> bool {
        self.raw() & Self::SIGN_BIT != 0
    }

    #[inline]
    fn is_not_a_number(self) -> bool {
        self.magnitude() > Self::INFINITY_BITS
    }

    #[inline]
    fn is_signalling(self) -> bool {
        self.is_not_a_number() && self.raw() & Self::QUIET_BIT == 0
    }

    #[inline]
    fn quiet(self) -> Self {
        Self::from_raw(self.raw() | Self::QUIET_BIT)
    }

    /// The exponent's field.
    fn biased_exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    fn is_denormal(self) -> bool {
        self.biased_exponent() == 0 && self.magnitude() != 0
    }

    /// Zero, with the same sign, in place of a denormal.
    #[inline]
    fn flushed(self) -> Self {
        if self.biased_exponent() == 0 { Self::from_raw(self.raw() & Self::SIGN_BIT) } else { self }
    }
}

impl Float for f16 {
    const CLASS: Class = Class::F16;
    const FRACTION_BITS: u32 = 10;
    const MAX_EXPONENT: i32 = 15;

    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits as u16)
    }

    fn raw(self) -> u64 {
        self.to_bits().into()
    }

    fn wide(self) -> f64 {
        self.to_f64()
    }

    fn nearest(value: f64) -> Self {
        // The library's conversion ignores the low half of an f64.
        if value.is_finite() { Exact::of(value).round(Rounding::NearestEven) } else { Self::from_f64(value) }
    }
}

impl Float for f32 {
    const CLASS: Class = Class::F32;
    const FRACTION_BITS: u32 = 23;
    const MAX_EXPONENT: i32 = 127;

    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    fn raw(self) -> u64 {
        self.to_bits().into()
    }

    fn wide(self) -> f64 {
        self.into()
    }

    fn nearest(value: f64) -> Self {
        value as f32
    }

    // In 32 bits, so that loops over lanes vectorise well.
    #[inline]
    fn flushed(self) -> Self {
        let is_tiny = self.to_bits() & Self::INFINITY.to_bits() == 0;
        Self::from_bits(self.to_bits() & !(u32::from(is_tiny).wrapping_neg() >> 1))
    }
}

impl Float for f64 {
    const CLASS: Class = Class::F64;
    const FRACTION_BITS: u32 = 52;
    const MAX_EXPONENT: i32 = 1023;

    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    fn raw(self) -> u64 {
        self.to_bits()
    }

    fn wide(self) -> f64 {
        self
    }

    fn nearest(value: f64) -> Self {
        value
    }
}

/// ±significand · 2^exponent.
#[derive(Clone, Copy, Debug)]
struct Exact {
    is_negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// `value` is finite.
    fn of(value: f64) -> Self {
        let biased = value.biased_exponent();
        let significand = value.raw() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
        Self { is_negative: value.has_sign(), significand: significand.into(), exponent: biased.max(1) - 1075 }
    }

    /// The same with its top bit just below the room for a carry.
    fn normalised(self) -> Self {
        let shift = self.significand.leading_zeros() - 2;
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }

    /// The sum; bits too small to matter to any rounding are gathered in the lowest.
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self { is_negative: rounding == Rounding::Down, significand: 0, exponent: 0 };
        match (self.significand, other.significand) {
            (0, 0) if self.is_negative != other.is_negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.normalised(), other.normalised());
        let (large, small) = if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127);
        let aligned = small.significand >> shift | u128::from(small.significand & ((1 << shift) - 1) != 0);
        let significand =
            if a.is_negative == b.is_negative { large.significand + aligned } else { large.significand - aligned };
        if significand == 0 { cancelled } else { Self { significand, ..large } }
    }

    #[inline]
    fn round<F: Float>(self, rounding: Rounding) -> F {
        let sign = if self.is_negative { F::SIGN_BIT } else { 0 };
        if self.significand == 0 {
            return F::from_raw(sign);
        }
        let least = 1 - F::MAX_EXPONENT;
        let top = (self.significand.ilog2() as i32 + self.exponent).max(least);
        let (kept, rest) = match top - F::FRACTION_BITS as i32 - self.exponent {
            shift @ ..=0 => (self.significand << -shift, 0),
            shift @ 1..128 => (self.significand >> shift, self.significand << (128 - shift)),
            _ => (0, 1),
        };
        let is_outward = rounding == if self.is_negative { Rounding::Down } else { Rounding::Up };
        let is_nearest = rounding == Rounding::NearestEven;
        let carries = if is_nearest { rest | kept & 1 > 1 << 127 } else { is_outward && rest != 0 };
        F::from_raw(
            sign | if top > F::MAX_EXPONENT {
                F::INFINITY_BITS - u64::from(!is_nearest && !is_outward)
            } else {
                (((top - least) as u64) << F::FRACTION_BITS) + kept as u64 + u64::from(carries)
            },
        )
    }
}

/// `value · 2^scale`, rounded once.
#[inline]
pub(crate) fn scaled<F: Float>(value: f64, scale: i32, rounding: Rounding) -> F {
    if !value.is_finite() || scale == 0 && rounding == Rounding::NearestEven {
        return F::nearest(value);
    }
    let exact = Exact::of(value);
    Exact { exponent: exact.exponent + scale.clamp(-4096, 4096), ..exact }.round(rounding)
}

/// `(a · b + c) · 2^scale`, rounded once.
pub(crate) fn fused<F: Float>(a: f64, b: f64, c: f64, scale: i32, rounding: Rounding) -> F {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return F::nearest(a.mul_add(b, c));
    }
    let (a, b) = (Exact::of(a), Exact::of(b));
    let product = Exact {
        is_negative: a.is_negative != b.is_negative,
        significand: a.significand * b.significand,
        exponent: a.exponent + b.exponent,
    };
    let sum = product.plus(Exact::of(c), rounding);
    Exact { exponent: sum.exponent + scale, ..sum }.round(rounding)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn rounding_to_nearest_agrees_with_the_host() {
        let mut random = SmallRng::seed_from_u64(1);
        for round in 0..100_000 {
            let [a, b, c] = [(); 3].map(|()| f64::from_bits(random.random()));
            // Every other sum nearly cancels.
            let c = if round % 2 == 0 { c } else { -(a * b) };
            let (ours, host) = (fused::<f64>(a, b, c, 0, Rounding::NearestEven), a.mul_add(b, c));
            assert!(ours.to_bits() == host.to_bits() || host.is_nan(), "{a:e} {b:e} {c:e}");
            let [a, b, c] = [(); 3].map(|()| f32::from_bits(random.random()));
            let (ours, host) = (fused::<f32>(a.into(), b.into(), c.into(), 0, Rounding::NearestEven), a.mul_add(b, c));
            assert!(ours.to_bits() == host.to_bits() || host.is_nan(), "{a:e} {b:e} {c:e}");
            assert!(f16::nearest(a.into()).to_bits() == f16::from_f32(a).to_bits() || a.is_nan(), "{a:e}");
        }
    }

    #[test]
    fn directed_rounding_sees_the_smallest_remainder() {
        let each = |a: f64, c: f64| {
            [Rounding::Up, Rounding::Down, Rounding::TowardZero].map(|way| fused::<f32>(a, 1.0, c, 0, way))
        };
        assert_eq!(each(1.0, 1e-300), [1f32.next_up(), 1.0, 1.0]);
        assert_eq!(each(-1.0, 1e-300), [-1f32.next_down(), -1.0, -1f32.next_down()]);
        assert_eq!(each(1e39, 0.0), [f32::INFINITY, f32::MAX, f32::MAX]);
        assert_eq!(each(1e-60, 0.0), [f32::from_bits(1), 0.0, 0.0]);
        assert_eq!(each(1.0, -1.0).map(f32::is_sign_negative), [false, true, false]);
    }
}
