//! The vector opcodes on integers and bits.

use super::{Kernel, Lane, for_each_lane, kernel};
use gcnc_machine::isa::Opcode;

/// `value` in `bits` unsigned bits, saturated if that is asked for.
#[inline]
fn unsigned(value: i64, bits: u32, saturates: bool) -> u32 {
    let max = (1 << bits) - 1;
    (if saturates { value.clamp(0, max) } else { value & max }) as u32
}

#[inline]
fn signed(value: i64, bits: u32, saturates: bool) -> u32 {
    let limit = 1 << (bits - 1);
    unsigned(if saturates { value.clamp(-limit, limit - 1) } else { value }, bits, false)
}

/// The low `width` bits, with their sign.
#[inline]
fn extend(value: u32, width: u32) -> i64 {
    ((value << (32 - width)) as i32 >> (32 - width)).into()
}

#[inline]
fn low_24(value: u32) -> i64 {
    (value & 0xFF_FFFF).into()
}

#[inline]
fn add(a: u32, b: u32, carry: bool, saturates: bool) -> (u32, bool) {
    let (sum, carries) = a.carrying_add(b, carry);
    (if carries && saturates { u32::MAX } else { sum }, carries)
}

#[inline]
fn subtract(a: u32, b: u32, borrow: bool, saturates: bool) -> (u32, bool) {
    let (difference, borrows) = a.borrowing_sub(b, borrow);
    (if borrows && saturates { 0 } else { difference }, borrows)
}

/// The sum of `combine` over the parts of `width` bits.
fn sum_parts(a: u32, b: u32, width: u32, combine: impl Fn(u32, u32) -> i64) -> i64 {
    let mask = (1 << width) - 1;
    (0..32 / width).map(|part| combine(a >> (part * width) & mask, b >> (part * width) & mask)).sum()
}

fn distance(a: u32, b: u32) -> i64 {
    a.abs_diff(b).into()
}

/// Adds to each quarter of `sums` the distance between `reference` and the bytes of `bytes` from that place on.
fn sliding_distances(bytes: u64, reference: u32, sums: u64, skips_zeros: bool, saturates: bool) -> u64 {
    let counted = |a, b| if skips_zeros && b == 0 { 0 } else { distance(a, b) };
    let quarter = |place: u32| {
        let sum =
            sum_parts((bytes >> (8 * place)) as u32, reference, 8, counted) + i64::from((sums >> (16 * place)) as u16);
        u64::from(unsigned(sum, 16, saturates)) << (16 * place)
    };
    (0..4).map(quarter).sum()
}

fn unsigned_dot<const WIDTH: u32>() -> Kernel {
    kernel!([saturates] |a: u32, b: u32, c: u32| {
        unsigned(sum_parts(a, b, WIDTH, |a, b| i64::from(a * b)) + i64::from(c), 32, saturates)
    })
}

fn signed_dot<const WIDTH: u32>() -> Kernel {
    kernel!([saturates] |a: u32, b: u32, c: i32| {
        signed(sum_parts(a, b, WIDTH, |a, b| extend(a, WIDTH) * extend(b, WIDTH)) + i64::from(c), 32, saturates)
    })
}

/// A dot product whose condition has a bit for each of the two operands that is signed.
fn mixed_dot<const WIDTH: u32>() -> Kernel {
    kernel!([saturates, condition] |a: u32, b: u32, c: i32| {
        let part = |bits, operand: u32| if condition >> operand & 1 != 0 { extend(bits, WIDTH) } else { bits.into() };
        signed(sum_parts(a, b, WIDTH, |a, b| part(a, 0) * part(b, 1)) + i64::from(c), 32, saturates)
    })
}

fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match usize::from(selector) {
        byte @ 0..8 => bytes[byte],
        sign @ 8..12 => (bytes[2 * (sign - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xFF,
    }))
}

