//! The names that LLVM gives to the immediates of program control.

use crate::chip::Generation::{self, *};
use crate::chip::{Counter, Target};
use crate::isa::{AluWait, Opcode, Traits, WaitCounts};
use std::fmt::{Formatter, Result};
use std::ops::RangeInclusive;

/// The immediate of a SOPP instruction.
pub(super) fn immediate(f: &mut Formatter<'_>, opcode: Opcode, value: u16, target: Target) -> Result {
    use Opcode::*;
    match opcode {
        s_waitcnt => wait_counts(f, value, target),
        s_waitcnt_depctr => alu_wait(f, value, target),
        s_delay_alu => alu_delay(f, value),
        s_set_gpr_idx_mode => index_mode(f, value),
        s_sendmsg | s_sendmsghalt => message(f, value, target),
        s_clause | s_inst_prefetch | s_round_mode | s_ttracedata_imm => write!(f, "{value:#x}"),
        _ if opcode.name().starts_with("s_wait_") => write!(f, "{value:#x}"),
        _ if value <= 64 || opcode.has(Traits::BRANCH) => write!(f, "{value}"),
        _ => write!(f, "{value:#x}"),
    }
}

fn wait_counts(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
    // gfx12 keeps the opcode, and LLVM the names of gfx11's fields.
    let gfx11 = Target::all().find(|older| older.generation == Gfx11).filter(|_| target.generation >= Gfx12);
    let target = gfx11.unwrap_or(target);
    let counts = WaitCounts::from_immediate(value.into(), target);
    // LLVM names only the counters that wait, or all if none does.
    let shown = Counter::ALL
        .into_iter()
        .filter(|&counter| target.counters[counter].is_in_waitcnt)
        .filter(|&counter| counts[counter] != WaitCounts::NO_WAIT || counts == WaitCounts::NONE);
    for (index, counter) in shown.enumerate() {
        let rule = &target.counters[counter];
        write!(f, "{}{}({})", if index == 0 { "" } else { " " }, rule.name, counts[counter].min(rule.max()))?;
    }
    Ok(())
}

pub(super) fn index_mode(f: &mut Formatter<'_>, value: u16) -> Result {
    let names = ["SRC0", "SRC1", "SRC2", "DST"].into_iter().enumerate();
    let enabled: Vec<_> = names.filter(|(bit, _)| value >> bit & 1 != 0).map(|(_, name)| name).collect();
    write!(f, "gpr_idx({})", enabled.join(","))
}

fn alu_wait(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
    const FIELDS: [(&str, u16); 7] = [
        ("hold_cnt", 0x0080),
        ("sa_sdst", AluWait::SA_SDST.bits()),
        ("va_vdst", AluWait::VA_VDST.bits()),
        ("va_sdst", AluWait::VA_SDST.bits()),
        ("va_ssrc", 0x0100),
        ("va_vcc", AluWait::VA_VCC.bits()),
        ("vm_vsrc", AluWait::VM_VSRC.bits()),
    ];
    let fields = &FIELDS[usize::from(target.generation < Gfx10_3)..];
    let all = fields.iter().fold(0, |all, field| all | field.1);
    if value & !all != 0 {
        return write!(f, "{value:#x}");
    }
    let shown = fields.iter().filter(|&&(_, mask)| value & mask != mask || value == all);
    let texts = shown.map(|&(name, mask)| format!("depctr_{name}({})", (value & mask) >> mask.trailing_zeros()));
    f.write_str(&texts.collect::<Vec<_>>().join(" "))
}

