//! Interleaves independent arithmetic, on the chips where an instruction waits for the one that it depends on.
//!
//! Needs last uses, and keeps them true. It is a list scheduler on a short window. The oldest instruction goes next,
//! unless its operands are not ready; then the first that is ready rises above it, if the budget has room.
//! Transcendentals, and what feeds them, go as soon as they can. Where the chip can issue two operations as one, a
//! partner rises too, and is marked so that assignment gives it a fitting register. Nothing rises above a load or a
//! side effect. Before assignment, no reused register ties two together.

use crate::{
    estimate::latency,
    liveness::{Liveness, copied_operands},
    pairs::Half,
    pressure::Pressure,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{BlockId, InstFlags, InstId, MachineFunction, MachineInst, Op, SlotFlags, VReg},
    isa::{Opcode, Traits},
    target::{AluTiming, Target},
};
use std::hint::select_unpredictable;

/// A bit for each place of the window. An instruction's place is its old position, modulo their number.
type Places = u32;
const WINDOW: usize = Places::BITS as usize;

/// How many cycles an operation may be held up to get a partner.
const MAX_WAIT_FOR_PARTNER: u32 = 3;

#[derive(Clone, Copy, Default)]
struct ValueFacts {
    /// The cycle from which it can be read, once its instruction has been issued.
    ready: u32,
    /// Until then, that instruction's bit.
    producer: Places,
    /// The reads by instructions in the window.
    readers: u8,
    /// The block in which its last use has entered the window. It may die again on another path.
    ends_in: Option<BlockId>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    id: InstId,
    /// The instructions in the window that must come before it, and those that must come after.
    before: Places,
    after: Places,
    /// Those that it depends on through others too. A place that has been used again may be among them.
    ancestors: Places,
    /// The cycle in which those of its operands are ready that have been issued.
    ready: u32,
    /// The registers that it needs, with what has risen above it.
    pressure: Pressure,
    half: Option<Half>,
}

/// The pass's buffers.
#[derive(Default)]
pub struct Interleaver {
    values: EntityMap<VReg, ValueFacts>,
    entries: [Entry; WINDOW],
    /// The places that are taken, and among them those that nothing else must precede and that may rise.
    waiting: Places,
    free: Places,
    /// The transcendentals, whose results take long, and what they depend on.
    urgent: Places,
    /// The latest in the window to name SCC, and to name a lane mask. Each kind keeps its order, the second so that
    /// as many masks fit VCC as before.
    latest_scc: Places,
    latest_mask: Places,
    /// What is live after the latest instruction to enter, in the old order.
    live: Pressure,
    block: BlockId,
    now: u32,
}

/// Whether nothing rises above `inst`.
fn is_fence(inst: &MachineInst) -> bool {
    inst.has(InstFlags::SIDE_EFFECTS | InstFlags::PINNED | InstFlags::LATE)
        || !matches!(inst.op, Op::Machine(_) | Op::Copy)
}

/// The places in `set`, from that of position `oldest` on.
fn by_age(set: Places, oldest: usize) -> impl Iterator<Item = usize> {
    let mut left = set.rotate_right((oldest % WINDOW) as u32);
    std::iter::from_fn(move || {
        let age = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some((oldest + age) % WINDOW)
    })
}

impl Interleaver {
    /// Runs the pass. No instruction rises where more than `budget` would then be live.
    pub fn run(&mut self, function: &mut MachineFunction, target: Target, liveness: &Liveness, budget: Pressure) {
        self.values.reset(function.classes.len(), ValueFacts::default());
        self.now = 0;
        for block in function.block_ids() {
            (self.block, self.live) = (block, liveness.at_top(block));
            self.walk_block(function, block, target, budget);
        }
    }

