//! Reorders blocks so that fewer values are live, where that gains a wave.
//!
//! Needs liveness, and leaves it stale. Selection keeps the source's order, in which inputs are read at the top and
//! vectors advance a step at a time. One forward walk puts off each instruction that would not free more than it takes,
//! until something needs its result; then it comes out with all else that it waited for, depth first. Loads wait only
//! for their first reader, and the scheduler raises them again. This can do harm, so the walk counts the new pressure,
//! and a block changes only if it must.

use crate::{
    dead_code::track_scc_in,
    limits::Limits,
    liveness::{Liveness, copied_operands},
    pressure::Pressure,
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Bank, BlockId, InstFlags, InstId, MachineFunction, MachineInst, Op, Slot, VReg},
    isa::Unit,
};

#[derive(Clone, Copy, Default)]
struct SinkFacts {
    /// The instruction that defines it, while that is put off.
    waiting: Option<InstId>,
    /// The weight of the values that die in that instruction or in those it waits for, and are live meanwhile.
    holds: u32,
    /// The reads by instructions that are put off.
    readers: u32,
    /// Whether the walk has passed its last use.
    is_ending: bool,
}

/// The pass's buffers.
#[derive(Default)]
pub struct Sinker {
    values: EntityMap<VReg, SinkFacts>,
    /// The new order of the blocks that were tried, one after another.
    order: Vec<InstId>,
    /// Each of those, with its start in `order`.
    tried: Vec<(BlockId, usize)>,
    /// The instructions that were put off since the last fence. Some have come out since.
    put_off: Vec<InstId>,
    is_out: EntityMap<InstId, bool>,
    stack: Vec<InstId>,
    live: Pressure,
    peak: Pressure,
}

/// What a VGPR is worth in SGPRs, of which there are more for each wave.
const VGPR_WEIGHT: u32 = 3;

/// What the registers of `slot` are worth.
fn weight(slot: &Slot) -> u32 {
    u32::from(slot.dwords) * if slot.bank() == Bank::Vgpr { VGPR_WEIGHT } else { 1 }
}

fn may_wait(inst: &MachineInst) -> bool {
    !inst.has(InstFlags::SIDE_EFFECTS | InstFlags::PINNED | InstFlags::READS_SCC | InstFlags::WRITES_SCC)
        && (!inst.has(InstFlags::LATE) || inst.has(InstFlags::REORDERABLE))
        && matches!(inst.op, Op::Machine(_) | Op::Copy)
}

/// Whether nothing may be put off past `inst`.
fn is_fence(inst: &MachineInst) -> bool {
    inst.has(InstFlags::SIDE_EFFECTS)
        && (inst.has(InstFlags::WRITES_EXEC | InstFlags::WRITES_M0)
            || inst.opcode().is_none_or(|opcode| opcode.unit() == Unit::Salu))
}

impl Sinker {
    /// Runs the pass, and returns whether anything moved.
    pub fn run(&mut self, function: &mut MachineFunction, liveness: &Liveness, limits: &Limits) -> bool {
        let waves = limits.waves(liveness.peak);
        if waves >= limits.waves(Pressure::default()) {
            return false;
        }
        let (ideal, needed) = (limits.budget(Pressure::default()), limits.allowance(waves + 1));
        self.values.reset(function.classes.len(), SinkFacts::default());
        self.is_out.reset(function.insts.len(), false);
        self.order.clear();
        self.tried.clear();
        let mut peak = Pressure::default();
        for block in function.block_ids() {
            let mut best = liveness.peak_in(block);
            if best.exceeds(ideal) {
                let start = self.order.len();
                self.walk_block(function, block, liveness.at_top(block));
                debug_assert_eq!(self.order.len() - start, function.insts_of(block).len(), "an instruction was lost");
                if limits.waves(self.peak) > limits.waves(best) {
                    best = self.peak;
                    self.tried.push((block, start));
                }
            }
            // One block that stays too full keeps the whole function from gaining a wave.
            if best.exceeds(needed) {
                return false;
            }
            peak = peak.max(best);
        }
        let budget = limits.budget(peak);
        for &(block, start) in self.tried.iter().filter(|&&(block, _)| liveness.peak_in(block).exceeds(budget)) {
            let range = function.blocks[block].range();
            function.order[range.clone()].copy_from_slice(&self.order[start..][..range.len()]);
            track_scc_in(function, block);
        }
        true
    }

