//! OpenCL kernels, compiled by clang and launched by a job's `kernel` step.
//!
//! The expected results come from the same sources run on the host; `kernels/make-cases` writes them.

use crate::{output_of, targets};
use gcnc_machine::object::{CodeObject, registers::USER_SGPR};
use gcnc_machine::target::{Target, WaveSize};
use gcnc_sim::driver::kernel_resources;
use gcnc_sim::{Job, JobError, LaunchError, Outputs, RunOptions};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/llvm/kernels")
}

fn compile(source: &Path, target: Target) -> Vec<u8> {
    let text = std::fs::read_to_string(source).unwrap();
    let flags = text.lines().filter_map(|line| line.strip_prefix("// flags:")).flat_map(str::split_whitespace);
    let common = "-cl-std=CL2.0 -target amdgcn-amd-amdhsa -nogpulib -O2 -mcode-object-version=5".split(' ');
    let common = common.chain((target.wave() == WaveSize::Wave64).then_some("-mwavefrontsize64"));
    output_of(Command::new("clang-22").args(common).arg(format!("-mcpu={target}")).args(flags).arg(source))
}

fn run(job: Job, object: Vec<u8>, target: Target) -> Result<Outputs, JobError> {
    job.with_file(&format!("k.{target}.hsaco"), object).run(RunOptions::new(target), &mut |_| unreachable!())
}

fn numbers(bytes: &[u8], kind: &str) -> Vec<f64> {
    match kind {
        "f32" => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
    }
}

fn check_case(case: &Path, target: Target) {
    let json = |name| serde_json::from_slice::<Value>(&std::fs::read(case.join(name)).unwrap()).unwrap();
    let mut job = json("job.json");
    // A case that depends on the size of a wave runs at its own.
    let wave = job.as_object_mut().unwrap().remove("wave").map(|lanes| serde_json::from_value(lanes).unwrap());
    let is_listed = job["targets"].as_array().is_none_or(|targets| targets.contains(&target.name().into()));
    let Some(target) = target.with_wave(wave.unwrap_or(target.wave())).filter(|_| is_listed) else { return };
    let mut job = Job::parse(job.to_string().as_bytes()).unwrap();
    for path in case.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        job = job.with_file(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    let name = format!("{} on {target}", case.display());
    let outputs = run(job, compile(&case.join("k.cl"), target), target);
    let outputs = outputs.unwrap_or_else(|error| panic!("{name}: {error}"));
    for check in json("expect.json").as_array().unwrap() {
        let saved = &outputs.files[check["file"].as_str().unwrap()];
        let expected = check.get("equals").unwrap_or(&check["near"])["file"].as_str().unwrap();
        let expected = std::fs::read(case.join(expected)).unwrap();
        assert!(saved.len() >= expected.len(), "{name}");
        let first_wrong = match check["type"].as_str() {
            None => saved.iter().zip(&expected).position(|(found, wanted)| found != wanted),
            Some(kind) => numbers(saved, kind).into_iter().zip(numbers(&expected, kind)).position(|(found, wanted)| {
                let tolerance = check["abs"].as_f64().unwrap() + check["rel"].as_f64().unwrap() * wanted.abs();
                !(wanted.is_nan() || found == wanted || wanted.is_finite() && (found - wanted).abs() <= tolerance)
            }),
        };
        assert_eq!(first_wrong, None, "{name}: {check}");
    }
}

#[test]
fn kernels_give_what_they_give_on_the_host() {
    let folders: Vec<_> =
        cases().read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    let rdna = [("gfx1010", 64), ("gfx1030", 32), ("gfx1100", 32), ("gfx1100", 64), ("gfx1201", 32)]
        .map(|(name, lanes)| name.parse::<Target>().unwrap().with_wave(lanes.try_into().unwrap()).unwrap());
    std::thread::scope(|scope| {
        for target in targets().into_iter().chain(rdna) {
            let folders = &folders;
            scope.spawn(move || folders.iter().for_each(|case| check_case(case, target)));
        }
    });
}

/// Runs a kernel `k` in one group of two lanes, with a buffer of 8 bytes and then `more` arguments.
fn run_source(source: &str, more: &str) -> Result<Vec<u8>, String> {
    let (folder, target) = (tempfile::tempdir().unwrap(), targets()[2]);
    let path = folder.path().join("small.cl");
    std::fs::write(&path, source).unwrap();
    let job = format!(
        r#"{{"version": 1, "buffers": {{"b": {{"zeros": 8}}}}, "steps": [
            {{"kernel": {{"object": "k.{{target}}.hsaco", "name": "k", "grid": [2, 1, 1], "workgroup": [2, 1, 1],
                "args": [{{"buffer": "b"}}{more}]}}}},
            {{"save": {{"resource": "b", "as": "b"}}}}]}}"#
    );
    let outputs = run(Job::parse(job.as_bytes()).unwrap(), compile(&path, target), target);
    outputs.map(|outputs| outputs.files["b"].clone()).map_err(|error| error.to_string())
}

#[test]
fn a_wave_of_32_on_gfx1100_needs_16_initialised_sgprs() {
    let target = "gfx1100".parse::<Target>().unwrap().with_wave(WaveSize::Wave32).unwrap();
    let bytes = compile(&cases().join("bytes/k.cl"), target);
    let mut kernel = CodeObject::parse(&bytes).unwrap().kernels.remove(0);
    assert!(kernel_resources(&kernel, target).is_ok());
    kernel.descriptor.rsrc2 -= USER_SGPR.put(1);
    assert_eq!(kernel_resources(&kernel, target), Err(LaunchError::UserSgprInitBug(15)));
}

#[test]
fn a_fault_names_the_lane_and_the_source_line() {
    let source = "// flags: -g\nkernel void k(global int *out) {\n  out[__builtin_amdgcn_workitem_id_x() + 1] = 1;\n}";
    let message = run_source(source, "").unwrap_err();
    for part in
        ["step 1 (kernel): compute wave 0 (group 0, 0, 0), lane 1", "`flat_store_dword", "small.cl:3:", "is not mapped"]
    {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn an_argument_may_point_to_lds() {
    let source = "kernel void k(global int *out, local volatile int *more) { more[999] = 5; out[1] = more[999]; }";
    assert_eq!(run_source(source, r#", {"zeros": 4000}"#).unwrap(), [0, 0, 0, 0, 5, 0, 0, 0]);
    assert!(run_source(source, r#", {"zeros": 400}"#).unwrap_err().contains("beyond the 512 bytes declared"));
    assert!(run_source(source, "").unwrap_err().contains("takes 2 arguments, not 1"));
}
