//! Types and constants.

use super::Translator;
use super::pointers::{Place, Pointer};
use crate::Cause;
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::types::Part;
use crate::words::{Inst, literal};
use gcnc_ir::types::{AddressSpace, Decorations, ImageType, Member, Qualifiers, TypeKind};
use gcnc_ir::{Builder, Dim, Type, Value, Variable};
use smallvec::{SmallVec, smallvec};
use spirv::{Op, StorageClass};

/// Stands for a type that was refused. No value can have it.
const UNREADABLE_MEMBER: Type = Type::TUPLE;

pub(super) fn address_space(inst: Inst, index: usize) -> Result<AddressSpace> {
    Ok(match inst.choice(index, StorageClass::from_u32, "storage class")? {
        StorageClass::Function | StorageClass::Private => AddressSpace::Private,
        StorageClass::Input => AddressSpace::Input,
        StorageClass::Output => AddressSpace::Output,
        StorageClass::UniformConstant => AddressSpace::Descriptor,
        StorageClass::Uniform => AddressSpace::Uniform,
        StorageClass::StorageBuffer => AddressSpace::Storage,
        StorageClass::PhysicalStorageBuffer => AddressSpace::Physical,
        StorageClass::PushConstant => AddressSpace::PushConstants,
        StorageClass::Workgroup => AddressSpace::Shared,
        StorageClass::Image => AddressSpace::Texel,
        other => unsupported!("the storage class {other:?}"),
    })
}

fn is_composite(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ConstantComposite | SpecConstantComposite | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
    )
}

fn null(b: &mut Builder, ty: Type) -> Value {
    if ty.is_handle() { b.undef(ty) } else { b.constant(ty, 0) }
}

