//! The operations that the IR allows a small error, by their series. The host's mathematical library is not used.

use crate::real::{Real, RoundingDirection};
use gcnc_ir::Alu;
use std::f64::consts::{LN_2, TAU};

const TERMS: u32 = 40;

/// `None` where any result is allowed.
pub(super) fn evaluate(alu: Alu, x: Real, y: Real) -> Option<Real> {
    let reciprocal = |real: Real| Real::from_host(1.0 / real.to_host());
    Some(match alu {
        Alu::FRcp => reciprocal(x),
        // It may be a product with the reciprocal, which must be a normal number in every width.
        Alu::FDiv if y.order().is_some_and(|order| order.abs() < 14) => x.times(reciprocal(y)),
        Alu::FSqrt => square_root(x),
        Alu::FRsq => reciprocal(square_root(x)),
        Alu::FExp2 => power_of_two(x),
        Alu::FLog2 => logarithm(x),
        Alu::FSin => sine(x, 0.0)?,
        Alu::FCos => sine(x, 0.25)?,
        _ => return None,
    })
}

fn square_root(x: Real) -> Real {
    match x.order() {
        _ if x.is_negative() && !x.is_zero() => Real::Nan,
        None => x,
        Some(order) => {
            let square = x.scaled(-order / 2 * 2).to_host();
            Real::from_host((0..TERMS).fold(1.0, |root, _| (root + square / root) / 2.0)).scaled(order / 2)
        }
    }
}

fn power_of_two(x: Real) -> Real {
    match x.to_integer(RoundingDirection::Down).filter(|whole| whole.abs() < 5000) {
        Some(whole) => {
            let rest = (x.to_host() - whole as f64) * LN_2;
            Real::from_host((1..TERMS).rfold(1.0, |sum, n| 1.0 + sum * rest / f64::from(n))).scaled(whole as i32)
        }
        None if x.is_nan() => x,
        None if x.is_negative() => Real::zero(false),
        None => Real::Infinite(false),
    }
}

fn logarithm(x: Real) -> Real {
    match x.order() {
        _ if x.is_zero() => Real::Infinite(true),
        _ if x.is_negative() => Real::Nan,
        None => x,
        Some(order) => {
            let mantissa = x.scaled(1 - order).to_host();
            let ratio = (mantissa - 1.0) / (mantissa + 1.0);
            let series = (0..TERMS).rfold(0.0, |sum, n| 1.0 / f64::from(2 * n + 1) + sum * ratio * ratio);
            Real::from_host(f64::from(order - 1) + 2.0 * ratio * series / LN_2)
        }
    }
}

fn sine(turns: Real, phase: f64) -> Option<Real> {
    let whole = turns.to_integer(RoundingDirection::NearestEven)?;
    let angle = (turns.to_host() - whole as f64 + phase) * TAU;
    let series = (1..TERMS).rfold(1.0, |sum, n| 1.0 - sum * angle * angle / f64::from(2 * n * (2 * n + 1)));
    Some(Real::from_host(angle * series))
}
