//! Turns words back into instructions.
//!
//! Any words give an instruction or an error. An instruction's registers all exist, but it may break other rules:
//! see [`Inst::validate`]. Fields that an opcode does not use are ignored.

use super::encode::{DPP, IMAGE_FLAGS, LITERAL, NO_SADDR, SDWA, vop1_in_vop3};
use super::opcode::{ABSENT, VOP2_IN_VOP3};
use super::{
    Class, Detail, Dpp, DppControl, ExportTarget, Flags, Format, Inline, Inst, Modifiers, Omod, Opcode, Operand, Reg,
    Sdwa, Select, Special, Traits, Unused,
};
use crate::chip::{Capabilities, Generation, Target};
use std::sync::OnceLock;

/// Why some words are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The words end too soon.
    #[error("the code ends inside an instruction")]
    Truncated,
    /// The first word has no known format or opcode.
    #[error("{0:#010x} starts no known instruction")]
    Unknown(u32),
    /// A field has a value without a meaning.
    #[error("{} has a field with a reserved value", .0.name())]
    ReservedField(Opcode),
}

/// The instruction at the start of `words`, and how many of them it takes.
///
/// The encoding does not hold the length of an image address; it comes out as [`Opcode::min_image_address`].
pub fn decode(words: &[u32], target: Target) -> Result<(Inst, usize), DecodeError> {
    let &first = words.first().ok_or(DecodeError::Truncated)?;
    let (format, opcode) = identify(first, target).ok_or(DecodeError::Unknown(first))?;
    let mut fields = Fields {
        first,
        second: words.get(1).copied().unwrap_or_default(),
        has_second: false,
        target,
        opcode,
        results: [None; 2],
        operands: [None; 4],
        modifiers: Modifiers::NONE,
    };
    let inst = fields.read(format).and_then(|()| fields.inst());
    let length = 1 + usize::from(fields.has_second);
    if length > words.len() {
        return Err(DecodeError::Truncated);
    }
    Ok((inst.ok_or(DecodeError::ReservedField(opcode))?, length))
}

fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

fn signed_bits(word: u32, count: u32) -> i32 {
    (word << (32 - count)) as i32 >> (32 - count)
}

/// The encoding of an instruction that starts with `word`, and its opcode.
fn identify(word: u32, target: Target) -> Option<(Format, Opcode)> {
    let is_new = target.generation.has_gfx8_encoding();
    let (format, low, count) = match (word >> 26, word >> 23) {
        (_, 0xF8..0xFC) => (Format::Vopc, 17, 8),
        (_, 0xFC..0x100) => (Format::Vop1, 9, 8),
        (..0x20, _) => (Format::Vop2, 25, 6),
        (_, 0x17D) => (Format::Sop1, 8, 8),
        (_, 0x17E) => (Format::Sopc, 16, 7),
        (_, 0x17F) => (Format::Sopp, 16, 7),
        (0x2C..0x30, _) => (Format::Sopk, 23, 5),
        (..0x30, _) => (Format::Sop2, 23, 7),
        (0x30 | 0x31, _) if !is_new => (Format::Smem, 22, 5),
        (0x30, _) => (Format::Smem, 18, 8),
        (0x31, _) => (Format::Exp, 0, 0),
        (0x3E, _) if !is_new => (Format::Exp, 0, 0),
        (0x32, _) if !is_new => (Format::Vintrp, 16, 2),
        (0x35, _) if is_new => (Format::Vintrp, 16, 2),
        (_, 0x1A7) if is_new => (Format::Vop3p, 16, 7),
        (0x34, _) if is_new => (Format::Vop3, 16, 10),
        (0x34, _) => (Format::Vop3, 17, 9),
        (0x36, _) => (Format::Ds, if is_new { 17 } else { 18 }, 8),
        (0x37, _) => (*[Format::Flat, Format::Scratch, Format::Global].get(bits(word, 14, 2) as usize)?, 18, 7),
        (0x38, _) => (Format::Mubuf, 18, 7),
        (0x3A, _) if is_new => (Format::Mtbuf, 15, 4),
        (0x3A, _) => (Format::Mtbuf, 16, 3),
        (0x3C, _) => (Format::Mimg, 18, 7),
        _ => return None,
    };
    let number = bits(word, low, count) as u16;
    let vop1 = vop1_in_vop3(target);
    let (own_format, number) = match (format, number) {
        (Format::Vop3, ..VOP2_IN_VOP3) => (Format::Vopc, number),
        (Format::Vop3, ..0x140) => (Format::Vop2, number - VOP2_IN_VOP3),
        (Format::Vop3, _) if (vop1..vop1 + 0x80).contains(&number) => (Format::Vop1, number - vop1),
        _ => (format, number),
    };
    let key = (own_format as u8, number);
    let index = opcodes_by_number(target.generation);
    let candidates = index[index.partition_point(|entry| entry.0 < key)..].iter().take_while(|entry| entry.0 == key);
    let opcode = candidates.map(|entry| entry.1).find(|opcode| opcode.is_on(target))?;
    (format == own_format || !opcode.has(Traits::ONE_FORM)).then_some((format, opcode))
}

