//! Ties the instruction table, the encoder and the printer to LLVM's assembler and disassembler.

mod common;

use gcnc_machine::isa::{Inst, Opcode};
use gcnc_machine::target::{MaskOp, Target, WaveSize};
use std::collections::BTreeMap;
use std::process::Command;

/// Forms of each opcode on each chip. The chips of a generation get different ones.
const FORMS: usize = 12;

/// What `llvm-mc` makes of each line: its text and bytes, or its complaint.
fn llvm_mc(target: Target, options: &[&str], lines: &[String]) -> Vec<Result<(String, Vec<u8>), String>> {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, lines.join("\n")).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn-mesa-mesa3d", "-show-encoding", &format!("-mcpu={target}")]).args(options);
    let output = command.arg(input.path()).output().expect("llvm-mc-22 must be on the PATH");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());

    let complaint = |line: &str| {
        let (number, message) = line.strip_prefix(input.path().to_str()?)?[1..].split_once(':')?;
        Some((number.parse::<usize>().ok()? - 1, message.to_owned()))
    };
    let mut complaints: BTreeMap<_, _> = stderr.lines().filter_map(complaint).collect();
    let mut made = stdout.lines().filter_map(|line| line.split_once("; encoding: [")).map(|(text, bytes)| {
        let byte = |hex: &str| u8::from_str_radix(&hex[2..4], 16).unwrap();
        (text.trim().to_owned(), bytes.split(',').map(byte).collect())
    });
    (0..lines.len()).map(|index| complaints.remove(&index).map_or_else(|| Ok(made.next().unwrap()), Err)).collect()
}

fn bytes(inst: &Inst, target: Target) -> Vec<u8> {
    let mut words = Vec::new();
    inst.encode(target, &mut words);
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn texts(insts: &[Inst], target: Target) -> Vec<String> {
    insts.iter().map(|inst| inst.display(target).to_string()).collect()
}

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_row_assembles_to_our_bytes_and_prints_as_our_text() {
    let mut faults = Vec::new();
    for target in Target::all() {
        let insts = common::samples(target, FORMS);
        let texts = texts(&insts, target);
        for ((inst, text), theirs) in insts.iter().zip(&texts).zip(llvm_mc(target, &[], &texts)) {
            let ours = bytes(inst, target);
            match theirs {
                Ok((_, theirs)) if theirs != ours => {
                    faults.push(format!("{target} {text}: {ours:x?}, not {theirs:x?}"))
                }
                Ok((theirs, _)) if theirs != *text => faults.push(format!("{target} {text}: prints as {theirs}")),
                Ok(_) => {}
                Err(complaint) => faults.push(format!("{target} {text}: {complaint}")),
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn an_opcode_that_a_chip_lacks_does_not_assemble_there() {
    let mut examples = BTreeMap::new();
    for target in Target::all() {
        examples
            .extend(common::samples(target, 1).into_iter().map(|inst| (inst.opcode, inst.display(target).to_string())));
    }
    let unused: Vec<_> = Opcode::ALL.iter().copied().filter(|opcode| !examples.contains_key(opcode)).collect();
    let only_for_wave32 = [MaskOp::AndSaveExec, MaskOp::OrSaveExec].map(|op| WaveSize::Wave32.opcode(op));
    assert_eq!(unused, only_for_wave32, "a row is on no chip");
    let mut faults = Vec::new();
    for target in Target::all() {
        let present: Vec<_> = Opcode::ALL.iter().filter(|op| op.is_on(target)).map(|op| op.mnemonic(target)).collect();
        // LLVM assembles the buffer accesses of three dwords for gfx6, which lacks them. From gfx8 on it takes
        // `v_mul_lo_i32` as another name for `v_mul_lo_u32`.
        let is_exempt = |opcode| {
            matches!(opcode, Opcode::buffer_load_dwordx3 | Opcode::buffer_store_dwordx3 | Opcode::v_mul_lo_i32)
        };
        let is_absent =
            |&&opcode: &&Opcode| !opcode.is_on(target) && !present.contains(&opcode.name()) && !is_exempt(opcode);
        let names: Vec<_> = Opcode::ALL.iter().filter(is_absent).map(|opcode| opcode.name().to_owned()).collect();
        for (name, theirs) in names.iter().zip(llvm_mc(target, &[], &names)) {
            if !theirs.is_err_and(|complaint| complaint.contains("not supported on this GPU")) {
                faults.push(format!("{target} has {name}"));
            }
        }
    }
    assert_none(&faults);
}
