//! What a shader is compiled for.

use crate::error::{GcncError, guarded};
use gcnc::{
    Abi, Denormals, DescriptorPlace, ExportFormat, InputRate, Options, PsInputs, Rounding, Stage, Topology,
    VertexAttribute, VertexFormat, WaveSize,
};
use std::ffi::{CStr, c_char};

/// The loader that an object is made for: a `GCNC_ABI_` value.
pub type GcncAbi = u32;
/// Mesa's loader, the default.
pub const GCNC_ABI_MESA3D: GcncAbi = 0;
/// AMD's PAL.
pub const GCNC_ABI_AMDPAL: GcncAbi = 1;
/// An HSA runtime. Compute only.
pub const GCNC_ABI_AMDHSA: GcncAbi = 2;

/// A pipeline stage: a `GCNC_STAGE_` value.
pub type GcncStage = u32;
/// Whichever the shader has.
pub const GCNC_STAGE_ANY: GcncStage = 0;
/// A vertex shader.
pub const GCNC_STAGE_VERTEX: GcncStage = 1;
/// A fragment shader.
pub const GCNC_STAGE_FRAGMENT: GcncStage = 2;
/// A compute shader.
pub const GCNC_STAGE_COMPUTE: GcncStage = 3;
/// A tessellation control shader.
pub const GCNC_STAGE_TESS_CONTROL: GcncStage = 4;
/// A tessellation evaluation shader.
pub const GCNC_STAGE_TESS_EVALUATION: GcncStage = 5;
/// A geometry shader.
pub const GCNC_STAGE_GEOMETRY: GcncStage = 6;

/// How a colour is exported: a `GCNC_EXPORT_` value. The numbers are the hardware's.
pub type GcncExportFormat = u32;
/// Not at all.
pub const GCNC_EXPORT_ZERO: GcncExportFormat = 0;
/// Red, in 32 bits.
pub const GCNC_EXPORT_R32: GcncExportFormat = 1;
/// Red and green, in 32 bits each.
pub const GCNC_EXPORT_GR32: GcncExportFormat = 2;
/// Red and alpha, in 32 bits each.
pub const GCNC_EXPORT_AR32: GcncExportFormat = 3;
/// Four half floats, packed.
pub const GCNC_EXPORT_FP16: GcncExportFormat = 4;
/// Four 16-bit numbers from 0 to 1, packed.
pub const GCNC_EXPORT_UNORM16: GcncExportFormat = 5;
/// Four 16-bit numbers from -1 to 1, packed.
pub const GCNC_EXPORT_SNORM16: GcncExportFormat = 6;
/// Four unsigned 16-bit integers, packed.
pub const GCNC_EXPORT_UINT16: GcncExportFormat = 7;
/// Four signed 16-bit integers, packed.
pub const GCNC_EXPORT_SINT16: GcncExportFormat = 8;
/// All four channels in 32 bits each, the default.
pub const GCNC_EXPORT_ABGR32: GcncExportFormat = 9;

/// What arithmetic does with numbers too small to be normal: a `GCNC_DENORMALS_` value.
pub type GcncDenormals = u32;
/// What the shader says, the default.
pub const GCNC_DENORMALS_AS_DECLARED: GcncDenormals = 0;
/// They take part like any other.
pub const GCNC_DENORMALS_KEEP: GcncDenormals = 1;
/// They count as zero.
pub const GCNC_DENORMALS_FLUSH: GcncDenormals = 2;

/// How a result is rounded: a `GCNC_ROUNDING_` value.
pub type GcncRounding = u32;
/// As the shader says, the default.
pub const GCNC_ROUNDING_AS_DECLARED: GcncRounding = 0;
/// To the nearest number.
pub const GCNC_ROUNDING_NEAREST: GcncRounding = 1;
/// Toward zero.
pub const GCNC_ROUNDING_TOWARD_ZERO: GcncRounding = 2;

