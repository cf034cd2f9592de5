//! Runs kernels in the simulator.

use crate::c_string;
use crate::compiler::{checked, cleared};
use crate::error::{GcncError, guarded};
use crate::options::{GcncOptions, text};
use gcnc::simulator::{Device, Launch};
use std::ffi::{CString, c_char, c_void};

/// A simulated GPU for kernels of the amdhsa ABI. It has 1 GiB of memory, which it keeps between launches. Only one thread
/// at a time may use it.
pub struct GcncDevice {
    device: Device,
    /// What the last launch had to say.
    instructions: u64,
    warnings: Vec<CString>,
}

/// A kernel to run, and on what.
#[repr(C)]
pub struct GcncLaunch {
    /// The code object, as `gcnc_shader_object` gives it, or from another compiler.
    pub object: *const c_void,
    /// Its size in bytes.
    pub object_size: usize,
    /// The arguments, at the offsets that the metadata gives: for parameters, a struct of them. The device adds the hidden
    /// ones.
    pub arguments: *const c_void,
    /// Their size in bytes.
    pub arguments_size: usize,
    /// How many work groups run, along each axis.
    pub groups: [u32; 3],
    /// The size of a work group, or zeros for the one that the kernel requires.
    pub group_size: [u32; 3],
    /// The kernel's name, or NULL if the object has only one.
    pub name: *const c_char,
}

fn inner(device: Option<&mut GcncDevice>) -> Result<&mut GcncDevice, GcncError> {
    device.ok_or_else(|| GcncError::null("device"))
}

/// `start` may be NULL if there are no bytes.
unsafe fn given<'a>(start: *const c_void, size: usize, argument: &str) -> Result<&'a [u8], GcncError> {
    match size {
        0 => Ok(&[]),
        _ if start.is_null() => Err(GcncError::null(argument)),
        _ if isize::try_from(size).is_err() => {
            Err(GcncError::of_options(format_args!("`{argument}` cannot have {size} bytes")))
        }
        // SAFETY: the caller promises that many bytes.
        _ => Ok(unsafe { std::slice::from_raw_parts(start.cast(), size) }),
    }
}

/// Makes a device of the chip that `options` name. If it is `strict`, a race or the use of an undefined value stops a
/// kernel; otherwise it is a warning.
///
/// Returns NULL and sets `*device`, or returns an error and sets `*device` to NULL. The caller frees either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_device_new(
    options: Option<&GcncOptions>,
    strict: bool,
    device: *mut *mut GcncDevice,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let (place, mut device) = (cleared(device, "device")?, Device::new(checked(options)?.target));
        device.set_strict(strict);
        place.write(Box::into_raw(Box::new(GcncDevice { device, instructions: 0, warnings: Vec::new() })));
        Ok(())
    })
}

/// Frees a device, and all its memory.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_device_free(device: Option<Box<GcncDevice>>) {
    drop(device);
}

/// Sets `*address` to that of `size` new zeros, a multiple of 256. An access past either end of them faults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_device_allocate(
    device: Option<&mut GcncDevice>,
    size: u64,
    address: *mut u64,
) -> Option<Box<GcncError>> {
    guarded(|| {
        if address.is_null() {
            return Err(GcncError::null("address"));
        }
        let start = inner(device)?.device.allocate(size)?;
        // SAFETY: the caller promises room for it.
        unsafe { address.write(start) };
        Ok(())
    })
}

/// Takes back the allocation that starts at `address`.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_device_release(device: Option<&mut GcncDevice>, address: u64) -> Option<Box<GcncError>> {
    guarded(|| Ok(inner(device)?.device.free(address)?))
}

/// Copies `size` bytes to the device, where they must lie within one allocation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_device_write(
    device: Option<&mut GcncDevice>,
    address: u64,
    bytes: *const c_void,
    size: usize,
) -> Option<Box<GcncError>> {
    guarded(|| Ok(inner(device)?.device.write(address, unsafe { given(bytes, size, "bytes") }?)?))
}

/// Copies `size` bytes from the device, likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_device_read(
    device: Option<&GcncDevice>,
    address: u64,
    bytes: *mut c_void,
    size: usize,
) -> Option<Box<GcncError>> {
    guarded(|| {
        let found = device.ok_or_else(|| GcncError::null("device"))?.device.read(address, size)?;
        if bytes.is_null() {
            return if size == 0 { Ok(()) } else { Err(GcncError::null("bytes")) };
        }
        // SAFETY: the caller promises room for them.
        unsafe { bytes.cast::<u8>().copy_from_nonoverlapping(found.as_ptr(), size) };
        Ok(())
    })
}

/// Runs a kernel to its end. After an error the device still works, and memory holds what had been stored by then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_device_launch(
    device: Option<&mut GcncDevice>,
    launch: Option<&GcncLaunch>,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let (device, wanted) = (inner(device)?, launch.ok_or_else(|| GcncError::null("launch"))?);
        (device.instructions, device.warnings) = Default::default();
        let object = given(wanted.object, wanted.object_size, "object")?;
        let mut launch =
            Launch::new(object, wanted.groups, given(wanted.arguments, wanted.arguments_size, "arguments")?);
        launch.name = if wanted.name.is_null() { None } else { Some(text(wanted.name, "name")?) };
        launch.group_size = Some(wanted.group_size).filter(|&size| size != [0; 3]);
        let report = device.device.launch(launch)?;
        device.instructions = report.instructions;
        device.warnings.extend(report.warnings.iter().map(|warning| c_string(warning)));
        Ok(())
    })
}

/// How many instructions the waves of the last launch ran.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_device_instructions(device: Option<&GcncDevice>) -> u64 {
    device.map_or(0, |device| device.instructions)
}

/// Warning `n` of the last launch, or NULL if it had no more. It lives until the next launch.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_device_warning(device: Option<&GcncDevice>, n: usize) -> *const c_char {
    device.and_then(|device| device.warnings.get(n)).map_or(std::ptr::null(), |warning| warning.as_ptr())
}
