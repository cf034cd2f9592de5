//! Inserts `s_waitcnt` and its kin, because the hardware does not stall on a register that memory has yet to fill or read.
//!
//! Needs assigned registers, and `flat_` addresses that reach only global memory. Afterwards a wait covers every
//! such register on every path, no LDS write is outstanding at `s_barrier`, and no branch reads a stale VCCZ. A
//! wait that was there already keeps only the counts that wait for something.
//!
//! It sweeps over the blocks until what is outstanding at their starts stops growing: once without loops, and never
//! more than [`EXACT_SWEEPS`] + 1 times.

mod scoreboard;

use crate::edit::CodeEditor;
use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Condition, Label, Terminator};
use gcnc_machine::isa::{Detail, Flags, Format, Inst, Opcode, Operand, Reg, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Errata, MaskOp, Target, WaitEvent};
use scoreboard::{Outstanding, Scoreboard};
use std::ops::Range;

/// After this many sweeps, a loop that still adds to its header's state waits for everything before it turns back.
const EXACT_SWEEPS: usize = 4;

/// A wait joins the one before if no more than this many instructions lie between, all arithmetic or exports that
/// nothing is waiting for. Those then run after the stall instead of during it, which costs about as much as the wait
/// that is saved.
const MERGE_DISTANCE: usize = 4;

/// What is known at the start of a block that some path has reached.
#[derive(Clone, Debug)]
struct BlockEntry {
    /// What is outstanding, in `states`.
    outstanding: Range<usize>,
    is_vccz_stale: bool,
    /// Whether this has grown since the block's last visit.
    is_dirty: bool,
}

/// A wait that a later one may still join.
#[derive(Clone, Debug)]
struct OpenWait {
    counts: WaitCounts,
    at: usize,
    /// The edits that insert its instructions.
    edits: Range<usize>,
    /// Whether an export has come since, which a count of exports would include.
    precedes_export: bool,
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct WaitInserter {
    board: Scoreboard,
    entries: EntityMap<Label, Option<BlockEntry>>,
    /// Sorted runs, one for each state that a block's start has had.
    states: Vec<Outstanding>,
    open_wait: Option<OpenWait>,
    /// Interpolations wait for their parameters by themselves. These are their places and counts, the final ones last.
    own_waits: Vec<(usize, u8)>,
    /// Whether any branch of the shader does.
    reads_vccz: bool,
    is_vccz_stale: bool,
    editor: CodeEditor,
}

impl WaitInserter {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        self.board.set_target(target);
        self.states.clear();
        self.editor.start(code);
        self.entries.reset(code.blocks.len(), None);
        self.entries[Label::ENTRY] = Some(BlockEntry { outstanding: 0..0, is_vccz_stale: false, is_dirty: true });
        self.reads_vccz = code.blocks.iter().any(|block| branches_on_vccz(block.exit));
        for sweep in 0.. {
            let mut is_settled = true;
            for label in code.labels() {
                if let Some(entry) = &mut self.entries[label]
                    && std::mem::take(&mut entry.is_dirty)
                {
                    self.board.start(&self.states[entry.outstanding.clone()]);
                    (self.is_vccz_stale, self.open_wait) = (entry.is_vccz_stale, None);
                    let turns_back = code[label].exit.successors().any(|to| to <= label);
                    self.visit(code, label, turns_back && sweep >= EXACT_SWEEPS, target);
                    is_settled &= !self.propagate(label, code[label].exit);
                }
            }
            if is_settled {
                break;
            }
        }
        for (at, count) in self.own_waits.drain(..) {
            code.insts[at].modifiers.immediate = count.min(target.counters[Counter::Exp].max()).into();
        }
        self.editor.apply(code);
    }

    fn visit(&mut self, code: &Code, label: Label, must_drain: bool, target: Target) {
        let loads_parameters = target.has(Capabilities::PARAMETER_LOADS);
        for (at, inst) in code.insts_of(label) {
            if inst.opcode.unit() == Unit::Salu
                && let Some(counts) = WaitCounts::of(inst, target)
            {
                self.wait(at, self.board.trim(counts), target);
                self.editor.remove(at);
                continue;
            }
            if loads_parameters && inst.opcode.format(target) == Format::Vinterp {
                self.wait_in_interpolation(at, inst, target);
            } else if !self.board.is_clear(inst) {
                let needed = self.board.needed_by(inst, target);
                self.wait(at, needed, target);
            }
            if self.reads_vccz {
                self.track_vccz(inst, target);
            }
            if !matches!(inst.opcode.unit(), Unit::Salu | Unit::Valu) {
                self.board.issue(inst, target);
                // A later count includes this operation, so it would mean less in an earlier wait.
                let is_parameter =
                    matches!(inst.modifiers.detail, Detail::Export { target, .. } if target.is_parameter());
                match &mut self.open_wait {
                    Some(open) if is_parameter => open.precedes_export = true,
                    open => *open = None,
                }
                // GDS holds its operands and EXEC as an export does. It is too rare to be worth a queue.
                if inst.modifiers.has(Flags::GDS) {
                    self.wait(at + 1, WaitCounts::NONE.with(Counter::Exp, 0).with(Counter::Lgkm, 0), target);
                }
            } else if matches!(inst.opcode, Opcode::s_sendmsg_rtn_b32 | Opcode::s_sendmsg_rtn_b64) {
                self.board.enqueue(WaitEvent::Scalar, &[inst.results[0].reg_or_empty()]);
                self.open_wait = None;
            }
        }
        let end = code[label].range().end;
        if must_drain {
            self.wait(end, self.board.trim(WaitCounts::ALL), target);
        }
        if must_drain || branches_on_vccz(code[label].exit) {
            self.refresh_vccz(end, target);
        }
        self.editor.end_block(label);
    }

