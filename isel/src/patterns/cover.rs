//! Covers the function with patterns, from the last instruction to the first: maximal munch, on a DAG.
//!
//! A value is needed if a match or another instruction reads it. One that all its users have absorbed is not.

use super::chains::Chains;
use super::selected::Match;
use crate::analysis::{Accesses, Facts};
use crate::opcodes::swizzle_xor;
use gcnc_entity::EntityMap;
use gcnc_ir::{Alu, Hardware, Op, Type, Value};
use gcnc_opt::Divergence;

/// The values that need code of their own, and what the arithmetic among them is matched with.
#[derive(Debug, Default)]
pub struct Matches {
    needed: EntityMap<Value, bool>,
    /// The last comes first.
    found: Vec<Match>,
}

impl Matches {
    #[inline]
    pub fn is_needed(&self, value: Value) -> bool {
        self.needed[value]
    }

    /// The match of each needed piece of arithmetic.
    pub fn in_order(&self) -> impl Iterator<Item = &Match> {
        self.found.iter().rev()
    }

    pub fn run(&mut self, facts: Facts, accesses: &Accesses) {
        let (function, mut chains) = (facts.function, Chains::default());
        self.needed.reset(function.value_count(), false);
        self.found.clear();
        for &value in facts.order.values.iter().rev() {
            let op = function.op(value);
            let may_be_absorbed =
                matches!(op, Op::Alu(_) | Op::QuadShuffle(_) | Op::Builtin(_) | Op::Hardware(Hardware::Argument(_)));
            if may_be_absorbed && !self.needed[value] {
                continue;
            }
            self.needed[value] = true;
            if let Op::Alu(alu) = op {
                let found = chains.find(facts, &self.needed, value).unwrap_or_else(|| facts.best_match(alu, value));
                inputs_of_match(facts, alu, value, &found, |input| self.needed[input] = true);
                self.found.push(found);
            } else {
                inputs_of_instruction(facts, accesses, op, value, |input| self.needed[input] = true);
            }
        }
    }
}

#[inline]
fn inputs_of_match(facts: Facts, alu: Alu, value: Value, found: &Match, mut need: impl FnMut(Value)) {
    let operands = facts.function.operands(value);
    match found {
        Match::Alias(same) => need(*same),
        Match::Inst(inst) => inst.operands().iter().filter_map(|operand| operand.value()).for_each(need),
        // A scalar select repeats its test, to set SCC.
        Match::Sequence if alu == Alu::Select && facts.is_scalar(value) && facts.function.ty(value) != Type::BOOL => {
            facts.test(operands[0]).0.inputs().chain(operands[1..].iter().copied()).for_each(need)
        }
        Match::Sequence => operands.iter().copied().for_each(need),
    }
}

#[inline]
fn inputs_of_instruction(facts: Facts, accesses: &Accesses, op: Op, value: Value, mut need: impl FnMut(Value)) {
    let (function, operands) = (facts.function, facts.function.operands(value));
    match op {
        Op::If(_) | Op::Break(..) if facts.uniformity.divergence(value) != Divergence::Divergent => {
            facts.test(operands[0]).0.inputs().for_each(need)
        }
        Op::Break(..) | Op::Discard | Op::Demote => need(facts.without_not(operands[0]).0),
        // The values for the next round are made after the phis that take them.
        Op::End(region) => function.phis(function.region(region).begin).for_each(|phi| need(function.operand(phi, 1))),
        // The group's root stands for the offset.
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::LoadElement(_) | Op::StoreElement(_) => {
            let root = accesses.led_by(value).and_then(|group| group.root);
            [operands[0]].into_iter().chain(root).chain(operands[2..].iter().copied()).for_each(need)
        }
        Op::Shuffle if !function.ty(value).is_handle() && swizzle_xor(function, operands[1]).is_some() => {
            need(operands[0])
        }
        _ => operands.iter().copied().for_each(need),
    }
}

impl Facts<'_> {
    #[inline]
    fn best_match(&self, alu: Alu, value: Value) -> Match {
        let ty = self.function.ty(value);
        let inst = match alu {
            Alu::Bitcast | Alu::Low => return Match::Alias(self.function.operand(value, 0)),
            _ if ty == Type::BOOL => self.mask(alu, value),
            Alu::Select => self.select(value),
            _ if ty.is_float() || self.function.first_type(value).is_float() => self.float(alu, value),
            _ => return self.integer(alu, value),
        };
        inst.map_or(Match::Sequence, |inst| {
            Match::Inst(self.with_high_halves(self.with_sdwa(self.with_mixed_precision(inst))))
        })
    }
}
