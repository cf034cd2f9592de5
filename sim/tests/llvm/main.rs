//! Ties the simulator to LLVM: LLVM's machine code must give results that were worked out apart from both.

mod graphics;
mod images;
mod kernels;
mod rig;

use gcnc_machine::target::Target;
use std::process::Command;

fn targets() -> [Target; 4] {
    ["gfx600", "gfx700", "gfx803", "gfx900"].map(|name| name.parse().unwrap())
}

/// Runs one of LLVM's tools, and returns the file that it makes.
fn output_of(command: &mut Command) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("object");
    let output = command.arg("-o").arg(&path).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(path).unwrap()
}
