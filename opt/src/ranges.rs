//! Range analysis: bounds each 32-bit integer from above, and finds its low zero bits, in one walk.
//!
//! Selection uses this for 24-bit multiplies, for offsets that cannot wrap, and for wide LDS accesses.

use gcnc_entity::EntityMap;
use gcnc_ir::{Alu, Builtin, Function, Hardware, Op, Type, Value};

/// How many instructions after a loop's phis are searched for the break that bounds a counter.
const EXIT_SEARCH_LEN: usize = 8;

/// What is known about an integer, taken as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// It is at most this.
    pub max: u32,
    /// It has at least this many low zero bits.
    pub zeros: u32,
}

impl Range {
    const ANY: Self = Self::up_to(u32::MAX);

    const fn up_to(max: u32) -> Self {
        Self { max, zeros: 0 }
    }

    /// A result that wraps if it can exceed 32 bits.
    fn wrapping(max: u64, zeros: u32) -> Self {
        Self { max: u32::try_from(max).unwrap_or(u32::MAX), zeros: zeros.min(32) }
    }

    fn either(self, other: Self) -> Self {
        Self { max: self.max.max(other.max), zeros: self.zeros.min(other.zeros) }
    }

    /// The bits that may be set.
    pub fn possible_bits(self) -> u32 {
        u32::MAX.checked_shr(self.max.leading_zeros()).unwrap_or(0) & u32::MAX.checked_shl(self.zeros).unwrap_or(0)
    }

    /// Whether it is not negative when taken as signed.
    pub fn is_not_negative(self) -> bool {
        self.max <= i32::MAX as u32
    }
}

/// The result of the analysis.
#[derive(Debug, Default)]
pub struct Ranges(EntityMap<Value, Range>);

impl Ranges {
    /// What is known about an `i32`.
    #[inline]
    pub fn of(&self, function: &Function, value: Value) -> Range {
        match function.op(value) {
            Op::Const(bits) => Range { max: bits as u32, zeros: (bits as u32).trailing_zeros() },
            _ => self.0[value],
        }
    }

    /// Analyses the instructions in `order`, for a wave of `lanes`.
    pub fn run(&mut self, function: &Function, order: &[Value], lanes: u32) {
        self.0.reset(function.value_count(), Range::ANY);
        let mut header = Value::NONE;
        for &value in order {
            let op = function.op(value);
            if op.is_control() {
                header = if matches!(op, Op::Loop(_)) { value } else { Value::NONE };
            }
            if function.ty(value) != Type::I32 {
                continue;
            }
            self.0[value] = match op {
                Op::Alu(alu) => self.of_arithmetic(function, alu, function.operands(value)),
                Op::Hardware(Hardware::Argument(argument)) => Range::up_to(argument.max),
                Op::Builtin(Builtin::LaneId) | Op::CountBelow => Range::up_to(lanes - 1),
                Op::Phi if header != Value::NONE => self.of_counter(function, header, value),
                Op::Phi => {
                    let ranges = function.operands(value).iter().map(|&operand| self.of(function, operand));
                    ranges.reduce(Range::either).unwrap_or(Range::ANY)
                }
                Op::ReadFirst => self.of(function, function.operand(value, 0)),
                _ => Range::ANY,
            };
        }
    }

    /// An induction variable keeps its low zeros. If the loop starts by testing it, it is bounded too.
    fn of_counter(&self, function: &Function, header: Value, phi: Value) -> Range {
        let first = self.of(function, function.operand(phi, 0));
        let step = function.matches(function.operand(phi, 1), Alu::IAdd).filter(|&[counter, _]| counter == phi);
        let Some(step) = step.and_then(|[_, step]| function.constant(step)) else { return Range::ANY };
        let zeros = first.zeros.min(step.trailing_zeros());
        let after_phis = function.instructions_after(header).skip_while(|&value| function.is_phi(value));
        let exit = after_phis.take(EXIT_SEARCH_LEN).find(|&value| function.op(value).is_control());
        let bound = exit.filter(|&exit| matches!(function.op(exit), Op::Break(..))).and_then(|exit| {
            let [test] = function.matches(function.operand(exit, 0), Alu::Not)?;
            let is_signed = function.op(test) == Op::Alu(Alu::SLt);
            let [counter, bound] = function.matches(test, if is_signed { Alu::SLt } else { Alu::ULt })?;
            // The last value that passes the test takes one more step.
            let max = (u64::from(self.of(function, bound).max) + step).max(first.max.into());
            (counter == phi && max <= i32::MAX as u64).then_some(max)
        });
        Range::wrapping(bound.unwrap_or(u64::MAX), zeros)
    }

