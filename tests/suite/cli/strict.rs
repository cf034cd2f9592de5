//! The faults of a shader's own source, and `gcnc run --strict`.

use crate::command::Folder;

/// A folder whose job runs two waves, which exchange values through shared memory. `between` is on line 6.
fn exchange(between: &str) -> Folder {
    let folder = Folder::new();
    let shader = format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        var<workgroup> tile: array<u32, 128>;
        @compute @workgroup_size(128)
        fn main(@builtin(local_invocation_index) i: u32) {{
            tile[i] = i + 1;
            {between}
            data[i] = tile[127 - i];
        }}"
    );
    folder.write("scale.wgsl", shader);
    folder
}

#[test]
fn a_race_is_a_warning_with_both_lines_unless_the_run_is_strict() {
    let folder = exchange("");
    for (flags, status, start) in [("", 0, "gcnc: warning: "), (" --strict", 1, "gcnc: scale.json: ")] {
        let done = folder.run(&format!("run scale.json --out out{flags}"));
        let message = done.stderr.lines().next().unwrap();
        assert_eq!(done.status, Some(status));
        assert!(
            message.starts_with(start)
                && ["race", "scale.wgsl:5:", "scale.wgsl:7:"].iter().all(|part| message.contains(part)),
            "{message}"
        );
    }
    assert_eq!(exchange("workgroupBarrier();").run("run scale.json --out out --strict").stderr, "");
}
