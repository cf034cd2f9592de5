//! Works out where each value would best be defined, so that no copy is needed later.
//!
//! Values that should lie side by side, or in one register, form a *merge set*: the elements of an operand tuple do,
//! and so do the values that phis join. Each dword of a merge set is an *affinity*, and the values that share one
//! prefer the same register. A value's *hint* names the affinity of the next tuple or phi that uses it; one that dies
//! into a tied operand or a copy takes that of the result. Assignment gives a merge set its registers when its first
//! value is defined. Lane masks are chosen for VCC here too.
//!
//! Needs liveness; one backward walk. Live ranges are not merged: all of it is advice, never a constraint.

mod hints;
mod reuse;

pub use hints::{Affinity, AffinityId, Hint, MergeSet};
pub use reuse::reusable_operand;

use crate::{
    liveness::Liveness,
    loops::{Loops, NO_LOOP},
};
use gcnc_entity::EntityMap;
use gcnc_machine::{
    function::{Bank, BlockId, Constraints, Element, InstFlags, MachineFunction, MachineInst, Op, Slot, VReg, tuples},
    isa::{Class, Format, Opcode, Unit},
    target::Target,
};

/// The pass's results.
#[derive(Default)]
pub struct Coalescer {
    pub hints: EntityMap<VReg, Hint>,
    pub affinities: EntityMap<AffinityId, Affinity>,
    /// The position of the next definition that takes VCC.
    vcc_taken: u32,
    has_successors: bool,
}

impl Coalescer {
    /// Runs the pass.
    pub fn run(&mut self, function: &MachineFunction, target: Target, loops: &Loops, liveness: &Liveness) {
        self.hints.reset(function.classes.len(), Hint::default());
        self.affinities.clear();
        (self.vcc_taken, self.has_successors) = (u32::MAX, false);
        for block in function.block_ids().rev() {
            let header = loops.innermost(block);
            let range = function.blocks[block].range();
            self.hint_phi_inputs(function, block, loops, liveness);
            for position in range.clone().rev() {
                let inst = function.inst_at(position);
                self.visit(function, inst, position as u32, target);
                for value in function.operands(inst).iter().filter_map(|slot| slot.element.value()) {
                    let hint = &mut self.hints[value];
                    (hint.awaited, hint.last_use) = (position as u32, hint.last_use.max(position as u32));
                }
            }
            for phi in function.phis_of(block) {
                let hint = self.hints[phi.result];
                let affinity = hint.affinity.or(hint.loop_affinity);
                let affinity = affinity
                    .unwrap_or_else(|| self.new_merge_set(function.class(phi.result).dwords(), range.start as u32));
                let affinity = self.current(affinity);
                self.hints[phi.result] = Hint { affinity: Some(affinity), awaited: 0, is_passed: true, ..hint };
                self.affinities[affinity].start = range.start as u32;
            }
            if header == block && block != NO_LOOP {
                // What enters a loop is live to its end.
                let end = function.blocks[loops.last(header)].insts.end;
                for &value in liveness.live_in(block) {
                    let last_use = &mut self.hints[value].last_use;
                    *last_use = end.max(*last_use);
                }
            }
        }
        if self.has_successors {
            for affinity in self
                .hints
                .values_mut()
                .iter_mut()
                .flat_map(|hint| [&mut hint.affinity, &mut hint.loop_affinity])
                .flatten()
            {
                *affinity = self.affinities[*affinity].successor.unwrap_or(*affinity);
            }
        }
    }

    /// The merge set that `affinity` belongs to.
    #[inline]
    pub fn merge_set(&self, affinity: AffinityId) -> MergeSet {
        let Affinity { offset, set_dwords, .. } = self.affinities[affinity];
        MergeSet { first: affinity.minus(offset), dwords: set_dwords }
    }

    #[inline]
    pub fn members(&self, set: MergeSet) -> &[Affinity] {
        &self.affinities.values()[set.first.run(set.dwords)]
    }

    #[inline]
    pub fn members_mut(&mut self, set: MergeSet) -> &mut [Affinity] {
        self.run_mut(set.first, set.dwords)
    }

    /// The affinities of a value of `dwords` that has `first`.
    #[inline]
    pub fn run_mut(&mut self, first: AffinityId, dwords: u8) -> &mut [Affinity] {
        &mut self.affinities.values_mut()[first.run(dwords)]
    }

    /// What stands for `affinity` now: its successor, or else itself.
    fn current(&self, affinity: AffinityId) -> AffinityId {
        self.affinities[affinity].successor.unwrap_or(affinity)
    }

