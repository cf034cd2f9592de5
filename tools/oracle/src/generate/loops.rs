//! Loops, each with a bound on its iterations.

use super::writer::Opener;
use super::{Generator, Term, TermDivergence};
use crate::arithmetic::{Datum, evaluate};
use gcnc_ir::{Alu, FloatControls, Op, Type};

/// The most iterations that nested loops make together.
pub(super) const MAX_ITERATIONS: u32 = 40;

/// How a loop counts, all in constants.
struct Stepping {
    first: Datum,
    step: (Alu, Datum),
    test: (Alu, Datum),
    is_limit_first: bool,
    /// The result of the test that ends the loop.
    ends_on: bool,
}

impl Stepping {
    /// How many steps it takes to end, if at most `most`.
    fn iterations(&self, most: u32) -> Option<u32> {
        let run = |alu, ty, operands: [Datum; 2]| evaluate(alu, ty, &operands, FloatControls::empty(), true);
        let counts =
            std::iter::successors(Some(self.first), |&count| Some(run(self.step.0, count.ty, [count, self.step.1])));
        let ends = |count: Datum| {
            let operands = if self.is_limit_first { [self.test.1, count] } else { [count, self.test.1] };
            run(self.test.0, Type::BOOL, operands).bits == u64::from(self.ends_on)
        };
        (1..=most).zip(counts.skip(1)).find_map(|(iterations, count)| ends(count).then_some(iterations))
    }
}

impl Generator<'_> {
    /// Serves the lanes that share a key together, one key an iteration.
    pub(super) fn waterfall(&mut self) {
        if self.scope.iterations * 4 > MAX_ITERATIONS {
            return;
        }
        let key = self.expression(Type::I32, TermDivergence::Varying, 1);
        let (key, own) = (self.alu_by(Alu::And, key, 3), self.scope.regions.len());
        self.scope.iterations *= 4;
        self.region(Opener::Loop, false, |this| {
            let first = Term { divergence: TermDivergence::Doubtful, ..this.emit(Op::ReadFirst, Type::I32, &[key]) };
            let is_served = this.alu(Alu::IEq, &[key, first]);
            this.when(is_served, |this| {
                this.scoped(|this| {
                    this.scope.values.push(first);
                    this.statements();
                });
                this.break_to(own);
            });
        });
        self.scope.iterations /= 4;
    }

    pub(super) fn counted_loop(&mut self) {
        let most = self.random.pick(&[2, 3, 4, 4, 8, MAX_ITERATIONS]).min(MAX_ITERATIONS / self.scope.iterations);
        let bound = if self.random.percent(35) {
            self.word(most)
        } else {
            let bound = self.any_expression(Type::I32);
            self.alu_by(Alu::URem, bound, (most + 1).into())
        };
        let (ty, outer_iterations) = (self.ty(), self.scope.iterations);
        let variable = self.declare(ty, TermDivergence::Varying);
        let stays_converged =
            bound.divergence == TermDivergence::Uniform && self.is_converged() && self.random.percent(50);
        let mut defined = None;
        self.scope.iterations *= most;
        self.count_to(
            bound,
            stays_converged,
            |this, _| defined = Some(this.define_first(variable)),
            |this, _| {
                // Leaving this block goes on with the next iteration.
                this.region(Opener::Block, true, |this| {
                    this.assign();
                    this.statements();
                });
            },
        );
        self.scope.iterations = outer_iterations;
        self.outlive(defined.expect("the head was written"), variable);
    }

    fn any_stepping(&mut self) -> Stepping {
        use Alu::*;
        let (ty, random) = (self.ty_where(Type::is_number, Type::I32), &mut self.random);
        let [first, limit] = [(); 2].map(|()| i64::from(random.below(24)) - 8);
        let (step, is_limit_first, ends_on) =
            (random.pick(&[1, 1, 2, 3, 4, -1, -2]), random.percent(50), random.percent(50));
        if ty.is_float() {
            let [first, step, limit] = [first, step, limit].map(|number| Datum::float(ty, number as f64 / 2.0));
            return Stepping {
                first,
                step: (FAdd, step),
                test: (random.pick(&[FLt, FLe, FEq]), limit),
                is_limit_first,
                ends_on,
            };
        }
        let base = if random.percent(30) { random.edge(ty) } else { 0 };
        let [first, limit] = [first, limit].map(|number| Datum::exact(ty, base.wrapping_add_signed(number)));
        let by = random.weighted(&[(6, IAdd), (2, ISub), (1, IMul), (1, Shl), (1, LShr)]);
        let step = Datum::exact(if matches!(by, Shl | LShr) { Type::I32 } else { ty }, step as u64);
        Stepping { first, step: (by, step), test: (random.pick(&[ULt, SLt, IEq]), limit), is_limit_first, ends_on }
    }

    /// A loop that counts in any direction, and perhaps wraps round.
    pub(super) fn stepped_loop(&mut self) {
        let (outer_iterations, own) = (self.scope.iterations, self.scope.regions.len());
        let most = (MAX_ITERATIONS / outer_iterations).min(12);
        let ending = |_| {
            Some(self.any_stepping())
                .and_then(|it| Some((it.iterations(most).filter(|&iterations| iterations > 1)?, it)))
        };
        let Some((iterations, stepping)) = (0..20).find_map(ending) else { return };
        let [first, step, limit] =
            [stepping.first, stepping.step.1, stepping.test.1].map(|it| self.constant(it.ty, it.bits));
        let (counter, tests_first) =
            (self.declare_with(first, TermDivergence::Doubtful, false), self.random.percent(60));
        let test = |this: &mut Self, count: Term| {
            let holds =
                this.alu(stepping.test.0, &if stepping.is_limit_first { [limit, count] } else { [count, limit] });
            let is_done = if stepping.ends_on { holds } else { this.alu(Alu::Not, &[holds]) };
            this.writer.break_if(is_done.value, own);
        };
        self.scope.iterations *= iterations;
        self.region(Opener::Loop, false, |this| {
            let count = this.read(counter);
            this.scope.values.push(count);
            if tests_first {
                test(this, count);
            }
            this.region(Opener::Block, true, Self::statements);
            let next = this.alu(stepping.step.0, &[count, step]);
            this.writer.write(counter, next.value);
            if !tests_first {
                test(this, next);
            }
        });
        self.scope.iterations = outer_iterations;
    }

    /// A loop whose `body` runs `bound` times, or once if that is 0 and the test comes last. Its `head` comes before
    /// all ways out. Both get the number of the iteration.
    pub(super) fn count_to(
        &mut self,
        bound: Term,
        stays_converged: bool,
        head: impl FnOnce(&mut Self, Term),
        body: impl FnOnce(&mut Self, Term),
    ) {
        let (zero, tests_first) = (self.word(0), self.random.percent(60));
        let divergence = if stays_converged { TermDivergence::Uniform } else { TermDivergence::Doubtful };
        let (counter, own) = (self.declare_with(zero, divergence, false), self.scope.regions.len());
        let less = self.random.pick(&[Alu::ULt, Alu::SLt]);
        let test = |this: &mut Self, count: Term| {
            let goes_on = this.alu(less, &[count, bound]);
            let is_done = this.alu(Alu::Not, &[goes_on]);
            this.writer.break_if(is_done.value, own);
        };
        self.region(Opener::Loop, stays_converged, |this| {
            let count = this.read(counter);
            head(this, count);
            if tests_first {
                test(this, count);
            }
            body(this, count);
            let next = this.alu_by(Alu::IAdd, count, 1);
            this.writer.write(counter, next.value);
            if !tests_first {
                test(this, next);
            }
        });
    }
}
