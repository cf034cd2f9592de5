//! The inputs of a vertex shader: its indices, and the attributes that they fetch.

use super::fetch::{self, Fetched};
use super::stage::Inputs;
use crate::context::Context;
use crate::error::Error;
use crate::layout::{Arg, ArgumentLayout};
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{Builtin, DescriptorArray, Hardware, IoSlot, Op, Rewritten, Shading, Type, Value};
use gcnc_machine::info::{
    Abi, DescriptorKind, InputRate, MachineFunctionInfo, UserData, VertexAttribute, VertexFormat,
};
use smallvec::SmallVec;

const VERTEX_ID_VGPR: u8 = 0;
const PRIMITIVE_ID_VGPR: u8 = 2;
/// Unlike v1, this is not divided by a step rate that the driver would have to set.
const INSTANCE_ID_VGPR: u8 = 3;

/// So many descriptors fit one scalar load.
const DESCRIPTORS_LOADED_TOGETHER: usize = 4;

#[derive(Default)]
pub struct VertexInputs {
    /// Those that are read, by location. Each has a descriptor.
    attributes: SmallVec<[VertexAttribute; 16]>,
    vertex_index: Option<Value>,
    instance_index: Option<Value>,
    /// The components of each of [`Usage::inputs`].
    fetched: SmallVec<[[Fetched; 4]; 16]>,
}

impl VertexInputs {
    pub fn new(usage: &Usage, pipeline: &Pipeline) -> Result<Self, Error> {
        let mut inputs = Self::default();
        for input in &usage.inputs {
            let IoSlot::Location(location) = input.slot else { continue };
            let given = pipeline.attributes.iter().find(|attribute| attribute.covers(location.into()));
            let format = if input.is_integer { VertexFormat::Rgba32Uint } else { VertexFormat::Rgba32Float };
            let attribute = given.copied().unwrap_or(VertexAttribute::new(location.into(), format));
            if attribute.format.is_fetched_as_integers() != input.is_integer {
                let read = if input.is_integer { "integers or 64-bit numbers" } else { "floats of up to 32 bits" };
                let name = attribute.format.name();
                let problem = format!("attribute {location}: the shader reads {read}, which {name} does not give");
                return Err(Error::Options(problem));
            }
            // One of more than two doubles covers two locations.
            if inputs.attributes.last() != Some(&attribute) {
                inputs.attributes.push(attribute);
            }
        }
        Ok(inputs)
    }

    /// Tells the driver of the attributes.
    pub fn describe(&self, info: &mut MachineFunctionInfo) {
        info.shader.vertex.get_or_insert_default().attributes = self.attributes.to_vec();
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
                let components = self.fetched.get(cx.usage.input_number(channel.slot, Shading::Flat)?)?;
                components[usize::from(channel.component)].value(cx, ty)?
            }
            _ => return None,
        })
    }

    /// Whether the shader, or an attribute, needs the index that advances at this rate.
    fn needs_index(&self, usage: &Usage, rate: InputRate) -> bool {
        usage.has(if rate == InputRate::Vertex { Builtin::VertexIndex } else { Builtin::InstanceIndex })
            || self.attributes.iter().any(|attribute| attribute.rate == rate)
    }

    fn fetch_attribute(&mut self, cx: &mut Context, attribute: &VertexAttribute, descriptor: Value) {
        let index = if attribute.rate == InputRate::Vertex { self.vertex_index } else { self.instance_index };
        let index = index.unwrap_or_else(|| cx.fail("an attribute's index was not declared", Type::I32));
        for input in &cx.usage.inputs[self.fetched.len()..] {
            match input.slot {
                IoSlot::Location(location) if attribute.covers(location.into()) => {
                    let part = u32::from(location) - attribute.location;
                    self.fetched.push(fetch::location(
                        cx,
                        attribute.format,
                        [descriptor, index],
                        part,
                        input.components,
                    ));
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
            (UserData::VertexBuffers, !self.attributes.is_empty()),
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
        let mut offsets = (0..).step_by(stride as usize);
        for group in attributes.chunks(DESCRIPTORS_LOADED_TOGETHER) {
            let table = cx.user_table(UserData::VertexBuffers);
            let load = |offset| {
                let array = DescriptorArray { offset, stride, is_in_table: true, is_constant_buffer: true };
                cx.hardware(Hardware::Descriptor(array), Type::BUFFER, &[table, zero])
            };
            let descriptors: SmallVec<[Value; 4]> = offsets.by_ref().take(group.len()).map(load).collect();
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
