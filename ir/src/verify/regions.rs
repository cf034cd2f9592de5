//! Markers, breaks, the ends of bodies, and the places of phis.

use super::violation::{Checked, Violation, ensure};
use crate::limits::MAX_NESTING;
use crate::{Function, Op, Region, Type, Value};
use gcnc_entity::EntityMap;

struct OpenRegion {
    region: Region,
    otherwise: Option<Value>,
    /// Each break that leaves it, and that break's number.
    breaks: Vec<(Value, u32)>,
}

struct RegionWalk<'a> {
    function: &'a Function,
    open: Vec<OpenRegion>,
    /// Each open region's position in `open`.
    depths: EntityMap<Region, Option<usize>>,
    /// How many operands a phi must have here, if one may stand here.
    ways: Option<usize>,
    /// After a return, or a region that cannot be left.
    is_unreachable: bool,
}

pub(super) fn check(function: &Function) -> Checked {
    let depths = EntityMap::filled(function.region_count(), None);
    let mut walk = RegionWalk { function, open: Vec::new(), depths, ways: None, is_unreachable: false };
    for value in function.instructions() {
        walk.step(value)?;
    }
    if let Some(open) = walk.open.last() {
        return Err(Violation(function.region(open.region).begin, "the region never ends".to_owned()));
    }
    ensure(walk.is_unreachable || function.result == Type::VOID, Value::NONE, "the function ends without a result")
}

impl RegionWalk<'_> {
    fn step(&mut self, value: Value) -> Checked {
        let op = self.function.op(value);
        ensure(!self.is_unreachable || matches!(op, Op::End(_)), value, "control cannot get here")?;
        match (op, self.ways.take()) {
            (Op::Phi, None) => {
                Err(Violation(value, "a phi must follow the start of a loop or a region's end".to_owned()))
            }
            (Op::Phi, Some(ways)) if ways != self.function.operands(value).len() => {
                Err(Violation(value, format!("the phi needs {ways} operands, one for each way here")))
            }
            (Op::Phi, ways) => {
                self.ways = ways;
                Ok(())
            }
            (Op::If(region) | Op::Block(region) | Op::Loop(region), _) => self.begin(value, region),
            (Op::Else(region), _) => self.otherwise(value, region),
            (Op::End(region), _) => self.end(value, region),
            (Op::Break(region, number), _) => self.leave(value, region, number),
            (Op::Return, _) => {
                self.is_unreachable = true;
                ensure(self.open.is_empty(), value, "a return stands inside a region")
            }
            _ => Ok(()),
        }
    }

    fn opener(&self, region: Region) -> Op {
        self.function.op(self.function.region(region).begin)
    }

    fn begin(&mut self, value: Value, region: Region) -> Checked {
        let is_recorded = self.depths.get(region).is_some() && self.function.region(region).begin == value;
        ensure(is_recorded, value, "its region records another beginning")?;
        if self.open.len() == MAX_NESTING {
            return Err(Violation(value, format!("past the limit of {MAX_NESTING} nested regions")));
        }
        self.depths[region] = Some(self.open.len());
        self.open.push(OpenRegion { region, otherwise: None, breaks: Vec::new() });
        self.ways = matches!(self.function.op(value), Op::Loop(_)).then_some(2);
        Ok(())
    }

    fn otherwise(&mut self, value: Value, region: Region) -> Checked {
        let innermost = self.open.last_mut().filter(|open| open.region == region);
        let is_first = innermost.is_some_and(|open| open.otherwise.replace(value).is_none());
        ensure(is_first && matches!(self.opener(region), Op::If(_)), value, "`else` has no `if`")
    }

    fn leave(&mut self, value: Value, region: Region, number: u32) -> Checked {
        let depth = self.depths.get(region).copied().flatten();
        let Some(depth) = depth.filter(|_| !matches!(self.opener(region), Op::If(_))) else {
            return Err(Violation(value, "a break must leave a block or a loop around it".to_owned()));
        };
        self.open[depth].breaks.push((value, number));
        Ok(())
    }

    fn end(&mut self, value: Value, region: Region) -> Checked {
        let Some(mut open) = self.open.pop().filter(|open| open.region == region) else {
            return Err(Violation(value, "it does not end the innermost region".to_owned()));
        };
        self.depths[region] = None;
        let (data, opener) = (*self.function.region(region), self.opener(region));
        ensure(data.end == value && data.otherwise == open.otherwise, data.begin, "its region records other markers")?;
        ensure(data.breaks as usize == open.breaks.len(), data.begin, "its region records another count of breaks")?;
        let mut is_taken = vec![false; open.breaks.len()];
        for (leaver, number) in open.breaks.drain(..) {
            let is_new = is_taken.get_mut(number as usize).is_some_and(|taken| !std::mem::replace(taken, true));
            ensure(is_new, leaver, "a region's breaks must each have their own number, counted from 0")?;
        }

        if data.falls_through {
            ensure(!self.is_unreachable, value, "control cannot reach the end of a body that must fall through")?;
        } else {
            let must_fall = matches!(opener, Op::Loop(_)) || data.otherwise.is_some();
            ensure(!must_fall, data.begin, "a loop, and an `if` with an `else`, must fall through")?;
            let last = self.function.previous(value);
            let always_breaks = matches!(self.function.op(last), Op::Break(..))
                && self.function.constant(self.function.operand(last, 0)) == Some(1);
            ensure(self.is_unreachable || always_breaks, data.begin, "its body falls through, but records otherwise")?;
        }

        let ways = match opener {
            Op::If(_) => 1 + usize::from(data.falls_through),
            Op::Block(_) => data.breaks as usize + usize::from(data.falls_through),
            _ => data.breaks as usize,
        };
        self.is_unreachable = ways == 0;
        self.ways = (data.falls_through || !matches!(opener, Op::If(_))).then_some(ways);
        Ok(())
    }
}
