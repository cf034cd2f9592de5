//! Arithmetic, and the built-in functions of shading languages.

use super::{Builder, Result, Scalar, Type, Value, require};
use gcnc_ir::expand::{Components, Matrix, Transcendental, math, vector};
use gcnc_ir::{self as ir, Alu, Derivative};

/// The component types that an operation takes.
#[derive(Clone, Copy)]
enum Takes {
    Any,
    Numbers,
    /// Floats and signed integers.
    Signed,
    Integers,
    /// Integers and bools.
    Bits,
    Bools,
    Floats,
    /// `f16` and `f32`.
    Short,
    F32,
}

impl Takes {
    fn allows(self, scalar: Scalar) -> bool {
        match self {
            Self::Any => true,
            Self::Numbers => scalar != Scalar::Bool,
            Self::Signed => scalar.is_float() || scalar.is_signed(),
            Self::Integers => scalar.is_integer(),
            Self::Bits => !scalar.is_float(),
            Self::Bools => scalar == Scalar::Bool,
            Self::Floats => scalar.is_float(),
            Self::Short => matches!(scalar, Scalar::F16 | Scalar::F32),
            Self::F32 => scalar == Scalar::F32,
        }
    }
}

/// How an operation treats the components of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OperandForm {
    /// One by one.
    Each,
    /// One by one, and each gives a bool.
    Test,
    /// As whole vectors of one type.
    Vectors,
    Matrices,
}

macro_rules! operations {
    ($($op:ident $name:literal $arity:literal $takes:ident $form:ident $doc:literal;)*) => {
        /// What [`Builder::apply`] can compute. The meaning and the precision are GLSL's, unless said otherwise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`: ", $doc)] $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// Its name, such as `smoothstep`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            fn signature(self) -> (usize, Takes, OperandForm) {
                match self { $(Self::$op => ($arity, Takes::$takes, OperandForm::$form),)* }
            }
        }
    };
}

