//! `gcnc run --profile`, and its page.

use crate::command::Folder;
use serde_json::Value;

/// Each group is one wave, in which a quarter of the lanes go round the loop ten times.
const SHADER: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = data[id.x];
    if id.x % 4 == 0 {
        for (var i = 0u; i < data[128]; i++) {
            x = x * x + 3;
        }
    }
    data[id.x] = x;
}";

fn profiled() -> (Folder, Value) {
    let (folder, data) = (Folder::new(), [10; 129]);
    let step = r#"{"dispatch": {"shader": "a.wgsl", "groups": [2, 1, 1], "bindings": [{"binding": 0, "storage_buffer": "d"}]}}"#;
    folder.write("a.wgsl", SHADER);
    folder.write(
        "a.json",
        format!(r#"{{"version": 1, "buffers": {{"d": {{"u32": {data:?}}}}}, "steps": [{step}, {step}]}}"#),
    );
    folder.ok("run a.json --out out --profile p.json");
    let profile = serde_json::from_slice(&folder.read("p.json")).unwrap();
    (folder, profile)
}

#[test]
fn a_profile_counts_each_iteration_and_each_active_lane() {
    let (_, profile) = profiled();
    let [first, second] = &profile["stages"].as_array().unwrap()[..] else { panic!("{profile}") };
    assert_eq!([&first["launch"], &second["launch"], &first["waves"], &first["occupancy"]], [0, 1, 2, 10]);
    let code = first["code"].as_array().unwrap();
    let sum = |key: &str| code.iter().map(|inst| inst[key].as_u64().unwrap()).sum::<u64>();
    assert_eq!([&first["instructions"], &first["latency_cycles"]], [sum("executions"), sum("cycles")]);

    let find = |start: &str| code.iter().find(|inst| inst["text"].as_str().unwrap().starts_with(start)).unwrap();
    let product = find("v_mul_lo_u32");
    assert_eq!(
        ["executions", "cycles", "lanes", "active_lanes"].map(|key| &product[key]),
        [20, 20 * 16, 20 * 64, 20 * 16]
    );
    let line = first["lines"].as_array().unwrap().iter().find(|line| line["line"] == 6).unwrap();
    assert!(line["cycles"].as_u64() > product["cycles"].as_u64() && line["file"].as_str().unwrap().ends_with("a.wgsl"));
    assert!(sum("wait_cycles") >= 2 * 300, "{first}");
    assert!(
        code.iter().all(|inst| inst["wait_cycles"] == 0 || inst["text"].as_str().unwrap().starts_with("s_waitcnt"))
    );
}

#[test]
fn a_report_shows_the_profile_of_its_own_code_only() {
    let (folder, _) = profiled();
    let page = folder.ok("report a.wgsl --profile p.json -o -");
    let product = page.lines().find(|line| line.contains("v_mul_lo_u32")).unwrap();
    assert!(product.contains("<td class=cost>40<") && product.ends_with(">25%"), "{product}");
    assert!(page.contains("modelled") && page.contains("waves in 2 launches<dd>4<"));

    folder.refuses("report a.wgsl --profile p.json --target gfx600", "a.wgsl: the profile is for ");
    folder.refuses("report a.wgsl --profile a.json", "a.json: not a profile");
    folder.refuses("report a.wgsl --profile p.json -o p.json", "p.json: ");
    folder.refuses("run a.json --out out --profile a.wgsl", "a.json: ");
    folder.write("a.wgsl", SHADER.replace("+ 3", "+ 5"));
    folder.refuses("report a.wgsl --profile p.json", "a.wgsl: its code is not in the profile");
}

#[test]
fn a_report_compiles_a_shader_as_its_job_did() {
    let folder = Folder::new();
    let job = folder
        .text("scale.json")
        .replace(r#""scale.wgsl""#, r#"{"file": "scale.comp.spv", "constants": {"3": 1088421888}}"#);
    folder.write("scale.json", job);
    folder.ok("run scale.json --out out --profile p.json");
    assert!(folder.ok("report scale.comp.spv --profile p.json -o -").contains("0x40e00000"));
}
