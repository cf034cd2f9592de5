//! `if` and `else`.
//!
//! Both sides are built before the shape is chosen. Cheap sides run for all lanes and meet in selects. A side that
//! breaks comes first and has no `else`. If it only leaves the block around it, as an early return does, the rest of
//! that block becomes the other side, and no break remains.

use super::frames::{FrameKind, IfSide, PendingFlow, RegionFrame, RegionSummary, UNSPECULATABLE};
use super::scopes::RegionExit;
use super::state::Builder;
use super::variables::VariableValue;
use super::{emit, regions, ssa};
use crate::{AccessFlags, Alu, Domain, Domains, Op, Region, Type, Value};
use smallvec::SmallVec;

/// The most that both sides may weigh together to become selects. A divergent `if` costs three to five instructions.
const MAX_SPECULATED_WEIGHT: u32 = 24;

/// The same where all lanes take one side. That costs one or two instructions, and saves the other side.
const MAX_UNIFORM_WEIGHT: u32 = 8;

/// How deep a condition is searched for what may differ between lanes.
const UNIFORM_DEPTH: u8 = 3;

/// How many instructions of each side are compared with those of the other.
const MAX_COMPARED: usize = 32;

/// The most selects that are worth saving a divergent `if`. Light sides, which a branch would hardly skip, get one more.
const MAX_EXTRA_SELECTS: usize = 3;

/// Returns the first side.
pub(super) fn start_second_side(b: &mut Builder, frame: &RegionFrame) -> IfSide {
    let first = take_side(b, frame);
    b.func.region_mut(frame.region).otherwise = Some(emit::append(b, Op::Else(frame.region), Type::VOID, &[], None));
    b.scopes.enter();
    b.flow = PendingFlow::Falls;
    b.states = frame.outer_states;
    b.states[Domain::Lanes as usize] = Value::NONE;
    first
}

fn take_side(b: &mut Builder, frame: &RegionFrame) -> IfSide {
    let mut assigned = SmallVec::new();
    b.variables.changes_since(frame.journal_start, frame.scope, |change| assigned.push(change));
    b.variables.roll_back(frame.journal_start);
    let scope = b.scopes.current();
    b.scopes.leave();
    IfSide { scope, flow: b.flow, states: b.states, summary: std::mem::take(&mut b.summary), assigned }
}

/// Goes on from the end of a side, in the current scope.
fn resume_side(b: &mut Builder, side: &IfSide) {
    for &(variable, value) in &side.assigned {
        b.variables.assign(variable, value, b.scopes.current());
    }
    (b.flow, b.states) = (side.flow, side.states);
}

pub(super) fn end_if(b: &mut Builder, mut frame: RegionFrame, mut first: IfSide) {
    let mut second = take_side(b, &frame);
    b.flow = PendingFlow::Falls;
    if first.flow == second.flow && first.flow != PendingFlow::Ends {
        return join_sides(b, &frame, first, second);
    }
    // The side that leaves must come first.
    if first.flow == PendingFlow::Falls
        || second.flow != PendingFlow::Falls && b.regions.early_exit_depth(second.flow).is_some()
    {
        swap_sides(b, frame.region, &mut first, &mut second);
    }
    let Some(depth) = b.regions.early_exit_depth(first.flow) else {
        return leave_from_first_side(b, &frame, first, second);
    };
    first.flow = PendingFlow::Falls;
    b.scopes.reenter(second.scope);
    resume_side(b, &second);
    b.summary = second.summary;
    frame.kind = FrameKind::Rest(first, depth + 1);
    b.regions.frames.push(frame);
}

/// The `If` and the `Else` of a region that is being built.
fn markers(b: &Builder, region: Region) -> (Value, Value) {
    let data = b.func.region(region);
    debug_assert!(data.otherwise.is_some(), "both sides are begun before an `if` is shaped");
    (data.begin, data.otherwise.unwrap_or_default())
}

fn swap_sides(b: &mut Builder, region: Region, first: &mut IfSide, second: &mut IfSide) {
    let (begin, otherwise) = markers(b, region);
    let opposite = before(b, begin, |b| b.alu(Alu::Not, &[b.func.operand(begin, 0)]));
    b.func.set_operand(begin, 0, opposite);
    if b.func.next(begin) != otherwise {
        let (start, last) = (b.func.next(begin), b.func.previous(otherwise));
        b.func.move_before(start, last, b.cursor);
        b.func.move_before(otherwise, otherwise, start);
    } else {
        b.func.move_before(otherwise, otherwise, b.cursor);
    }
    std::mem::swap(first, second);
}

fn before<T>(b: &mut Builder, position: Value, build: impl FnOnce(&mut Builder) -> T) -> T {
    let cursor = std::mem::replace(&mut b.cursor, position);
    let result = build(b);
    b.cursor = cursor;
    result
}

/// Ends the `if` after its first side, which does not fall through, and goes on with the second.
fn leave_from_first_side(b: &mut Builder, frame: &RegionFrame, first: IfSide, second: IfSide) {
    let (begin, otherwise) = markers(b, frame.region);
    let is_only_a_break = b.func.next(begin) == otherwise;
    before(b, otherwise, |b| {
        if let PendingFlow::Breaks(target) = first.flow {
            b.scopes.reenter(first.scope);
            resume_side(b, &first);
            let condition = if is_only_a_break { b.func.operand(begin, 0) } else { b.bool(true) };
            regions::emit_break(b, target, condition);
            b.variables.roll_back(frame.journal_start);
            b.scopes.leave();
        }
        if is_only_a_break { b.func.remove(begin) } else { regions::end_marker(b, frame.region) }
    });
    remove_else(b, frame.region);
    b.scopes.dissolve(second.scope);
    resume_side(b, &second);
    b.summary = frame.outer_summary;
    b.summary.add(second.summary);
    b.summary.add(RegionSummary { weight: UNSPECULATABLE, changes: first.summary.changes | Domains::LANES });
}

