//! Statements and control flow.

use super::writer::Opener;
use super::{GeneratedRegion, Generator, Statement, Term, TermDivergence};
use crate::arithmetic::{Datum, evaluate};
use gcnc_ir::{Alu, FloatControls, Op, Stage, Type};

const DEEPEST: usize = 9;

/// The most iterations that nested loops make together.
const MAX_ITERATIONS: u32 = 40;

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
    pub(super) fn is_converged(&self) -> bool {
        self.scope.regions.last().map_or(self.scope.is_entry, |open| open.is_converged)
    }

    pub(super) fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let nests = u32::from(self.scope.regions.len() < DEEPEST);
        let loops = u32::from(self.scope.iterations * 2 <= MAX_ITERATIONS) * self.mix.loops;
        let has_own_statements =
            self.scope.is_entry && matches!(self.module.stage, Stage::TessControl | Stage::Geometry);
        let choices: [(u32, Statement<Self>); _] = [
            (12, Self::assign),
            (5, Self::define_any),
            (1, Self::declare_any),
            (1, Self::swap),
            (2, Self::call),
            (3 * self.mix.memory, Self::access),
            (self.mix.memory.div_ceil(2) * nests, Self::guarded_read),
            (self.mix.images, Self::read_image),
            (self.mix.breaks, Self::conditional_break),
            (self.mix.lanes / 2 * nests * u32::from(self.module.stage == Stage::Compute), Self::waterfall),
            (2 * u32::from(self.module.stage == Stage::Fragment), Self::kill),
            (12 * u32::from(has_own_statements), Self::stage_statement),
            (8 * nests, Self::branch),
            (nests, Self::branch_that_defines),
            (2 * nests, Self::block),
            (nests, Self::switch),
            (loops * nests, Self::counted_loop),
            (loops * nests / 2, Self::stepped_loop),
        ];
        self.random.weighted(&choices)(self);
    }

    fn statements(&mut self) {
        for _ in 0..self.random.pick(&[0, 1, 1, 2, 3, 5]) {
            if self.statements_left > 0 {
                self.statement();
            }
        }
    }

    /// Writes a body, and forgets what it defined.
    fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let (values, variables) = (self.scope.values.len(), self.scope.variables.len());
        body(self);
        self.absorb_since(values, variables);
        self.scope.values.truncate(values);
        self.scope.variables.truncate(variables);
    }

    fn begin(&mut self, opener: Opener, stays_converged: bool) {
        self.writer.begin(opener);
        self.scope.regions.push(GeneratedRegion { opener, is_converged: stays_converged && self.is_converged() });
    }

    fn end(&mut self) {
        self.writer.end();
        self.scope.regions.pop();
    }

    pub(super) fn region(&mut self, opener: Opener, stays_converged: bool, body: impl FnOnce(&mut Self)) {
        self.begin(opener, stays_converged);
        self.scoped(body);
        self.end();
    }

    pub(super) fn when(&mut self, condition: Term, body: impl FnOnce(&mut Self)) {
        self.region(Opener::If(condition.value), condition.divergence == TermDivergence::Uniform, body);
    }

    fn either(&mut self, condition: Term, mut side: impl FnMut(&mut Self, bool)) {
        self.begin(Opener::If(condition.value), condition.divergence == TermDivergence::Uniform);
        side(self, true);
        self.writer.begin_else();
        side(self, false);
        self.end();
    }

    fn assignable(&self) -> Vec<usize> {
        self.variables_where(|it| it.is_writable && (it.divergence > TermDivergence::Uniform || self.is_converged()))
    }

    fn assign(&mut self) {
        let variables = self.assignable();
        if variables.is_empty() {
            return self.declare_any();
        }
        let (variable, depth) = (self.random.pick(&variables), self.random.pick(&[0, 1, 2, 3]));
        let (old, divergence) = (self.read(variable), self.divergence());
        let mut new = self.expression(old.ty, old.divergence.min(divergence), depth);
        if self.random.percent(55) {
            let update = if old.ty.is_float() {
                Alu::FAdd
            } else if old.ty.is_int() {
                Alu::IAdd
            } else {
                Alu::Xor
            };
            new = self.alu(update, &[old, new]);
        }
        self.writer.write(variable, new.value);
    }

    /// Rotates some variables, which makes phis that need each other's registers.
    fn swap(&mut self) {
        let mut variables = self.assignable();
        if variables.is_empty() {
            return;
        }
        let like = self.scope.variables[self.random.pick(&variables)];
        variables.retain(|&it| {
            (self.scope.variables[it].ty, self.scope.variables[it].divergence) == (like.ty, like.divergence)
        });
        let mut terms: Vec<Term> = variables.iter().map(|&variable| self.read(variable)).collect();
        terms.rotate_left(1);
        variables.into_iter().zip(terms).for_each(|(variable, term)| self.writer.write(variable, term.value));
    }

    /// A block or a loop that the lanes here may leave on a condition with this divergence.
    fn break_target(&mut self, divergence: TermDivergence) -> Option<usize> {
        let all_agree = divergence == TermDivergence::Uniform && self.is_converged();
        let may_leave =
            |open: &GeneratedRegion| !matches!(open.opener, Opener::If(_)) && (all_agree || !open.is_converged);
        let targets: Vec<usize> =
            (0..self.scope.regions.len()).filter(|&it| may_leave(&self.scope.regions[it])).collect();
        let inner_half = &targets[targets.len() / 2..];
        let choices = if self.random.percent(70) { inner_half } else { &targets };
        (!choices.is_empty()).then(|| self.random.pick(choices))
    }

    /// A condition that mostly fails, so that the code after a break still runs.
    fn rare_condition(&mut self) -> Term {
        let divergence = self.divergence();
        let operands = [1, 0].map(|depth| self.expression(Type::BOOL, divergence, depth));
        self.alu(Alu::And, &operands)
    }

    fn conditional_break(&mut self) {
        let condition = self.rare_condition();
        match self.break_target(condition.divergence) {
            Some(target) if self.random.percent(40) => self.writer.break_if(condition.value, target),
            Some(target) => self.when(condition, |this| {
                this.scoped(Self::statements);
                this.break_to(target);
            }),
            None => self.assign(),
        }
    }

    fn break_to(&mut self, target: usize) {
        let always = self.constant(Type::BOOL, 1);
        self.writer.break_if(always.value, target);
    }

    fn maybe_break(&mut self) {
        if self.random.percent(3 * self.mix.breaks)
            && let Some(target) = self.break_target(TermDivergence::Uniform)
        {
            self.break_to(target);
        }
    }

    fn kill(&mut self) {
        let (first, second) = (self.rare_condition(), self.expression(Type::BOOL, TermDivergence::Varying, 1));
        let kill = self.mix.kill;
        if kill == Op::Discard {
            // Derivatives that came earlier would follow it in the next iteration, or after the call.
            if !self.scope.may_have_discarded && self.scope.iterations > 1 {
                return;
            }
            self.scope.may_have_discarded = true;
        }
        if self.random.percent(50) {
            let both = self.alu(Alu::And, &[first, second]);
            self.emit(kill, Type::VOID, &[both]);
        } else {
            self.when(first, |this| _ = this.emit(kill, Type::VOID, &[second]));
        }
    }

    fn branch(&mut self) {
        let condition = self.any_expression(Type::BOOL);
        if self.random.percent(40) {
            return self.when(condition, Self::statements);
        }
        self.either(condition, |this, _| {
            this.scoped(Self::statements);
            this.maybe_break();
        });
    }

    /// A variable that has no value before an `if`, and gets one on each side that goes on.
    fn branch_that_defines(&mut self) {
        let (ty, condition) = (self.ty(), self.any_expression(Type::BOOL));
        let variable = self.declare(ty, TermDivergence::Varying);
        let target = self.break_target(condition.divergence).filter(|_| self.mix.breaks > 0 && self.random.percent(50));
        let (leaving_side, mut defined) = (self.random.percent(50), None);
        self.either(condition, |this, side| {
            this.scoped(Self::statements);
            match target {
                Some(target) if side == leaving_side => this.break_to(target),
                _ => defined = Some(this.define_in(variable)),
            }
        });
        match defined.filter(|_| target.is_some()) {
            Some(term) => self.outlive(term, variable),
            None => {
                (self.scope.variables[variable].is_readable, self.scope.variables[variable].is_writable) = (true, true)
            }
        }
    }

    fn define_in(&mut self, variable: usize) -> Term {
        let term = self.any_expression(self.scope.variables[variable].ty);
        self.writer.write(variable, term.value);
        term
    }

    fn outlive(&mut self, term: Term, variable: usize) {
        let value = self.writer.outliving(term.value, variable);
        self.scope.values.push(Term { value, ty: term.ty, divergence: term.divergence.max(TermDivergence::Doubtful) });
    }

    fn block(&mut self) {
        let ty = self.ty();
        let variable = self.declare(ty, TermDivergence::Varying);
        let term = self.block_that_defines(variable);
        self.outlive(term, variable);
    }

    /// Defines a value before any way out, perhaps several regions deep.
    fn define_first(&mut self, variable: usize) -> Term {
        if self.random.percent(25) { self.block_that_defines(variable) } else { self.define_in(variable) }
    }

    fn block_that_defines(&mut self, variable: usize) -> Term {
        let (opener, stays_converged) = (self.random.pick(&[Opener::Block, Opener::Loop]), self.random.percent(30));
        self.begin(opener, stays_converged);
        let term = self.define_first(variable);
        self.scoped(|this| {
            this.statements();
            this.conditional_break();
            this.statements();
        });
        self.maybe_break();
        if opener == Opener::Loop {
            self.break_to(self.scope.regions.len() - 1);
        }
        self.end();
        term
    }

    /// Serves the lanes that share a key together, one key an iteration.
    fn waterfall(&mut self) {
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

    /// Cases that may fall through, as nested blocks.
    fn switch(&mut self) {
        let selector = self.any_expression(Type::I32);
        let (selector, cases) = (self.alu_by(Alu::And, selector, 3), 2 + self.random.below(2) as usize);
        let outermost = self.scope.regions.len();
        for _ in 0..=cases {
            self.begin(Opener::Block, selector.divergence == TermDivergence::Uniform);
        }
        for case in 0..cases {
            let matches = self.alu_by(Alu::IEq, selector, case as u64);
            self.writer.break_if(matches.value, outermost + cases - case);
        }
        for _ in 0..=cases {
            self.scoped(Self::statements);
            if self.random.percent(70) {
                self.break_to(outermost);
            }
            self.end();
        }
    }

    fn counted_loop(&mut self) {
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
    fn stepped_loop(&mut self) {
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
