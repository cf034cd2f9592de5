//! A compiled shader: its object, its code and its figures.

use crate::names::Names;
use crate::options::STAGES;
use crate::reflection::Reflection;
use crate::{c_string, list};
use gcnc::{HardwareStage, OccupancyLimit, Shader};
use std::ffi::{CString, c_char};

/// A compiled shader.
pub struct GcncShader {
    pub(crate) shader: Shader,
    pub(crate) reflection: Reflection,
    pub(crate) names: Names,
    entry: CString,
}

impl GcncShader {
    pub(crate) fn new(shader: Shader) -> Self {
        let (reflection, entry) = (Reflection::new(&shader), c_string(&shader.info().entry));
        Self { names: Names::new(shader.info()), shader, reflection, entry }
    }

    pub(crate) fn give(shader: Shader) -> *mut Self {
        Box::into_raw(Box::new(Self::new(shader)))
    }
}

/// A number that describes a shader: a `GCNC_SHADER_` value.
pub type GcncProperty = u32;
/// Its `GcncStage`.
pub const GCNC_SHADER_STAGE: GcncProperty = 0;
/// PGM_RSRC1.
pub const GCNC_SHADER_RSRC1: GcncProperty = 1;
/// PGM_RSRC2.
pub const GCNC_SHADER_RSRC2: GcncProperty = 2;
/// TMPRING_SIZE, with only WAVESIZE set.
pub const GCNC_SHADER_TMPRING_SIZE: GcncProperty = 3;
/// How many bytes of push constants it may read.
pub const GCNC_SHADER_PUSH_CONSTANT_BYTES: GcncProperty = 4;
/// The bytes of LDS for one work group.
pub const GCNC_SHADER_LDS_BYTES: GcncProperty = 5;
/// The bytes of scratch for one lane.
pub const GCNC_SHADER_SCRATCH_BYTES: GcncProperty = 6;
/// The size of a work group along x.
pub const GCNC_SHADER_WORKGROUP_SIZE_X: GcncProperty = 7;
/// The same along y.
pub const GCNC_SHADER_WORKGROUP_SIZE_Y: GcncProperty = 8;
/// The same along z.
pub const GCNC_SHADER_WORKGROUP_SIZE_Z: GcncProperty = 9;
/// How many lanes its waves must have.
pub const GCNC_SHADER_WAVE_SIZE: GcncProperty = 10;
/// Where it runs: 0 for LS, 1 HS, 2 both, 3 ES, 4 GS, 5 both, 6 a primitive shader, 7 VS, 8 PS, 9 CS.
pub const GCNC_SHADER_HARDWARE_STAGE: GcncProperty = 11;
/// The SGPR that gets its user data register 0.
pub const GCNC_SHADER_FIRST_USER_SGPR: GcncProperty = 12;
/// How many position exports a vertex shader has.
pub const GCNC_SHADER_POSITION_EXPORTS: GcncProperty = 100;
/// A vertex shader's PA_CL_VS_OUT_CNTL.
pub const GCNC_SHADER_PA_CL_VS_OUT_CNTL: GcncProperty = 101;
/// How many of the first SGPRs a vertex shader's prolog must leave as they are.
pub const GCNC_SHADER_PROLOG_KEPT_SGPRS: GcncProperty = 102;
/// The same for VGPRs.
pub const GCNC_SHADER_PROLOG_KEPT_VGPRS: GcncProperty = 103;
/// The VGPR in which that prolog finds the vertex's id.
pub const GCNC_SHADER_PROLOG_VERTEX_ID_VGPR: GcncProperty = 104;
/// The same for the instance's.
pub const GCNC_SHADER_PROLOG_INSTANCE_ID_VGPR: GcncProperty = 105;
/// How many patches a group of a control shader takes.
pub const GCNC_SHADER_PATCHES_PER_GROUP: GcncProperty = 106;
/// 1 if it reads the patch's number, so that no group may span two instances.
pub const GCNC_SHADER_READS_PATCH_ID: GcncProperty = 107;
/// A fragment shader's SPI_PS_INPUT_ADDR.
pub const GCNC_SHADER_SPI_PS_INPUT_ADDR: GcncProperty = 200;
/// A fragment shader's SPI_PS_INPUT_ENA.
pub const GCNC_SHADER_SPI_PS_INPUT_ENA: GcncProperty = 201;
/// A fragment shader's SPI_SHADER_COL_FORMAT.
pub const GCNC_SHADER_SPI_SHADER_COL_FORMAT: GcncProperty = 202;
/// A fragment shader's SPI_SHADER_Z_FORMAT.
pub const GCNC_SHADER_SPI_SHADER_Z_FORMAT: GcncProperty = 203;
/// A fragment shader's CB_SHADER_MASK.
pub const GCNC_SHADER_CB_SHADER_MASK: GcncProperty = 204;
/// A fragment shader's DB_SHADER_CONTROL.
pub const GCNC_SHADER_DB_SHADER_CONTROL: GcncProperty = 205;
/// 1 if a fragment shader must run once for each sample.
pub const GCNC_SHADER_PER_SAMPLE: GcncProperty = 206;
/// How many machine instructions it has.
pub const GCNC_SHADER_INSTRUCTIONS: GcncProperty = 300;
/// Their size in bytes, without constant data.
pub const GCNC_SHADER_CODE_BYTES: GcncProperty = 301;
/// The VGPRs in use.
pub const GCNC_SHADER_VGPRS: GcncProperty = 302;
/// The SGPRs in use.
pub const GCNC_SHADER_SGPRS: GcncProperty = 303;
/// The VGPRs that were spilled.
pub const GCNC_SHADER_SPILLED_VGPRS: GcncProperty = 304;
/// The SGPRs that were spilled.
pub const GCNC_SHADER_SPILLED_SGPRS: GcncProperty = 305;
/// How many of its waves a SIMD runs at once.
pub const GCNC_SHADER_WAVES: GcncProperty = 306;
/// What limits those: 0 for nothing, 1 for VGPRs, 2 for SGPRs, 3 for LDS.
pub const GCNC_SHADER_WAVES_LIMIT: GcncProperty = 307;

