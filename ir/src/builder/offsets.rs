//! Brings the constants in an offset together, so that they can go into the offset field of an instruction.

use super::state::Builder;
use crate::{Alu, Op, Value};

/// How deep in an offset's expression constants are looked for.
const OFFSET_DEPTH: u8 = 5;

/// The same offset as a sum whose last term holds the constants, so that neighbouring accesses share the rest.
pub(super) fn with_constant_last(b: &mut Builder, offset: Value) -> Value {
    if b.func.matches::<2>(offset, Alu::IAdd).is_some_and(|[rest, _]| constant_part(b, rest, OFFSET_DEPTH) == 0)
        && b.func.constant(b.func.operand(offset, 1)).is_some()
    {
        return offset;
    }
    match constant_part(b, offset, OFFSET_DEPTH) {
        0 => offset,
        constant => {
            let operands = [variable_part(b, offset, OFFSET_DEPTH), b.i32(constant)];
            b.alu(Alu::IAdd, &operands)
        }
    }
}

/// A sum's or a multiple's operation and operands.
#[inline(always)]
fn linear_terms(b: &Builder, value: Value, depth: u8) -> Option<(Alu, Value, Value)> {
    let (Op::Alu(alu @ (Alu::IAdd | Alu::Shl | Alu::IMul)), 1..) = (b.func.op(value), depth) else {
        return None;
    };
    let [left, right] = b.func.matches(value, alu)?;
    (alu == Alu::IAdd || b.func.constant(right).is_some()).then_some((alu, left, right))
}

fn constant_part(b: &Builder, value: Value, depth: u8) -> u32 {
    let Some((alu, left, right)) = linear_terms(b, value, depth) else {
        return b.func.constant(value).unwrap_or(0) as u32;
    };
    let (left, constant) = (constant_part(b, left, depth - 1), b.func.constant(right).map(|bits| bits as u32));
    match (alu, constant) {
        (_, None) => left.wrapping_add(constant_part(b, right, depth - 1)),
        (Alu::IAdd, Some(term)) => left.wrapping_add(term),
        (Alu::Shl, Some(count)) => left.wrapping_shl(count),
        (_, Some(factor)) => left.wrapping_mul(factor),
    }
}

fn variable_part(b: &mut Builder, value: Value, depth: u8) -> Value {
    match linear_terms(b, value, depth) {
        _ if constant_part(b, value, depth) == 0 => value,
        Some((alu, left, right)) => {
            let left = variable_part(b, left, depth - 1);
            let right = if alu == Alu::IAdd { variable_part(b, right, depth - 1) } else { right };
            b.alu(alu, &[left, right])
        }
        None => b.i32(0),
    }
}
