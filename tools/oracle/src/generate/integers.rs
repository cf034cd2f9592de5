//! Integer and boolean expressions.

use super::{Generator, Term, TermDivergence};
use gcnc_ir::Alu::{self, *};
use gcnc_ir::Type;

type Expression<G> = fn(&mut G, Type, TermDivergence, u32) -> Term;

impl Generator<'_> {
    pub(super) fn integer(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let has_floats = self.mix.types.iter().any(|&(weight, ty)| weight > 0 && ty.is_float());
        let choices: [(u32, Expression<Self>); _] = [
            (20, Self::binary),
            (6, Self::shift),
            (2, Self::division),
            (3, Self::unary),
            (3, Self::resized),
            (4, Self::idiom),
            (5 * u32::from(ty.bits() >= 32), Self::of_one_width),
            (5 * u32::from(has_floats), Self::integer_from_floats),
        ];
        self.random.weighted(&choices)(self, ty, divergence, depth)
    }

    /// An operand that is often a constant.
    pub(super) fn second_operand(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        if self.random.percent(30) { self.any_constant(ty) } else { self.expression(ty, divergence, depth) }
    }

    fn binary(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let common = self.random.pick(&[IAdd, IAdd, ISub, IMul, And, Or, Xor, Xor]);
        let rare = self.random.pick(&[UMulHi, SMulHi, UMin, UMax, SMin, SMax]);
        let mut operands = [self.expression(ty, divergence, depth), self.second_operand(ty, divergence, depth)];
        operands.rotate_left(self.random.below(2) as usize);
        let alu = if self.random.percent(75) { common } else { rare };
        self.alu(alu, &operands)
    }

    fn count(&mut self, width: u32, divergence: TermDivergence, depth: u32) -> Term {
        let constant = self.random.below(width + 2);
        if self.random.percent(60) { self.word(constant) } else { self.expression(Type::I32, divergence, depth) }
    }

    fn shift(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let (alu, shifted) = (self.random.pick(&[Shl, LShr, AShr]), self.expression(ty, divergence, depth));
        let count = self.count(ty.bits(), divergence, depth);
        self.alu(alu, &[shifted, count])
    }

    fn division(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let (alu, dividend) =
            (self.random.pick(&[UDiv, SDiv, URem, SRem, SMod]), self.expression(ty, divergence, depth));
        let divisor = match self.random.below(3) {
            0 => self.any_constant(ty),
            1 => self.shift(ty, divergence, 0),
            _ => self.expression(ty, divergence, depth),
        };
        let operands = [self.alu_by(IEq, divisor, 0), self.constant(ty, 7), divisor];
        let divisor = self.alu(Select, &operands);
        self.alu(alu, &[dividend, divisor])
    }

    fn unary(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let (alu, operand) = (self.random.pick(&[IAbs, Not, Not, BitReverse]), self.expression(ty, divergence, depth));
        self.alu(alu, &[operand])
    }

    fn resized(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let (alu, from) = (self.random.pick(&[ZExt, SExt]), self.ty_where(Type::is_int, Type::I32));
        let operand = self.expression(from, divergence, depth);
        self.convert(alu, ty, operand)
    }

    fn of_one_width(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        if ty == Type::I64 {
            let halves = [(); 2].map(|()| self.second_operand(Type::I32, divergence, depth));
            return self.alu(Pack, &halves);
        }
        let any = self.ty_where(Type::is_int, ty);
        let alu = self.random.pick(&[UBfe, SBfe, Bfi, BitCount, FindLsb, FindUMsb, FindSMsb, Low, High]);
        let operands = match alu {
            UBfe | SBfe => {
                vec![
                    self.expression(ty, divergence, depth),
                    self.count(32, divergence, 0),
                    self.count(32, divergence, 0),
                ]
            }
            Bfi => (0..3).map(|_| self.second_operand(ty, divergence, depth)).collect(),
            Low | High => vec![self.expression(Type::I64, divergence, depth)],
            _ => vec![self.expression(any, divergence, depth)],
        };
        self.alu(alu, &operands)
    }

    /// Shapes that a compiler likes to turn into one instruction, and near misses.
    fn idiom(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Term {
        let [x, y] = [(); 2].map(|()| self.expression(ty, divergence, depth));
        let z = self.second_operand(ty, divergence, 0);
        let field = self.random.pick(&[7, 8, 16, 23, 24, 25]).min(ty.bits() - 1);
        let (spare, offset) = (u64::from(ty.bits() - field), self.random.below(ty.bits()).into());
        let narrow = |this: &mut Self, term: Term| {
            if this.random.percent(50) {
                return this.alu_by(And, term, (1 << field) - 1);
            }
            let raised = this.alu_by(Shl, term, spare);
            this.alu_by(AShr, raised, spare)
        };
        match self.random.below(5) {
            0 => {
                let factors = [narrow(self, x), narrow(self, y)];
                let product = self.alu(IMul, &factors);
                self.alu(IAdd, &[product, z])
            }
            1 => {
                let lowered = self.alu_by(LShr, x, offset);
                narrow(self, lowered)
            }
            2 => {
                let (raised, join) = (self.alu_by(Shl, x, offset % 6), self.random.pick(&[IAdd, Or]));
                self.alu(join, &[raised, y])
            }
            3 => {
                let operands = [self.alu(ULt, &[x, y]), self.constant(ty, 1), self.constant(ty, 0)];
                let (carry, join) = (self.alu(Select, &operands), self.random.pick(&[IAdd, ISub]));
                self.alu(join, &[z, carry])
            }
            _ => {
                let family = self.random.pick(&[[UMin, UMax], [SMin, SMax], [And, Or], [IAdd, Xor], [And, Xor]]);
                let [inner, outer]: [Alu; 2] = [(); 2].map(|()| self.random.pick(&family));
                let y = if self.random.percent(50) { self.any_constant(ty) } else { y };
                let first = self.alu(inner, &[x, y]);
                self.alu(outer, &[first, z])
            }
        }
    }

    pub(super) fn condition(&mut self, divergence: TermDivergence, depth: u32) -> Term {
        if self.random.percent(60) {
            return self.comparison(divergence, depth);
        }
        let alu = self.random.pick(&[And, Or, Xor, Not]);
        let operands: Vec<Term> = (0..alu.arity()).map(|_| self.expression(Type::BOOL, divergence, depth)).collect();
        self.alu(alu, &operands)
    }

    pub(super) fn comparison(&mut self, divergence: TermDivergence, depth: u32) -> Term {
        let ty = self.ty_where(Type::is_number, Type::I32);
        let mut operands = [self.expression(ty, divergence, depth), self.second_operand(ty, divergence, depth)];
        let alu =
            self.random.pick(if ty.is_float() { &[FEq, FLt, FLt, FLe, FLtGt, FOrdered] } else { &[IEq, ULt, SLt] });
        // Whole words are seldom equal.
        if ty.is_int() && self.random.percent(if alu == IEq { 80 } else { 30 }) {
            let mask = self.random.pick(&[1, 1, 3, 6]) << self.random.pick(&[0, 0, ty.bits() - 3]);
            operands = operands.map(|operand| self.alu_by(And, operand, mask));
        }
        operands.rotate_left(self.random.below(2) as usize);
        let holds = self.alu(alu, &operands);
        if self.random.percent(35) { self.alu(Not, &[holds]) } else { holds }
    }
}
