//! LLVM's assembler and DWARF verifier on the sample shaders.

use crate::shaders;
use gcnc::{Abi, Compiler, ErrorKind, Listing, Options, Target, WaveSize};
use gcnc_machine::object::CodeObject;
use gcnc_machine::target::Capabilities;
use std::process::Command;

/// The output of a tool on a file with these contents. It must succeed without a warning.
pub fn run(tool: &mut Command, contents: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    let output = tool.arg(file.path()).output().unwrap_or_else(|error| panic!("{tool:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stderr.is_empty(), "{tool:?}: {stderr}{stdout}");
    output.stdout
}

pub fn assemble(listing: &str, options: &Options, wave: WaveSize) -> Vec<u8> {
    let mut tool = Command::new("llvm-mc-22");
    tool.args([format!("-triple={}", options.abi.triple()), format!("-mcpu={}", options.target)]);
    tool.args(["--amdhsa-code-object-version=5", "-filetype=obj", "-o", "-"]);
    if options.target.has(Capabilities::WAVE32) {
        tool.arg(format!("-mattr=+wavefrontsize{}", wave.lanes()));
    }
    if listing.lines().any(|line| line.starts_with("\tv_") && (line.contains(".l") || line.contains(".h"))) {
        tool.arg("-mattr=+real-true16");
    }
    run(
        tool.args(
            (options.target.has(Capabilities::XNACK) && !options.target.has(Capabilities::XNACK_ON))
                .then_some("-mattr=-xnack"),
        ),
        listing.as_bytes(),
    )
}

#[test]
fn on_every_chip_the_bytes_and_the_flags_are_llvm_s() {
    let identity_and_flags = |object: &[u8]| [&object[..16], &object[48..52]].concat();
    let compiler = Compiler::new();
    for (index, (name, spirv)) in shaders::all().into_iter().enumerate() {
        for (number, target) in Target::all().enumerate() {
            let mut options = Options::new(target);
            options.abi = [Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa][index % 3];
            // Every other time gcnc chooses, which is mostly 32 lanes.
            options.wave_size = ((index + number) % 2 == 0).then_some(WaveSize::Wave64);
            if compiler.compile(&spirv, &options).is_err_and(|error| error.kind() == ErrorKind::Options) {
                options.abi = Abi::Mesa3d;
            }
            let shader = match compiler.compile(&spirv, &options) {
                // From gfx11 on, no gather takes an offset together with a level or a bias.
                Err(error) if error.kind() == ErrorKind::Unsupported && name == "gather_levels.frag" => continue,
                compiled => compiled.unwrap_or_else(|error| panic!("{name} on {target}: {error}")),
            };
            let (wave, ours) = (shader.info().wave_size, shader.into_object());
            let theirs = assemble(&compiler.list(&spirv, &options, Listing::Assembly).unwrap(), &options, wave);
            let place = format!("{name} on {target} for {:?}", options.abi);
            assert_eq!(identity_and_flags(&ours), identity_and_flags(&theirs), "{place}");
            let [ours, theirs] = [&ours, &theirs].map(|object| CodeObject::parse(object).unwrap());
            assert!(ours.text == theirs.text, "{place}");
            assert!(options.abi != Abi::Mesa3d || ours.registers == theirs.registers, "{place}");
        }
    }
}

#[test]
fn llvm_verifies_and_reads_the_line_tables() {
    for name in ["lines.comp", "lines_nonsemantic.comp"] {
        let abis = [Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa];
        for (chip, abi) in ["gfx900", "gfx1030", "gfx1201"].into_iter().flat_map(|chip| abis.map(|abi| (chip, abi))) {
            let mut options = Options::new(chip.parse().unwrap());
            (options.abi, options.debug_info) = (abi, true);
            let object = gcnc::compile(&shaders::spirv(name), &options).unwrap().into_object();
            run(Command::new("llvm-dwarfdump-22").arg("--verify"), &object);
            let listing = run(Command::new("llvm-objdump-22").args(["--disassemble", "--line-numbers"]), &object);
            let listing = String::from_utf8(listing).unwrap();
            let (before_root, _) = listing.split_once("v_sqrt_f32").unwrap();
            assert!(before_root.rsplit_once("lines.comp:").unwrap().1.starts_with("10\n"), "{listing}");
        }
    }
}
