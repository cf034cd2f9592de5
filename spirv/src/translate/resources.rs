//! Makes resources of the variables that have a binding.

use super::context::Translator;
use super::pointer::{DescriptorRef, PointerBase};
use crate::decorations::Decorated;
use crate::error::{Result, invalid, unsupported};
use crate::types::Subobject;
use gcnc_ir::types::{AddressSpace, ImageType, Qualifiers, TypeKind};
use gcnc_ir::{Dim, ResourceId, ResourceKind, Type};

/// How many of the latest resources or tables are searched for an equal one.
pub(super) const SEARCHED: usize = 64;

fn image_kind(image: ImageType) -> ResourceKind {
    match (image.dim, image.storage) {
        (Dim::Buffer, false) => ResourceKind::UniformTexelBuffer,
        (Dim::Buffer, true) => ResourceKind::StorageTexelBuffer,
        (_, false) => ResourceKind::SampledImage,
        (_, true) => ResourceKind::StorageImage,
    }
}

pub(super) fn place(
    t: &mut Translator,
    space: AddressSpace,
    part: &mut Subobject,
    decorated: &Decorated,
) -> Result<PointerBase> {
    let (mut ty, mut count) = (part.ty, 1u32);
    loop {
        (ty, count) = match *t.types.kind(ty) {
            TypeKind::Array(element, length) => (element, count.saturating_mul(length)),
            TypeKind::RuntimeArray(element) => (element, 0),
            _ => break,
        };
        t.spend(1)?;
    }
    let is_combined = matches!(t.types.kind(ty), TypeKind::SampledImage(_));
    let is_storage =
        space == AddressSpace::Storage || t.types.decorations(ty).qualifiers.contains(Qualifiers::BUFFER_BLOCK);
    let kind = match (space == AddressSpace::Descriptor, t.types.kind(ty)) {
        (false, TypeKind::Struct(_)) if is_storage => ResourceKind::StorageBuffer,
        (false, TypeKind::Struct(_)) => ResourceKind::UniformBuffer,
        (false, _) => invalid!("a buffer's type is not a struct"),
        (true, _) if ty == Type::SAMPLER => ResourceKind::Sampler,
        (true, TypeKind::Image(_) | TypeKind::SampledImage(_)) => image_kind(t.types.image(ty)?),
        (true, _) => unsupported!("uniforms outside a block"),
    };
    if kind == ResourceKind::UniformBuffer {
        part.qualifiers = Qualifiers::NON_WRITABLE;
    }
    let Some(binding) = decorated.binding else { invalid!("the resource has no Binding") };
    // Old front ends leave out set 0.
    let slot = (decorated.set.unwrap_or(0), binding);
    let resource = find_or_add(t, slot, kind, count);
    let sampler =
        (is_combined && kind == ResourceKind::SampledImage).then(|| find_or_add(t, slot, ResourceKind::Sampler, count));
    Ok(PointerBase::Descriptors(DescriptorRef { resource, index: t.b.i32(0), is_non_uniform: false }, sampler))
}

/// Adds a resource, unless it was added a short while ago.
fn find_or_add(t: &mut Translator, (set, binding): (u32, u32), kind: ResourceKind, count: u32) -> ResourceId {
    let (resource, resources) = (gcnc_ir::Resource { set, binding, kind, count }, &mut t.module.resources);
    let known = resources.keys().rev().take(SEARCHED).find(|&id| resources[id] == resource);
    known.unwrap_or_else(|| resources.push(resource))
}
