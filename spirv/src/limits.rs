//! The largest module that is accepted. Those of [`gcnc_ir::limits`] hold as well.

/// The most bytes in a module.
pub const MAX_MODULE_BYTES: usize = 256 << 20;

/// The greatest id bound, as in SPIR-V's own universal limits.
pub const MAX_ID_BOUND: usize = 4_194_303;

/// The most instructions and scalars that are handled, with every call inlined.
pub const MAX_STEPS: usize = 24_000_000;

/// The most scalars in one value or one private variable.
pub const MAX_SCALARS: usize = 65_536;

/// The most calls and control-flow constructs that are open at once.
pub const MAX_DEPTH: usize = 4096;

/// The most bytes of shared memory. A target may have fewer.
pub const MAX_SHARED_BYTES: usize = 65_536;

/// The most invocations in a work group.
pub const MAX_WORKGROUP_INVOCATIONS: usize = 1024;

/// The most locations of inputs, and of outputs.
pub const MAX_LOCATIONS: usize = 32;

/// The most clip and cull distances together.
pub const MAX_DISTANCES: usize = 8;
