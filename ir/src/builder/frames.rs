//! What the builder knows of the regions that are open.

use super::scopes::{RegionExit, Scope};
use super::variables::VariableValue;
use crate::{Alu, Domain, Domains, Function, Op, Region, Value};
use smallvec::SmallVec;

/// How many early exits from one block become nested `if`s. Each holds a lane mask until the block ends.
const MAX_EARLY_EXITS: u8 = 6;

/// How many of the open regions are searched for an earlier test of a condition.
const MAX_TESTS_RECALLED: usize = 6;

/// The last change of each [`Domain`], or [`Value::NONE`] if no instruction stands for it.
pub(super) type DomainStates = [Value; Domain::ALL.len()];

/// The weight of code that must not run for lanes that did not ask for it.
pub(super) const UNSPECULATABLE: u32 = 1 << 16;

/// What the code of a region, or of one side of an `if`, does.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RegionSummary {
    pub weight: u32,
    pub changes: Domains,
}

impl RegionSummary {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.weight = (self.weight + other.weight).min(UNSPECULATABLE);
        self.changes |= other.changes;
    }
}

/// A block or a loop that can be left by a break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub(super) frame: usize,
    pub(super) region: Region,
}

/// Where control goes from the point of building.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum PendingFlow {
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
    Decided(bool, Option<PendingFlow>),
}

/// A side of an `if` that has been built and undone.
#[derive(Debug)]
pub(super) struct IfSide {
    pub scope: Scope,
    pub flow: PendingFlow,
    pub states: DomainStates,
    pub summary: RegionSummary,
    pub assigned: SmallVec<[VariableValue; 8]>,
}

#[derive(Debug)]
pub(super) enum FrameKind {
    Block,
    Loop,
    /// The first side of an `if`.
    Then,
    /// The second side, after this first one.
    Else(IfSide),
    /// A second side that goes on to the end of the block around it, which the first side left. It is this many deep.
    Rest(IfSide, u8),
}

/// An open region.
#[derive(Debug)]
pub(super) struct RegionFrame {
    pub kind: FrameKind,
    pub region: Region,
    /// The first of its scopes.
    pub scope: Scope,
    pub journal_start: usize,
    pub outer_states: DomainStates,
    pub outer_summary: RegionSummary,
    pub loop_phis: Vec<VariableValue>,
    pub exits: Vec<RegionExit>,
    /// The variables' values on each way out.
    pub exit_values: Vec<(u32, VariableValue)>,
    pub first_loop_exit: usize,
}

/// The regions that are open.
#[derive(Debug, Default)]
pub(super) struct RegionStack {
    /// As they stand in the function.
    pub frames: Vec<RegionFrame>,
    /// As the caller sees them.
    pub constructs: Vec<Construct>,
    /// Breaks from within the open loops: the target's frame, and the break's number.
    pub loop_exits: Vec<(usize, u32)>,
}

impl RegionStack {
    pub(super) fn clear(&mut self) {
        self.frames.clear();
        self.constructs.clear();
        self.loop_exits.clear();
    }

    /// Whether a condition holds, if it is constant or one of the nearest `if`s around has tested it.
    pub(super) fn known_truth(&self, func: &Function, condition: Value) -> Option<bool> {
        let split = |value: Value| func.matches(value, Alu::Not).map_or((value, false), |[inner]| (inner, true));
        if let op @ (Op::Const(_) | Op::Undef) = func.op(condition) {
            return Some(op == Op::Const(1));
        }
        let (wanted, is_opposite) = split(condition);
        self.frames.iter().rev().take(MAX_TESTS_RECALLED).find_map(|frame| {
            let (tested, was_opposite) = split(*func.operands(func.region(frame.region).begin).first()?);
            (tested == wanted).then_some(matches!(frame.kind, FrameKind::Then) ^ was_opposite ^ is_opposite)
        })
    }

    /// If `flow` only leaves the block around, and one more such exit may become an `if`: how many have so far.
    pub(super) fn early_exit_depth(&self, flow: PendingFlow) -> Option<u8> {
        let depth = if let FrameKind::Rest(_, depth) = self.frames.last()?.kind { depth } else { 0 };
        let block = self.frames.len() - 1 - usize::from(depth);
        let is_exit = flow == PendingFlow::Breaks(block) && matches!(self.frames[block].kind, FrameKind::Block);
        (is_exit && depth < MAX_EARLY_EXITS).then_some(depth)
    }

    /// Keeps only the breaks that go on past a frame that is ending, since its number will be used again.
    pub(super) fn forget_loop_exits(&mut self, frame: &RegionFrame, is_in_loop: bool) {
        let own = if is_in_loop { self.frames.len() } else { 0 };
        let mut kept = frame.first_loop_exit;
        for position in frame.first_loop_exit..self.loop_exits.len() {
            self.loop_exits[kept] = self.loop_exits[position];
            kept += usize::from(self.loop_exits[kept].0 < own);
        }
        self.loop_exits.truncate(kept);
    }
}
