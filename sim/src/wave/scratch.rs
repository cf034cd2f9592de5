//! A wave's scratch. Undefined bits stay so when they pass through it, since spills go this way.

use super::{LANES, RUBBISH};
use crate::fault::Cause;

pub(crate) struct Scratch {
    /// Where it starts within the ring. It is not 0 if the ring has another place, so that code which forgets it fails.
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

    /// Takes a place in a ring that has room for `ring_waves`.
    pub fn start(&mut self, wave_number: u64, ring_waves: u32) {
        let place = wave_number.checked_rem(ring_waves.saturating_sub(1).into()).map_or(0, |place| place + 1);
        self.wave_offset = (place * self.bytes.len().max(1024) as u64) as u32;
        self.undefined.clear();
    }

    fn lane_bytes(&self) -> usize {
        self.bytes.len() / LANES
    }

    /// The offset among the bytes of `lane` that an address stands for, in the ring that starts at `ring`.
    pub fn unswizzle(&self, ring: u64, address: u64, lane: usize) -> Result<u64, Cause> {
        match address.checked_sub(ring + u64::from(self.wave_offset)) {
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
