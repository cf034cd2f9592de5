//! The layouts that the gfx6 and gfx8 families share, and RDNA in part. Where they differ in a prefix or in the place of the opcode, the
//! family passes those bits as `head`.

use crate::isa::family::FamilyRules;
use crate::isa::fields::{BUFFER_FLAGS, FLAT_FLAGS, FlagBits, IMAGE_FLAGS, LITERAL, VOP2_IN_VOP3};
use crate::isa::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Traits};

// The leading bits of each format.
const SOP2: u32 = 0x8000_0000;
const SOPK: u32 = 0xB000_0000;
const SOP1: u32 = 0xBE80_0000;
const SOPC: u32 = 0xBF00_0000;
const SOPP: u32 = 0xBF80_0000;
const VOP1: u32 = 0x7E00_0000;
const VOPC: u32 = 0x7C00_0000;
const VOP3: u32 = 0xD000_0000;
const DS: u32 = 0xD800_0000;
const FLAT: u32 = 0xDC00_0000;
const MUBUF: u32 = 0xE000_0000;
const MTBUF: u32 = 0xE800_0000;
const MIMG: u32 = 0xF000_0000;

/// An instruction, and the family that numbers its registers.
#[derive(Clone, Copy)]
pub(super) struct Encoder<'a> {
    pub inst: &'a Inst,
    pub family: &'static FamilyRules,
}

