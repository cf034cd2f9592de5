//! What the fixed-function registers of a draw mean. A driver encodes these, and the device decodes them.

use crate::descriptor::{Compare, ImageDescriptor, field};
use gcnc_machine::info::{DbShaderControl, ExportFormat, PaClVsOutCntl, PsInputs};
use gcnc_machine::target::{Generation, Target};

/// The greatest width or height of an attachment.
pub const MAX_VIEWPORT: u32 = 1 << 14;
/// The most parameters of a vertex, and attributes of a pixel.
pub const MAX_ATTRIBUTES: usize = 32;
/// The most samples of a pixel.
pub const MAX_SAMPLES: usize = 16;

/// The registers that say what a vertex shader exports.
#[derive(Clone, Copy, Debug, Default)]
pub struct VertexState {
    /// How many nibbles of SPI_SHADER_POS_FORMAT are set.
    pub position_exports: u8,
    /// How many parameters there is room for, as in SPI_VS_OUT_CONFIG.
    pub parameter_exports: u8,
    /// PA_CL_VS_OUT_CNTL.
    pub pa_cl_vs_out_cntl: PaClVsOutCntl,
    /// VGT_PRIMITIVEID_EN: whether v2 gets the primitive's id.
    pub has_primitive_id: bool,
}

/// The samples that the rasteriser makes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Multisampling {
    /// MSAA_NUM_SAMPLES: the logarithm of the samples in a pixel, at most 4.
    pub log2_samples: u32,
    /// PS_ITER_SAMPLES: the logarithm of the invocations for a pixel, at most that of its samples.
    pub log2_invocations: u32,
    /// How far to the right and down each sample lies from the pixel's centre, in sixteenths.
    pub offsets: [[i8; 2]; MAX_SAMPLES],
    /// The samples in the order in which they are tried for a centroid.
    pub centroid_order: [u8; MAX_SAMPLES],
}

impl Multisampling {
    /// Four samples at Vulkan's standard places, with one invocation.
    pub fn four_samples() -> Self {
        let mut offsets = [[0; 2]; MAX_SAMPLES];
        offsets[..4].copy_from_slice(&[[-2, -6], [6, -2], [-6, 2], [2, 6]]);
        Self { log2_samples: 2, log2_invocations: 0, offsets, centroid_order: std::array::from_fn(|at| at as u8 % 4) }
    }

    /// A bit for each sample.
    pub fn all_samples(self) -> u16 {
        u16::MAX >> (MAX_SAMPLES - (1 << self.log2_samples))
    }

    /// The samples, of 16, that a pixel's first invocation shades. Invocation N has those N places higher.
    pub fn samples_of_first_invocation(self) -> u16 {
        (0..16).step_by(1 << self.log2_invocations).fold(0, |mask, sample| mask | 1 << sample)
    }
}

/// The registers that say what a pixel shader takes and exports.
#[derive(Clone, Debug, Default)]
pub struct PixelState {
    /// Lays out the input VGPRs.
    pub spi_ps_input_addr: PsInputs,
    /// The inputs that are filled.
    pub spi_ps_input_ena: PsInputs,
    /// SPI_PS_INPUT_CNTL_N, for each attribute.
    pub spi_ps_input_cntl: Vec<u32>,
    /// A nibble for each colour target: its [`ExportFormat`].
    pub spi_shader_col_format: u32,
    /// CB_SHADER_MASK without its gaps. A nibble for each colour export: the channels that the shader gives.
    pub cb_shader_mask: u32,
    /// The format of the depth export.
    pub spi_shader_z_format: ExportFormat,
    /// DB_SHADER_CONTROL.
    pub db_shader_control: DbShaderControl,
    /// The samples of a pixel, and how many invocations share them.
    pub multisampling: Multisampling,
}

/// The format that a nibble of SPI_SHADER_COL_FORMAT or SPI_SHADER_Z_FORMAT stands for.
pub(crate) fn export_format(code: u32) -> ExportFormat {
    use ExportFormat::*;
    let formats = [R32, Gr32, Ar32, Fp16, Unorm16, Snorm16, Uint16, Sint16, Abgr32];
    formats.into_iter().find(|&format| format as u32 == code).unwrap_or(Zero)
}

impl PixelState {
    /// The OFFSET of SPI_PS_INPUT_CNTL_N that gives the default value rather than a parameter.
    pub const NO_PARAMETER: u32 = 1 << 5;
    /// FLAT_SHADE in SPI_PS_INPUT_CNTL_N.
    pub const FLAT_SHADE: u32 = 1 << 10;

    /// Whether any export format is other than ZERO.
    pub(crate) fn has_exports(&self) -> bool {
        self.spi_shader_col_format != 0 || self.spi_shader_z_format != ExportFormat::Zero
    }

    /// Whether a wave must end with an export. From gfx10 on, one that has no room to export need not.
    pub(crate) fn needs_export(&self, target: Target) -> bool {
        target.generation < Generation::Gfx10 || self.has_exports()
    }

    pub(crate) fn color_format(&self, target: u8) -> ExportFormat {
        export_format(field(self.spi_shader_col_format, 4 * u32::from(target), 4))
    }

    /// The channels of a colour export that reach the attachment.
    pub(crate) fn color_channels(&self, target: u8) -> u8 {
        self.color_format(target).channels() & field(self.cb_shader_mask, 4 * u32::from(target), 4) as u8
    }
}

/// A depth attachment and its test.
#[derive(Clone, Copy, Debug)]
pub struct DepthTarget {
    /// The attachment, of 32-bit floats.
    pub image: ImageDescriptor,
    /// A pixel passes if its depth compares so with the stored one.
    pub compare: Compare,
    /// Whether a pixel that passes stores its depth.
    pub write: bool,
}
