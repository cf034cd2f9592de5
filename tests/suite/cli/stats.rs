//! `gcnc stats`.

use crate::command::{Folder, windows};
use serde_json::{Value, json};

fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn has_row(text: &str, words: &str) -> bool {
    text.lines().any(|line| line.split_whitespace().eq(words.split_whitespace()))
}

#[test]
fn json_has_a_line_for_each_input_in_order() {
    let folder = Folder::new();
    let done = folder.run("stats --json --repeat 2 -j 2 scale.wgsl absent\".spv scale.comp.spv");
    let lines = lines(&done.stdout);
    assert_eq!((done.status, &*done.stderr), (Some(1), ""));
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["file"])),
        ["scale.wgsl", "absent\".spv", "scale.comp.spv"]
    );
    assert!(lines[1]["error"].is_string());
    let shader = gcnc::compile(&folder.read("scale.comp.spv"), &gcnc::Options::new("gfx803".parse().unwrap())).unwrap();
    let figures = shader.statistics();
    let expected = json!({
        "file": "scale.comp.spv", "stage": "compute", "instructions": figures.instructions,
        "code_bytes": figures.code_bytes, "vgprs": figures.vgprs, "sgprs": figures.sgprs, "spilled_vgprs": 0,
        "spilled_sgprs": 0, "scratch_bytes": 0, "lds_bytes": 0, "waves": 10, "wave_size": 64,
        "compile_us": lines[2]["compile_us"].as_f64().unwrap(),
    });
    assert_eq!(lines[2], expected);
}

#[test]
fn the_table_says_what_limits_the_occupancy() {
    let folder = Folder::new();
    let body = "tile[i] = data[i]; workgroupBarrier(); data[i] = tile[i ^ 1];";
    let shader = folder.text("scale.wgsl").replace("data[i] = data[i] * factor;", body);
    folder.write("tiled.wgsl", shader + "var<workgroup> tile: array<f32, 2048>;");
    folder.write("spills.spv", crate::shaders::spirv("spill_vgprs.comp"));
    let table = folder.ok("stats scale.wgsl tiled.wgsl spills.spv");
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!([&rows[0][7..10], &rows[1][7..10]], [["0", "10", "-"], ["8192", "2", "LDS"]], "{table}");
    assert_eq!(rows[2][9], "VGPRs");
    let total: u32 = rows[..3].iter().map(|row| row[1].parse::<u32>().unwrap()).sum();
    assert_eq!(rows[3][..2], ["total", &total.to_string()]);
}

#[test]
fn a_baseline_shows_what_got_better_and_worse() {
    let folder = Folder::new();
    let mut old = lines(&folder.ok("stats --json ./scale.wgsl")).remove(0);
    let instructions = old["instructions"].as_u64().unwrap();
    (old["instructions"], old["waves"], old["extra"]) = (json!(2 * instructions), json!(20), json!(0));
    let others = r#"{"file": "scale.comp.spv", "error": "no"} {"file": "gone.spv", "error": "no"}"#;
    folder.write("old.json", windows(&format!("{old}\n{others}\n")));
    folder.write("new.wgsl", folder.text("scale.wgsl"));
    let text = folder.ok("stats --baseline old.json scale.wgsl scale.comp.spv new.wgsl");
    let rows = [
        &format!("better instructions {} -> {instructions} -50.0%", 2 * instructions),
        "worse waves 20 -> 10 -50.0%",
        "better now compiles",
        "waves 20 10 -50.0% 0 1",
        "lds_bytes 0 0 - 0 0",
        "shaders: 1 compared, 1 only in the baseline, 1 not in it",
    ];
    rows.iter().for_each(|row| assert!(has_row(&text, row), "no {row:?} in\n{text}"));

    folder.write("scale.wgsl", "broken");
    let done = folder.run("stats --baseline old.json scale.wgsl");
    assert!(done.status == Some(1) && has_row(&done.stdout, "worse no longer compiles"), "{done:?}");
    folder.refuses("stats --baseline scale.json new.wgsl", "scale.json: ");
}

#[test]
fn each_pass_is_timed() {
    let times = Folder::new().run("compile scale.wgsl --time-passes").stderr;
    let names: Vec<_> = times.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.starts_with(&["read"]) && names.ends_with(&["emit", "total"]), "{times}");
}
