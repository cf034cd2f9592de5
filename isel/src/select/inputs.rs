//! Built-ins, vertex attributes and interpolation.

use super::Selector;
use super::descriptors::ScalarBase;
use super::memory::Dwords;
use super::operands::Location;
use crate::interface::center_for;
use gcnc_ir::{Builtin, Channel, Stage, Value};
use gcnc_machine::function::{Constraints, InstFlags, Part, RegClass};
use gcnc_machine::info::{InputRate, UserData, VertexAttribute};
use gcnc_machine::isa::{Flags, Modifiers, Opcode::*};
use gcnc_machine::target::Features;
use smallvec::SmallVec;

/// The hardware's data formats of one to four 32-bit channels.
const DWORD_FORMATS: [u8; 4] = [4, 11, 13, 14];
/// Those of one, two and four channels of 8 bits, and of 16.
const NARROW_FORMATS: [[u8; 3]; 2] = [[1, 3, 10], [2, 5, 12]];
/// The hardware's number formats of integers.
const INTEGER_FORMATS: [u8; 2] = [4, 5];

impl Selector<'_> {
    /// Comes first, since some chips need an instruction between this and an interpolation.
    pub(super) fn set_up_interpolation(&mut self) {
        if let Some(primitive_mask) =
            self.interface.primitive_mask.filter(|_| !self.plan.outline.needs.inputs.is_empty())
        {
            self.scalar_into(s_mov_b32, Part::M0, &[primitive_mask.into()]);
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
        let attributes = self.out.info.shader.vertex.as_ref().map_or(&[][..], |vertex| &vertex.attributes);
        let attributes: SmallVec<[VertexAttribute; 8]> = attributes.into();
        for (first, group) in (0..).step_by(4).zip(attributes.chunks(4)) {
            let mut descriptors: Dwords = group.iter().map(|_| self.out.new_value(RegClass::sgprs(4)).into()).collect();
            descriptors.extend((group.len() == 3).then_some(Part::Hole(4)));
            self.scalar_load(
                ScalarBase::Address(self.user_data(UserData::VertexBuffers).into()),
                None,
                16 * first,
                &descriptors,
            );
            group.iter().zip(descriptors).for_each(|(attribute, descriptor)| self.fetch(attribute, descriptor));
        }
    }

    /// Fetches the next attribute, up to the last channel that the shader reads.
    fn fetch(&mut self, attribute: &VertexAttribute, descriptor: Part) {
        let (format, order) = (attribute.format, attribute.format.channel_order());
        let (data, number) = format.hardware_formats();
        let read = self.plan.outline.needs.inputs[self.attributes.len()].1;
        let one = if INTEGER_FORMATS.contains(&number) { 1 } else { 1f32.to_bits() };
        let (mut stored, mut count) = ([0, 0, 0, one].map(Part::Const), 0);
        for (channel, &place) in order[..format.channels().into()].iter().enumerate() {
            (stored[place], count) = match read >> channel & 1 {
                0 => (Part::Hole(1), count),
                _ => (self.vgpr(), count.max(place + 1)),
            };
        }
        let index = self.indices[usize::from(attribute.rate == InputRate::Instance)];
        // Vulkan aligns an attribute only to its channels.
        let must_split = self.target.has(Features::BUG_FETCH_ALIGNMENT);
        let mut load = |results: &[Part], data: u8, offset: u32| {
            let opcode =
                [tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz, tbuffer_load_format_xyzw];
            let mut inst = self.out.inst(opcode[results.len() - 1]);
            inst.results(results).operand(descriptor).operand(index).operand(Part::Const(offset));
            inst.modifiers(Modifiers::typed(data, number, 0).with(Flags::IDXEN)).flags(InstFlags::REORDERABLE);
        };
        match NARROW_FORMATS.iter().find(|formats| formats.contains(&data)) {
            Some(&[single, ..]) if must_split => {
                let channel_bytes = format.bytes() / u32::from(format.channels());
                for (place, &part) in (0..).zip(&stored[..count]).filter(|(_, part)| !matches!(part, Part::Hole(_))) {
                    load(&[part], single, place * channel_bytes);
                }
            }
            _ if count == 0 => {}
            _ if DWORD_FORMATS.contains(&data) => load(&stored[..count], DWORD_FORMATS[count - 1], 0),
            _ => load(&stored[..count], data, 0),
        }
        self.attributes.push(order.map(|place| stored[place]));
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> Part {
        let given = self.interface.builtin(builtin).map_or(Part::OFF, Part::Value);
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
            Builtin::SubgroupId => self.scalar(s_bfe_u32, &[given, Part::Const(6 << 16 | 6)]),
            Builtin::LaneId => self.count_below(Location::pair(Part::Const(u32::MAX), Part::Const(u32::MAX))),
            Builtin::FrontFacing => self.vector(v_cmp_lt_f32, &[Part::Const(0), given]),
            Builtin::SampleId => self.vector(v_bfe_u32, &[given, Part::Const(8), Part::Const(4)]),
            Builtin::Layer => self.vector(v_bfe_u32, &[given, Part::Const(16), Part::Const(13)]),
            _ => self.or_center_if_covered(builtin, given),
        }
    }

    /// If centres are enabled too, the hardware computes no centroids for a wave of whole quads, and sets the top bit of
    /// PRIM_MASK instead.
    fn or_center_if_covered(&mut self, builtin: Builtin, given: Part) -> Part {
        let center = center_for(builtin).and_then(|center| self.interface.builtin(center));
        let Some((center, mask)) = center.zip(self.interface.primitive_mask) else { return given };
        let is_covered = self.vector(v_cmp_gt_i32, &[Part::Const(0), mask.into()]);
        self.vector(v_cndmask_b32, &[given, center.into(), is_covered])
    }

    fn attribute_number(&self, channel: Channel, is_flat: bool) -> usize {
        self.plan.outline.needs.inputs.partition_point(|input| input.0 < (channel.port, is_flat))
    }

    pub(super) fn input(&mut self, channel: Channel) -> Part {
        let attribute = self.attribute_number(channel, true);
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

    pub(super) fn interpolate(&mut self, channel: Channel, i: Value, j: Value) -> Part {
        let modifiers = Modifiers::attribute(self.attribute_number(channel, false) as u8, channel.component);
        let (i, j, partial, result) =
            (self.in_vgpr(self.part(i)), self.in_vgpr(self.part(j)), self.vgpr(), self.vgpr());
        let apart = if self.has(Features::LDS_16_BANKS) { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
        self.out.inst(v_interp_p1_f32).results_with(&[partial], apart).operand(i).modifiers(modifiers);
        self.out.inst(v_interp_p2_f32).result(result).operand(j).operand(partial).modifiers(modifiers);
        result
    }
}