    fn walk_block(&mut self, function: &mut MachineFunction, block: BlockId, target: Target, budget: Pressure) {
        let range = function.blocks[block].range();
        let (mut oldest, mut next, mut is_fenced) = (range.start, range.start, false);
        // The last instruction, if it could have a partner, and those that must follow it.
        let mut single: Option<(Half, Places)> = None;
        for position in range.clone() {
            while oldest < next && self.waiting & 1 << (oldest % WINDOW) == 0 {
                oldest += 1;
            }
            is_fenced &= oldest < next;
            // Only the positions before `next` have been overwritten.
            while !is_fenced && next < range.end.min(oldest + WINDOW) {
                is_fenced = self.enter(function, next, target);
                next += 1;
            }
            let partner = single.and_then(|(first, dependents)| {
                let suits = |&place: &usize| {
                    let entry = &self.entries[place];
                    entry.ready < self.now + MAX_WAIT_FOR_PARTNER && entry.half.is_some_and(|half| first.joins(half))
                };
                let mut candidates = by_age(self.free & !dependents, oldest).filter(suits);
                candidates.find(|&place| self.has_room(function, place, oldest, budget))
            });
            let place = partner.unwrap_or_else(|| self.choose(function, oldest, budget));
            let Entry { id, half, after, .. } = self.entries[place];
            single = half.filter(|_| partner.is_none()).map(|half| (half, after));
            function.insts[id].flags.set(InstFlags::PAIRED, partner.is_some());
            function.order[position] = id;
            self.issue(function, place, oldest, target, partner.is_some());
        }
        debug_assert_eq!((self.waiting, next), (0, range.end), "an instruction was lost");
    }

    /// Puts the instruction at `position` in the window, and returns whether it is a fence.
    fn enter(&mut self, function: &MachineFunction, position: usize, target: Target) -> bool {
        let (id, place) = (function.order[position], position % WINDOW);
        let (inst, bit) = (&function.insts[id], 1 << place);
        let (results, operands) = (function.results(inst), function.operands(inst));
        let half = if target.pairs_operations() { Half::of(inst, results, operands, target) } else { None };
        let (mut entry, mut live) = (Entry { id, pressure: self.live, half, ..Entry::default() }, self.live);
        if inst.has(InstFlags::CONSTRAINED) {
            entry.pressure += copied_operands(operands);
        }
        let mut flags = SlotFlags::empty();
        for slot in operands {
            let Some(value) = slot.element.value() else { continue };
            let facts = &mut self.values[value];
            facts.readers += 1;
            (entry.before, entry.ready) = (entry.before | facts.producer, entry.ready.max(facts.ready));
            flags |= slot.flags;
            let ends = slot.dies() & (facts.ends_in != Some(self.block));
            facts.ends_in = select_unpredictable(ends, Some(self.block), facts.ends_in);
            live -= Pressure::of(slot.bank(), slot.dwords * u8::from(ends));
        }
        let mut after = live;
        for slot in results {
            flags |= slot.flags;
            after += Pressure::of(slot.tuple_bank(), slot.dwords);
            if let Some(value) = slot.element.value().filter(|_| !slot.dies()) {
                self.values[value].producer = bit;
                live += Pressure::of(slot.bank(), slot.dwords);
            }
        }
        (self.live, entry.pressure) = (live, entry.pressure.max(after));
        if inst.has(InstFlags::READS_SCC | InstFlags::WRITES_SCC) {
            entry.before |= std::mem::replace(&mut self.latest_scc, bit);
        }
        if flags.contains(SlotFlags::LANE_MASK) {
            entry.before |= std::mem::replace(&mut self.latest_mask, bit);
        }
        entry.ancestors = entry.before;
        for earlier in by_age(entry.before, 0) {
            self.entries[earlier].after |= bit;
            entry.ancestors |= self.entries[earlier].ancestors;
        }
        self.urgent &= !bit;
        if inst.opcode().is_some_and(|opcode| opcode.has(Traits::TRANSCENDENTAL)) {
            self.urgent |= bit | entry.ancestors;
        }
        let is_fence = is_fence(inst);
        if is_fence || inst.has(InstFlags::CONSTRAINED) {
            // It stays below all that it followed, and so goes only when it is the oldest.
            entry.before |= bit;
        }
        self.waiting |= bit;
        self.free |= if entry.before == 0 { bit } else { 0 };
        self.entries[place] = entry;
        is_fence
    }

