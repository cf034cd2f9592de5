//! A set of physical registers.

use gcnc_machine::isa::Reg;

const WORD_BITS: usize = u64::BITS as usize;

/// A bit for each register, by its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet([u64; Reg::COUNT.div_ceil(WORD_BITS)]);

impl RegisterSet {
    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.0[index / WORD_BITS] |= 1 << (index % WORD_BITS);
    }

    #[inline]
    pub fn with(mut self, regs: impl Iterator<Item = Reg>) -> Self {
        regs.flat_map(Reg::indices).for_each(|index| self.insert(index));
        self
    }

    #[inline]
    pub fn has_any(&self, reg: Reg) -> bool {
        reg.indices().any(|index| self.0[index / WORD_BITS % self.0.len()] >> (index % WORD_BITS) & 1 != 0)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    /// Calls `visit` with each index, in ascending order.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (word, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                visit(word * WORD_BITS + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}
