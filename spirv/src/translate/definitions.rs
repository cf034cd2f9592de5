//! Types, and the operations on specialisation constants.

use super::context::Translator;
use super::dispatch;
use super::opcodes::address_space;
use crate::error::{Cause, Result, invalid, name_of, require, unsupported};
use crate::ids::{Marks, Meaning};
use crate::words::RawInst;
use gcnc_ir::types::{AddressSpace, Decorations, ImageType, Member, Qualifiers, TypeKind};
use gcnc_ir::{Dim, Type};
use smallvec::SmallVec;
use spirv::Op;

/// Stands for a type that was refused. No value can have it.
const UNREADABLE_MEMBER: Type = Type::TUPLE;

/// Reads the types and the operations on constants. One that cannot be read is an error only where it is used.
pub(super) fn read(t: &mut Translator) -> Result<()> {
    for &(id, offset) in &t.directory.lacking {
        let cause =
            RawInst::at(t.words, offset).map_or_else(|cause| *cause, |inst| Cause::Unsupported(name_of(inst.op)));
        t.ids.refuse(id, cause, offset)?;
    }
    let mut forwards = Vec::new();
    for &offset in &t.directory.definitions {
        let inst = t.visit(offset)?;
        let (result, outcome) = match inst.op {
            Op::SpecConstantOp => (inst.id(1)?, specialized_operation(t, inst)),
            _ => (inst.id(0)?, define_type(t, inst, &mut forwards)),
        };
        outcome.or_else(|cause| t.ids.refuse(result, *cause, t.offset))?;
    }
    if !forwards.is_empty() {
        t.ids.renumber_types(&t.types.close_cycles(&forwards)?);
    }
    Ok(())
}

fn define_type(t: &mut Translator, inst: RawInst, forwards: &mut Vec<(Type, Type)>) -> Result<()> {
    let id = inst.id(0)?;
    let ty = match inst.op {
        Op::TypeVoid => Type::VOID,
        Op::TypeBool => Type::BOOL,
        Op::TypeSampler => Type::SAMPLER,
        Op::TypeInt | Op::TypeFloat => number_type(t, inst)?,
        Op::TypeForwardPointer => {
            if address_space(inst, 1)? != AddressSpace::Physical {
                unsupported!("a forward pointer to other than physical storage");
            }
            t.types.forward_pointer()
        }
        _ => {
            let decorations = t.directory.annotations.of(t.words, t.ids, id)?.common;
            let kind = type_kind(t, inst)?;
            t.types.intern(kind, decorations)
        }
    };
    if inst.op == Op::TypePointer
        && let record = t.ids.record(id)?
        && let (Meaning::Type, TypeKind::Forward(_)) = (record.meaning, t.types.kind(record.ty))
    {
        require!(address_space(inst, 1)? == AddressSpace::Physical, "{id} was announced with other storage");
        forwards.push((record.ty, ty));
        return t.ids.settle(id, Meaning::Type, ty);
    }
    t.ids.define(id, Meaning::Type, ty)
}

fn number_type(t: &mut Translator, inst: RawInst) -> Result<Type> {
    let width = inst.word(1)?;
    let ty = if inst.op == Op::TypeInt {
        t.ids.record_mut(inst.id(0)?)?.marks.set(Marks::SIGNED, inst.word(2)? != 0);
        Type::int(width)
    } else if inst.operands.len() > 2 {
        unsupported!("floats that are not IEEE 754")
    } else {
        Type::float(width)
    };
    let Some(ty) = ty else { unsupported!("numbers of {width} bits") };
    Ok(ty)
}

/// The type that a vector, an array or a pointer is made of. Its sign is passed on.
fn inner_type(t: &mut Translator, inst: RawInst, index: usize) -> Result<Type> {
    let is_signed = t.ids.is_marked(inst.id(index)?, Marks::SIGNED);
    t.ids.record_mut(inst.id(0)?)?.marks.set(Marks::SIGNED, is_signed);
    t.ids.ty(inst.id(index)?)
}