fn remove_else(b: &mut Builder, region: Region) {
    if let Some(otherwise) = b.func.region_mut(region).otherwise.take() {
        b.func.remove(otherwise);
    }
}

fn join_sides(b: &mut Builder, frame: &RegionFrame, mut first: IfSide, mut second: IfSide) {
    let (begin, otherwise) = markers(b, frame.region);
    let mut inner = first.summary;
    inner.add(second.summary);
    let is_light = inner.weight <= MAX_UNIFORM_WEIGHT;
    let is_cheap = inner.weight <= MAX_SPECULATED_WEIGHT
        && (is_light || !is_uniform(b, b.func.operand(begin, 0), UNIFORM_DEPTH))
        && extra_selects(b, begin, &first, &second) <= MAX_EXTRA_SELECTS + usize::from(is_light);
    // An empty side goes last, where it needs no `else`.
    if !is_cheap && b.func.next(begin) == otherwise {
        swap_sides(b, frame.region, &mut first, &mut second);
    }
    let condition = b.func.operand(begin, 0);
    if is_cheap {
        if inner.changes.contains(Domains::LANES) {
            guard_discards(b, begin, otherwise);
        }
        share_equal_instructions(b, begin, otherwise, &mut second);
        b.func.remove(begin);
        remove_else(b, frame.region);
        b.scopes.dissolve(first.scope);
        b.scopes.dissolve(second.scope);
    } else {
        inner.weight = UNSPECULATABLE;
        if b.func.next(otherwise) == b.cursor {
            remove_else(b, frame.region);
        }
        b.func.region_mut(frame.region).falls_through = true;
        let exits = [first.scope, second.scope].map(|scope| RegionExit { scope, time: usize::MAX });
        regions::end_marker(b, frame.region);
        b.scopes.close(&[first.scope, second.scope], frame.region, &exits);
    }
    regions::resume_after(b, frame, inner);
    let entries =
        first.assigned.iter().map(|&change| (0, change)).chain(second.assigned.iter().map(|&change| (1, change)));
    ssa::merge(b, 2, entries, |b, sides| {
        if is_cheap { b.alu(Alu::Select, &[condition, sides[0], sides[1]]) } else { ssa::result_phi(b, sides) }
    });
    b.flow = first.flow;
}

/// Whether a value is plainly made from constants of the draw or the dispatch alone.
fn is_uniform(b: &Builder, value: Value, depth: u8) -> bool {
    let operands = b.func.operands(value);
    match b.func.op(value) {
        Op::Const(_) => true,
        Op::Load(access) => access.flags.contains(AccessFlags::READ_ONLY) && b.func.constant(operands[1]).is_some(),
        Op::Alu(_) => depth > 0 && operands.iter().all(|&operand| is_uniform(b, operand, depth - 1)),
        _ => false,
    }
}

/// Lets the second side of an `if` that is about to go use what the first has computed too.
fn share_equal_instructions(b: &mut Builder, begin: Value, otherwise: Value, second: &mut IfSide) {
    if b.func.next(begin) == otherwise {
        return;
    }
    let (function, end) = (&mut b.func, b.cursor);
    let mut value = function.next(otherwise);
    for _ in 0..MAX_COMPARED {
        if value == end {
            break;
        }
        let op = function.op(value);
        let is_equal = |&other: &Value| {
            function.op(other) == op
                && function.all_operands(other) == function.all_operands(value)
                && (function.ty(other), function.is_precise(other)) == (function.ty(value), function.is_precise(value))
        };
        let mut of_first = function.instructions_after(begin).take_while(|&it| it != otherwise).take(MAX_COMPARED);
        let equal = of_first.find(is_equal).filter(|_| !op.has_side_effects() && op != Op::State);
        drop(of_first);
        if let Some(equal) = equal {
            function.replace_all_uses_with(value, equal);
            second.assigned.iter_mut().filter(|(_, held)| *held == value).for_each(|(_, held)| *held = equal);
        }
        value = function.next(value);
    }
}

/// How many variables would need a select, where with a branch their new values could be computed in place.
fn extra_selects(b: &Builder, begin: Value, first: &IfSide, second: &IfSide) -> usize {
    let is_replaced = |&&(variable, value): &&VariableValue| {
        value > begin && matches!(b.func.op(value), Op::Alu(_)) && b.variables.is_defined(variable)
    };
    [first, second].map(|side| side.assigned.iter().filter(is_replaced).count()).into_iter().max().unwrap_or(0)
}

/// Makes the discards in an `if` that is about to go depend on its condition.
fn guard_discards(b: &mut Builder, begin: Value, otherwise: Value) {
    let mut guard = b.func.operand(begin, 0);
    let mut value = b.func.next(begin);
    while value != b.cursor {
        if value == otherwise && b.func.next(value) != b.cursor {
            guard = before(b, begin, |b| b.alu(Alu::Not, &[guard]));
        } else if matches!(b.func.op(value), Op::Discard | Op::Demote) {
            let own = b.func.operand(value, 0);
            let both = match b.func.constant(own) {
                Some(_) => guard,
                None => before(b, value, |b| emit::append(b, Op::Alu(Alu::And), Type::BOOL, &[guard, own], None)),
            };
            b.func.set_operand(value, 0, both);
        }
        value = b.func.next(value);
    }
}
