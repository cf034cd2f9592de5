//! Fetches vertex attributes.

use crate::select::Selector;
use crate::select::descriptors::ScalarBase;
use crate::select::memory::Dwords;
use gcnc_machine::function::{InstFlags, Part, RegClass};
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
    pub(super) fn fetch_attributes(&mut self) {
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
}
