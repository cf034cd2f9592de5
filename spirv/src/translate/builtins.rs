//! Built-in inputs and outputs.

use super::context::Translator;
use super::io::{InterpolationSite, IoScalar, IoSource};
use super::{attributes, subgroup};
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::limits::MAX_DISTANCES;
use gcnc_ir::expand::{inputs, votes};
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Alu, Axis, Builtin, Channel, Interpolation, IoSlot, Op, SamplePoint, Stage, Type, Value};
use spirv::BuiltIn;

pub(super) fn is_helper(t: &mut Translator) -> Result<Value> {
    t.require_stage(Op::IsHelper)?;
    Ok(t.b.instruction(Op::IsHelper, Type::BOOL, &[]))
}

/// A built-in that the stage must have.
pub(super) fn provided(t: &mut Translator, builtin: Builtin) -> Result<Value> {
    t.require_stage(Op::Builtin(builtin))?;
    Ok(t.b.builtin(builtin))
}

pub(super) fn input(
    t: &mut Translator,
    io: IoScalar,
    builtin: BuiltIn,
    position: u8,
    at: Option<InterpolationSite>,
) -> Result<Value> {
    use BuiltIn::*;
    let axis = Axis::ALL[usize::from(position.min(2))];
    let value = match builtin {
        VertexIndex => provided(t, Builtin::VertexIndex)?,
        InstanceIndex => provided(t, Builtin::InstanceIndex)?,
        BaseVertex => provided(t, Builtin::BaseVertex)?,
        BaseInstance => provided(t, Builtin::BaseInstance)?,
        DrawIndex => provided(t, Builtin::DrawIndex)?,
        ViewIndex => provided(t, Builtin::ViewIndex)?,

        InvocationId => provided(t, Builtin::InvocationId)?,
        PatchVertices => provided(t, Builtin::PatchVertices)?,
        PrimitiveId if t.module.stage != Stage::Fragment => provided(t, Builtin::PrimitiveId)?,
        TessCoord => provided(t, Builtin::TessCoord(axis))?,
        TessLevelOuter | TessLevelInner => attributes::attribute(t, io, passed_on(builtin, position)?, at)?,

        FragCoord if position < 3 => provided(t, Builtin::FragCoord(axis))?,
        FragCoord => {
            let w = provided(t, Builtin::FragW)?;
            t.b.alu(Alu::FRcp, &[w])
        }
        FrontFacing => provided(t, Builtin::FrontFacing)?,
        HelperInvocation => is_helper(t)?,
        Layer => provided(t, Builtin::Layer)?,
        SampleId => provided(t, Builtin::SampleId)?,
        SamplePosition => {
            let sample = provided(t, Builtin::SampleId)?;
            t.b.instruction(Op::SamplePosition(axis), Type::F32, &[sample])
        }
        SampleMask if position > 0 => t.b.i32(0),
        SampleMask => provided(t, Builtin::SampleMask)?,
        BaryCoordSmoothAMD => barycentric(t, false, SamplePoint::Center, position)?,
        BaryCoordSmoothCentroidAMD => barycentric(t, false, SamplePoint::Centroid, position)?,
        BaryCoordSmoothSampleAMD => barycentric(t, false, SamplePoint::Sample, position)?,
        BaryCoordNoPerspAMD => barycentric(t, true, SamplePoint::Center, position)?,
        BaryCoordNoPerspCentroidAMD => barycentric(t, true, SamplePoint::Centroid, position)?,
        BaryCoordNoPerspSampleAMD => barycentric(t, true, SamplePoint::Sample, position)?,
        BaryCoordKHR | BaryCoordNoPerspKHR => {
            let Some(order) = t.interface.vertex_order else {
                invalid!("the built-in {builtin:?} needs a fragment shader with the capability FragmentBarycentricKHR")
            };
            let mut qualifiers = io.qualifiers;
            qualifiers.set(Qualifiers::NO_PERSPECTIVE, builtin == BaryCoordNoPerspKHR);
            let given = t.interface.barycentrics_for(t.b, qualifiers, at);
            order.weights(t.b, given)[axis as usize]
        }
        BaryCoordPullModelAMD => provided(t, Builtin::PullModel(axis))?,
        PointCoord => attributes::attribute(t, io, IoSlot::PointCoord.channel(position), at)?,
        PrimitiveId => attributes::attribute(t, io, IoSlot::PrimitiveId.channel(0), at)?,
        ViewportIndex => attributes::attribute(t, io, IoSlot::Viewport.channel(0), at)?,
        ClipDistance | CullDistance => attributes::attribute(t, io, distance(t, builtin, position), at)?,

        WorkgroupId => provided(t, Builtin::GroupId(axis))?,
        NumWorkgroups => provided(t, Builtin::GroupCount(axis))?,
        LocalInvocationId | GlobalInvocationId | LocalInvocationIndex | NumSubgroups | SubgroupId => {
            place_in_group(t, builtin, axis)?
        }
        SubgroupSize => t.b.builtin(Builtin::SubgroupSize),
        SubgroupLocalInvocationId => t.b.builtin(Builtin::LaneId),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            let mask = lane_mask(t, builtin);
            subgroup::ballot_words(t, mask)[usize::from(position.min(3))]
        }
        // There is one device.
        DeviceIndex => t.b.i32(0),
        other => unsupported!("the built-in input {other:?}"),
    };
    t.check_builder()?;
    require!(t.b.ty(value) == io.ty, "the built-in {builtin:?} has the wrong type");
    Ok(value)
}

fn barycentric(t: &mut Translator, linear: bool, at: SamplePoint, position: u8) -> Result<Value> {
    let how = Interpolation { linear, at };
    provided(t, if position == 0 { Builtin::BarycentricI(how) } else { Builtin::BarycentricJ(how) })
}

