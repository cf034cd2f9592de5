//! The tests that need outside tools. They fail if a tool is not on the PATH.

#[path = "../support/command.rs"]
mod command;
#[path = "../support/pipelines.rs"]
mod pipelines;
#[path = "../support/shaders.rs"]
mod shaders;

mod hlsl;
mod languages;
mod programs;
mod samples;
mod stages;
