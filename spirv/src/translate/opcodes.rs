//! What kind of instruction an opcode is, and what a storage class means.

use crate::error::{Result, unsupported};
use crate::words::RawInst;
use gcnc_ir::Alu;
use gcnc_ir::types::AddressSpace;
use spirv::{Op, StorageClass};

/// Whether the instruction has a scope operand; those of the first extensions have none.
pub(super) fn is_scoped(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || op == Op::GroupNonUniformRotateKHR
        || takes_any_scope(op)
}

/// The operations of the Groups capability, and AMD's forms of them.
pub(super) fn takes_any_scope(op: Op) -> bool {
    (Op::GroupAll as u32..=Op::GroupSMax as u32).contains(&(op as u32))
        || (Op::GroupIAddNonUniformAMD as u32..=Op::GroupSMaxNonUniformAMD as u32).contains(&(op as u32))
}

#[inline]
pub(super) fn is_subgroup_operation(op: Op) -> bool {
    use Op::*;
    is_scoped(op)
        || matches!(
            op,
            SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
                | GroupNonUniformQuadAllKHR
                | GroupNonUniformQuadAnyKHR
        )
}

pub(super) fn reduction(op: Op) -> Option<Alu> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd | GroupIAdd | GroupIAddNonUniformAMD => Alu::IAdd,
        GroupNonUniformFAdd | GroupFAdd | GroupFAddNonUniformAMD => Alu::FAdd,
        GroupNonUniformIMul => Alu::IMul,
        GroupNonUniformFMul => Alu::FMul,
        GroupNonUniformSMin | GroupSMin | GroupSMinNonUniformAMD => Alu::SMin,
        GroupNonUniformUMin | GroupUMin | GroupUMinNonUniformAMD => Alu::UMin,
        GroupNonUniformFMin | GroupFMin | GroupFMinNonUniformAMD => Alu::FMin,
        GroupNonUniformSMax | GroupSMax | GroupSMaxNonUniformAMD => Alu::SMax,
        GroupNonUniformUMax | GroupUMax | GroupUMaxNonUniformAMD => Alu::UMax,
        GroupNonUniformFMax | GroupFMax | GroupFMaxNonUniformAMD => Alu::FMax,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Alu::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Alu::Or,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Alu::Xor,
        _ => return None,
    })
}

pub(super) fn address_space(inst: RawInst, index: usize) -> Result<AddressSpace> {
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
