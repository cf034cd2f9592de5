//! How a value gets out of the region that defines it.
//!
//! A caller may use a value after its scope has ended, as SPIR-V does wherever the definition dominates. It then
//! becomes a result of each region in between.

use super::emit;
use super::error::BuildError;
use super::scopes::{BuildTime, RegionExit, Scope, ScopeState};
use super::state::Builder;
use crate::{Op, Region, Value};
use smallvec::SmallVec;
use std::ops::Range;

/// What stands for a value within one of the scopes around its definition, and from when on.
struct ExportStep {
    scope: Scope,
    value: Value,
    since: BuildTime,
}

/// What stands for `value` here.
#[inline(always)]
pub(super) fn resolve(b: &mut Builder, value: Value) -> Value {
    match b.scopes.values.get(value) {
        Some(home) if b.scopes.open[home.scope] => value,
        _ => resolve_slowly(b, value),
    }
}

#[inline(never)]
fn resolve_slowly(b: &mut Builder, value: Value) -> Value {
    if b.scopes.values.get(value).is_none() {
        b.fail(BuildError::Misuse("a value belongs to another function"));
        return Value::NONE;
    }
    let value = b.scopes.latest(value);
    if b.scopes.is_visible(value) { value } else { export(b, value) }
}

/// Carries a value out of the regions that have ended around it. On ways out that miss it, it is undefined.
fn export(b: &mut Builder, mut value: Value) -> Value {
    let ty = b.func.ty(value);
    if !ty.is_scalar() {
        b.fail(BuildError::Misuse("a tuple is used outside its region"));
        return value;
    }
    let mut steps: SmallVec<[ExportStep; 8]> = SmallVec::new();
    let (mut scope, mut since) = (b.scopes.values[value].scope, value.index() + 1);
    while !b.scopes.open[scope] {
        steps.push(ExportStep { scope, value, since });
        let data = b.scopes.scopes[scope].clone();
        match data.state {
            ScopeState::Closed(region, exits) => {
                let key = (steps[0].value, scope);
                let known = b.scopes.results.get(&key).copied();
                value = known.unwrap_or_else(|| result_for(b, &steps, region, exits, data.parent));
                b.scopes.results.insert(key, value);
            }
            ScopeState::Sealed => value = b.undef(ty),
            ScopeState::Open | ScopeState::Dissolved => {}
        }
        (scope, since) = (data.parent, data.ended);
    }
    value
}

fn result_for(b: &mut Builder, steps: &[ExportStep], region: Region, exits: Range<usize>, parent: Scope) -> Value {
    let ty = b.func.ty(steps[0].value);
    let undef = b.undef(ty);
    let at_exit = |exit: &RegionExit| {
        let mut scope = exit.scope;
        while scope > parent {
            if let Some(step) = steps.iter().find(|step| step.scope == scope) {
                return if step.since <= exit.time { step.value } else { undef };
            }
            scope = b.scopes.scopes[scope].parent;
        }
        undef
    };
    let operands: SmallVec<[Value; 8]> = b.scopes.exits[exits].iter().map(at_exit).collect();
    let phi = emit::create(b, Op::Phi, ty, &operands, None, parent);
    b.func.insert_before(phi, b.func.next(b.func.region(region).end));
    phi
}
