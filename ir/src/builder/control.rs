//! Blocks, loops and breaks.
//!
//! An unconditional break is not stored at once. It waits, as the builder's [`Flow`], for the region around it to end,
//! where it often turns out to be no more than falling through.

use super::branches::Side;
use super::scopes::{Exit, Scope};
use super::variables::Binding;
use super::{BuildError, Builder, States, Summary, UNSPECULATABLE};
use crate::limits::MAX_NESTING;
use crate::{Domains, Op, Region, Type, Unrolling, Value};

/// A block or a loop that can be left by a break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub(super) frame: usize,
    region: Region,
}

/// Where control goes from the point of building.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Flow {
    /// On to the next instruction.
    Falls,
    /// Out of the region of this frame.
    Breaks(usize),
    /// Nowhere: it does not get here.
    #[default]
    Ends,
}

/// A region as the caller sees it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Construct {
    /// It has a frame.
    Built,
    /// It was begun in unreachable code.
    Unreachable,
    /// An `if` on this constant, and the flow at the end of its first side.
    Decided(bool, Option<Flow>),
}

#[derive(Debug)]
pub(super) enum FrameKind {
    Block,
    Loop,
    /// The first side of an `if`.
    Then,
    /// The second side, after this first one.
    Else(Side),
    /// A second side that goes on to the end of the block around it, which the first side left. It is this many deep.
    Rest(Side, u8),
}

/// An open region.
#[derive(Debug)]
pub(super) struct Frame {
    pub kind: FrameKind,
    pub region: Region,
    /// The first of its scopes.
    pub scope: Scope,
    pub journal_start: usize,
    pub outer_states: States,
    pub outer_summary: Summary,
    pub loop_phis: Vec<Binding>,
    exits: Vec<Exit>,
    /// The variables' values on each way out.
    pub exit_values: Vec<(u32, Binding)>,
    first_loop_exit: usize,
}

impl Builder {
    /// Opens a block. It leaves no trace unless a break needs it.
    pub fn begin_block(&mut self) -> Label {
        self.open(FrameKind::Block, Op::Block, &[])
    }

    /// Opens a loop, which repeats until a break leaves it. To continue, break from a block inside it.
    pub fn begin_loop(&mut self) -> Label {
        let label = self.open(FrameKind::Loop, Op::Loop, &[]);
        if self.is_reachable() {
            self.variables.loops.push((self.scopes.current(), label.frame));
            self.states = States::default();
        }
        label
    }

    /// Says whether the loop with this label should be unrolled.
    pub fn set_unrolling(&mut self, label: Label, unrolling: Unrolling) {
        if self.frames.get(label.frame).is_some_and(|frame| frame.region == label.region) {
            self.func.region_mut(label.region).unrolling = unrolling;
        }
    }

    /// Leaves a block or a loop. What follows, up to the end of the innermost region, is unreachable.
    pub fn break_to(&mut self, label: Label) {
        if !self.is_reachable() {
            return;
        }
        match self.frames.get(label.frame) {
            Some(frame) if frame.region == label.region => self.flow = Flow::Breaks(label.frame),
            _ => self.fail(BuildError::Misuse("a break names a region that is not open")),
        }
    }

    /// Leaves a block or a loop if `condition` holds.
    pub fn break_if(&mut self, condition: Value, label: Label) {
        self.begin_if(condition);
        self.break_to(label);
        self.end();
    }

    /// Closes the innermost `if`, block or loop.
    pub fn end(&mut self) {
        match self.constructs.pop() {
            None => self.fail(BuildError::Misuse("`end` has no region to end")),
            Some(_) if self.error.is_some() => {}
            Some(Construct::Unreachable | Construct::Decided(true, None) | Construct::Decided(false, Some(_))) => {}
            Some(Construct::Decided(true, Some(flow))) => self.flow = flow,
            Some(Construct::Decided(false, None)) => self.flow = Flow::Falls,
            Some(Construct::Built) => self.end_frame(),
        }
        if self.error.is_some() {
            self.flow = Flow::Ends;
        }
    }

    fn end_frame(&mut self) {
        let Some(own) = self.frames.iter().rposition(|frame| !matches!(frame.kind, FrameKind::Rest(..))) else {
            return;
        };
        while let Some(mut frame) = self.frames.pop() {
            if self.flow == Flow::Breaks(own) && !matches!(frame.kind, FrameKind::Loop) {
                self.flow = Flow::Falls;
            }
            let is_own = self.frames.len() == own;
            match std::mem::replace(&mut frame.kind, FrameKind::Block) {
                FrameKind::Block => self.end_block(frame),
                FrameKind::Loop => self.end_loop(frame),
                FrameKind::Then => {
                    let first = self.start_second_side(&frame);
                    self.end_if(frame, first);
                }
                FrameKind::Else(first) | FrameKind::Rest(first, _) => self.end_if(frame, first),
            }
            if is_own || self.error.is_some() {
                break;
            }
        }
    }

