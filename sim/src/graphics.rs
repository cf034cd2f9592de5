//! Draws. Primitives stream through the stages that the registers enable:
//!
//! | file | takes | gives |
//! |---|---|---|
//! | `assembly` | indices | primitives |
//! | `hull`, `tessellator` | patches | primitives in each patch's domain |
//! | `batch` | primitives | batches that share their vertices and fit a group of waves |
//! | `vertex`, `geometry` or `ngg` | batches | primitives of exported vertices |
//! | `setup`, `clip`, `raster` | those | quads of pixels |
//! | `pixel`, `merger` | quads | depths and colours in the attachments |

mod assembly;
mod attachments;
mod batch;
mod clip;
mod geometry;
mod hull;
mod launcher;
mod merger;
mod ngg;
mod pipeline;
mod pixel;
mod raster;
mod setup;
mod tessellator;
mod vertex;

pub(crate) use assembly::primitive_type;

use crate::device::Device;
use crate::fault::{DeviceError, LaunchError};
use crate::launch::IndexBuffer;
use crate::limits::MAX_WAVES;
use crate::registers::Registers;
use crate::registers::draw::DrawRegisters;
use crate::wave::LANES;
use batch::{Batch, Batcher, Input};
use geometry::GeometryStage;
use hull::HullStage;
use ngg::PrimitiveStage;
use pipeline::{LastStages, Pipeline};
use setup::Rasterizer;
use vertex::VertexStage;

impl Device<'_> {
    /// Runs a draw. As on the hardware, a wave may hold several instances, or quads of several primitives.
    pub(crate) fn draw(
        &mut self,
        registers: &Registers,
        count: u32,
        instances: u32,
        index_buffer: Option<IndexBuffer>,
    ) -> Result<(), DeviceError> {
        let registers = DrawRegisters { all: registers, target: self.target };
        let pipeline = &Pipeline::decode(registers, &self.memory)?;
        if u64::from(count) * u64::from(instances) > MAX_WAVES * LANES as u64 {
            return Err(LaunchError::TooManyWaves.into());
        }
        let indices = assembly::Indices::fetch(count, index_buffer, registers, &self.memory)?;
        let (mut hull, mut shading) = (pipeline.hull.as_ref().map(HullStage::new), Shading::new(pipeline));
        let mut inputs = Vec::new();
        for instance in 0..if count == 0 { 0 } else { instances } {
            // Indices that make no primitive take time too.
            self.quads += u64::from(count);
            self.check_work()?;
            let primitives = indices.runs().flat_map(|run| pipeline.assembler.primitives(run));
            for (id, places) in (0..).zip(primitives) {
                inputs.clear();
                inputs.extend(places.iter().map(|&place| Input::Vertex { index: indices.at(place), instance }));
                match &mut hull {
                    Some(hull) => hull.add(self, id, &inputs, &mut shading)?,
                    None => shading.add(self, id, &inputs)?,
                }
            }
        }
        if let Some(hull) = &mut hull {
            hull.flush(self, &mut shading)?;
        }
        shading.flush(self)?;
        shading.rasterizer.flush(self)
    }
}

/// All that follows primitive assembly and the tessellator.
struct Shading<'a> {
    batcher: Batcher,
    stage: LastStage<'a>,
    rasterizer: Rasterizer<'a>,
}

/// What turns batches into primitives for the rasteriser.
enum LastStage<'a> {
    Vertex(VertexStage<'a>),
    Geometry(Box<GeometryStage<'a>>),
    Primitive(PrimitiveStage<'a>),
}

impl<'a> Shading<'a> {
    fn new(pipeline: &'a Pipeline) -> Self {
        let (limits, stage) = match &pipeline.last_stages {
            LastStages::Vertex(state) => (state.limits(0), LastStage::Vertex(VertexStage::new(state))),
            LastStages::Geometry(state) => (state.limits, LastStage::Geometry(Box::new(GeometryStage::new(state)))),
            LastStages::Primitive(state) => (state.limits, LastStage::Primitive(PrimitiveStage::new(state))),
        };
        Self { batcher: Batcher::new(limits), stage, rasterizer: Rasterizer::new(pipeline.raster.as_ref()) }
    }

    /// Takes a primitive with this id.
    fn add(&mut self, device: &mut Device<'_>, id: u32, vertices: &[Input]) -> Result<(), DeviceError> {
        self.batcher.add(id, vertices, |batch| self.stage.run(device, batch, &mut self.rasterizer))
    }

    /// Runs the primitives that have gathered.
    fn flush(&mut self, device: &mut Device<'_>) -> Result<(), DeviceError> {
        self.batcher.flush(|batch| self.stage.run(device, batch, &mut self.rasterizer))
    }
}

impl LastStage<'_> {
    fn run(
        &mut self,
        device: &mut Device<'_>,
        batch: &Batch,
        rasterizer: &mut Rasterizer<'_>,
    ) -> Result<(), DeviceError> {
        match self {
            Self::Vertex(stage) => stage.run(device, batch, 0, rasterizer),
            Self::Geometry(stage) => stage.run(device, batch, rasterizer),
            Self::Primitive(stage) => stage.run(device, batch, rasterizer),
        }
    }
}
