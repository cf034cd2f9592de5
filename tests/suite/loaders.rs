//! An object works under the loader that it names, and the simulator notices when one would not.

use crate::case::{Case, FRAME, abis, verified, words};
use crate::shaders;
use gcnc::simulator::{self, Job, Outputs};
use gcnc::{Abi, Compiler, Listing, Options, Target, UserData, compile};
use gcnc_machine::object::{CodeObject, pal};
use serde_json::{Value, json};

const XNACK_ON: [&str; 5] = ["gfx801", "gfx810", "gfx902", "gfx909", "gfx90c"];

/// Squares a float, with denormals kept.
const SQUARE: &str = "gcnc-ir 1
    floats keep_denormals_32
    resource $data = storage_buffer(set 0, binding 0)
    fn @main() {
        %data = resource($data) 0
        %x: f32 = load %data, 0
        %square = fmul %x, %x
        store %data, 0, %square
    }";

/// 2^-70, and its square, which is denormal.
const TINY: [u32; 2] = [(127 - 70) << 23, 1 << (149 - 140)];

const CORNERS: [f32; 12] = [-1.0, -1.0, 0.0, 1.0, 3.0, -1.0, 0.0, 1.0, -1.0, 3.0, 0.0, 1.0];

fn options(target: &str, abi: Abi) -> Options {
    let mut options = verified(target.parse().unwrap());
    options.abi = abi;
    options
}

fn object(input: &[u8], options: &Options) -> Vec<u8> {
    compile(input, options).unwrap().into_object()
}

/// An object that the first release made.
fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The object with each word `old` of its code changed to `new`.
pub fn tampered(mut object: Vec<u8>, old: u32, new: u32) -> Vec<u8> {
    let text = CodeObject::parse(&object).unwrap().text;
    let (start, size) = (text.as_ptr().addr() - object.as_ptr().addr(), text.len());
    let found = object[start..start + size].as_chunks_mut().0.iter_mut().filter(|word| **word == old.to_le_bytes());
    assert!(found.map(|word| *word = new.to_le_bytes()).count() > 0, "the code has no word {old:#x}");
    object
}

/// Runs a job of one step, in which the file `object` is that object, and saves the resource `data`.
pub fn run(mut job: Value, step: Value, object: Vec<u8>) -> Result<Outputs, String> {
    let options = verified(CodeObject::parse(&object).unwrap().target);
    (job["version"], job["steps"]) = (1.into(), json!([step, {"save": {"resource": "data", "as": "data"}}]));
    let job = Job::parse(job.to_string().as_bytes()).unwrap().strict();
    let job = job.with_file("object", object).with_file("show", shaders::spirv("show_uv.frag"));
    simulator::run(&job, &options).map_err(|error| error.to_string())
}

/// Binds `data` as a storage buffer in set 0 and a uniform buffer in set 1.
fn dispatch(object: Vec<u8>, data: &[u32]) -> Result<Outputs, String> {
    let bindings =
        json!([{"binding": 0, "storage_buffer": "data"}, {"set": 1, "binding": 0, "uniform_buffer": "other"}]);
    let step = json!({"dispatch": {"shader": "object", "groups": [1, 1, 1], "bindings": bindings}});
    run(json!({"buffers": {"data": {"u32": data}, "other": {"u32": data}}}), step, object)
}

fn first_word(outputs: Result<Outputs, String>) -> u32 {
    words(&outputs.unwrap().files["data"])[0]
}

/// The red that an object of `indexed_corners.vert` leaves in a pixel.
fn draw_corners(object: Vec<u8>) -> Result<f32, String> {
    let draw = json!({"vertex": "object", "fragment": "show", "vertex_count": 3, "color": ["data"], "push_constants": {"f32": CORNERS}});
    let outputs =
        run(json!({"images": {"data": {"format": "r32_sfloat", "size": [1, 1]}}}), json!({"draw": draw}), object)?;
    Ok(f32::from_bits(first_word(Ok(outputs))))
}

#[test]
fn scalar_loads_can_be_replayed() {
    Case::dispatch("two_sets.comp", [1; 3])
        .output([64; 64])
        .resource("buffers", "terms", json!({"u32": Vec::from_iter(0..65)}))
        .bind(json!({"set": 1, "binding": 0, "uniform_buffer": "terms"}))
        .check();
}

