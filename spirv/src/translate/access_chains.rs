//! Moves and compares pointers.

use super::budget::RECORD_STEPS;
use super::context::Translator;
use super::pointer::{Choice, Displacement, Pointer, PointerBase, VertexIo};
use super::{addresses, vertices};
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Id, Marks};
use crate::types::{Elements, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::types::{AddressSpace, Qualifiers, TypeKind};
use gcnc_ir::{Alu, Type, Value, fold};
use spirv::Op;

/// Constant byte offsets up to this stay apart from the computed part of an address.
const MAX_CONSTANT_OFFSET: i64 = 1 << 30;

fn greatest_common_divisor(mut x: u32, mut y: u32) -> u32 {
    while y != 0 {
        (x, y) = (y, x % y);
    }
    x
}

pub(super) fn access_chain(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (base, ty) = (inst.id(2)?, t.result_type(inst)?);
    let mut pointer = t.pointer(base)?;
    let (base_type, mut first) = (t.ids.record(base)?.ty, 3);
    if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
        step_sideways(t, &mut pointer, base_type, inst.id(first)?)?;
        first += 1;
    }
    for index in inst.ids(first) {
        step_in(t, &mut pointer, index)?;
    }
    let expected = (t.types.pointer(base_type)?.0, pointer.part.ty);
    require!(t.types.pointer(ty)? == expected, "the result type does not fit the indices");
    t.define_pointer(inst.id(1)?, pointer, ty)
}

#[inline]
fn index(t: &mut Translator, id: Id) -> Result<Value> {
    let index = t.scalar(id)?;
    require!(t.b.ty(index).is_int(), "the index {id} is not an integer");
    Ok(index)
}

/// The distance between the things that a pointer of this type points among.
fn pointer_stride(t: &Translator, ty: Type, pointer: &Pointer) -> u32 {
    let layout = pointer.base.layout();
    let stated = t.types.decorations(ty).stride.filter(|_| layout == TypeLayout::Explicit);
    stated.unwrap_or(t.types.shape(pointer.part.ty).size(layout))
}

/// Takes a pointer as one to an element of an array, and moves it to another.
fn step_sideways(t: &mut Translator, pointer: &mut Pointer, ty: Type, id: Id) -> Result<()> {
    let index = index(t, id)?;
    if t.b.as_constant(index) == Some(0) {
        return Ok(());
    }
    let is_block = t.types.decorations(pointer.part.ty).qualifiers.contains(Qualifiers::BLOCK);
    match &mut pointer.base {
        PointerBase::Buffer(binding) if is_block => {
            let index = t.b.sext(Type::I32, index);
            binding.index = t.b.iadd(binding.index, index);
            return Ok(());
        }
        PointerBase::ChosenBuffer(..) if is_block => unsupported!("moving a variable pointer to another buffer"),
        PointerBase::Memory(base, _) if t.b.ty(*base) == Type::I64 => {}
        // The step may go back, and the computed part of an offset must not be negative.
        PointerBase::Buffer(_) | PointerBase::ChosenBuffer(..) | PointerBase::Memory(..) => {
            pointer.displacement = Displacement::Scaled(pointer.byte_offset(t.b), 1);
            pointer.part.offset = 0;
        }
        _ => invalid!("OpPtrAccessChain needs a pointer into a buffer or shared memory"),
    }
    let stride = pointer_stride(t, ty, pointer);
    displace(t, pointer, index, stride);
    Ok(())
}

