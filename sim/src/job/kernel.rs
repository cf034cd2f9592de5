//! Launches a kernel as an HSA runtime would, from its descriptor and metadata alone.

use super::bind::{halves, map_table, place};
use super::description::{self, Data};
use super::resources::Resources;
use super::{Job, JobError, invalid, load};
use crate::device::Device;
use crate::driver::{self, BoundProgram, Grid, Program, SCRATCH_BASE};
use crate::memory::{Memory, PRIVATE_BASE, SHARED_BASE, bytes_of};
use gcnc_machine::object::hsa::KernelProperties;
use gcnc_machine::object::registers::USER_SGPR;
use gcnc_machine::object::{CodeObject, Kernel};
use gcnc_machine::target::Capabilities;

/// The stack that a kernel gets if its metadata cannot tell how much it needs.
const DYNAMIC_STACK_BYTES: u32 = 1 << 14;

/// The hidden arguments that are not 0: each one's kind, usual offset, size and value.
fn hidden_values(grid: Grid) -> Vec<(String, usize, usize, u64)> {
    let dimensions = grid.lanes.iter().rposition(|&lanes| lanes > 1).map_or(1, |axis| axis as u64 + 1);
    let mut values = vec![
        ("hidden_grid_dims".to_owned(), 64, 2, dimensions),
        ("hidden_private_base".to_owned(), 192, 4, PRIVATE_BASE >> 32),
        ("hidden_shared_base".to_owned(), 196, 4, SHARED_BASE >> 32),
    ];
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let (lanes, size) = (grid.lanes[axis], u64::from(grid.group_size[axis].max(1)));
        values.push((format!("hidden_block_count_{name}"), 4 * axis, 4, lanes / size));
        values.push((format!("hidden_group_size_{name}"), 12 + 2 * axis, 2, size));
        values.push((format!("hidden_remainder_{name}"), 18 + 2 * axis, 2, lanes % size));
    }
    values
}

