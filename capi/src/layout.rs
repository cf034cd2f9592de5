//! The caller's own binding model. `docs/drivers.md` explains it.

use crate::error::GcncError;
use crate::options::{GcncOptions, change, replace, unknown};
use crate::reflection::GCNC_NONE;
use crate::user_data::{GcncUserData, user_data};
use gcnc::{DescriptorHome, DescriptorPlace, ImmutableSamplers, Options, UserSgprs};

/// More samplers than any binding has.
const MAX_SAMPLERS: usize = 1 << 20;

/// Something about a binding beyond its offset and stride: a `GCNC_BINDING_` value.
pub type GcncBindingProperty = u32;
/// Where the sampler lies in each element, in bytes.
pub const GCNC_BINDING_SAMPLER_OFFSET: GcncBindingProperty = 0;
/// The number of the heap that holds its descriptors, in place of its set.
pub const GCNC_BINDING_HEAP: GcncBindingProperty = 1;
/// With any value but `GCNC_NONE`, its descriptors lie in the table of the push constants.
pub const GCNC_BINDING_WITH_PUSH_CONSTANTS: GcncBindingProperty = 2;
/// The size of an inline uniform block, whose data lies in the set.
pub const GCNC_BINDING_INLINE_BYTES: GcncBindingProperty = 3;
/// The number of the `GCNC_USER_DYNAMIC_OFFSET` that the shader adds to its first element.
pub const GCNC_BINDING_DYNAMIC_OFFSET: GcncBindingProperty = 4;
/// The byte offset of a push constant that is added to the index of each element.
pub const GCNC_BINDING_INDEX_PUSH_CONSTANT: GcncBindingProperty = 5;

/// Gives the addresses of tables 32 bits, with this high half. Those of scratch, the rings and the counters keep 64.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_address_high(options: Option<&mut GcncOptions>, high: u32) {
    change(options, |options| {
        options.layout.address_high = Some(high);
        Ok(())
    });
}

fn place(
    options: Option<&mut GcncOptions>,
    list: fn(&mut Options) -> &mut Vec<UserSgprs>,
    [first, content, argument, second_argument]: [u32; 4],
) {
    change(options, |options| {
        let content = user_data(content, argument, second_argument).ok_or_else(|| unknown(content, "user data"))?;
        let first = first.try_into().map_err(|_| unknown(first, "user SGPR or word"))?;
        replace(list(options), UserSgprs::new(first, content), |place| place.content);
        Ok(())
    });
}

/// Puts something in the user data registers from `first` on. Once one thing is placed, all that a shader needs must be.
/// The arguments are those of `GcncUserSgprs`.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_place_in_sgprs(
    options: Option<&mut GcncOptions>,
    first: u32,
    content: GcncUserData,
    argument: u32,
    second_argument: u32,
) {
    place(options, |options| &mut options.layout.user_sgprs, [first, content, argument, second_argument]);
}

/// The same in the words of the table whose address is `GCNC_USER_TABLE`.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_place_in_table(
    options: Option<&mut GcncOptions>,
    first: u32,
    content: GcncUserData,
    argument: u32,
    second_argument: u32,
) {
    place(options, |options| &mut options.layout.user_table, [first, content, argument, second_argument]);
}

/// Says more of a binding that `gcnc_options_place_binding` has placed. `GCNC_NONE` takes it back.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_describe_binding(
    options: Option<&mut GcncOptions>,
    set: u32,
    binding: u32,
    property: GcncBindingProperty,
    value: u32,
) {
    change(options, |options| {
        let is_meant = |place: &&mut DescriptorPlace| (place.set, place.binding) == (set, binding);
        let unplaced = || GcncError::of_options(format_args!("set {set}, binding {binding} has not been placed"));
        let place = options.descriptor_layout.iter_mut().find(is_meant).ok_or_else(unplaced)?;
        match (property, Some(value).filter(|&value| value != GCNC_NONE)) {
            (GCNC_BINDING_SAMPLER_OFFSET, value) => place.sampler_offset = value,
            (GCNC_BINDING_HEAP | GCNC_BINDING_WITH_PUSH_CONSTANTS, None) => place.home = DescriptorHome::Set,
            (GCNC_BINDING_HEAP, Some(heap)) => {
                place.home = DescriptorHome::Heap(heap.try_into().map_err(|_| unknown(heap, "heap"))?)
            }
            (GCNC_BINDING_WITH_PUSH_CONSTANTS, Some(_)) => place.home = DescriptorHome::PushConstants,
            (GCNC_BINDING_INLINE_BYTES, value) => place.inline_bytes = value,
            (GCNC_BINDING_DYNAMIC_OFFSET, value) => place.dynamic_offset = value,
            (GCNC_BINDING_INDEX_PUSH_CONSTANT, value) => place.index_push_constant = value,
            _ => return Err(unknown(property, "property of a binding")),
        }
        Ok(())
    });
}

/// Makes the `count` samplers of a binding part of the code. `words` has the four words of each one's descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_set_immutable_samplers(
    options: Option<&mut GcncOptions>,
    set: u32,
    binding: u32,
    words: *const u32,
    count: usize,
) {
    change(options, |options| {
        if words.is_null() {
            return Err(GcncError::null("words"));
        }
        if count > MAX_SAMPLERS {
            return Err(GcncError::of_options(format_args!("no binding has {count} samplers")));
        }
        // SAFETY: the caller promises so many samplers.
        let samplers = unsafe { std::slice::from_raw_parts(words.cast::<[u32; 4]>(), count) };
        let samplers = ImmutableSamplers::new(set, binding, samplers.to_vec());
        replace(&mut options.layout.immutable_samplers, samplers, |it| (it.set, it.binding));
        Ok(())
    });
}

/// Makes an attribute that `gcnc_options_set_vertex_attribute` has described lie `offset` bytes into the elements of
/// vertex buffer number `binding`. If it is per instance, `divisor` instances in a row share an element, or with 0 all.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_bind_vertex_attribute(
    options: Option<&mut GcncOptions>,
    location: u32,
    binding: u32,
    offset: u32,
    divisor: u32,
) {
    change(options, |options| {
        let attribute = options.vertex_attributes.iter_mut().find(|attribute| attribute.location == location);
        let attribute = attribute.ok_or_else(|| unknown(location, "vertex attribute"))?;
        attribute.binding = Some(binding.try_into().map_err(|_| unknown(binding, "vertex buffer"))?);
        (attribute.offset, attribute.divisor) = (offset, divisor);
        Ok(())
    });
}
