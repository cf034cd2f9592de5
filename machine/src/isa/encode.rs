//! Turns instructions into words.

use super::opcode::VOP2_IN_VOP3;
use super::{Class, Detail, Dpp, DppControl, Flags, Format, Inst, Opcode, Operand, Reg, Sdwa, Traits};
use crate::chip::{Capabilities, Target};

/// Source fields that stand for a further word.
pub(super) const SDWA: u32 = 249;
pub(super) const DPP: u32 = 250;
pub(super) const LITERAL: u32 = 255;
/// The `saddr` field of a global or scratch access that has none.
pub(super) const NO_SADDR: u32 = 0x7F;

/// Where the VOP1 opcodes start among the VOP3 numbers.
pub(super) fn vop1_in_vop3(target: Target) -> u16 {
    if target.generation.has_gfx8_encoding() { 0x140 } else { 0x180 }
}

/// The nine-bit source field.
#[inline]
fn source(operand: Operand) -> u32 {
    match operand {
        Operand::Reg(reg) => reg.index().into(),
        Operand::Off => 0,
        Operand::Inline(inline) => inline.0.into(),
        Operand::Literal(_) | Operand::ConstantData(_) => LITERAL,
        Operand::Special(special) => special as u32,
    }
}

/// An eight-bit field, which names only scalar sources or only VGPRs.
#[inline]
fn byte(operand: Operand) -> u32 {
    source(operand) & 0xFF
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
        }
    }
}