    fn affinity_of(&self, slot: &Slot) -> Option<AffinityId> {
        self.hints[slot.element.value()?].affinity.map(|affinity| self.current(affinity))
    }

    /// If the values of a tuple of results have merge sets of their own, as phis do, joins those into one.
    fn join_merge_sets(&mut self, tuple: &[Slot], position: u32) {
        let is_alone =
            |slot: &Slot| self.affinity_of(slot).map(|affinity| self.affinities[affinity].set_dwords == slot.dwords);
        if tuple.iter().filter_map(is_alone).min() != Some(true) {
            return;
        }
        let set = self.new_merge_set(tuple[tuple.len() - 1].end(), position + 1);
        for slot in tuple {
            let Some(old) = self.affinity_of(slot).filter(|old| *old < set) else { continue };
            let (new, end) = (set.plus(slot.offset), self.affinities[old].end);
            self.run_mut(new, slot.dwords).iter_mut().for_each(|affinity| affinity.end = end);
            self.affinities[new].value = slot.element.value();
            self.affinities[old].successor = Some(new);
            self.has_successors = true;
        }
    }

    /// The part of a later tuple's merge set that `tuple` can use too: the values that they share lie alike, and the
    /// others are never live together.
    fn shared_merge_set(&self, tuple: &[Slot], dwords: u8) -> Option<AffinityId> {
        let (anchor, affinity) =
            tuple.iter().filter(|slot| !slot.dies()).find_map(|slot| Some((slot, self.affinity_of(slot)?)))?;
        let Affinity { offset, set_dwords, .. } = self.affinities[affinity];
        let is_inside = offset >= anchor.offset && offset - anchor.offset + dwords <= set_dwords;
        // Part of a merge set of SGPRs may be misaligned.
        if !is_inside || anchor.tuple_bank() == Bank::Sgpr || anchor.bank() == Bank::Sgpr {
            return None;
        }
        let set = affinity.minus(anchor.offset);
        let is_free_for = |slot: &Slot| match self.affinities[set.plus(slot.offset)].value {
            Some(later) if slot.element == Element::Value(later) => true,
            _ if slot.bank() == Bank::Vgpr && !slot.dies() => false,
            later => later.is_none_or(|later| self.hints[later].is_passed),
        };
        tuple.iter().all(is_free_for).then_some(set)
    }

    fn new_merge_set(&mut self, set_dwords: u8, end: u32) -> AffinityId {
        let first = self.affinities.next_key();
        self.affinities.extend((0..set_dwords).map(|offset| Affinity {
            start: end,
            end,
            offset,
            set_dwords,
            ..Affinity::default()
        }));
        first
    }

    fn hint_phi_inputs(&mut self, function: &MachineFunction, block: BlockId, loops: &Loops, liveness: &Liveness) {
        let end = function.blocks[block].insts.end;
        let mut marked = None;
        for input in function.phi_inputs_from(block) {
            let Some(value) = input.value.value() else { continue };
            if marked.replace(input.to) != Some(input.to) {
                let phis = function.phis_of(input.to).iter().map(|phi| &phi.result);
                phis.chain(liveness.live_in(input.to)).for_each(|&value| self.hints[value].enters = input.to);
            }
            let (class, hint) = (function.class(value), self.hints[value]);
            self.hints[value].last_use = end.max(hint.last_use);
            // A value that is live beside the phi cannot share its register.
            if class.bank != function.class(input.phi).bank
                || hint.enters == input.to
                || loops.is_invariant(value, loops.innermost(input.to))
            {
                continue;
            }
            let phi = self.hints[input.phi];
            let affinity =
                if input.to > block { phi.affinity } else { phi.loop_affinity.or(phi.affinity).or(hint.affinity) };
            let affinity = affinity
                .map(|affinity| self.current(affinity))
                .unwrap_or_else(|| self.new_merge_set(class.dwords(), end));
            if input.to <= block {
                self.hints[input.phi].loop_affinity = Some(affinity);
            }
            self.hints[value].affinity = Some(affinity);
            if self.affinities[affinity].set_dwords == class.dwords() {
                self.affinities[affinity].value = Some(value);
            }
        }
    }

