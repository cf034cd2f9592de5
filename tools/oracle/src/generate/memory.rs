//! Loads, stores and atomics on buffers and shared memory.

use super::{Generator, MemoryPlan, Statement, Term, TermDivergence};
use crate::Random;
use crate::world::{ADDRESSED, BINDINGS, OWN_BYTES, PUSH_CONSTANT_BYTES};
use gcnc_ir::Alu::*;
use gcnc_ir::{Access, AccessFlags, AtomicOp, Barrier, Module, Op, Stage, Type};

/// The bindings of the buffer in which each invocation has a part, and of the one with the counters.
const OWN: usize = 3;
const COUNTERS: usize = 4;

/// Shared memory holds counters, then a cell for each invocation that others read, then one that is its own.
const COUNTER_BYTES: u32 = 32;
const CELL_BYTES: u32 = 16;

/// The atomic operations whose order does not show, then the others.
const ATOMICS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, Sub, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange]
};

impl MemoryPlan {
    pub fn choose(random: &mut Random, module: &mut Module) -> Self {
        let sharers = if random.percent(50) { module.workgroup_size.iter().product() } else { 0 };
        module.shared_bytes = if sharers > 0 { COUNTER_BYTES + 2 * sharers * CELL_BYTES } else { 0 };
        let counters = [(); 4].map(|()| (random.pick(&ATOMICS[..9]), random.pick(&[Type::I32, Type::I32, Type::I64])));
        Self { sharers, counters, has_buffer_counters: sharers == 0 || random.percent(25) }
    }
}

/// A range of memory: its base, an offset, a further constant offset, and its size.
#[derive(Clone, Copy)]
pub(super) struct Area(pub Term, pub Term, pub u32, pub u32);

