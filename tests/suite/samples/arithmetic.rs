//! Integers and floats of every width.

use crate::case::{Case, bits, noise, pair, per_lane, words};
use half::f16;
use serde_json::json;
use std::array::from_fn;

fn split<const N: usize>(values: &[u64]) -> [u32; N] {
    from_fn(|index| (values[index / 2] >> (index % 2 * 32)) as u32)
}

fn pack_halves(halves: [f16; 2]) -> u32 {
    u32::from(halves[0].to_bits()) | u32::from(halves[1].to_bits()) << 16
}

#[test]
fn division() {
    per_lane("division.comp", |id, a, b| {
        let divisor = (b >> (id % 32)).max(1);
        let signed = if id % 2 == 0 { ((divisor >> 1) + 1) as i32 } else { -((divisor >> 2) as i32) - 2 };
        let [by_signed, by_minus_5, by_8] = [signed, -5, 8].map(|divisor| (a as i32 / divisor) as u32);
        let uniform = pair(id / 64 + 30)[0] / (id / 64 + 11);
        [a / divisor, a % divisor, by_signed, a / 7, a % 1000, by_minus_5, by_8, uniform]
    })
    .check();
}

#[test]
fn bit_operations() {
    per_lane("bits.comp", |id, a, b| {
        let (offset, width) = (id % 17, b % 16);
        let mask = (1 << width) - 1;
        let (field, sign) = (a >> offset & mask, 1 << width >> 1);
        let highest = |x: u32| x.checked_ilog2().unwrap_or(u32::MAX);
        let ((sum, carry), (low, high)) = (a.overflowing_add(b), a.carrying_mul(b, 0));
        [
            field,
            (field ^ sign).wrapping_sub(sign),
            a & !(mask << offset) | (b & mask) << offset,
            a.reverse_bits(),
            a.count_ones(),
            highest(a & a.wrapping_neg()),
            highest(a),
            highest(if (a as i32) < 0 { !a } else { a }),
            sum + u32::from(carry),
            high,
            low,
        ]
    })
    .check();
}

#[test]
fn integers_of_64_bits() {
    per_lane::<12>("int64.comp", |id, _, _| {
        let [x, y] = [id, id ^ 9].map(pair).map(|[low, high]| u64::from(low) | u64::from(high) << 32);
        let shift = id % 64;
        split(&[
            x.wrapping_add(y),
            x.wrapping_mul(y),
            x / (y >> shift | 1),
            (x as i64 >> shift) as u64,
            (x as i64).min(y as i64) as u64,
            if x < y { x << shift } else { x - y },
        ])
    })
    .check();
}

#[test]
fn integers_of_8_and_16_bits() {
    let (before_bytes, before_shorts) = (&noise(96)[64..], &noise(64)[..]);
    let (mut bytes, mut shorts) = (Vec::new(), Vec::new());
    for id in 0..128 {
        let small = (before_bytes[id / 4] >> (id % 4 * 8)) as i8;
        let medium = (before_shorts[id / 2] >> (id % 2 * 16)) as u16;
        bytes.push((small.wrapping_mul(5) >> 1).max(medium as i8) as u8);
        shorts.extend((medium.wrapping_mul(medium).wrapping_add(small as u16) / 3).to_le_bytes());
    }
    Case::dispatch("narrow.comp", [2, 1, 1])
        .buffer(before_bytes, words(&bytes))
        .buffer(before_shorts, words(&shorts))
        .check();
}

#[test]
fn floats_of_16_bits() {
    per_lane("half.comp", |_, a, b| {
        let x = [a % 2000, b % 2000].map(|n| f16::from_f32(n as f32 / 16.0));
        let y = [b % 999, a % 777].map(|n| f16::from_f32(n as f32 / 64.0 + 0.5));
        let (results, least) = (from_fn(|c| x[c] * y[c] + x[c]), from_fn(|c| x[c].min(y[c])));
        [pack_halves(results), pack_halves(least), x[0].to_f32() as u32, u32::from(x[1] < y[1])]
    })
    .check();
}

#[test]
fn floats_of_64_bits() {
    per_lane::<10>("double.comp", |_, a, b| {
        let (x, y) = (f64::from(a as i32) * 0.001, f64::from(b) + 0.5);
        let results = [x.mul_add(y, x), x.floor(), y.round_ties_even(), f64::from((x / y) as f32), x.trunc().max(-y)];
        split(&results.map(f64::to_bits))
    })
    .check();
}

#[test]
fn elementary_functions() {
    per_lane("functions.comp", |_, a, b| {
        let (x, y) = (f64::from(a % 1000) / 200.0 - 2.5, f64::from(b % 1000) / 250.0 + 0.25);
        let ramp = ((x + 1.0) / (y + 1.0)).clamp(0.0, 1.0);
        let (step, mix) = (ramp * ramp * (3.0 - 2.0 * ramp), 0.75 * x + 0.25 * y);
        [x.sin(), x.cos(), x.exp(), y.ln(), y.powf(x), y.sqrt(), y.powf(-0.5), x / y, x.atan2(y), x.tanh(), step, mix]
            .map(|result| (result as f32).to_bits())
    })
    .within(2e-5)
    .check();
}

#[test]
fn packing() {
    per_lane("packing.comp", |_, a, b| {
        // The least 16-bit integer stands for -1, as the one above it does.
        let [low, high] = [a, a >> 16].map(|half| u32::from((half as i16).max(-i16::MAX) as u16));
        let halves = [a, b].map(|n| f16::from_f32((n % 512) as f32 / 4.0 - 64.0));
        let unpacked = f16::from_bits((b >> 16 & 0x3FFF | 0x0400) as u16).to_f32();
        [a.swap_bytes(), high | low << 16, pack_halves(halves), unpacked.to_bits()]
    })
    .check();
}

#[test]
fn matrices() {
    let stored: Vec<f32> = (0..24).map(|index| (index * index % 13 - 4) as f32).collect();
    let by_column = |row: usize, column: usize| stored[4 * column + row];
    let by_row = |row: usize, column: usize| stored[12 + 4 * row + column];
    let outputs = (0..64).flat_map(|id| {
        let point = [id as f32 + 0.5, (id % 5) as f32 - 2.0, 9.0];
        let turned: [f32; 3] = from_fn(|row| (0..3).map(|column| by_row(row, column) * point[column]).sum());
        let [x, y, z] = from_fn(|row| (0..3).map(|column| by_column(row, column) * turned[column]).sum());
        [x, y, z, by_row(id / 3 % 3, id % 3)]
    });
    Case::dispatch("matrices.comp", [1, 1, 1])
        .resource("buffers", "matrices", json!({"f32": stored}))
        .bind(json!({"uniform_buffer": "matrices"}))
        .with("push_constants", json!({"f32": [0.5, -2, 8]}))
        .output(bits(outputs))
        .check();
}

#[test]
fn anything_to_the_power_zero_is_one() {
    let pairs = [0.0, 0.0, f32::INFINITY, 0.0, 0.0, 2.0, 1.0, f32::INFINITY];
    Case::dispatch("powers.comp", [1, 1, 1]).input(&bits(pairs)).output(bits([1.0, 1.0, 0.0, 1.0])).check();
}
