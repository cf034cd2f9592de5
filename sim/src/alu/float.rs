//! The vector opcodes on floats.
//!
//! The f32 transcendentals are rounded from f64, which is within the hardware's 1 ulp. The f64 reciprocals and roots
//! keep only 24 bits, as few as the hardware promises, so that code which fails to refine them shows.

use super::exact::{Float, Rounding, fused, scaled};
use super::{Kernel, Mode, division, kernel};
use crate::texture::cube;
use gcnc_machine::isa::{Class, Opcode};
use gcnc_machine::target::{Capabilities, Errata, Target};
use half::f16;

/// What an opcode does with denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denormals {
    /// What the mode says.
    ByMode,
    Flushed,
    Kept,
    /// It takes them, and treats its result as the mode says.
    Accepted,
}

impl Denormals {
    pub fn of(opcode: Opcode, target: Target) -> Self {
        let is_single = opcode.results() == [Class::F32];
        match opcode.name().split('_').nth(1).unwrap_or_default() {
            "mad" | "mac" | "madak" | "madmk" => Self::Flushed,
            "rcp" | "rsq" | "sqrt" | "log" | "exp" if is_single => Self::Flushed,
            "min" | "max" | "min3" | "max3" | "med3" if !target.has(Capabilities::MIN_MAX_FLUSH) => Self::Kept,
            "cndmask" | "mov" => Self::Kept,
            _ if opcode.name().contains("class") => Self::Kept,
            _ if opcode.name().contains("fmas") => Self::Accepted,
            _ => Self::ByMode,
        }
    }
}

#[inline]
fn rounded<F: Float>(value: f64, mode: Mode) -> F {
    scaled(value, 0, mode.rounding::<F>())
}

#[inline]
fn add<F: Float>(a: F, b: F, mode: Mode) -> F {
    match mode.rounding::<F>() {
        // An f64 has more than twice the bits of the narrower floats, so rounding twice does no harm.
        Rounding::NearestEven => F::nearest(a.wide() + b.wide()),
        rounding => fused(a.wide(), 1.0, b.wide(), 0, rounding),
    }
}

#[inline]
fn multiply<F: Float>(a: F, b: F, mode: Mode) -> F {
    match mode.rounding::<F>() {
        Rounding::NearestEven => F::nearest(a.wide() * b.wide()),
        rounding => fused(a.wide(), b.wide(), if rounding == Rounding::Down { 0.0 } else { -0.0 }, 0, rounding),
    }
}

fn multiply_legacy(a: f32, b: f32, mode: Mode) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { multiply(a, b, mode) }
}

/// The lesser, or the greater. -0 is less than +0, and a NaN loses unless it signals in IEEE mode.
#[inline]
pub(crate) fn extreme<F: Float>(a: F, b: F, is_max: bool, is_ieee: bool) -> F {
    if a < b {
        if is_max { b } else { a }
    } else if b < a {
        if is_max { a } else { b }
    } else if a == b {
        F::from_raw(if is_max { a.raw() & b.raw() } else { a.raw() | b.raw() })
    } else if let Some(signalling) = [a, b].into_iter().find(|value| is_ieee && value.is_signalling()) {
        signalling.quiet()
    } else if a.is_not_a_number() {
        b
    } else {
        a
    }
}

#[inline]
fn extreme_in_mode<F: Float>(a: F, b: F, is_max: bool, mode: Mode) -> F {
    let result = extreme(a, b, is_max, mode.is_ieee());
    // Without an IEEE mode, two NaNs always give a quiet one.
    if result.is_not_a_number() && !mode.target.has(Capabilities::IEEE_MODE) { a.quiet() } else { result }
}

#[inline]
fn min<F: Float>(a: F, b: F, mode: Mode) -> F {
    extreme_in_mode(a, b, false, mode)
}

#[inline]
fn max<F: Float>(a: F, b: F, mode: Mode) -> F {
    extreme_in_mode(a, b, true, mode)
}

/// IEEE 754's `minimum` or `maximum`, in which any NaN wins.
fn extreme_or_nan<F: Float>(a: F, b: F, is_max: bool) -> F {
    let first = |test: fn(F) -> bool| [a, b].into_iter().find(|&value| test(value));
    first(F::is_signalling).or(first(F::is_not_a_number)).map_or_else(|| extreme(a, b, is_max, false), F::quiet)
}