impl Translator<'_> {
    /// Reads the types and the operations on constants. One that cannot be read is an error only where it is used.
    pub(super) fn definitions(&mut self) -> Result<()> {
        for &(id, offset) in &self.outline.lacking {
            let cause = Inst::at(self.words, offset)
                .map_or_else(|cause| *cause, |inst| Cause::Unsupported(format!("Op{:?}", inst.op)));
            self.ids.refuse(id, cause, offset)?;
        }
        let mut forwards = Vec::new();
        for &offset in &self.outline.definitions {
            let inst = self.visit(offset)?;
            let (result, outcome) = match inst.op {
                Op::SpecConstantOp => (inst.id(1)?, self.specialized_operation(inst)),
                _ => (inst.id(0)?, self.define_type(inst, &mut forwards)),
            };
            outcome.or_else(|cause| self.ids.refuse(result, *cause, self.offset))?;
        }
        if !forwards.is_empty() {
            self.ids.renumber_types(&self.types.close_cycles(&forwards)?);
        }
        Ok(())
    }

    fn define_type(&mut self, inst: Inst, forwards: &mut Vec<(Type, Type)>) -> Result<()> {
        let id = inst.id(0)?;
        let ty = match inst.op {
            Op::TypeVoid => Type::VOID,
            Op::TypeBool => Type::BOOL,
            Op::TypeSampler => Type::SAMPLER,
            Op::TypeInt | Op::TypeFloat => self.number_type(inst)?,
            Op::TypeForwardPointer => {
                if address_space(inst, 1)? != AddressSpace::Physical {
                    unsupported!("a forward pointer to other than physical storage");
                }
                self.types.forward_pointer()
            }
            _ => {
                let decorations = self.outline.annotations.of(self.words, self.ids, id)?.common;
                let kind = self.type_kind(inst)?;
                self.types.intern(kind, decorations)
            }
        };
        if inst.op == Op::TypePointer
            && let record = self.ids.record(id)?
            && let (Meaning::Type, TypeKind::Forward(_)) = (record.meaning, self.types.kind(record.ty))
        {
            require!(address_space(inst, 1)? == AddressSpace::Physical, "{id} was announced with other storage");
            forwards.push((record.ty, ty));
            return self.ids.settle(id, Meaning::Type, ty);
        }
        self.ids.define(id, Meaning::Type, ty)
    }

    fn number_type(&mut self, inst: Inst) -> Result<Type> {
        let width = inst.word(1)?;
        let ty = if inst.op == Op::TypeInt {
            self.ids.record_mut(inst.id(0)?)?.marks.set(Marks::SIGNED, inst.word(2)? != 0);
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
    fn inner_type(&mut self, inst: Inst, index: usize) -> Result<Type> {
        let is_signed = self.ids.is_marked(inst.id(index)?, Marks::SIGNED);
        self.ids.record_mut(inst.id(0)?)?.marks.set(Marks::SIGNED, is_signed);
        self.ids.ty(inst.id(index)?)
    }

    fn type_kind(&mut self, inst: Inst) -> Result<TypeKind> {
        Ok(match inst.op {
            Op::TypePointer => TypeKind::Pointer(address_space(inst, 1)?, self.inner_type(inst, 2)?),
            Op::TypeVector | Op::TypeMatrix => {
                let (element, count) = (self.inner_type(inst, 1)?, inst.word(2)?);
                if !(2..=4).contains(&count) {
                    unsupported!("{count} components or columns");
                }
                match self.types.kind(element) {
                    TypeKind::Vector(..) if inst.op == Op::TypeMatrix => TypeKind::Matrix(element, count),
                    _ if inst.op == Op::TypeVector && (element.is_number() || element == Type::BOOL) => {
                        TypeKind::Vector(element, count)
                    }
                    _ => invalid!("a vector is made of scalars, and a matrix of vectors"),
                }
            }
            Op::TypeArray => {
                let count = self.constant(inst.id(2)?)?;
                // Real shaders have arrays that are empty, and unused, under some specialisations.
                let may_be_empty = self.ids.is_marked(inst.id(2)?, Marks::SPECIALIZED);
                require!(count != 0 || may_be_empty, "the array has no elements");
                TypeKind::Array(self.inner_type(inst, 1)?, count.max(1))
            }
            Op::TypeRuntimeArray => TypeKind::RuntimeArray(self.inner_type(inst, 1)?),
            Op::TypeStruct => {
                let mut members = Vec::with_capacity(inst.operands.len());
                let own = self.outline.annotations.of(self.words, self.ids, inst.id(0)?)?.common.qualifiers;
                let is_block = own.intersects(Qualifiers::BLOCK | Qualifiers::BUFFER_BLOCK);
                for member in inst.ids(1) {
                    // The other members of a block can be reached without this one.
                    let is_skipped = is_block && matches!(self.ids.get(member)?.0, Meaning::Refused(_));
                    let ty = if is_skipped { UNREADABLE_MEMBER } else { self.ids.ty(member)? };
                    members.push(Member { ty, decorations: Decorations::default() });
                }
                self.outline.annotations.of_members(self.words, self.ids, inst.id(0)?, &mut members)?;
                TypeKind::Struct(members)
            }
            Op::TypeFunction => {
                let parameters = inst.ids(2).map(|parameter| self.ids.ty(parameter)).collect::<Result<_>>()?;
                TypeKind::Function(self.ids.ty(inst.id(1)?)?, parameters)
            }
            Op::TypeImage => TypeKind::Image(self.image_type(inst)?),
            Op::TypeSampledImage => {
                let image = self.ids.ty(inst.id(1)?)?;
                require!(matches!(self.types.kind(image), TypeKind::Image(_)), "{} is not an image type", inst.id(1)?);
                TypeKind::SampledImage(image)
            }
            other => unsupported!("Op{other:?}"),
        })
    }

    fn image_type(&self, inst: Inst) -> Result<ImageType> {
        let component = self.ids.ty(inst.id(1)?)?;
        if !matches!(component, Type::I32 | Type::F32) {
            unsupported!("images of {}s", self.describe(component));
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
        Ok(ImageType { component, dim, arrayed, multisampled, storage: inst.word(6)? == 2 && !attachment, attachment })
    }

    /// An `OpSpecConstantOp` is its operation, which the builder folds.
    fn specialized_operation(&mut self, inst: Inst) -> Result<()> {
        let op = inst.choice(2, Op::from_u32, "opcode")?;
        let operands: SmallVec<[u32; 8]> = inst.operands[..2].iter().chain(inst.rest(3)).copied().collect();
        self.expression(Inst { op, operands: &operands, ..inst })
    }

    /// Reads a constant or a global variable, on its first use.
    #[inline(never)]
    pub(super) fn read_deferred(&mut self, id: Id, offset: u32) -> Result<(Meaning, Type)> {
        let inst = Inst::at(self.words, offset)?;
        if matches!(inst.op, Op::String | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            return self.ids.mismatch(id, "a value");
        }
        let user = std::mem::replace(&mut self.offset, offset);
        let ty = self.result_type(inst)?;
        let meaning = match inst.op {
            Op::Variable => self.global_variable(inst, ty)?,
            Op::Undef => self.undefined(ty, Builder::declare_global)?,
            op if is_composite(op) => Meaning::Scalars(self.composite_constant(inst)?),
            Op::ConstantNull => Meaning::Scalars(self.blank(ty, null)?),
            _ => Meaning::Scalars(self.scalar_constant(inst, ty)?),
        };
        self.offset = user;
        self.ids.settle(id, meaning, ty)?;
        Ok((meaning, ty))
    }

    /// Reads the composites within a composite first, innermost first, so that nothing recurses.
    fn composite_constant(&mut self, outermost: Inst) -> Result<Span> {
        let mut open: SmallVec<[(Inst, usize); 4]> = smallvec![(outermost, 2)];
        let mut span = Span::default();
        while let Some((inst, position)) = open.pop() {
            self.offset = inst.offset;
            self.spend(1)?;
            let Some(constituent) = inst.ids(position).next() else {
                let ty = self.result_type(inst)?;
                span = self.constituents(inst)?;
                self.check_scalars(span, ty)?;
                self.ids.settle(inst.id(1)?, Meaning::Scalars(span), ty)?;
                continue;
            };
            open.push((inst, position + 1));
            if let Meaning::Deferred(offset) = self.ids.record(constituent)?.meaning
                && let inner = Inst::at(self.words, offset)?
                && is_composite(inner.op)
            {
                require!(offset < inst.offset, "{constituent} is not defined before it is used");
                open.push((inner, 2));
            }
        }
        Ok(span)
    }

    /// Any value of a type. A pointer to a private variable gets a variable of its own.
    pub(super) fn undefined(&mut self, ty: Type, declare: fn(&mut Builder, u32) -> Variable) -> Result<Meaning> {
        let &TypeKind::Pointer(AddressSpace::Private, target) = self.types.kind(ty) else {
            return self.blank(ty, Builder::undef).map(Meaning::Scalars);
        };
        let scalars = self.types.scalar_count(target)?;
        self.spend(scalars as usize)?;
        let place = Place::Variables(declare(self.b, scalars));
        self.add_pointer(Pointer::new(place, Part::whole(target)))
    }

    /// Defines a variable or an undefined value in a function. If `make` fails, only a use of it is an error.
    #[inline]
    pub(super) fn define_if_possible(
        &mut self,
        inst: Inst,
        make: impl FnOnce(&mut Self, Type) -> Result<Meaning>,
    ) -> Result<()> {
        let (meaning, ty) = match self.result_type(inst).and_then(|ty| Ok((make(self, ty)?, ty))) {
            Ok(made) => made,
            Err(cause) => (self.ids.refusal(*cause, self.offset), Type::VOID),
        };
        self.ids.define(inst.id(1)?, meaning, ty)
    }

    fn scalar_constant(&mut self, inst: Inst, ty: Type) -> Result<Span> {
        let is_number = matches!(inst.op, Op::Constant | Op::SpecConstant);
        let fits = if is_number { ty.is_number() } else { ty == Type::BOOL };
        require!(
            fits && inst.rest(2).len() as u32 == ty.bits().div_ceil(32) * u32::from(is_number),
            "the constant does not fit its type"
        );
        let mut bits = literal(inst.rest(2)) | u64::from(matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue));
        if matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
            && let Some(spec_id) = self.outline.annotations.of(self.words, self.ids, inst.id(1)?)?.spec_id
            && let Some(&(_, given)) = self.options.specialization.iter().rfind(|&&(id, _)| id == spec_id)
        {
            bits = if is_number { given } else { (given != 0).into() };
        }
        let constant = self.b.constant(ty, bits);
        self.keep(&[constant])
    }
}
