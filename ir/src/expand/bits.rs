//! Bit fields, packed numbers, and casts between vectors of different widths.

use super::math;
use super::vector::{self, Components};
use crate::{Alu, Builder, Type, Value};

/// The range of a normalised integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// From 0 to 1.
    Unsigned,
    /// From -1 to 1.
    Signed,
}

impl Norm {
    /// The integer of this width that stands for 1.
    fn one(self, width: u32) -> f64 {
        f64::from(u32::MAX >> (32 - width + u32::from(self == Self::Signed)))
    }
}

/// How many of a type's bits are left beside `count`.
fn spare_bits(b: &mut Builder, ty: Type, count: Value) -> Value {
    let width = b.i32(ty.bits());
    b.isub(width, count)
}

fn zero_if_empty(b: &mut Builder, count: Value, field: Value) -> Value {
    let (is_empty, zero) = (b.with_i32(Alu::IEq, count, 0), b.like(field, 0.0));
    b.select(is_empty, zero, field)
}

/// The field of `count` bits at `offset`, which may be empty or the whole integer.
pub fn extract_bits(b: &mut Builder, signed: bool, base: Value, offset: Value, count: Value) -> Value {
    let [offset, count] = [offset, count].map(|number| b.zext(Type::I32, number));
    if b.ty(base) == Type::I32 {
        let field = b.alu(if signed { Alu::SBfe } else { Alu::UBfe }, &[base, offset, count]);
        // The width counts modulo 32, so the whole word would come out as zero.
        let is_part = b.with_i32(Alu::ULt, count, 32);
        return b.select(is_part, field, base);
    }
    // Shift the field up to the top, then down to the bottom.
    let spare = spare_bits(b, b.ty(base), count);
    let above = b.isub(spare, offset);
    let raised = b.alu(Alu::Shl, &[base, above]);
    let field = b.alu(if signed { Alu::AShr } else { Alu::LShr }, &[raised, spare]);
    zero_if_empty(b, count, field)
}

/// `base` with the field of `count` bits at `offset` replaced by the low bits of `new`.
pub fn insert_bits(b: &mut Builder, base: Value, new: Value, offset: Value, count: Value) -> Value {
    let [offset, count] = [offset, count].map(|number| b.zext(Type::I32, number));
    let operands = [b.like(base, -1.0), spare_bits(b, b.ty(base), count)];
    let ones = b.alu(Alu::LShr, &operands);
    let ones = zero_if_empty(b, count, ones);
    let [mask, new] = [ones, new].map(|bits| b.alu(Alu::Shl, &[bits, offset]));
    if b.ty(base) == Type::I32 {
        return b.alu(Alu::Bfi, &[mask, new, base]);
    }
    let outside = b.not(mask);
    let (kept, new) = (b.and(base, outside), b.and(new, mask));
    b.or(kept, new)
}

/// The bits of numbers of one type as numbers of another, lowest first.
pub fn reinterpret(b: &mut Builder, ty: Type, numbers: &[Value]) -> Components {
    let from = numbers.first().map_or(Type::VOID, |&first| b.ty(first));
    let mut result = Components::new();
    let (Some(source), Some(target)) = (Type::int(from.bits()), Type::int(ty.bits())) else {
        result.push(vector::wrong_shape(b));
        return result;
    };
    if source == target {
        return numbers.iter().map(|&number| b.bitcast(ty, number)).collect();
    }
    let integers: Components = numbers.iter().map(|&number| b.bitcast(source, number)).collect();
    if source.bits() < target.bits() {
        let count = (target.bits() / source.bits()) as usize;
        if !integers.len().is_multiple_of(count) {
            vector::wrong_shape(b);
        }
        result.extend(integers.chunks_exact(count).map(|parts| join_bits(b, target, parts)));
    } else {
        for &whole in &integers {
            let starts = (0..source.bits()).step_by(target.bits() as usize);
            result.extend(starts.map(|start| part_of(b, whole, start, target)));
        }
    }
    result.iter().map(|&integer| b.bitcast(ty, integer)).collect()
}