fn alu_delay(f: &mut Formatter<'_>, value: u16) -> Result {
    let (first, skip, second) = (value & 15, value >> 4 & 7, value >> 7);
    if value == 0 || first > 11 || skip > 5 || second > 11 {
        return write!(f, "{value}");
    }
    let dependence = |field: &str, id: u16| match id {
        0 => None,
        1..=4 => Some(format!("{field}(VALU_DEP_{id})")),
        5..=7 => Some(format!("{field}(TRANS32_DEP_{})", id - 4)),
        8 => Some(format!("{field}(FMA_ACCUM_CYCLE_1)")),
        _ => Some(format!("{field}(SALU_CYCLE_{})", id - 8)),
    };
    let skip = match skip {
        0 => None,
        1 => Some("instskip(NEXT)".to_owned()),
        _ => Some(format!("instskip(SKIP_{})", skip - 1)),
    };
    let parts = [dependence("instid0", first), skip, dependence("instid1", second)];
    f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" | "))
}

/// Numbers, and their names in some generations.
type Names = [(u16, &'static str, RangeInclusive<Generation>)];

fn name(names: &Names, number: u16, target: Target) -> Option<&'static str> {
    Some(names.iter().find(|entry| entry.0 == number && entry.2.contains(&target.generation))?.1)
}

/// The immediate of `s_sendmsg`.
pub(super) fn message(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
    const MESSAGES: &Names = &[
        (1, "INTERRUPT", Gfx6..=Gfx12),
        (2, "HS_TESSFACTOR", Gfx11..=Gfx12),
        (3, "DEALLOC_VGPRS", Gfx11..=Gfx12),
        (4, "SAVEWAVE", Gfx8..=Gfx10_3),
        (5, "STALL_WAVE_GEN", Gfx9..=Gfx11_5),
        (6, "HALT_WAVES", Gfx9..=Gfx11_5),
        (7, "ORDERED_PS_DONE", Gfx9..=Gfx10_3),
        (8, "EARLY_PRIM_DEALLOC", Gfx9..=Gfx10_3),
        (9, "GS_ALLOC_REQ", Gfx9..=Gfx12),
        (10, "GET_DOORBELL", Gfx9..=Gfx10_3),
        (11, "GET_DDID", Gfx10..=Gfx10_3),
        (128, "RTN_GET_DOORBELL", Gfx11..=Gfx12),
        (129, "RTN_GET_DDID", Gfx11..=Gfx12),
        (130, "RTN_GET_TMA", Gfx11..=Gfx12),
        (131, "RTN_GET_REALTIME", Gfx11..=Gfx12),
        (132, "RTN_SAVE_WAVE", Gfx11..=Gfx12),
        (133, "RTN_GET_TBA", Gfx11..=Gfx12),
        (134, "RTN_GET_TBA_TO_PC", Gfx11..=Gfx12),
        (135, "RTN_GET_SE_AID_ID", Gfx12..=Gfx12),
    ];
    if let Some(name) = name(MESSAGES, value, target) {
        return write!(f, "sendmsg(MSG_{name})");
    }
    // Up to gfx10, bits 3-0 are the message, 6-4 its operation and 9-8 its stream.
    match (value & 15, value >> 4 & 7, value >> 8) {
        _ if target.generation >= Gfx11 && value < 256 => write!(f, "sendmsg({value}, 0, 0)"),
        _ if target.generation >= Gfx11 || value & !0x37F != 0 => write!(f, "{value}"),
        (3, 0, 0) => f.write_str("sendmsg(MSG_GS_DONE, GS_OP_NOP)"),
        (id @ (2 | 3), operation @ 1..=3, stream) => {
            let (done, operation) =
                (if id == 3 { "_DONE" } else { "" }, ["CUT", "EMIT", "EMIT_CUT"][usize::from(operation - 1)]);
            write!(f, "sendmsg(MSG_GS{done}, GS_OP_{operation}, {stream})")
        }
        (id, operation, stream) => write!(f, "sendmsg({id}, {operation}, {stream})"),
    }
}

pub(super) fn hardware_register(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
    const REGISTERS: &Names = &[
        (1, "MODE", Gfx6..=Gfx11_5),
        (2, "STATUS", Gfx6..=Gfx11_5),
        (3, "TRAPSTS", Gfx6..=Gfx11_5),
        (4, "HW_ID", Gfx6..=Gfx9),
        (5, "GPR_ALLOC", Gfx6..=Gfx11_5),
        (6, "LDS_ALLOC", Gfx6..=Gfx11_5),
        (7, "IB_STS", Gfx6..=Gfx12),
        (15, "SH_MEM_BASES", Gfx9..=Gfx11_5),
        (16, "TBA_LO", Gfx9..=Gfx10_3),
        (17, "TBA_HI", Gfx9..=Gfx10_3),
        (18, "TMA_LO", Gfx9..=Gfx10_3),
        (18, "PERF_SNAPSHOT_PC_LO", Gfx11..=Gfx11_5),
        (19, "TMA_HI", Gfx9..=Gfx10_3),
        (19, "PERF_SNAPSHOT_PC_HI", Gfx11..=Gfx11_5),
        (20, "FLAT_SCR_LO", Gfx10..=Gfx11_5),
        (21, "FLAT_SCR_HI", Gfx10..=Gfx11_5),
        (22, "XNACK_MASK", Gfx10..=Gfx10),
        (23, "HW_ID1", Gfx10..=Gfx11_5),
        (24, "HW_ID2", Gfx10..=Gfx11_5),
        (25, "POPS_PACKER", Gfx10..=Gfx10_3),
        (27, "PERF_SNAPSHOT_DATA", Gfx11..=Gfx11_5),
        (29, "SHADER_CYCLES", Gfx10_3..=Gfx11_5),
        (1, "WAVE_MODE", Gfx12..=Gfx12),
        (2, "WAVE_STATUS", Gfx12..=Gfx12),
        (4, "WAVE_STATE_PRIV", Gfx12..=Gfx12),
        (5, "WAVE_GPR_ALLOC", Gfx12..=Gfx12),
        (6, "WAVE_LDS_ALLOC", Gfx12..=Gfx12),
        (10, "PERF_SNAPSHOT_DATA", Gfx12..=Gfx12),
        (11, "PERF_SNAPSHOT_PC_LO", Gfx12..=Gfx12),
        (12, "PERF_SNAPSHOT_PC_HI", Gfx12..=Gfx12),
        (15, "PERF_SNAPSHOT_DATA1", Gfx12..=Gfx12),
        (16, "PERF_SNAPSHOT_DATA2", Gfx12..=Gfx12),
        (17, "WAVE_EXCP_FLAG_PRIV", Gfx12..=Gfx12),
        (18, "WAVE_EXCP_FLAG_USER", Gfx12..=Gfx12),
        (19, "WAVE_TRAP_CTRL", Gfx12..=Gfx12),
        (20, "WAVE_SCRATCH_BASE_LO", Gfx12..=Gfx12),
        (21, "WAVE_SCRATCH_BASE_HI", Gfx12..=Gfx12),
        (23, "WAVE_HW_ID1", Gfx12..=Gfx12),
        (24, "WAVE_HW_ID2", Gfx12..=Gfx12),
        (26, "WAVE_SCHED_MODE", Gfx12..=Gfx12),
        (29, "SHADER_CYCLES_LO", Gfx12..=Gfx12),
        (30, "SHADER_CYCLES_HI", Gfx12..=Gfx12),
        (31, "WAVE_DVGPR_ALLOC_LO", Gfx12..=Gfx12),
        (32, "WAVE_DVGPR_ALLOC_HI", Gfx12..=Gfx12),
    ];
    // Bits 5-0 name the register, 10-6 the first bit, and 15-11 the width less one.
    match name(REGISTERS, value & 63, target) {
        Some(name) => write!(f, "hwreg(HW_REG_{name}")?,
        None => write!(f, "hwreg({}", value & 63)?,
    }
    match (value >> 6 & 31, (value >> 11) + 1) {
        (0, 32) => f.write_str(")"),
        (offset, size) => write!(f, ", {offset}, {size})"),
    }
}
