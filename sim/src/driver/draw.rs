//! The registers of a draw, up to the rasteriser.

use super::{BoundProgram, Framebuffer, raster, rings};
use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::graphics::primitive_type;
use crate::launch::{IndexBuffer, Packet};
use crate::registers::Registers;
use crate::registers::draw::{self as reg, DrawRegisters, MovedFields, Register, STREAMS};
use crate::state::{MAX_ATTRIBUTES, MAX_SAMPLES, MAX_VIEWPORT, PixelState, VertexState};
use gcnc_machine::info::{HardwareStage, RingUse, Topology};
use gcnc_machine::target::{Generation, Target, WaveSize};

const MAX_TESSELLATION_LEVEL: f32 = 64.0;

/// All that a draw needs but its programs.
#[derive(Clone, Debug)]
pub struct Draw {
    /// The registers that the programs ask for. Values for one address are joined, also with those of the state below.
    pub registers: Vec<(u32, u32)>,
    /// Whether those are all that follows from the programs, so that not even the sizes of their waves are added.
    pub has_all_registers: bool,
    /// What the programs write to the rings.
    pub rings: RingUse,
    /// What is exported to the rasteriser.
    pub vertex_state: VertexState,
    /// What the pixel shader takes and exports.
    pub pixel_state: PixelState,
    /// How vertices make primitives.
    pub topology: Topology,
    /// The vertices of a patch.
    pub patch_control_points: u32,
    /// The vertices of one instance.
    pub vertex_count: u32,
    /// The instances.
    pub instance_count: u32,
    /// The vertices' indices, unless they count from 0.
    pub indices: Option<IndexBuffer>,
    /// Whether an index of all ones ends a strip or a fan.
    pub restarts: bool,
    /// The size of each buffer that is bound for transform feedback.
    pub feedback_bytes: [Option<u32>; STREAMS],
    /// What is drawn to. Without it, nothing is rasterised.
    pub framebuffer: Option<Framebuffer>,
}

/// The registers of a draw, as they are being written.
pub(super) struct Writer {
    pub registers: Registers,
    pub target: Target,
}

impl Writer {
    /// Sets these bits of a register, and keeps the others.
    pub fn set(&mut self, register: Register, bits: u32) {
        self.set_from(register, [bits]);
    }

    /// The same for the registers from `first` on.
    pub fn set_from(&mut self, first: Register, values: impl IntoIterator<Item = u32>) {
        let addresses = (first.on(self.target)..).step_by(4);
        addresses.zip(values).for_each(|(address, bits)| self.registers.set_bits(address, bits));
    }

    fn written(&self) -> DrawRegisters<'_> {
        DrawRegisters { all: &self.registers, target: self.target }
    }
}

