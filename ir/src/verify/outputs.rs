//! Where outputs may stand.

use super::violation::{Checked, ensure};
use crate::{Function, Op, Stage, Value};

pub(super) fn check(function: &Function, stage: Stage) -> Checked {
    let (mut depth, mut unemitted) = (0, Value::NONE);
    let is_emitted = |output| ensure(output == Value::NONE, output, "`emit_vertex` must follow, in straight code");
    for value in function.instructions() {
        let op = function.op(value);
        match op {
            Op::Output(_) if stage == Stage::Geometry => unemitted = value,
            Op::Output(_) => ensure(depth == 0, value, "an output stands inside a region")?,
            Op::EmitVertex(_) => unemitted = Value::NONE,
            Op::If(_) | Op::Block(_) | Op::Loop(_) => depth += 1,
            Op::End(_) => depth -= 1,
            _ => {}
        }
        if op.is_control() || matches!(op, Op::Call(_) | Op::Return) {
            is_emitted(unemitted)?;
        }
    }
    is_emitted(unemitted)
}
