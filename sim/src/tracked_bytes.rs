//! Memory that knows its undefined bits: LDS and scratch.

use crate::wave::POISON;
use std::ops::Range;

pub(crate) struct TrackedBytes {
    bytes: Vec<u8>,
    undefined: Vec<u8>,
    /// Whether each byte is undefined for the sake of the shader's source, and not that of a never-written register.
    is_unwritten: Vec<bool>,
}

/// What a read finds.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub bytes: &'a [u8],
    /// Their undefined bits; empty if there are none.
    pub undefined: &'a [u8],
    pub is_unwritten: bool,
}

impl<'a> Found<'a> {
    pub fn defined(bytes: &'a [u8]) -> Self {
        Self { bytes, undefined: &[], is_unwritten: false }
    }
}

impl TrackedBytes {
    pub fn new(len: usize) -> Self {
        Self {
            bytes: POISON.to_le_bytes().repeat(len / 4),
            undefined: vec![u8::MAX; len],
            is_unwritten: vec![true; len],
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes stay as they are, but count as never written.
    pub fn forget(&mut self) {
        self.undefined.fill(u8::MAX);
        self.is_unwritten.fill(true);
    }

    #[inline]
    pub fn read(&self, range: Range<usize>) -> Found<'_> {
        let (bytes, undefined) = (&self.bytes[range.clone()], &self.undefined[range.clone()]);
        if undefined.iter().all(|&bits| bits == 0) {
            return Found::defined(bytes);
        }
        Found { bytes, undefined, is_unwritten: self.is_unwritten[range].contains(&true) }
    }

    /// Each dword gets the same `undefined` bits. Returns whether anything changed.
    #[inline]
    pub fn write(&mut self, range: Range<usize>, bytes: &[u8], undefined: u32, is_from_source: bool) -> bool {
        let old = self.read(range.clone());
        let has_changed = old.bytes != bytes || !old.undefined.is_empty();
        self.bytes[range.clone()].copy_from_slice(bytes);
        self.undefined[range.clone()]
            .iter_mut()
            .zip(undefined.to_le_bytes().iter().cycle())
            .for_each(|(old, new)| *old = *new);
        self.is_unwritten[range].fill(undefined != 0 && is_from_source);
        has_changed
    }
}
