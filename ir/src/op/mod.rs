//! What an instruction does.

mod alu;
mod atomic;
mod effects;
mod expected;
mod hardware;
mod interface;
mod kinds;
mod signature;
mod texture;

pub use alu::Alu;
pub use atomic::AtomicOp;
pub use effects::{Domain, Domains};
pub use hardware::{
    Argument, Attribute, DescriptorArray, Export, ExportDestination, Fetch, Hardware, Message, Packed, RingStore,
};
pub use interface::{Axis, Builtin, Channel, Interpolation, IoSlot, SamplePoint, Shading};
pub use kinds::OpKinds;
pub use texture::{Texture, TextureFlags, TextureMode, TextureOperands};

use crate::{FunctionId, Region, ResourceId, Type};

/// An operation. Its operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The head of the instruction list, or an instruction that was removed.
    Nop,
    /// A constant, with zeros above its width. It stands in no list and may be used anywhere.
    Const(u64),
    /// Any value of its type, placed like a constant. Where it matters, it is zero.
    Undef,
    /// Arithmetic.
    Alu(Alu),
    /// \[tuple\] One word of a tuple, as an `i32` or an `f32`.
    Extract(u8),

    /// \[condition\] Opens a region that only lanes with a true condition enter.
    If(Region),
    /// Starts the side of an `if` that the other lanes take.
    Else(Region),
    /// Opens a region that `Break` can leave.
    Block(Region),
    /// Opens a region that repeats until `Break` leaves it. Its phis follow: \[on entry, from the last iteration\].
    Loop(Region),
    /// Closes a region. Its results follow, as phis with an operand for each way out.
    End(Region),
    /// \[condition\] Leaves a block or a loop, and all regions within it. The number picks its phis' operand.
    Break(Region, u32),
    /// The operand for the way that control came.
    Phi,
    /// A function's parameter, or a kernel's.
    Param(u32),
    /// \[arguments\] Calls a function.
    Call(FunctionId),
    /// \[value, if any\] Ends a function, outside all regions.
    Return,
    /// \[condition\] Ends the invocation, with no output.
    Discard,
    /// \[condition\] Makes the invocation a helper, which goes on but has no effects.
    Demote,
    /// Stands, as a hidden operand, for the state of memory or for the set of active lanes where nothing else does.
    State,

    /// A built-in input.
    Builtin(Builtin),
    /// Whether the invocation is a helper by now.
    IsHelper,
    /// A count of the shader core's cycles, an `i64`. Each read is made, and in order.
    Clock,
    /// \[sample\] Where a sample lies in its pixel, from 0 to 1.
    SamplePosition(Axis),
    /// A vertex attribute, an evaluation shader's input of the whole patch, or a fragment shader's attribute without
    /// interpolation; an `i32` or an `f32`.
    Input(Channel),
    /// \[i, j\] A fragment shader's attribute at barycentric coordinates.
    Interpolate(Channel),
    /// A fragment shader's attribute as this vertex of the primitive, below 3, wrote it; an `i32` or an `f32`.
    InputAtVertex(Channel, u8),
    /// \[vertex\] A tessellation or geometry shader's input of one vertex; an `i32` or an `f32`.
    VertexInput(Channel),
    /// \[value\] Sets an output, outside all regions. The last one counts. In a geometry shader it stands anywhere,
    /// and belongs to the `EmitVertex` that follows it in the same straight code.
    Output(Channel),
    /// \[vertex\] Reads a control shader's output, which is ordered like shared memory; an `i32` or an `f32`. The
    /// vertex of a slot of the whole patch is 0.
    LoadOutput(Channel),
    /// \[vertex, value\] Writes one.
    StoreOutput(Channel),
    /// Adds a vertex, with the outputs since the last one, to the strip of this stream.
    EmitVertex(u8),
    /// Ends the strip of this stream.
    EndPrimitive(u8),
    /// An argument, a descriptor, an attribute or an export. The `abi` step puts these in place of inputs, outputs
    /// and resources.
    Hardware(Hardware),

    /// \[index\] The handle of an element of a resource.
    Resource(ResourceId),
    /// \[handle\] A word of a descriptor. Only lowering makes this.
    DescriptorWord(u8),
    /// \[buffer\] The size of a uniform or storage buffer in bytes.
    BufferSize,
    /// The start of shared memory, placed like a constant.
    Shared,
    /// The start of the push constants, placed like a constant.
    PushConstants,
    /// \[base, offset\] Reads a number. The base is a buffer, shared memory, the push constants or an `i64` address.
    /// An address may have an `i64` offset, which the builder adds to it.
    Load(Access),
    /// \[base, offset, value\] Writes a number.
    Store(Access),
    /// \[base, offset, value, comparator if any\] Changes a number atomically, and gives its old value.
    Atomic(AtomicOp, Access),
    /// Orders memory accesses, and may wait for the rest of the work group.
    Barrier(Barrier),

    /// A private array of this many `i32` elements, placed like a constant. Each is distinct.
    Array(u32),
    /// The same with elements of any type of bool or number. The builder makes it an `Array` of their words.
    ArrayOf(Type, u32),
    /// A constant array: a range of [`Module::table_words`](crate::Module::table_words). Placed like a constant.
    Table {
        /// Its first word.
        start: u32,
        /// Its length in words.
        len: u32,
    },
    /// \[array, index\] Reads an element.
    LoadElement(ArrayAccess),
    /// \[array, index, value\] Writes an element.
    StoreElement(ArrayAccess),

    /// \[see [`TextureOperands`]\] An image operation. It gives a tuple, unless it is a store.
    Texture(Texture),
    /// \[image, sampler if any, address words, data\] The same in the hardware's terms. Only lowering makes this.
    Image(Texture),

    /// \[value\] An `f32`'s rate of change across the quad.
    Derivative(Derivative),
    /// \[condition\] The `i64` mask of the active lanes where the condition holds.
    Ballot,
    /// \[mask\] Whether this lane's bit is set in an `i64` mask.
    InverseBallot,
    /// \[mask\] The number of ones in an `i64` mask below this lane's bit.
    CountBelow,
    /// \[value\] The value in the first active lane.
    ReadFirst,
    /// \[value, lane\] The value in another lane.
    Shuffle,
    /// \[value\] The value in another lane of the quad. Two bits for each lane name its source.
    QuadShuffle(u8),
    /// \[condition\] Whether the condition holds in any active lane of the quad.
    QuadAny,
    /// \[value\] Combines the values of active lanes.
    Reduce(Reduction),
}

