//! Builds composites and takes them apart. A composite is a run of scalars, so none of this makes an instruction.

use super::Translator;
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::types::{Layout, Part};
use crate::words::Inst;
use gcnc_ir::Type;
use gcnc_ir::types::TypeKind;
use spirv::Op;

/// The index of a shuffle that asks for no component.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Translator<'_> {
    /// The scalars and the type of the part of a composite that literal indices lead to.
    #[inline]
    fn part_at(&self, (whole, ty): (Span, Type), indices: &[u32]) -> Result<(Span, Type)> {
        let mut part = Part::whole(ty);
        for &index in indices {
            part = match self.types.member(Layout::Scalars, part, index as usize)? {
                Some(member) => member,
                None => {
                    let elements = self.types.elements(Layout::Scalars, part)?;
                    require!(index < elements.count, "the composite has no element {index}");
                    elements.first.moved(index * elements.stride)
                }
            };
        }
        Ok((Span { start: whole.start + part.offset, len: self.types.shape(part.ty).scalars() }, part.ty))
    }

    pub(super) fn composite_extract(&mut self, inst: Inst) -> Result<()> {
        let whole = match self.ids.get(inst.id(2)?)? {
            (Meaning::Scalars(span), ty) => (span, ty),
            (Meaning::Descriptor(index), ty) => return self.extract_descriptor(inst, index, ty),
            _ => self.value(inst.id(2)?)?,
        };
        let (span, ty) = self.part_at(whole, inst.rest(3))?;
        self.define_typed(inst, span, ty)
    }

    pub(super) fn composite_insert(&mut self, inst: Inst) -> Result<()> {
        let ((new, new_type), (old, ty)) = (self.value(inst.id(2)?)?, self.value(inst.id(3)?)?);
        let mark = self.mark();
        self.tables.scalars.extend_from_within(old.range());
        let copy = self.since(mark)?;
        let (place, place_type) = self.part_at((copy, ty), inst.rest(4))?;
        require!(place_type == new_type, "{} does not have the type of the part that it replaces", inst.id(2)?);
        self.tables.scalars.copy_within(new.range(), place.start as usize);
        self.define_typed(inst, copy, ty)
    }

    /// The scalars of an instruction that makes a composite from its operands, or from copies of its one operand.
    pub(super) fn constituents(&mut self, inst: Inst) -> Result<Span> {
        use Op::*;
        let count = self.types.scalar_count(self.result_type(inst)?)?;
        // Reading an operand may add scalars of its own, so room is made first.
        let mark = self.mark();
        self.tables.scalars.resize((mark + count) as usize, Default::default());
        let (whole, mut filled) = (self.since(mark)?, 0);
        for constituent in inst.ids(2) {
            let (span, _) = self.value(constituent)?;
            require!(filled + span.len <= count, "there are too many constituents");
            self.tables.scalars.copy_within(span.range(), (mark + filled) as usize);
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
            let scalars = &mut self.tables.scalars[whole.range()];
            (filled as usize..scalars.len()).for_each(|index| scalars[index] = scalars[index - filled as usize]);
            filled = count;
        }
        require!(filled == count, "there are too few constituents");
        Ok(whole)
    }

    pub(super) fn vector_shuffle(&mut self, inst: Inst) -> Result<()> {
        let ((first, ty), (second, _)) = (self.value(inst.id(2)?)?, self.value(inst.id(3)?)?);
        let &TypeKind::Vector(scalar, _) = self.types.kind(ty) else { invalid!("{} is not a vector", inst.id(2)?) };
        let mark = self.mark();
        for &index in inst.rest(4) {
            let component = match first.range().chain(second.range()).nth(index as usize) {
                Some(position) => self.tables.scalars[position],
                None if index == UNDEFINED_COMPONENT => self.b.undef(scalar),
                None => invalid!("the vectors have no component {index}"),
            };
            self.tables.scalars.push(component);
        }
        let span = self.since(mark)?;
        self.define(inst, span)
    }

    pub(super) fn copy(&mut self, inst: Inst) -> Result<()> {
        if inst.op == Op::CopyLogical {
            let (span, _) = self.value(inst.id(2)?)?;
            return self.define(inst, span);
        }
        let (meaning, ty) = self.meaning(inst.id(2)?)?;
        require!(matches!(meaning, Meaning::Refused(_)) || self.result_type(inst)? == ty, "the copy has another type");
        self.alias(inst.id(1)?, meaning, ty)
    }

    /// Makes an id stand for a value, a pointer or a descriptor that exists already.
    pub(super) fn alias(&mut self, id: Id, meaning: Meaning, ty: Type) -> Result<()> {
        match meaning {
            Meaning::Pointer(index) if self.ids.is_marked(id, Marks::NON_UNIFORM) => {
                self.define_pointer(id, self.tables.pointers[index as usize], ty)
            }
            Meaning::Descriptor(index) => self.define_descriptor(id, self.tables.descriptors[index as usize], ty),

            Meaning::Scalars(_) | Meaning::Pointer(_) | Meaning::Refused(_) => self.ids.define(id, meaning, ty),
            _ => invalid!("{id} is given something that is not a value"),
        }
    }
}
