//! Issues loads early and in groups, so that one wait covers several and other work hides their latency.
//!
//! Needs liveness, and leaves it stale. Each load, in order, rises within its block and takes along the arithmetic that
//! feeds it, until it meets a dependence, the register budget or the end of its window. A load that needs another's
//! result stops where that result is first waited for. Scalar loads return in any order, so each wait covers all of
//! them: they join an earlier group where they can. Nothing ever sinks. The cost is the window, for each load.

use crate::{liveness::Liveness, pressure::Pressure, reset};
use gcnc_machine::{
    function::{Bank, BlockId, InstFlags, InstId, MachineFunction, MachineInst, Op},
    isa::{Format, Opcode, Traits, Unit},
    target::Target,
};

/// The most instructions that rise with one load.
const MAX_FEEDERS: usize = 24;
/// A scalar load that starts a group rises only while this many SGPRs remain for those that will join it.
const ROOM_FOR_GROUP: i32 = 16;
/// How many of the latest groups a load may join.
const GROUPS_TRIED: usize = 16;

/// A place in the new order: eight phases for each gap between the instructions that stay. Ties keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place(u32);

impl Place {
    const NEVER: Self = Self(u32::MAX);

    fn before(position: usize) -> Self {
        Self((position as u32) << 3)
    }

    /// Where the instruction at `position` is if it stays.
    fn of(position: usize) -> Self {
        Self::before(position + 1)
    }

    /// The position of the next instruction that stays.
    fn gap(self) -> usize {
        (self.0 >> 3) as usize
    }
}

/// Loads of one unit that are issued together.
#[derive(Clone, Copy)]
struct Group {
    unit: Unit,
    place: Place,
    /// Where any of their results is first read.
    wait: Place,
}

impl Group {
    /// The earliest place worth giving to what reads their results.
    fn ready(&self) -> Place {
        let arrival = Place::before(self.place.gap() + latency(self.unit));
        Place(self.place.0 + 1).max(self.wait.min(arrival))
    }
}

/// Roughly how many instructions run while a load is under way.
fn latency(unit: Unit) -> usize {
    if unit == Unit::Vmem { 80 } else { 16 }
}

/// How far a load rises at most.
fn window(unit: Unit) -> usize {
    match unit {
        Unit::Smem => 256,
        Unit::Vmem => 160,
        _ => 32,
    }
}

#[derive(Clone, Copy, Default)]
struct ValueFacts {
    /// One more than the position of its definition; 0 for a phi or an argument.
    defined: u32,
    /// One more than the index of the group that loads it, or 0.
    group: u32,
    /// How often it has been read so far.
    reads: u32,
}

/// The places that instructions may not rise above.
#[derive(Clone, Copy, Default)]
struct Fences {
    all: Place,
    vector: Place,
    m0: Place,
    lds: Place,
    memory: Place,
}

impl Fences {
    /// Notes `inst`, which has side effects and is at `place`.
    fn raise(&mut self, inst: &MachineInst, place: Place, target: Target) {
        let Some(opcode) = inst.opcode() else {
            if !matches!(inst.op, Op::Spill(_)) {
                self.all = place;
            }
            return;
        };
        match opcode.unit() {
            _ if inst.has(InstFlags::WRITES_EXEC) => self.vector = place,
            _ if inst.has(InstFlags::WRITES_M0) => self.m0 = place,
            Unit::Lds => self.lds = place,
            Unit::Vmem if opcode.format(target) != Format::Flat => self.memory = place,
            Unit::Export | Unit::Valu => {}
            Unit::Salu if !matches!(opcode, Opcode::s_barrier | Opcode::s_waitcnt) => self.all = place,
            _ => (self.lds, self.memory) = (place, place),
        }
    }

    fn above(&self, inst: &MachineInst, target: Target) -> Place {
        let Some(opcode) = inst.opcode() else {
            return if inst.has(InstFlags::VECTOR) { self.all.max(self.vector) } else { self.all };
        };
        let mut fence = self.all;
        if !matches!(opcode.unit(), Unit::Salu | Unit::Smem) {
            fence = fence.max(self.vector);
        }
        if opcode.reads_m0(target) {
            fence = fence.max(self.m0);
        }
        if opcode.has(Traits::LOAD) && !inst.has(InstFlags::REORDERABLE) {
            fence = fence.max(match opcode.format(target) {
                Format::Ds => self.lds,
                Format::Flat => self.lds.max(self.memory),
                _ => self.memory,
            });
        }
        fence
    }
}

/// A load on its way up.
struct Rise {
    /// The load's position, which also marks what it depends on.
    position: usize,
    floor: Place,
    /// What its rising adds to the pressure at the place reached.
    delta: Pressure,
    writes_scc: bool,
}

