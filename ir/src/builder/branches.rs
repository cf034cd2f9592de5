//! `if` and `else`.
//!
//! Both sides are built before the shape is chosen. Cheap sides run for all lanes and meet in selects. A side that
//! breaks comes first and has no `else`. If it only leaves the block around it, as an early return does, the rest of
//! that block becomes the other side, and no break remains.

use super::control::{Construct, Flow, Frame, FrameKind};
use super::scopes::{Exit, Scope};
use super::variables::Binding;
use super::{BuildError, Builder, States, Summary, UNSPECULATABLE};
use crate::{Alu, Domain, Domains, Op, Region, Type, Value};
use smallvec::SmallVec;

/// The most that both sides may weigh together to become selects. A divergent `if` costs three to five instructions.
const MAX_SPECULATED_WEIGHT: u32 = 24;

/// The most selects that are worth saving those instructions.
const MAX_EXTRA_SELECTS: usize = 4;

/// How many early exits from one block become nested `if`s. Each holds a lane mask until the block ends.
const MAX_EARLY_EXITS: u8 = 6;

/// How many of the open regions are searched for an earlier test of a condition.
const MAX_TESTS_RECALLED: usize = 6;

/// A side of an `if` that has been built and undone.
#[derive(Debug)]
pub(super) struct Side {
    scope: Scope,
    flow: Flow,
    states: States,
    summary: Summary,
    assigned: SmallVec<[Binding; 8]>,
}

impl Builder {
    /// Opens an `if`.
    pub fn begin_if(&mut self, condition: Value) {
        let condition = self.resolve(condition);
        if self.ty(condition) != Type::BOOL {
            self.fail(BuildError::WrongTypes(format!("a condition has type {}", self.ty(condition))));
        }
        match self.known_truth(condition) {
            Some(holds) if self.is_reachable() => {
                self.constructs.push(Construct::Decided(holds, None));
                self.flow = if holds { Flow::Falls } else { Flow::Ends };
            }
            _ => {
                self.open(FrameKind::Then, Op::If, &[condition]);
                self.set_states(Domains::LANES, Value::NONE);
            }
        }
    }

    /// Whether a condition holds, if it is constant or one of the nearest `if`s around has tested it.
    fn known_truth(&self, condition: Value) -> Option<bool> {
        let split = |value: Value| self.func.matches(value, Alu::Not).map_or((value, false), |[inner]| (inner, true));
        if let op @ (Op::Const(_) | Op::Undef) = self.func.op(condition) {
            return Some(op == Op::Const(1));
        }
        let (wanted, is_opposite) = split(condition);
        self.frames.iter().rev().take(MAX_TESTS_RECALLED).find_map(|frame| {
            let (tested, was_opposite) = split(*self.func.operands(self.func.region(frame.region).begin).first()?);
            (tested == wanted).then_some(matches!(frame.kind, FrameKind::Then) ^ was_opposite ^ is_opposite)
        })
    }

    /// Starts the second side of the innermost `if`.
    pub fn begin_else(&mut self) {
        match (self.constructs.last_mut(), self.frames.last().map(|frame| &frame.kind)) {
            _ if self.error.is_some() => {}
            (Some(Construct::Unreachable), _) => {}
            (Some(Construct::Decided(holds, first @ None)), _) => {
                *first = Some(self.flow);
                self.flow = if *holds { Flow::Ends } else { Flow::Falls };
            }
            (Some(Construct::Built), Some(FrameKind::Then)) => {
                if let Some(mut frame) = self.frames.pop() {
                    frame.kind = FrameKind::Else(self.start_second_side(&frame));
                    self.frames.push(frame);
                }
            }
            _ => self.fail(BuildError::Misuse("`else` has no `if`")),
        }
    }

