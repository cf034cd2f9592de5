//! Draws: vertex waves, primitive assembly, clipping and rasterisation. Pixel waves are in `pixel`.

mod clip;
mod pixel;
mod raster;

use crate::descriptor::{Compare, ImageDescriptor, field};
use crate::device::{Device, Launch, MAX_WAVES, first_lanes};
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::format::Texel;
use crate::wave::{Interface, LANES, Wave};
use clip::ClipVertex;
use gcnc_machine::info::{DbShaderControl, ExportFormat, PaClVsOutCntl, PsInputs, Stage};
use gcnc_machine::isa::ExportTarget;
use gcnc_machine::object::registers::VGPR_COMP_CNT;
use pixel::PixelStage;
use raster::Triangle;
use serde::Deserialize;

/// The greatest width or height of an attachment.
pub const MAX_VIEWPORT: u32 = 1 << 14;

/// How vertices make triangles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    /// Three vertices each.
    #[default]
    TriangleList,
    /// Each vertex with the two before it.
    TriangleStrip,
}

/// The registers that say what a vertex shader exports.
#[derive(Clone, Copy, Debug, Default)]
pub struct VertexState {
    /// How many nibbles of SPI_SHADER_POS_FORMAT are set.
    pub position_exports: u8,
    /// How many parameters there is room for, as in SPI_VS_OUT_CONFIG.
    pub parameter_exports: u8,
    /// PA_CL_VS_OUT_CNTL.
    pub pa_cl_vs_out_cntl: PaClVsOutCntl,
}

/// How many samples the rasteriser makes. All lie at the pixel's centre, and attachments keep only the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Multisampling {
    /// MSAA_NUM_SAMPLES: the logarithm of the samples in a pixel, at most 4.
    pub log2_samples: u32,
    /// PS_ITER_SAMPLES: the logarithm of the invocations for a pixel, at most that of its samples.
    pub log2_invocations: u32,
}

impl Multisampling {
    /// The samples, of 16, that a pixel's first invocation shades. Invocation N has those N places higher.
    pub fn samples_of_first_invocation(self) -> u16 {
        (0..16).step_by(1 << self.log2_invocations).fold(0, |mask, sample| mask | 1 << sample)
    }
}

/// The registers that say what a pixel shader takes and exports.
#[derive(Clone, Debug, Default)]
pub struct PixelState {
    /// Lays out the input VGPRs.
    pub spi_ps_input_addr: PsInputs,
    /// The inputs that are filled.
    pub spi_ps_input_ena: PsInputs,
    /// SPI_PS_INPUT_CNTL_N, for each attribute.
    pub spi_ps_input_cntl: Vec<u32>,
    /// A nibble for each colour target: its [`ExportFormat`].
    pub spi_shader_col_format: u32,
    /// A nibble for each colour target: the channels that the shader gives.
    pub cb_shader_mask: u32,
    /// The format of the depth export.
    pub spi_shader_z_format: ExportFormat,
    /// DB_SHADER_CONTROL.
    pub db_shader_control: DbShaderControl,
    /// The samples of a pixel, and how many invocations share them.
    pub multisampling: Multisampling,
}

impl PixelState {
    /// The OFFSET of SPI_PS_INPUT_CNTL_N that gives the default value rather than a parameter.
    pub const NO_PARAMETER: u32 = 1 << 5;
    /// FLAT_SHADE in SPI_PS_INPUT_CNTL_N.
    pub const FLAT_SHADE: u32 = 1 << 10;

    pub(crate) fn color_format(&self, target: u8) -> ExportFormat {
        use ExportFormat::*;
        let code = field(self.spi_shader_col_format, 4 * u32::from(target), 4);
        let formats = [R32, Gr32, Ar32, Fp16, Unorm16, Snorm16, Uint16, Sint16, Abgr32];
        formats.into_iter().find(|&format| format as u32 == code).unwrap_or(Zero)
    }

    /// The channels of a colour export that reach the attachment.
    pub(crate) fn color_channels(&self, target: u8) -> u8 {
        self.color_format(target).channels() & field(self.cb_shader_mask, 4 * u32::from(target), 4) as u8
    }
}

/// A depth attachment and its test.
#[derive(Clone, Copy, Debug)]
pub struct DepthTarget {
    /// The attachment, of 32-bit floats.
    pub image: ImageDescriptor,
    /// A pixel passes if its depth compares so with the stored one.
    pub compare: Compare,
    /// Whether a pixel that passes stores its depth.
    pub write: bool,
}

/// All that a draw needs.
pub struct Draw<'a> {
    /// The vertex shader.
    pub vertex: Launch<'a>,
    /// What it exports.
    pub vertex_state: VertexState,
    /// The pixel shader.
    pub pixel: Launch<'a>,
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
    /// The attachment for each `mrt` target.
    pub colors: Vec<Option<ImageDescriptor>>,
    /// The depth attachment.
    pub depth: Option<DepthTarget>,
}

/// What the vertex shader exported for one vertex.
#[derive(Clone, Default)]
struct Vertex {
    clip: ClipVertex,
    layer: u32,
    parameters: Vec<Texel>,
}

