//! Votes among the lanes of a subgroup, and loops that make a divergent value uniform.

use super::{Builder, Components, Label};
use crate::{Alu, Builtin, Op, Type, Value};

/// The number of lanes in a subgroup.
pub const SUBGROUP_SIZE: u32 = 64;

/// An open loop that runs once for each distinct set of keys among the active lanes.
#[derive(Debug)]
#[must_use]
pub struct Waterfall {
    label: Label,
    /// If all lanes keep running: whether this round is the lane's own, and the mask of the lanes left after it.
    round: Option<(Value, Value)>,
    results: super::Variable,
}

impl Builder {
    /// The value of a built-in input.
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.instruction(Op::Builtin(builtin), builtin.ty(), &[])
    }

    /// The `i64` mask of the active lanes where `condition` holds.
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.instruction(Op::Ballot, Type::I64, &[condition])
    }

    /// The `i64` mask of the active lanes.
    pub fn active_lanes(&mut self) -> Value {
        let always = self.bool(true);
        self.ballot(always)
    }

    /// Whether `condition` holds in any active lane.
    pub fn vote_any(&mut self, condition: Value) -> Value {
        let mask = self.ballot(condition);
        self.is_nonzero(mask)
    }

    /// Whether `condition` holds in all active lanes.
    pub fn vote_all(&mut self, condition: Value) -> Value {
        let fails = self.not(condition);
        let any_fails = self.vote_any(fails);
        self.not(any_fails)
    }

    /// Whether a vector is the same in all active lanes.
    pub fn vote_equal(&mut self, vector: &[Value]) -> Value {
        let firsts: Components = vector.iter().map(|&component| self.read_first(component)).collect();
        let agrees = self.all_equal(vector, &firsts);
        self.vote_all(agrees)
    }

    fn all_equal(&mut self, x: &[Value], y: &[Value]) -> Value {
        let mut each = Components::new();
        for (&x, &y) in x.iter().zip(y) {
            if !self.ty(x).is_handle() {
                each.push(self.equal(x, y));
            }
        }
        self.combine(Alu::And, &each)
    }

    /// Whether this is the first active lane.
    pub fn elect(&mut self) -> Value {
        let active = self.active_lanes();
        let before = self.instruction(Op::CountBelow, Type::I32, &[active]);
        self.with_i32(Alu::IEq, before, 0)
    }

    /// A value in the first active lane.
    pub fn read_first(&mut self, value: Value) -> Value {
        self.instruction(Op::ReadFirst, self.ty(value), &[value])
    }

    /// A value in another lane.
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        let lane = self.zext(Type::I32, lane);
        self.instruction(Op::Shuffle, self.ty(value), &[value, lane])
    }

    /// Opens a loop in which each lane runs once, together with the lanes that have the same integer `keys`. The keys
    /// are replaced by uniform values. So is a handle among them, which the integers must decide.
    ///
    /// With `keeps_quads`, all lanes run in every round and keep only their own round's results. That suits code
    /// that takes derivatives, and has no side effects.
    pub fn begin_waterfall(&mut self, keys: &mut [Value], keeps_quads: bool) -> Waterfall {
        let own = Components::from_slice(keys);
        if !keeps_quads {
            let label = self.begin_loop();
            keys.iter_mut().for_each(|key| *key = self.read_first(*key));
            let is_own = self.all_equal(&own, keys);
            self.begin_if(is_own);
            return Waterfall { label, round: None, results: Default::default() };
        }
        let (pending, results, active) = (self.declare(1), self.declare(4), self.active_lanes());
        self.write(pending, active);
        let label = self.begin_loop();
        let waiting = self.read(pending, Type::I64);
        let lane = self.alu(Alu::FindLsb, &[waiting]);
        keys.iter_mut().for_each(|key| *key = self.shuffle(*key, lane));
        let is_own = self.all_equal(&own, keys);
        let served = self.ballot(is_own);
        let others = self.not(served);
        let left = self.and(waiting, others);
        self.write(pending, left);
        Waterfall { label, round: Some((is_own, left)), results }
    }

    /// Closes the loop, and makes each of `results` that of the lane's own round. With `keeps_quads` there may be four.
    pub fn end_waterfall(&mut self, waterfall: Waterfall, results: &mut [Value]) {
        let Some((is_own, left)) = waterfall.round else {
            self.break_to(waterfall.label);
            self.end();
            return self.end();
        };
        if results.len() > 4 {
            self.wrong_shape();
        }
        for (result, position) in results.iter_mut().zip(0..) {
            let variable = waterfall.results.offset(position);
            let earlier = self.read(variable, self.ty(*result));
            *result = self.select(is_own, *result, earlier);
            self.write(variable, *result);
        }
        let is_done = self.with_number(Alu::IEq, left, 0.0);
        self.break_if(is_done, waterfall.label);
        self.end();
    }
}