/// The constant part of a memory access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Added to the offset operand. A sum that does not fit that operand is out of range.
    pub offset: u32,
    /// How the memory behaves.
    pub flags: AccessFlags,
}

bitflags::bitflags! {
    /// How memory behaves.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        /// Nothing writes it while the shader runs.
        const READ_ONLY = 1;
        /// Other work groups' stores must be seen, and see this one.
        const COHERENT = 1 << 1;
        /// The access is neither merged nor dropped. An atomic load or store is volatile and coherent.
        const VOLATILE = 1 << 2;
        /// The buffer's size counts as rounded up to whole words. Only lowering makes this.
        const PADDED = 1 << 3;
        /// The fixed hardware reads it, past all the shaders' caches. Only the `abi` step makes this.
        const FOR_FIXED_HARDWARE = 1 << 4;
        /// The offset from an address is signed.
        const SIGNED = 1 << 5;
        /// No access through another resource reaches it.
        const RESTRICT = 1 << 6;
    }
}

/// Which element of an array is meant: `first + index * stride`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArrayAccess {
    /// The element for index 0.
    pub first: u32,
    /// The distance between indices; 0 if the index is constant.
    pub stride: u32,
}

bitflags::bitflags! {
    /// What a barrier does.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Barrier: u8 {
        /// Waits until the whole work group arrives, or the whole patch.
        const EXECUTION = 1;
        /// Orders accesses to shared memory, or to a control shader's outputs.
        const SHARED = 1 << 1;
        /// Orders accesses to buffers and images within the work group.
        const DEVICE = 1 << 2;
        /// With `DEVICE`: later loads see what other work groups made available.
        const ACQUIRE_OTHER_GROUPS = 1 << 3;
    }
}

/// Which derivative is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derivative {
    /// Along x, the same in the whole quad.
    CoarseX,
    /// Along y, the same in the whole quad.
    CoarseY,
    /// Along x, within the lane's row.
    FineX,
    /// Along y, within the lane's column.
    FineY,
}

/// How the values of lanes are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    /// A sum, product, minimum, maximum or bitwise operation.
    pub op: Alu,
    /// Which lanes count.
    pub lanes: ReducedLanes,
}

/// Which lanes a reduction takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReducedLanes {
    /// All those of the subgroup.
    All,
    /// Those of the lane's aligned group of this size, a power of two. The builder makes it `All` if it knows that
    /// the subgroup is no larger.
    Cluster(u8),
    /// The lane and those below it.
    Inclusive,
    /// Those below the lane.
    Exclusive,
}

impl Op {
    /// The type of its elements, if it is an array or a table.
    pub fn element_type(self) -> Option<Type> {
        match self {
            Self::Array(_) | Self::Table { .. } => Some(Type::I32),
            Self::ArrayOf(ty, _) => Some(ty),
            _ => None,
        }
    }

    /// The input that it reads, and how.
    #[inline]
    pub fn input(self) -> Option<(Channel, Shading)> {
        match self {
            Self::Interpolate(channel) => Some((channel, Shading::Smooth)),
            Self::Input(channel) => Some((channel, Shading::Flat)),
            Self::InputAtVertex(channel, _) => Some((channel, Shading::PerVertex)),
            _ => None,
        }
    }

    /// Whether a value with this operation stands in no list, and may be used anywhere in its function.
    #[inline]
    pub fn is_floating(self) -> bool {
        matches!(
            self,
            Self::Const(_)
                | Self::Undef
                | Self::Shared
                | Self::PushConstants
                | Self::Array(_)
                | Self::ArrayOf(..)
                | Self::Table { .. }
        )
    }

    /// Whether the builder may simplify it once it knows the subgroup's size.
    pub fn folds_with_subgroup_size(self) -> bool {
        matches!(
            self,
            Self::Builtin(Builtin::SubgroupSize) | Self::Reduce(Reduction { lanes: ReducedLanes::Cluster(_), .. })
        )
    }

    /// Whether this opens, divides, closes or leaves a region.
    #[inline]
    pub fn is_control(self) -> bool {
        matches!(self, Self::If(_) | Self::Else(_) | Self::Block(_) | Self::Loop(_) | Self::End(_) | Self::Break(..))
    }
}
