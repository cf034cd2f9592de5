//! Loads, stores and atomics.

use gcnc_ir::AtomicOp;
use gcnc_machine::isa::{Opcode, Opcode::*};
use gcnc_machine::target::{Capabilities, Target};

/// The offsets of the `st64` pairs count this many elements.
pub const LDS_LONG_STRIDE: u32 = 64;

/// The ways to reach memory, which are the columns of the tables below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Buffer,
    Flat,
    Global,
    Scratch,
}

impl Path {
    /// The way in which `target` reaches a plain address.
    pub fn of_addresses(target: Target) -> Self {
        match (target.has(Capabilities::ADDR64), target.has(Capabilities::GLOBAL)) {
            (true, _) => Self::Buffer,
            (_, true) => Self::Global,
            _ => Self::Flat,
        }
    }
}

/// The opcode that loads or stores so many bytes.
pub fn transfer(path: Path, bytes: u32, is_load: bool) -> Option<Opcode> {
    let opcodes = match (bytes, is_load) {
        (1, true) => [buffer_load_ubyte, flat_load_ubyte, global_load_ubyte, scratch_load_ubyte],
        (2, true) => [buffer_load_ushort, flat_load_ushort, global_load_ushort, scratch_load_ushort],
        (4, true) => [buffer_load_dword, flat_load_dword, global_load_dword, scratch_load_dword],
        (8, true) => [buffer_load_dwordx2, flat_load_dwordx2, global_load_dwordx2, scratch_load_dwordx2],
        (12, true) => [buffer_load_dwordx3, flat_load_dwordx3, global_load_dwordx3, scratch_load_dwordx3],
        (16, true) => [buffer_load_dwordx4, flat_load_dwordx4, global_load_dwordx4, scratch_load_dwordx4],
        (1, false) => [buffer_store_byte, flat_store_byte, global_store_byte, scratch_store_byte],
        (2, false) => [buffer_store_short, flat_store_short, global_store_short, scratch_store_short],
        (4, false) => [buffer_store_dword, flat_store_dword, global_store_dword, scratch_store_dword],
        (8, false) => [buffer_store_dwordx2, flat_store_dwordx2, global_store_dwordx2, scratch_store_dwordx2],
        (12, false) => [buffer_store_dwordx3, flat_store_dwordx3, global_store_dwordx3, scratch_store_dwordx3],
        (16, false) => [buffer_store_dwordx4, flat_store_dwordx4, global_store_dwordx4, scratch_store_dwordx4],
        _ => return None,
    };
    Some(opcodes[path as usize])
}

/// The opcode of an atomic operation in 32 or in 64 bits, if any chip has one.
pub fn atomic(op: AtomicOp, path: Path, is_wide: bool) -> Option<Opcode> {
    use AtomicOp::*;
    #[rustfmt::skip]
    let opcodes = match op {
        Exchange => [[buffer_atomic_swap, buffer_atomic_swap_x2], [flat_atomic_swap, flat_atomic_swap_x2], [global_atomic_swap, global_atomic_swap_x2]],
        CompareExchange => [[buffer_atomic_cmpswap, buffer_atomic_cmpswap_x2], [flat_atomic_cmpswap, flat_atomic_cmpswap_x2], [global_atomic_cmpswap, global_atomic_cmpswap_x2]],
        Add => [[buffer_atomic_add, buffer_atomic_add_x2], [flat_atomic_add, flat_atomic_add_x2], [global_atomic_add, global_atomic_add_x2]],
        Sub => [[buffer_atomic_sub, buffer_atomic_sub_x2], [flat_atomic_sub, flat_atomic_sub_x2], [global_atomic_sub, global_atomic_sub_x2]],
        SMin => [[buffer_atomic_smin, buffer_atomic_smin_x2], [flat_atomic_smin, flat_atomic_smin_x2], [global_atomic_smin, global_atomic_smin_x2]],
        SMax => [[buffer_atomic_smax, buffer_atomic_smax_x2], [flat_atomic_smax, flat_atomic_smax_x2], [global_atomic_smax, global_atomic_smax_x2]],
        UMin => [[buffer_atomic_umin, buffer_atomic_umin_x2], [flat_atomic_umin, flat_atomic_umin_x2], [global_atomic_umin, global_atomic_umin_x2]],
        UMax => [[buffer_atomic_umax, buffer_atomic_umax_x2], [flat_atomic_umax, flat_atomic_umax_x2], [global_atomic_umax, global_atomic_umax_x2]],
        And => [[buffer_atomic_and, buffer_atomic_and_x2], [flat_atomic_and, flat_atomic_and_x2], [global_atomic_and, global_atomic_and_x2]],
        Or => [[buffer_atomic_or, buffer_atomic_or_x2], [flat_atomic_or, flat_atomic_or_x2], [global_atomic_or, global_atomic_or_x2]],
        Xor => [[buffer_atomic_xor, buffer_atomic_xor_x2], [flat_atomic_xor, flat_atomic_xor_x2], [global_atomic_xor, global_atomic_xor_x2]],
        FMin => [[buffer_atomic_fmin, buffer_atomic_fmin_x2], [flat_atomic_fmin, flat_atomic_fmin_x2], [global_atomic_fmin, global_atomic_fmin_x2]],
        FMax => [[buffer_atomic_fmax, buffer_atomic_fmax_x2], [flat_atomic_fmax, flat_atomic_fmax_x2], [global_atomic_fmax, global_atomic_fmax_x2]],
        FAdd if is_wide => return None,
        FAdd => [[buffer_atomic_add_f32; 2], [flat_atomic_add_f32; 2], [global_atomic_add_f32; 2]],
    };
    Some(opcodes.get(path as usize)?[usize::from(is_wide)])
}

