//! Takes primitives of exported vertices: sets up their attributes, clips them, and hands their quads to pixel waves.

use super::clip::{self, ClipVertex};
use super::pipeline::{EXTRA_POSITIONS, RasterState};
use super::pixel::{PixelStage, Primitive};
use super::raster::Shape;
use crate::descriptor::field;
use crate::device::Device;
use crate::fault::DeviceError;
use crate::format::Texel;
use crate::registers::draw as reg;
use crate::state::{PixelState, VertexState};
use crate::wave::{Attribute, Wave};
use gcnc_machine::info::PaClVsOutCntl;
use gcnc_machine::isa::ExportTarget;
use half::f16;
use smallvec::SmallVec;
use std::rc::Rc;

const ONE: u32 = 1f32.to_bits();
const LAYER_BITS: u32 = 11;

/// What was exported for one vertex.
#[derive(Clone, Default)]
pub(super) struct Vertex {
    clip: ClipVertex,
    point_size: Option<f32>,
    layer: u32,
    pub parameters: Vec<Texel>,
}

impl Vertex {
    pub fn exported(wave: &Wave, lane: usize, state: VertexState) -> Self {
        let exported = |target| wave.exports.texel(target, lane).unwrap_or_default();
        let (uses, mut next_position) = (|flag| state.pa_cl_vs_out_cntl.contains(flag), 0);
        let [misc, near, far] = EXTRA_POSITIONS.map(|flag| {
            next_position += u8::from(uses(flag));
            if uses(flag) { exported(ExportTarget::position(next_position)) } else { [0; 4] }
        });
        Self {
            clip: ClipVertex {
                position: exported(ExportTarget::position(0)).map(f32::from_bits),
                distances: std::array::from_fn(|plane| f32::from_bits([near, far][plane / 4][plane % 4])),
            },
            point_size: uses(PaClVsOutCntl::USE_VTX_POINT_SIZE).then_some(f32::from_bits(misc[0])),
            layer: if uses(PaClVsOutCntl::USE_VTX_RENDER_TARGET_INDX) { field(misc[2], 0, LAYER_BITS) } else { 0 },
            parameters: (0..state.parameter_exports).map(|number| exported(ExportTarget::parameter(number))).collect(),
        }
    }
}

/// The rasteriser and the pixel stage, unless the draw discards its primitives.
pub(super) struct Rasterizer<'a>(Option<(&'a RasterState, PixelStage<'a>)>);

impl<'a> Rasterizer<'a> {
    pub fn new(state: Option<&'a RasterState>) -> Self {
        Self(state.map(|state| (state, PixelStage::new(state))))
    }

    pub fn is_off(&self) -> bool {
        self.0.is_none()
    }

    /// A bit for each parameter that pixels read: of vertices, and of primitives.
    pub fn parameters_read(&self) -> [u64; 2] {
        let mut masks = [0; 2];
        for &control in self.0.iter().flat_map(|(state, _)| &state.pixel_state.spi_ps_input_cntl) {
            masks[reg::PRIM_ATTR.get(control) as usize] |= parameter_of(control).map_or(0, |number| 1 << number);
        }
        masks
    }

    /// Draws a point, a line or a triangle, whose first vertex provokes. It may have `parameters` of its own.
    pub fn draw(
        &mut self,
        device: &mut Device<'_>,
        vertices: &[&Vertex],
        parameters: &[Texel],
    ) -> Result<(), DeviceError> {
        let Some((state, pixels)) = &mut self.0 else { return Ok(()) };
        let [clipping, culling, ..] = state.pa_cl_vs_out_cntl.bits().to_le_bytes();
        let clip_vertices: SmallVec<[_; 3]> = vertices.iter().map(|vertex| &vertex.clip).collect();
        let corners = clip::clip(&clip_vertices, clipping, culling);
        let w = [0, 1, 2].map(|at| vertices.get(at).map_or(0.0, |vertex| vertex.clip.position[3]));
        let (viewport, sizes) = (&state.viewport, &state.sizes);
        let shapes: SmallVec<[Shape; 1]> = match (vertices, &corners[..]) {
            ([vertex], &[corner]) => [Shape::point(corner, sizes.of_point(vertex.point_size), viewport)].into(),
            ([_, _], &[from, to]) => [Shape::line([from, to], w, sizes.line_radius, viewport)].into(),
            ([_, _, _], [first, rest @ ..]) => {
                rest.windows(2).map(|pair| Shape::triangle([*first, pair[0], pair[1]], w, viewport)).collect()
            }
            _ => return Ok(()),
        };
        let controls = state.pixel_state.spi_ps_input_cntl.iter();
        let attributes = controls.map(|&control| attribute(control, state.sprite_control, vertices, parameters));
        let primitive = Rc::new(Primitive { attributes: attributes.collect(), layer: vertices[0].layer });
        for shape in shapes {
            device.quads += shape.quads_tested() << state.pixel_state.multisampling.log2_samples;
            device.check_work()?;
            let (multisampling, plane) = (&state.pixel_state.multisampling, Rc::new(shape.plane.clone()));
            shape
                .for_each_quad(multisampling, state.sample_mask, |quad| pixels.add(device, quad, &plane, &primitive))?;
        }
        Ok(())
    }

