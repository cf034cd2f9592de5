//! Replays what Mesa's RADV would send to a GPU for some of the samples. `docs/simulator.md` tells of captures.
//!
//! The captures in `captures/JOB/TARGET/` are of RADV 25.0. Each must give what gcnc's own code gives for its job.

mod stages;

use gcnc_replay::{Capture, Job};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

type Files = BTreeMap<String, Vec<u8>>;

fn folder(job: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/replay/captures").join(job)
}

/// Replays a capture after `edit` has changed its JSON. The job is given no shader, and a warning counts as an error.
fn replay_edited(job: &str, target: &str, edit: impl FnOnce(&mut Value)) -> Result<Files, String> {
    let read = |name: &str| fs::read(folder(job).join(name)).unwrap();
    let mut json = serde_json::from_slice(&read(&format!("{target}/capture.json"))).unwrap();
    edit(&mut json);
    let noise = fs::read(folder("compute").join("noise.bin")).unwrap();
    let job = Job::parse(&read("job.json")).unwrap().with_file("noise.bin", noise);
    let capture = Capture::parse(json.to_string().as_bytes(), read(&format!("{target}/memory.bin")));
    let outputs = capture.and_then(|capture| capture.replay(&job, None)).map_err(|error| error.to_string())?;
    outputs.warnings.first().map_or(Ok(outputs.files), |warning| Err(warning.to_string()))
}

fn replay(job: &str, target: &str) -> Files {
    replay_edited(job, target, |_| {}).unwrap_or_else(|error| panic!("{job}, {target}: {error}"))
}

fn run_own_code(job: &str, target: &str) -> Files {
    let job = gcnc::simulator::Job::open(&folder(job).join("job.json")).unwrap().strict();
    gcnc::simulator::run(&job, &gcnc::Options::new(target.parse().unwrap())).unwrap().files
}

/// The frame of the job `discard`, with these registers of its draw changed.
fn frame_with(changes: &[(u32, u32)]) -> Result<Vec<[f32; 4]>, String> {
    let files = replay_edited("discard", "gfx803", |json| {
        for (address, value) in changes {
            json["launches"][0]["registers"][format!("{address:#x}")] = format!("{value:#x}").into();
        }
    })?;
    let floats: Vec<f32> = files["frame.bin"].as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    Ok(floats.as_chunks().0.to_vec())
}

fn captured_register(address: u32) -> u32 {
    let json: Value =
        serde_json::from_slice(&fs::read(folder("discard").join("gfx803/capture.json")).unwrap()).unwrap();
    let text = json["launches"][0]["registers"][format!("{address:#x}")].as_str().unwrap();
    u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

const CB_TARGET_MASK: u32 = 0x28238;
const CB_SHADER_MASK: u32 = 0x2823C;
const PA_SC_VPORT_SCISSOR_0_TL: u32 = 0x28250;
const PA_CL_VPORT_YSCALE: u32 = 0x28444;
const CB_BLEND0_CONTROL: u32 = 0x28780;
const VGT_SHADER_STAGES_EN: u32 = 0x28B54;
const CB_COLOR0_BASE: u32 = 0x28C60;
const CB_COLOR0_INFO: u32 = 0x28C70;
const COLOR_BUFFER_STRIDE: u32 = 0x3C;
/// What `discard` fills its frame with.
const CLEAR: [f32; 4] = [-1.0; 4];

#[test]
fn scratch_constant_data_and_lds() {
    for target in ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"] {
        assert_eq!(replay("compute", target), run_own_code("compute", target), "{target}");
    }
}

#[test]
fn interpolation_and_discards() {
    for target in ["gfx700", "gfx803", "gfx1100"] {
        assert_eq!(replay("discard", target), run_own_code("discard", target), "{target}");
    }
}

#[test]
fn the_knot_with_its_strips_instances_depth_and_textures() {
    for target in ["gfx600", "gfx900"] {
        let [replayed, own] = [replay, run_own_code].map(|run| run("knot", target).remove("picture.bin").unwrap());
        assert!(own.chunks(4).collect::<std::collections::BTreeSet<_>>().len() > 100, "the picture is plain");
        // The two compilers round differently.
        let difference = replayed.iter().zip(&own).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(replayed.len() == own.len() && difference <= Some(2), "{target}: bytes differ by {difference:?}");
    }
}

