//! A compiled shader.

use crate::{Registers, ShaderInfo, Statistics, Varying};

// The fields of SPI_PS_INPUT_CNTL_N. The first is the OFFSET that stands for no parameter.
const DEFAULT_VALUE: u32 = 0x20;
const FLAT_SHADE: u32 = 1 << 10;
const PT_SPRITE_TEX: u32 = 1 << 17;

/// A compiled shader: its code object, and in typed form all that the object says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    pub(crate) object: Vec<u8>,
    pub(crate) code: Vec<u32>,
    pub(crate) registers: Registers,
    pub(crate) info: ShaderInfo,
    pub(crate) statistics: Statistics,
}

impl Shader {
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

    /// What a driver must provide and program beyond those registers.
    pub fn info(&self) -> &ShaderInfo {
        &self.info
    }

    /// The values of SPI_PS_INPUT_CNTL_0 and those after it, for this fragment shader behind `vertex`. A varying that
    /// `vertex` does not export reads as zero. Empty if this is no fragment shader.
    pub fn interpolant_controls(&self, vertex: &Shader) -> Vec<u32> {
        let parameters = vertex.info.vertex.as_ref().map_or(&[][..], |vertex| &vertex.parameters);
        let interpolants = self.info.pixel.iter().flat_map(|pixel| &pixel.interpolants);
        interpolants
            .map(|input| {
                let parameter = parameters.iter().position(|&varying| varying == input.varying);
                parameter.map_or(DEFAULT_VALUE, |number| number as u32)
                    | if input.flat { FLAT_SHADE } else { 0 }
                    | if input.varying == Varying::PointCoord { PT_SPRITE_TEX } else { 0 }
            })
            .collect()
    }

    /// The size of the code, and what it needs of the chip.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}
