//! Float expressions.
//!
//! Most are precise, and so have one right result. Those that are not keep to small numbers that need no rounding,
//! and those that the hardware estimates have whole results, which rounding restores.

use super::{Generator, Term, TermDivergence};
use crate::arithmetic::Datum;
use crate::real::FloatFormat;
use gcnc_ir::Alu::{self, *};
use gcnc_ir::{Op, Type};

fn integer_like(ty: Type) -> Type {
    Type::int(ty.bits()).expect("each float has an integer of its width")
}

impl Generator<'_> {
    pub(super) fn number(&mut self, ty: Type, number: f64) -> Term {
        self.constant(ty, Datum::float(ty, number).bits)
    }

    pub(super) fn float_constant(&mut self, ty: Type) -> Term {
        if self.mix.has_wild_floats && self.random.percent(35) {
            let bits = self.random.edge(ty);
            return self.constant(ty, bits);
        }
        let any = f64::from(self.random.below(4000)) / 300.0;
        let magnitude = self.random.pick(&[0.0, 0.5, 1.0, 2.0, 4.0, 0.5 / std::f64::consts::PI, any, any, any]);
        let sign = self.random.pick(&[1.0, 1.0, -1.0]);
        self.number(ty, magnitude * sign)
    }

    pub(super) fn float_input(&mut self, ty: Type, divergence: TermDivergence) -> Term {
        if self.mix.has_wild_floats && self.random.percent(50) {
            return self.load_input(ty, divergence);
        }
        // Any sign and fraction, with a magnitude from 2 to 32.
        let FloatFormat { fraction_bits, bias } = FloatFormat::of(ty);
        let bits = self.input(integer_like(ty), divergence);
        let bits = self.alu_by(And, bits, 1 << (ty.bits() - 1) | ((4 << fraction_bits) - 1));
        let bits = self.alu_by(Or, bits, (bias as u64 + 1) << fraction_bits);
        self.convert(Bitcast, ty, bits)
    }

    /// A float's bits, with one pattern for all NaNs.
    pub(super) fn float_bits(&mut self, float: Term) -> Term {
        let ty = integer_like(float.ty);
        let operands = [self.alu(FOrdered, &[float, float]), self.convert(Bitcast, ty, float), self.constant(ty, 77)];
        self.alu(Select, &operands)
    }

    pub(super) fn float(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let product = if ty == Type::F32 && self.random.percent(30) { FMulZ } else { FMul };
        let arithmetic = self.random.pick(&[FAdd, FAdd, FAdd, FMul, product, FFma, FMin, FMax, FNeg, FNeg, FAbs]);
        let shaping = self.random.pick(&[FSat, FSign, FFloor, FCeil, FTrunc, FRound, FFract, FMantissa, FLdexp]);
        let conversion = self.random.pick(&[UToF, SToF, FConvert, FConvert]);
        match self.random.weighted(&[(12, arithmetic), (4, shaping), (3, conversion)]) {
            alu @ (UToF | SToF) => {
                let from = self.ty_where(Type::is_int, Type::I32);
                let operand = self.expression(from, divergence, depth);
                self.convert(alu, ty, operand)
            }
            FConvert => {
                let from = self.ty_where(Type::is_float, Type::F32);
                let operand = self.expression(from, divergence, depth);
                self.convert(FConvert, ty, operand)
            }
            FLdexp => {
                let (operand, power) =
                    (self.expression(ty, divergence, depth), self.second_operand(Type::I32, divergence, 0));
                let count = if self.mix.has_wild_floats { self.random.pick(&[0, 20, 24, 28]) } else { 28 };
                let power = self.alu_by(AShr, power, count);
                self.alu(FLdexp, &[operand, power])
            }
            alu @ (FSign | FFract) => {
                let operand = self.expression(ty, divergence, depth);
                let finite = self.clamp(operand, -60000.0, 60000.0);
                let result = self.alu(alu, &[finite]);
                self.with_sure_sign(result)
            }
            alu => {
                let mut operands = vec![self.expression(ty, divergence, depth)];
                operands.extend((1..alu.arity()).map(|_| self.second_operand(ty, divergence, depth)));
                let result = self.alu(alu, &operands);
                let is_at_risk = matches!(alu, FMin | FMax | FSat) && self.mix.has_wild_floats;
                if is_at_risk && self.random.percent(70) { self.with_sure_sign(result) } else { result }
            }
        }
    }

    /// Makes a zero of either sign positive.
    pub(super) fn with_sure_sign(&mut self, float: Term) -> Term {
        self.alu_by(FAdd, float, 0)
    }

    fn clamp(&mut self, float: Term, least: f64, most: f64) -> Term {
        let (least, most) = (self.number(float.ty, least), self.number(float.ty, most));
        let raised = self.alu(FMax, &[float, least]);
        self.alu(FMin, &[raised, most])
    }

    pub(super) fn integer_from_floats(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let from = self.ty_where(Type::is_float, Type::F32);
        let integer = match self.random.below(12) {
            0..3 => {
                let (alu, operand) = (self.random.pick(&[FToU, FToS]), self.expression(from, divergence, depth));
                let half_range = 2f64.powi(ty.bits() as i32 - 1);
                let (least, most) =
                    if alu == FToU { (-0.75, 1.99 * half_range) } else { (-half_range, 0.99 * half_range) };
                let largest = if from == Type::F16 { 65504.0 } else { f64::MAX };
                let in_range = self.clamp(operand, least.max(-largest), most.min(largest));
                return self.convert(alu, ty, in_range);
            }
            3 => {
                let operand = self.expression(from, divergence, depth);
                self.float_bits(operand)
            }
            4 => {
                let operand = self.expression(from, divergence, depth);
                self.alu(FExponent, &[operand])
            }
            5 => self.packed(divergence, depth),
            6 | 7 => self.estimated(from, divergence, depth),
            _ => {
                let float = self.loose(from, divergence, if from == Type::F16 { 1 } else { 2 });
                let scale = self.number(from, 16.0);
                let whole = self.alu(FMul, &[float, scale]);
                self.convert(FToS, Type::I32, whole)
            }
        };
        self.convert(SExt, ty, integer)
    }

    fn packed(&mut self, divergence: TermDivergence, depth: u32) -> Term {
        let alu = self.random.pick(&[PackHalves, PackHalves, PackUnorm, PackSnorm]);
        let operands = [(); 2].map(|()| {
            if alu == PackHalves {
                let operand = self.expression(Type::F32, divergence, depth);
                let number = self.clamp(operand, -1e6, 1e6);
                return self.with_sure_sign(number);
            }
            let operands = [self.small_whole(Type::F32, divergence, 0, 5), self.number(Type::F32, 0.125)];
            self.alu(FMul, &operands)
        });
        self.alu(alu, &operands)
    }

    /// A whole number that fits this many bits, with a sign.
    pub(super) fn small_whole(&mut self, ty: Type, divergence: TermDivergence, depth: u32, bits: u32) -> Term {
        let word = self.expression(Type::I32, divergence, depth);
        let operands = [word, self.word(0), self.word(bits)];
        let small = self.alu(SBfe, &operands);
        self.convert(SToF, ty, small)
    }

    /// Arithmetic that is not precise, on halves from -4 to 4.
    fn loose(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let apply = |this: &mut Self, alu: Alu, operands: &[Term]| this.emit_as(Op::Alu(alu), ty, operands, false);
        let mut term = if depth == 0 {
            if self.random.percent(35) {
                let number = self.random.pick(&[0.0, 0.5, 1.0, 1.0, -1.0, 1.5, 2.0, -2.5, 3.0, 4.0]);
                return self.number(ty, number);
            }
            let operands = [self.small_whole(ty, divergence, 0, 4), self.number(ty, 0.5)];
            apply(self, FMul, &operands)
        } else {
            let alu = self.random.pick(&[FAdd, FAdd, FAdd, FMul, FMul, FMul, FFma, FMin, FMax]);
            let operands: Vec<Term> = (0..alu.arity()).map(|_| self.loose(ty, divergence, depth - 1)).collect();
            apply(self, alu, &operands)
        };
        while self.random.percent(30) {
            let alu = self.random.pick(&[FNeg, FNeg, FAbs, FAbs, FSat, FSat, FFloor, FFract, FSign]);
            term = apply(self, alu, &[term]);
        }
        term
    }

    fn estimated(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let choices = [FRcp, FRsq, FSqrt, FDiv, FExp2, FLog2, FSin, FCos];
        let alu = self.random.pick(&choices[..if ty == Type::F64 { 4 } else { 8 }]);
        let word = self.expression(Type::I32, divergence, depth);
        let small = self.alu_by(And, word, 3);
        let (float, one) = (self.convert(UToF, ty, small), self.number(ty, 1.0));
        let scaled = |this: &mut Self, term: Term, factor: i64| {
            let power = this.alu_by(IMul, small, factor as u64);
            this.alu(FLdexp, &[term, power])
        };
        let operands = match alu {
            FRcp => vec![scaled(self, one, -1)],
            FRsq => vec![scaled(self, one, -2)],
            FLog2 => vec![scaled(self, one, 3)],
            FSqrt => vec![self.alu(FMul, &[float, float])],
            FDiv => vec![self.number(ty, 60.0), self.alu(FAdd, &[float, one])],
            FExp2 => vec![float],
            _ => {
                let operands = [float, self.number(ty, 300.25)];
                vec![self.alu(FMul, &operands)]
            }
        };
        let estimate = self.alu(alu, &operands);
        let whole = self.alu(FRound, &[estimate]);
        self.convert(FToS, Type::I32, whole)
    }
}