    fn walk_block(&mut self, function: &MachineFunction, block: BlockId, live: Pressure) {
        (self.live, self.peak) = (live, live);
        for &id in function.insts_of(block) {
            let inst = &function.insts[id];
            let mut holds = 0;
            for slot in function.operands(inst) {
                let Some(value) = slot.element.value() else { continue };
                let facts = &mut self.values[value];
                facts.readers += 1;
                facts.is_ending = slot.dies();
                match facts.waiting {
                    Some(source) if function.insts[source].has(InstFlags::LATE) => self.release(function, source),
                    Some(_) => {
                        holds += facts.holds;
                        continue;
                    }
                    None => {}
                }
                holds += if slot.dies() { weight(slot) } else { 0 };
            }
            let results = function.results(inst).iter().filter(|slot| !slot.dies());
            if may_wait(inst) && holds <= results.clone().map(weight).sum() {
                self.put_off.push(id);
                for value in results.filter_map(|slot| slot.element.value()) {
                    self.values[value] = SinkFacts { waiting: Some(id), holds, ..SinkFacts::default() };
                }
                continue;
            }
            if is_fence(inst) {
                self.release_all(function);
            }
            self.release(function, id);
        }
        self.release_all(function);
    }

    /// Brings out all that is put off. Each tree stays together, so those that nothing else waits for are its roots.
    fn release_all(&mut self, function: &MachineFunction) {
        for index in 0..self.put_off.len() {
            let id = self.put_off[index];
            let mut results = function.results(&function.insts[id]).iter().filter_map(|slot| slot.element.value());
            if results.all(|value| self.values[value].readers == 0) {
                self.release(function, id);
            }
        }
        self.put_off.clear();
    }

    /// Brings out the instruction, after those that it waits for.
    fn release(&mut self, function: &MachineFunction, root: InstId) {
        if self.is_out[root] {
            return;
        }
        self.stack.push(root);
        while let Some(&id) = self.stack.last() {
            let inst = &function.insts[id];
            let mut operands = function.operands(inst).iter().filter_map(|slot| slot.element.value());
            if let Some(source) = operands.find_map(|value| self.values[value].waiting) {
                self.stack.push(source);
            } else {
                self.stack.pop();
                self.place(function, id, inst);
            }
        }
    }

    fn place(&mut self, function: &MachineFunction, id: InstId, inst: &MachineInst) {
        self.order.push(id);
        self.is_out[id] = true;
        let operands = function.operands(inst);
        if inst.has(InstFlags::CONSTRAINED) {
            self.peak = self.peak.max(self.live + copied_operands(operands));
        }
        for (slot, value) in operands.iter().filter_map(|slot| Some((slot, slot.element.value()?))) {
            let facts = &mut self.values[value];
            facts.readers -= 1;
            if facts.readers == 0 && facts.is_ending {
                self.live -= Pressure::of(slot.bank(), slot.dwords);
            }
        }
        let mut after = self.live;
        for slot in function.results(inst).iter().filter(|slot| slot.is_constrained() || slot.element.value().is_some())
        {
            after += Pressure::of(slot.tuple_bank(), slot.dwords);
            if let Some(value) = slot.element.value().filter(|_| !slot.dies()) {
                self.values[value].waiting = None;
                self.live += Pressure::of(slot.bank(), slot.dwords);
            }
        }
        self.peak = self.peak.max(after);
    }
}
