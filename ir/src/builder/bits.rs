//! Bit fields, packed numbers, and casts between vectors of different widths.

use super::{Builder, Components};
use crate::{Alu, Type, Value};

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

impl Builder {
    /// How many of a type's bits are left beside `count`.
    fn spare_bits(&mut self, ty: Type, count: Value) -> Value {
        let width = self.i32(ty.bits());
        self.isub(width, count)
    }

    fn zero_if_empty(&mut self, count: Value, field: Value) -> Value {
        let (is_empty, zero) = (self.with_i32(Alu::IEq, count, 0), self.like(field, 0.0));
        self.select(is_empty, zero, field)
    }

    /// The field of `count` bits at `offset`, which may be empty or the whole integer.
    pub fn extract_bits(&mut self, signed: bool, base: Value, offset: Value, count: Value) -> Value {
        let [offset, count] = [offset, count].map(|number| self.zext(Type::I32, number));
        if self.ty(base) == Type::I32 {
            let field = self.alu(if signed { Alu::SBfe } else { Alu::UBfe }, &[base, offset, count]);
            let is_part = self.with_i32(Alu::ULt, count, 32);
            return self.select(is_part, field, base);
        }
        let spare = self.spare_bits(self.ty(base), count);
        let above = self.isub(spare, offset);
        let raised = self.alu(Alu::Shl, &[base, above]);
        let field = self.alu(if signed { Alu::AShr } else { Alu::LShr }, &[raised, spare]);
        self.zero_if_empty(count, field)
    }

    /// `base` with the field of `count` bits at `offset` replaced by the low bits of `new`.
    pub fn insert_bits(&mut self, base: Value, new: Value, offset: Value, count: Value) -> Value {
        let [offset, count] = [offset, count].map(|number| self.zext(Type::I32, number));
        let operands = [self.like(base, -1.0), self.spare_bits(self.ty(base), count)];
        let ones = self.alu(Alu::LShr, &operands);
        let ones = self.zero_if_empty(count, ones);
        let [mask, new] = [ones, new].map(|bits| self.alu(Alu::Shl, &[bits, offset]));
        if self.ty(base) == Type::I32 {
            return self.alu(Alu::Bfi, &[mask, new, base]);
        }
        let outside = self.not(mask);
        let (kept, new) = (self.and(base, outside), self.and(new, mask));
        self.or(kept, new)
    }

    /// The bits of numbers of one type as numbers of another, lowest first.
    pub fn reinterpret(&mut self, ty: Type, numbers: &[Value]) -> Components {
        let from = numbers.first().map_or(Type::VOID, |&first| self.ty(first));
        let mut result = Components::new();
        let (Some(source), Some(target)) = (Type::int(from.bits()), Type::int(ty.bits())) else {
            result.push(self.wrong_shape());
            return result;
        };
        if source == target {
            return numbers.iter().map(|&number| self.bitcast(ty, number)).collect();
        }
        let integers: Components = numbers.iter().map(|&number| self.bitcast(source, number)).collect();
        if source.bits() < target.bits() {
            let count = (target.bits() / source.bits()) as usize;
            if !integers.len().is_multiple_of(count) {
                self.wrong_shape();
            }
            result.extend(integers.chunks_exact(count).map(|parts| self.join_bits(target, parts)));
        } else {
            for &whole in &integers {
                let starts = (0..source.bits()).step_by(target.bits() as usize);
                result.extend(starts.map(|start| self.part_of(whole, start, target)));
            }
        }
        result.iter().map(|&integer| self.bitcast(ty, integer)).collect()
    }

    fn join_bits(&mut self, ty: Type, parts: &[Value]) -> Value {
        if ty == Type::I64 {
            let (low, high) = parts.split_at(parts.len() / 2);
            let halves = [low, high].map(|half| self.join_bits(Type::I32, half));
            return self.alu(Alu::Pack, &halves);
        }
        let place = |(&part, position): (&Value, u32)| {
            let wide = self.zext(ty, part);
            self.with_i32(Alu::Shl, wide, position * ty.bits() / parts.len() as u32)
        };
        let placed: Components = parts.iter().zip(0..).map(place).collect();
        self.combine(Alu::Or, &placed)
    }

    fn part_of(&mut self, mut whole: Value, start: u32, ty: Type) -> Value {
        if self.ty(whole) == Type::I64 {
            whole = self.alu(if start < 32 { Alu::Low } else { Alu::High }, &[whole]);
        }
        let lowered = self.with_i32(Alu::LShr, whole, start % 32);
        self.zext(ty, lowered)
    }

    /// `N` floats as normalised integers in one word.
    ///
    /// This follows GLSL's formula, which rounds the product first. `PackUnorm` may give the neighbouring integer.
    pub fn pack_norm<const N: usize>(&mut self, norm: Norm, numbers: [Value; N]) -> Value {
        let width = (32 / N.max(1) as u32).max(2);
        let fields: [Value; N] = std::array::from_fn(|position| {
            let clamped = if norm == Norm::Signed {
                let [low, high] = [-1.0, 1.0].map(|bound| self.f32(bound));
                self.clamp([Alu::FMax, Alu::FMin], numbers[position], low, high)
            } else {
                self.alu(Alu::FSat, &[numbers[position]])
            };
            let scaled = self.with_number(Alu::FMul, clamped, norm.one(width));
            let rounded = self.alu(Alu::FRound, &[scaled]);
            let mut field = self.convert(Alu::FToS, Type::I32, rounded);
            if norm == Norm::Signed && position + 1 < N {
                field = self.with_i32(Alu::And, field, u32::MAX >> (32 - width));
            }
            self.with_i32(Alu::Shl, field, width * position as u32)
        });
        self.combine(Alu::Or, &fields)
    }

    /// The `N` normalised integers in a word, as `f32`.
    pub fn unpack_norm<const N: usize>(&mut self, norm: Norm, word: Value) -> [Value; N] {
        std::array::from_fn(|position| {
            let (width, signed) = ((32 / N as u32).max(2), norm == Norm::Signed);
            let [offset, count] = [position as u32 * width, width].map(|number| self.i32(number));
            let field = self.extract_bits(signed, word, offset, count);
            let number = self.convert(if signed { Alu::SToF } else { Alu::UToF }, Type::F32, field);
            let scaled = self.with_number(Alu::FMul, number, norm.one(width).recip());
            if signed { self.with_number(Alu::FMax, scaled, -1.0) } else { scaled }
        })
    }

    /// The two half floats in a word, as `f32`.
    pub fn unpack_halves(&mut self, word: Value) -> Components {
        let halves = self.reinterpret(Type::F16, &[word]);
        halves.iter().map(|&half| self.convert(Alu::FConvert, Type::F32, half)).collect()
    }

    /// The sum of integers, held within their range.
    pub fn saturating_add(&mut self, signed: bool, x: Value, y: Value) -> Value {
        let (ty, sum) = (self.ty(x), self.iadd(x, y));
        let is_lower = self.alu(if signed { Alu::SLt } else { Alu::ULt }, &[sum, x]);
        if !signed {
            let greatest = self.constant(ty, u64::MAX);
            return self.select(is_lower, greatest, sum);
        }
        let is_negative = self.with_number(Alu::SLt, y, 0.0);
        let [least, greatest] = [!(ty.mask() >> 1), ty.mask() >> 1].map(|bits| self.constant(ty, bits));
        let (wraps, bound) = (self.alu(Alu::Xor, &[is_lower, is_negative]), self.select(is_negative, least, greatest));
        self.select(wraps, bound, sum)
    }
}
