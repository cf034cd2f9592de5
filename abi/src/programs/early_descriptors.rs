//! Loads a primitive shader's first buffer descriptors before it exports its primitives.
//!
//! EXEC may not change until that export has read it, and the loads run during the wait.

use gcnc_ir::{Function, Hardware, Op, Type, Value};
use smallvec::SmallVec;

/// How many descriptors move at most. Each holds four SGPRs until it is used.
const MAX_DESCRIPTORS: usize = 8;

/// Moves the descriptors that every vertex needs to the start of the function.
pub fn load_descriptors_early(function: &mut Function) {
    let mut depth = 0;
    let is_early = |&value: &Value| {
        match function.op(value) {
            Op::If(_) | Op::Block(_) | Op::Loop(_) => depth += 1,
            Op::End(_) => depth -= 1,
            // The one region around it is that of the lanes which have a vertex.
            Op::Hardware(Hardware::Descriptor(array)) if depth == 1 && array.is_in_table => {
                return function.ty(value) == Type::BUFFER && follows_from_arguments(function, value);
            }
            _ => {}
        }
        false
    };
    let early: SmallVec<[Value; MAX_DESCRIPTORS]> =
        function.instructions().filter(is_early).take(MAX_DESCRIPTORS).collect();
    early.iter().rev().for_each(|&descriptor| move_to_start(function, descriptor));
}

fn follows_from_arguments(function: &Function, value: Value) -> bool {
    function.operands(value).iter().all(|&operand| match function.op(operand) {
        Op::Const(_) | Op::Hardware(Hardware::Argument(_)) => true,
        Op::Hardware(Hardware::TableOf | Hardware::TableNearCode) => follows_from_arguments(function, operand),
        _ => false,
    })
}

/// Moves a value, and all that it is made of.
fn move_to_start(function: &mut Function, value: Value) {
    let start = function.next(Value::NONE);
    if value != start && function.constant(value).is_none() {
        function.move_before(value, value, start);
    }
    for index in 0..function.operands(value).len() {
        move_to_start(function, function.operand(value, index));
    }
}
