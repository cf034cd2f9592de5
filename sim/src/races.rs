//! Finds accesses of two waves to the same bytes that nothing orders.
//!
//! Each dword remembers its last write and its last reads, as in ThreadSanitizer. One clock stands in for vector clocks:
//! a wave that has seen another's atomic write is taken to follow all that any wave did before that write. So a race may
//! be missed, but synchronised code is not accused.

use rustc_hash::FxHashMap;

const PAGE_DWORDS: usize = 256;

/// The first 16 MiB that a launch reaches are watched.
const MAX_PAGES: usize = (16 << 20) / (4 * PAGE_DWORDS);

/// A moment in a launch. It moves on at each barrier and each atomic instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(u64);

impl Epoch {
    pub fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

/// The waves whose stores an access is sure to see, because it passes the caches that they do not share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    #[default]
    ComputeUnit,
    /// Both compute units of a WGP.
    Group,
    Device,
}

/// What the first cache of a wave in WGP mode cannot hold in an older form, since the wave has invalidated it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Freshness {
    /// What its group wrote before this.
    pub barrier: Epoch,
    /// What any wave wrote before this.
    pub acquired: Epoch,
}

/// How the running instruction takes part in the order of memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Synchronization {
    pub is_atomic: bool,
    /// Whether it counts as atomic only because the chip has no mark for an atomic store.
    pub is_unmarked: bool,
    pub scope: Scope,
    /// Whether it is a compare-and-swap. A loop of those starts with a plain load, whose value is only a guess.
    pub is_swap: bool,
    /// Whether the wave learns what it finds in memory.
    pub has_result: bool,
}

/// An access to one dword.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Visit {
    pub epoch: Epoch,
    pub wave: u32,
    /// The index of the instruction's first word.
    pub pc: u32,
    /// A bit for each byte. A visit without any did not happen.
    pub bytes: u8,
    /// Whether it is an atomic, or passes the vector cache by, as an atomic load or store does.
    pub is_atomic: bool,
    /// See [`Synchronization::is_swap`].
    pub is_swap: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History {
    pub write: Visit,
    /// The last read, and the last one of another wave than that.
    pub reads: [Visit; 2],
}

impl History {
    pub fn add_read(&mut self, mut visit: Visit) {
        let last = self.reads[0];
        if last.wave != visit.wave {
            self.reads[1] = last;
        } else if (last.epoch, last.is_atomic) == (visit.epoch, visit.is_atomic) {
            visit.bytes |= last.bytes;
        }
        self.reads[0] = visit;
    }

    pub fn add_write(&mut self, mut visit: Visit) {
        if (self.write.wave, self.write.epoch, self.write.is_atomic) == (visit.wave, visit.epoch, visit.is_atomic) {
            visit.bytes |= self.write.bytes;
        }
        self.write = visit;
    }
}

/// The history of each dword of some memory.
#[derive(Debug, Default)]
pub(crate) struct Shadow {
    pages: Vec<[History; PAGE_DWORDS]>,
    places: FxHashMap<u64, usize>,
    /// The number and the place of the page that was asked for last.
    recent: Option<(u64, usize)>,
}

impl Shadow {
    #[inline]
    pub fn at(&mut self, address: u64) -> Option<&mut History> {
        let page = address / (4 * PAGE_DWORDS as u64);
        let place = match self.recent {
            Some((recent, place)) if recent == page => place,
            _ => self.find(page)?,
        };
        Some(&mut self.pages[place][(address / 4) as usize % PAGE_DWORDS])
    }

    fn find(&mut self, page: u64) -> Option<usize> {
        let place = self.places.get(&page).copied().unwrap_or(self.pages.len());
        if place == MAX_PAGES {
            return None;
        } else if place == self.pages.len() {
            self.pages.push([History::default(); PAGE_DWORDS]);
            self.places.insert(page, place);
        }
        self.recent = Some((page, place));
        Some(place)
    }

    pub fn clear(&mut self) {
        self.pages.clear();
        self.places.clear();
        self.recent = None;
    }
}

/// What a wave is known to follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Horizon {
    /// The number of the first wave of its work group. Groups run in order, so all later numbers are of that group.
    pub first_in_group: u32,
    /// What its group did before this.
    pub barrier: Epoch,
    /// What any wave did before this.
    pub acquired: Epoch,
}

impl Horizon {
    pub fn has_acquired(until: Epoch, earlier: Visit) -> bool {
        earlier.epoch < until || earlier.is_atomic && earlier.epoch == until
    }

    /// Whether `earlier` may meet `own` in either order, given that one of them writes.
    #[inline]
    pub fn races(self, own: Visit, earlier: Visit) -> bool {
        earlier.wave != own.wave
            && earlier.bytes & own.bytes != 0
            && !(earlier.is_atomic && own.is_atomic)
            && !(earlier.wave >= self.first_in_group && earlier.epoch < self.barrier)
            && !Self::has_acquired(self.acquired, earlier)
    }
}
