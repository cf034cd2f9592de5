//! The command line that dxc gets, and what becomes of its messages. A script stands in for it.

use crate::command::{Done, Folder};
use std::process::Command;

/// It notes its arguments, prints `log`, and writes `result.spv` to the last argument, or fails if there is none.
const SCRIPT: &str = "#!/bin/sh
echo \"$@\" > arguments
cat log >&2
for output; do :; done
cp result.spv \"$output\" 2>/dev/null
";

fn with_dxc(log: &str) -> Folder {
    let folder = Folder::new();
    folder.write("script", SCRIPT);
    // A file that this process has written may still be open in another test's child, and then cannot be run.
    let install = Command::new("install").args([folder.path("script"), folder.path("dxc")]).status();
    assert!(install.unwrap().success());
    folder.write("log", log);
    folder.write("result.spv", folder.read("scale.comp.spv"));
    folder
}

fn run(folder: &Folder, line: &str) -> Done {
    Done::of(folder.command(line).env("PATH", format!("{}:/usr/bin:/bin", folder.path("").display())))
}

#[test]
fn hlsl_goes_to_dxc_with_the_flags_for_direct3d() {
    let folder = with_dxc("");
    let done = run(&folder, "compile scale.comp.hlsl -g -D A=1 -I headers --dxc -Zpr");
    assert_eq!((done.status, &*done.stderr), (Some(0), ""));
    let expected = "-spirv -fspv-target-env=vulkan1.3 -fspv-reflect -fvk-use-dx-layout -fvk-use-dx-position-w \
        -fvk-support-nonzero-base-vertex -fvk-support-nonzero-base-instance -T cs_6_6 -E main -Zi -Zpr -DA=1 -Iheaders \
        scale.comp.hlsl -Fo ";
    assert!(folder.text("arguments").starts_with(expected), "{}", folder.text("arguments"));
    assert!(folder.read("scale.comp.o").starts_with(b"\x7FELF"));

    folder.write("both.hlsl", "");
    for (stage, profile) in [("vertex", "vs"), ("fragment", "ps")] {
        run(&folder, &format!("compile both.hlsl --stage {stage} --entry other"));
        assert!(folder.text("arguments").contains(&format!(" -T {profile}_6_6 -E other both.hlsl ")));
    }
}

#[test]
fn its_warnings_and_its_first_error_are_passed_on() {
    let warning = "a.hlsl:2:5: warning: implicit truncation [-Wconversion]\n  x = y;\n    ^\n";
    let done = run(&with_dxc(warning), "stats scale.comp.hlsl");
    assert_eq!(done.stderr, "gcnc: warning: scale.comp.hlsl: dxc: a.hlsl:2:5: implicit truncation [-Wconversion]\n");

    let folder = with_dxc(&format!("{warning}a.hlsl:3:1: error: expected ';': here\na.hlsl:4:1: error: more\n"));
    std::fs::remove_file(folder.path("result.spv")).unwrap();
    let done = run(&folder, "compile scale.comp.hlsl");
    assert_eq!((done.status, &*done.stderr), (Some(1), "gcnc: scale.comp.hlsl: dxc: a.hlsl:3:1: expected ';': here\n"));
}

#[test]
fn without_dxc_the_other_compilers_are_named() {
    let folder = Folder::new();
    let message = Done::of(folder.command("compile scale.comp.hlsl").env("PATH", folder.path(""))).stderr;
    assert!(["`dxc`", "--hlsl slangc", "--hlsl glslang"].iter().all(|word| message.contains(word)), "{message}");
}
