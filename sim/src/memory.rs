//! The device's address space: separate regions, with nothing mapped between them.

use thiserror::Error;

/// Each region has a slot of this many address bits to itself, so a look-up is one shift.
const SLOT_BITS: u32 = 33;
/// Addresses have 48 bits, and the highest stays clear so that extending its sign changes nothing.
const SLOTS: usize = 1 << (47 - SLOT_BITS);
/// The slots below this stay unmapped: null pointers and truncated addresses land in the first, scratch in the second.
const FIRST_SLOT: usize = 2;
/// Data starts just below a multiple of 4 GiB, which exposes address arithmetic that drops a carry.
const DATA_START: u64 = (1 << 32) - 256;
/// Code does not straddle such a boundary, because PAL takes the high half of a table's address from the PC.
const CODE_START: u64 = 1 << 20;

/// Where the scratch of the running waves appears to lie.
pub const SCRATCH_BASE: u64 = (1 << SLOT_BITS) + (1 << 32) - 1024;

/// The window of 4 GiB through which flat addresses reach LDS.
pub const SHARED_BASE: u64 = 1 << 48;
/// The window through which they reach a lane's own scratch.
pub const PRIVATE_BASE: u64 = 2 << 48;

/// The bits that an address has in the upper half of the address space, where gfx9's graphics drivers put things.
/// All that is mapped appears there too.
pub const HIGH_HALF: u64 = u64::MAX << 47;

/// The address in the lower half for one in either.
#[inline]
pub(crate) fn in_lower_half(address: u64) -> u64 {
    if address >= HIGH_HALF { address - HIGH_HALF } else { address }
}

/// Memory could not be mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("the device's memory is full: it holds {capacity} bytes in at most {} regions", SLOTS - FIRST_SLOT)]
pub struct OutOfMemory {
    capacity: usize,
}

#[derive(Debug)]
struct Region {
    start: u64,
    bytes: Vec<u8>,
    /// A bit for each byte that a vector store has changed behind the scalar cache. Empty before the first.
    changed: Vec<u64>,
}

impl Region {
    #[inline]
    fn range(&self, address: u64, len: usize) -> Option<std::ops::Range<usize>> {
        let first = usize::try_from(address.checked_sub(self.start)?).ok()?;
        let end = first.checked_add(len)?;
        (end <= self.bytes.len()).then_some(first..end)
    }
}

/// The memory that shaders and their driver share.
#[derive(Debug)]
pub struct Memory {
    regions: Vec<Region>,
    /// The region and the index of each word of a [`Region::changed`] that is not 0.
    changed_words: Vec<(usize, usize)>,
    mapped_bytes: usize,
    capacity: usize,
}

/// A point in the order of mapping, to which [`Memory::unmap_since`] returns.
#[derive(Clone, Copy, Debug)]
pub struct MemoryMark(usize);

