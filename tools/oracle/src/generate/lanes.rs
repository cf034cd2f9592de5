//! Subgroup operations in compute shaders, and quad operations in fragment shaders.

use super::{Generator, Term, TermDivergence};
use gcnc_ir::Alu::*;
use gcnc_ir::{Builtin, Derivative, Op, ReducedLanes, Reduction, Stage, Type};

impl Generator<'_> {
    /// Unless `divergence` is [`TermDivergence::Varying`], the result is the same in the active lanes of a subgroup.
    pub(super) fn across_lanes(&mut self, ty: Type, divergence: TermDivergence, depth: u32) -> Option<Term> {
        let term = match self.module.stage {
            Stage::Compute if divergence == TermDivergence::Varying && self.random.percent(70) => {
                self.for_each_lane(ty, depth)
            }
            Stage::Compute => self.for_the_subgroup(ty, depth),
            _ if self.is_converged() && !self.scope.may_have_discarded => self.in_the_quad(ty, depth),
            _ => return None,
        };
        Some(Term { divergence, ..term })
    }

    fn ballot(&mut self, depth: u32) -> Term {
        let condition = self.expression(Type::BOOL, TermDivergence::Varying, depth);
        self.emit(Op::Ballot, Type::I64, &[condition])
    }

    fn for_the_subgroup(&mut self, ty: Type, depth: u32) -> Term {
        match self.random.below(3) {
            0 => self.reduction(ty, ReducedLanes::All, depth),
            1 if !ty.is_float() => {
                let mask = self.ballot(depth);
                match ty {
                    Type::BOOL => self.alu_by(IEq, mask, 0),
                    Type::I64 => mask,
                    _ => {
                        let word = self.as_word(mask);
                        self.word_as(word, ty)
                    }
                }
            }
            _ => {
                let operand = self.varying_or_not(ty, depth);
                self.emit(Op::ReadFirst, ty, &[operand])
            }
        }
    }

    fn varying_or_not(&mut self, ty: Type, depth: u32) -> Term {
        let divergence = self.random.weighted(&[(4, TermDivergence::Varying), (1, TermDivergence::Doubtful)]);
        self.expression(ty, divergence, depth)
    }

    fn for_each_lane(&mut self, ty: Type, depth: u32) -> Term {
        match self.random.below(5) {
            0 => {
                let mask = self.ballot(depth);
                if ty == Type::BOOL {
                    let moved = self.alu_by(Shl, mask, 1);
                    return self.emit(Op::InverseBallot, ty, &[moved]);
                }
                let count = self.emit(Op::CountBelow, Type::I32, &[mask]);
                self.word_as(count, ty)
            }
            1 | 2 => self.shuffle(ty, depth),
            _ => {
                let cluster = ReducedLanes::Cluster(1 << self.random.below(6));
                let lanes = self.random.pick(&[cluster, ReducedLanes::Inclusive, ReducedLanes::Exclusive]);
                self.reduction(ty, lanes, depth)
            }
        }
    }

    /// The value in another lane if that is active, else the lane's own.
    fn shuffle(&mut self, ty: Type, depth: u32) -> Term {
        let (operand, lane) = (
            self.varying_or_not(ty, depth),
            self.source(Op::Builtin(Builtin::LaneId), Type::I32, TermDivergence::Varying),
        );
        let (source, shuffled) = if self.random.percent(30) {
            let sources = self.random.bits() as u8;
            let (table, corner) = (self.word(sources.into()), self.alu_by(And, lane, 3));
            let operands = [table, self.alu_by(Shl, corner, 1), self.word(2)];
            let operands = [self.alu_by(And, lane, !3), self.alu(UBfe, &operands)];
            (self.alu(Or, &operands), self.emit(Op::QuadShuffle(sources), ty, &[operand]))
        } else {
            let lanes = self.module.subgroup_size.expect("a program with subgroup operations has a size");
            let (any, distance) = (self.any_expression(Type::I32), self.random.below(lanes).into());
            let source = if self.random.percent(30) {
                self.alu_by(Xor, lane, distance)
            } else {
                self.alu_by(And, any, (lanes - 1).into())
            };
            (source, self.emit(Op::Shuffle, ty, &[operand, source]))
        };
        let always = self.constant(Type::BOOL, 1);
        let active = self.emit(Op::Ballot, Type::I64, &[always]);
        let lowered = self.alu(LShr, &[active, source]);
        let bit = self.alu_by(And, lowered, 1);
        let is_active = self.alu_by(IEq, bit, 1);
        self.alu(Select, &[is_active, shuffled, operand])
    }

    fn reduction(&mut self, ty: Type, lanes: ReducedLanes, depth: u32) -> Term {
        if !ty.is_float() {
            let choices = [And, Or, Xor, IAdd, IAdd, IMul, UMin, UMax, SMin, SMax];
            let op = self.random.pick(&choices[..if ty == Type::BOOL { 3 } else { 10 }]);
            let operand = self.varying_or_not(ty, depth);
            let operand = if op == IMul { self.alu_by(Or, operand, 1) } else { operand };
            return self.emit(Op::Reduce(Reduction { op, lanes }), ty, &[operand]);
        }
        let op = self.random.pick(&[FAdd, FMul, FMin, FMax]);
        let operand = if op == FMul {
            let operands = [self.varying_or_not(Type::BOOL, depth), self.number(ty, -1.0), self.number(ty, 1.0)];
            self.alu(Select, &operands)
        } else {
            self.small_whole(ty, TermDivergence::Varying, depth, 5)
        };
        let result = self.emit(Op::Reduce(Reduction { op, lanes }), ty, &[operand]);
        self.with_sure_sign(result)
    }

    fn in_the_quad(&mut self, ty: Type, depth: u32) -> Term {
        if self.random.percent(40) {
            let (sources, operand) = (self.random.bits() as u8, self.varying_or_not(ty, depth));
            return self.emit(Op::QuadShuffle(sources), ty, &[operand]);
        }
        let kind = self.random.pick(&[Derivative::CoarseX, Derivative::CoarseY, Derivative::FineX, Derivative::FineY]);
        let operand = self.small_whole(Type::F32, TermDivergence::Varying, depth, 16);
        let derivative = self.emit(Op::Derivative(kind), Type::F32, &[operand]);
        let word = self.convert(FToS, Type::I32, derivative);
        self.word_as(word, ty)
    }
}
