//! Decodes the registers of a draw, and refuses what the device cannot draw as they ask.

use super::assembly::{Assembler, primitive_type};
use super::attachments::Attachments;
use super::geometry::GeometryState;
use super::hull::HullState;
use super::launcher::MAX_STAGE_LANES;
use super::ngg::PrimitiveState;
use super::raster::{Sizes, Viewport};
use super::vertex::VertexStageState;
use crate::descriptor::field;
use crate::fault::LaunchError;
use crate::memory::Memory;
use crate::registers::draw::{self as reg, DrawRegisters, MovedFields};
use crate::registers::program::ProgramRegisters;
use crate::shader::Shader;
use crate::state::{MAX_ATTRIBUTES, MAX_SAMPLES, MAX_VIEWPORT, Multisampling, PixelState, VertexState, export_format};
use gcnc_machine::info::{DbShaderControl, HardwareStage, PaClVsOutCntl, PsInputs, Stage, Topology};
use gcnc_machine::target::{Capabilities, Generation, WaveSize};

/// The position exports after the first, in their order.
pub(super) const EXTRA_POSITIONS: [PaClVsOutCntl; 3] =
    [PaClVsOutCntl::VS_OUT_MISC_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST0_VEC_ENA, PaClVsOutCntl::VS_OUT_CCDIST1_VEC_ENA];

/// The stages of a draw, and the fixed-function units between them.
pub(super) struct Pipeline {
    pub assembler: Assembler,
    pub hull: Option<HullState>,
    pub last_stages: LastStages,
    /// Absent if nothing is rasterised.
    pub raster: Option<RasterState>,
}

/// The stages that feed the rasteriser.
pub(super) enum LastStages {
    Vertex(Box<VertexStageState>),
    Geometry(Box<GeometryState>),
    Primitive(Box<PrimitiveState>),
}

/// Where a pixel's invocation takes its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    Center,
    Centroid,
    Sample,
}

/// The rasteriser, and all that follows it.
pub(super) struct RasterState {
    pub pa_cl_vs_out_cntl: PaClVsOutCntl,
    pub viewport: Viewport,
    pub sizes: Sizes,
    /// The samples that a primitive may cover.
    pub sample_mask: u16,
    /// SPI_INTERP_CONTROL_0.
    pub sprite_control: u32,
    pub position_location: Location,
    /// Absent if only depth is drawn.
    pub pixel: Option<Shader>,
    pub pixel_state: PixelState,
    pub attachments: Attachments,
}

pub(super) fn require_support(condition: bool, otherwise: &'static str) -> Result<(), LaunchError> {
    if condition { Ok(()) } else { Err(LaunchError::Unsupported(otherwise)) }
}

fn require(condition: bool, problem: &'static str) -> Result<(), LaunchError> {
    if condition { Ok(()) } else { Err(LaunchError::GraphicsState(problem)) }
}

/// What the programs of a draw are decoded from.
#[derive(Clone, Copy)]
pub(super) struct Programs<'a> {
    pub registers: DrawRegisters<'a>,
    pub memory: &'a Memory,
}

impl Programs<'_> {
    /// The program of a stage, with the size of wave that the registers give it.
    pub fn decode(self, stage: HardwareStage) -> Result<Shader, LaunchError> {
        let (register, flag) = match stage {
            HardwareStage::Ps => (reg::SPI_PS_IN_CONTROL, reg::PS_W32_EN),
            HardwareStage::Vs => (reg::VGT_SHADER_STAGES_EN, reg::VS_W32_EN),
            HardwareStage::LsHs => (reg::VGT_SHADER_STAGES_EN, reg::HS_W32_EN),
            _ => (reg::VGT_SHADER_STAGES_EN, reg::GS_W32_EN),
        };
        let wave = if self.registers.has(register, flag) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let target = self.registers.target.with_wave(wave).unwrap_or(self.registers.target);
        let shader = Shader::decode(stage, self.registers.all, self.memory, target)?;
        shader.check_scratch_fits(MAX_STAGE_LANES / shader.lanes(), self.memory)?;
        Ok(shader)
    }
}

