//! The vertex buffers of a job's draw.

use super::resources::Resources;
use super::{JobError, description, invalid};
use crate::descriptor::BufferDescriptor;
use gcnc_machine::info::{InputRate, VertexAttribute};
use gcnc_machine::target::Target;

/// An attribute as the compiler is told of it. Without a binding, its offset goes into its own descriptor.
pub(super) fn vertex_attribute(given: &description::Attribute) -> VertexAttribute {
    let mut attribute = VertexAttribute::new(given.location, given.format);
    attribute.stride = given.stride.unwrap_or(attribute.stride);
    attribute.rate = if given.per_instance { InputRate::Instance } else { InputRate::Vertex };
    (attribute.binding, attribute.divisor) = (given.binding, given.divisor.unwrap_or(1));
    attribute.offset = if given.binding.is_some() { given.offset } else { 0 };
    attribute
}

/// The table of descriptors through which a shader reads the `fetched` attributes.
pub(super) fn vertex_buffers(
    fetched: &[VertexAttribute],
    given: &[description::Attribute],
    resources: &Resources<'_>,
    target: Target,
) -> Result<Vec<u32>, JobError> {
    let mut table = Vec::new();
    for (own, wanted) in fetched.iter().enumerate() {
        let descriptor = vertex_buffer(wanted, given, resources, target);
        let number = wanted.binding.map_or(own, usize::from);
        table.resize(table.len().max(number + 1), [0; 4]);
        table[number] = descriptor.map_err(|error| error.within(format!("attribute {}", wanted.location)))?.0;
    }
    Ok(table.into_flattened())
}

fn vertex_buffer(
    wanted: &VertexAttribute,
    all: &[description::Attribute],
    resources: &Resources<'_>,
    target: Target,
) -> Result<BufferDescriptor, JobError> {
    let given = all.iter().find(|given| given.location == wanted.location);
    let given = given.ok_or_else(|| invalid!("the shader reads it, and the job does not give it"))?;
    let VertexAttribute { format, stride, rate, binding, offset, divisor, .. } = vertex_attribute(given);
    if rate != wanted.rate || !format.starts_with(wanted.format) {
        return Err(invalid!("the object was compiled for {} by {:?}", wanted.format.name(), wanted.rate));
    }
    if (binding, offset, divisor) != (wanted.binding, wanted.offset, wanted.divisor) {
        return Err(invalid!("the object was compiled for another binding, offset or divisor"));
    }
    if stride > BufferDescriptor::MAX_STRIDE {
        return Err(invalid!("its stride is past the limit of {}", BufferDescriptor::MAX_STRIDE));
    }
    // An element is in range if all the attributes that share it are.
    let mut element_bytes = format.bytes();
    for other in all.iter().filter(|other| binding.is_some() && other.binding == binding) {
        if other.buffer != given.buffer || vertex_attribute(other).stride != stride {
            return Err(invalid!("attribute {} has its binding, but another buffer or stride", other.location));
        }
        let start = other.offset.checked_rem(stride).unwrap_or(other.offset);
        element_bytes = element_bytes.max(start.saturating_add(other.format.bytes()));
    }
    let (buffer, skipped) = (resources.buffer(&given.buffer)?, given.offset - offset);
    let (address, bytes) = (buffer.address + u64::from(skipped), buffer.bytes.saturating_sub(skipped));
    Ok(BufferDescriptor::vertices(target, address, bytes, stride, element_bytes))
}