#[test]
fn just_the_chips_with_xnack_on_get_objects_that_allow_it() {
    let spirv = shaders::spirv("two_sets.comp");
    for (target, abi) in Target::all().flat_map(|target| abis(target).map(move |abi| (target, abi))) {
        let (options, is_on) = (options(target.name(), abi), XNACK_ON.contains(&target.name()));
        let (object, listing) =
            (object(&spirv, &options), Compiler::new().list(&spirv, &options, Listing::Assembly).unwrap());
        assert_eq!(CodeObject::parse(&object).unwrap().xnack, is_on, "{target} {abi:?}");
        assert_eq!(listing.lines().next().unwrap().ends_with("safe with xnack on"), is_on, "{target} {abi:?}");
        assert!(!is_on || !object.windows(6).any(|text| text == b"xnack-"), "{target} {abi:?}");
    }
}

#[test]
fn a_stored_object_that_cannot_be_replayed_runs_with_a_warning() {
    let outputs = dispatch(stored("two_sets.gfx902.o"), &Vec::from_iter(0..65)).unwrap();
    assert!(outputs.warnings.iter().any(|warning| warning.contains("cannot be replayed")), "{:?}", outputs.warnings);
    assert_eq!(first_word(Ok(outputs)), 64);
}

#[test]
fn a_kernel_on_an_apu_sets_atc_for_buffers_and_scratch() {
    const RAW_BUFFER: u32 = 0x0002_7FAC;
    const ATC: u32 = 1 << 24;
    let data = [&[5, 77, 5][..], &[0; 61]].concat();
    // Two waves would race for the words that they read.
    Case::dispatch("scratch_and_buffer.comp", [1; 3]).buffer(&data, [77; 64]).only_in_waves_of_64().check();
    for target in Target::all().filter(|&target| abis(target).any(|abi| abi == Abi::AmdHsa)) {
        let object = object(&shaders::spirv("scratch_and_buffer.comp"), &options(target.name(), Abi::AmdHsa));
        if ["gfx700", "gfx703", "gfx705", "gfx801", "gfx810"].contains(&target.name()) {
            assert!(dispatch(tampered(object, RAW_BUFFER | ATC, RAW_BUFFER), &data).unwrap_err().contains("ATC"));
        } else {
            let word = match &target.name()[..5] {
                "gfx10" => 0x3101_6FAC,
                "gfx11" | "gfx12" => 0x3001_6FAC,
                _ => RAW_BUFFER,
            };
            assert!(CodeObject::parse(&object).unwrap().words().contains(&word), "{target}");
        }
    }
}

#[test]
fn a_kernel_reads_nothing_past_its_declared_arguments() {
    Case::dispatch("twelve_constants.comp", [1; 3])
        .with("push_constants", json!({"u32": Vec::from_iter(1..=12)}))
        .output([78])
        .check();
}

#[test]
fn pal_s_base_instance_leaves_the_push_constants_alone() {
    let positions = [[0.0; 4].as_slice(), &CORNERS.map(|x| x - 0.25)].concat();
    Case::draw("shifted.vert", "show_uv.frag", |_, _| [[0.25, 0.25, 0.0, 1.0]])
        .resource("buffers", "positions", json!({"f32": positions}))
        .with("attributes", json!([{"location": 0, "format": "r32g32b32a32_sfloat", "buffer": "positions"}]))
        .with("push_constants", json!({"f32": [0.25]}))
        .with("first_vertex", 1.into())
        .with("first_instance", 9.into())
        .check();
}

#[test]
fn pal_keeps_its_own_registers_and_its_client_has_one_run() {
    for (name, spirv) in shaders::all() {
        let shader = compile(&spirv, &options("gfx900", Abi::AmdPal)).unwrap();
        let object = CodeObject::parse(shader.object()).unwrap();
        let source =
            |number: u32| [0xB030, 0xB130, 0xB900].iter().find_map(|first| object.register(first + 4 * number));
        let entries = (2..16).take_while(|&number| source(number) == Some(number)).count() as u32;
        let rest: Vec<u32> = (2 + entries..16).filter_map(source).collect();
        let for_draws = [pal::BASE_VERTEX, pal::BASE_INSTANCE, pal::DRAW_INDEX];
        assert!(source(0) == Some(pal::GLOBAL_TABLE) || shader.info().user_sgprs.is_empty(), "{name}");
        assert!(source(1).is_none() && for_draws.starts_with(&rest), "{name}");
        assert_eq!(rest.len() >= 2, name.ends_with(".vert"), "{name}");
    }
}

