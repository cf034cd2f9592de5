//! The device's address space: separate regions, with nothing mapped between them.

use crate::origin::Origin;
use crate::rings::RingKind;
use gcnc_machine::object::LineTable;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;
use thiserror::Error;

/// Addresses have 48 bits.
pub const ADDRESS_MASK: u64 = (1 << 48) - 1;
/// Where the upper half of the address space starts. The graphics drivers of gfx9 put things there.
const UPPER_HALF: u64 = 1 << 47;

/// A region whose address [`Memory`] chooses has a slot of this many address bits to itself.
const SLOT_BITS: u32 = 33;
/// Null pointers and truncated addresses land in the first slot, below the surfaces. The second is left to the driver.
const FIRST_SLOT: usize = 2;
const MAX_REGIONS: usize = (UPPER_HALF >> SLOT_BITS) as usize - FIRST_SLOT;
/// Data starts just below a multiple of 4 GiB, which exposes address arithmetic that drops a carry.
const DATA_START: u64 = (1 << 32) - 256;
/// Code does not straddle such a boundary, because PAL takes the high half of a table's address from the PC.
const CODE_START: u64 = 1 << 20;
/// Surfaces lie low, because before gfx9 an attachment's address has only 40 bits.
const SURFACES: Range<u64> = 1 << 32..1 << SLOT_BITS;
/// The least room between two surfaces.
const SURFACE_GAP: u64 = 1 << 16;

/// The window of 4 GiB through which flat addresses reach LDS.
pub const SHARED_BASE: u64 = 1 << 48;
/// The window through which they reach a lane's own scratch.
pub const PRIVATE_BASE: u64 = 2 << 48;

/// The pointer to an address, which has the address's sign extended.
pub fn pointer_to(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

/// The opposite of [`pointer_to`]. Any other value stays as it is.
#[inline]
pub(crate) fn address_in(pointer: u64) -> u64 {
    if pointer >= UPPER_HALF.wrapping_neg() { pointer & ADDRESS_MASK } else { pointer }
}

/// A half of the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// Bit 47 is clear.
    Lower,
    /// Bit 47 is set.
    Upper,
}

/// Why memory could not be mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum MapError {
    /// There is no room within this many bytes.
    #[error("the device's memory is full: it holds {0} bytes in at most {MAX_REGIONS} regions")]
    Full(usize),
    /// The region that would start here has no place.
    #[error("the region at {0:#x} overlaps another, or lies beyond 48 bits")]
    Misplaced(u64),
}

/// What a region holds, as a driver tells the kernel of an allocation.
#[derive(Clone, Debug)]
pub enum Usage {
    /// Anything else.
    Data,
    /// Shaders.
    Code(Rc<CodeInfo>),
    /// An image of this width and height. They stand in for its tiling: the device packs texels tightly, and the
    /// registers of an attachment have only padded sizes.
    Surface([u32; 2]),
}

/// What is known of some code besides its bytes. It chooses checks and places faults.
#[derive(Clone, Debug, Default)]
pub struct CodeInfo {
    /// Who made it.
    pub origin: Origin,
    /// Whether its process has xnack on, even if the chip does not by default.
    pub xnack: bool,
    /// Whether its buffers lie in a host process, which a descriptor reaches only with ATC.
    pub needs_atc: bool,
    /// Where the instructions lie. Without it, they reach from a program's start to the end of the region.
    pub text: Option<TextSection>,
}

/// The instructions of a loaded object.
#[derive(Clone, Debug, Default)]
pub struct TextSection {
    /// Their bytes, counted from the start of the region.
    pub bytes: Range<u64>,
    /// The address of the first, as a listing of the object has it.
    pub listed_address: u64,
    /// Their source lines.
    pub lines: LineTable,
}

#[derive(Debug)]
struct Region {
    start: u64,
    usage: Usage,
    bytes: Vec<u8>,
    /// A bit for each byte that a vector store has changed behind the scalar cache. Empty before the first.
    changed: Vec<u64>,
}

