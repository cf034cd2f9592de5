//! A value, and how sure the interpreter is of it.

use crate::real::{Real, RoundingDirection};
use gcnc_ir::Type;

/// How much of a value every right implementation agrees on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Every bit.
    Exact,
    /// The number, but not its bits: it is any NaN, or a zero of either sign.
    Number,
    /// The number, to within a small error.
    Near,
    /// It is an address, and only its distance from the start of its buffer is known.
    Address,
    /// Nothing.
    Unknown,
}

/// One invocation's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    /// Its type.
    pub ty: Type,
    /// Its bits, with zeros above its width.
    pub bits: u64,
    /// How far they can be trusted.
    pub certainty: Certainty,
}

impl Datum {
    /// The low bits of `bits`.
    pub fn exact(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & ty.mask(), certainty: Certainty::Exact }
    }

    /// Any value.
    pub fn unknown(ty: Type) -> Self {
        Self { ty, bits: 0, certainty: Certainty::Unknown }
    }

    /// The float nearest to `number`.
    pub fn float(ty: Type, number: f64) -> Self {
        Self::exact(ty, Real::from_host(number).encode(ty, RoundingDirection::NearestEven).0)
    }

    /// A float's number.
    pub fn number(self) -> f64 {
        self.real().to_host()
    }

    /// Its bits, if they are certain.
    pub fn known(self) -> Option<u64> {
        (self.certainty == Certainty::Exact).then_some(self.bits)
    }

    /// Whether `bits` is one of the values that it may be.
    pub fn allows(self, bits: u64) -> bool {
        let (own, other) = (self.number(), Self::exact(self.ty, bits).number());
        let is_same_number = own == other || own.is_nan() && other.is_nan();
        let error = if self.ty == Type::F16 { 4e-3 } else { 1e-6 };
        match self.certainty {
            Certainty::Exact => self.bits == bits,
            Certainty::Number => is_same_number,
            Certainty::Near => is_same_number || (own - other).abs() <= error * own.abs().max(1.0),
            Certainty::Address | Certainty::Unknown => true,
        }
    }

    pub(crate) fn at_best(self, certainty: Certainty) -> Self {
        Self { certainty: self.certainty.max(certainty), ..self }
    }

    pub(super) fn real(self) -> Real {
        Real::decode(self.ty, self.bits)
    }

    pub(super) fn sign_bit(self) -> u64 {
        1 << (self.ty.bits() - 1)
    }

    /// What is certain of a value that may be either of two.
    pub(super) fn or(self, other: Self) -> Self {
        if self.bits == other.bits {
            self.at_best(other.certainty)
        } else if self.ty.is_float() && self.real().is_zero() && other.real().is_zero() {
            self.at_best(other.certainty).at_best(Certainty::Number)
        } else {
            Self::unknown(self.ty)
        }
    }
}