#[test]
fn denormals_are_kept_under_every_loader() {
    for target in Target::all() {
        for abi in abis(target) {
            let object = object(SQUARE.as_bytes(), &options(target.name(), abi));
            assert_eq!(first_word(dispatch(object, &TINY[..1])), TINY[1], "{target} {abi:?}");
        }
    }
}

#[test]
fn mesa_s_loader_flushes_them_unless_the_code_sets_the_mode() {
    const SET_DENORMAL_MODES: u32 = 0xBA00_1901;
    const NOP: u32 = 0xBF80_0000;
    // The literal that follows decodes as a `v_cndmask_b32`, so it goes too.
    let object = object(SQUARE.as_bytes(), &options("gfx900", Abi::Mesa3d));
    let object = tampered(tampered(object, SET_DENORMAL_MODES, NOP), 0xF, NOP);
    assert_eq!(first_word(dispatch(object, &TINY[..1])), 0);
}

#[test]
fn the_high_bits_of_an_address_stay_out_of_a_descriptor() {
    Case::draw("indexed_corners.vert", "show_uv.frag", |_, _| [[0.25, 0.5, 0.0, 1.0]])
        .with("push_constants", json!({"f32": CORNERS}))
        .check();
    let object = object(&shaders::spirv("indexed_corners.vert"), &options("gfx900", Abi::Mesa3d));
    assert_eq!(draw_corners(object.clone()), Ok(0.25));
    assert_ne!(draw_corners(tampered(object, 0xFFFF, u32::MAX)), Ok(0.25));
}

#[test]
fn stored_objects_get_the_driver_that_they_were_made_for() {
    assert_eq!(first_word(dispatch(stored("square.gfx900.o"), &TINY[..1])), TINY[1]);
    assert_eq!(draw_corners(stored("indexed_corners.gfx900.o")), Ok(0.25));
}

#[test]
fn a_comparator_outlives_its_compare_and_swap() {
    let picture =
        json!({"format": "r32_uint", "size": [64, 1], "data": {"u32": Vec::from_iter((0..64).map(|x| x & !1))}});
    Case::dispatch("compare_swap.comp", [1; 3])
        .buffer(&Vec::from_iter(0..64), (0..64).map(|x| 1 - x % 2))
        .resource("images", "picture", picture)
        .bind(json!({"storage_image": "picture"}))
        .expect("picture", (0..64).map(|x| if x % 2 == 0 { x + 7 } else { x - 1 }))
        .check();
}

/// Each pixel has four samples, and must see just these `masks`, once each.
fn check_sample_masks(shader: &'static str, min_sample_shading: f32, masks: &[u32]) {
    Case::draw("screen.vert", shader, |_, _| [[1.0; 4]])
        .with("samples", 4.into())
        .with("min_sample_shading", min_sample_shading.into())
        .output((0..16).map(|mask| if masks.contains(&mask) { FRAME * FRAME } else { 0 }))
        .check();
}

#[test]
fn the_sample_mask_follows_the_pipeline_s_sample_shading() {
    check_sample_masks("sample_mask.frag", 0.0, &[0b1111]);
    check_sample_masks("sample_mask.frag", 0.5, &[0b0101, 0b1010]);
    check_sample_masks("sample_mask.frag", 1.0, &[1, 2, 4, 8]);
}

#[test]
fn a_shader_that_runs_for_each_sample_needs_no_word_from_the_driver() {
    check_sample_masks("sample_mask_forced.frag", 0.0, &[1, 2, 4, 8]);
    let shader = compile(&shaders::spirv("sample_mask_forced.frag"), &options("gfx900", Abi::Mesa3d)).unwrap();
    assert!(shader.info().user_sgprs.iter().all(|sgprs| sgprs.content != UserData::SampleShading));
}