fn type_kind(t: &mut Translator, inst: RawInst) -> Result<TypeKind> {
    Ok(match inst.op {
        Op::TypePointer => TypeKind::Pointer(address_space(inst, 1)?, inner_type(t, inst, 2)?),
        Op::TypeVector | Op::TypeMatrix => {
            let (element, count) = (inner_type(t, inst, 1)?, inst.word(2)?);
            if !(2..=4).contains(&count) {
                unsupported!("{count} components or columns");
            }
            match t.types.kind(element) {
                TypeKind::Vector(..) if inst.op == Op::TypeMatrix => TypeKind::Matrix(element, count),
                _ if inst.op == Op::TypeVector && (element.is_number() || element == Type::BOOL) => {
                    TypeKind::Vector(element, count)
                }
                _ => invalid!("a vector is made of scalars, and a matrix of vectors"),
            }
        }
        Op::TypeArray => {
            let count = t.constant(inst.id(2)?)?;
            // Real shaders have arrays that are empty, and unused, under some specialisations.
            let may_be_empty = t.ids.is_marked(inst.id(2)?, Marks::SPECIALIZED);
            require!(count != 0 || may_be_empty, "the array has no elements");
            TypeKind::Array(inner_type(t, inst, 1)?, count.max(1))
        }
        Op::TypeRuntimeArray => TypeKind::RuntimeArray(inner_type(t, inst, 1)?),
        Op::TypeStruct => {
            let mut members = Vec::with_capacity(inst.operands.len());
            let own = t.directory.annotations.of(t.words, t.ids, inst.id(0)?)?.common.qualifiers;
            let is_block = own.intersects(Qualifiers::BLOCK | Qualifiers::BUFFER_BLOCK);
            for member in inst.ids(1) {
                // The other members of a block can be reached without this one.
                let is_skipped = is_block && matches!(t.ids.get(member)?.0, Meaning::Refused(_));
                let ty = if is_skipped { UNREADABLE_MEMBER } else { t.ids.ty(member)? };
                let mut decorations = Decorations::default();
                let is_narrow = || matches!(t.types.shape(t.types.innermost_element(ty)).scalar, Type::I8 | Type::I16);
                decorations.qualifiers.set(Qualifiers::SIGNED, t.ids.is_marked(member, Marks::SIGNED) && is_narrow());
                members.push(Member { ty, decorations });
            }
            t.directory.annotations.of_members(t.words, t.ids, inst.id(0)?, &mut members)?;
            TypeKind::Struct(members)
        }
        Op::TypeFunction => {
            let parameters = inst.ids(2).map(|parameter| t.ids.ty(parameter)).collect::<Result<_>>()?;
            TypeKind::Function(t.ids.ty(inst.id(1)?)?, parameters)
        }
        Op::TypeImage => TypeKind::Image(image_type(t, inst)?),
        Op::TypeSampledImage => {
            let image = t.ids.ty(inst.id(1)?)?;
            require!(matches!(t.types.kind(image), TypeKind::Image(_)), "{} is not an image type", inst.id(1)?);
            TypeKind::SampledImage(image)
        }
        other => unsupported!("{}", name_of(other)),
    })
}

fn image_type(t: &Translator, inst: RawInst) -> Result<ImageType> {
    let component = t.ids.ty(inst.id(1)?)?;
    if !matches!(component, Type::I32 | Type::I64 | Type::F16 | Type::F32) {
        unsupported!("images of {}s", t.types.describe(component));
    }
    let given = inst.choice(2, spirv::Dim::from_u32, "dimensionality")?;
    let dim = match given {
        spirv::Dim::Dim1D => Dim::D1,
        spirv::Dim::Dim2D | spirv::Dim::DimSubpassData => Dim::D2,
        spirv::Dim::Dim3D => Dim::D3,
        spirv::Dim::DimCube => Dim::Cube,
        spirv::Dim::DimBuffer => Dim::Buffer,
        other => unsupported!("images with {other:?}"),
    };
    let attachment = given == spirv::Dim::DimSubpassData;
    let (arrayed, multisampled) = (inst.word(4)? != 0 && !attachment, inst.word(5)? != 0);
    let (storage, channels) = (inst.word(6)? == 2 && !attachment, channels_of(inst.word(7)?));
    Ok(ImageType { component, dim, arrayed, multisampled, storage, channels, attachment })
}

fn channels_of(format: u32) -> u8 {
    use spirv::ImageFormat::{self, *};
    match ImageFormat::from_u32(format) {
        Some(R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i | R32ui | R16ui | R8ui) => 1,
        Some(Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui) => 2,
        Some(R11fG11fB10f) => 3,
        _ => 4,
    }
}

/// An `OpSpecConstantOp` is its operation, which the builder folds.
fn specialized_operation(t: &mut Translator, inst: RawInst) -> Result<()> {
    let op = inst.choice(2, Op::from_u32, "opcode")?;
    let operands: SmallVec<[u32; 8]> = inst.operands[..2].iter().chain(inst.rest(3)).copied().collect();
    dispatch::expression(t, RawInst { op, operands: &operands, ..inst })
}
