//! What the guards and the results of the algebraic rules ask about values.

use super::error::BuildError;
use super::state::Builder;
use crate::{Alu, Builtin, Op, Type, Value, fold};

#[inline(always)]
pub(super) fn is_number(b: &Builder, value: Value, number: f64) -> bool {
    b.func.constant(value).is_some_and(|bits| bits == fold::number_bits(b.func.ty(value), number))
}

pub(super) fn bits(b: &Builder, constant: Value) -> u64 {
    let bits = b.func.constant(constant);
    debug_assert!(bits.is_some(), "a rule asks for the bits of what it did not match as a constant");
    bits.unwrap_or(0)
}

pub(super) fn signed(b: &Builder, constant: Value) -> i64 {
    fold::signed(b.ty(constant), bits(b, constant))
}

pub(super) fn float(b: &Builder, constant: Value) -> f64 {
    fold::float(b.ty(constant), bits(b, constant))
}

/// How far a constant shifts a value of type `ty`.
pub(super) fn count(b: &Builder, ty: Type, constant: Value) -> u32 {
    bits(b, constant) as u32 & (ty.bits() - 1)
}

pub(super) fn log2(b: &mut Builder, constant: Value) -> Value {
    b.i32(bits(b, constant).trailing_zeros())
}

/// A float to the power of `exponent`, which is a power of two.
pub(super) fn by_squaring(b: &mut Builder, base: Value, exponent: Value) -> Value {
    (0..float(b, exponent).log2() as u32).fold(base, |power, _| b.fmul(power, power))
}

pub(super) fn may_skip_flush(b: &Builder, ty: Type) -> bool {
    !b.controls.must_flush(ty)
}

/// Whether two constants combine into one, without overflow, and without vanishing.
pub(super) fn folds(b: &Builder, alu: Alu, left: Value, right: Value) -> bool {
    let ty = b.ty(left);
    let result = fold::evaluate(alu, ty, ty, [bits(b, left), bits(b, right), 0], b.controls);
    result
        .map(|bits| fold::float(ty, bits))
        .is_some_and(|number| number.is_finite() && (number != 0.0 || alu != Alu::FMul))
}

/// The bits that an integer which is no result of arithmetic may have set.
fn bits_of_leaf(b: &Builder, value: Value) -> u64 {
    match b.func.op(value) {
        Op::Const(_) => bits(b, value),
        // A work group has at most 1,024 invocations.
        Op::Builtin(Builtin::LocalId(_)) => 0x3FF,
        _ => b.ty(value).mask(),
    }
}

/// Whether an integer's sign bit may be set.
pub(super) fn may_be_negative(b: &Builder, value: Value) -> bool {
    possible_bits(b, value) >> (b.ty(value).bits() - 1) != 0
}

/// The bits of an integer that may be set, by its own operation alone.
pub(super) fn possible_bits(b: &Builder, value: Value) -> u64 {
    let ty = b.ty(value);
    let Op::Alu(alu) = b.func.op(value) else { return bits_of_leaf(b, value) };
    let operands = b.func.operands(value);
    let constant = |index: usize| operands.get(index).and_then(|&operand| b.func.constant(operand));
    ty.mask()
        & match (alu, constant(1), constant(2)) {
            (Alu::And, Some(mask), _) => mask,
            (Alu::LShr, Some(_), _) => ty.mask() >> count(b, ty, operands[1]),
            (Alu::Shl, Some(_), _) => ty.mask() << count(b, ty, operands[1]),
            (Alu::IMul, Some(factor), _) => u64::MAX.checked_shl(factor.trailing_zeros()).unwrap_or(0),
            (Alu::IAdd, Some(term), _) => {
                u64::MAX >> bits_of_leaf(b, operands[0]).saturating_add(term).leading_zeros().min(u64::BITS - 1)
            }
            (Alu::Select, Some(first), Some(second)) => first | second,
            (Alu::ZExt, ..) => b.ty(operands[0]).mask(),
            // A count of up to 64 takes seven bits.
            (Alu::BitCount, ..) => 0x7F,
            _ => u64::MAX,
        }
}

/// Whether `mask` clears just the low bits of the sum of `term` and `constant`, and one of those has none there.
pub(super) fn rounds_down_without_carry(b: &Builder, term: Value, constant: Value, mask: Value) -> bool {
    let low = !bits(b, mask) & b.ty(mask).mask();
    low.wrapping_add(1).is_power_of_two() && (bits(b, constant) & low == 0 || possible_bits(b, term) & low == 0)
}

/// Whether a float is known to be zero, positive or NaN.
pub(super) fn is_not_negative(b: &Builder, value: Value, depth: u8) -> bool {
    use Alu::*;
    let operand = |index| depth > 0 && is_not_negative(b, b.func.operand(value, index), depth - 1);
    match b.func.op(value) {
        Op::Const(_) => float(b, value).is_sign_positive(),
        Op::Alu(FAbs | FSat | FExp2 | FSqrt | FRsq | FFract | UToF) => true,
        Op::Alu(FMul) => b.func.operand(value, 0) == b.func.operand(value, 1) || operand(1) && operand(0),
        Op::Alu(FAdd | FMin) => operand(1) && operand(0),
        Op::Alu(FMax) => operand(1) || operand(0),
        Op::Alu(FRcp | FFloor | FCeil | FTrunc | FRound) => operand(0),
        Op::Alu(Select) => operand(1) && operand(2),
        _ => false,
    }
}

pub(super) fn is_whole(b: &Builder, value: Value) -> bool {
    matches!(b.func.op(value), Op::Alu(Alu::FFloor | Alu::FCeil | Alu::FTrunc | Alu::FRound | Alu::UToF | Alu::SToF))
}

/// The conversion and the operand, if `value` is an integer of another width.
pub(super) fn extension_of(b: &Builder, value: Value) -> Option<(Alu, Value)> {
    let Op::Alu(alu @ (Alu::ZExt | Alu::SExt)) = b.func.op(value) else { return None };
    Some((alu, b.func.operand(value, 0)))
}

/// Narrows a converted integer by converting its operand instead.
pub(super) fn resize_extension(b: &mut Builder, value: Value, ty: Type) -> Value {
    let Some((alu, operand)) = extension_of(b, value) else {
        b.fail(BuildError::Internal("a rule narrows what is no extension"));
        return value;
    };
    b.convert(alu, ty, operand)
}
