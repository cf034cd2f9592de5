//! The table of arithmetic operations: those whose result depends on their operands alone.

use crate::Type;

/// What an operand or a result may be: one of a set of types, or the type of something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct TypeClass(u16);

#[allow(non_upper_case_globals)]
mod classes {
    use super::{Type, TypeClass};

    const fn range(first: Type, last: Type) -> TypeClass {
        TypeClass((2 << last.index()) - (1 << first.index()))
    }

    pub(super) const Int: TypeClass = range(Type::I8, Type::I64);
    /// An integer or a bool.
    pub(super) const Bits: TypeClass = range(Type::BOOL, Type::I64);
    pub(super) const Float: TypeClass = range(Type::F16, Type::F64);
    pub(super) const Number: TypeClass = range(Type::I8, Type::F64);
    pub(super) const Scalar: TypeClass = range(Type::BOOL, Type::SAMPLER);
    pub(super) const BOOL: TypeClass = range(Type::BOOL, Type::BOOL);
    pub(super) const I32: TypeClass = range(Type::I32, Type::I32);
    pub(super) const I64: TypeClass = range(Type::I64, Type::I64);
    pub(super) const F32: TypeClass = range(Type::F32, Type::F32);
    /// The type of the result.
    pub(super) const Same: TypeClass = TypeClass(0);
    /// The type of the first operand.
    pub(super) const First: TypeClass = TypeClass(1);
}

impl TypeClass {
    #[inline(always)]
    fn contains(self, ty: Type) -> bool {
        ty.index() < Type::FIXED && self.0 >> ty.index() & 1 != 0
    }

    fn in_words(self) -> &'static str {
        match self {
            classes::Same | classes::First => "T",
            classes::Int => "an integer",
            classes::Bits => "an integer or a bool",
            classes::Float => "a float",
            classes::Number => "a number",
            classes::Scalar => "a scalar",
            Self(types) => Type::new(types.ilog2() as usize).fixed_name().unwrap_or("?"),
        }
    }
}

