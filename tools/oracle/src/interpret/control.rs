//! Walks a function's regions. Lanes that part at a region meet again at its end.

use super::{CallState, Defined, InterpretedGroup, LaneSet, MAX_STEPS, each};
use crate::arithmetic::Datum;
use gcnc_entity::EntityMap;
use gcnc_ir::{FunctionId, Op, Region, Value};

/// The lanes that wait at an open region.
#[derive(Clone, Copy, Default)]
struct Waiting {
    for_else: LaneSet,
    at_end: LaneSet,
}

impl InterpretedGroup<'_, '_> {
    /// Gives each lane that returns a result, and that result.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        arguments: &[Vec<Datum>],
        active: LaneSet,
    ) -> Defined<Vec<(usize, Datum)>> {
        let function = &self.module.functions[id];
        let values = EntityMap::filled(function.value_count(), Vec::new());
        let mut frame = CallState {
            function,
            arguments,
            values,
            elements: Default::default(),
            active,
            width: self.width,
            subgroup_size: self.subgroup_size(),
        };
        let mut waiting = EntityMap::filled(function.region_count(), Waiting::default());
        let mut value = function.next(Value::NONE);
        while value != Value::NONE {
            self.at = (id, value);
            self.steps += 1;
            match function.op(value) {
                _ if self.steps > MAX_STEPS => return Err("it runs too long"),
                op if op.is_control() => value = frame.steer(value, &mut waiting)?,
                Op::Return if !function.operands(value).is_empty() => {
                    return Ok(each(frame.active).map(|lane| (lane, frame.operand(value, 0, lane))).collect());
                }
                Op::Return | Op::Phi => {}
                _ if frame.active == 0 => {}
                _ => self.execute(&mut frame, value)?,
            }
            value = function.next(value);
        }
        Ok(Vec::new())
    }
}

impl CallState<'_> {
    /// Runs a marker or a break, and gives the instruction to go on after.
    fn steer(&mut self, value: Value, waiting: &mut EntityMap<Region, Waiting>) -> Defined<Value> {
        let function = self.function;
        match function.op(value) {
            Op::If(region) => {
                let taken = self.lanes_where(value)?;
                waiting[region] = Waiting { for_else: self.active & !taken, at_end: 0 };
                self.active = taken;
            }
            Op::Else(region) => {
                self.take_way(function.region(region).end, 0, self.active);
                waiting[region].at_end = self.active;
                self.active = std::mem::take(&mut waiting[region].for_else);
            }
            Op::Loop(_) => self.take_way(value, 0, self.active),
            Op::Break(region, way) => {
                let leaving = self.lanes_where(value)?;
                self.take_way(function.region(region).end, way as usize, leaving);
                waiting[region].at_end |= leaving;
                self.active &= !leaving;
            }
            Op::End(region) => {
                let data = function.region(region);
                match function.op(data.begin) {
                    Op::Loop(_) if self.active != 0 => {
                        self.take_way(data.begin, 1, self.active);
                        return Ok(data.begin);
                    }
                    Op::If(_) => self.take_way(value, data.otherwise.is_some().into(), self.active),
                    _ => self.take_way(value, data.breaks as usize, self.active),
                }
                let Waiting { for_else, at_end } = std::mem::take(&mut waiting[region]);
                self.take_way(value, 1, for_else);
                self.active |= for_else | at_end;
            }
            _ => {}
        }
        Ok(value)
    }

    /// Sets the phis after `marker`, all at once, for the lanes that come by this way.
    fn take_way(&mut self, marker: Value, way: usize, lanes: LaneSet) {
        let function = self.function;
        let places = || function.phis(marker).flat_map(|phi| each(lanes).map(move |lane| (phi, lane)));
        let arriving: Vec<Datum> = places().map(|(phi, lane)| self.operand(phi, way, lane)).collect();
        places().zip(arriving).for_each(|((phi, lane), datum)| self.set(phi, lane, datum));
    }
}
