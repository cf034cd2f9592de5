//! Tests of the whole allocator. They are within the crate so that they can tamper with what the checker is given.

mod generate;
mod insts;
mod manual;
mod random;
mod tamper;

use gcnc_machine::{
    code::Code,
    target::{Target, WaveSize},
};
use std::fmt::Write;

/// The wave size of the random functions, and of every target that they are compiled for.
const WAVE: WaveSize = WaveSize::Wave64;

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn listing(code: &Code, target: Target) -> String {
    let mut text = String::new();
    for (label, block) in code.blocks.iter().enumerate() {
        writeln!(text, "label {label}:").unwrap();
        block.range().for_each(|index| writeln!(text, "{index:5} {}", code.insts[index].display(target)).unwrap());
        writeln!(text, "      {:?}", block.exit).unwrap();
    }
    text
}
