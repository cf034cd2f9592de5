//! Places the descriptors that a shader uses within their sets, or among its kernel arguments.

use crate::error::Error;
use crate::pipeline::{DescriptorPlace, Pipeline};
use crate::usage::{ResourceUse, Usage};
use gcnc_entity::EntityMap;
use gcnc_ir::{Module, ResourceId, ResourceKind};
use gcnc_machine::info::{Abi, Binding, DescriptorKind};
use smallvec::SmallVec;

/// The room that an array of descriptors gets if the shader does not say how long it is.
const RUNTIME_ARRAY_ELEMENTS: u32 = 4096;
const MAX_SHORT_ARRAY: u32 = 16;
const MAX_SETS: u32 = 256;
pub const MAX_SET_BYTES: u32 = 1 << 30;

/// Where the descriptors that a shader uses have been put.
#[derive(Debug, Default)]
pub struct PlacedDescriptors {
    /// For each resource that is used, its place in the list of bindings.
    pub bindings: EntityMap<ResourceId, Option<usize>>,
    /// The sets that are used, in order.
    pub sets: SmallVec<[u32; 4]>,
    /// How many bytes of kernel arguments they take, if that is where they are.
    pub kernel_argument_bytes: u32,
}

fn descriptor_kind(kind: ResourceKind) -> DescriptorKind {
    match kind {
        ResourceKind::UniformBuffer => DescriptorKind::UniformBuffer,
        ResourceKind::StorageBuffer => DescriptorKind::StorageBuffer,
        ResourceKind::UniformTexelBuffer => DescriptorKind::UniformTexelBuffer,
        ResourceKind::StorageTexelBuffer => DescriptorKind::StorageTexelBuffer,
        ResourceKind::SampledImage => DescriptorKind::SampledImage,
        ResourceKind::StorageImage => DescriptorKind::StorageImage,
        ResourceKind::Sampler => DescriptorKind::Sampler,
    }
}

/// Fills `bindings`, in the order of their sets and numbers.
pub fn place_descriptors(
    module: &Module,
    usage: &Usage,
    pipeline: &Pipeline,
    bindings: &mut Vec<Binding>,
) -> Result<PlacedDescriptors, Error> {
    let mut placed = PlacedDescriptors::default();
    list_bindings(module, usage, &mut placed, bindings);
    placed.sets.extend(bindings.chunk_by(|a, b| a.set == b.set).map(|set| set[0].set));
    if pipeline.abi == Abi::AmdHsa {
        let is_buffer = |kind| matches!(kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer);
        if let Some(other) = bindings.iter().find(|binding| !is_buffer(binding.kind)) {
            return Err(about(other, "the amdhsa ABI has no images, samplers or texel buffers"));
        }
        placed.kernel_argument_bytes = pack(bindings)?;
        return Ok(placed);
    }
    for set in bindings.chunk_by_mut(|a, b| a.set == b.set) {
        Error::check_limit("descriptor sets", u64::from(set[0].set) + 1, MAX_SETS)?;
        if pipeline.descriptors.iter().any(|place| place.set == set[0].set) {
            place_as_given(set, &pipeline.descriptors)?;
            check_apart(set, module)?;
        } else {
            pack(set)?;
        }
    }
    Ok(placed)
}

/// Resources of one kind that share a set and a number are views of one binding.
fn list_bindings(module: &Module, usage: &Usage, placed: &mut PlacedDescriptors, bindings: &mut Vec<Binding>) {
    let key = |id: ResourceId| {
        let resource = module.resources[id];
        (resource.set, resource.binding, descriptor_kind(resource.kind))
    };
    let mut used: SmallVec<[ResourceId; 16]> =
        module.resources.keys().filter(|&id| usage.resources[id] != ResourceUse::Unused).collect();
    used.sort_by_key(|&id| key(id));
    placed.bindings.reset(module.resources.len(), None);
    for views in used.chunk_by(|&a, &b| key(a) == key(b)) {
        let (set, number, kind) = key(views[0]);
        let mut binding = Binding::new(set, number, kind, 1);
        for &id in views {
            let resource = module.resources[id];
            binding.count =
                binding.count.max(if resource.count == 0 { RUNTIME_ARRAY_ELEMENTS } else { resource.count });
            binding.written |= usage.resources[id] == ResourceUse::Written && resource.kind.is_storage();
            placed.bindings[id] = Some(bindings.len());
        }
        bindings.push(binding);
    }
}

