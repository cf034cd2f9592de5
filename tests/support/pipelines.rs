//! Pipelines of each shape, from the shaders in `tests/shaders/pipeline`.

use crate::shaders;
use gcnc::{Compiler, Options, Source, Target, Topology, WaveSize};

/// The files of each shape of chain, without `chain.`.
pub const SHAPES: [&[&str]; 4] = [
    &["vert", "frag"],
    &["vert", "geom", "frag"],
    &["vert", "tesc", "tese", "frag"],
    &["vert", "tesc", "tese", "geom", "frag"],
];

/// The names of a shape's shaders.
pub fn chain(shape: &[&str]) -> Vec<String> {
    shape.iter().map(|stage| format!("chain.{stage}")).collect()
}

/// The SPIR-V of a shader in that folder.
pub fn spirv(name: &str) -> Vec<u8> {
    shaders::spirv(&format!("pipeline/{name}"))
}

/// Checked options for one chip of each generation, in each size of wave that it has.
pub fn configurations() -> Vec<Options> {
    let chips = ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1201"];
    let sized = |target: Target| [WaveSize::Wave32, WaveSize::Wave64].map(|wave| target.with_wave(wave));
    let options = |target: Target| {
        let mut options = Options::new(target);
        (options.wave_size, options.verify) = (Some(target.wave()), true);
        options
    };
    chips.into_iter().flat_map(|chip| sized(chip.parse().unwrap())).flatten().map(options).collect()
}

/// Calls `compile` with the shaders as the stages of a pipeline that draws triangles.
pub fn with_stages<T>(
    names: &[impl AsRef<str>],
    options: &Options,
    compile: impl FnOnce(&Compiler, &[(Source<'_>, &Options)]) -> T,
) -> T {
    let mut options = options.clone();
    if names.iter().any(|name| name.as_ref().ends_with(".tesc")) {
        options.patch_control_points = Some(3);
    } else {
        options.topology = Some(Topology::TriangleList);
    }
    let sources: Vec<_> = names.iter().map(|name| spirv(name.as_ref())).collect();
    let stages: Vec<_> = sources.iter().map(|source| (source.into(), &options)).collect();
    compile(&Compiler::new(), &stages)
}
