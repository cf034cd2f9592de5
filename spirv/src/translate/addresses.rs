//! Variable and physical pointers: a pointer becomes scalars when it is stored, chosen or compared.

use super::Translator;
use super::messages::storage_class;
use super::pointers::{Displacement, Place, Pointer};
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::ids::{Id, Span};
use crate::types::{Layout, Part};
use crate::words::Inst;
use gcnc_ir::types::{AddressSpace, Qualifiers, TypeKind};
use gcnc_ir::{Alu, Type};
use spirv::Op;

/// Set in every stored pointer into shared memory, so that zero is null.
const NOT_NULL: u32 = 1 << 31;

impl Translator<'_> {
    pub(super) fn pointer_from_scalars(&mut self, id: Id, span: Span, ty: Type) -> Result<Pointer> {
        let &TypeKind::Pointer(space, target) = self.types.kind(ty) else { invalid!("{id} is not a pointer") };
        // Which variable or member it came from is not known here, but a physical block has only its own qualifiers.
        let is_block = self.types.decorations(target).qualifiers.contains(Qualifiers::BLOCK);
        let mut part = Part::whole(target);
        if space != AddressSpace::Physical || !is_block {
            part.qualifiers = self.outline.annotations.memory_qualifiers;
        }
        let (place, offset) = match (space, self.scalars(span)) {
            (AddressSpace::Physical, &[address]) => {
                return Ok(Pointer::new(Place::Memory(address, Layout::Explicit), part));
            }
            (AddressSpace::Shared, &[offset]) => {
                let layout =
                    if self.facts.is_shared_explicit == Some(true) { Layout::Explicit } else { Layout::Packed };
                (Place::Memory(self.shared_memory()?, layout), self.b.with_i32(Alu::Xor, offset, NOT_NULL))
            }
            (AddressSpace::Storage, &[handle, key, offset]) => (Place::ChosenBuffer(handle, key), offset),
            _ => invalid!("{id} is not a pointer"),
        };
        Ok(Pointer { place, part, displacement: Displacement::Scaled(offset, 1) })
    }

    pub(super) fn pointer_to_scalars(&mut self, index: u32, ty: Type) -> Result<Span> {
        let pointer = self.tables.pointers[index as usize];
        let mut inner = pointer.part.ty;
        while let &TypeKind::Array(element, _) | &TypeKind::RuntimeArray(element) = self.types.kind(inner) {
            self.spend(1)?;
            inner = element;
        }
        let has_strides = match self.types.kind(inner) {
            TypeKind::Matrix(..) => pointer.place.layout() == Layout::Explicit,
            TypeKind::Vector(..) => pointer.part.component_stride != 0,
            _ => false,
        };
        if has_strides {
            unsupported!("storing or choosing a pointer to a matrix, or to a column of a row-major one");
        }
        self.address_of(pointer, ty)
    }

    /// The scalars that say where a pointer points. They do not say how matrices lie there.
    fn address_of(&mut self, mut pointer: Pointer, ty: Type) -> Result<Span> {
        if let Place::Buffer(binding) = pointer.place {
            // The key holds the resource above 20 bits of index.
            check_limit(binding.resource.index() + 1, 0xFFF, "resources beside variable pointers")?;
            let key = self.b.with_i32(Alu::IAdd, binding.index, (binding.resource.index() as u32 + 1) << 20);
            pointer.place = Place::ChosenBuffer(self.handle_in_each_lane(binding), key);
        }
        let offset = pointer.byte_offset(self.b);
        match (self.types.pointer(ty)?.0, pointer.place) {
            (AddressSpace::Storage, Place::ChosenBuffer(handle, key)) => self.keep(&[handle, key, offset]),
            (AddressSpace::Shared, Place::Memory(..)) => {
                let marked = self.b.with_i32(Alu::Xor, offset, NOT_NULL);
                self.keep(&[marked])
            }
            (AddressSpace::Physical, Place::Memory(base, _)) => {
                let offset = self.b.zext(Type::I64, offset);
                let address = self.b.iadd(base, offset);
                self.keep(&[address])
            }
            (space, _) => unsupported!("storing or choosing a pointer into {} storage", storage_class(space)),
        }
    }

    pub(super) fn compare_pointers(&mut self, inst: Inst) -> Result<()> {
        let (first, second) = (self.pointer(inst.id(2)?)?, self.pointer(inst.id(3)?)?);
        let ty = self.ids.record(inst.id(2)?)?.ty;
        require!(ty == self.ids.record(inst.id(3)?)?.ty, "the pointers have different types");
        let (left, right, space) =
            (self.address_of(first, ty)?, self.address_of(second, ty)?, self.types.pointer(ty)?.0);
        let pairs =
            self.tables.scalars[left.range()].iter().copied().zip(self.tables.scalars[right.range()].iter().copied());
        let mut numbers = pairs.skip(usize::from(space == AddressSpace::Storage));
        let result = if inst.op == Op::PtrDiff {
            let Some((left, right)) = numbers.next_back() else { invalid!("the pointers have no offsets") };
            let stride = self.pointer_stride(ty, &first);
            let bytes = self.b.isub(left, right);
            let elements = self.b.with_number(Alu::SDiv, bytes, stride.into());
            self.b.sext(self.result_type(inst)?, elements)
        } else {
            let same = numbers.fold(self.b.bool(true), |all, (left, right)| {
                let same = self.b.ieq(left, right);
                self.b.and(all, same)
            });
            if inst.op == Op::PtrEqual { same } else { self.b.not(same) }
        };
        self.define_from(inst, &[result])
    }
}
