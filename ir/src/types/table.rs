//! Interns types, so that equal types have one id.
//!
//! A type's members are interned before it is, so hashing and comparing their ids covers their whole structure without
//! following it. A cycle is made through a forward pointer, and [`TypeTable::close_cycles`] then merges the types that
//! no finite walk can tell apart. Nothing recurses.

use super::Type;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// How far [`TypeTable::close_cycles`] follows types to tell them apart.
pub const MAX_CYCLE_DEPTH: usize = 256;

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    /// A row.
    D1,
    /// A rectangle.
    D2,
    /// A box.
    D3,
    /// Six faces. It is sampled by a direction; a storage cube is addressed by x, y and 6 * layer + face.
    Cube,
    /// A texel buffer, whose handle is a buffer.
    Buffer,
}

/// Where the memory behind a pointer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// The variables of one invocation.
    Private,
    /// The stage's inputs.
    Input,
    /// The stage's outputs.
    Output,
    /// Images and samplers.
    Descriptor,
    /// Uniform buffers.
    Uniform,
    /// Storage buffers.
    Storage,
    /// Device memory, by its address.
    Physical,
    /// The push constants.
    PushConstants,
    /// The work group's shared memory.
    Shared,
    /// The texels of a storage image.
    Texel,
}

/// What a shader knows about an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    /// The type of a texel's components.
    pub component: Type,
    /// Its shape.
    pub dim: Dim,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples.
    pub multisampled: bool,
    /// Whether it is loaded and stored, rather than sampled.
    pub storage: bool,
    /// How many channels its format has, or 4 if that is not declared.
    pub channels: u8,
    /// Whether it is an input attachment, which is addressed relative to the fragment.
    pub attachment: bool,
}

bitflags::bitflags! {
    /// The decorations that have no value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u16 {
        /// The struct is an interface block.
        const BLOCK = 1;
        /// The struct is a storage buffer, even in the uniform address space.
        const BUFFER_BLOCK = 1 << 1;
        /// A matrix's rows are contiguous.
        const ROW_MAJOR = 1 << 2;
        /// It is never written.
        const NON_WRITABLE = 1 << 3;
        /// Other work groups' stores must be seen.
        const COHERENT = 1 << 4;
        /// Every access counts.
        const VOLATILE = 1 << 5;
        /// Another variable may name the same memory.
        const ALIASED = 1 << 6;
        /// It is not interpolated.
        const FLAT = 1 << 7;
        /// It is interpolated without perspective correction.
        const NO_PERSPECTIVE = 1 << 8;
        /// It is interpolated within the covered part of the pixel.
        const CENTROID = 1 << 9;
        /// It is interpolated at each sample.
        const SAMPLE = 1 << 10;
        /// Equal computations give it equal bits in every shader.
        const INVARIANT = 1 << 11;
        /// It belongs to a whole patch.
        const PATCH = 1 << 12;
        /// Its integers have a sign. Only one that has fewer than 32 bits need say so.
        const SIGNED = 1 << 13;
        /// A fragment shader's input that is an array of its primitive's vertices' values.
        const PER_VERTEX = 1 << 14;
        /// No other variable names the same memory.
        const RESTRICT = 1 << 15;
    }
}

/// What is said about a type or a member, beyond its structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decorations {
    /// Those without a value.
    pub qualifiers: Qualifiers,
    /// A member's first component within its location.
    pub component: u8,
    /// A member's offset in bytes.
    pub offset: Option<u32>,
    /// The bytes between the elements of an array or behind a pointer, or between the vectors of a member's matrices.
    pub stride: Option<u32>,
    /// A member's location.
    pub location: Option<u32>,
    /// The built-in that a member stands for, as the front end numbers them.
    pub builtin: Option<u32>,
    /// Where an output goes besides its location.
    pub routing: Routing,
}

/// An output's stream, and its buffer of transform feedback. The numbers saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Routing {
    /// The stream that a geometry shader emits it to.
    pub stream: Option<u8>,
    /// The buffer that captures it, if it has an offset.
    pub buffer: Option<u8>,
    /// That buffer's stride in bytes.
    pub stride: Option<u16>,
}

impl Routing {
    /// Takes what it does not say from what is around it.
    pub fn or(self, outer: Self) -> Self {
        Self {
            stream: self.stream.or(outer.stream),
            buffer: self.buffer.or(outer.buffer),
            stride: self.stride.or(outer.stride),
        }
    }
}

/// Every member of every struct is hashed, and hardly any has a routing, so an empty one adds no work.
impl std::hash::Hash for Routing {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        if *self != Self::default() {
            (self.stream, self.buffer, self.stride).hash(state);
        }
    }
}

/// A member of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its type.
    pub ty: Type,
    /// Its decorations.
    pub decorations: Decorations,
}

/// The structure of a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// One of the types that every module has: void, bool, a number, a sampler and so on.
    Fixed(u8),
    /// This many scalars.
    Vector(Type, u32),
    /// This many column vectors.
    Matrix(Type, u32),
    /// This many elements.
    Array(Type, u32),
    /// As many elements as there is room for.
    RuntimeArray(Type),
    /// A record.
    Struct(Vec<Member>),
    /// A pointer.
    Pointer(AddressSpace, Type),
    /// A pointer whose target is not known yet. Each is distinct.
    Forward(u32),
    /// A function's result, and its parameters.
    Function(Type, Vec<Type>),
    /// An image.
    Image(ImageType),
    /// An image of this type with a sampler.
    SampledImage(Type),
}

/// All that makes a type what it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TypeKey {
    kind: TypeKind,
    decorations: Decorations,
}

