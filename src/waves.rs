//! Chooses the size of a program's waves.

use crate::{Error, ErrorKind, Options, Target, WaveSize};
use gcnc_ir::{Module, OpKinds, Stage};
use gcnc_machine::target::Capabilities;

/// The size that `options` leave no choice about.
pub(crate) fn required(options: &Options) -> Option<WaveSize> {
    options.wave_size.or((!options.target.has(Capabilities::WAVE32)).then_some(WaveSize::Wave64))
}

/// The size for a shader that is a program by itself.
///
/// A shader that can tell the size of its subgroups gets 64 lanes, as on GCN: Vulkan lets the size differ from the one
/// that the device reports only if the application allows that.
pub(crate) fn choose(module: &Module, options: &Options) -> Result<WaveSize, Error> {
    let wave = required(options).or_else(|| module.subgroup_size.and_then(WaveSize::of_lanes)).unwrap_or_else(|| {
        let is_wave32 = prefers_32_lanes(module, options.target) && !sees_subgroups(module);
        if is_wave32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
    });
    let lanes = wave.lanes();
    if let Some(assumed) = module.subgroup_size.filter(|&assumed| assumed != lanes) {
        let problem = format_args!("the shader assumes subgroups of {assumed} lanes, but they have {lanes} here");
        return Err(Error::new(ErrorKind::Options, problem));
    }
    Ok(wave)
}

/// The chip of `options`, with the size that has been chosen for `module`.
pub(crate) fn of_module(module: &Module, options: &Options) -> Result<Target, Error> {
    let wave = module.subgroup_size.and_then(WaveSize::of_lanes);
    with_wave(options.target, wave.ok_or_else(|| Error::internal("the shader has no size of waves"))?)
}

pub(crate) fn with_wave(target: Target, wave: WaveSize) -> Result<Target, Error> {
    target.with_wave(wave).ok_or_else(|| {
        let problem = format_args!("{target} has no waves of {} lanes; they need gfx1010 or later", wave.lanes());
        Error::new(ErrorKind::Options, problem)
    })
}

/// Wave32 finishes sooner and diverges less. Wave64 shares a primitive's attributes among more pixels, and where
/// the vector unit is doubled it uses both halves without having to pair instructions.
fn prefers_32_lanes(module: &Module, target: Target) -> bool {
    let invocations = module.workgroup_size.iter().fold(1u32, |count, &extent| count.saturating_mul(extent));
    let half_of_last_wave_idles = (1..=WaveSize::Wave32.lanes()).contains(&(invocations % WaveSize::Wave64.lanes()));
    match module.stage {
        Stage::Fragment | Stage::TessControl | Stage::TessEvaluation | Stage::Geometry => false,
        Stage::Compute if half_of_last_wave_idles => true,
        _ => !target.has(Capabilities::VOPD),
    }
}

/// Whether a result may depend on which invocations share a wave, beyond those of a quad.
pub(crate) fn sees_subgroups(module: &Module) -> bool {
    module.functions.values().iter().any(|function| function.has(OpKinds::SUBGROUP))
}
