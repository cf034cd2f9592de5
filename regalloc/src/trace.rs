//! What the allocator tells the checker: where each instruction and block went. It makes no claim about values.

use gcnc_entity::EntityMap;
use gcnc_machine::{
    code::Label,
    function::{BlockId, InstId},
    isa::Inst,
};
use std::ops::Range;

/// An instruction of the function, and the range of the code that it became.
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
    pub block_ends: EntityMap<BlockId, usize>,
    /// The label of each block.
    pub labels: EntityMap<BlockId, Label>,
    /// The index of the first linear VGPR, if there is any.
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

    /// Makes it refer to the lowered code, in which each allocated instruction, and then the end, is at `starts`.
    pub fn renumber(&mut self, starts: &[usize]) {
        for traced in &mut self.insts {
            let start = starts[traced.code.start];
            // The last instruction of an exact region is followed by one that is not its own.
            traced.code = start..if traced.long_form.is_some() { start + 1 } else { starts[traced.code.end] };
        }
    }
}
