//! The registers of a draw, from the rasteriser on.

use super::draw::Writer;
use crate::blend::Blend;
use crate::descriptor::ImageDescriptor;
use crate::format::NumberFormat;
use crate::registers::BaseRegisters;
use crate::registers::draw::{self as reg, ColorRegisters, MovedFields};
use crate::state::{DepthTarget, Multisampling, PixelState};

/// The radius of a point or a line that is one pixel wide.
const HALF_A_PIXEL: u32 = 8;
/// In [`reg::PNT_SPRITE_OVRD`], from the last channel to the first: 1, 0, T and S.
const SPRITE_COORDINATES: u32 = 0o1032;
/// In [`reg::POS_FLOAT_LOCATION`].
const AT_SAMPLE: u32 = 2;

/// What is drawn to. Each image must be mapped as a [surface](crate::memory::Usage::Surface).
#[derive(Clone, Debug)]
pub struct Framebuffer {
    /// The width and height of the viewport.
    pub size: [u32; 2],
    /// How many layers of each attachment may be chosen.
    pub layers: u32,
    /// The attachment for each colour buffer.
    pub colors: Vec<Option<ImageDescriptor>>,
    /// How all of those blend.
    pub blend: Option<Blend>,
    /// The depth attachment.
    pub depth: Option<DepthTarget>,
}

impl Framebuffer {
    /// One layer of this width and height, with no attachment.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, layers: 1, colors: Vec::new(), blend: None, depth: None }
    }
}

pub(super) fn write(framebuffer: &Framebuffer, state: &PixelState, writer: &mut Writer) {
    reg::FIXED_RASTER_SETTINGS.iter().for_each(|setting| writer.set(setting.register, setting.value));
    writer.set(reg::PA_SU_POINT_SIZE, reg::LOW_RADIUS.put(HALF_A_PIXEL) | reg::HIGH_RADIUS.put(HALF_A_PIXEL));
    writer.set(reg::PA_SU_POINT_MINMAX, reg::HIGH_RADIUS.put(u32::MAX));
    writer.set(reg::PA_SU_LINE_CNTL, reg::LOW_RADIUS.put(HALF_A_PIXEL));
    writer.set(reg::SPI_INTERP_CONTROL_0, reg::PNT_SPRITE_ENA.put(1) | reg::PNT_SPRITE_OVRD.put(SPRITE_COORDINATES));
    write_viewport(framebuffer.size, writer);
    write_multisampling(&state.multisampling, writer);
    write_pixel_state(state, writer);
    write_attachments(framebuffer, writer);
}

/// The viewport covers the attachments, with depths from 0 to 1.
fn write_viewport([width, height]: [u32; 2], writer: &mut Writer) {
    let [x, y] = [width, height].map(|extent| extent as f32 / 2.0);
    writer.set_from(reg::PA_CL_VPORT_XSCALE, [x, x, y, y, 1.0, 0.0].map(f32::to_bits));
    writer.set_from(reg::PA_SC_VPORT_ZMIN_0, [0.0, 1.0].map(f32::to_bits));
    writer.set_from(reg::PA_SC_SCREEN_SCISSOR_TL, [0, reg::SCISSOR_X.put(width) | reg::SCISSOR_Y.put(height)]);
}

fn write_multisampling(multisampling: &Multisampling, writer: &mut Writer) {
    let &Multisampling { log2_samples, log2_invocations, offsets, centroid_order } = multisampling;
    let (register, iterations) = MovedFields::of(writer.target).ps_iter_samples;
    writer.set(reg::PA_SC_AA_CONFIG, reg::MSAA_NUM_SAMPLES.put(log2_samples));
    writer.set(register, iterations.put(log2_invocations));
    writer.set(reg::PA_SC_MODE_CNTL_0, reg::MSAA_ENABLE.put((log2_samples != 0).into()));
    writer.set(reg::SPI_BARYC_CNTL, reg::POS_FLOAT_LOCATION.put(if log2_invocations == 0 { 0 } else { AT_SAMPLE }));
    let nibbles = |word: &[u8]| word.iter().rfold(0, |all, &nibble| all << 4 | u32::from(nibble & 0xF));
    let offsets = offsets.map(|offset| offset.map(i8::cast_unsigned));
    // Each pixel of a quad has the same places.
    writer.set_from(reg::PA_SC_AA_SAMPLE_LOCS, offsets.as_flattened().repeat(4).chunks(8).map(nibbles));
    writer.set_from(reg::PA_SC_CENTROID_PRIORITY_0, centroid_order.chunks(8).map(nibbles));
}

fn write_pixel_state(state: &PixelState, writer: &mut Writer) {
    let (register, count) = MovedFields::of(writer.target).num_interp;
    writer.set(register, count.put(state.spi_ps_input_cntl.len() as u32));
    writer.set_from(reg::SPI_PS_INPUT_CNTL_0, state.spi_ps_input_cntl.iter().copied());
    writer.set(reg::SPI_PS_INPUT_ADDR, state.spi_ps_input_addr.bits());
    writer.set(reg::SPI_PS_INPUT_ENA, state.spi_ps_input_ena.bits());
    writer.set(reg::SPI_SHADER_COL_FORMAT, state.spi_shader_col_format);
    writer.set(reg::CB_SHADER_MASK, state.cb_shader_mask);
    writer.set(reg::SPI_SHADER_Z_FORMAT, state.spi_shader_z_format as u32);
    writer.set(reg::DB_SHADER_CONTROL, state.db_shader_control.bits());
}

fn write_attachments(framebuffer: &Framebuffer, writer: &mut Writer) {
    let (target, fields, last_layer) =
        (writer.target, MovedFields::of(writer.target), framebuffer.layers.saturating_sub(1));
    writer.set(reg::CB_COLOR_CONTROL, reg::CB_MODE.put(reg::CB_NORMAL) | reg::ROP3.put(reg::ROP3_COPY));
    for (buffer, image) in (0..).zip(&framebuffer.colors) {
        let Some(image @ ImageDescriptor { address, format, .. }) = *image else { continue };
        let own = ColorRegisters::of(buffer, target);
        let number = if format.number == NumberFormat::Srgb { reg::NUMBER_SRGB } else { format.number as u32 };
        writer.registers.extend([
            (own.info, fields.color_format.put(format.data as u32) | reg::NUMBER_TYPE.put(number)),
            (own.view, fields.color_slice_max.put(last_layer)),
            (own.attrib, fields.num_fragments.put(image.samples().ilog2())),
            (own.blend, framebuffer.blend.map_or(0, |blend| blend.encode(target))),
        ]);
        writer.registers.set_base(own.base, address);
        writer.set(reg::CB_TARGET_MASK, 0xF << (4 * buffer));
    }
    if let Some(DepthTarget { image, compare, write }) = framebuffer.depth {
        let control = reg::Z_ENABLE.put(1) | reg::Z_WRITE_ENABLE.put(write.into()) | reg::ZFUNC.put(compare as u32);
        writer.set(reg::DB_DEPTH_CONTROL, control);
        writer
            .set(reg::DB_Z_INFO, reg::Z_FORMAT.put(reg::Z_32_FLOAT) | reg::Z_NUM_SAMPLES.put(image.samples().ilog2()));
        writer.set(reg::DB_DEPTH_VIEW, fields.depth_slice_max.put(last_layer));
        BaseRegisters::of_depth(target).into_iter().for_each(|base| writer.registers.set_base(base, image.address));
    }
}
