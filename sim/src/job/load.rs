//! Loads one of our own objects for a dispatch or a draw.

use super::{JobError, invalid};
use crate::device::Device;
use crate::shader::{Registers, Shader};
use gcnc_machine::info::{PsInputs, ShaderInfo};
use gcnc_machine::object::CodeObject;
use gcnc_machine::object::registers::{SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ENA};

pub(super) struct Loaded {
    pub shader: Shader,
    pub info: ShaderInfo,
    pub spi_ps_input_addr: PsInputs,
    pub spi_ps_input_ena: PsInputs,
}

/// Reads an object, which must be for the device's chip.
pub(super) fn parse<'a>(bytes: &'a [u8], device: &Device<'_>) -> Result<CodeObject<'a>, JobError> {
    let object = CodeObject::parse(bytes).map_err(|error| invalid!("{error}"))?;
    if object.target != device.target {
        return Err(invalid!("the object is for {}, not for {}", object.target, device.target));
    }
    Ok(object)
}

impl Loaded {
    pub fn new(bytes: &[u8], device: &mut Device<'_>) -> Result<Self, JobError> {
        let object = parse(bytes, device)?;
        let info = object
            .info
            .clone()
            .ok_or_else(|| invalid!("the object has no .gcnc.info; only a kernel step runs other compilers' code"))?;
        let (entry, registers) = match object.kernels.first() {
            Some(kernel) => (kernel.entry, Registers::of_kernel(kernel, object.target)?),
            None => (object.text_address, Registers::of_stage(&object, info.stage)),
        };
        let shader = Shader::load(&object, entry, registers, &mut device.memory)?;
        let inputs = |address| PsInputs::from_bits_truncate(object.register(address).unwrap_or(0));
        let (addr, ena) = (inputs(SPI_PS_INPUT_ADDR), inputs(SPI_PS_INPUT_ENA));
        Ok(Self { shader, info, spi_ps_input_addr: if addr.is_empty() { ena } else { addr }, spi_ps_input_ena: ena })
    }
}
