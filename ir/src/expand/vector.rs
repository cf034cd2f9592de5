//! Vectors and matrices. They exist only here: what is built is scalar.

use crate::{Alu, BuildError, Builder, Type, Value};
use smallvec::SmallVec;

/// The components of a vector, or of a matrix column by column.
pub type Components = SmallVec<[Value; 16]>;

/// A matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    components: &'a [Value],
    rows: usize,
}

impl<'a> Matrix<'a> {
    /// The matrix with these components, column by column; `None` unless they make one to four rows and columns.
    pub fn new(components: &'a [Value], rows: usize) -> Option<Self> {
        let fits = (1..=4).contains(&rows) && (1..=4).any(|columns| columns * rows == components.len());
        fits.then_some(Self { components, rows })
    }

    fn columns(self) -> usize {
        self.components.len() / self.rows
    }

    fn at(self, column: usize, row: usize) -> Value {
        self.components[column * self.rows + row]
    }

    fn row(self, row: usize) -> impl Iterator<Item = Value> {
        self.components[row..].iter().copied().step_by(self.rows)
    }

    /// The components of its transpose.
    pub fn transpose(self) -> Components {
        (0..self.rows).flat_map(|row| self.row(row)).collect()
    }
}

#[cold]
pub(super) fn wrong_shape(b: &mut Builder) -> Value {
    b.fail(BuildError::Misuse("the sizes of vectors or matrices do not fit together"));
    b.undef(Type::F32)
}

/// The components of `vector` at these positions.
pub fn swizzle(b: &mut Builder, vector: &[Value], positions: &[u8]) -> Components {
    let pick = |&position| vector.get(usize::from(position)).copied().unwrap_or_else(|| wrong_shape(b));
    positions.iter().map(pick).collect()
}

/// Arithmetic on each pair of components.
pub fn componentwise(b: &mut Builder, alu: Alu, x: &[Value], y: &[Value]) -> Components {
    zip_with(b, x, y, |b, x, y| b.alu(alu, &[x, y]))
}

fn zip_with(
    b: &mut Builder,
    x: &[Value],
    y: &[Value],
    mut f: impl FnMut(&mut Builder, Value, Value) -> Value,
) -> Components {
    if x.len() != y.len() {
        wrong_shape(b);
    }
    x.iter().zip(y).map(|(&x, &y)| f(b, x, y)).collect()
}

/// Combines all components, from the first on.
pub fn combine(b: &mut Builder, alu: Alu, vector: &[Value]) -> Value {
    vector.iter().copied().reduce(|all, next| b.alu(alu, &[all, next])).unwrap_or_else(|| wrong_shape(b))
}

/// A float vector times a scalar.
pub fn scale(b: &mut Builder, vector: &[Value], factor: Value) -> Components {
    vector.iter().map(|&component| b.fmul(component, factor)).collect()
}

/// The component at an index that need not be constant. Out of range, it is any of them.
pub fn extract_component(b: &mut Builder, vector: &[Value], index: Value) -> Value {
    let Some((&first, rest)) = vector.split_first() else { return wrong_shape(b) };
    rest.iter().zip(1..).fold(first, |chosen, (&component, position)| {
        let is_meant = b.with_number(Alu::IEq, index, position.into());
        b.select(is_meant, component, chosen)
    })
}

/// The vector with the component at an index replaced.
pub fn insert_component(b: &mut Builder, vector: &[Value], index: Value, new: Value) -> Components {
    let replace = |(&old, position): (&Value, u32)| {
        let is_meant = b.with_number(Alu::IEq, index, position.into());
        b.select(is_meant, new, old)
    };
    vector.iter().zip(0..).map(replace).collect()
}

fn sum_of_products(b: &mut Builder, x: impl Iterator<Item = Value>, y: &[Value]) -> Value {
    let sum = x.zip(y).fold(None, |sum, (x, &y)| {
        let product = b.fmul(x, y);
        Some(sum.map_or(product, |sum| b.fadd(sum, product)))
    });
    sum.unwrap_or_else(|| wrong_shape(b))
}

/// The dot product.
pub fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    if x.len() == y.len() { sum_of_products(b, x.iter().copied(), y) } else { wrong_shape(b) }
}

/// `w * x - y * z`
fn difference_of_products(b: &mut Builder, [w, x, y, z]: [Value; 4]) -> Value {
    let (first, second) = (b.fmul(w, x), b.fmul(y, z));
    b.fsub(first, second)
}

/// The cross product.
pub fn cross(b: &mut Builder, x: [Value; 3], y: [Value; 3]) -> [Value; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| difference_of_products(b, [x[i], y[j], x[j], y[i]]))
}

/// The Euclidean length.
pub fn length(b: &mut Builder, vector: &[Value]) -> Value {
    if let [only] = *vector {
        return b.fabs(only);
    }
    let square = dot(b, vector, vector);
    b.alu(Alu::FSqrt, &[square])
}

