//! Inserts `s_waitcnt`, because the hardware does not stall on a register that memory has yet to fill or read.
//!
//! Needs assigned registers, and `flat_` addresses that reach only global memory. Afterwards a wait covers every
//! such register on every path, no LDS write is outstanding at `s_barrier`, and no branch reads a stale VCCZ. An
//! `s_waitcnt` that was there already keeps only the counts that wait for something.
//!
//! It sweeps over the blocks until what is outstanding at their starts stops growing: once without loops, and never
//! more than [`EXACT_SWEEPS`] + 1 times.

mod scoreboard;

use crate::edit::{Edit, Editor};
use gcnc_machine::code::{Block, Code, Condition, Exit};
use gcnc_machine::isa::{Inst, Opcode, Operand, Reg, Unit, WaitCounts};
use gcnc_machine::target::{Errata, Target};
use scoreboard::{Outstanding, Scoreboard, stricter};
use std::ops::Range;

/// After this many sweeps, a loop that still adds to its header's state waits for everything before it turns back.
const EXACT_SWEEPS: usize = 4;

/// A wait joins the one before if no more than this many instructions, all arithmetic, lie between. Those then run
/// after the stall instead of during it, which costs about as much as the wait that is saved.
const MERGE_DISTANCE: usize = 4;

#[derive(Clone, Debug, Default)]
struct BlockState {
    /// What is outstanding at its start, in `states`; `None` until a path reaches it.
    entry: Option<Range<usize>>,
    is_vccz_stale: bool,
    is_dirty: bool,
    /// The result of its last visit, in `edits`.
    edits: Range<usize>,
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct WaitInserter {
    board: Scoreboard,
    blocks: Vec<BlockState>,
    /// Sorted runs, one for each state that a block's start has had.
    states: Vec<Outstanding>,
    edits: Vec<Edit>,
    /// The last wait in `edits` and its counts, while another may still join it.
    open_wait: Option<(usize, WaitCounts)>,
    /// Whether any branch of the shader does.
    reads_vccz: bool,
    is_vccz_stale: bool,
    editor: Editor,
}

impl WaitInserter {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        self.states.clear();
        self.edits.clear();
        self.blocks.clear();
        self.blocks.resize(code.blocks.len(), BlockState::default());
        let Some(first) = self.blocks.first_mut() else { return };
        (first.entry, first.is_dirty) = (Some(0..0), true);
        self.reads_vccz = code.blocks.iter().any(|block| branches_on_vccz(block.exit));
        for sweep in 0.. {
            let mut is_settled = true;
            for (index, block) in code.blocks.iter().enumerate() {
                if std::mem::take(&mut self.blocks[index].is_dirty) {
                    let turns_back = block.exit.successors().any(|label| label.index() <= index);
                    self.visit(index, block, &code.insts, turns_back && sweep >= EXACT_SWEEPS, target);
                    is_settled &= !self.propagate(index, block.exit);
                }
            }
            if is_settled {
                break;
            }
        }
        if !self.edits.is_empty() {
            self.editor.apply(code, |index| &self.edits[self.blocks[index].edits.clone()]);
        }
    }

    fn visit(&mut self, index: usize, block: &Block, insts: &[Inst], must_drain: bool, target: Target) {
        let (state, first_edit) = (&self.blocks[index], self.edits.len());
        self.board.start(&self.states[state.entry.clone().unwrap_or_default()]);
        (self.is_vccz_stale, self.open_wait) = (state.is_vccz_stale, None);
        for (at, inst) in block.range().zip(&insts[block.range()]) {
            if inst.opcode == Opcode::s_waitcnt {
                self.wait(at, self.board.trim(WaitCounts::from_immediate(inst.modifiers.immediate, target)), target);
                self.edits.push(Edit::Remove(at));
                continue;
            }
            if !self.board.is_clear(inst) {
                let needed = self.board.needed_by(inst, target);
                self.wait(at, needed, target);
            }
            if self.reads_vccz {
                self.track_vccz(inst, target);
            }
            if !matches!(inst.opcode.unit(), Unit::Salu | Unit::Valu) {
                self.board.issue(inst, target);
                self.open_wait = None;
            }
        }
        let end = block.range().end;
        if must_drain {
            self.wait(end, self.board.everything(), target);
        }
        if must_drain || branches_on_vccz(block.exit) {
            self.refresh_vccz(end, target);
        }
        self.blocks[index].edits = first_edit..self.edits.len();
    }

