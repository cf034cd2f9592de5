//! Finds where each live range ends, what is live into each block, and the register pressure.
//!
//! Each bank has its own CFG. One backward walk suffices, because a value from before a loop that is live anywhere in
//! it is live throughout, as in Wimmer and Franz, "Linear Scan Register Allocation on SSA Form" (2010). Such values are
//! kept in one set for the loop, and in none of its blocks. The walk gives up as soon as more values are live than
//! there are registers, so no set is larger than that, and time is linear.

use crate::{
    invariant::Invariant,
    loops::{Loops, NO_LOOP},
    pressure::{Pressure, headroom},
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Bank, BlockId, Constraints, InstFlags, MachineFunction, Slot, SlotFlags, VReg},
    isa::Reg,
};
use std::ops::Range;

/// Whether a function fits a limit on its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Fit {
    Fits,
    /// More values are live than there are registers, and the results are incomplete.
    Overflows,
}

#[derive(Clone, Default)]
struct BlockFacts {
    /// Its range of `Liveness::live_in`.
    live_in: Range<u32>,
    /// The size of those values.
    entering: Pressure,
    /// The values that are live throughout its innermost loop. The other figures leave them out.
    invariant: Pressure,
    /// What is live before its first instruction.
    top: Pressure,
    /// The most registers that it needs if nothing is in the way.
    peak: Pressure,
    /// The most that it needs at worst; see [`headroom`].
    demand: Pressure,
}

/// The pass's results and buffers.
#[derive(Default)]
pub struct Liveness {
    /// For each position, the registers that its instruction needs, without [`Self::invariant`].
    pub pressure: Vec<Pressure>,
    /// The most that any needs.
    pub peak: Pressure,
    blocks: EntityMap<BlockId, BlockFacts>,
    live_in: Vec<VReg>,
    /// A value is live at the walk's place if its stamp is at least the one at which the block's walk began.
    stamps: EntityMap<VReg, u32>,
    stamp: u32,
    /// Every value that has been live in the current block.
    seen: Vec<VReg>,
    live: Pressure,
    /// The invariant values of the loops that the walk is in, innermost last, and where each loop's start.
    invariants: Vec<VReg>,
    open_loops: Vec<(BlockId, usize)>,
}

/// The registers that the tuples among `operands` surely need beside those of their values.
#[inline]
pub fn copied_operands(operands: &[Slot]) -> Pressure {
    let mut copies = Pressure::default();
    for slot in operands.iter().filter(|slot| slot.is_constrained()) {
        let is_copied = slot.element.value().is_none()
            || slot.bank() != slot.tuple_bank()
            || slot.constraints.contains(Constraints::TIED) && !slot.dies();
        copies += Pressure::of(slot.tuple_bank(), if is_copied { slot.dwords } else { 0 });
    }
    copies
}

impl Liveness {
    /// Runs the pass, and sets [`SlotFlags::DIES`].
    pub fn run(&mut self, function: &mut MachineFunction, loops: &Loops, limit: Pressure) -> Result<Fit, Invariant> {
        self.stamps.reset(function.classes.len(), 0);
        self.blocks.reset(function.blocks.len(), BlockFacts::default());
        self.pressure.resize(function.order.len(), Pressure::default());
        self.live_in.clear();
        self.invariants.clear();
        self.open_loops.clear();
        self.stamp = 0;
        for block in function.block_ids().rev() {
            let header = loops.innermost(block);
            self.open_loop(header, loops);
            self.leave_block(function, block, loops);
            let first_stamp = self.stamp;
            self.walk_block(function, block, loops);
            if self.blocks[block].demand.exceeds(limit) {
                return Ok(Fit::Overflows);
            }
            if self.enter_block(function, block, loops, first_stamp)? == Fit::Overflows {
                return Ok(Fit::Overflows);
            }
        }
        debug_assert!(self.open_loops.is_empty(), "a loop has no header");
        self.peak = Pressure::default();
        for block in function.block_ids() {
            let outer = self.blocks[loops.around_entry(block)].invariant;
            let facts = &mut self.blocks[block];
            facts.invariant = if loops.is_header(block) { outer + facts.entering } else { outer };
            self.peak = self.peak.max(facts.peak + facts.invariant);
            if (facts.demand + facts.invariant).exceeds(limit) {
                return Ok(Fit::Overflows);
            }
        }
        Ok(Fit::Fits)
    }

    /// The values that are live into `block`, but for its phis and the invariants of [`Loops::around_entry`].
    #[inline]
    pub fn live_in(&self, block: BlockId) -> &[VReg] {
        let range = &self.blocks[block].live_in;
        &self.live_in[range.start as usize..range.end as usize]
    }

    /// The size of the values that are live throughout the innermost loop of `block`.
    pub fn invariant(&self, block: BlockId) -> Pressure {
        self.blocks[block].invariant
    }

    /// All that is live before the first instruction of `block`.
    pub fn at_top(&self, block: BlockId) -> Pressure {
        self.blocks[block].top + self.invariant(block)
    }

    /// The most registers that an instruction of `block` needs.
    pub fn peak_in(&self, block: BlockId) -> Pressure {
        self.blocks[block].peak + self.invariant(block)
    }