operations! {
    // variant   name   operands takes form
    Add          "add"           2 Numbers  Each     "`x + y`. Integers wrap round.";
    Sub          "sub"           2 Numbers  Each     "`x - y`.";
    Mul          "mul"           2 Numbers  Each     "`x * y`, component by component even for matrices.";
    Div          "div"           2 Numbers  Each     "`x / y`. An integer rounds toward zero, and is any value for a `y` of 0.";
    Rem          "rem"           2 Numbers  Each     "the remainder of `x / y` with the sign of `x`.";
    Mod          "mod"           2 Numbers  Each     "the remainder of `x / y` with the sign of `y`.";
    Neg          "neg"           1 Signed   Each     "`-x`.";
    Abs          "abs"           1 Signed   Each     "the absolute value.";
    Sign         "sign"          1 Signed   Each     "-1, 0 or 1.";
    Min          "min"           2 Numbers  Each     "the lesser of two numbers.";
    Max          "max"           2 Numbers  Each     "the greater of two numbers.";
    Clamp        "clamp"         3 Numbers  Each     "`x` within `low` and `high`.";
    Not          "not"           1 Bits     Each     "the complement of an integer or a bool.";
    And          "and"           2 Bits     Each     "`x & y`, of integers or bools.";
    Or           "or"            2 Bits     Each     "`x | y`, of integers or bools.";
    Xor          "xor"           2 Bits     Each     "`x ^ y`, of integers or bools.";
    ShiftLeft    "shift_left"    2 Integers Each     "`x << count`. The count is any integer, modulo the width of `x`.";
    ShiftRight   "shift_right"   2 Integers Each     "`x >> count`, which keeps the sign of a signed `x`.";
    BitCount     "bit_count"     1 Integers Each     "the number of ones, in the operand's type.";
    Equal        "equal"         2 Any      Test     "`x == y`, a bool for each component.";
    NotEqual     "not_equal"     2 Any      Test     "`x != y`, which is the only comparison that NaN meets.";
    Less         "less"          2 Numbers  Test     "`x < y`.";
    LessEqual    "less_equal"    2 Numbers  Test     "`x <= y`.";
    Greater      "greater"       2 Numbers  Test     "`x > y`.";
    GreaterEqual "greater_equal" 2 Numbers  Test     "`x >= y`.";
    Select       "select"        3 Any      Each     "`condition ? x : y`, where the condition is one bool or one for each component.";
    Any          "any"           1 Bools    Vectors  "whether some component is true.";
    All          "all"           1 Bools    Vectors  "whether all components are true.";
    Floor        "floor"         1 Floats   Each     "rounds down.";
    Ceil         "ceil"          1 Floats   Each     "rounds up.";
    Trunc        "trunc"         1 Floats   Each     "rounds toward zero.";
    Round        "round"         1 Floats   Each     "rounds to nearest, and a tie to even.";
    Fract        "fract"         1 Floats   Each     "`x - floor(x)`.";
    Fma          "fma"           3 Floats   Each     "`x * y + z`, rounded once if it is precise.";
    Mix          "mix"           3 Floats   Each     "the blend from `x` to `y` at a weight.";
    Step         "step"          2 Floats   Each     "0 below an `edge`, else 1, for `x`.";
    SmoothStep   "smoothstep"    3 Floats   Each     "the Hermite curve from 0 at `low` to 1 at `high`, for `x`.";
    Sqrt         "sqrt"          1 Floats   Each     "the square root.";
    InverseSqrt  "inversesqrt"   1 Floats   Each     "the reciprocal of the square root.";
    Pow          "pow"           2 Short    Each     "`x` to the power `y`. From here to `atan2`, there is no `f64`.";
    Exp          "exp"           1 Short    Each     "e to a power.";
    Log          "log"           1 Short    Each     "the natural logarithm.";
    Exp2         "exp2"          1 Short    Each     "two to a power.";
    Log2         "log2"          1 Short    Each     "the logarithm to base two.";
    Sin          "sin"           1 Short    Each     "the sine. Angles are in radians.";
    Cos          "cos"           1 Short    Each     "the cosine.";
    Tan          "tan"           1 Short    Each     "the tangent.";
    Asin         "asin"          1 Short    Each     "the angle with this sine.";
    Acos         "acos"          1 Short    Each     "the angle with this cosine.";
    Atan         "atan"          1 Short    Each     "the angle with this tangent.";
    Atan2        "atan2"         2 Short    Each     "for `y` and `x`, the angle of the point (x, y).";
    DerivativeX  "dfdx"          1 F32      Each     "an `f32`'s change from pixel to pixel along x, in a fragment shader.";
    DerivativeY  "dfdy"          1 F32      Each     "the same along y.";
    Dot          "dot"           2 Floats   Vectors  "the dot product.";
    Cross        "cross"         2 Floats   Vectors  "the cross product of vectors of three.";
    Length       "length"        1 Floats   Vectors  "the Euclidean length.";
    Distance     "distance"      2 Floats   Vectors  "the distance between two points.";
    Normalize    "normalize"     1 Floats   Vectors  "the vector of length one in the same direction.";
    Reflect      "reflect"       2 Floats   Vectors  "an incident ray after a mirror with a normal.";
    Product      "product"       2 Floats   Matrices "a matrix times a matrix or a vector, or a vector times a matrix.";
    Transpose    "transpose"     1 Floats   Matrices "the matrix whose columns are the operand's rows.";
    Determinant  "determinant"   1 Floats   Matrices "the determinant of a square matrix.";
    Inverse      "inverse"       1 Floats   Matrices "the inverse of a square matrix.";
}

impl Op {
    /// The operation with this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }
}

/// The types and the components of up to three operands. The first stands in for those that are missing.
type Operands = [(Type, Components); 3];

/// A result, or `None` if the operands do not fit.
type Made = Option<(Type, Components)>;

