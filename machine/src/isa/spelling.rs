//! What each generation's assembler calls an opcode. [`Opcode`]'s variants keep the name that gfx9 has, or else the first.

use super::Opcode;
use crate::chip::{Generation, Target};
use std::sync::OnceLock;

/// Opcodes that had another name up to some generation, oldest first.
const OLD_NAMES: [(Opcode, Generation, &str); 14] = [
    (Opcode::v_add_co_u32, Generation::Gfx7, "v_add_i32"),
    (Opcode::v_sub_co_u32, Generation::Gfx7, "v_sub_i32"),
    (Opcode::v_subrev_co_u32, Generation::Gfx7, "v_subrev_i32"),
    (Opcode::v_add_co_u32, Generation::Gfx8, "v_add_u32"),
    (Opcode::v_sub_co_u32, Generation::Gfx8, "v_sub_u32"),
    (Opcode::v_subrev_co_u32, Generation::Gfx8, "v_subrev_u32"),
    (Opcode::v_addc_co_u32, Generation::Gfx8, "v_addc_u32"),
    (Opcode::v_subb_co_u32, Generation::Gfx8, "v_subb_u32"),
    (Opcode::v_subbrev_co_u32, Generation::Gfx8, "v_subbrev_u32"),
    (Opcode::v_mad_legacy_f16, Generation::Gfx8, "v_mad_f16"),
    (Opcode::v_mad_legacy_u16, Generation::Gfx8, "v_mad_u16"),
    (Opcode::v_mad_legacy_i16, Generation::Gfx8, "v_mad_i16"),
    (Opcode::v_fma_legacy_f16, Generation::Gfx8, "v_fma_f16"),
    (Opcode::v_div_fixup_legacy_f16, Generation::Gfx8, "v_div_fixup_f16"),
];

/// Replaces a part of the names that have one of some prefixes. `$` stands for the end of a name.
struct Renaming {
    since: Generation,
    prefixes: &'static [&'static str],
    /// Only the first that matches is applied.
    parts: &'static [(&'static str, &'static str)],
}

macro_rules! renamings {
    ($($since:ident [$($prefix:literal)*] { $($from:literal => $to:literal,)* })*) => {
        &[$(Renaming { since: Generation::$since, prefixes: &[$($prefix),*], parts: &[$(($from, $to)),*] }),*]
    };
}

