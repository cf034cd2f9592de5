//! The tests of the library and the command line: one binary, with a module a topic.

#[path = "../support/command.rs"]
mod command;
#[path = "../support/pipelines.rs"]
mod pipelines;
#[path = "../support/shaders.rs"]
mod shaders;
#[path = "../support/shapes.rs"]
mod shapes;
#[path = "../support/writer.rs"]
mod writer;

mod api;
mod architecture;
mod case;
mod cli;
mod code_size;
mod determinism;
mod files;
mod invariance;
mod kernels;
mod layouts;
mod limits;
mod lines;
mod loaders;
mod mutants;
mod objects;
mod resource_kinds;
mod samples;
mod stages;
mod subgroup_size;
mod texel_buffers;
mod texture_faults;
mod wgsl;
