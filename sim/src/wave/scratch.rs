//! A wave's scratch. Undefined bits stay so when they pass through it, since spills go this way.

use super::{LANES, RUBBISH};
use crate::fault::Cause;
use crate::memory::SCRATCH_BASE;

/// How many waves have a place in the ring.
const RING_WAVES: u64 = 32;

pub(crate) struct Scratch {
    /// Where it starts within the ring. It is never 0, so that code which forgets it fails.
    pub wave_offset: u32,
    /// Each lane's bytes, one lane after another. A wave finds what the one before it left.
    bytes: Vec<u8>,
    /// The undefined bits of `bytes`; empty until there is one.
    undefined: Vec<u8>,
}

impl Scratch {
    pub fn new(bytes: usize) -> Self {
        Self { wave_offset: 0, bytes: RUBBISH.to_le_bytes().repeat(bytes / 4), undefined: Vec::new() }
    }

    pub fn start(&mut self, wave_number: u64) {
        self.wave_offset = (1 + wave_number % RING_WAVES) as u32 * self.bytes.len().max(1024) as u32;
        self.undefined.clear();
    }

    /// Its address in the ring.
    pub fn address(&self) -> u64 {
        SCRATCH_BASE + u64::from(self.wave_offset)
    }

    fn lane_bytes(&self) -> usize {
        self.bytes.len() / LANES
    }

    /// The offset among the bytes of `lane` that an address in the ring stands for.
    pub fn unswizzle(&self, address: u64, lane: usize) -> Result<u64, Cause> {
        match address.checked_sub(self.address()) {
            Some(at) if at / 4 % LANES as u64 == lane as u64 => Ok(at / (4 * LANES as u64) * 4 + at % 4),
            _ => Err(Cause::ForeignScratch { address }),
        }
    }

    fn range(&self, lane: usize, offset: u32, len: usize) -> Result<std::ops::Range<usize>, Cause> {
        let declared = self.lane_bytes();
        if offset as usize + len > declared {
            return Err(Cause::BeyondDeclared { space: "scratch", address: offset.into(), declared });
        }
        let start = lane * declared + offset as usize;
        Ok(start..start + len)
    }

    /// The bytes, and their undefined bits unless there are none.
    pub fn read(&self, lane: usize, offset: u32, len: usize) -> Result<(&[u8], &[u8]), Cause> {
        let range = self.range(lane, offset, len)?;
        Ok((&self.bytes[range.clone()], self.undefined.get(range).unwrap_or_default()))
    }

    pub fn write(&mut self, lane: usize, offset: u32, bytes: &[u8], undefined: u32) -> Result<(), Cause> {
        let range = self.range(lane, offset, bytes.len())?;
        self.bytes[range.clone()].copy_from_slice(bytes);
        if undefined != 0 {
            self.undefined.resize(self.bytes.len(), 0);
        }
        if let Some(bits) = self.undefined.get_mut(range) {
            bits.iter_mut().zip(undefined.to_le_bytes()).for_each(|(old, new)| *old = new);
        }
        Ok(())
    }
}