/// Frees a shader.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_shader_free(shader: Option<Box<GcncShader>>) {
    drop(shader);
}

/// The ELF code object, of `*size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_object(shader: Option<&GcncShader>, size: *mut usize) -> *const u8 {
    unsafe { list(shader.map(|shader| shader.shader.object()), size) }
}

/// The `*count` words of the object's `.text`: the instructions, then any constant data. They need no relocation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_shader_code(shader: Option<&GcncShader>, count: *mut usize) -> *const u32 {
    unsafe { list(shader.map(|shader| shader.shader.code()), count) }
}

/// The entry point's name in the source. It is never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_shader_entry(shader: Option<&GcncShader>) -> *const c_char {
    shader.map_or(c"", |shader| &shader.entry).as_ptr()
}

/// A register's value or a figure. It is 0 if it belongs to another stage, or is unknown to this release.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_shader_get(shader: Option<&GcncShader>, property: GcncProperty) -> u32 {
    shader.and_then(|shader| get(&shader.shader, property)).unwrap_or(0)
}

fn get(shader: &Shader, property: GcncProperty) -> Option<u32> {
    let (info, registers, statistics) = (shader.info(), shader.registers(), shader.statistics());
    let (vertex, pixel) = (info.vertex.as_ref(), info.pixel.as_ref());
    Some(match property {
        GCNC_SHADER_STAGE => STAGES.iter().find(|(_, stage)| *stage == Some(info.stage))?.0,
        GCNC_SHADER_HARDWARE_STAGE => {
            use HardwareStage::*;
            [Ls, Hs, LsHs, Es, Gs, EsGs, Ngg, Vs, Ps, Cs].iter().position(|&it| it == info.hardware_stage())? as u32
        }
        GCNC_SHADER_FIRST_USER_SGPR => info.hardware_stage().first_user_sgpr().into(),
        GCNC_SHADER_PROLOG_KEPT_SGPRS => vertex?.prolog.as_ref()?.kept_sgprs.into(),
        GCNC_SHADER_PROLOG_KEPT_VGPRS => vertex?.prolog.as_ref()?.kept_vgprs.into(),
        GCNC_SHADER_PROLOG_VERTEX_ID_VGPR => vertex?.prolog.as_ref()?.vertex_id_vgpr.into(),
        GCNC_SHADER_PROLOG_INSTANCE_ID_VGPR => vertex?.prolog.as_ref()?.instance_id_vgpr.into(),
        GCNC_SHADER_PATCHES_PER_GROUP => info.program.as_ref()?.patches_per_group?.into(),
        GCNC_SHADER_READS_PATCH_ID => info.program.as_ref()?.reads_patch_id.into(),
        GCNC_SHADER_RSRC1 => registers.rsrc1,
        GCNC_SHADER_RSRC2 => registers.rsrc2,
        GCNC_SHADER_TMPRING_SIZE => registers.tmpring_size,
        GCNC_SHADER_PUSH_CONSTANT_BYTES => info.push_constant_bytes,
        GCNC_SHADER_LDS_BYTES => info.lds_bytes,
        GCNC_SHADER_SCRATCH_BYTES => info.scratch_bytes,
        GCNC_SHADER_WORKGROUP_SIZE_X => info.workgroup_size[0],
        GCNC_SHADER_WORKGROUP_SIZE_Y => info.workgroup_size[1],
        GCNC_SHADER_WORKGROUP_SIZE_Z => info.workgroup_size[2],
        GCNC_SHADER_WAVE_SIZE => info.wave_size.lanes(),
        GCNC_SHADER_POSITION_EXPORTS => vertex?.position_exports.into(),
        GCNC_SHADER_PA_CL_VS_OUT_CNTL => vertex?.pa_cl_vs_out_cntl.bits(),
        GCNC_SHADER_SPI_PS_INPUT_ADDR => registers.spi_ps_input_addr.bits(),
        GCNC_SHADER_SPI_PS_INPUT_ENA => registers.spi_ps_input_ena.bits(),
        GCNC_SHADER_SPI_SHADER_COL_FORMAT => pixel?.spi_shader_col_format,
        GCNC_SHADER_SPI_SHADER_Z_FORMAT => pixel?.spi_shader_z_format as u32,
        GCNC_SHADER_CB_SHADER_MASK => pixel?.cb_shader_mask,
        GCNC_SHADER_DB_SHADER_CONTROL => pixel?.db_shader_control.bits(),
        GCNC_SHADER_PER_SAMPLE => pixel?.per_sample.into(),
        GCNC_SHADER_INSTRUCTIONS => statistics.instructions,
        GCNC_SHADER_CODE_BYTES => statistics.code_bytes,
        GCNC_SHADER_VGPRS => statistics.vgprs,
        GCNC_SHADER_SGPRS => statistics.sgprs,
        GCNC_SHADER_SPILLED_VGPRS => statistics.spilled_vgprs,
        GCNC_SHADER_SPILLED_SGPRS => statistics.spilled_sgprs,
        GCNC_SHADER_WAVES => statistics.occupancy.waves,
        GCNC_SHADER_WAVES_LIMIT => match statistics.occupancy.limit {
            OccupancyLimit::Vgprs => 1,
            OccupancyLimit::Sgprs => 2,
            OccupancyLimit::Lds => 3,
            _ => 0,
        },
        _ => return None,
    })
}

/// The value of SPI_PS_INPUT_CNTL_N for a fragment shader behind a vertex shader; 0 if it has no interpolant `n`.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_shader_interpolant_control(
    fragment: Option<&GcncShader>,
    vertex: Option<&GcncShader>,
    n: usize,
) -> u32 {
    let controls = fragment.zip(vertex).map(|(fragment, vertex)| fragment.shader.interpolant_controls(&vertex.shader));
    controls.and_then(|controls| controls.get(n).copied()).unwrap_or(0)
}

/// The PGM_RSRC1 of a shader that runs with this prolog or epilog. It has as many registers as either needs.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_shader_rsrc1_with_part(shader: Option<&GcncShader>, part: Option<&GcncShader>) -> u32 {
    shader.zip(part).map_or(0, |(shader, part)| shader.shader.registers().with_part(part.shader.registers()).rsrc1)
}
