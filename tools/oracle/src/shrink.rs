//! Cuts a failing program down, by trying small edits and keeping those after which it still fails.

use crate::interpret;
use crate::world::Outcome;
use gcnc_entity::EntityMap;
use gcnc_ir::{Builtin, FloatControls, Function, FunctionId, Module, Op, ResourceId, Stage, Type, Value, verify};

/// What may be tried on one instruction.
#[derive(Clone, Copy)]
enum ShrinkEdit {
    /// Removes it, or the whole region that it opens. Its users get this constant.
    Remove(u64),
    /// Its users get one of its operands.
    Forward(usize),
    /// Its users get a value that differs between lanes, and needs no others.
    LaneId,
    /// Keeps only the first or the second side of an `if`.
    KeepSide(bool),
    /// Makes a loop a block, or takes away a block that no break leaves.
    Unwrap,
}

/// A small program that is still well formed and well defined, and that `fails` when given its right outcome.
pub fn shrink(module: &Module, mut fails: impl FnMut(&Module, &Outcome) -> bool) -> Module {
    shrink_while(module, |candidate| interpret(candidate).is_ok_and(|outcome| fails(candidate, &outcome)))
}

/// A small program that is still well formed, and `is_kept`.
pub(crate) fn shrink_while(module: &Module, mut is_kept: impl FnMut(&Module) -> bool) -> Module {
    let mut best = module.clone();
    let mut attempt = |best: &mut Module, edit: &dyn Fn(&mut Module) -> bool| {
        let mut candidate = best.clone();
        let is_better = edit(&mut candidate) && {
            candidate.functions.values_mut().iter_mut().for_each(remove_dead_code);
            verify(&candidate).is_ok() && is_kept(&candidate)
        };
        if is_better {
            *best = candidate;
        }
        is_better
    };
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for id in best.functions.keys() {
            // Regions and effects go first, since each takes much with it.
            let mut values: Vec<Value> = best.functions[id].instructions().collect();
            let is_large = |op: Op| op.is_control() || op.has_side_effects();
            values.reverse();
            values.sort_by_key(|&value| !is_large(best.functions[id].op(value)));
            for value in values {
                has_shrunk |= edits_for(&best, id, value)
                    .into_iter()
                    .any(|edit| attempt(&mut best, &|module| apply(&mut module.functions[id], value, edit)));
            }
        }
        for edit in [remove_uncalled_function, remove_unused_resources, reset_float_controls, reset_shared_size] {
            has_shrunk |= attempt(&mut best, &edit);
        }
    }
    best
}

fn edits_for(module: &Module, id: FunctionId, value: Value) -> Vec<ShrinkEdit> {
    let (function, ty) = (&module.functions[id], module.functions[id].ty(value));
    match function.op(value) {
        Op::Nop | Op::State | Op::Else(_) | Op::End(_) | Op::Return | Op::Output(_) => vec![],
        Op::If(_) => vec![ShrinkEdit::Remove(0), ShrinkEdit::KeepSide(true), ShrinkEdit::KeepSide(false)],
        Op::Block(_) | Op::Loop(_) => vec![ShrinkEdit::Remove(0), ShrinkEdit::Unwrap],
        _ if ty == Type::VOID => vec![ShrinkEdit::Remove(0)],
        _ if ty.is_handle() || ty == Type::TUPLE => vec![],
        op => {
            let operands = function.operands(value);
            let same_type = (0..operands.len()).filter(|&index| function.ty(operands[index]) == ty);
            let takes_lane = ty == Type::I32 && module.stage == Stage::Compute && !matches!(op, Op::Builtin(_));
            let constants =
                [ShrinkEdit::Remove(0), ShrinkEdit::Remove(if ty.is_float() { ty.mask() / 4 + 1 } else { 1 })];
            constants
                .into_iter()
                .chain(same_type.map(ShrinkEdit::Forward))
                .chain(takes_lane.then_some(ShrinkEdit::LaneId))
                .collect()
        }
    }
}

/// Returns whether anything was changed. The result need not verify.
fn apply(function: &mut Function, value: Value, edit: ShrinkEdit) -> bool {
    match (edit, function.op(value)) {
        (ShrinkEdit::Remove(_), Op::If(region) | Op::Block(region) | Op::Loop(region)) => {
            let end = function.region(region).end;
            let last = function.phis(end).last().unwrap_or(end);
            remove_between(function, function.previous(value), function.next(last));
        }
        (ShrinkEdit::Remove(bits), _) => remove(function, value, bits),
        (ShrinkEdit::Forward(index), _) => replace(function, value, function.operand(value, index)),
        (ShrinkEdit::LaneId, op) if op != Op::Phi => {
            let lane = function.create(Op::Builtin(Builtin::LaneId), Type::I32, &[], None);
            function.insert_before(lane, value);
            replace(function, value, lane);
        }
        (ShrinkEdit::KeepSide(first), Op::If(region)) => {
            let (end, otherwise) = (function.region(region).end, function.region(region).otherwise);
            forward_phis(function, end, usize::from(!first));
            let middle = otherwise.unwrap_or(end);
            match first {
                true if otherwise.is_some() => remove_between(function, middle, end),
                true => {}
                false => remove_between(function, value, middle),
            }
            [value, end].into_iter().chain(otherwise).for_each(|marker| function.remove(marker));
        }
        (ShrinkEdit::Unwrap, Op::Loop(region)) => {
            forward_phis(function, value, 0);
            function.set_op(value, Op::Block(region));
            let end = function.region(region).end;
            change_phis(function, end, |operands| operands.push(operands[0]));
        }
        (ShrinkEdit::Unwrap, Op::Block(region)) if function.region(region).breaks == 0 => {
            let end = function.region(region).end;
            forward_phis(function, end, 0);
            function.remove(value);
            function.remove(end);
        }
        _ => return false,
    }
    true
}

