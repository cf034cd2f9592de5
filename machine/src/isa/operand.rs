//! The results and sources of instructions: registers, constants and special values.

use super::{Class, Reg};
use crate::chip::{Capabilities, Generation, Target};

/// 32 bits without alignment, which keeps an [`Operand`] at five bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed)]
pub struct Word(u32);

impl Word {
    /// The bits.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }
}

/// A constant that fits a source field. It takes the operand's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inline(pub(super) u8);

/// The inline floats as f16, f32 and f64: ±0.5, ±1, ±2, ±4 and 1/(2π).
const FLOATS: [(u16, u32, u64); 9] = [
    (0x3800, 0x3F00_0000, 0x3FE0 << 48),
    (0xB800, 0xBF00_0000, 0xBFE0 << 48),
    (0x3C00, 0x3F80_0000, 0x3FF0 << 48),
    (0xBC00, 0xBF80_0000, 0xBFF0 << 48),
    (0x4000, 0x4000_0000, 0x4000 << 48),
    (0xC000, 0xC000_0000, 0xC000 << 48),
    (0x4400, 0x4080_0000, 0x4010 << 48),
    (0xC400, 0xC080_0000, 0xC010 << 48),
    (0x3118, 0x3E22_F983, 0x3FC4_5F30_6DC9_C882),
];

impl Inline {
    /// The source field of 0. Up to 64 follow it, and then -1 to -16.
    pub(super) const ZERO: u8 = 128;
    const MAX_INT: u8 = 192;
    pub(super) const MIN_INT: u8 = 208;
    pub(super) const FIRST_FLOAT: u8 = 240;
    pub(super) const INV_2PI: Self = Self(248);

    /// The integer `value`, if it is within -16 to 64.
    pub const fn int(value: i64) -> Option<Self> {
        match value {
            0..=64 => Some(Self(Self::ZERO + value as u8)),
            -16..0 => Some(Self((Self::MAX_INT as i64 - value) as u8)),
            _ => None,
        }
    }

    /// The constant that gives `bits` in an operand of `class`. Bits beyond the class's width are ignored.
    #[inline]
    pub fn new(bits: u64, class: Class, target: Target) -> Option<Self> {
        // 1/(2π) comes last.
        let floats = &FLOATS[..FLOATS.len() - usize::from(!target.has(Capabilities::INV_2PI))];
        let float = |index: Option<usize>| index.map(|index| Self(Self::FIRST_FLOAT + index as u8));
        match class {
            Class::B16 => Self::int((bits as i16).into()),
            Class::F16 => {
                Self::int((bits as i16).into()).or_else(|| float(floats.iter().position(|f| f.0 == bits as u16)))
            }
            Class::PackedB16 => Self::int((bits as i32).into()),
            Class::PackedF16 => Self::int((bits as i32).into())
                .or_else(|| float(floats.iter().position(|f| u32::from(f.0) == bits as u32))),
            _ if class.dwords(target.wave()) == 2 => {
                Self::int(bits as i64).or_else(|| float(floats.iter().position(|f| f.2 == bits)))
            }
            _ => Self::int((bits as i32).into()).or_else(|| float(floats.iter().position(|f| f.1 == bits as u32))),
        }
    }

    /// The value, if it is one of the integers.
    pub fn as_int(self) -> Option<i32> {
        match self.0 {
            code @ Self::ZERO..=Self::MAX_INT => Some(i32::from(code - Self::ZERO)),
            code if code > Self::MAX_INT && code <= Self::MIN_INT => Some(-i32::from(code - Self::MAX_INT)),
            _ => None,
        }
    }

    /// The bits that an operand of `class` receives. A packed operand gets an f16 in its low half only.
    pub fn bits(self, class: Class) -> u64 {
        match (self.as_int(), class) {
            (Some(value), _) if class.is_64_bit() => i64::from(value) as u64,
            (Some(value), Class::B16 | Class::F16) => u64::from(value as u16),
            (Some(value), _) => u64::from(value as u32),
            (None, _) => {
                let (half, single, double) = FLOATS[usize::from(self.0 - Self::FIRST_FLOAT)];
                match class {
                    Class::F16 | Class::PackedF16 => half.into(),
                    _ if class.is_64_bit() => double,
                    _ => single.into(),
                }
            }
        }
    }
}

/// A value that a source field can name but nothing can change. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// 0, on RDNA. As a scalar result it drops what is written. Its field depends on the family.
    Null = 125,
    /// The start of the flat window onto LDS (gfx9).
    SharedBase = 235,
    /// Its end.
    SharedLimit = 236,
    /// The start of the flat window onto scratch (gfx9).
    PrivateBase = 237,
    /// Its end.
    PrivateLimit = 238,
    /// 1 if VCC is zero.
    Vccz = 251,
    /// 1 if EXEC is zero.
    Execz = 252,
    /// SCC.
    Scc = 253,
}

