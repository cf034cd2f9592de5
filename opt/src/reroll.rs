//! Loop rerolling. Turns long runs of stores back into loops: the filling and the copying of large arrays.
//!
//! The reader splits a composite into its scalars, so one assignment may be thousands of stores. A run becomes a loop
//! if it repeats with a short period, each store taking the same value as a period before, or a load from further on.

use gcnc_entity::EntityMap;
use gcnc_ir::{Access, AccessFlags, Alu, ArrayAccess, Builder, Domain, Function, Op, OpKinds, Type, Unrolling, Value};
use smallvec::SmallVec;

/// The fewest stores that become a loop. Scratch takes one word at a time, and other memory four.
const MIN_ARRAY_STORES: usize = 64;
const MIN_MEMORY_STORES: usize = 256;

/// The longest period, which is a matrix, and about as many stores as an iteration makes.
const MAX_PERIOD: usize = 16;

/// A store of a run.
#[derive(Clone, Copy, Debug)]
struct Transfer {
    store: Value,
    /// The load whose result it stores, if that may be done again at the store.
    load: Option<Value>,
}

/// How a run repeats.
#[derive(Clone, Copy, Debug)]
struct StorePattern {
    period: usize,
    /// How many stores follow it.
    len: usize,
    /// How far the stores, and the loads, move in a period.
    store_step: u32,
    load_step: u32,
}

/// Whether the function has enough stores for a loop.
pub fn is_worthwhile(function: &Function) -> bool {
    let weight = |op| match op {
        Op::StoreElement(_) => MIN_MEMORY_STORES / MIN_ARRAY_STORES,
        Op::Store(_) => 1,
        _ => 0,
    };
    function.has(OpKinds::STORE) && function.all_ops().map(weight).sum::<usize>() >= MIN_MEMORY_STORES
}

/// Rerolls the runs of the function that `builder` is editing.
pub fn run(builder: &mut Builder) {
    let mut replaced = Vec::new();
    for run in find_runs(builder.function()) {
        let (mut rest, min_len) = (&run[..], min_stores(builder.function(), run[0].store));
        while rest.len() >= min_len {
            let find = |period| StorePattern::find(builder.function(), rest, period);
            // Of the longest patterns, the one with the shortest period.
            let pattern =
                (2..=MAX_PERIOD).map(find).fold(find(1), |best, next| if next.len > best.len { next } else { best });
            if pattern.len >= min_len {
                replaced.extend(pattern.build_loop(builder, rest).iter().map(|transfer| transfer.store));
            }
            rest = &rest[if pattern.len > MAX_PERIOD { pattern.len } else { 1 }..];
        }
    }
    replaced.into_iter().rev().for_each(|store| remove_store(builder.function_mut(), store));
}

fn min_stores(function: &Function, store: Value) -> usize {
    if matches!(function.op(store), Op::StoreElement(_)) { MIN_ARRAY_STORES } else { MIN_MEMORY_STORES }
}

/// An access's constant offset, in bytes or elements, and its operation without that.
fn split_offset(op: Op) -> (u32, Op) {
    match op {
        Op::Load(access) => (access.offset, Op::Load(Access { offset: 0, ..access })),
        Op::Store(access) => (access.offset, Op::Store(Access { offset: 0, ..access })),
        Op::LoadElement(element) => (element.first, Op::LoadElement(ArrayAccess { first: 0, ..element })),
        Op::StoreElement(element) => (element.first, Op::StoreElement(ArrayAccess { first: 0, ..element })),
        _ => (0, op),
    }
}

/// How far `second` lies after `first`, if the accesses differ in nothing else.
fn distance(function: &Function, first: Value, second: Value) -> Option<u32> {
    let [(from, first_op), (to, second_op)] = [first, second].map(|access| split_offset(function.op(access)));
    let is_alike = first_op == second_op
        && function.ty(first) == function.ty(second)
        && function.operands(first)[..2] == function.operands(second)[..2];
    to.checked_sub(from).filter(|_| is_alike)
}

fn without_bitcast(function: &Function, value: Value) -> Value {
    function.matches(value, Alu::Bitcast).map_or(value, |[inner]| inner)
}

/// Whether a load may read what a store writes.
fn may_alias(function: &Function, load: Value, store: Value) -> bool {
    match function.domain(load) {
        Some(Domain::Arrays) => function.operand(load, 0) == function.operand(store, 0),
        domain => domain == function.domain(store),
    }
}

