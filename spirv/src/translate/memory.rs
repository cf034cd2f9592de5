//! Loads and stores, scalar by scalar, behind each kind of pointer.

use super::context::Translator;
use super::descriptor::Descriptor;
use super::packing::{from_words, to_words};
use super::pointer::{Displacement, Pointer, PointerBase};
use super::{handles, interface, vertices};
use crate::error::{Result, internal, invalid, require, unsupported};
use crate::ids::{Id, Span};
use crate::types::{Contents, Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::expand::Waterfall;
use gcnc_ir::types::{Qualifiers, TypeKind};
use gcnc_ir::{Access, AccessFlags, Alu, ArrayAccess, Builder, Op, Type, Value, Variable};
use spirv::MemoryAccess;

/// The operands of the accesses through one pointer. [`Self::close`] ends its use.
pub(super) struct AccessOperands {
    pub base: Value,
    pub offset: Value,
    waterfall: Option<Waterfall>,
}

impl AccessOperands {
    #[inline]
    pub fn access(&self, b: &Builder, part: &Subobject) -> Access {
        let has = |qualifier| part.qualifiers.intersects(qualifier);
        let mut flags = AccessFlags::empty();
        flags.set(AccessFlags::VOLATILE, has(Qualifiers::VOLATILE));
        if b.ty(self.base) != Type::SHARED {
            flags.set(AccessFlags::COHERENT, has(Qualifiers::COHERENT | Qualifiers::VOLATILE));
        }
        // An address may well lead to memory that another one writes.
        if flags.is_empty() && matches!(b.ty(self.base), Type::BUFFER | Type::CONSTANT_MEMORY) {
            flags.set(AccessFlags::READ_ONLY, has(Qualifiers::NON_WRITABLE) && !has(Qualifiers::ALIASED));
            flags
                .set(AccessFlags::RESTRICT, flags.is_empty() && has(Qualifiers::RESTRICT) && !has(Qualifiers::ALIASED));
        }
        Access { offset: part.offset, flags }
    }

    #[inline]
    pub fn close(self, b: &mut Builder, results: &mut [Value]) {
        if let Some(waterfall) = self.waterfall {
            waterfall.end(b, results);
        }
    }
}

/// What the memory operands at `index` say, and the index after them.
#[inline]
fn memory_operands(inst: RawInst, index: usize) -> (Qualifiers, usize) {
    let Some(&bits) = inst.operands.get(index) else { return (Qualifiers::empty(), index) };
    let (mask, mut qualifiers) = (MemoryAccess::from_bits_retain(bits), Qualifiers::empty());
    let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    qualifiers.set(Qualifiers::VOLATILE, mask.contains(MemoryAccess::VOLATILE));
    qualifiers.set(Qualifiers::COHERENT, mask.intersects(scoped));
    (qualifiers, index + 1 + (mask & (scoped | MemoryAccess::ALIGNED)).bits().count_ones() as usize)
}

pub(super) fn load(t: &mut Translator, inst: RawInst) -> Result<()> {
    let mut pointer = t.pointer(inst.id(2)?)?;
    pointer.part.qualifiers |= memory_operands(inst, 3).0;
    let PointerBase::Descriptors(main, sampler) = pointer.base else {
        let span = read(t, &pointer)?;
        return t.define_typed(inst, span, pointer.part.ty);
    };
    let ty = t.result_type(inst)?;
    require!(ty == pointer.part.ty, "the result type is not the one pointed to");
    require!(!matches!(t.types.kind(ty), TypeKind::RuntimeArray(_)), "a runtime array cannot be loaded");
    if !t.types.shape(ty).contents.contains(Contents::HANDLE) {
        unsupported!("loading a whole array of buffers");
    }
    t.define_descriptor(inst.id(1)?, Descriptor::bound(main, sampler, pointer.part.qualifiers), ty)
}

pub(super) fn store(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (mut pointer, value) = (t.pointer(inst.id(0)?)?, t.value(inst.id(1)?)?);
    pointer.part.qualifiers |= memory_operands(inst, 2).0;
    if t.options.names {
        t.name(inst.id(0)?, value.0);
    }
    write(t, &pointer, value)
}

pub(super) fn store_id(t: &mut Translator, pointer: Id, value: Id) -> Result<()> {
    let (pointer, value) = (t.pointer(pointer)?, t.value(value)?);
    write(t, &pointer, value)
}

pub(super) fn copy_memory(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (mut target, mut source) = (t.pointer(inst.id(0)?)?, t.pointer(inst.id(1)?)?);
    let (first, next) = memory_operands(inst, 2);
    target.part.qualifiers |= first;
    source.part.qualifiers |= if next < inst.operands.len() { memory_operands(inst, next).0 } else { first };
    let span = match source.base {
        PointerBase::Descriptors(main, sampler)
            if t.types.shape(source.part.ty).contents.contains(Contents::HANDLE) =>
        {
            handles::descriptor_to_scalars(t, Descriptor::bound(main, sampler, source.part.qualifiers), source.part.ty)?
        }
        _ => read(t, &source)?,
    };
    write(t, &target, (span, source.part.ty))
}

pub(super) fn array_length(t: &mut Translator, inst: RawInst) -> Result<()> {
    let pointer = t.pointer(inst.id(2)?)?;
    let Some(array) = t.types.member(TypeLayout::Explicit, pointer.part, inst.word(3)? as usize)? else {
        invalid!("{} does not point to a struct", inst.id(2)?)
    };
    let stride = t.types.elements(TypeLayout::Explicit, array)?.stride;
    let address = open(t, &pointer)?;
    let mut size = [t.b.instruction(Op::BufferSize, Type::I32, &[address.base])];
    address.close(t.b, &mut size);
    // A buffer may end before its array starts.
    let end = t.b.with_i32(Alu::UMax, size[0], array.offset);
    let bytes = t.b.with_i32(Alu::ISub, end, array.offset);
    let length = t.b.with_i32(Alu::UDiv, bytes, stride);
    let length = t.b.zext(t.result_type(inst)?, length);
    t.define_from(inst, &[length])
}

/// The operands for accesses through a pointer into memory. If lanes may name different buffers, this opens a loop.
#[inline]
pub(super) fn open(t: &mut Translator, pointer: &Pointer) -> Result<AccessOperands> {
    let mut waterfall = None;
    let base = match pointer.base {
        PointerBase::Memory(base, _) => base,
        PointerBase::Buffer(mut binding) => {
            if binding.diverges(t.b) {
                waterfall = Some(Waterfall::begin(t.b, std::slice::from_mut(&mut binding.index), false));
            }
            handles::handle(t, binding)
        }
        PointerBase::ChosenBuffer(handle, key) if t.b.as_constant(key).is_some() => handle,
        PointerBase::ChosenBuffer(handle, key) => {
            waterfall = Some(Waterfall::begin(t.b, &mut [key], false));
            t.b.read_first(handle)
        }
        _ => invalid!("the pointer does not point into a buffer or shared memory"),
    };
    Ok(AccessOperands { base, offset: pointer.index(t.b).0, waterfall })
}

/// Each offset that a pointer into variables or inputs may have, and the condition under which it has it.
pub(super) fn alternatives(t: &mut Translator, pointer: &Pointer) -> Result<Vec<(u32, Value)>> {
    let (mut alternatives, mut displacement) = (vec![(pointer.part.offset, t.b.bool(true))], pointer.displacement);
    while let Displacement::Chosen(choice) = displacement {
        let choice = t.store.choices[choice];
        t.spend(alternatives.len().saturating_mul(choice.count as usize))?;
        let inner = std::mem::take(&mut alternatives);
        for position in 0..choice.count {
            let is_meant = t.b.with_number(Alu::IEq, choice.index, position.into());
            let place = |&(offset, holds): &(u32, Value)| (offset + position * choice.stride, t.b.and(holds, is_meant));
            alternatives.extend(inner.iter().map(place));
        }
        displacement = choice.outer;
    }
    Ok(alternatives)
}

/// Reads variables or inputs: `read` gets each offset that the pointer may have, and selects choose among them.
#[inline(always)]
pub(super) fn read_chosen(
    t: &mut Translator,
    pointer: &Pointer,
    mut read: impl FnMut(&mut Translator, u32) -> Result<Span>,
) -> Result<Span> {
    if let Displacement::None = pointer.displacement {
        return read(t, pointer.part.offset);
    }
    let mut chosen = None;
    for (offset, is_meant) in alternatives(t, pointer)? {
        let span = read(t, offset)?;
        if let Some(earlier) = chosen.replace(span) {
            t.store.choose(t.b, is_meant, span, earlier, span);
        }
    }
    let Some(chosen) = chosen else { internal!("a pointer can mean no element") };
    Ok(chosen)
}

#[inline(always)]
pub(super) fn read(t: &mut Translator, pointer: &Pointer) -> Result<Span> {
    let ty = pointer.part.ty;
    match pointer.base {
        PointerBase::Variables(first) => {
            read_chosen(t, pointer, |t, offset| read_variables(t, first.offset(offset), ty))
        }
        PointerBase::Inputs(first) => {
            read_chosen(t, pointer, |t, offset| interface::read_inputs(t, first + offset, ty, None))
        }
        PointerBase::Array(array) | PointerBase::Table(array, _) => read_array(t, pointer, array),
        PointerBase::Vertices(place) => vertices::read(t, pointer, place),
        _ => read_memory(t, pointer),
    }
}

fn read_array(t: &mut Translator, pointer: &Pointer, array: Value) -> Result<Span> {
    t.scalarize(TypeLayout::Words, pointer.part)?;
    let (mark, (index, stride)) = (t.store.mark(), pointer.index(t.b));
    for leaf in &t.store.leaves {
        t.store.scalars.push(from_words(t.b, leaf.ty, |b, word| match pointer.base {
            PointerBase::Table(_, start) if stride == 0 => {
                b.i32(t.module.table_words[(start + leaf.offset + word) as usize])
            }
            _ => b.instruction(
                Op::LoadElement(ArrayAccess { first: leaf.offset + word, stride }),
                Type::I32,
                &[array, index],
            ),
        }));
    }
    t.since(mark)
}

fn read_memory(t: &mut Translator, pointer: &Pointer) -> Result<Span> {
    t.scalarize(pointer.base.layout(), pointer.part)?;
    let (address, mark) = (open(t, pointer)?, t.store.mark());
    for leaf in &t.store.leaves {
        let stored = if leaf.ty == Type::BOOL { Type::I32 } else { leaf.ty };
        let number = t.b.load(stored, address.base, address.offset, address.access(t.b, leaf));
        t.store.scalars.push(if leaf.ty == Type::BOOL { t.b.is_nonzero(number) } else { number });
    }
    address.close(t.b, &mut t.store.scalars[mark as usize..]);
    t.since(mark)
}

#[inline(always)]
pub(super) fn write(t: &mut Translator, pointer: &Pointer, (span, ty): (Span, Type)) -> Result<()> {
    require!(ty == pointer.part.ty, "the value does not have the type pointed to");
    match (pointer.base, pointer.displacement) {
        (PointerBase::Variables(first), Displacement::None) => {
            write_variables(t, first.offset(pointer.part.offset), span)
        }
        (PointerBase::Variables(first), _) => {
            for (offset, is_meant) in alternatives(t, pointer)? {
                let old = read_variables(t, first.offset(offset), ty)?;
                t.store.choose(t.b, is_meant, span, old, old);
                write_variables(t, first.offset(offset), old)?;
            }
            Ok(())
        }
        // This is the one write, and the table holds its value already.
        (PointerBase::Table(..), _) => Ok(()),
        (PointerBase::Array(array), _) => write_array(t, pointer, array, span),
        (PointerBase::Vertices(place), _) => vertices::write(t, pointer, place, span),
        _ => write_memory(t, pointer, span),
    }
}

fn write_array(t: &mut Translator, pointer: &Pointer, array: Value, span: Span) -> Result<()> {
    t.scalarize(TypeLayout::Words, pointer.part)?;
    let (index, stride) = pointer.index(t.b);
    for (leaf, &scalar) in t.store.leaves.iter().zip(&t.store.scalars[span.range()]) {
        for (word, first) in to_words(t.b, scalar).into_iter().zip(leaf.offset..) {
            t.b.instruction(Op::StoreElement(ArrayAccess { first, stride }), Type::VOID, &[array, index, word]);
        }
    }
    Ok(())
}

fn write_memory(t: &mut Translator, pointer: &Pointer, span: Span) -> Result<()> {
    t.scalarize(pointer.base.layout(), pointer.part)?;
    let address = open(t, pointer)?;
    for (leaf, &scalar) in t.store.leaves.iter().zip(&t.store.scalars[span.range()]) {
        require!(!leaf.qualifiers.contains(Qualifiers::NON_WRITABLE), "the memory is not writable");
        let number = if leaf.ty == Type::BOOL { t.b.bool_to_number(Type::I32, scalar) } else { scalar };
        t.b.store(address.base, address.offset, address.access(t.b, leaf), number);
    }
    address.close(t.b, &mut []);
    Ok(())
}

#[inline(always)]
pub(super) fn write_variables(t: &mut Translator, first: Variable, span: Span) -> Result<()> {
    for (&scalar, index) in t.store.scalars[span.range()].iter().zip(0..) {
        t.b.write(first.offset(index), scalar);
    }
    t.spend(span.len as usize)
}

#[inline(always)]
pub(super) fn read_variables(t: &mut Translator, first: Variable, ty: Type) -> Result<Span> {
    let (mark, shape) = (t.store.mark(), *t.types.shape(ty));
    if shape.scalar == Type::VOID {
        t.scalarize(TypeLayout::Scalars, Subobject::whole(ty))?;
        let read = |leaf: &Subobject| t.b.read(first.offset(leaf.offset), leaf.ty);
        t.store.scalars.extend(t.store.leaves.iter().map(read));
    } else {
        for index in 0..shape.scalars() {
            let scalar = t.b.read(first.offset(index), shape.scalar);
            t.store.scalars.push(scalar);
        }
    }
    t.since(mark)
}
