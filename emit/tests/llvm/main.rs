//! LLVM's assembler, ELF reader and DWARF verifier on our objects and listings.

#[path = "../common/mod.rs"]
mod common;
mod files;

use common::*;
use gcnc_emit::{Emitter, Lines, Sources, disassemble};
use gcnc_machine::code::{Code, Condition, Terminator};
use gcnc_machine::info::{Abi, MachineFunctionInfo, Stage};
use gcnc_machine::isa::Opcode;
use gcnc_machine::object::CodeObject;
use gcnc_machine::target::{Capabilities, Target, WaveSize};
use std::process::Command;

/// The output of a tool on a file with these contents. It must succeed without a warning.
fn run(tool: &str, options: &[&str], contents: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    let output = Command::new(tool).args(options).arg(file.path()).output();
    let output = output.unwrap_or_else(|error| panic!("{tool} must be on the PATH: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stderr.is_empty(), "{tool} {options:?}: {stderr}{stdout}");
    output.stdout
}

fn report(tool: &str, options: &[&str], object: &[u8]) -> String {
    String::from_utf8(run(tool, options, object)).unwrap()
}

fn wave_option(target: Target) -> Option<&'static str> {
    let option = if target.wave() == WaveSize::Wave32 { "-mattr=+wavefrontsize32" } else { "-mattr=+wavefrontsize64" };
    target.has(Capabilities::WAVE32).then_some(option)
}

fn assemble(listing: &str, target: Target, abi: Abi) -> Vec<u8> {
    let (triple, chip) = (format!("-triple={}", abi.triple()), format!("-mcpu={target}"));
    let mut options = vec![&*triple, &chip, "--amdhsa-code-object-version=5", "-filetype=obj", "-o", "-"];
    options.extend((target.has(Capabilities::XNACK) && !target.has(Capabilities::XNACK_ON)).then_some("-mattr=-xnack"));
    options.extend(wave_option(target));
    run("llvm-mc-22", &options, listing.as_bytes())
}

fn emit(mut code: Code, info: &MachineFunctionInfo, target: Target, sources: Option<&Sources>) -> (Vec<u8>, String) {
    let mut emitter = Emitter::default();
    let program = emitter.finish(&mut code, info, target).unwrap();
    let lines = sources.map(|sources| Lines::new(&program, sources.clone()));
    (program.object(lines.as_ref()).unwrap(), program.listing(sources))
}

fn text(object: &[u8]) -> &[u8] {
    CodeObject::parse(object).unwrap().text
}

fn assert_contains(report: &str, parts: &[&str]) {
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(words.contains(part), "no {part:?} in\n{report}"));
}

#[test]
fn each_chip_s_bytes_and_header_are_llvm_s_in_every_abi() {
    const IDENTITY: std::ops::Range<usize> = 0..16;
    const E_FLAGS: std::ops::Range<usize> = 48..52;
    for target in Target::all() {
        for abi in ABIS {
            let (ours, listing) = emit(sample_for(target), &info(Stage::Compute, abi), target, None);
            let theirs = assemble(&listing, target, abi);
            assert_eq!((&ours[IDENTITY], &ours[E_FLAGS]), (&theirs[IDENTITY], &theirs[E_FLAGS]), "{target} {abi:?}");
            assert_eq!(text(&ours), text(&theirs), "{target} {abi:?}");
        }
        let (ours, listing) = emit(sample_for(target), &info(Stage::Fragment, Abi::Mesa3d), target, None);
        let registers = |object| CodeObject::parse(object).unwrap().registers;
        assert_eq!(registers(&ours), registers(&assemble(&listing, target, Abi::Mesa3d)));
        assert_eq!(text(&ours), text(&assemble(&disassemble(&ours).unwrap(), target, Abi::Mesa3d)), "{target}");
    }
}

#[test]
fn long_branches_assemble_to_the_same_bytes() {
    let filler = vec![plain(Opcode::v_nop); 40_000];
    let blocks = code(&[
        (&[], branch(Condition::Scc0, 2, 1)),
        (&filler, branch(Condition::Scc1, 0, 2)),
        (&[plain(Opcode::s_barrier)], Terminator::End),
    ]);
    for target in ["gfx600", "gfx1010"].map(target) {
        let (ours, listing) = emit(blocks.clone(), &info(Stage::Compute, Abi::Mesa3d), target, None);
        assert!(text(&ours) == text(&assemble(&listing, target, Abi::Mesa3d)), "{target}");
    }
}

#[test]
fn any_name_stays_text_in_a_listing() {
    for name in ["", "v0", "s_endpgm", "1st", "a b\n\ts_nop 0", "größe", "\"\\", ".text"] {
        let (mut info, mut sources) = (info(Stage::Compute, Abi::Mesa3d), sources());
        (info.shader.entry, sources.files[0]) = (name.into(), name.into());
        let (ours, listing) = emit(sample(), &info, target("gfx900"), Some(&sources));
        for listing in [listing, disassemble(&ours).unwrap()] {
            assert_eq!(text(&ours), text(&assemble(&listing, target("gfx900"), Abi::Mesa3d)), "{name:?}");
        }
    }
}

