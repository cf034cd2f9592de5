//! The header, and instructions as views of their words.

use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::ids::Id;
use crate::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES};
use spirv::{MAGIC_NUMBER, Op};
use std::sync::LazyLock;

/// The length of the header.
pub const HEADER_WORDS: usize = 5;

/// An instruction's first word has its length above its opcode.
const OPCODE_BITS: u32 = 16;
const OPCODE_MASK: u32 = (1 << OPCODE_BITS) - 1;

/// The core opcodes by number: `Op::from_u32` searches a long list of ranges.
static CORE_OPS: LazyLock<[Option<Op>; 512]> =
    LazyLock::new(|| std::array::from_fn(|opcode| Op::from_u32(opcode as u32)));

pub enum ByteOrder {
    Little,
    Big,
}

pub fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    match *bytes.first_chunk()? {
        magic if magic == MAGIC_NUMBER.to_le_bytes() => Some(ByteOrder::Little),
        magic if magic == MAGIC_NUMBER.to_be_bytes() => Some(ByteOrder::Big),
        _ => None,
    }
}

/// Fills `words`, checks the header, and returns the id bound.
pub fn load(bytes: &[u8], words: &mut Vec<u32>) -> Result<usize> {
    check_limit(bytes.len(), MAX_MODULE_BYTES, "bytes in a module")?;
    let (chunks, rest) = bytes.as_chunks();
    words.clear();
    match byte_order(bytes) {
        Some(ByteOrder::Little) => words.extend(chunks.iter().copied().map(u32::from_le_bytes)),
        Some(ByteOrder::Big) => words.extend(chunks.iter().copied().map(u32::from_be_bytes)),
        None => invalid!("it does not start with the magic number"),
    }
    require!(rest.is_empty(), "it ends in the middle of word {}", words.len());
    let [_, version, _, bound, _, ..] = words[..] else { invalid!("it ends within the header") };
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || minor > 6 {
        unsupported!("SPIR-V {major}.{minor}");
    }
    check_limit(bound as usize, MAX_ID_BOUND, "ids (the bound in word 3)")?;
    Ok(bound as usize)
}

/// An instruction.
#[derive(Clone, Copy, Debug)]
pub struct RawInst<'a> {
    pub op: Op,
    pub offset: u32,
    /// The words after the first.
    pub operands: &'a [u32],
}

impl<'a> RawInst<'a> {
    #[inline(always)]
    pub fn at(words: &'a [u32], offset: u32) -> Result<Self> {
        if let Some(&first) = words.get(offset as usize)
            && let Some(operands) = words.get(offset as usize + 1..offset as usize + (first as usize >> OPCODE_BITS))
            && let Some(&Some(op)) = CORE_OPS.get((first & OPCODE_MASK) as usize)
        {
            return Ok(Self { op, offset, operands });
        }
        Self::unusual(words, offset)
    }

    /// As [`Self::at`], but an unknown opcode is no error. It reads as `OpNop`, with `false` beside it.
    #[inline(always)]
    pub fn skimmed(words: &'a [u32], offset: u32) -> Result<(Self, bool)> {
        match Self::at(words, offset) {
            Ok(inst) => Ok((inst, true)),
            Err(_) => Ok((Self { op: Op::Nop, offset, operands: Self::operands_at(words, offset)? }, false)),
        }
    }

    /// An instruction of an extension, or one that is damaged.
    #[cold]
    fn unusual(words: &'a [u32], offset: u32) -> Result<Self> {
        let operands = Self::operands_at(words, offset)?;
        let opcode = words[offset as usize] & OPCODE_MASK;
        let Some(op) = Op::from_u32(opcode) else { unsupported!("the unknown opcode {opcode}") };
        Ok(Self { op, offset, operands })
    }

    #[cold]
    fn operands_at(words: &'a [u32], offset: u32) -> Result<&'a [u32]> {
        let Some(&first) = words.get(offset as usize) else { invalid!("the module ends too early") };
        let length = first as usize >> OPCODE_BITS;
        require!(length != 0, "the instruction's length is zero");
        let Some(operands) = words.get(offset as usize + 1..offset as usize + length) else {
            invalid!("the module ends within this instruction")
        };
        Ok(operands)
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> u32 {
        self.offset + 1 + self.operands.len() as u32
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> Result<u32> {
        let Some(&word) = self.operands.get(index) else { invalid!("the instruction has too few operands") };
        Ok(word)
    }

    #[inline(always)]
    pub fn id(self, index: usize) -> Result<Id> {
        self.word(index).map(Id::from)
    }

    /// The operands from `index` on.
    #[inline]
    pub fn rest(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The ids from `index` on.
    #[inline]
    pub fn ids(self, index: usize) -> impl ExactSizeIterator<Item = Id> + 'a {
        self.rest(index).iter().map(|&word| Id::from(word))
    }

    /// An operand that is one of a set of named numbers.
    pub fn choice<T>(self, index: usize, from_u32: fn(u32) -> Option<T>, what: &str) -> Result<T> {
        let number = self.word(index)?;
        let Some(choice) = from_u32(number) else { unsupported!("{what} {number}") };
        Ok(choice)
    }

    /// The string at `index`, and the index of the operand after it.
    pub fn string(self, index: usize) -> Result<(String, usize)> {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let next = index + text.len() / 4 + 1;
        require!(next <= self.operands.len(), "a string has no end");
        Ok((String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()), next))
    }
}

/// The number in one or two words, lowest first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word))
}
