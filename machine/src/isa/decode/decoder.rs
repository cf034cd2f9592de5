//! An instruction while it is decoded: a family's decoder fills in its fields, and they then become operands.

use crate::chip::{Capabilities, Target};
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
}

impl<'a> Decoder<'a> {
    pub fn new(words: &'a [u32], opcode: Opcode, target: Target) -> Self {
        let (results, operands) = ([None; _], [None; _]);
        Self { words, length: 1, has_literal: false, target, opcode, results, operands, modifiers: Modifiers::NONE }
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

    /// Gives the fields their widths.
    pub fn finish(&mut self) -> Option<Inst> {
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
        let target = self.target;
        match u8::try_from(field) {
            Ok(..Inline::ZERO) | Err(_) => FamilyRules::of(target)
                .register(field as u16, dwords)
                .filter(|reg| reg.exists(target))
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
                || self.opcode.constant_operand().is_some();
            return may_have_two.then(|| Operand::literal(self.word(self.length - 1)));
        }
        self.has_literal = self.length < FamilyRules::of(self.target).max_words;
        self.has_literal.then(|| Operand::literal(self.word(self.length)))
    }
}
