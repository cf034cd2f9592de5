//! Resolves the hazards of RDNA: the dependences that a chip fails to see until a certain wait or a certain kind of
//! instruction comes between. Each is one of the target's [`Errata`].
//!
//! Needs the final waits, pairs and blocks. It follows what is in danger forwards through each block, and sweeps over
//! the blocks until that stops growing at their starts. A cure comes as late as it can, just before the victim.

mod forwarding;
mod overwrites;
mod stale_scalars;
mod usage;

use crate::edit::CodeEditor;
use crate::layout::may_need_islands;
use crate::register_set::RegisterSet;
use forwarding::RecentResults;
use gcnc_entity::EntityMap;
use gcnc_machine::code::{Code, Label, Terminator};
use gcnc_machine::info::{MachineFunctionInfo, Stage};
use gcnc_machine::isa::{AluWait, Format, Inst, Modifiers, Opcode, Operand, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Errata, Target, WaveSize};
use overwrites::LateReads;
use stale_scalars::StaleScalars;
use usage::Usage;

/// After this many sweeps, a loop that still adds to its header's state cures everything before it turns back. A
/// loop of one vector instruction takes a sweep for each of the results that are remembered.
const EXACT_SWEEPS: usize = 24;
/// The wait states that `s_denorm_mode` needs after a float atomic.
const DENORM_MODE_WAIT_STATES: i32 = 3;
/// The priority of a wave between its exports, on a chip with [`Errata::EXPORT_PRIORITY`].
const NORMAL_PRIORITY: i32 = 2;

/// Whether `code` can have any of these hazards on `target`.
pub(crate) fn is_needed(code: &Code, target: Target) -> bool {
    // Every chip that has another hazard has the first.
    target.has(Errata::HAZARD_CMPX_PERMLANE)
        || target.has(Errata::HAZARD_ATOMIC_DENORM_MODE)
            && code.insts.iter().any(|inst| inst.opcode == Opcode::s_denorm_mode)
}

fn control(opcode: Opcode, immediate: i32) -> Inst {
    Inst::new(opcode, &[], &[]).with(Modifiers::immediate(immediate))
}

/// The index from which on no path leads to a write of EXEC.
fn end_of_exec_writes(code: &Code, target: Target) -> usize {
    if code.labels().any(|label| code[label].exit.successors().any(|to| to <= label)) {
        return code.insts.len();
    }
    debug_assert!(code.blocks.is_sorted_by_key(|block| block.insts.start));
    let writes_exec =
        |inst: &Inst| inst.opcode.unit() != Unit::Valu && Usage::of(inst, target).writes & usage::EXEC != 0;
    code.insts.iter().rposition(writes_exec).map_or(0, |last| last + 1)
}

/// The rules that hold for one shader.
#[derive(Clone, Copy)]
struct Rules {
    target: Target,
    /// Which parts of the state are kept.
    overwrites: bool,
    forwarding: bool,
    stale_scalars: bool,
    parameter_loads: bool,
    export_priority: bool,
    /// Whether EXEC may yet be written, on some path from the instruction in hand.
    precedes_exec_write: bool,
    /// Whether layout may put a branch before any instruction.
    has_islands: bool,
    /// Whether no code comes before the shader's.
    starts_wave: bool,
}

impl Rules {
    fn new(code: &Code, info: &MachineFunctionInfo, target: Target) -> Self {
        let (is_wide, stage) = (target.wave() == WaveSize::Wave64, info.shader.stage);
        let overwrites = target.has(Errata::HAZARD_VMEM_SGPR_WRITE);
        Self {
            target,
            overwrites,
            forwarding: target.has(Errata::HAZARD_TRANSCENDENTAL_USE)
                || is_wide && target.has(Errata::HAZARD_PARTIAL_FORWARDING),
            stale_scalars: target.has(Errata::HAZARD_SGPR_READ) || is_wide && target.has(Errata::HAZARD_MASK_WRITE),
            parameter_loads: target.has(Errata::HAZARD_PARAMETER_LOAD) && stage == Stage::Fragment,
            export_priority: target.has(Errata::EXPORT_PRIORITY) && stage != Stage::Compute,
            precedes_exec_write: true,
            has_islands: overwrites && may_need_islands(code, target),
            starts_wave: !info.convention.follows_part,
        }
    }
}

/// What is in danger at some place. Where paths join, so do their dangers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Dangers {
    late_reads: LateReads,
    results: RecentResults,
    scalars: StaleScalars,
    /// The VGPRs that memory instructions have used since the last vector instruction.
    memory_vgprs: RegisterSet,
    /// Whether the last vector instruction was `v_cmpx`, and whether the last of all was `v_writelane_b32`.
    follows_cmpx: bool,
    follows_writelane: bool,
    /// Whether an atomic has come since the last vector instruction.
    follows_atomic: bool,
}

