//! The instruction list and the use lists.

use super::violation::{Checked, ensure};
use crate::function::NO_USE;
use crate::{Function, Value};
use gcnc_entity::EntityMap;

pub(super) fn check(function: &Function) -> Checked {
    let mut is_listed = EntityMap::<Value, _>::filled(function.value_count(), false);
    let mut operands = 0;
    let mut value = Value::NONE;
    // Each step can be undone by `previous`, so the walk cannot enter a cycle that misses the head.
    loop {
        let next = function.next(value);
        ensure(function.previous(next) == value, next, "the instruction list is not doubly linked")?;
        if next == Value::NONE {
            break;
        }
        ensure(!function.op(next).is_floating(), next, "a floating value stands in the instruction list")?;
        is_listed[next] = true;
        operands += function.all_operands(next).len();
        value = next;
    }

    let mut uses = 0;
    for value in is_listed.keys() {
        let (mut previous, mut slot) = (NO_USE, function.insts[value].first_use);
        while let Some(link) = function.links.get(slot as usize) {
            ensure(is_listed[link.user], link.user, "it has operands, but stands in no list")?;
            let index = slot.wrapping_sub(function.insts[link.user].first_operand) as usize;
            let is_true = link.previous == previous && function.all_operands(link.user).get(index) == Some(&value);
            ensure(is_true, value, "its use list is damaged")?;
            let exists = is_listed[value] || function.op(value).is_floating();
            ensure(exists, link.user, "an operand was removed, or never inserted")?;
            uses += 1;
            (previous, slot) = (slot, link.next);
        }
    }
    ensure(uses == operands, Value::NONE, "an operand is missing from its value's use list")
}
