//! The parameters of a kernel.

use crate::{Module, Type};

/// A parameter of a compute shader's entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// What the runtime is told that it is called. It may be empty.
    pub name: String,
    /// A number's type.
    pub ty: Type,
    /// Whether it is an `i64` that the runtime must treat as the address of a buffer.
    pub is_address: bool,
}

impl Module {
    /// Each parameter with its byte offset. They lie as the members of a C struct do, at the start of the push constants.
    pub fn placed_parameters(&self) -> impl Iterator<Item = (&Parameter, u32)> {
        self.parameters.iter().scan(0u32, |end, parameter| {
            let bytes = (parameter.ty.bits() / 8).max(1);
            let offset = end.next_multiple_of(bytes);
            *end = offset + bytes;
            Some((parameter, offset))
        })
    }
}
