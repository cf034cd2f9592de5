//! Removes what cannot reach a side effect: unused values, cycles of phis, and regions that hold nothing else.
//!
//! A region is live if it holds a live instruction or has a live result, and then so is each break that leaves it. A
//! loop is taken to end, unless no break leaves it. This is the mark and sweep of Cytron et al., "Efficiently
//! Computing Static Single Assignment Form and the Control Dependence Graph" (1991), with regions for control
//! dependence.

use gcnc_entity::EntityMap;
use gcnc_ir::{Function, Op, Type, Value};

#[derive(Clone, Copy, Debug, Default)]
struct Liveness {
    /// The marker that opens the region around the value; for a result, the region that gives it.
    owner: Value,
    /// For a region's marker, the last break that leaves it; for a break, the one before.
    earlier_break: Value,
    /// Its place in the order. That of a constant is 0.
    position: u32,
    is_live: bool,
}

/// The pass's buffers.
#[derive(Debug, Default)]
pub struct DeadCode {
    marks: EntityMap<Value, Liveness>,
    order: Vec<Value>,
    /// The marking walks backwards, and has come to this position.
    passed: u32,
    /// The values that turned out to be live after it had passed them.
    revived: Vec<Value>,
    /// The stores to shared memory, until something is found to read it.
    shared_stores: Vec<Value>,
}

impl DeadCode {
    /// Removes the dead code of `function`.
    pub fn run(&mut self, function: &mut Function) {
        self.find_roots(function);
        for position in (0..self.order.len()).rev() {
            let value = self.order[position];
            self.passed = position as u32;
            let mut next = self.marks[value].is_live.then_some(value);
            while let Some(value) = next {
                self.keep_inputs(function, value);
                next = self.revived.pop();
            }
        }
        self.sweep(function);
    }

    #[inline]
    fn keep_inputs(&mut self, function: &Function, value: Value) {
        let Liveness { owner, mut earlier_break, .. } = self.marks[value];
        self.keep(owner);
        for &operand in function.all_operands(value) {
            self.keep(operand);
        }
        match function.op(value) {
            // Only the shader itself can see shared memory, so one live read is what makes the stores to it live.
            Op::Load(_) | Op::Atomic(..) if function.first_type(value) == Type::SHARED => {
                while let Some(store) = self.shared_stores.pop() {
                    self.keep(store);
                }
            }
            Op::If(region) | Op::Block(region) | Op::Loop(region) => {
                let data = function.region(region);
                self.marks[data.end].is_live = true;
                if let Some(otherwise) = data.otherwise {
                    self.marks[otherwise].is_live = true;
                }
                while earlier_break != Value::NONE {
                    self.keep(earlier_break);
                    earlier_break = self.marks[earlier_break].earlier_break;
                }
            }
            _ => {}
        }
    }

    fn find_roots(&mut self, function: &Function) {
        self.marks.reset(function.value_count(), Liveness::default());
        self.passed = u32::MAX;
        self.order.clear();
        self.shared_stores.clear();
        let (mut open, mut phi_owner) = (Value::NONE, Value::NONE);
        for value in function.instructions() {
            let mark = &mut self.marks[value];
            (mark.owner, mark.position) = (open, self.order.len() as u32);
            self.order.push(value);
            match function.op(value) {
                // The commonest case comes first.
                Op::Alu(_) => {}
                Op::Phi => self.marks[value].owner = phi_owner,
                op @ (Op::If(region) | Op::Block(region) | Op::Loop(region)) => {
                    (open, phi_owner) = (value, value);
                    if op == Op::Loop(region) && function.region(region).breaks == 0 {
                        self.keep(value);
                    }
                }
                Op::End(_) => (open, phi_owner) = (self.marks[open].owner, open),
                Op::Break(region, _) => {
                    let last = &mut self.marks[function.region(region).begin].earlier_break;
                    self.marks[value].earlier_break = std::mem::replace(last, value);
                }
                Op::Store(_) if function.first_type(value) == Type::SHARED => self.shared_stores.push(value),
                op if op.has_side_effects() => self.keep(value),
                _ => {}
            }
        }
    }

    #[inline]
    fn keep(&mut self, value: Value) {
        let mark = &mut self.marks[value];
        if mark.position > self.passed && !mark.is_live {
            self.revived.push(value);
        }
        mark.is_live = true;
    }

    fn sweep(&mut self, function: &mut Function) {
        for &value in &self.order {
            if !self.marks[value].is_live {
                function.remove(value);
            } else if let Op::End(region) = function.op(value)
                && let Some(otherwise) = function.region(region).otherwise
                && function.next(otherwise) == value
            {
                function.remove(otherwise);
                function.region_mut(region).otherwise = None;
            }
        }
    }
}
