//! How much memory and work a device allows.

/// The most waves of one dispatch, or vertex waves of one draw.
pub const MAX_WAVES: u64 = 1 << 22;

/// The most lanes of a work group.
pub(crate) const MAX_GROUP_LANES: u64 = 1024;

/// What bounds the memory and the time that a job can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most bytes that may be mapped at once, and that a job may save.
    pub memory_bytes: usize,
    /// The most instructions of one wave.
    pub wave_instructions: u64,
    /// The most instructions of all waves together. Rasterising counts too.
    pub instructions: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, wave_instructions: 20_000_000, instructions: 10_000_000_000 }
    }
}
