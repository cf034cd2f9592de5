//! Errors, and the guard that keeps panics from C.

use crate::c_string;
use gcnc::ErrorKind;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What kind of thing went wrong: a `GCNC_ERROR_` value. Later releases may add some.
pub type GcncErrorKind = u32;
/// Nothing: the error is NULL.
pub const GCNC_ERROR_NONE: GcncErrorKind = 0;
/// The input breaks a rule of SPIR-V or of the IR.
pub const GCNC_ERROR_INVALID: GcncErrorKind = 1;
/// The input uses a feature that gcnc lacks.
pub const GCNC_ERROR_UNSUPPORTED: GcncErrorKind = 2;
/// The shader is past one of gcnc's limits, or the chip's.
pub const GCNC_ERROR_LIMIT: GcncErrorKind = 3;
/// An option or an argument is wrong, or does not fit the shader or the target.
pub const GCNC_ERROR_OPTIONS: GcncErrorKind = 4;
/// gcnc caught a mistake of its own, and made no code.
pub const GCNC_ERROR_INTERNAL: GcncErrorKind = 5;
/// The simulator refused a request, or stopped a kernel.
pub const GCNC_ERROR_DEVICE: GcncErrorKind = 6;

/// Why a shader was not compiled, or a kernel not run.
#[derive(Clone, Debug)]
pub struct GcncError {
    kind: GcncErrorKind,
    message: CString,
}

impl GcncError {
    pub(crate) fn of_options(problem: impl ToString) -> Self {
        Self { kind: GCNC_ERROR_OPTIONS, message: c_string(&problem.to_string()) }
    }

    pub(crate) fn null(argument: &str) -> Self {
        Self::of_options(format_args!("`{argument}` is NULL"))
    }
}

impl From<gcnc::Error> for GcncError {
    fn from(error: gcnc::Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Invalid => GCNC_ERROR_INVALID,
            ErrorKind::Unsupported => GCNC_ERROR_UNSUPPORTED,
            ErrorKind::Limit => GCNC_ERROR_LIMIT,
            ErrorKind::Options => GCNC_ERROR_OPTIONS,
            _ => GCNC_ERROR_INTERNAL,
        };
        Self { kind, message: c_string(&error.to_string()) }
    }
}

#[cfg(feature = "simulator")]
impl From<gcnc::simulator::JobError> for GcncError {
    fn from(error: gcnc::simulator::JobError) -> Self {
        Self { kind: GCNC_ERROR_DEVICE, message: c_string(&error.to_string()) }
    }
}

/// Runs `work`, and gives its error. A panic becomes one. A compiler drops the buffers that it was using then, so it
/// stays fit for use.
pub(crate) fn guarded(work: impl FnOnce() -> Result<(), GcncError>) -> Option<Box<GcncError>> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("internal error: {}", text.unwrap_or("a panic"));
        Err(GcncError { kind: GCNC_ERROR_INTERNAL, message: c_string(&message) })
    });
    outcome.err().map(Box::new)
}

/// What kind of thing went wrong.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_error_kind(error: Option<&GcncError>) -> GcncErrorKind {
    error.map_or(GCNC_ERROR_NONE, |error| error.kind)
}

/// A message in UTF-8 that names the cause and the place. It is never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_error_message(error: Option<&GcncError>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_error_free(error: Option<Box<GcncError>>) {
    drop(error);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let index = std::hint::black_box(7);
        let error = guarded(|| panic!("no \0 block {index}")).unwrap();
        assert_eq!((error.kind, &*error.message), (GCNC_ERROR_INTERNAL, c"internal error: no \\0 block 7"));
    }
}
