//! Conversions that the hardware lacks: those of 64-bit and narrow integers, and between f16 and f64.

use super::context::Lower;
use gcnc_ir::{Alu, Type, Value};

const TWO_TO_32: f64 = 4_294_967_296.0;

impl Lower<'_> {
    pub(super) fn conversion(&mut self, alu: Alu, ty: Type, from: Type, x: Value) -> Option<Value> {
        use Alu::*;
        const I32: Type = Type::I32;
        const I64: Type = Type::I64;
        Some(match (alu, ty, from) {
            _ if ty == from => x,
            (ZExt | SExt, _, I64) => {
                let low = ir!(self (Low x));
                self.builder.convert(ZExt, ty, low)
            }
            (ZExt, I64, _) => ir!(self (Pack (ZExt:I32 x) 0)),
            (SExt, I64, _) => ir!(self (Pack (SExt:I32 x) (AShr (SExt:I32 x) 31))),
            (ZExt, I32, _) if self.uncut(x).is_some() => self.zero_extended(x),
            (SExt, I32, _) if self.uncut(x).is_some() => self.sign_extended(x),
            (FConvert, Type::F16, Type::F64) => {
                ir!(self (FConvert:F16 {self.precisely(|lower| lower.round_to_odd(x))}))
            }
            (FConvert | FToU | FToS, _, Type::F16) if ty != Type::F32 => {
                let wide = ir!(self (FConvert:F32 x));
                self.convert(alu, ty, wide)
            }
            (FToU | FToS, Type::I8 | Type::I16, _) => {
                let wide = self.convert(alu, I32, x);
                self.convert(ZExt, ty, wide)
            }
            (UToF | SToF, _, Type::I8 | Type::I16) => {
                let wide = self.convert(if alu == UToF { ZExt } else { SExt }, I32, x);
                self.convert(alu, ty, wide)
            }
            // Whatever an f32 must round is past the largest f16.
            (UToF | SToF, Type::F16, _) => ir!(self (FConvert:F16 {self.convert(alu, Type::F32, x)})),
            (UToF | SToF, Type::F64, I64) => {
                let high = ir!(self (High x));
                ir!(self (FAdd (FLdexp {self.convert(alu, ty, high)} 32) (UToF:F64 (Low x))))
            }
            (UToF, _, I64) => {
                // The bits that do not fit matter only in whether any is set.
                let dropped = ir!(self (IAdd (FindUMsb (High x)) 1));
                let shifted = ir!(self (Shl x (ISub 32 dropped)));
                ir!(self (FLdexp (UToF:F32 (Or (High shifted) (UMin (Low shifted) 1))) dropped))
            }
            (SToF, _, I64) => {
                let size = ir!(self (Bitcast:I32 (UToF:F32 (IAbs x))));
                ir!(self (Bitcast:F32 (Or size (And (High x) {1u32 << 31}))))
            }
            (FToU, I64, _) => self.precisely(|lower| lower.float_to_u64(x)),
            (FToS, I64, _) => {
                let sign = ir!(self (Select (FLt x {self.builder.constant(from, 0)}) {-1} 0));
                ir!(self (ISub (Xor (FToU:I64 (FAbs x)) (Pack sign sign)) (Pack sign sign)))
            }
            _ => return None,
        })
    }

    fn float_to_u64(&mut self, x: Value) -> Value {
        let scale = self.builder.number(self.ty(x), -TWO_TO_32);
        let high = ir!(self (FTrunc (FLdexp x {-32})));
        ir!(self (Pack (FToU:I32 (FFma high scale x)) (FToU:I32 high)))
    }

    /// Narrows an f64 so that a second rounding gives what one would.
    fn round_to_odd(&mut self, x: Value) -> Value {
        let nearest = ir!(self (FConvert:F32 x));
        let (bits, back) = (ir!(self (Bitcast:I32 nearest)), ir!(self (FConvert:F64 nearest)));
        let toward_zero = ir!(self (IAdd bits (Select (FLt (FAbs x) (FAbs back)) {-1} 0)));
        ir!(self (Bitcast:F32 (Select (FLtGt x back) (Or toward_zero 1) bits)))
    }
}