    fn visit(&mut self, function: &MachineFunction, inst: &MachineInst, position: u32, target: Target) {
        let (results, operands) = (function.results(inst), function.operands(inst));
        if results.len() > 1 && inst.op != Op::Copy {
            tuples(results).filter(|tuple| tuple.len() > 1).for_each(|tuple| self.join_merge_sets(tuple, position));
        }
        let is_vector_load = inst.flags.contains(InstFlags::LATE | InstFlags::VECTOR);
        for slot in results {
            if let Some(affinity) = self.affinity_of(slot) {
                self.run_mut(affinity, slot.dwords).iter_mut().for_each(|affinity| affinity.start = position);
            }
            let mut needs_vcc = slot.constraints.contains(Constraints::IN_VCC);
            if let Some(hint) = slot.element.value().map(|value| &mut self.hints[value]) {
                needs_vcc |= hint.needs_vcc;
                (hint.is_passed, hint.awaited) = (true, if is_vector_load { hint.awaited } else { 0 });
            }
            // Any other value goes to VCC only if it must, and fills it.
            if slot.is_lane_mask() || needs_vcc && slot.dwords == target.wave().mask_dwords() {
                self.consider_vcc(inst, slot, position, target);
            }
        }
        if inst.op == Op::Copy {
            self.hint_copy(results, operands, position);
        } else if inst.has(InstFlags::CONSTRAINED) {
            for tuple in tuples(operands).filter(|tuple| tuple[0].is_constrained()) {
                self.hint_tuple(tuple, results, position);
            }
        } else if results.first().is_some_and(|result| self.affinity_of(result).is_some())
            && let Some(reused) = reusable_operand(inst, operands, target)
        {
            self.inherit(reused, &results[0]);
        }
    }

    /// Going backwards, taking each mask that ends before the last one taken gives VCC to as many as possible.
    fn consider_vcc(&mut self, inst: &MachineInst, slot: &Slot, position: u32, target: Target) {
        // The short encoding of a compare, or of a carry, can write only VCC.
        let has_short_form = |opcode: Opcode| {
            opcode.unit() == Unit::Valu
                && opcode.format(target) != Format::Vop3
                && opcode.results().contains(&Class::Mask)
        };
        let is_required = slot.constraints.contains(Constraints::IN_VCC);
        let Some(value) = slot.element.value() else {
            if is_required {
                self.vcc_taken = position;
            }
            return;
        };
        let hint = &mut self.hints[value];
        let is_useful = slot.is_lane_mask() && inst.opcode().is_some_and(has_short_form) && hint.affinity.is_none();
        hint.vcc = is_required || (hint.needs_vcc || is_useful) && hint.last_use <= self.vcc_taken;
        if hint.vcc {
            self.vcc_taken = position;
        }
    }

    fn hint_tuple(&mut self, tuple: &[Slot], results: &[Slot], position: u32) {
        match tuple {
            [slot] if slot.constraints.contains(Constraints::IN_VCC) => match slot.element.value() {
                Some(value) => self.hints[value].needs_vcc = true,
                None => self.vcc_taken = position,
            },
            [slot] if slot.constraints.contains(Constraints::TIED) => self.inherit(slot, &results[0]),
            [_] | [] => {}
            [.., last] => {
                let set = self
                    .shared_merge_set(tuple, last.end())
                    .unwrap_or_else(|| self.new_merge_set(last.end(), position));
                for slot in tuple.iter().rev().filter(|slot| slot.bank() == slot.tuple_bank()) {
                    self.set_affinity(slot, set, slot.offset);
                }
            }
        }
    }

    fn set_affinity(&mut self, slot: &Slot, first: AffinityId, offset: u8) {
        if let Some(value) = slot.element.value() {
            let affinity = first.plus(offset);
            self.affinities[affinity].value = Some(value);
            self.hints[value].affinity = Some(affinity);
        }
    }

    /// Gives a dying `operand` the affinity of the `result` that will take its register.
    fn inherit(&mut self, operand: &Slot, result: &Slot) {
        if let (Some(from), Some(to)) = (operand.element.value(), result.element.value())
            && operand.dies()
            && (operand.bank(), operand.dwords) == (result.bank(), result.dwords)
        {
            let hint = self.hints[to];
            self.hints[from].affinity = hint.affinity;
        }
    }

    fn hint_copy(&mut self, results: &[Slot], sources: &[Slot], position: u32) {
        for result in results {
            let Some(value) = result.element.value() else { continue };
            let within = |source: &&Slot| source.offset >= result.offset && source.end() <= result.end();
            for source in sources.iter().filter(within).filter(|slot| slot.dies() && slot.bank() == result.bank()) {
                let affinity =
                    self.hints[value].affinity.unwrap_or_else(|| self.new_merge_set(result.dwords, position));
                self.hints[value].affinity = Some(affinity);
                self.set_affinity(source, affinity, source.offset - result.offset);
            }
        }
    }
}