impl TypeKey {
    fn with_members(&self, map: impl Fn(Type) -> Type) -> Self {
        use TypeKind::*;
        let mut key = self.clone();
        match &mut key.kind {
            Fixed(_) | Forward(_) | Image(_) => {}
            Vector(ty, _) | Matrix(ty, _) | Array(ty, _) | RuntimeArray(ty) | Pointer(_, ty) | SampledImage(ty) => {
                *ty = map(*ty);
            }
            Struct(members) => members.iter_mut().for_each(|member| member.ty = map(member.ty)),
            Function(result, parameters) => parameters.iter_mut().chain([result]).for_each(|ty| *ty = map(*ty)),
        }
        key
    }
}

/// The types of a module. Asking about a type of another table may panic.
#[derive(Clone, Debug)]
pub struct TypeTable {
    keys: IndexSet<TypeKey, FxBuildHasher>,
}

impl Default for TypeTable {
    fn default() -> Self {
        let fixed = |index| TypeKey { kind: TypeKind::Fixed(index), decorations: Decorations::default() };
        Self { keys: (0..Type::FIXED as u8).map(fixed).collect() }
    }
}

impl TypeTable {
    /// Forgets all but the fixed types, and keeps its buffers.
    pub fn clear(&mut self) {
        self.keys.truncate(Type::FIXED);
    }

    /// The length that a side table of types needs.
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// The id of this type.
    pub fn intern(&mut self, kind: TypeKind, decorations: Decorations) -> Type {
        Type::new(self.keys.insert_full(TypeKey { kind, decorations }).0)
    }

    /// A stand-in for a pointer type that cannot be interned yet.
    pub fn forward_pointer(&mut self) -> Type {
        self.intern(TypeKind::Forward(self.count() as u32), Decorations::default())
    }

    /// A type's structure.
    #[inline]
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.keys[ty.index()].kind
    }

    /// A type's own decorations.
    #[inline]
    pub fn decorations(&self, ty: Type) -> &Decorations {
        &self.keys[ty.index()].decorations
    }

    /// Makes each forward pointer the pointer that it is paired with, and merges the types that are then equal.
    ///
    /// Returns each type's new id, or `None` if types differ only past [`MAX_CYCLE_DEPTH`].
    pub fn close_cycles(&mut self, forwards: &[(Type, Type)]) -> Option<Vec<Type>> {
        let mut meanings: Vec<&TypeKey> = self.keys.iter().collect();
        for &(forward, pointer) in forwards {
            meanings[forward.index()] = &self.keys[pointer.index()];
        }
        // All types start as one class. Each pass tells apart those whose members' classes differ.
        let mut classes = vec![Type::VOID; meanings.len()];
        for _ in 0..MAX_CYCLE_DEPTH {
            let mut keys = IndexSet::default();
            let class_of = |key: &&TypeKey| Type::new(keys.insert_full(key.with_members(|ty| classes[ty.index()])).0);
            let finer: Vec<Type> = meanings.iter().map(class_of).collect();
            if finer == classes {
                self.keys = keys;
                return Some(classes);
            }
            classes = finer;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(table: &mut TypeTable, members: &[(Type, u32)]) -> Type {
        let member =
            |&(ty, offset)| Member { ty, decorations: Decorations { offset: Some(offset), ..Default::default() } };
        table.intern(TypeKind::Struct(members.iter().map(member).collect()), Decorations::default())
    }

    fn pointer(table: &mut TypeTable, target: Type) -> Type {
        table.intern(TypeKind::Pointer(AddressSpace::Physical, target), Decorations::default())
    }

    /// A list whose nodes repeat after these payloads: its first node, and its forward pointer's pair.
    fn list(table: &mut TypeTable, payloads: &[Type]) -> (Type, (Type, Type)) {
        let forward = table.forward_pointer();
        let (mut node, mut next) = (Type::VOID, forward);
        for &payload in payloads {
            node = record(table, &[(next, 0), (payload, 8)]);
            next = pointer(table, node);
        }
        (node, (forward, next))
    }

    #[test]
    fn equal_types_have_one_id_and_decorations_count() {
        let mut table = TypeTable::default();
        let first = record(&mut table, &[(Type::F32, 0), (Type::I32, 4)]);
        assert_eq!(record(&mut table, &[(Type::F32, 0), (Type::I32, 4)]), first);
        assert_ne!(record(&mut table, &[(Type::F32, 0), (Type::I32, 8)]), first);
        let [narrow, wide] = [8, 16].map(|stride| {
            table.intern(TypeKind::Array(first, 2), Decorations { stride: Some(stride), ..Default::default() })
        });
        assert_ne!(narrow, wide);
    }

    #[test]
    fn cyclic_types_merge_when_no_walk_tells_them_apart() {
        let mut table = TypeTable::default();
        let shapes: [&[Type]; 4] = [&[Type::F32], &[Type::F32], &[Type::F32, Type::F32], &[Type::I32, Type::F32]];
        let lists = shapes.map(|payloads| list(&mut table, payloads));
        let ids = table.close_cycles(&lists.map(|(_, pair)| pair)).unwrap();
        let [plain, again, unrolled, mixed] = lists.map(|(node, _)| ids[node.index()]);
        assert_eq!([again, unrolled], [plain; 2]);
        assert_ne!(mixed, plain);
        assert_eq!(ids[Type::F32.index()], Type::F32);

        let next = pointer(&mut table, plain);
        assert_eq!(record(&mut table, &[(next, 0), (Type::F32, 8)]), plain);
    }

    #[test]
    fn a_cycle_past_the_limit_is_refused() {
        let mut table = TypeTable::default();
        let mut payloads = vec![Type::F32; MAX_CYCLE_DEPTH];
        payloads.push(Type::I32);
        let (_, pair) = list(&mut table, &payloads);
        assert_eq!(table.close_cycles(&[pair]), None);
    }
}
