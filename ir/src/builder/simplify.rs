//! Looks for something simpler than the instruction that was asked for.

use super::emit;
use super::rules::apply_rules;
use super::state::Builder;
use crate::{Alu, Op, ReducedLanes, Reduction, Type, Value, fold};

/// How deep rules may call on further rules.
const MAX_RULE_DEPTH: u8 = 12;

/// Also puts the operands into their canonical order: a constant last, else the older one first.
#[inline(always)]
pub(super) fn arithmetic<const N: usize>(
    b: &mut Builder,
    alu: Alu,
    ty: Type,
    operands: &mut [Value; N],
) -> Option<Value> {
    // `constants` has a bit for each operand that is one.
    let (mut bits, mut constants, mut has_choice) = ([0; 3], 0u8, false);
    for index in 0..N {
        match b.func.op(operands[index]) {
            Op::Const(constant) => bits[index] = constant,
            // A select may drop an undefined side, and a copy stays undefined. Elsewhere it is zero.
            Op::Undef if alu == Alu::Select && index > 0 => return Some(operands[N - index]),
            Op::Undef if alu == Alu::Bitcast => return Some(b.undef(ty)),
            Op::Undef => operands[index] = b.constant(b.func.ty(operands[index]), 0),
            op => {
                has_choice |= matches!(op, Op::Alu(Alu::Select));
                continue;
            }
        }
        constants |= 1 << index;
    }
    if constants == (1 << N) - 1
        && let Some(result) = fold::evaluate(alu, ty, b.func.ty(operands[0]), bits, b.controls)
    {
        return Some(b.constant(ty, result));
    }
    let commutes = N > 1 && alu.commutes();
    let [is_first_constant, is_second_constant] = [constants & 1 != 0, constants & 2 != 0];
    if commutes && !is_second_constant && (is_first_constant || operands[0] > operands[1]) {
        operands.swap(0, 1);
    }
    if b.rule_depth >= MAX_RULE_DEPTH {
        return None;
    }
    b.rule_depth += 1;
    let [first, second, third] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
    let mut simpler = apply_rules(b, alu, ty, [first, second, third]);
    if simpler.is_none() && commutes && !is_first_constant && !is_second_constant {
        simpler = apply_rules(b, alu, ty, [second, first, third]);
    }
    if simpler.is_none() && has_choice && constants.count_ones() as usize + 1 == N {
        simpler = fold_both_choices(b, alu, ty, operands);
    }
    b.rule_depth -= 1;
    simpler
}

/// Arithmetic on a choice between constants is a choice between its results.
#[inline(never)]
fn fold_both_choices(b: &mut Builder, alu: Alu, ty: Type, operands: &[Value]) -> Option<Value> {
    let position = operands.iter().position(|&operand| b.func.constant(operand).is_none())?;
    let [condition, if_true, if_false] = b.func.matches(operands[position], Alu::Select)?;
    let fold_with = |choice: Value| {
        let mut bits = [0; 3];
        for (index, &operand) in operands.iter().enumerate() {
            bits[index] = b.func.constant(if index == position { choice } else { operand })?;
        }
        fold::evaluate(alu, ty, b.func.ty(operands[0]), bits, b.controls)
    };
    let results = [fold_with(if_true)?, fold_with(if_false)?];
    // Each constant of a select that the hardware does not have built in costs a move, and only one instruction goes.
    if results.iter().all(|&bits| !is_common(ty, bits)) {
        return None;
    }
    let [if_true, if_false] = results.map(|bits| b.constant(ty, bits));
    Some(b.alu(Alu::Select, &[condition, if_true, if_false]))
}

/// Simplifies an instruction that is neither arithmetic nor a memory access.
pub(super) fn other(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    let first = *operands.first()?;
    let constant = if b.func.is_undefined(first) { Some(0) } else { b.func.constant(first) };
    match (op, constant) {
        (Op::Discard | Op::Demote, Some(0)) => Some(b.undef(ty)),
        (Op::Derivative(_), Some(_)) | (Op::Ballot | Op::CountBelow | Op::InverseBallot, Some(0)) => {
            Some(b.constant(ty, 0))
        }
        (Op::ReadFirst | Op::Shuffle | Op::QuadShuffle(_) | Op::QuadAny, Some(_)) => Some(first),
        (Op::Reduce(reduction), _) if reduction.lanes == ReducedLanes::Cluster(1) => Some(first),
        (Op::Reduce(Reduction { op, lanes: ReducedLanes::Cluster(size) }), _)
            if b.subgroup_size.is_some_and(|lanes| u32::from(size) >= lanes) =>
        {
            Some(emit::instruction(b, Op::Reduce(Reduction { op, lanes: ReducedLanes::All }), ty, operands))
        }
        _ => None,
    }
}

/// Whether a constant is a small integer or a small power of two: one of the hardware's inline constants.
fn is_common(ty: Type, bits: u64) -> bool {
    (-16..=64).contains(&fold::signed(ty, bits))
        || ty.is_float() && [0.5, 1.0, 2.0, 4.0].contains(&fold::float(ty, bits).abs())
}
