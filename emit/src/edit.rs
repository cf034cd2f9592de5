//! Inserts and removes instructions, all in one walk over the code.

use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Label, SourceLoc};
use gcnc_machine::isa::{Inst, Opcode};
use std::ops::Range;

/// A change at one index of [`Code::insts`].
#[derive(Clone, Copy, Debug)]
enum CodeEdit {
    /// Before the instruction there, or at the end of the block.
    Insert(usize, Inst),
    Remove(usize),
}

/// The edits that a pass has asked for.
///
/// A pass gives the edits of one block in ascending order, and then ends it. A block that is ended again keeps only
/// its new edits.
#[derive(Debug, Default)]
pub(crate) struct CodeEditor {
    edits: Vec<CodeEdit>,
    /// Each block's part of `edits`.
    ranges: EntityMap<Label, Range<usize>>,
    /// Where the edits of the block in hand start.
    first_open: usize,
}

impl CodeEditor {
    pub fn start(&mut self, code: &Code) {
        self.edits.clear();
        self.ranges.reset(code.blocks.len(), 0..0);
        self.first_open = 0;
    }

    #[inline]
    pub fn insert(&mut self, at: usize, inst: Inst) {
        self.edits.push(CodeEdit::Insert(at, inst));
    }

    #[inline]
    pub fn remove(&mut self, at: usize) {
        self.edits.push(CodeEdit::Remove(at));
    }

    /// The number that the next edit gets.
    #[inline]
    pub fn next_number(&self) -> usize {
        self.edits.len()
    }

    /// Puts `inst` in the place of what the edit with this number inserts.
    #[inline]
    pub fn amend(&mut self, number: usize, inst: Inst) {
        debug_assert!(matches!(self.edits[number], CodeEdit::Insert(..)));
        if let CodeEdit::Insert(_, inserted) = &mut self.edits[number] {
            *inserted = inst;
        }
    }

    #[inline]
    pub fn end_block(&mut self, label: Label) {
        self.ranges[label] = self.first_open..self.edits.len();
        self.first_open = self.edits.len();
    }

    pub fn apply(&mut self, code: &mut Code) {
        debug_assert_eq!(self.first_open, self.edits.len(), "every edit belongs to a block");
        if self.edits.is_empty() {
            return;
        }
        debug_assert!(code.blocks.is_sorted_by_key(|block| block.insts.start));
        let edits = self.ranges.values().iter().flat_map(|range| &self.edits[range.clone()]);
        let mut top = code.insts.len() + edits.filter(|edit| matches!(edit, CodeEdit::Insert(..))).count();
        code.insts.resize(top, Inst::new(Opcode::s_nop, &[], &[]));
        code.locations.resize(top, SourceLoc::NONE);
        // From the end backwards, so that nothing is overwritten before it has moved.
        for label in code.labels().rev() {
            let (block, end) = (code[label].range(), top);
            let mut rest = block.clone();
            for &edit in self.edits[self.ranges[label].clone()].iter().rev() {
                let (CodeEdit::Insert(at, _) | CodeEdit::Remove(at)) = edit;
                debug_assert!((rest.start..=rest.end).contains(&at), "a block's edits ascend within it");
                top = move_below(code, at + usize::from(matches!(edit, CodeEdit::Remove(_)))..rest.end, top);
                rest.end = at;
                if let CodeEdit::Insert(_, inst) = edit {
                    top -= 1;
                    // It belongs to the instruction that needs it. At the block's end that is none.
                    code.locations[top] = if at == block.end { SourceLoc::NONE } else { code.locations[at] };
                    code.insts[top] = inst;
                }
            }
            top = move_below(code, rest, top);
            code[label].insts = top as u32..end as u32;
        }
        // What was removed has left room at the start.
        code.insts.drain(..top);
        code.locations.drain(..top);
        for block in &mut code.blocks {
            block.insts = block.insts.start - top as u32..block.insts.end - top as u32;
        }
    }
}

/// Moves the instructions of `run` so that they end at `top`, and returns where they then start.
#[inline]
fn move_below(code: &mut Code, run: Range<usize>, top: usize) -> usize {
    let start = top - run.len();
    code.insts.copy_within(run.clone(), start);
    code.locations.copy_within(run, start);
    start
}
