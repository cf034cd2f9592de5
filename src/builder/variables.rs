//! Variables and private arrays.

use super::{Builder, Owner, Result, Type, Value, require};
use gcnc_ir::{self as ir, expand::Components, limits::MAX_ARRAY_ELEMENTS};

/// A value that can change. It costs nothing: it becomes the values that are assigned to it.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    owner: Owner,
    ty: Type,
    first: ir::Variable,
}

impl Variable {
    /// The type of its values.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// An array that each invocation has for itself, and that any integer can index.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    owner: Owner,
    element: Type,
    base: ir::Value,
}

impl Builder {
    /// Declares a variable, with the type of its first value.
    pub fn variable(&mut self, initial: Value) -> Result<Variable> {
        self.parts(initial)?;
        let first = self.inner.declare(initial.ty.components() as u32);
        let variable = Variable { owner: self.here(), ty: initial.ty, first };
        self.set(variable, initial).map(|()| variable)
    }

    /// A variable's present value.
    pub fn get(&mut self, variable: Variable) -> Result<Value> {
        self.check_owner(variable.owner, "a variable")?;
        let (ty, stored) = (variable.ty, variable.ty.scalar().stored());
        let read = |position| self.inner.read(variable.first.offset(position), stored);
        let components: Components = (0..ty.components() as u32).map(read).collect();
        self.value(ty, &components)
    }

    /// Assigns to a variable.
    pub fn set(&mut self, variable: Variable, value: Value) -> Result<()> {
        self.check_owner(variable.owner, "a variable")?;
        for (component, position) in self.typed_parts(value, variable.ty, "the variable's value")?.into_iter().zip(0..)
        {
            self.inner.write(variable.first.offset(position), component);
        }
        self.check()
    }

    /// Declares an array. An element has any value until it is set.
    pub fn array(&mut self, element: Type, len: u32) -> Result<Array> {
        require!(self, len > 0, "an array must have an element");
        let (stored, components) = (element.scalar().stored(), u64::from(len) * element.components() as u64);
        self.check_limit(components * u64::from(stored.words()), MAX_ARRAY_ELEMENTS as usize, "words in an array")?;
        let base = self.inner.instruction(ir::Op::ArrayOf(stored, components as u32), ir::Type::ARRAY, &[]);
        self.check().map(|()| Array { owner: self.here(), element, base })
    }

    /// An element of an array. An index out of range gives any value.
    pub fn get_element(&mut self, array: Array, index: Value) -> Result<Value> {
        let (index, places) = self.element_places(array, index)?;
        let stored = array.element.scalar().stored();
        let load = |place| self.inner.instruction(ir::Op::LoadElement(place), stored, &[array.base, index]);
        let components: Components = places.map(load).collect();
        self.value(array.element, &components)
    }

    /// Assigns to an element of an array. An index out of range may spoil this array, but nothing else.
    pub fn set_element(&mut self, array: Array, index: Value, value: Value) -> Result<()> {
        let components = self.typed_parts(value, array.element, "the array's element")?;
        let (index, places) = self.element_places(array, index)?;
        for (place, component) in places.zip(components) {
            self.inner.instruction(ir::Op::StoreElement(place), ir::Type::VOID, &[array.base, index, component]);
        }
        self.check()
    }

    fn element_places(
        &mut self,
        array: Array,
        index: Value,
    ) -> Result<(ir::Value, impl Iterator<Item = ir::ArrayAccess> + use<>)> {
        self.check_owner(array.owner, "an array")?;
        let index = self.integers(index, 1, "an index")?[0];
        let stride = array.element.components() as u32;
        Ok((index, (0..stride).map(move |first| ir::ArrayAccess { first, stride })))
    }
}
