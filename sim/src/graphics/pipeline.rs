//! Decodes the registers of a draw, and refuses what the device cannot draw as they ask.

use super::raster::Viewport;
use crate::descriptor::{Compare, ImageDescriptor, ImageType, field};
use crate::fault::LaunchError;
use crate::format::{DataFormat, Format, NumberFormat};
use crate::memory::{Memory, Usage};
use crate::registers::{self as reg, BaseRegisters, MovedRegisters, Registers};
use crate::shader::Shader;
use crate::state::{
    DepthTarget, MAX_ATTRIBUTES, MAX_VIEWPORT, Multisampling, PixelState, Topology, VertexState, export_format,
};
use gcnc_machine::info::{DbShaderControl, PaClVsOutCntl, PsInputs, Stage};
use gcnc_machine::target::Target;

/// The position exports after the first, in their order.
pub(super) const EXTRA_POSITIONS: [PaClVsOutCntl; 3] =
    [PaClVsOutCntl::VS_OUT_MISC_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST0_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST1_VEC_ENA];

const MAX_LOG2_SAMPLES: u32 = 4;

/// A colour buffer that is written.
pub(super) struct ColorTarget {
    pub image: ImageDescriptor,
    /// Its nibble of CB_TARGET_MASK.
    pub write_mask: u8,
}

/// The stages of a draw, and the fixed-function units between them.
pub(super) struct Pipeline {
    pub topology: Topology,
    pub vertex: Shader,
    pub vertex_state: VertexState,
    pub viewport: Viewport,
    pub pixel: Shader,
    pub pixel_state: PixelState,
    /// The colour buffer for each `mrt` target.
    pub colors: Vec<Option<ColorTarget>>,
    pub depth: Option<DepthTarget>,
}

fn require_support(condition: bool, otherwise: &'static str) -> Result<(), LaunchError> {
    if condition { Ok(()) } else { Err(LaunchError::Unsupported(otherwise)) }
}

impl Pipeline {
    pub fn decode(registers: &Registers, memory: &Memory, target: Target) -> Result<Self, LaunchError> {
        let moved = MovedRegisters::of(target);
        for setting in &reg::FIXED_DRAW_SETTINGS {
            require_support(setting.holds(registers), setting.otherwise)?;
        }
        require_support(registers.get(moved.vgt_indx_offset) == 0, "VGT_INDX_OFFSET")?;
        let topology = [Topology::TriangleList, Topology::TriangleStrip]
            .into_iter()
            .find(|&topology| topology as u32 == registers.get(moved.vgt_primitive_type))
            .ok_or(LaunchError::Unsupported("primitives other than lists and strips of triangles"))?;
        let viewport = viewport(registers);
        let attachments =
            Attachments { registers, memory, target, area: viewport.scissor.clone().map(|axis| axis.end) };
        Ok(Self {
            topology,
            pixel_state: pixel_state(registers)?,
            vertex_state: vertex_state(registers)?,
            vertex: Shader::decode(Stage::Vertex, registers, memory, target)?,
            pixel: Shader::decode(Stage::Fragment, registers, memory, target)?,
            colors: exported_buffers(registers).map(|buffer| attachments.color(buffer)).collect::<Result<_, _>>()?,
            depth: attachments.depth(moved)?,
            viewport,
        })
    }
}

fn nibble(registers: &Registers, address: u32, index: u32) -> u32 {
    field(registers.get(address), 4 * index, 4)
}

/// Export N goes to the Nth colour buffer that has bits in CB_SHADER_MASK.
fn exported_buffers(registers: &Registers) -> impl DoubleEndedIterator<Item = u32> {
    (0..reg::COLOR_BUFFERS).filter(|&buffer| nibble(registers, reg::CB_SHADER_MASK, buffer) != 0)
}

