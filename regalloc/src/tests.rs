//! Tests of the whole allocator. They are within the crate so that they can tamper with what the checker is given.

mod generate;
mod insts;
mod random;
mod tamper;

use gcnc_machine::{code::Code, target::Target};
use std::fmt::Write;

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
