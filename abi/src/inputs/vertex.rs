//! The inputs of a vertex shader: its indices, and the attributes that they fetch.

use super::fetch::{self, Fetched};
use super::stage::Inputs;
use crate::context::Context;
use crate::error::Error;
use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::usage::{InputUse, Usage};
use crate::user_data::Contents;
use gcnc_ir::{Alu, Builtin, DescriptorArray, Hardware, IoSlot, Op, Rewritten, Shading, Type, Value};
use gcnc_machine::info::{
    Abi, DescriptorKind, InputRate, MachineFunctionInfo, PassedVector, PrologInfo, UserData, VertexAttribute,
    VertexFormat,
};
use smallvec::SmallVec;

const VERTEX_ID_VGPR: u8 = 0;
const PRIMITIVE_ID_VGPR: u8 = 2;
/// Unlike v1, this is not divided by a step rate that the driver would have to set.
const INSTANCE_ID_VGPR: u8 = 3;

/// So many descriptors fit one scalar load.
const DESCRIPTORS_LOADED_TOGETHER: usize = 4;

/// The most bytes into its element that a fetch reaches.
const MAX_FETCH_END: u32 = 4096;

/// What a prolog needs beside the two bases.
pub const FOR_PROLOG: [UserData; 2] = [UserData::VertexBuffers, UserData::NextPart];

#[derive(Default)]
pub struct VertexInputs {
    /// Those that are fetched, by location.
    attributes: SmallVec<[VertexAttribute; 16]>,
    /// Present if a prolog fetches them. Their VGPRs count from 0 here.
    prolog: Option<PrologInfo>,
    vertex_index: Option<Value>,
    instance_index: Option<Value>,
    /// The components of each of [`Usage::inputs`].
    fetched: SmallVec<[[Fetched; 4]; 16]>,
}

/// How the input at `location` is stored.
fn attribute_at(location: u32, is_integer: bool, given: &[VertexAttribute]) -> Result<VertexAttribute, Error> {
    let refuse = |problem: String| Err(Error::Options(format!("attribute {location}: {problem}")));
    let format = if is_integer { VertexFormat::Rgba32Uint } else { VertexFormat::Rgba32Float };
    let attribute =
        given.iter().find(|it| it.covers(location)).copied().unwrap_or(VertexAttribute::new(location, format));
    if attribute.format.is_fetched_as_integers() != is_integer {
        let read = if is_integer { "integers or 64-bit numbers" } else { "floats of up to 32 bits" };
        return refuse(format!("the shader reads {read}, which {} does not give", attribute.format.name()));
    }
    if attribute.binding.is_none() && given.iter().any(|other| other.binding.is_some()) {
        return refuse("it has no binding, although others have".into());
    }
    match split_offset(&attribute).1.saturating_add(attribute.format.bytes()) {
        ..=MAX_FETCH_END => Ok(attribute),
        end => refuse(format!("it ends {end} bytes into its element, past the limit of {MAX_FETCH_END}")),
    }
}

/// An attribute's offset, as elements and bytes. The hardware takes a fetch past the stride to be out of range.
fn split_offset(&VertexAttribute { offset, stride, .. }: &VertexAttribute) -> (u32, u32) {
    offset.checked_div(stride).map_or((0, offset), |elements| (elements, offset % stride))
}

/// Gives the attributes that a prolog fetches their VGPRs, behind those that the hardware fills.
pub fn declare_attribute_vgprs(layout: &mut ArgumentLayout, info: &mut MachineFunctionInfo) {
    let Some(prolog) = info.shader.vertex.as_mut().and_then(|vertex| vertex.prolog.as_mut()) else { return };
    let [vertex_id, instance_id] = [Arg::VertexId, Arg::InstanceId].map(|id| layout.find(id).map(|it| it.register));
    debug_assert!(vertex_id.and(instance_id).is_some(), "a prolog lacks its ids");
    (prolog.vertex_id_vgpr, prolog.instance_id_vgpr) = (vertex_id.unwrap_or(0), instance_id.unwrap_or(0));
    prolog.kept_vgprs = info.input_vgprs;
    prolog.attributes.iter_mut().for_each(|attribute| attribute.first_vgpr += info.input_vgprs);
    for number in 0..PassedVector::VGPRS * prolog.attributes.len() as u8 {
        layout.declare_vgpr(Arg::Attribute(number), info.input_vgprs, u32::MAX);
        info.input_vgprs += 1;
    }
}