/// The block of hidden arguments, as version 5 lays it out.
pub(super) fn hidden_arguments(grid: Grid) -> Vec<u8> {
    let mut block = vec![0; 256];
    for (_, offset, size, value) in hidden_values(grid) {
        block[offset..offset + size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
    block
}

pub(super) fn run(
    job: &Job,
    step: &description::Kernel,
    resources: &Resources<'_>,
    device: &mut Device<'_>,
) -> Result<(), JobError> {
    let name = step.object.replace("{target}", device.target.name());
    let bytes = job.read(&name)?;
    let object = load::parse(&bytes, device).map_err(|error| error.within(name.clone()))?;
    let kernel = object.kernels.iter().find(|kernel| kernel.metadata.name == step.name);
    let mut kernel = kernel.ok_or_else(|| invalid!("{name} has no kernel {:?}", step.name))?.clone();
    if object.segments.is_empty() {
        return Err(invalid!("{name} is not linked"));
    }
    let arguments = arguments(&mut kernel, &step.args, resources)?;
    launch(device, &object, kernel, Grid { lanes: step.grid.map(u64::from), group_size: step.workgroup }, arguments)
}

/// Runs a kernel of a linked object. `arguments` are the bytes of those that are not hidden.
pub(super) fn launch(
    device: &mut Device<'_>,
    object: &CodeObject<'_>,
    mut kernel: Kernel,
    grid: Grid,
    mut arguments: Vec<u8>,
) -> Result<(), JobError> {
    check_grid(&kernel, grid)?;
    if kernel.metadata.uses_dynamic_stack {
        kernel.descriptor.scratch_bytes = kernel.descriptor.scratch_bytes.saturating_add(DYNAMIC_STACK_BYTES);
    }
    place(&mut arguments, kernel.metadata.kernarg_segment_size.into(), &[])?;
    let values = hidden_values(grid);
    for argument in &kernel.metadata.args {
        if let Some((_, _, size, value)) = values.iter().find(|value| value.0 == argument.value_kind) {
            place(&mut arguments, argument.offset.into(), &value.to_le_bytes()[..*size])?;
        }
    }
    let mark = device.memory.mark();
    let outcome = load_and_dispatch(device, object, &kernel, grid, &arguments);
    device.memory.unmap_since(mark);
    outcome
}

fn load_and_dispatch(
    device: &mut Device<'_>,
    object: &CodeObject<'_>,
    kernel: &Kernel,
    grid: Grid,
    arguments: &[u8],
) -> Result<(), JobError> {
    let program_resources = driver::kernel_resources(kernel, object.target_at(kernel.entry))?;
    let program = Program::load(object, kernel.entry, program_resources, &mut device.memory)?;
    let has_global = device.target.has(Capabilities::GLOBAL);
    let mut user_sgprs = Vec::new();
    for property in kernel.descriptor.properties.iter() {
        user_sgprs.extend(match property {
            KernelProperties::PRIVATE_SEGMENT_BUFFER => program.scratch_descriptor().to_vec(),
            KernelProperties::DISPATCH_PTR => map_packet(kernel, grid, &mut device.memory)?,
            KernelProperties::QUEUE_PTR => map_queue(&mut device.memory)?,
            KernelProperties::KERNARG_SEGMENT_PTR => map_table(&mut device.memory, arguments.to_vec())?,
            KernelProperties::DISPATCH_ID => halves(0),
            KernelProperties::FLAT_SCRATCH_INIT if has_global => halves(SCRATCH_BASE),
            KernelProperties::FLAT_SCRATCH_INIT => vec![0, kernel.descriptor.scratch_bytes],
            KernelProperties::PRIVATE_SEGMENT_SIZE => vec![kernel.descriptor.scratch_bytes],
            _ => Vec::new(),
        });
    }
    let mut user_sgprs: Vec<_> = user_sgprs.into_iter().map(Some).collect();
    // A kernel may ask for more, which stay unwritten.
    user_sgprs.resize(user_sgprs.len().max(USER_SGPR.get(kernel.descriptor.rsrc2) as usize), None);
    Ok(driver::dispatch(device, BoundProgram { program: &program, user_sgprs: &user_sgprs }, grid)?)
}

fn check_grid(kernel: &Kernel, Grid { lanes, group_size: size }: Grid) -> Result<(), JobError> {
    let metadata = &kernel.metadata;
    let limits = [metadata.max_num_workgroups_x, metadata.max_num_workgroups_y, metadata.max_num_workgroups_z];
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let groups = lanes[axis].div_ceil(size[axis].max(1).into());
        if let Some(most) = limits[axis].filter(|&most| groups > most.into()) {
            return Err(invalid!("the kernel takes at most {most} work groups along {name}, not {groups}"));
        }
    }
    let (lanes, most) =
        (size.iter().fold(1u32, |lanes, &size| lanes.saturating_mul(size)), kernel.metadata.max_flat_workgroup_size);
    match kernel.metadata.reqd_workgroup_size {
        Some(required) if required != size => Err(invalid!("the kernel needs work groups of {required:?}")),
        _ if lanes > most => Err(invalid!("the kernel takes work groups of at most {most} lanes")),
        _ => Ok(()),
    }
}

/// Lays out the arguments. One that points to LDS adds to the kernel's LDS as many bytes as its data has.
fn arguments(kernel: &mut Kernel, given: &[Data], resources: &Resources<'_>) -> Result<Vec<u8>, JobError> {
    let explicit: Vec<_> = kernel.metadata.args.iter().filter(|argument| !argument.is_hidden()).collect();
    if explicit.len() != given.len() {
        return Err(invalid!("the kernel takes {} arguments, not {}", explicit.len(), given.len()));
    }
    let mut table = Vec::new();
    for (number, (argument, data)) in (1..).zip(explicit.into_iter().zip(given)) {
        let mut bytes = resources.bytes(data).map_err(|error| error.within(format!("argument {number}")))?;
        if argument.value_kind == "dynamic_shared_pointer" {
            let alignment = argument.pointee_align.unwrap_or(16).max(1);
            let start = kernel.descriptor.lds_bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
            kernel.descriptor.lds_bytes = start.saturating_add(bytes.len() as u32);
            bytes = bytes_of(&[start]);
        }
        if bytes.len() != argument.size as usize {
            return Err(invalid!("argument {number} takes {} bytes, not {}", argument.size, bytes.len()));
        }
        place(&mut table, argument.offset.into(), &bytes)?;
    }
    Ok(table)
}

/// The fields of a dispatch packet that kernels read.
fn map_packet(kernel: &Kernel, grid: Grid, memory: &mut Memory) -> Result<Vec<u32>, JobError> {
    const KERNEL_DISPATCH: u32 = 2;
    let ([width, height, depth], [x, y, z]) = (grid.group_size, grid.lanes.map(|lanes| lanes as u32));
    let dimensions = u32::from(hidden_arguments(grid)[64]);
    let (scratch, lds) = (kernel.descriptor.scratch_bytes, kernel.descriptor.lds_bytes);
    map_table(
        memory,
        bytes_of(&[KERNEL_DISPATCH | dimensions << 16, width | height << 16, depth, x, y, z, scratch, lds]),
    )
}

/// Older kernels read the high halves of the flat windows from their queue.
fn map_queue(memory: &mut Memory) -> Result<Vec<u32>, JobError> {
    map_table(memory, [vec![0; 64], bytes_of(&[SHARED_BASE, PRIVATE_BASE].map(|base| (base >> 32) as u32))].concat())
}