fn minimum<F: Float>(a: F, b: F) -> F {
    extreme_or_nan(a, b, false)
}

fn maximum<F: Float>(a: F, b: F) -> F {
    extreme_or_nan(a, b, true)
}

/// The dot product of two pairs of f16s, and a third number.
fn dot(a: u32, b: u32, sum: f64) -> f64 {
    let product = |low: u32| f16::from_bits((a >> low) as u16).wide() * f16::from_bits((b >> low) as u16).wide();
    product(0) + product(16) + sum
}

fn median<F: Float>(a: F, b: F, c: F, mode: Mode) -> F {
    let has_nan = a.is_not_a_number() || b.is_not_a_number() || c.is_not_a_number();
    if has_nan { min(min(a, b, mode), c, mode) } else { max(min(a, b, mode), min(max(a, b, mode), c, mode), mode) }
}

/// An approximate result, as rough as the hardware's may be.
fn rough<F: Float>(value: f64) -> F {
    let is_cut = F::CLASS == Class::F64 && value.is_normal();
    F::nearest(if is_cut { f64::from_bits(value.to_bits() >> 29 << 29) } else { value })
}

fn finite<F: Float>(value: F) -> F {
    if value.magnitude() == F::INFINITY_BITS { F::from_raw(value.raw() - 1) } else { value }
}

fn zero_if_infinite(value: f32) -> f32 {
    if value.is_infinite() { 0f32.copysign(value) } else { value }
}

fn fract<F: Float>(value: F, mode: Mode) -> F {
    let fraction = add(value, -F::nearest(value.wide().floor()), mode);
    let is_one = fraction.wide() == 1.0 && !mode.target.has(Errata::FRACT);
    F::from_raw(fraction.raw() - u64::from(is_one))
}

fn frexp<F: Float>(value: F, mode: Mode) -> (F, i32) {
    let is_special = value.magnitude() >= F::INFINITY_BITS && !mode.target.has(Errata::FRACT);
    if value.magnitude() == 0 || is_special {
        return (value, 0);
    }
    let shift = F::FRACTION_BITS.saturating_sub(value.magnitude().ilog2());
    let fraction = value.magnitude() << shift & ((1 << F::FRACTION_BITS) - 1);
    let half = (F::MAX_EXPONENT as u64 - 1) << F::FRACTION_BITS;
    let exponent = value.biased_exponent().max(1) - shift as i32 - (F::MAX_EXPONENT - 1);
    (F::from_raw(value.raw() & F::SIGN_BIT | half | fraction), exponent)
}

/// The sine of `turns`, and of `quarters` quarter turns more. The zeros and ones are exact.
fn sine<F: Float>(turns: F, quarters: i64, mode: Mode) -> F {
    let is_beyond = turns.wide().abs() > 256.0 && mode.target.has(Capabilities::LIMITED_SIN_RANGE);
    let turns = if is_beyond && turns.wide().is_finite() { 0.0 } else { turns.wide() % 1.0 };
    let nearest = (turns * 4.0).round();
    let angle = (turns - nearest / 4.0) * std::f64::consts::TAU;
    F::nearest(match (nearest as i64 + quarters) & 3 {
        0 if turns == 0.0 => turns,
        0 => angle.sin(),
        1 => angle.cos(),
        2 => 0.0 - angle.sin(),
        _ => -angle.cos(),
    })
}

