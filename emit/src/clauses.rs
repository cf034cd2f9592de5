//! Breaks up the runs of memory instructions that a chip with xnack on could not replay.
//!
//! After a page fault the hardware runs a whole *clause* again: consecutive scalar, or vector, memory instructions.
//! So none of them may write a register that the clause reads, and no store may follow a load. Needs the final waits
//! and blocks, since any other instruction ends a clause. The allocator keeps each load off its own operands.

use crate::edit::CodeEditor;
use crate::register_set::RegisterSet;
use gcnc_machine::code::{Code, Terminator};
use gcnc_machine::isa::{Inst, Opcode, Traits, Unit};

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct ClauseBreaker {
    editor: CodeEditor,
}

#[derive(Clone, Copy)]
struct Clause {
    unit: Unit,
    read: RegisterSet,
    written: RegisterSet,
}

impl Clause {
    fn of(inst: &Inst) -> Self {
        let none = RegisterSet::default();
        Self { unit: inst.opcode.unit(), read: none.with(inst.read()), written: none.with(inst.written()) }
    }

    /// The clause with `inst` at its end, if that can be replayed.
    fn extended(self, inst: &Inst) -> Option<Self> {
        let stores_after_load = inst.opcode.has(Traits::STORE | Traits::ATOMIC) && !self.written.is_empty();
        let (read, written) = (self.read.with(inst.read()), self.written.with(inst.written()));
        (!stores_after_load && !read.intersects(written)).then_some(Self { read, written, ..self })
    }
}

impl ClauseBreaker {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code) {
        self.editor.start(code);
        let mut open: Option<Clause> = None;
        for label in code.labels() {
            for (at, inst) in code.insts_of(label) {
                let unit = inst.opcode.unit();
                open = matches!(unit, Unit::Smem | Unit::Vmem).then(|| match open {
                    Some(clause) if clause.unit == unit => clause.extended(inst).unwrap_or_else(|| {
                        self.editor.insert(at, Inst::new(Opcode::s_nop, &[], &[]));
                        Clause::of(inst)
                    }),
                    _ => Clause::of(inst),
                });
            }
            // Only falling into the next block takes no instruction.
            open = open.filter(|_| code[label].exit == Terminator::Jump(label.next()));
            self.editor.end_block(label);
        }
        self.editor.apply(code);
    }
}
