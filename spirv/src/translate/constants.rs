//! Constants and undefined values.

use super::composites;
use super::context::Translator;
use super::pointer::{Pointer, PointerBase};
use crate::error::{Result, require};
use crate::ids::{Meaning, Span};
use crate::types::{Subobject, TypeLayout};
use crate::words::{RawInst, literal};
use gcnc_ir::types::{AddressSpace, TypeKind};
use gcnc_ir::{Builder, Type, Value, Variable};
use smallvec::{SmallVec, smallvec};
use spirv::Op;

pub(super) fn is_composite(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ConstantComposite | SpecConstantComposite | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
    )
}

pub(super) fn null(b: &mut Builder, ty: Type) -> Value {
    if ty.is_handle() { b.undef(ty) } else { b.constant(ty, 0) }
}

/// A value with each scalar made from its type alone.
pub(super) fn blank(t: &mut Translator, ty: Type, make: fn(&mut Builder, Type) -> Value) -> Result<Span> {
    t.scalarize(TypeLayout::Scalars, Subobject::whole(ty))?;
    let mark = t.store.mark();
    t.store.scalars.extend(t.store.leaves.iter().map(|leaf| make(t.b, leaf.ty)));
    t.since(mark)
}

/// Reads the composites within a composite first, innermost first, so that nothing recurses.
pub(super) fn composite(t: &mut Translator, outermost: RawInst) -> Result<Span> {
    let mut open: SmallVec<[(RawInst, usize); 4]> = smallvec![(outermost, 2)];
    let mut span = Span::default();
    while let Some((inst, position)) = open.pop() {
        t.offset = inst.offset;
        t.spend(1)?;
        let Some(constituent) = inst.ids(position).next() else {
            let ty = t.result_type(inst)?;
            span = composites::constituents(t, inst)?;
            t.check_scalars(span, ty)?;
            t.ids.settle(inst.id(1)?, Meaning::Scalars(span), ty)?;
            continue;
        };
        open.push((inst, position + 1));
        if let Meaning::Deferred(offset) = t.ids.record(constituent)?.meaning
            && let inner = RawInst::at(t.words, offset)?
            && is_composite(inner.op)
        {
            require!(offset < inst.offset, "{constituent} is not defined before it is used");
            open.push((inner, 2));
        }
    }
    Ok(span)
}

/// Any value of a type. A pointer to a private variable gets a variable of its own.
pub(super) fn undefined(t: &mut Translator, ty: Type, declare: fn(&mut Builder, u32) -> Variable) -> Result<Meaning> {
    let &TypeKind::Pointer(AddressSpace::Private, target) = t.types.kind(ty) else {
        return blank(t, ty, Builder::undef).map(Meaning::Scalars);
    };
    let scalars = t.types.scalar_count(target)?;
    t.spend(scalars as usize)?;
    let place = PointerBase::Variables(declare(t.b, scalars));
    t.add_pointer(Pointer::new(place, Subobject::whole(target)))
}

/// Defines a variable or an undefined value in a function. If `make` fails, only a use of it is an error.
#[inline]
pub(super) fn define_if_possible(
    t: &mut Translator,
    inst: RawInst,
    make: impl FnOnce(&mut Translator, Type) -> Result<Meaning>,
) -> Result<()> {
    let (meaning, ty) = match t.result_type(inst).and_then(|ty| Ok((make(t, ty)?, ty))) {
        Ok(made) => made,
        Err(cause) => (t.ids.refusal(*cause, t.offset), Type::VOID),
    };
    t.ids.define(inst.id(1)?, meaning, ty)
}

pub(super) fn scalar(t: &mut Translator, inst: RawInst, ty: Type) -> Result<Span> {
    let is_number = matches!(inst.op, Op::Constant | Op::SpecConstant);
    let fits = if is_number { ty.is_number() } else { ty == Type::BOOL };
    require!(
        fits && inst.rest(2).len() as u32 == ty.bits().div_ceil(32) * u32::from(is_number),
        "the constant does not fit its type"
    );
    let mut bits = literal(inst.rest(2)) | u64::from(matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue));
    if matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
        && let Some(spec_id) = t.directory.annotations.of(t.words, t.ids, inst.id(1)?)?.spec_id
        && let Some(&(_, given)) = t.options.specialization.iter().rfind(|&&(id, _)| id == spec_id)
    {
        bits = if is_number { given } else { (given != 0).into() };
    }
    let constant = t.b.constant(ty, bits);
    t.keep(&[constant])
}