fn forward_phis(function: &mut Function, marker: Value, way: usize) {
    for phi in function.phis(marker).collect::<Vec<_>>() {
        replace(function, phi, function.operand(phi, way));
    }
}

fn change_phis(function: &mut Function, marker: Value, change: impl Fn(&mut Vec<Value>)) {
    for phi in function.phis(marker).collect::<Vec<_>>() {
        let mut operands = function.operands(phi).to_vec();
        change(&mut operands);
        if operands.is_empty() {
            remove(function, phi, 0);
        } else {
            let changed = function.create(Op::Phi, function.ty(phi), &operands, None);
            function.insert_before(changed, phi);
            replace(function, phi, changed);
        }
    }
}

/// Removes all that lies between two instructions.
fn remove_between(function: &mut Function, before: Value, after: Value) {
    let between: Vec<Value> = function.instructions_after(before).take_while(|&value| value != after).collect();
    between.into_iter().rev().for_each(|value| remove(function, value, 0));
}

fn remove(function: &mut Function, value: Value, bits: u64) {
    if let Op::Break(region, way) = function.op(value) {
        if let Op::End(around) = function.op(function.next(value))
            && matches!(function.op(function.region(around).begin), Op::If(_))
        {
            function.region_mut(around).falls_through = true;
        }
        function.region_mut(region).breaks -= 1;
        change_phis(function, function.region(region).end, |operands| _ = operands.remove(way as usize));
        for other in function.instructions().collect::<Vec<_>>() {
            match function.op(other) {
                Op::Break(left, later) if left == region && later > way => {
                    function.set_op(other, Op::Break(left, later - 1))
                }
                _ => {}
            }
        }
    }
    let ty = function.ty(value);
    let constant =
        function.create(if ty.is_number() || ty == Type::BOOL { Op::Const(bits) } else { Op::Undef }, ty, &[], None);
    replace(function, value, constant);
}

/// Users that had `old` as their hidden operand get a `State` instead.
fn replace(function: &mut Function, old: Value, new: Value) {
    for user in function.users(old).collect::<Vec<_>>() {
        if function.hidden_operand(user) == Some(old) {
            let state = function.create(Op::State, Type::VOID, &[], None);
            function.insert_before(state, user);
            function.set_operand(user, function.operands(user).len(), state);
        }
    }
    function.replace_all_uses_with(old, new);
    function.remove(old);
}

fn remove_dead_code(function: &mut Function) {
    let all: Vec<Value> = function.instructions().collect();
    let is_needed = |op: Op| op.is_control() || op.has_side_effects();
    let mut pending: Vec<Value> = all.iter().copied().filter(|&value| is_needed(function.op(value))).collect();
    let mut is_live = EntityMap::<Value, _>::filled(function.value_count(), false);
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_live[value], true) {
            pending.extend(function.all_operands(value));
        }
    }
    all.into_iter().filter(|&value| !is_live[value]).for_each(|value| function.remove(value));
}

fn all_ops(module: &Module) -> impl Iterator<Item = Op> {
    module.functions.values().iter().flat_map(|function| function.instructions().map(|value| function.op(value)))
}

fn change_ops(module: &mut Module, change: impl Fn(Op) -> Op) {
    for function in module.functions.values_mut() {
        for value in function.instructions().collect::<Vec<_>>() {
            function.set_op(value, change(function.op(value)));
        }
    }
}

fn remove_uncalled_function(module: &mut Module) -> bool {
    let is_uncalled = |&id: &usize| !all_ops(module).any(|op| op == Op::Call(FunctionId::new(id)));
    let Some(gone) = (1..module.functions.len()).find(is_uncalled) else { return false };
    let functions = module.functions.iter_mut().filter(|(id, _)| id.index() != gone);
    module.functions = functions.map(|(_, function)| std::mem::take(function)).collect();
    change_ops(module, |op| match op {
        Op::Call(callee) if callee.index() > gone => Op::Call(FunctionId::new(callee.index() - 1)),
        _ => op,
    });
    true
}

fn remove_unused_resources(module: &mut Module) -> bool {
    let is_used = |&id: &usize| all_ops(module).any(|op| op == Op::Resource(ResourceId::new(id)));
    let kept: Vec<usize> = (0..module.resources.len()).filter(is_used).collect();
    change_ops(module, |op| match op {
        Op::Resource(id) => Op::Resource(ResourceId::new(kept.partition_point(|&other| other < id.index()))),
        _ => op,
    });
    let remaining = kept.iter().map(|&id| module.resources.values()[id]).collect();
    std::mem::replace(&mut module.resources, remaining).len() > kept.len()
}

fn reset_float_controls(module: &mut Module) -> bool {
    std::mem::take(&mut module.float_controls) != FloatControls::empty()
}

fn reset_shared_size(module: &mut Module) -> bool {
    std::mem::take(&mut module.shared_bytes) != 0
}
