//! Pipelines of each shape run, in the two ABIs that have graphics.

use crate::case::{bits, words};
use crate::pipelines::{SHAPES, chain, configurations, spirv, with_stages};
use gcnc::simulator::{self, Job};
use gcnc::{Abi, Compiler, ErrorKind, HardwareStage, Listing, Options, Source};
use serde_json::{Value, json};

pub const SEED: f32 = 7.0;

/// A job that draws one triangle with the shaders, into 2 by 2 pixels. `extra` has more keys for the draw.
pub fn draw(names: &[impl AsRef<str>], mut job: Value, extra: Value) -> Job {
    let mut step = json!({"vertex_count": 3, "push_constants": {"f32": [SEED]}});
    for name in names.iter().map(AsRef::as_ref) {
        let key = match name.rsplit('.').next().unwrap() {
            "vert" => "vertex",
            "tesc" => "tess_control",
            "tese" => "tess_evaluation",
            "geom" => "geometry",
            _ => "fragment",
        };
        step[key] = name.into();
    }
    if step.get("tess_control").is_some() {
        (step["topology"], step["patch_control_points"]) = ("patch_list".into(), 3.into());
    }
    if step.get("fragment").is_some() {
        step["color"] = json!(["out"]);
        job["images"]["out"]["format"] = "r32g32b32a32_sfloat".into();
        job["images"]["out"]["size"] = json!([2, 2]);
    } else {
        step["rasterizer_discard"] = true.into();
    }
    step.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let resources = ["images", "buffers"].into_iter().filter_map(|kind| job.get(kind)?.as_object());
    let saves = resources.flat_map(|all| all.keys()).map(|name| json!({"save": {"resource": name, "as": name}}));
    job["steps"] = std::iter::once(json!({"draw": step})).chain(saves).collect();
    job["version"] = 1.into();
    let parsed = Job::parse(job.to_string().as_bytes()).unwrap().strict();
    names.iter().map(AsRef::as_ref).fold(parsed, |job, name| job.with_file(name, spirv(name)))
}

/// Runs the job on each generation and in both ABIs. The resources must end with these floats.
#[track_caller]
fn check(job: &Job, expected: &[(&str, Vec<f32>)]) {
    for mut options in configurations() {
        for abi in [Abi::Mesa3d, Abi::AmdPal] {
            options.abi = abi;
            let place = format!("{} in {:?} for {abi:?}", options.target, options.wave_size);
            let files = simulator::run(job, &options).unwrap_or_else(|error| panic!("{place}: {error}")).files;
            for (name, floats) in expected {
                assert_eq!(words(&files[*name]), bits(floats.iter().copied()), "{name} on {place}");
            }
        }
    }
}

/// The colour that a chain of this shape draws.
pub fn color_of(shape: &[&str]) -> [f32; 4] {
    let mut values = [0.0, 1.0, 2.0].map(|vertex| [SEED, vertex, SEED * vertex, 1.0]);
    if shape.contains(&"tesc") {
        let points = [1, 2, 0].map(|vertex| values[vertex].map(|value| 2.0 * value));
        values = [std::array::from_fn(|i| points[0][i] + 3.0 * points[1][i] + points[0][2] + points[1][2]); 3];
    }
    if shape.contains(&"geom") {
        std::array::from_fn(|i| values[1][3 - i] + 5.0 * values[2][i] + 1.0)
    } else {
        values[0]
    }
}

#[test]
fn each_stage_gets_what_the_one_before_wrote() {
    for shape in SHAPES {
        check(&draw(&chain(shape), json!({}), json!({})), &[("out", color_of(shape).repeat(4))]);
    }
}

#[test]
fn each_point_gives_its_pixel_the_primitive_s_id() {
    let vertex = "gcnc-ir 1
        stage vertex
        subgroup_size any
        fn @main() {
            %index = builtin(vertex_index)
            %column = and %index, 1
            %row = lshr %index, 1
            %right: f32 = utof %column
            %down: f32 = utof %row
            %x = fadd %right, -0.5
            %y = fadd %down, -0.5
            output(position, x) %x
            output(position, y) %y
            output(position, z) 0.0
            output(position, w) 1.0
            output(point_size, x) 1.0
        }";
    let fragment = "gcnc-ir 1
        stage fragment
        subgroup_size any
        fn @main() {
            %id: i32 = input(primitive_id, x)
            %red: f32 = utof %id
            output(location 0, x) %red
        }";
    let job = json!({
        "version": 1,
        "images": {"out": {"format": "r32_sfloat", "size": [2, 2]}},
        "steps": [
            {"draw": {"vertex": "v", "fragment": "f", "topology": "point_list", "vertex_count": 4, "color": ["out"]}},
            {"save": {"resource": "out", "as": "out"}},
        ],
    });
    let job = Job::parse(job.to_string().as_bytes()).unwrap().strict().with_file("v", vertex).with_file("f", fragment);
    check(&job, &[("out", vec![0.0, 1.0, 2.0, 3.0])]);
}

