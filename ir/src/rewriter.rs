//! Rewrites a function in place, an instruction at a time, through the builder and the use lists.

use crate::{Builder, Function, Op, Value};
use smallvec::SmallVec;

/// What becomes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewritten {
    /// It stays, though perhaps with another operation or other operands.
    Kept,
    /// All that used it use this value instead.
    Replaced(Value),
    /// It goes. Nothing uses it.
    Removed,
}

/// A pass that replaces some instructions by code that it builds in their place.
pub trait Rewriter {
    /// The builder, which is [editing](Builder::edit) the function.
    fn builder(&mut self) -> &mut Builder;

    /// A quick test that most instructions fail.
    fn may_rewrite(&self, op: Op, value: Value) -> bool;

    /// Builds what stands for an instruction. The builder is placed just before it.
    fn rewrite(&mut self, op: Op, value: Value) -> Rewritten;

    /// Visits each instruction once, in order. New code is not visited.
    fn rewrite_all(&mut self) {
        let mut value = self.builder().function().next(Value::NONE);
        while value != Value::NONE && self.builder().error().is_none() {
            let function = self.builder().function();
            let (op, next) = (function.op(value), function.next(value));
            if self.may_rewrite(op, value) {
                self.builder().position_before(value);
                let outcome = self.rewrite(op, value);
                let function = self.builder().function_mut();
                match outcome {
                    Rewritten::Replaced(replacement) if replacement != value => {
                        function.replace_all_uses_with(value, replacement);
                        function.remove(value);
                    }
                    Rewritten::Removed => function.remove(value),
                    _ => {}
                }
            }
            self.builder().step_over(op);
            value = next;
        }
    }
}

impl Function {
    /// Removes what a rewrite has left without a use or an effect. Unlike the pass on dead code it keeps regions and
    /// cycles of phis, and so costs far less.
    pub fn remove_unused(&mut self) {
        let mut pending: SmallVec<[Value; 16]> = SmallVec::new();
        for mut value in (1..self.value_count()).rev().map(Value::new) {
            loop {
                if !self.is_used(value) && is_removable(self.op(value)) {
                    pending.extend(self.all_operands(value).iter().copied());
                    self.remove(value);
                }
                let Some(operand) = pending.pop() else { break };
                value = operand;
            }
        }
    }
}

fn is_removable(op: Op) -> bool {
    !(matches!(op, Op::Nop) || op.is_floating() || op.is_control() || op.has_side_effects())
}
