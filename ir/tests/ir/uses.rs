//! Use lists and the rewriter.

use crate::{module, named};
use gcnc_ir::{Function, Op, Order, SlotRole, Use, Value, verify};

const SQUARE: &str = "
    %x = builtin(lane_id)
    %y = builtin(local_id, x)
    %square = imul %x, %x
    %sum = iadd %square, %x
    %write = store shared, %x, %sum
    %read: i32 = load shared, %y after %write";

fn users(function: &Function, value: Value) -> Vec<&str> {
    let mut names: Vec<&str> = function.users(value).map(|user| function.value_name(user).unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn a_user_is_listed_once_and_each_of_its_uses_apart() {
    let module = module(SQUARE);
    let function = module.entry();
    let [x, square, sum, read] = named(function, ["x", "square", "sum", "read"]);
    assert_eq!(users(function, x), ["square", "sum", "write"]);
    assert_eq!(function.uses(x).filter(|it| it.user == square).map(|it| it.index).collect::<Vec<_>>(), [1, 0]);
    assert_eq!([x, square, read].map(|value| function.only_user(value)), [None, Some(sum), None]);
    assert!(!function.is_used(read));
}

#[test]
fn replacing_all_uses_moves_them() {
    let mut module = module(SQUARE);
    let function = module.entry_mut();
    let [x, y, square] = named(function, ["x", "y", "square"]);
    function.replace_all_uses_with(x, x);
    assert_eq!(function.uses(x).count(), 4);
    function.replace_all_uses_with(x, y);
    assert!(!function.is_used(x));
    assert_eq!(function.operands(square), [y, y]);
    assert_eq!(users(function, y), ["read", "square", "sum", "write"]);
    verify(&module).unwrap();
}

#[test]
fn replacing_in_one_user_leaves_the_others() {
    let mut module = module(SQUARE);
    let function = module.entry_mut();
    let [x, y, square, sum] = named(function, ["x", "y", "square", "sum"]);
    function.replace_uses_of_with(square, x, y);
    assert_eq!(users(function, x), ["sum", "write"]);
    function.set_operand(sum, 0, x);
    assert_eq!((function.operands(sum), function.is_used(square)), (&[x, x][..], false));
    function.remove(square);
    assert_eq!(users(function, y), ["read"]);
    verify(&module).unwrap();
}

#[test]
fn a_hidden_operand_is_a_use_outside_the_operand_list() {
    let mut module = module(SQUARE);
    let function = module.entry_mut();
    let [write, read] = named(function, ["write", "read"]);
    assert_eq!((function.operands(read).len(), function.hidden_operand(read)), (2, Some(write)));
    assert_eq!(function.uses(write).collect::<Vec<_>>(), [Use { user: read, index: 2 }]);

    let state = function.create(Op::State, gcnc_ir::Type::VOID, &[], None);
    function.insert_before(state, write);
    function.replace_all_uses_with(write, state);
    function.remove(write);
    assert_eq!(function.hidden_operand(read), Some(state));
    verify(&module).unwrap();
}

#[test]
fn use_lists_stay_true_through_any_edits() {
    let body: String = (0..30).map(|index| format!("%v{index} = bfi 1, 2, 3\n")).collect();
    let mut module = module(&body);
    let function = module.entry_mut();
    let values: Vec<Value> = function.instructions().collect();
    let mut state = 1usize;
    for step in 0..3000 {
        let [a, b, c] = [(); 3].map(|()| {
            state = (state * 75 + 74) % 65537;
            values[state % values.len()]
        });
        match step % 8 {
            0 => function.replace_all_uses_with(a, b),
            1 => function.replace_uses_of_with(a, function.operand(a, 1), c),
            _ => function.set_operand(a, step % 3, b),
        }
        for value in [a, b, c] {
            let mut listed: Vec<_> = function.uses(value).map(|it| (it.user, it.index)).collect();
            listed.sort_unstable();
            let slots = values.iter().flat_map(|&user| (0..3).map(move |index| (user, index)));
            assert_eq!(
                listed,
                slots.filter(|&(user, index)| function.operand(user, index) == value).collect::<Vec<_>>()
            );
        }
    }
}

const NESTED: &str = "
    %i = builtin(lane_id)
    %outer = ieq %i, 0
    %inner = not %outer
    %array = array(4)
    if %outer {
        if %inner {
            %write = store_element %array, %i, 7
            %read = load_element %array, %i after %write
        }
    }";

/// The named values in the slots from the first `if` on.
fn visits(order: Order) -> Vec<(String, SlotRole)> {
    let mut visits = Vec::new();
    module(NESTED).entry_mut().rewrite(order, |function, slot| {
        let name = function.value_name(slot.value).filter(|_| !matches!(function.op(slot.user), Op::Alu(_)));
        visits.extend(name.map(|name| (name.to_owned(), slot.role)));
        None
    });
    visits
}

#[test]
fn the_rewriter_visits_a_region_on_entering_or_on_leaving() {
    let names = |order| visits(order).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    assert_eq!(names(Order::Entering), ["outer", "inner", "array", "i", "array", "i", "write"]);
    assert_eq!(names(Order::Leaving), ["array", "i", "array", "i", "write", "inner", "outer"]);
}

#[test]
fn the_array_is_assigned_but_its_index_is_read() {
    use SlotRole::*;
    let roles: Vec<SlotRole> = visits(Order::Leaving).into_iter().map(|(_, role)| role).collect();
    assert_eq!(roles, [Assigned, Read, Read, Read, Hidden, Read, Read]);
}

#[test]
fn the_rewriter_replaces_what_the_callback_returns() {
    for order in [Order::Entering, Order::Leaving] {
        let mut module = module(NESTED);
        let function = module.entry_mut();
        let [outer, inner] = named(function, ["outer", "inner"]);
        function.rewrite(order, |_, slot| (slot.value == inner).then_some(outer));
        assert_eq!((function.uses(inner).count(), function.uses(outer).count()), (0, 3));
        verify(&module).unwrap();
    }
}