#[test]
fn an_export_goes_to_the_next_colour_buffer_in_the_shader_s_mask() {
    let moved = [CB_COLOR0_BASE, CB_COLOR0_INFO].map(|at| (at + 2 * COLOR_BUFFER_STRIDE, captured_register(at)));
    let with_shader_mask = |mask| frame_with(&[moved[0], moved[1], (CB_TARGET_MASK, 0xF00), (CB_SHADER_MASK, mask)]);
    assert_eq!(with_shader_mask(0xF00).unwrap(), frame_with(&[]).unwrap());
    assert_eq!(with_shader_mask(0xF0F).unwrap(), [CLEAR; 64]);
}

#[test]
fn the_scissor_and_the_target_mask_limit_what_is_written() {
    let limited = frame_with(&[(PA_SC_VPORT_SCISSOR_0_TL, 1 << 16 | 3), (CB_TARGET_MASK, 0b0101)]).unwrap();
    for (at, [red, _, blue, _]) in frame_with(&[]).unwrap().into_iter().enumerate() {
        assert_eq!(limited[at], if at % 8 >= 3 && at / 8 >= 1 { [red, -1.0, blue, -1.0] } else { CLEAR }, "pixel {at}");
    }
}

#[test]
fn a_negative_viewport_turns_the_frame_over() {
    let [upright, flipped] = [4f32, -4.0].map(|scale| frame_with(&[(PA_CL_VPORT_YSCALE, scale.to_bits())]).unwrap());
    assert_eq!((upright[0][1], flipped[0][1]), (1.0 / 16.0, 15.0 / 16.0));
}

#[test]
fn state_that_would_be_drawn_wrongly_is_refused() {
    for (change, message) in [
        ((CB_BLEND0_CONTROL, 1 << 30 | 13), "step 1 (draw): the simulator lacks blend constants"),
        ((VGT_SHADER_STAGES_EN, 0x45), "patches and tessellation need each other"),
        ((CB_COLOR0_BASE, 1), "no attachment is mapped at 0x100"),
    ] {
        let error = frame_with(&[change]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_damaged_capture_is_refused() {
    for (pointer, value, message) in [
        ("/version", Value::from(2), "only version 1 is known"),
        ("/memory/0/length", u64::MAX.into(), "beyond memory.bin"),
        ("/memory/0/size", u64::MAX.into(), "memory is full"),
        ("/memory/0/address", "0xffffffffffffffff".into(), "beyond 48 bits"),
        ("/resources/frame/address", "12".into(), "not a hex number"),
        ("/resources", serde_json::json!({}), "image \"frame\": the driver has no place for it"),
        ("/launches/0/step", 5.into(), "step 1 (draw): the capture has no launch for it"),
        ("/launches/0/packet", "DRAW_INDIRECT".into(), "DRAW_INDIRECT"),
    ] {
        let error = replay_edited("discard", "gfx803", |json| *json.pointer_mut(pointer).unwrap() = value).unwrap_err();
        assert!(error.contains(message), "{pointer}: {error}");
    }
}

#[test]
fn a_launch_that_the_job_has_no_step_for_is_refused() {
    let edit = |json: &mut Value| {
        let mut extra = json["launches"][0].clone();
        extra["step"] = 1.into();
        json["launches"].as_array_mut().unwrap().push(extra);
    };
    assert!(replay_edited("discard", "gfx803", edit).unwrap_err().contains("no dispatch or draw"));
}

#[test]
fn no_register_value_makes_the_device_panic() {
    for (job, target) in [("discard", "gfx803"), ("compute", "gfx900")] {
        let json = fs::read(folder(job).join(target).join("capture.json")).unwrap();
        let captured: Value = serde_json::from_slice(&json).unwrap();
        let mut refused = 0;
        for address in captured["launches"][0]["registers"].as_object().unwrap().keys() {
            for value in ["0x0", "0x7f7fffff", "0xffffffff"] {
                let edit = |json: &mut Value| json["launches"][0]["registers"][address] = value.into();
                refused += usize::from(replay_edited(job, target, edit).is_err());
            }
        }
        assert!(refused > 10, "{job}: only {refused} changes were refused");
    }
}
