//! The lanes of a wave, and masks of them.

use std::ops::{Deref, DerefMut};

/// The most lanes of a wave. A wave of 32 leaves the upper half of each row and mask unused.
pub(crate) const LANES: usize = 64;

/// A word for each lane.
pub(crate) type Row = [u32; LANES];

/// A row that the host's vector instructions can take straight from memory.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(16))]
pub(crate) struct AlignedRow(pub Row);

impl AlignedRow {
    pub const ZERO: Self = Self([0; LANES]);
}

impl Deref for AlignedRow {
    type Target = Row;

    #[inline(always)]
    fn deref(&self) -> &Row {
        &self.0
    }
}

impl DerefMut for AlignedRow {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Row {
        &mut self.0
    }
}

/// The lanes in `mask`, lowest first.
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// All the lanes of each quad that has one in `mask`.
pub(crate) fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 0xF
}

/// A mask of the first `count` lanes, or of all if there are fewer.
pub(crate) fn first_lanes(count: usize) -> u64 {
    if count >= LANES { u64::MAX } else { (1 << count) - 1 }
}
