//! What is known about the index of an access to a private array.

use gcnc_ir::{Alu, ArrayAccess, Function, Value};

/// An index without its clamp, and the largest that it can be.
pub fn unclamped(function: &Function, index: Value) -> (Value, u32) {
    let clamp =
        function.matches(index, Alu::UMin).and_then(|[inner, limit]| Some((inner, function.constant(limit)? as u32)));
    clamp.unwrap_or((index, u32::MAX))
}

/// How many elements an access can mean.
pub fn choice_count(function: &Function, element: ArrayAccess, index: Value, len: u32) -> u32 {
    // A stride of zero means one element.
    let last = len.saturating_sub(element.first.saturating_add(1)).checked_div(element.stride).unwrap_or(0);
    last.min(unclamped(function, index).1) + 1
}
