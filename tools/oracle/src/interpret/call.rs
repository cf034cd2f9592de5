//! The values of one call, in each lane.

use crate::arithmetic::Datum;
use gcnc_entity::EntityMap;
use gcnc_ir::{Function, Op, Value};
use std::collections::HashMap;

pub(super) type Defined<T> = Result<T, &'static str>;

/// A bit for each invocation of a work group.
pub(super) type LaneSet = u128;

pub(super) fn each(mut lanes: LaneSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

pub(super) fn has(lanes: LaneSet, lane: usize) -> bool {
    lanes >> lane & 1 == 1
}

/// One call of a function.
pub(super) struct CallState<'a> {
    pub function: &'a Function,
    pub arguments: &'a [Vec<Datum>],
    /// Each value in each lane; empty until it is first set.
    pub values: EntityMap<Value, Vec<Datum>>,
    /// By array or tuple, lane and position.
    pub elements: HashMap<(Value, usize, u64), Datum>,
    pub active: LaneSet,
    pub width: usize,
    pub subgroup_size: usize,
}

impl CallState<'_> {
    pub fn get(&self, value: Value, lane: usize) -> Datum {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(bits) => Datum::exact(ty, bits),
            _ => self.values[value].get(lane).copied().unwrap_or(Datum::unknown(ty)),
        }
    }

    pub fn set(&mut self, value: Value, lane: usize, datum: Datum) {
        let lanes = &mut self.values[value];
        if lanes.is_empty() {
            lanes.resize(self.width, Datum::unknown(datum.ty));
        }
        lanes[lane] = datum;
    }

    pub fn operand(&self, user: Value, index: usize, lane: usize) -> Datum {
        self.get(self.function.operand(user, index), lane)
    }

    pub fn known_operand(&self, user: Value, index: usize, lane: usize) -> Defined<u64> {
        self.operand(user, index, lane).known().ok_or("an operand that must be known is not")
    }

    /// Whether the first operand is a handle, or the index for one, and differs within a subgroup.
    pub fn has_divergent_handle(&self, user: Value) -> bool {
        let differs = |(lane, next): (usize, usize)| {
            lane / self.subgroup_size == next / self.subgroup_size
                && self.operand(user, 0, lane) != self.operand(user, 0, next)
        };
        let names_resource = match self.function.op(user) {
            Op::ReadFirst | Op::Shuffle => false,
            op => self.function.first_type(user).is_handle() || matches!(op, Op::Resource(_)),
        };
        names_resource && each(self.active).zip(each(self.active).skip(1)).any(differs)
    }

    /// The active lanes where an instruction's first operand is true.
    pub fn lanes_where(&self, user: Value) -> Defined<LaneSet> {
        each(self.active).map(|lane| Ok(LaneSet::from(self.known_operand(user, 0, lane)?) << lane)).sum()
    }
}
