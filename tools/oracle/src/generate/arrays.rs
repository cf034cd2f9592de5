//! Private arrays.

use super::{Generator, Term, TermDivergence};
use gcnc_ir::{Alu, ArrayAccess, Op, Type};

impl Generator<'_> {
    /// Declares a function's arrays, and fills them.
    pub(super) fn prepare_arrays(&mut self) {
        for _ in 0..self.random.pick(&[0, 0, 1, 1, 2]) {
            let len = self.random.pick(&[2, 3, 4, 5, 8, 17, 70]);
            let (array, seed) = (self.emit(Op::Array(len), Type::ARRAY, &[]), self.any_expression(Type::I32));
            let store = |this: &mut Self, index: Term| {
                let word = this.alu(Alu::Xor, &[seed, index]);
                this.emit(Op::StoreElement(ArrayAccess { first: 0, stride: 1 }), Type::VOID, &[array, index, word]);
            };
            if len > 8 || self.random.percent(30) {
                let bound = self.word(len);
                self.count_to(bound, false, |_, _| {}, store);
            } else {
                for index in 0..len {
                    let index = self.word(index);
                    store(self, index);
                }
            }
            self.scope.arrays.push((array, len));
        }
    }

    pub(super) fn element_of(&mut self, len: u32, divergence: TermDivergence) -> (ArrayAccess, Term) {
        let stride = self.random.pick(&[1, 1, 2, 3]).min(len);
        let (first, constant) = (self.random.below(stride), self.random.below(len / stride));
        let index =
            if self.random.percent(30) { self.word(constant) } else { self.index_below(len / stride, divergence) };
        (ArrayAccess { first, stride }, index)
    }

    pub(super) fn load_element(&mut self) -> Term {
        let ((array, len), divergence) = (self.random.pick(&self.scope.arrays), self.divergence());
        let (element, index) = self.element_of(len, divergence);
        Term { divergence: TermDivergence::Varying, ..self.emit(Op::LoadElement(element), Type::I32, &[array, index]) }
    }

    pub(super) fn store_element(&mut self) {
        let ((array, len), divergence) = (self.random.pick(&self.scope.arrays), self.divergence());
        let ((element, index), word) = (self.element_of(len, divergence), self.any_expression(Type::I32));
        self.emit(Op::StoreElement(element), Type::VOID, &[array, index, word]);
        let read_back = self.load_element();
        self.scope.values.push(read_back);
    }
}