/// An opcode under its format and number.
type Entry = ((u8, u16), Opcode);

fn opcodes_by_number(generation: Generation) -> &'static [Entry] {
    static SORTED: [OnceLock<Vec<Entry>>; 4] = [const { OnceLock::new() }; 4];
    SORTED[generation as usize].get_or_init(|| {
        let entry = |&opcode: &Opcode| {
            let (format, number) = opcode.encoding(generation);
            (number != ABSENT).then_some(((format as u8, number), opcode))
        };
        let mut entries: Vec<_> = Opcode::ALL.iter().filter_map(entry).collect();
        entries.sort_unstable();
        entries
    })
}

fn vgpr(word: u32, low: u32) -> Option<u32> {
    Some(bits(word, low, 8) + u32::from(Reg::FIRST_VGPR))
}

fn select(word: u32, low: u32) -> Option<Select> {
    use Select::{Byte0, Byte1, Byte2, Byte3, Dword, Word0, Word1};
    [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword].get(bits(word, low, 3) as usize).copied()
}

fn omod(word: u32, low: u32) -> Omod {
    [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2][bits(word, low, 2) as usize]
}

fn dpp_control(bits: u32) -> Option<DppControl> {
    use DppControl as C;
    let (low, count) = (bits as u8, bits as u8 & 15);
    let shifts = [C::RowShl(count), C::RowShr(count), C::RowRor(count)].into_iter().filter(|_| count != 0);
    let others = [
        C::QuadPerm(low),
        C::WaveShl,
        C::WaveRol,
        C::WaveShr,
        C::WaveRor,
        C::RowMirror,
        C::RowHalfMirror,
        C::RowBcast15,
        C::RowBcast31,
    ];
    shifts.chain(others).find(|control| control.bits() == bits)
}

/// An instruction's fields. Results and operands are nine-bit source fields, still without a width.
struct Fields {
    first: u32,
    second: u32,
    has_second: bool,
    target: Target,
    opcode: Opcode,
    results: [Option<u32>; 2],
    operands: [Option<u32>; 4],
    modifiers: Modifiers,
}

impl Fields {
    fn second(&mut self) -> u32 {
        self.has_second = true;
        self.second
    }

    fn flags(&mut self, word: u32, places: &[(Flags, u32)]) {
        for &(flag, place) in places {
            self.modifiers.flags.set(flag, word >> place & 1 != 0);
        }
    }

