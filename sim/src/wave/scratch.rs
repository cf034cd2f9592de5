//! A wave's scratch. Undefined bits stay so when they pass through it, since spills go this way.

use crate::fault::Cause;
use crate::tracked_bytes::{Found, TrackedBytes};

pub(crate) struct Scratch {
    /// Where it starts within the ring. It is not 0 if the ring has another place, so that code which forgets it fails.
    pub wave_offset: u32,
    /// Each lane's bytes, one lane after another. A wave finds what the one before it left.
    bytes: TrackedBytes,
    lanes: usize,
}

impl Scratch {
    pub fn new(bytes: usize, lanes: usize) -> Self {
        Self { wave_offset: 0, bytes: TrackedBytes::new(bytes), lanes }
    }

    /// Takes a place in a ring that has room for `ring_waves`.
    pub fn start(&mut self, wave_number: u64, ring_waves: u32) {
        let place = wave_number.checked_rem(ring_waves.saturating_sub(1).into()).map_or(0, |place| place + 1);
        self.wave_offset = (place * self.bytes.len().max(1024) as u64) as u32;
        self.bytes.forget();
    }

    fn lane_bytes(&self) -> usize {
        self.bytes.len() / self.lanes
    }

    /// The offset among the bytes of `lane` that an address stands for, in the ring that starts at `ring`.
    pub fn unswizzle(&self, ring: u64, address: u64, lane: usize) -> Result<u64, Cause> {
        match address.checked_sub(ring + u64::from(self.wave_offset)) {
            Some(at) if at / 4 % self.lanes as u64 == lane as u64 => Ok(at / (4 * self.lanes as u64) * 4 + at % 4),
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

    pub fn read(&self, lane: usize, offset: u32, len: usize) -> Result<Found<'_>, Cause> {
        Ok(self.bytes.read(self.range(lane, offset, len)?))
    }

    pub fn write(
        &mut self,
        lane: usize,
        offset: u32,
        bytes: &[u8],
        undefined: u32,
        is_from_source: bool,
    ) -> Result<bool, Cause> {
        Ok(self.bytes.write(self.range(lane, offset, bytes.len())?, bytes, undefined, is_from_source))
    }
}
