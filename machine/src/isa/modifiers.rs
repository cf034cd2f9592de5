//! Everything in an instruction that is neither its opcode nor an operand.

use super::Dim;

bitflags::bitflags! {
    /// The single bits of [`Modifiers`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// A VOP1, VOP2 or VOPC opcode takes the long encoding. [`Inst::shorten`](super::Inst::shorten) decides it.
        const VOP3 = 1 << 0;
        /// Clamp a float result to 0..1, or saturate an integer.
        const CLAMP = 1 << 1;
        /// Bypass the L1 cache; on an atomic, return the old value. On gfx12 it is bit 0 of `th`.
        const GLC = 1 << 2;
        /// Stream through the L2 cache. On gfx12 it is bit 1 of `th`.
        const SLC = 1 << 3;
        /// The buffer address holds an offset.
        const OFFEN = 1 << 4;
        /// The buffer address holds an index, before any offset.
        const IDXEN = 1 << 5;
        /// The buffer address is 64 bits.
        const ADDR64 = 1 << 6;
        /// The load goes to LDS, not to a register.
        const LDS = 1 << 7;
        /// One more result tells of a fault.
        const TFE = 1 << 8;
        /// The DS instruction works on GDS.
        const GDS = 1 << 9;
        /// Image coordinates are not normalised.
        const UNORM = 1 << 10;
        /// The image is an array or a cube.
        const DA = 1 << 11;
        /// The image descriptor has four words; on gfx9 this bit is `a16`, for 16-bit addresses.
        const R128 = 1 << 12;
        /// Warn of a missing level.
        const LWE = 1 << 13;
        /// Image data is 16 bits a channel.
        const D16 = 1 << 14;
        /// The last export of its kind.
        const DONE = 1 << 15;
        /// The export has two sources of two halves each.
        const COMPR = 1 << 16;
        /// EXEC is the set of surviving pixels.
        const VM = 1 << 17;
        /// SDWA extends the sign of source 0.
        const SEXT0 = 1 << 18;
        /// SDWA extends the sign of source 1.
        const SEXT1 = 1 << 19;
        /// DPP gives 0 for a missing source lane, rather than leave the result's lane as it was.
        const BOUND_CTRL = 1 << 20;
        /// A scalar load with an SGPR offset takes the encoding that adds an immediate, although that is 0.
        const ZERO_OFFSET = 1 << 21;
        /// Bypass the cache between L0 and L2. On gfx12 it is bit 2 of `th`.
        const DLC = 1 << 22;
        /// DPP or a permute reads an inactive lane as it is.
        const FI = 1 << 23;
        /// An image's coordinates are 16 bits each, on RDNA.
        const A16 = 1 << 24;
        /// The export goes to the row that M0 names.
        const ROW_EN = 1 << 25;
        /// The access is coherent within a shader engine, on gfx12. Without a scope it is so within a compute unit.
        const SCOPE_SE = 1 << 26;
        /// Within the device.
        const SCOPE_DEV = 1 << 27;
        /// Within the system.
        const SCOPE_SYS = Self::SCOPE_SE.bits() | Self::SCOPE_DEV.bits();
    }
}

/// What a float result is multiplied by. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    /// 1.
    #[default]
    None,
    /// 2.
    Mul2,
    /// 4.
    Mul4,
    /// 0.5.
    Div2,
}

/// The lane that DPP reads source 0 from. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    /// The lane this much higher in the row, 1 to 15.
    RowShl(u8),
    /// The lane this much lower in the row, 1 to 15.
    RowShr(u8),
    /// As `RowShr`, wrapping round.
    RowRor(u8),
    /// The next higher lane.
    WaveShl,
    /// As `WaveShl`, wrapping round.
    WaveRol,
    /// The next lower lane.
    WaveShr,
    /// As `WaveShr`, wrapping round.
    WaveRor,
    /// The row reversed.
    RowMirror,
    /// Each half of the row reversed.
    RowHalfMirror,
    /// The last lane of the row before.
    RowBcast15,
    /// Lane 31, for the upper two rows.
    RowBcast31,
    /// This lane of the row, 0 to 15.
    RowShare(u8),
    /// The lane of the row whose number differs in these four bits.
    RowXmask(u8),
}