/// The opcodes that several widths share, by their name without the width.
#[rustfmt::skip]
fn of_any_width<F: Float>(operation: &str) -> Option<Kernel> {
    Some(match operation {
        "v_add" => kernel!([mode] |a: F, b: F| add(a, b, mode)),
        "v_sub" => kernel!([mode] |a: F, b: F| add(a, -b, mode)),
        "v_subrev" => kernel!([mode] |a: F, b: F| add(b, -a, mode)),
        "v_mul" => kernel!([mode] |a: F, b: F| multiply(a, b, mode)),
        "v_mad" | "v_mac" | "v_madak" | "v_madmk" | "v_mad_legacy" => {
            kernel!([mode] |a: F, b: F, c: F| add(multiply(a, b, mode).flushed(), c, mode))
        }
        "v_fma" | "v_fmac" | "v_fmaak" | "v_fmamk" | "v_fma_legacy" => {
            kernel!([mode] |a: F, b: F, c: F| fused::<F>(a.wide(), b.wide(), c.wide(), 0, mode.rounding::<F>()))
        }
        "v_min" => kernel!([mode] |a: F, b: F| min(a, b, mode)),
        "v_max" => kernel!([mode] |a: F, b: F| max(a, b, mode)),
        "v_min3" => kernel!([mode] |a: F, b: F, c: F| min(min(a, b, mode), c, mode)),
        "v_max3" => kernel!([mode] |a: F, b: F, c: F| max(max(a, b, mode), c, mode)),
        "v_med3" => kernel!([mode] |a: F, b: F, c: F| median(a, b, c, mode)),
        "v_minmax" => kernel!([mode] |a: F, b: F, c: F| max(min(a, b, mode), c, mode)),
        "v_maxmin" => kernel!([mode] |a: F, b: F, c: F| min(max(a, b, mode), c, mode)),
        "v_minimum" => kernel!(|a: F, b: F| minimum(a, b)),
        "v_maximum" => kernel!(|a: F, b: F| maximum(a, b)),
        "v_minimum3" => kernel!(|a: F, b: F, c: F| minimum(minimum(a, b), c)),
        "v_maximum3" => kernel!(|a: F, b: F, c: F| maximum(maximum(a, b), c)),
        "v_minimummaximum" => kernel!(|a: F, b: F, c: F| maximum(minimum(a, b), c)),
        "v_maximumminimum" => kernel!(|a: F, b: F, c: F| minimum(maximum(a, b), c)),
        "v_floor" => kernel!(|a: F| F::nearest(a.wide().floor())),
        "v_ceil" => kernel!(|a: F| F::nearest(a.wide().ceil())),
        "v_trunc" => kernel!(|a: F| F::nearest(a.wide().trunc())),
        "v_rndne" => kernel!(|a: F| F::nearest(a.wide().round_ties_even())),
        "v_fract" => kernel!([mode] |a: F| fract(a, mode)),
        "v_frexp_mant" => kernel!([mode] |a: F| frexp(a, mode).0),
        "v_frexp_exp_i32" => kernel!([mode] |a: F| frexp(a, mode).1),
        "v_frexp_exp_i16" => kernel!([mode] |a: F| frexp(a, mode).1 as i16),
        "v_ldexp" => kernel!([mode] |a: F, b: i32| {
            scaled::<F>(a.wide(), if F::CLASS == Class::F16 { (b as i16).into() } else { b }, mode.rounding::<F>())
        }),
        "v_rcp" | "v_rcp_iflag" => kernel!(|a: F| rough::<F>(a.wide().recip())),
        "v_rsq" => kernel!(|a: F| rough::<F>(a.wide().sqrt().recip())),
        "v_sqrt" => kernel!(|a: F| rough::<F>(a.wide().sqrt())),
        "v_exp" | "v_exp_legacy" => kernel!(|a: F| F::nearest(a.wide().exp2())),
        "v_log" | "v_log_legacy" => kernel!(|a: F| F::nearest(a.wide().log2())),
        "v_rcp_clamp" => kernel!(|a: F| finite(rough::<F>(a.wide().recip()))),
        "v_rsq_clamp" => kernel!(|a: F| finite(rough::<F>(a.wide().sqrt().recip()))),
        "v_sin" => kernel!([mode] |a: F| sine(a, 0, mode)),
        "v_cos" => kernel!([mode] |a: F| sine(a, 1, mode)),
        "v_div_scale" => kernel!(|a: F, b: F, c: F| division::scale(a, b, c)),
        "v_div_fmas" => kernel!([mode] |a: F, b: F, c: F, flag: bool| division::finish(a, b, c, flag, mode.rounding::<F>())),
        "v_div_fixup" | "v_div_fixup_legacy" => kernel!(|a: F, b: F, c: F| division::fix_up(a, b, c)),
        "v_cvt_i32" => kernel!(|a: F| a.wide() as i32),
        "v_cvt_u32" => kernel!(|a: F| a.wide() as u32),
        "v_cvt_f16" => kernel!([mode] |a: F| rounded::<f16>(a.wide(), mode)),
        "v_cvt_f32" => kernel!([mode] |a: F| rounded::<f32>(a.wide(), mode)),
        "v_cvt_f64" => kernel!(|a: F| a.wide()),
        "v_cvt_pknorm_i16" => kernel!(|a: F, b: F| snorm(a.wide()) | snorm(b.wide()) << 16),
        "v_cvt_pknorm_u16" => kernel!(|a: F, b: F| unorm(a.wide()) | unorm(b.wide()) << 16),
        _ => return None,
    })
}

