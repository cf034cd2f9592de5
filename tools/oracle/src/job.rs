//! The [`world`] as a job for the simulator.

use crate::ChainDraw;
use crate::world::{self, Outcome};
use gcnc::simulator::{Job, Outputs};
use gcnc_ir::{InputPrimitive, Module, ResourceKind, Stage, text};
use serde_json::{Value, json};

const FOUR_WORDS: &str = "r32g32b32a32_uint";

/// Covers the screen with one triangle, and gives it the world's attributes.
fn vertex_shader() -> String {
    let mut lines =
        vec!["gcnc-ir 1\nstage vertex\nsubgroup_size any\nfn @main() {\n%index = builtin(vertex_index)".to_owned()];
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
    let job = if stage == Stage::Fragment {
        let draw = json!({"vertex": "vertex", "fragment": "shader", "vertex_count": 3, "color": ["screen"]});
        in_world(resources(), "draw", draw, &["screen"]).with_file("vertex", vertex_shader())
    } else {
        in_world(resources(), "dispatch", json!({"shader": "shader", "groups": [world::GROUPS, 1, 1]}), &[])
    };
    job.with_file("shader", shader)
}

/// Draws with the text of these stages.
pub fn chain(stages: &[Module], draw: ChainDraw) -> Job {
    let attribute = json!({"location": 0, "format": FOUR_WORDS, "buffer": buffer_name(1)});
    let mut step = json!({"vertex_count": draw.vertices, "color": ["screen"], "attributes": [attribute]});
    let geometry = stages.iter().find(|module| module.stage == Stage::Geometry);
    step["topology"] = json!(match geometry.map_or(InputPrimitive::Points, |module| module.geometry.input) {
        _ if draw.patch_control_points.is_some() => "patch_list",
        InputPrimitive::Points => "point_list",
        InputPrimitive::Lines => "line_list",
        InputPrimitive::LinesAdjacency => "line_list_with_adjacency",
        InputPrimitive::Triangles => "triangle_list",
        InputPrimitive::TrianglesAdjacency => "triangle_list_with_adjacency",
    });
    if let Some(count) = draw.patch_control_points {
        step["patch_control_points"] = count.into();
    }
    if stages.iter().any(|module| !module.feedback.outputs.is_empty()) {
        step["transform_feedback"] = json!(["feedback"]);
    }
    let key = |module: &Module| module.stage.name().replace("tessellation ", "tess_");
    stages.iter().for_each(|module| step[key(module)] = key(module).into());
    let mut description = resources();
    description["buffers"]["feedback"] = json!({"zeros": world::FEEDBACK_BYTES});
    description["images"]["screen"]["size"] = json!([world::CHAIN_SCREEN, world::CHAIN_SCREEN]);
    let job = in_world(description, "draw", step, &["feedback", "screen"]);
    stages.iter().fold(job, |job, module| job.with_file(&key(module), text::print(module)))
}

/// A job of one step with the world's bindings, which saves the writable buffers and `more`.
fn in_world(mut description: Value, kind: &str, mut step: Value, more: &[&str]) -> Job {
    let addresses = world::ADDRESSED.map(|index| json!({"address": buffer_name(index)}));
    let parts = [&[json!({"file": "push"})][..], &addresses].concat();
    (step["bindings"], step["push_constants"]) = (bindings().into(), json!({"concat": parts}));
    let saved = (world::FIRST_WRITABLE..world::BUFFERS.len()).map(buffer_name).chain(more.iter().map(|&it| it.into()));
    let saves = saved.map(|name| json!({"save": {"resource": name, "as": name}}));
    description["steps"] = [json!({kind: step})].into_iter().chain(saves).collect();

    let job = Job::parse(description.to_string().as_bytes()).expect("the description is valid");
    let job = job
        .with_file("texels", &world::BUFFERS[0][..16 * world::IMAGE_SIDE.pow(2) as usize])
        .with_file("push", &world::PUSH_CONSTANTS[..]);
    world::BUFFERS.iter().enumerate().fold(job, |job, (index, bytes)| job.with_file(&buffer_name(index), &bytes[..]))
}

pub fn outcome(mut outputs: Outputs) -> Outcome {
    let screen = outputs.files.remove("screen").unwrap_or_default();
    Outcome { buffers: outputs.files.into_values().collect(), screen }
}
