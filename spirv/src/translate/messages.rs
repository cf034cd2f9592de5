//! Says what is wrong in the shader's terms. The builder's own messages speak of the IR.

use super::Translator;
use crate::Cause;
use crate::ids::{Id, InstructionSet, Meaning};
use crate::words::Inst;
use gcnc_ir::types::{AddressSpace, TypeKind};
use gcnc_ir::{BuildError, Type};
use spirv::{GlslStd450Op, Op, SpvAmdGcnShaderOp, SpvAmdShaderBallotOp, SpvAmdShaderTrinaryMinmaxOp};

/// The most operands that an arithmetic instruction has.
const MAX_OPERANDS: usize = 4;

/// The storage classes that an address space stands for.
pub(super) fn storage_class(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Private => "Function or Private",
        AddressSpace::Input => "Input",
        AddressSpace::Output => "Output",
        AddressSpace::Descriptor => "UniformConstant",
        AddressSpace::Uniform => "Uniform",
        AddressSpace::Storage => "StorageBuffer",
        AddressSpace::Physical => "PhysicalStorageBuffer",
        AddressSpace::PushConstants => "PushConstant",
        AddressSpace::Shared => "Workgroup",
        AddressSpace::Texel => "Image",
    }
}

impl Translator<'_> {
    /// A type in words, without an article.
    pub(super) fn describe(&self, ty: Type) -> String {
        match *self.types.kind(ty) {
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

    /// Why the builder refused what the current instruction asked of it.
    #[cold]
    #[inline(never)]
    pub(super) fn explain(&self, error: &BuildError) -> Box<Cause> {
        Box::new(match (error, Inst::at(self.words, self.offset)) {
            (&BuildError::Limit(what, most), _) => Cause::Limit(what, most),
            (&BuildError::Internal(problem), _) => Cause::Internal(problem),
            (_, Ok(inst)) if !inst.op.is_control_flow() && inst.op != Op::EntryPoint => {
                Cause::Invalid(self.misfit(inst))
            }
            _ => Cause::Invalid("the control flow is not structured, or a value does not fit where it is used".into()),
        })
    }

    fn misfit(&self, inst: Inst) -> String {
        let mut name = format!("Op{:?}", inst.op);
        let first = match inst.op {
            _ if name.starts_with("OpImage") || name.starts_with("OpAtomic") => {
                return format!("the operands of {name} do not fit each other, or the kind of image or memory");
            }
            Op::ExtInst => {
                name = self.extended_name(inst).unwrap_or(name);
                4
            }
            Op::SpecConstantOp => 3,
            _ if super::subgroup::reduction(inst.op).is_some() => 4,
            _ => 2,
        };
        let operand = |id: Id| {
            let (_, ty) = self.ids.get(id).ok().filter(|&(_, ty)| ty != Type::VOID)?;
            Some(format!("{id} ({})", self.describe(ty)))
        };
        let operands: Vec<String> = inst.ids(first).take(MAX_OPERANDS).filter_map(operand).collect();
        match self.result_type(inst) {
            Ok(ty) if !operands.is_empty() => {
                format!("{name} cannot make its result ({}) from {}", self.describe(ty), operands.join(", "))
            }
            _ => format!("the types of the operands do not fit {name}"),
        }
    }

    fn extended_name(&self, inst: Inst) -> Option<String> {
        let (Meaning::Set(set), _) = self.ids.get(inst.id(2).ok()?).ok()? else { return None };
        let number = inst.word(3).ok()?;
        Some(match set {
            InstructionSet::Glsl => format!("{:?}", GlslStd450Op::from_u32(number)?),
            InstructionSet::AmdTrinaryMinMax => format!("{:?}", SpvAmdShaderTrinaryMinmaxOp::from_u32(number)?),
            InstructionSet::AmdBallot => format!("{:?}", SpvAmdShaderBallotOp::from_u32(number)?),
            InstructionSet::AmdGcn => format!("{:?}", SpvAmdGcnShaderOp::from_u32(number)?),
            _ => return None,
        })
    }
}
