//! Whether each operand is defined where it is used. Needs sound regions.

use super::violation::{Checked, Violation, ensure};
use crate::{Function, Op, Value};
use gcnc_entity::EntityMap;

struct VisibilityWalk<'a> {
    function: &'a Function,
    is_visible: EntityMap<Value, bool>,
    /// The visible instructions, oldest first.
    defined: Vec<Value>,
    /// Where in `defined` each open body starts.
    starts: Vec<usize>,
}

pub(super) fn check(function: &Function) -> Checked {
    let is_visible = function.all_ops().map(Op::is_floating).collect();
    let mut walk = VisibilityWalk { function, is_visible, defined: Vec::new(), starts: Vec::new() };
    function.instructions().try_for_each(|value| walk.step(value))
}

impl VisibilityWalk<'_> {
    fn step(&mut self, value: Value) -> Checked {
        let (function, op) = (self.function, self.function.op(value));
        let are_visible = op == Op::Phi || function.all_operands(value).iter().all(|&v| self.is_visible[v]);
        ensure(are_visible, value, "an operand is used before its definition, or outside its region")?;
        match op {
            Op::If(region) => {
                if function.region(region).otherwise.is_none() {
                    self.check_way(function.region(region).end, 1)?;
                }
                self.enter();
            }
            Op::Block(_) => self.enter(),
            Op::Loop(_) => {
                self.check_way(value, 0)?;
                self.enter();
            }
            Op::Else(region) => {
                self.check_way(function.region(region).end, 0)?;
                self.leave();
                self.enter();
            }
            Op::Break(region, number) => self.check_way(function.region(region).end, number as usize)?,
            Op::End(region) => {
                let data = function.region(region);
                match function.op(data.begin) {
                    _ if !data.falls_through => {}
                    Op::If(_) => self.check_way(value, data.otherwise.is_some().into())?,
                    Op::Loop(_) => self.check_way(data.begin, 1)?,
                    _ => self.check_way(value, data.breaks as usize)?,
                }
                self.leave();
            }
            _ => {
                self.is_visible[value] = true;
                self.defined.push(value);
            }
        }
        Ok(())
    }

    /// Checks the operands that the phis after `marker` take from here.
    fn check_way(&self, marker: Value, way: usize) -> Checked {
        match self.function.phis(marker).find(|&phi| !self.is_visible[self.function.operand(phi, way)]) {
            Some(phi) => Err(Violation(phi, format!("operand {way} is not defined on its way to the phi"))),
            None => Ok(()),
        }
    }

    fn enter(&mut self) {
        self.starts.push(self.defined.len());
    }

    fn leave(&mut self) {
        debug_assert!(!self.starts.is_empty(), "the regions have been checked");
        for value in self.defined.drain(self.starts.pop().unwrap_or(0)..) {
            self.is_visible[value] = false;
        }
    }
}
