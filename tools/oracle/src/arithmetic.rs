//! What each arithmetic operation gives, and how much of that the IR promises.
//!
//! Nothing here calls the constant folder or the simulator, and nothing is written for speed.

mod approximate;
mod floats;
mod integers;

use crate::real::{Real, Rounding};
use gcnc_ir::{Alu, FloatControls, Type};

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
        Self::exact(ty, Real::from_host(number).encode(ty, Rounding::NearestEven).0)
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

    fn real(self) -> Real {
        Real::decode(self.ty, self.bits)
    }

    fn sign_bit(self) -> u64 {
        1 << (self.ty.bits() - 1)
    }

    /// What is certain of a value that may be either of two.
    fn or(self, other: Self) -> Self {
        if self.bits == other.bits {
            self.at_best(other.certainty)
        } else if self.ty.is_float() && self.real().is_zero() && other.real().is_zero() {
            self.at_best(other.certainty).at_best(Certainty::Number)
        } else {
            Self::unknown(self.ty)
        }
    }
}

/// The result of type `ty` of an operation.
///
/// Arithmetic that is not `precise` may be fused and regrouped, so it is only known where nothing is rounded.
pub fn evaluate(alu: Alu, ty: Type, operands: &[Datum], controls: FloatControls, precise: bool) -> Datum {
    let first = operands[0];
    let is_decided_by = |bits| operands.iter().any(|operand| operand.known() == Some(bits));
    let has = |certainty| operands.iter().any(|operand| operand.certainty == certainty);
    match alu {
        Alu::Select => match first.known() {
            Some(condition) => operands[if condition == 1 { 1 } else { 2 }],
            None => operands[1].or(operands[2]),
        },
        Alu::And if is_decided_by(0) => Datum::exact(ty, 0),
        Alu::Or if is_decided_by(ty.mask()) => Datum::exact(ty, ty.mask()),
        Alu::IAdd if has(Certainty::Address) && has(Certainty::Exact) => {
            Datum::exact(ty, first.bits.wrapping_add(operands[1].bits)).at_best(Certainty::Address)
        }
        Alu::FNeg => Datum { bits: first.bits ^ first.sign_bit(), ..first },
        Alu::FAbs => Datum { bits: first.bits & !first.sign_bit(), ..first },
        Alu::FConvert if first.ty == ty && first.real().is_nan() => first.at_best(Certainty::Number),
        Alu::Bitcast | Alu::FConvert if first.ty == ty => first,
        Alu::Bitcast => first.known().map_or(Datum::unknown(ty), |bits| Datum::exact(ty, bits)),
        _ if ty.is_float() || first.ty.is_float() => {
            floats::evaluate(alu, ty, operands, controls, precise || controls.contains(FloatControls::PRECISE))
        }
        _ if operands.iter().any(|operand| operand.known().is_none()) => Datum::unknown(ty),
        _ => integers::evaluate(alu, operands).map_or(Datum::unknown(ty), |number| Datum::exact(ty, number as u64)),
    }
}
