//! Float arithmetic on the scalar unit.

use gcnc_ir::{Alu, Type};
use gcnc_machine::isa::{Opcode, Opcode::*};
use gcnc_machine::target::Target;

/// The opcode that makes a `result` in an SGPR from an `operand` in one, as `alu` says, if `target` has it.
pub fn scalar_float(alu: Alu, result: Type, operand: Type, target: Target) -> Option<Opcode> {
    use Alu::*;
    let opcode = match (alu, result, operand) {
        (FAdd, Type::F32, _) => s_add_f32,
        (FMul, Type::F32, _) => s_mul_f32,
        (FFma, Type::F32, _) => s_fmac_f32,
        (FMin, Type::F32, _) => s_min_f32,
        (FMax, Type::F32, _) => s_max_f32,
        (FFloor, Type::F32, _) => s_floor_f32,
        (FCeil, Type::F32, _) => s_ceil_f32,
        (FTrunc, Type::F32, _) => s_trunc_f32,
        (FRound, Type::F32, _) => s_rndne_f32,
        (FToU, Type::I32, Type::F32) => s_cvt_u32_f32,
        (FToS, Type::I32, Type::F32) => s_cvt_i32_f32,
        (UToF, Type::F32, Type::I32) => s_cvt_f32_u32,
        (SToF, Type::F32, Type::I32) => s_cvt_f32_i32,
        // The vector unit computes these, but only once for the wave.
        (FRcp | RoughRcp, Type::F32, _) => v_s_rcp_f32,
        (FRsq | RoughRsq, Type::F32, _) => v_s_rsq_f32,
        (FSqrt, Type::F32, _) => v_s_sqrt_f32,
        (FExp2, Type::F32, _) => v_s_exp_f32,
        (FLog2, Type::F32, _) => v_s_log_f32,
        _ => return None,
    };
    opcode.is_on(target).then_some(opcode)
}
