//! The state of a pixel shader: its input VGPRs, attributes and exports.

use super::{PassedVector, Varying};
use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// The bits of SPI_PS_INPUT_ADDR and SPI_PS_INPUT_ENA.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct PsInputs: u32 {
        /// Perspective-correct I and J at the sample.
        const PERSP_SAMPLE = 1;
        /// Perspective-correct I and J at the pixel's centre.
        const PERSP_CENTER = 1 << 1;
        /// Perspective-correct I and J at the centroid.
        const PERSP_CENTROID = 1 << 2;
        /// I/W, J/W and 1/W.
        const PERSP_PULL_MODEL = 1 << 3;
        /// Linear I and J at the sample.
        const LINEAR_SAMPLE = 1 << 4;
        /// Linear I and J at the pixel's centre.
        const LINEAR_CENTER = 1 << 5;
        /// Linear I and J at the centroid.
        const LINEAR_CENTROID = 1 << 6;
        /// The line stipple coordinate.
        const LINE_STIPPLE_TEX = 1 << 7;
        /// The window x coordinate.
        const POS_X_FLOAT = 1 << 8;
        /// The window y coordinate.
        const POS_Y_FLOAT = 1 << 9;
        /// The depth.
        const POS_Z_FLOAT = 1 << 10;
        /// The clip-space w.
        const POS_W_FLOAT = 1 << 11;
        /// A float above 0 for a front face.
        const FRONT_FACE = 1 << 12;
        /// The sample number and the layer.
        const ANCILLARY = 1 << 13;
        /// The covered samples.
        const SAMPLE_COVERAGE = 1 << 14;
        /// The pixel's integer x and y.
        const POS_FIXED_PT = 1 << 15;
    }
}

impl PsInputs {
    const PERSP: Self = Self::from_bits_retain(0x0F);
    const BARYCENTRIC: Self = Self::from_bits_retain(0x7F);

    /// How many VGPRs these inputs take together.
    pub fn vgprs(self) -> u8 {
        let bits = self.bits();
        (bits.count_ones() + (self & Self::BARYCENTRIC).bits().count_ones() + (bits >> 3 & 1)) as u8
    }

    /// The first VGPR of `input`, if `self` is SPI_PS_INPUT_ADDR.
    pub fn first_vgpr(self, input: Self) -> u8 {
        (self & Self::from_bits_retain(input.bits().wrapping_sub(1))).vgprs()
    }

    /// Whether the hardware runs with this as SPI_PS_INPUT_ENA, rather than hang.
    #[doc(hidden)]
    pub fn is_safe_to_enable(self) -> bool {
        self.intersects(if self.contains(Self::POS_W_FLOAT) { Self::PERSP } else { Self::BARYCENTRIC })
    }

    /// These inputs, and one more if the hardware would hang on them. That one is taken from `spare` if possible,
    /// which keeps a forced layout as it is.
    #[doc(hidden)]
    pub fn made_safe(self, spare: Self) -> Self {
        if self.is_safe_to_enable() {
            return self;
        }
        let mut choices = spare.iter().map(|input| self | input);
        choices.find(|inputs| inputs.is_safe_to_enable()).unwrap_or(self | Self::PERSP_SAMPLE)
    }
}

bitflags::bitflags! {
    /// The bits of DB_SHADER_CONTROL that follow from the shader.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct DbShaderControl: u32 {
        /// The shader exports depth.
        const Z_EXPORT = 1;
        /// The shader exports a stencil reference.
        const STENCIL_EXPORT = 1 << 1;
        /// Z_ORDER is "early, then late" rather than "late".
        const EARLY_Z_THEN_LATE_Z = 1 << 4;
        /// The shader may discard pixels.
        const KILL_ENABLE = 1 << 6;
        /// The shader exports a sample mask.
        const MASK_EXPORT = 1 << 8;
        /// The shader runs for pixels that fail the hierarchical depth test.
        const EXEC_ON_HIER_FAIL = 1 << 9;
        /// The shader runs even if it has no effect on the attachments.
        const EXEC_ON_NOOP = 1 << 10;
        /// Depth and stencil are tested and written before the shader runs.
        const DEPTH_BEFORE_SHADER = 1 << 12;
    }
}

