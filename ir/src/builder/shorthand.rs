//! Short names for the arithmetic that expansions are mostly made of.

use super::Builder;
use crate::{Alu, Type, Value};

macro_rules! shorthands {
    ($($name:ident($($operand:ident),*) $alu:ident $doc:literal;)*) => {
        impl Builder {$(
            #[doc = $doc]
            #[inline]
            pub fn $name(&mut self, $($operand: Value),*) -> Value {
                self.alu(Alu::$alu, &[$($operand),*])
            }
        )*}
    };
}

shorthands! {
    fadd(x, y)              FAdd   "The sum of floats.";
    fmul(x, y)              FMul   "The product of floats.";
    fdiv(x, y)              FDiv   "The quotient of floats.";
    fneg(x)                 FNeg   "A float with its sign flipped.";
    fabs(x)                 FAbs   "A float with its sign cleared.";
    flt(x, y)               FLt    "Whether one float is less than another.";
    iadd(x, y)              IAdd   "The sum of integers.";
    isub(x, y)              ISub   "The difference of integers.";
    imul(x, y)              IMul   "The product of integers.";
    ieq(x, y)               IEq    "Whether two integers are equal.";
    and(x, y)               And    "Bitwise or logical and.";
    or(x, y)                Or     "Bitwise or logical or.";
    not(x)                  Not    "The bitwise or logical complement.";
    select(condition, x, y) Select "`x` if the condition holds, else `y`.";
}

impl Builder {
    /// The difference of floats.
    #[inline]
    pub fn fsub(&mut self, x: Value, y: Value) -> Value {
        let negated = self.fneg(y);
        self.fadd(x, negated)
    }

    /// `x * y + z`, rounded twice unless a later pass may fuse it.
    #[inline]
    pub fn multiply_add(&mut self, x: Value, y: Value, z: Value) -> Value {
        let product = self.fmul(x, y);
        self.fadd(product, z)
    }

    /// The same bits as another type.
    #[inline]
    pub fn bitcast(&mut self, ty: Type, x: Value) -> Value {
        if self.ty(x) == ty { x } else { self.convert(Alu::Bitcast, ty, x) }
    }

    /// An unsigned integer at another width.
    #[inline]
    pub fn zext(&mut self, ty: Type, x: Value) -> Value {
        if self.ty(x) == ty && ty.is_int() { x } else { self.convert(Alu::ZExt, ty, x) }
    }

    /// A signed integer at another width.
    #[inline]
    pub fn sext(&mut self, ty: Type, x: Value) -> Value {
        if self.ty(x) == ty && ty.is_int() { x } else { self.convert(Alu::SExt, ty, x) }
    }

    /// A constant with the type of `model`.
    #[inline]
    pub fn like(&mut self, model: Value, number: f64) -> Value {
        self.number(self.ty(model), number)
    }

    /// Arithmetic on `x` and a constant of its type.
    #[inline]
    pub fn with_number(&mut self, alu: Alu, x: Value, number: f64) -> Value {
        let constant = self.like(x, number);
        self.alu(alu, &[x, constant])
    }

    /// Arithmetic on `x` and an `i32` constant.
    #[inline]
    pub fn with_i32(&mut self, alu: Alu, x: Value, bits: u32) -> Value {
        let constant = self.i32(bits);
        self.alu(alu, &[x, constant])
    }

    /// Whether two bools, integers or floats are equal.
    pub fn equal(&mut self, x: Value, y: Value) -> Value {
        match self.ty(x) {
            Type::BOOL => {
                let differ = self.alu(Alu::Xor, &[x, y]);
                self.not(differ)
            }
            ty if ty.is_float() => self.alu(Alu::FEq, &[x, y]),
            _ => self.ieq(x, y),
        }
    }

    /// Whether an integer is not zero.
    pub fn is_nonzero(&mut self, x: Value) -> Value {
        let is_zero = self.with_number(Alu::IEq, x, 0.0);
        self.not(is_zero)
    }

    /// One or zero, of this type.
    pub fn bool_to_number(&mut self, ty: Type, condition: Value) -> Value {
        let [one, zero] = [1.0, 0.0].map(|number| self.number(ty, number));
        self.select(condition, one, zero)
    }
}