impl Special {
    /// Whether `target` has it.
    pub fn is_on(self, target: Target) -> bool {
        match self {
            Self::Null => target.has(Capabilities::NULL_REGISTER),
            Self::Vccz | Self::Execz => target.generation < Generation::Gfx11,
            Self::Scc => true,
            _ => target.has(Capabilities::APERTURE_REGISTERS),
        }
    }
}

/// A result or a source of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Nothing.
    #[default]
    Off,
    /// Registers.
    Reg(Reg),
    /// A constant within the source field.
    Inline(Inline),
    /// A constant in a word after the instruction. An f64 takes it as its high half.
    Literal(Word),
    /// A literal that layout fills in: the distance from the result of the nearest earlier `s_getpc_b64` in the same
    /// block to this byte of [`Code::constant_data`](crate::code::Code::constant_data). It is never negative.
    ConstantData(Word),
    /// A value that can only be read.
    Special(Special),
}

impl Operand {
    /// Both halves of VCC.
    pub const VCC: Self = Self::Reg(Reg::VCC);
    /// Both halves of EXEC.
    pub const EXEC: Self = Self::Reg(Reg::EXEC);
    /// M0.
    pub const M0: Self = Self::Reg(Reg::M0);
    /// See [`Special::Null`].
    pub const NULL: Self = Self::Special(Special::Null);
    /// The constant 0, of any width.
    pub const ZERO: Self = Self::int(0);

    /// One SGPR.
    pub const fn sgpr(number: u8) -> Self {
        Self::sgprs(number, 1)
    }

    /// One VGPR.
    pub const fn vgpr(number: u8) -> Self {
        Self::vgprs(number, 1)
    }

    /// `dwords` SGPRs from `first` on.
    #[inline]
    pub const fn sgprs(first: u8, dwords: u8) -> Self {
        Self::Reg(Reg::sgprs(first, dwords))
    }

    /// `dwords` VGPRs from `first` on.
    #[inline]
    pub const fn vgprs(first: u8, dwords: u8) -> Self {
        Self::Reg(Reg::vgprs(first, dwords))
    }

    /// An integer: inline if it fits, else a literal.
    pub const fn int(value: i32) -> Self {
        match Inline::int(value as i64) {
            Some(inline) => Self::Inline(inline),
            None => Self::literal(value as u32),
        }
    }

    /// A literal. Prefer [`Operand::constant`]: an assembler would make some literals inline.
    pub const fn literal(bits: u32) -> Self {
        Self::Literal(Word(bits))
    }

    /// See [`Operand::ConstantData`].
    pub const fn constant_data(byte_offset: u32) -> Self {
        Self::ConstantData(Word(byte_offset))
    }

    /// The inline constant, or else the literal, that gives `bits` in an operand of `class`. Only 64-bit values can
    /// have neither.
    #[inline]
    pub fn constant(bits: u64, class: Class, target: Target) -> Option<Self> {
        if let Some(inline) = Inline::new(bits, class, target) {
            return Some(Self::Inline(inline));
        }
        match class {
            Class::B16 | Class::F16 => Some(Self::literal(u32::from(bits as u16))),
            Class::F64 => (bits as u32 == 0 && Inline::int((bits >> 32) as i64).is_none())
                .then_some(Self::literal((bits >> 32) as u32)),
            // Whether the hardware extends the sign depends on the opcode; with bit 31 clear it does not matter.
            _ if class.dwords(target.wave()) == 2 => (bits < 1 << 31).then_some(Self::literal(bits as u32)),
            _ => Some(Self::literal(bits as u32)),
        }
    }

    /// The inline constant or the literal for a 32-bit operand.
    pub fn constant32(bits: u32, target: Target) -> Self {
        Inline::new(bits.into(), Class::B32, target).map_or(Self::literal(bits), Self::Inline)
    }

    /// The bits that an operand of `class` receives, if this is a constant.
    pub fn constant_bits(self, class: Class) -> Option<u64> {
        match (self, class) {
            (Self::Inline(inline), _) => Some(inline.bits(class)),
            (Self::Literal(word), Class::F64) => Some(u64::from(word.get()) << 32),
            (Self::Literal(word), Class::I64) => Some(i64::from(word.get() as i32) as u64),
            (Self::Literal(word), _) => Some(word.get().into()),
            _ => None,
        }
    }

    /// The registers, if it names any.
    #[inline]
    pub const fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// The registers that it names, which are none at index 0 if it is anything else. This needs no branch.
    #[inline]
    pub const fn reg_or_empty(self) -> Reg {
        if let Self::Reg(reg) = self { reg } else { Reg::new(0, 0) }
    }

    /// Whether it names VGPRs.
    #[inline]
    pub const fn is_vgpr(self) -> bool {
        matches!(self, Self::Reg(reg) if reg.is_vector())
    }

    /// Whether it takes a word after the instruction.
    #[inline]
    pub const fn is_literal(self) -> bool {
        matches!(self, Self::Literal(_) | Self::ConstantData(_))
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}
