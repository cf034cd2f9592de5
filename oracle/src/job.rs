//! The [`world`] as a job for the simulator.

use crate::world::{self, Outcome};
use gcnc::simulator::{Job, Outputs};
use gcnc_ir::{ResourceKind, Stage};
use serde_json::{Value, json};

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
    let elements = world::BINDINGS.iter().enumerate().flat_map(|(number, binding)| {
        let kind = if binding.kind == ResourceKind::UniformBuffer { "uniform_buffer" } else { "storage_buffer" };
        (0..binding.count as usize).map(
            move |element| json!({"binding": number, "element": element, kind: buffer_name(binding.first + element)}),
        )
    });
    elements.collect()
}

/// Runs `shader`, which is an object or source, and saves all that it may write.
pub fn job(stage: Stage, shader: &[u8]) -> Job {
    let (bindings, push) = (bindings(), json!({"file": "push"}));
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
    let buffers: Value =
        (0..world::BUFFERS.len()).map(buffer_name).map(|name| (name.clone(), json!({"file": name}))).collect();
    let images = json!({"screen": {"format": "r32g32b32a32_uint", "size": [world::SCREEN, world::SCREEN]}});
    let description = json!({"version": 1, "buffers": buffers, "images": images, "steps": steps});

    let job = Job::parse(description.to_string().as_bytes()).expect("the description is valid");
    let job = job
        .with_file("shader", shader)
        .with_file("vertex", vertex_shader())
        .with_file("push", &world::PUSH_CONSTANTS[..]);
    world::BUFFERS.iter().enumerate().fold(job, |job, (index, bytes)| job.with_file(&buffer_name(index), &bytes[..]))
}

pub fn outcome(mut outputs: Outputs) -> Outcome {
    let screen = outputs.files.remove("screen").unwrap_or_default();
    Outcome { buffers: outputs.files.into_values().collect(), screen }
}
