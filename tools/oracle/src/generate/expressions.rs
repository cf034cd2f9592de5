//! Single instructions, and expressions of any type.

use super::{Generator, Term, TermDivergence};
use gcnc_ir::{Alu, Op, Type, Value};

impl Generator<'_> {
    pub(super) fn ty(&mut self) -> Type {
        self.random.weighted(&self.mix.types)
    }

    /// A type of the mix that passes `test`, or else `fallback`.
    pub(super) fn ty_where(&mut self, test: fn(Type) -> bool, fallback: Type) -> Type {
        (0..8).map(|_| self.ty()).find(|&ty| test(ty)).unwrap_or(fallback)
    }

    pub(super) fn divergence(&mut self) -> TermDivergence {
        if self.random.percent(self.mix.uniform) {
            self.random.pick(&[TermDivergence::Uniform, TermDivergence::Doubtful])
        } else {
            TermDivergence::Varying
        }
    }

    /// Float arithmetic is precise.
    pub(super) fn emit(&mut self, op: Op, ty: Type, operands: &[Term]) -> Term {
        if let Some(term) = self.access_from_elsewhere(op, ty, operands) {
            return term;
        }
        let has_floats = ty.is_float() || operands.iter().any(|operand| operand.ty.is_float());
        self.emit_as(op, ty, operands, has_floats && matches!(op, Op::Alu(_)))
    }

    pub(super) fn emit_as(&mut self, op: Op, ty: Type, operands: &[Term], precise: bool) -> Term {
        let values: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        let divergence = operands.iter().map(|operand| operand.divergence).max().unwrap_or(TermDivergence::Uniform);
        Term { value: self.writer.instruction(op, ty, &values, precise), ty, divergence }
    }

    pub(super) fn source(&mut self, op: Op, ty: Type, divergence: TermDivergence) -> Term {
        Term { divergence, ..self.emit(op, ty, &[]) }
    }

    pub(super) fn alu(&mut self, alu: Alu, operands: &[Term]) -> Term {
        let ty = alu.result_type(|index| operands[index].ty).expect("it is no conversion");
        self.emit(Op::Alu(alu), ty, operands)
    }

    /// An operation whose second operand is a constant.
    pub(super) fn alu_by(&mut self, alu: Alu, operand: Term, bits: u64) -> Term {
        let is_shift = matches!(alu, Alu::Shl | Alu::LShr | Alu::AShr);
        let constant = self.constant(if is_shift { Type::I32 } else { operand.ty }, bits);
        self.alu(alu, &[operand, constant])
    }

    pub(super) fn convert(&mut self, alu: Alu, ty: Type, operand: Term) -> Term {
        self.emit(Op::Alu(alu), ty, &[operand])
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Term {
        self.emit(Op::Const(bits & ty.mask()), ty, &[])
    }

    pub(super) fn word(&mut self, bits: u32) -> Term {
        self.constant(Type::I32, bits.into())
    }

    pub(super) fn any_expression(&mut self, ty: Type) -> Term {
        let (divergence, depth) = (self.divergence(), self.random.pick(&[1, 1, 2, 2, 3]));
        self.expression(ty, divergence, depth)
    }

    /// An expression with at most this divergence.
    pub(super) fn expression(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        if depth == 0 || self.random.percent(10) {
            return self.leaf(ty, divergence);
        }
        let depth = depth - 1;
        if self.random.percent(8) {
            let operands = [Type::BOOL, ty, ty].map(|ty| self.expression(ty, divergence, depth));
            return self.alu(Alu::Select, &operands);
        }
        if divergence > TermDivergence::Uniform
            && self.random.percent(4 * self.mix.lanes)
            && let Some(term) = self.across_lanes(ty, divergence, depth)
        {
            return term;
        }
        match ty {
            Type::BOOL => self.condition(divergence, depth),
            _ if ty.is_int() => self.integer(ty, divergence, depth),
            _ => self.float(ty, divergence, depth),
        }
    }

    pub(super) fn leaf(&mut self, ty: Type, divergence: TermDivergence) -> Term {
        let values: Vec<Term> =
            self.scope.values.iter().copied().filter(|it| it.ty == ty && it.divergence <= divergence).collect();
        let variables = self.variables_where(|it| it.is_readable && it.ty == ty && it.divergence <= divergence);
        match self.random.below(10) {
            0..3 if !values.is_empty() => self.random.pick(&values),
            0..7 if !variables.is_empty() => {
                let variable = self.random.pick(&variables);
                self.read(variable)
            }
            _ if ty == Type::BOOL => self.comparison(divergence, 0),
            7 => self.any_constant(ty),
            _ if ty.is_float() => self.float_input(ty, divergence),
            _ => self.input(ty, divergence),
        }
    }

    pub(super) fn any_constant(&mut self, ty: Type) -> Term {
        if ty.is_float() {
            return self.float_constant(ty);
        }
        let bits = match self.random.below(4) {
            0 => self.random.bits(),
            1 => self.random.edge(ty),
            2 => 1 << self.random.below(ty.bits()),
            _ => u64::from(self.random.below(90)).wrapping_sub(20),
        };
        self.constant(ty, bits)
    }

    /// An `i32` that depends on all of a value that is certain.
    pub(super) fn as_word(&mut self, term: Term) -> Term {
        match term.ty {
            Type::I32 => term,
            Type::BOOL => {
                let operands = [term, self.word(5), self.word(2)];
                self.alu(Alu::Select, &operands)
            }
            Type::I64 => {
                let (low, high) = (self.alu(Alu::Low, &[term]), self.alu(Alu::High, &[term]));
                let high = self.alu_by(Alu::IMul, high, 3);
                self.alu(Alu::IAdd, &[low, high])
            }
            ty if ty.is_float() => {
                let bits = self.float_bits(term);
                self.as_word(bits)
            }
            _ => {
                let extension = self.random.pick(&[Alu::ZExt, Alu::SExt]);
                self.convert(extension, Type::I32, term)
            }
        }
    }

    pub(super) fn word_as(&mut self, word: Term, ty: Type) -> Term {
        match ty {
            Type::BOOL => self.alu_by(Alu::SLt, word, 0),
            _ if ty.is_float() => {
                let small = self.alu_by(Alu::And, word, 0x7FFF);
                self.convert(Alu::UToF, ty, small)
            }
            _ => self.convert(Alu::SExt, ty, word),
        }
    }
}