/// A first source that comes from any lane of the same eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8([u8; 3]);

impl Dpp8 {
    /// Three bits for each lane, lane 0 lowest.
    pub const fn from_bits(bits: u32) -> Self {
        let [a, b, c, _] = bits.to_le_bytes();
        Self([a, b, c])
    }

    /// See [`Self::from_bits`].
    pub const fn bits(self) -> u32 {
        u32::from_le_bytes([self.0[0], self.0[1], self.0[2], 0])
    }

    /// The lane of the wave that `lane` reads.
    pub const fn lane(self, lane: usize) -> usize {
        lane & !7 | (self.bits() >> (3 * (lane & 7)) & 7) as usize
    }
}

/// A first source that comes from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// Which lane.
    pub control: DppControl,
    /// The rows that are written.
    pub row_mask: u8,
    /// The quads of each row that are written.
    pub bank_mask: u8,
}

/// A part of a register. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    /// Bits 7-0.
    Byte0,
    /// Bits 15-8.
    Byte1,
    /// Bits 23-16.
    Byte2,
    /// Bits 31-24.
    Byte3,
    /// Bits 15-0.
    Word0,
    /// Bits 31-16.
    Word1,
    /// All of it.
    #[default]
    Dword,
}

/// What SDWA does with the rest of the result's register. The discriminants are the hardware's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    /// Zeros.
    #[default]
    Pad,
    /// The sign above, zeros below.
    Sext,
    /// It is kept.
    Preserve,
}

/// Sources and a result that are parts of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    /// Where the result goes.
    pub result: Select,
    /// What becomes of the rest of its register.
    pub unused: Unused,
    /// What is read of each source.
    pub sources: [Select; 2],
}

/// Where an export goes, as the hardware numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExportTarget(pub u8);

impl ExportTarget {
    /// Depth, stencil and the sample mask.
    pub const MRTZ: Self = Self(8);
    /// Nowhere.
    pub const NULL: Self = Self(9);
    /// A primitive shader's primitive.
    pub const PRIMITIVE: Self = Self(20);

    const FIRST_POSITION: u8 = 12;
    const FIRST_PARAMETER: u8 = 32;

    /// Whether it is a position.
    pub const fn is_position(self) -> bool {
        self.0 >= Self::FIRST_POSITION && self.0 < Self::PRIMITIVE.0
    }

    /// Whether it is a parameter.
    pub const fn is_parameter(self) -> bool {
        self.0 >= Self::FIRST_PARAMETER
    }

    /// Colour target 0 to 7.
    pub const fn mrt(number: u8) -> Self {
        Self(number)
    }

    /// The first or the second export of dual-source colours, from gfx11 on.
    pub const fn dual_source(number: u8) -> Self {
        Self(21 + number)
    }

    /// Position 0 to 3.
    pub const fn position(number: u8) -> Self {
        Self(Self::FIRST_POSITION + number)
    }

    /// Parameter 0 to 31.
    pub const fn parameter(number: u8) -> Self {
        Self(Self::FIRST_PARAMETER + number)
    }
}

/// The fields that only one kind of instruction has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    /// None.
    #[default]
    None,
    /// The DPP encoding.
    Dpp(Dpp),
    /// The DPP8 encoding.
    Dpp8(Dpp8),
    /// The operations of `v_dual`, by their numbers: see [`Inst::halves`](super::Inst::halves).
    Dual(u8, u8),
    /// The SDWA encoding.
    Sdwa(Sdwa),
    /// Which halves are used, a bit for each source. Without this, see [`Inst::op_sel`](super::Inst::op_sel).
    OpSel {
        /// `op_sel`. In VOP3, bit 3 is the result's.
        low: u8,
        /// `op_sel_hi`, in VOP3P.
        high: u8,
    },
    /// The two offsets of `ds_read2`, `ds_write2` and the like, in elements (of 64 with `st64`).
    OffsetPair(u8, u8),
    /// The format of a typed buffer access, in the two numbers that GCN has for it.
    Format {
        /// The data format.
        data: u8,
        /// The number format.
        number: u8,
    },
    /// The channels of an image access.
    Dmask(u8),
    /// An image access on RDNA.
    Image {
        /// The channels.
        dmask: u8,
        /// The image's shape.
        dim: Dim,
    },
    /// An export.
    Export {
        /// Where it goes.
        target: ExportTarget,
        /// A bit for each channel.
        enable: u8,
    },
    /// What is interpolated.
    Attribute {
        /// The attribute, 0 to 31.
        attribute: u8,
        /// The channel, 0 to 3.
        channel: u8,
    },
}

