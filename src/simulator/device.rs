//! Runs HSA kernels one by one, on memory that stays.

use super::JobError;
use crate::Target;
use gcnc_sim::{KernelLaunch, Limits, Runtime};
use std::fmt;

/// A simulated GPU for kernels of the amdhsa ABI. It has 1 GiB of memory, which it keeps between launches.
pub struct Device {
    runtime: Runtime,
    is_strict: bool,
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("is_strict", &self.is_strict).finish_non_exhaustive()
    }
}

/// A kernel to run, and on what.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The code object, from gcnc or from another compiler.
    pub object: &'a [u8],
    /// How many work groups run, along each axis.
    pub groups: [u32; 3],
    /// The arguments, at the offsets that the metadata gives. The device adds the hidden ones.
    pub arguments: &'a [u8],
    /// The kernel's name. It is needed only if the object has several.
    pub name: Option<&'a str>,
    /// The size of a work group. It is needed only if the kernel requires none, as gcnc's always do.
    pub group_size: Option<[u32; 3]>,
}

impl<'a> Launch<'a> {
    /// A launch of the object's only kernel, in work groups of the size that it requires.
    pub fn new(object: &'a [u8], groups: [u32; 3], arguments: &'a [u8]) -> Self {
        Self { object, groups, arguments, name: None, group_size: None }
    }
}

/// What a launch that ran to its end has to say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many instructions all waves ran.
    pub instructions: u64,
    /// What the simulator found suspect, but went on past.
    pub warnings: Vec<String>,
}

impl Device {
    /// A chip with nothing allocated.
    pub fn new(target: Target) -> Self {
        Self { runtime: Runtime::new(target, Limits::default()), is_strict: false }
    }

    /// Says whether a fault in a kernel's own source is an error, and not a warning: a race, or the use of an undefined
    /// value.
    pub fn set_strict(&mut self, is_strict: bool) {
        self.is_strict = is_strict;
    }

    /// The address of `bytes` new zeros, a multiple of 256. Nothing lies beside them, so an access past either end faults.
    pub fn allocate(&mut self, bytes: u64) -> Result<u64, JobError> {
        self.runtime.allocate(bytes).map_err(JobError::new)
    }

    /// Takes back the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), JobError> {
        self.runtime.free(address).map_err(JobError::new)
    }

    /// The `len` bytes at `address`, which must lie within one allocation.
    pub fn read(&self, address: u64, len: usize) -> Result<&[u8], JobError> {
        self.runtime.bytes(address, len).map_err(JobError::new)
    }

    /// Copies `bytes` to `address`, likewise.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), JobError> {
        self.runtime.bytes_mut(address, bytes.len()).map_err(JobError::new)?.copy_from_slice(bytes);
        Ok(())
    }

    /// Runs a kernel to its end. After an error the device still works, and memory holds what had been stored by then.
    pub fn launch(&mut self, launch: Launch<'_>) -> Result<Report, JobError> {
        let Launch { object, groups, arguments, name, group_size } = launch;
        let launch = KernelLaunch { object, name, groups, group_size, arguments, is_strict: self.is_strict };
        let (instructions, warnings) = self.runtime.launch(launch).map_err(JobError::new)?;
        Ok(Report { instructions, warnings: warnings.iter().map(ToString::to_string).collect() })
    }
}
