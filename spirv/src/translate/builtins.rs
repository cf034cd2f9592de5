//! Built-in inputs and outputs.

use super::Translator;
use super::interface::{Sampling, Slot, Source};
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::limits::MAX_DISTANCES;
use gcnc_ir::expand::{inputs, votes};
use gcnc_ir::{Alu, Axis, Builtin, Channel, Interpolation, IoSlot, Op, SamplePoint, Type, Value};
use spirv::BuiltIn;

impl Translator<'_> {
    pub(super) fn is_helper(&mut self) -> Result<Value> {
        self.require_stage(Op::IsHelper)?;
        Ok(self.b.instruction(Op::IsHelper, Type::BOOL, &[]))
    }

    /// A built-in that the stage must have.
    pub(super) fn provided(&mut self, builtin: Builtin) -> Result<Value> {
        self.require_stage(Op::Builtin(builtin))?;
        Ok(self.b.builtin(builtin))
    }

    pub(super) fn builtin_input(
        &mut self,
        slot: Slot,
        builtin: BuiltIn,
        position: u8,
        at: Option<Sampling>,
    ) -> Result<Value> {
        use BuiltIn::*;
        let axis = Axis::ALL[usize::from(position.min(2))];
        let value = match builtin {
            VertexIndex => self.provided(Builtin::VertexIndex)?,
            InstanceIndex => self.provided(Builtin::InstanceIndex)?,
            BaseVertex => self.provided(Builtin::BaseVertex)?,
            BaseInstance => self.provided(Builtin::BaseInstance)?,
            DrawIndex => self.provided(Builtin::DrawIndex)?,

            FragCoord if position < 3 => self.provided(Builtin::FragCoord(axis))?,
            FragCoord => {
                let w = self.provided(Builtin::FragW)?;
                self.b.alu(Alu::FRcp, &[w])
            }
            FrontFacing => self.provided(Builtin::FrontFacing)?,
            HelperInvocation => self.is_helper()?,
            Layer => self.provided(Builtin::Layer)?,
            SampleId => self.provided(Builtin::SampleId)?,
            SamplePosition => {
                let sample = self.provided(Builtin::SampleId)?;
                self.b.instruction(Op::SamplePosition(axis), Type::F32, &[sample])
            }
            SampleMask if position > 0 => self.b.i32(0),
            SampleMask => self.provided(Builtin::SampleMask)?,
            BaryCoordSmoothAMD => self.barycentric(false, SamplePoint::Center, position)?,
            BaryCoordSmoothCentroidAMD => self.barycentric(false, SamplePoint::Centroid, position)?,
            BaryCoordSmoothSampleAMD => self.barycentric(false, SamplePoint::Sample, position)?,
            BaryCoordNoPerspAMD => self.barycentric(true, SamplePoint::Center, position)?,
            BaryCoordNoPerspCentroidAMD => self.barycentric(true, SamplePoint::Centroid, position)?,
            BaryCoordNoPerspSampleAMD => self.barycentric(true, SamplePoint::Sample, position)?,
            BaryCoordPullModelAMD => self.provided(Builtin::PullModel(axis))?,
            PointCoord => self.attribute(slot, IoSlot::PointCoord.channel(position), at)?,
            PrimitiveId => self.attribute(slot, IoSlot::PrimitiveId.channel(0), at)?,
            ViewportIndex => self.attribute(slot, IoSlot::Viewport.channel(0), at)?,
            ClipDistance | CullDistance => self.attribute(slot, self.distance(builtin, position), at)?,

            WorkgroupId => self.provided(Builtin::GroupId(axis))?,
            NumWorkgroups => self.provided(Builtin::GroupCount(axis))?,
            LocalInvocationId | GlobalInvocationId | LocalInvocationIndex | NumSubgroups | SubgroupId => {
                self.place_in_group(builtin, axis)?
            }
            SubgroupSize => self.b.builtin(Builtin::SubgroupSize),
            SubgroupLocalInvocationId => self.b.builtin(Builtin::LaneId),
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                let mask = self.lane_mask(builtin);
                self.ballot_words(mask)[usize::from(position.min(3))]
            }
            // There is one device.
            DeviceIndex => self.b.i32(0),
            other => unsupported!("the built-in input {other:?}"),
        };
        self.check_builder()?;
        require!(self.b.ty(value) == slot.ty, "the built-in {builtin:?} has the wrong type");
        Ok(value)
    }

    fn barycentric(&mut self, linear: bool, at: SamplePoint, position: u8) -> Result<Value> {
        let how = Interpolation { linear, at };
        self.provided(if position == 0 { Builtin::BarycentricI(how) } else { Builtin::BarycentricJ(how) })
    }

    fn place_in_group(&mut self, builtin: BuiltIn, axis: Axis) -> Result<Value> {
        self.require_stage(Op::Builtin(Builtin::SubgroupId))?;
        let size = self.module.workgroup_size;
        Ok(match builtin {
            BuiltIn::LocalInvocationId => inputs::local_id(self.b, size, axis),
            BuiltIn::GlobalInvocationId => inputs::global_id(self.b, size, axis),
            BuiltIn::LocalInvocationIndex => inputs::local_index(self.b, size),
            BuiltIn::NumSubgroups => inputs::subgroup_count(self.b, size),
            _ => inputs::subgroup_id(self.b, size),
        })
    }

    fn lane_mask(&mut self, builtin: BuiltIn) -> Value {
        let (pattern, is_inverted) = match builtin {
            BuiltIn::SubgroupEqMask => (1, false),
            BuiltIn::SubgroupGeMask => (!0, false),
            BuiltIn::SubgroupGtMask => (!1, false),
            BuiltIn::SubgroupLeMask => (!1, true),
            _ => (!0, true),
        };
        let operands = [self.b.constant(Type::I64, pattern), self.b.builtin(Builtin::LaneId)];
        let mask = self.b.alu(Alu::Shl, &operands);
        if is_inverted {
            return self.b.not(mask);
        }
        // The bits past the last lane are zero.
        let lanes = votes::all_lanes(self.b);
        self.b.and(mask, lanes)
    }

    fn distance(&self, builtin: BuiltIn, position: u8) -> Channel {
        let index = position + if builtin == BuiltIn::CullDistance { self.module.clip_distances } else { 0 };
        IoSlot::Distances(index / 4).channel(index % 4)
    }

    /// Makes room for a clip or a cull distance, if `source` is one.
    pub(super) fn count_distance(&mut self, source: Source) -> Result<()> {
        let (count, position) = match source {
            Source::Builtin(BuiltIn::ClipDistance, position) => (&mut self.module.clip_distances, position),
            Source::Builtin(BuiltIn::CullDistance, position) => (&mut self.module.cull_distances, position),
            _ => return Ok(()),
        };
        *count = position.saturating_add(1).max(*count);
        let total = usize::from(self.module.clip_distances) + usize::from(self.module.cull_distances);
        check_limit(total, MAX_DISTANCES, "clip and cull distances")
    }

    /// Counts the distances of each array that is written: front ends declare both, used or not. The elements that are
    /// not written become zero, which neither clips nor culls.
    pub(super) fn count_written_distances(&mut self) -> Result<()> {
        for kind in [BuiltIn::ClipDistance, BuiltIn::CullDistance] {
            let is_of_kind = |source| matches!(source, Source::Builtin(builtin, _) if builtin == kind);
            let mut elements = Vec::new();
            for output in self.tables.outputs.iter().filter(|output| is_of_kind(output.slot.source)) {
                let value = self.b.read(output.variable, output.slot.ty);
                elements.push((*output, self.b.function().op(value) != Op::Undef));
            }
            if elements.iter().all(|&(_, is_written)| !is_written) {
                continue;
            }
            for (output, is_written) in elements {
                self.count_distance(output.slot.source)?;
                if !is_written {
                    let zero = self.b.f32(0.0);
                    self.b.write(output.variable, zero);
                }
            }
        }
        Ok(())
    }

    /// Where a scalar of a built-in output goes, if anywhere.
    pub(super) fn builtin_output(&self, builtin: BuiltIn, position: u8) -> Result<Option<Channel>> {
        use BuiltIn::*;
        Ok(Some(match (builtin, position) {
            (Position, 0..4) => IoSlot::Position.channel(position),
            (ClipDistance | CullDistance, _) => self.distance(builtin, position),
            (PointSize, 0) => IoSlot::PointSize.channel(0),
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
}