/// `v_mbcnt`, for the half of the wave that starts at lane `FIRST`.
fn count_lower_lanes<const FIRST: u32>() -> Kernel {
    |_, active, result, mask, base, _, _, _| {
        for_each_lane(active, |lane| {
            let lower = (((1u64 << lane) - 1) >> FIRST) as u32;
            result[lane] = (mask[lane] & lower).count_ones().wrapping_add(base[lane]);
        });
    }
}

/// The shifts, for a count that all lanes share. Not every host can shift each element of a vector by its own.
fn uniform_shift(opcode: Opcode) -> Option<Kernel> {
    macro_rules! shift {
        ($type:ty, $method:ident) => {
            |_, active, result, counts, values, _, _, _| {
                for_each_lane(active, |lane| result[lane] = (values[lane] as $type).$method(counts[0]) as u32);
            }
        };
    }
    Some(match opcode {
        Opcode::v_lshlrev_b32 => shift!(u32, wrapping_shl),
        Opcode::v_lshrrev_b32 => shift!(u32, wrapping_shr),
        Opcode::v_ashrrev_i32 => shift!(i32, wrapping_shr),
        _ => return None,
    })
}

fn ordering<T: Lane + Ord>(operation: &str) -> Option<Kernel> {
    Some(match operation {
        "v_min" => kernel!(|a: T, b: T| a.min(b)),
        "v_max" => kernel!(|a: T, b: T| a.max(b)),
        "v_min3" => kernel!(|a: T, b: T, c: T| a.min(b).min(c)),
        "v_max3" => kernel!(|a: T, b: T, c: T| a.max(b).max(c)),
        "v_minmax" => kernel!(|a: T, b: T, c: T| a.min(b).max(c)),
        "v_maxmin" => kernel!(|a: T, b: T, c: T| a.max(b).min(c)),
        "v_med3" => kernel!(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        _ => return None,
    })
}

pub(super) fn kernel(opcode: Opcode, is_first_uniform: bool) -> Option<Kernel> {
    if is_first_uniform && let Some(kernel) = uniform_shift(opcode) {
        return Some(kernel);
    }
    let ordering = match opcode.name().rsplit_once('_')? {
        (operation, "i16") => ordering::<i16>(operation),
        (operation, "u16") => ordering::<u16>(operation),
        (operation, "i32") => ordering::<i32>(operation),
        (operation, "u32") => ordering::<u32>(operation),
        _ => None,
    };
    ordering.or_else(|| bits(opcode)).or_else(|| arithmetic(opcode))
}

#[rustfmt::skip]
fn bits(opcode: Opcode) -> Option<Kernel> {
    use Opcode::*;
    Some(match opcode {
        v_mov_b32 | v_movreld_b32 | v_movrels_b32 | v_movrelsd_b32 | v_movrelsd_2_b32 | v_mov_b16 => kernel!(|a: u32| a),
        v_cndmask_b32 | v_cndmask_b16 => kernel!(|a: u32, b: u32, mask: u32| a ^ (a ^ b) & mask),
        v_not_b32 | v_not_b16 => kernel!(|a: u32| !a),
        v_and_b32 | v_and_b16 => kernel!(|a: u32, b: u32| a & b),
        v_or_b32 | v_or_b16 => kernel!(|a: u32, b: u32| a | b),
        v_xor_b32 | v_xor_b16 => kernel!(|a: u32, b: u32| a ^ b),
        v_xnor_b32 => kernel!(|a: u32, b: u32| !(a ^ b)),
        v_xor3_b32 => kernel!(|a: u32, b: u32, c: u32| a ^ b ^ c),
        v_or3_b32 => kernel!(|a: u32, b: u32, c: u32| a | b | c),
        v_and_or_b32 => kernel!(|a: u32, b: u32, c: u32| a & b | c),
        v_lshl_or_b32 => kernel!(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        v_bfi_b32 => kernel!(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        v_bfm_b32 => kernel!(|width: u32, low: u32| (1u32.wrapping_shl(width) - 1).wrapping_shl(low)),
        v_bfe_u32 => kernel!(|a: u32, low: u32, width: u32| a.wrapping_shr(low) & (1u32.wrapping_shl(width) - 1)),
        v_bfe_i32 => kernel!(|a: i32, low: u32, width: u32| {
            if width % 32 == 0 { 0 } else { extend(a.wrapping_shr(low) as u32, width % 32) as i32 }
        }),
        v_bfrev_b32 => kernel!(|a: u32| a.reverse_bits()),
        v_bcnt_u32_b32 => kernel!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        v_mbcnt_lo_u32_b32 => count_lower_lanes::<0>(),
        v_mbcnt_hi_u32_b32 => count_lower_lanes::<32>(),
        v_ffbh_u32 => kernel!(|a: u32| if a == 0 { u32::MAX } else { a.leading_zeros() }),
        v_ffbl_b32 => kernel!(|a: u32| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        v_ffbh_i32 => kernel!(|a: i32| if a == a >> 31 { u32::MAX } else { (a ^ a >> 31).leading_zeros() }),
        v_alignbit_b32 => kernel!(|a: u32, b: u32, c: u32| ((u64::from(a) << 32 | u64::from(b)) >> (c % 32)) as u32),
        v_alignbyte_b32 => kernel!(|a: u32, b: u32, c: u32| ((u64::from(a) << 32 | u64::from(b)) >> (c % 4 * 8)) as u32),
        v_perm_b32 => kernel!(|a: u32, b: u32, c: u32| permute(a, b, c)),
        v_pack_b32_f16 => kernel!(|low: u16, high: u16| u32::from(low) | u32::from(high) << 16),

        v_lshl_b32 => kernel!(|a: u32, count: u32| a.wrapping_shl(count)),
        v_lshr_b32 => kernel!(|a: u32, count: u32| a.wrapping_shr(count)),
        v_ashr_i32 => kernel!(|a: i32, count: u32| a.wrapping_shr(count)),
        v_lshl_b64 => kernel!(|a: u64, count: u32| a.wrapping_shl(count)),
        v_lshr_b64 => kernel!(|a: u64, count: u32| a.wrapping_shr(count)),
        v_ashr_i64 => kernel!(|a: i64, count: u32| a.wrapping_shr(count)),
        v_lshlrev_b16 => kernel!(|count: u32, a: u16| a.wrapping_shl(count)),
        v_lshrrev_b16 => kernel!(|count: u32, a: u16| a.wrapping_shr(count)),
        v_ashrrev_i16 => kernel!(|count: u32, a: i16| a.wrapping_shr(count)),
        v_lshlrev_b32 => kernel!(|count: u32, a: u32| a.wrapping_shl(count)),
        v_lshrrev_b32 => kernel!(|count: u32, a: u32| a.wrapping_shr(count)),
        v_ashrrev_i32 => kernel!(|count: u32, a: i32| a.wrapping_shr(count)),
        v_lshlrev_b64 => kernel!(|count: u32, a: u64| a.wrapping_shl(count)),
        v_lshrrev_b64 => kernel!(|count: u32, a: u64| a.wrapping_shr(count)),
        v_ashrrev_i64 => kernel!(|count: u32, a: i64| a.wrapping_shr(count)),

        v_cvt_i32_i16 => kernel!(|a: i16| i32::from(a)),
        v_cvt_u32_u16 => kernel!(|a: u16| u32::from(a)),
        v_cvt_pk_u16_u32 => kernel!(|a: u32, b: u32| a.min(0xFFFF) | b.min(0xFFFF) << 16),
        v_cvt_pk_i16_i32 => kernel!(|a: i32, b: i32| signed(a.into(), 16, true) | signed(b.into(), 16, true) << 16),
        v_sat_pk_u8_i16 => kernel!(|a: u32| unsigned(extend(a, 16), 8, true) | unsigned(extend(a >> 16, 16), 8, true) << 8),
        _ => return None,
    })
}

#[rustfmt::skip]
fn arithmetic(opcode: Opcode) -> Option<Kernel> {
    use Opcode::*;
    Some(match opcode {
        v_add_u32 => kernel!([saturates] |a: u32, b: u32| if saturates { a.saturating_add(b) } else { a.wrapping_add(b) }),
        v_sub_u32 => kernel!([saturates] |a: u32, b: u32| if saturates { a.saturating_sub(b) } else { a.wrapping_sub(b) }),
        v_subrev_u32 => kernel!([saturates] |a: u32, b: u32| subtract(b, a, false, saturates).0),
        v_add_co_u32 => kernel!([saturates] |a: u32, b: u32| {
            let sum = a.wrapping_add(b);
            (if saturates { a.saturating_add(b) } else { sum }, sum < a)
        }),
        v_sub_co_u32 => kernel!([saturates] |a: u32, b: u32| subtract(a, b, false, saturates)),
        v_subrev_co_u32 => kernel!([saturates] |a: u32, b: u32| subtract(b, a, false, saturates)),
        v_addc_co_u32 => kernel!([saturates] |a: u32, b: u32, carry: bool| add(a, b, carry, saturates)),
        v_subb_co_u32 => kernel!([saturates] |a: u32, b: u32, borrow: bool| subtract(a, b, borrow, saturates)),
        v_subbrev_co_u32 => kernel!([saturates] |a: u32, b: u32, borrow: bool| subtract(b, a, borrow, saturates)),
        v_add_i32 => kernel!([saturates] |a: i32, b: i32| signed(i64::from(a) + i64::from(b), 32, saturates)),
        v_sub_i32 => kernel!([saturates] |a: i32, b: i32| signed(i64::from(a) - i64::from(b), 32, saturates)),
        v_add3_u32 => kernel!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        v_xad_u32 => kernel!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        v_lshl_add_u32 => kernel!(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        v_add_lshl_u32 => kernel!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),

        v_mul_lo_u32 | v_mul_lo_i32 => kernel!(|a: u32, b: u32| a.wrapping_mul(b)),
        v_mul_hi_u32 => kernel!(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        v_mul_hi_i32 => kernel!(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as u32),
        v_mul_u32_u24 => kernel!([saturates] |a: u32, b: u32| unsigned(low_24(a) * low_24(b), 32, saturates)),
        v_mul_i32_i24 => kernel!([saturates] |a: u32, b: u32| signed(extend(a, 24) * extend(b, 24), 32, saturates)),
        v_mul_hi_u32_u24 => kernel!(|a: u32, b: u32| ((low_24(a) * low_24(b)) >> 32) as u32),
        v_mul_hi_i32_i24 => kernel!(|a: u32, b: u32| ((extend(a, 24) * extend(b, 24)) >> 32) as u32),
        v_mad_u32_u24 => kernel!([saturates] |a: u32, b: u32, c: u32| {
            unsigned(low_24(a) * low_24(b) + i64::from(c), 32, saturates)
        }),
        v_mad_i32_i24 => kernel!([saturates] |a: u32, b: u32, c: i32| {
            signed(extend(a, 24) * extend(b, 24) + i64::from(c), 32, saturates)
        }),
        v_mad_u64_u32 => kernel!([saturates] |a: u32, b: u32, c: u64| {
            let (sum, carries) = (u64::from(a) * u64::from(b)).overflowing_add(c);
            (if carries && saturates { u64::MAX } else { sum }, carries)
        }),
        v_mad_i64_i32 => kernel!([saturates] |a: i32, b: i32, c: i64| {
            let product = i64::from(a) * i64::from(b);
            let sum = i128::from(product) + i128::from(c);
            (if saturates { product.saturating_add(c) } else { sum as i64 }, sum < 0)
        }),

        v_add_u16 => kernel!([saturates] |a: u16, b: u16| unsigned(i64::from(a) + i64::from(b), 16, saturates)),
        v_sub_u16 => kernel!([saturates] |a: u16, b: u16| unsigned(i64::from(a) - i64::from(b), 16, saturates)),
        v_subrev_u16 => kernel!([saturates] |a: u16, b: u16| unsigned(i64::from(b) - i64::from(a), 16, saturates)),
        v_add_i16 => kernel!([saturates] |a: i16, b: i16| signed(i64::from(a) + i64::from(b), 16, saturates)),
        v_sub_i16 => kernel!([saturates] |a: i16, b: i16| signed(i64::from(a) - i64::from(b), 16, saturates)),
        v_mul_lo_u16 => kernel!(|a: u16, b: u16| a.wrapping_mul(b)),
        v_mad_u16 | v_mad_legacy_u16 => kernel!([saturates] |a: u16, b: u16, c: u16| {
            unsigned(i64::from(a) * i64::from(b) + i64::from(c), 16, saturates)
        }),
        v_mad_i16 | v_mad_legacy_i16 => kernel!([saturates] |a: i16, b: i16, c: i16| {
            signed(i64::from(a) * i64::from(b) + i64::from(c), 16, saturates)
        }),
        v_mad_u32_u16 => kernel!([saturates] |a: u16, b: u16, c: u32| {
            unsigned(i64::from(a) * i64::from(b) + i64::from(c), 32, saturates)
        }),
        v_mad_i32_i16 => kernel!([saturates] |a: i16, b: i16, c: i32| {
            signed(i64::from(a) * i64::from(b) + i64::from(c), 32, saturates)
        }),

        v_sad_u8 => kernel!([saturates] |a: u32, b: u32, c: u32| {
            unsigned(sum_parts(a, b, 8, distance) + i64::from(c), 32, saturates)
        }),
        v_sad_hi_u8 => kernel!([saturates] |a: u32, b: u32, c: u32| {
            unsigned((sum_parts(a, b, 8, distance) << 16) + i64::from(c), 32, saturates)
        }),
        v_sad_u16 => kernel!([saturates] |a: u32, b: u32, c: u32| {
            unsigned(sum_parts(a, b, 16, distance) + i64::from(c), 32, saturates)
        }),
        v_sad_u32 => kernel!([saturates] |a: u32, b: u32, c: u32| unsigned(distance(a, b) + i64::from(c), 32, saturates)),
        v_msad_u8 => kernel!([saturates] |a: u32, b: u32, c: u32| {
            unsigned(sum_parts(a, b, 8, |a, b| if b == 0 { 0 } else { distance(a, b) }) + i64::from(c), 32, saturates)
        }),
        v_qsad_pk_u16_u8 => kernel!([saturates] |a: u64, b: u32, c: u64| sliding_distances(a, b, c, false, saturates)),
        v_mqsad_pk_u16_u8 => kernel!([saturates] |a: u64, b: u32, c: u64| sliding_distances(a, b, c, true, saturates)),
        v_lerp_u8 => kernel!(|a: u32, b: u32, c: u32| {
            let mean = |low: u32| ((a >> low & 0xFF) + (b >> low & 0xFF) + (c >> low & 1)) >> 1 << low;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        v_dot2_u32_u16 => unsigned_dot::<16>(),
        v_dot4_u32_u8 => unsigned_dot::<8>(),
        v_dot8_u32_u4 => unsigned_dot::<4>(),
        v_dot2_i32_i16 => signed_dot::<16>(),
        v_dot4_i32_i8 | v_dot4c_i32_i8 => signed_dot::<8>(),
        v_dot8_i32_i4 => signed_dot::<4>(),
        v_dot4_i32_iu8 => mixed_dot::<8>(),
        v_dot8_i32_iu4 => mixed_dot::<4>(),
        _ => return None,
    })
}