impl Pipeline {
    pub fn decode(registers: DrawRegisters<'_>, memory: &Memory) -> Result<Self, LaunchError> {
        let steps_by_one =
            registers.is_at_least(Generation::Gfx10) || registers.get(reg::VGT_INSTANCE_STEP_RATE_0) == 1;
        require_support(steps_by_one, "instance step rates other than 1")?;
        require_support(registers.get(reg::VGT_INDX_OFFSET) == 0, "VGT_INDX_OFFSET")?;
        let code = registers.field(reg::VGT_PRIMITIVE_TYPE, reg::PRIM_TYPE);
        let topology = Topology::ALL.into_iter().find(|&topology| primitive_type(topology) == code);
        let topology = topology.ok_or(LaunchError::Unsupported("primitives other than Vulkan's"))?;
        let [tessellates, has_geometry, is_ngg] = enabled_stages(registers)?;
        require(tessellates == (topology == Topology::PatchList), "patches and tessellation need each other")?;

        let programs = Programs { registers, memory };
        let hull = tessellates.then(|| HullState::decode(programs)).transpose()?;
        let patch_points = hull.as_ref().map_or(0, |hull| hull.input_points as u32);
        let assembler = Assembler { topology, patch_points, keeps_adjacency: has_geometry };
        let corners = hull.as_ref().map_or(assembler.corners(), |hull| hull.tessellator.corners());
        let stage = if tessellates { Stage::TessEvaluation } else { Stage::Vertex };
        // What is wrong with the rasteriser's state is told before what is wrong with the stages that feed it.
        let is_rasterized = !registers.has(reg::PA_CL_CLIP_CNTL, reg::DX_RASTERIZATION_KILL);
        let raster = is_rasterized.then(|| RasterState::decode(programs)).transpose()?;
        let last_stages = if is_ngg {
            let stage = if has_geometry { Stage::Geometry } else { stage };
            LastStages::Primitive(Box::new(PrimitiveState::decode(programs, stage, corners)?))
        } else if has_geometry {
            LastStages::Geometry(Box::new(GeometryState::decode(programs, stage)?))
        } else {
            LastStages::Vertex(Box::new(VertexStageState::decode(programs, stage)?))
        };
        Ok(Self { assembler, hull, last_stages, raster })
    }
}

/// Whether there is tessellation, a geometry shader, and a primitive shader.
fn enabled_stages(registers: DrawRegisters<'_>) -> Result<[bool; 3], LaunchError> {
    let field = |field| registers.field(reg::VGT_SHADER_STAGES_EN, field);
    let (tessellates, has_geometry) = (field(reg::HS_EN) != 0, field(reg::GS_EN) != 0);
    if registers.is_at_least(Generation::Gfx12) {
        return Ok([tessellates, has_geometry, true]);
    }
    let is_ngg = field(reg::PRIMGEN_EN) != 0;
    let can_be = if is_ngg {
        registers.target.has(Capabilities::NGG)
    } else {
        !registers.target.has(Capabilities::ATTRIBUTE_RING)
    };
    require(can_be, "PRIMGEN_EN does not suit the chip")?;
    // ES_EN is 1 for an evaluation shader and 2 for a vertex shader. VS_EN is 1 for the first, and 2 for a copy shader.
    let es = if has_geometry || is_ngg { 2 - u32::from(tessellates) } else { 0 };
    let vs = if is_ngg {
        0
    } else if has_geometry {
        2
    } else {
        tessellates.into()
    };
    let fits = [reg::LS_EN, reg::ES_EN, reg::VS_EN].map(field) == [tessellates.into(), es, vs];
    require(fits, "the stages in VGT_SHADER_STAGES_EN do not fit together")?;
    Ok([tessellates, has_geometry, is_ngg])
}

/// What the stage that feeds the rasteriser exports.
pub(super) fn export_state(registers: DrawRegisters<'_>) -> Result<VertexState, LaunchError> {
    let pa_cl_vs_out_cntl = PaClVsOutCntl::from_bits_retain(registers.get(reg::PA_CL_VS_OUT_CNTL));
    let enabled = 1 + EXTRA_POSITIONS.iter().filter(|&&flag| pa_cl_vs_out_cntl.contains(flag)).count() as u32;
    require(
        (0..4).all(|index| (registers.nibble(reg::SPI_SHADER_POS_FORMAT, index) != 0) == (index < enabled)),
        "the number of position exports disagrees with PA_CL_VS_OUT_CNTL",
    )?;
    let (fields, count) = (MovedFields::of(registers.target), |field| registers.field(reg::SPI_VS_OUT_CONFIG, field));
    let of_primitives = if registers.is_at_least(Generation::Gfx10_3) { count(fields.prim_export_count) } else { 0 };
    let parameters = count(fields.vs_export_count) + 1 + of_primitives;
    require(parameters as usize <= MAX_ATTRIBUTES, "there are more than 32 parameters")?;
    Ok(VertexState {
        position_exports: enabled as u8,
        parameter_exports: parameters as u8,
        pa_cl_vs_out_cntl,
        has_primitive_id: false,
    })
}