impl Inst {
    /// How many words its encoding takes.
    #[inline]
    pub fn words(&self, target: Target) -> usize {
        1 + usize::from(match self.format(target) {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp | Format::Vintrp => {
                self.literal().is_some()
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc => {
                self.literal().is_some() || matches!(self.modifiers.detail, Detail::Dpp(_) | Detail::Sdwa(_))
            }
            Format::Smem => {
                target.generation.has_gfx8_encoding() || self.modifiers.immediate as u32 > target.limits.max_smem_offset
            }
            _ => true,
        })
    }

    /// Appends its encoding. That is only meaningful if it passes [`Inst::validate`].
    #[inline]
    pub fn encode(&self, target: Target, out: &mut Vec<u32>) {
        let (first, second) = self.encoding(target);
        out.push(first);
        if let Some(second) = second {
            out.push(second);
        }
    }

    #[inline]
    fn literal(&self) -> Option<u32> {
        match self.operands {
            [Operand::Literal(word) | Operand::ConstantData(word), ..]
            | [_, Operand::Literal(word) | Operand::ConstantData(word), ..]
            | [_, _, Operand::Literal(word) | Operand::ConstantData(word), _] => Some(word.get()),
            _ => None,
        }
    }

    #[inline]
    fn bit(&self, flag: Flags, place: u32) -> u32 {
        u32::from(self.modifiers.has(flag)) << place
    }

    /// Operand `index`, unless it is tied: that has no field of its own.
    #[inline]
    fn untied(&self, index: usize) -> Operand {
        let count = self.opcode.operands().len() - usize::from(self.opcode.has(Traits::TIED));
        if index < count { self.operands[index] } else { Operand::Off }
    }

    /// The one field of a buffer or image access that is both its data and its result.
    pub(super) fn data(&self) -> Operand {
        if self.opcode.has(Traits::LOAD) { self.results[0] } else { self.operands[3] }
    }

    #[inline]
    fn encoding(&self, target: Target) -> (u32, Option<u32>) {
        let (format, number) = self.opcode.encoding(target.generation);
        let op = u32::from(number);
        let [a, b, ..] = self.operands;
        let result = byte(self.results[0]);
        let simm16 = self.modifiers.immediate as u32 & 0xFFFF;
        let first = match format {
            Format::Sop2 => 0x8000_0000 | op << 23 | result << 16 | byte(b) << 8 | byte(a),
            Format::Sopk => 0xB000_0000 | op << 23 | if a.reg().is_some() { byte(a) } else { result } << 16 | simm16,
            Format::Sop1 => 0xBE80_0000 | result << 16 | op << 8 | byte(a),
            Format::Sopc => 0xBF00_0000 | op << 16 | (byte(b) | simm16) << 8 | byte(a),
            Format::Sopp => 0xBF80_0000 | op << 16 | simm16,
            Format::Smem => return self.scalar_memory(op, target),
            Format::Vop1 | Format::Vop2 | Format::Vopc if !self.modifiers.has(Flags::VOP3) => {
                return self.short_alu(format, op, target);
            }
            Format::Vop1 => return self.long_alu(number.wrapping_add(vop1_in_vop3(target)).into(), target),
            Format::Vop2 => return self.long_alu(number.wrapping_add(VOP2_IN_VOP3).into(), target),
            Format::Vopc | Format::Vop3 => return self.long_alu(op, target),
            Format::Vop3p => return self.packed_alu(op),
            Format::Vintrp => self.interpolation(op, target),
            Format::Ds => return self.lds(op, target),
            Format::Mubuf | Format::Mtbuf => return self.buffer(op, target),
            Format::Mimg => return self.image(op),
            Format::Flat | Format::Global | Format::Scratch => return self.flat(format, op),
            Format::Exp => return self.export(target),
        };
        (first, self.literal())
    }

    fn scalar_memory(&self, op: u32, target: Target) -> (u32, Option<u32>) {
        let (result, base, soffset) = (byte(self.results[0]), byte(self.operands[0]) >> 1, self.operands[1]);
        let offset = self.modifiers.immediate as u32;
        let is_immediate = u32::from(self.opcode.has(Traits::LOAD));
        if !target.generation.has_gfx8_encoding() {
            let first = 0xC000_0000 | op << 22 | result << 15 | base << 9;
            return match soffset {
                Operand::Off if offset > target.limits.max_smem_offset => (first | LITERAL, Some(offset >> 2)),
                Operand::Off => (first | is_immediate << 8 | offset >> 2, None),
                _ => (first | byte(soffset), None),
            };
        }
        let first = 0xC000_0000 | op << 18 | self.bit(Flags::GLC, 16) | result << 6 | base;
        match (soffset, offset & 0x1F_FFFF) {
            (Operand::Off, offset) => (first | is_immediate << 17, Some(offset)),
            (_, 0) if !self.modifiers.has(Flags::ZERO_OFFSET) => (first, Some(byte(soffset))),
            (_, offset) => (first | 1 << 17 | 1 << 14, Some(byte(soffset) << 25 | offset)),
        }
    }

    #[inline]
    fn short_alu(&self, format: Format, op: u32, target: Target) -> (u32, Option<u32>) {
        let [a, b, c, _] = self.operands;
        let result = byte(self.results[0]);
        let first = match format {
            Format::Vop1 => 0x7E00_0000 | result << 17 | op << 9,
            Format::Vopc => 0x7C00_0000 | op << 17 | byte(b) << 9,
            _ => op << 25 | result << 17 | byte(if b.is_literal() { c } else { b }) << 9,
        };
        match self.modifiers.detail {
            Detail::Dpp(dpp) => (first | DPP, Some(self.dpp(dpp))),
            Detail::Sdwa(sdwa) => (first | SDWA, Some(self.sdwa(sdwa, format, target))),
            _ => (first | source(a), self.literal()),
        }
    }

    /// Neg and abs of one source, as DPP and SDWA hold them.
    fn sign_bits(&self, index: usize) -> u32 {
        u32::from(self.modifiers.neg >> index & 1 | (self.modifiers.abs >> index & 1) << 1)
    }

    fn dpp(&self, dpp: Dpp) -> u32 {
        let masks = u32::from(dpp.row_mask) << 28 | u32::from(dpp.bank_mask) << 24;
        let signs = self.sign_bits(1) << 22 | self.sign_bits(0) << 20;
        masks | signs | self.bit(Flags::BOUND_CTRL, 19) | dpp.control.bits() << 8 | byte(self.operands[0])
    }

    fn sdwa(&self, sdwa: Sdwa, format: Format, target: Target) -> u32 {
        let part = |index: usize, sext| {
            let is_scalar = u32::from(!self.operands[index].is_vgpr());
            is_scalar << 7 | self.sign_bits(index) << 4 | self.bit(sext, 3) | sdwa.sources[index] as u32
        };
        let second = if format == Format::Vop1 { 0 } else { part(1, Flags::SEXT1) };
        let clamp = self.bit(Flags::CLAMP, 5);
        let result = match format {
            Format::Vopc if target.has(Capabilities::SDWA_SCALAR) && self.results[0] != Reg::VCC.into() => {
                0x80 | byte(self.results[0])
            }
            Format::Vopc => clamp,
            _ => (self.modifiers.omod as u32) << 6 | clamp | (sdwa.unused as u32) << 3 | sdwa.result as u32,
        };
        second << 24 | part(0, Flags::SEXT0) << 16 | result << 8 | byte(self.operands[0])
    }

    #[inline]
    fn three_sources(&self) -> u32 {
        u32::from(self.modifiers.neg) << 29
            | source(self.untied(2)) << 18
            | source(self.untied(1)) << 9
            | source(self.operands[0])
    }

    fn long_alu(&self, op: u32, target: Target) -> (u32, Option<u32>) {
        let head = if target.generation.has_gfx8_encoding() {
            op << 16 | self.bit(Flags::CLAMP, 15)
        } else {
            op << 17 | self.bit(Flags::CLAMP, 11)
        };
        let middle = match self.opcode.results() {
            [_, Class::Mask] => byte(self.results[1]),
            _ => u32::from(self.op_sel().0 << 3 | self.modifiers.abs),
        };
        (
            0xD000_0000 | head | middle << 8 | byte(self.results[0]),
            Some((self.modifiers.omod as u32) << 27 | self.three_sources()),
        )
    }

    fn packed_alu(&self, op: u32) -> (u32, Option<u32>) {
        let (low, high) = self.op_sel();
        // An assembler sets the bit of a third source that is not there.
        let high = u32::from(high | u8::from(self.opcode.operands().len() < 3) << 2);
        let selects = high >> 2 << 14 | u32::from(low) << 11 | u32::from(self.modifiers.abs) << 8;
        let first = 0xD380_0000 | op << 16 | self.bit(Flags::CLAMP, 15) | selects | byte(self.results[0]);
        (first, Some((high & 3) << 27 | self.three_sources()))
    }

    fn interpolation(&self, op: u32, target: Target) -> u32 {
        let prefix = if target.generation.has_gfx8_encoding() { 0xD400_0000 } else { 0xC800_0000 };
        let place = match self.modifiers.detail {
            Detail::Attribute { attribute, channel } => u32::from(attribute) << 2 | u32::from(channel),
            _ => 0,
        };
        let source = if self.opcode == Opcode::v_interp_mov_f32 {
            self.modifiers.immediate as u32
        } else {
            byte(self.operands[0])
        };
        prefix | byte(self.results[0]) << 18 | op << 16 | place << 8 | source
    }

    fn lds(&self, op: u32, target: Target) -> (u32, Option<u32>) {
        let offsets = match self.modifiers.detail {
            Detail::OffsetPair(first, second) => u32::from(second) << 8 | u32::from(first),
            _ => self.modifiers.immediate as u32 & 0xFFFF,
        };
        let head = (op << 1 | self.bit(Flags::GDS, 0)) << if target.generation.has_gfx8_encoding() { 16 } else { 17 };
        let registers = byte(self.results[0]) << 24
            | byte(self.untied(2)) << 16
            | byte(self.untied(1)) << 8
            | byte(self.operands[0]);
        (0xD800_0000 | head | offsets, Some(registers))
    }

    /// The descriptor, data and address fields, which buffers and images share.
    fn resource_registers(&self) -> u32 {
        byte(self.operands[0]) >> 2 << 16 | byte(self.data()) << 8 | byte(self.operands[1])
    }

    fn buffer(&self, op: u32, target: Target) -> (u32, Option<u32>) {
        let is_new = target.generation.has_gfx8_encoding();
        let (head, slc) = match self.modifiers.detail {
            Detail::Format { data, number } => {
                let format = u32::from(number) << 23 | u32::from(data) << 19;
                (0xE800_0000 | format | op << if is_new { 15 } else { 16 }, self.bit(Flags::SLC, 22))
            }
            _ if is_new => (0xE000_0000 | op << 18 | self.bit(Flags::SLC, 17) | self.bit(Flags::LDS, 16), 0),
            _ => (0xE000_0000 | op << 18 | self.bit(Flags::LDS, 16), self.bit(Flags::SLC, 22)),
        };
        let modes = self.bit(Flags::ADDR64, 15)
            | self.bit(Flags::GLC, 14)
            | self.bit(Flags::IDXEN, 13)
            | self.bit(Flags::OFFEN, 12);
        let second = byte(self.operands[2]) << 24 | self.bit(Flags::TFE, 23) | slc | self.resource_registers();
        (head | modes | self.modifiers.immediate as u32 & 0xFFF, Some(second))
    }

    fn image(&self, op: u32) -> (u32, Option<u32>) {
        let flags = IMAGE_FLAGS.iter().fold(0, |bits, &(flag, place)| bits | self.bit(flag, place));
        let second = self.bit(Flags::D16, 31) | byte(self.operands[2]) >> 2 << 21 | self.resource_registers();
        (0xF000_0000 | op << 18 | flags | u32::from(self.modifiers.dmask()) << 8, Some(second))
    }

    fn flat(&self, format: Format, op: u32) -> (u32, Option<u32>) {
        let saddr = if self.operands[1] == Operand::Off { NO_SADDR } else { byte(self.operands[1]) };
        let (segment, saddr) = match format {
            Format::Scratch => (1, saddr),
            Format::Global => (2, saddr),
            _ => (0, 0),
        };
        let first = 0xDC00_0000 | op << 18 | self.bit(Flags::SLC, 17) | self.bit(Flags::GLC, 16) | segment << 14;
        let second = byte(self.results[0]) << 24 | saddr << 16 | byte(self.untied(2)) << 8 | byte(self.operands[0]);
        (first | self.modifiers.immediate as u32 & 0x1FFF, Some(second))
    }

    fn export(&self, target: Target) -> (u32, Option<u32>) {
        let prefix = if target.generation.has_gfx8_encoding() { 0xC400_0000 } else { 0xF800_0000 };
        let place = match self.modifiers.detail {
            Detail::Export { target, enable } => u32::from(target.0) << 4 | u32::from(enable),
            _ => 0,
        };
        let flags = self.bit(Flags::VM, 12) | self.bit(Flags::DONE, 11) | self.bit(Flags::COMPR, 10);
        (prefix | flags | place, Some(u32::from_le_bytes(self.operands.map(|operand| byte(operand) as u8))))
    }
}

/// The flags in an image instruction's first word.
pub(super) const IMAGE_FLAGS: [(Flags, u32); 7] = [
    (Flags::UNORM, 12),
    (Flags::GLC, 13),
    (Flags::DA, 14),
    (Flags::R128, 15),
    (Flags::TFE, 16),
    (Flags::LWE, 17),
    (Flags::SLC, 25),
];