/// The opcode of an atomic operation on a buffer or a texel buffer, if any chip has one.
pub fn buffer_atomic(op: AtomicOp, is_wide: bool) -> Option<Opcode> {
    atomic(op, Path::Buffer, is_wide)
}

/// The opcode of an atomic operation on shared memory in 32 or in 64 bits, if any chip has one.
pub fn shared_atomic(op: AtomicOp, is_wide: bool, has_result: bool) -> Option<Opcode> {
    let opcodes = match op {
        AtomicOp::Exchange => [[ds_write_b32, ds_write_b64], [ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64]],
        AtomicOp::CompareExchange => [[ds_cmpst_b32, ds_cmpst_b64], [ds_cmpst_rtn_b32, ds_cmpst_rtn_b64]],
        AtomicOp::Add => [[ds_add_u32, ds_add_u64], [ds_add_rtn_u32, ds_add_rtn_u64]],
        AtomicOp::Sub => [[ds_sub_u32, ds_sub_u64], [ds_sub_rtn_u32, ds_sub_rtn_u64]],
        AtomicOp::SMin => [[ds_min_i32, ds_min_i64], [ds_min_rtn_i32, ds_min_rtn_i64]],
        AtomicOp::SMax => [[ds_max_i32, ds_max_i64], [ds_max_rtn_i32, ds_max_rtn_i64]],
        AtomicOp::UMin => [[ds_min_u32, ds_min_u64], [ds_min_rtn_u32, ds_min_rtn_u64]],
        AtomicOp::UMax => [[ds_max_u32, ds_max_u64], [ds_max_rtn_u32, ds_max_rtn_u64]],
        AtomicOp::And => [[ds_and_b32, ds_and_b64], [ds_and_rtn_b32, ds_and_rtn_b64]],
        AtomicOp::Or => [[ds_or_b32, ds_or_b64], [ds_or_rtn_b32, ds_or_rtn_b64]],
        AtomicOp::Xor => [[ds_xor_b32, ds_xor_b64], [ds_xor_rtn_b32, ds_xor_rtn_b64]],
        AtomicOp::FMin => [[ds_min_f32, ds_min_f64], [ds_min_rtn_f32, ds_min_rtn_f64]],
        AtomicOp::FMax => [[ds_max_f32, ds_max_f64], [ds_max_rtn_f32, ds_max_rtn_f64]],
        AtomicOp::FAdd => return (!is_wide).then_some(if has_result { ds_add_rtn_f32 } else { ds_add_f32 }),
    };
    Some(opcodes[usize::from(has_result)][usize::from(is_wide)])
}

/// The opcode that loads or stores consecutive bytes of shared memory.
pub fn shared_run(bytes: u32, is_load: bool) -> Option<Opcode> {
    let opcodes = match bytes {
        1 => [ds_write_b8, ds_read_u8],
        2 => [ds_write_b16, ds_read_u16],
        4 => [ds_write_b32, ds_read_b32],
        8 => [ds_write_b64, ds_read_b64],
        12 => [ds_write_b96, ds_read_b96],
        16 => [ds_write_b128, ds_read_b128],
        _ => return None,
    };
    Some(opcodes[usize::from(is_load)])
}

/// The same for two elements of `bytes` each, with offsets in elements or in [long strides](LDS_LONG_STRIDE).
pub fn shared_pair(bytes: u32, is_long: bool, is_load: bool) -> Option<Opcode> {
    let opcodes = match (bytes, is_long) {
        (4, false) => [ds_write2_b32, ds_read2_b32],
        (8, false) => [ds_write2_b64, ds_read2_b64],
        (4, true) => [ds_write2st64_b32, ds_read2st64_b32],
        (8, true) => [ds_write2st64_b64, ds_read2st64_b64],
        _ => return None,
    };
    Some(opcodes[usize::from(is_load)])
}

/// The second operand of `s_bfe`.
pub fn scalar_field(shift: u32, width: u32) -> u32 {
    width << 16 | shift
}
