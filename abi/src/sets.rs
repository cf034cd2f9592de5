//! Places the descriptors that a shader uses within their sets, or among its kernel arguments.

use crate::caller::{DescriptorPlace, Layout};
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::usage::{ResourceUse, Usage};
use gcnc_entity::{EntityMap, sort_by_key};
use gcnc_ir::{Module, ResourceId, ResourceKind};
use gcnc_machine::info::{Abi, Binding, DescriptorHome, DescriptorKind, ShaderInfo};
use smallvec::SmallVec;

/// The room that an array of descriptors gets if the shader does not say how long it is.
const RUNTIME_ARRAY_ELEMENTS: u32 = 4096;
const MAX_SHORT_ARRAY: u32 = 16;
const MAX_SETS: u32 = 256;
/// The longest array among whose immutable samplers or dynamic offsets the code chooses.
const MAX_CHOICES: u32 = 64;
pub const MAX_SET_BYTES: u32 = 1 << 30;

/// Where the descriptors that a shader uses have been put.
#[derive(Debug, Default)]
pub struct PlacedDescriptors {
    /// For each resource that is used, its place in the list of bindings.
    pub bindings: EntityMap<ResourceId, Option<usize>>,
    /// The sets whose tables are read, in order.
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

fn is_buffer(kind: DescriptorKind) -> bool {
    matches!(kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer)
}

/// Fills the `shader`'s bindings, in the order of their sets and numbers. `usage` gains the push constants that they need.
pub fn place_descriptors(
    module: &Module,
    usage: &mut Usage,
    pipeline: &Pipeline,
    shader: &mut ShaderInfo,
) -> Result<PlacedDescriptors, Error> {
    let (mut placed, bindings) = (PlacedDescriptors::default(), &mut shader.bindings);
    list_bindings(module, usage, pipeline.abi, &mut placed, bindings);
    if pipeline.abi == Abi::AmdHsa {
        if let Some(other) = bindings.iter().find(|binding| !is_buffer(binding.kind)) {
            return Err(binding_error(other, "the amdhsa ABI has no images, samplers or texel buffers"));
        }
        placed.kernel_argument_bytes = pack(bindings)?;
    } else {
        bindings.iter_mut().try_for_each(|binding| find_home_outside_tables(binding, &pipeline.layout))?;
        for set in bindings.chunk_by_mut(|a, b| a.set == b.set) {
            Error::check_limit("descriptor sets", u64::from(set[0].set) + 1, MAX_SETS)?;
            if pipeline.descriptors.iter().any(|place| place.set == set[0].set) {
                place_as_given(set, &pipeline.descriptors)?;
                check_disjoint(set, module)?;
            } else {
                pack(set)?;
            }
        }
    }
    for binding in usage.chosen.iter().filter_map(|&id| Some(&bindings[placed.bindings[id]?])) {
        let is_made = binding.inline_bytes.or(binding.dynamic_offset).is_some();
        if is_made || matches!(binding.home, DescriptorHome::UserData | DescriptorHome::Code) {
            return Err(binding_error(
                binding,
                "the shader chooses between it and another, so it must lie whole in a table",
            ));
        }
    }
    for binding in &*bindings {
        if binding.home == DescriptorHome::Set && placed.sets.last() != Some(&binding.set) {
            placed.sets.push(binding.set);
        }
        usage.indexes_push_constants |= binding.home == DescriptorHome::PushConstants;
        if let Some(offset) = binding.index_push_constant {
            shader.push_constant_bytes = shader.push_constant_bytes.max(offset + 4);
            if let Err(position) = usage.push_dwords.binary_search(&(offset / 4)) {
                usage.push_dwords.insert(position, offset / 4);
            }
        }
    }
    Ok(placed)
}

/// Notes whether a binding is an immutable sampler, or lies in user data.
fn find_home_outside_tables(binding: &mut Binding, layout: &Layout) -> Result<(), Error> {
    if let Some(samplers) = layout.samplers_of(binding) {
        // Only the layout knows the length of a runtime array.
        (binding.home, binding.count) = (DescriptorHome::Code, binding.count.min(samplers.len() as u32));
        let is_unfit =
            binding.count == 0 || binding.count > MAX_CHOICES && samplers.windows(2).any(|it| it[0] != it[1]);
        return if is_unfit {
            Err(binding_error(binding, "it needs 1 to 64 immutable samplers, or equal ones"))
        } else {
            Ok(())
        };
    }
    if layout.places(binding.as_user_data()) {
        binding.home = DescriptorHome::UserData;
        if binding.count > 1 {
            return Err(binding_error(binding, "it is an array, which cannot lie in user data"));
        }
    }
    Ok(())
}

/// Resources of one kind that share a set and a number are views of one binding.
fn list_bindings(
    module: &Module,
    usage: &Usage,
    abi: Abi,
    placed: &mut PlacedDescriptors,
    bindings: &mut Vec<Binding>,
) {
    let key = |id: ResourceId| {
        let resource = module.resources[id];
        (resource.set, resource.binding, descriptor_kind(resource.kind))
    };
    let is_used = |id: ResourceId| usage.resources[id] != ResourceUse::Unused;
    // A kernel's caller passes every buffer that is declared, and cannot know which are left after optimisation.
    let is_argument = |id: ResourceId| abi == Abi::AmdHsa && is_buffer(descriptor_kind(module.resources[id].kind));
    let mut used: SmallVec<[ResourceId; 16]> =
        module.resources.keys().filter(|&id| is_used(id) || is_argument(id)).collect();
    sort_by_key(&mut used, |&id| key(id));
    placed.bindings.reset(module.resources.len(), None);
    for views in used.chunk_by(|&a, &b| key(a) == key(b)) {
        let (set, number, kind) = key(views[0]);
        let mut binding = Binding::new(set, number, kind, 1);
        binding.unused = !views.iter().any(|&id| is_used(id));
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

fn binding_error(binding: &Binding, problem: &str) -> Error {
    Error::Options(format!("set {}, binding {}: {problem}", binding.set, binding.binding))
}

/// Puts the bindings one after another, the long arrays last so that the others keep small offsets.
fn pack(bindings: &mut [Binding]) -> Result<u32, Error> {
    let mut end = 0;
    for long in [false, true] {
        let in_set = bindings.iter_mut().filter(|binding| binding.home == DescriptorHome::Set);
        for binding in in_set.filter(|binding| (binding.count > MAX_SHORT_ARRAY) == long) {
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
        // The sampler of a combined image and sampler follows the image. Other kinds are views of one descriptor.
        let mut bytes = 0;
        for binding in both.iter_mut().filter(|binding| binding.home == DescriptorHome::Set) {
            let place = place.ok_or_else(|| binding_error(binding, "the set's layout does not place it"))?;
            let start = if binding.kind == DescriptorKind::Sampler { place.sampler_offset.unwrap_or(bytes) } else { 0 };
            take_place(binding, place, start).map_err(|problem| binding_error(binding, problem))?;
            if start != 0 && start < bytes {
                return Err(binding_error(binding, "its sampler overlaps its image"));
            }
            bytes = bytes.max(start.saturating_add(binding.element_bytes()));
            let elements = u64::from(binding.count - 1) * u64::from(binding.stride);
            let end = u64::from(binding.offset) + elements + u64::from(binding.element_bytes());
            Error::check_limit("bytes of descriptors in a set", end, MAX_SET_BYTES)?;
            if (binding.offset | place.stride) % 4 != 0 || binding.count > 1 && place.stride < bytes {
                let problem = format!("offset and stride must be multiples of 4, with room for {bytes} bytes");
                return Err(binding_error(binding, &problem));
            }
        }
    }
    Ok(())
}

/// Gives `binding` what `place` says, from `start` bytes into each element.
fn take_place(binding: &mut Binding, place: &DescriptorPlace, start: u32) -> Result<(), &'static str> {
    const MAX_PUSH_CONSTANT: u32 = crate::MAX_PUSH_CONSTANT_BYTES - 4;
    (binding.offset, binding.stride, binding.home) = (place.offset.saturating_add(start), place.stride, place.home);
    (binding.inline_bytes, binding.dynamic_offset) = (place.inline_bytes, place.dynamic_offset);
    binding.index_push_constant = place.index_push_constant;
    let is_block = binding.kind == DescriptorKind::UniformBuffer && binding.count == 1;
    Err(match *place {
        DescriptorPlace { home: DescriptorHome::UserData | DescriptorHome::Code, .. } => {
            "its home is no table; list it in the user data, or among the immutable samplers"
        }
        DescriptorPlace { inline_bytes: Some(_), .. } if !is_block => "only a single uniform buffer can be inline",
        DescriptorPlace { inline_bytes: Some(_), home, dynamic_offset, index_push_constant, .. }
            if home != DescriptorHome::Set || dynamic_offset.or(index_push_constant).is_some() =>
        {
            "an inline block lies at a fixed place in its own set"
        }
        DescriptorPlace { dynamic_offset: Some(first), .. }
            if !is_buffer(binding.kind)
                || binding.count > MAX_CHOICES
                || first.checked_add(binding.count).is_none() =>
        {
            "only up to 64 uniform or storage buffers can have dynamic offsets"
        }
        DescriptorPlace { index_push_constant: Some(offset), .. } if offset % 4 != 0 || offset > MAX_PUSH_CONSTANT => {
            "its index must lie at a multiple of 4 within the push constants"
        }
        _ => return Ok(()),
    })
}

/// Refuses two bindings of a set with a byte in common. Their elements may alternate.
fn check_disjoint(set: &[Binding], module: &Module) -> Result<(), Error> {
    let runtime_arrays =
        module.resources.values().iter().filter(|resource| resource.set == set[0].set && resource.count == 0);
    let runtime_arrays: Vec<_> = runtime_arrays.map(|resource| resource.binding).collect();
    let mut sorted: SmallVec<[Binding; 16]> = set.iter().filter(|it| it.home == DescriptorHome::Set).cloned().collect();
    // Only the driver knows the length of a runtime array.
    sorted.iter_mut().filter(|binding| runtime_arrays.contains(&binding.binding)).for_each(|binding| binding.count = 1);
    sort_by_key(&mut sorted, |binding| binding.offset);
    for (position, first) in sorted.iter().enumerate() {
        let end = first.offset + (first.count - 1) * first.stride + first.element_bytes();
        let mut within = sorted[position + 1..].iter().take_while(|second| second.offset < end);
        if let Some(second) = within.find(|second| second.binding != first.binding && overlap(first, second)) {
            return Err(binding_error(second, &format!("its descriptors overlap those of binding {}", first.binding)));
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
        let reaches_next = start % stride + second.element_bytes() > stride && start / stride + 1 < first.count;
        start % stride < first.element_bytes() || reaches_next
    })
}
