//! Constants and undefined values, which stand in no list.

use super::emit;
use super::error::BuildError;
use super::state::Builder;
use crate::{Op, Type, Value, fold};

impl Builder {
    /// The constant of this type with the low bits of `bits`.
    #[inline(never)]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if !ty.is_number() && ty != Type::BOOL {
            return wrong_types(self, Op::Const(bits), ty, &[]);
        }
        emit::floating(self, Op::Const(bits & ty.mask()), ty)
    }

    /// The constant of this type nearest to `number`.
    pub fn number(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, fold::number_bits(ty, number))
    }

    /// An `i32` constant.
    #[inline]
    pub fn i32(&mut self, bits: u32) -> Value {
        match self.small_constants.get(bits as usize) {
            Some(&Value::NONE) => {
                self.small_constants[bits as usize] = self.constant(Type::I32, bits.into());
                self.small_constants[bits as usize]
            }
            Some(&known) => known,
            None => self.constant(Type::I32, bits.into()),
        }
    }

    /// An `f32` constant.
    pub fn f32(&mut self, number: f32) -> Value {
        self.constant(Type::F32, number.to_bits().into())
    }

    /// A `bool` constant.
    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    /// Any value of this type.
    #[inline(never)]
    pub fn undef(&mut self, ty: Type) -> Value {
        emit::floating(self, Op::Undef, ty)
    }
}

#[cold]
pub(super) fn wrong_types(b: &mut Builder, op: Op, ty: Type, operands: &[Type]) -> Value {
    if b.error.is_none() {
        b.fail(BuildError::WrongTypes(op.type_error(Some(ty), operands)));
    }
    b.undef(ty)
}
