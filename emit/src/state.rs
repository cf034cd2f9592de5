//! The registers that follow from one program.

use crate::registers::Registers;
use gcnc_machine::info::{HardwareStage, ShaderInfo, Stage, Varying};
use gcnc_machine::object::registers::{self as reg, StageRegisters};
use gcnc_machine::object::stages::{self, VertexSource};
use gcnc_machine::target::{Target, WaveSize};

/// SPI_SHADER_POS_FORMAT with four components in each of the four positions, at four bits a position.
const FOUR_FULL_POSITIONS: u32 = 0x4444;

/// Gives a register of GCN's the address that it has on `target`.
fn moved_on(target: Target) -> impl Fn((u32, u32)) -> (u32, u32) {
    move |(address, value)| (reg::address_on(target, address), value)
}

/// The byte address and value of each register that all loaders know.
pub(crate) fn common_registers(
    shader: &ShaderInfo,
    values: &Registers,
    target: Target,
) -> impl Iterator<Item = (u32, u32)> + use<> {
    let (stage, is_fragment) =
        (StageRegisters::of_program(shader.hardware_stage(), target), shader.stage == Stage::Fragment);
    let inputs = [
        (reg::SPI_PS_INPUT_ENA, values.spi_ps_input_ena.bits()),
        (reg::SPI_PS_INPUT_ADDR, values.spi_ps_input_addr.bits()),
    ];
    [(stage.rsrc1, values.rsrc1), (stage.rsrc2, values.rsrc2), (stage.tmpring_size, values.tmpring_size)]
        .into_iter()
        .chain(inputs.into_iter().filter(move |_| is_fragment).map(moved_on(target)))
}

/// The same of all that a program decides, but for its user data and what links it to the next.
pub fn state_registers(shader: &ShaderInfo, values: &Registers, target: Target) -> Vec<(u32, u32)> {
    let mut registers: Vec<_> = common_registers(shader, values, target).collect();
    if shader.stage == Stage::Compute {
        let addresses = [reg::COMPUTE_NUM_THREAD_X, reg::COMPUTE_NUM_THREAD_Y, reg::COMPUTE_NUM_THREAD_Z];
        registers.extend(addresses.into_iter().zip(shader.workgroup_size));
        registers.extend((values.rsrc3 != 0).then_some((reg::COMPUTE_PGM_RSRC3, values.rsrc3)));
    }
    registers.extend(shader.program.iter().flat_map(|program| &program.registers));
    if let Some(vertex) = shader.vertex.as_ref().filter(|vertex| vertex.position_exports > 0) {
        if shader.program.is_none() && shader.wave_size == WaveSize::Wave32 {
            stages::enable(&mut registers, target, HardwareStage::Vs, VertexSource::Vertex);
        }
        if shader.program.is_none() && vertex.parameters.contains(&Varying::PrimitiveId) {
            stages::pass_primitive_id(&mut registers, target, HardwareStage::Vs);
        }
        registers.push(reg::parameter_count(vertex.parameters.len() as u32, target));
        registers.extend(
            [
                (reg::SPI_SHADER_POS_FORMAT, FOUR_FULL_POSITIONS >> (16 - 4 * vertex.position_exports.min(4))),
                (reg::PA_CL_VS_OUT_CNTL, vertex.pa_cl_vs_out_cntl.bits()),
            ]
            .map(moved_on(target)),
        );
    }
    if let Some(pixel) = &shader.pixel {
        registers.extend(reg::pixel_control(pixel.interpolants.len() as u32, target));
        registers.extend(
            [
                (reg::SPI_SHADER_Z_FORMAT, pixel.spi_shader_z_format as u32),
                (reg::SPI_SHADER_COL_FORMAT, pixel.spi_shader_col_format),
                (reg::CB_SHADER_MASK, pixel.cb_shader_mask),
                (reg::DB_SHADER_CONTROL, pixel.db_shader_control.bits()),
            ]
            .map(moved_on(target)),
        );
    }
    registers
}
