//! The widths and types of results and operands.

use crate::chip::WaveSize;

/// The width and type of a result or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A place in the operand order that this opcode leaves `Off`.
    None,
    /// 16 bits or an integer, in the low half of a register.
    B16,
    /// An f16, in the low half of a register.
    F16,
    /// Two 16-bit integers.
    PackedB16,
    /// Two f16.
    PackedF16,
    /// 32 bits or an integer.
    B32,
    /// An f32.
    F32,
    /// 64 bits or an unsigned integer.
    B64,
    /// A signed 64-bit integer.
    I64,
    /// An f64.
    F64,
    /// A bit for each lane, in SGPRs.
    Mask,
    /// Three registers.
    B96,
    /// Four registers.
    B128,
    /// Eight registers.
    B256,
    /// Sixteen registers.
    B512,
    /// As many registers as the modifiers call for, or none.
    Varies,
}

impl Class {
    /// How many registers it takes in a wave of that size; 0 if that depends on the modifiers.
    #[inline]
    pub const fn dwords(self, wave: WaveSize) -> u8 {
        match self {
            Self::Mask => wave.mask_dwords(),
            Self::None | Self::Varies => 0,
            Self::B16 | Self::F16 | Self::PackedB16 | Self::PackedF16 | Self::B32 | Self::F32 => 1,
            Self::B64 | Self::I64 | Self::F64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
        }
    }

    /// Whether its value is computed in 64 bits. A narrower mask is the low half of that.
    #[inline]
    pub const fn is_64_bit(self) -> bool {
        matches!(self, Self::B64 | Self::I64 | Self::F64 | Self::Mask)
    }

    /// Whether it holds floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::PackedF16 | Self::F32 | Self::F64)
    }
}
