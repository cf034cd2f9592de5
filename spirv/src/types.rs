//! The module's types, and where the parts of each lie in the places that can hold it.

mod subobjects;

pub use subobjects::{Elements, Subobject};

use crate::error::{Result, check_limit, invalid, past_limit, unsupported};
use crate::limits::MAX_SCALARS;
use gcnc_entity::EntityMap;
use gcnc_ir::types::{AddressSpace, Decorations, ImageType, MAX_CYCLE_DEPTH, Member, Qualifiers, TypeKind, TypeTable};
use gcnc_ir::{Dim, Type};

/// A way to lay a value out, with the unit of its offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeLayout {
    /// One unit for each scalar.
    Scalars,
    /// In 32-bit words, at least one for each scalar.
    Words,
    /// In bytes, with each scalar aligned to its size.
    Packed,
    /// In bytes, as the decorations say.
    Explicit,
}

/// The most indices that SPIR-V allows in one access, and so the deepest arrays that are looked into.
const MAX_INDICES: usize = 255;

/// A number for each [`TypeLayout`].
type PerLayout = [u32; 4];

bitflags::bitflags! {
    /// What a type holds, at any depth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u8 {
        const ARRAY = 1;
        /// An image, a sampler or a pointer into a storage buffer, which only variables can hold.
        const HANDLE = 1 << 1;
        /// Something that is not made of scalars: a runtime array, a logical pointer.
        const OPAQUE = 1 << 2;
    }
}

/// The measures of a type. They saturate.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeShape {
    /// The type of all its scalars, if it is a scalar, a vector, a matrix or a pointer that is one integer; else void.
    pub scalar: Type,
    pub contents: Contents,
    /// Its alignment when packed.
    pub alignment: u32,
    sizes: PerLayout,
    /// How many steps a walk over it takes.
    nodes: u32,
    /// Where a struct's members start in [`Types::member_offsets`].
    first_member: u32,
}

impl TypeShape {
    fn of_scalar(scalar: Type) -> Self {
        let bytes = if scalar == Type::BOOL { 4 } else { scalar.bits() / 8 };
        Self { scalar, alignment: bytes, sizes: [1, bytes.div_ceil(4), bytes, bytes], nodes: 1, ..Self::default() }
    }

    fn opaque(contents: Contents) -> Self {
        Self { contents, alignment: 1, nodes: 1, ..Self::default() }
    }

    /// A run of handles, each with the numbers that tell it from others.
    fn handles(count: u32) -> Self {
        Self { sizes: [HANDLE_SCALARS * count, 0, 0, 0], ..Self::opaque(Contents::HANDLE) }
    }

    fn repeated(self, count: u32) -> Self {
        let nodes = self.nodes.saturating_mul(count).saturating_add(1);
        Self { sizes: self.sizes.map(|size| size.saturating_mul(count)), nodes, ..self }
    }

    #[inline]
    pub fn size(&self, layout: TypeLayout) -> u32 {
        self.sizes[layout as usize]
    }

    #[inline]
    pub fn scalars(&self) -> u32 {
        self.size(TypeLayout::Scalars)
    }
}

/// How many scalars stand for a handle: itself, and two `i32`. For a pointer into a storage buffer, those are a number
/// that tells buffers apart and is zero for a null pointer, and the offset. For an image or a sampler they are its
/// resource's number plus one, and its index there.
pub const HANDLE_SCALARS: u32 = 3;

#[derive(Debug, Default)]
pub struct Types {
    table: TypeTable,
    shapes: EntityMap<Type, TypeShape>,
    member_offsets: Vec<PerLayout>,
    /// The parts that a walk has yet to visit.
    pending: Vec<Subobject>,
}