/// The pass's buffers.
#[derive(Default)]
pub struct Scheduler {
    values: Vec<ValueFacts>,
    groups: Vec<Group>,
    /// For each position: the new place, if it has moved.
    places: Vec<Place>,
    /// For each position: the last load that was found to depend on it.
    feeds: Vec<u32>,
    /// The load and its feeders, from the bottom up, each with the delta above it.
    rising: Vec<(usize, Pressure)>,
    moved: Vec<(Place, u32)>,
    /// The order before the pass.
    original: Vec<InstId>,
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
        &self.function.insts[self.function.order[position].index()]
    }

    fn keeps_scc(&self, rise: &Rise, gap: usize) -> bool {
        !rise.writes_scc || !self.inst(gap).has(InstFlags::SCC_LIVE_BEFORE)
    }
}

fn is_movable(inst: &MachineInst) -> bool {
    !inst.has(InstFlags::SIDE_EFFECTS | InstFlags::PINNED | InstFlags::READS_SCC)
        && !inst.flags.contains(InstFlags::WRITES_SCC | InstFlags::SCC_LIVE_AFTER)
        && matches!(inst.op, Op::Machine(_) | Op::Copy)
}

impl Scheduler {
    /// Runs the pass, and returns whether anything moved.
    pub fn run(
        &mut self,
        function: &mut MachineFunction,
        target: Target,
        liveness: &mut Liveness,
        budget: Pressure,
    ) -> bool {
        reset(&mut self.values, function.classes.len(), ValueFacts::default());
        reset(&mut self.places, function.order.len(), Place::NEVER);
        reset(&mut self.feeds, function.order.len(), 0);
        self.groups.clear();
        self.original.clone_from(&function.order);
        for block in function.block_ids() {
            let invariant = liveness.invariant(block);
            let mut scope = Scope {
                function,
                target,
                pressure: &mut liveness.pressure,
                budget: budget + Pressure::new(-invariant[Bank::Sgpr], -invariant[Bank::Vgpr]),
                start: function.blocks[block.index()].range().start,
                first_group: self.groups.len(),
                fences: Fences::default(),
            };
            self.moved.clear();
            self.walk_block(&mut scope, block);
            self.reorder(function, block);
        }
        self.original != function.order
    }

    /// Puts back the order from before the pass.
    pub fn undo(&self, function: &mut MachineFunction) {
        function.order.clone_from(&self.original);
    }

    fn walk_block(&mut self, scope: &mut Scope, block: BlockId) {
        let function = scope.function;
        scope.fences.all = Place::before(scope.start);
        for position in function.blocks[block.index()].range() {
            let inst = scope.inst(position);
            for value in function.operands(inst).iter().filter_map(|slot| slot.part.value()) {
                let facts = &mut self.values[value.index()];
                facts.reads += 1;
                if facts.group != 0 {
                    let wait = &mut self.groups[facts.group as usize - 1].wait;
                    *wait = Place::before(position).min(*wait);
                }
            }
            let mut group = 0;
            if let Some(unit @ (Unit::Smem | Unit::Lds | Unit::Vmem)) = inst.opcode().map(Opcode::unit)
                && !inst.results().is_empty()
            {
                let place = if is_movable(inst) { self.raise(scope, position, unit) } else { Place::of(position) };
                group = self.join_group(scope, unit, place) as u32 + 1;
            }
            if inst.has(InstFlags::SIDE_EFFECTS) {
                scope.fences.raise(inst, Place::of(position), scope.target);
            }
            for value in function.results(inst).iter().filter_map(|slot| slot.part.value()) {
                self.values[value.index()] = ValueFacts { defined: position as u32 + 1, group, reads: 0 };
            }
        }
    }

    /// The latest groups of `unit` in this block, with their indices.
    fn recent_groups(&self, scope: &Scope, unit: Unit) -> impl Iterator<Item = (usize, &Group)> {
        let first = scope.first_group.max(self.groups.len().saturating_sub(GROUPS_TRIED));
        (first..).zip(&self.groups[first..]).filter(move |(_, group)| group.unit == unit)
    }

    fn join_group(&mut self, scope: &Scope, unit: Unit, place: Place) -> usize {
        let found = self.recent_groups(scope, unit).find(|(_, group)| group.place == place).map(|(index, _)| index);
        found.unwrap_or_else(|| {
            self.groups.push(Group { unit, place, wait: Place::NEVER });
            self.groups.len() - 1
        })
    }

