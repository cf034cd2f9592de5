//! Issues loads early and in groups, so that one wait covers several and other work hides their latency.
//!
//! Needs liveness, and keeps last uses true. Each load, in order, rises within its block and takes along the arithmetic
//! that feeds it, until it meets a dependence, the register budget or the end of its window. A load that needs
//! another's result stops where that result is first waited for. Scalar loads return in any order, so each wait covers
//! all of them: they join an earlier group where they can. Nothing ever sinks. The cost is the window, for each load.

mod fences;
mod group;
mod point;

use crate::{estimate::latency, liveness::Liveness, pressure::Pressure};
use fences::Fences;
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Bank, BlockId, InstFlags, InstId, MachineFunction, MachineInst, Op, SlotFlags, VReg},
    isa::{Opcode, Unit},
    target::{Errata, Target},
};
use group::{Group, GroupId};
use point::IssuePoint;
use std::ops::Range;

/// The most instructions that rise with one load.
const MAX_FEEDERS: usize = 40;
/// A scalar load that starts a group rises only while this many SGPRs remain for those that will join it.
const ROOM_FOR_GROUP: i32 = 16;
/// How many of the latest groups a load may join.
const GROUPS_TRIED: usize = 16;

/// How many instructions a load passes at most, which keeps the time linear.
fn window(unit: Unit) -> usize {
    match unit {
        Unit::Smem => 256,
        Unit::Vmem => 160,
        _ => 32,
    }
}

#[derive(Clone, Copy, Default)]
struct ScheduleFacts {
    /// One more than the position of its definition; 0 for a phi or an argument.
    defined: u32,
    /// The group that loads it.
    group: Option<GroupId>,
    /// How often it has been read so far.
    reads: u32,
    /// Whether its last use has risen, perhaps above another.
    has_lost_end: bool,
}

/// A load on its way up.
struct Rise {
    floor: IssuePoint,
    /// What its rising adds to the pressure at the place reached.
    delta: Pressure,
    /// The position of the lowest of its feeders that writes SCC.
    scc_writer: Option<usize>,
}

/// The pass's buffers.
#[derive(Default)]
pub struct Scheduler {
    values: EntityMap<VReg, ScheduleFacts>,
    groups: EntityMap<GroupId, Group>,
    /// For each position: the new place, if it has moved.
    places: Vec<IssuePoint>,
    /// The positions of the feeders that the rising load has yet to reach, in order.
    feeders: Vec<usize>,
    /// The load and its feeders, from the bottom up, each with the delta above it.
    rising: Vec<(usize, Pressure)>,
    /// Each instruction that has moved, and how many there are up to the end of each block.
    moved: Vec<(IssuePoint, u32)>,
    block_ends: Vec<usize>,
    /// The new order.
    pub order: Vec<InstId>,
    /// A copy of [`Liveness::pressure`], kept up with the moves.
    pressure: Vec<Pressure>,
    /// Whether the VGPRs ran out before a vector load had risen far enough.
    pub is_starved: bool,
}

/// What the pass reads while it works on one block.
struct Scope<'a> {
    function: &'a MachineFunction,
    target: Target,
    pressure: &'a mut [Pressure],
    budget: Pressure,
    start: usize,
    first_group: usize,
    fences: Fences,
}

impl<'a> Scope<'a> {
    fn inst(&self, position: usize) -> &'a MachineInst {
        self.function.inst_at(position)
    }

    /// Whether `rise` can go into `gap` without overwriting an SCC that is live there.
    fn keeps_scc(&self, rise: &Rise, gap: usize) -> bool {
        rise.scc_writer.is_none_or(|writer| writer < gap) || !self.inst(gap).has(InstFlags::SCC_LIVE_BEFORE)
    }
}

fn is_movable(inst: &MachineInst) -> bool {
    !inst.has(InstFlags::SIDE_EFFECTS | InstFlags::PINNED | InstFlags::READS_SCC)
        && !inst.flags.contains(InstFlags::WRITES_SCC | InstFlags::SCC_LIVE_AFTER)
        && matches!(inst.op, Op::Machine(_) | Op::Copy)
}

