//! Where a value may be used: it is visible until its region, or its side of an `if`, ends.

use crate::{Region, Value};
use gcnc_entity::{EntityMap, entity};
use rustc_hash::FxHashMap;
use std::ops::Range;

entity! {
    /// The body of a region, or one side of an `if`. A scope's number is above those of the scopes around it.
    pub(super) struct Scope
}

impl Scope {
    pub const ROOT: Self = Self(0);
    /// Holds the phis that turned out to be another value.
    const REPLACED: Self = Self(1);
}

/// A moment in building: the number of values made before it.
pub(super) type BuildTime = usize;

/// Where and when control leaves a region.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegionExit {
    pub scope: Scope,
    pub time: BuildTime,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ScopeState {
    Open,
    /// Its code became part of the parent's.
    Dissolved,
    /// Its values leave as results of the region, which has these exits.
    Closed(Region, Range<usize>),
    /// Its values leave only by breaks.
    Sealed,
}

#[derive(Clone, Debug)]
pub(super) struct ScopeData {
    pub parent: Scope,
    /// A shortcut past dissolved parents.
    absorbed_by: Scope,
    pub state: ScopeState,
    pub ended: BuildTime,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ValueScope {
    pub scope: Scope,
    /// What stands for a phi that was replaced.
    replacement: Value,
}

#[derive(Debug, Default)]
pub(super) struct Scopes {
    pub scopes: EntityMap<Scope, ScopeData>,
    /// Whether each scope is open: the one fact that the hot path needs.
    pub open: EntityMap<Scope, bool>,
    pub values: EntityMap<Value, ValueScope>,
    pub exits: Vec<RegionExit>,
    /// The result that carries a value out of a scope. Few values need one.
    pub results: FxHashMap<(Value, Scope), Value>,
    current: Scope,
}

impl Scopes {
    /// Starts over, with `values` that are visible everywhere.
    pub fn reset(&mut self, values: usize) {
        self.scopes.clear();
        self.open.clear();
        self.exits.clear();
        self.results.clear();
        self.values.reset(values, ValueScope::default());
        self.current = Scope::ROOT;
        // `ROOT`, which stays open, then `REPLACED`, which never is.
        self.enter();
        self.enter();
        self.leave();
    }

    #[inline]
    pub fn current(&self) -> Scope {
        self.current
    }

    #[inline]
    pub fn now(&self) -> BuildTime {
        self.values.len()
    }

    #[inline]
    pub fn place_next_value(&mut self, scope: Scope) {
        self.values.push(ValueScope { scope, replacement: Value::NONE });
    }

    pub fn enter(&mut self) -> Scope {
        let scope = self.scopes.push(ScopeData {
            parent: self.current,
            absorbed_by: self.current,
            state: ScopeState::Open,
            ended: 0,
        });
        self.open.push(true);
        self.current = scope;
        scope
    }

    /// Ends the current scope. What becomes of its values may be said later.
    pub fn leave(&mut self) {
        let scope = self.current;
        self.set_state(scope, ScopeState::Sealed);
        self.current = self.scopes[scope].parent;
    }

    /// Goes on in a child of the current scope that was left.
    pub fn reenter(&mut self, scope: Scope) {
        self.set_state(scope, ScopeState::Open);
        self.current = scope;
    }

    pub fn dissolve(&mut self, scope: Scope) {
        self.set_state(scope, ScopeState::Dissolved);
    }

    /// Lets the values of `scopes` leave as results of `region`.
    pub fn close(&mut self, scopes: &[Scope], region: Region, exits: &[RegionExit]) {
        let start = self.exits.len();
        self.exits.extend_from_slice(exits);
        for &scope in scopes {
            self.set_state(scope, ScopeState::Closed(region, start..self.exits.len()));
        }
    }

    fn set_state(&mut self, scope: Scope, state: ScopeState) {
        self.open[scope] = state == ScopeState::Open;
        let ended = self.now();
        let data = &mut self.scopes[scope];
        (data.state, data.ended) = (state, ended);
    }

    /// Makes `phi` stand for `value` from now on.
    pub fn replace(&mut self, phi: Value, value: Value) {
        self.values[phi] = ValueScope { scope: Scope::REPLACED, replacement: value };
    }

    /// The value itself, unless it is a phi that was replaced.
    #[inline]
    pub fn latest(&self, mut value: Value) -> Value {
        while self.values[value].scope == Scope::REPLACED {
            value = self.values[value].replacement;
        }
        value
    }

    #[inline(always)]
    pub fn is_visible(&mut self, value: Value) -> bool {
        self.is_alive(self.values[value].scope)
    }

    /// Whether a scope is open, or part of one that is.
    #[inline(always)]
    pub fn is_alive(&mut self, scope: Scope) -> bool {
        self.open[scope] || self.is_absorbed_by_open(scope)
    }

    fn is_absorbed_by_open(&mut self, mut scope: Scope) -> bool {
        while self.scopes[scope].state == ScopeState::Dissolved {
            let above = self.scopes[scope].absorbed_by;
            // Path halving, as in union-find.
            if self.scopes[above].state == ScopeState::Dissolved {
                self.scopes[scope].absorbed_by = self.scopes[above].absorbed_by;
            }
            scope = above;
        }
        self.open[scope]
    }
}
