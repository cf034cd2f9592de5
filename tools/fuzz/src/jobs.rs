//! Small jobs that take a shader as far into the simulator as they can.

use crate::{COMPILER, files};
use gcnc::{Abi, DescriptorKind, Options, Stage, Target};
use gcnc_machine::object::CodeObject;
use gcnc_sim::{Job, Limits, PipelineState, RunOptions, ShaderRequest};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// A valid job may take a gigabyte and an hour, which a fuzzer could not tell from a fault.
const LIMITS: Limits = Limits { memory_bytes: 1 << 20, wave_instructions: 1_000, instructions: 2_000 };

/// The files that a job may name: the samples' SPIR-V, and one kernel.
pub static SAMPLES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let mut samples = files("tests/shaders", "spv");
    let mut options = Options::new("gfx803".parse().unwrap());
    options.abi = Abi::AmdHsa;
    let kernel = gcnc::compile(include_bytes!("../../../tests/shaders/prefix_sum.comp.spv"), &options).unwrap();
    samples.push(("kernel.gfx803.hsaco".to_owned(), kernel.into_object()));
    samples
});

/// Runs a job among the [`SAMPLES`]. It may fail in any way but a panic.
pub fn run(job: Job, target: Target) {
    let job = SAMPLES.iter().fold(job, |job, (name, bytes)| job.with_file(name, &bytes[..]));
    let mut how = RunOptions::new(target);
    how.limits = LIMITS;
    let options_for = |state: &PipelineState| {
        let mut options = Options::new(target);
        (options.stage, options.robust_buffer_access) = (Some(state.stage), state.robust_access);
        (options.entry, options.vertex_attributes) = (state.entry.clone(), state.attributes.clone());
        (options.topology, options.patch_control_points) = (state.topology, state.patch_control_points);
        options.multiview = state.multiview;
        options.specialization.extend(state.constants.iter().map(|&(id, bits)| (id, bits.into())));
        options
    };
    let mut compile = |shaders: &[ShaderRequest]| {
        let options: Vec<_> = shaders.iter().map(|shader| options_for(shader.state)).collect();
        let objects = gcnc::simulator::objects(&COMPILER, shaders.iter().map(|shader| shader.bytes).zip(&options));
        crate::unless_refused(objects).ok_or_else(String::new)
    };
    let _message = job.run(how, &mut compile).map_err(|error| error.to_string());
}

/// A job that gives `object`, in the file of this name, all that it asks for.
pub fn job_for(object: &CodeObject<'_>, file: &str) -> Value {
    let (push, steps) = (json!({"concat": [{"address": "zeros"}, {"f32": [0.5]}, {"i32": [3]}]}), &mut Vec::new());
    if let Some(kernel) = object.kernels.first().map(|kernel| &kernel.metadata) {
        let explicit = kernel.args.iter().filter(|argument| !argument.value_kind.starts_with("hidden_"));
        let arguments = explicit.map(|argument| match &*argument.value_kind {
            "global_buffer" => json!({"buffer": "zeros"}),
            _ => json!({"zeros": argument.size}),
        });
        let size = kernel.reqd_workgroup_size.unwrap_or([64, 1, 1]);
        steps.push(json!({"kernel": {"object": file, "name": kernel.name, "grid": size, "workgroup": size,
                                     "args": Value::from_iter(arguments)}}));
    }
    if let Some(info) = &object.info {
        let bindings = Value::from_iter(info.bindings.iter().map(|wanted| {
            let (kind, resource) = resource(wanted.kind);
            json!({"set": wanted.set, "binding": wanted.binding, kind: resource})
        }));
        let attributes =
            Value::from_iter(info.vertex.iter().flat_map(|vertex| &vertex.attributes).map(
                |wanted| json!({"location": wanted.location, "format": wanted.format.name(), "buffer": "numbers"}),
            ));
        let draw = |vertex: &str, fragment: &str| {
            json!({"draw": {"vertex": vertex, "fragment": fragment, "vertex_count": 3, "topology": "triangle_strip",
                            "attributes": attributes, "color": ["frame"], "depth": {"image": "depth"},
                            "bindings": bindings, "push_constants": push}})
        };
        steps.push(match info.stage {
            Stage::Vertex => draw(file, "paint.frag.spv"),
            Stage::Fragment => draw("screen.vert.spv", file),
            _ => json!({"dispatch": {"shader": {"file": file, "constants": {"1": 2}}, "groups": [1, 1, 1],
                                     "bindings": bindings, "push_constants": push}}),
        });
    }
    steps.push(json!({"save": {"resource": "frame", "as": "frame.png"}}));
    json!({
        "version": 1,
        "buffers": {"zeros": {"zeros": 8192}, "numbers": {"f32": [-1, -1, 0, 1, 3, -1, 0, 1, -1, 3, 0.5, 2]}},
        "images": {
            "frame": {"format": "r8g8b8a8_unorm", "size": [4, 3]},
            "depth": {"format": "d32_sfloat", "size": [4, 3], "clear": [1]},
            "texels": {"format": "r32_sfloat", "kind": "2d", "size": [2, 2], "layers": 1, "levels": 2,
                       "data": {"concat": [{"hex": "0000803f"}, {"u32": [1, 2, 3, 4]}]}},
        },
        "samplers": {"smooth": {"filter": "linear", "mipmap": "linear", "address": "repeat", "compare": "less"}},
        "steps": steps,
    })
}

fn resource(kind: DescriptorKind) -> (&'static str, Value) {
    let texels = json!({"buffer": "zeros", "format": "r32_uint"});
    match kind {
        DescriptorKind::UniformBuffer => ("uniform_buffer", json!("numbers")),
        DescriptorKind::StorageBuffer => ("storage_buffer", json!("zeros")),
        DescriptorKind::UniformTexelBuffer => ("uniform_texel_buffer", texels),
        DescriptorKind::StorageTexelBuffer => ("storage_texel_buffer", texels),
        DescriptorKind::StorageImage => ("storage_image", json!("texels")),
        _ => ("combined_image_sampler", json!({"image": "texels", "sampler": "smooth"})),
    }
}
