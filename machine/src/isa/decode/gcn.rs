//! Reads the layouts that the gfx6 and gfx8 families share, and RDNA in part. Each function gives `None` for a reserved value.

use super::decoder::{Decoder, bits, signed_bits, vgpr};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{BUFFER_FLAGS, FLAT_FLAGS, FlagBits, IMAGE_FLAGS, LITERAL};
use crate::isa::{Detail, ExportTarget, Flags, Format, Modifiers, Omod, Opcode, Reg, Traits};

/// The format and opcode number of a word that is scalar or short vector arithmetic: any below `0xC000_0000`.
pub(super) fn identify_alu(word: u32) -> Option<(Format, u32)> {
    // By the nine leading bits. Each longer prefix takes the highest opcodes of a shorter one.
    let (format, low, count) = match word >> 23 {
        0x000..0x0F8 => (Format::Vop2, 25, 6),
        0x0F8..0x0FC => (Format::Vopc, 17, 8),
        0x0FC..0x100 => (Format::Vop1, 9, 8),
        0x100..0x160 => (Format::Sop2, 23, 7),
        0x160..0x17D => (Format::Sopk, 23, 5),
        0x17D => (Format::Sop1, 8, 8),
        0x17E => (Format::Sopc, 16, 7),
        0x17F => (Format::Sopp, 16, 7),
        _ => return None,
    };
    Some((format, bits(word, low, count)))
}

/// Which of the three formats with a flat prefix `word` has.
pub(super) fn flat_segment(word: u32) -> Option<Format> {
    [Format::Flat, Format::Scratch, Format::Global].get(bits(word, 14, 2) as usize).copied()
}

pub(super) fn omod(word: u32, low: u32) -> Omod {
    [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2][bits(word, low, 2) as usize]
}

