//! The parameters of a kernel, and where they lie.

use serde::{Deserialize, Serialize};

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name; empty if it has none.
    pub name: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: ParameterType,
    /// Where it lies within the push constants, in bytes.
    pub offset: u32,
}

impl Parameter {
    #[doc(hidden)]
    pub fn new(name: &str, ty: ParameterType, offset: u32) -> Self {
        Self { name: name.to_owned(), ty, offset }
    }

    /// The offset of the byte after it.
    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.ty.bytes())
    }
}

/// What a kernel's parameter holds. Integers have no sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ParameterType {
    /// The 64-bit address of device memory.
    Address,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A half float.
    F16,
    /// A float.
    F32,
    /// A double.
    F64,
}

impl ParameterType {
    /// Its size, which is also its alignment.
    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::I16 | Self::F16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::Address | Self::I64 | Self::F64 => 8,
        }
    }
}