/// Export N goes to the Nth colour buffer that has bits in CB_SHADER_MASK.
pub(super) fn exported_buffers(registers: DrawRegisters<'_>) -> impl DoubleEndedIterator<Item = u32> {
    (0..reg::COLOR_BUFFERS).filter(move |&buffer| registers.nibble(reg::CB_SHADER_MASK, buffer) != 0)
}

impl RasterState {
    fn decode(programs: Programs<'_>) -> Result<Self, LaunchError> {
        let Programs { registers, memory } = programs;
        for setting in &reg::FIXED_RASTER_SETTINGS {
            require_support(setting.holds(registers), setting.otherwise)?;
        }
        let (pixel_state, viewport) = (pixel_state(registers)?, viewport(registers));
        let has_program =
            registers.all.written(ProgramRegisters::of(HardwareStage::Ps, registers.target).rsrc1).is_some();
        let (addr, ena) = (pixel_state.spi_ps_input_addr, pixel_state.spi_ps_input_ena);
        if has_program && (!ena.is_safe_to_enable() || !addr.contains(ena)) {
            return Err(LaunchError::PixelInputs { addr: addr.bits(), ena: ena.bits() });
        }
        let [mask, other_masks] = [0, 1].map(|index| registers.nth(reg::PA_SC_AA_MASK, index));
        require_support(mask == other_masks && mask == mask.rotate_left(16), "a sample mask for each pixel of a quad")?;
        let radii = |register| {
            [reg::LOW_RADIUS, reg::HIGH_RADIUS].map(|field| f64::from(registers.field(register, field)) / 16.0)
        };
        let locations = [Location::Center, Location::Centroid, Location::Sample];
        Ok(Self {
            pa_cl_vs_out_cntl: PaClVsOutCntl::from_bits_retain(registers.get(reg::PA_CL_VS_OUT_CNTL)),
            sizes: Sizes {
                point_radii: radii(reg::PA_SU_POINT_SIZE),
                point_radius_range: radii(reg::PA_SU_POINT_MINMAX),
                line_radius: radii(reg::PA_SU_LINE_CNTL)[0],
            },
            // It resets to all samples.
            sample_mask: registers
                .all
                .written(reg::PA_SC_AA_MASK.on(registers.target))
                .map_or(u16::MAX, |it| it as u16),
            sprite_control: registers.get(reg::SPI_INTERP_CONTROL_0),
            position_location: *locations
                .get(registers.field(reg::SPI_BARYC_CNTL, reg::POS_FLOAT_LOCATION) as usize)
                .ok_or(LaunchError::GraphicsState("POS_FLOAT_LOCATION names no location"))?,
            pixel: (has_program || pixel_state.has_exports())
                .then(|| programs.decode(HardwareStage::Ps))
                .transpose()?,
            attachments: Attachments::decode(registers, memory, viewport.scissor.clone().map(|axis| axis.end))?,
            pixel_state,
            viewport,
        })
    }
}

