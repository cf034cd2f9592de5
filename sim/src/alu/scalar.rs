//! What the scalar ALU computes.

use super::compare;
use gcnc_machine::isa::Opcode;

/// From two operands and SCC to a result and SCC. Narrow operands come without their sign, and a narrow result is cut
/// afterwards. The immediate of SOPK follows any other operand, and EXEC is the second operand of `saveexec`.
pub(crate) type Function = fn(u64, u64, bool) -> (u64, bool);

/// How a scalar opcode gets its results.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Function(Function),
    /// SCC is whether the result is not 0.
    Value(fn(u64, u64) -> u64),
    /// SCC is whether the operands are in one of these orders: bits for less, equal and greater.
    Compare {
        orders: u32,
        is_signed: bool,
    },
}

impl Operation {
    /// The result within `mask`, and SCC.
    #[inline]
    pub fn apply(self, a: u64, b: u64, scc: bool, mask: u64) -> (u64, bool) {
        match self {
            Self::Function(function) => {
                let (result, scc) = function(a, b, scc);
                (result & mask, scc)
            }
            Self::Value(value) => {
                let result = value(a, b) & mask;
                (result, result != 0)
            }
            Self::Compare { orders, is_signed } => {
                let order = if is_signed { signed(a).cmp(&signed(b)) } else { a.cmp(&b) };
                (0, orders >> (order as i32 + 1) & 1 != 0)
            }
        }
    }
}

fn signed(value: u64) -> i64 {
    (value as i32).into()
}

fn carrying(value: u64) -> (u64, bool) {
    (value, value >> 32 != 0)
}

fn overflowing(value: i64) -> (u64, bool) {
    (value as u64, i32::try_from(value).is_err())
}

fn first_if(condition: bool, a: u64, b: u64) -> (u64, bool) {
    (if condition { a } else { b }, condition)
}

/// `position`, or -1 if `value` has no bit to find.
fn found(value: u64, position: u32) -> u64 {
    if value == 0 { u64::MAX } else { position.into() }
}

/// The field of `value` that the low half of `place` gives the start of, and its high half the width.
fn extract(value: i128, place: u64, bits: u64, is_signed: bool) -> u64 {
    let unused = 128 - (place >> 16 & 0x7F) as u32;
    let top = (value >> (place % bits)).unbounded_shl(unused);
    if is_signed { top.unbounded_shr(unused) as u64 } else { (top as u128).unbounded_shr(unused) as u64 }
}