/// Something that is on or off: a `GCNC_SWITCH_` value.
pub type GcncSwitch = u32;
/// A buffer access out of range is harmless. Off by default.
pub const GCNC_SWITCH_ROBUST_BUFFER_ACCESS: GcncSwitch = 0;
/// All float arithmetic is computed as written, and keeps signed zeros, infinities and NaN. Off by default.
pub const GCNC_SWITCH_PRECISE: GcncSwitch = 1;
/// The object gets a DWARF line table. Off by default.
pub const GCNC_SWITCH_DEBUG_INFO: GcncSwitch = 2;
/// The optional passes run. On by default.
pub const GCNC_SWITCH_OPTIMIZE: GcncSwitch = 3;
/// gcnc checks its own work after each pass, which is slow. Off by default.
pub const GCNC_SWITCH_VERIFY: GcncSwitch = 4;
/// A vertex shader passes on the primitive's id, for a fragment shader that reads it. Off by default.
pub const GCNC_SWITCH_EXPORT_PRIMITIVE_ID: GcncSwitch = 5;
/// Each view of the pipeline is drawn to the layer with its number. Off by default.
pub const GCNC_SWITCH_MULTIVIEW: GcncSwitch = 6;
/// A vertex shader takes its attributes in VGPRs, from a prolog. Off by default.
pub const GCNC_SWITCH_VERTEX_PROLOG: GcncSwitch = 7;
/// A fragment shader leaves its colours in VGPRs, for an epilog. Off by default.
pub const GCNC_SWITCH_FRAGMENT_EPILOG: GcncSwitch = 8;
/// A vertex shader passes on its position too, for a fragment shader that reads `GCNC_VARYING_POSITION`. Off by default.
pub const GCNC_SWITCH_EXPORT_POSITION: GcncSwitch = 9;
/// As `GCNC_SWITCH_PRECISE`, except that a product and a sum may be fused. Off by default.
pub const GCNC_SWITCH_FUSE_ONLY: GcncSwitch = 10;

const ABIS: &[(u32, Abi)] =
    &[(GCNC_ABI_MESA3D, Abi::Mesa3d), (GCNC_ABI_AMDPAL, Abi::AmdPal), (GCNC_ABI_AMDHSA, Abi::AmdHsa)];
const WAVE_SIZES: &[(u32, Option<WaveSize>)] = &[(0, None), (32, Some(WaveSize::Wave32)), (64, Some(WaveSize::Wave64))];
pub(crate) const STAGES: &[(u32, Option<Stage>)] = &[
    (GCNC_STAGE_ANY, None),
    (GCNC_STAGE_VERTEX, Some(Stage::Vertex)),
    (GCNC_STAGE_FRAGMENT, Some(Stage::Fragment)),
    (GCNC_STAGE_COMPUTE, Some(Stage::Compute)),
    (GCNC_STAGE_TESS_CONTROL, Some(Stage::TessControl)),
    (GCNC_STAGE_TESS_EVALUATION, Some(Stage::TessEvaluation)),
    (GCNC_STAGE_GEOMETRY, Some(Stage::Geometry)),
];
const EXPORT_FORMATS: &[(u32, ExportFormat)] = &[
    (GCNC_EXPORT_ZERO, ExportFormat::Zero),
    (GCNC_EXPORT_R32, ExportFormat::R32),
    (GCNC_EXPORT_GR32, ExportFormat::Gr32),
    (GCNC_EXPORT_AR32, ExportFormat::Ar32),
    (GCNC_EXPORT_FP16, ExportFormat::Fp16),
    (GCNC_EXPORT_UNORM16, ExportFormat::Unorm16),
    (GCNC_EXPORT_SNORM16, ExportFormat::Snorm16),
    (GCNC_EXPORT_UINT16, ExportFormat::Uint16),
    (GCNC_EXPORT_SINT16, ExportFormat::Sint16),
    (GCNC_EXPORT_ABGR32, ExportFormat::Abgr32),
];
const DENORMALS: &[(u32, Option<Denormals>)] = &[
    (GCNC_DENORMALS_AS_DECLARED, None),
    (GCNC_DENORMALS_KEEP, Some(Denormals::Keep)),
    (GCNC_DENORMALS_FLUSH, Some(Denormals::Flush)),
];
const ROUNDINGS: &[(u32, Option<Rounding>)] = &[
    (GCNC_ROUNDING_AS_DECLARED, None),
    (GCNC_ROUNDING_NEAREST, Some(Rounding::Nearest)),
    (GCNC_ROUNDING_TOWARD_ZERO, Some(Rounding::TowardZero)),
];

