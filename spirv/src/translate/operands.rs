//! Reads an instruction's operands, each as the kind of thing that is needed.

use super::context::Translator;
use super::descriptor::Descriptor;
use super::pointer::Pointer;
use super::{addresses, handles};
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Marks, Meaning, Span};
use gcnc_ir::expand::Components;
use gcnc_ir::{Type, Value};

impl Translator<'_> {
    /// An operand's scalars and its type.
    #[inline(always)]
    pub(super) fn value(&mut self, id: Id) -> Result<(Span, Type)> {
        if let (Meaning::Scalars(span), ty) = self.ids.get(id)? { Ok((span, ty)) } else { self.other_value(id) }
    }

    #[inline(never)]
    fn other_value(&mut self, id: Id) -> Result<(Span, Type)> {
        match self.meaning(id)? {
            (Meaning::Scalars(span), ty) => Ok((span, ty)),
            (Meaning::Pointer(pointer), ty) => Ok((addresses::pointer_to_scalars(self, pointer, ty)?, ty)),
            (Meaning::Descriptor(index), ty) => {
                Ok((handles::descriptor_to_scalars(self, self.store.descriptors[index], ty)?, ty))
            }
            _ => self.ids.mismatch(id, "a value"),
        }
    }

    /// An operand that is a scalar, a vector or a matrix.
    #[inline]
    pub(super) fn components(&mut self, id: Id) -> Result<Components> {
        let (span, ty) = self.value(id)?;
        require!(self.types.shape(ty).scalar != Type::VOID, "{id} is not a scalar, a vector or a matrix");
        Ok(Components::from_slice(self.store.get(span)))
    }

    /// An operand with exactly `N` scalars.
    #[inline(always)]
    pub(super) fn vector<const N: usize>(&mut self, id: Id) -> Result<[Value; N]> {
        let (span, _) = self.value(id)?;
        let Ok(vector) = self.store.get(span).try_into() else { invalid!("{id} has {} components, not {N}", span.len) };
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
        // A number too large for a word is past every limit that it is checked against.
        Ok(u32::try_from(bits).unwrap_or(u32::MAX))
    }

    #[inline(always)]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.meaning(id)? {
            (Meaning::Pointer(index), _) => Ok(self.store.pointers[index]),
            (Meaning::Scalars(span), ty) => addresses::pointer_from_scalars(self, id, span, ty),
            _ => self.ids.mismatch(id, "a pointer"),
        }
    }

    /// An operand that is one image or one sampler, or both together.
    pub(super) fn descriptor(&mut self, id: Id) -> Result<(Descriptor, Type)> {
        match self.meaning(id)? {
            (Meaning::Descriptor(index), ty) if handles::is_descriptor(self, ty) => {
                Ok((self.store.descriptors[index], ty))
            }
            (Meaning::Scalars(span), ty) if handles::is_descriptor(self, ty) => {
                Ok((handles::descriptor_from_scalars(self, span), ty))
            }
            _ => self.ids.mismatch(id, "an image or a sampler"),
        }
    }
}
