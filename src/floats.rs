//! How a driver overrules what a shader says about floats.

use gcnc_ir::FloatControls;

/// How floats are computed. What is `None` stays as the shader declares it.
///
/// A shader that declares nothing rounds to nearest, may flush 32-bit denormals, and keeps the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FloatMode {
    /// What becomes of 32-bit denormals.
    pub denormals_32: Option<Denormals>,
    /// What becomes of 16-bit and 64-bit denormals, which the hardware treats alike.
    pub denormals_16_64: Option<Denormals>,
    /// How 32-bit results are rounded.
    pub rounding_32: Option<Rounding>,
    /// How 16-bit and 64-bit results are rounded.
    pub rounding_16_64: Option<Rounding>,
    /// Whether all arithmetic is computed as written, and keeps signed zeros, infinities and NaN.
    pub precise: bool,
    /// The same, except that a product and a sum may be fused, and so rounded once.
    pub fuse_only: bool,
}

/// What arithmetic does with numbers too small to be normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Denormals {
    /// They take part like any other.
    Keep,
    /// They count as zero, both as operands and as results.
    Flush,
}

/// How a result is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// To the nearest number, and a tie to the even one.
    Nearest,
    /// Toward zero.
    TowardZero,
}

impl FloatMode {
    /// The controls that it turns off, and those that it turns on.
    pub(crate) fn changes(self) -> (FloatControls, FloatControls) {
        let keeps = |denormals: Option<Denormals>| denormals.map(|denormals| denormals == Denormals::Keep);
        let flushes = |denormals| keeps(denormals).map(|keeps| !keeps);
        let truncates = |rounding: Option<Rounding>| rounding.map(|rounding| rounding == Rounding::TowardZero);
        let demands = [
            (FloatControls::KEEP_DENORMALS_32, keeps(self.denormals_32)),
            (FloatControls::FLUSH_DENORMALS_32, flushes(self.denormals_32)),
            (FloatControls::FLUSH_DENORMALS_16_64, flushes(self.denormals_16_64)),
            (FloatControls::ROUND_TO_ZERO_32, truncates(self.rounding_32)),
            (FloatControls::ROUND_TO_ZERO_16_64, truncates(self.rounding_16_64)),
            (FloatControls::PRECISE, self.precise.then_some(true)),
            (FloatControls::FUSE_ONLY, self.fuse_only.then_some(true)),
        ];
        let those = |state| demands.iter().filter(|demand| demand.1 == Some(state)).map(|demand| demand.0).collect();
        (those(false), those(true))
    }

    pub(crate) fn applied_to(self, declared: FloatControls) -> FloatControls {
        let (off, on) = self.changes();
        (declared - off) | on
    }
}