/// The chip, the loader and the pipeline state that a shader is compiled for.
///
/// No function that sets an option fails. The options keep the first mistake, and each compilation with them gives it.
pub struct GcncOptions(pub(crate) Result<Options, GcncError>);

pub(crate) fn change(options: Option<&mut GcncOptions>, change: impl FnOnce(&mut Options) -> Result<(), GcncError>) {
    let Some(GcncOptions(state)) = options else { return };
    let Ok(options) = state else { return };
    if let Some(error) = guarded(|| change(options)) {
        *state = Err(*error);
    }
}

/// The choice with this number.
fn choose<T: Copy>(choices: &[(u32, T)], number: u32, what: &str) -> Result<T, GcncError> {
    choices.iter().find(|choice| choice.0 == number).map(|choice| choice.1).ok_or_else(|| unknown(number, what))
}

pub(crate) fn unknown(number: u32, what: &str) -> GcncError {
    GcncError::of_options(format_args!("there is no {what} {number}"))
}

pub(crate) unsafe fn text<'a>(string: *const c_char, argument: &str) -> Result<&'a str, GcncError> {
    if string.is_null() {
        return Err(GcncError::null(argument));
    }
    // SAFETY: the caller promises a string that ends in a zero byte.
    let string = unsafe { CStr::from_ptr(string) };
    string.to_str().map_err(|_| GcncError::of_options(format_args!("`{argument}` is not UTF-8")))
}

/// The defaults for a target, such as "gfx803" or "polaris10". The result is never NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_new(target: *const c_char) -> Box<GcncOptions> {
    let target = unsafe { text(target, "target") }.and_then(|name| name.parse().map_err(GcncError::of_options));
    Box::new(GcncOptions(target.map(Options::new)))
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_free(options: Option<Box<GcncOptions>>) {
    drop(options);
}

/// Chooses the loader.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_abi(options: Option<&mut GcncOptions>, abi: GcncAbi) {
    change(options, |options| choose(ABIS, abi, "ABI").map(|abi| options.abi = abi));
}

/// Chooses how many lanes a wave has: 32, which needs RDNA, or 64. With 0, the default, gcnc chooses for each shader.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_wave_size(options: Option<&mut GcncOptions>, lanes: u32) {
    change(options, |options| choose(WAVE_SIZES, lanes, "wave size").map(|wave| options.wave_size = wave));
}

/// Chooses the entry point. The name may be NULL if only one is of that stage, or if one is called "main".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_set_entry(
    options: Option<&mut GcncOptions>,
    name: *const c_char,
    stage: GcncStage,
) {
    change(options, |options| {
        options.entry = if name.is_null() { None } else { Some(unsafe { text(name, "name") }?.to_owned()) };
        choose(STAGES, stage, "stage").map(|stage| options.stage = stage)
    });
}

/// Turns something on or off.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_switch(options: Option<&mut GcncOptions>, which: GcncSwitch, on: bool) {
    change(options, |options| {
        *match which {
            GCNC_SWITCH_ROBUST_BUFFER_ACCESS => &mut options.robust_buffer_access,
            GCNC_SWITCH_PRECISE => &mut options.float_mode.precise,
            GCNC_SWITCH_FUSE_ONLY => &mut options.float_mode.fuse_only,
            GCNC_SWITCH_DEBUG_INFO => &mut options.debug_info,
            GCNC_SWITCH_OPTIMIZE => &mut options.optimize,
            GCNC_SWITCH_VERIFY => &mut options.verify,
            GCNC_SWITCH_EXPORT_PRIMITIVE_ID => &mut options.export_primitive_id,
            GCNC_SWITCH_EXPORT_POSITION => &mut options.export_position,
            GCNC_SWITCH_MULTIVIEW => &mut options.multiview,
            GCNC_SWITCH_VERTEX_PROLOG => &mut options.vertex_prolog,
            GCNC_SWITCH_FRAGMENT_EPILOG => &mut options.fragment_epilog,
            _ => return Err(unknown(which, "switch")),
        } = on;
        Ok(())
    });
}

