//! An instruction while it is decoded: a family's decoder fills in its fields, and they then become operands.

use crate::chip::{Capabilities, Family, Target};
use crate::isa::family::FamilyRules;
use crate::isa::fields::{FlagBits, LITERAL};
use crate::isa::{Class, Format, Inline, Inst, Modifiers, Opcode, Operand, Reg, Special};

pub(super) fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

pub(super) fn signed_bits(word: u32, count: u32) -> i32 {
    (word << (32 - count)) as i32 >> (32 - count)
}

/// The source field of the VGPR in the eight bits from `low` on.
pub(super) fn vgpr(word: u32, low: u32) -> Option<u32> {
    Some(bits(word, low, 8) + u32::from(Reg::FIRST_VGPR))
}

/// An instruction's fields. Results and operands are nine-bit source fields, still without a width.
pub(super) struct Decoder<'a> {
    words: &'a [u32],
    /// How many words have been read.
    pub length: usize,
    /// Whether the last of those is a literal.
    has_literal: bool,
    pub target: Target,
    pub opcode: Opcode,
    pub results: [Option<u32>; Inst::MAX_RESULTS],
    pub operands: [Option<u32>; Inst::MAX_OPERANDS],
    pub modifiers: Modifiers,
    pub op_sel: Option<(u8, u8)>,
    /// The VGPRs of an image's address, if each has a field. The last starts a range if there are more.
    pub address: Vec<u8>,
}

impl<'a> Decoder<'a> {
    pub fn new(words: &'a [u32], opcode: Opcode, target: Target) -> Self {
        let (results, operands) = ([None; _], [None; _]);
        Self {
            words,
            length: 1,
            has_literal: false,
            target,
            opcode,
            results,
            operands,
            modifiers: Modifiers::NONE,
            op_sel: None,
            address: Vec::new(),
        }
    }

    /// Word `index`, which thereby belongs to the instruction. One past the end reads as 0, and `length` shows it.
    pub fn word(&mut self, index: usize) -> u32 {
        self.length = self.length.max(index + 1);
        self.words.get(index).copied().unwrap_or(0)
    }

    pub fn flags(&mut self, word: u32, places: &FlagBits) {
        for &(flag, place) in places {
            self.modifiers.flags.set(flag, word >> place & 1 != 0);
        }
    }

    /// The same for the first two words, as one number.
    pub fn wide_flags(&mut self, places: &FlagBits) {
        let words = u64::from(self.word(1)) << 32 | u64::from(self.word(0));
        for &(flag, place) in places {
            self.modifiers.flags.set(flag, words >> place & 1 != 0);
        }
    }

    /// Gives the fields their widths.
    pub fn finish(&mut self) -> Option<Inst> {
        let mut inst = Inst::new(self.opcode, &[], &[]).with(self.modifiers);
        if let Some((low, high)) = self.op_sel {
            inst.set_op_sel(low, high);
        }
        for index in 0..inst.results.len() {
            let result = self.operand(self.results[index], inst.result_dwords(index, self.target))?;
            inst.results[index] =
                Some(result).filter(|result| matches!(result, &Operand::Off | &Operand::Reg(_) | &Operand::NULL))?;
        }
        if let Some(tied) = self.opcode.tied_operand() {
            self.operands[tied] = self.results[0];
        }
        // Backwards, since the width of a global address depends on the operand after it.
        for (index, &class) in self.opcode.operands().iter().enumerate().rev() {
            let field = self.operands[index].filter(|_| class != Class::None);
            inst.operands[index] = self.operand(field, inst.operand_dwords(index, self.target))?;
        }
        if !self.address.is_empty() {
            self.scatter(&mut inst)?;
        }
        Some(inst)
    }

    fn scatter(&self, inst: &mut Inst) -> Option<()> {
        let (dwords, last) = (usize::from(inst.address_dwords()), self.address.len() - 1);
        if dwords > self.address.len() && !self.target.limits.last_address_part_is_range {
            return None;
        }
        let number = |index: usize| self.address[index.min(last)].checked_add(index.saturating_sub(last) as u8);
        let parts: Vec<_> = (0..dwords).map(|index| Some(Reg::vgprs(number(index)?, 1))).collect::<Option<_>>()?;
        // gfx12 has no other way to name a range.
        if self.target.family == Family::Gfx12 {
            inst.set_address(&parts)
        } else {
            inst.scatter(&parts)
        }
        Some(())
    }

    pub fn operand(&mut self, field: Option<u32>, dwords: u8) -> Option<Operand> {
        use Special::{Execz, PrivateBase, PrivateLimit, Scc, SharedBase, SharedLimit, Vccz};
        let Some(field) = field.filter(|_| dwords != 0) else { return Some(Operand::Off) };
        let target = self.target;
        match u8::try_from(field) {
            _ if field == FamilyRules::of(target).null && Special::Null.is_on(target) => Some(Operand::NULL),
            Ok(..Inline::ZERO) | Err(_) => FamilyRules::of(target)
                .register(field as u16, dwords)
                .filter(|reg| reg.exists(target) || reg.ends_in_vcc(target))
                .map(Operand::Reg),
            Ok(code) if Inline(code) == Inline::INV_2PI => {
                target.has(Capabilities::INV_2PI).then_some(Operand::Inline(Inline::INV_2PI))
            }
            Ok(code) if code <= Inline::MIN_INT || (Inline::FIRST_FLOAT..Inline::INV_2PI.0).contains(&code) => {
                Some(Operand::Inline(Inline(code)))
            }
            _ if field == LITERAL => self.literal(),
            _ => [SharedBase, SharedLimit, PrivateBase, PrivateLimit, Vccz, Execz, Scc]
                .into_iter()
                .find(|&special| special as u32 == field && special.is_on(target))
                .map(Operand::Special),
        }
    }

    /// The word after all the others, if the family has room for it. Two operands may name the same one.
    fn literal(&mut self) -> Option<Operand> {
        if self.has_literal {
            let may_have_two = matches!(self.opcode.format(self.target), Format::Sop2 | Format::Sopc)
                || self.opcode.constant_operand().is_some()
                || self.target.has(Capabilities::VOP3_LITERAL);
            return may_have_two.then(|| Operand::literal(self.word(self.length - 1)));
        }
        self.has_literal = self.length < 2 + usize::from(self.target.has(Capabilities::VOP3_LITERAL));
        self.has_literal.then(|| Operand::literal(self.word(self.length)))
    }
}
