//! Puts variables into SSA form as they are read and written.
//!
//! This follows Brandis and Mössenböck, "Single-Pass Generation of Static Single-Assignment Form for Structured
//! Languages" (1994). A loop gets a phi for a variable when that is first touched in it, and loses the phi at its end
//! if it is trivial, as in Braun et al., "Simple and Efficient Construction of Static Single Assignment Form" (2013).

use super::error::BuildError;
use super::scopes::Scope;
use super::state::Builder;
use super::variables::{Variable, VariableCell, VariableValue};
use super::{emit, exports};
use crate::limits::{MAX_MERGED_VALUES, MAX_VARIABLES};
use crate::{Op, Type, Value};
use smallvec::SmallVec;

/// How many of the phis before a new one are compared with it: the other components of a vector.
const PHIS_COMPARED: usize = 3;

impl Builder {
    /// Declares `count` undefined variables that live until the current region ends, and returns the first. A
    /// variable takes the type that it is first used with.
    pub fn declare(&mut self, count: u32) -> Variable {
        declare_in(self, self.scopes.current(), count)
    }

    /// Declares variables as if at the start of the function.
    pub fn declare_global(&mut self, count: u32) -> Variable {
        declare_in(self, Scope::ROOT, count)
    }

    /// A variable's value.
    #[inline(always)]
    pub fn read(&mut self, variable: Variable, ty: Type) -> Value {
        if !touch(self, variable, ty) {
            return self.undef(ty);
        }
        match self.variables.cells[variable].value.some() {
            Some(value) => exports::resolve(self, value),
            None => self.undef(ty),
        }
    }

    /// Assigns to a variable.
    #[inline(always)]
    pub fn write(&mut self, variable: Variable, value: Value) {
        let value = exports::resolve(self, value);
        if touch(self, variable, self.func.ty(value)) {
            self.variables.assign(variable, value, self.scopes.current());
        }
    }
}

fn declare_in(b: &mut Builder, home: Scope, count: u32) -> Variable {
    let first = b.variables.cells.len();
    if count as usize > MAX_VARIABLES - first {
        b.fail(BuildError::Limit("scalar variables, after inlining", MAX_VARIABLES));
    } else {
        let cell = VariableCell {
            value: Value::NONE,
            ty: Type::VOID,
            home,
            journaled_in: home,
            synced_to: home,
            seen: (0, 0),
        };
        b.variables.cells.resize(first + count as usize, cell);
    }
    Variable::new(first)
}

/// Checks a use of a variable and gives it its loops' phis. Returns whether the use takes place.
#[inline(always)]
fn touch(b: &mut Builder, variable: Variable, ty: Type) -> bool {
    let Some(cell) = b.variables.cells.get_mut(variable) else {
        b.fail(BuildError::Misuse("a variable was not declared"));
        return false;
    };
    if cell.ty != ty {
        if cell.ty != Type::VOID || !ty.is_scalar() {
            mistyped_variable(b, variable, ty);
            return false;
        }
        cell.ty = ty;
    }
    if b.is_reachable() {
        value_in_this_iteration(b, variable);
    }
    b.is_reachable()
}

#[cold]
fn mistyped_variable(b: &mut Builder, variable: Variable, ty: Type) {
    let own = b.variables.cells[variable].ty;
    b.fail(BuildError::WrongTypes(format!("a variable of type {own} is used as {ty}")));
}

/// A variable's value, allowing that the open loops may yet assign to it.
#[inline]
pub(super) fn value_in_this_iteration(b: &mut Builder, variable: Variable) -> Value {
    if b.variables.loops.last().is_some_and(|&(body, _)| body > b.variables.cells[variable].synced_to) {
        add_loop_phis(b, variable);
    }
    b.variables.cells[variable].value
}

fn add_loop_phis(b: &mut Builder, variable: Variable) {
    let VariableCell { mut value, ty, mut synced_to, .. } = b.variables.cells[variable];
    for position in b.variables.loops.partition_point(|&(body, _)| body <= synced_to)..b.variables.loops.len() {
        let (body, frame) = b.variables.loops[position];
        let on_entry = value.some().map(|value| b.scopes.latest(value));
        let on_entry = on_entry.filter(|&value| b.scopes.is_visible(value)).unwrap_or_else(|| b.undef(ty));
        value = emit::create(b, Op::Phi, ty, &[on_entry, on_entry], None, body);
        b.func.insert_before(value, b.func.next(b.func.region(b.regions.frames[frame].region).begin));
        b.regions.frames[frame].loop_phis.push((variable, value));
        synced_to = body;
    }
    let cell = &mut b.variables.cells[variable];
    (cell.value, cell.synced_to) = (value, synced_to);
}

