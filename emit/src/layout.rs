//! Lays the blocks out as one run of instructions, makes their branches, and encodes them.
//!
//! Needs code that is safe to run as it stands. A jump to the next block costs nothing, and a condition is inverted
//! if that lets the wave fall through. It encodes once, or twice if a branch does not reach.

mod islands;

use crate::error::{Error, check_limit, require};
use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Condition, Label, SourceLoc, Terminator};
use gcnc_machine::isa::{Inst, Opcode, Operand};
use gcnc_machine::target::{Errata, Target};

/// Every byte offset within the code must fit a signed literal.
const MAX_CODE_BYTES: u32 = 1 << 30;
/// A block ends with at most a conditional branch and a jump.
const MAX_EXIT_INSTS: u64 = 2;
/// The bits of a branch that hold its distance in words, from the instruction after it.
const BRANCH_DISTANCE: u32 = 0xFFFF;

/// The distance at which a branch goes wrong on a chip with [`Errata::BRANCH_OFFSET_3F`].
const FAULTY_DISTANCE: i32 = 0x3F;

/// Whether `code` may grow so long that branches need islands, which then lie between any two of its instructions.
pub(crate) fn may_need_islands(code: &Code, target: Target) -> bool {
    // Later passes add fewer words than this to each instruction and block.
    const GROWTH: usize = 3;
    let (reach, added) = (i16::MAX as usize, GROWTH * code.insts.len() + 2 * GROWTH * code.blocks.len());
    code.blocks.len() > 1
        && added + code.insts.len() * Inst::max_words(target) > reach
        && added + code.insts.iter().map(|inst| inst.words(target)).sum::<usize>() > reach
}

/// A branch, by indices into [`CodeLayout::insts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The branch instruction.
    pub from: usize,
    /// Where it goes.
    pub to: usize,
}

/// The pass, and its result.
#[derive(Debug, Default)]
pub struct CodeLayout {
    /// Every instruction, in the order of `.text`.
    pub insts: Vec<Inst>,
    /// Where each came from.
    pub locations: Vec<SourceLoc>,
    /// Where each starts in `text`, and then where the last one ends.
    pub offsets: Vec<u32>,
    /// The branches, in ascending order.
    pub branches: Vec<Branch>,
    /// The words of `.text`: the instructions, then the constant data.
    pub text: Vec<u32>,
    /// The size of the instructions, without the constant data.
    code_words: u32,
    /// How many `s_code_end` close `text`.
    pub padding_words: usize,
    block_starts: EntityMap<Label, usize>,
}

/// The conditional branch and the jump that `exit` takes at the end of block `from`, in that order.
fn branches_for(from: Label, exit: Terminator) -> (Option<(Condition, Label)>, Option<Label>) {
    let unless_next = |to: Label| (to != from.next()).then_some(to);
    match exit {
        Terminator::End => (None, None),
        Terminator::Jump(to) => (None, unless_next(to)),
        Terminator::Branch { condition, taken, otherwise } => match unless_next(taken) {
            None => (Some((condition.inverse(), otherwise)), None),
            Some(_) => (Some((condition, taken)), unless_next(otherwise)),
        },
    }
}

/// How many branch instructions the wave runs on its way from the end of block `from` to block `to`.
pub(crate) fn branches_on_edge(from: Label, exit: Terminator, to: Label) -> u8 {
    match branches_for(from, exit) {
        (Some((_, taken)), _) if taken == to => 1,
        (conditional, jump) => u8::from(conditional.is_some()) + u8::from(jump.is_some()),
    }
}

impl CodeLayout {
    /// Runs the pass.
    pub fn run(&mut self, code: &Code, target: Target) -> Result<(), Error> {
        let max_insts = code.insts.len() as u64 + MAX_EXIT_INSTS * code.blocks.len() as u64;
        let max_bytes = 4 * Inst::max_words(target) as u64 * max_insts + code.constant_data.len() as u64;
        check_limit("bytes of code", max_bytes, MAX_CODE_BYTES)?;
        // Such an opcode has no number, and its words would be some other instruction.
        require(code.insts.iter().all(|inst| inst.opcode.is_on(target)), "the code has an opcode that the chip lacks")?;
        self.linearize(code);
        if !self.encode(target) {
            islands::insert(self);
            if !self.encode(target) {
                return Err(Error::LongBranches);
            }
        }
        while target.has(Errata::BRANCH_OFFSET_3F) && self.lengthen_faulty_branches() {
            if !self.encode(target) {
                return Err(Error::LongBranches);
            }
        }
        self.append_constants(&code.constant_data);
        self.padding_words = 0;
        Ok(())
    }

