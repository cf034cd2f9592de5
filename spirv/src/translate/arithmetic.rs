//! The core instructions that compute with numbers.

use super::Translator;
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::Id;
use crate::words::Inst;
use gcnc_ir::expand::{Components, Matrix, bits, math, vector};
use gcnc_ir::types::TypeKind;
use gcnc_ir::{Alu, Builder, Derivative, Type, Value};
use spirv::{FPRoundingMode, Op};

/// The instructions that are one operation of the IR on each component.
fn plain(op: Op) -> Option<Alu> {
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
fn extended(b: &mut Builder, op: Op, x: Value, y: Value) -> (Value, Value) {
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

pub(super) fn matrix(components: &[Value], rows: usize) -> Result<Matrix<'_>> {
    let Some(matrix) = Matrix::new(components, rows) else { invalid!("an operand is not a vector or a matrix") };
    Ok(matrix)
}

impl Translator<'_> {
    /// One operation on each component of the operands from `first` on.
    #[inline]
    pub(super) fn apply(&mut self, inst: Inst, first: usize, alu: Alu) -> Result<()> {
        match alu.arity() {
            1 => self.map(inst, first, &|b, ty, [x]| b.convert(alu, ty, x)),
            2 => self.map::<2>(inst, first, &|b, _, operands| b.alu(alu, &operands)),
            _ => self.map::<3>(inst, first, &|b, _, operands| b.alu(alu, &operands)),
        }
    }

    pub(super) fn arithmetic(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        if let Some(alu) = plain(inst.op) {
            return self.apply(inst, 2, alu);
        }
        if let Some((alu, swaps, inverts)) = comparison(inst.op) {
            return self.map(inst, 2, &|b, _, [x, y]| {
                let holds = b.alu(alu, &if swaps { [y, x] } else { [x, y] });
                if inverts { b.not(holds) } else { holds }
            });
        }
        match inst.op {
            FSub => self.map(inst, 2, &|b, _, [x, y]| b.fsub(x, y)),
            FMod => self.map(inst, 2, &|b, _, [x, y]| math::float_remainder(b, Alu::FFloor, x, y)),
            FRem => self.map(inst, 2, &|b, _, [x, y]| math::float_remainder(b, Alu::FTrunc, x, y)),
            SNegate => self.map(inst, 2, &|b, _, [x]| b.with_number(Alu::IMul, x, -1.0)),
            ShiftLeftLogical => self.map(inst, 2, &|b, _, operands| shift(b, Alu::Shl, operands)),
            ShiftRightLogical => self.map(inst, 2, &|b, _, operands| shift(b, Alu::LShr, operands)),
            ShiftRightArithmetic => self.map(inst, 2, &|b, _, operands| shift(b, Alu::AShr, operands)),
            BitFieldInsert => {
                self.map(inst, 2, &|b, _, [base, new, offset, count]| bits::insert_bits(b, base, new, offset, count))
            }
            BitFieldSExtract | BitFieldUExtract => self.map(inst, 2, &|b, _, [base, offset, count]| {
                bits::extract_bits(b, inst.op == BitFieldSExtract, base, offset, count)
            }),
            BitCount => self.map(inst, 2, &|b, ty, [x]| {
                let count = b.alu(Alu::BitCount, &[x]);
                b.zext(ty, count)
            }),
            IsNan => self.map(inst, 2, &|b, _, [x]| {
                let is_number = b.alu(Alu::FOrdered, &[x, x]);
                b.not(is_number)
            }),
            IsInf => self.map(inst, 2, &|b, _, [x]| {
                let magnitude = b.fabs(x);
                b.with_number(Alu::FEq, magnitude, f64::INFINITY)
            }),
            QuantizeToF16 => self.map(inst, 2, &|b, _, [x]| math::quantize_to_half(b, x)),
            FConvert => self.convert_float(inst),
            _ => {
                let result = self.vector_arithmetic(inst)?;
                self.define_from(inst, &result)
            }
        }
    }

    fn convert_float(&mut self, inst: Inst) -> Result<()> {
        let ty = self.types.shape(self.result_type(inst)?).scalar;
        let usual =
            if self.module.float_controls.rounds_to_zero(ty) { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        self.spend(self.outline.annotations.count(self.ids, inst.id(1)?))?;
        let rounding = self.outline.annotations.of(self.words, self.ids, inst.id(1)?)?.rounding.unwrap_or(usual);
        let from = self.value(inst.id(2)?)?.1;
        match (self.types.shape(from).scalar, ty, rounding) {
            _ if rounding == usual => self.apply(inst, 2, Alu::FConvert),
            (Type::F32, Type::F16, FPRoundingMode::RTZ) => self.map(inst, 2, &|b, ty, [x]| {
                let word = b.alu(Alu::PackHalves, &[x, x]);
                let bits = b.zext(Type::I16, word);
                b.bitcast(ty, bits)
            }),
            (from, ..) => unsupported!(
                "converting a {} to a {} with the rounding mode {rounding:?}",
                self.describe(from),
                self.describe(ty)
            ),
        }
    }

    /// A vector or a matrix, and how many rows it has. A vector is one column.
    pub(super) fn columns(&mut self, id: Id) -> Result<(Components, usize)> {
        let (components, ty) = (self.components(id)?, self.ids.record(id)?.ty);
        let columns = if let &TypeKind::Matrix(_, columns) = self.types.kind(ty) { columns as usize } else { 1 };
        let rows = components.len() / columns;
        Ok((components, rows))
    }

    /// The instructions in which a component of the result depends on several of an operand.
    fn vector_arithmetic(&mut self, inst: Inst) -> Result<Components> {
        use Op::*;
        let scalar = match inst.op {
            Dot => {
                let (x, y) = (self.components(inst.id(2)?)?, self.components(inst.id(3)?)?);
                vector::dot(self.b, &x, &y)
            }
            Any | All => {
                let vector = self.components(inst.id(2)?)?;
                vector::combine(self.b, if inst.op == Any { Alu::Or } else { Alu::And }, &vector)
            }
            VectorExtractDynamic => {
                let (vector, index) = (self.components(inst.id(2)?)?, self.scalar(inst.id(3)?)?);
                vector::extract_component(self.b, &vector, index)
            }
            VectorInsertDynamic => {
                let vector = self.components(inst.id(2)?)?;
                let (new, index) = (self.scalar(inst.id(3)?)?, self.scalar(inst.id(4)?)?);
                return Ok(vector::insert_component(self.b, &vector, index, new));
            }
            MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix | OuterProduct => {
                let ((left, rows), (right, inner)) = (self.columns(inst.id(2)?)?, self.columns(inst.id(3)?)?);
                let left = matrix(&left, if inst.op == VectorTimesMatrix { 1 } else { rows })?;
                let right = matrix(&right, if inst.op == OuterProduct { 1 } else { inner })?;
                return Ok(vector::matrix_product(self.b, left, right));
            }
            Transpose => {
                let (components, rows) = self.columns(inst.id(2)?)?;
                return Ok(matrix(&components, rows)?.transpose());
            }
            Bitcast => {
                let (numbers, ty) = (self.components(inst.id(2)?)?, self.result_type(inst)?);
                return Ok(bits::reinterpret(self.b, self.types.shape(ty).scalar, &numbers));
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let (x, y) = (self.components(inst.id(2)?)?, self.components(inst.id(3)?)?);
                let (low, high): (Components, Components) =
                    x.iter().zip(y).map(|(&x, y)| extended(self.b, inst.op, x, y)).unzip();
                return Ok(low.into_iter().chain(high).collect());
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst)?,
            other => unsupported!("Op{other:?}"),
        };
        Ok(Components::from_slice(&[scalar]))
    }

    fn integer_dot(&mut self, inst: Inst) -> Result<Value> {
        use Op::*;
        let ty = self.result_type(inst)?;
        let signs = [!matches!(inst.op, UDot | UDotAccSat), matches!(inst.op, SDot | SDotAccSat)];
        let mut factors = [self.components(inst.id(2)?)?, self.components(inst.id(3)?)?];
        for (vector, is_signed) in factors.iter_mut().zip(signs) {
            if vector.len() == 1 {
                *vector = bits::reinterpret(self.b, Type::I8, vector);
            }
            vector.iter_mut().for_each(|x| *x = if is_signed { self.b.sext(ty, *x) } else { self.b.zext(ty, *x) });
        }
        let products = vector::componentwise(self.b, Alu::IMul, &factors[0], &factors[1]);
        let sum = vector::combine(self.b, Alu::IAdd, &products);
        if matches!(inst.op, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let accumulator = self.scalar(inst.id(4)?)?;
        Ok(bits::saturating_add(self.b, signs[0], sum, accumulator))
    }

    pub(super) fn derivative(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        require!(self.module.stage == gcnc_ir::Stage::Fragment, "only a fragment shader has derivatives");
        let is_fine = matches!(inst.op, DPdxFine | DPdyFine | FwidthFine);
        let [x, y] =
            if is_fine { [Derivative::FineX, Derivative::FineY] } else { [Derivative::CoarseX, Derivative::CoarseY] };
        self.map(inst, 2, &|b, ty, [value]| {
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
}