/// What a driver needs to run a fragment shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PixelInfo {
    /// What each attribute holds: entry N programs SPI_PS_INPUT_CNTL_N.
    pub interpolants: Vec<Interpolant>,
    /// What each colour target receives: entry N is `mrtN`.
    pub colors: Vec<ColorExport>,
    /// The value of SPI_SHADER_COL_FORMAT.
    pub spi_shader_col_format: u32,
    /// The value of CB_SHADER_MASK.
    pub cb_shader_mask: u32,
    /// The value of SPI_SHADER_Z_FORMAT.
    pub spi_shader_z_format: ExportFormat,
    /// The value of DB_SHADER_CONTROL.
    pub db_shader_control: DbShaderControl,
    /// Whether the shader must run once for each sample.
    pub per_sample: bool,
    /// If an epilog must export the colours, the VGPRs that it finds them in. `colors` and their registers are then its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epilog: Option<Vec<PassedVector>>,
}

// The fields of SPI_PS_INPUT_CNTL_N. Bit 5 of OFFSET has one meaning without FLAT_SHADE, and another with it.
const DEFAULT_VALUE: u32 = 1 << 5;
const PASS_THROUGH: u32 = 1 << 5;
const FLAT_SHADE: u32 = 1 << 10;
const PT_SPRITE_TEX: u32 = 1 << 17;

/// One attribute of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interpolant {
    /// The vertex shader's output that it reads.
    pub varying: Varying,
    /// Whether FLAT_SHADE must be set.
    pub flat: bool,
    /// Whether the shader reads each vertex's value. Bit 5 of OFFSET must then be set beside FLAT_SHADE.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub per_vertex: bool,
}

impl Interpolant {
    /// An attribute that reads `varying`.
    #[doc(hidden)]
    pub fn new(varying: Varying, flat: bool) -> Self {
        Self { varying, flat, per_vertex: false }
    }

    /// Its SPI_PS_INPUT_CNTL_N, behind a vertex shader that exports these parameters.
    #[doc(hidden)]
    pub fn control(&self, parameters: &[Varying]) -> u32 {
        let sprite = if self.varying == Varying::PointCoord { PT_SPRITE_TEX } else { 0 };
        // FLAT_SHADE would turn the default value into the vertices' values of parameter 0.
        let Some(number) = parameters.iter().position(|&varying| varying == self.varying) else {
            return DEFAULT_VALUE | sprite;
        };
        number as u32 | if self.flat { FLAT_SHADE } else { 0 } | if self.per_vertex { PASS_THROUGH } else { 0 }
    }
}

/// One colour export of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColorExport {
    /// The output's location.
    pub location: u32,
    /// The output's index: 1 for the second source of dual-source blending.
    pub index: u32,
    /// How its channels are exported.
    pub format: ExportFormat,
}

impl ColorExport {
    /// The export of the output with this location and index.
    #[doc(hidden)]
    pub fn new(location: u32, index: u32, format: ExportFormat) -> Self {
        Self { location, index, format }
    }
}

/// How a pixel shader exports a colour or its depth. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExportFormat {
    /// Nothing is exported.
    #[default]
    Zero = 0,
    /// Red, in 32 bits.
    R32 = 1,
    /// Red and green, in 32 bits each.
    Gr32 = 2,
    /// Red and alpha, in 32 bits each.
    Ar32 = 3,
    /// Four half floats, packed.
    Fp16 = 4,
    /// Four 16-bit numbers from 0 to 1, packed.
    Unorm16 = 5,
    /// Four 16-bit numbers from -1 to 1, packed.
    Snorm16 = 6,
    /// Four unsigned 16-bit integers, packed.
    Uint16 = 7,
    /// Four signed 16-bit integers, packed.
    Sint16 = 8,
    /// All four channels, in 32 bits each.
    Abgr32 = 9,
}

impl ExportFormat {
    /// The channels that it carries, red in bit 0.
    pub fn channels(self) -> u8 {
        match self {
            Self::Zero => 0,
            Self::R32 => 0b0001,
            Self::Gr32 => 0b0011,
            Self::Ar32 => 0b1001,
            _ => 0b1111,
        }
    }
}