#[test]
fn llvm_reads_the_object_of_each_abi() {
    let read = |stage, abi| {
        report("llvm-readobj-22", &["--all"], &emit(sample(), &info(stage, abi), target("gfx900"), None).0)
    };
    assert_contains(
        &read(Stage::Vertex, Abi::Mesa3d),
        &["OS/ABI: AMDGPU_MESA3D", "Type: Relocatable", "Name: .AMDGPU.config", "Name: .gcnc.info", "Name: main"],
    );
    assert_contains(
        &read(Stage::Fragment, Abi::AmdPal),
        &["OS/ABI: AMDGPU_PAL", "amdpal.pipelines:", ".entry_point: _amdgpu_ps_main", ".vgpr_count: 6", "41395: 2"],
    );
    assert_contains(
        &read(Stage::Compute, Abi::AmdHsa),
        &["Type: SharedObject", "PT_DYNAMIC", ".symbol: main.kd", ".value_kind: global_buffer", "gfx900:xnack-"],
    );
}

#[test]
fn llvm_decodes_the_kernel_descriptor() {
    let (object, _) = emit(sample(), &info(Stage::Compute, Abi::AmdHsa), target("gfx900"), None);
    assert_contains(
        &report("llvm-objdump-22", &["--disassemble-all", "--disassemble-symbols=main.kd"], &object),
        &[
            ".amdhsa_group_segment_fixed_size 1000",
            ".amdhsa_private_segment_fixed_size 20",
            ".amdhsa_kernarg_size 304",
            ".amdhsa_next_free_vgpr 8",
            ".amdhsa_system_sgpr_workgroup_id_x 1",
            ".amdhsa_system_vgpr_workitem_id 1",
            ".amdhsa_user_sgpr_kernarg_segment_ptr 1",
        ],
    );
}

#[test]
fn llvm_s_own_objects_disassemble_to_the_same_bytes() {
    let names =
        ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010/32", "gfx1030", "gfx1100/32", "gfx1150", "gfx1201/32"];
    for target in names.map(target) {
        let pixel = if target.has(Capabilities::PARAMETER_LOADS) {
            include_str!("parameters.ll")
        } else {
            include_str!("pixel.ll")
        };
        for (abi, source, register) in [
            (Abi::Mesa3d, pixel, "SPI_PS_INPUT_ENA = 0x00000001 PERSP_SAMPLE"),
            (Abi::AmdPal, pixel, "SPI_PS_INPUT_ENA = 0x00000001 PERSP_SAMPLE"),
            (Abi::AmdHsa, include_str!("kernel.ll"), "TGID_X_EN=1"),
        ] {
            let (triple, chip) = (format!("-mtriple={}", abi.triple()), format!("-mcpu={target}"));
            let options =
                Vec::from_iter([&*triple, &chip, "-filetype=obj", "-o", "-"].into_iter().chain(wave_option(target)));
            let theirs = run("llc-22", &options, source.as_bytes());
            let listing = disassemble(&theirs).unwrap();
            // From gfx11 on, LLVM's note for PAL has named fields in place of registers. Padding follows a function.
            let has_register = listing.contains(register) || abi == Abi::AmdPal && target.has(Capabilities::VOPD);
            let (code, _) = listing.rsplit_once("s_endpgm").unwrap();
            assert!(has_register && listing.contains(".L0:") && !code.contains(".long"), "{listing}");
            assert_eq!(CodeObject::parse(&theirs).unwrap().target.wave(), target.wave(), "{listing}");
            assert_eq!(text(&theirs), text(&assemble(&listing, target, abi)), "{listing}");
        }
    }
}

#[test]
fn the_line_table_is_sound_and_has_the_known_lines() {
    for abi in ABIS {
        let (object, _) = emit(sample(), &info(Stage::Compute, abi), target("gfx900"), Some(&sources()));
        assert_contains(&report("llvm-dwarfdump-22", &["--verify"], &object), &["No errors."]);
        let start = CodeObject::parse(&object).unwrap().text_address;
        let row = |offset, place| format!("{:#018x} {place}", start + offset);
        assert_contains(
            &report("llvm-dwarfdump-22", &["--debug-line"], &object),
            &["version: 5", "name: \"lib/util.glsl\"", &row(0, "10 1 0"), &row(24, "50 5 1"), &row(32, "60 6 0")],
        );
        let (object, _) = emit(sample(), &info(Stage::Compute, abi), target("gfx900"), Some(&Sources::default()));
        assert_contains(&report("llvm-dwarfdump-22", &["--verify"], &object), &["No errors."]);
    }
}
