//! The values of fields that encoders and decoders share.

use super::modifiers::{DppControl, Flags};
use crate::chip::{Family, Target};

/// Source fields that stand for a further word.
pub(super) const DPP8: u32 = 233;
pub(super) const DPP8_FI: u32 = 234;
pub(super) const SDWA: u32 = 249;
pub(super) const DPP: u32 = 250;
pub(super) const LITERAL: u32 = 255;
/// The `saddr` field of a global or scratch access that has none.
pub(super) const NO_SADDR: u32 = 0x7F;

/// In a short encoding, the bit of a VGPR's number that names its high half instead, from gfx11 on.
pub(super) const HIGH_HALF: u32 = 0x80;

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
pub(super) const GFX11_EXPORT_FLAGS: &FlagBits = &[(Flags::DONE, 11), (Flags::ROW_EN, 13)];
/// A permute has these in place of `op_sel`.
pub(super) const PERMUTE_FLAGS: &FlagBits = &[(Flags::FI, 11), (Flags::BOUND_CTRL, 12)];

/// Where an RDNA family keeps the flags of its memory instructions. Bits from 32 on are in the second word.
pub(super) struct MemoryFlags {
    pub scalar: &'static FlagBits,
    pub buffer: &'static FlagBits,
    pub image: &'static FlagBits,
    pub sample: &'static FlagBits,
    pub flat: &'static FlagBits,
}

macro_rules! bits {
    ($($flag:ident $place:literal)*) => { &[$((Flags::$flag, $place)),*] };
}

const GFX10_IMAGE: &FlagBits = bits!(DLC 7 UNORM 12 GLC 13 R128 15 TFE 16 LWE 17 SLC 25 A16 62 D16 63);
const GFX11_IMAGE: &FlagBits = bits!(UNORM 7 SLC 12 DLC 13 GLC 14 R128 15 A16 16 D16 17 TFE 53 LWE 54);

impl MemoryFlags {
    pub fn of(target: Target) -> &'static Self {
        match target.family {
            Family::Gfx12 => &Self {
                scalar: bits!(SCOPE_SE 21 SCOPE_DEV 22 GLC 23 SLC 24),
                buffer: bits!(TFE 22 SCOPE_SE 50 SCOPE_DEV 51 GLC 52 SLC 53 DLC 54 OFFEN 62 IDXEN 63),
                image: bits!(R128 4 D16 5 A16 6 SCOPE_SE 50 SCOPE_DEV 51 GLC 52 SLC 53 DLC 54 TFE 55),
                sample: bits!(TFE 3 R128 4 D16 5 A16 6 UNORM 13 LWE 40 SCOPE_SE 50 SCOPE_DEV 51 GLC 52 SLC 53 DLC 54),
                flat: bits!(SCOPE_SE 50 SCOPE_DEV 51 GLC 52 SLC 53 DLC 54),
            },
            Family::Gfx11 => &Self {
                scalar: bits!(DLC 13 GLC 14),
                buffer: bits!(SLC 12 DLC 13 GLC 14 TFE 53 OFFEN 54 IDXEN 55),
                image: GFX11_IMAGE,
                sample: GFX11_IMAGE,
                flat: bits!(DLC 13 GLC 14 SLC 15),
            },
            _ => &Self {
                scalar: bits!(DLC 14 GLC 16),
                buffer: bits!(OFFEN 12 IDXEN 13 GLC 14 DLC 15 LDS 16 SLC 54 TFE 55),
                image: GFX10_IMAGE,
                sample: GFX10_IMAGE,
                flat: bits!(DLC 12 GLC 16 SLC 17),
            },
        }
    }
}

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
            Self::RowShare(lane) => 0x150 | u32::from(lane),
            Self::RowXmask(mask) => 0x160 | u32::from(mask),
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
            Self::RowShare(count),
            Self::RowXmask(count),
        ];
        shifts.chain(others).find(|control| control.bits() == bits)
    }
}
