//! `switch`: a block of `if`s, each of which leaves it unless it falls through.
//!
//! The block's phis have an operand for each case and each variable that any case assigns. Where the cases assign
//! different variables that is quadratic, so such a switch goes on with a block for each case.

use super::control::Construct;
use super::{Builder, Label, Variable};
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
}

impl Builder {
    /// Opens a `switch` on an integer. [`Self::end`] closes it.
    pub fn begin_switch(&mut self, selector: Value) -> Switch {
        let (label, assignments) = (self.begin_block(), Assignments::default());
        Switch { label, selector, entered: None, values: Vec::new(), finished_values: 0, assignments }
    }

    /// Opens the case for these values, which no other case has.
    pub fn begin_case(&mut self, switch: &mut Switch, values: impl IntoIterator<Item = u64>) {
        let first = switch.values.len();
        switch.values.extend(values);
        let matches = self.is_any_of(switch.selector, switch.values[first..].iter().copied());
        self.enter_case(switch, matches);
    }

    /// Opens the default case, given the values of the cases that are still to come.
    pub fn begin_default(&mut self, switch: &mut Switch, later_values: impl IntoIterator<Item = u64>) {
        let others = switch.values[..switch.finished_values].iter().copied().chain(later_values);
        let is_for_another = self.is_any_of(switch.selector, others);
        let matches = self.not(is_for_another);
        self.enter_case(switch, matches);
    }

    /// Closes a case. Control that gets here goes on into the next case, or else leaves the switch.
    pub fn end_case(&mut self, switch: &mut Switch, falls_through: bool) {
        if !switch.assignments.is_sparse {
            self.count_assignments(switch);
        }
        if falls_through {
            return self.end();
        }
        switch.entered = None;
        self.break_to(switch.label);
        self.end();
        if switch.assignments.is_sparse {
            self.end();
            (switch.label, switch.finished_values) = (self.begin_block(), switch.values.len());
        }
    }

    fn count_assignments(&mut self, switch: &mut Switch) {
        let (Some(Construct::Built), Some(case), Some(block)) =
            (self.constructs.last(), self.frames.last(), self.frames.get(switch.label.frame))
        else {
            return;
        };
        let Assignments { cases, count, variables, exit_values_seen, is_sparse } = &mut switch.assignments;
        let mut note = |variable| {
            *count += 1;
            variables.insert(variable);
        };
        self.variables.changes_since(case.journal_start, case.scope, |(variable, _)| note(variable));
        // A break within a case takes its assignments straight to the block.
        let on_breaks = &block.exit_values[std::mem::replace(exit_values_seen, block.exit_values.len())..];
        on_breaks.iter().for_each(|&(_, (variable, _))| note(variable));
        *cases += 1;
        *is_sparse = *cases * variables.len() > MAX_OPERANDS_PER_ASSIGNMENT * *count + FREE_OPERANDS;
    }

    fn enter_case(&mut self, switch: &mut Switch, matches: Value) {
        let enters = switch.entered.map_or(matches, |entered| self.or(entered, matches));
        switch.entered = Some(enters);
        self.begin_if(enters);
    }

    fn is_any_of(&mut self, selector: Value, values: impl IntoIterator<Item = u64>) -> Value {
        values.into_iter().fold(self.bool(false), |any, bits| {
            let value = self.constant(self.ty(selector), bits);
            let matches = self.ieq(selector, value);
            self.or(any, matches)
        })
    }
}
