//! The size of a wave. No other place knows how wide a lane mask is.

/// How many lanes a wave has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    /// 32 lanes, from RDNA on.
    Wave32,
    /// 64 lanes.
    Wave64,
}

impl WaveSize {
    /// The number of lanes.
    #[inline]
    pub const fn lanes(self) -> u32 {
        32 * self.mask_dwords() as u32
    }

    /// How many SGPRs a lane mask takes.
    #[inline]
    pub const fn mask_dwords(self) -> u8 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }
}
