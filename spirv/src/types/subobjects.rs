//! Walks into a composite: to a member, to its elements, or to all its scalars.

use super::{Contents, TypeLayout, Types};
use crate::error::{Result, check_limit, invalid, require};
use crate::limits::MAX_SCALARS;
use gcnc_ir::Type;
use gcnc_ir::types::{Member, Qualifiers, TypeKind};

/// The most scalars, and composites around them, in one value.
const MAX_SUBOBJECTS: usize = 16 * MAX_SCALARS;

/// A part of a variable: its type, its offset, and what the structs around it say about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subobject {
    pub ty: Type,
    pub offset: u32,
    pub qualifiers: Qualifiers,
    /// The bytes between the columns, or the rows, of its matrices; 0 if none is given.
    pub matrix_stride: u32,
    /// The bytes between its components if it is a column of a row-major matrix; else 0.
    pub component_stride: u32,
}

impl Subobject {
    #[inline]
    pub fn whole(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }

    #[inline]
    pub fn moved(self, distance: u32) -> Self {
        Self { offset: self.offset.saturating_add(distance), ..self }
    }
}

/// The components of a vector, the columns of a matrix or the elements of an array.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub first: Subobject,
    pub stride: u32,
    /// `u32::MAX` for a runtime array.
    pub count: u32,
}

impl Types {
    /// A member of a struct, or `None` if `part` is no struct.
    #[inline]
    pub fn member(&self, layout: TypeLayout, part: Subobject, index: usize) -> Result<Option<Subobject>> {
        let TypeKind::Struct(members) = self.kind(part.ty) else { return Ok(None) };
        let Some(Member { ty, decorations }) = members.get(index) else { invalid!("the struct has no member {index}") };
        require!(layout != TypeLayout::Explicit || decorations.offset.is_some(), "a member in a buffer has no Offset");
        let offset = self.member_offsets[self.shape(part.ty).first_member as usize + index][layout as usize];
        let qualifiers = (part.qualifiers - Qualifiers::ROW_MAJOR) | decorations.qualifiers;
        let matrix_stride = decorations.stride.unwrap_or(0);
        Ok(Some(Subobject { ty: *ty, qualifiers, matrix_stride, ..part.moved(offset) }))
    }

    /// The elements of a vector, a matrix or an array.
    #[inline]
    pub fn elements(&self, layout: TypeLayout, part: Subobject) -> Result<Elements> {
        let kind = self.kind(part.ty);
        let (ty, count) = match *kind {
            TypeKind::Vector(ty, count) | TypeKind::Matrix(ty, count) | TypeKind::Array(ty, count) => (ty, count),
            TypeKind::RuntimeArray(ty) => (ty, u32::MAX),
            _ => invalid!("an index goes into a type that has no elements"),
        };
        let (mut first, mut stride) = (Subobject { ty, ..part }, self.shape(ty).size(layout));
        if layout == TypeLayout::Explicit {
            stride = match kind {
                TypeKind::Vector(..) if part.component_stride == 0 => stride,
                TypeKind::Vector(..) => part.component_stride,
                TypeKind::Matrix(..) if part.matrix_stride != 0 && part.qualifiers.contains(Qualifiers::ROW_MAJOR) => {
                    first.component_stride = part.matrix_stride;
                    self.shape(ty).alignment
                }
                TypeKind::Matrix(..) => part.matrix_stride,
                _ => self.decorations(part.ty).stride.unwrap_or(0),
            };
            require!(stride != 0, "an array or a matrix in a buffer has no stride");
        }
        Ok(Elements { first, stride, count })
    }

    /// Makes `leaves` the scalars of `part`, in order, and returns how many steps that took.
    pub fn scalarize(&mut self, layout: TypeLayout, part: Subobject, leaves: &mut Vec<Subobject>) -> Result<usize> {
        self.scalar_count(part.ty)?;
        let nodes = self.shape(part.ty).nodes as usize;
        check_limit(nodes, MAX_SUBOBJECTS, "parts in one value")?;
        leaves.clear();
        self.pending.clear();
        let mut whole = Some(part);
        while let Some(part) = whole.take().or_else(|| self.pending.pop()) {
            match *self.table.kind(part.ty) {
                TypeKind::Vector(..) => {
                    let Elements { first, stride, count } = self.elements(layout, part)?;
                    leaves.extend((0..count).map(|index| first.moved(stride.saturating_mul(index))));
                }
                TypeKind::Matrix(..) | TypeKind::Array(..) => {
                    let Elements { first, stride, count } = self.elements(layout, part)?;
                    self.pending.extend((0..count).rev().map(|index| first.moved(stride.saturating_mul(index))));
                }
                TypeKind::Struct(ref members) => {
                    for index in (0..members.len()).rev() {
                        self.pending.extend(self.member(layout, part, index)?);
                    }
                }
                _ if self.shape(part.ty).contents.contains(Contents::HANDLE) => {
                    require!(
                        layout == TypeLayout::Scalars,
                        "an image, a sampler or a logical pointer is stored in memory"
                    );
                    let scalars = self.handle_types(part.ty).flat_map(|handle| [handle, Type::I32, Type::I32]);
                    leaves.extend((0..).zip(scalars).map(|(index, ty)| Subobject { ty, ..part.moved(index) }));
                }
                _ if part.ty == Type::VOID => {}
                _ => leaves.push(Subobject { ty: self.shape(part.ty).scalar, ..part }),
            }
        }
        Ok(nodes)
    }
}
