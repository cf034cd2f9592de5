//! Decides which values of one bank leave their registers, and when.

use super::sites::{Site, has_lanes, phi_input_indices, sites};
use crate::{
    loops::{Loops, NO_LOOP},
    pressure::headroom,
    registers::MOVE_SGPR_PAIR,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Bank, BlockId, Element, InstFlags, InstId, MachineFunction, Op, VReg},
    isa::{Modifiers, Opcode},
};
use std::ops::Range;

/// An index into [`EvictionPlan::points`].
pub(super) type Time = u32;

pub(super) const NEVER: Time = Time::MAX;

/// How many times further off the next use of a constant counts, since it needs no store and no load.
const REMATERIALISATION_BIAS: u64 = 8;

/// A site, with the values of the bank that it reads and defines.
pub(super) struct Point {
    pub block: BlockId,
    pub site: Site,
    /// Whether values of the bank may be stored just before it.
    pub can_store: bool,
    uses: Range<usize>,
    pub defs: Range<usize>,
}

/// A value's live range, as an interval of the layout.
#[derive(Clone, Copy)]
pub(super) struct LiveRange {
    pub defined: Time,
    /// The last time at which it is live.
    pub end: Time,
    /// The instruction that defines it, if that only moves a constant and so can be rematerialised.
    pub constant_move: Option<InstId>,
    /// The times of its next and its latest use.
    next_use: Time,
    last_use: Time,
    /// When it last came into a register, if it is in one.
    loaded: Option<Time>,
    /// It cannot be evicted up to this time.
    pinned: Time,
}

/// The evictions of one bank.
pub(super) struct EvictionPlan {
    pub bank: Bank,
    pub points: Vec<Point>,
    /// The times of each block's sites.
    blocks: EntityMap<BlockId, Range<Time>>,
    /// Each use, and the time of the same value's next.
    uses: Vec<(VReg, Time)>,
    pub defs: Vec<VReg>,
    pub live_ranges: EntityMap<VReg, LiveRange>,
    /// Each value that is no longer in a register from some time on, in order of time.
    pub evictions: Vec<(VReg, Time)>,
}

/// The loops around a block, the outermost first, as a walk in layout order keeps them.
#[derive(Default)]
pub(super) struct OpenLoops(Vec<BlockId>);

impl OpenLoops {
    pub fn enter(&mut self, block: BlockId, loops: &Loops) {
        while self.0.pop_if(|header| loops.last(*header) < block).is_some() {}
        if loops.is_header(block) {
            self.0.push(block);
        }
    }

    /// The outermost of them that begins after `block`.
    pub fn after(&self, block: BlockId) -> Option<BlockId> {
        self.0.get(self.0.partition_point(|&header| header <= block)).copied()
    }
}

impl EvictionPlan {
    pub fn new(function: &MachineFunction, loops: &Loops, bank: Bank, limit: i32) -> Self {
        let range = LiveRange {
            defined: 0,
            end: 0,
            constant_move: None,
            next_use: NEVER,
            last_use: 0,
            loaded: None,
            pinned: 0,
        };
        let live_ranges = EntityMap::filled(function.classes.len(), range);
        let mut plan = Self {
            bank,
            points: vec![],
            blocks: EntityMap::default(),
            uses: vec![],
            defs: vec![],
            live_ranges,
            evictions: vec![],
        };
        plan.gather_points(function);
        plan.measure_live_ranges(loops);
        plan.evict(function, loops, limit);
        plan
    }

    /// The last time within the loop of `header`.
    pub fn loop_end(&self, header: BlockId, loops: &Loops) -> Time {
        self.blocks[loops.last(header)].end - 1
    }

    fn gather_points(&mut self, function: &MachineFunction) {
        let bank = self.bank;
        let is_wanted = |&value: &VReg| function.class(value).bank == bank && Some(value) != function.scratch;
        let mut lacks_descriptor =
            function.scratch.is_some_and(|scratch| function.arguments.iter().all(|argument| argument.value != scratch));
        for block in function.block_ids() {
            let start = self.points.len() as Time;
            for site in sites(function, block) {
                let (uses, defs, time) = (self.uses.len(), self.defs.len(), self.points.len() as Time);
                let can_store =
                    !lacks_descriptor && site != Site::Top && (bank == Bank::Sgpr || has_lanes(function, block, site));
                let mut read =
                    |element: Element| self.uses.extend(element.value().filter(is_wanted).map(|value| (value, time)));
                match site {
                    Site::Top if block == BlockId::ENTRY => {
                        self.defs.extend(function.arguments.iter().map(|argument| argument.value).filter(is_wanted));
                    }
                    Site::Top => {
                        self.defs.extend(function.phis_of(block).iter().map(|phi| phi.result).filter(is_wanted))
                    }
                    Site::Inputs(of) => phi_input_indices(function, block, of)
                        .into_iter()
                        .for_each(|index| read(function.phi_inputs[index].value)),
                    Site::Inst(id) => {
                        let inst = &function.insts[id];
                        function.operands(inst).iter().for_each(|slot| read(slot.element));
                        let results = || function.results(inst).iter().filter_map(|slot| slot.element.value());
                        self.defs.extend(results().filter(is_wanted));
                        lacks_descriptor &= results().all(|value| Some(value) != function.scratch);
                        if let Some(value) = constant_defined_by(function, id) {
                            self.live_ranges[value].constant_move = Some(id);
                        }
                    }
                }
                self.points.push(Point {
                    block,
                    site,
                    can_store,
                    uses: uses..self.uses.len(),
                    defs: defs..self.defs.len(),
                });
            }
            self.blocks.push(start..self.points.len() as Time);
        }
    }

