//! Inserts `s_nop`, because some pairs of instructions go wrong unless a few others lie between them.
//!
//! Needs the final waits and blocks, since every instruction and branch between the two counts. Afterwards each pair
//! is far enough apart on every path. It keeps ACO's rules as well as LLVM's. An instruction that can be the second of
//! a pair looks back over at most five others on each path.

use crate::edit::{Edit, Editor};
use crate::layout::branches_on_edge;
use gcnc_machine::code::{Code, Label};
use gcnc_machine::isa::{Class, Detail, Flags, Format, Inst, Modifiers, Opcode, Operand, Reg, Special, Traits, Unit};
use gcnc_machine::target::{Errata, Target};

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct HazardResolver {
    /// Every edge as its end and its start, sorted.
    edges: Vec<(Label, Label)>,
    /// For each instruction, the wait states that were put before it.
    padding: Vec<u8>,
    /// Paths still to follow backwards: a block, the index to go back from, and the wait states passed so far.
    paths: Vec<(Label, usize, u8)>,
    edits: Vec<Edit>,
    /// Where each block's edits end.
    edit_ends: Vec<usize>,
    editor: Editor,
}

impl HazardResolver {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        let labelled = || (0..).map(Label).zip(&code.blocks);
        self.edges.clear();
        self.edges.extend(labelled().flat_map(|(from, block)| block.exit.successors().map(move |to| (to, from))));
        self.edges.sort_unstable();
        self.padding.clear();
        self.padding.resize(code.insts.len(), 0);
        self.edits.clear();
        self.edit_ends.clear();
        self.edit_ends.push(0);
        for (label, block) in labelled() {
            let mut may_follow_store = true;
            for (at, inst) in block.range().zip(&code.insts[block.range()]) {
                let missing = match reach(inst, may_follow_store, target) {
                    0 => 0,
                    reach => self.missing_states(code, label, at, reach, target),
                };
                if missing > 0 {
                    self.padding[at] = missing;
                    self.edits.push(Edit::Insert(
                        at,
                        Inst::new(Opcode::s_nop, &[], &[]).with(Modifiers::immediate(i32::from(missing) - 1)),
                    ));
                }
                may_follow_store = inst.opcode.has(Traits::STORE | Traits::ATOMIC);
            }
            self.edit_ends.push(self.edits.len());
        }
        if !self.edits.is_empty() {
            self.editor.apply(code, |index| &self.edits[self.edit_ends[index]..self.edit_ends[index + 1]]);
        }
    }

    /// The wait states that the worst path lacks before the instruction at `at`.
    fn missing_states(&mut self, code: &Code, label: Label, at: usize, reach: u8, target: Target) -> u8 {
        let (later, mut missing) = (&code.insts[at], 0);
        self.paths.push((label, at, 0));
        while let Some((label, mut index, mut passed)) = self.paths.pop() {
            while passed < reach && index > code.blocks[label.index()].range().start {
                index -= 1;
                let earlier = &code.insts[index];
                missing = distance(earlier, later, target).saturating_sub(passed).max(missing);
                let extra = if earlier.opcode == Opcode::s_nop { earlier.modifiers.immediate as u8 & 7 } else { 0 };
                passed += 1 + extra + self.padding[index];
            }
            if passed < reach {
                let edges = &self.edges[self.edges.partition_point(|edge| edge.0 < label)..];
                for &(_, from) in edges.iter().take_while(|edge| edge.0 == label) {
                    let block = &code.blocks[from.index()];
                    self.paths.push((from, block.range().end, passed + branches_on_edge(from, block.exit, label)));
                }
            }
        }
        missing
    }
}

/// No [`distance`] to `inst` is larger than this.
#[inline]
fn reach(inst: &Inst, may_follow_store: bool, target: Target) -> u8 {
    let opcode = inst.opcode;
    match opcode.unit() {
        Unit::Valu if is_dpp(inst) || inst.operands.iter().any(|operand| matches!(operand, Operand::Special(_))) => 5,
        Unit::Valu if opcode.has(Traits::READS_VCC | Traits::LANE_SELECT) => 4,
        Unit::Valu if opcode.has(Traits::READS_M0) && target.has(Errata::HAZARD_M0_READ) => 1,
        Unit::Valu => u8::from(may_follow_store || opcode.has(Traits::SCALAR_RESULT)),
        Unit::Vmem => 5,
        Unit::Smem if target.has(Errata::HAZARD_SMEM_SGPR) => 4,
        Unit::Salu if opcode.has(Traits::SIDE_EFFECTS | Traits::READS_M0) => 2,
        Unit::Lds => u8::from(inst.modifiers.has(Flags::GDS)),
        _ => 0,
    }
}

