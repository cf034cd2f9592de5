//! Says what is wrong in the shader's terms. The builder's own messages speak of the IR.

use super::opcodes::reduction;
use crate::error::{Cause, Result, name_of};
use crate::ids::{Id, Ids, InstructionSet, Meaning};
use crate::types::Types;
use crate::words::RawInst;
use gcnc_ir::{BuildError, Type};
use spirv::{GlslStd450Op, Op, SpvAmdGcnShaderOp, SpvAmdShaderBallotOp, SpvAmdShaderTrinaryMinmaxOp};

/// The most operands that an arithmetic instruction has.
const MAX_OPERANDS: usize = 4;

/// Why the builder refused what an instruction asked of it.
#[cold]
#[inline(never)]
pub(super) fn explain_error(ids: &Ids, types: &Types, inst: Result<RawInst>, error: &BuildError) -> Box<Cause> {
    Box::new(match (error, inst) {
        (&BuildError::Limit(what, limit), _) => Cause::Limit(what, limit),
        (&BuildError::Internal(problem), _) => Cause::Internal(problem),
        (_, Ok(inst)) if !inst.op.is_control_flow() && inst.op != Op::EntryPoint => {
            Cause::Invalid(misfit(ids, types, inst))
        }
        _ => Cause::Invalid("the control flow is not structured, or a value does not fit where it is used".into()),
    })
}

fn misfit(ids: &Ids, types: &Types, inst: RawInst) -> String {
    let mut name = name_of(inst.op);
    let first = match inst.op {
        _ if name.starts_with("OpImage") || name.starts_with("OpAtomic") => {
            return format!("the operands of {name} do not fit each other, or the kind of image or memory");
        }
        Op::ExtInst => {
            name = extended_name(ids, inst).unwrap_or(name);
            4
        }
        Op::SpecConstantOp => 3,
        _ if reduction(inst.op).is_some() => 4,
        _ => 2,
    };
    let operand = |id: Id| {
        let (_, ty) = ids.get(id).ok().filter(|&(_, ty)| ty != Type::VOID)?;
        Some(format!("{id} ({})", types.describe(ty)))
    };
    let operands: Vec<String> = inst.ids(first).take(MAX_OPERANDS).filter_map(operand).collect();
    match inst.id(0).and_then(|id| ids.ty(id)) {
        Ok(ty) if !operands.is_empty() => {
            format!("{name} cannot make its result ({}) from {}", types.describe(ty), operands.join(", "))
        }
        _ => format!("the types of the operands do not fit {name}"),
    }
}

fn extended_name(ids: &Ids, inst: RawInst) -> Option<String> {
    let (Meaning::Set(set), _) = ids.get(inst.id(2).ok()?).ok()? else { return None };
    let number = inst.word(3).ok()?;
    Some(match set {
        InstructionSet::Glsl => format!("{:?}", GlslStd450Op::from_u32(number)?),
        InstructionSet::AmdTrinaryMinMax => format!("{:?}", SpvAmdShaderTrinaryMinmaxOp::from_u32(number)?),
        InstructionSet::AmdBallot => format!("{:?}", SpvAmdShaderBallotOp::from_u32(number)?),
        InstructionSet::AmdGcn => format!("{:?}", SpvAmdGcnShaderOp::from_u32(number)?),
        _ => return None,
    })
}