/// An instruction's modifiers. Start from a constructor or the default, and add flags with [`Modifiers::with`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Single bits.
    pub flags: Flags,
    /// A memory offset in bytes; the 16 bits of SOPK and SOPP (decoded with their sign); the pattern of
    /// `ds_swizzle_b32`; the parameter of `v_interp_mov_f32`; the `wait_exp` of VINTERP; a parameter load's
    /// `wait_vdst`, with `wait_vm_vsrc` in bit 4; the literal of `v_dual`; or, beside DPP, `op_sel`.
    pub immediate: i32,
    /// A bit for each source that is negated. In VOP3P: `neg_lo`.
    pub neg: u8,
    /// A bit for each source whose absolute value is taken, before `neg`. In VOP3P: `neg_hi`.
    pub abs: u8,
    /// The result's multiplier.
    pub omod: Omod,
    /// The rest.
    pub detail: Detail,
}

impl Modifiers {
    /// No modifiers.
    pub const NONE: Self =
        Self { flags: Flags::empty(), immediate: 0, neg: 0, abs: 0, omod: Omod::None, detail: Detail::None };

    /// The `immediate` of `v_interp_mov_f32` for a flat input. P10 is 0 and P20 is 1.
    pub const P0: i32 = 2;

    /// In the `immediate` of a parameter load on gfx12: it does not wait for memory instructions to read their data.
    pub const NO_WAIT_VM_VSRC: i32 = 1 << 4;

    /// Just an offset, or another immediate.
    pub const fn immediate(immediate: i32) -> Self {
        Self { immediate, ..Self::NONE }
    }

    /// Just `detail`.
    pub const fn detail(detail: Detail) -> Self {
        Self { detail, ..Self::NONE }
    }

    /// An image access to these channels.
    pub const fn image(dmask: u8) -> Self {
        Self::detail(Detail::Dmask(dmask))
    }

    /// The same on a chip where the instruction states the image's shape.
    pub const fn shaped_image(dmask: u8, dim: Dim) -> Self {
        Self::detail(Detail::Image { dmask, dim })
    }

    /// A typed buffer access.
    pub const fn typed(data: u8, number: u8, offset: i32) -> Self {
        Self { immediate: offset, ..Self::detail(Detail::Format { data, number }) }
    }

    /// An export of the channels in `enable`.
    pub const fn export(target: ExportTarget, enable: u8) -> Self {
        Self::detail(Detail::Export { target, enable })
    }

    /// For `v_interp_p1_f32` and `v_interp_p2_f32`.
    pub const fn attribute(attribute: u8, channel: u8) -> Self {
        Self::detail(Detail::Attribute { attribute, channel })
    }

    /// DPP that writes every active lane, and reads 0 from a missing one.
    pub const fn dpp(control: DppControl) -> Self {
        Self::detail(Detail::Dpp(Dpp { control, row_mask: 15, bank_mask: 15 })).with(Flags::BOUND_CTRL)
    }

    /// These modifiers and `flags`.
    pub const fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The channels of an image access, or 0.
    pub const fn dmask(&self) -> u8 {
        if let Detail::Dmask(dmask) | Detail::Image { dmask, .. } = self.detail { dmask } else { 0 }
    }

    /// The shape that an image access states.
    pub const fn dim(&self) -> Option<Dim> {
        if let Detail::Image { dim, .. } = self.detail { Some(dim) } else { None }
    }

    /// The scope of an access on gfx12: 0 for a compute unit, then a shader engine, the device and the system.
    pub const fn scope(&self) -> u8 {
        self.has(Flags::SCOPE_SE) as u8 | (self.has(Flags::SCOPE_DEV) as u8) << 1
    }

    /// Whether it has DPP of either kind.
    #[inline]
    pub const fn is_dpp(&self) -> bool {
        matches!(self.detail, Detail::Dpp(_) | Detail::Dpp8(_))
    }
}