    fn read(&mut self, format: Format) -> Option<()> {
        let word = self.first;
        match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc => {
                self.results[0] = Some(bits(word, 16, 7));
                self.operands[..2].copy_from_slice(&[Some(bits(word, 0, 8)), Some(bits(word, 8, 8))]);
                if self.opcode == Opcode::s_set_gpr_idx_on {
                    self.modifiers.immediate = bits(word, 8, 4) as i32;
                }
            }
            Format::Sopk => {
                self.results[0] = Some(bits(word, 16, 7));
                self.operands[0] =
                    if self.opcode == Opcode::s_setreg_imm32_b32 { Some(LITERAL) } else { self.results[0] };
                self.modifiers.immediate = signed_bits(word, 16);
            }
            Format::Sopp if self.opcode.has(Traits::IMMEDIATE | Traits::BRANCH) => {
                self.modifiers.immediate = signed_bits(word, 16)
            }
            Format::Sopp => {}
            Format::Smem => self.scalar_memory()?,
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.short_alu(format)?,
            Format::Vop3 | Format::Vop3p => self.long_alu(format),
            Format::Vintrp => {
                (self.results[0], self.operands[0]) = (vgpr(word, 18), vgpr(word, 0));
                self.modifiers = Modifiers::attribute(bits(word, 10, 6) as u8, bits(word, 8, 2) as u8);
                if self.opcode == Opcode::v_interp_mov_f32 {
                    self.modifiers.immediate =
                        Some(bits(word, 0, 8) as i32).filter(|&parameter| parameter <= Modifiers::P0)?;
                }
            }
            Format::Ds => self.lds(),
            Format::Mubuf | Format::Mtbuf => self.buffer(format),
            Format::Mimg => {
                let second = self.resource();
                self.operands[2] = Some(bits(second, 21, 5) << 2);
                self.modifiers = Modifiers::image(bits(word, 8, 4) as u8);
                self.flags(word, &IMAGE_FLAGS);
                self.flags(second, &[(Flags::D16, 31)]);
            }
            Format::Flat | Format::Global | Format::Scratch => self.flat(format),
            Format::Exp => {
                let second = self.second();
                self.operands = [0, 8, 16, 24].map(|low| vgpr(second, low));
                self.modifiers = Modifiers::export(ExportTarget(bits(word, 4, 6) as u8), bits(word, 0, 4) as u8);
                self.flags(word, &[(Flags::COMPR, 10), (Flags::DONE, 11), (Flags::VM, 12)]);
            }
        }
        Some(())
    }

    fn scalar_memory(&mut self) -> Option<()> {
        let word = self.first;
        if !self.target.generation.has_gfx8_encoding() {
            (self.results[0], self.operands[0]) = (Some(bits(word, 15, 7)), Some(bits(word, 9, 6) << 1));
            match bits(word, 0, 9) {
                offset @ 0x100.. => self.modifiers.immediate = (offset as i32 & 0xFF) << 2,
                LITERAL if self.target.has(Capabilities::SMEM_LITERAL_OFFSET) => {
                    self.modifiers.immediate = self.second().checked_mul(4)? as i32
                }
                soffset @ ..128 => self.operands[1] = Some(soffset),
                _ => return None,
            }
            return Some(());
        }
        let (second, has_sum) = (self.second(), self.target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET));
        (self.results[0], self.operands[0]) = (Some(bits(word, 6, 7)), Some(bits(word, 0, 6) << 1));
        self.flags(word, &[(Flags::GLC, 16)]);
        if bits(word, 17, 1) == 0 {
            self.operands[1] = Some(bits(second, 0, 7));
        } else {
            self.modifiers.immediate = if has_sum { signed_bits(second, 21) } else { bits(second, 0, 20) as i32 };
        }
        if has_sum && bits(word, 14, 1) != 0 {
            self.operands[1] = Some(second >> 25);
            self.modifiers.flags.set(Flags::ZERO_OFFSET, bits(word, 17, 1) != 0 && self.modifiers.immediate == 0);
        }
        Some(())
    }

    /// The result in an eight-bit field, which names SGPRs for some opcodes.
    fn alu_result(&self, low: u32) -> Option<u32> {
        if self.opcode.has_vector_result(0) { vgpr(self.first, low) } else { Some(bits(self.first, low, 8)) }
    }

    fn short_alu(&mut self, format: Format) -> Option<()> {
        let (word, vcc) = (self.first, Some(Reg::VCC.index().into()));
        let second_source = if self.opcode.has(Traits::LANE_SELECT) { Some(bits(word, 9, 8)) } else { vgpr(word, 9) };
        self.results = [if format == Format::Vopc { vcc } else { self.alu_result(17) }, vcc];
        self.operands = [Some(bits(word, 0, 9)), second_source, vcc, None];
        if let Some(index) = self.opcode.constant_operand() {
            self.operands[2] = second_source;
            self.operands[index] = Some(LITERAL);
        }
        match bits(word, 0, 9) {
            _ if self.opcode == Opcode::v_swap_b32 => self.results[1] = self.operands[0],
            _ if self.opcode.has(Traits::ONE_FORM) => {}
            DPP if self.target.has(Capabilities::DPP) => self.dpp()?,
            SDWA if self.target.has(Capabilities::SDWA) => self.sdwa(format)?,
            _ => {}
        }
        Some(())
    }

    /// Reads neg and abs of each of two sources from two bits at these places.
    fn signs(&mut self, first: u32, second: u32) {
        let pair = |offset| (bits(self.second, first + offset, 1) | bits(self.second, second + offset, 1) << 1) as u8;
        (self.modifiers.neg, self.modifiers.abs) = (pair(0), pair(1));
    }

    fn dpp(&mut self) -> Option<()> {
        let word = self.second();
        let control = dpp_control(bits(word, 8, 9))?;
        self.operands[0] = vgpr(word, 0);
        self.modifiers.detail =
            Detail::Dpp(Dpp { control, row_mask: bits(word, 28, 4) as u8, bank_mask: bits(word, 24, 4) as u8 });
        self.flags(word, &[(Flags::BOUND_CTRL, 19)]);
        self.signs(20, 22);
        Some(())
    }

    fn sdwa(&mut self, format: Format) -> Option<()> {
        let (word, has_scalars) = (self.second(), self.target.has(Capabilities::SDWA_SCALAR));
        let source = |word_with_field, low, place| match has_scalars && bits(word, place, 1) != 0 {
            true => Some(bits(word_with_field, low, 8)),
            false => vgpr(word_with_field, low),
        };
        (self.operands[0], self.operands[1]) = (source(word, 0, 23), source(self.first, 9, 31));
        let second_select = if format == Format::Vop1 { Select::Dword } else { select(word, 24)? };
        let mut sdwa = Sdwa { sources: [select(word, 16)?, second_select], ..Sdwa::default() };
        if format != Format::Vopc {
            sdwa.result = select(word, 8)?;
            sdwa.unused = *[Unused::Pad, Unused::Sext, Unused::Preserve].get(bits(word, 11, 2) as usize)?;
            self.modifiers.omod = omod(word, 14);
            self.flags(word, &[(Flags::CLAMP, 13)]);
        } else if has_scalars && bits(word, 15, 1) != 0 {
            self.results[0] = Some(bits(word, 8, 7));
        }
        self.modifiers.detail = Detail::Sdwa(sdwa);
        self.flags(word, &[(Flags::SEXT0, 19), (Flags::SEXT1, 27)]);
        self.signs(20, 28);
        Some(())
    }

    fn long_alu(&mut self, format: Format) {
        let (word, second) = (self.first, self.second());
        let has_carry = self.opcode.results().len() == 2;
        self.results = [self.alu_result(0), Some(bits(word, 8, 7))];
        self.operands = [Some(bits(second, 0, 9)), Some(bits(second, 9, 9)), Some(bits(second, 18, 9)), None];
        self.modifiers.neg = bits(second, 29, 3) as u8;
        if !has_carry {
            self.modifiers.abs = bits(word, 8, 3) as u8;
        }
        if self.target.generation.has_gfx8_encoding() {
            self.flags(word, &[(Flags::CLAMP, 15)]);
        } else if !has_carry {
            self.flags(word, &[(Flags::CLAMP, 11)]);
        }
        let (low, high) = if format == Format::Vop3p {
            let absent = u32::from(self.opcode.operands().len() < 3);
            (bits(word, 11, 3) as u8, ((bits(word, 14, 1) | absent) << 2 | bits(second, 27, 2)) as u8)
        } else {
            self.modifiers.omod = omod(second, 27);
            self.modifiers.flags.set(Flags::VOP3, self.opcode.format(self.target) != Format::Vop3);
            (if self.opcode.has(Traits::OP_SEL) { bits(word, 11, 4) as u8 } else { 0 }, 0)
        };
        if (low, high) != Inst::new(self.opcode, &[], &[]).op_sel() {
            self.modifiers.detail = Detail::OpSel { low, high };
        }
    }

    fn lds(&mut self) {
        let (word, second) = (self.first, self.second());
        self.results[0] = vgpr(second, 24);
        self.operands = [vgpr(second, 0), vgpr(second, 8), vgpr(second, 16), None];
        self.modifiers = match self.opcode.has(Traits::PAIR) {
            true => Modifiers::detail(Detail::OffsetPair(word as u8, (word >> 8) as u8)),
            false => Modifiers::immediate(bits(word, 0, 16) as i32),
        };
        self.flags(word, &[(Flags::GDS, if self.target.generation.has_gfx8_encoding() { 16 } else { 17 })]);
    }

    /// Reads the descriptor, address and data of a buffer or image access, and returns the second word.
    fn resource(&mut self) -> u32 {
        let second = self.second();
        self.results[0] = vgpr(second, 8);
        self.operands = [Some(bits(second, 16, 5) << 2), vgpr(second, 0), None, vgpr(second, 8)];
        second
    }

    fn buffer(&mut self, format: Format) {
        let (word, second) = (self.first, self.resource());
        self.operands[2] = Some(second >> 24);
        self.modifiers.immediate = bits(word, 0, 12) as i32;
        self.flags(word, &[(Flags::OFFEN, 12), (Flags::IDXEN, 13), (Flags::GLC, 14)]);
        self.flags(second, &[(Flags::SLC, 22), (Flags::TFE, 23)]);
        if self.target.has(Capabilities::ADDR64) {
            self.flags(word, &[(Flags::ADDR64, 15)]);
        }
        if format == Format::Mtbuf {
            self.modifiers.detail = Detail::Format { data: bits(word, 19, 4) as u8, number: bits(word, 23, 3) as u8 };
        } else if self.target.generation.has_gfx8_encoding() {
            self.flags(word, &[(Flags::LDS, 16), (Flags::SLC, 17)]);
        } else {
            self.flags(word, &[(Flags::LDS, 16)]);
        }
    }

    fn flat(&mut self, format: Format) {
        let (word, second) = (self.first, self.second());
        let saddr = Some(bits(second, 16, 7)).filter(|&saddr| saddr != NO_SADDR);
        let address = vgpr(second, 0).filter(|_| format != Format::Scratch || saddr.is_none());
        self.results[0] = vgpr(second, 24);
        self.operands = [address, saddr, vgpr(second, 8), None];
        self.flags(word, &[(Flags::GLC, 16), (Flags::SLC, 17)]);
        if self.target.has(Capabilities::GLOBAL) {
            self.modifiers.immediate =
                if format == Format::Flat { bits(word, 0, 12) as i32 } else { signed_bits(word, 13) };
        }
    }

    /// Gives the fields their widths.
    fn inst(&mut self) -> Option<Inst> {
        let mut inst = Inst::new(self.opcode, &[], &[]).with(self.modifiers);
        for index in 0..inst.results.len() {
            let result = self.operand(self.results[index], inst.result_dwords(index, self.target))?;
            inst.results[index] = Some(result).filter(|result| matches!(result, Operand::Off | Operand::Reg(_)))?;
        }
        if let Some(tied) = self.opcode.tied_operand() {
            self.operands[tied] = self.results[0];
        }
        // Backwards, since the width of a global address depends on the operand after it.
        for (index, &class) in self.opcode.operands().iter().enumerate().rev() {
            let field = self.operands[index].filter(|_| class != Class::None);
            inst.operands[index] = self.operand(field, inst.operand_dwords(index, self.target))?;
        }
        Some(inst)
    }

    fn operand(&mut self, field: Option<u32>, dwords: u8) -> Option<Operand> {
        use Special::{Execz, PrivateBase, PrivateLimit, Scc, SharedBase, SharedLimit, Vccz};
        let Some(field) = field.filter(|_| dwords != 0) else { return Some(Operand::Off) };
        match field {
            ..128 | 256.. => {
                Some(Reg::new(field as u16, dwords)).filter(|reg| reg.exists(self.target)).map(Operand::Reg)
            }
            128..=208 | 240..=247 => Some(Operand::Inline(Inline(field as u8))),
            248 => self.target.has(Capabilities::INV_2PI).then_some(Operand::Inline(Inline::INV_2PI)),
            LITERAL => (!self.has_second || self.is_literal_shared()).then(|| Operand::literal(self.second())),
            _ => [SharedBase, SharedLimit, PrivateBase, PrivateLimit, Vccz, Execz, Scc]
                .into_iter()
                .find(|&special| special as u32 == field && special.is_on(self.target))
                .map(Operand::Special),
        }
    }

    /// Whether the second word is a literal that two operands name.
    fn is_literal_shared(&self) -> bool {
        let may_have_two = matches!(self.opcode.format(self.target), Format::Sop2 | Format::Sopc)
            || self.opcode.constant_operand().is_some();
        may_have_two && self.operands[0] == Some(LITERAL)
    }
}
