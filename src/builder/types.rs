//! The types of values.

use gcnc_ir as ir;
use std::fmt;

/// The type of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// True or false. It has no form in memory.
    Bool,
    /// A signed 32-bit integer.
    I32,
    /// An unsigned 32-bit integer.
    U32,
    /// A signed 64-bit integer.
    I64,
    /// An unsigned 64-bit integer.
    U64,
    /// A half float.
    F16,
    /// A float.
    F32,
    /// A double.
    F64,
}

impl Scalar {
    pub(super) fn stored(self) -> ir::Type {
        match self {
            Self::Bool => ir::Type::BOOL,
            Self::I32 | Self::U32 => ir::Type::I32,
            Self::I64 | Self::U64 => ir::Type::I64,
            Self::F16 => ir::Type::F16,
            Self::F32 => ir::Type::F32,
            Self::F64 => ir::Type::F64,
        }
    }

    pub(super) fn is_float(self) -> bool {
        self.stored().is_float()
    }

    pub(super) fn is_integer(self) -> bool {
        self.stored().is_int()
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    pub(super) fn bits(self) -> u32 {
        self.stored().bits()
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A scalar, a vector or a matrix. It displays as `f32`, `vec3<f32>` or `mat4x3<f32>`, with the columns first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    scalar: Scalar,
    rows: u8,
    columns: u8,
}

impl Type {
    /// One `bool`.
    pub const BOOL: Self = Self::of(Scalar::Bool, 1);
    /// One `i32`.
    pub const I32: Self = Self::of(Scalar::I32, 1);
    /// One `u32`.
    pub const U32: Self = Self::of(Scalar::U32, 1);
    /// One `f32`.
    pub const F32: Self = Self::of(Scalar::F32, 1);
    /// Two `f32`.
    pub const VEC2: Self = Self::of(Scalar::F32, 2);
    /// Three `f32`.
    pub const VEC3: Self = Self::of(Scalar::F32, 3);
    /// Four `f32`.
    pub const VEC4: Self = Self::of(Scalar::F32, 4);

    /// A vector of 2 to 4 components, or for 1 the scalar.
    pub const fn vector(scalar: Scalar, components: u8) -> Option<Self> {
        if matches!(components, 1..=4) { Some(Self::of(scalar, components)) } else { None }
    }

    /// A matrix of floats, with 2 to 4 columns and 2 to 4 rows.
    pub const fn matrix(scalar: Scalar, columns: u8, rows: u8) -> Option<Self> {
        match (scalar, columns, rows) {
            (Scalar::F16 | Scalar::F32 | Scalar::F64, 2..=4, 2..=4) => Some(Self { scalar, rows, columns }),
            _ => None,
        }
    }

    /// The type of its components.
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The rows of a matrix, the components of a vector, or 1.
    pub fn rows(self) -> u8 {
        self.rows
    }

    /// The columns of a matrix, or 1.
    pub fn columns(self) -> u8 {
        self.columns
    }

    pub(super) const fn of(scalar: Scalar, rows: u8) -> Self {
        Self { scalar, rows, columns: 1 }
    }

    /// A matrix, or a vector if it would have one row or one column.
    pub(super) fn grid(scalar: Scalar, columns: u8, rows: u8) -> Self {
        Self::matrix(scalar, columns, rows).unwrap_or(Self::of(scalar, columns.max(rows)))
    }

    pub(super) fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub(super) fn components(self) -> usize {
        usize::from(self.rows * self.columns)
    }

    pub(super) fn is_matrix(self) -> bool {
        self.columns > 1
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::of(scalar, 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { scalar, rows: 1, .. } => write!(f, "{scalar}"),
            Self { scalar, rows, columns: 1 } => write!(f, "vec{rows}<{scalar}>"),
            Self { scalar, rows, columns } => write!(f, "mat{columns}x{rows}<{scalar}>"),
        }
    }
}
