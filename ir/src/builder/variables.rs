//! The current value of each variable.
//!
//! A journal of writes lets a region be undone, so that the values on its ways out can be compared. The cost follows
//! the variables that the region assigns.

use super::scopes::Scope;
use crate::{Type, Value};
use gcnc_entity::{EntityMap, entity};

entity! {
    /// A variable that holds one scalar.
    pub struct Variable
}

impl Variable {
    /// The variable `distance` after this one, of those declared together.
    #[inline]
    pub fn offset(self, distance: u32) -> Self {
        Self(self.0.saturating_add(distance))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct VariableCell {
    /// [`Value::NONE`] while undefined.
    pub value: Value,
    pub ty: Type,
    /// The variable dies with this scope.
    pub home: Scope,
    /// A write in this scope needs no journal entry.
    pub journaled_in: Scope,
    /// Loops up to this scope need no new phi.
    pub synced_to: Scope,
    /// Marks the variable as seen in the walk with this number, and gives its row there.
    pub seen: (u32, u32),
}

/// A variable's value at some point.
pub(super) type VariableValue = (Variable, Value);

#[derive(Debug, Default)]
pub(super) struct VariableTable {
    pub cells: EntityMap<Variable, VariableCell>,
    journal: Vec<(Variable, Value, Scope)>,
    /// The body of each open loop, and its frame.
    pub loops: Vec<(Scope, usize)>,
    pub walk: u32,
    /// What counts toward [`MAX_MERGED_VALUES`].
    pub merged: usize,
    pub rows: Vec<Variable>,
    pub table: Vec<Option<Value>>,
}

impl VariableTable {
    pub fn reset(&mut self) {
        self.cells.clear();
        self.journal.clear();
        self.loops.clear();
        self.walk = 0;
        self.merged = 0;
    }

    /// Writes a variable in `scope`, which is the current one.
    #[inline(always)]
    pub fn assign(&mut self, variable: Variable, value: Value, scope: Scope) {
        let cell = &mut self.cells[variable];
        if cell.journaled_in != scope {
            self.journal.push((variable, cell.value, cell.journaled_in));
            cell.journaled_in = scope;
        }
        cell.value = value;
    }

    pub fn is_defined(&self, variable: Variable) -> bool {
        self.cells[variable].value != Value::NONE
    }

    pub fn journal_len(&self) -> usize {
        self.journal.len()
    }

    /// Reports the value of each variable from outside `scope` that was written since the journal had length `start`.
    pub fn changes_since(&mut self, start: usize, scope: Scope, mut report: impl FnMut(VariableValue)) {
        self.walk += 1;
        for &(variable, ..) in &self.journal[start..] {
            let cell = &mut self.cells[variable];
            if cell.home < scope && std::mem::replace(&mut cell.seen.0, self.walk) != self.walk {
                report((variable, cell.value));
            }
        }
    }

    /// Counts the writes since the journal had length `start` as writes in `scope`, so that the journal stays short.
    pub fn absorb(&mut self, start: usize, scope: Scope) {
        let mut kept = start;
        for position in start..self.journal.len() {
            let entry @ (variable, _, journaled_in) = self.journal[position];
            self.cells[variable].journaled_in = scope;
            self.journal[kept] = entry;
            kept += usize::from(journaled_in != scope);
        }
        self.journal.truncate(kept);
    }

    /// Undoes the writes since the journal had length `start`.
    pub fn roll_back(&mut self, start: usize) {
        for (variable, value, journaled_in) in self.journal.drain(start..).rev() {
            let cell = &mut self.cells[variable];
            (cell.value, cell.journaled_in) = (value, journaled_in);
        }
    }
}
