//! Variables, and the checksum that keeps every value alive.

use super::{GeneratedVariable, Generator, Term, TermDivergence};
use gcnc_ir::{Alu, Type};

/// The variable that takes in the values that nothing else may use, so that each of them shows in the outcome.
pub(super) const CHECKSUM: usize = 0;

impl Generator<'_> {
    pub(super) fn variables_where(&self, test: impl Fn(&GeneratedVariable) -> bool) -> Vec<usize> {
        (0..self.scope.variables.len()).filter(|&index| test(&self.scope.variables[index])).collect()
    }

    pub(super) fn read(&mut self, variable: usize) -> Term {
        let GeneratedVariable { ty, divergence, .. } = self.scope.variables[variable];
        Term { value: self.writer.read(variable), ty, divergence }
    }

    /// Declares a variable that statements leave alone.
    pub(super) fn declare(&mut self, ty: Type, divergence: TermDivergence) -> usize {
        self.writer.declare(ty);
        self.scope.variables.push(GeneratedVariable { ty, divergence, is_readable: false, is_writable: false });
        self.scope.variables.len() - 1
    }

    pub(super) fn declare_with(&mut self, first: Term, divergence: TermDivergence, is_writable: bool) -> usize {
        let variable = self.declare(first.ty, divergence);
        self.writer.write(variable, first.value);
        self.scope.variables[variable] = GeneratedVariable { ty: first.ty, divergence, is_readable: true, is_writable };
        variable
    }

    pub(super) fn declare_any(&mut self) {
        let (ty, divergence) = (self.ty(), self.divergence());
        let first = if self.random.percent(30) { self.any_constant(ty) } else { self.expression(ty, divergence, 1) };
        self.declare_with(first, divergence, true);
    }

    pub(super) fn define_any(&mut self) {
        let ty = self.ty();
        let term = self.any_expression(ty);
        self.scope.values.push(term);
    }

    fn absorb(&mut self, term: Term) {
        let (word, sum) = (self.as_word(term), self.read(CHECKSUM));
        let (stir, by) = self.random.pick(&[(Alu::IMul, 31), (Alu::Xor, 0x35), (Alu::IAdd, 1)]);
        let (sum, join) = (self.alu_by(stir, sum, by), self.random.pick(&[Alu::IAdd, Alu::ISub, Alu::Xor]));
        let sum = self.alu(join, &[sum, word]);
        self.writer.write(CHECKSUM, sum.value);
    }

    /// Adds the values and variables from these positions on to the checksum.
    pub(super) fn absorb_since(&mut self, values: usize, variables: usize) {
        for index in values..self.scope.values.len() {
            self.absorb(self.scope.values[index]);
        }
        for variable in self.variables_where(|it| it.is_writable).into_iter().filter(|&index| index >= variables) {
            let term = self.read(variable);
            self.absorb(term);
        }
    }
}
