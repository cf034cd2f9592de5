//! What each arithmetic operation gives, and how much of that the IR promises.
//!
//! Nothing here calls the constant folder or the simulator, and nothing is written for speed.

mod approximate;
mod datum;
mod floats;
mod integers;

pub use datum::{Certainty, Datum};

use gcnc_ir::{Alu, FloatControls, Type};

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
            let cannot_fuse =
                controls.contains(FloatControls::FUSE_ONLY) && !matches!(alu, Alu::FAdd | Alu::FMul | Alu::FDiv);
            let precise = precise || cannot_fuse || controls.contains(FloatControls::PRECISE);
            floats::evaluate(alu, ty, operands, controls, precise)
        }
        _ if operands.iter().any(|operand| operand.known().is_none()) => Datum::unknown(ty),
        _ => integers::evaluate(alu, operands).map_or(Datum::unknown(ty), |number| Datum::exact(ty, number as u64)),
    }
}