/// Gives a loop's phis their second operand if it `repeats`, drops those that are not needed, and puts the
/// variables back as they were before the loop. Returns the phis that stay.
pub(super) fn finish_loop_phis(b: &mut Builder, mut phis: Vec<VariableValue>, repeats: bool) -> Vec<VariableValue> {
    for &(variable, phi) in phis.iter().filter(|_| repeats) {
        let again = b.read(variable, b.func.ty(phi));
        b.func.set_operand(phi, 1, again);
    }
    // A second pass catches a phi that only copied one that went in the first.
    for _ in 0..2 {
        phis.retain(|&(_, phi)| {
            let [on_entry, again] = [0, 1].map(|index| b.func.operand(phi, index));
            let is_needed = again != phi && again != on_entry;
            if !is_needed {
                b.func.replace_all_uses_with(phi, on_entry);
                b.func.remove(phi);
                b.scopes.replace(phi, on_entry);
            }
            is_needed
        });
    }
    phis
}

/// After a loop has been rolled back, makes a variable that had a phi there hold what it held before.
pub(super) fn forget_loop_phi(b: &mut Builder, (variable, phi): VariableValue) {
    b.variables.cells[variable].value = b.func.operand(phi, 0);
}

/// Counts values on ways out, whose number can grow with the square of a function's size. Says whether they fit.
pub(super) fn may_merge(b: &mut Builder, count: usize) -> bool {
    b.variables.merged = b.variables.merged.saturating_add(count);
    if b.variables.merged > MAX_MERGED_VALUES {
        b.fail(BuildError::Limit("values of variables on the ways out of regions", MAX_MERGED_VALUES));
    }
    b.variables.merged <= MAX_MERGED_VALUES
}

/// Gives each variable that differs between the `exits` ways out of a region one value, with `join`. The first
/// entry for a way and a variable counts; without one, the variable is as it was before the region.
pub(super) fn merge(
    b: &mut Builder,
    exits: usize,
    entries: impl Iterator<Item = (u32, VariableValue)>,
    mut join: impl FnMut(&mut Builder, &[Value]) -> Value,
) {
    let (mut rows, mut table) = (std::mem::take(&mut b.variables.rows), std::mem::take(&mut b.variables.table));
    b.variables.walk += 1;
    for (exit, (variable, value)) in entries {
        if b.variables.cells[variable].seen.0 != b.variables.walk {
            if !may_merge(b, exits) {
                return;
            }
            b.variables.cells[variable].seen = (b.variables.walk, rows.len() as u32);
            rows.push(variable);
            table.resize(table.len() + exits, None);
        }
        let row = b.variables.cells[variable].seen.1 as usize;
        table[row * exits + exit as usize].get_or_insert(value);
    }
    let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
    for (&variable, row) in rows.iter().zip(table.chunks(exits.max(1))) {
        let VariableCell { ty, home, .. } = b.variables.cells[variable];
        if !b.scopes.is_alive(home) {
            continue;
        }
        let before = b.read(variable, ty);
        operands.clear();
        operands.extend(row.iter().map(|value| value.map_or(before, |value| b.scopes.latest(value))));
        let mut defined = operands.iter().copied().filter(|&value| !b.func.is_undefined(value));
        let first = defined.next().unwrap_or(operands[0]);
        let agree = defined.all(|value| value == first) && b.scopes.is_visible(first);
        let value = if agree { first } else { join(b, &operands) };
        if value != before {
            b.variables.assign(variable, value, b.scopes.current());
        }
    }
    rows.clear();
    table.clear();
    (b.variables.rows, b.variables.table) = (rows, table);
}

/// A result of the region that has just ended.
pub(super) fn result_phi(b: &mut Builder, operands: &[Value]) -> Value {
    // The components of a vector often agree.
    let earlier =
        std::iter::successors(Some(b.cursor), |&value| Some(b.func.previous(value))).skip(1).take(PHIS_COMPARED);
    let equal = earlier.take_while(|&value| b.func.is_phi(value)).find(|&phi| b.func.operands(phi) == operands);
    equal.unwrap_or_else(|| emit::append(b, Op::Phi, b.func.ty(operands[0]), operands, None))
}