impl Generator<'_> {
    /// A buffer's handle, or its address.
    pub(super) fn base(&mut self, binding: usize) -> Term {
        let place = ADDRESSED.iter().position(|&buffer| buffer == BINDINGS[binding].first);
        let Some(place) = place.filter(|_| self.random.percent(self.mix.addresses)) else {
            return self.handle(binding);
        };
        if let Some(address) = self.address_parameter(place) {
            return address;
        }
        let operands = [
            self.emit(Op::PushConstants, Type::CONSTANT_MEMORY, &[]),
            self.word(PUSH_CONSTANT_BYTES + 8 * place as u32),
        ];
        self.emit(Op::Load(Access::default()), Type::I64, &operands)
    }

    /// Any place for a `ty`.
    pub(super) fn place_in(
        &mut self,
        Area(_, mut offset, mut constant, size): Area,
        ty: Type,
        divergence: TermDivergence,
    ) -> (Term, Access) {
        let bytes = ty.bits() / 8;
        let mut places = size / bytes;
        if places > 1
            && self.random.percent(if size > OWN_BYTES && divergence == TermDivergence::Varying { 85 } else { 30 })
        {
            let count = (places / 2).min(128);
            let index = self.index_below(count, divergence);
            let scaled = self.alu_by(IMul, index, bytes.into());
            offset = self.alu(IAdd, &[offset, scaled]);
            places -= count - 1;
        }
        constant += self.random.below(places) * bytes;
        match self.random.below(10) {
            0..4 => (self.alu_by(IAdd, offset, constant.into()), Access::default()),
            // Only the sum is in range.
            4 => {
                let below = self.alu_by(ISub, offset, 64);
                (self.alu_by(IAdd, below, (constant + 64).into()), Access::default())
            }
            _ => (offset, Access { offset: constant, flags: AccessFlags::empty() }),
        }
    }

    fn own_buffer_area(&mut self) -> Area {
        let index = self.global_index();
        Area(self.base(OWN), self.alu_by(IMul, index, OWN_BYTES.into()), 0, OWN_BYTES)
    }

    fn shared_cell(&mut self, index: Term, is_private: bool) -> Area {
        let start = COUNTER_BYTES + u32::from(is_private) * self.layout.sharers * CELL_BYTES;
        Area(self.emit(Op::Shared, Type::SHARED, &[]), self.alu_by(IMul, index, CELL_BYTES.into()), start, CELL_BYTES)
    }

    /// Memory that no other invocation touches. The end of the buffer's part is kept for the checksum.
    fn own_area(&mut self) -> Area {
        if self.layout.sharers > 0 && self.random.percent(40) {
            let index = self.local_index();
            return self.shared_cell(index, true);
        }
        let Area(base, offset, ..) = self.own_buffer_area();
        Area(base, offset, 0, self.random.pick(&[16, OWN_BYTES - 16]))
    }

    fn fill(&mut self, Area(base, offset, start, size): Area, ty: Type) {
        for position in (start..start + size).step_by(ty.bits() as usize / 8) {
            let value = self.storable(ty, 0);
            self.emit(Op::Store(Access { offset: position, ..Access::default() }), Type::VOID, &[base, offset, value]);
        }
    }

    /// A value whose every bit is certain.
    pub(super) fn storable(&mut self, ty: Type, depth: u32) -> Term {
        let divergence = self.divergence();
        let term = self.expression(ty, divergence, depth);
        if !ty.is_float() {
            return term;
        }
        let bits = self.float_bits(term);
        self.convert(Bitcast, ty, bits)
    }

    fn barrier(&mut self) {
        let orders_buffers = self.layout.has_buffer_counters || self.random.percent(25);
        let device = if orders_buffers { Barrier::DEVICE } else { Barrier::empty() };
        self.emit(Op::Barrier(Barrier::EXECUTION | Barrier::SHARED | device), Type::VOID, &[]);
    }

    /// Gives shared memory its first contents.
    pub(super) fn prepare_shared_memory(&mut self) {
        if self.scope.is_entry && self.layout.sharers > 0 {
            let (index, zero) = (self.local_index(), self.word(0));
            let (cell, is_first) = (self.shared_cell(index, true), self.alu_by(IEq, index, 0));
            self.fill(cell, Type::I32);
            self.when(is_first, |this| this.fill(Area(cell.0, zero, 0, COUNTER_BYTES), Type::I64));
            self.barrier();
        }
    }

    pub(super) fn store_results(&mut self, checksum: Term) {
        let Area(base, offset, ..) = self.own_buffer_area();
        let at = |offset| Access { offset, ..Access::default() };
        self.emit(Op::Store(at(OWN_BYTES - 16)), Type::VOID, &[base, offset, checksum]);
        if self.layout.sharers > 0 {
            self.barrier();
            let (shared, index) = (self.emit(Op::Shared, Type::SHARED, &[]), self.local_index());
            let position = self.alu_by(Shl, index, 3);
            let position = self.alu_by(And, position, (COUNTER_BYTES - 1).into());
            let counter = self.emit(Op::Load(at(0)), Type::I64, &[shared, position]);
            self.emit(Op::Store(at(OWN_BYTES - 8)), Type::VOID, &[base, offset, counter]);
        }
    }

    /// A statement that reads or writes memory.
    pub(super) fn access(&mut self) {
        if !self.writes_memory() {
            return if self.scope.arrays.is_empty() { self.define_any() } else { self.store_element() };
        }
        // What a helper invocation reads back is not defined.
        let reads_back = u32::from(self.module.stage == Stage::Compute);
        let choices: [(u32, Statement<Self>); _] = [
            (5, Self::store_own),
            (4 * reads_back, Self::load_own),
            (2 * reads_back, Self::change_own),
            // A stage before the rasteriser may run more than once.
            (self.plan.is_none().into(), Self::count_up),
            (self.mix.images / 2, |this| this.access_image(&ATOMICS)),
            (1, Self::copy_vector),
            (2, Self::use_typed_array),
            (5 * u32::from(!self.scope.arrays.is_empty()), Self::store_element),
            (6 * u32::from(self.layout.sharers > 0 && self.is_converged()), Self::exchange),
        ];
        self.random.weighted(&choices)(self);
    }

    fn own_place(&mut self, ty: Type) -> (Term, Term, Access) {
        let (area, divergence) = (self.own_area(), self.divergence());
        let (offset, mut access) = self.place_in(area, ty, divergence);
        let strict = AccessFlags::COHERENT | AccessFlags::VOLATILE;
        access.flags = self.random.weighted(&[(12, AccessFlags::empty()), (1, AccessFlags::COHERENT), (1, strict)]);
        (area.0, offset, access)
    }

    fn store_own(&mut self) {
        let ty = self.ty_where(Type::is_number, Type::I32);
        let (value, (base, offset, access)) = (self.storable(ty, 2), self.own_place(ty));
        self.emit(Op::Store(access), Type::VOID, &[base, offset, value]);
    }

    pub(super) fn define_varying(&mut self, op: Op, ty: Type, operands: &[Term]) {
        let term = self.emit(op, ty, operands);
        self.scope.values.push(Term { divergence: TermDivergence::Varying, ..term });
    }

    fn load_own(&mut self) {
        let ty = self.ty_where(Type::is_int, Type::I32);
        let (base, offset, access) = self.own_place(ty);
        self.define_varying(Op::Load(access), ty, &[base, offset]);
    }

    fn change_own(&mut self) {
        let (op, ty) = (self.random.pick(&ATOMICS), self.ty_where(|ty| ty.is_int() && ty.bits() >= 32, Type::I32));
        let (base, offset, access) = self.own_place(ty);
        let mut operands = vec![base, offset, self.any_expression(ty)];
        if op == AtomicOp::CompareExchange {
            let choice =
                [self.any_expression(Type::BOOL), self.emit(Op::Load(access), ty, &[base, offset]), operands[2]];
            operands.push(self.alu(Select, &choice));
        }
        self.define_varying(Op::Atomic(op, access), ty, &operands);
    }

    fn count_up(&mut self) {
        let counter = self.random.below(4);
        let (op, ty) = self.layout.counters[counter as usize];
        let is_shared = !self.layout.has_buffer_counters || self.layout.sharers > 0 && self.random.percent(40);
        let base = if is_shared { self.emit(Op::Shared, Type::SHARED, &[]) } else { self.base(COUNTERS) };
        let operands = [base, self.word(8 * counter), self.any_expression(ty)];
        self.emit(Op::Atomic(op, Access::default()), ty, &operands);
    }

    /// Neighbouring loads and stores, which a compiler may join.
    fn copy_vector(&mut self) {
        let (ty, divergence) = (self.ty_where(Type::is_int, Type::I32), self.divergence());
        let (bytes, count) = (ty.bits() / 8, self.random.pick(&[2, 3, 4, 4, 8, 16]));
        let (base, index) = (self.input_base(), self.index_below(32, divergence));
        let (stride, first) = (self.random.pick(&[bytes, 16]), self.random.below(8) * bytes);
        let offset = self.alu_by(IMul, index, stride.into());
        let Area(target, target_offset, start, size) = self.own_area();
        let skipped = self.random.below(2);
        let loaded: Vec<Term> = (0..count)
            .map(|position| {
                let access = Access { offset: first + position * bytes, flags: AccessFlags::READ_ONLY };
                self.emit(Op::Load(access), ty, &[base, offset])
            })
            .collect();
        for (position, value) in (skipped..).zip(loaded.into_iter().rev()) {
            if position < size / bytes && self.random.percent(85) {
                let access = Access { offset: start + position * bytes, ..Access::default() };
                self.emit(Op::Store(access), Type::VOID, &[target, target_offset, value]);
            } else {
                self.scope.values.push(value);
            }
        }
    }

    /// Each invocation writes a cell, and reads another's.
    fn exchange(&mut self) {
        let (own, ty) = (self.local_index(), self.ty_where(|ty| ty.bits() >= 32, Type::I32));
        let cell = self.shared_cell(own, false);
        self.fill(cell, ty);
        self.barrier();
        let (other, ty) =
            (self.index_below(self.layout.sharers, TermDivergence::Varying), self.ty_where(Type::is_int, Type::I32));
        let other = if self.random.percent(25) {
            self.index_below(self.layout.sharers, TermDivergence::Uniform)
        } else {
            other
        };
        let cell = self.shared_cell(other, false);
        for _ in 0..=self.random.below(3) {
            let (offset, access) = self.place_in(cell, ty, TermDivergence::Uniform);
            self.define_varying(Op::Load(access), ty, &[cell.0, offset]);
        }
        self.barrier();
    }
}
