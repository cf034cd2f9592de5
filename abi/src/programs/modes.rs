//! Gathers the modes of tessellation from the two shaders and the pipeline. A shader alone has some assumed.

use super::Shaders;
use crate::error::Error;
use crate::pipeline::Pipeline;
use gcnc_ir::limits::MAX_PATCH_VERTICES;
use gcnc_ir::{Axis, Builtin, IoSlot, Module, Op, Spacing, TessDomain, Winding};
use gcnc_machine::object::stages::{Domain, Partitioning, PrimitiveClass, Tessellator};
use std::fmt::Debug;

/// The tessellator's set-up, for groups of one patch.
pub fn settle_modes(shaders: Shaders, pipeline: &Pipeline, assumed: &mut Vec<String>) -> Result<Tessellator, Error> {
    let [control, evaluation] =
        [shaders.control, shaders.evaluation].map(|it| it.map(|it| it.tessellation).unwrap_or_default());
    let alone = shaders.control.xor(shaders.evaluation);
    let mut modes = Modes { alone, assumed };

    let domain = modes.required("domain", [control.domain, evaluation.domain], likely_domain)?;
    let corners = if domain == TessDomain::Triangles { 3 } else { 4 };
    let declared = [control.output_vertices, evaluation.output_vertices];
    let output_points = modes.required("number of output vertices", declared, |it| vertices_read(it).max(corners))?;
    let input_points = match (pipeline.patch_control_points, alone) {
        (Some(points @ 1..=MAX_PATCH_VERTICES), _) => points,
        (Some(points), _) => {
            return Err(Error::Options(format!("a patch has 1 to {MAX_PATCH_VERTICES} control points, not {points}")));
        }
        (None, Some(shader)) if shaders.control.is_some() => {
            modes.assume("number of input control points", vertices_read(shader).max(output_points))
        }
        (None, Some(_)) => output_points,
        (None, None) => return Err(Error::Options("tessellation needs the number of a patch's control points".into())),
    };
    // Vulkan demands both, but GLSL's defaults are what a shader without them means.
    let spacing = agreed("spacing", [control.spacing, evaluation.spacing])?.unwrap_or(Spacing::Equal);
    let winding = agreed("vertex order", [control.winding, evaluation.winding])?;
    Ok(Tessellator {
        patches: 1,
        input_points: input_points.into(),
        output_points: output_points.into(),
        domain: match domain {
            TessDomain::Isolines => Domain::Isolines,
            TessDomain::Triangles => Domain::Triangles,
            TessDomain::Quads => Domain::Quads,
        },
        partitioning: match spacing {
            Spacing::Equal => Partitioning::Integer,
            Spacing::FractionalEven => Partitioning::FractionalEven,
            Spacing::FractionalOdd => Partitioning::FractionalOdd,
        },
        primitives: match domain {
            _ if control.point_mode || evaluation.point_mode => PrimitiveClass::Points,
            TessDomain::Isolines => PrimitiveClass::Lines,
            _ => PrimitiveClass::Triangles,
        },
        is_clockwise: winding == Some(Winding::Clockwise),
    })
}

struct Modes<'a> {
    alone: Option<&'a Module>,
    assumed: &'a mut Vec<String>,
}

impl Modes<'_> {
    fn assume<T: Debug>(&mut self, what: &str, value: T) -> T {
        self.assumed.push(format!("the {what} is {value:?}").to_lowercase());
        value
    }

    fn required<T: Copy + Debug + PartialEq>(
        &mut self,
        what: &str,
        declared: [Option<T>; 2],
        guess: impl FnOnce(&Module) -> T,
    ) -> Result<T, Error> {
        match (agreed(what, declared)?, self.alone) {
            (Some(value), _) => Ok(value),
            (None, Some(shader)) => Ok(self.assume(what, guess(shader))),
            (None, None) => Err(Error::Mismatch(format!("neither tessellation shader declares the {what}"))),
        }
    }
}

fn agreed<T: Copy + Debug + PartialEq>(what: &str, declared: [Option<T>; 2]) -> Result<Option<T>, Error> {
    match declared {
        [Some(first), Some(second)] if first != second => Err(Error::Mismatch(format!(
            "the {what} is {first:?} in the tessellation control shader, but {second:?} in the evaluation shader"
        ))),
        [first, second] => Ok(first.or(second)),
    }
}

/// The least domain that has the levels which a shader writes, or the coordinates which it reads.
fn likely_domain(shader: &Module) -> TessDomain {
    let needs = |op| match op {
        Op::StoreOutput(level) => match (level.slot, level.component) {
            (IoSlot::OuterLevels, 3) | (IoSlot::InnerLevels, 1) => Some(TessDomain::Quads),
            (IoSlot::OuterLevels, 2) | (IoSlot::InnerLevels, 0) => Some(TessDomain::Triangles),
            (IoSlot::OuterLevels, _) => Some(TessDomain::Isolines),
            _ => None,
        },
        Op::Builtin(Builtin::TessCoord(Axis::Z)) => Some(TessDomain::Triangles),
        _ => None,
    };
    let is_needed = |&domain: &TessDomain| shader.entry().all_ops().any(|op| needs(op) == Some(domain));
    [TessDomain::Quads, TessDomain::Triangles, TessDomain::Isolines]
        .into_iter()
        .find(is_needed)
        .unwrap_or(TessDomain::Quads)
}

/// How many input vertices a shader reaches with constant indices.
fn vertices_read(shader: &Module) -> u8 {
    let function = shader.entry();
    let reads = function.instructions().filter(|&value| matches!(function.op(value), Op::VertexInput(_)));
    let last = reads.filter_map(|value| function.constant(function.operand(value, 0))).max();
    last.map_or(0, |last| (last + 1).min(MAX_PATCH_VERTICES.into()) as u8)
}