impl VertexInputs {
    pub fn new(usage: &Usage, pipeline: &Pipeline, has_prolog: bool) -> Result<Self, Error> {
        let mut inputs = Self { prolog: has_prolog.then(PrologInfo::default), ..Self::default() };
        for &InputUse { slot, components, is_integer, .. } in &usage.inputs {
            let IoSlot::Location(location) = slot else { continue };
            if let Some(PrologInfo { attributes, .. }) = &mut inputs.prolog {
                let first = PassedVector::VGPRS * attributes.len() as u8;
                attributes.push(PassedVector::new(location.into(), 0, first, components, is_integer));
                continue;
            }
            let attribute = attribute_at(location.into(), is_integer, &pipeline.attributes)?;
            // One of more than two doubles covers two locations.
            if inputs.attributes.last() != Some(&attribute) {
                inputs.attributes.push(attribute);
            }
        }
        Ok(inputs)
    }

    /// Tells the driver of the attributes.
    pub fn describe(&self, info: &mut MachineFunctionInfo) {
        let vertex = info.shader.vertex.get_or_insert_default();
        (vertex.attributes, vertex.prolog) = (self.attributes.to_vec(), self.prolog.clone());
    }

    /// A built-in or an input, once the prologue is built.
    pub fn value(&self, cx: &mut Context, op: Op, ty: Type) -> Option<Value> {
        Some(match op {
            Op::Builtin(Builtin::VertexIndex) => self.vertex_index?,
            Op::Builtin(Builtin::InstanceIndex) => self.instance_index?,
            Op::Builtin(Builtin::BaseVertex) => cx.user_word(UserData::BaseVertex),
            Op::Builtin(Builtin::BaseInstance) => cx.user_word(UserData::BaseInstance),
            Op::Builtin(Builtin::DrawIndex) => cx.user_word(UserData::DrawIndex),
            Op::Input(channel) => {
                let number = cx.usage.input_number(channel.slot, Shading::Flat)?;
                match &self.prolog {
                    Some(prolog) => {
                        cx.argument(Arg::Attribute(prolog.attributes.get(number)?.first_vgpr + channel.component), ty)
                    }
                    None => self.fetched.get(number)?[usize::from(channel.component)].value(cx, ty)?,
                }
            }
            _ => return None,
        })
    }

    /// Whether the shader, or an attribute, needs the index that advances at this rate.
    fn needs_index(&self, usage: &Usage, rate: InputRate) -> bool {
        usage.has(if rate == InputRate::Vertex { Builtin::VertexIndex } else { Builtin::InstanceIndex })
            || self.attributes.iter().any(|attribute| attribute.rate == rate)
            || self.prolog.is_some()
    }

    fn element_of(&self, cx: &mut Context, attribute: &VertexAttribute, buffer: Value) -> fetch::Element {
        let index = match (attribute.rate, attribute.divisor) {
            (InputRate::Vertex, _) => self.vertex_index,
            (_, 1) => self.instance_index,
            (_, 0) => Some(cx.user_word(UserData::BaseInstance)),
            (_, divisor) => {
                let (base, id) = (cx.user_word(UserData::BaseInstance), cx.argument(Arg::InstanceId, Type::I32));
                let steps = cx.builder.with_i32(Alu::UDiv, id, divisor);
                Some(cx.builder.iadd(base, steps))
            }
        };
        let index = index.unwrap_or_else(|| cx.fail("an attribute's index was not declared", Type::I32));
        let (skipped, offset) = split_offset(attribute);
        fetch::Element { buffer, index: cx.builder.with_i32(Alu::IAdd, index, skipped), offset }
    }

