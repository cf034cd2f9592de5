//! Loads and stores: constant offsets, and finding the store or the load that a load repeats.

use super::Builder;
use crate::{Access, Alu, ArrayAccess, Domain, Op, Type, Value};

/// How many stores to other places a load looks past.
const STORES_SEARCHED: usize = 24;

/// How deep in an offset's expression constants are looked for.
const OFFSET_DEPTH: u8 = 5;

/// What an earlier store means for a load.
enum Overlap {
    None,
    Same,
    Unknown,
}

impl Builder {
    /// Reads a number at `offset` plus the access's own offset from `base`.
    pub fn load(&mut self, ty: Type, base: Value, offset: Value, access: Access) -> Value {
        self.instruction(Op::Load(access), ty, &[base, offset])
    }

    /// Writes a number.
    pub fn store(&mut self, base: Value, offset: Value, access: Access, value: Value) {
        self.instruction(Op::Store(access), Type::VOID, &[base, offset, value]);
    }

    pub(super) fn access(&mut self, mut op: Op, ty: Type, given: &[Value]) -> Value {
        let mut buffer = [Value::NONE; 4];
        let operands = &mut buffer[..given.len()];
        operands.copy_from_slice(given);
        if let Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) = &mut op {
            operands[1] = match self.func.constant(operands[1]).map(|bits| access.offset.checked_add(bits as u32)) {
                Some(Some(sum)) if sum == access.offset => operands[1],
                Some(Some(sum)) => {
                    access.offset = sum;
                    self.i32(0)
                }
                _ => self.with_constant_last(operands[1]),
            };
        }
        match op.depends_on(self.func.ty(operands[0])) {
            Some(domain) if !op.has_side_effects() => self.load_past_stores(op, ty, operands, domain),
            _ => self.emit(op, ty, operands),
        }
    }

    /// The same offset as a sum whose last term holds the constants, so that neighbouring accesses share the rest.
    fn with_constant_last(&mut self, offset: Value) -> Value {
        if self
            .func
            .matches::<2>(offset, Alu::IAdd)
            .is_some_and(|[rest, _]| self.constant_part(rest, OFFSET_DEPTH) == 0)
            && self.func.constant(self.func.operand(offset, 1)).is_some()
        {
            return offset;
        }
        match self.constant_part(offset, OFFSET_DEPTH) {
            0 => offset,
            constant => {
                let operands = [self.variable_part(offset, OFFSET_DEPTH), self.i32(constant)];
                self.alu(Alu::IAdd, &operands)
            }
        }
    }

    /// A sum's or a multiple's operation and operands.
    #[inline(always)]
    fn linear_terms(&self, value: Value, depth: u8) -> Option<(Alu, Value, Value)> {
        let (Op::Alu(alu @ (Alu::IAdd | Alu::Shl | Alu::IMul)), 1..) = (self.func.op(value), depth) else {
            return None;
        };
        let [left, right] = self.func.matches(value, alu)?;
        (alu == Alu::IAdd || self.func.constant(right).is_some()).then_some((alu, left, right))
    }

    fn constant_part(&self, value: Value, depth: u8) -> u32 {
        let Some((alu, left, right)) = self.linear_terms(value, depth) else {
            return self.func.constant(value).unwrap_or(0) as u32;
        };
        let (left, constant) = (self.constant_part(left, depth - 1), self.func.constant(right).map(|bits| bits as u32));
        match (alu, constant) {
            (_, None) => left.wrapping_add(self.constant_part(right, depth - 1)),
            (Alu::IAdd, Some(term)) => left.wrapping_add(term),
            (Alu::Shl, Some(count)) => left.wrapping_shl(count),
            (_, Some(factor)) => left.wrapping_mul(factor),
        }
    }

    fn variable_part(&mut self, value: Value, depth: u8) -> Value {
        match self.linear_terms(value, depth) {
            _ if self.constant_part(value, depth) == 0 => value,
            Some((alu, left, right)) => {
                let left = self.variable_part(left, depth - 1);
                let right = if alu == Alu::IAdd { self.variable_part(right, depth - 1) } else { right };
                self.alu(alu, &[left, right])
            }
            None => self.i32(0),
        }
    }

    pub(super) fn element_access(&mut self, mut op: Op, ty: Type, given: &[Value]) -> Value {
        let mut buffer = [Value::NONE; 3];
        let operands = &mut buffer[..given.len()];
        operands.copy_from_slice(given);
        if let (Op::LoadElement(element) | Op::StoreElement(element), Some(index)) =
            (&mut op, self.index_of(operands[1]))
        {
            *element =
                ArrayAccess { first: element.first.saturating_add(index.saturating_mul(element.stride)), stride: 0 };
            operands[1] = self.i32(0);
        }
        match (op, self.func.op(operands[0])) {
            (Op::LoadElement(_), Op::Table { .. }) => self.numbered(op, ty, operands, None, super::UNSPECULATABLE),
            (Op::LoadElement(_), _) => self.load_past_stores(op, ty, operands, Domain::Arrays),
            (_, Op::Table { .. }) => self.wrong_types(op, ty, &[]),
            _ => self.emit(op, ty, operands),
        }
    }

    fn index_of(&self, index: Value) -> Option<u32> {
        if self.func.op(index) == Op::Undef { Some(0) } else { self.func.constant(index).map(|bits| bits as u32) }
    }

    /// Takes the value from the store that wrote it, or an equal load from before the stores that did not.
    fn load_past_stores(&mut self, load: Op, ty: Type, operands: &[Value], domain: Domain) -> Value {
        let mut state = self.states[domain as usize];
        for _ in 0..STORES_SEARCHED {
            match self.overlap(load, ty, operands, state) {
                Overlap::Same => return self.convert(Alu::Bitcast, ty, self.func.operand(state, 2)),
                Overlap::None => state = self.func.hidden_operand(state).unwrap_or_default(),
                Overlap::Unknown => break,
            }
            let earlier = self.numbering.find(&self.func, load, ty, operands, Some(state)).value;
            if earlier != Value::NONE && self.scopes.is_visible(earlier) {
                return earlier;
            }
        }
        self.emit(load, ty, operands)
    }

    fn overlap(&self, load: Op, ty: Type, operands: &[Value], store: Value) -> Overlap {
        let stored = self.func.operands(store);
        let [(read, read_size), (written, written_size)] = match (load, self.func.op(store)) {
            (Op::LoadElement(_), Op::StoreElement(_)) if stored[0] != operands[0] => return Overlap::None,
            (Op::LoadElement(read), Op::StoreElement(written)) if read.stride == written.stride => {
                [(read.first, 1), (written.first, 1)]
            }
            (Op::Load(read), Op::Store(written)) if read.flags == written.flags => {
                [(read.offset, ty.bits() / 8), (written.offset, self.func.ty(stored[2]).bits() / 8)]
            }
            _ => return Overlap::Unknown,
        };
        if stored[..2] != operands[..2] {
            Overlap::Unknown
        } else if (read, read_size) == (written, written_size) {
            Overlap::Same
        } else if read.saturating_add(read_size) <= written || written.saturating_add(written_size) <= read {
            Overlap::None
        } else {
            Overlap::Unknown
        }
    }
}
