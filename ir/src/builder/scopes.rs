//! Where a value may be used, and how it gets out of the region that defines it.
//!
//! A value is visible until its region, or its side of an `if`, ends. A caller may still use it afterwards, as SPIR-V
//! does wherever the definition dominates: it then becomes a result of each region in between.

use super::{BuildError, Builder};
use crate::{Op, Region, Value};
use gcnc_entity::entity;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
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
pub(super) type Time = usize;

/// Where and when control leaves a region.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exit {
    pub scope: Scope,
    pub time: Time,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum State {
    Open,
    /// Its code became part of the parent's.
    Dissolved,
    /// Its values leave as results of the region, which has these exits.
    Closed(Region, Range<usize>),
    /// Its values leave only by breaks.
    Sealed,
}

#[derive(Clone, Debug)]
struct ScopeData {
    parent: Scope,
    /// A shortcut past dissolved parents.
    absorbed_by: Scope,
    state: State,
    ended: Time,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    scope: Scope,
    /// What stands for a phi that was replaced.
    replacement: Value,
}

#[derive(Debug, Default)]
pub(super) struct Scopes {
    scopes: Vec<ScopeData>,
    /// Whether each scope is open: the one fact that the hot path needs.
    open: Vec<bool>,
    places: Vec<Place>,
    exits: Vec<Exit>,
    /// The result that carries a value out of a scope. Few values need one.
    results: FxHashMap<(Value, Scope), Value>,
    current: Scope,
}

impl Scopes {
    /// Starts over, with `values` that are visible everywhere.
    pub fn reset(&mut self, values: usize) {
        self.scopes.clear();
        self.open.clear();
        self.exits.clear();
        self.results.clear();
        self.places.clear();
        self.places.resize(values, Place::default());
        self.current = Scope::ROOT;
        self.enter();
        self.enter();
        self.leave();
    }

    #[inline]
    pub fn current(&self) -> Scope {
        self.current
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.places.len()
    }

    #[inline]
    pub fn place_next_value(&mut self, scope: Scope) {
        self.places.push(Place { scope, replacement: Value::NONE });
    }

    pub fn enter(&mut self) -> Scope {
        self.scopes.push(ScopeData { parent: self.current, absorbed_by: self.current, state: State::Open, ended: 0 });
        self.open.push(true);
        self.current = Scope::new(self.scopes.len() - 1);
        self.current
    }

    /// Ends the current scope. What becomes of its values may be said later.
    pub fn leave(&mut self) {
        let scope = self.current;
        self.set_state(scope, State::Sealed);
        self.current = self.scopes[scope.index()].parent;
    }

    /// Goes on in a child of the current scope that was left.
    pub fn reenter(&mut self, scope: Scope) {
        self.set_state(scope, State::Open);
        self.current = scope;
    }

    pub fn dissolve(&mut self, scope: Scope) {
        self.set_state(scope, State::Dissolved);
    }

    /// Lets the values of `scopes` leave as results of `region`.
    pub fn close(&mut self, scopes: &[Scope], region: Region, exits: &[Exit]) {
        let start = self.exits.len();
        self.exits.extend_from_slice(exits);
        for &scope in scopes {
            self.set_state(scope, State::Closed(region, start..self.exits.len()));
        }
    }

    fn set_state(&mut self, scope: Scope, state: State) {
        self.open[scope.index()] = state == State::Open;
        let ended = self.now();
        let data = &mut self.scopes[scope.index()];
        (data.state, data.ended) = (state, ended);
    }

    /// Makes `phi` stand for `value` from now on.
    pub fn replace(&mut self, phi: Value, value: Value) {
        self.places[phi.index()] = Place { scope: Scope::REPLACED, replacement: value };
    }

    /// The value itself, unless it is a phi that was replaced.
    #[inline]
    pub fn latest(&self, mut value: Value) -> Value {
        while self.places[value.index()].scope == Scope::REPLACED {
            value = self.places[value.index()].replacement;
        }
        value
    }

    #[inline(always)]
    pub fn is_visible(&mut self, value: Value) -> bool {
        self.is_alive(self.places[value.index()].scope)
    }

    /// Whether a scope is open, or part of one that is.
    #[inline(always)]
    pub fn is_alive(&mut self, scope: Scope) -> bool {
        self.open[scope.index()] || self.is_absorbed_by_open(scope)
    }

    fn is_absorbed_by_open(&mut self, mut scope: Scope) -> bool {
        while self.scopes[scope.index()].state == State::Dissolved {
            let above = self.scopes[scope.index()].absorbed_by;
            if self.scopes[above.index()].state == State::Dissolved {
                self.scopes[scope.index()].absorbed_by = self.scopes[above.index()].absorbed_by;
            }
            scope = above;
        }
        self.open[scope.index()]
    }
}

/// What stands for a value within one of the scopes around its definition, and from when on.
struct Step {
    scope: Scope,
    value: Value,
    since: Time,
}

impl Builder {
    /// What stands for `value` here.
    #[inline(always)]
    pub(super) fn resolve(&mut self, value: Value) -> Value {
        match self.scopes.places.get(value.index()) {
            Some(place) if self.scopes.open[place.scope.index()] => value,
            _ => self.resolve_slowly(value),
        }
    }

    #[inline(never)]
    fn resolve_slowly(&mut self, value: Value) -> Value {
        if value.index() >= self.scopes.places.len() {
            self.fail(BuildError::Misuse("a value belongs to another function"));
            return Value::NONE;
        }
        let value = self.scopes.latest(value);
        if self.scopes.is_visible(value) { value } else { self.export(value) }
    }

    /// Carries a value out of the regions that have ended around it. On ways out that miss it, it is undefined.
    fn export(&mut self, mut value: Value) -> Value {
        let ty = self.func.ty(value);
        if !ty.is_scalar() {
            self.fail(BuildError::Misuse("a tuple is used outside its region"));
            return value;
        }
        let mut steps: SmallVec<[Step; 8]> = SmallVec::new();
        let (mut scope, mut since) = (self.scopes.places[value.index()].scope, value.index() + 1);
        while !self.scopes.open[scope.index()] {
            steps.push(Step { scope, value, since });
            let data = self.scopes.scopes[scope.index()].clone();
            match data.state {
                State::Closed(region, exits) => {
                    let key = (steps[0].value, scope);
                    let known = self.scopes.results.get(&key).copied();
                    value = known.unwrap_or_else(|| self.result_for(&steps, region, exits, data.parent));
                    self.scopes.results.insert(key, value);
                }
                State::Sealed => value = self.undef(ty),
                State::Open | State::Dissolved => {}
            }
            (scope, since) = (data.parent, data.ended);
        }
        value
    }

    fn result_for(&mut self, steps: &[Step], region: Region, exits: Range<usize>, parent: Scope) -> Value {
        let ty = self.func.ty(steps[0].value);
        let undef = self.undef(ty);
        let at_exit = |exit: &Exit| {
            let mut scope = exit.scope;
            while scope > parent {
                if let Some(step) = steps.iter().find(|step| step.scope == scope) {
                    return if step.since <= exit.time { step.value } else { undef };
                }
                scope = self.scopes.scopes[scope.index()].parent;
            }
            undef
        };
        let operands: SmallVec<[Value; 8]> = self.scopes.exits[exits].iter().map(at_exit).collect();
        let phi = self.create(Op::Phi, ty, &operands, None, parent);
        self.func.insert_before(phi, self.func.next(self.func.region(region).end));
        phi
    }
}
