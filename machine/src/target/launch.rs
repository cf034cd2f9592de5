//! Where a wave finds what the hardware tells it at its start.

use crate::chip::{Generation, Target};

#[doc(hidden)]
impl Target {
    /// The lowest bit of a compute wave's number within its group: in TG_SIZE, or in `ttmp8` on the chips with
    /// [`GROUP_IDS_IN_TTMP`](crate::chip::Capabilities::GROUP_IDS_IN_TTMP).
    pub fn wave_number_shift(self) -> u32 {
        match self.generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10 => 6,
            Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx11_5 => 20,
            Generation::Gfx12 => 25,
        }
    }
}
