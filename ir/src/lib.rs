//! The IR: scalar SSA values in structured control flow.
//!
//! A [`Module`] holds [`Function`]s, each a list of instructions in which markers open and close nested regions. The
//! [`Builder`] is the way to make one: it folds, simplifies and numbers values, and puts variables into SSA form.

pub mod builder;
pub mod fold;
mod function;
pub mod limits;
mod module;
mod op;
mod rewrite;
pub mod text;
pub mod types;
mod uses;
mod verify;

pub use builder::{BuildError, Builder, Label, Variable};
pub use function::{Function, Region, RegionData, Unrolling, Value};
pub use module::{
    FloatControls, FunctionId, Location, LocationId, Modes, Module, Resource, ResourceId, ResourceKind, Stage,
    VaryingName,
};
pub use op::*;
pub use rewrite::{Order, Slot, SlotRole};
pub use types::Type;
pub use uses::Use;
pub use verify::{VerifyError, verify};
