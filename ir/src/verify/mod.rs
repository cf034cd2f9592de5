//! Checks that a module is well formed. A module that passes has these properties:
//!
//! - **Lists.** Each function's instruction list is doubly linked, and holds no constant or other floating value. Each
//!   use list holds exactly the uses by listed instructions.
//! - **Types.** Every value passes [`Op::accepts`](crate::Op::accepts) and [`Op::exists_in`](crate::Op::exists_in).
//! - **Regions.** Markers nest, and [`RegionData`](crate::RegionData) tells the truth about them. A break leaves an open
//!   block or loop, and a region's breaks have the numbers from 0, in any order.
//! - **Ends.** A body that does not fall through ends in a break on `true`, or in a region that cannot be left. Nothing
//!   follows such a region, or a return. A break on `true` in any other place counts as conditional.
//! - **Phis** directly follow a `Loop` or an `End`, with one operand for each way there.
//! - **Visibility.** A value is used after its definition, and within the region or the side that defines it. A phi
//!   uses each operand on the way that it belongs to.
//! - **Hidden operands.** An operation that depends on a domain names a `State` or a change of that domain. Only one
//!   with side effects may go without, and no other operation has one.
//! - **Ids** of resources, parameters, locations and files are in range, as are tables, which are never written.
//! - **Calls** go to later functions and match their signatures. The entry point has the module's parameters, and no result.
//!   Returns stand outside all regions.
//! - **Outputs** do too, but for a geometry shader's, which an `EmitVertex` follows in the same straight code.
//! - **Limits.** Those of [`limits`](crate::limits) hold.
//!
//! It takes linear time, and does not recurse.

mod declarations;
mod instructions;
mod lists;
mod outputs;
mod regions;
mod violation;
mod visibility;

use crate::limits::MAX_VALUES;
use crate::{Function, FunctionId, Module, Op, Type, Value};
use violation::{Checked, Violation, ensure};

/// What is wrong with a module, and in which function and instruction.
pub struct Malformed {
    pub problem: String,
    pub at: Option<(FunctionId, Value)>,
}

/// Gives the first problem of a module.
pub fn check(module: &Module) -> Result<(), Malformed> {
    if let Some(problem) = problem_of_module(module) {
        return Err(Malformed { problem: problem.to_owned(), at: None });
    }
    module.functions.iter().try_for_each(|(id, function)| {
        check_function(module, id, function)
            .map_err(|Violation(value, problem)| Malformed { problem, at: Some((id, value)) })
    })
}

fn problem_of_module(module: &Module) -> Option<&'static str> {
    if module.functions.is_empty() {
        Some("there is no entry point")
    } else if module.locations.iter().any(|location| location.file as usize >= module.files.len()) {
        Some("a location names a file that does not exist")
    } else {
        module.problem_of_declarations()
    }
}

fn check_function(module: &Module, id: FunctionId, function: &Function) -> Checked {
    if function.value_count() > MAX_VALUES + 1 {
        return Err(Violation(Value::NONE, format!("past the limit of {MAX_VALUES} values in a function")));
    }
    let is_void = function.result == Type::VOID;
    let is_scalar = function.parameters.iter().all(|ty| ty.is_scalar()) && (is_void || function.result.is_scalar());
    ensure(is_scalar, Value::NONE, "parameters and results must be scalars")?;
    if id == FunctionId::ENTRY {
        ensure(is_void, Value::NONE, "the entry point must have no result")?;
        let are_declared = module.parameters.iter().map(|parameter| &parameter.ty).eq(&function.parameters);
        ensure(are_declared, Value::NONE, "the entry point's parameters are not those that the module declares")?;
    }
    ensure(function.op(Value::NONE) == Op::Nop, Value::NONE, "the head of the list was changed")?;
    lists::check(function)?;
    instructions::check(module, id, function)?;
    regions::check(function)?;
    outputs::check(function, module.stage)?;
    visibility::check(function)
}