fn vertex_state(registers: &Registers) -> Result<VertexState, LaunchError> {
    let pa_cl_vs_out_cntl = PaClVsOutCntl::from_bits_retain(registers.get(reg::PA_CL_VS_OUT_CNTL));
    let enabled = 1 + EXTRA_POSITIONS.iter().filter(|&&flag| pa_cl_vs_out_cntl.contains(flag)).count() as u32;
    if (0..4).any(|index| (nibble(registers, reg::SPI_SHADER_POS_FORMAT, index) != 0) != (index < enabled)) {
        return Err(LaunchError::GraphicsState("the number of position exports disagrees with PA_CL_VS_OUT_CNTL"));
    }
    Ok(VertexState {
        position_exports: enabled as u8,
        parameter_exports: reg::VS_EXPORT_COUNT.get(registers.get(reg::SPI_VS_OUT_CONFIG)) as u8 + 1,
        pa_cl_vs_out_cntl,
        has_primitive_id: reg::PRIMITIVEID_EN.get(registers.get(reg::VGT_PRIMITIVEID_EN)) != 0,
    })
}

fn pixel_state(registers: &Registers) -> Result<PixelState, LaunchError> {
    let [addr, ena] = [reg::SPI_PS_INPUT_ADDR, reg::SPI_PS_INPUT_ENA]
        .map(|address| PsInputs::from_bits_truncate(registers.get(address)));
    let attributes = reg::NUM_INTERP.get(registers.get(reg::SPI_PS_IN_CONTROL));
    let log2_samples = reg::MSAA_NUM_SAMPLES.get(registers.get(reg::PA_SC_AA_CONFIG));
    let log2_invocations = reg::PS_ITER_SAMPLES.get(registers.get(reg::DB_EQAA));
    if !ena.is_safe_to_enable() || !addr.contains(ena) {
        return Err(LaunchError::PixelInputs { addr: addr.bits(), ena: ena.bits() });
    } else if attributes as usize > MAX_ATTRIBUTES {
        return Err(LaunchError::GraphicsState("there are more than 32 attributes"));
    } else if log2_samples > MAX_LOG2_SAMPLES || log2_invocations > log2_samples {
        return Err(LaunchError::GraphicsState("a pixel has over 16 samples, or more invocations than samples"));
    }
    let masks = exported_buffers(registers).map(|buffer| nibble(registers, reg::CB_SHADER_MASK, buffer));
    Ok(PixelState {
        spi_ps_input_addr: addr,
        spi_ps_input_ena: ena,
        spi_ps_input_cntl: (0..attributes).map(|number| registers.get(reg::SPI_PS_INPUT_CNTL_0 + 4 * number)).collect(),
        spi_shader_col_format: registers.get(reg::SPI_SHADER_COL_FORMAT),
        cb_shader_mask: masks.rfold(0, |all, mask| all << 4 | mask),
        spi_shader_z_format: export_format(nibble(registers, reg::SPI_SHADER_Z_FORMAT, 0)),
        db_shader_control: DbShaderControl::from_bits_retain(registers.get(reg::DB_SHADER_CONTROL)),
        multisampling: Multisampling { log2_samples, log2_invocations },
    })
}

fn viewport(registers: &Registers) -> Viewport {
    let float = |address| f32::from_bits(registers.get(address));
    let mut scissors = vec![reg::PA_SC_SCREEN_SCISSOR_TL, reg::PA_SC_WINDOW_SCISSOR_TL, reg::PA_SC_GENERIC_SCISSOR_TL];
    if reg::VPORT_SCISSOR_ENABLE.get(registers.get(reg::PA_SC_MODE_CNTL_0)) != 0 {
        scissors.push(reg::PA_SC_VPORT_SCISSOR_0_TL);
    }
    // The bottom right corner follows the top left one, and resets to the far end.
    let scissor = [reg::SCISSOR_X, reg::SCISSOR_Y].map(|axis| {
        let starts = scissors.iter().map(|&top_left| axis.get(registers.get(top_left)));
        let ends = scissors.iter().filter_map(|&top_left| registers.written(top_left + 4)).map(|end| axis.get(end));
        starts.fold(0, u32::max)..ends.fold(MAX_VIEWPORT, u32::min)
    });
    Viewport {
        scale: [0, 8, 16].map(|axis| float(reg::PA_CL_VPORT_XSCALE + axis).into()),
        offset: [0, 8, 16].map(|axis| float(reg::PA_CL_VPORT_XOFFSET + axis).into()),
        depth_range: [reg::PA_SC_VPORT_ZMIN_0, reg::PA_SC_VPORT_ZMAX_0].map(float),
        scissor,
    }
}

