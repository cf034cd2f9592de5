//! The names that LLVM gives to the values of immediate fields.

use crate::chip::{Capabilities, Generation, Target};
use crate::isa::{Dpp, DppControl, ExportTarget, Flags, Format, Inst, Sdwa, Traits};
use std::fmt::{Formatter, Result};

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
        DppControl::RowShare(lane) => write!(f, " row_share:{lane}"),
        DppControl::RowXmask(mask) => write!(f, " row_xmask:{mask}"),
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
pub(super) fn swizzle(f: &mut Formatter<'_>, pattern: u16, target: Target) -> Result {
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
        _ if pattern & !31 == 0xE000 && target.generation >= Generation::Gfx9 => write!(f, "swizzle(FFT,{and})"),
        _ if pattern & !0x7E0 == 0xC000 && target.generation >= Generation::Gfx9 => {
            write!(f, "swizzle(ROTATE,{},{or})", xor & 1)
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
        (0, _) if target.has(Capabilities::UNIFIED_FORMATS) => f.write_str(" format:[BUF_FMT_INVALID]"),
        _ if target.has(Capabilities::UNIFIED_FORMATS) => write!(f, " format:[BUF_FMT_{data_name}_{number_name}]"),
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
        number @ 12..=16 => write!(f, " pos{}", number - 12),
        20 => f.write_str(" prim"),
        number @ (21 | 22) => write!(f, " dual_src_blend{}", number - 21),
        number @ 32..64 => write!(f, " param{}", number - 32),
        number => write!(f, " invalid_target_{number}"),
    }
}

/// The temporal hint and the scope of gfx12.
pub(super) fn cache_policy(f: &mut Formatter<'_>, inst: &Inst) -> Result {
    let bit = |flag| usize::from(inst.modifiers.has(flag));
    let (hint, scope) = (bit(Flags::GLC) | bit(Flags::SLC) << 1 | bit(Flags::DLC) << 2, inst.modifiers.scope());
    let (kind, names) = match inst.opcode {
        opcode if opcode.has(Traits::ATOMIC) => {
            ("ATOMIC", ["RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RT", "CASCADE_NT", "CASCADE_NT"])
        }
        opcode if opcode.has(Traits::STORE) => ("STORE", ["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
        _ => ("LOAD", ["NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"]),
    };
    match hint {
        0 => {}
        3 if scope == 3 && kind != "ATOMIC" => write!(f, " th:TH_{kind}_BYPASS")?,
        _ => write!(f, " th:TH_{kind}_{}", names[hint - 1])?,
    }
    f.write_str(["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"][usize::from(scope)])
}
