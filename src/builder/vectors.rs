//! Putting vectors and matrices together, taking them apart, and changing the type of their components.

use super::{Builder, Result, Scalar, Type, Value, require};
use gcnc_ir::expand::{bits, vector};
use gcnc_ir::{self as ir, Alu, expand::Components};

impl Builder {
    /// The vector or matrix that has the components of `parts` one after another, a matrix column by column. A single
    /// scalar fills all components.
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Result<Value> {
        let count: usize = parts.iter().map(|part| part.ty.components()).sum();
        require!(self, count == 1 || count == ty.components(), "{ty} cannot be made of {count} components");
        let mut components = Components::new();
        for &part in parts {
            require!(self, part.ty.scalar() == ty.scalar(), "{ty} cannot be made of {}", part.ty);
            components.extend(self.parts(part)?);
        }
        components.resize(ty.components(), components[0]);
        self.value(ty, &components)
    }

    /// The 1 to 4 components of a vector at these positions: `&[2, 1, 0]` is `.zyx`.
    pub fn swizzle(&mut self, vector: Value, positions: &[u8]) -> Result<Value> {
        let (ty, components) = (self.swizzled_type(vector.ty, positions)?, self.parts(vector)?);
        let chosen = vector::swizzle(&mut self.inner, &components, positions);
        self.value(ty, &chosen)
    }

    /// A vector with the components at these positions replaced by those of `new`, as in `vector.zx = new`.
    pub fn replace(&mut self, vector: Value, positions: &[u8], new: Value) -> Result<Value> {
        let new = self.typed_parts(new, self.swizzled_type(vector.ty, positions)?, "the swizzle's new value")?;
        let mut components = self.parts(vector)?;
        for (number, (&position, component)) in positions.iter().zip(new).enumerate() {
            require!(self, !positions[..number].contains(&position), "component {position} is replaced twice");
            components[usize::from(position)] = component;
        }
        self.value(vector.ty, &components)
    }

    fn swizzled_type(&self, ty: Type, positions: &[u8]) -> Result<Type> {
        require!(self, !ty.is_matrix(), "{ty} has no swizzles");
        require!(self, (1..=4).contains(&positions.len()), "a swizzle has 1 to 4 components, not {}", positions.len());
        let last = positions.iter().copied().max().unwrap_or(0);
        require!(self, last < ty.rows(), "{ty} has no component {last}");
        Ok(Type::of(ty.scalar(), positions.len() as u8))
    }

    /// A vector's component or a matrix's column, by an index that need not be constant. Out of range, it is any one.
    pub fn extract(&mut self, whole: Value, index: Value) -> Result<Value> {
        let (components, index) = (self.parts(whole)?, self.integers(index, 1, "an index")?[0]);
        let rows = if whole.ty.is_matrix() { whole.ty.rows() } else { 1 };
        let pick = |row| {
            let choices: Components = components.iter().copied().skip(row).step_by(rows.into()).collect();
            vector::extract_component(&mut self.inner, &choices, index)
        };
        let chosen: Components = (0..rows.into()).map(pick).collect();
        self.value(Type::of(whole.ty.scalar(), rows), &chosen)
    }

    /// Converts each component to the same number in another type.
    ///
    /// A float becomes an integer by rounding toward zero, and any integer if it is out of range. An integer keeps its
    /// low bits. A `bool` is 0 or 1, and all but 0 is true.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Result<Value> {
        require!(self, !value.ty.is_matrix() || to.is_float(), "a matrix cannot hold {to}");
        let mut components = self.parts(value)?;
        for component in &mut components {
            *component = convert(&mut self.inner, *component, value.ty.scalar(), to);
        }
        self.value(value.ty.with_scalar(to), &components)
    }

    /// The bits of a scalar or a vector as another of the same size. The first component has the lowest bits.
    pub fn bitcast(&mut self, value: Value, to: Type) -> Result<Value> {
        let size = |ty: Type| {
            (!ty.is_matrix() && ty.scalar() != Scalar::Bool).then(|| ty.scalar().bits() * u32::from(ty.rows()))
        };
        require!(self, size(to).is_some() && size(to) == size(value.ty), "the bits of {} do not make {to}", value.ty);
        let components = self.parts(value)?;
        let components = bits::reinterpret(&mut self.inner, to.scalar().stored(), &components);
        self.value(to, &components)
    }
}

fn convert(b: &mut ir::Builder, x: ir::Value, from: Scalar, to: Scalar) -> ir::Value {
    let ty = to.stored();
    match (from.is_float(), to.is_float()) {
        _ if from.stored() == ty => x,
        _ if from == Scalar::Bool => b.bool_to_number(ty, x),
        _ if to == Scalar::Bool => {
            let zero = b.like(x, 0.0);
            let is_zero = b.equal(x, zero);
            b.not(is_zero)
        }
        (true, true) => b.convert(Alu::FConvert, ty, x),
        (true, false) => b.convert(if to.is_signed() { Alu::FToS } else { Alu::FToU }, ty, x),
        (false, true) => b.convert(if from.is_signed() { Alu::SToF } else { Alu::UToF }, ty, x),
        (false, false) => b.convert(if from.is_signed() { Alu::SExt } else { Alu::ZExt }, ty, x),
    }
}
