//! The checker rejects allocations that have been broken on purpose.

use super::{
    WAVE,
    generate::{Shape, generate},
    target,
};
use crate::{
    Allocator, Fault, Options, Outcome,
    check::{Subject, check},
    trace::Trace,
};
use gcnc_machine::{
    code::{Code, Terminator},
    function::{InstFlags, MachineFunction},
    isa::{Inst, Opcode, Operand, Reg, Traits},
    target::{MaskOp, Target},
};

/// A right allocation.
#[derive(Clone)]
struct Case {
    function: MachineFunction,
    code: Code,
    trace: Trace,
    target: Target,
    scratch_bytes: u32,
}

impl Case {
    fn new(seed: u64) -> Self {
        let original = generate(seed, Shape { statements: 60, reach: 80, phis: 8, depth: 2 });
        let (mut function, mut allocator, mut code) = (original.clone(), Allocator::default(), Code::default());
        let (target, options) = (target("gfx803"), Options { schedule: true, tiny_budget: true, verify: true });
        assert_eq!(allocator.allocate(&mut function, target, options, &mut code), Ok(Outcome::Done));
        let scratch_bytes = function.info.shader.scratch_bytes;
        Self { function: original, code, trace: allocator.trace, target, scratch_bytes }
    }

    fn fault(&self) -> Option<Fault> {
        let Self { function, code, trace, target, scratch_bytes } = self;
        let subject = Subject { function, code, trace, target: *target, scratch_bytes: *scratch_bytes };
        check(&subject).err().map(|error| error.fault)
    }

    /// The index of each instruction with `opcode` that is not a real instruction of the function.
    fn added(&self, opcode: Opcode) -> Vec<usize> {
        let is_added =
            |index| !self.trace.insts.iter().any(|traced| traced.long_form.is_some() && traced.code.start == index);
        (0..self.code.insts.len()).filter(|&index| self.code.insts[index].opcode == opcode && is_added(index)).collect()
    }

    /// Puts a move that does nothing in place of an instruction.
    fn erase(&mut self, index: usize) {
        self.code.insts[index] = Inst::new(Opcode::s_mov_b32, &[Operand::sgpr(0)], &[Operand::sgpr(0)]);
    }
}

/// The verdicts on changing, one at a time, each of the first `sites` of a few functions.
fn verdicts(sites: impl Fn(&Case) -> Vec<usize>, change: impl Fn(&mut Case, usize)) -> Vec<Option<Fault>> {
    let mut verdicts = Vec::new();
    for case in (0..2000).map(Case::new) {
        for site in sites(&case).into_iter().take(3) {
            let mut broken = case.clone();
            change(&mut broken, site);
            verdicts.push(broken.fault());
        }
        if verdicts.len() >= 20 {
            return verdicts;
        }
    }
    panic!("too few places to tamper with")
}

#[track_caller]
fn assert_all(verdicts: &[Option<Fault>], is_expected: impl Fn(&Fault) -> bool) {
    assert!(verdicts.iter().all(|fault| fault.as_ref().is_some_and(&is_expected)), "{verdicts:?}");
}

/// Some changes are harmless, since they touch only an undefined phi, or a dword that nothing reads.
#[track_caller]
fn assert_most(verdicts: &[Option<Fault>], is_expected: impl Fn(&Fault) -> bool) {
    assert!(
        verdicts.iter().flatten().filter(|fault| is_expected(fault)).count() * 3 >= verdicts.len() * 2,
        "{verdicts:?}"
    );
}

fn is_lost(fault: &Fault) -> bool {
    matches!(fault, Fault::Lost(_))
}

/// The places in the trace of the real instructions that `is_wanted`.
fn traced(case: &Case, is_wanted: impl Fn(&Inst) -> bool) -> Vec<usize> {
    (0..case.trace.insts.len())
        .filter(|&index| case.trace.insts[index].long_form.is_some_and(|inst| is_wanted(&inst)))
        .collect()
}

/// Changes a real instruction, as a faulty allocator would: in the code and in the trace.
fn rewrite(case: &mut Case, site: usize, change: impl Fn(&mut Inst)) {
    let traced = &mut case.trace.insts[site];
    let long_form = traced.long_form.as_mut().unwrap();
    change(long_form);
    case.code.insts[traced.code.start] = *long_form;
    case.code.insts[traced.code.start].shorten(case.target);
}

#[test]
fn an_operand_in_a_register_that_was_never_written() {
    let sites = |case: &Case| traced(case, |inst| inst.opcode == Opcode::image_sample);
    let change = |case: &mut Case, site| rewrite(case, site, |inst| inst.operands[2] = Operand::sgprs(96, 4));
    assert_most(&verdicts(sites, change), is_lost);
}

