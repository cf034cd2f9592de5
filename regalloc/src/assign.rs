//! Gives each value its registers, and writes the code on those.
//!
//! Needs liveness, with every instruction's demand within the hard limit, and the coalescer's hints. It is a tree scan:
//! one walk over the blocks in layout order, which holds what is in each register. In SSA form that finds a free
//! register for each value (Hack, "Register Allocation for Programs in SSA Form", 2007). Hints steer the choice in
//! place of coalescing on a CFG, as in Braun, Mallon and Hack, "Preference-Guided Register Assignment" (2010).
//!
//! Where a register tuple finds no room, live ranges in its way are split by a parallel copy, so nothing is ever
//! undone. It stays within the budget of the occupancy if it can, then widens that, and at the hard limit packs all
//! live values together, which always makes room. Copies, spills and exact regions stay pseudo-instructions.

mod banks;
mod choose;
mod edges;
mod emit;
mod entry;
mod fast_path;
mod file;
mod operands;
mod results;
mod split;
mod state;
mod tuples;

pub use state::{AssignBuffers, AssignInputs};

use crate::{
    allocated::AllocatedCode,
    invariant::Invariant,
    registers::{RegSet, physical},
    trace::Trace,
};
use file::RegisterFile;
use gcnc_entity::sort_by_key;
use gcnc_machine::function::{Bank, BlockId, InstFlags, InstId, MachineInst, Op, VReg};
use state::Assigner;
use tuples::Bases;

/// Runs the pass. `out` is empty. `trace` gets what the checker needs.
pub fn assign<'a>(
    inputs: AssignInputs<'a>,
    buffers: &'a mut AssignBuffers,
    out: &'a mut AllocatedCode,
    trace: Option<&'a mut Trace>,
) -> Result<(), Invariant> {
    debug_assert!(out.next_index() == 0 && out.blocks.is_empty());
    debug_assert!(!inputs.budget.exceeds(inputs.limits.hard));
    let mut assigner = Assigner::new(inputs, buffers, out, trace);
    for block in assigner.function.block_ids() {
        assigner.assign_block(block)?;
    }
    assigner.resolve_labels();
    Ok(())
}

impl Assigner<'_> {
    fn assign_block(&mut self, block: BlockId) -> Result<(), Invariant> {
        let function = self.function;
        let range = function.blocks[block].insts.clone();
        self.now = range.start;
        self.exact_region_end = None;
        self.enter_block(block)?;
        for (position, &id) in range.clone().zip(function.insts_of(block)) {
            debug_assert!(self.copy.is_empty(), "a copy is still pending");
            let inst = &function.insts[id];
            (self.now, self.location) = (position, inst.location);
            if let Op::LaneExit(lanes, to) = inst.op {
                self.lane_exit(block, id, lanes, to)?;
            } else if self.try_fast_path(id, inst).is_none() {
                self.assign_inst(id, inst)?;
            }
        }
        self.now = range.end;
        if let Some(trace) = &mut self.trace {
            trace.block_ends.push(trace.insts.len());
        }
        self.leave_block(block)
    }

    /// Assigns any instruction but a lane exit.
    fn assign_inst(&mut self, id: InstId, inst: &MachineInst) -> Result<(), Invariant> {
        let mut bases = Bases::from_elem(None, inst.results().len() + inst.operands().len());
        if self.place_tuples(inst, &mut bases).is_err() {
            self.retry(inst, &mut bases)?;
        }
        self.emit_inst(id, inst, &bases)?;
        self.step_over(inst, &bases);
        Ok(())
    }

    /// Tries `inst` again with more and more room, after a bank had too little.
    #[cold]
    fn retry(&mut self, inst: &MachineInst, bases: &mut [Option<u8>]) -> Result<(), Invariant> {
        loop {
            self.files.iter_mut().for_each(RegisterFile::end_inst);
            bases.fill(None);
            let Err(bank) = self.place_tuples(inst, bases) else { break };
            self.files.iter_mut().for_each(RegisterFile::end_inst);
            if self.widen(bank) {
                continue;
            }
            if std::mem::replace(&mut self.is_packed, true) {
                return Err(Invariant::NoRegisters);
            }
            if self.file(Bank::Vgpr).values().any(|(value, _)| self.function.class(value).is_quad_wide()) {
                return Err(Invariant::QuadWideValueInTheWay);
            }
            for bank in Bank::ALL {
                while self.widen(bank) {}
                // Where EXEC may be wrong for the block's lanes, the VGPRs must stay.
                if bank == Bank::Sgpr || inst.has(InstFlags::VECTOR) {
                    self.pack(bank);
                }
            }
        }
        self.is_packed = false;
        Ok(())
    }

    /// Moves the live values of `bank` to its lowest registers, the largest first, which leaves no gaps.
    fn pack(&mut self, bank: Bank) {
        let mut values: Vec<VReg> = self.file(bank).values().map(|(value, _)| value).collect();
        sort_by_key(&mut values, |&value| std::cmp::Reverse(self.dwords(value)));
        let before = self.file(Bank::Sgpr).used;
        values.iter().for_each(|&value| self.release(value));
        // A value that can keep its register does, so that packing again and again stays cheap.
        let mut room = RegSet::EMPTY;
        let mut next = 0;
        for group in values.chunk_by(|&a, &b| self.function.class(a).dwords() == self.function.class(b).dwords()) {
            let dwords = self.dwords(group[0]);
            for _ in group {
                room.insert(next, 1);
                next += dwords;
            }
            let mut movers = Vec::new();
            for &value in group {
                let reg = self.assignments[value].reg;
                if room.contains(reg) {
                    room.remove(reg, 1);
                    self.occupy(value, reg);
                } else {
                    movers.push(value);
                }
            }
            for (value, reg) in movers.into_iter().zip(std::mem::take(&mut room).iter()) {
                self.copy.push_registers(physical(bank, reg, dwords), self.registers(value));
                self.occupy(value, reg);
            }
        }
        self.flush_copy(before);
    }
}
