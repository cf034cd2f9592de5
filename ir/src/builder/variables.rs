//! Puts variables into SSA form as they are read and written.
//!
//! Each variable holds its current value. A journal of writes lets a region be undone, so that the values on its ways
//! out can be compared; the cost follows the variables that it assigns. A loop gets a phi for a variable when that is
//! first touched in it, and loses the phi at its end if the variable came round unchanged.

use super::scopes::Scope;
use super::{BuildError, Builder};
use crate::limits::{MAX_MERGED_VALUES, MAX_VARIABLES};
use crate::{Op, Type, Value};
use gcnc_entity::entity;
use smallvec::SmallVec;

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
struct Cell {
    /// [`Value::NONE`] while undefined.
    value: Value,
    ty: Type,
    /// The variable dies with this scope.
    home: Scope,
    /// A write in this scope needs no journal entry.
    journaled_in: Scope,
    /// Loops up to this scope need no new phi.
    synced_to: Scope,
    /// Marks the variable as seen in the walk with this number, and gives its row there.
    seen: (u32, u32),
}

/// A variable's value at some point.
pub(super) type Binding = (Variable, Value);

#[derive(Debug, Default)]
pub(super) struct Variables {
    cells: Vec<Cell>,
    journal: Vec<(Variable, Value, Scope)>,
    /// The body of each open loop, and its frame.
    pub loops: Vec<(Scope, usize)>,
    walk: u32,
    /// What counts toward [`MAX_MERGED_VALUES`].
    merged: usize,
    rows: Vec<Variable>,
    table: Vec<Option<Value>>,
}

impl Variables {
    pub fn reset(&mut self) {
        self.cells.clear();
        self.journal.clear();
        self.loops.clear();
        self.walk = 0;
        self.merged = 0;
    }

    pub fn is_defined(&self, variable: Variable) -> bool {
        self.cells[variable.index()].value != Value::NONE
    }

    pub fn journal_len(&self) -> usize {
        self.journal.len()
    }

    /// Reports the value of each variable from outside `scope` that was written since the journal had length `start`.
    pub fn changes_since(&mut self, start: usize, scope: Scope, mut report: impl FnMut(Binding)) {
        self.walk += 1;
        for &(variable, ..) in &self.journal[start..] {
            let cell = &mut self.cells[variable.index()];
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
            self.cells[variable.index()].journaled_in = scope;
            self.journal[kept] = entry;
            kept += usize::from(journaled_in != scope);
        }
        self.journal.truncate(kept);
    }

    /// Undoes the writes since the journal had length `start`.
    pub fn roll_back(&mut self, start: usize) {
        for (variable, value, journaled_in) in self.journal.drain(start..).rev() {
            let cell = &mut self.cells[variable.index()];
            (cell.value, cell.journaled_in) = (value, journaled_in);
        }
    }
}

impl Builder {
    /// Declares `count` undefined variables that live until the current region ends, and returns the first. A
    /// variable takes the type that it is first used with.
    pub fn declare(&mut self, count: u32) -> Variable {
        self.declare_in(self.scopes.current(), count)
    }

    /// Declares variables as if at the start of the function.
    pub fn declare_global(&mut self, count: u32) -> Variable {
        self.declare_in(Scope::ROOT, count)
    }

    fn declare_in(&mut self, home: Scope, count: u32) -> Variable {
        let first = self.variables.cells.len();
        if count as usize > MAX_VARIABLES - first {
            self.fail(BuildError::Limit("scalar variables, after inlining", MAX_VARIABLES));
        } else {
            let cell =
                Cell { value: Value::NONE, ty: Type::VOID, home, journaled_in: home, synced_to: home, seen: (0, 0) };
            self.variables.cells.resize(first + count as usize, cell);
        }
        Variable::new(first)
    }

    /// A variable's value.
    #[inline(always)]
    pub fn read(&mut self, variable: Variable, ty: Type) -> Value {
        if !self.touch(variable, ty) {
            return self.undef(ty);
        }
        match self.variables.cells[variable.index()].value.some() {
            Some(value) => self.resolve(value),
            None => self.undef(ty),
        }
    }

    /// Assigns to a variable.
    #[inline(always)]
    pub fn write(&mut self, variable: Variable, value: Value) {
        let value = self.resolve(value);
        if self.touch(variable, self.func.ty(value)) {
            self.assign(variable, value);
        }
    }

    #[inline(always)]
    pub(super) fn assign(&mut self, variable: Variable, value: Value) {
        let scope = self.scopes.current();
        let cell = &mut self.variables.cells[variable.index()];
        if cell.journaled_in != scope {
            self.variables.journal.push((variable, cell.value, cell.journaled_in));
            cell.journaled_in = scope;
        }
        cell.value = value;
    }

    /// Checks a use of a variable and gives it its loops' phis. Returns whether the use takes place.
    #[inline(always)]
    fn touch(&mut self, variable: Variable, ty: Type) -> bool {
        let Some(cell) = self.variables.cells.get_mut(variable.index()) else {
            self.fail(BuildError::Misuse("a variable was not declared"));
            return false;
        };
        if cell.ty != ty {
            if cell.ty != Type::VOID || !ty.is_scalar() {
                self.mistyped_variable(variable, ty);
                return false;
            }
            cell.ty = ty;
        }
        if self.is_reachable() {
            self.value_in_this_round(variable);
        }
        self.is_reachable()
    }

    #[cold]
    fn mistyped_variable(&mut self, variable: Variable, ty: Type) {
        let own = self.variables.cells[variable.index()].ty;
        self.fail(BuildError::WrongTypes(format!("a variable of type {own} is used as {ty}")));
    }