    fn of_arithmetic(&self, function: &Function, alu: Alu, operands: &[Value]) -> Range {
        use Alu::*;
        let range = |index: usize| operands.get(index).map_or(Range::ANY, |&operand| self.of(function, operand));
        let (a, b) = (range(0), range(1));
        let (a_max, b_max) = (u64::from(a.max), u64::from(b.max));
        let count = operands.get(1).and_then(|&count| function.constant(count)).map(|bits| bits as u32 & 31);
        match (alu, count) {
            (IAdd, _) => Range::wrapping(a_max + b_max, a.zeros.min(b.zeros)),
            (ISub, _) if let Some(divisor) = divisor_of_remainder(function, operands[0], a.max, operands[1]) => {
                Range::up_to(a.max.min(divisor - 1))
            }
            // Division by zero gives any value.
            (UDiv | SDiv | URem | SRem | SMod, Some(_))
                if b.max > 0 && (matches!(alu, UDiv | URem) || a.either(b).is_not_negative()) =>
            {
                Range::up_to(if matches!(alu, UDiv | SDiv) { a.max / b.max } else { a.max.min(b.max - 1) })
            }
            (ISub, _) => {
                let cannot_borrow = function.constant(operands[0]).is_some() && b.max <= a.max;
                Range::wrapping(if cannot_borrow { a_max } else { u64::MAX }, a.zeros.min(b.zeros))
            }
            (IMul, _) => Range::wrapping(a_max * b_max, a.zeros + b.zeros),
            (UMulHi, _) => Range::wrapping((a_max * b_max) >> 32, 0),
            (Shl, Some(count)) => Range::wrapping(a_max << count, a.zeros + count),
            (Shl, None) => Range::wrapping(a_max << b_max.min(31), a.zeros),
            (LShr | AShr, count) if alu == LShr || a.is_not_negative() => match count {
                Some(count) => Range { max: a.max >> count, zeros: a.zeros.saturating_sub(count) },
                None => Range::up_to(a.max),
            },
            (And, _) => Range { max: a.max.min(b.max), zeros: a.zeros.max(b.zeros) },
            (Or | Xor, _) => Range { max: a.possible_bits() | b.possible_bits(), zeros: a.zeros.min(b.zeros) },
            (UMin, _) => Range { max: a.max.min(b.max), zeros: a.zeros.min(b.zeros) },
            (SMin, _) if a.either(b).is_not_negative() => Range::up_to(a.max.min(b.max)),
            // One operand is not negative, so neither is the maximum.
            (SMax, _) if a.is_not_negative() != b.is_not_negative() => Range::up_to(i32::MAX as u32),
            (UMax | SMax | SMin, _) => a.either(b),
            (Select, _) => b.either(range(2)),
            (BitCount, _) => Range::up_to(u64::BITS),
            (ZExt, _) => Range::wrapping(function.ty(operands[0]).mask(), 0),
            _ => Range::ANY,
        }
    }
}

/// The constant that `x - product` is a remainder by, if `product` is it times a quotient of `x` that has become a
/// multiplication, and that is exact for each `x` up to `max`.
fn divisor_of_remainder(function: &Function, x: Value, max: u32, product: Value) -> Option<u32> {
    let with_constant = |value: Value, alu: Alu| {
        let [operand, constant] = function.matches(value, alu)?;
        Some((operand, u128::from(function.constant(constant)?)))
    };
    let (quotient, divisor) = with_constant(product, Alu::IMul)?;
    let (scaled, shift) = with_constant(quotient, Alu::LShr).unwrap_or((quotient, 0));
    let (dividend, multiplier, scale) = match with_constant(scaled, Alu::UMulHi) {
        Some((dividend, multiplier)) => (dividend, multiplier, 1u128 << (32 + shift % 32)),
        None => {
            let fits = |&(_, multiplier): &(Value, u128)| multiplier * u128::from(max) <= u32::MAX.into();
            let (dividend, multiplier) = with_constant(scaled, Alu::IMul).filter(fits)?;
            (dividend, multiplier, 1 << (shift % 32))
        }
    };
    let error = (multiplier * divisor).checked_sub(scale)?;
    (dividend == x && error * u128::from(max) < scale).then_some(divisor as u32)
}