/// How many wait states must lie between two instructions.
#[inline]
fn distance(earlier: &Inst, later: &Inst, target: Target) -> u8 {
    match earlier.opcode.unit() {
        // The usual case: memory instructions do not mind a fresh VGPR.
        Unit::Valu if later.opcode.unit() != Unit::Valu && writes_only_vgprs(earlier) => 0,
        Unit::Valu => after_vector_alu(earlier, later, target),
        Unit::Salu => after_scalar_alu(earlier, later, target),
        Unit::Vmem => u8::from(
            later.opcode.unit() == Unit::Valu
                && late_read_data(earlier, target).is_some_and(|data| writes(later, data)),
        ),
        _ => 0,
    }
}

fn is_dpp(inst: &Inst) -> bool {
    matches!(inst.modifiers.detail, Detail::Dpp(_))
}

fn writes_only_vgprs(inst: &Inst) -> bool {
    inst.results[0].is_vgpr() && inst.results[1] == Operand::Off
}

fn writes(inst: &Inst, reg: Reg) -> bool {
    inst.written().any(|written| written.overlaps(reg))
        || inst.opcode.has(Traits::WRITES_EXEC) && reg.overlaps(Reg::EXEC)
        || inst.opcode.has(Traits::WRITES_M0) && reg == Reg::M0
}

fn after_vector_alu(earlier: &Inst, later: &Inst, target: Target) -> u8 {
    let feeds = |is_vector| later.read().any(|reg| reg.is_vector() == is_vector && writes(earlier, reg));
    let feeds_flag = |flag, reg| later.operands.contains(&Operand::Special(flag)) && writes(earlier, reg);
    let (opcode, is_interpolation) = (later.opcode, || earlier.opcode.format(target) == Format::Vintrp);
    match opcode.unit() {
        Unit::Vmem if feeds(false) || writes(earlier, Reg::EXEC) => 5,
        Unit::Smem if target.has(Errata::HAZARD_SMEM_SGPR) && feeds(false) => 4,
        Unit::Valu if feeds_flag(Special::Vccz, Reg::VCC) || feeds_flag(Special::Execz, Reg::EXEC) => 5,
        Unit::Valu if is_dpp(later) && writes(earlier, Reg::EXEC) => 5,
        Unit::Valu if is_dpp(later) && feeds(true) => 2,
        Unit::Valu if opcode.has(Traits::READS_VCC) && writes(earlier, Reg::VCC) => 4,
        Unit::Valu
            if opcode.has(Traits::LANE_SELECT) && later.operands[1].reg().is_some_and(|lane| writes(earlier, lane)) =>
        {
            4
        }
        Unit::Valu if opcode.has(Traits::SCALAR_RESULT) => {
            u8::from(target.has(Errata::HAZARD_INTERP_READLANE) && is_interpolation() && feeds(true))
        }
        _ => 0,
    }
}

fn after_scalar_alu(earlier: &Inst, later: &Inst, target: Target) -> u8 {
    let opcode = later.opcode;
    let is_setreg = |inst: &Inst| matches!(inst.opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32);
    if is_setreg(earlier) && (earlier.modifiers.immediate ^ later.modifiers.immediate) & 63 == 0 {
        return match opcode {
            Opcode::s_getreg_b32 => 2,
            _ if is_setreg(later) => 1 + u8::from(target.has(Errata::HAZARD_SLOW_SETREG)),
            _ => 0,
        };
    }
    if opcode.unit() == Unit::Smem {
        let is_buffer_load = opcode.operands().first() == Some(&Class::B128);
        return 4 * u8::from(
            target.has(Errata::HAZARD_SMEM_SGPR) && is_buffer_load && later.read().any(|reg| writes(earlier, reg)),
        );
    }
    let reads_m0_early = || match opcode.format(target) {
        Format::Sopp => opcode.has(Traits::READS_M0),
        Format::Ds => later.modifiers.has(Flags::GDS),
        Format::Vintrp | Format::Sop1 => opcode.has(Traits::READS_M0) && target.has(Errata::HAZARD_M0_READ),
        _ => later.modifiers.has(Flags::LDS) && target.has(Errata::HAZARD_M0_READ),
    };
    u8::from(writes(earlier, Reg::M0) && reads_m0_early())
}

/// The data of a store that is still being read while the next instruction runs.
fn late_read_data(store: &Inst, target: Target) -> Option<Reg> {
    let is_late = match store.opcode.format(target) {
        Format::Mubuf | Format::Mtbuf => store.operands[2].reg().is_none(),
        Format::Mimg => store.modifiers.has(Flags::R128),
        _ => true,
    };
    store.stored_data().filter(|data| is_late && data.dwords() > 2)
}
