//! Gives each variable its place.

use super::context::Translator;
use super::opcodes::{address_space, storage_class};
use super::packing::to_words;
use super::pointer::{Pointer, PointerBase};
use super::resources::{self, SEARCHED};
use super::{access_chains, constants, interface, memory, shared};
use crate::error::{Result, check_limit, invalid, require};
use crate::ids::{Id, Meaning};
use crate::types::{Contents, Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::limits::MAX_ARRAY_ELEMENTS;
use gcnc_ir::types::{AddressSpace, Qualifiers};
use gcnc_ir::{Builder, Op, Type, Variable};

pub(super) fn local(t: &mut Translator, inst: RawInst) -> Result<()> {
    let id = inst.id(1)?;
    constants::define_if_possible(t, inst, |t, ty| {
        let (space, target) = t.types.pointer(ty)?;
        require!(space == AddressSpace::Private, "a variable in a function has {} storage", storage_class(space));
        let pointer = Pointer::new(private_place(t, id, target, Builder::declare)?, Subobject::whole(target));
        if let Some(initializer) = inst.ids(3).next() {
            let value = t.value(initializer)?;
            memory::write(t, &pointer, value)?;
        }
        t.add_pointer(pointer)
    })
}

pub(super) fn global(t: &mut Translator, inst: RawInst, ty: Type) -> Result<Meaning> {
    let (id, (space, target)) = (inst.id(1)?, t.types.pointer(ty)?);
    require!(space == address_space(inst, 2)?, "the variable's storage class is not that of its type");
    let decorated = t.directory.annotations.of(t.words, t.ids, id)?;
    let mut part = Subobject { qualifiers: decorated.common.qualifiers, ..Subobject::whole(target) };
    let place = match space {
        AddressSpace::Private => private_place(t, id, target, Builder::declare_global)?,
        AddressSpace::Input => interface::input_variable(t, inst, target, &decorated)?,
        AddressSpace::Output => interface::output_variable(t, inst, target, &decorated)?,
        AddressSpace::Shared => shared::place(t, &mut part)?,
        AddressSpace::PushConstants => {
            let size = t.types.shape(target).size(TypeLayout::Explicit);
            t.module.push_constant_bytes = t.module.push_constant_bytes.max(size);
            part.qualifiers = Qualifiers::NON_WRITABLE;
            PointerBase::Memory(t.b.instruction(Op::PushConstants, Type::CONSTANT_MEMORY, &[]), TypeLayout::Explicit)
        }
        AddressSpace::Descriptor | AddressSpace::Uniform | AddressSpace::Storage => {
            resources::place(t, space, &mut part, &decorated)?
        }
        AddressSpace::Physical | AddressSpace::Texel => {
            invalid!("no variable can have {} storage", storage_class(space))
        }
    };
    let mut pointer = Pointer::new(place, part);
    access_chains::enter_buffer(t, &mut pointer);
    t.add_pointer(pointer)
}

/// Scalar variables, unless an array in it is indexed by more than constants.
#[inline]
fn private_place(
    t: &mut Translator,
    id: Id,
    ty: Type,
    declare: fn(&mut Builder, u32) -> Variable,
) -> Result<PointerBase> {
    let (scalars, shape) = (t.types.scalar_count(ty)?, *t.types.shape(ty));
    let root = t.directory.root(t.ids, id)?;
    if shape.contents != Contents::ARRAY || !root.is_indexed || scalars == 0 {
        t.spend(scalars as usize)?;
        return Ok(PointerBase::Variables(declare(t.b, scalars)));
    }
    let words = shape.size(TypeLayout::Words);
    check_limit(words as usize, MAX_ARRAY_ELEMENTS as usize, "words in a private array")?;
    if let (1, Some(constant)) = (root.writes, root.constant)
        && let Some(table) = table(t, constant, ty)?
    {
        return Ok(table);
    }
    Ok(PointerBase::Array(t.b.instruction(Op::Array(words), Type::ARRAY, &[])))
}

/// The table of a constant, if that has the type `ty` and is wholly known.
fn table(t: &mut Translator, constant: Id, ty: Type) -> Result<Option<PointerBase>> {
    let (span, found) = t.value(constant)?;
    if found != ty {
        return Ok(None);
    }
    if let Some(&(_, table)) = t.store.constant_tables.iter().rev().take(SEARCHED).find(|(id, _)| *id == constant) {
        return Ok(Some(table));
    }
    t.spend(span.len as usize)?;
    let start = t.module.table_words.len();
    for &scalar in &t.store.scalars[span.range()] {
        for word in to_words(t.b, scalar) {
            let Some(bits) = t.b.as_constant(word) else {
                t.module.table_words.truncate(start);
                return Ok(None);
            };
            t.module.table_words.push(bits as u32);
        }
    }
    let (start, len) = (start as u32, (t.module.table_words.len() - start) as u32);
    let table = PointerBase::Table(t.b.instruction(Op::Table { start, len }, Type::ARRAY, &[]), start);
    t.store.constant_tables.push((constant, table));
    Ok(Some(table))
}
