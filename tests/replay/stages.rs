//! Whole pipelines, with the results of models that are apart from any compiler.
//!
//! Each folder of `stages/` has a job and the checks of its `expect.json`. A folder within it is RADV's capture of that job.

use gcnc::{Abi, Options};
use gcnc_replay::{Capture, Job};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

const TARGETS: [&str; 8] = ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    folders
}

fn cases() -> Vec<PathBuf> {
    folders_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/replay/stages"))
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Says which saved file fails a check, and where.
fn check(case: &Path, files: &super::Files) -> Result<(), String> {
    for check in json(&case.join("expect.json")).as_array().unwrap() {
        let (name, data) = (check["file"].as_str().unwrap(), check.get("equals").unwrap_or(&check["near"]));
        let expected = match data["u32"].as_array() {
            Some(words) => words.iter().flat_map(|word| (word.as_u64().unwrap() as u32).to_le_bytes()).collect(),
            None => fs::read(case.join(data["file"].as_str().unwrap())).unwrap(),
        };
        let numbers = |bytes: &[u8]| match check["type"].as_str() {
            Some("f32") => bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).into()).collect(),
            _ => Vec::from_iter(bytes.iter().map(|&byte| f64::from(byte))),
        };
        let (found, tolerance) = (numbers(&files[name][..expected.len()]), check["abs"].as_f64().unwrap_or(0.0));
        // An expected NaN checks nothing.
        let is_right = |(found, wanted): (f64, f64)| wanted.is_nan() || (found - wanted).abs() <= tolerance;
        if let Some(at) = found.into_iter().zip(numbers(&expected)).position(|pair| !is_right(pair)) {
            return Err(format!("number {at} of {name} is wrong"));
        }
    }
    Ok(())
}

#[test]
fn own_code_gives_the_expected_results() {
    let mut failures = Vec::new();
    for (number, case) in cases().iter().enumerate() {
        let job = gcnc::simulator::Job::open(&case.join("job.json")).unwrap().strict();
        let targets = TARGETS.iter().flat_map(|name| name.parse::<gcnc::Target>().unwrap().with_each_wave());
        for (turn, target) in (number..).zip(targets) {
            let mut options = Options::new(target);
            (options.abi, options.wave_size) = ([Abi::Mesa3d, Abi::AmdPal][turn % 2], Some(target.wave()));
            let outputs = gcnc::simulator::run(&job, &options).map_err(|error| error.to_string());
            let checked = outputs.and_then(|outputs| {
                outputs.warnings.into_iter().next().map_or_else(|| check(case, &outputs.files), Err)
            });
            let setup = format!("{target}, {:?}, {:?}", target.wave(), options.abi);
            failures.extend(checked.err().map(|problem| format!("{} ({setup}): {problem}", case.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn replay(capture: &Path, json: &Value) -> Result<super::Files, String> {
    let job = Job::open(&capture.with_file_name("job.json")).unwrap();
    let capture = Capture::parse(json.to_string().as_bytes(), fs::read(capture.join("memory.bin")).unwrap());
    Ok(capture.and_then(|capture| capture.replay(&job, None)).map_err(|error| error.to_string())?.files)
}

#[test]
fn radv_s_code_gives_the_expected_results() {
    let captures: Vec<_> = cases().iter().flat_map(|case| folders_in(case)).collect();
    assert!(!captures.is_empty());
    for capture in captures {
        let files = replay(&capture, &json(&capture.join("capture.json")));
        assert_eq!(files.and_then(|files| check(capture.parent().unwrap(), &files)), Ok(()), "{}", capture.display());
    }
}

/// The capture of a pipeline with all five stages, and its JSON.
fn five_stages(target: &str) -> (PathBuf, Value) {
    let case = cases().into_iter().find(|case| case.ends_with("tessellation_five_stages_resources")).unwrap();
    (case.join(target), json(&case.join(target).join("capture.json")))
}

#[test]
fn registers_that_do_not_suit_the_programs_are_refused() {
    for (target, address, value, message) in [
        ("gfx803", "0x30904", "0x1", "the ring from GS to VS has 256 bytes"),
        ("gfx803", "0x28aac", "0x1", "in the ring from ES to GS is outside the part"),
        ("gfx803", "0x28b38", "0x0", "more vertices are emitted than VGT_GS_MAX_VERT_OUT allows"),
        ("gfx803", "0x28ab0", "0x1", "a stream's vertices do not fit"),
        ("gfx803", "0x30940", "0x1", "VGT_TF_MEMORY_BASE does not point"),
        ("gfx803", "0x28b54", "0x125", "do not fit together"),
        ("gfx600", "0x28b58", "0xc340", "a group of patches must fit one wave"),
        ("gfx900", "0x28a44", "0x0", "leaves no room for a primitive"),
        ("gfx900", "0x28b6c", "0x21", "does not suit its domain"),
    ] {
        let (capture, mut json) = five_stages(target);
        json["launches"][0]["registers"][address] = value.into();
        let error = replay(&capture, &json).unwrap_err();
        assert!(error.contains(message), "{target}, {address}: {error}");
    }
}

#[test]
fn no_register_of_a_whole_pipeline_makes_the_device_panic() {
    for target in ["gfx803", "gfx1100"] {
        let ((capture, json), mut refused) = (five_stages(target), 0);
        for address in json["launches"][0]["registers"].as_object().unwrap().keys() {
            for value in ["0x0", "0xffffffff"] {
                let mut json = json.clone();
                json["launches"][0]["registers"][address] = value.into();
                refused += usize::from(replay(&capture, &json).is_err());
            }
        }
        assert!(refused > 40, "{target}: only {refused} changes were refused");
    }
}
