//! Fetches vertex attributes.

use crate::select::Selector;
use crate::select::descriptors::ScalarBase;
use crate::select::memory::Dwords;
use gcnc_ir::IoSlot;
use gcnc_machine::function::{Element, InstFlags, RegClass};
use gcnc_machine::info::{InputRate, UserData, VertexAttribute, VertexFormat};
use gcnc_machine::isa::{Flags, Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::Errata;
use smallvec::SmallVec;

const LOADS: [Opcode; 4] =
    [tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz, tbuffer_load_format_xyzw];
const LOCATION_BYTES: u32 = 16;
const ALPHA: usize = 3;
const F32_EXPONENT_SHIFT: u32 = 23;

impl Selector<'_> {
    pub(super) fn fetch_attributes(&mut self) {
        let attributes = self.out.info.shader.vertex.as_ref().map_or(&[][..], |vertex| &vertex.attributes);
        let attributes: SmallVec<[VertexAttribute; 8]> = attributes.into();
        for (first, group) in (0..).step_by(4).zip(attributes.chunks(4)) {
            let mut descriptors: Dwords = group.iter().map(|_| self.out.new_value(RegClass::sgprs(4)).into()).collect();
            descriptors.extend((group.len() == 3).then_some(Element::Hole(4)));
            self.scalar_load(
                ScalarBase::Address(self.user_data(UserData::VertexBuffers).into()),
                None,
                16 * first,
                &descriptors,
            );
            for (attribute, descriptor) in group.iter().zip(descriptors) {
                while let Some(&((IoSlot::Location(location), _), read)) =
                    self.plan.outline.needs.inputs.get(self.attributes.len())
                    && attribute.covers(location.into())
                {
                    let start = LOCATION_BYTES * (u32::from(location) - attribute.location);
                    let components = self.fetch(attribute, descriptor, start, read);
                    self.attributes.push(components);
                }
            }
        }
    }

    /// Fetches the location that lies `start` bytes into an element, up to the last of the components in the mask `read`.
    fn fetch(&mut self, attribute: &VertexAttribute, descriptor: Element, start: u32, read: u8) -> [Element; 4] {
        let (format, order) = (attribute.format, attribute.format.channel_order());
        // The bytes that fill one register, unless they are packed.
        let width = format.channel_bytes().map(|bytes| bytes.min(4));
        let present =
            width.map_or(format.channels().into(), |width| ((format.bytes() - start) / width).min(4) as usize);
        let one = if format.is_fetched_as_integers() { 1 } else { 1f32.to_bits() };
        let mut stored = [0, 0, 0, one].map(Element::Const);
        for (component, &place) in order[..present].iter().enumerate() {
            stored[place] = if read >> component & 1 == 0 { Element::Hole(1) } else { self.vgpr() };
        }
        let is_read = |place: &usize| !matches!(stored[*place], Element::Hole(_));
        let is_narrow = width.is_some_and(|width| width < 4);
        // Vulkan aligns an attribute only to its channels.
        let must_split = is_narrow && self.target.has(Errata::FETCH_ALIGNMENT);
        let index = self.indices[usize::from(attribute.rate == InputRate::Instance)];
        let mut first = 0;
        while let Some(last) = (first..present).rfind(is_read) {
            // How many channels the hardware takes from memory: never more than the element has.
            let taken = match last + 1 - first {
                _ if must_split => 1,
                3 if is_narrow && present == 3 => 2,
                3 if is_narrow => 4,
                wanted => wanted,
            };
            if let Some(last) = (first..first + taken).rfind(is_read) {
                let (data, number) = format.hardware_formats(taken).expect("three narrow channels are never taken");
                let offset = start + first as u32 * width.unwrap_or(0);
                let mut inst = self.out.inst(LOADS[last - first]);
                inst.results(&stored[first..=last]).operand(descriptor).operand(index);
                inst.operand(Element::Const(0));
                inst.modifiers(Modifiers::typed(data, number, offset as _).with(Flags::IDXEN));
                inst.flags(InstFlags::REORDERABLE);
            }
            first += taken;
        }
        if format.has_signed_2_bit_alpha() && self.target.has(Errata::SIGNED_ALPHA) && is_read(&ALPHA) {
            stored[ALPHA] = self.sign_alpha(format, stored[ALPHA]);
        }
        order.map(|place| stored[place])
    }

    /// The signed value of a 2-bit alpha that the hardware has fetched as unsigned.
    fn sign_alpha(&mut self, format: VertexFormat, alpha: Element) -> Element {
        let is_normalized = !format.is_fetched_as_integers() && !format.is_scaled();
        let bits = if format.is_scaled() { self.vector(v_cvt_u32_f32, &[alpha]) } else { alpha };
        // The exponents of 0, 1/3, 2/3 and 1 end in the bits 0, 1, 2 and 3.
        let shift = if is_normalized { F32_EXPONENT_SHIFT } else { 0 };
        let signed = self.vector(v_bfe_i32, &[bits, Element::Const(shift), Element::Const(2)]);
        if format.is_fetched_as_integers() {
            return signed;
        }
        let float = self.vector(v_cvt_f32_i32, &[signed]);
        if is_normalized { self.vector(v_max_f32, &[Element::Const((-1f32).to_bits()), float]) } else { float }
    }
}
