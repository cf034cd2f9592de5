//! The ways to compile.

use crate::c_string;
use crate::error::{GcncError, guarded};
use crate::options::GcncOptions;
use crate::shader::GcncShader;
use gcnc::{CacheKey, Compiler, Listing, Options};
use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;

/// A compiler that keeps its buffers between shaders. Any number of threads may use it at once.
pub struct GcncCompiler(Compiler);

/// Makes a compiler. The result is never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_compiler_new() -> Box<GcncCompiler> {
    Box::new(GcncCompiler(Compiler::new()))
}

/// Frees a compiler. Its shaders live on.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_compiler_free(compiler: Option<Box<GcncCompiler>>) {
    drop(compiler);
}

/// Compiles `size` bytes of SPIR-V, in either byte order, or of IR text.
///
/// Returns NULL and sets `*shader`, or returns an error and sets `*shader` to NULL. The caller frees either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_compile(
    compiler: Option<&GcncCompiler>,
    options: Option<&GcncOptions>,
    source: *const c_void,
    size: usize,
    shader: *mut *mut GcncShader,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let place = cleared(shader, "shader")?;
        let shader = inner(compiler)?.compile(bytes(source, size)?, checked(options)?)?;
        place.write(GcncShader::give(shader));
        Ok(())
    })
}

/// Compiles a vertex shader and a fragment shader that are only ever used together, as `gcnc_compile` compiles one.
/// Varyings that are not read are dropped, and the rest are packed into new locations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_compile_linked(
    compiler: Option<&GcncCompiler>,
    vertex_options: Option<&GcncOptions>,
    vertex_source: *const c_void,
    vertex_size: usize,
    fragment_options: Option<&GcncOptions>,
    fragment_source: *const c_void,
    fragment_size: usize,
    vertex: *mut *mut GcncShader,
    fragment: *mut *mut GcncShader,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let (first, second) = (cleared(vertex, "vertex"), cleared(fragment, "fragment"));
        let places = [first?, second?];
        let shaders = inner(compiler)?.compile_linked(
            (bytes(vertex_source, vertex_size)?, checked(vertex_options)?),
            (bytes(fragment_source, fragment_size)?, checked(fragment_options)?),
        )?;
        places.into_iter().zip(shaders).for_each(|(place, shader)| place.write(GcncShader::give(shader)));
        Ok(())
    })
}

/// Makes the prolog of a vertex shader that was compiled with `GCNC_SWITCH_VERTEX_PROLOG`, for the attributes in
/// `options`, or the epilog of a fragment shader with `GCNC_SWITCH_FRAGMENT_EPILOG`, for the colour formats there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_compile_part(
    compiler: Option<&GcncCompiler>,
    options: Option<&GcncOptions>,
    shader: Option<&GcncShader>,
    part: *mut *mut GcncShader,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let (place, info) = (cleared(part, "part")?, shader.ok_or_else(|| GcncError::null("shader"))?.shader.info());
        let compile = if info.pixel.is_some() { Compiler::compile_epilog } else { Compiler::compile_prolog };
        place.write(GcncShader::give(compile(inner(compiler)?, info, checked(options)?)?));
        Ok(())
    })
}

/// Writes the 32 bytes of a hash of all that `gcnc_compile` depends on: this build, the options and the source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_cache_key(
    options: Option<&GcncOptions>,
    source: *const c_void,
    size: usize,
    key: *mut u8,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe { write_key(CacheKey::new(bytes(source, size)?, checked(options)?), key) })
}

pub(crate) unsafe fn write_key(CacheKey(bytes): CacheKey, place: *mut u8) -> Result<(), GcncError> {
    if place.is_null() {
        return Err(GcncError::null("key"));
    }
    // SAFETY: the caller promises room for it.
    unsafe { place.cast::<[u8; 32]>().write(bytes) };
    Ok(())
}

/// As `gcnc_compile`, but gives the machine code as text in LLVM's syntax. Free that with `gcnc_text_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_compile_to_assembly(
    compiler: Option<&GcncCompiler>,
    options: Option<&GcncOptions>,
    source: *const c_void,
    size: usize,
    text: *mut *mut c_char,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let place = cleared(text, "text")?;
        let listing = inner(compiler)?.list(bytes(source, size)?, checked(options)?, Listing::Assembly)?;
        place.write(c_string(&listing).into_raw());
        Ok(())
    })
}

/// Frees text from `gcnc_compile_to_assembly`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_text_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `CString::into_raw`.
        drop(unsafe { CString::from_raw(text) });
    }
}

pub(crate) fn inner(compiler: Option<&GcncCompiler>) -> Result<&Compiler, GcncError> {
    compiler.map(|compiler| &compiler.0).ok_or_else(|| GcncError::null("compiler"))
}

pub(crate) fn checked(options: Option<&GcncOptions>) -> Result<&Options, GcncError> {
    options.ok_or_else(|| GcncError::null("options"))?.0.as_ref().map_err(GcncError::clone)
}

pub(crate) unsafe fn bytes<'a>(source: *const c_void, size: usize) -> Result<&'a [u8], GcncError> {
    if source.is_null() {
        return Err(GcncError::null("source"));
    }
    // As a failed `ftell` gives.
    if isize::try_from(size).is_err() {
        return Err(GcncError::of_options(format_args!("no source has {size} bytes")));
    }
    // SAFETY: the caller promises that many bytes.
    Ok(unsafe { std::slice::from_raw_parts(source.cast(), size) })
}

/// The place for a result, set to NULL in case there is none.
pub(crate) unsafe fn cleared<T>(place: *mut *mut T, argument: &str) -> Result<*mut *mut T, GcncError> {
    if place.is_null() {
        return Err(GcncError::null(argument));
    }
    // SAFETY: the caller promises room for a pointer.
    unsafe { place.write(null_mut()) };
    Ok(place)
}
