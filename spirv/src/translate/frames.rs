//! What the walk knows of each block, and of each construct that is open.

use crate::ids::{Activation, CalleeId, LabelId, Meaning};
use gcnc_ir::{Label, LocationId, Type, Variable, builder};

/// What a branch to a block means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    None,
    /// It leaves a loop, a loop's body, a switch, or the region before a join.
    Leaves(Label),
    /// It ends a side of the selection, or an iteration of the loop, in this frame.
    Joins(usize),
    /// It falls into a case of the switch in this frame.
    Case(usize),
}

/// What is known of a block. Each stamp holds the last activation in which it was true.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockProgress {
    pub role: Role,
    pub entered: Activation,
    /// A branch that was read leads to it. Lanes that were discarded may get there without one.
    pub reached: Activation,
    pub has_variables: Activation,
    /// The first of the variables that stand for its phis.
    pub variables: Variable,
    /// Where its phis list the edge that was last taken to it.
    pub last_edge: usize,
    pub incoming: Incoming,
}

/// What a search knows of a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Incoming {
    pub edges: u32,
    /// The edges whose sources have been put in order.
    pub ordered: u32,
    /// Its place in [`JoinSearch::edges`].
    pub index: usize,
}

/// The lists of one search.
#[derive(Debug, Default)]
pub(super) struct JoinSearch {
    /// Each outermost block of the construct, with where it leads.
    pub edges: Vec<(LabelId, [Option<LabelId>; 2])>,
    pub pending: Vec<LabelId>,
    /// Each comes after those that lead to it.
    pub joins: Vec<LabelId>,
}

/// The block that is being read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WalkPosition {
    pub function: CalleeId,
    /// The frame of the function's call.
    pub call: usize,
    pub block: LabelId,
}

/// A block that a construct has given a role, and the role that it had before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub block: LabelId,
    pub outer: Role,
}

/// An open construct.
#[derive(Debug)]
pub(super) enum ConstructFrame {
    Call(CallFrame),
    Selection(SelectionFrame),
    Loop(LoopFrame),
    Switch(Box<SwitchFrame>),
    /// A region that ends where paths meet.
    Join(Claim),
}

/// A function that is being read, and where its caller goes on.
#[derive(Debug)]
pub(super) struct CallFrame {
    /// The offset of the `OpFunctionCall`; `None` for the entry point.
    pub site: Option<u32>,
    pub caller: WalkPosition,
    pub caller_activation: Activation,
    pub caller_location: LocationId,
    pub ty: Type,
    /// The block that a return leaves, and the variables of the result; `None` for a function of one block.
    pub exit: Option<(Label, Variable)>,
    pub outcome: ReturnKind,
}

/// How a function has returned so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReturnKind {
    NotYet,
    /// Only at its very end, with this result.
    Directly(Meaning),
    ThroughVariables,
}

#[derive(Debug)]
pub(super) struct SelectionFrame {
    /// `None` for a branch without a merge block, whose sides end where those of the construct around it do.
    pub merge: Option<Claim>,
    /// The innermost frame, from this one outward, that is no such branch.
    pub anchor: usize,
    /// The edge to the second side, until that is read.
    pub otherwise: Option<(LabelId, LabelId)>,
}

#[derive(Debug)]
pub(super) struct LoopFrame {
    pub label: Label,
    pub header: LabelId,
    pub merge: Claim,
    /// The continue target, until the body has been read.
    pub continue_target: Option<Claim>,
}

/// A switch that is being read.
#[derive(Debug)]
pub(super) struct SwitchFrame {
    pub built: builder::Switch,
    pub merge: Claim,
    pub default: LabelId,
    /// Each target and its value, sorted by target.
    pub values: Vec<(LabelId, u64)>,
    /// The targets, in reverse order. Those that have been read have no values left to match.
    pub order: Vec<LabelId>,
    /// Whether each of `values` has been handled.
    pub is_done: Vec<bool>,
    pub is_default_done: bool,
    /// The case that the current one falls into.
    pub falls_into: Option<LabelId>,
    pub is_in_case: bool,
}

impl SwitchFrame {
    pub fn values_of(&self, target: LabelId) -> std::ops::Range<usize> {
        self.values.partition_point(|&(block, _)| block < target)
            ..self.values.partition_point(|&(block, _)| block <= target)
    }

    pub fn next_target(&mut self) -> Option<LabelId> {
        while let Some(target) = self.order.pop() {
            let is_done =
                if target == self.default { self.is_default_done } else { self.is_done[self.values_of(target).start] };
            if !is_done {
                return Some(target);
            }
        }
        None
    }
}

/// What the walk does next.
#[derive(Clone, Copy, Debug)]
pub(super) enum Next {
    /// Reads on from this offset.
    Run(u32),
    /// Goes to a block whose phis have their values.
    Arrive(LabelId),
    /// Ends the current side of the innermost construct.
    Stop,
    Done,
}
