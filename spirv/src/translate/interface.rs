//! The stage's inputs and outputs. An input is fetched where it is loaded; outputs are variables until the end, or until
//! a vertex is emitted.

use super::attributes::{self, next_channel};
use super::context::Translator;
use super::io::{InterpolationSite, IoSource, OutputScalar};
use super::packing::varying_words;
use super::pointer::{PointerBase, VertexIo};
use super::{builtins, declared, feedback, geometry, shared, vertices};
use crate::decorations::Decorated;
use crate::error::{Result, check_limit, unsupported};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::words::RawInst;
use gcnc_ir::expand::{BarycentricPlane, VertexOrder};
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Channel, IoSlot, Modes, Op, Stage, Type};
use spirv::{BuiltIn, StorageClass};

/// How many colour outputs there are.
const COLOR_LOCATIONS: usize = 8;

/// Looks at the entry point's inputs and outputs, since merely listing some changes how the shader is run.
pub(super) fn declare(t: &mut Translator, variables: impl Iterator<Item = Id>) -> Result<()> {
    for variable in variables {
        let (Meaning::Deferred(offset), _) = t.ids.get(variable)? else { continue };
        let inst = RawInst::at(t.words, offset)?;
        match (inst.op, StorageClass::from_u32(inst.word(2)?)) {
            (spirv::Op::Variable, Some(StorageClass::Input | StorageClass::Output)) => {
                // One that is only listed is no reason to refuse the shader.
                let distances = (t.module.clip_distances, t.module.cull_distances);
                if let Err(cause) = t.meaning(variable) {
                    t.ids.refuse(variable, *cause, offset)?;
                    (t.module.clip_distances, t.module.cull_distances) = distances;
                }
            }
            // A variable pointer needs the layout, and may be used before any variable is.
            (spirv::Op::Variable, Some(StorageClass::Workgroup)) if points_to_block(t, inst) => {
                t.shared.is_explicit = Some(true);
            }
            _ => {}
        }
    }
    t.b.set_precise(t.interface.is_invariant);
    if t.module.stage == Stage::Fragment && t.directory.interpolates_at_offsets {
        t.interface.planes = Some([false, true].map(|linear| BarycentricPlane::new(t.b, linear)));
    }
    if t.module.stage == Stage::Fragment && t.directory.has_barycentrics {
        t.interface.vertex_order = Some(VertexOrder::new(t.b));
    }
    Ok(())
}

fn points_to_block(t: &Translator, variable: RawInst) -> bool {
    let pointer = t.result_type(variable).and_then(|ty| t.types.pointer(ty));
    pointer.is_ok_and(|(_, target)| shared::is_shared_block(t, target))
}

/// Adds the scalars of a variable, or of one vertex of it. Returns the first, and whether it is an array over vertices.
fn add_variable(
    t: &mut Translator,
    variable: RawInst,
    ty: Type,
    decorated: &Decorated,
    is_output: bool,
) -> Result<(usize, bool)> {
    let (stage, mut decorations) = (t.module.stage, decorated.common);
    let has_patches = stage == if is_output { Stage::TessControl } else { Stage::TessEvaluation };
    let has_vertices = match stage {
        _ if is_output => has_patches,
        Stage::Fragment => vertices::has_qualifier(t, ty, &decorations, Qualifiers::PER_VERTEX)?,
        _ => stage.has_vertex_inputs(),
    };
    let is_per_patch = has_patches && vertices::has_qualifier(t, ty, &decorations, Qualifiers::PATCH)?;
    decorations.qualifiers.set(Qualifiers::PATCH, is_per_patch);
    decorations.qualifiers.set(Qualifiers::SIGNED, t.ids.is_marked(variable.id(0)?, Marks::SIGNED));
    let is_arrayed = has_vertices && !is_per_patch && vertices::is_arrayed(&decorations);
    let ty = if is_arrayed { vertices::element(t, ty)? } else { ty };
    let first = t.interface.add_scalars(t.types, &mut t.budget, ty, decorations)?;
    if stage != if is_output { Stage::Fragment } else { Stage::Vertex } {
        declared::add(t, variable, first, is_output)?;
    }
    Ok((first, is_arrayed))
}

