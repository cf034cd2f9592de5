//! What makes a shader an HSA kernel: its limits, and the layout of its arguments.

use crate::error::{Error, check_limit, require};
use gcnc_entity::sort_by_key;
use gcnc_machine::info::{DescriptorKind, Parameter, ParameterType, ShaderInfo, Stage, UserData, UserSgprs};
use gcnc_machine::object::hsa::KernelArgument;

/// The size of HSA's block of hidden arguments.
const HIDDEN_BYTES: u32 = 256;
/// Where a kernel's arguments must end. Each is listed in the metadata, so this also bounds that.
const MAX_KERNARG_BYTES: u32 = 1 << 20;
/// A scalar load is widened to a power of two, which adds less than its own size and less than this.
const MAX_OVERREAD_BYTES: u32 = 32;
/// A buffer's address and size are read in one piece of this size.
pub(crate) const KERNARG_ALIGNMENT: u32 = 16;
const ADDRESS_BYTES: u32 = 8;

/// Refuses a shader that cannot be an HSA kernel.
pub(crate) fn check(shader: &ShaderInfo) -> Result<(), Error> {
    if shader.stage != Stage::Compute {
        return Err(Error::HsaStage);
    }
    let is_buffer = |kind| matches!(kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer);
    if let Some(binding) = shader.bindings.iter().find(|binding| !is_buffer(binding.kind)) {
        return Err(Error::HsaBinding { set: binding.set, binding: binding.binding });
    }
    // A runtime fills just these, in this order and without a gap.
    let is_as_hsa_fills = match shader.user_sgprs[..] {
        [] | [UserSgprs { first: 0, content: UserData::ScratchDescriptor | UserData::KernelArguments { .. }, .. }] => {
            true
        }
        [scratch, UserSgprs { first: 4, content: UserData::KernelArguments { .. }, .. }] => {
            scratch == UserSgprs::new(0, UserData::ScratchDescriptor)
        }
        _ => false,
    };
    require(is_as_hsa_fills, "an HSA runtime cannot fill these user SGPRs")?;
    check_limit("bytes of kernel arguments", arguments_end(shader), MAX_KERNARG_BYTES)
}

/// Where the push constants and the hidden arguments start, if the kernel has them.
fn other_arguments(shader: &ShaderInfo) -> (Option<u32>, Option<u32>) {
    for sgprs in &shader.user_sgprs {
        if let UserData::KernelArguments { push_constants, hidden } = sgprs.content {
            return ((shader.push_constant_bytes > 0).then_some(push_constants), hidden);
        }
    }
    (None, None)
}

/// The bytes of arguments that the kernel may read.
pub(crate) fn arguments_end(shader: &ShaderInfo) -> u64 {
    let (push_constants, hidden) = other_arguments(shader);
    let buffers = shader.bindings.iter().map(|binding| {
        (binding.offset, u64::from(binding.count) * u64::from(binding.stride.max(binding.kind.bytes())))
    });
    // A runtime maps no more than the declared size.
    let readable = shader.push_constant_bytes + shader.push_constant_bytes.min(MAX_OVERREAD_BYTES);
    let spans = buffers
        .chain(push_constants.map(|offset| (offset, readable.into())))
        .chain(hidden.map(|offset| (offset, HIDDEN_BYTES.into())));
    spans.map(|(offset, size)| u64::from(offset) + size).fold(0, u64::max)
}

/// The kernel's arguments by ascending offset.
pub(crate) fn arguments(shader: &ShaderInfo) -> Vec<KernelArgument> {
    let argument = |name, kind: &str, offset, size| KernelArgument {
        name,
        value_kind: kind.into(),
        offset,
        size,
        ..KernelArgument::default()
    };
    let mut args = Vec::new();
    for binding in &shader.bindings {
        for element in 0..binding.count {
            let name = format!("set{}_binding{}_{element}", binding.set, binding.binding);
            let offset = binding.offset + element * binding.stride;
            let size = argument(Some(format!("{name}_bytes")), "by_value", offset + ADDRESS_BYTES, 4);
            let address = argument(Some(name), "global_buffer", offset, ADDRESS_BYTES);
            args.extend([KernelArgument { address_space: Some("global".into()), ..address }, size]);
        }
    }
    let (push_constants, hidden) = other_arguments(shader);
    if let Some(start) = push_constants {
        for Parameter { name, ty, offset, .. } in &shader.parameters {
            let is_address = *ty == ParameterType::Address;
            let kind = if is_address { "global_buffer" } else { "by_value" };
            args.push(KernelArgument {
                address_space: is_address.then(|| "global".into()),
                type_name: (!is_address).then(|| format!("{ty:?}").to_lowercase()),
                ..argument(Some(name.clone()).filter(|name| !name.is_empty()), kind, start + offset, ty.bytes())
            });
        }
        let taken = shader.parameters.last().map_or(0, |last| last.end().next_multiple_of(4));
        if let Some(rest @ 1..) = shader.push_constant_bytes.checked_sub(taken) {
            args.push(argument(Some("push_constants".into()), "by_value", start + taken, rest));
        }
    }
    if let Some(hidden) = hidden {
        let counts = [("hidden_block_count_x", 0), ("hidden_block_count_y", 4), ("hidden_block_count_z", 8)];
        args.extend(counts.map(|(kind, offset)| argument(None, kind, hidden + offset, 4)));
    }
    sort_by_key(&mut args, |argument| argument.offset);
    args
}
