//! Places in the new order.

/// How many low bits of an issue point count the phases within a gap.
const PHASE_BITS: u32 = 3;

/// A place in the new order: eight phases for each gap between the instructions that stay. Ties keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct IssuePoint(u32);

impl IssuePoint {
    pub const NEVER: Self = Self(u32::MAX);

    pub fn before(position: usize) -> Self {
        Self((position as u32) << PHASE_BITS)
    }

    /// Where the instruction at `position` is if it stays.
    pub fn of(position: usize) -> Self {
        Self::before(position + 1)
    }

    /// The next phase in the same gap.
    pub fn next_phase(self) -> Self {
        Self(self.0 + 1)
    }

    /// The position of the next instruction that stays.
    pub fn gap(self) -> usize {
        (self.0 >> PHASE_BITS) as usize
    }
}
