//! The core instructions that compute with numbers.

use super::context::Translator;
use super::matrices::{self, columns, matrix};
use crate::error::{Result, name_of, require, unsupported};
use crate::words::RawInst;
use gcnc_ir::expand::{Components, bits, math, vector};
use gcnc_ir::{Alu, Builder, Derivative, Type, Value};
use spirv::{FPRoundingMode, Op};

/// The instructions that are one operation of the IR on each component.
pub(super) fn plain(op: Op) -> Option<Alu> {
    use Op::*;
    Some(match op {
        FAdd => Alu::FAdd,
        FMul | VectorTimesScalar | MatrixTimesScalar => Alu::FMul,
        FDiv => Alu::FDiv,
        FNegate => Alu::FNeg,
        IAdd => Alu::IAdd,
        ISub => Alu::ISub,
        IMul => Alu::IMul,
        UDiv => Alu::UDiv,
        SDiv => Alu::SDiv,
        UMod => Alu::URem,
        SRem => Alu::SRem,
        SMod => Alu::SMod,
        BitwiseAnd | LogicalAnd => Alu::And,
        BitwiseOr | LogicalOr => Alu::Or,
        BitwiseXor | LogicalNotEqual => Alu::Xor,
        Not | LogicalNot => Alu::Not,
        BitReverse => Alu::BitReverse,
        Select => Alu::Select,
        ConvertFToU => Alu::FToU,
        ConvertFToS => Alu::FToS,
        ConvertUToF => Alu::UToF,
        ConvertSToF => Alu::SToF,
        UConvert | ConvertPtrToU | ConvertUToPtr => Alu::ZExt,
        SConvert => Alu::SExt,
        _ => return None,
    })
}

/// A comparison's operation, whether its operands change places, and whether its result is inverted.
fn comparison(op: Op) -> Option<(Alu, bool, bool)> {
    use Op::*;
    Some(match op {
        IEqual => (Alu::IEq, false, false),
        INotEqual => (Alu::IEq, false, true),
        LogicalEqual => (Alu::Xor, false, true),
        ULessThan => (Alu::ULt, false, false),
        UGreaterThan => (Alu::ULt, true, false),
        ULessThanEqual => (Alu::ULt, true, true),
        UGreaterThanEqual => (Alu::ULt, false, true),
        SLessThan => (Alu::SLt, false, false),
        SGreaterThan => (Alu::SLt, true, false),
        SLessThanEqual => (Alu::SLt, true, true),
        SGreaterThanEqual => (Alu::SLt, false, true),
        FOrdEqual => (Alu::FEq, false, false),
        FUnordNotEqual => (Alu::FEq, false, true),
        FOrdNotEqual => (Alu::FLtGt, false, false),
        FUnordEqual => (Alu::FLtGt, false, true),
        FOrdLessThan => (Alu::FLt, false, false),
        FOrdGreaterThan => (Alu::FLt, true, false),
        FUnordLessThanEqual => (Alu::FLt, true, true),
        FUnordGreaterThanEqual => (Alu::FLt, false, true),
        FOrdLessThanEqual => (Alu::FLe, false, false),
        FOrdGreaterThanEqual => (Alu::FLe, true, false),
        FUnordLessThan => (Alu::FLe, true, true),
        FUnordGreaterThan => (Alu::FLe, false, true),
        Ordered => (Alu::FOrdered, false, false),
        Unordered => (Alu::FOrdered, false, true),
        _ => return None,
    })
}

fn shift(b: &mut Builder, alu: Alu, [x, count]: [Value; 2]) -> Value {
    let count = b.zext(Type::I32, count);
    b.alu(alu, &[x, count])
}

/// The low and the high part of a sum, a difference or a product.
pub(super) fn extended(b: &mut Builder, op: Op, x: Value, y: Value) -> (Value, Value) {
    let (low, wraps) = match op {
        Op::IAddCarry => {
            let sum = b.iadd(x, y);
            (sum, b.alu(Alu::ULt, &[sum, x]))
        }
        Op::ISubBorrow => (b.isub(x, y), b.alu(Alu::ULt, &[x, y])),
        _ => return (b.imul(x, y), b.alu(if op == Op::UMulExtended { Alu::UMulHi } else { Alu::SMulHi }, &[x, y])),
    };
    (low, b.bool_to_number(b.ty(x), wraps))
}

