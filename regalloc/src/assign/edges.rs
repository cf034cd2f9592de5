//! Carries the register files along the edges of both CFGs, which takes the function out of SSA form.
//!
//! Every edge gets a parallel copy that brings the phi inputs and live values to where its target expects them. The
//! copy runs before the branch, or without a mask, if the other edge needs nothing that it writes. Otherwise the edge
//! is split, or the copy is masked.

use super::state::Assigner;
use crate::{
    invariant::Invariant,
    registers::{RegSet, VCC, physical},
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    code::{self, Condition, Label},
    function::{Bank, BlockId, Edge, Exit, InstFlags, InstId, Lanes, VReg},
};

/// A set of registers in each bank.
type Sets = [RegSet; 2];

/// Stands for the label of `block` in an exit, until all blocks have theirs.
fn unresolved(block: BlockId) -> Label {
    Label(block.0)
}

/// The banks whose values pass along `edge`.
fn banks(edge: Edge) -> impl Iterator<Item = Bank> {
    Bank::ALL.into_iter().filter(move |&bank| bank == Bank::Sgpr || edge.is_logical)
}

impl Assigner<'_> {
    /// The registers of either bank that the edge of `bank`'s CFG to `to` reads or keeps.
    fn edge_reads(&self, from: BlockId, to: BlockId, bank: Bank, sets: &mut Sets) {
        let mut add = |value: VReg| {
            let class = self.function.class(value);
            sets[class.bank].insert(self.assignments[value].reg, class.dwords());
        };
        match &self.edges.entries[to][bank] {
            Some(entry) => self.edges.live_ins[entry.live_ins.clone()].iter().for_each(|&(value, _)| add(value)),
            None => self.for_live_in(to, bank, &mut add),
        }
        self.function.edge_inputs(from, to, bank).filter_map(|input| input.value.value()).for_each(add);
    }

    /// The registers of `bank` that are in use at the top of `to`, once that is decided.
    fn entry_registers(&self, to: BlockId, bank: Bank) -> RegSet {
        self.edges.entries[to][bank].as_ref().map_or(RegSet::EMPTY, |entry| entry.registers)
    }

    /// Adds the moves of an edge to the pending copy. If it is the first into `to`, phis keep out of `avoid` if they
    /// can.
    fn cross_edge(&mut self, from: BlockId, to: BlockId, bank: Bank, avoid: RegSet) -> Result<(), Invariant> {
        // Nothing runs along an edge from an unreached block, so that must not decide an entry.
        if !self.edges.is_reached[bank] {
            return Ok(());
        }
        let (entry, may_move) = match self.edges.entries[to][bank].clone() {
            Some(entry) => (entry, true),
            None => self.decide_entry(from, to, bank, avoid)?,
        };
        let movable = if may_move { &self.edges.live_ins[entry.live_ins.clone()] } else { &[] };
        for &(value, reg) in movable {
            if reg != self.assignments[value].reg {
                self.copy.push_registers(physical(bank, reg, self.dwords(value)), self.registers(value));
            }
        }
        for input in self.function.edge_inputs(from, to, bank) {
            self.copy_element(
                physical(bank, self.assignments[input.phi].entry_reg, self.dwords(input.phi)),
                input.value,
            );
        }
        self.edges.entries[to][bank] = Some(entry);
        Ok(())
    }

    pub(super) fn lane_exit(&mut self, block: BlockId, id: InstId, lanes: Lanes, to: BlockId) -> Result<(), Invariant> {
        let inst = &self.function.insts[id];
        // The other lanes are still active, so an unmasked copy must spare what they need.
        let mut others = Sets::default();
        if lanes != Lanes::All {
            let mut has_left = true;
            for other in self.function.blocks[block].successors(Bank::Vgpr) {
                if other == to {
                    has_left = false;
                } else if has_left {
                    others[Bank::Vgpr] |= self.entry_registers(other, Bank::Vgpr);
                } else if !self.function.phis_of(to).is_empty() || self.entry_registers(to, Bank::Vgpr) != RegSet::EMPTY
                {
                    self.edge_reads(block, other, Bank::Vgpr, &mut others);
                }
            }
        }
        let others = others[Bank::Vgpr];
        self.cross_edge(block, to, Bank::Vgpr, others)?;
        let (start, operands) = (self.out.next_index(), self.function.operands(inst));
        if let [mask] = operands
            && self.copy.written(Bank::Vgpr).intersects(others)
        {
            self.flush_masked_copy(self.mask_operand(mask)?, lanes, inst.has(InstFlags::SCC_LIVE_BEFORE))?;
        } else {
            self.flush_copy(RegSet::EMPTY);
        }
        self.trace_since(id, start);
        self.release_dying(operands);
        Ok(())
    }

    pub(super) fn leave_block(&mut self, block: BlockId) -> Result<(), Invariant> {
        match self.function.blocks[block].exit {
            Exit::End => self.out.end_block(code::Terminator::End),
            Exit::Jump(edge) => {
                self.cross_linear_edge(block, edge, Sets::default())?;
                self.flush_copy(self.entry_registers(edge.target, Bank::Sgpr));
                self.out.end_block(code::Terminator::Jump(unresolved(edge.target)));
            }
            Exit::Branch { condition, taken, otherwise } if taken.target.0 == block.0 + 1 => {
                self.branch(block, condition.inverse(), otherwise, taken)?;
            }
            Exit::Branch { condition, taken, otherwise } => self.branch(block, condition, taken, otherwise)?,
        }
        Ok(())
    }

    fn cross_linear_edge(&mut self, from: BlockId, edge: Edge, avoid: Sets) -> Result<(), Invariant> {
        banks(edge).try_for_each(|bank| self.cross_edge(from, edge.target, bank, avoid[bank]))
    }

    /// Ends `block` with a branch to `far` if `condition` holds, and else to `near`, which may be next in the layout.
    fn branch(&mut self, block: BlockId, condition: Condition, far: Edge, near: Edge) -> Result<(), Invariant> {
        let mut needed = Sets::default();
        banks(near).for_each(|bank| self.edge_reads(block, near.target, bank, &mut needed));
        if matches!(condition, Condition::VccZero | Condition::VccNonZero) {
            needed[Bank::Sgpr].insert(VCC, self.target.wave().mask_dwords());
        }
        self.cross_linear_edge(block, near, Sets::default())?;
        std::mem::swap(self.copy, &mut self.edges.parked);
        self.cross_linear_edge(block, far, needed)?;
        let far_kept = self.entry_registers(far.target, Bank::Sgpr);
        // Lanes that took a lane exit may still be active, and hold other things.
        let has_other_lanes = self.function.blocks[block].lane_exits[0].is_some();
        let is_harmless = |bank: Bank| {
            let written = self.copy.written(bank);
            written.is_empty() || !(written.intersects(needed[bank]) || bank == Bank::Vgpr && has_other_lanes)
        };
        if Bank::ALL.into_iter().all(is_harmless) {
            self.flush_copy(far_kept);
        }

        // A block for copies stands between the branch and its target; the near one is last, to fall through.
        let first_added = self.out.blocks.len() as u32 + 1;
        let mut added = 0;
        let mut label = |edge: Edge, has_copies: bool, labels: &mut EntityMap<BlockId, Label>| {
            if !has_copies {
                return unresolved(edge.target);
            }
            let split = labels.push(Label(first_added + added));
            added += 1;
            unresolved(split)
        };
        let taken = label(far, !self.copy.is_empty(), &mut self.edges.labels);
        let otherwise = label(near, !self.edges.parked.is_empty(), &mut self.edges.labels);
        self.out.end_block(code::Terminator::Branch { condition, taken, otherwise });
        for edge in [far, near] {
            if !self.copy.is_empty() {
                self.flush_copy(self.entry_registers(edge.target, Bank::Sgpr));
                self.out.end_block(code::Terminator::Jump(unresolved(edge.target)));
            }
            std::mem::swap(self.copy, &mut self.edges.parked);
        }
        Ok(())
    }

    /// Replaces each [`unresolved`] label with the real one.
    pub(super) fn resolve_labels(&mut self) {
        let labels = &self.edges.labels;
        let resolve = |label: Label| labels[BlockId(label.0)];
        for block in &mut self.out.blocks {
            match &mut block.exit {
                code::Terminator::End => {}
                code::Terminator::Jump(to) => *to = resolve(*to),
                code::Terminator::Branch { taken, otherwise, .. } => {
                    (*taken, *otherwise) = (resolve(*taken), resolve(*otherwise))
                }
            }
        }
        if let Some(trace) = &mut self.trace {
            trace.labels.extend(self.function.block_ids().map(|block| labels[block]));
        }
    }
}