impl Dangers {
    fn join(&self, other: &Self) -> Self {
        Self {
            late_reads: self.late_reads.join(other.late_reads),
            results: self.results.join(&other.results),
            scalars: self.scalars.join(other.scalars),
            memory_vgprs: self.memory_vgprs.union(other.memory_vgprs),
            follows_cmpx: self.follows_cmpx | other.follows_cmpx,
            follows_writelane: self.follows_writelane | other.follows_writelane,
            follows_atomic: self.follows_atomic | other.follows_atomic,
        }
    }

    /// Notes that `inst` has run.
    #[inline]
    fn record(&mut self, inst: &Inst, usage: &Usage, rules: &Rules) {
        if rules.overwrites {
            self.late_reads.record(inst, usage, rules.target);
            self.follows_writelane = inst.opcode == Opcode::v_writelane_b32;
        }
        if rules.forwarding {
            self.results.record(inst, usage, rules.precedes_exec_write, rules.target);
        }
        if rules.stale_scalars {
            self.scalars.record(inst, usage, rules.target);
        }
        if usage.unit == Unit::Valu {
            (self.follows_cmpx, self.follows_atomic) = (inst.opcode.has(Traits::WRITES_EXEC), false);
        } else if usage.unit == Unit::Vmem {
            self.follows_atomic |=
                inst.opcode.has(Traits::ATOMIC) && rules.target.has(Errata::HAZARD_ATOMIC_DENORM_MODE);
        }
        if rules.parameter_loads {
            if matches!(usage.unit, Unit::Valu | Unit::Export) || usage.drains.contains(AluWait::VM_VSRC) {
                self.memory_vgprs = RegisterSet::default();
            } else if usage.is_vector_memory {
                self.memory_vgprs = self.memory_vgprs.with(inst.read().chain(inst.written()));
            }
        }
    }
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct InterlockInserter {
    dangers: Dangers,
    /// For each block that some path has reached, the dangers at its start, and whether they have grown since its visit.
    entries: EntityMap<Label, Option<(Dangers, bool)>>,
    /// Parameter loads wait by themselves. These are their places and immediates, the final ones last.
    own_waits: Vec<(usize, i32)>,
    end_of_exec_writes: usize,
    editor: CodeEditor,
}

impl InterlockInserter {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, info: &MachineFunctionInfo, target: Target) {
        let mut rules = Rules::new(code, info, target);
        let scalars = StaleScalars::at_start(!rules.starts_wave, target);
        rules.starts_wave &= code.blocks.iter().all(|block| block.exit.successors().all(|to| to != Label::ENTRY));
        self.end_of_exec_writes = if rules.forwarding { end_of_exec_writes(code, target) } else { 0 };
        self.editor.start(code);
        self.entries.reset(code.blocks.len(), None);
        self.entries[Label::ENTRY] = Some((Dangers { scalars, ..Dangers::default() }, true));
        for sweep in 0.. {
            let mut is_settled = true;
            for label in code.labels() {
                if let Some((dangers, is_dirty)) = &mut self.entries[label]
                    && std::mem::take(is_dirty)
                {
                    self.dangers = *dangers;
                    let turns_back = code[label].exit.successors().any(|to| to <= label);
                    self.visit(code, label, turns_back && sweep >= EXACT_SWEEPS, rules);
                    is_settled &= !self.propagate(label, code[label].exit);
                }
            }
            if is_settled {
                break;
            }
        }
        for (at, immediate) in self.own_waits.drain(..) {
            code.insts[at].modifiers.immediate = immediate;
        }
        self.editor.apply(code);
    }

    /// Adds the dangers at the end of a block to its successors'. Returns whether that calls for another sweep.
    fn propagate(&mut self, label: Label, exit: Terminator) -> bool {
        let mut needs_sweep = false;
        for to in exit.successors() {
            let old = self.entries[to].as_ref().map(|entry| &entry.0);
            let joined = old.map_or(self.dangers, |old| old.join(&self.dangers));
            if old != Some(&joined) {
                self.entries[to] = Some((joined, true));
                needs_sweep |= to <= label;
            }
        }
        needs_sweep
    }

    fn visit(&mut self, code: &Code, label: Label, must_cure_all: bool, mut rules: Rules) {
        let (range, exit, rules) = (code[label].range(), code[label].exit, &mut rules);
        if rules.export_priority && label == Label::ENTRY {
            self.insert(range.start, control(Opcode::s_setprio, NORMAL_PRIORITY), rules);
        }
        for (at, inst) in code.insts_of(label) {
            rules.precedes_exec_write = at < self.end_of_exec_writes;
            if rules.has_islands {
                self.dangers.late_reads.cross_branch();
            }
            if inst.opcode == Opcode::s_setpc_b64 {
                self.cure_all(at, rules);
            } else if rules.parameter_loads && inst.opcode.format(rules.target) == Format::Ldsdir {
                self.guard_parameter_load(&code.insts[range.start..=at], at, label, rules);
            }
            self.run_safely(at, inst, rules);
            if rules.export_priority && inst.opcode == Opcode::exp {
                let next = code.insts[at + 1..range.end].first();
                if next.is_none_or(|next| next.opcode != Opcode::exp) {
                    self.yield_after_exports(at + 1, next.is_none() && exit == Terminator::End, rules);
                }
            }
        }
        if must_cure_all {
            // The fillers touch a VGPR, which memory may hold.
            self.wait(range.end, WaitCounts::ALL, rules);
            self.cure_all(range.end, rules);
        }
        // Layout may invert the condition, which reads the same.
        match exit {
            Terminator::Branch { condition, .. } => self.run_safely(range.end, &control(condition.opcode(), 0), rules),
            Terminator::Jump(to) if to != label.next() => self.dangers.late_reads.cross_branch(),
            _ => {}
        }
        self.editor.end_block(label);
    }

