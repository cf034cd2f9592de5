//! Physical registers.

use std::{fmt, ops::Range};

/// Consecutive physical registers, by an index that is the same on every chip: SGPRs from 0, then the special
/// registers below 128, and VGPRs from 256.
///
/// A special register is a symbol, such as [`Reg::M0`]. Its index is not its encoding: each family gives that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed)]
pub struct Reg {
    index: u16,
    dwords: u8,
}

impl Reg {
    /// The index of v0.
    pub const FIRST_VGPR: u16 = 256;
    /// One more than the largest index.
    pub const COUNT: usize = 512;
    /// Both halves of VCC.
    pub const VCC: Self = Self::new(106, 2);
    /// Both halves of EXEC.
    pub const EXEC: Self = Self::new(126, 2);
    /// M0.
    pub const M0: Self = Self::new(124, 1);
    /// Both halves of FLAT_SCRATCH.
    pub const FLAT_SCRATCH: Self = Self::new(108, 2);
    /// `ttmp2` to `ttmp15`, on RDNA. Only a trap handler has a use for the first two.
    pub const TTMPS: Self = Self::new(110, 14);
    /// The indices that numbered SGPRs may have on some chip.
    pub const SGPRS: Range<usize> = 0..Self::VCC.index as usize;
    /// The indices of the VGPRs.
    pub const VGPRS: Range<usize> = Self::FIRST_VGPR as usize..Self::COUNT;

    /// `dwords` registers from `index` on.
    #[inline]
    pub const fn new(index: u16, dwords: u8) -> Self {
        Self { index, dwords }
    }

    /// `dwords` SGPRs from `first` on.
    #[inline]
    pub const fn sgprs(first: u8, dwords: u8) -> Self {
        Self::new(first as u16, dwords)
    }

    /// `dwords` VGPRs from `first` on.
    #[inline]
    pub const fn vgprs(first: u8, dwords: u8) -> Self {
        Self::new(Self::FIRST_VGPR + first as u16, dwords)
    }

    /// A trap temporary, from 2 to 15.
    pub const fn ttmp(number: u8) -> Self {
        Self::TTMPS.part(number - FIRST_TTMP, 1)
    }

    /// The index of the first register.
    #[inline]
    pub const fn index(self) -> u16 {
        self.index
    }

    /// The number of the first register within its file.
    #[inline]
    pub const fn number(self) -> u8 {
        self.index as u8
    }

    /// How many registers there are.
    #[inline]
    pub const fn dwords(self) -> u8 {
        self.dwords
    }

    /// The indices of all the registers.
    #[inline]
    pub const fn indices(self) -> Range<usize> {
        self.index as usize..self.index as usize + self.dwords as usize
    }

    /// Whether they are VGPRs.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.index >= Self::FIRST_VGPR
    }

    /// `dwords` of these registers, from the one at `offset` on.
    #[inline]
    pub const fn part(self, offset: u8, dwords: u8) -> Self {
        Self::new(self.index + offset as u16, dwords)
    }

    /// Whether the two have a register in common.
    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.index < other.index + other.dwords as u16 && other.index < self.index + self.dwords as u16
    }
}

const FIRST_TTMP: u8 = 2;

/// The special registers, and what the assembler calls them.
const NAMES: [(Reg, &str); 4] =
    [(Reg::VCC, "vcc"), (Reg::EXEC, "exec"), (Reg::M0, "m0"), (Reg::FLAT_SCRATCH, "flat_scratch")];

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, first) = match self.is_vector() {
            true => ("v", u32::from(self.number())),
            false if Self::TTMPS.indices().contains(&self.indices().start) => {
                ("ttmp", u32::from(self.number() - Self::TTMPS.number() + FIRST_TTMP))
            }
            false => ("s", u32::from(self.number())),
        };
        match NAMES.into_iter().find(|(whole, _)| whole.indices().contains(&self.indices().start)) {
            Some((whole, name)) if whole == *self => f.write_str(name),
            Some((pair, name)) if self.dwords == 1 => {
                write!(f, "{name}_{}", if pair.index() == self.index() { "lo" } else { "hi" })
            }
            _ if self.dwords <= 1 => write!(f, "{file}{first}"),
            _ => write!(f, "{file}[{first}:{}]", first + u32::from(self.dwords) - 1),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
