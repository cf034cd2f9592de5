//! The ids of values, regions, and the parts of a module.

use gcnc_entity::entity;

entity! {
    /// An instruction, and the value that it gives.
    pub struct Value
}

impl Value {
    /// The head of the instruction list, which is also its end. It stands for "no value" in side tables.
    pub const NONE: Self = Self(0);

    /// `None` for [`Self::NONE`].
    #[inline]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

entity! {
    /// An `if`, a block or a loop.
    pub struct Region
}

entity! {
    /// An index into [`Module::functions`](crate::Module::functions).
    pub struct FunctionId
}

impl FunctionId {
    /// The entry point.
    pub const ENTRY: Self = Self(0);
}

entity! {
    /// An index into [`Module::resources`](crate::Module::resources).
    pub struct ResourceId
}

entity! {
    /// One more than an index into [`Module::locations`](crate::Module::locations). The default is no location.
    pub struct LocationId
}
