//! Deletes the instructions and phis whose values nothing needs, and notes where SCC is live.
//!
//! One backward walk does it. Only a loop's back edge can show that something already passed is needed after all, and
//! then a worklist marks it and what it uses, so cycles of unused phis go too.

use crate::{invariant::Invariant, loops::Loops};
use gcnc_entity::EntityMap;
use gcnc_machine::function::{BlockId, InstFlags, MachineFunction, MachineInst, VReg};

/// Ends a chain of phi inputs.
const NO_INPUT: u32 = u32::MAX;

/// What defines a value that the walk has passed.
#[derive(Clone, Copy)]
enum Definer {
    Ahead,
    /// The instruction at this position.
    Inst(u32),
    Phi,
}

/// The pass's buffers.
#[derive(Default)]
pub struct DeadCode {
    needed: EntityMap<VReg, bool>,
    /// For each position, whether its instruction stays.
    kept: Vec<bool>,
    definers: EntityMap<VReg, Definer>,
    /// For each phi, and then for each input: the next input of the same phi.
    first_input: EntityMap<VReg, u32>,
    next_input: Vec<u32>,
    work: Vec<VReg>,
}

impl DeadCode {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut MachineFunction, loops: &Loops) -> Result<(), Invariant> {
        self.needed.reset(function.classes.len(), false);
        self.kept.clear();
        self.kept.resize(function.order.len(), true);
        // Spill code may come to need the descriptor.
        if let Some(scratch) = function.scratch {
            self.needed[scratch] = true;
        }
        if loops.any() {
            self.link_inputs(function);
        }
        let mut any_dead = false;
        for block in function.block_ids().rev() {
            any_dead |= self.walk_block(function, block);
            if loops.any() {
                self.pass_block(function, block, loops)?;
            }
        }
        if any_dead {
            self.sweep(function, loops.any());
        }
        if function.phis.iter().any(|phi| !self.needed[phi.result]) {
            function.phis.retain(|phi| self.needed[phi.result]);
            function.phi_inputs.retain(|input| self.needed[input.phi]);
            function.index_phis();
        }
        Ok(())
    }

    fn link_inputs(&mut self, function: &MachineFunction) {
        self.definers.reset(function.classes.len(), Definer::Ahead);
        self.first_input.reset(function.classes.len(), NO_INPUT);
        self.next_input.clear();
        for (index, input) in function.phi_inputs.iter().enumerate() {
            self.next_input.push(std::mem::replace(&mut self.first_input[input.phi], index as u32));
        }
    }

    /// Returns whether anything in the block seems dead.
    fn walk_block(&mut self, function: &mut MachineFunction, block: BlockId) -> bool {
        for input in function.phi_inputs_from(block) {
            if let Some(value) = input.value.value() {
                self.needed[value] |= self.needed[input.phi];
            }
        }
        let block = &function.blocks[block];
        let (mut scc_live, mut any_dead) = (block.exit.reads_scc(), false);
        for position in block.range().rev() {
            let inst = &mut function.insts[function.order[position]];
            let mut results = function.slots[inst.results()].iter().filter_map(|slot| slot.element.value());
            if results.any(|value| self.needed[value])
                || inst.has(InstFlags::SIDE_EFFECTS)
                || scc_live && inst.has(InstFlags::WRITES_SCC)
            {
                for value in function.slots[inst.operands()].iter().filter_map(|slot| slot.element.value()) {
                    self.needed[value] = true;
                }
                track_scc(inst, &mut scc_live);
            } else {
                self.kept[position] = false;
                any_dead = true;
            }
        }
        any_dead
    }

    /// Notes what the block defines, and follows its back edges if it heads a loop.
    fn pass_block(&mut self, function: &MachineFunction, block: BlockId, loops: &Loops) -> Result<(), Invariant> {
        for position in function.blocks[block].range().filter(|&position| !self.kept[position]) {
            let inst = function.inst_at(position);
            for value in function.results(inst).iter().filter_map(|slot| slot.element.value()) {
                self.definers[value] = Definer::Inst(position as u32);
            }
        }
        for phi in function.phis_of(block) {
            self.definers[phi.result] = Definer::Phi;
            if loops.is_header(block) && self.needed[phi.result] {
                self.work.push(phi.result);
            }
        }
        while let Some(value) = self.work.pop() {
            match self.definers[value] {
                Definer::Ahead => {}
                Definer::Inst(position) => self.revive(function, position as usize)?,
                Definer::Phi => {
                    let mut next = self.first_input[value];
                    while let Some(input) = function.phi_inputs.get(next as usize) {
                        input.value.value().into_iter().for_each(|value| self.need(value));
                        next = self.next_input[next as usize];
                    }
                }
            }
        }
        Ok(())
    }

    fn need(&mut self, value: VReg) {
        if !std::mem::replace(&mut self.needed[value], true) {
            self.work.push(value);
        }
    }

    /// Keeps the instruction at `position`, and those that give it SCC.
    fn revive(&mut self, function: &MachineFunction, mut position: usize) -> Result<(), Invariant> {
        while !std::mem::replace(&mut self.kept[position], true) {
            let inst = function.inst_at(position);
            function.operands(inst).iter().filter_map(|slot| slot.element.value()).for_each(|value| self.need(value));
            if inst.has(InstFlags::READS_SCC) {
                position = (0..position)
                    .rfind(|&earlier| function.inst_at(earlier).has(InstFlags::WRITES_SCC))
                    .ok_or(Invariant::NoSccWriter)?;
            }
        }
        Ok(())
    }

    fn sweep(&self, function: &mut MachineFunction, scc_may_be_stale: bool) {
        let mut next = 0;
        for block in function.blocks.values_mut() {
            let start = next;
            for position in block.range() {
                // Every id is copied, and the next one overwrites a dead one: that needs no branch.
                function.order[next] = function.order[position];
                next += usize::from(self.kept[position]);
            }
            block.insts = start as u32..next as u32;
        }
        function.order.truncate(next);
        if scc_may_be_stale {
            function.block_ids().for_each(|block| track_scc_in(function, block));
        }
    }
}

/// Notes afresh where SCC is live in `block`.
pub fn track_scc_in(function: &mut MachineFunction, block: BlockId) {
    let block = &function.blocks[block];
    let mut live = block.exit.reads_scc();
    for &id in function.order[block.range()].iter().rev() {
        track_scc(&mut function.insts[id], &mut live);
    }
}

/// Steps `live` back over `inst`, and notes it on both sides.
#[inline]
fn track_scc(inst: &mut MachineInst, live: &mut bool) {
    inst.flags.set(InstFlags::SCC_LIVE_AFTER, *live);
    *live = inst.has(InstFlags::READS_SCC) || *live && !inst.has(InstFlags::WRITES_SCC);
    inst.flags.set(InstFlags::SCC_LIVE_BEFORE, *live);
}
