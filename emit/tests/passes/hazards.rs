//! Each pair of instructions that needs wait states gets them, on just the chips that need them.

use crate::common::*;
use crate::{outline, straight};
use gcnc_machine::code::{Condition, Terminator};
use gcnc_machine::isa::{DppControl, Flags, Inst, Modifiers, Opcode::*, Operand, Special};

fn first_lane(to: u8) -> Inst {
    Inst::new(v_readfirstlane_b32, &[s(to)], &[v(1)])
}

/// The wait states that are put between two instructions on gfx6, gfx7, gfx8 and gfx9, where both exist.
fn states(earlier: Inst, later: Inst) -> Vec<u32> {
    let has_both = |name: &&str| [earlier, later].iter().all(|inst| inst.validate(target(name)).is_ok());
    let count = |name| {
        let states = |item: &str| item.strip_prefix("s_nop ").map_or(0, |count| count.parse::<u32>().unwrap() + 1);
        straight(name, &[earlier, later]).split("; ").map(states).sum()
    };
    ["gfx600", "gfx700", "gfx803", "gfx900"].into_iter().filter(has_both).map(count).collect()
}

#[test]
fn memory_instructions_after_a_write_of_their_sgprs() {
    let buffer_load = Inst::new(s_buffer_load_dword, &[s(8)], &[BUFFER]);
    assert_eq!(states(first_lane(0), scalar_load(8)), [4, 0, 0, 0]);
    assert_eq!(states(mov(s(4), s(0)), buffer_load), [4, 0, 0, 0]);
    assert_eq!(states(mov(s(0), s(4)), scalar_load(8)), [0; 4]);
    assert_eq!(states(first_lane(7), load(2)), [5; 4]);
    assert_eq!(states(first_lane(8), load(2)), [0; 4]);
}

#[test]
fn arithmetic_after_a_vector_write_of_a_lane_number_or_a_mask() {
    let compare = Inst::new(v_cmp_eq_u32, &[Operand::VCC], &[v(0), v(1)]);
    assert_eq!(states(first_lane(0), Inst::new(v_readlane_b32, &[s(1)], &[v(2), s(0)])), [4; 4]);
    assert_eq!(states(compare, Inst::new(v_div_fmas_f32, &[v(0)], &[v(1), v(2), v(3)])), [4; 4]);
    assert_eq!(states(compare, mov(v(0), Operand::Special(Special::Vccz))), [5; 4]);
}

#[test]
fn dpp_after_a_write_of_its_source_or_exec() {
    let dpp = mov(v(2), v(1)).with(Modifiers::dpp(DppControl::RowMirror));
    assert_eq!(states(mov(v(1), v(0)), dpp), [2, 2]);
    assert_eq!(states(Inst::new(v_cmpx_eq_u32, &[Operand::VCC], &[v(0), v(1)]), dpp), [5, 5]);
}

#[test]
fn overwriting_the_data_of_a_wide_store() {
    let wide = |soffset| Inst::new(buffer_store_dwordx4, &[], &[BUFFER, Operand::Off, soffset, Operand::vgprs(0, 4)]);
    // On gfx6 the wait for expcnt is the wait state.
    assert_eq!(states(wide(Operand::ZERO), mov(v(3), v(9))), [0, 1, 1, 1]);
    assert_eq!(states(wide(s(0)), mov(v(3), v(9))), [0; 4]);
}

#[test]
fn readers_of_m0_and_of_hardware_registers() {
    let (set_m0, mode) = (mov(Operand::M0, s(0)), Modifiers::immediate(0x0801));
    let interpolate = Inst::new(v_interp_p1_f32, &[v(1)], &[v(0)]).with(Modifiers::attribute(0, 0));
    let set_mode = Inst::new(s_setreg_b32, &[], &[s(0)]).with(mode);
    assert_eq!(states(set_m0, interpolate), [0, 0, 0, 1]);
    assert_eq!(states(set_m0, lds_read(1)), [0; 4]);
    assert_eq!(states(set_m0, lds_read(1).with(Modifiers::NONE.with(Flags::GDS))), [1; 4]);
    assert_eq!(states(interpolate, first_lane(0)), [1, 0, 0, 0]);
    assert_eq!(states(set_mode, set_mode), [1, 1, 2, 2]);
    assert_eq!(states(set_mode, Inst::new(s_getreg_b32, &[s(1)], &[]).with(mode)), [2; 4]);
}

#[test]
fn instructions_in_between_count() {
    assert_eq!(
        straight("gfx900", &[first_lane(4), plain(v_nop), plain(v_nop), load(2), load(3)]),
        "v_readfirstlane_b32; v_nop; v_nop; s_nop 2; buffer_load_dword; buffer_load_dword"
    );
}

#[test]
fn the_shortest_path_decides_even_round_a_loop() {
    let skipping = code(&[
        (&[first_lane(4)], branch(Condition::Scc0, 2, 1)),
        (&[plain(v_nop); 2], jump(2)),
        (&[load(2)], Terminator::End),
    ]);
    assert!(outline("gfx900", skipping).ends_with(".L0:; s_nop 3; buffer_load_dword; s_endpgm"));
    let looping = code(&[(&[store(2), first_lane(4)], branch(Condition::Scc0, 0, 1)), (&[], Terminator::End)]);
    assert!(outline("gfx900", looping).starts_with(".L0:; s_nop 3; buffer_store_dword"));
}