impl Draw<'_> {
    fn check(&self) -> Result<(), LaunchError> {
        let (addr, ena) = (self.pixel_state.spi_ps_input_addr, self.pixel_state.spi_ps_input_ena);
        if !ena.is_safe_to_enable() || !addr.contains(ena) {
            return Err(LaunchError::PixelInputs { addr: addr.bits(), ena: ena.bits() });
        }
        let positions =
            1 + EXTRA_POSITIONS.iter().filter(|&&flag| self.vertex_state.pa_cl_vs_out_cntl.contains(flag)).count();
        let problem = if usize::from(self.vertex_state.position_exports) != positions {
            "the number of position exports disagrees with PA_CL_VS_OUT_CNTL"
        } else if self.vertex_state.parameter_exports > 32 || self.pixel_state.spi_ps_input_cntl.len() > 32 {
            "there are more than 32 parameters or attributes"
        } else if self.colors.len() > 8 {
            "there are more than 8 colour targets"
        } else if self.viewport.iter().any(|&extent| extent > MAX_VIEWPORT) {
            "the viewport is wider or higher than 16384"
        } else {
            return Ok(());
        };
        Err(LaunchError::GraphicsState(problem))
    }
}

/// The position exports after the first, in their order.
const EXTRA_POSITIONS: [PaClVsOutCntl; 3] =
    [PaClVsOutCntl::VS_OUT_MISC_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST0_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST1_VEC_ENA];

impl Device<'_> {
    /// Runs a draw. As on the hardware, a wave may hold several instances, or quads of several triangles.
    pub fn draw(&mut self, draw: &Draw<'_>) -> Result<(), DeviceError> {
        draw.check()?;
        self.check_target(draw.vertex.shader)?;
        self.check_target(draw.pixel.shader)?;
        let per_instance = u64::from(draw.vertex_count);
        let total = per_instance * u64::from(draw.instance_count);
        if total > MAX_WAVES * LANES as u64 {
            return Err(LaunchError::TooManyWaves.into());
        }
        self.memory.invalidate_scalar_cache();

        let mut wave = Wave::new(draw.vertex.shader);
        let mut pixels = PixelStage::new(draw);
        let mut recent: [Vertex; 3] = Default::default();
        for (number, first) in (0..).zip((0..total).step_by(LANES)) {
            let count = (total - first).min(LANES as u64) as usize;
            let vertex_id = |lane: usize| ((first + lane as u64) % per_instance) as u32;
            let instance_id = |lane: usize| ((first + lane as u64) / per_instance) as u32;
            let primitive_id = |lane: usize| match draw.topology {
                Topology::TriangleList => vertex_id(lane) / 3,
                Topology::TriangleStrip => vertex_id(lane),
            };
            let live = first_lanes(count);
            wave.start(WaveId { stage: Stage::Vertex, number, group: None }, draw.vertex, &[], live)?;
            let ids: [&dyn Fn(usize) -> u32; 4] = [&vertex_id, &instance_id, &primitive_id, &instance_id];
            for (vgpr, id) in
                ids.into_iter().enumerate().take(VGPR_COMP_CNT.get(draw.vertex.shader.registers.rsrc1) as usize + 1)
            {
                wave.fill_vgpr(vgpr, live, id)?;
            }
            self.run_alone(draw.vertex.shader, &mut wave, &Interface::Vertex(draw.vertex_state))?;

            for lane in 0..count {
                recent.rotate_left(1);
                recent[2] = exported_vertex(&wave, lane, draw.vertex_state);
                let [a, b, c] = &recent;
                match (draw.topology, vertex_id(lane)) {
                    (Topology::TriangleList, id) if id % 3 == 2 => self.draw_triangle(draw, [a, b, c], &mut pixels)?,
                    (Topology::TriangleStrip, id @ 2..) => {
                        self.draw_triangle(draw, if id % 2 == 0 { [a, b, c] } else { [a, c, b] }, &mut pixels)?;
                    }
                    _ => {}
                }
            }
        }
        pixels.flush(self)
    }

    fn draw_triangle(
        &mut self,
        draw: &Draw<'_>,
        vertices: [&Vertex; 3],
        pixels: &mut PixelStage<'_>,
    ) -> Result<(), DeviceError> {
        let [clipping, culling, ..] = draw.vertex_state.pa_cl_vs_out_cntl.bits().to_le_bytes();
        let polygon = clip::clip(vertices.map(|vertex| &vertex.clip), clipping, culling);
        let [first, rest @ ..] = polygon.as_slice() else { return Ok(()) };
        let primitive = pixels.primitive(vertices);
        for pair in rest.windows(2) {
            let triangle = Triangle::new(
                [*first, pair[0], pair[1]],
                vertices.map(|vertex| vertex.clip.position[3]),
                draw.viewport,
            );
            self.quads += triangle.quads_tested();
            self.check_work()?;
            triangle.for_each_quad(|quad| pixels.add(self, quad, &primitive))?;
        }
        Ok(())
    }
}

fn exported_vertex(wave: &Wave, lane: usize, state: VertexState) -> Vertex {
    let exported = |target| wave.exports.texel(target, lane).unwrap_or_default();
    let mut next_position = 0;
    let [misc, near, far] = EXTRA_POSITIONS.map(|flag| {
        let is_exported = state.pa_cl_vs_out_cntl.contains(flag);
        next_position += u8::from(is_exported);
        if is_exported { exported(ExportTarget::position(next_position)) } else { [0; 4] }
    });
    Vertex {
        clip: ClipVertex {
            position: exported(ExportTarget::position(0)).map(f32::from_bits),
            distances: std::array::from_fn(|plane| f32::from_bits([near, far][plane / 4][plane % 4])),
        },
        layer: if state.pa_cl_vs_out_cntl.contains(PaClVsOutCntl::USE_VTX_RENDER_TARGET_INDX) {
            field(misc[2], 0, 11)
        } else {
            0
        },
        parameters: (0..state.parameter_exports).map(|number| exported(ExportTarget::parameter(number))).collect(),
    }
}
