//! The C interface. cbindgen makes `include/gcnc.h` from these files, so their doc comments are written for C.
//!
//! C passes choices as plain integers, which are checked, because an integer that is no variant of a Rust enum would be
//! undefined behaviour. References stand for pointers wherever they can.

#![allow(unsafe_code, reason = "C hands over raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the top of the header has the one rule for all pointers")]

mod compiler;
mod error;
mod layout;
mod names;
mod options;
mod pipeline;
mod reflection;
mod shader;
#[cfg(feature = "simulator")]
mod simulator;
mod user_data;

use std::ffi::{CString, c_char};

/// The release of gcnc, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Text for C, which cannot hold a zero byte.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A list for C: its start, or NULL if it is empty, and its length in `count`.
unsafe fn list<T>(items: Option<&[T]>, count: *mut usize) -> *const T {
    let items = items.unwrap_or_default();
    if !count.is_null() {
        // SAFETY: the caller promises room for it.
        unsafe { count.write(items.len()) };
    }
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}