    #[inline]
    fn wait(&mut self, at: usize, counts: WaitCounts, target: Target) {
        if counts == WaitCounts::NONE {
            return;
        }
        self.board.wait(counts);
        let inst = |(opcode, modifiers)| Inst::new(opcode, &[], &[]).with(modifiers);
        if let Some(earlier) = &mut self.open_wait
            && at - earlier.at <= MERGE_DISTANCE
            && (!earlier.precedes_export || counts[Counter::Exp] == WaitCounts::NO_WAIT)
        {
            let both = earlier.counts.stricter(counts);
            // Where each counter has an instruction of its own, joining two would save nothing.
            if both.insts(target).count() == earlier.edits.len() {
                earlier.counts = both;
                return earlier
                    .edits
                    .clone()
                    .zip(both.insts(target))
                    .for_each(|(edit, wait)| self.editor.amend(edit, inst(wait)));
            }
        }
        let first = self.editor.next_number();
        counts.insts(target).for_each(|wait| self.editor.insert(at, inst(wait)));
        self.open_wait = Some(OpenWait { counts, at, edits: first..self.editor.next_number(), precedes_export: false });
    }

    fn wait_in_interpolation(&mut self, at: usize, inst: &Inst, target: Target) {
        let needed = self.board.needed_by(inst, target);
        self.wait(at, needed.with(Counter::Exp, WaitCounts::NO_WAIT), target);
        self.board.wait(WaitCounts::NONE.with(Counter::Exp, needed[Counter::Exp]));
        self.own_waits.push((at, needed[Counter::Exp]));
    }

    /// Whether a scalar load is outstanding on a chip where that corrupts VCCZ.
    fn is_vccz_unsafe(&self, target: Target) -> bool {
        target.has(Errata::SMEM_VCCZ) && self.board.is_busy(WaitEvent::Scalar)
    }

    /// VCCZ follows only a write of all of VCC by an ALU, and on some chips a scalar load corrupts it.
    #[inline]
    fn track_vccz(&mut self, inst: &Inst, target: Target) {
        let is_scalar_load = inst.opcode.unit() == Unit::Smem;
        if let Some(written) = inst.written().find(|reg| reg.overlaps(Reg::VCC)) {
            self.is_vccz_stale = written != target.wave().vcc() || is_scalar_load || self.is_vccz_unsafe(target);
        }
        self.is_vccz_stale |= is_scalar_load && target.has(Errata::SMEM_VCCZ);
    }

    /// Moving VCC onto itself makes the hardware work VCCZ out again.
    fn refresh_vccz(&mut self, at: usize, target: Target) {
        if std::mem::take(&mut self.is_vccz_stale) {
            let vcc = Operand::Reg(target.wave().vcc());
            let rewrite = Inst::new(target.wave().opcode(MaskOp::Move), &[vcc], &[vcc]);
            let mut needed = self.board.needed_by(&rewrite, target);
            if self.is_vccz_unsafe(target) {
                needed[target.counters[WaitEvent::Scalar].counter] = 0;
            }
            self.wait(at, needed, target);
            self.editor.insert(at, rewrite);
            self.open_wait = None;
        }
    }

    /// Adds the state at the end of a block to its successors'. Returns whether that calls for another sweep.
    fn propagate(&mut self, label: Label, exit: Terminator) -> bool {
        let start = self.states.len();
        self.board.finish(&mut self.states);
        let (outgoing, is_vccz_stale) = (start..self.states.len(), self.is_vccz_stale);
        let mut needs_sweep = false;
        for to in exit.successors() {
            let has_grown = match &mut self.entries[to] {
                unreached @ None => {
                    *unreached = Some(BlockEntry { outstanding: outgoing.clone(), is_vccz_stale, is_dirty: true });
                    true
                }
                Some(entry) => {
                    let grown = merge(&mut self.states, entry.outstanding.clone(), outgoing.clone());
                    let has_grown = grown.is_some() || is_vccz_stale && !entry.is_vccz_stale;
                    if let Some(grown) = grown {
                        entry.outstanding = grown;
                    }
                    entry.is_vccz_stale |= is_vccz_stale;
                    entry.is_dirty |= has_grown;
                    has_grown
                }
            };
            // This sweep has yet to come to a later block.
            needs_sweep |= has_grown && to <= label;
        }
        needs_sweep
    }
}

fn branches_on_vccz(exit: Terminator) -> bool {
    matches!(exit, Terminator::Branch { condition: Condition::VccZero | Condition::VccNonZero, .. })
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