#[test]
fn a_result_in_the_wrong_register() {
    let sites = |case: &Case| {
        traced(case, |inst| inst.opcode == WAVE.opcode(MaskOp::Move) && inst.operands[0] == WAVE.exec().into())
    };
    let change =
        |case: &mut Case, site| rewrite(case, site, |inst| inst.results[0] = Operand::sgprs(100, WAVE.mask_dwords()));
    assert_all(&verdicts(sites, change), is_lost);
}

#[test]
fn a_changed_offset() {
    let sites = |case: &Case| traced(case, |inst| inst.opcode == Opcode::ds_write_b32);
    let change = |case: &mut Case, site| rewrite(case, site, |inst| inst.modifiers.immediate = 4);
    assert_all(&verdicts(sites, change), |fault| *fault == Fault::Changed);
}

#[test]
fn a_missing_move_spill_or_reload() {
    use Opcode::*;
    for opcode in
        [v_mov_b32, s_mov_b32, v_xor_b32, v_writelane_b32, v_readlane_b32, buffer_store_dword, buffer_load_dword]
    {
        assert_most(&verdicts(|case| case.added(opcode), Case::erase), |fault| {
            is_lost(fault) || *fault == Fault::Foreign
        });
    }
}

#[test]
fn exec_left_wide_or_not_restored() {
    let narrowings = verdicts(|case| case.added(WAVE.opcode(MaskOp::AndSaveExec)), Case::erase);
    assert_all(&narrowings, |fault| *fault == Fault::Exec);
    let restores = |case: &Case| {
        case.added(WAVE.opcode(MaskOp::Move))
            .into_iter()
            .filter(|&index| case.code.insts[index].results[0] == WAVE.exec().into())
            .collect()
    };
    assert_all(&verdicts(restores, Case::erase), |fault| matches!(fault, Fault::Exec | Fault::Constraint));
}

#[test]
fn a_spill_beyond_the_declared_scratch() {
    let sites = |case: &Case| case.added(Opcode::buffer_store_dword).into_iter().take(1).collect();
    let change = |case: &mut Case, _| case.scratch_bytes = case.function.info.shader.scratch_bytes;
    assert_all(&verdicts(sites, change), |fault| *fault == Fault::Scratch);
}

#[test]
fn a_move_into_m0() {
    let sites = |case: &Case| {
        let is_in_copy = |index: &usize| case.trace.insts.iter().any(|traced| traced.code.contains(index));
        case.added(Opcode::s_movk_i32).into_iter().filter(|index| !is_in_copy(index)).collect()
    };
    let change = |case: &mut Case, site: usize| case.code.insts[site].results[0] = Reg::M0.into();
    assert_all(&verdicts(sites, change), |fault| *fault == Fault::Constraint);
}

#[test]
fn a_dropped_store() {
    let sites = |case: &Case| traced(case, |inst| inst.opcode.has(Traits::STORE));
    let change = |case: &mut Case, site| {
        let dropped = case.trace.insts.remove(site);
        case.trace.block_ends.values_mut().iter_mut().filter(|end| **end > site).for_each(|end| *end -= 1);
        case.erase(dropped.code.start);
    };
    assert_all(&verdicts(sites, change), |fault| matches!(fault, Fault::Missing | Fault::Order));
}

#[test]
fn a_load_that_passed_a_store() {
    // The function is changed instead of the code: in it, the load now follows the store.
    let sites = |case: &Case| {
        let function = &case.function;
        let inst = |position: usize| function.inst_at(position);
        let is_pair = |&position: &usize| {
            inst(position).opcode() == Some(Opcode::image_sample)
                && !inst(position).has(InstFlags::REORDERABLE)
                && case.trace.insts.iter().any(|traced| traced.id == function.order[position])
                && next_store(function, position).is_some()
        };
        (0..function.order.len()).filter(is_pair).collect()
    };
    let change = |case: &mut Case, site| {
        let store = next_store(&case.function, site).unwrap();
        case.function.order[site..=store].rotate_left(1);
    };
    assert_all(&verdicts(sites, change), |fault| *fault == Fault::Order);
}

/// The position of the next buffer store in the same block.
fn next_store(function: &MachineFunction, position: usize) -> Option<usize> {
    let end = function.blocks.values().iter().map(|block| block.range().end).find(|&end| end > position)?;
    (position..end).find(|&later| function.inst_at(later).opcode() == Some(Opcode::buffer_store_dwordx4))
}

#[test]
fn a_branch_the_wrong_way_round() {
    let sites = |case: &Case| {
        (0..case.code.blocks.len()).filter(|&label| case.code.blocks[label].exit.successors().count() == 2).collect()
    };
    let change = |case: &mut Case, site: usize| {
        if let Terminator::Branch { condition, .. } = &mut case.code.blocks[site].exit {
            *condition = condition.inverse();
        }
    };
    assert_all(&verdicts(sites, change), |_| true);
}
