//! Variable and physical pointers: a pointer becomes scalars when it is stored, chosen or compared.

use super::context::Translator;
use super::handles;
use super::opcodes::storage_class;
use super::pointer::{Displacement, Pointer, PointerBase};
use crate::error::{Result, check_limit, invalid, unsupported};
use crate::ids::{Id, PointerId, Span};
use crate::types::{Subobject, TypeLayout};
use gcnc_ir::Op;
use gcnc_ir::types::{AddressSpace, Qualifiers, TypeKind};
use gcnc_ir::{Alu, Type, Value};

/// Set in every stored pointer into shared memory, so that zero is null.
const NOT_NULL: u32 = 1 << 31;

/// A buffer's key holds one more than the resource's number, above this many bits of index.
const KEY_INDEX_BITS: u32 = 20;
const MAX_KEYED_RESOURCES: usize = (u32::MAX >> KEY_INDEX_BITS) as usize;

pub(super) fn shared_memory(t: &mut Translator) -> Result<Value> {
    t.require_stage(Op::Shared)?;
    Ok(t.b.instruction(Op::Shared, Type::SHARED, &[]))
}

pub(super) fn pointer_from_scalars(t: &mut Translator, id: Id, span: Span, ty: Type) -> Result<Pointer> {
    let &TypeKind::Pointer(space, target) = t.types.kind(ty) else { invalid!("{id} is not a pointer") };
    // Which variable or member it came from is not known here, but a physical block has only its own qualifiers.
    let is_block = t.types.decorations(target).qualifiers.contains(Qualifiers::BLOCK);
    let mut part = Subobject::whole(target);
    if space != AddressSpace::Physical || !is_block {
        part.qualifiers = t.directory.annotations.memory_qualifiers;
    }
    let (base, offset) = match (space, t.store.get(span)) {
        (AddressSpace::Physical, &[address]) => {
            return Ok(Pointer::new(PointerBase::Memory(address, TypeLayout::Explicit), part));
        }
        (AddressSpace::Shared, &[offset]) => {
            let layout = t.shared.layout();
            (PointerBase::Memory(shared_memory(t)?, layout), t.b.with_i32(Alu::Xor, offset, NOT_NULL))
        }
        (AddressSpace::Storage, &[handle, key, offset]) => (PointerBase::ChosenBuffer(handle, key), offset),
        _ => invalid!("{id} is not a pointer"),
    };
    Ok(Pointer { base, part, displacement: Displacement::Scaled(offset, 1) })
}

pub(super) fn pointer_to_scalars(t: &mut Translator, index: PointerId, ty: Type) -> Result<Span> {
    let pointer = t.store.pointers[index];
    let mut inner = pointer.part.ty;
    while let &TypeKind::Array(element, _) | &TypeKind::RuntimeArray(element) = t.types.kind(inner) {
        t.spend(1)?;
        inner = element;
    }
    let has_strides = match t.types.kind(inner) {
        TypeKind::Matrix(..) => pointer.base.layout() == TypeLayout::Explicit,
        TypeKind::Vector(..) => pointer.part.component_stride != 0,
        _ => false,
    };
    if has_strides {
        unsupported!("storing or choosing a pointer to a matrix, or to a column of a row-major one");
    }
    address_of(t, pointer, ty)
}

/// The scalars that say where a pointer points. They do not say how matrices lie there.
pub(super) fn address_of(t: &mut Translator, mut pointer: Pointer, ty: Type) -> Result<Span> {
    if let PointerBase::Buffer(binding) = pointer.base {
        check_limit(binding.resource.index() + 1, MAX_KEYED_RESOURCES, "resources beside variable pointers")?;
        let key = t.b.with_i32(Alu::IAdd, binding.index, (binding.resource.index() as u32 + 1) << KEY_INDEX_BITS);
        pointer.base = PointerBase::ChosenBuffer(handles::handle_in_each_lane(t, binding), key);
    }
    let offset = pointer.byte_offset(t.b);
    match (t.types.pointer(ty)?.0, pointer.base) {
        (AddressSpace::Storage, PointerBase::ChosenBuffer(handle, key)) => t.keep(&[handle, key, offset]),
        (AddressSpace::Shared, PointerBase::Memory(..)) => {
            let marked = t.b.with_i32(Alu::Xor, offset, NOT_NULL);
            t.keep(&[marked])
        }
        (AddressSpace::Physical, PointerBase::Memory(base, _)) => {
            let offset = t.b.zext(Type::I64, offset);
            let address = t.b.iadd(base, offset);
            t.keep(&[address])
        }
        (space, _) => unsupported!("storing or choosing a pointer into {} storage", storage_class(space)),
    }
}
