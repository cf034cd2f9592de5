//! What the atomics compute.

use super::exact::Float;
use super::float::extreme;
use gcnc_machine::isa::Opcode;
use half::f16;

/// What an atomic does with the stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomic {
    Swap,
    CompareSwap,
    FloatCompareSwap,
    Add,
    Subtract,
    ReverseSubtract,
    Increment,
    Decrement,
    And,
    Or,
    Xor,
    MaskOr,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    FloatMin,
    FloatMax,
    FloatAdd,
    /// Adds each of two f16s.
    PackedFloatAdd,
    /// Subtracts, but stops at 0.
    ClampedSubtract,
    /// Subtracts only if that stays at or above 0.
    ConditionalSubtract,
    /// Subtracts if that stays at or above 0, and else adds the second operand.
    Wrap,
    /// Adds to the high word only if the low words, which number waves, agree; then lets the next wave have its turn.
    OrderedAdd,
}

/// The numbers by which waves take turns at an [ordered add](Atomic::OrderedAdd) have 12 bits.
const ORDERED_ID_MASK: u64 = 0xFFF;

impl Atomic {
    pub fn of(opcode: Opcode) -> Option<Self> {
        if opcode.name().contains("_sub_clamp") {
            return Some(Self::ClampedSubtract);
        } else if opcode.name().ends_with("gs_reg_rtn")
            || opcode.name().ends_with("bf16")
            || opcode.name() == "ds_ordered_count"
        {
            return None;
        }
        let mut parts = opcode.name().split('_').filter(|&part| part != "atomic").skip(1);
        // In LDS, the last part tells floats and signed integers from unsigned ones.
        let (operation, kind) = (parts.next()?, parts.last().and_then(|last| last.chars().next()));
        Some(match (operation, kind) {
            ("swap" | "wrxchg" | "wrxchg2" | "wrxchg2st64", _) => Self::Swap,
            ("fcmpswap", _) | ("cmpst", Some('f')) => Self::FloatCompareSwap,
            ("cmpswap" | "cmpst", _) => Self::CompareSwap,
            ("add", Some('f')) => Self::FloatAdd,
            ("add", _) => Self::Add,
            ("pk", Some('f')) => Self::PackedFloatAdd,
            ("csub", _) => Self::ClampedSubtract,
            ("cond", _) => Self::ConditionalSubtract,
            ("wrap", _) => Self::Wrap,
            ("ordered", _) => Self::OrderedAdd,
            ("sub", _) => Self::Subtract,
            ("rsub", _) => Self::ReverseSubtract,
            ("inc", _) => Self::Increment,
            ("dec", _) => Self::Decrement,
            ("and", _) => Self::And,
            ("or", _) => Self::Or,
            ("xor", _) => Self::Xor,
            ("mskor", _) => Self::MaskOr,
            ("smin", _) | ("min", Some('i')) => Self::SignedMin,
            ("smax", _) | ("max", Some('i')) => Self::SignedMax,
            ("umin", _) | ("min", Some('u')) => Self::UnsignedMin,
            ("umax", _) | ("max", Some('u')) => Self::UnsignedMax,
            ("fmin" | "min", _) => Self::FloatMin,
            ("fmax" | "max", _) => Self::FloatMax,
            _ => return None,
        })
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::CompareSwap | Self::FloatCompareSwap)
    }

    /// The new value, in the width of `F`. `second` is the value to compare with, or the bits to set.
    pub fn apply<F: Float>(self, old: u64, data: u64, second: u64) -> u64 {
        let (float, signed) = (F::from_raw, |value: u64| value ^ F::SIGN_BIT);
        match self {
            Self::Swap => data,
            Self::CompareSwap if old == second => data,
            Self::FloatCompareSwap if float(old) == float(second) => data,
            Self::CompareSwap | Self::FloatCompareSwap => old,
            Self::Add => old.wrapping_add(data),
            Self::Subtract => old.wrapping_sub(data),
            Self::ReverseSubtract => data.wrapping_sub(old),
            Self::Increment if old >= data => 0,
            Self::Increment => old + 1,
            Self::Decrement => old.wrapping_sub(1).min(data),
            Self::And => old & data,
            Self::Or => old | data,
            Self::Xor => old ^ data,
            Self::MaskOr => old & !data | second,
            Self::SignedMin => signed(signed(old).min(signed(data))),
            Self::SignedMax => signed(signed(old).max(signed(data))),
            Self::UnsignedMin => old.min(data),
            Self::UnsignedMax => old.max(data),
            Self::FloatMin | Self::FloatMax => extreme(float(old), float(data), self == Self::FloatMax, false).raw(),
            Self::PackedFloatAdd => {
                let half = |low: u32| Self::FloatAdd.apply::<f16>(old >> low, data >> low, 0) << low;
                half(0) | half(16)
            }
            Self::ClampedSubtract => old.saturating_sub(data),
            Self::ConditionalSubtract => old.checked_sub(data).unwrap_or(old),
            Self::Wrap => old.checked_sub(data).unwrap_or(old + second),
            Self::OrderedAdd if old as u32 == data as u32 => {
                old.wrapping_add(1) & ORDERED_ID_MASK | (old >> 32).wrapping_add(data >> 32) << 32
            }
            Self::OrderedAdd => old,
            Self::FloatAdd => F::nearest(float(old).wide() + float(data).wide()).raw(),
        }
    }
}
