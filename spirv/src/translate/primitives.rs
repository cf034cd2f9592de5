//! The execution modes of the tessellation and geometry stages.

use crate::error::{Result, invalid, require};
use crate::words::RawInst;
use gcnc_ir::{Geometry, InputPrimitive, Module, OutputPrimitive, Spacing, Stage, TessDomain, Winding};
use spirv::ExecutionMode;

/// What has been declared so far.
#[derive(Default)]
pub(super) struct PrimitiveModes {
    domain: Option<TessDomain>,
    spacing: Option<Spacing>,
    winding: Option<Winding>,
    point_mode: Option<()>,
    input: Option<InputPrimitive>,
    output: Option<OutputPrimitive>,
    vertices: Option<u32>,
    invocations: Option<u32>,
}

fn declare<T: Copy + PartialEq>(place: &mut Option<T>, value: T) -> bool {
    *place.get_or_insert(value) == value
}

impl PrimitiveModes {
    /// Notes a mode, and says whether it is one of these.
    pub fn add(&mut self, stage: Stage, mode: ExecutionMode, inst: RawInst) -> Result<bool> {
        use ExecutionMode::*;
        let agrees = match mode {
            Triangles if stage == Stage::Geometry => declare(&mut self.input, InputPrimitive::Triangles),
            Triangles => declare(&mut self.domain, TessDomain::Triangles),
            Quads => declare(&mut self.domain, TessDomain::Quads),
            Isolines => declare(&mut self.domain, TessDomain::Isolines),
            SpacingEqual => declare(&mut self.spacing, Spacing::Equal),
            SpacingFractionalEven => declare(&mut self.spacing, Spacing::FractionalEven),
            SpacingFractionalOdd => declare(&mut self.spacing, Spacing::FractionalOdd),
            VertexOrderCw => declare(&mut self.winding, Winding::Clockwise),
            VertexOrderCcw => declare(&mut self.winding, Winding::CounterClockwise),
            PointMode => declare(&mut self.point_mode, ()),
            InputPoints => declare(&mut self.input, InputPrimitive::Points),
            InputLines => declare(&mut self.input, InputPrimitive::Lines),
            InputLinesAdjacency => declare(&mut self.input, InputPrimitive::LinesAdjacency),
            InputTrianglesAdjacency => declare(&mut self.input, InputPrimitive::TrianglesAdjacency),
            OutputPoints => declare(&mut self.output, OutputPrimitive::Points),
            OutputLineStrip => declare(&mut self.output, OutputPrimitive::LineStrip),
            OutputTriangleStrip => declare(&mut self.output, OutputPrimitive::TriangleStrip),
            OutputVertices => declare(&mut self.vertices, inst.word(2)?),
            Invocations => declare(&mut self.invocations, inst.word(2)?),
            _ => return Ok(false),
        };
        require!(agrees, "the execution mode {mode:?} contradicts an earlier one");
        Ok(true)
    }

    /// Hands the module those of its stage. A number too large for its field stays past that field's limit.
    pub fn apply(self, module: &mut Module) -> Result<()> {
        let byte = |count: u32| u8::try_from(count).unwrap_or(u8::MAX);
        match module.stage {
            Stage::TessControl | Stage::TessEvaluation => {
                let Self { domain, spacing, winding, .. } = self;
                let (point_mode, output_vertices) = (self.point_mode.is_some(), self.vertices.map(byte));
                module.tessellation = gcnc_ir::Tessellation { domain, spacing, winding, point_mode, output_vertices };
            }
            Stage::Geometry => {
                let (Some(input), Some(output), Some(vertices)) = (self.input, self.output, self.vertices) else {
                    invalid!("a geometry shader needs an input primitive, an output primitive and OutputVertices")
                };
                let max_vertices = u16::try_from(vertices).unwrap_or(u16::MAX);
                module.geometry =
                    Geometry { input, output, max_vertices, invocations: self.invocations.map_or(1, byte) };
            }
            _ => {}
        }
        Ok(())
    }
}
