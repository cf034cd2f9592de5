//! Whole graphics pipelines.

use crate::compiler::{GcncCompiler, bytes, checked, cleared, inner, write_key};
use crate::error::{GcncError, guarded};
use crate::list;
use crate::options::GcncOptions;
use crate::reflection::{GcncRegister, registers};
use crate::shader::GcncShader;
use gcnc::{CacheKey, Options, RingUse, Source};
use std::ffi::c_void;

/// A pipeline has at most one shader for each of so many stages.
const MAX_STAGES: usize = 5;

/// One shader of a pipeline.
#[repr(C)]
pub struct GcncStageSource {
    /// What it is compiled for. The pipeline's state may stand in the options of any stage.
    pub options: *const GcncOptions,
    /// SPIR-V or IR text.
    pub source: *const c_void,
    /// Its size in bytes.
    pub size: usize,
}

/// The programs of a graphics pipeline, which work only together.
pub struct GcncPipeline {
    shaders: Vec<GcncShader>,
    registers: Vec<GcncRegister>,
    object: Option<Vec<u8>>,
    rings: RingUse,
}

/// A ring in memory between two stages: a `GCNC_RING_` value.
pub type GcncRing = u32;
/// From ES to GS. It is written wave by wave.
pub const GCNC_RING_ES_GS: GcncRing = 0;
/// From GS to the copy shader, wave by wave.
pub const GCNC_RING_GS_VS: GcncRing = 1;
/// The tessellation factors, group by group.
pub const GCNC_RING_FACTORS: GcncRing = 2;
/// A control shader's outputs, group by group.
pub const GCNC_RING_OFF_CHIP: GcncRing = 3;
/// The parameters, vertex by vertex, from gfx11 on.
pub const GCNC_RING_ATTRIBUTES: GcncRing = 4;

unsafe fn sources<'a>(
    stages: *const GcncStageSource,
    count: usize,
) -> Result<Vec<(Source<'a>, &'a Options)>, GcncError> {
    if stages.is_null() {
        return Err(GcncError::null("stages"));
    }
    if count > MAX_STAGES {
        return Err(GcncError::of_options(format_args!("a pipeline has at most {MAX_STAGES} shaders, not {count}")));
    }
    // SAFETY: the caller promises so many stages, each with valid pointers.
    let source =
        |it: &GcncStageSource| unsafe { Ok((bytes(it.source, it.size)?.into(), checked(it.options.as_ref())?)) };
    unsafe { std::slice::from_raw_parts(stages, count) }.iter().map(source).collect()
}

/// Compiles the `count` shaders of a graphics pipeline, in any order, as `gcnc_compile` compiles one. Varyings are dropped
/// and packed between all of them. An input that the stage before does not declare is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_compile_pipeline(
    compiler: Option<&GcncCompiler>,
    stages: *const GcncStageSource,
    count: usize,
    pipeline: *mut *mut GcncPipeline,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe {
        let place = cleared(pipeline, "pipeline")?;
        let pipeline = inner(compiler)?.compile_pipeline(&sources(stages, count)?)?;
        let (registers, object, rings) =
            (registers(pipeline.registers()), pipeline.object().map(Vec::from), pipeline.rings());
        let shaders = pipeline.into_shaders().into_iter().map(GcncShader::new).collect();
        place.write(Box::into_raw(Box::new(GcncPipeline { shaders, registers, object, rings })));
        Ok(())
    })
}

/// As `gcnc_cache_key`, for `gcnc_compile_pipeline`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_pipeline_cache_key(
    stages: *const GcncStageSource,
    count: usize,
    key: *mut u8,
) -> Option<Box<GcncError>> {
    guarded(|| unsafe { write_key(CacheKey::of_pipeline(&sources(stages, count)?), key) })
}

/// Frees a pipeline, with its shaders.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_pipeline_free(pipeline: Option<Box<GcncPipeline>>) {
    drop(pipeline);
}

/// Its program number `n`, in the pipeline's order, or NULL past the last. It belongs to the pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_pipeline_shader(pipeline: Option<&GcncPipeline>, n: usize) -> Option<&GcncShader> {
    pipeline?.shaders.get(n)
}

/// The `*count` registers that follow from the shaders, by ascending address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_pipeline_registers(
    pipeline: Option<&GcncPipeline>,
    count: *mut usize,
) -> *const GcncRegister {
    unsafe { list(pipeline.map(|pipeline| &pipeline.registers[..]), count) }
}

/// With `GCNC_ABI_AMDPAL`, the one ELF object of `*size` bytes that holds all the programs. Otherwise NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_pipeline_object(pipeline: Option<&GcncPipeline>, size: *mut usize) -> *const u8 {
    unsafe { list(pipeline.and_then(|pipeline| pipeline.object.as_deref()), size) }
}

/// The bytes that each wave, group or vertex writes to a ring; 0 if the pipeline does not use it.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_pipeline_ring_use(pipeline: Option<&GcncPipeline>, ring: GcncRing) -> u32 {
    let rings = pipeline.map_or_else(RingUse::default, |pipeline| pipeline.rings);
    match ring {
        GCNC_RING_ES_GS => rings.es_gs_wave_bytes,
        GCNC_RING_GS_VS => rings.gs_vs_wave_bytes,
        GCNC_RING_FACTORS => rings.factor_group_bytes,
        GCNC_RING_OFF_CHIP => rings.off_chip_group_bytes,
        GCNC_RING_ATTRIBUTES => rings.attribute_vertex_bytes,
        _ => 0,
    }
}

/// A size in bytes for one of the two rings of a geometry shader that keeps so many shader engines busy. The sizes of the
/// others do not depend on the pipeline, and give 0.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_pipeline_ring_bytes(
    pipeline: Option<&GcncPipeline>,
    ring: GcncRing,
    shader_engines: u32,
) -> u64 {
    match (pipeline, ring) {
        (Some(pipeline), GCNC_RING_ES_GS) => pipeline.rings.es_gs_ring_bytes(shader_engines),
        (Some(pipeline), GCNC_RING_GS_VS) => pipeline.rings.gs_vs_ring_bytes(shader_engines),
        _ => 0,
    }
}