fn snorm(value: f64) -> u32 {
    u32::from(((value.clamp(-1.0, 1.0) * 32767.0) as f32).round_ties_even() as i16 as u16)
}

/// The product is rounded to an f32 first, so that 0.9 gives 58982, as piglit finds on real chips.
fn unorm(value: f64) -> u32 {
    ((value.clamp(0.0, 1.0) * 65535.0) as f32).round_ties_even() as u32
}

fn truncated_half(value: f32, mode: Mode) -> u32 {
    let half = scaled::<f16>(value.into(), 0, Rounding::TowardZero);
    (if mode.flushes_results(Class::F16) { half.flushed() } else { half }).to_bits().into()
}

fn on_cube_face(direction: [f32; 3]) -> [f32; 3] {
    cube::onto_face(cube::face_of(direction), direction)
}

/// The host's own arithmetic, which is far quicker than [`kernel()`] but only rounds to nearest.
pub(crate) fn nearest_kernel(opcode: Opcode) -> Option<Kernel> {
    use Opcode::*;
    Some(match opcode {
        v_add_f32 => kernel!(|a: f32, b: f32| a + b),
        v_sub_f32 => kernel!(|a: f32, b: f32| a - b),
        v_subrev_f32 => kernel!(|a: f32, b: f32| b - a),
        v_mul_f32 => kernel!(|a: f32, b: f32| a * b),
        v_mad_f32 | v_mac_f32 | v_madak_f32 | v_madmk_f32 => kernel!(|a: f32, b: f32, c: f32| (a * b).flushed() + c),
        v_fma_f32 | v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 | v_interp_p10_f32 | v_interp_p2_f32_inreg => {
            kernel!(|a: f32, b: f32, c: f32| a.mul_add(b, c))
        }
        v_fma_f64 => kernel!(|a: f64, b: f64, c: f64| a.mul_add(b, c)),
        _ => return None,
    })
}

