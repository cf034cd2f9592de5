//! Random choices. A seed must mean the same program on every host and for ever, so the sequence is our own.

use crate::real::FloatFormat;
use gcnc_ir::Type;

/// The SplitMix64 sequence.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The sequence of this seed.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Any 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// A number below `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        (self.bits() % u64::from(bound)) as u32
    }

    /// True this many times in a hundred.
    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// One of `choices`, in proportion to its weight.
    pub fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        let mut rest = self.below(choices.iter().map(|&(weight, _)| weight).sum());
        for &(weight, choice) in choices {
            if rest < weight {
                return choice;
            }
            rest -= weight;
        }
        unreachable!("the number is below the sum of the weights")
    }

    /// The bits of a value of this type at which operations tend to go wrong.
    pub fn edge(&mut self, ty: Type) -> u64 {
        self.pick(&Self::edges(ty))
    }

    /// All the values that [`Self::edge`] picks from.
    pub fn edges(ty: Type) -> Vec<u64> {
        let sign = 1 << (ty.bits() - 1);
        let mut edges = if ty.is_float() {
            let FloatFormat { fraction_bits, bias } = FloatFormat::of(ty);
            let power = |exponent: i32| ((exponent.min(bias + 1) + bias) as u64) << fraction_bits;
            let (least_normal, one, infinity) = (power(1 - bias), power(0), power(bias + 1));
            let half = 1 << (fraction_bits - 1);
            let small = [0, 1, least_normal - 1, least_normal, power(-1) - 1, power(-1), one - 1, one, one + 1];
            let middle = [one + half, power(1), power(1) + half / 2, power(1) + half, power(2), power(7), power(8)];
            let large = [power(fraction_bits) - 1, power(15), power(31), power(32), power(63), power(64)];
            let special = [infinity - 1, infinity, infinity + 1, infinity + half];
            [&small[..], &middle, &large, &special].concat().iter().flat_map(|&bits| [bits, bits | sign]).collect()
        } else {
            let counts = [0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 0xFF, 0xFFFF];
            let wide = [0x80_0000, 0xFF_FFFF, 0x100_0001, 0xFFFF_FFFF, 1 << 32, sign - 1, sign, 0x5555_5555_5555_5555];
            let both_signs = counts.iter().chain(&wide).flat_map(|&bits: &u64| [bits, bits.wrapping_neg()]);
            both_signs.map(|bits| bits & ty.mask()).collect::<Vec<_>>()
        };
        edges.sort_unstable();
        edges.dedup();
        edges
    }
}
