//! Structured control flow, as a caller builds it.

use super::error::{BuildError, NO_FRAME};
use super::frames::{Construct, DomainStates, FrameKind, Label, PendingFlow};
use super::state::Builder;
use super::{branches, emit, exports, regions};
use crate::{Domains, Op, Type, Unrolling, Value};

impl Builder {
    /// Opens an `if`.
    pub fn begin_if(&mut self, condition: Value) {
        let condition = exports::resolve(self, condition);
        if self.ty(condition) != Type::BOOL {
            self.fail(BuildError::WrongTypes(format!("a condition has type {}", self.ty(condition))));
        }
        match self.regions.known_truth(&self.func, condition) {
            Some(holds) if self.is_reachable() => {
                self.regions.constructs.push(Construct::Decided(holds, None));
                self.flow = if holds { PendingFlow::Falls } else { PendingFlow::Ends };
            }
            _ => {
                regions::open(self, FrameKind::Then, Op::If, &[condition]);
                // Fewer lanes are active here, so no vote from outside may be reused.
                emit::set_states(self, Domains::LANES, Value::NONE);
            }
        }
    }

    /// Starts the second side of the innermost `if`.
    pub fn begin_else(&mut self) {
        match (self.regions.constructs.last_mut(), self.regions.frames.last().map(|frame| &frame.kind)) {
            _ if self.error.is_some() => {}
            (Some(Construct::Unreachable), _) => {}
            (Some(Construct::Decided(holds, first @ None)), _) => {
                *first = Some(self.flow);
                self.flow = if *holds { PendingFlow::Ends } else { PendingFlow::Falls };
            }
            (Some(Construct::Built), Some(FrameKind::Then)) => {
                let Some(mut frame) = self.regions.frames.pop() else { return self.fail(NO_FRAME) };
                frame.kind = FrameKind::Else(branches::start_second_side(self, &frame));
                self.regions.frames.push(frame);
            }
            _ => self.fail(BuildError::Misuse("`else` has no `if`")),
        }
    }

    /// Whether no region is open.
    pub fn is_outside_regions(&self) -> bool {
        self.regions.frames.is_empty()
    }

    /// Opens a block. It leaves no trace unless a break needs it.
    pub fn begin_block(&mut self) -> Label {
        regions::open(self, FrameKind::Block, Op::Block, &[])
    }

    /// Opens a loop, which repeats until a break leaves it. To continue, break from a block inside it.
    pub fn begin_loop(&mut self) -> Label {
        let label = regions::open(self, FrameKind::Loop, Op::Loop, &[]);
        if self.is_reachable() {
            self.variables.loops.push((self.scopes.current(), label.frame));
            self.states = DomainStates::default();
        }
        label
    }

    /// Says whether the loop with this label should be unrolled. One begun in unreachable code does not exist.
    pub fn set_unrolling(&mut self, label: Label, unrolling: Unrolling) {
        if self.regions.frames.get(label.frame).is_some_and(|frame| frame.region == label.region) {
            self.func.region_mut(label.region).unrolling = unrolling;
        }
    }

    /// Leaves a block or a loop. What follows, up to the end of the innermost region, is unreachable.
    pub fn break_to(&mut self, label: Label) {
        if !self.is_reachable() {
            return;
        }
        match self.regions.frames.get(label.frame) {
            Some(frame) if frame.region == label.region => self.flow = PendingFlow::Breaks(label.frame),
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
        match self.regions.constructs.pop() {
            None => self.fail(BuildError::Misuse("`end` has no region to end")),
            Some(_) if self.error.is_some() => {}
            Some(Construct::Unreachable | Construct::Decided(true, None) | Construct::Decided(false, Some(_))) => {}
            Some(Construct::Decided(true, Some(flow))) => self.flow = flow,
            Some(Construct::Decided(false, None)) => self.flow = PendingFlow::Falls,
            Some(Construct::Built) => end_frame(self),
        }
        if self.error.is_some() {
            self.flow = PendingFlow::Ends;
        }
    }
}

fn end_frame(b: &mut Builder) {
    let Some(own) = b.regions.frames.iter().rposition(|frame| !matches!(frame.kind, FrameKind::Rest(..))) else {
        return b.fail(NO_FRAME);
    };
    while let Some(mut frame) = b.regions.frames.pop() {
        if b.flow == PendingFlow::Breaks(own) && !matches!(frame.kind, FrameKind::Loop) {
            b.flow = PendingFlow::Falls;
        }
        let is_own = b.regions.frames.len() == own;
        match std::mem::replace(&mut frame.kind, FrameKind::Block) {
            FrameKind::Block => regions::end_block(b, frame),
            FrameKind::Loop => regions::end_loop(b, frame),
            FrameKind::Then => {
                let first = branches::start_second_side(b, &frame);
                branches::end_if(b, frame, first);
            }
            FrameKind::Else(first) | FrameKind::Rest(first, _) => branches::end_if(b, frame, first),
        }
        if is_own || b.error.is_some() {
            break;
        }
    }
}
