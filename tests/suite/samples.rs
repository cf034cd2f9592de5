//! The shaders of `tests/shaders`, run from their ELF bytes. Each test is the same computation in Rust.

mod arithmetic;
mod control;
mod extensions;
mod memory;
mod picture;
mod pixels;
mod subgroups;
mod textures;
