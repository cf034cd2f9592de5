//! Draws: vertex waves, primitive assembly, clipping and rasterisation. Pixel waves are in `pixel`.

mod clip;
mod pipeline;
mod pixel;
mod raster;

use crate::descriptor::field;
use crate::device::Device;
use crate::execute::DecodedShader;
use crate::fault::{DeviceError, LaunchError, WaveId};
use crate::format::Texel;
use crate::limits::MAX_WAVES;
use crate::registers::{Registers, VGPR_COMP_CNT};
use crate::state::{Topology, VertexState};
use crate::wave::{Interface, Wave, first_lanes};
use clip::ClipVertex;
use gcnc_machine::info::{PaClVsOutCntl, Stage};
use gcnc_machine::isa::ExportTarget;
use pipeline::{EXTRA_POSITIONS, Pipeline};
use pixel::PixelStage;
use raster::Triangle;

/// What the vertex shader exported for one vertex.
#[derive(Clone, Default)]
struct Vertex {
    clip: ClipVertex,
    layer: u32,
    parameters: Vec<Texel>,
}

impl Device<'_> {
    /// Runs a draw. As on the hardware, a wave may hold several instances, or quads of several triangles.
    pub(crate) fn draw(&mut self, registers: &Registers, vertices: u32, instances: u32) -> Result<(), DeviceError> {
        let draw = &Pipeline::decode(registers, &self.memory, self.target)?;
        let per_instance = u64::from(vertices);
        let total = per_instance * u64::from(instances);
        let wave_lanes = draw.vertex.lanes();
        if total > MAX_WAVES * wave_lanes as u64 {
            return Err(LaunchError::TooManyWaves.into());
        }

        let (code, mut wave) = (DecodedShader::new(&draw.vertex), Wave::new(&draw.vertex));
        let mut pixels = PixelStage::new(draw);
        let mut recent: [Vertex; 3] = Default::default();
        for (number, first) in (0..).zip((0..total).step_by(wave_lanes)) {
            let count = (total - first).min(wave_lanes as u64) as usize;
            let vertex_id = |lane: usize| ((first + lane as u64) % per_instance) as u32;
            let instance_id = |lane: usize| ((first + lane as u64) / per_instance) as u32;
            let primitive_id = |lane: usize| match draw.topology {
                Topology::TriangleList => vertex_id(lane) / 3,
                Topology::TriangleStrip => vertex_id(lane),
            };
            let live = first_lanes(count);
            wave.start(WaveId { stage: Stage::Vertex, number, group: None }, &draw.vertex, &[], live)?;
            let primitive_ids = if draw.vertex_state.has_primitive_id { live } else { 0 };
            let ids: [(u64, &dyn Fn(usize) -> u32); 4] =
                [(live, &vertex_id), (live, &instance_id), (primitive_ids, &primitive_id), (live, &instance_id)];
            let filled = VGPR_COMP_CNT.get(draw.vertex.resources.rsrc1) as usize + 1;
            for (vgpr, (lanes, id)) in ids.into_iter().enumerate().take(filled) {
                wave.fill_vgpr(vgpr, lanes, id)?;
            }
            self.run_alone(&code, &mut wave, &Interface::Vertex(draw.vertex_state))?;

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
        draw: &Pipeline,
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
                &draw.viewport,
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
