//! The IR: scalar SSA values in structured control flow.
//!
//! A [`Module`] holds [`Function`]s, each a list of instructions in which markers open and close nested regions. The
//! [`Builder`] is the way to make one: it folds, simplifies and numbers values, and puts variables into SSA form.

pub mod builder;
mod diagnose;
pub mod expand;
pub mod fold;
mod function;
mod ids;
pub mod limits;
mod module;
mod op;
mod parameters;
mod rewrite;
mod rewriter;
mod stage;
pub mod text;
pub mod types;
mod uses;
mod varyings;
mod verify;

pub use builder::{BuildError, Builder, Label, Variable};
pub use diagnose::{VerifyError, verify};
pub use function::{Function, RegionData, Unrolling};
pub use ids::{FunctionId, LocationId, Region, ResourceId, Value};
pub use module::{FloatControls, Location, Modes, Module, Resource, ResourceKind, VaryingName};
pub use op::*;
pub use parameters::Parameter;
pub use rewrite::{Order, Slot, SlotRole};
pub use rewriter::{Rewriter, Rewritten};
pub use stage::{Geometry, InputPrimitive, OutputPrimitive, Spacing, Stage, TessDomain, Tessellation, Winding};
pub use types::{Dim, Type};
pub use uses::Use;
pub use varyings::{DeclaredVarying, Feedback, FeedbackOutput, Interface};
