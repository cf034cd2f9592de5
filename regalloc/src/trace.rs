//! What the allocator tells the checker: where each instruction and block went. It makes no claim about values.

use gcnc_machine::{code::Label, function::InstId, isa::Inst};
use std::ops::Range;

/// An instruction of the function, and the part of the code that it became.
#[derive(Clone, Debug)]
pub struct Traced {
    pub id: InstId,
    pub code: Range<usize>,
    /// For a real instruction: its form before it was shortened.
    pub long_form: Option<Inst>,
}

/// Ties physical code to the machine function that it came from.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each real instruction, copy, lane exit and mask test, in the new order.
    pub insts: Vec<Traced>,
    /// How many of those there are up to the end of each block.
    pub block_ends: Vec<usize>,
    /// The label of each block.
    pub labels: Vec<Label>,
    /// The index of the first whole-wave VGPR, if there is any.
    pub first_linear_vgpr: Option<u16>,
}

impl Trace {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.block_ends.clear();
        self.labels.clear();
        self.first_linear_vgpr = None;
    }

    pub fn note(&mut self, id: InstId, index: usize, long_form: Inst) {
        self.insts.push(Traced { id, code: index..index + 1, long_form: Some(long_form) });
    }

    pub fn note_range(&mut self, id: InstId, code: Range<usize>) {
        self.insts.push(Traced { id, code, long_form: None });
    }

    /// Notes that the code was cut back to `length`, which takes away only what the allocator had added.
    pub fn retract(&mut self, length: usize) {
        for traced in self.insts.iter_mut().rev().take_while(|traced| traced.code.start > length) {
            traced.code = length..length;
        }
    }
}
