//! The encodings, and the units that run them.

/// An instruction encoding. [`Inst`](super::Inst) gives the order of the operands in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Scalar, one source.
    Sop1,
    /// Scalar, two sources.
    Sop2,
    /// Scalar, with a 16-bit immediate.
    Sopk,
    /// Scalar compare.
    Sopc,
    /// Program control.
    Sopp,
    /// Scalar memory; SMRD before gfx8.
    Smem,
    /// Vector, one source.
    Vop1,
    /// Vector, two sources.
    Vop2,
    /// Vector compare.
    Vopc,
    /// Vector, with only the long encoding.
    Vop3,
    /// Vector, on packed halves.
    Vop3p,
    /// Interpolation.
    Vintrp,
    /// Interpolation of parameters that lie in a VGPR, from gfx11 on.
    Vinterp,
    /// Two vector operations at once.
    Vopd,
    /// A load of parameters from LDS.
    Ldsdir,
    /// LDS.
    Ds,
    /// Untyped buffer.
    Mubuf,
    /// Typed buffer.
    Mtbuf,
    /// Image.
    Mimg,
    /// Any memory, by address.
    Flat,
    /// Global memory, by address.
    Global,
    /// Scratch, by offset.
    Scratch,
    /// Export.
    Exp,
}

/// The part of the chip that runs an instruction, which is also the kind of memory that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Scalar arithmetic and program control.
    Salu,
    /// Scalar memory.
    Smem,
    /// Vector arithmetic and interpolation.
    Valu,
    /// LDS, and moves between lanes through it.
    Lds,
    /// Buffers, images and flat addresses.
    Vmem,
    /// Exports.
    Export,
}

impl Unit {
    /// How many there are.
    pub const COUNT: usize = Self::Export as usize + 1;
}

impl Format {
    /// Whether source `index` may be a literal.
    #[inline]
    pub(crate) const fn takes_literal(self, index: usize) -> bool {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopc => true,
            Self::Vop1 | Self::Vop2 | Self::Vopc => index == 0,
            _ => false,
        }
    }

    /// Whether it takes one word on every chip, unless a literal, DPP or SDWA follows.
    #[inline]
    pub(super) const fn is_short(self) -> bool {
        matches!(self.unit(), Unit::Salu)
            || matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vintrp | Self::Ldsdir)
    }

    /// The unit that runs it.
    pub const fn unit(self) -> Unit {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp => Unit::Salu,
            Self::Smem => Unit::Smem,
            Self::Vop1
            | Self::Vop2
            | Self::Vopc
            | Self::Vop3
            | Self::Vop3p
            | Self::Vintrp
            | Self::Vinterp
            | Self::Vopd => Unit::Valu,
            Self::Ds | Self::Ldsdir => Unit::Lds,
            Self::Mubuf | Self::Mtbuf | Self::Mimg | Self::Flat | Self::Global | Self::Scratch => Unit::Vmem,
            Self::Exp => Unit::Export,
        }
    }
}
