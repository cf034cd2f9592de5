//! What kernels have: parameters, arrays of any type, and addresses with signed and 64-bit offsets.

use super::{Generator, Term, TermDivergence};
use crate::Random;
use crate::world::{ADDRESSED, GROUPS, PUSH_CONSTANT_BYTES};
use gcnc_ir::{AccessFlags, Alu, ArrayAccess, Module, Op, Parameter, Stage, Type};

/// Makes kernels of some compute shaders. Their parameters cover the world's push constants, and then its addresses.
pub(super) fn declare(random: &mut Random, module: &mut Module) {
    if module.stage != Stage::Compute || random.percent(60) {
        return;
    }
    module.max_group_count = random.percent(60).then(|| [GROUPS + random.below(3), 1 + random.below(2), 1]);
    while module.placed_parameters().last().is_none_or(|(_, offset)| offset < PUSH_CONSTANT_BYTES - 8) {
        let ty = random.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64]);
        module.parameters.push(Parameter { name: "number".to_owned(), ty, is_address: false });
    }
    let address = |_| Parameter { name: String::new(), ty: Type::I64, is_address: true };
    module.parameters.extend(ADDRESSED.map(address));
}

impl Generator<'_> {
    pub(super) fn has_parameters(&self) -> bool {
        self.scope.is_entry && !self.module.parameters.is_empty()
    }

    fn parameter(&mut self, index: usize) -> Term {
        self.source(Op::Param(index as u32), self.module.parameters[index].ty, TermDivergence::Uniform)
    }

    /// The address of one of the [`ADDRESSED`] buffers, if that is a parameter here.
    pub(super) fn address_parameter(&mut self, place: usize) -> Option<Term> {
        self.has_parameters().then(|| self.parameter(self.module.parameters.len() - ADDRESSED.len() + place))
    }

    /// An integer from the bits of a parameter.
    pub(super) fn number_parameter(&mut self, ty: Type) -> Term {
        let index = self.random.below((self.module.parameters.len() - ADDRESSED.len()) as u32);
        let number = self.parameter(index as usize);
        let bits = self.convert(Alu::Bitcast, Type::int(number.ty.bits()).expect("it is a number"), number);
        self.convert(Alu::ZExt, ty, bits)
    }

    /// At times makes an access by address from another base, with an offset that leads to the same place.
    pub(super) fn access_from_elsewhere(&mut self, mut op: Op, ty: Type, operands: &[Term]) -> Option<Term> {
        let (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access)) = &mut op else { return None };
        if operands[0].ty != Type::I64 || self.random.percent(50) {
            return None;
        }
        let (mut operands, kind) = (operands.to_vec(), self.random.below(3));
        let distances: &[i64] = match kind {
            0 => &[-2, -64, -5000, -(1 << 24), -0xF000_0000],
            1 => &[0, 1, 64, -64, 5000, 1 << 24, -(1 << 24), 0x7FFF_0000],
            _ => &[0, 64, -64, 1 << 33, -(1 << 33)],
        };
        let distance = self.random.pick(distances);
        access.flags.set(AccessFlags::SIGNED, kind == 1);
        if kind == 2 {
            let widen = self.random.pick(&[Alu::ZExt, Alu::SExt]);
            operands[1] = self.convert(widen, Type::I64, operands[1]);
        }
        operands[0] = self.alu_by(Alu::IAdd, operands[0], distance as u64);
        operands[1] = self.alu_by(Alu::ISub, operands[1], distance as u64);
        Some(self.emit_as(op, ty, &operands, false))
    }

    /// Fills an array of any type, changes an element, and reads one.
    pub(super) fn use_typed_array(&mut self) {
        let (ty, len) = (self.ty(), self.random.pick(&[1, 2, 5, 5, 70]));
        let array = self.emit(Op::ArrayOf(ty, len), Type::ARRAY, &[]);
        let fillers = [self.storable(ty, 0), self.storable(ty, 1)];
        for first in 0..len {
            let operands = [array, self.word(0), self.random.pick(&fillers)];
            self.emit(Op::StoreElement(ArrayAccess { first, stride: 0 }), Type::VOID, &operands);
        }
        let divergence = self.divergence();
        let ((element, index), value) = (self.element_of(len, divergence), self.storable(ty, 1));
        self.emit(Op::StoreElement(element), Type::VOID, &[array, index, value]);
        let (element, index) = self.element_of(len, divergence);
        self.define_varying(Op::LoadElement(element), ty, &[array, index]);
    }
}
