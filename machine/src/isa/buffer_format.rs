//! The one number that RDNA has for a buffer's data format and number format.

use crate::chip::{Generation, Target};

// A bit for each of GCN's number formats.
const INTEGERS: u8 = 0b0011_0000;
const FIXED: u8 = 0b0011_1111;
const UNSCALED: u8 = 0b0011_0011;
const FLOAT: u8 = 0b1000_0000;

/// The number formats that each of GCN's data formats has. RDNA counts through the pairs, from the invalid one on.
const GFX10: [u8; 15] = {
    let (narrow, wide) = (FIXED | FLOAT, INTEGERS | FLOAT);
    [1, FIXED, narrow, FIXED, wide, narrow, narrow, narrow, FIXED, FIXED, FIXED, wide, narrow, wide, wide]
};
const GFX11: [u8; 15] = {
    let mut numbers = GFX10;
    // 10_11_11, 11_11_10 and 10_10_10_2.
    (numbers[6], numbers[7], numbers[8]) = (FLOAT, FLOAT, UNSCALED);
    numbers
};

#[doc(hidden)]
impl Target {
    fn number_formats(self) -> &'static [u8] {
        if self.generation >= Generation::Gfx11 { &GFX11 } else { &GFX10 }
    }

    /// RDNA's number for GCN's data format and number format, if the chip has the pair.
    pub fn unified_format(self, data: u8, number: u8) -> Option<u8> {
        let (before, rest) = self.number_formats().split_at_checked(data.into())?;
        let (&own, bit) = (rest.first()?, 1u8.checked_shl(number.into())?);
        let earlier: u32 = before.iter().map(|numbers| numbers.count_ones()).sum();
        (own & bit != 0).then(|| (earlier + (own & (bit - 1)).count_ones()) as u8)
    }

    /// The reverse of [`Self::unified_format`].
    pub fn split_format(self, unified: u8) -> Option<(u8, u8)> {
        let pairs =
            |(data, &numbers): (u8, &u8)| (0..8).filter(move |bit| numbers >> bit & 1 != 0).map(move |bit| (data, bit));
        (0..).zip(self.number_formats()).flat_map(pairs).nth(unified.into())
    }
}
