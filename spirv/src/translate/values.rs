//! Reads operands and defines results.

use super::Translator;
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::types::{Layout, Part};
use crate::words::Inst;
use gcnc_ir::expand::Components;
use gcnc_ir::{Builder, Type, Value};

/// Makes one scalar of a result, of the given type, from one of each operand.
pub(super) type Componentwise<'f, const N: usize> = &'f dyn Fn(&mut Builder, Type, [Value; N]) -> Value;

impl Translator<'_> {
    /// What an id stands for, and its type. A deferred one is read now.
    #[inline(always)]
    pub(super) fn meaning(&mut self, id: Id) -> Result<(Meaning, Type)> {
        match self.ids.get(id)? {
            (Meaning::Deferred(offset), _) => self.read_deferred(id, offset),
            known => Ok(known),
        }
    }

    /// An operand's scalars and its type.
    #[inline(always)]
    pub(super) fn value(&mut self, id: Id) -> Result<(Span, Type)> {
        if let (Meaning::Scalars(span), ty) = self.ids.get(id)? { Ok((span, ty)) } else { self.other_value(id) }
    }

    #[inline(never)]
    fn other_value(&mut self, id: Id) -> Result<(Span, Type)> {
        match self.meaning(id)? {
            (Meaning::Scalars(span), ty) => Ok((span, ty)),
            (Meaning::Pointer(pointer), ty) => Ok((self.pointer_to_scalars(pointer, ty)?, ty)),
            (Meaning::Descriptor(index), ty) => {
                Ok((self.descriptor_to_scalars(self.tables.descriptors[index as usize], ty)?, ty))
            }
            _ => self.ids.mismatch(id, "a value"),
        }
    }

    #[inline]
    pub(super) fn scalars(&self, span: Span) -> &[Value] {
        &self.tables.scalars[span.range()]
    }

    /// An operand that is a scalar, a vector or a matrix.
    #[inline]
    pub(super) fn components(&mut self, id: Id) -> Result<Components> {
        let (span, ty) = self.value(id)?;
        require!(self.types.shape(ty).scalar != Type::VOID, "{id} is not a scalar, a vector or a matrix");
        Ok(Components::from_slice(self.scalars(span)))
    }

    /// An operand with exactly `N` scalars.
    #[inline(always)]
    pub(super) fn vector<const N: usize>(&mut self, id: Id) -> Result<[Value; N]> {
        let (span, _) = self.value(id)?;
        let Ok(vector) = self.scalars(span).try_into() else { invalid!("{id} has {} components, not {N}", span.len) };
        Ok(vector)
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, id: Id) -> Result<Value> {
        self.vector(id).map(|[scalar]| scalar)
    }

    /// An operand that must be an integer constant.
    pub(super) fn constant(&mut self, id: Id) -> Result<u32> {
        let value = self.scalar(id)?;
        let (bits, is_int) = (self.b.as_constant(value), self.b.ty(value).is_int());
        require!(
            bits.is_some() || !self.ids.is_marked(id, Marks::SPECIALIZED),
            "the specialisation constants leave {id} undefined, as a division by zero does"
        );
        let Some(bits) = bits.filter(|_| is_int) else { invalid!("{id} is not an integer constant") };
        Ok(u32::try_from(bits).unwrap_or(u32::MAX))
    }

    /// The place where the next scalars go.
    #[inline]
    pub(super) fn mark(&self) -> u32 {
        self.tables.scalars.len() as u32
    }

    /// The scalars that were added since `mark`.
    #[inline(always)]
    pub(super) fn since(&mut self, mark: u32) -> Result<Span> {
        let len = self.mark() - mark;
        self.spend(len as usize)?;
        Ok(Span { start: mark, len })
    }

    #[inline]
    pub(super) fn keep(&mut self, scalars: &[Value]) -> Result<Span> {
        let mark = self.mark();
        self.tables.scalars.extend_from_slice(scalars);
        self.since(mark)
    }

    /// Makes the leaves the scalars of `part`.
    #[inline]
    pub(super) fn flatten(&mut self, layout: Layout, part: Part) -> Result<()> {
        let steps = self.types.flatten(layout, part, &mut self.tables.leaves)?;
        self.spend(steps)
    }

    /// A value with each scalar made from its type alone.
    pub(super) fn blank(&mut self, ty: Type, make: fn(&mut Builder, Type) -> Value) -> Result<Span> {
        self.flatten(Layout::Scalars, Part::whole(ty))?;
        let mark = self.mark();
        self.tables.scalars.extend(self.tables.leaves.iter().map(|leaf| make(self.b, leaf.ty)));
        self.since(mark)
    }

    #[inline(always)]
    pub(super) fn result_type(&self, inst: Inst) -> Result<Type> {
        self.ids.ty(inst.id(0)?)
    }

    /// Gives an instruction a result that is known to have its type.
    #[inline(always)]
    pub(super) fn bind(&mut self, inst: Inst, span: Span, ty: Type) -> Result<()> {
        if self.options.names {
            self.name(inst.id(1)?, span);
        }
        self.ids.define(inst.id(1)?, Meaning::Scalars(span), ty)
    }

    /// Gives an instruction a result that has the type `ty`, which must be the one that it names.
    #[inline(always)]
    pub(super) fn define_typed(&mut self, inst: Inst, span: Span, ty: Type) -> Result<()> {
        require!(self.result_type(inst)? == ty, "the result type does not fit the operands");
        self.bind(inst, span, ty)
    }

    /// Gives an instruction its result, and checks each scalar against the result type.
    #[inline]
    pub(super) fn define(&mut self, inst: Inst, span: Span) -> Result<()> {
        let ty = self.result_type(inst)?;
        self.check_scalars(span, ty)?;
        self.bind(inst, span, ty)
    }

    #[inline]
    pub(super) fn check_scalars(&mut self, span: Span, ty: Type) -> Result<()> {
        let shape = *self.types.shape(ty);
        let fits = if shape.scalar == Type::VOID {
            self.flatten(Layout::Scalars, Part::whole(ty))?;
            self.scalars(span).iter().map(|&scalar| self.b.ty(scalar)).eq(self.tables.leaves.iter().map(|leaf| leaf.ty))
        } else {
            span.len == shape.scalars() && self.scalars(span).iter().all(|&scalar| self.b.ty(scalar) == shape.scalar)
        };
        if !fits {
            self.check_builder()?;
            invalid!("the result type does not fit the operands");
        }
        Ok(())
    }

    pub(super) fn define_from(&mut self, inst: Inst, scalars: &[Value]) -> Result<()> {
        let span = self.keep(scalars)?;
        self.define(inst, span)
    }

    /// Defines a result component by component, from the operands at `first` on. A scalar serves every component.
    pub(super) fn map<const N: usize>(&mut self, inst: Inst, first: usize, make: Componentwise<N>) -> Result<()> {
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
        let (mark, mut fits) = (self.mark(), true);
        for component in 0..count {
            let operands = spans.map(|span| self.tables.scalars[(span.start + component.min(span.len - 1)) as usize]);
            let result = make(self.b, scalar, operands);
            fits &= self.b.ty(result) == scalar;
            self.tables.scalars.push(result);
        }
        let span = self.since(mark)?;
        if fits { self.bind(inst, span, ty) } else { self.define(inst, span) }
    }
}