    /// A variable's value, allowing that the open loops may yet assign to it.
    #[inline]
    pub(super) fn value_in_this_round(&mut self, variable: Variable) -> Value {
        if self.variables.loops.last().is_some_and(|&(body, _)| body > self.variables.cells[variable.index()].synced_to)
        {
            self.add_loop_phis(variable);
        }
        self.variables.cells[variable.index()].value
    }

    fn add_loop_phis(&mut self, variable: Variable) {
        let Cell { mut value, ty, mut synced_to, .. } = self.variables.cells[variable.index()];
        for position in self.variables.loops.partition_point(|&(body, _)| body <= synced_to)..self.variables.loops.len()
        {
            let (body, frame) = self.variables.loops[position];
            let on_entry = value.some().map(|value| self.scopes.latest(value));
            let on_entry = on_entry.filter(|&value| self.scopes.is_visible(value)).unwrap_or_else(|| self.undef(ty));
            value = self.create(Op::Phi, ty, &[on_entry, on_entry], None, body);
            self.func.insert_before(value, self.func.next(self.func.region(self.frames[frame].region).begin));
            self.frames[frame].loop_phis.push((variable, value));
            synced_to = body;
        }
        let cell = &mut self.variables.cells[variable.index()];
        (cell.value, cell.synced_to) = (value, synced_to);
    }

    /// Gives a loop's phis their second operand if it `repeats`, drops those that are not needed, and puts the
    /// variables back as they were before the loop. Returns the phis that stay.
    pub(super) fn finish_loop_phis(&mut self, mut phis: Vec<Binding>, repeats: bool) -> Vec<Binding> {
        for &(variable, phi) in phis.iter().filter(|_| repeats) {
            let again = self.read(variable, self.func.ty(phi));
            self.func.set_operand(phi, 1, again);
        }
        // A second round catches a phi that only copied one that went in the first.
        for _ in 0..2 {
            phis.retain(|&(_, phi)| {
                let [on_entry, again] = [0, 1].map(|index| self.func.operand(phi, index));
                let is_needed = again != phi && again != on_entry;
                if !is_needed {
                    self.func.replace_all_uses_with(phi, on_entry);
                    self.func.remove(phi);
                    self.scopes.replace(phi, on_entry);
                }
                is_needed
            });
        }
        phis
    }

    /// After a loop has been rolled back, makes a variable that had a phi there hold what it held before.
    pub(super) fn forget_loop_phi(&mut self, (variable, phi): Binding) {
        self.variables.cells[variable.index()].value = self.func.operand(phi, 0);
    }

    /// Counts values on ways out, whose number can grow with the square of a function's size. Says whether they fit.
    pub(super) fn may_merge(&mut self, count: usize) -> bool {
        self.variables.merged = self.variables.merged.saturating_add(count);
        if self.variables.merged > MAX_MERGED_VALUES {
            self.fail(BuildError::Limit("values of variables on the ways out of regions", MAX_MERGED_VALUES));
        }
        self.variables.merged <= MAX_MERGED_VALUES
    }

    /// Gives each variable that differs between the `exits` ways out of a region one value, with `join`. The first
    /// entry for a way and a variable counts; without one, the variable is as it was before the region.
    pub(super) fn merge(
        &mut self,
        exits: usize,
        entries: impl Iterator<Item = (u32, Binding)>,
        mut join: impl FnMut(&mut Self, &[Value]) -> Value,
    ) {
        let (mut rows, mut table) =
            (std::mem::take(&mut self.variables.rows), std::mem::take(&mut self.variables.table));
        self.variables.walk += 1;
        for (exit, (variable, value)) in entries {
            if self.variables.cells[variable.index()].seen.0 != self.variables.walk {
                if !self.may_merge(exits) {
                    return;
                }
                self.variables.cells[variable.index()].seen = (self.variables.walk, rows.len() as u32);
                rows.push(variable);
                table.resize(table.len() + exits, None);
            }
            let row = self.variables.cells[variable.index()].seen.1 as usize;
            table[row * exits + exit as usize].get_or_insert(value);
        }
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        for (&variable, row) in rows.iter().zip(table.chunks(exits.max(1))) {
            let Cell { ty, home, .. } = self.variables.cells[variable.index()];
            if !self.scopes.is_alive(home) {
                continue;
            }
            let before = self.read(variable, ty);
            operands.clear();
            operands.extend(row.iter().map(|value| value.map_or(before, |value| self.scopes.latest(value))));
            let mut defined = operands.iter().copied().filter(|&value| self.func.op(value) != Op::Undef);
            let first = defined.next().unwrap_or(operands[0]);
            let agree = defined.all(|value| value == first) && self.scopes.is_visible(first);
            let value = if agree { first } else { join(self, &operands) };
            if value != before {
                self.assign(variable, value);
            }
        }
        rows.clear();
        table.clear();
        (self.variables.rows, self.variables.table) = (rows, table);
    }

    /// A result of the region that has just ended.
    pub(super) fn result_phi(&mut self, operands: &[Value]) -> Value {
        // The components of a vector often agree.
        let earlier =
            std::iter::successors(Some(self.cursor), |&value| Some(self.func.previous(value))).skip(1).take(3);
        let twin = earlier
            .take_while(|&value| self.func.op(value) == Op::Phi)
            .find(|&phi| self.func.operands(phi) == operands);
        twin.unwrap_or_else(|| self.append(Op::Phi, self.func.ty(operands[0]), operands, None))
    }
}
