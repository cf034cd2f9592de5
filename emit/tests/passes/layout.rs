//! Jumps are threaded, needless branches go, and a branch of any length arrives.

use crate::common::*;
use crate::outline;
use gcnc_emit::Emitter;
use gcnc_machine::code::{Code, Condition::Scc0, SourceLoc, Terminator};
use gcnc_machine::info::MachineFunctionInfo;
use gcnc_machine::isa::{self, Inst, Modifiers, Opcode::*, Operand};
use rand::{Rng, SeedableRng, rngs::SmallRng};

#[test]
fn a_condition_is_inverted_to_fall_through() {
    let blocks = code(&[(&[], branch(Scc0, 1, 2)), (&[plain(v_nop)], jump(2)), (&[plain(s_barrier)], Terminator::End)]);
    assert_eq!(outline("gfx600", blocks), "s_cbranch_scc1 .L0; v_nop; .L0:; s_barrier; s_endpgm");
}

#[test]
fn empty_and_unreachable_blocks_go_and_a_branch_between_them_too() {
    let blocks = code(&[
        (&[plain(v_nop)], branch(Scc0, 1, 3)),
        (&[], jump(3)),
        (&[load(1)], jump(4)),
        (&[], jump(4)),
        (&[plain(s_barrier)], Terminator::End),
    ]);
    assert_eq!(outline("gfx600", blocks), "v_nop; s_barrier; s_endpgm");
}

#[test]
fn a_jump_to_the_end_is_the_end() {
    let blocks = code(&[
        (&[], branch(Scc0, 2, 1)),
        (&[plain(v_nop)], jump(3)),
        (&[plain(s_barrier)], jump(3)),
        (&[], Terminator::End),
    ]);
    assert_eq!(outline("gfx600", blocks), "s_cbranch_scc0 .L0; v_nop; s_endpgm; .L0:; s_barrier; s_endpgm");
}

#[test]
fn an_empty_endless_loop_stays_one() {
    assert_eq!(outline("gfx600", code(&[(&[], jump(0))])), ".L0:; s_branch .L0");
    let blocks = code(&[(&[plain(v_nop)], jump(1)), (&[], jump(2)), (&[], jump(1))]);
    assert_eq!(outline("gfx600", blocks), "v_nop; .L0:; s_branch .L0");
}

#[test]
fn constant_data_is_found_from_the_program_counter() {
    let (mut emitter, info) = (Emitter::default(), MachineFunctionInfo { float_mode: 0xC0, ..Default::default() });
    let program = emitter.finish(&mut sample(), &info, target("gfx900")).unwrap();
    let bytes: Vec<_> = program.text.iter().flat_map(|word| word.to_le_bytes()).collect();
    // `s_getpc_b64` gives 4, and the third word is the literal that is added.
    assert_eq!(bytes[4 + program.text[2] as usize..], [5, 6, 7, 8, 9, 10, 0, 0]);
}

/// The number of the next block that the wave enters from word `at` with this SCC, if it does not end.
fn next_marker(text: &[u32], mut at: usize, scc: bool) -> Option<u32> {
    loop {
        let (inst, length) = isa::decode(&text[at..], target("gfx900")).unwrap();
        at += length;
        match (inst.opcode, scc) {
            (s_endpgm, _) => return None,
            (s_movk_i32, _) => return Some(inst.modifiers.immediate as u32),
            (s_branch, _) | (s_cbranch_scc0, false) | (s_cbranch_scc1, true) => {
                at = at.strict_add_signed(inst.modifiers.immediate as isize);
            }
            _ => {}
        }
    }
}

#[test]
fn long_branches_arrive_forwards_and_backwards() {
    const BLOCKS: u32 = 60;
    let (mut rng, mut code) = (SmallRng::seed_from_u64(1), Code::default());
    for number in 0..BLOCKS {
        code.push(Inst::new(s_movk_i32, &[s(0)], &[]).with(Modifiers::immediate(number as i32)), SourceLoc(number + 1));
        for _ in 0..rng.random_range(0..3000) {
            code.push(mov(v(0), if rng.random() { v(1) } else { Operand::int(1000) }), SourceLoc::NONE);
        }
        code.end_block(branch(Scc0, rng.random_range(0..BLOCKS), (number + 1) % BLOCKS));
    }
    let exits: Vec<_> = code.blocks.iter().map(|block| block.exit).collect();
    let (mut emitter, info) = (Emitter::default(), MachineFunctionInfo { float_mode: 0xC0, ..Default::default() });
    let program = emitter.finish(&mut code, &info, target("gfx900")).unwrap();
    let text = program.text;
    assert!(text.len() > 100_000);
    for (number, exit) in (0..).zip(exits) {
        let start = text.iter().position(|&word| word == 0xB000_0000 | number).unwrap();
        let expected: Vec<_> = exit.successors().map(|label| Some(label.0)).collect();
        assert_eq!([false, true].map(|scc| next_marker(text, start + 1, scc)), expected[..], "block {number}");
    }
}

#[test]
fn broken_code_is_refused_by_name() {
    let constant = Inst::new(s_add_u32, &[s(0)], &[s(0), Operand::constant_data(0)]);
    for (code, message) in [
        (Code::default(), "there is no block"),
        (code(&[(&[], jump(1))]), "an exit leads to no block"),
        (code(&[(&[plain(s_endpgm)], Terminator::End)]), "a block has a branch inside it"),
        (code(&[(&[constant], Terminator::End)]), "without an s_getpc_b64"),
        (code(&[(&[mov(s(0), v(0))], Terminator::End)]), "block 0, `s_mov_b32 s0, v0`: operand 0 is of the wrong kind"),
    ] {
        let error = gcnc_emit::validate(&code, target("gfx600")).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn no_branch_on_gfx1010_goes_over_63_words() {
    // The first branch comes to that distance only once the second has grown.
    let (short, long) = ([plain(v_nop); 61], [plain(v_nop); 2]);
    let blocks = || {
        code(&[
            (&[], branch(Scc0, 3, 1)),
            (&[], branch(Scc0, 4, 2)),
            (&short, jump(3)),
            (&long, jump(4)),
            (&[plain(s_barrier)], Terminator::End),
        ])
    };
    let distances = |name| {
        let (mut emitter, info) = (Emitter::default(), MachineFunctionInfo { float_mode: 0xC0, ..Default::default() });
        let text = emitter.finish(&mut blocks(), &info, target(name)).unwrap().text;
        let insts = text.iter().map(|&word| isa::decode(&[word], target(name)).unwrap().0);
        Vec::from_iter(insts.filter(|inst| inst.opcode == s_cbranch_scc0).map(|inst| inst.modifiers.immediate))
    };
    assert_eq!(distances("gfx1030"), [62, 63]);
    assert_eq!(distances("gfx1010"), [64, 64]);
}

#[test]
fn an_opcode_that_the_chip_lacks_is_never_encoded() {
    let (mut code, info) = (code(&[(&[plain(s_barrier)], Terminator::End)]), MachineFunctionInfo::default());
    let error = Emitter::default().finish(&mut code, &info, target("gfx1201")).unwrap_err().to_string();
    assert!(error.contains("an opcode that the chip lacks"), "{error}");
}