impl Builder {
    /// Computes `op`. Its operands have one type, and nothing is converted. But where `op` works component by
    /// component, a scalar may stand for a vector or a matrix that is filled with it.
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Result<Value> {
        let (name, (arity, takes, form)) = (op.name(), op.signature());
        let plural = if arity == 1 { "" } else { "s" };
        require!(self, operands.len() == arity, "`{name}` takes {arity} operand{plural}, not {}", operands.len());
        if matches!(op, Op::DerivativeX | Op::DerivativeY) {
            self.require_stage(ir::Stage::Fragment, "derivatives")?;
        }
        let operand = |position| {
            let value: Value = *operands.get(position).unwrap_or(&operands[0]);
            self.parts(value).map(|components| (value.ty, components))
        };
        let given = [operand(0)?, operand(1)?, operand(2)?];
        let scalar = operands[usize::from(op == Op::Select)].ty.scalar();
        let fits = |(position, operand): (usize, &Value)| match (op, position) {
            (Op::Select, 0) => operand.ty.scalar() == Scalar::Bool,
            (Op::ShiftLeft | Op::ShiftRight, 1) => operand.ty.scalar().is_integer(),
            _ => operand.ty.scalar() == scalar,
        };
        let made = match form {
            _ if !takes.allows(scalar) || !operands.iter().enumerate().all(fits) => None,
            OperandForm::Each | OperandForm::Test => on_each(&mut self.inner, op, scalar, &given),
            OperandForm::Vectors => on_vectors(&mut self.inner, op, &given),
            OperandForm::Matrices => on_matrices(&mut self.inner, op, &given),
        };
        let Some((ty, components)) = made else {
            let types: Vec<String> = operands.iter().map(|operand| operand.ty.to_string()).collect();
            return Err(self.misuse(format_args!("`{name}` does not take ({})", types.join(", "))));
        };
        self.value(ty, &components)
    }
}

fn on_each(b: &mut ir::Builder, op: Op, scalar: Scalar, operands: &Operands) -> Made {
    let shapes = operands.iter().map(|(ty, _)| ty.with_scalar(scalar));
    let shape = shapes.clone().max_by_key(|ty| ty.components())?;
    let is_test = op.signature().2 == OperandForm::Test;
    if shapes.into_iter().any(|ty| ty != shape && ty.components() > 1) || is_test && shape.is_matrix() {
        return None;
    }
    let compute = |position: usize| {
        on_scalars(b, op, scalar, operands.each_ref().map(|(_, components)| components[position % components.len()]))
    };
    let components = (0..shape.components()).map(compute).collect::<Option<_>>()?;
    Some((if is_test { shape.with_scalar(Scalar::Bool) } else { shape }, components))
}

fn on_scalars(b: &mut ir::Builder, op: Op, scalar: Scalar, [x, y, z]: [ir::Value; 3]) -> Option<ir::Value> {
    use Alu::*;
    let is_float = scalar.is_float();
    let by_type = |float, signed, unsigned| match scalar.is_signed() {
        _ if is_float => float,
        true => signed,
        false => unsigned,
    };
    let (max, min, less) = (by_type(FMax, SMax, UMax), by_type(FMin, SMin, UMin), by_type(FLt, SLt, ULt));
    let at_most = |b: &mut ir::Builder, x, y| {
        if is_float {
            return b.alu(FLe, &[x, y]);
        }
        let is_more = b.alu(less, &[y, x]);
        b.not(is_more)
    };
    Some(match op {
        Op::Add => b.alu(by_type(FAdd, IAdd, IAdd), &[x, y]),
        Op::Sub if is_float => b.fsub(x, y),
        Op::Sub => b.isub(x, y),
        Op::Mul => b.alu(by_type(FMul, IMul, IMul), &[x, y]),
        Op::Div => b.alu(by_type(FDiv, SDiv, UDiv), &[x, y]),
        Op::Rem if is_float => math::float_remainder(b, FTrunc, x, y),
        Op::Mod if is_float => math::float_remainder(b, FFloor, x, y),
        Op::Rem | Op::Mod if !scalar.is_signed() => b.alu(URem, &[x, y]),
        Op::Rem => b.alu(SRem, &[x, y]),
        Op::Mod => b.alu(SMod, &[x, y]),
        Op::Neg if is_float => b.fneg(x),
        Op::Neg => {
            let zero = b.like(x, 0.0);
            b.isub(zero, x)
        }
        Op::Abs => b.alu(by_type(FAbs, IAbs, IAbs), &[x]),
        Op::Sign if is_float => b.alu(FSign, &[x]),
        Op::Sign => {
            let [low, high] = [u64::MAX, 1].map(|bits| b.constant(scalar.stored(), bits));
            math::clamp(b, [max, min], x, low, high)
        }
        Op::Min => b.alu(min, &[x, y]),
        Op::Max => b.alu(max, &[x, y]),
        Op::Clamp => math::clamp(b, [max, min], x, y, z),
        Op::Not => b.not(x),
        Op::And => b.and(x, y),
        Op::Or => b.or(x, y),
        Op::Xor => b.alu(Xor, &[x, y]),
        Op::ShiftLeft | Op::ShiftRight => {
            let count = b.zext(ir::Type::I32, y);
            b.alu(if op == Op::ShiftLeft { Shl } else { by_type(AShr, AShr, LShr) }, &[x, count])
        }
        Op::BitCount => {
            let count = b.alu(BitCount, &[x]);
            b.zext(scalar.stored(), count)
        }
        Op::Equal => b.equal(x, y),
        Op::NotEqual => {
            let is_equal = b.equal(x, y);
            b.not(is_equal)
        }
        Op::Less => b.alu(less, &[x, y]),
        Op::LessEqual => at_most(b, x, y),
        Op::Greater => b.alu(less, &[y, x]),
        Op::GreaterEqual => at_most(b, y, x),
        Op::Select => b.select(x, y, z),
        Op::Floor => b.alu(FFloor, &[x]),
        Op::Ceil => b.alu(FCeil, &[x]),
        Op::Trunc => b.alu(FTrunc, &[x]),
        Op::Round => b.alu(FRound, &[x]),
        Op::Fract => b.alu(FFract, &[x]),
        Op::Fma => math::fma(b, x, y, z),
        Op::Mix => math::mix(b, x, y, z),
        Op::Step => math::step(b, x, y),
        Op::SmoothStep => math::smooth_step(b, x, y, z),
        Op::Sqrt => b.alu(FSqrt, &[x]),
        Op::InverseSqrt => b.alu(FRsq, &[x]),
        Op::Pow => math::pow(b, x, y),
        Op::Exp => math::transcendental(b, Transcendental::Exp, x),
        Op::Log => math::transcendental(b, Transcendental::Log, x),
        Op::Exp2 => b.alu(FExp2, &[x]),
        Op::Log2 => b.alu(FLog2, &[x]),
        Op::Sin => math::transcendental(b, Transcendental::Sin, x),
        Op::Cos => math::transcendental(b, Transcendental::Cos, x),
        Op::Tan => math::transcendental(b, Transcendental::Tan, x),
        Op::Asin => math::transcendental(b, Transcendental::Asin, x),
        Op::Acos => math::transcendental(b, Transcendental::Acos, x),
        Op::Atan => math::transcendental(b, Transcendental::Atan, x),
        Op::Atan2 => math::atan2(b, x, y),
        Op::DerivativeX => b.derivative(Derivative::CoarseX, x),
        Op::DerivativeY => b.derivative(Derivative::CoarseY, x),
        _ => return None,
    })
}