    fn fetch_attribute(&mut self, cx: &mut Context, attribute: &VertexAttribute, descriptor: Value) {
        let element = self.element_of(cx, attribute, descriptor);
        for input in &cx.usage.inputs[self.fetched.len()..] {
            match input.slot {
                IoSlot::Location(location) if attribute.covers(location.into()) => {
                    let part = u32::from(location) - attribute.location;
                    self.fetched.push(fetch::location(cx, attribute.format, element, part, input.components));
                }
                _ => break,
            }
        }
    }
}

impl Inputs for VertexInputs {
    fn user_data(&self, usage: &Usage, pipeline: &Pipeline) -> Contents {
        // PAL writes both bases at each draw, side by side, even if the shader reads one or neither.
        let needs_base = |rate, base| pipeline.abi == Abi::AmdPal || self.needs_index(usage, rate) || usage.has(base);
        let wanted = [
            (UserData::VertexBuffers, !self.attributes.is_empty() || self.prolog.is_some()),
            (UserData::NextPart, self.prolog.is_some()),
            (UserData::BaseVertex, needs_base(InputRate::Vertex, Builtin::BaseVertex)),
            (UserData::BaseInstance, needs_base(InputRate::Instance, Builtin::BaseInstance)),
            (UserData::DrawIndex, usage.has(Builtin::DrawIndex)),
            (UserData::ViewIndex, pipeline.multiview),
        ];
        wanted.into_iter().filter_map(|(content, is_wanted)| is_wanted.then_some(content)).collect()
    }

    fn declare(
        &mut self,
        layout: &mut ArgumentLayout,
        info: &mut MachineFunctionInfo,
        usage: &Usage,
        pipeline: &Pipeline,
    ) {
        let ids = [
            (Arg::VertexId, VERTEX_ID_VGPR, self.needs_index(usage, InputRate::Vertex)),
            (Arg::PrimitiveId, PRIMITIVE_ID_VGPR, pipeline.exports_primitive_id),
            (Arg::InstanceId, INSTANCE_ID_VGPR, self.needs_index(usage, InputRate::Instance)),
        ];
        for (arg, register, _) in ids.into_iter().filter(|&(.., is_needed)| is_needed) {
            layout.declare_vgpr(arg, register, u32::MAX);
            info.last_id_vgpr = register;
        }
        info.input_vgprs = info.last_id_vgpr + 1;
        self.describe(info);
        declare_attribute_vgprs(layout, info);
    }

    fn build_prologue(&mut self, cx: &mut Context) {
        // The hardware's ids start at 0, and Vulkan's at the draw's first.
        let mut index = |rate, id, base| {
            self.needs_index(cx.usage, rate).then(|| {
                let (base, id) = (cx.user_word(base), cx.argument(id, Type::I32));
                cx.builder.iadd(base, id)
            })
        };
        (self.vertex_index, self.instance_index) = (
            index(InputRate::Vertex, Arg::VertexId, UserData::BaseVertex),
            index(InputRate::Instance, Arg::InstanceId, UserData::BaseInstance),
        );

        let (attributes, stride, zero) =
            (self.attributes.clone(), DescriptorKind::UniformBuffer.bytes(), cx.builder.i32(0));
        let mut numbers = (0..).zip(&attributes).map(|(own, attribute)| attribute.binding.map_or(own, u32::from));
        for group in attributes.chunks(DESCRIPTORS_LOADED_TOGETHER) {
            let table = cx.user_table(UserData::VertexBuffers);
            let load = |number| {
                let array =
                    DescriptorArray { offset: number * stride, stride, is_in_table: true, is_constant_buffer: true };
                cx.hardware(Hardware::Descriptor(array), Type::BUFFER, &[table, zero])
            };
            let descriptors: SmallVec<[Value; 4]> = numbers.by_ref().take(group.len()).map(load).collect();
            group
                .iter()
                .zip(descriptors)
                .for_each(|(attribute, descriptor)| self.fetch_attribute(cx, attribute, descriptor));
        }
    }

    fn read(&self, cx: &mut Context, op: Op, value: Value) -> Option<Rewritten> {
        self.value(cx, op, cx.builder.ty(value)).map(Rewritten::Replaced)
    }
}