impl Scheduler {
    /// Works out the new order.
    pub fn run(&mut self, function: &MachineFunction, target: Target, liveness: &Liveness, budget: Pressure) {
        debug_assert_eq!(liveness.pressure.len(), function.order.len(), "liveness is stale");
        let mut pressure = std::mem::take(&mut self.pressure);
        pressure.clone_from(&liveness.pressure);
        self.is_starved = false;
        self.values.reset(function.classes.len(), ScheduleFacts::default());
        self.places.clear();
        self.places.resize(function.order.len(), IssuePoint::NEVER);
        self.groups.clear();
        self.moved.clear();
        self.block_ends.clear();
        self.order.clear();
        for block in function.block_ids() {
            let mut scope = Scope {
                function,
                target,
                pressure: &mut pressure,
                budget: budget - liveness.invariant(block),
                start: function.blocks[block].range().start,
                first_group: self.groups.len(),
                fences: Fences::default(),
            };
            let first_moved = self.moved.len();
            self.walk_block(&mut scope, block);
            self.block_ends.push(self.moved.len());
            self.merge(function, block, first_moved);
        }
        debug_assert_eq!(self.order.len(), function.order.len(), "an instruction was lost");
        self.pressure = pressure;
    }

    /// Gives `function` the new order.
    pub fn apply(&mut self, function: &mut MachineFunction) {
        std::mem::swap(&mut function.order, &mut self.order);
        let mut start = 0;
        for block in 0..self.block_ends.len() {
            let end = self.block_ends[block];
            self.move_last_uses(function, std::mem::replace(&mut start, end)..end);
        }
    }

    fn walk_block(&mut self, scope: &mut Scope, block: BlockId) {
        let function = scope.function;
        scope.fences.all = IssuePoint::before(scope.start);
        let range = function.blocks[block].range();
        let Some(last_load) = range.clone().rfind(|&position| scope.inst(position).has(InstFlags::LATE)) else {
            return;
        };
        for position in range.start..last_load + 1 {
            let inst = scope.inst(position);
            for value in function.operands(inst).iter().filter_map(|slot| slot.element.value()) {
                let facts = &mut self.values[value];
                facts.reads += 1;
                if let Some(group) = facts.group {
                    let wait = &mut self.groups[group].wait;
                    *wait = IssuePoint::before(position).min(*wait);
                }
            }
            let mut group = None;
            if inst.has(InstFlags::LATE)
                && let Some(unit) = inst.opcode().map(Opcode::unit)
            {
                let place = if is_movable(inst) { self.raise(scope, position, unit) } else { IssuePoint::of(position) };
                group = Some(self.join_group(scope, unit, place));
            }
            if inst.has(InstFlags::SIDE_EFFECTS) {
                scope.fences.raise(inst, IssuePoint::of(position), scope.target);
                // Loads that stay below it provide the wait state that an interpolation needs.
                if position == 0 && inst.has(InstFlags::WRITES_M0) && scope.target.has(Errata::HAZARD_M0_READ) {
                    scope.fences.all = IssuePoint::of(position);
                }
            }
            for value in function.results(inst).iter().filter_map(|slot| slot.element.value()) {
                self.values[value] = ScheduleFacts { defined: position as u32 + 1, group, ..ScheduleFacts::default() };
            }
        }
    }

    /// The latest groups of `unit` in this block, with their ids.
    fn recent_groups(&self, scope: &Scope, unit: Unit) -> impl Iterator<Item = (GroupId, &Group)> {
        let first = scope.first_group.max(self.groups.len().saturating_sub(GROUPS_TRIED));
        (first..).map(GroupId::new).zip(&self.groups.values()[first..]).filter(move |(_, group)| group.unit == unit)
    }

    fn join_group(&mut self, scope: &Scope, unit: Unit, place: IssuePoint) -> GroupId {
        let found = self.recent_groups(scope, unit).find(|(_, group)| group.place == place).map(|(index, _)| index);
        found.unwrap_or_else(|| {
            let waits = self.recent_groups(scope, unit).map(|(_, group)| group.wait);
            let shared_wait = waits.filter(|&wait| unit == Unit::Smem && wait > place).min();
            self.groups.push(Group { unit, place, wait: shared_wait.unwrap_or(IssuePoint::NEVER) })
        })
    }

