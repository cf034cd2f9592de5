//! Waits stand where they are needed, with the largest count that is safe.

use crate::common::*;
use crate::{outline, straight};
use gcnc_machine::code::{Condition, Terminator};
use gcnc_machine::isa::{ExportTarget, Inst, Opcode::*, Operand, WaitCounts};
use gcnc_machine::target::Counter;

fn read(register: Operand) -> Inst {
    mov(v(20), register)
}

/// The counts of the waits in an outline.
fn waits(outline: &str) -> Vec<&str> {
    outline.split("; ").filter(|item| item.contains("cnt(")).collect()
}

#[test]
fn later_loads_and_stores_may_stay_outstanding() {
    assert_eq!(
        straight("gfx700", &[load(1), load(2), store(0), read(v(1)), read(v(1))]),
        "buffer_load_dword; buffer_load_dword; buffer_store_dword; vmcnt(2); v_mov_b32; v_mov_b32"
    );
}

#[test]
fn a_count_never_reaches_the_value_that_does_not_wait() {
    let insts: Vec<_> = [load(1)].into_iter().chain([load(2); 20]).chain([read(v(1))]).collect();
    assert_eq!(waits(&straight("gfx803", &insts)), ["vmcnt(14)"]);
    assert_eq!(waits(&straight("gfx900", &insts)), ["vmcnt(20)"]);
}

#[test]
fn only_zero_covers_a_scalar_load_but_lds_is_in_order() {
    assert_eq!(waits(&straight("gfx900", &[scalar_load(8), scalar_load(9), read(s(8)), read(s(9))])), ["lgkmcnt(0)"]);
    assert_eq!(waits(&straight("gfx900", &[lds_read(1), scalar_load(8), lds_read(2), read(v(1))])), ["lgkmcnt(1)"]);
}

#[test]
fn only_a_load_of_the_same_queue_overwrites_a_pending_result_freely() {
    assert!(waits(&straight("gfx900", &[load(1), load(1)])).is_empty());
    assert_eq!(waits(&straight("gfx900", &[load(1), lds_read(1)])), ["vmcnt(0)"]);
    assert_eq!(waits(&straight("gfx900", &[load(1), mov(v(1), v(0))])), ["vmcnt(0)"]);
    assert_eq!(waits(&straight("gfx900", &[scalar_load(8), scalar_load(8)])), ["lgkmcnt(0)"]);
}

#[test]
fn exports_hold_their_data_and_exec() {
    let (first, second) = (export(ExportTarget::parameter(0), 1), export(ExportTarget::parameter(1), 2));
    assert!(waits(&straight("gfx900", &[first, read(v(1))])).is_empty());
    assert_eq!(waits(&straight("gfx900", &[first, second, mov(v(1), v(0))])), ["expcnt(1)"]);
    let position = export(ExportTarget::position(0), 2);
    assert_eq!(waits(&straight("gfx900", &[first, position, mov(v(1), v(0))])), ["expcnt(0)"]);
    let mask = Inst::new(s_and_saveexec_b64, &[Operand::sgprs(8, 2)], &[Operand::VCC]);
    assert_eq!(waits(&straight("gfx900", &[first, second, mask])), ["expcnt(0)"]);
}

#[test]
fn waits_for_loads_merge_across_parameters_but_not_across_a_position() {
    let (parameter, position) = (ExportTarget::parameter, ExportTarget::position);
    let after = |first| straight("gfx900", &[load(1), load(2), export(first, 1), export(parameter(1), 2)]);
    assert_eq!(waits(&after(parameter(0))), ["vmcnt(0)"]);
    assert_eq!(waits(&after(position(0))), ["vmcnt(1)", "vmcnt(0)"]);
}

#[test]
fn stores_hold_their_data_on_gfx6_alone() {
    let insts = [store(1), mov(v(1), v(0))];
    assert_eq!(waits(&straight("gfx600", &insts)), ["expcnt(0)"]);
    assert!(waits(&straight("gfx700", &insts)).is_empty());
}

#[test]
fn waits_that_lie_close_together_merge() {
    assert_eq!(
        straight("gfx900", &[load(1), scalar_load(8), read(v(1)), read(s(8))]),
        "buffer_load_dword; s_load_dword; vmcnt(0) lgkmcnt(0); v_mov_b32; v_mov_b32"
    );
}

#[test]
fn a_barrier_s_own_wait_keeps_only_what_is_outstanding() {
    let fence =
        plain(s_waitcnt).with(WaitCounts::NONE.with(Counter::Vm, 0).with(Counter::Lgkm, 0).modifiers(target("gfx900")));
    assert_eq!(straight("gfx900", &[fence, plain(s_barrier)]), "s_barrier");
    assert_eq!(straight("gfx900", &[store(1), fence, plain(s_barrier)]), "buffer_store_dword; vmcnt(0); s_barrier");
    assert_eq!(straight("gfx900", &[lds_write(1), plain(s_barrier)]), "ds_write_b32; lgkmcnt(0); s_barrier");
    let both = [store(1), lds_write(1), fence, plain(s_barrier), read(v(1))];
    assert_eq!(waits(&straight("gfx900", &both)), ["vmcnt(0) lgkmcnt(0)"]);
}

#[test]
fn a_join_takes_the_worse_path() {
    let blocks = code(&[
        (&[load(1), load(2)], branch(Condition::Scc0, 2, 1)),
        (&[load(3), load(4)], jump(2)),
        (&[read(v(1))], Terminator::End),
    ]);
    assert_eq!(waits(&outline("gfx900", blocks)), ["vmcnt(1)"]);
}

#[test]
fn a_load_is_awaited_in_the_next_round_of_its_loop() {
    let blocks = code(&[(&[read(v(1)), load(1), store(0)], branch(Condition::Scc0, 0, 1)), (&[], Terminator::End)]);
    assert_eq!(
        outline("gfx900", blocks),
        ".L0:; vmcnt(1); v_mov_b32; buffer_load_dword; buffer_store_dword; s_cbranch_scc0 .L0; s_endpgm"
    );
}

#[test]
fn a_stale_vccz_is_rewritten_before_a_branch() {
    let branching = |name, insts: &[Inst]| {
        let blocks = [(insts, branch(Condition::VccZero, 2, 1)), (&[plain(v_nop)], jump(2)), (&[], Terminator::End)];
        outline(name, code(&blocks)).split("; s_cbranch").next().unwrap().to_owned()
    };
    let compare = Inst::new(v_cmp_eq_u32, &[Operand::VCC], &[v(0), v(1)]);
    assert_eq!(branching("gfx700", &[scalar_load(8), compare]), "s_load_dword; v_cmp_eq_u32; lgkmcnt(0); s_mov_b64");
    assert_eq!(branching("gfx803", &[scalar_load(8), compare]), "s_load_dword; v_cmp_eq_u32");
    assert_eq!(branching("gfx700", &[compare]), "v_cmp_eq_u32");
    assert_eq!(branching("gfx900", &[compare, mov(s(106), s(0))]), "v_cmp_eq_u32; s_mov_b32; s_mov_b64");
}
