//! Affinities, merge sets and hints.

use gcnc_entity::Entity;
use gcnc_machine::function::{BlockId, VReg};
use std::{num::NonZeroU32, ops::Range};

/// Names an [`Affinity`]. Those of a merge set are consecutive. It is never zero, so that an `Option` is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AffinityId(NonZeroU32);

impl Entity for AffinityId {
    #[inline]
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl AffinityId {
    /// The affinity `offset` dwords further on in the merge set.
    #[inline]
    pub fn plus(self, offset: u8) -> Self {
        Self(self.0.saturating_add(offset.into()))
    }

    /// The one `offset` dwords before it.
    #[inline]
    pub fn minus(self, offset: u8) -> Self {
        Self::new(self.index() - usize::from(offset))
    }

    /// The indices of `dwords` affinities from this one on.
    #[inline]
    pub fn run(self, dwords: u8) -> Range<usize> {
        self.index()..self.index() + usize::from(dwords)
    }
}

/// Affinities that should get consecutive registers.
#[derive(Clone, Copy)]
pub struct MergeSet {
    pub first: AffinityId,
    pub dwords: u8,
}

impl MergeSet {
    #[inline]
    pub fn contains(self, affinity: AffinityId) -> bool {
        self.first.run(self.dwords).contains(&affinity.index())
    }
}

/// One dword of a merge set. The values that have it prefer one register.
#[derive(Clone, Copy, Default)]
pub struct Affinity {
    /// The value that the merge set needs from this dword on, if any.
    pub value: Option<VReg>,
    /// The position where the first value that has it is defined.
    pub start: u32,
    /// The position where the merge set is used.
    pub end: u32,
    /// Its place in the merge set.
    pub offset: u8,
    /// The size of the merge set.
    pub set_dwords: u8,
    /// Its register, once assignment has chosen one.
    pub reg: Option<u8>,
    /// The affinity that has replaced it, when its merge set joined a larger one.
    pub(super) successor: Option<AffinityId>,
}

/// What assignment should know of a value's future.
#[derive(Clone, Copy, Default)]
pub struct Hint {
    pub affinity: Option<AffinityId>,
    /// For a loop's phi: the affinity of its input on the back edge.
    pub loop_affinity: Option<AffinityId>,
    /// The position where its live range ends.
    pub last_use: u32,
    /// For the result of a vector load: the position of its first use, until which moving it costs a wait.
    pub awaited: u32,
    /// Whether to put it in VCC if that is free.
    pub vcc: bool,
    /// Whether the walk has passed its definition.
    pub(super) is_passed: bool,
    /// Whether a use demands VCC.
    pub(super) needs_vcc: bool,
    /// The last block that it was found to be live into, or a phi of.
    pub(super) enters: BlockId,
}
