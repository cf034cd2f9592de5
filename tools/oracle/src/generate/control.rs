//! Statements, branches and blocks.

use super::loops::MAX_ITERATIONS;
use super::writer::Opener;
use super::{GeneratedRegion, Generator, Statement, Term, TermDivergence};
use gcnc_ir::{Alu, Op, Stage, Type};

/// The most regions that are open at once.
const MAX_DEPTH: usize = 9;

impl Generator<'_> {
    pub(super) fn is_converged(&self) -> bool {
        self.scope.regions.last().map_or(self.scope.is_entry, |open| open.is_converged)
    }

    pub(super) fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let nests = u32::from(self.scope.regions.len() < MAX_DEPTH);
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

    pub(super) fn statements(&mut self) {
        for _ in 0..self.random.pick(&[0, 1, 1, 2, 3, 5]) {
            if self.statements_left > 0 {
                self.statement();
            }
        }
    }

    /// Writes a body, and forgets what it defined.
    pub(super) fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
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

    pub(super) fn assign(&mut self) {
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

    pub(super) fn break_to(&mut self, target: usize) {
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

    pub(super) fn outlive(&mut self, term: Term, variable: usize) {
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
    pub(super) fn define_first(&mut self, variable: usize) -> Term {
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
}