#[inline]
fn step_in(t: &mut Translator, pointer: &mut Pointer, id: Id) -> Result<()> {
    let (index, layout) = (index(t, id)?, pointer.base.layout());
    let constant = t.b.as_constant(index).map(|bits| fold::signed(t.b.ty(index), bits));
    // Any index finds out whether this is a struct.
    if let Some(member) = t.types.member(layout, pointer.part, constant.unwrap_or(0) as usize)? {
        require!(constant.is_some(), "the index {id} into a struct is not constant");
        pointer.part = member;
        return Ok(());
    }
    let Elements { first, stride, count } = t.types.elements(layout, pointer.part)?;
    pointer.part = first;
    match (&mut pointer.base, constant) {
        (PointerBase::Descriptors(binding, _), _) => {
            let (outer, index) = (t.b.with_i32(Alu::IMul, binding.index, count), t.b.sext(Type::I32, index));
            binding.index = t.b.iadd(outer, index);
            binding.is_non_uniform |= t.ids.is_marked(id, Marks::NON_UNIFORM);
            enter_buffer(t, pointer);
        }
        (PointerBase::Vertices(VertexIo { vertex: vertex @ None, .. }), _) => {
            *vertex = Some(vertices::vertex_at(t, index, count));
        }
        // Past the end of a variable, any element will do.
        (
            PointerBase::Variables(_)
            | PointerBase::Inputs(_)
            | PointerBase::Vertices(_)
            | PointerBase::Array(_)
            | PointerBase::Table(..),
            Some(index),
        ) => {
            pointer.part = first.moved(index.clamp(0, i64::from(count) - 1) as u32 * stride);
        }
        (PointerBase::Variables(_) | PointerBase::Inputs(_) | PointerBase::Vertices(_), None) => {
            let choice = t.store.choices.push(Choice { index, stride, count, outer: pointer.displacement });
            pointer.displacement = Displacement::Chosen(choice);
            t.spend(RECORD_STEPS)?;
        }
        (_, Some(index)) if (0..MAX_CONSTANT_OFFSET).contains(&index.saturating_mul(stride.into())) => {
            pointer.part = first.moved(index as u32 * stride);
        }
        // The bound tells later passes which elements of a larger variable can be meant.
        (PointerBase::Array(_), None) => {
            let index = t.b.sext(Type::I32, index);
            let bounded = t.b.with_i32(Alu::UMin, index, count.saturating_sub(1));
            displace(t, pointer, bounded, stride);
        }
        _ => displace(t, pointer, index, stride),
    }
    Ok(())
}

/// Turns a pointer to one buffer's descriptor into one to its contents.
pub(super) fn enter_buffer(t: &Translator, pointer: &mut Pointer) {
    if let (PointerBase::Descriptors(binding, _), TypeKind::Struct(_)) = (pointer.base, t.types.kind(pointer.part.ty)) {
        pointer.base = PointerBase::Buffer(binding);
    }
}

/// Adds `index * stride` to a pointer into memory or into a private array.
fn displace(t: &mut Translator, pointer: &mut Pointer, index: Value, stride: u32) {
    let b = &mut *t.b;
    if let PointerBase::Memory(address, _) = &mut pointer.base
        && b.ty(*address) == Type::I64
    {
        let (index, stride) = (b.sext(Type::I64, index), b.constant(Type::I64, stride.into()));
        let distance = b.imul(index, stride);
        *address = b.iadd(*address, distance);
        return;
    }
    let index = b.sext(Type::I32, index);
    let old = if let Displacement::Scaled(index, stride) = pointer.displacement { Some((index, stride)) } else { None };
    // A private array keeps the stride apart, which tells later passes which words can be meant.
    let unit = match pointer.base.layout() {
        TypeLayout::Words => greatest_common_divisor(stride, old.map_or(0, |(_, stride)| stride)).max(1),
        _ => 1,
    };
    let mut sum = b.with_i32(Alu::IMul, index, stride / unit);
    if let Some((old, old_stride)) = old {
        let old = if old_stride == unit { old } else { b.with_i32(Alu::IMul, old, old_stride / unit) };
        sum = b.iadd(old, sum);
    }
    pointer.displacement = Displacement::Scaled(sum, unit);
}

pub(super) fn compare_pointers(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (first, second) = (t.pointer(inst.id(2)?)?, t.pointer(inst.id(3)?)?);
    let ty = t.ids.record(inst.id(2)?)?.ty;
    require!(ty == t.ids.record(inst.id(3)?)?.ty, "the pointers have different types");
    let (left, right, space) =
        (addresses::address_of(t, first, ty)?, addresses::address_of(t, second, ty)?, t.types.pointer(ty)?.0);
    let pairs = t.store.scalars[left.range()].iter().copied().zip(t.store.scalars[right.range()].iter().copied());
    // Handles cannot be compared, and the key stands for them.
    let mut numbers = pairs.skip(usize::from(space == AddressSpace::Storage));
    let result = if inst.op == Op::PtrDiff {
        let Some((left, right)) = numbers.next_back() else { invalid!("the pointers have no offsets") };
        let stride = pointer_stride(t, ty, &first);
        let bytes = t.b.isub(left, right);
        let elements = t.b.with_number(Alu::SDiv, bytes, stride.into());
        t.b.sext(t.result_type(inst)?, elements)
    } else {
        let same = numbers.fold(t.b.bool(true), |all, (left, right)| {
            let same = t.b.ieq(left, right);
            t.b.and(all, same)
        });
        if inst.op == Op::PtrEqual { same } else { t.b.not(same) }
    };
    t.define_from(inst, &[result])
}
