//! The tests that need outside tools. They fail if a tool is not on the PATH.

#[path = "../support/command.rs"]
mod command;
#[path = "../support/shaders.rs"]
mod shaders;

mod hlsl;
mod languages;
mod samples;
mod stages;
