//! Puts `s_clause` before runs of loads, so that RDNA issues them without those of another wave in between. Loads that
//! lie together tend to share cache lines. It affects only speed, and needs the final waits, which end a run.

use crate::edit::CodeEditor;
use crate::layout::may_need_islands;
use gcnc_machine::code::Code;
use gcnc_machine::isa::{Format, Inst, Modifiers, Opcode, Traits};
use gcnc_machine::target::{Errata, Target};

/// What the loads of a clause must agree in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar,
    Buffer,
    Global,
    Image,
    Sample,
}

impl Kind {
    #[inline]
    fn of(inst: &Inst, target: Target) -> Option<Self> {
        if !inst.opcode.has(Traits::LOAD) || inst.is_scattered() && target.has(Errata::NSA_CLAUSE) {
            return None;
        }
        match inst.opcode.format(target) {
            Format::Smem => Some(Self::Scalar),
            Format::Mubuf | Format::Mtbuf => Some(Self::Buffer),
            Format::Global | Format::Scratch => Some(Self::Global),
            // LLVM takes it for a sample, and ACO for a load.
            Format::Mimg if inst.opcode == Opcode::image_msaa_load => None,
            Format::Mimg => Some(if inst.opcode.takes_sampler() { Self::Sample } else { Self::Image }),
            _ => None,
        }
    }

    /// The fewest loads that are worth the instruction. The scalar cache is seldom under pressure.
    fn min_length(self) -> usize {
        if self == Self::Scalar { 4 } else { 2 }
    }
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct ClauseFormer {
    editor: CodeEditor,
}

impl ClauseFormer {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        // An island must not fall within a clause.
        if may_need_islands(code, target) {
            return;
        }
        self.editor.start(code);
        for label in code.labels() {
            let mut rest = code[label].range();
            while let Some(at) = rest.next() {
                let Some(kind) = Kind::of(&code.insts[at], target) else { continue };
                let candidates = code.insts[rest.clone()].iter().take(usize::from(target.limits.max_clause) - 1);
                let more = candidates.take_while(|inst| Kind::of(inst, target) == Some(kind)).count();
                if 1 + more >= kind.min_length() {
                    self.editor
                        .insert(at, Inst::new(Opcode::s_clause, &[], &[]).with(Modifiers::immediate(more as i32)));
                }
                rest.start += more;
            }
            self.editor.end_block(label);
        }
        self.editor.apply(code);
    }
}
