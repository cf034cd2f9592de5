//! Votes among the lanes of a subgroup.

use super::vector::{self, Components};
use crate::Builtin;
use crate::{Alu, Builder, Op, Type, Value};

/// The `i64` mask of the active lanes.
pub fn active_lanes(b: &mut Builder) -> Value {
    let always = b.bool(true);
    b.ballot(always)
}

/// Whether `condition` holds in any active lane.
pub fn vote_any(b: &mut Builder, condition: Value) -> Value {
    let mask = b.ballot(condition);
    b.is_nonzero(mask)
}

/// Whether `condition` holds in all active lanes.
pub fn vote_all(b: &mut Builder, condition: Value) -> Value {
    let fails = b.not(condition);
    let any_fails = vote_any(b, fails);
    b.not(any_fails)
}

/// Whether a vector is the same in all active lanes.
pub fn vote_equal(b: &mut Builder, vector: &[Value]) -> Value {
    let firsts: Components = vector.iter().map(|&component| b.read_first(component)).collect();
    let agrees = all_equal(b, vector, &firsts);
    vote_all(b, agrees)
}

pub(super) fn all_equal(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let mut each = Components::new();
    for (&x, &y) in x.iter().zip(y) {
        if !b.ty(x).is_handle() {
            each.push(b.equal(x, y));
        }
    }
    vector::combine(b, Alu::And, &each)
}

/// Whether this is the first active lane.
pub fn elect(b: &mut Builder) -> Value {
    let active = active_lanes(b);
    let before = b.instruction(Op::CountBelow, Type::I32, &[active]);
    b.with_i32(Alu::IEq, before, 0)
}

/// The `i64` mask of all the lanes of a subgroup, active or not.
pub fn all_lanes(b: &mut Builder) -> Value {
    let (width, size) = (b.i32(Type::I64.bits()), b.builtin(Builtin::SubgroupSize));
    let operands = [b.constant(Type::I64, u64::MAX), b.isub(width, size)];
    b.alu(Alu::LShr, &operands)
}
