//! Stores instructions that have been checked, unless an equal one is visible.

use super::error::BuildError;
use super::frames::RegionSummary;
use super::scopes::Scope;
use super::speculation;
use super::state::Builder;
use crate::limits::MAX_VALUES;
use crate::{Domain, Domains, Op, Type, Value};

/// Stores a checked instruction other than arithmetic, or finds its equal.
pub(super) fn instruction(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
    let first = operands.first().map_or(Type::VOID, |&operand| b.func.ty(operand));
    let domain = op.depends_on(first);
    let weight = speculation::weight(b, op, ty, operands);
    if !op.has_side_effects() {
        let hidden = domain.map(|domain| last_change(b, domain));
        return numbered(b, op, ty, operands, hidden, weight);
    }
    // It is never merged with an equal one, so it needs no `State` made for it.
    let hidden = domain.and_then(|domain| b.states[domain as usize].some());
    let value = append(b, op, ty, operands, hidden);
    let changes = op.changes(first);
    b.summary.add(RegionSummary { weight, changes });
    set_states(b, changes, value);
    value
}

/// What stands for the last change of a domain here, as a hidden operand.
pub(super) fn last_change(b: &mut Builder, domain: Domain) -> Value {
    if b.states[domain as usize] == Value::NONE {
        b.states[domain as usize] = append(b, Op::State, Type::VOID, &[], None);
    }
    b.states[domain as usize]
}

pub(super) fn set_states(b: &mut Builder, domains: Domains, change: Value) {
    for domain in Domain::ALL {
        if domains.contains(domain.into()) {
            b.states[domain as usize] = change;
        }
    }
}

#[inline(always)]
pub(super) fn numbered(
    b: &mut Builder,
    op: Op,
    ty: Type,
    operands: &[Value],
    hidden: Option<Value>,
    weight: u32,
) -> Value {
    let entry = b.numbering.find(&b.func, op, ty, operands, hidden);
    if entry.value != Value::NONE && b.scopes.is_visible(entry.value) {
        return entry.value;
    }
    let value = append_inline(b, op, ty, operands, hidden);
    b.numbering.store(entry, value);
    b.summary.add(RegionSummary { weight, changes: Domains::empty() });
    value
}

#[inline(always)]
pub(super) fn floating(b: &mut Builder, op: Op, ty: Type) -> Value {
    let entry = b.numbering.find(&b.func, op, ty, &[], None);
    if entry.value != Value::NONE {
        return entry.value;
    }
    let value = create_floating(b, op, ty);
    b.numbering.store(entry, value);
    value
}

pub(super) fn create_floating(b: &mut Builder, op: Op, ty: Type) -> Value {
    create(b, op, ty, &[], None, Scope::ROOT)
}

#[inline(never)]
pub(super) fn append(b: &mut Builder, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
    append_inline(b, op, ty, operands, hidden)
}

#[inline(always)]
fn append_inline(b: &mut Builder, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Value {
    let value = create(b, op, ty, operands, hidden, b.scopes.current());
    b.func.set_location(value, b.location);
    b.func.insert_before(value, b.cursor);
    value
}

#[inline(always)]
pub(super) fn create(
    b: &mut Builder,
    op: Op,
    ty: Type,
    operands: &[Value],
    hidden: Option<Value>,
    scope: Scope,
) -> Value {
    if b.func.value_count() > MAX_VALUES {
        b.fail(BuildError::Limit("values in a function, after inlining and unrolling", MAX_VALUES));
    }
    b.scopes.place_next_value(scope);
    b.func.create(op, ty, operands, hidden)
}
