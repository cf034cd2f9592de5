//! f16 and f32 arithmetic that the target lacks, or gets wrong on some inputs.

use super::context::Lower;
use gcnc_ir::{Alu, FloatControls, Type, Value, fold};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

/// Makes any f32 denormal normal.
const DENORMAL_SCALE_BITS: i32 = 24;

impl Lower<'_> {
    /// Computes in f32 and rounds, unless the target has the operation.
    pub(super) fn half(&mut self, alu: Alu, ty: Type, operands: &[Value]) -> Option<Value> {
        use Alu::*;
        if self.has(Capabilities::ARITHMETIC_16)
            && !matches!(alu, FDiv | FSign | FSin | FCos | FLdexp | FMantissa | FExponent)
        {
            return self.flushed(alu, operands);
        }
        // A fused sum, or one that is cut short, must not be rounded to f32 on the way.
        let is_delicate = alu == FFma || alu == FAdd && self.controls.rounds_to_zero(ty);
        let wide_type = if is_delicate { Type::F64 } else { Type::F32 };
        let widen = |&operand: &Value| {
            if self.ty(operand) == Type::F16 { self.convert(FConvert, wide_type, operand) } else { operand }
        };
        let mut wide: SmallVec<[Value; 3]> = operands.iter().map(widen).collect();
        if alu == FLdexp && self.controls.rounds_to_zero(ty) {
            // Any f16 times 2^64 overflows, but not to the f32 infinity that rounding toward zero would keep.
            wide[1] = ir!(self (SMin {wide[1]} 64));
        }
        let mut result = self.alu(alu, &wide);
        if alu == FFract {
            result = self.below_one(result, Type::F16);
        }
        Some(if ty == Type::F16 { self.convert(FConvert, ty, result) } else { result })
    }

    pub(super) fn single(&mut self, alu: Alu, operands: &[Value]) -> Option<Value> {
        use Alu::*;
        let x = operands[0];
        Some(match alu {
            FDiv => ir!(self (FMul x (FRcp {operands[1]}))),
            // Only zero times infinity is not infinite. A NaN would give -1, so this is not for precise code.
            FSign if !self.builder.is_precise() => ir!(self (FMin (FMax (FMulZ x {f32::INFINITY}) {-1.0f32}) 1.0f32)),
            FSign => {
                // Adding zero turns -0 into 0, and the other bit patterns are ordered as integers are.
                let bits = self.precisely(|lower| ir!(lower (Bitcast:I32 (FAdd x 0.0f32))));
                ir!(self (SToF:F32 (SMin (SMax bits {-1}) 1)))
            }
            FSin | FCos if self.has(Capabilities::LIMITED_SIN_RANGE) => {
                let turns = self.builder.alu(FFract, &[x]);
                self.builder.alu(alu, &[turns])
            }
            // Only a precise one gets here: GLSL allows the 1 that a tiny negative number gives.
            FFract if self.has(Errata::FRACT) => {
                let fraction = self.builder.alu(alu, &[x]);
                self.below_one(fraction, Type::F32)
            }
            FMantissa | FExponent => return self.guarded_frexp(alu, x),
            FRcp | FRsq | FSqrt | FLog2 | FExp2 if self.controls.contains(FloatControls::KEEP_DENORMALS_32) => {
                self.precisely(|lower| lower.around_denormals(alu, x))
            }
            _ => return self.flushed(alu, operands),
        })
    }

    /// The transcendental unit flushes denormals whatever the mode, so they are scaled out of the way.
    fn around_denormals(&mut self, alu: Alu, x: Value) -> Value {
        if alu == Alu::FExp2 {
            const BITS: i32 = 2 * DENORMAL_SCALE_BITS;
            let is_tiny = ir!(self (FLt x {-126.0f32}));
            let raised = ir!(self (FAdd x (Select is_tiny {BITS as f32} 0.0f32)));
            return ir!(self (FLdexp {self.builder.alu(alu, &[raised])} (Select is_tiny {-BITS} 0)));
        }
        let is_tiny = ir!(self (FLt (FAbs x) {f32::MIN_POSITIVE}));
        let mut bits = ir!(self (Select is_tiny DENORMAL_SCALE_BITS 0));
        if alu == Alu::FRcp {
            bits = ir!(self (Select (FLt {f32::MIN_POSITIVE.recip()} (FAbs x)) {-DENORMAL_SCALE_BITS} bits));
        }
        let scaled = ir!(self (FLdexp x bits));
        let result = self.builder.alu(alu, &[scaled]);
        match alu {
            Alu::FRcp => ir!(self (FLdexp result bits)),
            Alu::FRsq => ir!(self (FLdexp result (AShr bits 1))),
            Alu::FSqrt => ir!(self (FLdexp result (AShr (ISub 0 bits) 1))),
            _ => ir!(self (FAdd result (FNeg (SToF:F32 bits)))),
        }
    }

    /// A minimum, a maximum or a clamp lets denormals through on some chips; a product never does.
    pub(super) fn flushed(&mut self, alu: Alu, operands: &[Value]) -> Option<Value> {
        let ty = self.ty(operands[0]);
        let leaks = matches!(alu, Alu::FMin | Alu::FMax | Alu::FSat) && !self.has(Capabilities::MIN_MAX_FLUSH);
        (leaks && self.controls.must_flush(ty)).then(|| {
            let (result, one) = (self.builder.alu(alu, operands), self.builder.number(ty, 1.0));
            self.builder.alu(Alu::FMul, &[result, one])
        })
    }

    pub(super) fn guarded_frexp(&mut self, alu: Alu, x: Value) -> Option<Value> {
        self.has(Errata::FRACT).then(|| {
            let (result, infinity) = (self.builder.alu(alu, &[x]), self.builder.number(self.ty(x), f64::INFINITY));
            let special = if alu == Alu::FMantissa { x } else { self.builder.i32(0) };
            ir!(self (Select (FLt (FAbs x) infinity) result special))
        })
    }

    /// Keeps a fraction below 1 once it is a `ty`. NaN stays.
    pub(super) fn below_one(&mut self, x: Value, ty: Type) -> Value {
        let limit = self.builder.number(self.ty(x), fold::float(ty, fold::number_bits(ty, 1.0) - 1));
        self.precisely(|lower| ir!(lower (Select (FLt limit x) limit x)))
    }
}