    /// Moves the load at `position` up, and returns its place.
    fn raise(&mut self, scope: &mut Scope, position: usize, unit: Unit) -> IssuePoint {
        let floor = IssuePoint::before(position.saturating_sub(window(unit)));
        let mut rise = Rise { floor, delta: Pressure::default(), scc_writer: None };
        self.rising.clear();
        self.feeders.clear();
        self.take_along(scope, &mut rise, position);
        if rise.floor >= IssuePoint::of(position) {
            return IssuePoint::of(position);
        }
        let own = IssuePoint::before(position).max(rise.floor);
        let highest = self.climb(scope, &mut rise, position, unit);
        let gap = (highest.gap()..position).find(|&gap| scope.keeps_scc(&rise, gap));
        let mut place = gap.map_or(own, |gap| IssuePoint::before(gap).max(highest));
        if unit == Unit::Smem {
            let places = self.recent_groups(scope, unit).map(|(_, group)| group.place);
            let reachable = places.filter(|&other| other >= place && scope.keeps_scc(&rise, other.gap()));
            place = reachable.min().unwrap_or_else(|| {
                // The first of a group rises only as far as hides its own wait, and leaves room for the others.
                let room = scope.budget[Bank::Sgpr] - ROOM_FOR_GROUP - rise.delta[Bank::Sgpr];
                let gaps = (place.gap().max(position.saturating_sub(latency(unit) as usize))..position).rev();
                let gaps = gaps.take_while(|&gap| scope.pressure[gap][Bank::Sgpr] <= room);
                gaps.filter(|&gap| scope.keeps_scc(&rise, gap))
                    .last()
                    .map_or(own, |gap| IssuePoint::before(gap).max(place))
            });
        }
        self.settle(scope, place);
        place
    }

    /// Takes along the feeders of the load at `position`, and returns the highest place that it can reach.
    fn climb(&mut self, scope: &Scope, rise: &mut Rise, position: usize, unit: Unit) -> IssuePoint {
        let mut budget = scope.budget;
        if unit == Unit::Smem {
            // A wide result needs room in one piece, which is seldom there if all the registers are counted on.
            budget[Bank::Sgpr] -= rise.delta[Bank::Sgpr].max(0);
        }
        let (mut highest, mut gap) = (IssuePoint::before(position).max(rise.floor), position);
        loop {
            let feeder = self.feeders.pop().filter(|&feeder| feeder >= rise.floor.gap());
            let top = feeder.map_or(rise.floor.gap(), |feeder| feeder + 1).min(gap);
            let limit = |bank| if rise.delta[bank] > 0 { budget[bank] - rise.delta[bank] } else { i32::MAX };
            let limit = Pressure::new(limit(Bank::Sgpr), limit(Bank::Vgpr));
            let full = scope.pressure[top..gap].iter().rposition(|pressure| pressure.exceeds(limit));
            let reached = full.map_or(top, |full| top + full + 1);
            if reached < gap {
                highest = IssuePoint::before(reached).max(rise.floor);
            }
            self.is_starved |= full.is_some() && unit == Unit::Vmem && position - reached < latency(unit) as usize;
            let can_go_on =
                |&feeder: &usize| full.is_none() && is_movable(scope.inst(feeder)) && self.rising.len() <= MAX_FEEDERS;
            let Some(feeder) = feeder.filter(can_go_on) else { return highest };
            self.take_along(scope, rise, feeder);
            gap = feeder + 1;
        }
    }