    fn insert(&mut self, at: usize, inst: Inst, rules: &Rules) {
        self.dangers.record(&inst, &Usage::of(&inst, rules.target), rules);
        self.editor.insert(at, inst);
    }

    fn wait(&mut self, at: usize, counts: WaitCounts, rules: &Rules) {
        for (opcode, modifiers) in counts.insts(rules.target) {
            self.insert(at, control(opcode, modifiers.immediate), rules);
        }
    }

    /// Inserts what `inst` needs before it, and records it.
    #[inline]
    fn run_safely(&mut self, at: usize, inst: &Inst, rules: &Rules) {
        let (usage, mut wait) = (Usage::of(inst, rules.target), AluWait::empty());
        if self.dangers.follows_cmpx && inst.opcode.has(Traits::PERMUTES) {
            // gfx10 drops a `v_nop` before the vector unit sees it.
            let source = inst.operands[0];
            let filler = if rules.overwrites {
                Inst::new(Opcode::v_mov_b32, &[source], &[source])
            } else {
                control(Opcode::v_nop, 0)
            };
            if rules.overwrites {
                self.wait(at, WaitCounts::NONE.with(Counter::Exp, 0), rules);
            }
            self.insert(at, filler, rules);
        }
        if self.dangers.follows_atomic && inst.opcode == Opcode::s_denorm_mode {
            self.insert(at, control(Opcode::s_nop, DENORM_MODE_WAIT_STATES - 1), rules);
        }
        if rules.overwrites {
            if let Some(cure) = self.dangers.late_reads.cure_for(&usage) {
                self.insert(at, cure, rules);
            }
            // The other hazard of scattered addresses needs more than the five parts that such a chip is given.
            if self.dangers.follows_writelane && inst.is_scattered() && rules.target.has(Errata::HAZARD_WRITELANE_NSA) {
                self.insert(at, control(Opcode::s_nop, 0), rules);
            }
            wait |= self.dangers.late_reads.wait_for(&usage);
        }
        if rules.forwarding && usage.unit == Unit::Valu && self.dangers.results.endanger(inst) {
            wait |= AluWait::VA_VDST;
        }
        if rules.stale_scalars {
            wait |= self.dangers.scalars.wait_for(&usage, rules.target);
        }
        if !wait.is_empty() {
            self.insert(at, wait.inst(), rules);
        }
        self.dangers.record(inst, &usage, rules);
    }

    /// Makes it safe for any code to follow.
    fn cure_all(&mut self, at: usize, rules: &Rules) {
        if self.dangers.follows_cmpx || self.dangers.follows_atomic || self.dangers.follows_writelane {
            let any = Operand::vgpr(0);
            self.insert(at, Inst::new(Opcode::v_mov_b32, &[any], &[any]), rules);
        }
        for cure in self.dangers.late_reads.all_cures() {
            self.insert(at, cure, rules);
        }
        self.insert(at, AluWait::all().inst(), rules);
        self.dangers.scalars.settle_exposure(rules.target, |filler| self.editor.insert(at, filler));
    }

    /// A parameter load, the last of `insts`, does not wait for the instructions that use its register.
    fn guard_parameter_load(&mut self, insts: &[Inst], at: usize, label: Label, rules: &Rules) {
        let Some((load, earlier)) = insts.split_last() else { return };
        let result = load.results[0].reg_or_empty();
        let count =
            forwarding::harmless_vector_instructions(earlier, result, rules.starts_wave && label == Label::ENTRY);
        let (is_in_use, has_field) =
            (self.dangers.memory_vgprs.has_any(result), rules.target.has(Capabilities::CACHE_SCOPES));
        if is_in_use && !has_field {
            self.insert(at, AluWait::VM_VSRC.inst(), rules);
        }
        self.own_waits.push((at, count | if has_field && !is_in_use { Modifiers::NO_WAIT_VM_VSRC } else { 0 }));
    }

    /// After a run of exports the wave must give way, and unless it then ends, wait for them.
    fn yield_after_exports(&mut self, at: usize, is_end: bool, rules: &Rules) {
        let nop = Some(control(Opcode::s_nop, 0));
        let wait = (!is_end).then(|| control(Opcode::s_waitcnt_expcnt, 0));
        let resume = (!is_end).then(|| control(Opcode::s_setprio, NORMAL_PRIORITY));
        for inst in [Some(control(Opcode::s_setprio, 0)), wait, nop, nop, resume].into_iter().flatten() {
            self.insert(at, inst, rules);
        }
    }
}
