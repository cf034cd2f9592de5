//! Shaders that can be made as large as wanted, each in another direction.

use super::writer::{Id, Writer};
use spirv::{ExecutionModel, Op, StorageClass};

/// A way for a shader to be large.
pub struct Shape {
    pub name: &'static str,
    /// The size that gives over 100,000 machine instructions.
    pub large: u32,
    write: fn(&mut Writer, u32),
}

pub const SHAPES: [Shape; 6] = [
    Shape { name: "straight code", large: 40_000, write: straight },
    Shape { name: "many branches", large: 12_000, write: branches },
    Shape { name: "deep nesting", large: 4_000, write: nesting },
    Shape { name: "many live values", large: 25_000, write: live_values },
    Shape { name: "many uses of one value", large: 40_000, write: uses },
    Shape { name: "many calls", large: 12_000, write: calls },
];

impl Shape {
    pub fn spirv(&self, size: u32) -> Vec<u8> {
        let mut writer = Writer::new(ExecutionModel::GLCompute);
        (self.write)(&mut writer, size);
        writer.finish()
    }
}

/// Three operations that no rule folds.
fn scramble(w: &mut Writer, x: Id, salt: u32) -> Id {
    let (shift, factor) = (w.constant(7), w.constant(salt << 8 | 0x4000_0065));
    let high = w.value(Op::ShiftRightLogical, w.uint, &[x, shift]);
    let mixed = w.value(Op::BitwiseXor, w.uint, &[x, high]);
    w.value(Op::IMul, w.uint, &[mixed, factor])
}

fn begin_if_below(w: &mut Writer, x: Id, bound: u32) -> Id {
    let bound = w.constant(bound);
    let condition = w.value(Op::ULessThan, w.bool, &[x, bound]);
    w.begin_if(condition)
}

/// Scrambles a variable and stores it to the buffer, so that no branch round it becomes a select.
fn update(w: &mut Writer, variable: Id, lane: Id, salt: u32) {
    let old = w.value(Op::Load, w.uint, &[variable]);
    let new = scramble(w, old, salt);
    w.op(Op::Store, &[variable, new]);
    w.store(lane, new);
}

fn variable_with_lane(w: &mut Writer) -> Id {
    let variable = w.variable(StorageClass::Private, w.uint);
    w.op(Op::Store, &[variable, w.lane]);
    variable
}

fn straight(w: &mut Writer, size: u32) {
    let result = (0..size).fold(w.lane, |x, salt| scramble(w, x, salt));
    w.store(w.lane, result);
}

fn branches(w: &mut Writer, size: u32) {
    let variable = variable_with_lane(w);
    for salt in 0..size {
        let x = w.value(Op::Load, w.uint, &[variable]);
        let merge = begin_if_below(w, x, 1 << 31 | salt);
        update(w, variable, w.lane, salt);
        w.end_if(merge);
    }
}

fn nesting(w: &mut Writer, depth: u32) {
    let variable = variable_with_lane(w);
    let mut merges = Vec::new();
    for salt in 0..depth {
        let x = w.value(Op::Load, w.uint, &[variable]);
        let x = (0..5).fold(x, |x, round| scramble(w, x, depth + 5 * salt + round));
        merges.push(begin_if_below(w, x, !salt));
        update(w, variable, w.lane, salt);
    }
    for (salt, merge) in (0..).zip(merges.into_iter().rev()) {
        w.end_if(merge);
        update(w, variable, w.lane, salt);
    }
}

/// A chain whose links are used again in the opposite order, so that no schedule shortens their lives.
fn live_values(w: &mut Writer, count: u32) {
    let mut chain = vec![w.lane];
    for salt in 0..count {
        chain.push(scramble(w, chain[salt as usize], salt));
    }
    let result = chain.into_iter().rev().reduce(|x, link| w.value(Op::IMul, w.uint, &[x, link])).unwrap();
    w.store(w.lane, result);
}

fn uses(w: &mut Writer, count: u32) {
    let popular = w.load(w.lane);
    let step = |x, _| [Op::IMul, Op::BitwiseXor, Op::ISub].iter().fold(x, |x, &op| w.value(op, w.uint, &[x, popular]));
    let result = (0..count).fold(popular, step);
    w.store(w.lane, result);
}

/// Each call is of a function of its own, which may return early.
fn calls(w: &mut Writer, count: u32) {
    let (variable, lane) = (variable_with_lane(w), w.variable(StorageClass::Private, w.uint));
    w.op(Op::Store, &[lane, w.lane]);
    let callees: Vec<Id> = (0..count).map(|_| w.id()).collect();
    for &callee in &callees {
        w.value(Op::FunctionCall, w.void, &[callee]);
    }
    for (salt, callee) in (0..).zip(callees) {
        w.next_function(callee);
        let x = w.value(Op::Load, w.uint, &[variable]);
        let merge = begin_if_below(w, x, salt + 1);
        w.op(Op::Return, &[]);
        w.op(Op::Label, &[merge]);
        let index = w.value(Op::Load, w.uint, &[lane]);
        update(w, variable, index, salt);
    }
}
