//! The names that LLVM gives to the values of immediate fields.

use crate::chip::{Counter, Generation, Target};
use crate::isa::{Dpp, DppControl, ExportTarget, Format, Opcode, Sdwa, Traits, WaitCounts};
use std::fmt::{Formatter, Result};

/// The immediate of a SOPP instruction.
pub(super) fn control(f: &mut Formatter<'_>, opcode: Opcode, value: u16, target: Target) -> Result {
    match opcode {
        Opcode::s_waitcnt => wait_counts(f, value, target),
        Opcode::s_set_gpr_idx_mode => index_mode(f, value),
        Opcode::s_sendmsg | Opcode::s_sendmsghalt if value == 1 => f.write_str("sendmsg(MSG_INTERRUPT)"),
        _ if value <= 64 || opcode.has(Traits::BRANCH) => write!(f, "{value}"),
        _ => write!(f, "{value:#x}"),
    }
}

fn wait_counts(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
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

pub(super) fn hardware_register(f: &mut Formatter<'_>, value: u16, target: Target) -> Result {
    const NAMES: [&str; 7] = ["MODE", "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS"];
    const GFX9_NAMES: [&str; 5] = ["SH_MEM_BASES", "TBA_LO", "TBA_HI", "TMA_LO", "TMA_HI"];
    // Bits 5-0 name the register, 10-6 the first bit, and 15-11 the width less one.
    match usize::from(value & 63) {
        id @ 1..=7 => write!(f, "hwreg(HW_REG_{}", NAMES[id - 1])?,
        id @ 15..=19 if target.generation >= Generation::Gfx9 => write!(f, "hwreg(HW_REG_{}", GFX9_NAMES[id - 15])?,
        id => write!(f, "hwreg({id}")?,
    }
    match (value >> 6 & 31, (value >> 11) + 1) {
        (0, 32) => f.write_str(")"),
        (offset, size) => write!(f, ", {offset}, {size})"),
    }
}

fn quad_lanes(f: &mut Formatter<'_>, lanes: u8) -> Result {
    write!(f, "{},{},{},{}", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6)
}

pub(super) fn dpp(f: &mut Formatter<'_>, dpp: Dpp) -> Result {
    match dpp.control {
        DppControl::QuadPerm(lanes) => {
            f.write_str(" quad_perm:[")?;
            quad_lanes(f, lanes)?;
            f.write_str("]")
        }
        DppControl::RowShl(count) => write!(f, " row_shl:{count}"),
        DppControl::RowShr(count) => write!(f, " row_shr:{count}"),
        DppControl::RowRor(count) => write!(f, " row_ror:{count}"),
        DppControl::WaveShl => f.write_str(" wave_shl:1"),
        DppControl::WaveRol => f.write_str(" wave_rol:1"),
        DppControl::WaveShr => f.write_str(" wave_shr:1"),
        DppControl::WaveRor => f.write_str(" wave_ror:1"),
        DppControl::RowMirror => f.write_str(" row_mirror"),
        DppControl::RowHalfMirror => f.write_str(" row_half_mirror"),
        DppControl::RowBcast15 => f.write_str(" row_bcast:15"),
        DppControl::RowBcast31 => f.write_str(" row_bcast:31"),
    }?;
    write!(f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)
}

pub(super) fn sdwa(f: &mut Formatter<'_>, sdwa: Sdwa, format: Format) -> Result {
    const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
    if format != Format::Vopc {
        let unused = ["PAD", "SEXT", "PRESERVE"][sdwa.unused as usize];
        write!(f, " dst_sel:{} dst_unused:UNUSED_{unused}", SELECTS[sdwa.result as usize])?;
    }
    let sources = &sdwa.sources[..if format == Format::Vop1 { 1 } else { 2 }];
    sources
        .iter()
        .enumerate()
        .try_for_each(|(index, &select)| write!(f, " src{index}_sel:{}", SELECTS[select as usize]))
}

/// The pattern of `ds_swizzle_b32`: a quad's lanes, or masks that are ANDed, ORed and XORed into the lane's number.
pub(super) fn swizzle(f: &mut Formatter<'_>, pattern: u16) -> Result {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let group = 32 - and;
    f.write_str(" offset:")?;
    match (and, or, xor) {
        // Bit 15 chooses a quad's lanes over the masks.
        _ if pattern >> 8 == 0x80 => {
            f.write_str("swizzle(QUAD_PERM,")?;
            quad_lanes(f, pattern as u8)?;
            f.write_str(")")
        }
        _ if pattern >= 0x8000 => write!(f, "{pattern}"),
        (31, 0, _) if xor.is_power_of_two() => write!(f, "swizzle(SWAP,{xor})"),
        (31, 0, 1..) if (xor + 1).is_power_of_two() => write!(f, "swizzle(REVERSE,{})", xor + 1),
        (_, _, 0) if group > 1 && group.is_power_of_two() && or < group => write!(f, "swizzle(BROADCAST,{group},{or})"),
        // The letters below cannot spell such masks, so the assembler would make other bits of them.
        _ if and & or != 0 || xor & !and != 0 => write!(f, "{pattern}"),
        _ => {
            let letter = |bit: u16| ['0', '1', 'p', 'i'][usize::from((and >> bit & 1) << 1 | (or | xor) >> bit & 1)];
            write!(f, "swizzle(BITMASK_PERM,\"{}\")", (0..5).rev().map(letter).collect::<String>())
        }
    }
}

pub(super) fn buffer_format(f: &mut Formatter<'_>, data: u8, number: u8, target: Target) -> Result {
    const DATA: [&str; 16] = [
        "INVALID",
        "8",
        "16",
        "8_8",
        "32",
        "16_16",
        "10_11_11",
        "11_11_10",
        "10_10_10_2",
        "2_10_10_10",
        "8_8_8_8",
        "32_32",
        "16_16_16_16",
        "32_32_32",
        "32_32_32_32",
        "RESERVED_15",
    ];
    let sixth = if target.generation <= Generation::Gfx7 { "SNORM_OGL" } else { "RESERVED_6" };
    let numbers = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"];
    let (data_name, number_name) = (DATA[usize::from(data & 15)], numbers[usize::from(number & 7)]);
    match (data, number) {
        (1, 0) => Ok(()),
        (1, _) => write!(f, " format:[BUF_NUM_FORMAT_{number_name}]"),
        (_, 0) => write!(f, " format:[BUF_DATA_FORMAT_{data_name}]"),
        _ => write!(f, " format:[BUF_DATA_FORMAT_{data_name},BUF_NUM_FORMAT_{number_name}]"),
    }
}

pub(super) fn export_target(f: &mut Formatter<'_>, target: ExportTarget) -> Result {
    match target.0 {
        number @ 0..8 => write!(f, " mrt{number}"),
        8 => f.write_str(" mrtz"),
        9 => f.write_str(" null"),
        number @ 12..16 => write!(f, " pos{}", number - 12),
        number @ 32..64 => write!(f, " param{}", number - 32),
        number => write!(f, " invalid_target_{number}"),
    }
}
