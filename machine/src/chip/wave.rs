//! The size of a wave. No other place knows how wide a lane mask is.

use serde::{Deserialize, Serialize};

/// How many lanes a wave has. It is stored as that number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum WaveSize {
    /// 32 lanes, from RDNA on.
    Wave32,
    /// 64 lanes.
    #[default]
    Wave64,
}

impl From<WaveSize> for u32 {
    fn from(wave: WaveSize) -> Self {
        wave.lanes()
    }
}

impl TryFrom<u32> for WaveSize {
    type Error = &'static str;

    fn try_from(lanes: u32) -> Result<Self, Self::Error> {
        Self::of_lanes(lanes).ok_or("a wave has 32 or 64 lanes")
    }
}

impl WaveSize {
    /// The size with this many lanes, if there is one.
    pub fn of_lanes(lanes: u32) -> Option<Self> {
        [Self::Wave32, Self::Wave64].into_iter().find(|wave| wave.lanes() == lanes)
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// The number of lanes.
    #[inline]
    pub const fn lanes(self) -> u32 {
        32 * self.mask_dwords() as u32
    }

    /// How many SGPRs a lane mask takes.
    #[doc(hidden)]
    #[inline]
    pub const fn mask_dwords(self) -> u8 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }
}
