//! The library as a driver or a front end uses it.

mod builder;
mod controls;
mod glow;
mod misuse;
mod vertex_formats;

use gcnc::simulator::{self, Job};
use gcnc::{Options, Shader, Target};
use serde_json::{Value, json};

/// Runs one step on finished objects, and gives the words of the resource `out`.
fn try_run(target: Target, mut job: Value, step: Value, shaders: &[&Shader]) -> Result<Vec<u32>, simulator::JobError> {
    job["version"] = json!(1);
    job["steps"] = json!([step, {"save": {"resource": "out", "as": "out"}}]);
    let mut job = Job::parse(job.to_string().as_bytes())?.strict();
    for (shader, name) in shaders.iter().zip(["first", "second"]) {
        job = job.with_file(name, shader.object());
    }
    Ok(crate::case::words(&simulator::run(&job, &Options::new(target))?.files["out"]))
}

/// Runs one work group with `inputs` at binding 0, and gives the `count` words at binding 1.
fn dispatch(target: Target, shader: &Shader, inputs: &[u32], count: usize) -> Vec<u32> {
    let job = json!({"buffers": {"in": {"u32": inputs}, "out": {"zeros": 4 * count}}});
    let bindings = json!([{"binding": 0, "storage_buffer": "in"}, {"binding": 1, "storage_buffer": "out"}]);
    let step = json!({"dispatch": {"shader": "first", "groups": [1, 1, 1], "bindings": bindings}});
    try_run(target, job, step, &[shader]).unwrap()
}

/// A draw of one triangle over a picture of 2 by 2 pixels. Its corners are the attribute at location 0.
struct Draw {
    job: Value,
    step: Value,
}

impl Draw {
    fn new(format: &str) -> Self {
        let corners = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]].concat();
        Self {
            job: json!({
                "buffers": {"corners": {"f32": corners}},
                "images": {"out": {"format": format, "size": [2, 2]}},
            }),
            step: json!({
                "vertex": "first", "fragment": "second", "vertex_count": 3, "color": ["out"], "bindings": [],
                "attributes": [{"location": 0, "format": "r32g32b32a32_sfloat", "buffer": "corners"}],
            }),
        }
    }

    fn add(&mut self, list: &str, item: Value) {
        self.step[list].as_array_mut().unwrap().push(item);
    }

    fn run(&self, target: Target, vertex: &Shader, fragment: &Shader) -> Vec<u32> {
        try_run(target, self.job.clone(), json!({"draw": self.step}), &[vertex, fragment]).unwrap()
    }
}

const FLOATS: &str = "r32g32b32a32_sfloat";

#[test]
fn all_that_a_driver_keeps_can_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(gcnc::Compiler, Options, Shader, gcnc::Error, gcnc::builder::Builder, gcnc::builder::Module, Job)>();
}