    #[inline]
    fn wait(&mut self, at: usize, counts: WaitCounts, target: Target) {
        if counts == WaitCounts::NONE {
            return;
        }
        let counts = WaitCounts {
            vm: if counts.vm == u8::MAX { counts.vm } else { counts.vm.min(target.limits.max_vmcnt - 1) },
            ..counts
        };
        self.board.wait(counts);
        let waitcnt = |counts: WaitCounts| Inst::new(Opcode::s_waitcnt, &[], &[]).with(counts.modifiers(target));
        if let Some((edit, earlier)) = &mut self.open_wait
            && let Edit::Insert(earlier_at, inst) = &mut self.edits[*edit]
            && at - *earlier_at <= MERGE_DISTANCE
        {
            *earlier = stricter(*earlier, counts);
            *inst = waitcnt(*earlier);
        } else {
            self.open_wait = Some((self.edits.len(), counts));
            self.edits.push(Edit::Insert(at, waitcnt(counts)));
        }
    }

    /// VCCZ follows only a write of all of VCC by an ALU, and on some chips a scalar load corrupts it.
    #[inline]
    fn track_vccz(&mut self, inst: &Inst, target: Target) {
        let is_scalar_load = inst.opcode.unit() == Unit::Smem;
        if let Some(written) = inst.written().find(|reg| reg.overlaps(Reg::VCC)) {
            let is_corrupted = target.has(Errata::SMEM_VCCZ) && self.board.has_scalar_loads();
            self.is_vccz_stale = written != Reg::VCC || is_scalar_load || is_corrupted;
        }
        self.is_vccz_stale |= is_scalar_load && target.has(Errata::SMEM_VCCZ);
    }

    fn refresh_vccz(&mut self, at: usize, target: Target) {
        if std::mem::take(&mut self.is_vccz_stale) {
            let rewrite = Inst::new(Opcode::s_mov_b64, &[Operand::VCC], &[Operand::VCC]);
            let mut needed = self.board.needed_by(&rewrite, target);
            if target.has(Errata::SMEM_VCCZ) && self.board.has_scalar_loads() {
                needed.lgkm = 0;
            }
            self.wait(at, needed, target);
            self.edits.push(Edit::Insert(at, rewrite));
        }
    }

    /// Adds the state at the end of block `index` to its successors'. Returns whether that calls for another sweep.
    fn propagate(&mut self, index: usize, exit: Exit) -> bool {
        let start = self.states.len();
        self.board.finish(&mut self.states);
        let outgoing = start..self.states.len();
        let mut needs_sweep = false;
        for label in exit.successors() {
            let successor = &mut self.blocks[label.index()];
            let grown = match successor.entry.clone() {
                None => Some(outgoing.clone()),
                Some(entry) => merge(&mut self.states, entry, outgoing.clone()),
            };
            if grown.is_some() || self.is_vccz_stale && !successor.is_vccz_stale {
                successor.entry = grown.or(successor.entry.take());
                successor.is_vccz_stale |= self.is_vccz_stale;
                successor.is_dirty = true;
                needs_sweep |= label.index() <= index;
            }
        }
        needs_sweep
    }
}

fn branches_on_vccz(exit: Exit) -> bool {
    matches!(exit, Exit::Branch { condition: Condition::VccZero | Condition::VccNonZero, .. })
}

/// Appends the union of two sorted runs of `states`, with the lesser of two ages, unless that is just `old`.
fn merge(states: &mut Vec<Outstanding>, old: Range<usize>, new: Range<usize>) -> Option<Range<usize>> {
    let (start, mut left, mut right) = (states.len(), old.clone(), new);
    while !left.is_empty() && !right.is_empty() {
        let (a, b) = (states[left.start], states[right.start]);
        left.start += usize::from(a.key() <= b.key());
        right.start += usize::from(b.key() <= a.key());
        states.push(a.min(b));
    }
    states.extend_from_within(left);
    states.extend_from_within(right);
    if states[start..] == states[old] {
        states.truncate(start);
        return None;
    }
    Some(start..states.len())
}
