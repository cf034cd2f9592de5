//! The patterns that move values between lanes.

use gcnc_ir::{Alu, Builtin, Function, Op, Value};
use gcnc_machine::isa::{Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::{Capabilities, Target};

pub const QUAD_LANES: u8 = 4;
/// DPP works within each row of this many lanes.
pub const ROW_LANES: u8 = 16;

/// `ds_swizzle_b32` works within each group of this many lanes, whatever the wave's size.
pub const SWIZZLE_LANES: u8 = 32;

/// The bits of a lane's number within that group.
const SWIZZLE_LANE_BITS: u8 = SWIZZLE_LANES - 1;

/// Makes the low byte of a swizzle's pattern name a source for each lane of a quad.
const QUAD_MODE: i32 = 0x8000;

/// The lanes of a quad, each changed by `xor`.
pub fn quad_xor(xor: u8) -> u8 {
    0b11_10_01_00 ^ (xor * 0b01_01_01_01)
}

/// The constant that a shuffle's lane differs from its own by, if a swizzle can do that.
pub fn swizzle_xor(function: &Function, lane: Value) -> Option<u8> {
    let [own, mask] = function.matches(lane, Alu::Xor)?;
    let mask = function.constant(mask).filter(|&mask| mask < SWIZZLE_LANES.into())?;
    (function.op(own) == Op::Builtin(Builtin::LaneId)).then_some(mask as u8)
}

/// Whether `ds_bpermute_b32` may fail to reach the lane that a shuffle names, because that lies in the wave's other half.
pub fn may_cross_halves(function: &Function, lane: Value, target: Target) -> bool {
    // Rotation within a cluster takes the low bits from elsewhere, and the rest from the lane's own number.
    let stays = || {
        let [mask, _, own] = function.matches(lane, Alu::Bfi)?;
        Some(function.constant(mask)? < SWIZZLE_LANES.into() && function.op(own) == Op::Builtin(Builtin::LaneId))
    };
    target.has(Capabilities::BPERMUTE_WITHIN_HALVES)
        && target.wave().lanes() > SWIZZLE_LANES.into()
        && stays() != Some(true)
}

/// The pattern that reads lane `(own & and | or) ^ xor`.
fn swizzle(and: u8, or: u8, xor: u8) -> Modifiers {
    Modifiers::immediate(i32::from(and) | i32::from(or) << 5 | i32::from(xor) << 10)
}

pub fn swizzle_flipping(xor: u8) -> Modifiers {
    swizzle(SWIZZLE_LANE_BITS, 0, xor)
}

/// In each group of twice `half` lanes, all read the last of its lower half.
pub fn swizzle_from_lower_half(half: u8) -> Modifiers {
    swizzle(SWIZZLE_LANE_BITS & !(2 * half - 1), half - 1, 0)
}

pub fn swizzle_in_quad(lanes: u8) -> Modifiers {
    Modifiers::immediate(QUAD_MODE | i32::from(lanes))
}

/// The instruction that combines two lanes' values in a reduction.
pub fn reduction(op: Alu, target: Target) -> Option<Opcode> {
    Some(match op {
        Alu::IAdd => target.vector_add(),
        Alu::IMul => v_mul_lo_u32,
        Alu::UMin => v_min_u32,
        Alu::UMax => v_max_u32,
        Alu::SMin => v_min_i32,
        Alu::SMax => v_max_i32,
        Alu::And => v_and_b32,
        Alu::Or => v_or_b32,
        Alu::Xor => v_xor_b32,
        Alu::FAdd => v_add_f32,
        Alu::FMul => v_mul_f32,
        Alu::FMin => v_min_f32,
        Alu::FMax => v_max_f32,
        _ => return None,
    })
}
