//! A finished shader, from which objects and listings are written.

use crate::{layout::CodeLayout, registers::Registers, statistics::Statistics};
use gcnc_machine::info::{MachineFunctionInfo, Stage};
use gcnc_machine::object::registers::{self as reg, StageRegisters};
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
    /// The byte address and value of each register that all loaders know.
    pub(crate) fn common_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        let (stage, info, values) = (StageRegisters::of(self.info.shader.stage), self.info, self.registers);
        let inputs = [
            (reg::SPI_PS_INPUT_ENA, info.spi_ps_input_ena.bits()),
            (reg::SPI_PS_INPUT_ADDR, info.spi_ps_input_addr.bits()),
        ];
        [(stage.rsrc1, values.rsrc1), (stage.rsrc2, values.rsrc2), (stage.tmpring_size, values.tmpring_size)]
            .into_iter()
            .chain(inputs.into_iter().filter(|_| info.shader.stage == Stage::Fragment))
    }

    /// The contents of `.AMDGPU.config`. Mesa warns of any other register.
    pub(crate) fn mesa_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        let spills =
            [(reg::SPILLED_SGPRS, self.statistics.spilled_sgprs), (reg::SPILLED_VGPRS, self.statistics.spilled_vgprs)];
        self.common_registers().chain(spills)
    }
}
