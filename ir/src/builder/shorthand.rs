//! Short names for the instructions that expansions are mostly made of.

use super::state::Builder;
use crate::{Access, Alu, Builtin, Channel, Derivative, Op, Type, Value};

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

    /// The value of a built-in input.
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.instruction(Op::Builtin(builtin), builtin.ty(), &[])
    }

    /// The `i64` mask of the active lanes where `condition` holds.
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.instruction(Op::Ballot, Type::I64, &[condition])
    }

    /// A value in the first active lane.
    pub fn read_first(&mut self, value: Value) -> Value {
        self.instruction(Op::ReadFirst, self.ty(value), &[value])
    }

    /// A value in another lane.
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        let lane = self.zext(Type::I32, lane);
        self.instruction(Op::Shuffle, self.ty(value), &[value, lane])
    }

    /// A fragment shader's attribute at barycentric coordinates.
    pub fn interpolate(&mut self, channel: Channel, barycentrics: [Value; 2]) -> Value {
        self.instruction(Op::Interpolate(channel), Type::F32, &barycentrics)
    }

    /// An `f32`'s rate of change across the quad.
    pub fn derivative(&mut self, way: Derivative, value: Value) -> Value {
        self.instruction(Op::Derivative(way), Type::F32, &[value])
    }

    /// Reads a number at `offset` plus the access's own offset from `base`.
    pub fn load(&mut self, ty: Type, base: Value, offset: Value, access: Access) -> Value {
        self.instruction(Op::Load(access), ty, &[base, offset])
    }

    /// Writes a number.
    pub fn store(&mut self, base: Value, offset: Value, access: Access, value: Value) {
        self.instruction(Op::Store(access), Type::VOID, &[base, offset, value]);
    }
}