impl Memory {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { regions: Vec::new(), changed_words: Vec::new(), mapped_bytes: 0, capacity }
    }

    /// The most bytes that may be mapped at once.
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Fails unless one more region of `len` bytes fits.
    pub(crate) fn check_room(&self, len: u64) -> Result<(), OutOfMemory> {
        let fits = FIRST_SLOT + self.regions.len() < SLOTS && len <= (self.capacity - self.mapped_bytes) as u64;
        if fits { Ok(()) } else { Err(OutOfMemory { capacity: self.capacity }) }
    }

    /// Maps `bytes` and returns their address, a multiple of 256.
    pub fn map(&mut self, bytes: Vec<u8>) -> Result<u64, OutOfMemory> {
        self.map_at(DATA_START, bytes)
    }

    /// Maps `len` zero bytes.
    pub fn map_zeros(&mut self, len: u64) -> Result<u64, OutOfMemory> {
        self.check_room(len)?;
        self.map(vec![0; len as usize])
    }

    /// Maps `bytes` so that all their addresses have the same high half.
    pub fn map_code(&mut self, bytes: Vec<u8>) -> Result<u64, OutOfMemory> {
        self.map_at(CODE_START, bytes)
    }

    fn map_at(&mut self, offset: u64, bytes: Vec<u8>) -> Result<u64, OutOfMemory> {
        self.check_room(bytes.len() as u64)?;
        let slot = FIRST_SLOT + self.regions.len();
        let start = ((slot as u64) << SLOT_BITS) + offset;
        self.mapped_bytes += bytes.len();
        self.regions.push(Region { start, bytes, changed: Vec::new() });
        Ok(start)
    }

    /// The present point in the order of mapping.
    pub fn mark(&self) -> MemoryMark {
        MemoryMark(self.regions.len())
    }

    /// Unmaps all that was mapped after `mark`.
    pub fn unmap_since(&mut self, mark: MemoryMark) {
        let first = mark.0.min(self.regions.len());
        self.changed_words.retain(|&(slot, _)| slot < first);
        self.mapped_bytes -= self.regions.drain(first..).map(|region| region.bytes.len()).sum::<usize>();
    }

    fn slot(address: u64) -> usize {
        ((address >> SLOT_BITS) as usize).wrapping_sub(FIRST_SLOT)
    }

    /// The `len` bytes at `address`, if all are mapped.
    #[inline]
    pub fn bytes(&self, address: u64, len: usize) -> Option<&[u8]> {
        let region = self.regions.get(Self::slot(address))?;
        Some(&region.bytes[region.range(address, len)?])
    }

    /// The `len` bytes at `address`, for the driver or the fixed-function units to write.
    pub fn bytes_mut(&mut self, address: u64, len: usize) -> Option<&mut [u8]> {
        let region = self.regions.get_mut(Self::slot(address))?;
        let range = region.range(address, len)?;
        Some(&mut region.bytes[range])
    }

    /// Writes as a vector store does, unseen by the scalar cache. Tells whether any byte changed.
    #[inline(always)]
    pub(crate) fn store(&mut self, address: u64, data: &[u8]) -> Option<bool> {
        let region = self.regions.get_mut(Self::slot(address))?;
        let range = region.range(address, data.len())?;
        if region.bytes[range.clone()] == *data {
            return Some(false);
        }
        region.changed.resize(region.bytes.len().div_ceil(64), 0);
        for (at, &byte) in range.zip(data) {
            if std::mem::replace(&mut region.bytes[at], byte) != byte {
                let word = &mut region.changed[at / 64];
                if *word == 0 {
                    self.changed_words.push((Self::slot(address), at / 64));
                }
                *word |= 1 << (at % 64);
            }
        }
        Some(true)
    }

    /// Whether the scalar cache may hold an old copy of one of these bytes.
    pub(crate) fn is_stale_for_scalar_loads(&self, address: u64, len: usize) -> bool {
        let Some(region) = self.regions.get(Self::slot(address)).filter(|region| !region.changed.is_empty()) else {
            return false;
        };
        region
            .range(address, len)
            .is_some_and(|mut range| range.any(|at| region.changed[at / 64] >> (at % 64) & 1 != 0))
    }

    pub(crate) fn invalidate_scalar_cache(&mut self) {
        for (slot, index) in self.changed_words.drain(..) {
            self.regions[slot].changed[index] = 0;
        }
    }
}

/// The bytes of `words`, lowest first.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mapped_bytes_can_be_reached() {
        let mut memory = Memory::new(1024);
        let address = memory.map(vec![7; 300]).unwrap();
        assert_eq!(memory.bytes(address + 296, 4), Some(&[7; 4][..]));
        for outside in [0, address - 1, address + 297, address & 0xFFFF_FFFF, u64::MAX] {
            assert_eq!(memory.bytes(outside, 4), None);
        }
    }

    #[test]
    fn unmapping_frees_the_space() {
        let mut memory = Memory::new(1024);
        let mark = memory.mark();
        let address = memory.map_zeros(1024).unwrap();
        assert_eq!(memory.map_zeros(1), Err(OutOfMemory { capacity: 1024 }));
        memory.unmap_since(mark);
        assert_eq!(memory.bytes(address, 1), None);
        assert!(memory.map_zeros(1).is_ok());
    }

    #[test]
    fn only_changed_bytes_go_stale() {
        let mut memory = Memory::new(1024);
        let address = memory.map_zeros(16).unwrap();
        memory.store(address, &[0, 0, 0, 0, 1]).unwrap();
        assert!(!memory.is_stale_for_scalar_loads(address, 4));
        assert!(memory.is_stale_for_scalar_loads(address + 4, 4));
        memory.invalidate_scalar_cache();
        assert!(!memory.is_stale_for_scalar_loads(address + 4, 4));
    }

    #[test]
    fn invalidating_costs_what_was_stored_and_not_what_is_mapped() {
        let mut memory = Memory::new(1 << 27);
        let (address, mark) = (memory.map_zeros(1 << 26).unwrap(), memory.mark());
        for round in 1..200_000u32 {
            let temporary = memory.map_zeros(4).unwrap();
            for place in [address, temporary] {
                memory.store(place, &round.to_le_bytes()).unwrap();
            }
            memory.unmap_since(mark);
            assert!(memory.is_stale_for_scalar_loads(address, 4));
            memory.invalidate_scalar_cache();
            assert!(!memory.is_stale_for_scalar_loads(address, 4));
        }
    }
}
