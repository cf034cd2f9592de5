//! Vectors and matrices. They exist only here: what is built is scalar.

use super::{BuildError, Builder};
use crate::{Alu, Type, Value};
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

impl Builder {
    #[cold]
    pub(super) fn wrong_shape(&mut self) -> Value {
        self.fail(BuildError::Misuse("the sizes of vectors or matrices do not fit together"));
        self.undef(Type::F32)
    }

    /// The components of `vector` at these positions.
    pub fn swizzle(&mut self, vector: &[Value], positions: &[u8]) -> Components {
        let pick = |&position| vector.get(usize::from(position)).copied().unwrap_or_else(|| self.wrong_shape());
        positions.iter().map(pick).collect()
    }

    /// Arithmetic on each pair of components.
    pub fn componentwise(&mut self, alu: Alu, x: &[Value], y: &[Value]) -> Components {
        self.zip_with(x, y, |b, x, y| b.alu(alu, &[x, y]))
    }

    fn zip_with(
        &mut self,
        x: &[Value],
        y: &[Value],
        mut f: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Components {
        if x.len() != y.len() {
            self.wrong_shape();
        }
        x.iter().zip(y).map(|(&x, &y)| f(self, x, y)).collect()
    }

    /// Combines all components, from the first on.
    pub fn combine(&mut self, alu: Alu, vector: &[Value]) -> Value {
        vector.iter().copied().reduce(|all, next| self.alu(alu, &[all, next])).unwrap_or_else(|| self.wrong_shape())
    }

    /// A float vector times a scalar.
    pub fn scale(&mut self, vector: &[Value], factor: Value) -> Components {
        vector.iter().map(|&component| self.fmul(component, factor)).collect()
    }

    /// The component at an index that need not be constant. Out of range, it is any of them.
    pub fn extract_component(&mut self, vector: &[Value], index: Value) -> Value {
        let Some((&first, rest)) = vector.split_first() else { return self.wrong_shape() };
        rest.iter().zip(1..).fold(first, |chosen, (&component, position)| {
            let is_meant = self.with_number(Alu::IEq, index, position.into());
            self.select(is_meant, component, chosen)
        })
    }

    /// The vector with the component at an index replaced.
    pub fn insert_component(&mut self, vector: &[Value], index: Value, new: Value) -> Components {
        let replace = |(&old, position): (&Value, u32)| {
            let is_meant = self.with_number(Alu::IEq, index, position.into());
            self.select(is_meant, new, old)
        };
        vector.iter().zip(0..).map(replace).collect()
    }

    fn sum_of_products(&mut self, x: impl Iterator<Item = Value>, y: &[Value]) -> Value {
        let sum = x.zip(y).fold(None, |sum, (x, &y)| {
            let product = self.fmul(x, y);
            Some(sum.map_or(product, |sum| self.fadd(sum, product)))
        });
        sum.unwrap_or_else(|| self.wrong_shape())
    }

    /// The dot product.
    pub fn dot(&mut self, x: &[Value], y: &[Value]) -> Value {
        if x.len() == y.len() { self.sum_of_products(x.iter().copied(), y) } else { self.wrong_shape() }
    }

    /// `a * b - c * d`
    fn difference_of_products(&mut self, [a, b, c, d]: [Value; 4]) -> Value {
        let (first, second) = (self.fmul(a, b), self.fmul(c, d));
        self.fsub(first, second)
    }

    /// The cross product.
    pub fn cross(&mut self, x: [Value; 3], y: [Value; 3]) -> [Value; 3] {
        [(1, 2), (2, 0), (0, 1)].map(|(i, j)| self.difference_of_products([x[i], y[j], x[j], y[i]]))
    }

    /// The Euclidean length.
    pub fn length(&mut self, vector: &[Value]) -> Value {
        if let [only] = *vector {
            return self.fabs(only);
        }
        let square = self.dot(vector, vector);
        self.alu(Alu::FSqrt, &[square])
    }

    /// The distance between two points.
    pub fn distance(&mut self, x: &[Value], y: &[Value]) -> Value {
        let difference = self.zip_with(x, y, Self::fsub);
        self.length(&difference)
    }

    /// The vector of length one in the same direction.
    pub fn normalize(&mut self, vector: &[Value]) -> Components {
        if let [only] = *vector {
            return [self.alu(Alu::FSign, &[only])].into_iter().collect();
        }
        let square = self.dot(vector, vector);
        let factor = self.alu(Alu::FRsq, &[square]);
        self.scale(vector, factor)
    }

    /// `normal` if `reference` points against `incident`, else its opposite.
    pub fn face_forward(&mut self, normal: &[Value], incident: &[Value], reference: &[Value]) -> Components {
        let alignment = self.dot(reference, incident);
        let faces = self.with_number(Alu::FLt, alignment, 0.0);
        let orient = |&component| {
            let opposite = self.fneg(component);
            self.select(faces, component, opposite)
        };
        normal.iter().map(orient).collect()
    }

    /// The direction of a ray after a mirror.
    pub fn reflect(&mut self, incident: &[Value], normal: &[Value]) -> Components {
        let cosine = self.dot(normal, incident);
        let factor = self.with_number(Alu::FMul, cosine, -2.0);
        self.zip_with(incident, normal, |b, incident, normal| b.multiply_add(normal, factor, incident))
    }

    /// The direction of a ray past a surface with this ratio of refractive indices; zero if none gets through.
    pub fn refract(&mut self, incident: &[Value], normal: &[Value], ratio: Value) -> Components {
        let cosine = self.dot(normal, incident);
        let ratio = self.convert(Alu::FConvert, self.ty(cosine), ratio);
        let [zero, one] = [0.0, 1.0].map(|number| self.like(cosine, number));
        let (cosine_squared, ratio_squared) = (self.fmul(cosine, cosine), self.fmul(ratio, ratio));
        let sine_squared = self.fsub(one, cosine_squared);
        let bent = self.fmul(ratio_squared, sine_squared);
        let remaining = self.fsub(one, bent);
        let root = self.alu(Alu::FSqrt, &[remaining]);
        let factor = self.multiply_add(ratio, cosine, root);
        let is_reflected = self.flt(remaining, zero);
        self.zip_with(incident, normal, |b, incident, normal| {
            let component = b.difference_of_products([ratio, incident, factor, normal]);
            b.select(is_reflected, zero, component)
        })
    }

    /// The product of matrices. A vector is a matrix of one column on the right, and of one row on the left.
    pub fn matrix_product(&mut self, left: Matrix, right: Matrix) -> Components {
        if left.columns() != right.rows {
            self.wrong_shape();
        }
        let mut product = Components::new();
        for column in right.components.chunks(right.rows) {
            product.extend((0..left.rows).map(|row| self.sum_of_products(left.row(row), column)));
        }
        product
    }

    /// The determinant of a square matrix.
    pub fn determinant(&mut self, matrix: Matrix) -> Value {
        if matrix.columns() != matrix.rows {
            return self.wrong_shape();
        }
        let all = (1 << matrix.rows) - 1;
        self.minor(matrix, all, all)
    }

    /// The inverse of a square matrix.
    pub fn inverse(&mut self, matrix: Matrix) -> Components {
        let determinant = self.determinant(matrix);
        let factor = self.alu(Alu::FRcp, &[determinant]);
        let (size, mut inverse) = (matrix.rows.min(matrix.columns()), Components::new());
        let all = (1 << size) - 1;
        for (column, row) in (0..size * size).map(|index| (index / size, index % size)) {
            let minor = self.minor(matrix, all ^ 1 << row, all ^ 1 << column);
            let cofactor = if (column + row) % 2 == 0 { minor } else { self.fneg(minor) };
            inverse.push(self.fmul(cofactor, factor));
        }
        inverse
    }

    /// The determinant of the columns and rows in these masks. Value numbering shares the smaller ones.
    fn minor(&mut self, matrix: Matrix, columns: u8, rows: u8) -> Value {
        let column = columns.trailing_zeros() as usize;
        let mut sum = None;
        for (position, row) in (0..4).filter(|row| rows >> row & 1 != 0).enumerate() {
            let mut term = matrix.at(column, row);
            if rows.count_ones() > 1 {
                let rest = self.minor(matrix, columns ^ 1 << column, rows ^ 1 << row);
                term = self.fmul(term, rest);
            }
            sum = Some(
                sum.map_or(term, |sum| if position % 2 == 0 { self.fadd(sum, term) } else { self.fsub(sum, term) }),
            );
        }
        sum.unwrap_or_else(|| self.like(matrix.at(0, 0), 1.0))
    }
}
