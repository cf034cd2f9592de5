//! Who made some code, and so which of the rules that compilers disagree on it must keep.

/// The compiler that made some code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// gcnc.
    Gcnc,
    /// The first release of gcnc, which must be spared what it did not know of loaders and chips.
    FirstRelease,
    /// Mesa's ACO.
    Aco,
    /// Any other. The rules that LLVM lacks give it only warnings.
    #[default]
    Other,
}

impl Origin {
    /// Whether its code must avoid each [`Caution`].
    pub(crate) fn is_cautious(self) -> bool {
        matches!(self, Self::Gcnc | Self::FirstRelease)
    }
}

/// What the hardware allows, and ACO's code does, but gcnc avoids. In gcnc's code each is a sign of a bug, and an error.
///
/// Other code is held to what the hardware does, which each entry tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caution {
    /// Using the other lanes of a VGPR that memory has yet to fill or read. The hardware's rule is by lane.
    PendingRegister,
    /// Reaching a barrier with an LDS access outstanding. LDS serves all waves in the order of issue.
    LdsAccessAtBarrier,
    /// Leaving no wait states before DPP's second operand, a memory access's EXEC, or on gfx6 a scalar buffer load's
    /// offset. LLVM does.
    NewOperand,
    /// Having a helper lane on in the export with `vm`, though pixels may be discarded. The hardware writes only the
    /// pixels that are covered.
    HelperLaneExported,
    /// Exporting what was never written, as ACO does where the source leaves an output undefined. It is a warning.
    UndefinedExport,
    /// Using a swizzled descriptor without an index, as one made from the whole PC is. Such an access is linear.
    UnindexedSwizzle,
    /// Using an encoding that chips run and LLVM's assembler refuses, so that a listing would not assemble.
    UnassemblableEncoding,
    /// On RDNA 1, writing EXEC from the vector ALU just behind a memory instruction. LLVM waits there.
    ExecOfAccess,
    /// On gfx12, reading a new carry at once from a pair of SGPRs that the vector ALU has read. LLVM waits there, and
    /// so does ACO after Mesa 25.0.
    NewCarry,
    /// Leaving an access to memory outstanding at a barrier after which another wave reaches the same bytes, as ACO
    /// does where the barrier in the source does not order buffers. It is a warning.
    MemoryAccessAtBarrier,
    /// Reaching LDS or memory between the two halves of a barrier, which then orders the access with nothing.
    AccessWithinBarrier,
}