    /// Moves the load at `position` up, and returns its place.
    fn raise(&mut self, scope: &mut Scope, position: usize, unit: Unit) -> Place {
        let floor = Place::before(position.saturating_sub(window(unit)));
        let mut rise = Rise { position, floor, delta: Pressure::default(), writes_scc: false };
        self.rising.clear();
        self.take_along(scope, &mut rise, position);
        let own = Place::before(position).max(rise.floor);
        if own >= Place::of(position) {
            return Place::of(position);
        }
        // The highest place that is possible, and the highest that suits the first of a group of scalar loads.
        let (mut highest, mut leader, mut is_roomy) = (own, own, true);
        let mut gap = position;
        while gap > rise.floor.gap() {
            gap -= 1;
            if self.feeds[gap] == position as u32 {
                if !is_movable(scope.inst(gap)) || self.rising.len() > MAX_FEEDERS {
                    break;
                }
                self.take_along(scope, &mut rise, gap);
                if gap < rise.floor.gap() {
                    break;
                }
            }
            let raised = scope.pressure[gap] + rise.delta;
            if Bank::ALL.into_iter().any(|bank| rise.delta[bank] > 0 && raised[bank] > scope.budget[bank]) {
                break;
            }
            is_roomy &= raised[Bank::Sgpr] + ROOM_FOR_GROUP <= scope.budget[Bank::Sgpr];
            if scope.keeps_scc(&rise, gap) {
                highest = Place::before(gap).max(rise.floor);
                if is_roomy && position - gap <= latency(Unit::Smem) {
                    leader = highest;
                }
            }
        }
        let mut place = highest;
        if unit == Unit::Smem {
            let places = self.recent_groups(scope, unit).map(|(_, group)| group.place);
            let reachable = places.filter(|&place| place >= highest && scope.keeps_scc(&rise, place.gap()));
            place = reachable.min().unwrap_or(leader);
        }
        self.settle(scope, place);
        place
    }

    /// Adds the instruction at `position` to what rises.
    fn take_along(&mut self, scope: &Scope, rise: &mut Rise, position: usize) {
        let inst = scope.inst(position);
        rise.floor = rise.floor.max(scope.fences.above(inst, scope.target));
        rise.writes_scc |= inst.has(InstFlags::WRITES_SCC);
        for slot in scope.function.results(inst).iter().filter(|slot| !slot.dies()) {
            rise.delta[slot.bank()] += i32::from(slot.dwords);
        }
        for slot in scope.function.operands(inst) {
            let Some(value) = slot.part.value() else { continue };
            let facts = self.values[value.index()];
            if slot.dies() && facts.reads == 1 {
                rise.delta[slot.bank()] -= i32::from(slot.dwords);
            }
            let Some(def) = (facts.defined as usize).checked_sub(1).filter(|&def| def >= scope.start) else { continue };
            if facts.group != 0 {
                let ready = self.groups[facts.group as usize - 1].ready();
                rise.floor = rise.floor.max(ready).max(self.places[def].min(Place::of(def)));
            } else if self.places[def] != Place::NEVER {
                rise.floor = rise.floor.max(self.places[def]);
            } else {
                self.feeds[def] = rise.position as u32;
            }
        }
        self.rising.push((position, rise.delta));
    }

    /// Moves the load, and those of its feeders that lie below `place`, there.
    fn settle(&mut self, scope: &mut Scope, place: Place) {
        let count = self.rising.iter().take_while(|&&(position, _)| position >= place.gap()).count();
        for (index, &(position, delta)) in self.rising[..count].iter().enumerate() {
            let top = if index + 1 < count { self.rising[index + 1].0 } else { place.gap() };
            scope.pressure[top..position].iter_mut().for_each(|pressure| *pressure = *pressure + delta);
            self.places[position] = place;
            self.moved.push((place, position as u32));
            for value in scope.function.operands(scope.inst(position)).iter().filter_map(|slot| slot.part.value()) {
                if let Some(group) = self.values[value.index()].group.checked_sub(1) {
                    let wait = &mut self.groups[group as usize].wait;
                    *wait = place.min(*wait);
                }
            }
        }
    }

    /// Merges the instructions that moved with those that stayed.
    fn reorder(&mut self, function: &mut MachineFunction, block: BlockId) {
        if self.moved.is_empty() {
            return;
        }
        self.moved.sort_unstable();
        let range = function.blocks[block.index()].range();
        let (mut next, mut moved) = (range.start, self.moved.iter().peekable());
        let mut put = |position: usize| {
            function.order[next] = self.original[position];
            next += 1;
        };
        for position in range {
            while let Some(&(_, from)) = moved.next_if(|(place, _)| place.gap() <= position) {
                put(from as usize);
            }
            if self.places[position] == Place::NEVER {
                put(position);
            }
        }
    }
}
