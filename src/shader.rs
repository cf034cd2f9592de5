//! A compiled shader.

use crate::{Interpolant, Registers, ShaderInfo, Statistics, Target};
use gcnc_emit::{Lines, PipelinePart};

/// A compiled shader: its code object, and in typed form all that the object says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    pub(crate) target: Target,
    pub(crate) object: Vec<u8>,
    pub(crate) code: Vec<u32>,
    pub(crate) registers: Registers,
    pub(crate) info: ShaderInfo,
    pub(crate) statistics: Statistics,
    pub(crate) lines: Option<Lines>,
}

impl Shader {
    pub(crate) fn as_part(&self) -> PipelinePart<'_> {
        let Self { target, ref info, ref registers, ref statistics, .. } = *self;
        PipelinePart { target, info, registers, statistics, text: &self.code, lines: self.lines.as_ref() }
    }

    /// The ELF code object.
    pub fn object(&self) -> &[u8] {
        &self.object
    }

    /// The ELF code object, without a copy.
    pub fn into_object(self) -> Vec<u8> {
        self.object
    }

    /// The words of the object's `.text`: the instructions, then any constant data. They need no relocation.
    pub fn code(&self) -> &[u32] {
        &self.code
    }

    /// The values of the configuration registers.
    pub fn registers(&self) -> &Registers {
        &self.registers
    }

    /// The byte address and the value of each register that it decides by itself, by ascending address. That is those of
    /// [`Self::registers`], and those that follow from [`Self::info`].
    pub fn register_list(&self) -> Vec<(u32, u32)> {
        let mut list = gcnc_emit::state_registers(&self.info, &self.registers, self.target);
        gcnc_machine::object::stages::join(&mut list);
        list
    }

    /// The chip that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// What a driver must provide and program beyond those registers.
    pub fn info(&self) -> &ShaderInfo {
        &self.info
    }

    /// The values of SPI_PS_INPUT_CNTL_0 and those after it, for this fragment shader behind `vertex`. Varyings with
    /// names are matched by those. One that `vertex` does not export reads as zero. Empty if this is no
    /// fragment shader.
    pub fn interpolant_controls(&self, vertex: &Shader) -> Vec<u32> {
        let parameters = vertex.info.vertex.as_ref().map_or(&[][..], |vertex| &vertex.parameters);
        let interpolants = self.info.pixel.iter().flat_map(|pixel| &pixel.interpolants);
        let control = |&(mut input): &Interpolant| match self.info.source_of(input.varying, &vertex.info) {
            Ok(source) => {
                input.varying = source;
                input.control(parameters)
            }
            Err(_) => input.control(&[]),
        };
        interpolants.map(control).collect()
    }

    /// The size of the code, and what it needs of the chip.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}