impl Decoder<'_> {
    pub fn scalar_alu(&mut self, format: Format) {
        let word = self.word(0);
        self.results[0] = Some(bits(word, 16, 7));
        match format {
            Format::Sopk => {
                self.operands[0] =
                    if self.opcode == Opcode::s_setreg_imm32_b32 { Some(LITERAL) } else { self.results[0] };
                self.modifiers.immediate = signed_bits(word, 16);
            }
            Format::Sopp if self.opcode.has(Traits::IMMEDIATE | Traits::BRANCH) => {
                self.modifiers.immediate = signed_bits(word, 16)
            }
            Format::Sopp => {}
            _ => {
                self.operands[..2].copy_from_slice(&[Some(bits(word, 0, 8)), Some(bits(word, 8, 8))]);
                if self.opcode == Opcode::s_set_gpr_idx_on {
                    self.modifiers.immediate = bits(word, 8, 4) as i32;
                }
            }
        }
    }

    /// The result in an eight-bit field, which names SGPRs for some opcodes.
    fn alu_result(&self, word: u32, low: u32) -> Option<u32> {
        if self.opcode.has_vector_result(0) { vgpr(word, low) } else { Some(bits(word, low, 8)) }
    }

    /// VOP1, VOP2 or VOPC, whose masks are all VCC.
    pub fn short_alu(&mut self, format: Format) {
        let (word, vcc) = (self.word(0), Some(FamilyRules::of(self.target).field(Reg::VCC)));
        let second_source = if self.opcode.has(Traits::LANE_SELECT) { Some(bits(word, 9, 8)) } else { vgpr(word, 9) };
        self.results = [if format == Format::Vopc { vcc } else { self.alu_result(word, 17) }, vcc];
        self.operands[..3].copy_from_slice(&[Some(bits(word, 0, 9)), second_source, vcc]);
        if let Some(index) = self.opcode.constant_operand() {
            self.operands[2] = second_source;
            self.operands[index] = Some(LITERAL);
        }
    }

    /// Whether the opcode has a carry out, which VOP3 holds in place of abs.
    pub fn has_carry(&self) -> bool {
        self.opcode.results().len() == 2
    }

    /// VOP3 or VOP3P, without clamp and the selects.
    pub fn long_alu(&mut self, format: Format) {
        let (word, second) = (self.word(0), self.word(1));
        self.results = [self.alu_result(word, 0), Some(bits(word, 8, 7))];
        self.operands[..3].copy_from_slice(&[0, 9, 18].map(|low| Some(bits(second, low, 9))));
        self.modifiers.neg = bits(second, 29, 3) as u8;
        if !self.has_carry() {
            self.modifiers.abs = bits(word, 8, 3) as u8;
        }
        if format == Format::Vop3 {
            self.modifiers.omod = omod(second, 27);
            self.modifiers.flags.set(Flags::VOP3, self.opcode.format(self.target) != Format::Vop3);
        }
    }

    /// `op_sel` and `op_sel_hi` of VOP3P.
    pub fn packed_op_sel(&mut self) -> (u8, u8) {
        let (word, second) = (self.word(0), self.word(1));
        // The bit of a third source that is not there counts as set.
        let absent = u32::from(self.opcode.operands().len() < 3);
        (bits(word, 11, 3) as u8, ((bits(word, 14, 1) | absent) << 2 | bits(second, 27, 2)) as u8)
    }

    pub fn interpolation(&mut self) -> Option<()> {
        let word = self.word(0);
        (self.results[0], self.operands[0]) = (vgpr(word, 18), vgpr(word, 0));
        self.modifiers = Modifiers::attribute(bits(word, 10, 6) as u8, bits(word, 8, 2) as u8);
        if self.opcode == Opcode::v_interp_mov_f32 {
            self.modifiers.immediate = Some(bits(word, 0, 8) as i32).filter(|&parameter| parameter <= Modifiers::P0)?;
        }
        Some(())
    }

    pub fn lds(&mut self, gds_bit: u32) {
        let (word, second) = (self.word(0), self.word(1));
        self.results[0] = vgpr(second, 24);
        self.operands[..3].copy_from_slice(&[0, 8, 16].map(|low| vgpr(second, low)));
        self.modifiers = match self.opcode.has(Traits::PAIR) {
            true => Modifiers::detail(Detail::OffsetPair(word as u8, (word >> 8) as u8)),
            false => Modifiers::immediate(bits(word, 0, 16) as i32),
        };
        self.flags(word, &[(Flags::GDS, gds_bit)]);
    }

    /// Reads the descriptor, address and data of a buffer or image access, and returns its words.
    pub fn resource(&mut self) -> (u32, u32) {
        let second = self.word(1);
        self.results[0] = vgpr(second, 8);
        // A descriptor's SGPRs count in fours.
        self.operands[..4].copy_from_slice(&[Some(bits(second, 16, 5) << 2), vgpr(second, 0), None, vgpr(second, 8)]);
        (self.word(0), second)
    }

    pub fn buffer(&mut self, format: Format) {
        let (word, second) = self.resource();
        self.operands[2] = Some(second >> 24);
        self.modifiers.immediate = bits(word, 0, 12) as i32;
        self.flags(word, BUFFER_FLAGS);
        self.flags(second, &[(Flags::SLC, 22), (Flags::TFE, 23)]);
        if format == Format::Mtbuf {
            self.modifiers.detail = Detail::Format { data: bits(word, 19, 4) as u8, number: bits(word, 23, 3) as u8 };
        } else {
            self.flags(word, &[(Flags::LDS, 16)]);
        }
    }

    pub fn image(&mut self) {
        let (word, second) = self.resource();
        self.operands[2] = Some(bits(second, 21, 5) << 2);
        self.modifiers = Modifiers::image(bits(word, 8, 4) as u8);
        self.flags(word, IMAGE_FLAGS);
        self.flags(second, &[(Flags::D16, 31)]);
    }

    /// A flat access, without an offset or an SGPR address.
    pub fn flat(&mut self) {
        let (word, second) = (self.word(0), self.word(1));
        self.results[0] = vgpr(second, 24);
        self.operands[..3].copy_from_slice(&[vgpr(second, 0), None, vgpr(second, 8)]);
        self.flags(word, FLAT_FLAGS);
    }

    pub fn export(&mut self, flags: &FlagBits) {
        let (word, second) = (self.word(0), self.word(1));
        self.operands[..4].copy_from_slice(&[0, 8, 16, 24].map(|low| vgpr(second, low)));
        self.modifiers = Modifiers::export(ExportTarget(bits(word, 4, 6) as u8), bits(word, 0, 4) as u8);
        self.flags(word, flags);
    }
}
