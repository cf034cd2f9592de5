//! What can be said of each instruction alone.

use super::violation::{Checked, Violation, ensure};
use crate::{Function, FunctionId, Module, Op, Type, Value};

pub(super) fn check(module: &Module, id: FunctionId, function: &Function) -> Checked {
    let mut types = Vec::new();
    for value in function.instructions() {
        for &operand in function.operands(value).iter().filter(|&&operand| function.op(operand).is_floating()) {
            check_floating(module, function, operand).map_err(|Violation(_, problem)| Violation(value, problem))?;
        }
        types.clear();
        types.extend(function.operands(value).iter().map(|&operand| function.ty(operand)));
        check_signature(module, function, value, &types)?;
        check_references(module, id, function, value, &types)?;
        check_hidden_operand(function, value)?;
    }
    Ok(())
}

fn check_floating(module: &Module, function: &Function, value: Value) -> Checked {
    check_signature(module, function, value, &[])?;
    let is_in_range = match function.op(value) {
        Op::Table { start, len } => start as usize + len as usize <= module.table_words.len(),
        _ => true,
    };
    ensure(is_in_range, value, "a table reaches past the module's words")
}

fn check_signature(module: &Module, function: &Function, value: Value, types: &[Type]) -> Checked {
    let (op, ty) = (function.op(value), function.ty(value));
    if !op.accepts(ty, types) {
        return Err(Violation(value, op.type_error(Some(ty), types)));
    }
    // The `abi` step passes vertices through LDS, in any stage.
    let is_composed = || function.all_ops().any(|op| matches!(op, Op::Hardware(_)));
    ensure(op.exists_in(module.stage) || op == Op::Shared && is_composed(), value, "this stage has no such operation")
}

fn check_references(module: &Module, id: FunctionId, function: &Function, value: Value, types: &[Type]) -> Checked {
    let ty = function.ty(value);
    ensure(function.location(value).index() <= module.locations.len(), value, "its location does not exist")?;
    let (holds, problem) = match function.op(value) {
        Op::Param(index) => (function.parameters.get(index as usize) == Some(&ty), "there is no such parameter"),
        Op::Return => {
            (types.first().copied().unwrap_or(Type::VOID) == function.result, "the function has another result type")
        }
        Op::Resource(resource) => match module.resources.get(resource) {
            Some(resource) => (resource.kind.handle_type() == ty, "the resource has another type of handle"),
            None => (false, "the resource does not exist"),
        },
        Op::Call(callee) => match module.functions.get(callee).filter(|_| callee > id) {
            Some(callee) => (callee.parameters == types && callee.result == ty, "the function has another signature"),
            None => (false, "a function may call only later ones"),
        },
        op @ (Op::LoadElement(_) | Op::StoreElement(_)) => {
            let (array, moved) = (function.op(function.operand(value, 0)), types.get(2).copied().unwrap_or(ty));
            if let Some(held) = array.element_type().filter(|&held| held != moved) {
                return Err(Violation(value, format!("{}, which is {held}", op.type_error(Some(ty), types))));
            }
            (ty != Type::VOID || matches!(array, Op::Array(_) | Op::ArrayOf(..)), "a table cannot be written")
        }
        _ => return Ok(()),
    };
    ensure(holds, value, problem)
}

fn check_hidden_operand(function: &Function, value: Value) -> Checked {
    match (function.domain(value), function.hidden_operand(value)) {
        (None, hidden) => ensure(hidden.is_none(), value, "the operation takes no hidden operand"),
        (Some(_), None) => ensure(function.op(value).has_side_effects(), value, "its hidden operand is missing"),
        (Some(domain), Some(hidden)) => {
            let op = function.op(hidden);
            let is_change = op == Op::State || op.changes(function.first_type(hidden)).contains(domain.into());
            ensure(is_change, value, "its hidden operand does not change what it depends on")
        }
    }
}
