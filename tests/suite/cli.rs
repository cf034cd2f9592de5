//! The `gcnc` command, as far as it needs no outside tool.

#[cfg(unix)]
mod dxc;
mod inputs;
mod outputs;
mod pipeline;
mod profile;
mod report;
mod stats;
mod strict;

#[test]
fn the_manual_is_true() {
    assert!(crate::command::run_manual(false) >= 10);
}