fn about(binding: &Binding, problem: &str) -> Error {
    Error::Options(format!("set {}, binding {}: {problem}", binding.set, binding.binding))
}

/// Puts the bindings one after another, the long arrays last so that the others keep small offsets.
fn pack(bindings: &mut [Binding]) -> Result<u32, Error> {
    let mut end = 0;
    for long in [false, true] {
        for binding in bindings.iter_mut().filter(|binding| (binding.count > MAX_SHORT_ARRAY) == long) {
            binding.offset = end as u32;
            end += u64::from(binding.count) * u64::from(binding.stride);
            Error::check_limit("bytes of descriptors in a set", end, MAX_SET_BYTES)?;
        }
    }
    Ok(end as u32)
}

fn place_as_given(bindings: &mut [Binding], places: &[DescriptorPlace]) -> Result<(), Error> {
    for both in bindings.chunk_by_mut(|a, b| a.binding == b.binding) {
        let place = places.iter().find(|place| (place.set, place.binding) == (both[0].set, both[0].binding));
        let place = place.ok_or_else(|| about(&both[0], "the set's layout does not place it"))?;
        // The sampler of a combined image and sampler follows the image. Other kinds are views of one descriptor.
        let mut bytes = 0;
        for binding in &mut *both {
            let start = if binding.kind == DescriptorKind::Sampler { bytes } else { 0 };
            (binding.offset, binding.stride) = (place.offset.saturating_add(start), place.stride);
            bytes = bytes.max(start + binding.kind.bytes());
            let end = u64::from(binding.offset) + u64::from(binding.count) * u64::from(binding.stride);
            Error::check_limit("bytes of descriptors in a set", end, MAX_SET_BYTES)?;
        }
        if (place.offset | place.stride) % 4 != 0 || both[0].count > 1 && place.stride < bytes {
            return Err(about(
                &both[0],
                &format!("offset and stride must be multiples of 4, with room for {bytes} bytes"),
            ));
        }
    }
    Ok(())
}

/// Refuses two bindings of a set with a byte in common. Their elements may alternate.
fn check_apart(set: &[Binding], module: &Module) -> Result<(), Error> {
    let runtime_arrays =
        module.resources.values().iter().filter(|resource| resource.set == set[0].set && resource.count == 0);
    let runtime_arrays: Vec<_> = runtime_arrays.map(|resource| resource.binding).collect();
    let mut sorted: SmallVec<[Binding; 16]> = set.iter().cloned().collect();
    // Only the driver knows the length of a runtime array.
    sorted.iter_mut().filter(|binding| runtime_arrays.contains(&binding.binding)).for_each(|binding| binding.count = 1);
    sorted.sort_by_key(|binding| binding.offset);
    for (position, first) in sorted.iter().enumerate() {
        let end = first.offset + (first.count - 1) * first.stride + first.kind.bytes();
        let mut within = sorted[position + 1..].iter().take_while(|second| second.offset < end);
        if let Some(second) = within.find(|second| second.binding != first.binding && overlap(first, second)) {
            return Err(about(second, &format!("its descriptors overlap those of binding {}", first.binding)));
        }
    }
    Ok(())
}

/// Whether an element of `second`, which starts no earlier than `first`, meets one of `first`.
fn overlap(first: &Binding, second: &Binding) -> bool {
    let stride = if first.count > 1 { first.stride } else { MAX_SET_BYTES };
    // Both strides are multiples of 4, so the places of `second` between the elements of `first` repeat after so many.
    let period = stride / 4;
    let starts = (0..second.count.min(period)).map(|element| second.offset - first.offset + element * second.stride);
    starts.take_while(|start| start / stride < first.count).any(|start| {
        let reaches_next = start % stride + second.kind.bytes() > stride && start / stride + 1 < first.count;
        start % stride < first.kind.bytes() || reaches_next
    })
}
