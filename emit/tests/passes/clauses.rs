//! With xnack on, each run of memory instructions can be replayed.

use crate::common::*;
use crate::{outline, straight};
use gcnc_machine::code::{Condition, Terminator};
use gcnc_machine::isa::{Flags, Inst, Modifiers, Opcode::*, Operand};

fn indexed_load(to: u8, index: u8) -> Inst {
    Inst::new(buffer_load_dword, &[v(to)], &[BUFFER, v(index), Operand::ZERO]).with(Modifiers::NONE.with(Flags::OFFEN))
}

fn is_broken(target: &str, insts: &[Inst]) -> bool {
    straight(target, insts).contains("s_nop")
}

#[test]
fn a_clause_ends_before_a_load_into_what_it_reads() {
    let clobbering = [indexed_load(1, 0), indexed_load(2, 3), load(0)];
    assert_eq!(straight("gfx902", &clobbering), "buffer_load_dword; buffer_load_dword; s_nop 0; buffer_load_dword");
    assert!(is_broken("gfx801", &[scalar_load(8), Inst::new(s_load_dword, &[s(1)], &[Operand::sgprs(2, 2)])]));
    assert!(!is_broken("gfx900", &clobbering));
    assert!(!is_broken("gfx902", &[indexed_load(1, 0), indexed_load(2, 0)]));
    assert!(!is_broken("gfx902", &[indexed_load(1, 0), scalar_load(8), load(0)]));
}

#[test]
fn no_store_follows_a_load() {
    assert!(is_broken("gfx902", &[load(1), store(2)]));
    assert!(!is_broken("gfx902", &[store(1), store(2), load(3)]));
}

#[test]
fn a_clause_goes_on_into_the_next_block() {
    let code = code(&[(&[load(1)], jump(1)), (&[store(2)], branch(Condition::Scc0, 1, 2)), (&[], Terminator::End)]);
    assert!(outline("gfx902", code).starts_with("buffer_load_dword; .L0:; s_nop 0; buffer_store_dword"));
}