/// Bit 0 of each quad tells whether it has a lane.
fn quads(mask: u64) -> u64 {
    (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111
}

pub(crate) fn operation(opcode: Opcode) -> Option<Operation> {
    if let Some((test, operands)) =
        opcode.name().strip_prefix("s_cmp").and_then(|rest| rest.split_once('_')?.1.split_once('_'))
    {
        return Some(Operation::Compare { orders: compare::condition(test)?, is_signed: operands == "i32" });
    }
    value(opcode).map(Operation::Value).or_else(|| function(opcode).map(Operation::Function))
}

fn value(opcode: Opcode) -> Option<fn(u64, u64) -> u64> {
    use Opcode::*;
    Some(match opcode {
        s_mov_b32 | s_mov_b64 | s_movk_i32 | s_movrels_b32 | s_movrels_b64 | s_movreld_b32 | s_movreld_b64
        | s_movrelsd_2_b32 => |a, _| a,
        s_not_b32 | s_not_b64 => |a, _| !a,
        s_and_b32 | s_and_b64 | s_and_saveexec_b32 | s_and_saveexec_b64 => |a, b| a & b,
        s_or_b32 | s_or_b64 | s_or_saveexec_b32 | s_or_saveexec_b64 => |a, b| a | b,
        s_xor_b32 | s_xor_b64 | s_xor_saveexec_b32 | s_xor_saveexec_b64 => |a, b| a ^ b,
        s_andn2_b32 | s_andn2_b64 | s_andn2_saveexec_b32 | s_andn2_saveexec_b64 | s_andn2_wrexec_b32
        | s_andn2_wrexec_b64 => |a, b| a & !b,
        s_orn2_b32 | s_orn2_b64 | s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => |a, b| a | !b,
        s_andn1_saveexec_b32 | s_andn1_saveexec_b64 | s_andn1_wrexec_b32 | s_andn1_wrexec_b64 => |a, b| !a & b,
        s_orn1_saveexec_b32 | s_orn1_saveexec_b64 => |a, b| !a | b,
        s_nand_b32 | s_nand_b64 | s_nand_saveexec_b32 | s_nand_saveexec_b64 => |a, b| !(a & b),
        s_nor_b32 | s_nor_b64 | s_nor_saveexec_b32 | s_nor_saveexec_b64 => |a, b| !(a | b),
        s_xnor_b32 | s_xnor_b64 | s_xnor_saveexec_b32 | s_xnor_saveexec_b64 => |a, b| !(a ^ b),
        s_lshl_b32 => |a, b| a << (b % 32),
        s_lshl_b64 => |a, b| a << (b % 64),
        s_lshr_b32 => |a, b| a >> (b % 32),
        s_lshr_b64 => |a, b| a >> (b % 64),
        s_ashr_i32 => |a, b| (signed(a) >> (b % 32)) as u64,
        s_ashr_i64 => |a, b| (a as i64 >> (b % 64)) as u64,
        s_bfm_b32 => |a, b| ((1 << (a % 32)) - 1) << (b % 32),
        s_bfm_b64 => |a, b| ((1 << (a % 64)) - 1) << (b % 64),
        s_bfe_u32 => |a, b| extract(a.into(), b, 32, false),
        s_bfe_u64 => |a, b| extract(a.into(), b, 64, false),
        s_bfe_i32 => |a, b| extract(signed(a).into(), b, 32, true),
        s_bfe_i64 => |a, b| extract((a as i64).into(), b, 64, true),
        s_mul_i32 | s_mulk_i32 => |a, b| a * b,
        s_add_nc_u64 => u64::wrapping_add,
        s_sub_nc_u64 => u64::wrapping_sub,
        s_mul_u64 => u64::wrapping_mul,
        s_mul_hi_u32 => |a, b| (a * b) >> 32,
        s_mul_hi_i32 => |a, b| ((signed(a) * signed(b)) >> 32) as u64,
        s_abs_i32 => |a, _| signed(a).unsigned_abs(),
        s_absdiff_i32 => |a, b| signed(a.wrapping_sub(b)).unsigned_abs(),
        s_pack_ll_b32_b16 => |a, b| a & 0xFFFF | b << 16,
        s_pack_lh_b32_b16 => |a, b| a & 0xFFFF | b & 0xFFFF_0000,
        s_pack_hl_b32_b16 => |a, b| a >> 16 | b << 16,
        s_pack_hh_b32_b16 => |a, b| a >> 16 | b & 0xFFFF_0000,
        s_wqm_b32 | s_wqm_b64 => |a, _| quads(a) * 15,
        s_quadmask_b32 | s_quadmask_b64 => |a, _| (0..16).map(|quad| (quads(a) >> (4 * quad) & 1) << quad).sum(),
        s_bitreplicate_b64_b32 => |a, _| (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        s_brev_b32 => |a, _| a.reverse_bits() >> 32,
        s_brev_b64 => |a, _| a.reverse_bits(),
        s_bcnt0_i32_b32 => |a, _| (a as u32).count_zeros().into(),
        s_bcnt0_i32_b64 => |a, _| a.count_zeros().into(),
        s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => |a, _| a.count_ones().into(),
        s_ff0_i32_b32 => |a, _| found(!a << 32, a.trailing_ones()),
        s_ff0_i32_b64 => |a, _| found(!a, a.trailing_ones()),
        s_ff1_i32_b32 | s_ff1_i32_b64 => |a, _| found(a, a.trailing_zeros()),
        s_flbit_i32_b32 => |a, _| found(a, (a as u32).leading_zeros()),
        s_flbit_i32_b64 => |a, _| found(a, a.leading_zeros()),
        s_flbit_i32 => |a, _| {
            let differing = (signed(a) ^ signed(a) >> 63) as u64;
            found(differing, (differing as u32).leading_zeros())
        },
        s_flbit_i32_i64 => |a, _| {
            let differing = a ^ (a as i64 >> 63) as u64;
            found(differing, differing.leading_zeros())
        },
        s_sext_i32_i8 => |a, _| a as i8 as u64,
        s_sext_i32_i16 => |a, _| a as i16 as u64,
        s_bitset0_b32 => |bit, old| old & !(1 << (bit % 32)),
        s_bitset0_b64 => |bit, old| old & !(1 << (bit % 64)),
        s_bitset1_b32 => |bit, old| old | 1 << (bit % 32),
        s_bitset1_b64 => |bit, old| old | 1 << (bit % 64),
        _ => return None,
    })
}

fn function(opcode: Opcode) -> Option<Function> {
    use Opcode::*;
    Some(match opcode {
        s_add_u32 => |a, b, _| carrying(a + b),
        s_addc_u32 => |a, b, carry| carrying(a + b + u64::from(carry)),
        s_sub_u32 => |a, b, _| carrying(a.wrapping_sub(b)),
        s_subb_u32 => |a, b, borrow| carrying(a.wrapping_sub(b + u64::from(borrow))),
        s_add_i32 | s_addk_i32 => |a, b, _| overflowing(signed(a) + signed(b)),
        s_sub_i32 => |a, b, _| overflowing(signed(a) - signed(b)),
        s_lshl1_add_u32 => |a, b, _| carrying((a << 1) + b),
        s_lshl2_add_u32 => |a, b, _| carrying((a << 2) + b),
        s_lshl3_add_u32 => |a, b, _| carrying((a << 3) + b),
        s_lshl4_add_u32 => |a, b, _| carrying((a << 4) + b),
        s_min_i32 => |a, b, _| first_if(signed(a) < signed(b), a, b),
        s_min_u32 => |a, b, _| first_if(a < b, a, b),
        s_max_i32 => |a, b, _| first_if(signed(a) > signed(b), a, b),
        s_max_u32 => |a, b, _| first_if(a > b, a, b),
        s_cselect_b32 | s_cselect_b64 | s_cmov_b32 | s_cmov_b64 => |a, b, scc| first_if(scc, a, b),
        s_cmovk_i32 => |old, new, scc| first_if(scc, new, old),
        s_bitcmp0_b32 => |a, bit, _| (0, a >> (bit % 32) & 1 == 0),
        s_bitcmp1_b32 => |a, bit, _| (0, a >> (bit % 32) & 1 != 0),
        s_bitcmp0_b64 => |a, bit, _| (0, a >> (bit % 64) & 1 == 0),
        s_bitcmp1_b64 => |a, bit, _| (0, a >> (bit % 64) & 1 != 0),
        _ => return None,
    })
}