/// Each works on the result of those before it.
const RENAMINGS: &[Renaming] = renamings! {
    Gfx10 ["v_"] {
        "v_add_u" => "v_add_nc_u", "v_sub_u" => "v_sub_nc_u", "v_subrev_u" => "v_subrev_nc_u",
        "v_add_i" => "v_add_nc_i", "v_sub_i" => "v_sub_nc_i",
        "addc_co" => "add_co_ci", "subb_co" => "sub_co_ci", "subbrev_co" => "subrev_co_ci",
    }
    Gfx11 ["s_"] {
        "andn1" => "and_not0", "andn2" => "and_not1", "orn1" => "or_not0", "orn2" => "or_not1",
        "ff1" => "ctz", "flbit_i32_b" => "clz_i32_u", "flbit" => "cls", "inst_prefetch" => "set_inst_prefetch_distance",
    }
    Gfx11 ["v_"] {
        "rpi" => "nearest", "flr" => "floor", "ffbh_u32" => "clz_i32_u32", "ffbl" => "ctz_i32", "ffbh" => "cls",
        "dot2c" => "dot2acc", "legacy_f32" => "dx9_zero_f32", "pkrtz" => "pk_rtz", "pknorm" => "pk_norm",
        "_tru_" => "_t_", "_inreg" => "",
    }
    Gfx11 ["ds_"] {
        "read" => "load", "write" => "store", "wrxchg" => "storexchg", "cmpst" => "cmpstore",
    }
    Gfx11 ["ds_"] {
        "2st64_" => "_2addr_stride64_", "load2" => "load_2addr", "store2" => "store_2addr", "xchg2" => "xchg_2addr",
    }
    Gfx11 ["buffer_" "tbuffer_" "flat_" "global_" "scratch_"] {
        "format_d16_hi" => "d16_hi_format", "format_d16" => "d16_format", "dword_addtid" => "addtid_b32",
        "ubyte_d16_hi" => "d16_hi_u8", "sbyte_d16_hi" => "d16_hi_i8", "byte_d16_hi" => "d16_hi_b8",
        "short_d16_hi" => "d16_hi_b16", "ubyte_d16" => "d16_u8", "sbyte_d16" => "d16_i8", "short_d16" => "d16_b16",
    }
    Gfx11 ["s_" "buffer_" "flat_" "global_" "scratch_"] {
        "ubyte" => "u8", "sbyte" => "i8", "byte" => "b8", "ushort" => "u16", "sshort" => "i16", "short" => "b16",
        "dword$" => "b32", "dwordx2" => "b64", "dwordx3" => "b96", "dwordx4" => "b128", "dwordx8" => "b256",
        "dwordx16" => "b512",
    }
    Gfx11 ["buffer_atomic" "flat_atomic" "global_atomic"] {
        "fcmpswap$" => "cmpswap_f32", "fmin$" => "min_f32", "fmax$" => "max_f32",
        "swap$" => "swap_b32", "and$" => "and_b32", "or$" => "or_b32",
        "add$" => "add_u32", "sub$" => "sub_u32", "inc$" => "inc_u32", "dec$" => "dec_u32",
        "smin$" => "min_i32", "umin$" => "min_u32", "smax$" => "max_i32", "umax$" => "max_u32",
        "swap_x2" => "swap_b64", "and_x2" => "and_b64", "or_x2" => "or_b64",
        "smin_x2" => "min_i64", "umin_x2" => "min_u64", "smax_x2" => "max_i64", "umax_x2" => "max_u64",
        "x2" => "u64",
    }
    Gfx12 ["s_"] {
        "s_add_u32" => "s_add_co_u32", "s_sub_u32" => "s_sub_co_u32", "s_add_i32" => "s_add_co_i32",
        "s_sub_i32" => "s_sub_co_i32", "addc" => "add_co_ci", "subb" => "sub_co_ci", "addk" => "addk_co",
        "waitcnt_depctr" => "wait_alu",
    }
    Gfx12 ["s_" "v_" "ds_" "buffer_" "flat_" "global_"] {
        "min_f" => "min_num_f", "max_f" => "max_num_f", "min_rtn_f" => "min_num_rtn_f", "max_rtn_f" => "max_num_rtn_f",
        "min3_f" => "min3_num_f", "max3_f" => "max3_num_f", "med3_f" => "med3_num_f",
        "mad_u64" => "mad_co_u64", "mad_i64" => "mad_co_i64", "csub" => "sub_clamp",
    }
    Gfx12 ["image_atomic"] {
        "add$" => "add_uint", "sub$" => "sub_uint", "inc$" => "inc_uint", "dec$" => "dec_uint",
        "smin" => "min_int", "umin" => "min_uint", "smax" => "max_int", "umax" => "max_uint",
        "fmin" => "min_flt", "fmax" => "max_flt",
    }
    Gfx12 ["lds_" "exp"] {
        "lds_" => "ds_", "exp$" => "export",
    }
};

fn spell(opcode: Opcode, generation: Generation) -> String {
    let old = OLD_NAMES.iter().find(|&&(renamed, until, _)| renamed == opcode && generation <= until);
    let mut name = old.map_or(opcode.name(), |&(_, _, name)| name).to_owned();
    for renaming in RENAMINGS.iter().filter(|renaming| renaming.since <= generation) {
        if renaming.prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            name.push('$');
            if let Some((from, to)) = renaming.parts.iter().find(|(from, _)| name.contains(from)) {
                name = name.replacen(from, to, 1);
            }
            name.retain(|letter| letter != '$');
        }
    }
    name
}

impl Opcode {
    /// What `target`'s assembler calls it.
    pub fn mnemonic(self, target: Target) -> &'static str {
        static NAMES: [OnceLock<Vec<OnceLock<String>>>; Generation::COUNT] =
            [const { OnceLock::new() }; Generation::COUNT];
        let names = NAMES[target.generation as usize].get_or_init(|| vec![OnceLock::new(); Self::ALL.len()]);
        names[self as usize].get_or_init(|| spell(self, target.generation))
    }
}
