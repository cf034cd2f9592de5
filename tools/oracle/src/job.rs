//! The [`world`] as a job for the simulator.

use crate::world::{self, Outcome};
use gcnc::simulator::{Job, Outputs};
use gcnc_ir::{ResourceKind, Stage};
use serde_json::{Value, json};

const FOUR_WORDS: &str = "r32g32b32a32_uint";

/// Covers the screen with one triangle, and gives it the world's attributes.
fn vertex_shader() -> String {
    let mut lines = vec!["gcnc-ir 1\nstage vertex\nfn @main() {\n%index = builtin(vertex_index)".to_owned()];
    for (axis, corner) in [("x", 1), ("y", 2)] {
        let far_pixel = f64::from(2 * world::SCREEN) - 0.5;
        lines.push(format!(
            "%is_far_{axis} = ieq %index, {corner}
            %clip_{axis} = select %is_far_{axis}, 3.0, -1.0
            %pixel_{axis} = select %is_far_{axis}, {far_pixel}, -0.5
            output(position, {axis}) %clip_{axis}
            output(location 0, {axis}) %pixel_{axis}"
        ));
    }
    let flat = ["x", "y", "z", "w"].into_iter().zip(world::FLAT_ATTRIBUTE);
    lines.extend(flat.map(|(component, word)| format!("output(location 1, {component}) {word}")));
    lines.push("output(position, z) 0.0\noutput(position, w) 1.0\n}".to_owned());
    lines.join("\n")
}

fn buffer_name(index: usize) -> String {
    format!("buffer{index}")
}

fn bindings() -> Vec<Value> {
    let mut bindings = Vec::new();
    for (number, binding) in world::BINDINGS.iter().enumerate() {
        for element in 0..binding.count as usize {
            let name = buffer_name(binding.first + element);
            let (kind, resource) = match binding.kind {
                ResourceKind::UniformBuffer => ("uniform_buffer", json!(name)),
                ResourceKind::StorageBuffer => ("storage_buffer", json!(name)),
                ResourceKind::SampledImage => ("sampled_image", json!("texels")),
                ResourceKind::Sampler => ("sampler", json!("nearest")),
                ResourceKind::StorageImage => ("storage_image", json!(name)),
                _ => ("uniform_texel_buffer", json!({"buffer": name, "format": FOUR_WORDS})),
            };
            bindings.push(json!({"binding": number, "element": element, kind: resource}));
        }
    }
    bindings
}

fn resources() -> Value {
    let buffers: Value =
        (0..world::STORAGE_IMAGE).map(buffer_name).map(|name| (name.clone(), json!({"file": name}))).collect();
    let (size, storage) = ([world::IMAGE_SIDE; 2], buffer_name(world::STORAGE_IMAGE));
    let images = json!({
        "screen": {"format": FOUR_WORDS, "size": [world::SCREEN, world::SCREEN]},
        "texels": {"format": FOUR_WORDS, "size": size, "data": {"file": "texels"}},
        &storage: {"format": "r32_uint", "size": size, "data": {"file": storage}},
    });
    json!({"version": 1, "buffers": buffers, "images": images, "samplers": {"nearest": {"address": "repeat"}}})
}

/// Runs `shader`, which is an object or source, and saves all that it may write.
pub fn job(stage: Stage, shader: &[u8]) -> Job {
    let addresses = world::ADDRESSED.map(|index| json!({"address": buffer_name(index)}));
    let parts = [&[json!({"file": "push"})][..], &addresses].concat();
    let (bindings, push) = (bindings(), json!({"concat": parts}));
    let mut saved: Vec<String> = (world::FIRST_WRITABLE..world::BUFFERS.len()).map(buffer_name).collect();
    let mut steps = vec![if stage == Stage::Fragment {
        saved.push("screen".to_owned());
        json!({"draw": {"vertex": "vertex", "fragment": "shader", "vertex_count": 3, "color": ["screen"],
                        "bindings": bindings, "push_constants": push}})
    } else {
        json!({"dispatch": {"shader": "shader", "groups": [world::GROUPS, 1, 1],
                            "bindings": bindings, "push_constants": push}})
    }];
    steps.extend(saved.iter().map(|name| json!({"save": {"resource": name, "as": name}})));
    let mut description = resources();
    description["steps"] = steps.into();

    let job = Job::parse(description.to_string().as_bytes()).expect("the description is valid");
    let job = job
        .with_file("shader", shader)
        .with_file("texels", &world::BUFFERS[0][..16 * world::IMAGE_SIDE.pow(2) as usize])
        .with_file("vertex", vertex_shader())
        .with_file("push", &world::PUSH_CONSTANTS[..]);
    world::BUFFERS.iter().enumerate().fold(job, |job, (index, bytes)| job.with_file(&buffer_name(index), &bytes[..]))
}

pub fn outcome(mut outputs: Outputs) -> Outcome {
    let screen = outputs.files.remove("screen").unwrap_or_default();
    Outcome { buffers: outputs.files.into_values().collect(), screen }
}
