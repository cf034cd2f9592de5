//! The values of fields that encoders and decoders share.

use super::modifiers::{DppControl, Flags};

/// Source fields that stand for a further word.
pub(super) const SDWA: u32 = 249;
pub(super) const DPP: u32 = 250;
pub(super) const LITERAL: u32 = 255;
/// The `saddr` field of a global or scratch access that has none.
pub(super) const NO_SADDR: u32 = 0x7F;

/// Where the VOP2 opcodes lie among the VOP3 numbers. The compares lie below them.
pub(super) const VOP2_IN_VOP3: u16 = 0x100;
pub(super) const VOP2_IN_VOP3_END: u16 = 0x140;
/// How many VOP3 numbers are kept for the VOP1 opcodes.
pub(super) const VOP1_NUMBERS: u16 = 0x80;

/// Flags, each with its bit in some word.
pub(super) type FlagBits = [(Flags, u32)];

/// The flags in the first word of a buffer, an image and a flat access, and of an export.
pub(super) const BUFFER_FLAGS: &FlagBits = &[(Flags::OFFEN, 12), (Flags::IDXEN, 13), (Flags::GLC, 14)];
pub(super) const IMAGE_FLAGS: &FlagBits = &[
    (Flags::UNORM, 12),
    (Flags::GLC, 13),
    (Flags::DA, 14),
    (Flags::R128, 15),
    (Flags::TFE, 16),
    (Flags::LWE, 17),
    (Flags::SLC, 25),
];
pub(super) const FLAT_FLAGS: &FlagBits = &[(Flags::GLC, 16), (Flags::SLC, 17)];
pub(super) const EXPORT_FLAGS: &FlagBits = &[(Flags::COMPR, 10), (Flags::DONE, 11), (Flags::VM, 12)];

impl DppControl {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::QuadPerm(lanes) => lanes.into(),
            Self::RowShl(count) => 0x100 | u32::from(count),
            Self::RowShr(count) => 0x110 | u32::from(count),
            Self::RowRor(count) => 0x120 | u32::from(count),
            Self::WaveShl => 0x130,
            Self::WaveRol => 0x134,
            Self::WaveShr => 0x138,
            Self::WaveRor => 0x13C,
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::RowBcast15 => 0x142,
            Self::RowBcast31 => 0x143,
        }
    }

    pub(super) fn from_bits(bits: u32) -> Option<Self> {
        let (low, count) = (bits as u8, bits as u8 & 15);
        let shifts = [Self::RowShl(count), Self::RowShr(count), Self::RowRor(count)].into_iter().filter(|_| count != 0);
        let others = [
            Self::QuadPerm(low),
            Self::WaveShl,
            Self::WaveRol,
            Self::WaveShr,
            Self::WaveRor,
            Self::RowMirror,
            Self::RowHalfMirror,
            Self::RowBcast15,
            Self::RowBcast31,
        ];
        shifts.chain(others).find(|control| control.bits() == bits)
    }
}