fn place_in_group(t: &mut Translator, builtin: BuiltIn, axis: Axis) -> Result<Value> {
    t.require_stage(Op::Builtin(Builtin::SubgroupId))?;
    let size = t.module.workgroup_size;
    let group = inputs::WorkGroup { size, has_square_quads: t.interface.has_square_quads };
    Ok(match builtin {
        BuiltIn::LocalInvocationId => group.local_id(t.b, axis),
        BuiltIn::GlobalInvocationId => group.global_id(t.b, axis),
        BuiltIn::LocalInvocationIndex => group.local_index(t.b),
        BuiltIn::NumSubgroups => inputs::subgroup_count(t.b, size),
        _ => inputs::subgroup_id(t.b, size),
    })
}

fn lane_mask(t: &mut Translator, builtin: BuiltIn) -> Value {
    let (pattern, is_inverted) = match builtin {
        BuiltIn::SubgroupEqMask => (1, false),
        BuiltIn::SubgroupGeMask => (!0, false),
        BuiltIn::SubgroupGtMask => (!1, false),
        BuiltIn::SubgroupLeMask => (!1, true),
        _ => (!0, true),
    };
    let operands = [t.b.constant(Type::I64, pattern), t.b.builtin(Builtin::LaneId)];
    let mask = t.b.alu(Alu::Shl, &operands);
    if is_inverted {
        return t.b.not(mask);
    }
    // The bits past the last lane are zero.
    let lanes = votes::all_lanes(t.b);
    t.b.and(mask, lanes)
}

/// Where a scalar of a built-in lies between two stages before the rasteriser.
pub(super) fn passed_on(builtin: BuiltIn, position: u8) -> Result<Channel> {
    use BuiltIn::*;
    Ok(match (builtin, position) {
        (Position, 0..4) => IoSlot::Position.channel(position),
        (PointSize, 0) => IoSlot::PointSize.channel(0),
        (TessLevelOuter, 0..4) => IoSlot::OuterLevels.channel(position),
        (TessLevelInner, 0..2) => IoSlot::InnerLevels.channel(position),
        (ClipDistance | CullDistance, _) => {
            check_limit(usize::from(position) + 1, MAX_DISTANCES, "clip and cull distances")?;
            let slot = if builtin == ClipDistance { IoSlot::Distances } else { IoSlot::CullDistances };
            slot(position / 4).channel(position % 4)
        }
        (_, 0) => unsupported!("the built-in {builtin:?} between these stages"),
        _ => invalid!("the built-in {builtin:?} has too many components"),
    })
}

pub(super) fn distance(t: &Translator, builtin: BuiltIn, position: u8) -> Channel {
    let index = position + if builtin == BuiltIn::CullDistance { t.module.clip_distances } else { 0 };
    IoSlot::Distances(index / 4).channel(index % 4)
}

/// Makes room for a clip or a cull distance, if `source` is one.
pub(super) fn count_distance(t: &mut Translator, source: IoSource) -> Result<()> {
    let (count, position) = match source {
        IoSource::Builtin(BuiltIn::ClipDistance, position) => (&mut t.module.clip_distances, position),
        IoSource::Builtin(BuiltIn::CullDistance, position) => (&mut t.module.cull_distances, position),
        _ => return Ok(()),
    };
    *count = position.saturating_add(1).max(*count);
    let total = usize::from(t.module.clip_distances) + usize::from(t.module.cull_distances);
    check_limit(total, MAX_DISTANCES, "clip and cull distances")
}

/// Counts the distances of each array that is written: front ends declare both, used or not. The elements that are
/// not written become zero, which neither clips nor culls.
pub(super) fn count_written_distances(t: &mut Translator) -> Result<()> {
    for kind in [BuiltIn::ClipDistance, BuiltIn::CullDistance] {
        let is_of_kind = |source| matches!(source, IoSource::Builtin(builtin, _) if builtin == kind);
        let mut elements = Vec::new();
        for output in t.interface.outputs.iter().filter(|output| is_of_kind(output.io.source)) {
            let value = t.b.read(output.variable, output.io.ty);
            elements.push((*output, !t.b.function().is_undefined(value)));
        }
        if elements.iter().all(|&(_, is_written)| !is_written) {
            continue;
        }
        for (output, is_written) in elements {
            count_distance(t, output.io.source)?;
            if !is_written {
                let zero = t.b.f32(0.0);
                t.b.write(output.variable, zero);
            }
        }
    }
    Ok(())
}

/// Where a scalar of a built-in output goes, if anywhere.
pub(super) fn output(t: &Translator, builtin: BuiltIn, position: u8) -> Result<Option<Channel>> {
    use BuiltIn::*;
    Ok(Some(match (builtin, position) {
        (Position, 0..4) => IoSlot::Position.channel(position),
        (ClipDistance | CullDistance, _) => distance(t, builtin, position),
        (PointSize, 0) => IoSlot::PointSize.channel(0),
        (PrimitiveId, 0) => IoSlot::PrimitiveId.channel(0),
        (Layer, 0) => IoSlot::Layer.channel(0),
        (ViewportIndex, 0) => IoSlot::Viewport.channel(0),
        (FragDepth, 0) => IoSlot::DepthStencilMask.channel(0),
        (FragStencilRefEXT, 0) => IoSlot::DepthStencilMask.channel(1),
        (SampleMask, 0) => IoSlot::DepthStencilMask.channel(2),
        (SampleMask, _) => return Ok(None),
        (_, 0) => unsupported!("the built-in output {builtin:?}"),
        _ => invalid!("the built-in {builtin:?} has too many components"),
    }))
}