    pub(super) fn open(&mut self, kind: FrameKind, marker: fn(Region) -> Op, operands: &[Value]) -> Label {
        if self.frames.len() >= MAX_NESTING {
            self.fail(BuildError::Limit("nested regions", MAX_NESTING));
        }
        if !self.is_reachable() {
            self.constructs.push(Construct::Unreachable);
            return Label { frame: usize::MAX, region: Region::default() };
        }
        let region = self.func.add_region();
        self.func.region_mut(region).begin = self.append(marker(region), Type::VOID, operands, None);
        self.constructs.push(Construct::Built);
        self.frames.push(Frame {
            kind,
            region,
            scope: self.scopes.enter(),
            journal_start: self.variables.journal_len(),
            outer_states: self.states,
            outer_summary: std::mem::take(&mut self.summary),
            loop_phis: Vec::new(),
            exits: Vec::new(),
            exit_values: Vec::new(),
            first_loop_exit: self.loop_exits.len(),
        });
        Label { frame: self.frames.len() - 1, region }
    }

    /// Stores a break from the current scope, with the variables as they are.
    pub(super) fn emit_break(&mut self, target: usize, condition: Value) {
        let exit = self.record_exit(target);
        if !self.variables.loops.is_empty() {
            self.loop_exits.push((target, exit));
        }
        let region = self.frames[target].region;
        self.func.region_mut(region).breaks += 1;
        self.append(Op::Break(region, exit), Type::VOID, &[condition], None);
        self.summary.add(Summary { weight: UNSPECULATABLE, changes: Domains::LANES });
    }

    fn record_exit(&mut self, target: usize) -> u32 {
        let Frame { exits, exit_values, journal_start, scope, .. } = &mut self.frames[target];
        let (exit, first) = (exits.len() as u32, exit_values.len());
        self.variables.changes_since(*journal_start, *scope, |binding| exit_values.push((exit, binding)));
        let end = exit_values.len();
        self.may_merge(end - first);
        for index in first..end {
            let variable = self.frames[target].exit_values[index].1.0;
            self.frames[target].exit_values[index].1.1 = self.value_in_this_round(variable);
        }
        self.frames[target].exits.push(Exit { scope: self.scopes.current(), time: self.scopes.now() });
        exit
    }

    fn end_block(&mut self, frame: Frame) {
        if frame.exits.is_empty() {
            self.func.remove(self.func.region(frame.region).begin);
            self.scopes.leave();
            self.scopes.dissolve(frame.scope);
            self.variables.absorb(frame.journal_start, self.scopes.current());
            self.summary.add(frame.outer_summary);
            return;
        }
        let (region, own) = (frame.region, self.frames.len());
        self.frames.push(frame);
        match self.flow {
            Flow::Falls => {
                self.record_exit(own);
                self.func.region_mut(region).falls_through = true;
            }
            Flow::Breaks(target) => {
                let always = self.bool(true);
                self.emit_break(target, always);
            }
            Flow::Ends => {}
        }
        if let Some(frame) = self.frames.pop() {
            self.close(frame);
        }
    }

    fn end_loop(&mut self, mut frame: Frame) {
        let (own, repeats) = (self.frames.len(), self.is_reachable());
        let phis = self.finish_loop_phis(std::mem::take(&mut frame.loop_phis), repeats);
        self.variables.loops.pop();
        if !self.may_merge(phis.len().saturating_mul(self.loop_exits.len() - frame.first_loop_exit)) {
            return;
        }
        // A break that came before a variable's first use in the loop still leaves with the value of that round.
        for &(target, exit) in self.loop_exits[frame.first_loop_exit..].iter().filter(|(target, _)| *target <= own) {
            let values = &mut self.frames.get_mut(target).unwrap_or(&mut frame).exit_values;
            values.extend(phis.iter().map(|&binding| (exit, binding)));
        }
        self.forget_loop_exits(&frame);
        if repeats {
            self.func.region_mut(frame.region).falls_through = true;
            self.summary.weight = UNSPECULATABLE;
            frame.loop_phis = phis;
            return self.close(frame);
        }
        self.func.set_op(self.func.region(frame.region).begin, Op::Block(frame.region));
        if self.flow == Flow::Breaks(own) {
            self.flow = Flow::Falls;
        }
        self.end_block(frame);
    }

    /// Keeps only the breaks that go on past a frame that is ending, since its number will be used again.
    fn forget_loop_exits(&mut self, frame: &Frame) {
        let own = if self.variables.loops.is_empty() { 0 } else { self.frames.len() };
        let mut kept = frame.first_loop_exit;
        for position in frame.first_loop_exit..self.loop_exits.len() {
            self.loop_exits[kept] = self.loop_exits[position];
            kept += usize::from(self.loop_exits[kept].0 < own);
        }
        self.loop_exits.truncate(kept);
    }

    fn close(&mut self, frame: Frame) {
        self.forget_loop_exits(&frame);
        self.variables.roll_back(frame.journal_start);
        for &binding in &frame.loop_phis {
            self.forget_loop_phi(binding);
        }
        self.scopes.leave();
        self.end_marker(frame.region);
        self.resume_after(&frame, self.summary);
        self.flow = if frame.exits.is_empty() { Flow::Ends } else { Flow::Falls };
        if self.is_reachable() {
            self.scopes.close(&[frame.scope], frame.region, &frame.exits);
            self.merge(frame.exits.len(), frame.exit_values.into_iter(), Self::result_phi);
        }
    }

    pub(super) fn end_marker(&mut self, region: Region) {
        self.func.region_mut(region).end = self.append(Op::End(region), Type::VOID, &[], None);
    }

    /// Takes up the summary and the states from before a region, less those that it changed.
    pub(super) fn resume_after(&mut self, frame: &Frame, inner: Summary) {
        self.states = frame.outer_states;
        self.set_states(inner.changes, Value::NONE);
        self.summary = frame.outer_summary;
        self.summary.add(inner);
    }
}
