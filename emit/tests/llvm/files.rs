//! Runs the files in `tests/files`, which show what emission adds to a piece of RDNA code.
//!
//! A case is a title after `==`, the targets after `on`, and instructions as `llvm-mc` prints them. Those marked `+` are
//! the ones that emission must add; with `-`, it must remove them. A line `@ NAME` starts a block, and a branch names one.
//! `s_delay_alu` and `s_clause` count only in the cases that show one.

use crate::common::target;
use gcnc_emit::Emitter;
use gcnc_machine::code::{Code, Condition, Label, SourceLoc, Terminator};
use gcnc_machine::info::{MachineFunctionInfo, PsInputs, Stage};
use gcnc_machine::isa::{Inst, decode};
use gcnc_machine::target::Target;
use std::io::Write;
use std::process::{Command, Stdio};

/// The instruction on each line.
fn assemble(lines: &[&str], target: Target) -> Vec<Inst> {
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={target}")]);
    command.arg(format!("-mattr=+wavefrontsize{}", target.wave().lanes()));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("llvm-mc-22 must be on the PATH");
    child.stdin.take().unwrap().write_all(lines.join("\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{target} lacks some of {lines:?}");
    let inst = |(_, list): (&str, &str)| {
        let bytes: Vec<_> = list.split(',').map(|hex| u8::from_str_radix(&hex[2..4], 16).unwrap()).collect();
        decode(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)), target).unwrap().0
    };
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| line.split_once("; encoding: ["))
        .map(inst)
        .collect()
}

fn is_inst(line: &&str) -> bool {
    !line.starts_with('@') && !line.contains("branch")
}

fn code(lines: &[&str], target: Target) -> Code {
    let mut insts = assemble(&Vec::from_iter(lines.iter().copied().filter(is_inst)), target).into_iter();
    let ends_block = |line: &&&str| !is_inst(line);
    let label = |name: &str| {
        let position = lines.iter().filter(ends_block).position(|line| line.strip_prefix("@ ") == Some(name));
        Label::new(position.unwrap() + 1)
    };
    let mut code = Code::default();
    for line in lines {
        let next = Label::new(code.blocks.len() + 1);
        let branch = |condition, to| Terminator::Branch { condition, taken: label(to), otherwise: next };
        match line.split_once(' ') {
            Some(("@", _)) => code.end_block(Terminator::Jump(next)),
            Some(("s_cbranch_scc0", to)) => code.end_block(branch(Condition::Scc0, to)),
            Some(("s_cbranch_vccz", to)) => code.end_block(branch(Condition::VccZero, to)),
            _ => code.push(insts.next().unwrap(), SourceLoc::NONE),
        }
    }
    code.end_block(Terminator::End);
    code
}

fn check(case: &str) -> Vec<String> {
    let mut lines = case.lines().filter(|line| !line.is_empty());
    let (title, words) = (lines.next().unwrap(), Vec::from_iter(lines.next().unwrap().split(' ').skip(1)));
    let side = |own: &'static str, other: char| {
        lines.clone().filter(move |line| !line.starts_with(other)).map(move |line| line.trim_start_matches(own))
    };
    let (given, expected) = (Vec::from_iter(side("- ", '+')), Vec::from_iter(side("+ ", '-').filter(is_inst)));
    let mut info = MachineFunctionInfo { float_mode: 0xC0, ..Default::default() };
    info.shader.stage = if words.contains(&"fragment") { Stage::Fragment } else { Stage::Compute };
    (info.spi_ps_input_ena, info.spi_ps_input_addr) = (PsInputs::PERSP_CENTER, PsInputs::PERSP_CENTER);
    info.convention.follows_part = words.contains(&"follows_part");
    let is_shown =
        |line: &&str| ["s_delay_alu", "s_clause"].iter().all(|hint| !line.starts_with(hint) || case.contains(hint));
    let fault = |name: &&str| {
        let (target, mut emitter) = (target(name), Emitter::default());
        let listing = emitter.finish(&mut code(&given, target), &info, target).unwrap().listing(None);
        let body = listing.split_once("\n_:\n").unwrap().1.lines().filter_map(|line| line.strip_prefix('\t'));
        let found = Vec::from_iter(body.filter(is_inst).filter(is_shown).filter(|&line| line != "s_endpgm"));
        // The lines of a case may be spelled for another of its targets.
        let same = assemble(&found, target) == assemble(&expected, target);
        (!same).then(|| format!("{title}, on {name}:\n{}\n", found.join("\n")))
    };
    words.iter().filter(|word| word.starts_with("gfx")).filter_map(fault).collect()
}

fn check_file(text: &str) {
    let faults: Vec<_> = text.split("== ").skip(1).flat_map(check).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn waits() {
    check_file(include_str!("../files/waits.txt"));
}

#[test]
fn hazards() {
    check_file(include_str!("../files/hazards.txt"));
}

#[test]
fn pairs_clauses_and_delays() {
    check_file(include_str!("../files/speed.txt"));
}
