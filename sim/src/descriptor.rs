//! Buffer, image and sampler descriptors, in the hardware's bit layout.
//!
//! The driver packs them and the device unpacks them, so a shader may read, change or build the words in between.

mod buffer;
mod image;
mod sampler;

pub use buffer::BufferDescriptor;
pub(crate) use buffer::RangeCheck;
pub use image::{ImageDescriptor, ImageType};
pub use sampler::{Compare, Filter, SamplerDescriptor, Wrap};

use crate::format::{Format, Texel};

/// The `width` bits of `word` from bit `low` up.
pub(crate) fn field(word: u32, low: u32, width: u32) -> u32 {
    word >> low & ((1 << width) - 1)
}

/// Where each channel of a result comes from: three bits each, 0 and 1 for constants and 4 to 7 for x to w.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selects(pub u32);

impl Selects {
    /// Each channel from itself.
    pub const IDENTITY: Self = Self(0o7654);

    /// The channels that `format` stores, then zeros and an alpha of one.
    pub fn of(format: Format) -> Self {
        Self([0o1004, 0o1054, 0o1654, 0o7654][format.channels() - 1])
    }

    pub(crate) fn apply(self, texel: Texel, one: u32) -> Texel {
        [0, 3, 6, 9].map(|low| match field(self.0, low, 3) {
            1 => one,
            source @ 4.. => texel[source as usize - 4],
            _ => 0,
        })
    }

    /// What a store writes: the opposite of [`apply`](Self::apply).
    pub(crate) fn invert(self, texel: Texel) -> Texel {
        [4, 5, 6, 7]
            .map(|source| (0..4).find(|at| field(self.0, 3 * at, 3) == source).map_or(0, |at| texel[at as usize]))
    }
}
