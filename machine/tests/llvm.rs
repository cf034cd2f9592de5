//! Ties the instruction table, the encoder and the printer to LLVM's assembler and disassembler.

mod common;

use gcnc_machine::isa::{Inst, Opcode, Unit};
use gcnc_machine::target::{Capabilities, Generation, Target, WaveSize};
use std::collections::BTreeMap;
use std::process::Command;

/// Forms of each opcode on each chip. The chips of a generation get different ones.
const FORMS: usize = 12;
const RDNA_FORMS: usize = 6;

/// What `llvm-mc` makes of each line: its text and bytes, or its complaint.
fn llvm_mc(target: Target, features: &[&str], lines: &[String]) -> Vec<Result<(String, Vec<u8>), String>> {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, lines.join("\n")).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn-mesa-mesa3d", "-show-encoding", &format!("-mcpu={target}")]);
    let mut features = features.to_vec();
    if target.has(Capabilities::WAVE32) {
        features.push(if target.wave() == WaveSize::Wave32 { "+wavefrontsize32" } else { "+wavefrontsize64" });
    }
    command.arg(format!("-mattr={}", features.join(",")));
    let output = command.arg(input.path()).output().expect("llvm-mc-22 must be on the PATH");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());

    let complaint = |line: &str| {
        let (number, message) = line.strip_prefix(input.path().to_str()?)?[1..].split_once(':')?;
        Some((number.parse::<usize>().ok()? - 1, message.to_owned()))
    };
    let mut complaints: BTreeMap<_, _> = stderr.lines().filter_map(complaint).collect();
    let mut made = stdout.lines().filter_map(|line| line.split_once("; encoding: [")).map(|(text, bytes)| {
        let byte = |hex: &str| u8::from_str_radix(&hex[2..4], 16).unwrap();
        (text.split_whitespace().collect::<Vec<_>>().join(" "), bytes.split(',').map(byte).collect())
    });
    (0..lines.len()).map(|index| complaints.remove(&index).map_or_else(|| Ok(made.next().unwrap()), Err)).collect()
}

fn bytes(inst: &Inst, target: Target) -> Vec<u8> {
    let mut words = Vec::new();
    inst.encode(target, &mut words);
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Every GCN chip. The many RDNA chips take turns with the two sizes of wave.
fn targets() -> impl Iterator<Item = Target> {
    Target::all()
        .enumerate()
        .map(|(index, target)| target.with_wave(WaveSize::Wave32).filter(|_| index % 2 == 0).unwrap_or(target))
}

/// Where `llvm-mc` disagrees with our bytes or our text.
fn faults_of(insts: &[Inst], target: Target, names_halves: bool) -> Vec<String> {
    let texts: Vec<_> = insts.iter().map(|inst| inst.display_with(target, names_halves).to_string()).collect();
    let answers = llvm_mc(target, if names_halves { &["+real-true16"] } else { &[] }, &texts);
    let fault = |((inst, text), theirs): ((&Inst, &String), Result<(String, Vec<u8>), String>)| {
        let ours = bytes(inst, target);
        // The disassembler calls a scalar load's offset of 0 `null`, and the assembler does not.
        let is_same =
            |theirs: &str| theirs == text || inst.opcode.unit() == Unit::Smem && theirs == text.replace("null", "0x0");
        match theirs {
            Ok((_, theirs)) if theirs != ours => Some(format!("{target} {text}: {ours:x?}, not {theirs:x?}")),
            Ok((theirs, _)) if !is_same(&theirs) => Some(format!("{target} {text}: prints as {theirs}")),
            Ok(_) => None,
            Err(complaint) => Some(format!("{target} {text}: {complaint}")),
        }
    };
    insts.iter().zip(&texts).zip(answers).filter_map(fault).collect()
}

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_row_assembles_to_our_bytes_and_prints_as_our_text() {
    let mut faults = Vec::new();
    for target in targets() {
        let insts = common::samples(target, if target.has(Capabilities::WAVE32) { RDNA_FORMS } else { FORMS });
        faults.extend(faults_of(&insts, target, target.has(Capabilities::HALF_REGISTERS)));
        if target.generation == Generation::Gfx12 {
            let plain: Vec<_> = insts.into_iter().filter(|inst| !inst.needs_half_syntax(target)).collect();
            faults.extend(faults_of(&plain, target, false));
        }
    }
    assert_none(&faults);
}

#[test]
fn an_opcode_that_a_chip_lacks_does_not_assemble_there() {
    let unused: Vec<_> =
        Opcode::ALL.iter().filter(|opcode| !Target::all().any(|target| opcode.is_on(target))).collect();
    assert!(unused.is_empty(), "{unused:?} are on no chip");
    let mut faults = Vec::new();
    for target in Target::all() {
        let present: Vec<_> = Opcode::ALL.iter().filter(|op| op.is_on(target)).map(|op| op.mnemonic(target)).collect();
        // LLVM assembles the buffer accesses of three dwords for gfx6, which lacks them. From gfx8 on it takes
        // `v_mul_lo_i32` as another name for `v_mul_lo_u32`.
        let is_exempt = |opcode: Opcode| {
            matches!(opcode, Opcode::buffer_load_dwordx3 | Opcode::buffer_store_dwordx3 | Opcode::v_mul_lo_i32)
                // The table has some rare opcodes only from RDNA on, though GCN has them too.
                || !target.has(Capabilities::WAVE32) && Target::all().all(|other| other.has(Capabilities::WAVE32) || !opcode.is_on(other))
                // From gfx11 on these are other names for the opcodes of mixed signs.
                || matches!(opcode, Opcode::v_dot4_i32_i8 | Opcode::v_dot8_i32_i4) && Opcode::v_dot4_i32_iu8.is_on(target)
                // These are no names of LLVM's.
                || matches!(opcode, Opcode::v_dual | Opcode::v_interp_p2_f32_inreg)
        };
        let is_absent = |&&opcode: &&Opcode| {
            !opcode.is_on(target) && !present.contains(&opcode.mnemonic(target)) && !is_exempt(opcode)
        };
        let names: Vec<_> =
            Opcode::ALL.iter().filter(is_absent).map(|opcode| opcode.mnemonic(target).to_owned()).collect();
        for (name, theirs) in names.iter().zip(llvm_mc(target, &[], &names)) {
            if !theirs.is_err_and(|complaint| {
                complaint.contains("not supported on this GPU") || complaint.contains("invalid instruction")
            }) {
                faults.push(format!("{target} has {name}"));
            }
        }
    }
    assert_none(&faults);
}
