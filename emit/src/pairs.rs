//! Joins vector operations into `v_dual` instructions, of which a wave of 32 issues one in the time of a single operation.
//!
//! Needs the final waits, since nothing moves across one. An operation takes the first partner among the next few
//! instructions that can move up to it. Scheduling and allocation have put likely partners close together.

use crate::edit::CodeEditor;
use gcnc_machine::code::Code;
use gcnc_machine::isa::{DualHalf, Format, Inst, Reg, Traits, Unit};
use gcnc_machine::target::Target;

/// How far a partner may move up.
const WINDOW: usize = 6;

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct Pairer {
    editor: CodeEditor,
}

impl Pairer {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        self.editor.start(code);
        for label in code.labels() {
            // A bit for each instruction from this one on that has moved into an earlier one.
            let (range, mut moved) = (code[label].range(), 0u32);
            for at in range.clone() {
                if moved & 1 != 0 {
                    self.editor.remove(at);
                } else if let Some((distance, pair)) = find_pair(&code.insts[at..range.end], moved, target) {
                    code.insts[at] = pair;
                    moved |= 1 << distance;
                }
                moved >>= 1;
            }
            self.editor.end_block(label);
        }
        self.editor.apply(code);
    }
}

/// How far off a partner for the first of `insts` is, and the instruction that does both.
#[inline]
fn find_pair(insts: &[Inst], moved: u32, target: Target) -> Option<(usize, Inst)> {
    let first = DualHalf::of(&insts[0])?;
    let remaining = |end: usize| (1..end).filter(move |distance| moved >> distance & 1 == 0);
    for distance in remaining(insts.len().min(WINDOW + 1)) {
        let candidate = &insts[distance];
        let Some(second) = DualHalf::of(candidate) else {
            if can_be_passed(candidate, target) {
                continue;
            }
            break;
        };
        if first.is_odd() != second.is_odd()
            && !needs(candidate, &insts[0])
            && remaining(distance).all(|between| can_exchange(&insts[between], candidate))
            && let Some(pair) = first.join(&second, target)
        {
            return Some((distance, pair));
        }
    }
    None
}

/// Whether a vector operation may move from behind `inst` to before it, if they share no register.
fn can_be_passed(inst: &Inst, target: Target) -> bool {
    let hidden = Traits::SIDE_EFFECTS | Traits::WRITES_EXEC | Traits::WRITES_M0 | Traits::RELATIVE;
    // An interpolation holds a wait.
    matches!(inst.opcode.unit(), Unit::Valu | Unit::Salu)
        && !inst.opcode.has(hidden)
        && inst.opcode.format(target) != Format::Vinterp
        && !inst.results[0].reg_or_empty().overlaps(Reg::EXEC)
}

/// Whether `reader` reads a register that `writer` writes.
#[inline]
fn needs(reader: &Inst, writer: &Inst) -> bool {
    writer.written().any(|written| reader.operands.iter().any(|operand| operand.reg_or_empty().overlaps(written)))
}

fn can_exchange(earlier: &Inst, later: &Inst) -> bool {
    let result = later.results[0].reg_or_empty();
    !needs(later, earlier) && !needs(earlier, later) && earlier.written().all(|written| !written.overlaps(result))
}
