//! Inserts and removes instructions, all in one copy of the code.

use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Label, SourceLoc};
use gcnc_machine::isa::Inst;
use std::ops::Range;

/// A change at one index of [`Code::insts`].
#[derive(Clone, Copy, Debug)]
enum CodeEdit {
    /// Before the instruction there, or at the end of the block.
    Insert(usize, Inst),
    Remove(usize),
}

/// The edits that a pass has asked for, and the buffers that the code is copied into.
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
    insts: Vec<Inst>,
    locations: Vec<SourceLoc>,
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
        self.insts.clear();
        self.locations.clear();
        for (label, edits) in self.ranges.iter() {
            let (start, mut rest) = (self.insts.len() as u32, code[label].range());
            for &edit in &self.edits[edits.clone()] {
                let (CodeEdit::Insert(at, _) | CodeEdit::Remove(at)) = edit;
                debug_assert!((rest.start..=rest.end).contains(&at), "a block's edits ascend within it");
                self.insts.extend_from_slice(&code.insts[rest.start..at]);
                self.locations.extend_from_slice(&code.locations[rest.start..at]);
                rest.start = at;
                match edit {
                    CodeEdit::Insert(_, inst) => {
                        self.insts.push(inst);
                        // It belongs to the instruction that needs it. At the block's end that is none.
                        self.locations.push(if rest.is_empty() { SourceLoc::NONE } else { code.locations[at] });
                    }
                    CodeEdit::Remove(_) => rest.start += 1,
                }
            }
            self.insts.extend_from_slice(&code.insts[rest.clone()]);
            self.locations.extend_from_slice(&code.locations[rest]);
            code[label].insts = start..self.insts.len() as u32;
        }
        std::mem::swap(&mut code.insts, &mut self.insts);
        std::mem::swap(&mut code.locations, &mut self.locations);
    }
}