/// The long runs of stores to one place, between which nothing looks at that place.
fn find_runs(function: &Function) -> Vec<Vec<Transfer>> {
    let (mut runs, mut run) = (Vec::new(), Vec::<Transfer>::new());
    let mut finish = |run: &mut Vec<Transfer>| {
        if run.first().is_some_and(|first| run.len() >= min_stores(function, first.store)) {
            runs.push(run.clone());
        }
        run.clear();
    };
    let mut positions = EntityMap::<Value, usize>::filled(function.value_count(), 0);
    // Where memory may last have changed, other than by the current run.
    let (mut last_change, mut last_store) = (0, 0);
    for (position, value) in (1..).zip(function.instructions()) {
        positions[value] = position;
        let op = function.op(value);
        let is_volatile =
            matches!(op, Op::Load(access) | Op::Store(access) if access.flags.contains(AccessFlags::VOLATILE));
        match op {
            Op::Alu(_) | Op::State | Op::Resource(_) | Op::Builtin(_) => {}
            Op::Load(_) | Op::LoadElement(_) if !is_volatile => {
                if run.first().is_some_and(|first| may_alias(function, value, first.store)) {
                    finish(&mut run);
                }
            }
            Op::Store(_) | Op::StoreElement(_) if !is_volatile => {
                if run.last().is_none_or(|last| distance(function, last.store, value).is_none()) {
                    finish(&mut run);
                    last_change = last_change.max(last_store);
                }
                let source = without_bitcast(function, function.operand(value, 2));
                let is_repeatable = matches!(function.op(source), Op::Load(_) | Op::LoadElement(_))
                    && !function.op(source).has_side_effects()
                    && (function.domain(source).is_none() || positions[source] > last_change)
                    && !may_alias(function, source, value);
                run.push(Transfer { store: value, load: is_repeatable.then_some(source) });
                last_store = position;
            }
            _ => {
                finish(&mut run);
                last_change = position;
            }
        }
    }
    finish(&mut run);
    runs
}

impl StorePattern {
    /// How long `run` repeats with this period.
    fn find(function: &Function, run: &[Transfer], period: usize) -> Self {
        let (mut store_step, mut load_step) = (None, None);
        let agrees = |step: &mut Option<u32>, found: Option<u32>| found.is_some_and(|it| *step.get_or_insert(it) == it);
        let repeats = |&(earlier, later): &(&Transfer, &Transfer)| {
            let [stored, stored_next] = [earlier, later].map(|transfer| function.operand(transfer.store, 2));
            agrees(&mut store_step, distance(function, earlier.store, later.store))
                && match earlier.load.zip(later.load) {
                    Some((load, next)) if load != next => {
                        function.ty(stored) == function.ty(stored_next)
                            && agrees(&mut load_step, distance(function, load, next))
                    }
                    _ => stored == stored_next,
                }
        };
        let mut len = period + run.iter().zip(&run[period..]).take_while(repeats).count();
        // Each place in the period must move always or never.
        let moves = |index: usize| run[index].load != run[index + period].load;
        if let Some(index) = (period..len - period).find(|&index| moves(index) != moves(index - period)) {
            len = index + period;
        }
        // What was never seen to move has a step of zero.
        Self { period, len, store_step: store_step.unwrap_or(0), load_step: load_step.unwrap_or(0) }
    }

    /// Builds a loop for as many of the first stores of `run` as make whole iterations, and returns those.
    fn build_loop<'a>(self, b: &mut Builder, run: &'a [Transfer]) -> &'a [Transfer] {
        let periods = MAX_PERIOD / self.period;
        let (body, trip_count) = (periods * self.period, self.len / (periods * self.period));
        let replaced = &run[..trip_count * body];
        b.forget_equal_values();
        b.position_before(replaced[replaced.len() - 1].store);
        let (counter, zero) = (b.declare(1), b.i32(0));
        b.write(counter, zero);
        let label = b.begin_loop();
        b.set_unrolling(label, Unrolling::Unwanted);
        let iteration = b.read(counter, Type::I32);
        let mut shift = |step: u32| {
            let step = step * periods as u32;
            // The bound spares each access to an array a clamp of its own.
            let shift = b.with_i32(Alu::IMul, iteration, step);
            b.with_i32(Alu::UMin, shift, step * (trip_count as u32 - 1))
        };
        let (store_shift, load_shift) = (shift(self.store_step), shift(self.load_step));
        let mut values: SmallVec<[Value; MAX_PERIOD]> = SmallVec::new();
        for (transfer, next) in run[..body].iter().zip(&run[self.period..]) {
            let stored = b.function().operand(transfer.store, 2);
            values.push(match transfer.load.filter(|_| transfer.load != next.load) {
                Some(load) => {
                    let loaded = shifted_access(b, load, load_shift, None);
                    b.bitcast(b.ty(stored), loaded)
                }
                None => stored,
            });
        }
        for (transfer, value) in run.iter().zip(values) {
            shifted_access(b, transfer.store, store_shift, Some(value));
        }
        let next = b.with_i32(Alu::IAdd, iteration, 1);
        b.write(counter, next);
        let is_done = b.with_i32(Alu::IEq, next, trip_count as u32);
        b.break_if(is_done, label);
        b.end();
        replaced
    }
}

/// Repeats an access, `shift` bytes or elements further on.
fn shifted_access(b: &mut Builder, model: Value, shift: Value, stored: Option<Value>) -> Value {
    let (mut op, ty) = (b.function().op(model), b.ty(model));
    let [base, mut index] = [0, 1].map(|position| b.function().operand(model, position));
    if let Op::LoadElement(element) | Op::StoreElement(element) = &mut op {
        index = b.with_i32(Alu::IMul, index, std::mem::replace(&mut element.stride, 1));
    }
    let operands: SmallVec<[Value; 3]> = [base, b.iadd(index, shift)].into_iter().chain(stored).collect();
    b.instruction(op, ty, &operands)
}

/// Leaves a state in the store's place if something names it as a hidden operand.
fn remove_store(function: &mut Function, store: Value) {
    if function.is_used(store) {
        let state = function.create(Op::State, Type::VOID, &[], None);
        function.insert_before(state, store);
        function.replace_all_uses_with(store, state);
    }
    function.remove(store);
}