impl Region {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    #[inline]
    fn range(&self, address: u64, len: usize) -> Option<Range<usize>> {
        let first = usize::try_from(address.checked_sub(self.start)?).ok()?;
        let end = first.checked_add(len)?;
        (end <= self.bytes.len()).then_some(first..end)
    }
}

/// The memory that shaders and their driver share.
#[derive(Debug)]
pub struct Memory {
    /// In the order of mapping.
    regions: Vec<Region>,
    /// The index of the region that starts at each address.
    starts: BTreeMap<u64, usize>,
    /// The index of the region that was last found, in which the next lane's address most likely lies too.
    recent: Cell<usize>,
    scratch_rings: Vec<Range<u64>>,
    rings: Vec<(RingKind, Range<u64>)>,
    /// The region and the index of each word of a [`Region::changed`] that is not 0.
    changed_words: Vec<(usize, usize)>,
    /// The regions that were freed, oldest first. They stay, without bytes.
    vacant: VecDeque<usize>,
    mapped_bytes: usize,
    capacity: usize,
}

/// A point in the order of mapping, to which [`Memory::unmap_since`] returns.
#[derive(Clone, Copy, Debug)]
pub struct MemoryMark(usize);

impl Memory {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            regions: Vec::new(),
            starts: BTreeMap::new(),
            recent: Cell::new(0),
            scratch_rings: Vec::new(),
            rings: Vec::new(),
            changed_words: Vec::new(),
            vacant: VecDeque::new(),
            mapped_bytes: 0,
            capacity,
        }
    }

    /// The most bytes that may be mapped at once.
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Fails unless one more region of `len` bytes fits.
    pub fn check_room(&self, len: u64) -> Result<(), MapError> {
        let fits = self.regions.len() < MAX_REGIONS && len <= (self.capacity - self.mapped_bytes) as u64;
        if fits { Ok(()) } else { Err(MapError::Full(self.capacity)) }
    }

    /// Maps data in the lower half, and returns its address, a multiple of 256.
    pub fn map(&mut self, bytes: Vec<u8>) -> Result<u64, MapError> {
        self.map_in(Half::Lower, bytes, Usage::Data)
    }

    /// Maps `len` zero bytes.
    pub fn map_zeros(&mut self, len: u64) -> Result<u64, MapError> {
        self.check_room(len)?;
        self.map(vec![0; len as usize])
    }

    /// Maps `len` zero bytes, at least one, that [`Self::free`] takes back in any order. No mark may be open.
    pub(crate) fn allocate(&mut self, len: u64) -> Result<u64, MapError> {
        /// So many freed addresses stay unmapped, so that a stale one faults.
        const QUARANTINED: usize = 256;
        if self.vacant.len() <= QUARANTINED && self.regions.len() < MAX_REGIONS - QUARANTINED {
            return self.map_zeros(len.max(1));
        }
        self.check_room(len.max(1))?;
        let region = &mut self.regions[self.vacant.pop_front().ok_or(MapError::Full(self.capacity))?];
        region.bytes = vec![0; len.max(1) as usize];
        self.mapped_bytes += region.bytes.len();
        Ok(region.start)
    }

    /// Unmaps what was allocated at `start`. Tells whether anything was.
    pub(crate) fn free(&mut self, start: u64) -> bool {
        let Some(&index) = self.starts.get(&start).filter(|&&index| !self.regions[index].bytes.is_empty()) else {
            return false;
        };
        self.invalidate_scalar_cache();
        let region = &mut self.regions[index];
        self.mapped_bytes -= std::mem::take(&mut region.bytes).len();
        region.changed = Vec::new();
        self.vacant.push_back(index);
        true
    }

    /// Maps `bytes` at an address that suits their usage, with nothing beside them.
    pub fn map_in(&mut self, half: Half, bytes: Vec<u8>, usage: Usage) -> Result<u64, MapError> {
        let base = if half == Half::Upper { UPPER_HALF } else { 0 };
        let slot = base + (((FIRST_SLOT + self.regions.len()) as u64) << SLOT_BITS);
        let start = match usage {
            Usage::Data => slot + DATA_START,
            Usage::Code(_) => slot + CODE_START,
            Usage::Surface(_) => {
                let used = self.last_before(base + SURFACES.end).map_or(0, Region::end);
                used.max(base + SURFACES.start).next_multiple_of(SURFACE_GAP) + SURFACE_GAP
            }
        };
        self.map_at(start, bytes, usage).map(|()| start)
    }

    /// Maps `bytes` where a pointer has this high half, with nothing beside them.
    pub(crate) fn map_with_high_half(&mut self, high: u32, bytes: Vec<u8>, usage: Usage) -> Result<u64, MapError> {
        let window = address_in(u64::from(high) << 32);
        let mut start = window + CODE_START;
        let end_from = |start: u64| start.saturating_add(bytes.len() as u64 + SURFACE_GAP);
        while let Some(other) = self.last_before(end_from(start)).filter(|other| other.end() + SURFACE_GAP > start) {
            start = other.end().next_multiple_of(SURFACE_GAP) + SURFACE_GAP;
        }
        if end_from(start) - window > 1 << 32 {
            return Err(MapError::Misplaced(start));
        }
        self.map_at(start, bytes, usage).map(|()| start)
    }

    /// Maps `bytes` at an address of the driver's choice.
    pub fn map_at(&mut self, start: u64, bytes: Vec<u8>, usage: Usage) -> Result<(), MapError> {
        self.check_room(bytes.len() as u64)?;
        let end = start.saturating_add(bytes.len().max(1) as u64);
        if end > ADDRESS_MASK + 1 || self.last_before(end).is_some_and(|other| other.end().max(other.start + 1) > start)
        {
            return Err(MapError::Misplaced(start));
        }
        self.mapped_bytes += bytes.len();
        self.starts.insert(start, self.regions.len());
        self.regions.push(Region { start, usage, bytes, changed: Vec::new() });
        Ok(())
    }

    /// Sets these addresses aside for the scratch of the running waves. Each wave keeps its own bytes, so that only
    /// scratch accesses reach them.
    pub fn map_scratch_ring(&mut self, addresses: Range<u64>) {
        if !self.scratch_rings.contains(&addresses) {
            self.scratch_rings.push(addresses);
        }
    }

    /// The start of the scratch ring that holds `address`.
    pub(crate) fn scratch_ring_at(&self, address: u64) -> Option<u64> {
        self.scratch_rings.iter().find(|ring| ring.contains(&address)).map(|ring| ring.start)
    }

    /// Sets these addresses aside for a ring between two stages. Only the parts that a draw is using hold anything.
    pub fn map_ring(&mut self, ring: RingKind, addresses: Range<u64>) {
        if !self.rings.contains(&(ring, addresses.clone())) {
            self.rings.push((ring, addresses));
        }
    }

    /// The ring that holds `address`, and the offset within it.
    #[inline]
    pub(crate) fn ring_at(&self, address: u64) -> Option<(RingKind, u64)> {
        let (ring, addresses) = self.rings.iter().find(|(_, addresses)| addresses.contains(&address))?;
        Some((*ring, address - addresses.start))
    }

    /// The present point in the order of mapping.
    pub fn mark(&self) -> MemoryMark {
        MemoryMark(self.regions.len())
    }

    /// Unmaps all that was mapped after `mark`.
    pub fn unmap_since(&mut self, mark: MemoryMark) {
        let first = mark.0.min(self.regions.len());
        self.changed_words.retain(|&(region, _)| region < first);
        for region in self.regions.drain(first..) {
            self.mapped_bytes -= region.bytes.len();
            self.starts.remove(&region.start);
        }
    }

    fn last_before(&self, end: u64) -> Option<&Region> {
        self.starts.range(..end).next_back().map(|(_, &index)| &self.regions[index])
    }

    /// The index of the only region that can hold `address`.
    #[inline]
    fn find(&self, address: u64) -> Option<usize> {
        match self.regions.get(self.recent.get()) {
            Some(region) if address.wrapping_sub(region.start) < region.bytes.len() as u64 => Some(self.recent.get()),
            _ => self.search(address),
        }
    }

    #[cold]
    fn search(&self, address: u64) -> Option<usize> {
        self.starts.range(..=address).next_back().map(|(_, &index)| index).inspect(|&index| self.recent.set(index))
    }

    /// The start and the usage of the region that holds `address`.
    pub(crate) fn mapping_at(&self, address: u64) -> Option<(u64, &Usage)> {
        let region = &self.regions[self.find(address)?];
        (address < region.end()).then_some((region.start, &region.usage))
    }

    /// The bytes from `address` to the end of its region.
    pub(crate) fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        let region = &self.regions[self.find(address)?];
        region.bytes.get(usize::try_from(address - region.start).ok()?..)
    }

    /// The `len` bytes at `address`, if all are mapped.
    #[inline]
    pub fn bytes(&self, address: u64, len: usize) -> Option<&[u8]> {
        let region = &self.regions[self.find(address)?];
        Some(&region.bytes[region.range(address, len)?])
    }

    /// The `len` bytes at `address`, for the driver or the fixed-function units to write.
    pub fn bytes_mut(&mut self, address: u64, len: usize) -> Option<&mut [u8]> {
        let index = self.find(address)?;
        let region = &mut self.regions[index];
        let range = region.range(address, len)?;
        Some(&mut region.bytes[range])
    }

    /// Writes as a vector store does, unseen by the scalar cache. Tells whether any byte changed.
    #[inline(always)]
    pub(crate) fn store(&mut self, address: u64, data: &[u8]) -> Option<bool> {
        let index = self.find(address)?;
        let region = &mut self.regions[index];
        let range = region.range(address, data.len())?;
        if region.bytes[range.clone()] == *data {
            return Some(false);
        }
        region.changed.resize(region.bytes.len().div_ceil(64), 0);
        for (at, &byte) in range.zip(data) {
            if std::mem::replace(&mut region.bytes[at], byte) != byte {
                let word = &mut region.changed[at / 64];
                if *word == 0 {
                    self.changed_words.push((index, at / 64));
                }
                *word |= 1 << (at % 64);
            }
        }
        Some(true)
    }

    /// Whether the scalar cache may hold an old copy of one of these bytes.
    pub(crate) fn is_stale_for_scalar_loads(&self, address: u64, len: usize) -> bool {
        let Some(region) =
            self.find(address).map(|index| &self.regions[index]).filter(|region| !region.changed.is_empty())
        else {
            return false;
        };
        region
            .range(address, len)
            .is_some_and(|mut range| range.any(|at| region.changed[at / 64] >> (at % 64) & 1 != 0))
    }

    pub(crate) fn invalidate_scalar_cache(&mut self) {
        for (region, index) in self.changed_words.drain(..) {
            self.regions[region].changed[index] = 0;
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
    fn regions_at_chosen_addresses_may_touch_but_not_overlap() {
        let mut memory = Memory::new(1024);
        let mut map = |start, byte| memory.map_at(start, vec![byte; 16], Usage::Data);
        assert_eq!([map(UPPER_HALF + 32, 1), map(UPPER_HALF + 16, 2)], [Ok(()); 2]);
        for start in [UPPER_HALF + 1, UPPER_HALF + 47, ADDRESS_MASK, u64::MAX] {
            assert_eq!(map(start, 3), Err(MapError::Misplaced(start)));
        }
        let read = |address| memory.bytes(address, 1).map(|bytes| bytes[0]);
        assert_eq!([UPPER_HALF + 31, UPPER_HALF + 32, 32].map(read), [Some(2), Some(1), None]);
    }

    #[test]
    fn unmapping_frees_the_space() {
        let mut memory = Memory::new(1024);
        let mark = memory.mark();
        let address = memory.map_zeros(1024).unwrap();
        assert_eq!(memory.map_zeros(1), Err(MapError::Full(1024)));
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