    /// Returns the first side.
    pub(super) fn start_second_side(&mut self, frame: &Frame) -> Side {
        let first = self.take_side(frame);
        self.func.region_mut(frame.region).otherwise = Some(self.append(Op::Else(frame.region), Type::VOID, &[], None));
        self.scopes.enter();
        self.flow = Flow::Falls;
        self.states = frame.outer_states;
        self.states[Domain::Lanes as usize] = Value::NONE;
        first
    }

    fn take_side(&mut self, frame: &Frame) -> Side {
        let mut assigned = SmallVec::new();
        self.variables.changes_since(frame.journal_start, frame.scope, |binding| assigned.push(binding));
        self.variables.roll_back(frame.journal_start);
        let scope = self.scopes.current();
        self.scopes.leave();
        Side { scope, flow: self.flow, states: self.states, summary: std::mem::take(&mut self.summary), assigned }
    }

    /// Goes on from the end of a side, in the current scope.
    fn resume_side(&mut self, side: &Side) {
        for &(variable, value) in &side.assigned {
            self.assign(variable, value);
        }
        (self.flow, self.states) = (side.flow, side.states);
    }

    pub(super) fn end_if(&mut self, mut frame: Frame, mut first: Side) {
        let mut second = self.take_side(&frame);
        self.flow = Flow::Falls;
        if first.flow == second.flow && first.flow != Flow::Ends {
            return self.join_sides(&frame, first, second);
        }
        if first.flow == Flow::Falls || second.flow != Flow::Falls && self.early_exit_depth(second.flow).is_some() {
            self.swap_sides(frame.region, &mut first, &mut second);
        }
        let Some(depth) = self.early_exit_depth(first.flow) else {
            return self.leave_from_first_side(&frame, first, second);
        };
        first.flow = Flow::Falls;
        self.scopes.reenter(second.scope);
        self.resume_side(&second);
        self.summary = second.summary;
        frame.kind = FrameKind::Rest(first, depth + 1);
        self.frames.push(frame);
    }

    /// If `flow` only leaves the block around, and one more such exit may become an `if`: how many have so far.
    fn early_exit_depth(&self, flow: Flow) -> Option<u8> {
        let depth = if let FrameKind::Rest(_, depth) = self.frames.last()?.kind { depth } else { 0 };
        let block = self.frames.len() - 1 - usize::from(depth);
        let is_exit = flow == Flow::Breaks(block) && matches!(self.frames[block].kind, FrameKind::Block);
        (is_exit && depth < MAX_EARLY_EXITS).then_some(depth)
    }

    /// The `If` and the `Else` of a region that is being built.
    fn markers(&self, region: Region) -> (Value, Value) {
        let data = self.func.region(region);
        (data.begin, data.otherwise.unwrap_or_default())
    }

    fn swap_sides(&mut self, region: Region, first: &mut Side, second: &mut Side) {
        let (begin, otherwise) = self.markers(region);
        let opposite = self.before(begin, |b| b.alu(Alu::Not, &[b.func.operand(begin, 0)]));
        self.func.set_operand(begin, 0, opposite);
        if self.func.next(begin) != otherwise {
            let (start, last) = (self.func.next(begin), self.func.previous(otherwise));
            self.func.move_before(start, last, self.cursor);
            self.func.move_before(otherwise, otherwise, start);
        } else {
            self.func.move_before(otherwise, otherwise, self.cursor);
        }
        std::mem::swap(first, second);
    }

    fn before<T>(&mut self, position: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let cursor = std::mem::replace(&mut self.cursor, position);
        let result = build(self);
        self.cursor = cursor;
        result
    }

