//! Passes on the IR, and the analyses that selection needs.
//!
//! The builder has already folded and numbered each value. What is left is to show it more constants: calls are
//! inlined, counted loops unrolled and arrays made variables by *replaying* the function through the builder.

mod arrays;
mod dead_code;
mod discards;
mod distances;
mod flatten;
mod ranges;
mod replay;
mod reroll;
mod survey;
mod trips;
mod uniformity;
mod varyings;
mod views;

pub use dead_code::DeadCode;
pub use distances::place_cull_distances;
pub use ranges::{Range, Ranges};
pub use uniformity::{Divergence, Uniformity};
pub use varyings::link_varyings;

use gcnc_ir::{BuildError, Builder, Function, Module};
use replay::Replay;
use survey::Survey;

/// How often a function is replayed at most. Each round can make more trip counts and indices constant.
const MAX_ROUNDS: usize = 4;

/// The passes, with the buffers that they keep between shaders.
#[derive(Debug, Default)]
pub struct Optimizer {
    /// The pass that removes unused code.
    pub dead_code: DeadCode,
    survey: Survey,
    replay: Replay,
    spare: Function,
}

impl Optimizer {
    /// Leaves one function, with no calls, as the builder would have made it.
    pub fn inline(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        self.survey.clear();
        self.replay(module, builder)?;
        module.functions.truncate(1);
        Ok(())
    }

    /// Unrolls short counted loops, and turns arrays into variables or constant tables where that pays.
    pub fn unroll_and_promote(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        for round in 1..=MAX_ROUNDS {
            if !Survey::is_worthwhile(&module.functions[0]) {
                break;
            }
            self.dead_code.run(&mut module.functions[0]);
            if !self.survey.run(module, round < MAX_ROUNDS) {
                break;
            }
            self.replay(module, builder)?;
        }
        Ok(())
    }

    /// Turns small regions with breaks into selects.
    pub fn flatten(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if flatten::is_worthwhile(&module.functions[0]) {
            builder.edit(module.functions.swap_remove(0), module.float_controls);
            flatten::run(builder);
            module.functions.push(builder.finish()?);
        }
        Ok(())
    }

    /// Turns the filling and the copying of large arrays into loops.
    pub fn reroll(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if reroll::is_worthwhile(&module.functions[0]) {
            builder.edit(module.functions.swap_remove(0), module.float_controls);
            reroll::run(builder);
            module.functions.push(builder.finish()?);
        }
        Ok(())
    }

    /// Lets discarded pixels go on as helpers through loops, votes and unchecked loads, if derivatives follow.
    pub fn keep_discarded_pixels(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        if discards::Span::find(module).is_none() {
            return Ok(());
        }
        self.dead_code.run(&mut module.functions[0]);
        let Some(span) = discards::Span::find(module) else { return Ok(()) };
        builder.edit(module.functions.swap_remove(0), module.float_controls);
        let state = span.guard(module, builder);
        module.functions.push(builder.finish()?);
        self.survey.clear();
        self.survey.arrays.promote(state);
        self.replay(module, builder)
    }

    fn replay(&mut self, module: &mut Module, builder: &mut Builder) -> Result<(), BuildError> {
        builder.start(std::mem::take(&mut self.spare), module.float_controls);
        builder.expect_values(2 * module.functions[0].value_count());
        let mut table_words = std::mem::take(&mut module.table_words);
        self.replay.run(module, &mut table_words, &self.survey, builder);
        module.table_words = table_words;
        let mut function = builder.finish()?;
        std::mem::swap(&mut function.name, &mut module.functions[0].name);
        self.spare = std::mem::replace(&mut module.functions[0], function);
        Ok(())
    }
}

/// Makes `table` hold `len` copies of `value`, and keeps its buffer.
pub fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