/// One operation on each component of the operands from `first` on.
#[inline]
pub(super) fn apply(t: &mut Translator, inst: RawInst, first: usize, alu: Alu) -> Result<()> {
    match alu.arity() {
        1 => t.map(inst, first, &|b, ty, [x]| b.convert(alu, ty, x)),
        2 => t.map::<2>(inst, first, &|b, _, operands| b.alu(alu, &operands)),
        _ => t.map::<3>(inst, first, &|b, _, operands| b.alu(alu, &operands)),
    }
}

pub(super) fn instruction(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    if let Some(alu) = plain(inst.op) {
        return apply(t, inst, 2, alu);
    }
    if let Some((alu, swaps, inverts)) = comparison(inst.op) {
        return t.map(inst, 2, &|b, _, [x, y]| {
            let holds = b.alu(alu, &if swaps { [y, x] } else { [x, y] });
            if inverts { b.not(holds) } else { holds }
        });
    }
    match inst.op {
        FSub => t.map(inst, 2, &|b, _, [x, y]| b.fsub(x, y)),
        FMod => t.map(inst, 2, &|b, _, [x, y]| math::float_remainder(b, Alu::FFloor, x, y)),
        FRem => t.map(inst, 2, &|b, _, [x, y]| math::float_remainder(b, Alu::FTrunc, x, y)),
        SNegate => t.map(inst, 2, &|b, _, [x]| b.with_number(Alu::IMul, x, -1.0)),
        ShiftLeftLogical => t.map(inst, 2, &|b, _, operands| shift(b, Alu::Shl, operands)),
        ShiftRightLogical => t.map(inst, 2, &|b, _, operands| shift(b, Alu::LShr, operands)),
        ShiftRightArithmetic => t.map(inst, 2, &|b, _, operands| shift(b, Alu::AShr, operands)),
        BitFieldInsert => {
            t.map(inst, 2, &|b, _, [base, new, offset, count]| bits::insert_bits(b, base, new, offset, count))
        }
        BitFieldSExtract | BitFieldUExtract => t.map(inst, 2, &|b, _, [base, offset, count]| {
            bits::extract_bits(b, inst.op == BitFieldSExtract, base, offset, count)
        }),
        BitCount => t.map(inst, 2, &|b, ty, [x]| {
            let count = b.alu(Alu::BitCount, &[x]);
            b.zext(ty, count)
        }),
        IsNan => t.map(inst, 2, &|b, _, [x]| {
            let is_number = b.alu(Alu::FOrdered, &[x, x]);
            b.not(is_number)
        }),
        IsInf => t.map(inst, 2, &|b, _, [x]| {
            let magnitude = b.fabs(x);
            b.with_number(Alu::FEq, magnitude, f64::INFINITY)
        }),
        QuantizeToF16 => t.map(inst, 2, &|b, _, [x]| math::quantize_to_half(b, x)),
        FConvert => convert_float(t, inst),
        MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix | OuterProduct => matrices::product(t, inst),
        _ => {
            let result = vector_arithmetic(t, inst)?;
            t.define_from(inst, &result)
        }
    }
}

