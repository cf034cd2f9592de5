//! Inserts and removes instructions, all in one copy of the code.

use gcnc_machine::code::{Code, SourceLoc};
use gcnc_machine::isa::Inst;

/// A change at one index of [`Code::insts`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Edit {
    /// Before the instruction there, or at the end of the block.
    Insert(usize, Inst),
    Remove(usize),
}

/// The buffers that the code is copied into.
#[derive(Debug, Default)]
pub(crate) struct Editor {
    insts: Vec<Inst>,
    locations: Vec<SourceLoc>,
}

impl Editor {
    /// `edits_of` gives the edits of the block with that index, in ascending order.
    pub fn apply<'a>(&mut self, code: &mut Code, mut edits_of: impl FnMut(usize) -> &'a [Edit]) {
        self.insts.clear();
        self.locations.clear();
        for (index, block) in code.blocks.iter_mut().enumerate() {
            let (start, mut rest) = (self.insts.len() as u32, block.range());
            for edit in edits_of(index) {
                let (Edit::Insert(at, _) | Edit::Remove(at)) = *edit;
                self.insts.extend_from_slice(&code.insts[rest.start..at]);
                self.locations.extend_from_slice(&code.locations[rest.start..at]);
                rest.start = at;
                match *edit {
                    Edit::Insert(_, inst) => {
                        self.insts.push(inst);
                        self.locations.push(code.locations[rest.clone()].first().copied().unwrap_or_default());
                    }
                    Edit::Remove(_) => rest.start += 1,
                }
            }
            self.insts.extend_from_slice(&code.insts[rest.clone()]);
            self.locations.extend_from_slice(&code.locations[rest]);
            block.insts = start..self.insts.len() as u32;
        }
        std::mem::swap(&mut code.insts, &mut self.insts);
        std::mem::swap(&mut code.locations, &mut self.locations);
    }
}
