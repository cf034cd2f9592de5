//! What the command reads, and what it refuses.

use crate::command::{Done, Folder, windows};

#[test]
fn wgsl_runs_with_its_overrides() {
    let folder = Folder::new();
    assert_eq!(folder.scaled("scale.wgsl", ""), [2.0, 4.0, 6.0, 8.0]);
    assert_eq!(folder.scaled("scale.wgsl", "--constant 3=-1"), [-1.0, -2.0, -3.0, -4.0]);
    assert_eq!(folder.scaled("scale.wgsl", "--constant factor=0.5"), [0.5, 1.0, 1.5, 2.0]);
}

#[test]
fn a_jobs_constants_reach_wgsl() {
    let folder = Folder::new();
    let shader = format!(r#""shader": {{"file": "scale.wgsl", "constants": {{"3": {}}}}}"#, 3f32.to_bits());
    folder.write("scale.json", folder.text("scale.json").replace(r#""shader": "scale.wgsl""#, &shader));
    assert_eq!(folder.scaled("scale.wgsl", ""), [3.0, 6.0, 9.0, 12.0]);
}

#[test]
fn spirv_is_read_in_either_byte_order_under_any_name() {
    let folder = Folder::new();
    let swapped: Vec<u8> =
        folder.read("scale.comp.spv").chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    folder.write("swapped.frag", swapped);
    assert_eq!(folder.scaled("swapped.frag", "--constant factor=3"), [3.0, 6.0, 9.0, 12.0]);
    folder.ok("compile scale.comp.spv");
    folder.ok("compile - < swapped.frag > piped.o");
    assert_eq!(folder.read("piped.o"), folder.read("scale.comp.o"));
}

#[test]
fn text_from_windows_gives_the_same_result() {
    let folder = Folder::new();
    folder.write("scale.ir", folder.ok("compile scale.wgsl --emit ir"));
    for (name, language) in [("scale.wgsl", "--language wgsl"), ("scale.ir", "")] {
        let plain = folder.ok(&format!("compile {name} --emit asm"));
        folder.write(name, windows(&folder.text(name)));
        assert_eq!(folder.ok(&format!("compile {name} --emit asm")), plain);
        assert_eq!(folder.ok(&format!("compile - {language} --emit asm < {name}")), plain);
    }
    folder.write("scale.json", windows(&folder.text("scale.json")));
    assert_eq!(folder.scaled("scale.wgsl", ""), [2.0, 4.0, 6.0, 8.0]);
}

#[test]
fn an_entry_point_is_chosen_by_name_or_by_stage() {
    let folder = Folder::new();
    for (flags, export) in [("--entry place", "exp pos0"), ("--stage fragment", "exp mrt0")] {
        assert!(folder.ok(&format!("compile glow.wgsl --emit asm {flags}")).contains(export));
    }
    folder
        .refuses("compile glow.wgsl --entry other", "glow.wgsl: the module has no single entry point named \"other\"");
}

#[test]
fn bad_input_gets_one_message_with_file_place_and_cause() {
    let folder = Folder::new();
    folder.ok("compile scale.wgsl");
    let chain = format!("fn f(a: f32) -> f32 {{\n return a{}; }}", "+min(a,a)".repeat(5000));
    let cases: [(&str, &[u8], &str); 9] = [
        ("empty.spv", b"", "word 0: not SPIR-V"),
        ("cut.spv", &folder.read("scale.comp.spv")[..100], "word "),
        ("syntax.wgsl", b"\nfn f( {}", "line 2, column 7: expected identifier"),
        ("invalid.wgsl", b"\nfn f() -> f32 { return; }", "line 2, column 17: "),
        ("wide.wgsl", b"\xFF\xFEf\0n\0", "the text is UTF-16"),
        ("chain.wgsl", chain.as_bytes(), "line 2: the expression is past the limit of 4096 operators"),
        ("notes.txt", b"hello", "neither SPIR-V nor IR text"),
        ("object.bin", &folder.read("scale.o"), "this is a code object"),
        ("common.glsl", b"", "the name does not tell the shader's stage"),
    ];
    for (name, contents, cause) in cases {
        folder.write(name, contents);
        folder.refuses(&format!("compile {name}"), &format!("{name}: {cause}"));
    }
    folder.refuses("compile absent.spv", "absent.spv: ");
    folder.write("job.json", folder.text("scale.json").replace("scale.wgsl", "syntax.wgsl"));
    folder.refuses("run job.json --out out", "job.json: step 1 (dispatch): syntax.wgsl: line 2, column 7");
    folder.refuses("disasm scale.wgsl", "scale.wgsl: not a sound 64-bit ELF file");
}

#[test]
fn a_huge_file_is_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.spv")).unwrap().set_len((256 << 20) + 1).unwrap();
    folder.refuses("compile huge.spv", "huge.spv: the input is past the limit of 256 MiB");
}

#[test]
fn the_longest_chain_that_is_allowed_compiles() {
    let folder = Folder::new();
    let head = "@fragment fn main(@location(0) a: f32) -> @location(0) f32";
    folder.write("chain.wgsl", format!("{head} {{ ; return {}a; }}", "- ".repeat(4096)));
    folder.ok("compile chain.wgsl");
}

#[test]
fn a_missing_tool_is_named() {
    let folder = Folder::new();
    for (input, tool) in [("scale.comp", "glslang"), ("scale.comp.hlsl", "dxc"), ("scale.spvasm", "spirv-as")] {
        let done = Done::of(folder.command(&format!("compile {input}")).env("PATH", folder.path("")));
        assert!(
            done.stderr.starts_with(&format!("gcnc: {input}: this language needs `{tool}` on the PATH")),
            "{done:?}"
        );
        assert_eq!(done.status, Some(1));
    }
}

#[test]
fn utf16_is_named() {
    let folder = Folder::new();
    for name in ["scale.json", "scale.wgsl", "scale.comp", "scale.comp.hlsl", "scale.slang", "scale.spvasm"] {
        let text = folder.text(name);
        let line = if name.ends_with("json") { format!("run {name} --out out") } else { format!("compile {name}") };
        for (mark, order) in [("\u{FEFF}", 0), ("\u{FEFF}", 8), ("", 0), ("", 8)] {
            let units = mark.encode_utf16().chain(text.encode_utf16());
            folder.write(name, Vec::from_iter(units.flat_map(|unit| unit.rotate_left(order).to_le_bytes())));
            folder.refuses(&line, &format!("{name}: the text is UTF-16"));
        }
    }
}

#[test]
fn a_binding_that_a_job_gives_twice_is_refused() {
    let folder = Folder::new();
    let job = folder.text("scale.json");
    for again in [r#"{"binding": 0, "storage_buffer": "data"}"#, r#"{"binding": 0, "uniform_buffer": "data"}"#] {
        folder.write("job.json", job.replace(r#""bindings": ["#, &format!(r#""bindings": [{again}, "#)));
        folder.refuses("run job.json --out out", "job.json: step 1 (dispatch): set 0, binding 0 is given twice");
    }
}
