//! Where results go, from one input and from many.

use crate::command::{Done, Folder};
use std::process::Stdio;

/// A folder with the same SPIR-V under each of these names too.
fn with_copies(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| folder.write(name, folder.read("scale.comp.spv")));
    folder
}

fn files_below(folder: &Folder, name: &str) -> Vec<String> {
    let root = folder.path(name);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn a_folder_compiles_past_its_bad_files() {
    let folder = with_copies(&["in/a.comp.spv", "in/deep/c.spv", "in/.hidden/d.spv", "in/e.txt"]);
    folder.write("in/b.spv", "junk");
    folder.write("in/included.glsl", "junk");
    let done = folder.run("compile in -o out");
    assert_eq!((done.status, done.stderr.lines().count()), (Some(1), 1), "{done:?}");
    assert!(done.stderr.contains("b.spv: word 0"));
    assert_eq!(files_below(&folder, "out"), ["a.comp.o", "deep/c.o"]);
    folder.ok("compile scale.comp.spv");
    assert_eq!(folder.read("out/deep/c.o"), folder.read("scale.comp.o"));
    folder.refuses("compile out", "out: the folder holds no shaders");
}

#[test]
fn outputs_never_replace_each_other() {
    let folder = with_copies(&["in/a.vert", "in/a.frag", "in/a.frag.spv", "one/b.spv", "two/b.spv"]);
    folder.ok("compile in -o out");
    assert_eq!(files_below(&folder, "out"), ["a.frag.o", "a.frag.spv.o", "a.vert.o"]);
    folder.refuses("compile one/b.spv two/b.spv -o out", "two/b.spv: the output ");
    folder.refuses("compile one two -o scale.json", "-o scale.json: several outputs need a folder");
}

#[test]
fn outputs_never_replace_inputs() {
    let folder = with_copies(&["in/a.spv"]);
    folder.refuses("compile in/a.spv -o in/../in/a.spv", "in/a.spv: the output in/../in/a.spv would replace the input");
    folder.refuses("report in/a.spv -o in/a.spv", "in/a.spv: the output");
    assert_eq!(folder.read("in/a.spv"), folder.read("scale.comp.spv"));
    folder.write("job.json", folder.text("scale.json").replace("data.bin", "scale.wgsl"));
    folder.refuses("run job.json --out .", "job.json: the output ");
}

#[test]
#[cfg(unix)]
fn a_link_does_not_hide_an_input() {
    let folder = with_copies(&["in/a.spv"]);
    std::os::unix::fs::symlink("in", folder.path("alias")).unwrap();
    std::os::unix::fs::symlink("in/a.spv", folder.path("b.spv")).unwrap();
    for (input, output) in [("in/a.spv", "alias/a.spv"), ("in/a.spv", "b.spv"), ("b.spv", "alias/a.spv")] {
        folder.refuses(&format!("compile {input} -o {output}"), &format!("{input}: the output {output} would replace"));
    }
    folder.refuses("compile scale.comp.spv -o alias/../scale.comp.spv", "scale.comp.spv: the output ");
}

#[test]
fn listings_come_in_the_order_of_the_inputs() {
    let names: Vec<_> = (0..20).rev().map(|number| format!("{number}.spv")).collect();
    let folder = with_copies(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let text = folder.ok(&format!("compile -j 4 --emit asm {}", names.join(" ")));
    assert_eq!(text.lines().filter_map(|line| line.strip_prefix("; ==== ")).collect::<Vec<_>>(), names);
}

#[test]
fn a_run_keeps_its_objects_if_asked() {
    let folder = Folder::new();
    folder.ok("run scale.json --out plain");
    assert_eq!(files_below(&folder, "plain"), ["data.bin"]);
    folder.ok("run scale.json --out kept --keep-objects --constant factor=5");
    assert_eq!(files_below(&folder, "kept"), ["data.bin", "scale.o"]);
    assert_eq!(folder.scaled("kept/scale.o", ""), [5.0, 10.0, 15.0, 20.0]);
}

/// Each way to make the command print. They need `scale.o`.
const PRINTING: [&str; 11] = [
    "compile scale.wgsl -o -",
    "compile scale.wgsl --emit asm",
    "compile scale.wgsl scale.comp.spv --emit ir",
    "compile glow.wgsl --link --emit asm",
    "stats scale.wgsl scale.comp.spv",
    "stats scale.wgsl --json",
    "report scale.wgsl -o -",
    "run scale.json --out out --trace compute:0:0",
    "disasm scale.o",
    "targets",
    "compile --help",
];

fn closed_pipe() -> Stdio {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    writer.into()
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    folder.ok("compile scale.wgsl");
    for line in PRINTING {
        let done = Done::of(folder.command(line).stdout(closed_pipe()));
        assert_eq!((done.status, &*done.stderr), (Some(0), ""), "{line}");
    }
    assert_eq!(files_below(&folder, "out"), ["data.bin"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_gives_a_message() {
    let folder = Folder::new();
    folder.ok("compile scale.wgsl");
    for command in ["compile", "report"] {
        folder.refuses(&format!("{command} scale.wgsl -o /dev/full"), "/dev/full: No space left");
    }
    for line in PRINTING {
        folder.refuses(&format!("{line} > /dev/full"), "standard output: No space left");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_message_that_cannot_be_written_leaves_the_exit_status_as_it_is() {
    let folder = Folder::new();
    let cases = [
        ("compile scale.wgsl --time-passes", 0),
        ("compile absent.spv scale.wgsl", 1),
        ("stats absent.spv", 1),
        ("report absent.spv", 1),
        ("run absent.json --out out", 1),
        ("disasm absent.o", 1),
        ("targets > /dev/full", 1),
        ("compile --absent", 2),
    ];
    for (line, status) in cases {
        for stderr in [closed_pipe(), std::fs::File::create("/dev/full").unwrap().into()] {
            assert_eq!(Done::of(folder.command(line).stderr(stderr)).status, Some(status), "{line}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_halfway_leaves_the_old_file() {
    let folder = Folder::new();
    // A run writes its files in the order of their names, and the object is to come first.
    folder.write("job.json", folder.text("scale.json").replace("data.bin", "small.bin"));
    folder.write("out/scale.o", "old");
    std::os::unix::fs::symlink("scale.o", folder.path("out/link")).unwrap();
    std::os::unix::fs::symlink("absent", folder.path("out/loose")).unwrap();
    let cases = [
        ("compile scale.wgsl -o out", "scale.o"),
        ("run job.json --out out --keep-objects", "scale.o"),
        ("report scale.wgsl -o out/scale.o", "scale.o"),
        ("report scale.wgsl -o out/link", "link"),
        ("report scale.wgsl -o out/loose", "loose"),
    ];
    for (line, name) in cases {
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {line} --target gfx600");
        let mut shell = std::process::Command::new("sh");
        let done = Done::of(shell.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_gcnc")]));
        assert!(done.stderr.starts_with(&format!("gcnc: out/{name}: File too large")), "{line}: {done:?}");
        assert_eq!((folder.text("out/scale.o"), files_below(&folder, "out")), ("old".into(), vec!["scale.o".into()]));
    }
    for (link, file) in [("out/link", "out/scale.o"), ("out/loose", "out/absent")] {
        folder.ok(&format!("report scale.wgsl -o {link}"));
        assert!(folder.path(link).is_symlink() && folder.text(file).starts_with("<!DOCTYPE html>"));
    }
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("private.s", "old");
    std::fs::set_permissions(folder.path("private.s"), PermissionsExt::from_mode(0o600)).unwrap();
    folder.ok("compile scale.wgsl --emit asm -o private.s");
    assert!(folder.text("private.s").contains("s_endpgm"));
    assert_eq!(folder.path("private.s").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
