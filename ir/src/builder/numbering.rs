//! Value numbering: finds an instruction that equals the one about to be built.
//!
//! It is the dominator-based method of Briggs, Cooper and Simpson, "Value Numbering" (1997), with scopes for dominance.

use crate::{Function, Op, Type, Value};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

const MIN_CAPACITY: usize = 256;
/// A guess is trusted up to here.
const MAX_GUESSED_CAPACITY: usize = 1 << 16;

/// An open-addressed table. It never deletes: a value that went out of scope is overwritten by its next equal.
#[derive(Debug, Default)]
pub(super) struct ValueNumbering {
    buckets: Vec<(u32, Value)>,
    spare: Vec<(u32, Value)>,
    used: usize,
}

/// The bucket for an instruction, and the equal value in it, if any.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub value: Value,
    bucket: usize,
    hash: u32,
}

#[inline(always)]
fn is_equal(func: &Function, value: Value, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> bool {
    let is_same_op = match (func.op(value), op) {
        (Op::Alu(found), Op::Alu(wanted)) => found == wanted,
        (Op::Const(found), Op::Const(wanted)) => found == wanted,
        (Op::Load(found), Op::Load(wanted)) => found == wanted,
        (found, wanted) => found == wanted,
    };
    let found = func.operands(value);
    is_same_op
        && func.ty(value) == ty
        && found.len() == operands.len()
        && (0..operands.len()).all(|index| found[index] == operands[index])
        && func.hidden_operand(value) == hidden
}

impl ValueNumbering {
    pub fn reset(&mut self) {
        self.buckets.clear();
        self.used = 0;
    }

    /// Gives an empty table room for about `count` instructions, which spares it growing.
    pub fn expect(&mut self, count: usize) {
        if self.used == 0 {
            let capacity = (2 * count).clamp(MIN_CAPACITY, MAX_GUESSED_CAPACITY).next_power_of_two();
            self.buckets.resize(capacity, (0, Value::NONE));
        }
    }

    #[inline(always)]
    pub fn find(&mut self, func: &Function, op: Op, ty: Type, operands: &[Value], hidden: Option<Value>) -> Probe {
        if self.used * 2 >= self.buckets.len() {
            self.grow();
        }
        let mut hasher = FxHasher::default();
        match op {
            // The derived hash is not inlined, and these are most of the instructions.
            Op::Alu(alu) => (alu as u8).hash(&mut hasher),
            Op::Const(bits) => (bits, ty).hash(&mut hasher),
            Op::Load(access) => access.offset.hash(&mut hasher),
            _ => op.hash(&mut hasher),
        }
        for operand in operands.iter().chain(&hidden) {
            operand.hash(&mut hasher);
        }
        let hash = hasher.finish() as u32;
        let mask = self.buckets.len() - 1;
        let mut bucket = hash as usize & mask;
        loop {
            let (found_hash, value) = self.buckets[bucket];
            if value == Value::NONE || found_hash == hash && is_equal(func, value, op, ty, operands, hidden) {
                return Probe { value, bucket, hash };
            }
            bucket = (bucket + 1) & mask;
        }
    }

    #[inline(always)]
    pub fn store(&mut self, entry: Probe, value: Value) {
        self.used += usize::from(entry.value == Value::NONE);
        self.buckets[entry.bucket] = (entry.hash, value);
    }

    #[cold]
    fn grow(&mut self) {
        // Large steps save time in a small table, and would waste memory in a large one.
        let factor = if self.buckets.len() < MAX_GUESSED_CAPACITY { 4 } else { 2 };
        let capacity = (self.buckets.len() * factor).max(MIN_CAPACITY);
        self.spare.clear();
        self.spare.extend(self.buckets.drain(..).filter(|&(_, value)| value != Value::NONE));
        self.buckets.resize(capacity, (0, Value::NONE));
        for &(hash, value) in &self.spare {
            let mut bucket = hash as usize & (capacity - 1);
            while self.buckets[bucket].1 != Value::NONE {
                bucket = (bucket + 1) & (capacity - 1);
            }
            self.buckets[bucket] = (hash, value);
        }
    }
}
