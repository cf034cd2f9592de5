//! An HSA runtime whose caller keeps memory between launches.

use super::{JobError, invalid, kernel, load};
use crate::device::Device;
use crate::driver::Grid;
use crate::fault::Fault;
use crate::limits::Limits;
use gcnc_machine::object::{CodeObject, Kernel};
use gcnc_machine::target::Target;

/// A caller's struct of arguments may be padded to a multiple of this.
const ARGUMENT_ALIGNMENT: u64 = 8;

/// A device, and the memory that has been allocated on it.
pub struct Runtime {
    device: Device<'static>,
}

/// A kernel to run, and on what.
#[derive(Clone, Copy, Debug)]
pub struct KernelLaunch<'a> {
    /// A linked object.
    pub object: &'a [u8],
    /// The kernel's name, unless the object has only one.
    pub name: Option<&'a str>,
    /// The work groups along each axis.
    pub groups: [u32; 3],
    /// The size of each, unless the kernel requires one.
    pub group_size: Option<[u32; 3]>,
    /// The arguments that are not hidden, each at its offset.
    pub arguments: &'a [u8],
    /// Whether a fault in the kernel's own source stops it.
    pub is_strict: bool,
}

fn not_allocated(address: u64, len: usize) -> JobError {
    invalid!("the {len} bytes at {address:#x} do not lie within one allocation")
}

fn find_kernel(object: &CodeObject<'_>, name: Option<&str>) -> Result<Kernel, JobError> {
    match (&object.kernels[..], name) {
        ([], _) => Err(invalid!("the object has no kernel; compile it for the amdhsa ABI")),
        _ if object.segments.is_empty() => Err(invalid!("the object is not linked")),
        ([only], None) => Ok(only.clone()),
        (several, None) => Err(invalid!("the object has {} kernels, so one must be named", several.len())),
        (all, Some(name)) => {
            let found = all.iter().find(|kernel| kernel.metadata.name == name);
            found.cloned().ok_or_else(|| invalid!("the object has no kernel {name:?}"))
        }
    }
}

fn check_arguments(kernel: &Kernel, given: usize) -> Result<(), JobError> {
    let explicit = kernel.metadata.args.iter().filter(|argument| !argument.is_hidden());
    if explicit.clone().any(|argument| argument.value_kind == "dynamic_shared_pointer") {
        return Err(invalid!("an argument points to LDS, whose size only a job can give"));
    }
    let end = explicit.map(|argument| u64::from(argument.offset) + u64::from(argument.size)).max().unwrap_or(0);
    match (end..=end.next_multiple_of(ARGUMENT_ALIGNMENT)).contains(&(given as u64)) {
        true => Ok(()),
        false => Err(invalid!("the kernel takes {end} bytes of arguments, not {given}")),
    }
}

impl Runtime {
    /// A device with nothing allocated.
    pub fn new(target: Target, limits: Limits) -> Self {
        Self { device: Device::new(target, limits) }
    }

    /// The address of `len` new zero bytes.
    pub fn allocate(&mut self, len: u64) -> Result<u64, JobError> {
        Ok(self.device.memory.allocate(len)?)
    }

    /// Takes an allocation back.
    pub fn free(&mut self, address: u64) -> Result<(), JobError> {
        self.device.memory.free(address).then_some(()).ok_or_else(|| invalid!("no allocation starts at {address:#x}"))
    }

    /// Some bytes of an allocation.
    pub fn bytes(&self, address: u64, len: usize) -> Result<&[u8], JobError> {
        self.device.memory.bytes(address, len).ok_or_else(|| not_allocated(address, len))
    }

    /// The same, to change.
    pub fn bytes_mut(&mut self, address: u64, len: usize) -> Result<&mut [u8], JobError> {
        self.device.memory.bytes_mut(address, len).ok_or_else(|| not_allocated(address, len))
    }

    /// Runs a kernel to its end. Returns how many instructions its waves ran, and the warnings.
    pub fn launch(&mut self, launch: KernelLaunch<'_>) -> Result<(u64, Vec<Fault>), JobError> {
        let device = &mut self.device;
        let object = load::parse(launch.object, device)?;
        let kernel = find_kernel(&object, launch.name)?;
        check_arguments(&kernel, launch.arguments.len())?;
        let size = launch.group_size.or(kernel.metadata.reqd_workgroup_size);
        let size = size.ok_or_else(|| invalid!("the kernel requires no size of work group, so one must be given"))?;
        (device.is_strict, device.instructions) = (launch.is_strict, 0);
        device.warnings.clear();
        kernel::launch(device, &object, kernel, Grid::of_groups(launch.groups, size), launch.arguments.to_vec())?;
        Ok((device.instructions, std::mem::take(&mut device.warnings)))
    }
}
