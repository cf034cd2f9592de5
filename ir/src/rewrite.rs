//! The one traversal that hands a callback every operand slot.

use crate::{Function, Op, Value};

/// When the slots of an instruction that opens a region are visited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Before the region's contents.
    Entering,
    /// After the region's contents.
    Leaving,
}

/// What an operand slot is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotRole {
    /// Its value is read. So is the index or offset of something that is assigned to.
    Read,
    /// It names the array, buffer or image that is assigned to.
    Assigned,
    /// It is the hidden operand.
    Hidden,
}

/// An operand slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The instruction that has it.
    pub user: Value,
    /// Its position among [`Function::all_operands`].
    pub index: usize,
    /// What it holds.
    pub value: Value,
    /// What it is for.
    pub role: SlotRole,
}

impl Function {
    /// Visits every operand slot in program order, and replaces those for which `visit` returns a value.
    pub fn rewrite(&mut self, order: Order, mut visit: impl FnMut(&Self, Slot) -> Option<Value>) {
        let mut value = self.next(Value::NONE);
        while value != Value::NONE {
            let owner = match (self.op(value), order) {
                (Op::If(_) | Op::Block(_) | Op::Loop(_), Order::Leaving) => None,
                (Op::End(region), Order::Leaving) => Some(self.region(region).begin),
                _ => Some(value),
            };
            if let Some(user) = owner {
                for index in 0..self.all_operands(user).len() {
                    let slot =
                        Slot { user, index, value: self.all_operands(user)[index], role: self.role(user, index) };
                    if let Some(replacement) = visit(self, slot) {
                        self.set_operand(user, index, replacement);
                    }
                }
            }
            value = self.next(value);
        }
    }

    /// What the slot at `index` of [`Self::all_operands`] is for.
    #[inline]
    pub fn role(&self, user: Value, index: usize) -> SlotRole {
        match self.op(user) {
            _ if index == self.operands(user).len() => SlotRole::Hidden,
            Op::Store(_) | Op::Atomic(..) | Op::StoreElement(_) if index == 0 => SlotRole::Assigned,
            Op::Texture(texture) | Op::Image(texture) if index == 0 && texture.writes() => SlotRole::Assigned,
            _ => SlotRole::Read,
        }
    }
}
