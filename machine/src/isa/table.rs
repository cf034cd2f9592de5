//! The opcode table, which every other part reads.
//!
//! A group names a format and the traits that its rows share. A row is:
//!
//! ```text
//! name  gfx6:0x03 gfx8:0x01  [results] [operands] [traits] <=> commuted if CAPABILITY;
//! ```
//!
//! A number holds from its generation on, until the row gives another, or `_` where a generation drops the opcode. A
//! row without a number is on no chip yet. The commuted opcode does the same with the first two operands exchanged.
//! Each file's macro adds its groups and calls the next, so that one enum comes of them all.

mod buffer;
mod compare;
mod control;
mod flat;
mod image;
mod interpolation;
mod lds;
mod long_vector;
mod scalar;
mod vector;

use super::{Class, Format, Traits, Unit};
use crate::chip::{Capabilities, Generation};
use {
    buffer::buffer_rows, compare::compare_rows, control::control_rows, flat::flat_rows, image::image_rows,
    interpolation::interpolation_rows, lds::lds_rows, long_vector::long_vector_rows, scalar::scalar_rows,
    vector::vector_rows,
};

/// One line of the table.
pub(super) struct OpcodeRow {
    pub name: &'static str,
    /// Its format on gfx9, or else on the first chip that has it.
    pub format: Format,
    pub unit: Unit,
    /// Its number in each generation, or `ABSENT`.
    pub numbers: [u16; Generation::COUNT],
    pub results: &'static [Class],
    pub operands: &'static [Class],
    pub traits: Traits,
    /// The bits of `op_sel` whose source or result is half a VGPR, on the chips that have such halves.
    pub halves: u8,
    /// The opcode that does the same with the first two operands exchanged.
    pub commuted: Option<Opcode>,
    /// What a chip needs beyond its generation.
    pub needs: Capabilities,
}

pub(super) const ABSENT: u16 = u16::MAX;

/// Each generation's number, from those where it changes.
const fn numbers(mut changes: &[(Generation, u16)]) -> [u16; Generation::COUNT] {
    let (mut numbers, mut number, mut generation) = ([ABSENT; _], ABSENT, 0);
    while generation < Generation::COUNT {
        if let [(from, changed), rest @ ..] = changes
            && *from as usize == generation
        {
            assert!(*changed != number, "a row gives a number only where it changes");
            (number, changes) = (*changed, rest);
        }
        numbers[generation] = number;
        generation += 1;
    }
    assert!(changes.is_empty(), "a row names its generations oldest first");
    numbers
}

const fn halves(format: Format, results: &[Class], operands: &[Class], traits: Traits) -> u8 {
    if !matches!(format.unit(), Unit::Valu) || matches!(format, Format::Vop3p) || traits.contains(Traits::SCALAR_RESULT)
    {
        return 0;
    }
    let is_result_half = matches!(results, [Class::B16 | Class::F16, ..]) || traits.contains(Traits::HALF_RESULT);
    let (mut halves, mut index) = ((is_result_half as u8) << 3, 0);
    while index < operands.len() {
        let is_last = index + 1 == operands.len();
        if matches!(operands[index], Class::B16 | Class::F16) || is_last && traits.contains(Traits::HALF_LAST_SOURCE) {
            halves |= 1 << index;
        }
        index += 1;
    }
    halves
}

/// The generations as rows spell them.
#[allow(non_upper_case_globals)]
mod generations {
    use crate::chip::Generation;

    pub const gfx6: Generation = Generation::Gfx6;
    pub const gfx7: Generation = Generation::Gfx7;
    pub const gfx8: Generation = Generation::Gfx8;
    pub const gfx9: Generation = Generation::Gfx9;
    pub const gfx10: Generation = Generation::Gfx10;
    pub const gfx10_3: Generation = Generation::Gfx10_3;
    pub const gfx11: Generation = Generation::Gfx11;
    pub const gfx11_5: Generation = Generation::Gfx11_5;
    pub const gfx12: Generation = Generation::Gfx12;
}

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
        $name:ident $($generation:ident : $number:tt)* [$($result:ident)*] [$($operand:ident)*] $own:tt
        $(<=> $commuted:ident)? $(if $capability:ident)?;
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

        pub(super) static ROWS: [OpcodeRow; Opcode::ALL.len()] = [$($(OpcodeRow {
            name: stringify!($name),
            format: Format::$format,
            unit: Format::$format.unit(),
            numbers: numbers(&[$((generations::$generation, number!($number))),*]),
            results: &[$(Class::$result),*],
            operands: &[$(Class::$operand),*],
            traits: traits!($shared $own),
            halves: halves(Format::$format, &[$(Class::$result),*], &[$(Class::$operand),*], traits!($shared $own)),
            commuted: commuted!($($commuted)?),
            needs: Capabilities::empty()$(.union(Capabilities::$capability))?,
        },)*)*];
    };
}

scalar_rows! { [control_rows vector_rows long_vector_rows interpolation_rows compare_rows lds_rows buffer_rows image_rows flat_rows table] }