    /// Ends the `if` after its first side, which does not fall through, and goes on with the second.
    fn leave_from_first_side(&mut self, frame: &Frame, first: Side, second: Side) {
        let (begin, otherwise) = self.markers(frame.region);
        let is_only_a_break = self.func.next(begin) == otherwise;
        self.before(otherwise, |b| {
            if let Flow::Breaks(target) = first.flow {
                b.scopes.reenter(first.scope);
                b.resume_side(&first);
                let condition = if is_only_a_break { b.func.operand(begin, 0) } else { b.bool(true) };
                b.emit_break(target, condition);
                b.variables.roll_back(frame.journal_start);
                b.scopes.leave();
            }
            if is_only_a_break { b.func.remove(begin) } else { b.end_marker(frame.region) }
        });
        self.remove_else(frame.region);
        self.scopes.dissolve(second.scope);
        self.resume_side(&second);
        self.summary = frame.outer_summary;
        self.summary.add(second.summary);
        self.summary.add(Summary { weight: UNSPECULATABLE, changes: first.summary.changes | Domains::LANES });
    }

    fn remove_else(&mut self, region: Region) {
        if let Some(otherwise) = self.func.region_mut(region).otherwise.take() {
            self.func.remove(otherwise);
        }
    }

    fn join_sides(&mut self, frame: &Frame, mut first: Side, mut second: Side) {
        let (begin, otherwise) = self.markers(frame.region);
        let mut inner = first.summary;
        inner.add(second.summary);
        let is_cheap =
            inner.weight <= MAX_SPECULATED_WEIGHT && self.extra_selects(begin, &first, &second) <= MAX_EXTRA_SELECTS;
        if !is_cheap && self.func.next(begin) == otherwise {
            self.swap_sides(frame.region, &mut first, &mut second);
        }
        let condition = self.func.operand(begin, 0);
        if is_cheap {
            if inner.changes.contains(Domains::LANES) {
                self.guard_discards(begin, otherwise);
            }
            self.func.remove(begin);
            self.remove_else(frame.region);
            self.scopes.dissolve(first.scope);
            self.scopes.dissolve(second.scope);
        } else {
            inner.weight = UNSPECULATABLE;
            if self.func.next(otherwise) == self.cursor {
                self.remove_else(frame.region);
            }
            self.func.region_mut(frame.region).falls_through = true;
            let exits = [first.scope, second.scope].map(|scope| Exit { scope, time: usize::MAX });
            self.end_marker(frame.region);
            self.scopes.close(&[first.scope, second.scope], frame.region, &exits);
        }
        self.resume_after(frame, inner);
        let entries = first
            .assigned
            .iter()
            .map(|&binding| (0, binding))
            .chain(second.assigned.iter().map(|&binding| (1, binding)));
        self.merge(2, entries, |b, sides| {
            if is_cheap { b.alu(Alu::Select, &[condition, sides[0], sides[1]]) } else { b.result_phi(sides) }
        });
        self.flow = first.flow;
    }

    /// How many variables would need a select, where with a branch their new values could be computed in place.
    fn extra_selects(&self, begin: Value, first: &Side, second: &Side) -> usize {
        let is_replaced = |&&(variable, value): &&Binding| {
            value > begin && matches!(self.func.op(value), Op::Alu(_)) && self.variables.is_defined(variable)
        };
        [first, second].map(|side| side.assigned.iter().filter(is_replaced).count()).into_iter().max().unwrap_or(0)
    }

    /// Makes the discards in an `if` that is about to go depend on its condition.
    fn guard_discards(&mut self, begin: Value, otherwise: Value) {
        let mut guard = self.func.operand(begin, 0);
        let mut value = self.func.next(begin);
        while value != self.cursor {
            if value == otherwise && self.func.next(value) != self.cursor {
                guard = self.before(begin, |b| b.alu(Alu::Not, &[guard]));
            } else if matches!(self.func.op(value), Op::Discard | Op::Demote) {
                let own = self.func.operand(value, 0);
                let both = match self.func.constant(own) {
                    Some(_) => guard,
                    None => self.before(value, |b| b.append(Op::Alu(Alu::And), Type::BOOL, &[guard, own], None)),
                };
                self.func.set_operand(value, 0, both);
            }
            value = self.func.next(value);
        }
    }
}
