//! The helpers of exact division and of range reduction.

use super::exact::{Float, Rounding, fused, scaled};

/// The power of two by which `v_div_scale` moves an operand.
fn step<F: Float>() -> i32 {
    if F::FRACTION_BITS > 23 { 128 } else { 64 }
}

/// `v_div_scale`: `value`, which is one of the other two, moved to where the steps of a division neither overflow nor
/// meet denormals; and whether the quotient must be moved back.
pub(super) fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let moved = |by: i32| scaled::<F>(value.wide(), by, Rounding::NearestEven);
    let only = |operand: F, by: i32| (if value == operand { moved(by) } else { value }, true);
    let is_tiny = |quotient: f64| quotient.abs() < F::from_raw(1 << F::FRACTION_BITS).wide();
    let (step, gap) = (step::<F>(), numerator.biased_exponent() - denominator.biased_exponent());
    if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
        return (F::nearest(f64::NAN), false);
    } else if gap >= (F::MAX_EXPONENT + 1) / 4 * 3 {
        return only(denominator, step);
    } else if denominator.is_denormal() {
        return (moved(step), false);
    }
    match (is_tiny(1.0 / denominator.wide()), is_tiny(numerator.wide() / denominator.wide())) {
        (true, true) => only(denominator, -step),
        (true, false) => (moved(-step), false),
        (false, true) => only(numerator, step),
        (false, false) if numerator.biased_exponent() <= F::FRACTION_BITS as i32 + 1 => (moved(step), false),
        (false, false) => (value, false),
    }
}

/// `v_div_fmas`: the last fused step, which also undoes a scaling of the quotient `c`.
pub(super) fn finish<F: Float>(a: F, b: F, c: F, was_scaled: bool, rounding: Rounding) -> F {
    let scale = if c.biased_exponent() >= F::MAX_EXPONENT { step::<F>() } else { -step::<F>() };
    fused(a.wide(), b.wide(), c.wide(), if was_scaled { scale } else { 0 }, rounding)
}

/// `v_div_fixup`: `quotient` with the right sign, or what the special cases give.
pub(super) fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let sign = (denominator.raw() ^ numerator.raw()) & F::SIGN_BIT;
    let is_special = |value: F| value.magnitude() == 0 || value.magnitude() >= F::INFINITY_BITS;
    let gap = numerator.biased_exponent() - denominator.biased_exponent();
    if is_special(denominator) || is_special(numerator) {
        F::nearest(numerator.wide() / denominator.wide())
    } else if gap < -F::MAX_EXPONENT - F::FRACTION_BITS as i32 {
        F::from_raw(sign)
    } else {
        // The steps make a NaN of a quotient that overflows.
        F::from_raw(sign | quotient.magnitude().min(F::INFINITY_BITS))
    }
}

/// The first 1201 bits of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_0000,
];

/// `v_trig_preop_f64`: 53 bits of 2/π, the `segment`th such run of those that matter to the fraction of `value · 2/π`.
pub(super) fn two_over_pi(value: f64, segment: u32) -> f64 {
    let exponent = value.biased_exponent();
    let skipped = (segment % 32) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let bits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    scaled(bits as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 }, Rounding::TowardZero)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_segments_add_up_to_two_over_pi() {
        assert_eq!(two_over_pi(1.0, 0) + two_over_pi(1.0, 1), std::f64::consts::FRAC_2_PI);
        assert!(two_over_pi(1.0, 0) < std::f64::consts::FRAC_2_PI);
    }
}
