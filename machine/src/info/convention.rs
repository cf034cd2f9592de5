//! What the `abi` step tells selection about the wave that a function runs in.

/// The facts about a function's surroundings that hold for all its code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Convention {
    /// Whether a buffer access out of range must be harmless.
    pub robust_access: bool,
    /// Whether lanes come in quads, some of them helpers. Such a wave must end with an export that says which survive.
    pub has_helper_lanes: bool,
    /// Whether the two colour exports are the sources of dual-source blending.
    pub exports_two_sources: bool,
    /// The SGPR whose value M0 must hold for attributes to be read.
    pub primitive_mask: Option<u8>,
    /// Whether a table holds an address and a size for each buffer, in place of a descriptor.
    pub buffers_are_addresses: bool,
    /// Whether addresses are those of a host process, rather than a graphics driver's.
    pub has_host_addresses: bool,
    /// Whether the hardware leaves EXEC unset. The function then starts by turning all lanes on.
    pub starts_without_lanes: bool,
    /// Whether another part of the program has run in the wave before it.
    pub follows_part: bool,
    /// Whether the allocator is free to move any value, or to keep it in scratch.
    pub may_spill: bool,
    /// Where scratch is, if the function has any and the hardware does not find it by itself.
    pub scratch: Option<Scratch>,
}

/// How a wave finds its scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scratch {
    /// Where the descriptor of the whole ring comes from.
    pub ring: ScratchRing,
    /// The first SGPR that `ring` speaks of.
    pub sgpr: u8,
    /// The SGPR with the wave's offset in the ring.
    pub wave_offset: u8,
}

/// What a driver puts in SGPRs to describe the scratch ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchRing {
    /// Words 0 and 1 of the descriptor.
    Words,
    /// All four words.
    Descriptor,
    /// The address of words 0 and 1.
    Pointer,
    /// The low half of the address of a table that has the descriptor at this offset. The high half is the code's.
    InTable(u32),
}
