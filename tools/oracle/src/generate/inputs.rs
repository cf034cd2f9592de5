//! Values from outside the program: built-ins, interpolants, push constants and input buffers.

use super::memory::Area;
use super::{Generator, Term, TermDivergence};
use crate::world::{INPUT_ARRAY, INPUT_BYTES, MAX_INVOCATIONS, PUSH_CONSTANT_BYTES, SCREEN};
use gcnc_ir::Alu::*;
use gcnc_ir::{Access, Axis, Builtin, Interpolation, IoSlot, Op, SamplePoint, Stage, Type};

impl Generator<'_> {
    fn builtin(&mut self, builtin: Builtin, divergence: TermDivergence) -> Term {
        self.source(Op::Builtin(builtin), builtin.ty(), divergence)
    }

    /// The invocation's number in its work group, on the screen, or in its stage of a chain.
    pub(super) fn local_index(&mut self) -> Term {
        if let Some(plan) = self.plan {
            return self.number_in_chain(plan);
        }
        let is_compute = self.module.stage == Stage::Compute;
        let sizes = if is_compute { self.module.workgroup_size } else { [SCREEN + 1, SCREEN + 1, 1] };
        let mut index = None;
        for (axis, size) in Axis::ALL.into_iter().zip(sizes).rev().filter(|&(axis, size)| size > 1 || axis == Axis::X) {
            let position = self.builtin(
                if is_compute { Builtin::LocalId(axis) } else { Builtin::FragCoord(axis) },
                TermDivergence::Varying,
            );
            let position = if is_compute { position } else { self.convert(FToU, Type::I32, position) };
            index = Some(index.map_or(position, |outer| {
                let outer = self.alu_by(IMul, outer, size.into());
                self.alu(IAdd, &[outer, position])
            }));
        }
        index.expect("there is an x axis")
    }

    /// The invocation's number among all.
    pub(super) fn global_index(&mut self) -> Term {
        let mut index = self.local_index();
        if self.module.stage == Stage::Compute {
            let group = self.builtin(Builtin::GroupId(Axis::X), TermDivergence::Uniform);
            let first = self.alu_by(IMul, group, MAX_INVOCATIONS.into());
            index = self.alu(IAdd, &[first, index]);
        }
        index
    }

    pub(super) fn input_base(&mut self) -> Term {
        if self.random.percent(self.mix.addresses) { self.base(1) } else { self.input_buffer() }
    }

    fn input_buffer(&mut self) -> Term {
        match self.random.below(12) {
            0 => {
                let index = self.index_below(2, TermDivergence::Uniform);
                self.input_element(index)
            }
            1 => {
                let operands = [self.identity(TermDivergence::Uniform), self.word(1)];
                let operands = [self.alu(ULt, &operands), self.handle(1), self.handle(INPUT_ARRAY)];
                self.alu(Select, &operands)
            }
            choice => self.handle(choice as usize % 2),
        }
    }

    pub(super) fn index_below(&mut self, count: u32, divergence: TermDivergence) -> Term {
        let any = if self.random.percent(60) { self.identity(divergence) } else { self.leaf(Type::I32, divergence) };
        match count {
            _ if count.is_power_of_two() => self.alu_by(And, any, (count - 1).into()),
            _ if self.random.percent(50) => self.alu_by(URem, any, count.into()),
            _ => self.alu_by(UMin, any, (count - 1).into()),
        }
    }

    /// A small number that tells invocations, or work groups, apart.
    pub(super) fn identity(&mut self, divergence: TermDivergence) -> Term {
        if let Some(plan) = self.plan.filter(|_| divergence == TermDivergence::Varying) {
            return if self.random.percent(50) { self.input_in_chain(plan) } else { self.number_in_chain(plan) };
        }
        let (axis, component) =
            (self.random.pick(&[Axis::X, Axis::X, Axis::X, Axis::Y, Axis::Z]), self.random.below(4) as u8);
        match (self.module.stage, divergence, self.random.below(8)) {
            (Stage::Compute, TermDivergence::Varying, 0) => self.builtin(Builtin::LaneId, divergence),
            (Stage::Compute, TermDivergence::Varying, 1) => self.builtin(Builtin::LocalId(axis), divergence),
            (Stage::Fragment, TermDivergence::Varying, 0 | 1) => {
                let at = self.random.pick(&[SamplePoint::Center, SamplePoint::Centroid]);
                let how = Interpolation { linear: self.random.percent(30), at };
                let weights =
                    [Builtin::BarycentricI(how), Builtin::BarycentricJ(how)].map(|it| self.builtin(it, divergence));
                let position =
                    self.emit(Op::Interpolate(IoSlot::Location(0).channel(component % 2)), Type::F32, &weights);
                let whole = self.alu(FRound, &[position]);
                self.convert(FToS, Type::I32, whole)
            }
            (Stage::Fragment, TermDivergence::Varying, 2) => {
                self.source(Op::Input(IoSlot::Location(1).channel(component)), Type::I32, divergence)
            }
            (_, TermDivergence::Varying, _) => self.local_index(),
            (Stage::Compute, TermDivergence::Doubtful, 0 | 1) => self.builtin(Builtin::SubgroupId, divergence),
            (Stage::Compute, _, 2) => self.builtin(Builtin::GroupCount(axis), TermDivergence::Uniform),
            (Stage::Compute, _, 3..) => self.builtin(Builtin::GroupId(axis), TermDivergence::Uniform),
            _ => {
                let operands =
                    [self.emit(Op::PushConstants, Type::CONSTANT_MEMORY, &[]), self.word(4 * u32::from(component))];
                self.emit(Op::Load(Access::default()), Type::I32, &operands)
            }
        }
    }

    /// An integer from outside the program, or from an array.
    pub(super) fn input(&mut self, ty: Type, divergence: TermDivergence) -> Term {
        let word = match self.random.below(24) {
            0..3 => self.identity(divergence),
            12.. if self.plan.is_some() && divergence == TermDivergence::Varying => self.identity(divergence),
            3 => {
                let buffer = self.input_buffer();
                self.emit(Op::BufferSize, Type::I32, &[buffer])
            }
            4 => {
                let (start, len) = (self.random.pick(&[0, 4]), self.random.pick(&[3, 8, 20]));
                let table = self.emit(Op::Table { start, len }, Type::ARRAY, &[]);
                let (element, index) = self.element_of(len, divergence);
                self.emit(Op::LoadElement(element), Type::I32, &[table, index])
            }
            5..9 if divergence == TermDivergence::Varying && !self.scope.arrays.is_empty() => self.load_element(),
            9 if divergence == TermDivergence::Varying && self.module.stage == Stage::Fragment => {
                let is_helper = self.source(Op::IsHelper, Type::BOOL, divergence);
                self.as_word(is_helper)
            }
            10 | 11 if self.has_parameters() => return self.number_parameter(ty),
            _ => return self.load_input(ty, divergence),
        };
        if ty == Type::I32 { word } else { self.convert(ZExt, ty, word) }
    }

    pub(super) fn load_input(&mut self, ty: Type, divergence: TermDivergence) -> Term {
        let (mut base, size) = match self.random.percent(15) {
            true => (self.emit(Op::PushConstants, Type::CONSTANT_MEMORY, &[]), PUSH_CONSTANT_BYTES),
            false => (self.input_base(), self.random.pick(&[32, 1024, INPUT_BYTES])),
        };
        let zero = self.word(0);
        let (mut offset, mut access) = self.place_in(Area(base, zero, 0, size), ty, divergence);
        if base.ty == Type::I64 && self.random.percent(50) {
            let distance = self.convert(ZExt, Type::I64, offset);
            (base, offset) = (self.alu(IAdd, &[base, distance]), zero);
        }
        access.flags = self.input_flags();
        self.emit(Op::Load(access), ty, &[base, offset])
    }
}