impl Encoder<'_> {
    /// The nine-bit source field.
    #[inline]
    pub fn source(self, operand: Operand) -> u32 {
        match operand {
            Operand::Reg(reg) => self.family.field(reg),
            Operand::Off => 0,
            Operand::Inline(inline) => inline.0.into(),
            Operand::Literal(_) | Operand::ConstantData(_) => LITERAL,
            Operand::NULL => self.family.null,
            Operand::Special(special) => special as u32,
        }
    }

    /// An eight-bit field, which names only scalar sources or only VGPRs.
    #[inline]
    pub fn byte(self, operand: Operand) -> u32 {
        self.source(operand) & 0xFF
    }

    /// The eight-bit field of operand `index`.
    #[inline]
    pub fn operand(self, index: usize) -> u32 {
        self.byte(self.inst.operands[index])
    }

    /// The eight-bit field of the first result.
    #[inline]
    pub fn result(self) -> u32 {
        self.byte(self.inst.results[0])
    }

    #[inline]
    pub fn bit(self, flag: Flags, place: u32) -> u32 {
        u32::from(self.inst.modifiers.has(flag)) << place
    }

    #[inline]
    pub fn bits(self, flags: &FlagBits) -> u32 {
        flags.iter().fold(0, |bits, &(flag, place)| bits | self.bit(flag, place))
    }

    /// The low `width` bits of the immediate.
    #[inline]
    pub fn immediate(self, width: u32) -> u32 {
        self.inst.modifiers.immediate as u32 & ((1 << width) - 1)
    }

    /// Operand `index`, unless it is tied: that has no field of its own.
    #[inline]
    pub fn untied(self, index: usize) -> Operand {
        let opcode = self.inst.opcode;
        let count = opcode.operands().len() - usize::from(opcode.has(Traits::TIED));
        if index < count { self.inst.operands[index] } else { Operand::Off }
    }

    /// Appends a one-word instruction, and its literal if it has one.
    #[inline]
    pub fn push_short(self, word: u32, out: &mut Vec<u32>) {
        out.push(word);
        if let Some(literal) = self.inst.literal() {
            out.push(literal);
        }
    }

    #[inline(always)]
    pub fn scalar_alu(self, format: Format, op: u32) -> u32 {
        let (result, a, b) = (self.result(), self.operand(0), self.operand(1));
        match format {
            Format::Sop2 => SOP2 | op << 23 | result << 16 | b << 8 | a,
            // Its one register field is a source, a result or both.
            Format::Sopk => {
                SOPK | op << 23
                    | if self.inst.operands[0].reg().is_some() { a } else { result } << 16
                    | self.immediate(16)
            }
            Format::Sop1 => SOP1 | result << 16 | op << 8 | a,
            // `s_set_gpr_idx_on` has its mode in place of a second source.
            Format::Sopc => SOPC | op << 16 | (b | self.immediate(16)) << 8 | a,
            _ => {
                debug_assert_eq!(format, Format::Sopp);
                SOPP | op << 16 | self.immediate(16)
            }
        }
    }

    /// VOP1, VOP2 or VOPC, without the field of the first source.
    #[inline(always)]
    pub fn short_alu(self, format: Format, op: u32) -> u32 {
        match format {
            Format::Vop1 => VOP1 | self.result() << 17 | op << 9,
            Format::Vopc => VOPC | op << 17 | self.operand(1) << 9,
            // The K of `v_madmk` is operand 1, and leaves the field to the addend.
            _ => {
                op << 25
                    | self.result() << 17
                    | self.operand(if self.inst.operands[1].is_literal() { 2 } else { 1 }) << 9
            }
        }
    }

    /// The VOP3 number of an opcode that has the number `op` in `format`.
    #[inline]
    pub fn long_number(self, format: Format, op: u32) -> u32 {
        match format {
            Format::Vop1 => op + u32::from(self.family.vop1_in_vop3),
            Format::Vop2 => op + u32::from(VOP2_IN_VOP3),
            _ => op,
        }
    }

    /// The sources and their negation, in the second word of VOP3 and VOP3P.
    #[inline]
    pub fn three_sources(self) -> u32 {
        u32::from(self.inst.modifiers.neg) << 29
            | self.source(self.untied(2)) << 18
            | self.source(self.untied(1)) << 9
            | self.source(self.inst.operands[0])
    }

    #[inline(always)]
    pub fn long_alu(self, head: u32) -> [u32; 2] {
        let inst = self.inst;
        // A carry out takes the place of abs and `op_sel`.
        let middle = match inst.opcode.results() {
            [_, Class::Mask] => self.byte(inst.results[1]),
            _ => u32::from(inst.op_sel().0 << 3 | inst.modifiers.abs),
        };
        [VOP3 | head | middle << 8 | self.result(), (inst.modifiers.omod as u32) << 27 | self.three_sources()]
    }

    pub fn interpolation(self, head: u32, op: u32) -> u32 {
        let attribute = match self.inst.modifiers.detail {
            Detail::Attribute { attribute, channel } => u32::from(attribute) << 2 | u32::from(channel),
            _ => 0,
        };
        let source = if self.inst.opcode == Opcode::v_interp_mov_f32 { self.immediate(8) } else { self.operand(0) };
        head | self.result() << 18 | op << 16 | attribute << 8 | source
    }

    pub fn lds(self, head: u32) -> [u32; 2] {
        let offsets = match self.inst.modifiers.detail {
            Detail::OffsetPair(first, second) => u32::from(second) << 8 | u32::from(first),
            _ => self.immediate(16),
        };
        let data = self.byte(self.untied(2)) << 16 | self.byte(self.untied(1)) << 8;
        [DS | head | offsets, self.result() << 24 | data | self.operand(0)]
    }

    /// The descriptor, data and address fields, which buffers and images share. A descriptor's SGPRs count in fours.
    pub fn resource_registers(self) -> u32 {
        self.operand(0) >> 2 << 16 | self.byte(self.inst.data()) << 8 | self.operand(1)
    }

    /// `tail` is the family's part of the second word.
    fn buffer(self, head: u32, tail: u32) -> [u32; 2] {
        let second = self.operand(2) << 24 | self.bit(Flags::TFE, 23) | tail | self.resource_registers();
        [head | self.bits(BUFFER_FLAGS) | self.immediate(12), second]
    }

    pub fn untyped_buffer(self, op: u32, head: u32, tail: u32) -> [u32; 2] {
        self.buffer(MUBUF | op << 18 | self.bit(Flags::LDS, 16) | head, tail)
    }

    pub fn typed_buffer(self, head: u32) -> [u32; 2] {
        let format = match self.inst.modifiers.detail {
            Detail::Format { data, number } => u32::from(number) << 4 | u32::from(data),
            _ => 0,
        };
        self.buffer(MTBUF | format << 19 | head, self.bit(Flags::SLC, 22))
    }

    pub fn image(self, op: u32) -> [u32; 2] {
        let first = MIMG | op << 18 | self.bits(IMAGE_FLAGS) | u32::from(self.inst.modifiers.dmask()) << 8;
        [first, self.bit(Flags::D16, 31) | self.operand(2) >> 2 << 21 | self.resource_registers()]
    }

    /// `tail` is the family's part of the second word.
    pub fn flat(self, op: u32, head: u32, tail: u32) -> [u32; 2] {
        let second = self.result() << 24 | tail | self.byte(self.untied(2)) << 8 | self.operand(0);
        [FLAT | op << 18 | self.bits(FLAT_FLAGS) | head, second]
    }

    pub fn export(self, head: u32, flags: &FlagBits) -> [u32; 2] {
        let destination = match self.inst.modifiers.detail {
            Detail::Export { target, enable } => u32::from(target.0) << 4 | u32::from(enable),
            _ => 0,
        };
        let channels = [0, 1, 2, 3].map(|index| self.operand(index) as u8);
        [head | self.bits(flags) | destination, u32::from_le_bytes(channels)]
    }
}