pub(super) fn input_variable(
    t: &mut Translator,
    variable: RawInst,
    ty: Type,
    decorated: &Decorated,
) -> Result<PointerBase> {
    let (first, is_arrayed) = add_variable(t, variable, ty, decorated, false)?;
    if is_arrayed {
        return Ok(PointerBase::Vertices(VertexIo { first: first as u32, vertex: None, is_output: false }));
    }
    for index in first..t.interface.scalars.len() {
        let io = t.interface.scalars[index];
        let names_sample = matches!(
            io.source,
            IoSource::Builtin(
                BuiltIn::SampleId
                    | BuiltIn::SamplePosition
                    | BuiltIn::BaryCoordSmoothSampleAMD
                    | BuiltIn::BaryCoordNoPerspSampleAMD,
                _
            )
        );
        if t.module.stage == Stage::Fragment && (names_sample || io.qualifiers.contains(Qualifiers::SAMPLE)) {
            t.module.modes |= Modes::PER_SAMPLE;
        }
        builtins::count_distance(t, io.source)?;
    }
    Ok(PointerBase::Inputs(first as u32))
}

pub(super) fn output_variable(
    t: &mut Translator,
    variable: RawInst,
    ty: Type,
    decorated: &Decorated,
) -> Result<PointerBase> {
    let (start, is_arrayed) = add_variable(t, variable, ty, decorated, true)?;
    let is_invariant = t.interface.scalars[start..].iter().any(|io| io.qualifiers.contains(Qualifiers::INVARIANT));
    t.interface.is_invariant |= is_invariant && t.module.stage != Stage::Fragment;
    if t.module.stage == Stage::TessControl {
        let vertex = (!is_arrayed).then(|| t.b.i32(0));
        return Ok(PointerBase::Vertices(VertexIo { first: start as u32, vertex, is_output: true }));
    }
    let first_output = t.interface.outputs.len();
    let first = t.b.declare_global((t.interface.scalars.len() - start) as u32);
    for (mut io, index) in t.interface.scalars.drain(start..).zip(0..) {
        if let (Stage::Fragment, IoSource::Channel(Channel { slot, .. })) = (t.module.stage, &mut io.source) {
            match (*slot, decorated.index) {
                (IoSlot::Location(location), 0) => {
                    check_limit(usize::from(location) + 1, COLOR_LOCATIONS, "colour outputs")?
                }
                (IoSlot::Location(0), 1) => *slot = IoSlot::SecondColor,
                _ => unsupported!("dual-source blending beyond location 0"),
            }
        }
        t.interface.outputs.push(OutputScalar { variable: first.offset(index), io, stream: 0, capture: None });
    }
    if t.interface.has_feedback || t.module.stage == Stage::Geometry {
        feedback::route(t, ty, &decorated.common, first_output)?;
    }
    Ok(PointerBase::Variables(first))
}

pub(super) fn read_inputs(t: &mut Translator, first: u32, ty: Type, site: Option<InterpolationSite>) -> Result<Span> {
    let mark = t.store.mark();
    t.interface.barycentrics = None;
    for index in first..first + t.types.shape(ty).scalars() {
        let io = t.interface.scalars[index as usize];
        let value = match io.source {
            IoSource::Channel(channel) => attributes::attribute(t, io, channel, site)?,
            IoSource::Builtin(builtin, position) => builtins::input(t, io, builtin, position, site)?,
        };
        t.store.scalars.push(value);
    }
    t.since(mark)
}

/// Completes the outputs, at the end of the shader.
pub(super) fn finish_outputs(t: &mut Translator) -> Result<()> {
    if t.module.stage == Stage::Geometry {
        geometry::finish(t)?;
    } else {
        builtins::count_written_distances(t)?;
        for index in 0..t.interface.outputs.len() {
            write_output(t, t.interface.outputs[index])?;
        }
    }
    if t.interface.has_feedback { feedback::finish(t) } else { Ok(()) }
}

/// Sets an output, if it was written.
pub(super) fn write_output(t: &mut Translator, OutputScalar { variable, io, .. }: OutputScalar) -> Result<()> {
    let value = t.b.read(variable, io.ty);
    let channel = match io.source {
        _ if t.b.function().is_undefined(value) => None,
        IoSource::Channel(channel) => Some(channel),
        IoSource::Builtin(builtin, position) => builtins::output(t, builtin, position)?,
    };
    let Some(channel) = channel else { return Ok(()) };
    t.require_stage(Op::Output(channel))?;
    for (word, channel) in varying_words(t.b, value, io.qualifiers.contains(Qualifiers::SIGNED))
        .into_iter()
        .zip([channel, next_channel(channel)])
    {
        t.b.instruction(Op::Output(channel), Type::VOID, &[word]);
    }
    Ok(())
}