    /// The first instruction that is ready, an urgent one if there is any, or else the one that is ready soonest.
    fn choose(&self, function: &MachineFunction, oldest: usize, budget: Pressure) -> usize {
        let is_ready =
            |&place: &usize| self.entries[place].ready <= self.now && self.has_room(function, place, oldest, budget);
        if let Some(place) = by_age(self.free & self.urgent, oldest).find(is_ready) {
            return place;
        }
        let mut best = oldest % WINDOW;
        for place in by_age(self.free, oldest) {
            if self.entries[best].ready <= self.now {
                break;
            }
            if self.entries[place].ready < self.entries[best].ready && self.has_room(function, place, oldest, budget) {
                best = place;
            }
        }
        best
    }

    /// How many more registers are live at the instructions that the one at `place` rises above.
    fn growth(&self, function: &MachineFunction, place: usize) -> Pressure {
        let (inst, mut growth) = (&function.insts[self.entries[place].id], Pressure::default());
        function.results(inst).iter().for_each(|slot| growth += Pressure::of(slot.bank(), slot.dwords));
        for slot in function.operands(inst) {
            let Some(facts) = slot.element.value().map(|value| &self.values[value]) else { continue };
            let is_last = (facts.ends_in == Some(self.block)) & (facts.readers == 1);
            growth -= Pressure::of(slot.bank(), slot.dwords * u8::from(is_last));
        }
        growth
    }

    fn passed_by(&self, place: usize, oldest: usize) -> impl Iterator<Item = usize> + use<> {
        by_age(self.waiting, oldest).take_while(move |&other| other != place)
    }

    fn has_room(&self, function: &MachineFunction, place: usize, oldest: usize, budget: Pressure) -> bool {
        let Some(most) = self.passed_by(place, oldest).map(|other| self.entries[other].pressure).reduce(Pressure::max)
        else {
            return true;
        };
        !(most + self.growth(function, place)).exceeds(budget.max(most))
    }

    fn issue(&mut self, function: &mut MachineFunction, place: usize, oldest: usize, target: Target, is_paired: bool) {
        if place != oldest % WINDOW {
            let growth = self.growth(function, place);
            self.passed_by(place, oldest).for_each(|other| self.entries[other].pressure += growth);
        }
        let (Entry { id, after, ready, .. }, others) = (self.entries[place], !(1 << place));
        let inst = &function.insts[id];
        let timing = match inst.opcode() {
            // The estimate counts instructions, of which each of several waves issues one in turn.
            Some(opcode) if inst.has(InstFlags::LATE) => AluTiming { cycles: 1, latency: 2 * latency(opcode.unit()) },
            Some(opcode) => target.alu_timing(opcode),
            None if inst.has(InstFlags::VECTOR) => target.alu_timing(Opcode::v_mov_b32),
            None => target.alu_timing(Opcode::s_mov_b32),
        };
        let start = ready.max(self.now - u32::from(is_paired));
        self.now = start + timing.cycles;
        let done = start + timing.latency;
        for value in function.results(inst).iter().filter_map(|slot| slot.element.value()) {
            (self.values[value].ready, self.values[value].producer) = (done, 0);
        }
        for places in [&mut self.waiting, &mut self.free, &mut self.latest_scc, &mut self.latest_mask] {
            *places &= others;
        }
        for later in by_age(after, 0) {
            let entry = &mut self.entries[later];
            (entry.before, entry.ready) = (entry.before & others, entry.ready.max(done));
            self.free |= if entry.before == 0 { 1 << later } else { 0 };
        }
        let operands = &mut function.slots[inst.operands()];
        operands.iter().filter_map(|slot| slot.element.value()).for_each(|value| self.values[value].readers -= 1);
        for slot in operands.iter_mut() {
            if let Some(facts) = slot.element.value().map(|value| &self.values[value]) {
                let is_last = (facts.ends_in == Some(self.block)) & (facts.readers == 0);
                slot.flags = select_unpredictable(is_last, slot.flags | SlotFlags::DIES, slot.flags - SlotFlags::DIES);
            }
        }
    }
}
