//! A finished shader, from which objects and listings are written.

use crate::{layout::CodeLayout, pipeline::PipelinePart, registers::Registers, statistics::Statistics};
use gcnc_machine::info::MachineFunctionInfo;
use gcnc_machine::object::registers::{self as reg};
use gcnc_machine::target::Target;

/// A finished shader.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    /// The chip that it is for.
    pub target: Target,
    /// What the hardware and the driver must be told.
    pub info: &'a MachineFunctionInfo,
    /// The words of `.text`: the instructions, then the constant data.
    pub text: &'a [u32],
    /// Its size and its needs.
    pub statistics: Statistics,
    /// The register values that follow from those.
    pub registers: Registers,
    pub(crate) layout: &'a CodeLayout,
}

impl Program<'_> {
    pub(crate) fn as_part(&self) -> PipelinePart<'_> {
        let Self { target, text, ref registers, ref statistics, .. } = *self;
        PipelinePart { target, info: &self.info.shader, registers, statistics, text, lines: None }
    }

    /// The byte address and value of each register that all loaders know.
    pub(crate) fn common_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        crate::state::common_registers(&self.info.shader, &self.registers, self.target)
    }

    /// The contents of `.AMDGPU.config`. Mesa warns of any other register.
    pub(crate) fn mesa_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        let spills =
            [(reg::SPILLED_SGPRS, self.statistics.spilled_sgprs), (reg::SPILLED_VGPRS, self.statistics.spilled_vgprs)];
        self.common_registers().chain(spills)
    }
}
