//! Builds composites and takes them apart. A composite is a run of scalars, so none of this makes an instruction.

use super::context::Translator;
use super::descriptor_access;
use crate::error::{Result, invalid, require};
use crate::ids::{Meaning, Span};
use crate::types::{Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::Type;
use gcnc_ir::types::TypeKind;
use spirv::Op;

/// The index of a shuffle that asks for no component.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// The scalars and the type of the part of a composite that literal indices lead to.
#[inline]
fn part_at(t: &Translator, (whole, ty): (Span, Type), indices: &[u32]) -> Result<(Span, Type)> {
    let mut part = Subobject::whole(ty);
    for &index in indices {
        part = match t.types.member(TypeLayout::Scalars, part, index as usize)? {
            Some(member) => member,
            None => {
                let elements = t.types.elements(TypeLayout::Scalars, part)?;
                require!(index < elements.count, "the composite has no element {index}");
                elements.first.moved(index * elements.stride)
            }
        };
    }
    Ok((Span { start: whole.start + part.offset, len: t.types.shape(part.ty).scalars() }, part.ty))
}

pub(super) fn extract(t: &mut Translator, inst: RawInst) -> Result<()> {
    let whole = match t.ids.get(inst.id(2)?)? {
        (Meaning::Scalars(span), ty) => (span, ty),
        (Meaning::Descriptor(index), ty) => return descriptor_access::extract_descriptor(t, inst, index, ty),
        _ => t.value(inst.id(2)?)?,
    };
    let (span, ty) = part_at(t, whole, inst.rest(3))?;
    t.define_typed(inst, span, ty)
}

pub(super) fn insert(t: &mut Translator, inst: RawInst) -> Result<()> {
    let ((new, new_type), (old, ty)) = (t.value(inst.id(2)?)?, t.value(inst.id(3)?)?);
    let mark = t.store.mark();
    t.store.scalars.extend_from_within(old.range());
    let copy = t.since(mark)?;
    let (place, place_type) = part_at(t, (copy, ty), inst.rest(4))?;
    require!(place_type == new_type, "{} does not have the type of the part that it replaces", inst.id(2)?);
    t.store.scalars.copy_within(new.range(), place.start as usize);
    t.define_typed(inst, copy, ty)
}

/// The scalars of an instruction that makes a composite from its operands, or from copies of its one operand.
pub(super) fn constituents(t: &mut Translator, inst: RawInst) -> Result<Span> {
    use Op::*;
    let count = t.types.scalar_count(t.result_type(inst)?)?;
    // Reading an operand may add scalars of its own, so room is made first.
    let mark = t.store.mark();
    t.store.scalars.resize((mark + count) as usize, Default::default());
    let (whole, mut filled) = (t.since(mark)?, 0);
    for constituent in inst.ids(2) {
        let (span, _) = t.value(constituent)?;
        require!(filled + span.len <= count, "there are too many constituents");
        t.store.scalars.copy_within(span.range(), (mark + filled) as usize);
        filled += span.len;
    }
    if matches!(
        inst.op,
        CompositeConstructReplicateEXT | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
    ) {
        require!(
            inst.operands.len() == 3 && count.is_multiple_of(filled),
            "copies of the operand do not make the result"
        );
        let scalars = &mut t.store.scalars[whole.range()];
        (filled as usize..scalars.len()).for_each(|index| scalars[index] = scalars[index - filled as usize]);
        filled = count;
    }
    require!(filled == count, "there are too few constituents");
    Ok(whole)
}

pub(super) fn vector_shuffle(t: &mut Translator, inst: RawInst) -> Result<()> {
    let ((first, ty), (second, _)) = (t.value(inst.id(2)?)?, t.value(inst.id(3)?)?);
    let &TypeKind::Vector(scalar, _) = t.types.kind(ty) else { invalid!("{} is not a vector", inst.id(2)?) };
    let mark = t.store.mark();
    for &index in inst.rest(4) {
        let component = match first.range().chain(second.range()).nth(index as usize) {
            Some(position) => t.store.scalars[position],
            None if index == UNDEFINED_COMPONENT => t.b.undef(scalar),
            None => invalid!("the vectors have no component {index}"),
        };
        t.store.scalars.push(component);
    }
    let span = t.since(mark)?;
    t.define(inst, span)
}

pub(super) fn copy(t: &mut Translator, inst: RawInst) -> Result<()> {
    if inst.op == Op::CopyLogical {
        let (span, _) = t.value(inst.id(2)?)?;
        return t.define(inst, span);
    }
    let (meaning, ty) = t.meaning(inst.id(2)?)?;
    require!(matches!(meaning, Meaning::Refused(_)) || t.result_type(inst)? == ty, "the copy has another type");
    t.alias(inst.id(1)?, meaning, ty)
}
