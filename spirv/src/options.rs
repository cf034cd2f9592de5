//! What the caller chooses.

use gcnc_ir::{FloatControls, Stage};

/// Which shader of a module to read, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// The entry point's name. It may be left out if there is only one, or if one is called `main`.
    pub entry: Option<&'a str>,
    /// The entry point's stage, where several have the same name.
    pub stage: Option<Stage>,
    /// The id and the bits of each specialisation constant that is not to keep its default.
    pub specialization: &'a [(u32, u64)],
    /// The float controls that are turned off, and those that are turned on, whatever the module declares.
    pub float_changes: (FloatControls, FloatControls),
    /// How many lanes a subgroup has. If that is not known yet, the module reads it as a built-in.
    pub subgroup_size: Option<u32>,
    /// Whether the module gets its [`interface`](gcnc_ir::Module::interface), which only linking needs.
    pub interface: bool,
    /// Whether the module gets the buffers and push constants that are declared but not used, as a kernel's arguments.
    pub all_buffers: bool,
    /// Whether values get the names that the module gives them.
    pub names: bool,
    /// Whether instructions get their places in the source.
    pub locations: bool,
}
