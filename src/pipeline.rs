//! A compiled pipeline.

use crate::{RingUse, Shader, Stage};
use gcnc_machine::object::{registers as reg, stages};

/// The programs of a graphics pipeline, which work only together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    pub(crate) shaders: Vec<Shader>,
}

impl Pipeline {
    /// One for each hardware stage that runs, in the pipeline's order. [`ShaderInfo::hardware_stage`](crate::ShaderInfo)
    /// says which. Two shaders may share a program, and a geometry shader may need a second.
    pub fn shaders(&self) -> &[Shader] {
        &self.shaders
    }

    /// The same, without a copy.
    pub fn into_shaders(self) -> Vec<Shader> {
        self.shaders
    }

    /// The byte address and the value of every register that follows from the shaders, by ascending address. That leaves
    /// to the driver the programs' addresses, their user data, and the state that the API sets.
    pub fn registers(&self) -> Vec<(u32, u32)> {
        let of_shader = |shader: &Shader| gcnc_emit::state_registers(&shader.info, &shader.registers, shader.target);
        let mut all: Vec<_> = self.shaders.iter().flat_map(of_shader).collect();
        // The stages share one scratch ring.
        let scratch = self.shaders.iter().map(|shader| shader.registers.tmpring_size).max().unwrap_or_default();
        all.iter_mut().filter(|(address, _)| *address == reg::SPI_TMPRING_SIZE).for_each(|(_, value)| *value = scratch);
        if let [.., last, fragment] = &self.shaders[..]
            && fragment.info.stage == Stage::Fragment
        {
            all.extend(
                (stages::first_input_control(fragment.target)..).step_by(4).zip(fragment.interpolant_controls(last)),
            );
        }
        stages::join(&mut all);
        all
    }

    /// What its programs write to the rings.
    pub fn rings(&self) -> RingUse {
        let programs = self.shaders.iter().filter_map(|shader| shader.info.program.as_ref());
        programs.fold(RingUse::default(), |most, program| most.max(program.rings))
    }
}
