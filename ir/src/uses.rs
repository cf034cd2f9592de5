//! Use lists: doubly linked through the flat operand array, so that a change costs only the uses that it touches.

use crate::function::{NO_USE, UseLink};
use crate::{Function, Value};

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction that uses it.
    pub user: Value,
    /// Its position among [`Function::all_operands`].
    pub index: usize,
}

impl Function {
    /// Every use of a value, hidden ones included; the newest first.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        let mut slot = self.insts[value].first_use;
        std::iter::from_fn(move || {
            let link = self.links.get(slot as usize)?;
            let index = (slot - self.insts[link.user].first_operand) as usize;
            slot = link.next;
            Some(Use { user: link.user, index })
        })
    }

    /// The instructions that use a value, each once.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        let is_first =
            move |found: &Use| !self.all_operands(found.user)[..found.index].iter().rev().any(|&v| v == value);
        self.uses(value).filter(is_first).map(|found| found.user)
    }

    /// Whether anything uses a value.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.insts[value].first_use != NO_USE
    }

    /// The user of a value that is used exactly once.
    #[inline]
    pub fn only_user(&self, value: Value) -> Option<Value> {
        let link = self.links.get(self.insts[value].first_use as usize)?;
        (link.next == NO_USE).then_some(link.user)
    }

    /// Replaces one of [`Self::all_operands`].
    pub fn set_operand(&mut self, user: Value, index: usize, operand: Value) {
        debug_assert!(index < self.all_operands(user).len());
        self.retarget(self.insts[user].first_operand + index as u32, operand);
    }

    /// Makes every user of `old` use `new` instead.
    pub fn replace_all_uses_with(&mut self, old: Value, new: Value) {
        while old != new && self.is_used(old) {
            self.retarget(self.insts[old].first_use, new);
        }
    }

    /// Makes one instruction use `new` wherever it uses `old`.
    pub fn replace_uses_of_with(&mut self, user: Value, old: Value, new: Value) {
        for index in 0..self.all_operands(user).len() {
            if self.all_operands(user)[index] == old {
                self.set_operand(user, index, new);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn push_use(&mut self, user: Value, operand: Value) {
        let slot = self.operands.len() as u32;
        let next = self.make_first_use(operand, slot);
        self.operands.push(operand);
        self.links.push(UseLink { user, previous: NO_USE, next });
    }

    #[inline]
    pub(crate) fn drop_operands(&mut self, user: Value) {
        let inst = &mut self.insts[user];
        let slots = inst.first_operand..inst.first_operand + inst.operand_count + u32::from(inst.has_hidden);
        (inst.operand_count, inst.has_hidden) = (0, false);
        for slot in slots {
            self.unlink(slot);
        }
    }

    fn retarget(&mut self, slot: u32, operand: Value) {
        self.unlink(slot);
        let next = self.make_first_use(operand, slot);
        self.operands[slot as usize] = operand;
        let link = &mut self.links[slot as usize];
        (link.previous, link.next) = (NO_USE, next);
    }

    /// Returns the use that was first.
    #[inline]
    fn make_first_use(&mut self, value: Value, slot: u32) -> u32 {
        let next = std::mem::replace(&mut self.insts[value].first_use, slot);
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = slot;
        }
        next
    }

    #[inline]
    fn unlink(&mut self, slot: u32) {
        let UseLink { previous, next, .. } = self.links[slot as usize];
        match self.links.get_mut(previous as usize) {
            Some(link) => link.next = next,
            None => self.insts[self.operands[slot as usize]].first_use = next,
        }
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = previous;
        }
    }
}