/// The distance between two points.
pub fn distance(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let difference = zip_with(b, x, y, Builder::fsub);
    length(b, &difference)
}

/// The vector of length one in the same direction.
pub fn normalize(b: &mut Builder, vector: &[Value]) -> Components {
    if let [only] = *vector {
        return [b.alu(Alu::FSign, &[only])].into_iter().collect();
    }
    let square = dot(b, vector, vector);
    let factor = b.alu(Alu::FRsq, &[square]);
    scale(b, vector, factor)
}

/// `normal` if `reference` points against `incident`, else its opposite.
pub fn face_forward(b: &mut Builder, normal: &[Value], incident: &[Value], reference: &[Value]) -> Components {
    let alignment = dot(b, reference, incident);
    let faces = b.with_number(Alu::FLt, alignment, 0.0);
    let orient = |&component| {
        let opposite = b.fneg(component);
        b.select(faces, component, opposite)
    };
    normal.iter().map(orient).collect()
}

/// The direction of a ray after a mirror.
pub fn reflect(b: &mut Builder, incident: &[Value], normal: &[Value]) -> Components {
    let cosine = dot(b, normal, incident);
    let factor = b.with_number(Alu::FMul, cosine, -2.0);
    zip_with(b, incident, normal, |b, incident, normal| b.multiply_add(normal, factor, incident))
}

/// The direction of a ray past a surface with this ratio of refractive indices; zero if none gets through.
pub fn refract(b: &mut Builder, incident: &[Value], normal: &[Value], ratio: Value) -> Components {
    let cosine = dot(b, normal, incident);
    let ratio = b.convert(Alu::FConvert, b.ty(cosine), ratio);
    let [zero, one] = [0.0, 1.0].map(|number| b.like(cosine, number));
    let (cosine_squared, ratio_squared) = (b.fmul(cosine, cosine), b.fmul(ratio, ratio));
    let sine_squared = b.fsub(one, cosine_squared);
    let bent = b.fmul(ratio_squared, sine_squared);
    let remaining = b.fsub(one, bent);
    let root = b.alu(Alu::FSqrt, &[remaining]);
    let factor = b.multiply_add(ratio, cosine, root);
    let is_reflected = b.flt(remaining, zero);
    zip_with(b, incident, normal, |b, incident, normal| {
        let component = difference_of_products(b, [ratio, incident, factor, normal]);
        b.select(is_reflected, zero, component)
    })
}

/// The product of matrices. A vector is a matrix of one column on the right, and of one row on the left.
pub fn matrix_product(b: &mut Builder, left: Matrix, right: Matrix) -> Components {
    if left.columns() != right.rows {
        wrong_shape(b);
    }
    let mut product = Components::new();
    for column in right.components.chunks(right.rows) {
        product.extend((0..left.rows).map(|row| sum_of_products(b, left.row(row), column)));
    }
    product
}

/// The determinant of a square matrix.
pub fn determinant(b: &mut Builder, matrix: Matrix) -> Value {
    if matrix.columns() != matrix.rows {
        return wrong_shape(b);
    }
    let all = (1 << matrix.rows) - 1;
    minor(b, matrix, all, all)
}

/// The inverse of a square matrix.
pub fn inverse(b: &mut Builder, matrix: Matrix) -> Components {
    let determinant = determinant(b, matrix);
    let factor = b.alu(Alu::FRcp, &[determinant]);
    let (size, mut inverse) = (matrix.rows.min(matrix.columns()), Components::new());
    let all = (1 << size) - 1;
    for (column, row) in (0..size * size).map(|index| (index / size, index % size)) {
        let minor = minor(b, matrix, all ^ 1 << row, all ^ 1 << column);
        let cofactor = if (column + row) % 2 == 0 { minor } else { b.fneg(minor) };
        inverse.push(b.fmul(cofactor, factor));
    }
    inverse
}

/// The determinant of the columns and rows in these masks. Value numbering shares the smaller ones.
fn minor(b: &mut Builder, matrix: Matrix, columns: u8, rows: u8) -> Value {
    let column = columns.trailing_zeros() as usize;
    let mut sum = None;
    for (position, row) in (0..4).filter(|row| rows >> row & 1 != 0).enumerate() {
        let mut term = matrix.at(column, row);
        if rows.count_ones() > 1 {
            let rest = minor(b, matrix, columns ^ 1 << column, rows ^ 1 << row);
            term = b.fmul(term, rest);
        }
        sum = Some(sum.map_or(term, |sum| if position % 2 == 0 { b.fadd(sum, term) } else { b.fsub(sum, term) }));
    }
    sum.unwrap_or_else(|| b.like(matrix.at(0, 0), 1.0))
}