/// Overrules how floats of 16, 32 or 64 bits are computed. The hardware has one mode for 16 and 64 bits.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_float_mode(
    options: Option<&mut GcncOptions>,
    bits: u32,
    denormals: GcncDenormals,
    rounding: GcncRounding,
) {
    change(options, |Options { float_mode: mode, .. }| {
        let chosen = (choose(DENORMALS, denormals, "denormal mode")?, choose(ROUNDINGS, rounding, "rounding mode")?);
        match bits {
            32 => (mode.denormals_32, mode.rounding_32) = chosen,
            16 | 64 => (mode.denormals_16_64, mode.rounding_16_64) = chosen,
            _ => return Err(unknown(bits, "float of width")),
        }
        Ok(())
    });
}

/// Gives the specialisation constant with this id these bits.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_specialize(options: Option<&mut GcncOptions>, id: u32, bits: u64) {
    change(options, |options| {
        replace(&mut options.specialization, (id, bits), |constant| constant.0);
        Ok(())
    });
}

/// Puts element `i` of a binding at `offset + i * stride` bytes in its set; both are multiples of 4. If one binding of a
/// set is placed, all that the shader uses must be. Other sets are packed.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_place_binding(
    options: Option<&mut GcncOptions>,
    set: u32,
    binding: u32,
    offset: u32,
    stride: u32,
) {
    change(options, |options| {
        let place = DescriptorPlace::new(set, binding, offset, stride);
        replace(&mut options.descriptor_layout, place, |place| (place.set, place.binding));
        Ok(())
    });
}

/// Says how a vertex attribute is stored. The format is Vulkan's name in lower case, such as "r8g8b8a8_unorm". By
/// default an attribute has four 32-bit channels for each vertex.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_set_vertex_attribute(
    options: Option<&mut GcncOptions>,
    location: u32,
    format: *const c_char,
    stride: u32,
    per_instance: bool,
) {
    change(options, |options| {
        let name = unsafe { text(format, "format") }?;
        let format = VertexFormat::from_name(name)
            .ok_or_else(|| GcncError::of_options(format_args!("there is no vertex format {name:?}")))?;
        let mut attribute = VertexAttribute::new(location, format);
        attribute.stride = stride;
        attribute.rate = if per_instance { InputRate::Instance } else { InputRate::Vertex };
        replace(&mut options.vertex_attributes, attribute, |attribute| attribute.location);
        Ok(())
    });
}

/// Says what the vertices of a draw make up, by Vulkan's name in lower case, such as "triangle_strip".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_options_set_topology(options: Option<&mut GcncOptions>, topology: *const c_char) {
    change(options, |options| {
        let name = unsafe { text(topology, "topology") }?;
        let found = Topology::ALL.into_iter().find(|topology| topology.name() == name);
        options.topology =
            Some(found.ok_or_else(|| GcncError::of_options(format_args!("there is no topology {name:?}")))?);
        Ok(())
    });
}

/// Says how many control points each patch that is drawn has. A pipeline with tessellation needs that.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_patch_control_points(options: Option<&mut GcncOptions>, count: u32) {
    change(options, |options| {
        options.patch_control_points = Some(count.try_into().map_err(|_| unknown(count, "patch with control points"))?);
        Ok(())
    });
}

/// Says how the colour at a location below 8 is exported.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_set_color_format(
    options: Option<&mut GcncOptions>,
    location: u32,
    format: GcncExportFormat,
) {
    change(options, |options| {
        let place = options.color_formats.get_mut(location as usize);
        *place.ok_or_else(|| unknown(location, "colour location"))? = choose(EXPORT_FORMATS, format, "export format")?;
        Ok(())
    });
}

/// Sets the bits that SPI_PS_INPUT_ADDR has even if the shader does not read their inputs.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_options_force_ps_inputs(options: Option<&mut GcncOptions>, bits: u32) {
    change(options, |options| {
        options.forced_ps_inputs = PsInputs::from_bits(bits)
            .ok_or_else(|| GcncError::of_options(format_args!("{bits:#x} is not a value of SPI_PS_INPUT_ADDR")))?;
        Ok(())
    });
}

/// Options that are changed again and again must not grow.
pub(crate) fn replace<T, K: PartialEq>(list: &mut Vec<T>, new: T, key: impl Fn(&T) -> K) {
    list.retain(|old| key(old) != key(&new));
    list.push(new);
}
