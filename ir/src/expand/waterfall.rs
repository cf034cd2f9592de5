//! Waterfall loops, which make a divergent value uniform by running once for each value that lanes have.

use super::vector::{self, Components};
use super::votes;
use crate::{Alu, Builder, Label, Type, Value, Variable};

/// The most results of a waterfall loop that keeps its quads: the words of a texel.
const MAX_RESULTS: u32 = 4;

/// An open loop that runs once for each distinct set of keys among the active lanes.
#[derive(Debug)]
#[must_use]
pub struct Waterfall {
    label: Label,
    /// If all lanes keep running: whether this iteration is the lane's own, and the mask of the lanes left after it.
    iteration: Option<(Value, Value)>,
    results: Variable,
}

impl Waterfall {
    /// Opens a loop in which each lane runs once, together with the lanes that have the same integer `keys`. The keys
    /// are replaced by uniform values. So is a handle among them, which the integers must decide.
    ///
    /// With `keeps_quads`, all lanes run in every iteration and keep only the results of their own. That suits code
    /// that takes derivatives, and has no side effects.
    pub fn begin(b: &mut Builder, keys: &mut [Value], keeps_quads: bool) -> Self {
        let own = Components::from_slice(keys);
        if !keeps_quads {
            let label = b.begin_loop();
            keys.iter_mut().for_each(|key| *key = b.read_first(*key));
            let is_own = votes::all_equal(b, &own, keys);
            b.begin_if(is_own);
            return Self { label, iteration: None, results: Default::default() };
        }
        let (pending, results, active) = (b.declare(1), b.declare(MAX_RESULTS), votes::active_lanes(b));
        b.write(pending, active);
        let label = b.begin_loop();
        let waiting = b.read(pending, Type::I64);
        let lane = b.alu(Alu::FindLsb, &[waiting]);
        keys.iter_mut().for_each(|key| *key = b.shuffle(*key, lane));
        let is_own = votes::all_equal(b, &own, keys);
        let served = b.ballot(is_own);
        let others = b.not(served);
        let left = b.and(waiting, others);
        b.write(pending, left);
        Self { label, iteration: Some((is_own, left)), results }
    }

    /// Closes the loop, and makes each of `results` that of the lane's own iteration. With `keeps_quads` there may be
    /// four.
    pub fn end(self, b: &mut Builder, results: &mut [Value]) {
        let Some((is_own, left)) = self.iteration else {
            b.break_to(self.label);
            b.end();
            return b.end();
        };
        if results.len() > MAX_RESULTS as usize {
            vector::wrong_shape(b);
        }
        for (result, position) in results.iter_mut().zip(0..) {
            let variable = self.results.offset(position);
            let earlier = b.read(variable, b.ty(*result));
            *result = b.select(is_own, *result, earlier);
            b.write(variable, *result);
        }
        let is_done = b.with_number(Alu::IEq, left, 0.0);
        b.break_if(is_done, self.label);
        b.end();
    }
}
