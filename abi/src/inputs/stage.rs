//! What a stage must say about its inputs.

use crate::context::Context;
use crate::layout::ArgumentLayout;
use crate::pipeline::Pipeline;
use crate::usage::Usage;
use crate::user_data::Contents;
use gcnc_ir::{Op, Rewritten, Value};
use gcnc_machine::info::MachineFunctionInfo;

/// The way in which one stage gets its inputs. The methods are called in this order.
pub trait Inputs {
    /// What it needs from the driver in user SGPRs.
    fn user_data(&self, usage: &Usage, pipeline: &Pipeline) -> Contents;

    /// Declares the SGPRs and the VGPRs that the hardware fills, and notes in `info` what makes it fill them.
    fn declare(
        &mut self,
        layout: &mut ArgumentLayout,
        info: &mut MachineFunctionInfo,
        usage: &Usage,
        pipeline: &Pipeline,
    );

    /// Builds what is computed once, at the start of the function.
    fn build_prologue(&mut self, _cx: &mut Context) {}

    /// Rewrites an instruction that reads a built-in or an input. `None` if the stage has no such thing.
    fn read(&self, cx: &mut Context, op: Op, value: Value) -> Option<Rewritten>;
}