#[rustfmt::skip]
pub(super) fn kernel(opcode: Opcode) -> Option<Kernel> {
    use Opcode::*;
    Some(match opcode {
        v_mul_legacy_f32 => kernel!([mode] |a: f32, b: f32| multiply_legacy(a, b, mode)),
        v_mad_legacy_f32 | v_mac_legacy_f32 => {
            kernel!([mode] |a: f32, b: f32, c: f32| add(multiply_legacy(a, b, mode).flushed(), c, mode))
        }
        v_mullit_f32 => kernel!([mode] |a: f32, b: f32, c: f32| {
            if b > f32::MIN && c > 0.0 { multiply_legacy(a, b, mode) } else { f32::MIN }
        }),
        v_min_legacy_f32 => kernel!(|a: f32, b: f32| if a < b { a } else { b }),
        v_max_legacy_f32 => kernel!(|a: f32, b: f32| if a > b { a } else { b }),
        v_rcp_legacy_f32 => kernel!(|a: f32| zero_if_infinite(a.recip())),
        v_rsq_legacy_f32 => kernel!(|a: f32| zero_if_infinite(a.wide().sqrt().recip() as f32)),
        v_log_clamp_f32 => kernel!(|a: f32| if a == 0.0 { f32::MIN } else { a.wide().log2() as f32 }),
        v_trig_preop_f64 => kernel!(|a: f64, segment: u32| division::two_over_pi(a, segment)),
        v_dot2_f32_f16 | v_dot2c_f32_f16 => kernel!(|a: u32, b: u32, c: f32| dot(a, b, c.wide()) as f32),
        v_dot2_f16_f16 => kernel!(|a: u32, b: u32, c: f16| f16::nearest(dot(a, b, c.wide()))),
        v_fma_legacy_f32 | v_fmac_legacy_f32 => kernel!([mode] |a: f32, b: f32, c: f32| {
            if a == 0.0 || b == 0.0 { add(0.0, c, mode) } else { fused(a.wide(), b.wide(), c.wide(), 0, mode.rounding::<f32>()) }
        }),
        // The lanes of the first and the third operand are chosen on the way here.
        v_interp_p10_f32 | v_interp_p2_f32_inreg => of_any_width::<f32>("v_fma")?,
        v_interp_p10_f16_f32 => kernel!([mode] |a: f16, b: f32, c: f16| fused::<f32>(a.wide(), b.wide(), c.wide(), 0, mode.rounding::<f32>())),
        v_interp_p2_f16_f32 => kernel!([mode] |a: f16, b: f32, c: f32| fused::<f16>(a.wide(), b.wide(), c.wide(), 0, mode.rounding::<f16>())),
        v_interp_p10_rtz_f16_f32 => kernel!(|a: f16, b: f32, c: f16| fused::<f32>(a.wide(), b.wide(), c.wide(), 0, Rounding::TowardZero)),
        v_interp_p2_rtz_f16_f32 => kernel!(|a: f16, b: f32, c: f32| fused::<f16>(a.wide(), b.wide(), c.wide(), 0, Rounding::TowardZero)),

        v_cubeid_f32 => kernel!(|x: f32, y: f32, z: f32| cube::face_of([x, y, z]) as f32),
        v_cubesc_f32 => kernel!(|x: f32, y: f32, z: f32| on_cube_face([x, y, z])[0]),
        v_cubetc_f32 => kernel!(|x: f32, y: f32, z: f32| on_cube_face([x, y, z])[1]),
        v_cubema_f32 => kernel!(|x: f32, y: f32, z: f32| 2.0 * [x, y, z][cube::face_of([x, y, z]) as usize / 2]),

        v_cvt_f32_i32 => kernel!([mode] |a: i32| rounded::<f32>(a.into(), mode)),
        v_cvt_f32_u32 => kernel!([mode] |a: u32| rounded::<f32>(a.into(), mode)),
        v_cvt_f16_i16 => kernel!([mode] |a: i16| rounded::<f16>(a.into(), mode)),
        v_cvt_f16_u16 => kernel!([mode] |a: u16| rounded::<f16>(a.into(), mode)),
        v_cvt_f64_i32 => kernel!(|a: i32| f64::from(a)),
        v_cvt_f64_u32 => kernel!(|a: u32| f64::from(a)),
        v_cvt_i16_f16 => kernel!(|a: f16| a.wide() as i16),
        v_cvt_u16_f16 => kernel!(|a: f16| a.wide() as u16),
        v_cvt_norm_i16_f16 => kernel!(|a: f16| snorm(a.wide())),
        v_cvt_norm_u16_f16 => kernel!(|a: f16| unorm(a.wide())),
        v_cvt_f32_ubyte0 => kernel!(|a: u32| f32::from(a as u8)),
        v_cvt_f32_ubyte1 => kernel!(|a: u32| f32::from((a >> 8) as u8)),
        v_cvt_f32_ubyte2 => kernel!(|a: u32| f32::from((a >> 16) as u8)),
        v_cvt_f32_ubyte3 => kernel!(|a: u32| f32::from((a >> 24) as u8)),
        v_cvt_off_f32_i4 => kernel!(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        v_cvt_rpi_i32_f32 => kernel!(|a: f32| (a.wide() + 0.5).floor() as i32),
        v_cvt_flr_i32_f32 => kernel!(|a: f32| a.floor() as i32),
        v_cvt_pkrtz_f16_f32 => kernel!([mode] |a: f32, b: f32| truncated_half(a, mode) | truncated_half(b, mode) << 16),
        v_cvt_pk_i16_f32 => kernel!(|a: f32, b: f32| u32::from(a as i16 as u16) | u32::from(b as i16 as u16) << 16),
        v_cvt_pk_u16_f32 => kernel!(|a: f32, b: f32| u32::from(a as u16) | u32::from(b as u16) << 16),
        v_cvt_pk_u8_f32 => kernel!(|a: f32, byte: u32, old: u32| {
            old & !(0xFF << (byte % 4 * 8)) | u32::from(a.round_ties_even() as u8) << (byte % 4 * 8)
        }),
        _ => match opcode.name().rsplit_once('_')? {
            (operation, "f16") => of_any_width::<f16>(operation)?,
            (operation, "f32") => of_any_width::<f32>(operation)?,
            (operation, "f64") => of_any_width::<f64>(operation)?,
            _ => return None,
        },
    })
}
