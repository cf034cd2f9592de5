//! What a pointer is while building: a base and an offset.

use crate::types::{Subobject, TypeLayout};
use gcnc_entity::entity;
use gcnc_ir::{Alu, Builder, ResourceId, Value, Variable};

entity! {
    /// A [`Choice`].
    pub(super) struct ChoiceId
}

entity! {
    /// A texel that a pointer points to.
    pub(super) struct TexelId
}

/// An element of a resource.
#[derive(Clone, Copy, Debug)]
pub(super) struct DescriptorRef {
    pub resource: ResourceId,
    pub index: Value,
    /// Whether the index may differ between lanes.
    pub is_non_uniform: bool,
}

impl DescriptorRef {
    /// Whether its use needs a waterfall loop.
    pub fn diverges(self, b: &Builder) -> bool {
        self.is_non_uniform && b.as_constant(self.index).is_none()
    }
}

/// An input that has an element for each vertex, or a control shader's output.
#[derive(Clone, Copy, Debug)]
pub(super) struct VertexIo {
    /// The first of the interface's scalars that one vertex has.
    pub first: u32,
    /// `None` while the pointer is to the whole array. What belongs to the patch has vertex 0.
    pub vertex: Option<Value>,
    pub is_output: bool,
}

/// What a pointer points into.
#[derive(Clone, Copy, Debug)]
pub(super) enum PointerBase {
    /// The builder's variables, from this one on.
    Variables(Variable),
    /// The stage's inputs, from this scalar on.
    Inputs(u32),
    Vertices(VertexIo),
    /// A private array.
    Array(Value),
    /// A variable that only ever holds one constant: its table, and where that starts in the module's words.
    Table(Value, u32),
    /// A descriptor or an array of them, and the samplers of combined images.
    Descriptors(DescriptorRef, Option<ResourceId>),
    Buffer(DescriptorRef),
    /// A buffer that the shader has chosen: its handle, and the number that tells it from others.
    ChosenBuffer(Value, Value),
    /// Shared memory, the push constants or the memory at an address.
    Memory(Value, TypeLayout),
    Texel(TexelId),
}

impl PointerBase {
    #[inline]
    pub fn layout(self) -> TypeLayout {
        match self {
            Self::Variables(_) | Self::Inputs(_) | Self::Vertices(_) | Self::Descriptors(..) | Self::Texel(_) => {
                TypeLayout::Scalars
            }
            Self::Array(_) | Self::Table(..) => TypeLayout::Words,
            Self::Buffer(_) | Self::ChosenBuffer(..) => TypeLayout::Explicit,
            Self::Memory(_, layout) => layout,
        }
    }
}

/// The part of a pointer's offset that is not constant.
#[derive(Clone, Copy, Debug)]
pub(super) enum Displacement {
    None,
    /// An `i32` times a stride. In memory the stride is 1.
    Scaled(Value, u32),
    /// The last of a chain of choices, where there is nothing to index.
    Chosen(ChoiceId),
}

/// An index that picks one of `count` runs of variables or inputs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub index: Value,
    pub stride: u32,
    pub count: u32,
    pub outer: Displacement,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    pub base: PointerBase,
    pub part: Subobject,
    pub displacement: Displacement,
}

impl Pointer {
    #[inline]
    pub fn new(base: PointerBase, part: Subobject) -> Self {
        Self { base, part, displacement: Displacement::None }
    }

    /// The computed part of its offset, and that part's stride.
    #[inline]
    pub fn index(&self, b: &mut Builder) -> (Value, u32) {
        if let Displacement::Scaled(index, stride) = self.displacement { (index, stride) } else { (b.i32(0), 0) }
    }

    /// Its whole offset in memory.
    pub fn byte_offset(&self, b: &mut Builder) -> Value {
        let (computed, _) = self.index(b);
        b.with_i32(Alu::IAdd, computed, self.part.offset)
    }
}