fn convert_float(t: &mut Translator, inst: RawInst) -> Result<()> {
    let ty = t.types.shape(t.result_type(inst)?).scalar;
    let usual = if t.module.float_controls.rounds_to_zero(ty) { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
    t.spend(t.directory.annotations.count(t.ids, inst.id(1)?))?;
    let rounding = t.directory.annotations.of(t.words, t.ids, inst.id(1)?)?.rounding.unwrap_or(usual);
    let from = t.value(inst.id(2)?)?.1;
    match (t.types.shape(from).scalar, ty, rounding) {
        _ if rounding == usual => apply(t, inst, 2, Alu::FConvert),
        (Type::F32, Type::F16, FPRoundingMode::RTZ) => t.map(inst, 2, &|b, ty, [x]| {
            let word = b.alu(Alu::PackHalves, &[x, x]);
            let bits = b.zext(Type::I16, word);
            b.bitcast(ty, bits)
        }),
        (from, ..) => unsupported!(
            "converting a {} to a {} with the rounding mode {rounding:?}",
            t.types.describe(from),
            t.types.describe(ty)
        ),
    }
}

/// The instructions in which a component of the result depends on several of an operand.
fn vector_arithmetic(t: &mut Translator, inst: RawInst) -> Result<Components> {
    use Op::*;
    let scalar = match inst.op {
        Dot => {
            let (x, y) = (t.components(inst.id(2)?)?, t.components(inst.id(3)?)?);
            vector::dot(t.b, &x, &y)
        }
        Any | All => {
            let vector = t.components(inst.id(2)?)?;
            vector::combine(t.b, if inst.op == Any { Alu::Or } else { Alu::And }, &vector)
        }
        VectorExtractDynamic => {
            let (vector, index) = (t.components(inst.id(2)?)?, t.scalar(inst.id(3)?)?);
            vector::extract_component(t.b, &vector, index)
        }
        VectorInsertDynamic => {
            let vector = t.components(inst.id(2)?)?;
            let (new, index) = (t.scalar(inst.id(3)?)?, t.scalar(inst.id(4)?)?);
            return Ok(vector::insert_component(t.b, &vector, index, new));
        }
        Transpose => {
            let (components, rows) = columns(t, inst.id(2)?)?;
            return Ok(matrix(&components, rows)?.transpose());
        }
        Bitcast => {
            let (numbers, ty) = (t.components(inst.id(2)?)?, t.result_type(inst)?);
            return Ok(bits::reinterpret(t.b, t.types.shape(ty).scalar, &numbers));
        }
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
            let (x, y) = (t.components(inst.id(2)?)?, t.components(inst.id(3)?)?);
            let (low, high): (Components, Components) =
                x.iter().zip(y).map(|(&x, y)| extended(t.b, inst.op, x, y)).unzip();
            return Ok(low.into_iter().chain(high).collect());
        }
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => integer_dot(t, inst)?,
        other => unsupported!("{}", name_of(other)),
    };
    Ok(Components::from_slice(&[scalar]))
}

fn integer_dot(t: &mut Translator, inst: RawInst) -> Result<Value> {
    use Op::*;
    let ty = t.result_type(inst)?;
    let signs = [!matches!(inst.op, UDot | UDotAccSat), matches!(inst.op, SDot | SDotAccSat)];
    let mut factors = [t.components(inst.id(2)?)?, t.components(inst.id(3)?)?];
    for (vector, is_signed) in factors.iter_mut().zip(signs) {
        if vector.len() == 1 {
            *vector = bits::reinterpret(t.b, Type::I8, vector);
        }
        vector.iter_mut().for_each(|x| *x = if is_signed { t.b.sext(ty, *x) } else { t.b.zext(ty, *x) });
    }
    let products = vector::componentwise(t.b, Alu::IMul, &factors[0], &factors[1]);
    let sum = vector::combine(t.b, Alu::IAdd, &products);
    if matches!(inst.op, SDot | UDot | SUDot) {
        return Ok(sum);
    }
    let accumulator = t.scalar(inst.id(4)?)?;
    Ok(bits::saturating_add(t.b, signs[0], sum, accumulator))
}

pub(super) fn derivative(t: &mut Translator, inst: RawInst) -> Result<()> {
    use Op::*;
    require!(t.module.has_quads(), "only a fragment shader, or a compute shader with quads, has derivatives");
    let is_fine = matches!(inst.op, DPdxFine | DPdyFine | FwidthFine);
    let [x, y] =
        if is_fine { [Derivative::FineX, Derivative::FineY] } else { [Derivative::CoarseX, Derivative::CoarseY] };
    t.map(inst, 2, &|b, ty, [value]| {
        let value = b.convert(Alu::FConvert, Type::F32, value);
        let rate = match inst.op {
            DPdx | DPdxFine | DPdxCoarse => b.derivative(x, value),
            DPdy | DPdyFine | DPdyCoarse => b.derivative(y, value),
            _ => {
                let [x, y] = [x, y].map(|way| b.derivative(way, value)).map(|rate| b.fabs(rate));
                b.fadd(x, y)
            }
        };
        b.convert(Alu::FConvert, ty, rate)
    })
}