    /// Runs the quads that have gathered.
    pub fn flush(&mut self, device: &mut Device<'_>) -> Result<(), DeviceError> {
        self.0.as_mut().map_or(Ok(()), |(_, pixels)| pixels.flush(device))
    }
}

/// The parameter that SPI_PS_INPUT_CNTL_n reads, unless it asks for the default value.
fn parameter_of(control: u32) -> Option<usize> {
    let is_default = control & (PixelState::NO_PARAMETER | PixelState::FLAT_SHADE) == PixelState::NO_PARAMETER;
    (!is_default).then_some(reg::INPUT_OFFSET.get(control) as usize)
}

/// Sets up an attribute by its SPI_PS_INPUT_CNTL_n.
fn attribute(control: u32, sprite_control: u32, vertices: &[&Vertex], of_primitive: &[Texel]) -> Attribute {
    if vertices.len() == 1 && reg::PT_SPRITE_TEX.get(control) != 0 && reg::PNT_SPRITE_ENA.get(sprite_control) != 0 {
        return sprite_coordinates(sprite_control);
    }
    let default = [[0; 4], [0, 0, 0, ONE], [ONE, ONE, ONE, 0], [ONE; 4]][reg::DEFAULT_VAL.get(control) as usize];
    let read = |parameters: &[Texel]| *parameter_of(control).and_then(|at| parameters.get(at)).unwrap_or(&default);
    if reg::PRIM_ATTR.get(control) != 0 {
        return read(of_primitive).map(|value| [0, 0, value]);
    }
    let [p0, p1, p2] = [0, 1, 2].map(|at| read(&vertices.get(at).unwrap_or(&vertices[0]).parameters));
    let is_flat = control & PixelState::FLAT_SHADE != 0;
    // With FLAT_SHADE, the bit that asks for the default value passes each vertex's value through instead.
    if is_flat && control & PixelState::NO_PARAMETER != 0 {
        return [0, 1, 2, 3].map(|at| [p1[at], p2[at], p0[at]]);
    }
    let slope = |corner: usize, to: u32, from: u32| {
        if is_flat || corner >= vertices.len() {
            0
        } else if reg::FP16_INTERP_MODE.get(control) == 0 {
            (f32::from_bits(to) - f32::from_bits(from)).to_bits()
        } else {
            // Each channel holds two halves.
            let half = |low: u32| f16::from_bits((to >> low) as u16) - f16::from_bits((from >> low) as u16);
            u32::from(half(0).to_bits()) | u32::from(half(16).to_bits()) << 16
        }
    };
    [0, 1, 2, 3].map(|at| [slope(1, p1[at], p0[at]), slope(2, p2[at], p0[at]), p0[at]])
}

/// The attribute that says where in a point a pixel lies. There I runs to the right and J downwards, from 0 to 1.
fn sprite_coordinates(sprite_control: u32) -> Attribute {
    let is_top_1 = reg::PNT_SPRITE_TOP_1.get(sprite_control) != 0;
    [0, 3, 6, 9].map(|low| match field(reg::PNT_SPRITE_OVRD.get(sprite_control), low, 3) {
        1 => [0, 0, ONE],
        2 => [ONE, 0, 0],
        3 if is_top_1 => [0, (-1f32).to_bits(), ONE],
        3 => [0, ONE, 0],
        _ => [0; 3],
    })
}
