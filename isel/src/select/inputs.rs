//! Built-ins and interpolation.

mod fetch;

use super::Selector;
use super::operands::Location;
use crate::interface::center_for;
use gcnc_ir::{Builtin, Channel, Shading, Stage, Value};
use gcnc_machine::function::{Constraints, Element, InstFlags};
use gcnc_machine::info::UserData;
use gcnc_machine::isa::{Modifiers, Opcode::*};
use gcnc_machine::target::Capabilities;

impl Selector<'_> {
    /// Comes first, since some chips need an instruction between this and an interpolation.
    pub(super) fn set_up_interpolation(&mut self) {
        if let Some(primitive_mask) =
            self.interface.primitive_mask.filter(|_| !self.plan.outline.needs.inputs.is_empty())
        {
            self.scalar_into(s_mov_b32, Element::M0, &[primitive_mask.into()]);
        }
    }

    pub(super) fn set_up_inputs(&mut self) {
        for (builtin, base) in
            [(Builtin::VertexIndex, UserData::BaseVertex), (Builtin::InstanceIndex, UserData::BaseInstance)]
        {
            if let Some(id) = self.interface.builtin(builtin) {
                self.indices[usize::from(builtin == Builtin::InstanceIndex)] =
                    self.vector_sum(self.user_data(base), id.into());
            }
        }
        self.fetch_attributes();
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> Element {
        let given = self.interface.builtin(builtin).map_or(Element::OFF, Element::Value);
        match builtin {
            Builtin::VertexIndex => self.indices[0],
            Builtin::InstanceIndex => self.indices[1],
            Builtin::BaseVertex => self.user_data(UserData::BaseVertex),
            Builtin::BaseInstance => self.user_data(UserData::BaseInstance),
            Builtin::DrawIndex => self.user_data(UserData::DrawIndex),
            Builtin::GroupCount(axis) => match self.interface.kernel_arguments() {
                Some((address, _, hidden)) => {
                    let count = self.sgpr();
                    self.scalar_load(address.into(), None, hidden + 4 * axis as u32, &[count]);
                    count
                }
                None => self.user_data(UserData::GroupCount(axis as u8)),
            },
            Builtin::SubgroupId => self.scalar(s_bfe_u32, &[given, Element::Const(6 << 16 | 6)]),
            Builtin::LaneId => self.count_below(Location::pair(Element::Const(u32::MAX), Element::Const(u32::MAX))),
            Builtin::FrontFacing => self.vector(v_cmp_lt_f32, &[Element::Const(0), given]),
            Builtin::SampleId => self.vector(v_bfe_u32, &[given, Element::Const(8), Element::Const(4)]),
            Builtin::SampleMask => self.sample_mask(),
            Builtin::Layer => self.vector(v_bfe_u32, &[given, Element::Const(16), Element::Const(13)]),
            _ => self.or_center_if_covered(builtin, given),
        }
    }

    /// The hardware gives the whole pixel's coverage. An invocation has the first one's samples, moved up by its id.
    fn sample_mask(&mut self) -> Element {
        let of_first = match self.interface.user_data(UserData::SampleShading) {
            Some(of_others) => self.scalar(s_not_b32, &[of_others.into()]),
            None => Element::Const(1),
        };
        let (id, coverage) = (self.builtin(Builtin::SampleId), self.builtin(Builtin::SampleCoverage));
        let own = self.vector(v_lshlrev_b32, &[id, of_first]);
        self.vector(v_and_b32, &[own, coverage])
    }

    /// If centres are enabled too, the hardware computes no centroids for a wave of whole quads, and sets the top bit of
    /// PRIM_MASK instead.
    fn or_center_if_covered(&mut self, builtin: Builtin, given: Element) -> Element {
        let center = center_for(builtin).and_then(|center| self.interface.builtin(center));
        let Some((center, mask)) = center.zip(self.interface.primitive_mask) else { return given };
        let is_covered = self.vector(v_cmp_gt_i32, &[Element::Const(0), mask.into()]);
        self.vector(v_cndmask_b32, &[given, center.into(), is_covered])
    }

    fn attribute_number(&self, channel: Channel, shading: Shading) -> usize {
        self.plan.outline.needs.inputs.partition_point(|input| input.0 < (channel.slot, shading))
    }

    pub(super) fn input(&mut self, channel: Channel) -> Element {
        let attribute = self.attribute_number(channel, Shading::Flat);
        if self.module.stage == Stage::Vertex {
            return self.attributes[attribute][usize::from(channel.component)];
        }
        let result = self.vgpr();
        self.out
            .inst(v_interp_mov_f32)
            .result(result)
            .modifiers(Modifiers::flat_attribute(attribute as u8, channel.component));
        result
    }

    /// The driver has the vertices' values passed through in the places of P0, P10 and P20.
    pub(super) fn input_at_vertex(&mut self, channel: Channel, vertex: u8) -> Element {
        let attribute =
            Modifiers::attribute(self.attribute_number(channel, Shading::PerVertex) as u8, channel.component);
        let (immediate, result) = ((Modifiers::P0 + i32::from(vertex)) % 3, self.vgpr());
        self.out.inst(v_interp_mov_f32).result(result).modifiers(Modifiers { immediate, ..attribute });
        result
    }

    pub(super) fn clock(&mut self, value: Value) -> Location {
        let halves = self.define(value);
        self.out.inst(s_memtime).results(halves.parts()).flags(InstFlags::VOLATILE);
        halves
    }

    pub(super) fn interpolate(&mut self, channel: Channel, i: Value, j: Value) -> Element {
        let modifiers = Modifiers::attribute(self.attribute_number(channel, Shading::Smooth) as u8, channel.component);
        let (i, j, partial, result) =
            (self.in_vgpr(self.part(i)), self.in_vgpr(self.part(j)), self.vgpr(), self.vgpr());
        let apart =
            if self.has(Capabilities::LDS_16_BANKS) { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
        self.out.inst(v_interp_p1_f32).results_with(&[partial], apart).operand(i).modifiers(modifiers);
        self.out.inst(v_interp_p2_f32).result(result).operand(j).operand(partial).modifiers(modifiers);
        result
    }
}