    /// Makes sure that the invariants of the loop of `header` come last.
    fn open_loop(&mut self, header: BlockId, loops: &Loops) {
        let (known, open) = (self.open_loops.len(), self.open_loops.last().map_or(NO_LOOP, |open| open.0));
        let mut header = header;
        while header > open {
            self.open_loops.push((header, self.invariants.len()));
            header = loops.around_entry(header);
        }
        self.open_loops[known..].reverse();
    }

    fn make_live(&mut self, function: &MachineFunction, value: VReg, header: BlockId, loops: &Loops) {
        if std::mem::replace(&mut self.stamps[value], self.stamp) == self.stamp {
            return;
        }
        if loops.is_invariant(value, header) {
            self.invariants.push(value);
        } else {
            let class = function.class(value);
            self.live += Pressure::of(class.bank, class.dwords());
            self.seen.push(value);
        }
    }

    /// Starts at the end of `block`, with what its successors need. Phi inputs count as live to the end.
    fn leave_block(&mut self, function: &MachineFunction, block: BlockId, loops: &Loops) {
        let header = loops.innermost(block);
        self.stamp += 1;
        self.seen.clear();
        self.live = Pressure::default();
        for bank in Bank::ALL {
            for successor in function.blocks[block].successors(bank).filter(|&to| to > block) {
                for index in self.blocks[successor].live_in.clone() {
                    let value = self.live_in[index as usize];
                    if function.class(value).bank == bank {
                        self.make_live(function, value, header, loops);
                    }
                }
            }
        }
        for value in function.phi_inputs_from(block).iter().filter_map(|input| input.value.value()) {
            self.make_live(function, value, header, loops);
        }
    }

    fn walk_block(&mut self, function: &mut MachineFunction, block: BlockId, loops: &Loops) {
        let header = loops.innermost(block);
        let (mut live, first_stamp) = (self.live, self.stamp);
        let (mut peak, mut demand) = (live, live);
        for position in function.blocks[block].range().rev() {
            let inst = &function.insts[function.order[position]];
            let (results, operands) =
                function.slots[inst.results().start..inst.operands().end].split_at_mut(inst.results().len());
            let (mut after, mut room) = (live, Pressure::default());
            for slot in results {
                let is_live =
                    slot.element.value().is_some_and(|value| std::mem::take(&mut self.stamps[value]) >= first_stamp);
                slot.flags.set(SlotFlags::DIES, !is_live);
                if is_live {
                    live -= Pressure::of(slot.bank(), slot.dwords);
                } else if slot.is_constrained() || slot.element.value().is_some() {
                    // A result that nothing reads still needs its registers for a moment.
                    after += Pressure::of(slot.tuple_bank(), slot.dwords);
                } else {
                    continue;
                }
                room += Pressure::aligned(slot.bank(), slot.dwords);
            }
            // Each instruction has a stamp of its own, so that all its uses of a value get the same answer.
            self.stamp += 1;
            for slot in operands.iter_mut() {
                let Some(value) = slot.element.value() else { continue };
                let stamp = &mut self.stamps[value];
                if *stamp < first_stamp {
                    if loops.is_invariant(value, header) {
                        *stamp = first_stamp;
                        self.invariants.push(value);
                    } else {
                        *stamp = self.stamp;
                        live += Pressure::of(slot.bank(), slot.dwords);
                        self.seen.push(value);
                    }
                }
                slot.flags.set(SlotFlags::DIES, *stamp == self.stamp);
            }
            let mut needed = live.max(after);
            if inst.has(InstFlags::CONSTRAINED) {
                needed = needed.max(live + copied_operands(operands));
                room = headroom(function, inst);
            }
            self.pressure[position] = needed;
            (peak, demand) = (peak.max(needed), demand.max(live + room));
        }
        let facts = &mut self.blocks[block];
        (facts.top, facts.peak, facts.demand) = (live, peak, demand);
    }

    /// Records what is live at the top of `block`. At a header, that is its loop's invariants.
    fn enter_block(
        &mut self,
        function: &MachineFunction,
        block: BlockId,
        loops: &Loops,
        first_stamp: u32,
    ) -> Result<Fit, Invariant> {
        let start = self.live_in.len();
        if loops.is_header(block) {
            let first = self.open_loops.pop_if(|open| open.0 == block).ok_or(Invariant::LoopNesting)?.1;
            let parent = loops.around_entry(block);
            self.stamp += 1;
            let mut kept = first;
            for index in first..self.invariants.len() {
                let value = self.invariants[index];
                if std::mem::replace(&mut self.stamps[value], self.stamp) == self.stamp {
                    continue;
                }
                if loops.is_invariant(value, parent) {
                    self.invariants[kept] = value;
                    kept += 1;
                } else {
                    self.live_in.push(value);
                }
            }
            self.invariants.truncate(kept);
            // Giving up here keeps the time linear in the depth of nesting.
            if kept - first > Reg::COUNT {
                return Ok(Fit::Overflows);
            }
        } else {
            function.phis_of(block).iter().for_each(|phi| self.stamps[phi.result] = 0);
            self.live_in.extend(self.seen.iter().filter(|&&value| self.stamps[value] >= first_stamp));
        }
        let facts = &mut self.blocks[block];
        facts.live_in = start as u32..self.live_in.len() as u32;
        for class in self.live_in[start..].iter().map(|&value| function.class(value)) {
            facts.entering += Pressure::of(class.bank, class.dwords());
        }
        Ok(Fit::Fits)
    }
}
