//! `switch`: a block of `if`s, each of which leaves it unless it falls through.

use super::{Builder, Label};
use crate::Value;

/// An open `switch`.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// A break to this leaves the switch.
    pub label: Label,
    selector: Value,
    /// Which lanes entered the last case, if they may fall into the next one.
    entered: Option<Value>,
}

impl Builder {
    /// Opens a `switch` on an integer. [`Self::end`] closes it.
    pub fn begin_switch(&mut self, selector: Value) -> Switch {
        Switch { label: self.begin_block(), selector, entered: None }
    }

    /// Opens the case for these values.
    pub fn begin_case(&mut self, switch: &mut Switch, values: impl IntoIterator<Item = u64>) {
        let matches = self.is_any_of(switch.selector, values);
        self.enter_case(switch, matches);
    }

    /// Opens the default case, given the values of the cases that are still to come.
    pub fn begin_default(&mut self, switch: &mut Switch, later_values: impl IntoIterator<Item = u64>) {
        let is_for_later = self.is_any_of(switch.selector, later_values);
        let matches = self.not(is_for_later);
        self.enter_case(switch, matches);
    }

    /// Closes a case. Control that gets here goes on into the next case, or else leaves the switch.
    pub fn end_case(&mut self, switch: &mut Switch, falls_through: bool) {
        if !falls_through {
            switch.entered = None;
            self.break_to(switch.label);
        }
        self.end();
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