fn on_vectors(b: &mut ir::Builder, op: Op, [(ty, x), (second, y), _]: &Operands) -> Made {
    let scalar = |value| Some((ty.scalar().into(), Components::from_slice(&[value])));
    match op {
        _ if ty != second || ty.is_matrix() => None,
        Op::Any => scalar(vector::combine(b, Alu::Or, x)),
        Op::All => scalar(vector::combine(b, Alu::And, x)),
        Op::Dot => scalar(vector::dot(b, x, y)),
        Op::Cross => {
            Some((*ty, Components::from_slice(&vector::cross(b, x[..].try_into().ok()?, y[..].try_into().ok()?))))
        }
        Op::Length => scalar(vector::length(b, x)),
        Op::Distance => scalar(vector::distance(b, x, y)),
        Op::Normalize => Some((*ty, vector::normalize(b, x))),
        Op::Reflect => Some((*ty, vector::reflect(b, x, y))),
        _ => None,
    }
}

fn on_matrices(b: &mut ir::Builder, op: Op, [(left, x), (right, y), _]: &Operands) -> Made {
    // A vector on the left is one row.
    let (columns, rows) = if left.is_matrix() { (left.columns(), left.rows()) } else { (left.rows(), 1) };
    let (scalar, matrix) = (left.scalar(), Matrix::new(x, rows.into())?);
    match op {
        _ if !left.is_matrix() && !right.is_matrix() => None,
        Op::Product if columns == right.rows() => {
            let product = vector::matrix_product(b, matrix, Matrix::new(y, columns.into())?);
            Some((Type::grid(scalar, right.columns(), rows), product))
        }
        Op::Transpose => Some((Type::grid(scalar, rows, columns), matrix.transpose())),
        Op::Determinant if columns == rows => {
            Some((scalar.into(), Components::from_slice(&[vector::determinant(b, matrix)])))
        }
        Op::Inverse if columns == rows => Some((*left, vector::inverse(b, matrix))),
        _ => None,
    }
}
