//! Each pass of emission on small pieces of code, and the objects that come out.

mod clauses;
#[path = "../common/mod.rs"]
mod common;
mod hazards;
mod layout;
mod objects;
mod random;
mod waits;

use gcnc_emit::Emitter;
use gcnc_machine::code::{Code, Terminator};
use gcnc_machine::info::MachineFunctionInfo;
use gcnc_machine::isa::Inst;

/// The finished instructions and labels on one line, with operands only for control instructions.
fn outline(target: &str, mut code: Code) -> String {
    let (target, info) = (common::target(target), MachineFunctionInfo { float_mode: 0xC0, ..Default::default() });
    gcnc_emit::validate(&code, target).unwrap();
    let listing = Emitter::default().finish(&mut code, &info, target).unwrap().listing(None);
    let shorten = |line: &str| {
        let (name, operands) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match name {
            "s_waitcnt" => operands.to_owned(),
            _ if name == "s_nop" || name.contains("branch") => format!("{name} {operands}"),
            _ => name.trim_end_matches("_e32").to_owned(),
        }
    };
    listing.split_once("\n_:\n").unwrap().1.lines().map(shorten).collect::<Vec<_>>().join("; ")
}

/// The outline of one block, without its `s_endpgm`.
fn straight(target: &str, insts: &[Inst]) -> String {
    outline(target, common::code(&[(insts, Terminator::End)])).trim_end_matches("; s_endpgm").to_owned()
}