    fn measure_live_ranges(&mut self, loops: &Loops) {
        let mut open = OpenLoops::default();
        for (time, point) in (0..).zip(&self.points) {
            if point.site == Site::Top {
                open.enter(point.block, loops);
            }
            for &(value, _) in &self.uses[point.uses.clone()] {
                let range = self.live_ranges[value];
                let entered = open.after(self.points[range.defined as usize].block);
                let end = entered.map_or(self.held_until(point, time), |header| self.loop_end(header, loops));
                self.live_ranges[value].end = range.end.max(end);
            }
            for &value in &self.defs[point.defs.clone()] {
                let range = &mut self.live_ranges[value];
                (range.defined, range.end) = (time, time);
            }
        }
        for (value, time) in self.uses.iter_mut().rev() {
            *time = std::mem::replace(&mut self.live_ranges[*value].next_use, *time);
        }
    }

    /// Until when the values that `point` reads must stay in registers: phi inputs stay to the end of the block.
    fn held_until(&self, point: &Point, time: Time) -> Time {
        if matches!(point.site, Site::Inputs(_)) { self.blocks[point.block].end - 1 } else { time }
    }

    fn evict(&mut self, function: &MachineFunction, loops: &Loops, limit: i32) {
        let size = |value: VReg| i32::from(function.class(value).dwords());
        let mut resident: Vec<VReg> = Vec::new();
        // The size of `resident`, in which dead values linger until room is needed.
        let mut pressure = 0;
        // Values that were defined before this time have been stored.
        let mut stored = 0;
        for time in 0..self.points.len() as Time {
            let point = &self.points[time as usize];
            let (held_until, header, defs) =
                (self.held_until(point, time), loops.innermost(point.block), point.defs.clone());
            for &(value, next_use) in &self.uses[point.uses.clone()] {
                let range = &mut self.live_ranges[value];
                (range.next_use, range.last_use, range.pinned) = (next_use, time, range.pinned.max(held_until));
                if range.loaded.is_none() {
                    range.loaded = Some(time);
                    resident.push(value);
                    pressure += size(value);
                }
            }
            if point.can_store || point.site == Site::Top {
                stored = time;
            }
            let room = match point.site {
                Site::Top => self.defs[defs.clone()].iter().map(|&value| size(value)).sum(),
                Site::Inst(id) => headroom(function, &function.insts[id])[self.bank],
                Site::Inputs(_) => 0,
            };
            if pressure + room > limit {
                resident.retain(|&value| self.live_ranges[value].end >= time);
                pressure = resident.iter().map(|&value| size(value)).sum();
            }
            while pressure + room > limit {
                let is_free = |range: &LiveRange| range.pinned < time && range.defined < stored;
                let candidates = (0..resident.len()).filter(|&index| is_free(&self.live_ranges[resident[index]]));
                // If nothing can go, liveness finds that the function still does not fit, and reports it.
                let Some(index) = candidates.max_by_key(|&index| self.distance(resident[index], time, header, loops))
                else {
                    break;
                };
                let victim = resident.swap_remove(index);
                self.live_ranges[victim].loaded = None;
                self.evictions.push((victim, time));
                pressure -= size(victim);
            }
            for &value in &self.defs[defs] {
                self.live_ranges[value].loaded = Some(time);
                resident.push(value);
                pressure += size(value);
            }
        }
    }

    /// How far off the next use of `value` is, in the loop of `header`. A constant counts as further.
    fn distance(&self, value: VReg, now: Time, header: BlockId, loops: &Loops) -> u64 {
        let range = &self.live_ranges[value];
        let mut next_use = range.next_use;
        if header != NO_LOOP {
            let start = self.blocks[header].start;
            if range.last_use >= start && range.loaded.is_some_and(|loaded| loaded < start) {
                // It was used earlier in the loop, so the next iteration uses it again.
                next_use = next_use.min(self.loop_end(header, loops) + (range.last_use - start));
            }
        }
        u64::from(next_use - now) * if range.constant_move.is_some() { REMATERIALISATION_BIAS } else { 1 }
    }
}

/// The value that the instruction sets to a constant, if it does no more.
fn constant_defined_by(function: &MachineFunction, id: InstId) -> Option<VReg> {
    let inst = &function.insts[id];
    let is_move = matches!(inst.op, Op::Copy | Op::Machine(Opcode::s_mov_b32 | MOVE_SGPR_PAIR | Opcode::v_mov_b32));
    let is_plain = inst.modifiers == Modifiers::NONE && !inst.has(InstFlags::SIDE_EFFECTS | InstFlags::CONSTRAINED);
    match (function.results(inst), function.operands(inst)) {
        ([result], [source])
            if is_move && is_plain && matches!(source.element, Element::Const(_) | Element::Const64(_)) =>
        {
            result.element.value()
        }
        _ => None,
    }
}
