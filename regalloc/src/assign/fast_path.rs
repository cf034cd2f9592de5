//! The fast path, for most instructions: those with one value as their result, and every operand fine where it is.

use super::state::Assigner;
use crate::{
    coalesce::reusable_operand,
    parallel_copy::{Move, MoveSource},
    registers::{VCC, physical},
};
use gcnc_machine::{
    function::{Bank, Constraints, Element, InstFlags, InstId, MachineInst, Op, Slot, SlotFlags, VReg},
    isa::{Inst, Traits},
};

impl Assigner<'_> {
    /// Assigns `inst` if it is of that kind and a register is free. Otherwise it changes nothing, and returns `None`.
    #[inline]
    pub(super) fn try_fast_path(&mut self, id: InstId, inst: &MachineInst) -> Option<()> {
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        let [result @ Slot { element: Element::Value(value), .. }] = results else { return None };
        let opcode = match inst.op {
            Op::Machine(opcode) => opcode,
            Op::Copy if result.dwords == 1 => return self.assign_move(id, result, *value, operands.first()?),
            _ => return None,
        };
        if inst.has(InstFlags::PINNED | InstFlags::SIDE_EFFECTS | InstFlags::EXACT | InstFlags::SCATTERED)
            || result.is_constrained()
            || opcode.has(Traits::READS_VCC)
            || opcode.is_early_clobber(self.target)
            || opcode.is_replayed_load(self.target)
        {
            return None;
        }
        let tied = if inst.has(InstFlags::CONSTRAINED) { Some(self.only_tie(result, operands)?) } else { None };
        let mut resolved = Inst::new(opcode, &[], &[]).with(inst.modifiers);
        debug_assert!(operands.len() <= resolved.operands.len());
        for (index, (operand, slot)) in resolved.operands.iter_mut().zip(operands).enumerate() {
            *operand = self.operand(slot, slot.dwords, || opcode.operands().get(index).copied())?;
        }
        // Operands are read before the result is written, so it may take their registers.
        self.release_dying(operands);
        let chosen = if tied.is_some() {
            tied
        } else if self.coalescer.hints[*value].vcc && !self.file(Bank::Sgpr).used.contains(VCC) {
            Some(VCC)
        } else {
            self.choose_for(*value, reusable_operand(inst, operands, self.target))
        };
        let Some(reg) = chosen else { return self.reclaim_dying(operands) };
        resolved.results[0] = physical(result.bank(), reg, result.dwords).into();
        self.define(result, *value, reg);
        self.emit_real(id, resolved);
        Some(())
    }

    /// The register of the last operand, if it is all that is constrained, and is tied to `result`, and dies.
    fn only_tie(&self, result: &Slot, operands: &[Slot]) -> Option<u8> {
        let (last, others) = operands.split_last()?;
        let is_tie = last.constraints == Constraints::TIED | Constraints::IN_VGPRS
            && last.flags.contains(SlotFlags::FIRST | SlotFlags::VGPR | SlotFlags::DIES)
            && result.bank() == Bank::Vgpr
            && !others.iter().any(Slot::is_constrained);
        Some(self.assignments[last.element.value().filter(|_| is_tie)?].reg)
    }

    /// Assigns a copy of one dword. That is at most one move, and needs no pseudo-instruction.
    fn assign_move(&mut self, id: InstId, result: &Slot, value: VReg, source: &Slot) -> Option<()> {
        let from = match source.element {
            Element::Value(value) => MoveSource::Reg(self.registers(value).index()),
            Element::Const(bits) => MoveSource::Const(bits),
            _ => return None,
        };
        let sources = std::slice::from_ref(source);
        self.release_dying(sources);
        let reused = Some(source).filter(|source| source.dies() && source.bank() == result.bank());
        let Some(reg) = self.choose_for(value, reused) else { return self.reclaim_dying(sources) };
        self.define(result, value, reg);
        let (start, to) = (self.out.next_index(), physical(result.bank(), reg, 1).index());
        if from != MoveSource::Reg(to) {
            self.out.push(Move { to, from }.inst(self.target), self.location, self.target);
        }
        self.trace_since(id, start);
        Some(())
    }

    /// Chooses free registers for `value`, which would do well to have those of `reused`.
    #[inline]
    fn choose_for(&mut self, value: VReg, reused: Option<&Slot>) -> Option<u8> {
        let request = self.request(value);
        let file = self.file(request.bank);
        let preferred = reused.and_then(|slot| slot.element.value()).map(|value| self.assignments[value].reg);
        if (request.bank, request.affinity, preferred) == (Bank::Vgpr, None, None)
            && self.target.pairs_operations()
            && let Some(reg) = self.vgpr_for_pairing(file.allowed - file.used - file.reserved - file.busy)
        {
            return Some(reg);
        }
        // A VGPR without an affinity is the commonest case, and needs no search.
        if (request.bank, request.affinity) == (Bank::Vgpr, None)
            && let Some(reg) =
                preferred.map_or_else(|| file.first_uncontended(), |reg| (!file.reserved.contains(reg)).then_some(reg))
        {
            return Some(reg);
        }
        self.choose(request, file.allowed - file.used, preferred)
    }

    /// Takes back [`Self::release_dying`], and gives up.
    #[cold]
    fn reclaim_dying(&mut self, operands: &[Slot]) -> Option<()> {
        for value in operands.iter().filter(|slot| slot.dies()).filter_map(|slot| slot.element.value()) {
            self.occupy(value, self.assignments[value].reg);
        }
        None
    }
}
