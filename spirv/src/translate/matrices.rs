//! Products of matrices. `(A * B) * v` is built as `A * (B * v)`, which for matrices of four rows takes 32 operations
//! in place of 80.

use super::context::Translator;
use super::store::{Factor, MatrixProduct};
use crate::error::{Result, invalid};
use crate::ids::Id;
use crate::words::RawInst;
use gcnc_ir::Value;
use gcnc_ir::expand::{Components, Matrix, vector};
use gcnc_ir::types::TypeKind;
use smallvec::{SmallVec, smallvec};
use spirv::Op;

/// How many of a block's latest products are searched.
const SEARCHED: usize = 8;
/// The most factors that a vector is taken through.
const MAX_FACTORS: usize = 4;

pub(super) fn matrix(components: &[Value], rows: usize) -> Result<Matrix<'_>> {
    let Some(matrix) = Matrix::new(components, rows) else { invalid!("an operand is not a vector or a matrix") };
    Ok(matrix)
}

/// A vector or a matrix, and how many rows it has. A vector is one column.
pub(super) fn columns(t: &mut Translator, id: Id) -> Result<(Components, usize)> {
    let (components, ty) = (t.components(id)?, t.ids.record(id)?.ty);
    let columns = if let &TypeKind::Matrix(_, columns) = t.types.kind(ty) { columns as usize } else { 1 };
    let rows = components.len() / columns;
    Ok((components, rows))
}

/// The matrices whose product `id` is, from left to right. That is just itself, unless they may be regrouped.
fn factors(t: &mut Translator, id: Id) -> Result<SmallVec<[Factor; MAX_FACTORS]>> {
    let (rows, scalars) = (columns(t, id)?.1, t.value(id)?.0);
    let mut latest = t.store.matrix_products.iter().rev().take(SEARCHED);
    let found = latest.find(|product| product.scalars == scalars).filter(|_| !t.b.is_precise());
    Ok(found.map_or_else(|| smallvec![Factor { scalars, rows }], |product| product.factors.clone()))
}

/// Any of the four instructions that multiply as matrices do.
pub(super) fn product(t: &mut Translator, inst: RawInst) -> Result<()> {
    let (first, second) = (inst.id(2)?, inst.id(3)?);
    let ((left, rows), (right, inner)) = (columns(t, first)?, columns(t, second)?);
    let mut result = if inst.op == Op::VectorTimesMatrix { left.clone() } else { right.clone() };
    match inst.op {
        Op::MatrixTimesVector => {
            for Factor { scalars, rows } in factors(t, first)?.into_iter().rev() {
                result =
                    vector::matrix_product(t.b, matrix(t.store.get(scalars), rows)?, matrix(&result, result.len())?);
            }
        }
        Op::VectorTimesMatrix => {
            for Factor { scalars, rows } in factors(t, second)? {
                result = vector::matrix_product(t.b, matrix(&result, 1)?, matrix(t.store.get(scalars), rows)?);
            }
        }
        Op::OuterProduct => result = vector::matrix_product(t.b, matrix(&left, rows)?, matrix(&right, 1)?),
        _ => result = vector::matrix_product(t.b, matrix(&left, rows)?, matrix(&right, inner)?),
    }
    t.define_from(inst, &result)?;
    if inst.op == Op::MatrixTimesMatrix && !t.b.is_precise() {
        let factors: SmallVec<_> = factors(t, first)?.into_iter().chain(factors(t, second)?).collect();
        let scalars = t.value(inst.id(1)?)?.0;
        t.store.matrix_products.extend((factors.len() <= MAX_FACTORS).then_some(MatrixProduct { scalars, factors }));
    }
    Ok(())
}