#[test]
fn transform_feedback_stops_at_the_first_primitive_that_does_not_fit() {
    let buffers = json!({"buffers": {"captured": {"f32": vec![-1; 3 * 8]}}});
    let extra = json!({"transform_feedback": [null, "captured"], "instance_count": 3});
    let vertices = (0..8).flat_map(|n| if n < 6 { [-1, n % 3, n / 3] } else { [-1; 3] });
    check(&draw(&["captured.vert"], buffers, extra), &[("captured", vertices.map(|word| word as f32).collect())]);
}

#[test]
fn each_stream_has_its_own_buffer() {
    let buffers = json!({"buffers": {"even": {"zeros": 16}, "odd": {"zeros": 8}}});
    let job = draw(
        &["chain.vert", "streams.geom"],
        buffers,
        json!({"transform_feedback": ["even", "odd"], "vertex_count": 6}),
    );
    check(&job, &[("even", [0.0, 2.0, 3.0, 5.0].map(|vertex| SEED * vertex).into()), ("odd", vec![1.0, 4.0])]);
}

#[test]
fn each_view_is_drawn_to_its_layer() {
    let images = json!({"images": {"out": {"kind": "2d_array", "layers": 3}}});
    for shaders in [&["chain.vert", "views.frag"][..], &["chain.vert", "chain.geom", "views.frag"]] {
        let layers = [10.0, 0.0, 12.0].into_iter().flat_map(|value| [value; 16]);
        check(&draw(shaders, images.clone(), json!({"view_mask": 5})), &[("out", layers.collect())]);
    }
}

#[test]
fn barycentrics_and_inputs_per_vertex_are_in_the_api_s_order() {
    let pixels = [[1, 1], [3, 1], [1, 3], [3, 3]].map(|[x, y]| [x as f32 / 8.0, y as f32 / 8.0, SEED, 2.0 * SEED]);
    check(&draw(&["chain.vert", "corners.frag"], json!({}), json!({})), &[("out", pixels.concat())]);
}

fn options(target: &str) -> Options {
    Options::new(target.parse().unwrap())
}

#[test]
fn the_programs_follow_the_generation_and_carry_only_what_is_read() {
    use HardwareStage::*;
    let expected: [(_, &[_]); 3] =
        [("gfx803", &[Ls, Hs, Es, Gs, Vs, Ps]), ("gfx900", &[LsHs, EsGs, Vs, Ps]), ("gfx1100", &[LsHs, Ngg, Ps])];
    for (target, stages) in expected {
        let pipeline = with_stages(&chain(SHAPES[3]), &options(target), Compiler::compile_pipeline).unwrap();
        assert_eq!(pipeline.shaders().iter().map(|it| it.info().hardware_stage()).collect::<Vec<_>>(), stages);
        let list =
            |compiler: &Compiler, stages: &[(Source, &Options)]| compiler.list_pipeline(stages, Listing::Assembly);
        assert!(!with_stages(&chain(SHAPES[3]), &options(target), list).unwrap().concat().contains("sqrt"));
    }
}

#[test]
fn stages_that_do_not_fit_are_refused_by_name() {
    let cases: [(&[&str], &str); 3] = [
        (&["chain.vert", "chain.geom", "integers.frag"], "\"counts\" at location 0"),
        (&["chain.vert", "chain.tesc", "chain.frag"], "evaluation"),
        (&["chain.geom", "chain.frag"], "vertex"),
    ];
    for (names, words) in cases {
        let error = with_stages(names, &options("gfx900"), Compiler::compile_pipeline).unwrap_err();
        assert!(error.kind() != ErrorKind::Internal && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_stage_alone_says_what_it_assumes() {
    for options in configurations() {
        for stage in ["tesc", "tese", "geom"] {
            let listing = Compiler::new().list(&spirv(&format!("chain.{stage}")), &options, Listing::Assembly).unwrap();
            assert!(listing.contains("read all that it writes"), "{listing}");
        }
    }
}