fn join_bits(b: &mut Builder, ty: Type, parts: &[Value]) -> Value {
    if ty == Type::I64 {
        let (low, high) = parts.split_at(parts.len() / 2);
        let halves = [low, high].map(|half| join_bits(b, Type::I32, half));
        return b.alu(Alu::Pack, &halves);
    }
    let place = |(&part, position): (&Value, u32)| {
        let wide = b.zext(ty, part);
        b.with_i32(Alu::Shl, wide, position * ty.bits() / parts.len() as u32)
    };
    let placed: Components = parts.iter().zip(0..).map(place).collect();
    vector::combine(b, Alu::Or, &placed)
}

fn part_of(b: &mut Builder, mut whole: Value, start: u32, ty: Type) -> Value {
    if b.ty(whole) == Type::I64 {
        whole = b.alu(if start < 32 { Alu::Low } else { Alu::High }, &[whole]);
    }
    let lowered = b.with_i32(Alu::LShr, whole, start % 32);
    b.zext(ty, lowered)
}

/// `N` floats as normalised integers in one word.
///
/// This follows GLSL's formula, which rounds the product first. `PackUnorm` may give the neighbouring integer.
pub fn pack_norm<const N: usize>(b: &mut Builder, norm: Norm, numbers: [Value; N]) -> Value {
    let width = (32 / N.max(1) as u32).max(2);
    let fields: [Value; N] = std::array::from_fn(|position| {
        let clamped = if norm == Norm::Signed {
            let [low, high] = [-1.0, 1.0].map(|bound| b.f32(bound));
            math::clamp(b, [Alu::FMax, Alu::FMin], numbers[position], low, high)
        } else {
            b.alu(Alu::FSat, &[numbers[position]])
        };
        let scaled = b.with_number(Alu::FMul, clamped, norm.one(width));
        let rounded = b.alu(Alu::FRound, &[scaled]);
        let mut field = b.convert(Alu::FToS, Type::I32, rounded);
        // The sign's copies would cover the fields above.
        if norm == Norm::Signed && position + 1 < N {
            field = b.with_i32(Alu::And, field, u32::MAX >> (32 - width));
        }
        b.with_i32(Alu::Shl, field, width * position as u32)
    });
    vector::combine(b, Alu::Or, &fields)
}

/// The `N` normalised integers in a word, as `f32`.
pub fn unpack_norm<const N: usize>(b: &mut Builder, norm: Norm, word: Value) -> [Value; N] {
    std::array::from_fn(|position| {
        let (width, signed) = ((32 / N as u32).max(2), norm == Norm::Signed);
        let [offset, count] = [position as u32 * width, width].map(|number| b.i32(number));
        let field = extract_bits(b, signed, word, offset, count);
        let number = b.convert(if signed { Alu::SToF } else { Alu::UToF }, Type::F32, field);
        let scaled = b.with_number(Alu::FMul, number, norm.one(width).recip());
        // The lowest integer is below -1.
        if signed { b.with_number(Alu::FMax, scaled, -1.0) } else { scaled }
    })
}

/// The two half floats in a word, as `f32`.
pub fn unpack_halves(b: &mut Builder, word: Value) -> Components {
    let halves = reinterpret(b, Type::F16, &[word]);
    halves.iter().map(|&half| b.convert(Alu::FConvert, Type::F32, half)).collect()
}

/// The sum of integers, held within their range.
pub fn saturating_add(b: &mut Builder, signed: bool, x: Value, y: Value) -> Value {
    let (ty, sum) = (b.ty(x), b.iadd(x, y));
    let is_lower = b.alu(if signed { Alu::SLt } else { Alu::ULt }, &[sum, x]);
    if !signed {
        let greatest = b.constant(ty, u64::MAX);
        return b.select(is_lower, greatest, sum);
    }
    let is_negative = b.with_number(Alu::SLt, y, 0.0);
    let [least, greatest] = [!(ty.mask() >> 1), ty.mask() >> 1].map(|bits| b.constant(ty, bits));
    let (wraps, bound) = (b.alu(Alu::Xor, &[is_lower, is_negative]), b.select(is_negative, least, greatest));
    b.select(wraps, bound, sum)
}