macro_rules! alu_ops {
    ($($name:ident $text:literal $result:ident ($($operand:ident),*) $commutes:literal $cost:literal $doc:literal;)*) => {
        /// An arithmetic operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Alu {
            $(#[doc = $doc] $name,)*
        }

        impl Alu {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        const ROWS: &[AluRow] = {
            use classes::*;
            &[$(AluRow { name: $text, result: $result, operands: &[$($operand),*], commutes: $commutes == 1, cost: $cost }),*]
        };
    };
}

struct AluRow {
    name: &'static str,
    result: TypeClass,
    operands: &'static [TypeClass],
    commutes: bool,
    cost: u8,
}

alu_ops! {
    // name    text        result operands           commutes cost
    IAdd       "iadd"      Int    (Same, Same)       1 1  "The sum, wrapped.";
    ISub       "isub"      Int    (Same, Same)       0 1  "The difference, wrapped.";
    IMul       "imul"      Int    (Same, Same)       1 2  "The low half of the product.";
    UMulHi     "umulhi"    Int    (Same, Same)       1 3  "The high half of the unsigned product.";
    SMulHi     "smulhi"    Int    (Same, Same)       1 3  "The high half of the signed product.";
    UDiv       "udiv"      Int    (Same, Same)       0 12 "The unsigned quotient. Division by zero gives some value.";
    SDiv       "sdiv"      Int    (Same, Same)       0 16 "The signed quotient, rounded toward zero.";
    URem       "urem"      Int    (Same, Same)       0 12 "The unsigned remainder.";
    SRem       "srem"      Int    (Same, Same)       0 16 "The remainder with the dividend's sign.";
    SMod       "smod"      Int    (Same, Same)       0 16 "The remainder with the divisor's sign.";
    UMin       "umin"      Int    (Same, Same)       1 1  "The unsigned minimum.";
    UMax       "umax"      Int    (Same, Same)       1 1  "The unsigned maximum.";
    SMin       "smin"      Int    (Same, Same)       1 1  "The signed minimum.";
    SMax       "smax"      Int    (Same, Same)       1 1  "The signed maximum.";
    IAbs       "iabs"      Int    (Same)             0 2  "The absolute value, wrapped.";
    And        "and"       Bits   (Same, Same)       1 1  "Bitwise and.";
    Or         "or"        Bits   (Same, Same)       1 1  "Bitwise or.";
    Xor        "xor"       Bits   (Same, Same)       1 1  "Bitwise exclusive or.";
    Not        "not"       Bits   (Same)             0 0  "Bitwise complement.";
    Shl        "shl"       Int    (Same, I32)        0 1  "Shifts left by the count modulo the width.";
    LShr       "lshr"      Int    (Same, I32)        0 1  "Shifts right, filling with zeros.";
    AShr       "ashr"      Int    (Same, I32)        0 1  "Shifts right, filling with the sign.";
    UBfe       "ubfe"      I32    (I32, I32, I32)    0 1  "The field of a value at an offset and of a width, both modulo 32.";
    SBfe       "sbfe"      I32    (I32, I32, I32)    0 1  "The same field, sign-extended.";
    Bfi        "bfi"       I32    (I32, I32, I32)    0 1  "The second operand's bits where the first has ones, else the third's.";
    BitCount   "bitcount"  I32    (Int)              0 1  "The number of ones.";
    BitReverse "bitrev"    Int    (Same)             0 1  "The bits in reverse order.";
    FindLsb    "findlsb"   I32    (Int)              0 1  "The position of the lowest one, or -1.";
    FindUMsb   "findumsb"  I32    (Int)              0 3  "The position of the highest one, or -1.";
    FindSMsb   "findsmsb"  I32    (Int)              0 3  "The position of the highest bit that differs from the sign, or -1.";
    IEq        "ieq"       BOOL   (Int, First)       1 1  "Equal.";
    ULt        "ult"       BOOL   (Int, First)       0 1  "Less, unsigned.";
    SLt        "slt"       BOOL   (Int, First)       0 1  "Less, signed.";
    FEq        "feq"       BOOL   (Float, First)     1 1  "Equal; false for NaN.";
    FLt        "flt"       BOOL   (Float, First)     0 1  "Less; false for NaN.";
    FLe        "fle"       BOOL   (Float, First)     0 1  "Less or equal; false for NaN.";
    FLtGt      "fltgt"     BOOL   (Float, First)     1 1  "Less or greater; false for NaN.";
    FOrdered   "fordered"  BOOL   (Float, First)     1 1  "Neither is NaN.";
    Select     "select"    Scalar (BOOL, Same, Same) 0 1  "The second operand if the first is true, else the third.";
    FAdd       "fadd"      Float  (Same, Same)       1 1  "The sum. A difference is a sum with `fneg`.";
    FMul       "fmul"      Float  (Same, Same)       1 1  "The product.";
    FMulZ      "fmulz"     F32    (F32, F32)         1 1  "The product, but a zero if either operand is zero, even beside infinity or NaN.";
    FFma       "ffma"      Float  (Same, Same, Same) 1 1  "a * b + c, rounded once.";
    FDiv       "fdiv"      Float  (Same, Same)       0 12 "The quotient. Below 64 bits the builder makes it a product with `frcp`.";
    FNeg       "fneg"      Float  (Same)             0 0  "Flips the sign.";
    FAbs       "fabs"      Float  (Same)             0 0  "Clears the sign.";
    FMin       "fmin"      Float  (Same, Same)       1 1  "The minimum, or the operand that is not NaN.";
    FMax       "fmax"      Float  (Same, Same)       1 1  "The maximum, or the operand that is not NaN.";
    FSat       "fsat"      Float  (Same)             0 0  "Clamps to 0 to 1; NaN gives 0.";
    FSign      "fsign"     Float  (Same)             0 3  "-1, 0 or 1.";
    FFloor     "ffloor"    Float  (Same)             0 1  "Rounds down.";
    FCeil      "fceil"     Float  (Same)             0 1  "Rounds up.";
    FTrunc     "ftrunc"    Float  (Same)             0 1  "Rounds toward zero.";
    FRound     "fround"    Float  (Same)             0 1  "Rounds to nearest, ties to even.";
    FFract     "ffract"    Float  (Same)             0 1  "x - floor(x), kept below 1.";
    FRcp       "frcp"      Float  (Same)             0 2  "The reciprocal.";
    FRsq       "frsq"      Float  (Same)             0 2  "The reciprocal of the square root.";
    FSqrt      "fsqrt"     Float  (Same)             0 2  "The square root.";
    FExp2      "fexp2"     Float  (Same)             0 2  "Two to the power; below 64 bits.";
    FLog2      "flog2"     Float  (Same)             0 2  "The logarithm to base two; below 64 bits.";
    FSin       "fsin"      Float  (Same)             0 3  "The sine of an angle in whole turns; below 64 bits.";
    FCos       "fcos"      Float  (Same)             0 3  "The cosine of an angle in whole turns; below 64 bits.";
    FLdexp     "fldexp"    Float  (Same, I32)        0 1  "Multiplies by two to a signed power.";
    FMantissa  "fmantissa" Float  (Same)             0 1  "The significand, from 0.5 to below 1 and signed. Zero, infinity and NaN stay.";
    FExponent  "fexponent" I32    (Float)            0 1  "The exponent that goes with `fmantissa`; 0 for zero, infinity and NaN.";
    FToU       "ftou"      Int    (Float)            0 1  "Converts to an unsigned integer, toward zero. Out of range gives some value.";
    FToS       "ftos"      Int    (Float)            0 1  "Converts to a signed integer, toward zero.";
    UToF       "utof"      Float  (Int)              0 1  "Converts from an unsigned integer.";
    SToF       "stof"      Float  (Int)              0 1  "Converts from a signed integer.";
    FConvert   "fconvert"  Float  (Float)            0 1  "Converts to another width.";
    ZExt       "zext"      Int    (Int)              0 1  "Converts to another width, dropping high bits or adding zeros.";
    SExt       "sext"      Int    (Int)              0 1  "Converts to another width, dropping high bits or adding the sign.";
    Bitcast    "bitcast"   Number (Number)           0 0  "The same bits as another type of the same width.";
    Pack       "pack"      I64    (I32, I32)         0 0  "Joins a low and a high half.";
    Low        "low"       I32    (I64)              0 0  "The low half.";
    High       "high"      I32    (I64)              0 0  "The high half.";
    PackHalves "packhalf"  I32    (F32, F32)         0 1  "Two half floats in one word, rounded toward zero.";
    PackUnorm  "packunorm" I32    (F32, F32)         0 1  "Two numbers from 0 to 1 in one word, 16 bits each.";
    PackSnorm  "packsnorm" I32    (F32, F32)         0 1  "Two numbers from -1 to 1 in one word, 16 bits each.";
    // The rest stand for one machine instruction each and are never folded.
    CubeFace   "cubeface"  F32    (F32, F32, F32)    0 1  "The number of the cube face that a direction points at.";
    CubeS      "cubes"     F32    (F32, F32, F32)    0 1  "The direction's component along that face's s axis.";
    CubeT      "cubet"     F32    (F32, F32, F32)    0 1  "The direction's component along that face's t axis.";
    CubeMajor  "cubemajor" F32    (F32, F32, F32)    0 1  "Twice the direction's largest component.";
    RoughRcp   "roughrcp"  Float  (Same)             0 2  "The hardware's estimate of a reciprocal.";
    RoughRsq   "roughrsq"  Float  (Same)             0 2  "The hardware's estimate of a reciprocal square root.";
}

impl Alu {
    #[inline]
    fn row(self) -> &'static AluRow {
        &ROWS[self as usize]
    }

    /// Its name in the text form.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// How many operands it takes.
    #[inline]
    pub fn arity(self) -> usize {
        self.row().operands.len()
    }

    /// Whether its first two operands may change places.
    #[inline]
    pub fn commutes(self) -> bool {
        self.row().commutes
    }

    /// Roughly how many machine instructions it is worth.
    #[inline]
    pub fn cost(self) -> u32 {
        self.row().cost.into()
    }

    /// Whether it compares two numbers.
    #[inline]
    pub fn is_comparison(self) -> bool {
        (Self::IEq as u8..=Self::FOrdered as u8).contains(&(self as u8))
    }

    /// The type of its result on these operands; `None` for a conversion, which must be told.
    #[inline(always)]
    pub fn result_type(self, operand_type: impl Fn(usize) -> Type) -> Option<Type> {
        match *self.row() {
            AluRow { result: TypeClass(types), .. } if types.is_power_of_two() => {
                Some(Type::new(types.ilog2() as usize))
            }
            AluRow { operands: [classes::Same, ..], .. } => Some(operand_type(0)),
            AluRow { operands: [_, classes::Same, ..], .. } => Some(operand_type(1)),
            _ => None,
        }
    }

    /// What it takes and gives, in words.
    pub(super) fn signature(self) -> String {
        let row = self.row();
        let (mut operands, mut result) =
            (Vec::from_iter(row.operands.iter().map(|it| it.in_words())), row.result.in_words());
        let common = if row.operands.contains(&classes::Same) {
            Some(std::mem::replace(&mut result, "T"))
        } else {
            row.operands.contains(&classes::First).then(|| std::mem::replace(&mut operands[0], "T"))
        };
        let common = common.map_or(String::new(), |class| format!(", where T is {class}"));
        let limit = match self {
            Self::Bitcast => " of the same width",
            Self::FExp2 | Self::FLog2 | Self::FSin | Self::FCos => " below 64 bits",
            _ => "",
        };
        format!("takes ({}) and gives {result}{common}{limit}", operands.join(", "))
    }

    /// Whether it can make a `result` from such operands.
    #[inline(always)]
    pub fn accepts(self, result: Type, operands: &[Type]) -> bool {
        let fits = |class: TypeClass, ty: Type| match class {
            classes::Same => ty == result,
            classes::First => ty == operands[0],
            _ => class.contains(ty),
        };
        let row = self.row();
        operands.len() == row.operands.len()
            && row.result.contains(result)
            && (0..operands.len()).all(|index| fits(row.operands[index], operands[index]))
            && match self {
                Self::Bitcast => result.bits() == operands[0].bits(),
                Self::FExp2 | Self::FLog2 | Self::FSin | Self::FCos => result != Type::F64,
                _ => true,
            }
    }
}
