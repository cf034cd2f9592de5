//! The programs of a graphics pipeline together: their registers, and the one object that PAL takes.

use crate::dwarf::Lines;
use crate::{Error, Registers, Statistics, elf, metadata, state_registers};
use gcnc_machine::info::ShaderInfo;
use gcnc_machine::object::stages::{self, RegisterList};
use gcnc_machine::object::{pal, pipeline, registers as reg};
use gcnc_machine::target::Target;

/// One program of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct PipelinePart<'a> {
    /// Its chip, with its size of waves.
    pub target: Target,
    /// What a driver must provide.
    pub info: &'a ShaderInfo,
    /// Its own registers.
    pub registers: &'a Registers,
    /// Its size and its needs.
    pub statistics: &'a Statistics,
    /// The words of its `.text`.
    pub text: &'a [u32],
    /// Its source lines, if they are wanted.
    pub lines: Option<&'a Lines>,
}

/// Every register that follows from the `parts`, which are in the pipeline's order, by ascending address.
/// `input_controls` link the last two.
pub fn pipeline_registers(parts: &[PipelinePart<'_>], input_controls: &[u32]) -> RegisterList {
    let Some(target) = parts.first().map(|part| part.target) else { return Vec::new() };
    let mut all: RegisterList =
        parts.iter().flat_map(|part| state_registers(part.info, part.registers, part.target)).collect();
    // The stages share one scratch ring.
    let scratch = parts.iter().map(|part| part.registers.tmpring_size).max().unwrap_or_default();
    all.iter_mut().filter(|(address, _)| *address == reg::SPI_TMPRING_SIZE).for_each(|(_, value)| *value = scratch);
    all.extend((stages::first_input_control(target)..).step_by(4).zip(input_controls.iter().copied()));
    pipeline::complete(&mut all, target, &infos(parts));
    stages::join(&mut all);
    all
}

/// The ELF object with all the `parts`, for PAL. `registers` are their [`pipeline_registers`].
pub fn pal_object(parts: &[PipelinePart<'_>], mut registers: RegisterList) -> Result<Vec<u8>, Error> {
    let target = parts.first().ok_or(Error::Internal("a pipeline has no program"))?.target;
    pipeline::complete_for_pal(&mut registers, target, &infos(parts));
    for (position, part) in parts.iter().enumerate() {
        registers.extend(metadata::pal_user_data(part.info, part.target, pal::first_entry(position)));
    }
    stages::join(&mut registers);
    elf::pipeline::write(parts, target, &metadata::pal(parts, registers))
}

fn infos<'a>(parts: &[PipelinePart<'a>]) -> Vec<&'a ShaderInfo> {
    parts.iter().map(|part| part.info).collect()
}
