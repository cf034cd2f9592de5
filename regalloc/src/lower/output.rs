//! The final code, as lowering writes it.

use crate::allocated::{AllocatedCode, BlockEnd, Pseudo};
use gcnc_machine::{
    code::{Code, SourceLoc},
    function::Lanes,
    isa::{Inst, Operand, Reg},
    target::{MaskOp, Target},
};

/// Appends real instructions: those of the allocated code, and those that its pseudo-instructions become.
pub struct Output<'a> {
    pub target: Target,
    allocated: &'a AllocatedCode,
    /// How many of its real instructions have been copied.
    copied: usize,
    code: &'a mut Code,
    /// The location of the current pseudo-instruction.
    location: SourceLoc,
    /// Gets the index at which each allocated instruction starts.
    starts: Option<&'a mut Vec<usize>>,
}

impl<'a> Output<'a> {
    pub fn new(
        allocated: &'a AllocatedCode,
        target: Target,
        code: &'a mut Code,
        starts: Option<&'a mut Vec<usize>>,
    ) -> Self {
        code.insts.reserve(allocated.next_index());
        code.locations.reserve(allocated.next_index());
        Self { target, allocated, copied: 0, code, location: SourceLoc::NONE, starts }
    }

    /// Copies the real instructions before `end`.
    #[inline]
    fn copy_up_to(&mut self, end: usize) {
        debug_assert!(end >= self.copied, "a pseudo-instruction or a block's end lies within an exact region");
        let run = std::mem::replace(&mut self.copied, end)..end;
        if let Some(starts) = &mut self.starts {
            starts.extend((self.code.insts.len()..).take(run.len()));
        }
        self.code.insts.extend_from_slice(&self.allocated.insts[run.clone()]);
        self.code.locations.extend_from_slice(&self.allocated.locations[run]);
    }

    /// Copies what comes before `pseudo`. What is emitted next belongs to that.
    pub fn begin_pseudo(&mut self, pseudo: &Pseudo) {
        self.copy_up_to(pseudo.before);
        self.location = pseudo.location;
        if let Some(starts) = &mut self.starts {
            starts.push(self.code.insts.len());
        }
    }

    /// Copies the next `insts` real instructions. What is emitted next has the location of the last.
    pub fn copy_within_pseudo(&mut self, insts: usize) {
        self.copy_up_to(self.copied + insts);
        self.location = self.allocated.locations[self.copied - 1];
    }

    pub fn end_block(&mut self, block: &BlockEnd) {
        self.copy_up_to(block.insts);
        self.code.end_block(block.exit);
    }

    /// Appends an instruction that has its final encoding.
    #[inline]
    pub fn push(&mut self, inst: Inst) {
        self.code.push(inst, self.location);
    }

    /// Appends an instruction in its shortest encoding.
    pub fn emit(&mut self, mut inst: Inst) {
        inst.shorten(self.target);
        self.push(inst);
    }

    fn emit_mask_op(&mut self, op: MaskOp, result: Reg, operands: &[Operand]) {
        self.emit(Inst::new(self.target.wave().opcode(op), &[result.into()], operands));
    }

    /// Keeps SCC.
    pub fn save_exec(&mut self, saved: Reg) {
        self.emit_mask_op(MaskOp::Move, saved, &[self.target.wave().exec().into()]);
    }

    /// Keeps SCC.
    pub fn set_exec(&mut self, mask: Operand) {
        self.emit_mask_op(MaskOp::Move, self.target.wave().exec(), &[mask]);
    }

    /// Saves EXEC, and leaves only those `lanes` of `mask` on. It destroys SCC.
    pub fn narrow_exec(&mut self, mask: Operand, lanes: Lanes, saved: Reg) {
        debug_assert_ne!(lanes, Lanes::All, "all lanes need no mask");
        let exec = self.target.wave().exec();
        if lanes == Lanes::Set {
            self.emit_mask_op(MaskOp::AndSaveExec, saved, &[mask]);
        } else {
            self.save_exec(saved);
            self.emit_mask_op(MaskOp::AndNot, exec, &[exec.into(), mask]);
        }
    }
}
