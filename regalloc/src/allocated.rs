//! What assignment leaves: code on physical registers that still holds pseudo-instructions.
//!
//! Nearly all instructions are real, so those lie in one array, which lowering copies in runs without looking at them.
//! Each pseudo-instruction lies in a second array, and says which real one it stands before.

use crate::parallel_copy::{Move, ParallelCopy};
use gcnc_machine::{
    code::{SourceLoc, Terminator},
    function::Lanes,
    isa::{Inst, Operand, Reg},
    target::Target,
};
use std::ops::Range;

/// An operation on physical registers that is not one instruction. It names all the temporaries that it may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PseudoOp {
    /// Moves that all read before any writes.
    ParallelCopy {
        /// Its range of [`AllocatedCode::moves`].
        moves: Range<usize>,
        /// An SGPR for breaking cycles, if it writes SGPRs.
        temporary: Option<Reg>,
    },
    /// A parallel copy into VGPRs, for only the `lanes` of `mask`.
    MaskedCopy {
        moves: Range<usize>,
        mask: Operand,
        lanes: Lanes,
        saved_exec: Reg,
        /// Where SCC is kept meanwhile, if it is live.
        saved_scc: Option<Reg>,
    },
    /// The next `insts` real instructions run in only the lanes of `live`. It destroys SCC.
    ExactRegion { live: Operand, saved_exec: Reg, insts: usize },
    /// Stores registers in the spill area.
    Spill(SpillAccess),
    /// Loads them from there.
    Reload(SpillAccess),
}

/// The operands of a spill or a reload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillAccess {
    pub value: Reg,
    /// The first of its slots in the spill area of its bank.
    pub slot: u32,
    /// `None` if all those slots are lanes of linear VGPRs.
    pub scratch: Option<ScratchAccess>,
}

/// What it takes to reach scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScratchAccess {
    /// `None` where the hardware knows the base of scratch.
    pub descriptor: Option<Reg>,
    /// A temporary for an offset that the instruction cannot hold.
    pub offset: Reg,
    /// For SGPRs, which pass through one lane: a temporary for EXEC.
    pub saved_exec: Option<Reg>,
}

/// A pseudo-instruction in its place.
#[derive(Clone, Debug)]
pub struct Pseudo {
    pub op: PseudoOp,
    /// How many real instructions come before it.
    pub before: usize,
    pub location: SourceLoc,
}

/// The end of a block. It begins where the one before it ends.
#[derive(Clone, Copy, Debug)]
pub struct BlockEnd {
    /// How many real instructions there are up to here, and how many pseudo-instructions.
    pub insts: usize,
    pub pseudos: usize,
    pub exit: Terminator,
}

/// A function on physical registers, before lowering.
#[derive(Default)]
pub struct AllocatedCode {
    /// The real instructions, in their shortest encodings.
    pub insts: Vec<Inst>,
    /// Where each of those came from.
    pub locations: Vec<SourceLoc>,
    pub pseudos: Vec<Pseudo>,
    /// The moves of all the copies.
    pub moves: Vec<Move>,
    /// The blocks in layout order, which lowering keeps.
    pub blocks: Vec<BlockEnd>,
}

impl AllocatedCode {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.locations.clear();
        self.pseudos.clear();
        self.moves.clear();
        self.blocks.clear();
    }

    /// The index that the next instruction gets, counting both kinds.
    #[inline]
    pub fn next_index(&self) -> usize {
        self.insts.len() + self.pseudos.len()
    }

    /// Appends a real instruction, and shortens it in place.
    #[inline]
    pub fn push(&mut self, inst: Inst, location: SourceLoc, target: Target) {
        self.locations.push(location);
        self.insts.push_mut(inst).shorten(target);
    }

    pub fn push_pseudo(&mut self, op: PseudoOp, location: SourceLoc) {
        self.pseudos.push(Pseudo { op, before: self.insts.len(), location });
    }

    /// Takes the moves out of `copy`, and returns their range.
    pub fn take_moves(&mut self, copy: &mut ParallelCopy) -> Range<usize> {
        let start = self.moves.len();
        self.moves.extend_from_slice(copy.moves());
        copy.clear();
        start..self.moves.len()
    }

    pub fn end_block(&mut self, exit: Terminator) {
        self.blocks.push(BlockEnd { insts: self.insts.len(), pseudos: self.pseudos.len(), exit });
    }
}
