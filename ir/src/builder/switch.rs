//! `switch`: a block of `if`s, each of which leaves it unless it falls through.
//!
//! The block's phis have an operand for each case and each variable that any case assigns. Where the cases assign
//! different variables that is quadratic, so such a switch goes on with a block for each case.

use super::frames::{Construct, Label};
use super::state::Builder;
use super::variables::Variable;
use crate::Value;
use rustc_hash::FxHashSet;

/// How many phi operands a switch may have for each assignment in its cases, and how many besides.
const MAX_OPERANDS_PER_ASSIGNMENT: usize = 4;
const FREE_OPERANDS: usize = 512;

/// An open `switch`.
#[derive(Clone, Debug)]
pub struct Switch {
    label: Label,
    selector: Value,
    /// Which lanes entered the last case, if they may fall into the next one.
    entered: Option<Value>,
    /// The values of the cases so far.
    values: Vec<u64>,
    /// How many of those belong to blocks that have ended. Their lanes are back, and must not take the default.
    finished_values: usize,
    assignments: Assignments,
}

/// What the cases so far have assigned.
#[derive(Clone, Debug, Default)]
struct Assignments {
    cases: usize,
    count: usize,
    variables: FxHashSet<Variable>,
    /// How many of the values on the block's ways out have been counted.
    exit_values_seen: usize,
    is_sparse: bool,
}

impl Switch {
    /// A break to this leaves the switch. It may change between cases.
    pub fn label(&self) -> Label {
        self.label
    }

    /// Opens a `switch` on an integer. [`Builder::end`] closes it.
    pub fn begin(b: &mut Builder, selector: Value) -> Self {
        let (label, assignments) = (b.begin_block(), Assignments::default());
        Self { label, selector, entered: None, values: Vec::new(), finished_values: 0, assignments }
    }

    /// Opens the case for these values, which no other case has.
    pub fn begin_case(&mut self, b: &mut Builder, values: impl IntoIterator<Item = u64>) {
        let first = self.values.len();
        self.values.extend(values);
        let matches = is_any_of(b, self.selector, self.values[first..].iter().copied());
        self.enter_case(b, matches);
    }

    /// Opens the default case, given the values of the cases that are still to come.
    pub fn begin_default(&mut self, b: &mut Builder, later_values: impl IntoIterator<Item = u64>) {
        let others = self.values[..self.finished_values].iter().copied().chain(later_values);
        let is_for_another = is_any_of(b, self.selector, others);
        let matches = b.not(is_for_another);
        self.enter_case(b, matches);
    }

    /// Closes a case. Control that gets here goes on into the next case, or else leaves the switch.
    pub fn end_case(&mut self, b: &mut Builder, falls_through: bool) {
        if !self.assignments.is_sparse {
            self.count_assignments(b);
        }
        if falls_through {
            return b.end();
        }
        self.entered = None;
        b.break_to(self.label);
        b.end();
        if self.assignments.is_sparse {
            b.end();
            (self.label, self.finished_values) = (b.begin_block(), self.values.len());
        }
    }

    fn count_assignments(&mut self, b: &mut Builder) {
        // A case that is unreachable, or decided by a constant, has no frame and makes no phi operands.
        let (Some(Construct::Built), Some(case), Some(block)) =
            (b.regions.constructs.last(), b.regions.frames.last(), b.regions.frames.get(self.label.frame))
        else {
            return;
        };
        let Assignments { cases, count, variables, exit_values_seen, is_sparse } = &mut self.assignments;
        let mut note = |variable| {
            *count += 1;
            variables.insert(variable);
        };
        b.variables.changes_since(case.journal_start, case.scope, |(variable, _)| note(variable));
        // A break within a case takes its assignments straight to the block.
        let on_breaks = &block.exit_values[std::mem::replace(exit_values_seen, block.exit_values.len())..];
        on_breaks.iter().for_each(|&(_, (variable, _))| note(variable));
        *cases += 1;
        *is_sparse = *cases * variables.len() > MAX_OPERANDS_PER_ASSIGNMENT * *count + FREE_OPERANDS;
    }

    fn enter_case(&mut self, b: &mut Builder, matches: Value) {
        let enters = self.entered.map_or(matches, |entered| b.or(entered, matches));
        self.entered = Some(enters);
        b.begin_if(enters);
    }
}

fn is_any_of(b: &mut Builder, selector: Value, values: impl IntoIterator<Item = u64>) -> Value {
    values.into_iter().fold(b.bool(false), |any, bits| {
        let value = b.constant(b.ty(selector), bits);
        let matches = b.ieq(selector, value);
        b.or(any, matches)
    })
}
