//! Decodes a shader's code, and finds its blocks.

use gcnc::Target;
use gcnc_machine::isa::{self, DecodeError, Inst, Opcode, Traits};
use std::ops::Range;

pub struct ListingGraph {
    pub target: Target,
    pub insts: Vec<Inst>,
    /// Where each instruction starts, in words.
    pub offsets: Vec<usize>,
    /// In the order of their addresses.
    pub blocks: Vec<ListingBlock>,
}

pub struct ListingBlock {
    pub insts: Range<usize>,
    /// The block that its last instruction may branch to.
    pub taken: Option<usize>,
    /// Whether it may go on to the next block.
    pub falls_through: bool,
    /// How many loops it lies in.
    pub depth: usize,
}

impl ListingGraph {
    pub fn decode(words: &[u32], target: Target) -> Result<Self, DecodeError> {
        let (mut flow, mut offset) = (Self { target, insts: Vec::new(), offsets: Vec::new(), blocks: Vec::new() }, 0);
        while offset < words.len() {
            let (inst, length) = isa::decode(&words[offset..], target)?;
            flow.insts.push(inst);
            flow.offsets.push(offset);
            offset += length;
        }
        flow.find_blocks();
        flow.find_loops();
        Ok(flow)
    }

    /// The instruction that the one at `index` may branch to.
    fn destination(&self, index: usize) -> Option<usize> {
        let inst = Some(self.insts[index]).filter(|inst| inst.opcode.has(Traits::BRANCH))?;
        let offset = (self.offsets[index] + 1).checked_add_signed(inst.modifiers.immediate as isize)?;
        self.offsets.binary_search(&offset).ok()
    }

    fn find_blocks(&mut self) {
        let mut bounds = vec![0, self.insts.len()];
        for (index, inst) in self.insts.iter().enumerate() {
            if inst.opcode.has(Traits::BRANCH) || inst.opcode == Opcode::s_endpgm {
                bounds.extend(self.destination(index).into_iter().chain([index + 1]));
            }
        }
        bounds.sort_unstable();
        bounds.dedup();
        let block = |&[start, end]: &[usize; 2]| ListingBlock {
            insts: start..end,
            taken: self.destination(end - 1).and_then(|to| bounds.binary_search(&to).ok()),
            falls_through: end < self.insts.len()
                && !matches!(self.insts[end - 1].opcode, Opcode::s_branch | Opcode::s_endpgm),
            depth: 0,
        };
        self.blocks = bounds.array_windows().map(block).collect();
    }

    /// A loop reaches from the target of a backward branch to the last branch back to it.
    fn find_loops(&mut self) {
        let mut loop_ends = vec![None; self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.taken.into_iter().filter(|&to| to <= index).for_each(|to| loop_ends[to] = Some(index));
        }
        let (mut depth, mut ending) = (0, vec![0; self.blocks.len()]);
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if let Some(end) = loop_ends[index] {
                depth += 1;
                ending[end] += 1;
            }
            block.depth = depth;
            depth -= ending[index];
        }
    }
}
