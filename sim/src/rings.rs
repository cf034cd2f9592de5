//! The rings through which one stage of a draw hands data to the next.
//!
//! The hardware gives each group of waves a part of a ring, and takes it back when the next stage has read it. Only those
//! parts exist here. Each starts as never written, so nothing is found in it by luck.

use crate::fault::{Cause, LaunchError};
use crate::tracked_bytes::{Found, TrackedBytes};
use std::fmt;
use std::ops::Range;

/// What a ring carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RingKind {
    /// Vertices on their way to a geometry shader, up to gfx8.
    EsGs,
    /// The vertices that a geometry shader emits.
    GsVs,
    /// Tessellation factors.
    Factors,
    /// The other outputs of a control shader.
    OffChip,
    /// Parameters on their way to pixel shaders, from gfx11 on.
    Attributes,
}

const RING_KINDS: usize = RingKind::Attributes as usize + 1;

impl fmt::Display for RingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::EsGs => "the ring from ES to GS",
            Self::GsVs => "the ring from GS to VS",
            Self::Factors => "the ring of tessellation factors",
            Self::OffChip => "the off-chip ring",
            Self::Attributes => "the attribute ring",
        })
    }
}

/// The waves that may write a part.
#[derive(Clone, Copy)]
pub(crate) enum Writers {
    /// Any wave, anywhere in it.
    Group,
    /// Each wave from the one with this number on has so many bytes to itself.
    EachWave { first: u64, bytes: u64 },
    /// None: the next stage is reading it.
    Finished,
}

struct Part {
    /// Its offset in the ring.
    start: u64,
    contents: TrackedBytes,
    /// Whether anything was stored in each dword, be it an undefined value.
    is_stored: Vec<bool>,
    writers: Writers,
}

/// The part of each ring that is in use.
#[derive(Default)]
pub(crate) struct Rings {
    parts: [Option<Part>; RING_KINDS],
    /// Where the last part of each ring ended.
    ends: [u64; RING_KINDS],
}

impl Rings {
    /// Takes the next `bytes` of a ring of `ring_bytes`, and returns their offset.
    pub fn allocate(
        &mut self,
        ring: RingKind,
        ring_bytes: u64,
        bytes: u64,
        writers: Writers,
    ) -> Result<u32, LaunchError> {
        if bytes > ring_bytes {
            return Err(LaunchError::RingTooSmall { ring, needed: bytes, size: ring_bytes });
        }
        // The first part does not start at 0 if it need not, which exposes code that drops the offset.
        let next = if self.ends[ring as usize] == 0 { bytes } else { self.ends[ring as usize] };
        let start = if next + bytes <= ring_bytes.min(u32::MAX.into()) { next } else { 0 };
        self.ends[ring as usize] = start + bytes;
        let (contents, is_stored) = (TrackedBytes::new(bytes as usize), vec![false; bytes as usize / 4]);
        self.parts[ring as usize] = Some(Part { start, contents, is_stored, writers });
        Ok(start as u32)
    }

    /// Hands a ring's part to the next stage.
    pub fn finish_writing(&mut self, ring: RingKind) {
        self.parts[ring as usize].iter_mut().for_each(|part| part.writers = Writers::Finished);
    }

    pub fn release(&mut self, ring: RingKind) {
        self.parts[ring as usize] = None;
    }

    /// The dword at this offset in a ring's part, as the fixed-function units read it, if a wave stored one.
    pub fn stored_dword(&self, ring: RingKind, offset: usize) -> Option<u32> {
        let part = self.parts[ring as usize].as_ref().filter(|part| part.is_stored.get(offset / 4) == Some(&true))?;
        part.contents.read(offset..offset + 4).bytes.first_chunk().map(|&word| u32::from_le_bytes(word))
    }

    pub fn read(&self, ring: RingKind, offset: u64, len: usize) -> Result<Found<'_>, Cause> {
        let part = self.parts[ring as usize].as_ref().ok_or(Cause::RingNotGiven(ring))?;
        Ok(part.contents.read(part.range(ring, offset, len, 0..part.contents.len() as u64)?))
    }

    /// Stores for the wave with this number. The other arguments are those of [`TrackedBytes::write`].
    pub fn write(
        &mut self,
        (ring, offset): (RingKind, u64),
        wave: u64,
        bytes: &[u8],
        undefined: u32,
        is_from_source: bool,
    ) -> Result<(), Cause> {
        let part = self.parts[ring as usize].as_mut().ok_or(Cause::RingNotGiven(ring))?;
        let whole = part.contents.len() as u64;
        let own = match part.writers {
            Writers::Group => 0..whole,
            Writers::EachWave { first, bytes } => {
                let start = wave.wrapping_sub(first).saturating_mul(bytes).min(whole);
                start..(start + bytes).min(whole)
            }
            Writers::Finished => return Err(Cause::RingNotGiven(ring)),
        };
        let range = part.range(ring, offset, bytes.len(), own)?;
        part.is_stored[range.start / 4..range.end.div_ceil(4)].fill(true);
        part.contents.write(range, bytes, undefined, is_from_source);
        Ok(())
    }
}

impl Part {
    /// Where an access lies among the contents, if it keeps to the bytes of them that are `allowed`.
    fn range(&self, ring: RingKind, offset: u64, len: usize, allowed: Range<u64>) -> Result<Range<usize>, Cause> {
        let (start, end) = (self.start + allowed.start, self.start + allowed.end);
        if offset < start || offset + len as u64 > end {
            return Err(Cause::OutsideRingPart { ring, offset, start, end });
        }
        let first = (offset - self.start) as usize;
        Ok(first..first + len)
    }
}
