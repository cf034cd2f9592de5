//! Register banks and register classes.

use crate::target::WaveSize;
use std::ops::{Index, IndexMut};

/// SGPR tuples start at a multiple of their size, or of this if they are larger.
pub(super) const MAX_SGPR_ALIGNMENT: u8 = 4;

/// A register file. An array of two can be indexed by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// One value for the wave. Its values live on the linear CFG.
    Sgpr,
    /// One value for each lane. Its values live on the logical CFG.
    Vgpr,
}

impl Bank {
    /// Both, in the order of their discriminants.
    pub const ALL: [Self; 2] = [Self::Sgpr, Self::Vgpr];
}

impl<T> Index<Bank> for [T; 2] {
    type Output = T;

    #[inline(always)]
    fn index(&self, bank: Bank) -> &T {
        &self.as_slice()[bank as usize]
    }
}

impl<T> IndexMut<Bank> for [T; 2] {
    #[inline(always)]
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        &mut self.as_mut_slice()[bank as usize]
    }
}

/// Where a value lives, and its size. A VGPR value takes one dword; an SGPR value 1, 2, 4 or 8.
///
/// A lane mask is a class of its own, apart from the SGPR class of its size: only a mask is a candidate for VCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// The register file.
    pub bank: Bank,
    dwords: u8,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Plain,
    LaneMask,
    QuadWide,
}

impl RegClass {
    /// One VGPR.
    pub const VGPR: Self = Self { bank: Bank::Vgpr, dwords: 1, kind: Kind::Plain };
    /// One VGPR whose value lies in the inactive lanes of a quad too, as that of a parameter load does. A copy would lose
    /// those, so it is never moved or spilled, and it lives within one block.
    pub const QUAD_VGPR: Self = Self { kind: Kind::QuadWide, ..Self::VGPR };
    /// One SGPR.
    pub const SGPR: Self = Self::sgprs(1);
    /// The SGPRs of a buffer descriptor.
    pub const BUFFER_DESCRIPTOR: Self = Self::sgprs(4);

    /// A bit for each lane of a wave.
    #[inline]
    pub const fn lane_mask(wave: WaveSize) -> Self {
        Self { bank: Bank::Sgpr, dwords: wave.mask_dwords(), kind: Kind::LaneMask }
    }

    /// This many SGPRs, which are not a lane mask.
    pub const fn sgprs(dwords: u8) -> Self {
        Self { bank: Bank::Sgpr, dwords, kind: Kind::Plain }
    }

    /// How many registers it takes.
    #[inline]
    pub const fn dwords(self) -> u8 {
        self.dwords
    }

    /// Whether it holds a bit for each lane.
    #[inline]
    pub const fn is_lane_mask(self) -> bool {
        matches!(self.kind, Kind::LaneMask)
    }

    /// Whether it is [`Self::QUAD_VGPR`].
    #[inline]
    pub const fn is_quad_wide(self) -> bool {
        matches!(self.kind, Kind::QuadWide)
    }
}
