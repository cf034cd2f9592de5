//! Gives an instruction its result.

use super::budget::RECORD_STEPS;
use super::context::Translator;
use super::descriptor::Descriptor;
use super::pointer::{Pointer, PointerBase};
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::types::{Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::{Builder, Type, Value};

/// The longest name that a value gets, in characters.
const MAX_NAME_CHARS: usize = 64;

/// Makes one scalar of a result, of the given type, from one of each operand.
pub(super) type Componentwise<'f, const N: usize> = &'f dyn Fn(&mut Builder, Type, [Value; N]) -> Value;

impl Translator<'_> {
    /// Gives an instruction a result that is known to have its type.
    #[inline(always)]
    pub(super) fn bind(&mut self, inst: RawInst, span: Span, ty: Type) -> Result<()> {
        if self.options.names {
            self.name(inst.id(1)?, span);
        }
        self.ids.define(inst.id(1)?, Meaning::Scalars(span), ty)
    }

    /// Gives an instruction a result that has the type `ty`, which must be the one that it names.
    #[inline(always)]
    pub(super) fn define_typed(&mut self, inst: RawInst, span: Span, ty: Type) -> Result<()> {
        require!(self.result_type(inst)? == ty, "the result type does not fit the operands");
        self.bind(inst, span, ty)
    }

    /// Gives an instruction its result, and checks each scalar against the result type.
    #[inline]
    pub(super) fn define(&mut self, inst: RawInst, span: Span) -> Result<()> {
        let ty = self.result_type(inst)?;
        self.check_scalars(span, ty)?;
        self.bind(inst, span, ty)
    }

    #[inline]
    pub(super) fn check_scalars(&mut self, span: Span, ty: Type) -> Result<()> {
        let shape = *self.types.shape(ty);
        let fits = if shape.scalar == Type::VOID {
            self.scalarize(TypeLayout::Scalars, Subobject::whole(ty))?;
            self.store.get(span).iter().map(|&scalar| self.b.ty(scalar)).eq(self
                .store
                .leaves
                .iter()
                .map(|leaf| leaf.ty))
        } else {
            span.len == shape.scalars() && self.store.get(span).iter().all(|&scalar| self.b.ty(scalar) == shape.scalar)
        };
        if !fits {
            self.check_builder()?;
            invalid!("the result type does not fit the operands");
        }
        Ok(())
    }

    pub(super) fn define_from(&mut self, inst: RawInst, scalars: &[Value]) -> Result<()> {
        let span = self.keep(scalars)?;
        self.define(inst, span)
    }

    /// Defines a result component by component, from the operands at `first` on. A scalar serves every component.
    pub(super) fn map<const N: usize>(&mut self, inst: RawInst, first: usize, make: Componentwise<N>) -> Result<()> {
        let ty = self.result_type(inst)?;
        let (count, scalar) = (self.types.scalar_count(ty)?, self.types.shape(ty).scalar);
        require!(
            scalar != Type::VOID || inst.op == spirv::Op::Select,
            "the result is not a scalar, a vector or a matrix"
        );
        let mut spans = [Span::default(); N];
        for (index, span) in spans.iter_mut().enumerate() {
            let id = inst.id(first + index)?;
            *span = self.value(id)?.0;
            require!(span.len == count || span.len == 1, "{id} has {} components, not {count}", span.len);
        }
        let (mark, mut fits) = (self.store.mark(), true);
        for component in 0..count {
            let operands = spans.map(|span| self.store.scalars[(span.start + component.min(span.len - 1)) as usize]);
            let result = make(self.b, scalar, operands);
            fits &= self.b.ty(result) == scalar;
            self.store.scalars.push(result);
        }
        let span = self.since(mark)?;
        if fits { self.bind(inst, span, ty) } else { self.define(inst, span) }
    }

    #[inline(always)]
    pub(super) fn define_pointer(&mut self, id: Id, mut pointer: Pointer, ty: Type) -> Result<()> {
        if let PointerBase::Descriptors(binding, _) | PointerBase::Buffer(binding) = &mut pointer.base {
            binding.is_non_uniform |= self.ids.is_marked(id, Marks::NON_UNIFORM);
        }
        let meaning = self.add_pointer(pointer)?;
        self.ids.define(id, meaning, ty)
    }

    pub(super) fn define_descriptor(&mut self, id: Id, mut descriptor: Descriptor, ty: Type) -> Result<()> {
        descriptor.bindings().for_each(|binding| binding.is_non_uniform |= self.ids.is_marked(id, Marks::NON_UNIFORM));
        self.spend(RECORD_STEPS)?;
        self.ids.define(id, Meaning::Descriptor(self.store.descriptors.push(descriptor)), ty)
    }

    /// Makes an id stand for a value, a pointer or a descriptor that exists already.
    pub(super) fn alias(&mut self, id: Id, meaning: Meaning, ty: Type) -> Result<()> {
        match meaning {
            Meaning::Pointer(index) if self.ids.is_marked(id, Marks::NON_UNIFORM) => {
                self.define_pointer(id, self.store.pointers[index], ty)
            }
            Meaning::Descriptor(index) => self.define_descriptor(id, self.store.descriptors[index], ty),

            Meaning::Scalars(_) | Meaning::Pointer(_) | Meaning::Refused(_) => self.ids.define(id, meaning, ty),
            _ => invalid!("{id} is given something that is not a value"),
        }
    }

    /// Gives the scalars of a value the name of `id`, if that has one.
    #[cold]
    pub(super) fn name(&mut self, id: Id, span: Span) {
        self.budget.add(self.directory.annotations.count(self.ids, id));
        let Some(name) = self.directory.annotations.name(self.words, self.ids, id) else { return };
        self.budget.add(name.len() + span.len as usize);
        let name: String = name.chars().take(MAX_NAME_CHARS).collect();
        for (index, &scalar) in self.store.scalars[span.range()].iter().enumerate() {
            match span.len {
                1 => self.b.set_name(scalar, &name),
                2..=4 => self.b.set_name(scalar, &format!("{name}.{}", &"xyzw"[index..=index])),
                _ => self.b.set_name(scalar, &format!("{name}.{index}")),
            }
        }
    }
}