impl Types {
    pub fn reset(&mut self) {
        self.table.clear();
        self.member_offsets.clear();
        self.shapes.clear();
        self.shapes.extend((0..Type::FIXED).map(Type::new).map(|ty| match ty {
            Type::VOID => TypeShape::opaque(Contents::empty()),
            Type::SAMPLER => TypeShape::handles(1),
            _ if ty.is_number() || ty == Type::BOOL => TypeShape::of_scalar(ty),
            _ => TypeShape::opaque(Contents::OPAQUE),
        }));
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> &TypeKind {
        self.table.kind(ty)
    }

    #[inline]
    pub fn decorations(&self, ty: Type) -> &Decorations {
        self.table.decorations(ty)
    }

    #[inline]
    pub fn shape(&self, ty: Type) -> &TypeShape {
        &self.shapes[ty]
    }

    pub fn intern(&mut self, kind: TypeKind, decorations: Decorations) -> Type {
        let ty = self.table.intern(kind, decorations);
        if ty == self.shapes.next_key() {
            let shape = self.measure(ty);
            self.shapes.push(shape);
        }
        ty
    }

    /// A stand-in for a physical pointer.
    pub fn forward_pointer(&mut self) -> Type {
        self.shapes.push(TypeShape::of_scalar(Type::I64));
        self.table.forward_pointer()
    }

    /// Ties each forward pointer to its pointer, and returns each type's new id.
    pub fn close_cycles(&mut self, forwards: &[(Type, Type)]) -> Result<EntityMap<Type, Type>> {
        let Some(new) = self.table.close_cycles(forwards) else {
            return Err(past_limit(MAX_CYCLE_DEPTH, "levels of types beside forward pointers"));
        };
        let old = std::mem::replace(&mut self.shapes, EntityMap::filled(self.table.count(), TypeShape::default()));
        for (&ty, &shape) in new.iter().zip(old.values()) {
            self.shapes[ty] = shape;
        }
        Ok(new.into())
    }

    fn measure(&mut self, ty: Type) -> TypeShape {
        match *self.table.kind(ty) {
            TypeKind::Vector(element, count) | TypeKind::Matrix(element, count) => self.shape(element).repeated(count),
            TypeKind::Array(element, count) => {
                let mut shape = TypeShape { scalar: Type::VOID, ..self.shape(element).repeated(count) };
                shape.contents |= Contents::ARRAY;
                // A missing stride or offset is refused where it is needed.
                shape.sizes[TypeLayout::Explicit as usize] =
                    self.decorations(ty).stride.unwrap_or(0).saturating_mul(count);
                shape
            }
            TypeKind::Struct(ref members) => {
                let mut offsets = std::mem::take(&mut self.member_offsets);
                let shape = self.measure_struct(members, &mut offsets);
                self.member_offsets = offsets;
                shape
            }
            TypeKind::Pointer(AddressSpace::Physical, _) => TypeShape::of_scalar(Type::I64),
            TypeKind::Pointer(AddressSpace::Shared, _) => TypeShape::of_scalar(Type::I32),
            TypeKind::Pointer(AddressSpace::Storage, _) | TypeKind::Image(_) => TypeShape::handles(1),
            TypeKind::SampledImage(_) => TypeShape::handles(2),
            _ => TypeShape::opaque(Contents::OPAQUE),
        }
    }

    fn measure_struct(&self, members: &[Member], member_offsets: &mut Vec<PerLayout>) -> TypeShape {
        let mut whole = TypeShape { first_member: member_offsets.len() as u32, ..TypeShape::opaque(Contents::empty()) };
        let aligned = |size: u32, alignment| size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
        for member in members {
            let shape = *self.shape(member.ty);
            let [scalars, words, packed, _] = whole.sizes;
            let offsets = [scalars, words, aligned(packed, shape.alignment), member.decorations.offset.unwrap_or(0)];
            let sizes = [shape.sizes[0], shape.sizes[1], shape.sizes[2], self.explicit_size(member)];
            whole.sizes =
                std::array::from_fn(|layout| offsets[layout].saturating_add(sizes[layout]).max(whole.sizes[layout]));
            whole.alignment = whole.alignment.max(shape.alignment);
            whole.contents |= shape.contents;
            whole.nodes = whole.nodes.saturating_add(shape.nodes);
            member_offsets.push(offsets);
        }
        whole.sizes[TypeLayout::Packed as usize] = aligned(whole.size(TypeLayout::Packed), whole.alignment);
        whole
    }

    fn explicit_size(&self, member: &Member) -> u32 {
        let shape = self.shape(member.ty);
        let (&TypeKind::Matrix(_, columns), Some(stride)) = (self.kind(member.ty), member.decorations.stride) else {
            return shape.size(TypeLayout::Explicit);
        };
        let is_row_major = member.decorations.qualifiers.contains(Qualifiers::ROW_MAJOR);
        let vectors = if is_row_major { shape.scalars() / columns } else { columns };
        stride.saturating_mul(vectors - 1).saturating_add(shape.size(TypeLayout::Packed) / vectors)
    }

    /// The address space and the target of a pointer type.
    #[inline]
    pub fn pointer(&self, ty: Type) -> Result<(AddressSpace, Type)> {
        let &TypeKind::Pointer(space, target) = self.kind(ty) else { invalid!("a pointer type is needed") };
        Ok((space, target))
    }

    /// What an array, or an array of arrays, is made of. Any other type is itself.
    pub fn innermost_element(&self, ty: Type) -> Type {
        let element = |&ty: &Type| if let TypeKind::Array(element, _) = *self.kind(ty) { Some(element) } else { None };
        std::iter::successors(Some(ty), element).take(MAX_INDICES + 1).last().unwrap_or(ty)
    }

    /// A type in words, without an article.
    pub fn describe(&self, ty: Type) -> String {
        match *self.kind(ty) {
            TypeKind::Vector(component, count) => format!("vector of {count} {}s", self.describe(component)),
            TypeKind::Matrix(_, columns) => format!("matrix of {columns} columns"),
            TypeKind::Array(..) | TypeKind::RuntimeArray(_) => "array".into(),
            TypeKind::Struct(_) => "struct".into(),
            TypeKind::Pointer(..) | TypeKind::Forward(_) => "pointer".into(),
            TypeKind::Image(_) => "image".into(),
            TypeKind::SampledImage(_) => "sampled image".into(),
            TypeKind::Function(..) => "function".into(),
            _ if ty.is_float() => format!("{}-bit float", ty.bits()),
            _ if ty.is_int() => format!("{}-bit integer", ty.bits()),
            _ => ty.to_string(),
        }
    }

    /// What is known of an image type, with or without a sampler.
    pub fn image(&self, ty: Type) -> Result<ImageType> {
        let ty = if let &TypeKind::SampledImage(image) = self.kind(ty) { image } else { ty };
        let &TypeKind::Image(image) = self.kind(ty) else { invalid!("an image is needed") };
        Ok(image)
    }

    /// The number of scalars in a type that values can have.
    #[inline]
    pub fn scalar_count(&self, ty: Type) -> Result<u32> {
        let shape = self.shape(ty);
        if shape.contents.contains(Contents::OPAQUE) {
            unsupported!("a value that holds a runtime array, a logical pointer or a member of an unsupported type");
        }
        check_limit(shape.scalars() as usize, MAX_SCALARS, "scalars in one value or variable")?;
        Ok(shape.scalars())
    }

    /// The types of the handles in an image, a sampler, both together, or a pointer into a storage buffer.
    pub fn handle_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<> {
        let (first, has_sampler) =
            if let &TypeKind::SampledImage(image) = self.kind(ty) { (image, true) } else { (ty, false) };
        let first = match self.kind(first) {
            TypeKind::Image(image) if image.dim != Dim::Buffer => Type::IMAGE,
            _ if ty == Type::SAMPLER => ty,
            _ => Type::BUFFER,
        };
        std::iter::once(first).chain(has_sampler.then_some(Type::SAMPLER))
    }
}
