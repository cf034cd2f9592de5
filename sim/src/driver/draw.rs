//! The registers of a draw.

use super::BoundProgram;
use crate::descriptor::ImageDescriptor;
use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::format::NumberFormat;
use crate::launch::Packet;
use crate::registers::{self as reg, BaseRegisters, MovedRegisters, Registers};
use crate::state::{DepthTarget, MAX_ATTRIBUTES, MAX_VIEWPORT, PixelState, Topology, VertexState};
use gcnc_machine::info::Stage;
use gcnc_machine::target::Target;

/// All that a draw needs.
pub struct Draw<'a> {
    /// The vertex shader.
    pub vertex: BoundProgram<'a>,
    /// What it exports.
    pub vertex_state: VertexState,
    /// The pixel shader.
    pub pixel: BoundProgram<'a>,
    /// What it takes and exports.
    pub pixel_state: PixelState,
    /// How vertices make triangles.
    pub topology: Topology,
    /// The vertices of one instance.
    pub vertex_count: u32,
    /// The instances.
    pub instance_count: u32,
    /// The width and height of the attachments.
    pub viewport: [u32; 2],
    /// The attachment for each colour buffer. Each must be mapped as a [surface](crate::memory::Usage::Surface).
    pub colors: Vec<Option<ImageDescriptor>>,
    /// The depth attachment.
    pub depth: Option<DepthTarget>,
}

/// Runs a draw.
pub fn draw(device: &mut Device<'_>, draw: &Draw<'_>) -> Result<(), DeviceError> {
    draw.check_fits_registers()?;
    let mut registers = Registers::default();
    registers.extend(reg::FIXED_DRAW_SETTINGS.iter().map(|setting| (setting.address, setting.value)));
    registers.set(MovedRegisters::of(device.target).vgt_primitive_type, draw.topology as u32);
    draw.vertex.write(Stage::Vertex, &mut registers, device)?;
    draw.pixel.write(Stage::Fragment, &mut registers, device)?;
    write_vertex_state(draw.vertex_state, &mut registers);
    write_viewport(draw.viewport, &mut registers);
    write_pixel_state(&draw.pixel_state, &mut registers);
    draw.write_attachments(&mut registers, device.target);
    device.launch(&registers, Packet::DrawIndexAuto { count: draw.vertex_count, instances: draw.instance_count })
}

impl Draw<'_> {
    fn check_fits_registers(&self) -> Result<(), LaunchError> {
        let attributes = self.pixel_state.spi_ps_input_cntl.len().max(self.vertex_state.parameter_exports.into());
        let problem = if self.vertex_state.position_exports > 4 {
            "there are more than 4 position exports"
        } else if attributes > MAX_ATTRIBUTES {
            "there are more than 32 parameters or attributes"
        } else if self.colors.len() > reg::COLOR_BUFFERS as usize {
            "there are more than 8 colour targets"
        } else if self.viewport.iter().any(|&extent| extent > MAX_VIEWPORT) {
            "the viewport is wider or higher than 16384"
        } else {
            return Ok(());
        };
        Err(LaunchError::GraphicsState(problem))
    }

    fn write_attachments(&self, registers: &mut Registers, target: Target) {
        registers.set(reg::CB_COLOR_CONTROL, reg::CB_MODE.put(reg::CB_NORMAL) | reg::ROP3.put(reg::ROP3_COPY));
        for (buffer, image) in (0..).zip(&self.colors) {
            let Some(ImageDescriptor { address, format, .. }) = *image else { continue };
            let number = if format.number == NumberFormat::Srgb { reg::NUMBER_SRGB } else { format.number as u32 };
            let info = reg::COLOR_FORMAT.put(format.data as u32) | reg::NUMBER_TYPE.put(number);
            registers.set(reg::CB_COLOR0_INFO + buffer * reg::COLOR_BUFFER_STRIDE, info);
            registers.set_base(BaseRegisters::of_color(buffer, target), address);
            registers.set_bits(reg::CB_TARGET_MASK, 0xF << (4 * buffer));
        }
        if let Some(DepthTarget { image, compare, write }) = self.depth {
            let moved = MovedRegisters::of(target);
            let control = reg::Z_ENABLE.put(1) | reg::Z_WRITE_ENABLE.put(write.into()) | reg::ZFUNC.put(compare as u32);
            registers.set_bits(reg::DB_DEPTH_CONTROL, control);
            registers.set(moved.db_z_info, reg::Z_FORMAT.put(reg::Z_32_FLOAT));
            registers.set_base(moved.db_z_read_base, image.address);
            registers.set_base(moved.db_z_write_base, image.address);
        }
    }
}

fn write_vertex_state(state: VertexState, registers: &mut Registers) {
    let positions = (0..state.position_exports).fold(0, |formats, _| formats << 4 | reg::SPI_SHADER_4COMP);
    registers.extend([
        (reg::SPI_SHADER_POS_FORMAT, positions),
        (reg::SPI_VS_OUT_CONFIG, reg::VS_EXPORT_COUNT.put(state.parameter_exports.saturating_sub(1).into())),
        (reg::PA_CL_VS_OUT_CNTL, state.pa_cl_vs_out_cntl.bits()),
        (reg::VGT_PRIMITIVEID_EN, reg::PRIMITIVEID_EN.put(state.has_primitive_id.into())),
    ]);
}

/// The viewport covers the attachments, with depths from 0 to 1.
fn write_viewport([width, height]: [u32; 2], registers: &mut Registers) {
    let [x, y] = [width, height].map(|extent| extent as f32 / 2.0);
    let scales_and_offsets = [x, x, y, y, 1.0, 0.0].map(f32::to_bits);
    registers.extend((reg::PA_CL_VPORT_XSCALE..).step_by(4).zip(scales_and_offsets));
    registers.set(reg::PA_SC_VPORT_ZMAX_0, 1f32.to_bits());
    registers.set(reg::PA_SC_SCREEN_SCISSOR_TL + 4, reg::SCISSOR_X.put(width) | reg::SCISSOR_Y.put(height));
}

fn write_pixel_state(state: &PixelState, registers: &mut Registers) {
    registers.extend((reg::SPI_PS_INPUT_CNTL_0..).step_by(4).zip(state.spi_ps_input_cntl.iter().copied()));
    registers.extend([
        (reg::SPI_PS_INPUT_ADDR, state.spi_ps_input_addr.bits()),
        (reg::SPI_PS_INPUT_ENA, state.spi_ps_input_ena.bits()),
        (reg::SPI_PS_IN_CONTROL, reg::NUM_INTERP.put(state.spi_ps_input_cntl.len() as u32)),
        (reg::SPI_SHADER_COL_FORMAT, state.spi_shader_col_format),
        (reg::CB_SHADER_MASK, state.cb_shader_mask),
        (reg::SPI_SHADER_Z_FORMAT, state.spi_shader_z_format as u32),
        (reg::DB_SHADER_CONTROL, state.db_shader_control.bits()),
        (reg::PA_SC_AA_CONFIG, reg::MSAA_NUM_SAMPLES.put(state.multisampling.log2_samples)),
        (reg::DB_EQAA, reg::PS_ITER_SAMPLES.put(state.multisampling.log2_invocations)),
    ]);
}
