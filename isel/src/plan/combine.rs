//! Chooses a recipe for each value that is needed, from the last instruction to the first.
//!
//! A value is needed if a recipe or another instruction reads it. One that all its users have absorbed is not.

use super::chains::Chains;
use super::{Accesses, Facts, Recipe, Test, swizzle_xor};
use gcnc_ir::{Alu, Op, Type, Value};
use gcnc_opt::{Divergence, reset};

pub fn run(facts: Facts, accesses: &Accesses, needed: &mut Vec<bool>, recipes: &mut Vec<Recipe>) {
    let function = facts.function;
    reset(needed, function.value_count(), false);
    recipes.clear();
    let mut chains = Chains::default();
    for &value in facts.outline.order.iter().rev() {
        let op = function.op(value);
        if !needed[value.index()] && matches!(op, Op::Alu(_) | Op::QuadShuffle(_) | Op::Builtin(_)) {
            continue;
        }
        needed[value.index()] = true;
        let mut need = |value: Value| needed[value.index()] = true;
        let mut operands = function.operands(value);
        match op {
            Op::Alu(alu) => {
                let recipe = chains.recipe(facts, alu, value).unwrap_or_else(|| facts.recipe(alu, value));
                recipes.push(recipe);
                match recipe {
                    Recipe::Alias(same) => need(same),
                    Recipe::Single(single) => {
                        single.sources().iter().filter_map(|source| source.value()).for_each(&mut need)
                    }
                    Recipe::Sequence
                        if alu == Alu::Select && facts.is_scalar(value) && function.ty(value) != Type::BOOL =>
                    {
                        facts.test(operands[0]).0.inputs().for_each(&mut need);
                        operands[1..].iter().copied().for_each(need);
                    }
                    Recipe::Sequence => operands.iter().copied().for_each(need),
                }
                continue;
            }
            Op::If(_) | Op::Break(..) if facts.uniformity.divergence(value) != Divergence::Divergent => {
                facts.test(operands[0]).0.inputs().for_each(need);
                continue;
            }
            Op::Break(..) | Op::Discard | Op::Demote => {
                need(facts.without_not(operands[0]).0);
                continue;
            }
            // The values for the next round are made after the phis that take them.
            Op::End(region) => {
                function.phis(function.region(region).begin).for_each(|phi| need(function.operand(phi, 1)))
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::LoadElement(_) | Op::StoreElement(_) => {
                need(operands[0]);
                accesses.led_by(value).into_iter().for_each(|group| need(group.root));
                operands = &operands[2..];
            }
            Op::Shuffle if !function.ty(value).is_handle() && swizzle_xor(function, operands[1]).is_some() => {
                operands = &operands[..1]
            }
            _ => {}
        }
        operands.iter().copied().for_each(need);
    }
}

impl Facts<'_> {
    #[inline]
    fn recipe(&self, alu: Alu, value: Value) -> Recipe {
        let ty = self.function.ty(value);
        let single = match alu {
            Alu::Bitcast | Alu::Low => return Recipe::Alias(self.function.operand(value, 0)),
            _ if ty == Type::BOOL => self.mask(alu, value),
            Alu::Select => self.select(value),
            _ if ty.is_float() || self.function.first_type(value).is_float() => self.float(alu, value),
            _ => return self.integer(alu, value),
        };
        single.map_or(Recipe::Sequence, |single| Recipe::Single(self.with_parts(single)))
    }
}

impl Test {
    /// The values that the test reads.
    fn inputs(self) -> impl Iterator<Item = Value> {
        let sources = match self {
            Self::Always(_) => [None; 2],
            Self::Mask(mask) => [Some(mask), None],
            Self::Compare(single) => [0, 1].map(|index| single.sources()[index].value()),
        };
        sources.into_iter().flatten()
    }
}
