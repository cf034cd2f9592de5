//! Passes on the IR, and the analyses that selection needs.
//!
//! The builder has already folded and numbered each value. What is left is to show it more constants: calls are
//! inlined, counted loops unrolled and arrays made variables by *replaying* the function through the builder.

mod arrays;
mod dead_code;
mod discards;
mod distances;
mod if_conversion;
mod indices;
mod interpolants;
mod loop_analysis;
mod ranges;
mod replay;
mod reroll;
mod sinking;
mod trip_count;
mod uniformity;
mod varyings;
mod views;

pub use dead_code::DeadCode;
pub use distances::place_cull_distances;
pub use interpolants::simplify_interpolants;
pub use ranges::{Range, Ranges};
pub use replay::Splicer;
pub use sinking::Sinking;
pub use uniformity::{Divergence, Uniformity};
pub use varyings::{drop_outputs, forward_constants, input_of, pack_inputs};

use arrays::ArrayPromotions;
use gcnc_ir::{BuildError, Builder, Function, Module, OpKinds};
use loop_analysis::LoopAnalysis;
use replay::Replay;

/// How often a function is replayed at most. Each replay can make more trip counts and indices constant.
const MAX_REPLAYS: usize = 4;

/// The passes, with the buffers that they keep between shaders.
#[derive(Debug, Default)]
pub struct Optimizer {
    /// The pass that removes unused code.
    pub dead_code: DeadCode,
    /// The pass that moves code into the branches that use it.
    pub sinking: Sinking,
    loops: LoopAnalysis,
    arrays: ArrayPromotions,
    replay: Replay,
    spare: Function,
}

impl Optimizer {
    /// Leaves one function, with no calls, as the builder would have made it.
    pub fn inline(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        self.forget_decisions();
        self.replay(module, builder)?;
        module.functions.resize(1, Function::default());
        Ok(())
    }

    /// Unrolls short counted loops, and turns arrays into variables or constant tables where that pays.
    pub fn unroll_and_promote(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        let (mut replay, mut may_try) = (1, true);
        while replay <= MAX_REPLAYS {
            if !module.entry().has(OpKinds::LOOP | OpKinds::ARRAY) {
                break;
            }
            self.dead_code.run(module.entry_mut());
            self.forget_decisions();
            let unrolls = replay < MAX_REPLAYS && self.loops.run(module.entry(), module.float_controls, may_try);
            // Unrolling may yet make an index constant.
            let promotes = self.arrays.choose(module, !unrolls);
            if !unrolls && !promotes {
                break;
            }
            self.replay(module, builder)?;
            if self.loops.is_trial() && !self.keep_if_paid(module) {
                may_try = false;
            } else {
                replay += 1;
            }
        }
        Ok(())
    }

    /// If-conversion: turns small regions with breaks into selects.
    pub fn convert_ifs(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if if_conversion::is_worthwhile(module.entry()) {
            builder.edit_entry(module);
            if_conversion::run(builder);
            builder.finish_entry(module)?;
        }
        Ok(())
    }

    /// Turns the filling and the copying of large arrays into loops.
    pub fn reroll(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if reroll::is_worthwhile(module.entry()) {
            builder.edit_entry(module);
            reroll::run(builder);
            builder.finish_entry(module)?;
        }
        Ok(())
    }

    /// Lets discarded pixels go on as helpers through loops, votes and unchecked loads, if derivatives follow.
    pub fn keep_discarded_pixels(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if discards::HelperRange::find(module).is_none() {
            return Ok(());
        }
        self.dead_code.run(module.entry_mut());
        let Some(range) = discards::HelperRange::find(module) else { return Ok(()) };
        builder.edit_entry(module);
        let state = range.guard(module, builder);
        builder.finish_entry(module)?;
        self.forget_decisions();
        self.arrays.promote(state);
        self.replay(module, builder)
    }

    /// Takes the last replay back, unless the loops that it unrolled on trial have folded. Tells whether it stays.
    fn keep_if_paid(&mut self, module: &mut Module) -> bool {
        self.dead_code.run(module.entry_mut());
        let has_paid = LoopAnalysis::has_paid(&self.spare, module.entry());
        if !has_paid {
            exchange_bodies(module.entry_mut(), &mut self.spare);
        }
        has_paid
    }

    fn forget_decisions(&mut self) {
        self.loops.clear();
        self.arrays.clear();
    }

    fn replay(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        builder.start(std::mem::take(&mut self.spare), module.float_controls);
        builder.assume_subgroup_size(module.subgroup_size);
        builder.expect_values(2 * module.entry().value_count());
        let mut table_words = std::mem::take(&mut module.table_words);
        self.replay.run(module, &mut table_words, &self.loops, &self.arrays, builder);
        module.table_words = table_words;
        self.spare = builder.finish()?;
        exchange_bodies(module.entry_mut(), &mut self.spare);
        Ok(())
    }
}

/// Each function keeps its name and its parameters.
fn exchange_bodies(first: &mut Function, second: &mut Function) {
    std::mem::swap(first, second);
    std::mem::swap(&mut first.name, &mut second.name);
    std::mem::swap(&mut first.parameters, &mut second.parameters);
}
