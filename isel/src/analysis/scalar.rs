//! Which uniform values are worth an SGPR.

use crate::opcodes::scalar_float;
use gcnc_ir::{AccessFlags, Alu, Function, Op, Type, Value};
use gcnc_machine::{
    isa::Opcode,
    target::{Capabilities, Target},
};
use gcnc_opt::Divergence;

/// How many of a value's uses are looked at.
const MAX_USES_SEARCHED: usize = 4;

/// Whether a uniform value is computed on the scalar unit, or moved there, given the worst divergence of its operands.
/// With `sees_changes`, the shader may read what it or another has stored.
pub fn belongs_in_sgprs(
    function: &Function,
    value: Value,
    operands: Divergence,
    target: Target,
    sees_changes: bool,
) -> bool {
    use Alu::*;
    let is_constant = |index| function.constant(function.operand(value, index)).is_some();
    let has_floats = operands == Divergence::Scalar && target.has(Capabilities::SCALAR_FLOAT);
    match function.op(value) {
        Op::Alu(FEq | FLt | FLe | FLtGt | FOrdered) => has_floats && function.first_type(value) == Type::F32,
        Op::Alu(alu)
            if has_floats && scalar_float(alu, function.ty(value), function.first_type(value), target).is_some() =>
        {
            true
        }
        // The integer arithmetic that follows then leaves the vector unit free.
        Op::Alu(FToU | FToS | UMulHi | SMulHi) => function.uses(value).take(MAX_USES_SEARCHED).any(|found| {
            matches!(function.op(found.user), Op::Alu(alu) if alu != Bitcast) && !function.ty(found.user).is_float()
        }),
        Op::Alu(_) if operands != Divergence::Scalar => false,
        // The scalar unit orders no 64-bit numbers, and only later chips test them for equality.
        Op::Alu(IEq) => function.first_type(value) != Type::I64 || Opcode::s_cmp_eq_u64.is_on(target),
        Op::Alu(ULt | SLt) => function.first_type(value) != Type::I64,
        // `s_bfe` takes the offset and the width in one operand.
        Op::Alu(UBfe | SBfe) => is_constant(1) && is_constant(2),
        Op::Alu(IAdd | ISub | IMul | UMin | UMax | SMin | SMax | IAbs | And | Or | Xor | Not | Shl | LShr | AShr) => {
            true
        }
        Op::Alu(BitCount | BitReverse | FindLsb | FindUMsb | FindSMsb | Select | FNeg | FAbs) => true,
        Op::Alu(ZExt | SExt | Bitcast | Pack | Low | High) | Op::LoadElement(_) => true,
        // The scalar cache sees no stores, and loads only whole dwords.
        Op::Load(access) => {
            let never_changes = access.flags.contains(AccessFlags::READ_ONLY)
                || (access.flags - AccessFlags::RESTRICT).is_empty() && !sees_changes;
            match function.first_type(value) {
                Type::CONSTANT_MEMORY => true,
                base => base != Type::SHARED && never_changes && function.ty(value).bits() >= 32,
            }
        }
        _ => false,
    }
}
