//! Copies a function into another that is being built, and lets the caller stand in for some of its instructions.

use super::{InlinedCall, Replay, Replayer};
use crate::arrays::ArrayPromotions;
use crate::loop_analysis::LoopAnalysis;
use gcnc_ir::{Builder, FunctionId, Module, Op, Value};
use smallvec::SmallVec;

/// A replay that stops wherever its caller asks.
#[derive(Debug, Default)]
pub struct Splicer {
    replay: Replay,
    /// The last instruction of the source that is done.
    last: Value,
}

impl Splicer {
    /// Starts on the entry point of `module`, which calls nothing.
    pub fn start(&mut self, module: &Module) {
        self.replay.clear();
        self.replay.values.resize(module.entry().value_count(), Value::NONE);
        self.replay.region_depths.resize(module.entry().region_count(), 0);
        self.last = Value::NONE;
    }

    /// Copies instructions up to one for which `stops` holds. Gives that, with what stands for its operands.
    pub fn copy_until(
        &mut self,
        module: &Module,
        table_words: &mut Vec<u32>,
        builder: &mut Builder,
        stops: impl Fn(Op) -> bool,
    ) -> Option<(Value, SmallVec<[Value; 2]>)> {
        let (source, loops, arrays) = (module.entry(), &LoopAnalysis::default(), &ArrayPromotions::default());
        let current = InlinedCall { function: FunctionId::ENTRY, ..InlinedCall::default() };
        let mut replayer =
            Replayer { state: &mut self.replay, module, table_words, loops, arrays, builder, source, current };
        loop {
            let value = replayer.following(self.last);
            if value == Value::NONE || replayer.builder.error().is_some() {
                return None;
            }
            if stops(source.op(value)) {
                self.last = value;
                replayer.builder.set_location(source.location(value));
                return Some((value, source.operands(value).iter().map(|&operand| replayer.get(operand)).collect()));
            }
            self.last = replayer.step(value);
        }
    }

    /// Says what stands for the instruction at which the copy has stopped.
    pub fn define(&mut self, value: Value) {
        self.replay.values[self.last.index()] = value;
    }
}