/// Runs a draw, with a program for each hardware stage that it uses.
pub fn draw(
    device: &mut Device<'_>,
    programs: &[(HardwareStage, BoundProgram<'_>)],
    draw: &Draw,
) -> Result<(), DeviceError> {
    draw.check_fits_registers()?;
    let mut writer = Writer { registers: Registers::default(), target: device.target };
    draw.registers.iter().for_each(|&(address, bits)| writer.registers.set_bits(address, bits));
    for &(stage, bound) in programs {
        bound.write(stage, &mut writer.registers, device)?;
        let is_wave32 = u32::from(bound.program.target.wave() == WaveSize::Wave32 && !draw.has_all_registers);
        match stage {
            HardwareStage::Vs => writer.set(reg::VGT_SHADER_STAGES_EN, reg::VS_W32_EN.put(is_wave32)),
            HardwareStage::Ps => writer.set(reg::SPI_PS_IN_CONTROL, reg::PS_W32_EN.put(is_wave32)),
            _ => {}
        }
    }
    rings::write(draw.rings, &mut writer, &mut device.memory);
    draw.write_assembly(&mut writer);
    draw.write_stream_output(&mut writer);
    write_vertex_state(draw.vertex_state, &mut writer);
    match &draw.framebuffer {
        Some(framebuffer) => raster::write(framebuffer, &draw.pixel_state, &mut writer),
        None => writer.set(reg::PA_CL_CLIP_CNTL, reg::DX_RASTERIZATION_KILL.put(1)),
    }
    let (count, instances) = (draw.vertex_count, draw.instance_count);
    let packet = match draw.indices {
        Some(indices) => Packet::DrawIndex2 { count, instances, indices },
        None => Packet::DrawIndexAuto { count, instances },
    };
    device.launch(&writer.registers, packet)
}

impl Draw {
    /// One instance of so many vertices, which export only their positions and are not rasterised.
    pub fn new(topology: Topology, vertex_count: u32) -> Self {
        Self {
            registers: Vec::new(),
            has_all_registers: false,
            rings: RingUse::default(),
            vertex_state: VertexState { position_exports: 1, ..Default::default() },
            pixel_state: PixelState::default(),
            topology,
            patch_control_points: 0,
            vertex_count,
            instance_count: 1,
            indices: None,
            restarts: false,
            feedback_bytes: [None; STREAMS],
            framebuffer: None,
        }
    }

    fn check_fits_registers(&self) -> Result<(), LaunchError> {
        let attributes = self.pixel_state.spi_ps_input_cntl.len().max(self.vertex_state.parameter_exports.into());
        let (size, colors) = self.framebuffer.as_ref().map_or(([0; 2], 0), |it| (it.size, it.colors.len()));
        let problem = if self.vertex_state.position_exports > 4 {
            "there are more than 4 position exports"
        } else if attributes > MAX_ATTRIBUTES {
            "there are more than 32 parameters or attributes"
        } else if colors > reg::COLOR_BUFFERS as usize {
            "there are more than 8 colour targets"
        } else if size.iter().any(|&extent| extent > MAX_VIEWPORT) {
            "the viewport is wider or higher than 16384"
        } else if self.pixel_state.multisampling.log2_samples > MAX_SAMPLES.ilog2() {
            "a pixel has over 16 samples"
        } else {
            return Ok(());
        };
        Err(LaunchError::GraphicsState(problem))
    }

    fn write_assembly(&self, writer: &mut Writer) {
        let target = writer.target;
        let patch_points = if target.generation >= Generation::Gfx12 { self.patch_control_points } else { 0 };
        writer.set(reg::VGT_PRIMITIVE_TYPE, primitive_type(self.topology) | reg::NUM_INPUT_CP.put(patch_points));
        writer.set(reg::VGT_HOS_MAX_TESS_LEVEL, MAX_TESSELLATION_LEVEL.to_bits());
        if target.generation < Generation::Gfx10 {
            writer.set(reg::VGT_INSTANCE_STEP_RATE_0, 1);
        }
        if let Some(indices) = self.indices.filter(|_| self.restarts) {
            let all_ones = if indices.index_type == IndexBuffer::TYPE_16 { u16::MAX.into() } else { u32::MAX };
            writer.set(reg::VGT_MULTI_PRIM_IB_RESET_EN, reg::RESET_EN.put(1));
            writer.set(reg::VGT_MULTI_PRIM_IB_RESET_INDX, all_ones);
        }
        // A primitive shader that passes the draw's primitives on need not know what they are.
        if let Some([_, corners]) = self.topology.vertices()
            && writer.registers.written(reg::VGT_GS_OUT_PRIM_TYPE.on(target)).is_none()
        {
            writer.set(reg::VGT_GS_OUT_PRIM_TYPE, u32::from(corners) - 1);
        }
    }

    /// Turns on the streams of the VS stage that have a buffer, and leaves out the buffers that are not bound.
    fn write_stream_output(&self, writer: &mut Writer) {
        let (config, mut kept) = (writer.written().get(reg::VGT_STRMOUT_BUFFER_CONFIG), 0);
        if config == 0 {
            return;
        }
        for (buffer, bytes) in (0..).zip(self.feedback_bytes).filter_map(|(buffer, bytes)| Some((buffer, bytes?))) {
            let size = reg::VGT_STRMOUT_BUFFER_SIZE_0.on(writer.target) + buffer * reg::STRMOUT_BUFFER_STRIDE;
            writer.registers.set(size, bytes / 4);
            kept |= config & 0x1111 << buffer;
        }
        writer.registers.set(reg::VGT_STRMOUT_BUFFER_CONFIG.on(writer.target), kept);
        let streams = (0..STREAMS).map(|stream| u32::from(kept >> (4 * stream) & 0xF != 0) << stream);
        writer.set(reg::VGT_STRMOUT_CONFIG, reg::STREAMOUT_EN.put(streams.sum()));
    }
}

fn write_vertex_state(state: VertexState, writer: &mut Writer) {
    let positions = (0..state.position_exports).fold(0, |formats, _| formats << 4 | reg::SPI_SHADER_4COMP);
    let count = MovedFields::of(writer.target).vs_export_count;
    writer.set(reg::SPI_SHADER_POS_FORMAT, positions);
    writer.set(reg::SPI_VS_OUT_CONFIG, count.put(state.parameter_exports.saturating_sub(1).into()));
    writer.set(reg::PA_CL_VS_OUT_CNTL, state.pa_cl_vs_out_cntl.bits());
    if state.has_primitive_id {
        writer.set(reg::VGT_PRIMITIVEID_EN, reg::PRIMITIVEID_EN.put(1));
        writer.set(reg::VGT_GS_MODE, reg::GS_MODE.put(reg::GS_SCENARIO_A));
    }
}
