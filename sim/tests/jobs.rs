//! What the job runner does without a shader: data, images, saving, and refusals.

use gcnc_machine::info::Stage;
use gcnc_sim::{Job, JobError, Outputs, RunOptions};

fn run(job: Job) -> Result<Outputs, JobError> {
    job.run(RunOptions::new("gfx600".parse().unwrap()), &mut |requests| {
        let request = requests[0];
        let state = request.state;
        assert_eq!((request.bytes, state.stage), (&b"source"[..], Stage::Compute));
        Err(format!("{} {:?} {:?} {}", request.path.display(), state.entry, state.constants, state.robust_access))
    })
}

fn run_members(members: &str) -> Result<Outputs, JobError> {
    run(Job::parse(format!(r#"{{"version": 1, {members}}}"#).as_bytes())?.with_file("a", "source"))
}

fn saved(resources: &str, name: &str) -> Vec<u8> {
    let outputs = run_members(&format!(r#"{resources}, "steps": [{{"save": {{"resource": "r", "as": "{name}"}}}}]"#));
    outputs.unwrap().files.remove(name).unwrap()
}

#[test]
fn data_of_every_kind_joins() {
    let parts = r#"{"hex": "00fF"}, {"u32": [1]}, {"i32": [-2]}, {"f32": [1]}, {"zeros": 1}, {"file": "a"}"#;
    let bytes = saved(&format!(r#""buffers": {{"r": {{"concat": [{parts}]}}}}"#), "out");
    assert_eq!(bytes, b"\0\xFF\x01\0\0\0\xFE\xFF\xFF\xFF\0\0\x80\x3F\0source");
}

#[test]
fn a_buffer_may_hold_its_own_address() {
    let bytes =
        saved(r#""buffers": {"r": {"concat": [{"address": "r"}, {"address": {"buffer": "r", "offset": 8}}]}}"#, "out");
    let [start, within] = [0, 1].map(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
    assert!(start > u32::MAX.into());
    assert_eq!(within, start + 8);
}

#[test]
fn a_clear_fills_every_level_and_layer() {
    let image =
        r#"{"format": "r8g8b8a8_srgb", "kind": "cube", "size": [2, 2], "levels": 2, "clear": [0.5, 0, 1, 0.2]}"#;
    assert_eq!(saved(&format!(r#""images": {{"r": {image}}}"#), "out"), [188, 0, 255, 51].repeat(30));
}

#[test]
fn a_png_shows_the_first_level() {
    let file = saved(
        r#""images": {"r": {"format": "r32_sfloat", "size": [2, 1], "levels": 2, "data": {"f32": [0.2, 9, 0]}}}"#,
        "r.PNG",
    );
    let (mut reader, mut pixels) = (png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap(), [0; 8]);
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height, pixels), (2, 1, [51, 51, 51, 255, 255, 255, 255, 255]));
}

#[test]
fn files_lie_beside_the_job_whatever_its_line_endings() {
    let folder = tempfile::tempdir().unwrap();
    let job = "\u{FEFF}{\"version\": 1,\r\n\"buffers\": {\"b\": {\"file\": \"in\"}},\r\n\"steps\": [{\"save\": {\"resource\": \"b\", \"as\": \"x/y\"}}]}";
    std::fs::write(folder.path().join("job.json"), job).unwrap();
    std::fs::write(folder.path().join("in"), "bytes").unwrap();
    run(Job::open(&folder.path().join("job.json")).unwrap()).unwrap().write_to(&folder.path().join("out")).unwrap();
    assert_eq!(std::fs::read(folder.path().join("out/x/y")).unwrap(), b"bytes");
}

#[test]
fn the_manual_s_jobs_parse() {
    let examples: Vec<_> = include_str!("../../docs/jobs.md").split("```json").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        Job::parse(example.split("```").next().unwrap().as_bytes()).unwrap();
    }
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let deep = format!(
        r#""buffers": {{"b": {}{{"zeros": 1}}{}}}, "steps": []"#,
        r#"{"concat": ["#.repeat(500),
        "]}".repeat(500)
    );
    let cases = [
        (r#""steps": [], "bufers": {}"#, "unknown field `bufers`"),
        (r#""buffers": {"b": {"zeros": 0}}, "steps": []"#, r#"buffer "b": it is empty"#),
        (r#""buffers": {"b": {"zeros": 99999999999}}, "steps": []"#, "past the limit"),
        (r#""buffers": {"b": {"hex": "0g"}}, "steps": []"#, "bad hex data"),
        (r#""buffers": {"b": {"file": "none"}}, "steps": []"#, r#"buffer "b": none: "#),
        (r#""buffers": {"b": {"address": "c"}}, "steps": []"#, r#"there is no buffer "c""#),
        (&deep, "recursion limit"),
        (r#""images": {"i": {"format": "r7", "size": [1]}}, "steps": []"#, r#"unknown texel format "r7""#),
        (
            r#""images": {"i": {"format": "r32_uint", "size": [2, 2], "levels": 3}}, "steps": []"#,
            "1 to 2 levels, not 3",
        ),
        (
            r#""images": {"i": {"format": "r32_uint", "size": [2, 2], "data": {"zeros": 4}}}, "steps": []"#,
            "texels take 16",
        ),
        (r#""steps": [{"save": {"resource": "b", "as": "b"}}]"#, r#"step 1 (save): there is no buffer or image "b""#),
        (r#""steps": [{"save": {"resource": "b", "as": "../b"}}]"#, "not a file within the output folder"),
        (r#""steps": [{"draw": {"vertex": "a", "fragment": "a", "vertex_count": 3}}]"#, "the draw has no attachment"),
        (r#""steps": [{"draw": {"vertex": "a", "topology": "quads"}}]"#, r#"unknown topology "quads""#),
        (r#""steps": [{"draw": {"vertex": "a", "topology": "patch_list", "vertex_count": 3}}]"#, "come together"),
        (r#""steps": [{"draw": {"vertex": "a"}}]"#, "exactly one of `vertex_count` and `indices`"),
        (r#""steps": [{"draw": {"vertex": "a", "vertex_count": 3, "primitive_restart": true}}]"#, "only for strips"),
        (r#""steps": [{"draw": {"vertex": "a", "vertex_count": 3, "layers": 2, "view_mask": 1}}]"#, "cannot have both"),
        (r#""steps": [{"draw": {"vertex": "a", "vertex_count": 3, "area": [0, 1]}}]"#, "`area` is not within"),
        (
            r#""images": {"i": {"format": "d32_sfloat", "size": [2, 2]}},
            "steps": [{"draw": {"vertex": "a", "vertex_count": 3, "depth": {"image": "i"}, "view_mask": 4}}]"#,
            r#"the draw has 3 layers, but "i" has only 1"#,
        ),
        (r#""images": {"i": {"format": "r32_uint", "size": [2, 2], "samples": 2}}, "steps": []"#, "must be 1, or 4"),
        (
            r#""images": {"i": {"format": "r32_uint", "size": [2, 2], "samples": 4}},
            "steps": [{"save": {"resource": "i", "as": "i"}}]"#,
            "is multisampled",
        ),
        (
            r#""images": {"i": {"format": "r32_uint", "size": [2, 2], "samples": 4}, "o": {"format": "r32_uint", "size": [2, 2]}},
            "steps": [{"resolve": {"from": "i", "to": "o"}}]"#,
            "step 1 (resolve): depths and integers cannot be resolved",
        ),
        (
            r#""steps": [{"kernel": {"object": "a", "name": "k", "grid": [1, 1, 1], "workgroup": [1, 1, 1]}}]"#,
            "a: not a sound",
        ),
        (
            r#""robust_access": false,
            "steps": [{"dispatch": {"shader": {"file": "a", "entry": "e", "constants": {"3": 4}}, "groups": [1, 1, 1]}}]"#,
            r#"step 1 (dispatch): a Some("e") [(3, 4)] false"#,
        ),
    ];
    let check = || {
        for (members, expected) in cases {
            let message = run_members(members).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    };
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, check).unwrap())
    });
    assert!(Job::parse(br#"{"version": 2, "steps": []}"#).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn a_repeated_key_is_refused() {
    for (members, key) in [
        (r#""buffers": {"r": {"u32": [1]}, "r": {"u32": [2]}}, "steps": []"#, "r"),
        (r#""samplers": {"s": {}, "\u0073": {}}, "steps": []"#, "s"),
        (r#""steps": [{"dispatch": {"shader": {"file": "a", "constants": {"1": 2, "1": 3}}}}]"#, "1"),
    ] {
        let message = run_members(members).unwrap_err().to_string();
        assert!(message.contains(&format!("{key:?} is given twice at line 1")), "{message}");
    }
}
