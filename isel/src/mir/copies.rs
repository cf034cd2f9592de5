//! Remembers the registers that hold a constant or a copy of a scalar, so that nearby instructions share one.

use gcnc_machine::function::{Bank, Element};
use smallvec::SmallVec;

/// How many copies are remembered, and for how many IR instructions after their last use. Longer would cost registers.
const MAX_COPIES: usize = 16;
const LIFETIME: usize = 160;

/// What a copy holds: `(original << shift) + addend`, in `bank`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyKey {
    pub original: Element,
    pub bank: Bank,
    pub shift: u32,
    pub addend: u32,
}

impl CopyKey {
    #[inline]
    pub fn plain(original: Element, bank: Bank) -> Self {
        Self { original, bank, shift: 0, addend: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: CopyKey,
    copy: Element,
    /// How many regions were open when it was made.
    depth: usize,
    last_used: usize,
}

/// The copies that dominate the point of selection.
#[derive(Debug, Default)]
pub struct CopyCache {
    entries: SmallVec<[Entry; MAX_COPIES]>,
    /// The place in the linear order of what is being selected.
    pub position: usize,
    depth: usize,
}

impl CopyCache {
    fn find(&self, key: CopyKey) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key == key && self.position - entry.last_used <= LIFETIME)
    }

    pub fn contains(&self, key: CopyKey) -> bool {
        self.find(key).is_some()
    }

    /// The copy for `key`, which lives longer for being used.
    pub fn reuse(&mut self, key: CopyKey) -> Option<Element> {
        let index = self.find(key)?;
        self.entries[index].last_used = self.position;
        Some(self.entries[index].copy)
    }

    pub fn insert(&mut self, key: CopyKey, copy: Element) {
        let new = Entry { key, copy, depth: self.depth, last_used: self.position };
        if self.entries.len() < MAX_COPIES {
            self.entries.push(new);
        } else if let Some(oldest) = self.entries.iter_mut().min_by_key(|entry| entry.last_used) {
            *oldest = new;
        }
    }

    /// Forgets all copies.
    pub fn forget(&mut self) {
        self.entries.clear();
    }

    /// Starts a region, or a side of an `if`.
    pub fn enter(&mut self) {
        self.depth += 1;
    }

    /// Ends one, and forgets the copies that were made in it.
    pub fn leave(&mut self) {
        self.depth -= 1;
        let depth = self.depth;
        self.entries.retain(|entry| entry.depth <= depth);
    }
}
