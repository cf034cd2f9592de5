//! Where the translator keeps what ids stand for.

use super::descriptor::{Descriptor, TextureRequest};
use super::pointer::{Choice, ChoiceId, Pointer, PointerBase, TexelId};
use crate::ids::{DescriptorId, Id, PointerId, Span};
use crate::types::Subobject;
use gcnc_entity::EntityMap;
use gcnc_ir::{Builder, Value};
use smallvec::SmallVec;

/// A matrix in a product.
#[derive(Clone, Copy, Debug)]
pub(super) struct Factor {
    pub scalars: Span,
    pub rows: usize,
}

/// A matrix that is the product of others.
#[derive(Debug)]
pub(super) struct MatrixProduct {
    pub scalars: Span,
    pub factors: SmallVec<[Factor; 4]>,
}

/// The values, pointers and descriptors that ids stand for.
#[derive(Debug, Default)]
pub(super) struct ValueStore {
    /// The scalars of all values.
    pub scalars: Vec<Value>,
    pub pointers: EntityMap<PointerId, Pointer>,
    pub choices: EntityMap<ChoiceId, Choice>,
    pub descriptors: EntityMap<DescriptorId, Descriptor>,
    pub texels: EntityMap<TexelId, TextureRequest>,
    /// The constants that have become tables.
    pub constant_tables: Vec<(Id, PointerBase)>,
    /// Those of the current block. One from before a loop is better left as it is.
    pub matrix_products: Vec<MatrixProduct>,
    /// The scalars of the last type that was scalarised.
    pub leaves: Vec<Subobject>,
}

impl ValueStore {
    pub(super) fn clear(&mut self) {
        self.scalars.clear();
        self.pointers.clear();
        self.choices.clear();
        self.descriptors.clear();
        self.texels.clear();
        self.constant_tables.clear();
        self.matrix_products.clear();
    }

    #[inline]
    pub(super) fn get(&self, span: Span) -> &[Value] {
        &self.scalars[span.range()]
    }

    /// The place where the next scalars go.
    #[inline]
    pub(super) fn mark(&self) -> u32 {
        self.scalars.len() as u32
    }

    /// Sets the scalars of `result` to those of one of two values.
    pub(super) fn choose(&mut self, b: &mut Builder, condition: Value, if_true: Span, if_false: Span, result: Span) {
        let scalars = &mut self.scalars;
        for ((first, second), result) in if_true.range().zip(if_false.range()).zip(result.range()) {
            scalars[result] = b.select(condition, scalars[first], scalars[second]);
        }
    }
}