    /// Adds the instruction at `position` to what rises.
    fn take_along(&mut self, scope: &Scope, rise: &mut Rise, position: usize) {
        let inst = scope.inst(position);
        rise.floor = rise.floor.max(scope.fences.above(inst, scope.target));
        rise.scc_writer = rise.scc_writer.or(inst.has(InstFlags::WRITES_SCC).then_some(position));
        for slot in scope.function.results(inst).iter().filter(|slot| !slot.dies()) {
            rise.delta += Pressure::of(slot.bank(), slot.dwords);
        }
        for slot in scope.function.operands(inst) {
            let Some(value) = slot.element.value() else { continue };
            let facts = self.values[value];
            if slot.dies() && facts.reads == 1 {
                rise.delta -= Pressure::of(slot.bank(), slot.dwords);
            }
            let Some(def) = (facts.defined as usize).checked_sub(1).filter(|&def| def >= scope.start) else { continue };
            if let Some(group) = facts.group {
                let ready = self.groups[group].ready();
                rise.floor = rise.floor.max(ready).max(self.places[def].min(IssuePoint::of(def)));
            } else if self.places[def] != IssuePoint::NEVER {
                rise.floor = rise.floor.max(self.places[def]);
            } else if let Err(index) = self.feeders.binary_search(&def) {
                self.feeders.insert(index, def);
            }
        }
        self.rising.push((position, rise.delta));
    }

    /// Moves the load, and those of its feeders that lie below `place`, there.
    fn settle(&mut self, scope: &mut Scope, place: IssuePoint) {
        let count = self.rising.iter().take_while(|&&(position, _)| position >= place.gap()).count();
        for (index, &(position, delta)) in self.rising[..count].iter().enumerate() {
            let top = if index + 1 < count { self.rising[index + 1].0 } else { place.gap() };
            scope.pressure[top..position].iter_mut().for_each(|pressure| *pressure += delta);
            self.places[position] = place;
            self.moved.push((place, position as u32));
            for value in scope.function.operands(scope.inst(position)).iter().filter_map(|slot| slot.element.value()) {
                if let Some(group) = self.values[value].group {
                    let wait = &mut self.groups[group].wait;
                    *wait = place.min(*wait);
                }
            }
        }
    }

    /// Merges the instructions that moved with those that stayed.
    fn merge(&mut self, function: &MachineFunction, block: BlockId, first_moved: usize) {
        let range = function.blocks[block].range();
        let moved = &mut self.moved[first_moved..];
        moved.sort_unstable();
        let mut next = range.start;
        let mut stay_until = |order: &mut Vec<InstId>, end: usize| {
            let staying =
                (std::mem::replace(&mut next, end)..end).filter(|&position| self.places[position] == IssuePoint::NEVER);
            order.extend(staying.map(|position| function.order[position]));
        };
        for &(place, from) in &*moved {
            stay_until(&mut self.order, place.gap());
            self.order.push(function.order[from as usize]);
        }
        stay_until(&mut self.order, range.end);
    }

    /// Where a value's last use is among one block's part of `moved`, finds which use is now the last.
    fn move_last_uses(&mut self, function: &mut MachineFunction, moved: Range<usize>) {
        let (moved, mut lost, mut end) = (&self.moved[moved], 0, 0);
        for &(_, position) in moved {
            let inst = &function.insts[self.order[position as usize]];
            for slot in function.slots[inst.operands()].iter_mut().filter(|slot| slot.dies()) {
                if let Some(facts) =
                    slot.element.value().map(|value| &mut self.values[value]).filter(|facts| facts.reads > 1)
                {
                    slot.flags.remove(SlotFlags::DIES);
                    lost += usize::from(!std::mem::replace(&mut facts.has_lost_end, true));
                    end = end.max(position as usize + 1);
                }
            }
        }
        // Later instructions may have risen above those, and pushed them down.
        end += moved.iter().filter(|&&(place, from)| place.gap() < end && from as usize >= end).count();
        for &id in function.order[..end].iter().rev() {
            if lost == 0 {
                break;
            }
            let operands = &mut function.slots[function.insts[id].operands()];
            for index in 0..operands.len() {
                let element = operands[index].element;
                if element.value().is_some_and(|value| std::mem::take(&mut self.values[value].has_lost_end)) {
                    operands
                        .iter_mut()
                        .filter(|slot| slot.element == element)
                        .for_each(|slot| slot.flags.insert(SlotFlags::DIES));
                    lost -= 1;
                }
            }
        }
    }
}