struct Attachments<'a> {
    registers: &'a Registers,
    memory: &'a Memory,
    target: Target,
    /// The width and height that the scissors leave.
    area: [u32; 2],
}

impl Attachments<'_> {
    fn color(&self, buffer: u32) -> Result<Option<ColorTarget>, LaunchError> {
        let own = |first: u32| self.registers.get(first + buffer * reg::COLOR_BUFFER_STRIDE);
        let (info, control) = (own(reg::CB_COLOR0_INFO), self.registers.get(reg::CB_COLOR_CONTROL));
        let write_mask = nibble(self.registers, reg::CB_TARGET_MASK, buffer) as u8;
        if reg::COLOR_FORMAT.get(info) == 0 || write_mask == 0 || reg::CB_MODE.get(control) == 0 {
            return Ok(None);
        }
        let blends = reg::BLEND_ENABLE.get(self.registers.get(reg::CB_BLEND0_CONTROL + 4 * buffer)) != 0;
        let copies = reg::CB_MODE.get(control) == reg::CB_NORMAL && reg::ROP3.get(control) == reg::ROP3_COPY;
        require_support(copies && !blends, "blending, logic operations and resolves")?;
        require_support(reg::COMP_SWAP.get(info) == 0, "colour buffers with swapped channels")?;
        let number = match reg::NUMBER_TYPE.get(info) {
            reg::NUMBER_SRGB => NumberFormat::Srgb as u32,
            number => number,
        };
        let format = Format::from_codes(reg::COLOR_FORMAT.get(info), number)
            .ok_or(LaunchError::Unsupported("this format of colour buffer"))?;
        let address = self.registers.base(BaseRegisters::of_color(buffer, self.target));
        Ok(Some(ColorTarget { image: self.surface(address, format, own(reg::CB_COLOR0_VIEW))?, write_mask }))
    }

    fn depth(&self, moved: MovedRegisters) -> Result<Option<DepthTarget>, LaunchError> {
        let control = self.registers.get(reg::DB_DEPTH_CONTROL);
        let format = reg::Z_FORMAT.get(self.registers.get(moved.db_z_info));
        if reg::Z_ENABLE.get(control) == 0 || format == 0 {
            return Ok(None);
        }
        let address = self.registers.base(moved.db_z_read_base);
        require_support(format == reg::Z_32_FLOAT, "depth formats other than 32-bit float")?;
        require_support(address == self.registers.base(moved.db_z_write_base), "copies between depth buffers")?;
        let format = Format { data: DataFormat::D32, number: NumberFormat::Float };
        Ok(Some(DepthTarget {
            image: self.surface(address, format, self.registers.get(reg::DB_DEPTH_VIEW))?,
            compare: Compare::from_code(reg::ZFUNC.get(control)),
            write: reg::Z_WRITE_ENABLE.get(control) != 0,
        }))
    }

    fn surface(&self, address: u64, format: Format, view: u32) -> Result<ImageDescriptor, LaunchError> {
        require_support(reg::SLICE_START.get(view) == 0, "attachments that start at a later layer")?;
        match self.memory.mapping_at(address) {
            Some((start, &Usage::Surface([width, height]))) if start == address => {
                if self.area[0] > width || self.area[1] > height {
                    return Err(LaunchError::GraphicsState("the scissors reach beyond an attachment"));
                }
                Ok(ImageDescriptor::new(address, format, ImageType::D2, [width, height, 1], 1))
            }
            _ => Err(LaunchError::UnmappedAttachment(address)),
        }
    }
}
