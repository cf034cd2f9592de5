//! Divides indices: 32-bit numbers that are known not to be negative, and mostly to be small.

use super::context::Lower;
use gcnc_ir::{Alu, Function, OpKinds, Type, Value};
use gcnc_opt::Ranges;

/// The divisions whose operands are not negative, in order, each with its largest dividend.
#[derive(Default)]
pub struct SmallDivisions(Vec<(Value, u32)>);

impl SmallDivisions {
    pub fn find(function: &Function, lanes: u32) -> Self {
        if !function.has(OpKinds::DIVISION) {
            return Self::default();
        }
        let (order, mut ranges) = (Vec::from_iter(function.instructions()), Ranges::default());
        ranges.run(function, &order, lanes);
        let small = |value: Value| {
            let [x, y] = [0, 1].map(|index| ranges.of(function, function.operand(value, index)));
            (x.is_not_negative() && y.is_not_negative()).then_some((value, x.max))
        };
        let divisions = order
            .into_iter()
            .filter(|&value| function.op(value).kinds() == OpKinds::DIVISION && function.ty(value) == Type::I32);
        let mut found: Vec<_> = divisions.filter_map(small).collect();
        found.sort_unstable();
        Self(found)
    }
}

impl Lower<'_> {
    /// What replaces `value`, if it is such a division. It is unsigned, and by a constant perhaps one short product.
    pub(super) fn small_division(&mut self, alu: Alu, value: Value) -> Option<Value> {
        let found = &self.small_divisions.0;
        let max = u64::from(found[found.binary_search_by_key(&value, |entry| entry.0).ok()?].1);
        let [x, y] = [0, 1].map(|index| self.function().operand(value, index));
        let wants_quotient = matches!(alu, Alu::UDiv | Alu::SDiv);
        let divisor = self.function().constant(y).filter(|&divisor| divisor > 0);
        let short = divisor.filter(|divisor| !divisor.is_power_of_two()).and_then(|divisor| {
            // As for any constant, the multiplier's error times the largest dividend must stay below the scale.
            let candidates = (divisor.ilog2() + 1..u32::BITS).map(|shift| ((1u64 << shift).div_ceil(divisor), shift));
            let mut fitting = candidates.take_while(|&(multiplier, _)| multiplier * max <= u32::MAX.into());
            fitting.find(|&(multiplier, shift)| (multiplier * divisor - (1 << shift)) * max < 1 << shift)
        });
        Some(match (divisor, short) {
            (Some(divisor), _) if max < divisor && wants_quotient => ir!(self 0),
            (Some(divisor), _) if max < divisor => x,
            (_, Some((multiplier, shift))) => {
                let quotient = ir!(self (LShr (IMul x {multiplier as u32}) shift));
                if wants_quotient { quotient } else { ir!(self (ISub x (IMul quotient y))) }
            }
            _ => self.divide(if wants_quotient { Alu::UDiv } else { Alu::URem }, x, y),
        })
    }
}
