//! The opcode table, which every other part reads.
//!
//! A group names a format and the traits that its rows share. A row is:
//!
//! ```text
//! name  gfx6 gfx7 gfx8 gfx9  [results] [operands] [traits] <=> commuted if FEATURE;
//! ```
//!
//! The four numbers are the opcode in each generation, `_` where it is absent. The commuted opcode does the same with the first
//! two operands exchanged. Each file's macro adds its groups and calls the next, so that one enum comes of them all.

mod buffer;
mod compare;
mod flat;
mod image;
mod lds;
mod scalar;
mod vector;

use super::opcode::{ABSENT, Class, Format, Row, Traits};
use crate::chip::{Capabilities, Generation};
use {
    buffer::buffer_rows, compare::compare_rows, flat::flat_rows, image::image_rows, lds::lds_rows, scalar::scalar_rows,
    vector::vector_rows,
};

macro_rules! number {
    (_) => {
        ABSENT
    };
    ($number:literal) => {
        $number
    };
}

macro_rules! traits {
    ([$($shared:ident)*] [$($own:ident)*]) => {
        Traits::from_bits_retain(0 $(| Traits::$shared.bits())* $(| Traits::$own.bits())*)
    };
}

macro_rules! commuted {
    () => {
        None
    };
    ($commuted:ident) => {
        Some(Opcode::$commuted)
    };
}

macro_rules! table {
    ([] $($format:ident $shared:tt { $(
        $name:ident $gfx6:tt $gfx7:tt $gfx8:tt $gfx9:tt [$($result:ident)*] [$($operand:ident)*] $own:tt
        $(<=> $commuted:ident)? $(if $feature:ident)?;
    )* })*) => {
        /// An operation, spelled as gfx9 spells it. It is the same operation in every generation that has it.
        #[allow(non_camel_case_types, missing_docs)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Opcode {
            $($($name,)*)*
        }

        impl Opcode {
            /// Every opcode, in the order of their discriminants.
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }

        pub(super) static ROWS: [Row; Opcode::ALL.len()] = [$($(Row {
            name: stringify!($name),
            format: Format::$format,
            unit: Format::$format.unit(),
            numbers: [number!($gfx6), number!($gfx7), number!($gfx8), number!($gfx9)],
            results: &[$(Class::$result),*],
            operands: &[$(Class::$operand),*],
            traits: traits!($shared $own),
            commuted: commuted!($($commuted)?),
            needs: Capabilities::empty()$(.union(Capabilities::$feature))?,
        },)*)*];
    };
}

scalar_rows! { [vector_rows compare_rows lds_rows buffer_rows image_rows flat_rows table] }

/// Opcodes that had another name up to some generation, oldest first.
pub(super) const OLD_NAMES: [(Opcode, Generation, &str); 14] = [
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