    /// Puts an `s_nop` after each branch over the faulty distance. Returns whether there was one.
    fn lengthen_faulty_branches(&mut self) -> bool {
        let is_faulty = |&from: &usize| self.insts[from].modifiers.immediate == FAULTY_DISTANCE;
        let faulty: Vec<_> = self.branches.iter().map(|branch| branch.from).filter(is_faulty).collect();
        if faulty.is_empty() {
            return false;
        }
        let moved = |index: usize| index + faulty.partition_point(|&from| from < index);
        self.branches.iter_mut().for_each(|branch| *branch = Branch { from: moved(branch.from), to: moved(branch.to) });
        let (insts, locations) = (std::mem::take(&mut self.insts), std::mem::take(&mut self.locations));
        for (index, (inst, location)) in insts.into_iter().zip(locations).enumerate() {
            self.insts.push(inst);
            self.locations.push(location);
            if faulty.binary_search(&index).is_ok() {
                self.push(Opcode::s_nop);
            }
        }
        true
    }

    /// Fills the last line of the instruction cache, and those that are fetched ahead of it, with `s_code_end`.
    pub fn pad_for_prefetch(&mut self, target: Target) {
        let (line, ahead) = (target.limits.code_line_bytes as usize / 4, target.limits.prefetch_bytes as usize / 4);
        if ahead > 0 {
            let end = self.text.len();
            Inst::new(Opcode::s_code_end, &[], &[]).encode(target, &mut self.text);
            self.text.resize(end.next_multiple_of(line) + ahead, self.text[end]);
            self.padding_words = self.text.len() - end;
        }
    }

    /// The size of the instructions, without the constant data.
    pub fn code_bytes(&self) -> u32 {
        4 * self.code_words
    }

    /// The bytes of `.text`.
    pub fn text_bytes(&self) -> Vec<u8> {
        self.text.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
    }

    fn push(&mut self, opcode: Opcode) {
        self.insts.push(Inst::new(opcode, &[], &[]));
        // It belongs to the instruction before it, if there is one.
        self.locations.push(self.locations.last().copied().unwrap_or(SourceLoc::NONE));
    }

    fn push_branch(&mut self, opcode: Opcode, to: usize) {
        self.branches.push(Branch { from: self.insts.len(), to });
        self.push(opcode);
    }

    fn linearize(&mut self, code: &Code) {
        self.insts.clear();
        self.locations.clear();
        self.branches.clear();
        self.block_starts.clear();
        for label in code.labels() {
            let block = &code[label];
            self.block_starts.push(self.insts.len());
            self.insts.extend_from_slice(&code.insts[block.range()]);
            self.locations.extend_from_slice(&code.locations[block.range()]);
            let (conditional, jump) = branches_for(label, block.exit);
            if let Some((condition, to)) = conditional {
                self.push_branch(condition.opcode(), to.index());
            }
            if let Some(to) = jump {
                self.push_branch(Opcode::s_branch, to.index());
            }
            if block.exit == Terminator::End {
                self.push(Opcode::s_endpgm);
            }
        }
        // So far each destination is a label's number.
        for branch in &mut self.branches {
            branch.to = self.block_starts[Label::new(branch.to)];
        }
    }

    /// Returns whether every branch reaches.
    fn encode(&mut self, target: Target) -> bool {
        self.text.clear();
        self.offsets.clear();
        for inst in &self.insts {
            self.offsets.push(self.text.len() as u32);
            debug_assert_eq!(inst.validate(target), Ok(()), "{}", inst.display(target));
            inst.encode(target, &mut self.text);
        }
        self.code_words = self.text.len() as u32;
        self.offsets.push(self.code_words);
        self.branches.iter().all(|&Branch { from, to }| {
            let Ok(distance) = i16::try_from(i64::from(self.offsets[to]) - i64::from(self.offsets[from + 1])) else {
                return false;
            };
            let word = &mut self.text[self.offsets[from] as usize];
            *word = *word & !BRANCH_DISTANCE | u32::from(distance as u16);
            self.insts[from].modifiers.immediate = distance.into();
            true
        })
    }

    fn append_constants(&mut self, data: &[u8]) {
        if data.is_empty() {
            return;
        }
        let (data_start, mut pc) = (self.code_bytes(), 0);
        for (inst, &end) in self.insts.iter_mut().zip(&self.offsets[1..]) {
            for operand in &mut inst.operands {
                if let Operand::ConstantData(offset) = *operand {
                    debug_assert!(pc > 0, "an s_getpc_b64 comes before any use of constant data");
                    let distance = (data_start - pc).wrapping_add(offset.get());
                    *operand = Operand::literal(distance);
                    // A literal is an instruction's last word.
                    self.text[end as usize - 1] = distance;
                }
            }
            // It gives the address of the instruction after it.
            if inst.opcode == Opcode::s_getpc_b64 {
                pc = 4 * end;
            }
        }
        self.text
            .extend(data.chunks(4).map(|bytes| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))));
    }
}