fn pixel_state(registers: DrawRegisters<'_>) -> Result<PixelState, LaunchError> {
    let [addr, ena] =
        [reg::SPI_PS_INPUT_ADDR, reg::SPI_PS_INPUT_ENA].map(|it| PsInputs::from_bits_truncate(registers.get(it)));
    let (register, field) = MovedFields::of(registers.target).num_interp;
    let of_vertices = registers.field(register, field);
    // gfx10.3 has the attributes of primitives after those of vertices. Later chips mark each.
    let is_gfx10_3 = registers.target.generation == Generation::Gfx10_3;
    let attributes =
        of_vertices + u32::from(is_gfx10_3) * registers.field(reg::SPI_PS_IN_CONTROL, reg::NUM_PRIM_INTERP);
    require(attributes as usize <= MAX_ATTRIBUTES, "there are more than 32 attributes")?;
    let control = |number| match registers.nth(reg::SPI_PS_INPUT_CNTL_0, number) {
        control if registers.is_at_least(Generation::Gfx11) => control,
        control => control & !reg::PRIM_ATTR.put(1) | reg::PRIM_ATTR.put((number >= of_vertices).into()),
    };
    let masks = exported_buffers(registers).map(|buffer| registers.nibble(reg::CB_SHADER_MASK, buffer));
    Ok(PixelState {
        spi_ps_input_addr: addr,
        spi_ps_input_ena: ena,
        spi_ps_input_cntl: (0..attributes).map(control).collect(),
        spi_shader_col_format: registers.get(reg::SPI_SHADER_COL_FORMAT),
        cb_shader_mask: masks.rfold(0, |all, mask| all << 4 | mask),
        spi_shader_z_format: export_format(registers.nibble(reg::SPI_SHADER_Z_FORMAT, 0)),
        db_shader_control: DbShaderControl::from_bits_retain(registers.get(reg::DB_SHADER_CONTROL)),
        multisampling: multisampling(registers)?,
    })
}

fn multisampling(registers: DrawRegisters<'_>) -> Result<Multisampling, LaunchError> {
    let (register, iterations) = MovedFields::of(registers.target).ps_iter_samples;
    let log2_samples = registers.field(reg::PA_SC_AA_CONFIG, reg::MSAA_NUM_SAMPLES);
    let log2_invocations = registers.field(register, iterations);
    require(
        1 << log2_samples <= MAX_SAMPLES && log2_invocations <= log2_samples,
        "a pixel has over 16 samples, or more invocations than samples",
    )?;
    let mut multisampling = Multisampling { log2_samples, log2_invocations, ..Default::default() };
    if log2_samples == 0 || !registers.has(reg::PA_SC_MODE_CNTL_0, reg::MSAA_ENABLE) {
        return Ok(multisampling);
    }
    for sample in 0..1 << log2_samples {
        // Each pixel of a quad has four registers, with a byte for each sample.
        let of_pixel =
            |pixel: u32| field(registers.nth(reg::PA_SC_AA_SAMPLE_LOCS, 4 * pixel + sample / 4), sample % 4 * 8, 8);
        require_support(
            (1..4).all(|pixel| of_pixel(pixel) == of_pixel(0)),
            "sample positions for each pixel of a quad",
        )?;
        multisampling.offsets[sample as usize] = [4, 0].map(|shift| (of_pixel(0) << shift) as i8 >> 4);
        let priorities = registers.nth(reg::PA_SC_CENTROID_PRIORITY_0, sample / 8);
        multisampling.centroid_order[sample as usize] = field(priorities, sample % 8 * 4, 4) as u8;
    }
    Ok(multisampling)
}

fn viewport(registers: DrawRegisters<'_>) -> Viewport {
    let float = |first, index| f32::from_bits(registers.nth(first, index));
    // On gfx12, all but the screen's scissor include their bottom right corner.
    let extra = u32::from(registers.is_at_least(Generation::Gfx12));
    let mut scissors = vec![
        (reg::PA_SC_SCREEN_SCISSOR_TL, 0),
        (reg::PA_SC_WINDOW_SCISSOR_TL, extra),
        (reg::PA_SC_GENERIC_SCISSOR_TL, extra),
    ];
    if registers.has(reg::PA_SC_MODE_CNTL_0, reg::VPORT_SCISSOR_ENABLE) {
        scissors.push((reg::PA_SC_VPORT_SCISSOR_0_TL, extra));
    }
    // The bottom right corner follows the top left one, and resets to the far end.
    let scissor = [reg::SCISSOR_X, reg::SCISSOR_Y].map(|axis| {
        let starts = scissors.iter().map(|&(top_left, _)| registers.field(top_left, axis));
        let ends = scissors.iter().filter_map(|&(top_left, extra)| {
            Some(axis.get(registers.all.written(top_left.on(registers.target) + 4)?) + extra)
        });
        starts.fold(0, u32::max)..ends.fold(MAX_VIEWPORT, u32::min)
    });
    Viewport {
        scale: [0, 2, 4].map(|axis| float(reg::PA_CL_VPORT_XSCALE, axis).into()),
        offset: [1, 3, 5].map(|axis| float(reg::PA_CL_VPORT_XSCALE, axis).into()),
        depth_range: [0, 1].map(|end| float(reg::PA_SC_VPORT_ZMIN_0, end)),
        scissor,
    }
}
