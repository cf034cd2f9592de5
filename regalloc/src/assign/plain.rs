//! The quick way for most instructions: those with one value as their result, and every operand fine where it is.

use super::Assigner;
use crate::{
    registers::{VCC, physical},
    seats::reusable_operand,
};
use gcnc_machine::{
    function::{Bank, Constraints, Element, InstFlags, InstId, MachineInst, Op, Slot, SlotFlags, VReg},
    isa::{Class, Inst, Opcode, Operand, Traits},
};

impl Assigner<'_> {
    /// Assigns `inst` if it is of that kind and a register is free. Otherwise it changes nothing, and returns `None`.
    #[inline]
    pub(super) fn assign_plain(&mut self, id: InstId, inst: &MachineInst) -> Option<()> {
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        let [result @ Slot { part: Element::Value(value), .. }] = results else { return None };
        let opcode = match inst.op {
            Op::Machine(opcode) => opcode,
            Op::Copy if result.dwords == 1 => return self.assign_move(id, result, *value, &operands[0]),
            _ => return None,
        };
        if inst.has(InstFlags::PINNED | InstFlags::SIDE_EFFECTS)
            || result.is_placed()
            || opcode.has(Traits::READS_VCC)
            || opcode.is_early_clobber(self.target)
            || opcode.is_replayed_load(self.target)
        {
            return None;
        }
        let tied = if inst.has(InstFlags::PLACED) { Some(self.only_tie(result, operands)?) } else { None };
        let mut lowered =
            Inst { opcode, results: [Operand::Off; 2], operands: [Operand::Off; 4], modifiers: inst.modifiers };
        for (index, (operand, slot)) in lowered.operands.iter_mut().zip(operands).enumerate() {
            *operand = self.operand(slot, slot.dwords, || opcode.operands().get(index).copied().unwrap_or(Class::B32));
        }
        self.release_dying(operands);
        let chosen = if tied.is_some() {
            tied
        } else if self.seats.wishes[value.index()].vcc && !self.file(Bank::Sgpr).used.contains(VCC) {
            Some(VCC)
        } else {
            self.choose_for(*value, reusable_operand(inst, operands, self.target))
        };
        let Some(reg) = chosen else { return self.reclaim_dying(operands) };
        lowered.results[0] = physical(result.bank(), reg, result.dwords).into();
        self.define(result, *value, reg);
        if let Some(trace) = &mut self.trace {
            trace.note(id, self.code.insts.len(), lowered);
        }
        self.emit(lowered);
        Some(())
    }

    /// The register of the last operand, if it is all that is placed, and is tied to `result`, and dies.
    fn only_tie(&self, result: &Slot, operands: &[Slot]) -> Option<u8> {
        let (last, others) = operands.split_last()?;
        let is_tie = last.constraints == Constraints::TIED | Constraints::IN_VGPRS
            && last.flags.contains(SlotFlags::FIRST | SlotFlags::VGPR | SlotFlags::DIES)
            && result.bank() == Bank::Vgpr
            && !others.iter().any(Slot::is_placed);
        Some(self.homes[last.part.value().filter(|_| is_tie)?.index()].reg)
    }

    /// Assigns a copy of one dword.
    fn assign_move(&mut self, id: InstId, result: &Slot, value: VReg, source: &Slot) -> Option<()> {
        let from = match source.part {
            Element::Value(value) => self.registers(value).into(),
            Element::Const(bits) => Operand::constant32(bits, self.target),
            _ => return None,
        };
        let sources = std::slice::from_ref(source);
        self.release_dying(sources);
        let reused = Some(source).filter(|source| source.dies() && source.bank() == result.bank());
        let Some(reg) = self.choose_for(value, reused) else { return self.reclaim_dying(sources) };
        self.define(result, value, reg);
        let (start, to) = (self.code.insts.len(), physical(result.bank(), reg, 1).into());
        if to != from {
            let opcode = if result.bank() == Bank::Vgpr { Opcode::v_mov_b32 } else { Opcode::s_mov_b32 };
            self.emit(Inst::new(opcode, &[to], &[from]));
        }
        if let Some(trace) = &mut self.trace {
            trace.note_range(id, start..self.code.insts.len());
        }
        Some(())
    }

    /// Chooses free registers for `value`, which would do well to have those of `reused`.
    #[inline]
    fn choose_for(&mut self, value: VReg, reused: Option<&Slot>) -> Option<u8> {
        let request = self.request(value);
        let file = self.file(request.bank);
        let preferred = reused.and_then(|slot| slot.part.value()).map(|value| self.homes[value.index()].reg);
        if (request.bank, request.seat) == (Bank::Vgpr, None)
            && let Some(reg) =
                preferred.map_or_else(|| file.first_untroubled(), |reg| (!file.promised.contains(reg)).then_some(reg))
        {
            return Some(reg);
        }
        self.choose(request, file.allowed - file.used, preferred)
    }

    #[inline]
    pub(super) fn release_dying(&mut self, operands: &[Slot]) {
        for slot in operands {
            if let (true, Element::Value(value)) = (slot.dies(), slot.part) {
                self.files[slot.bank() as usize].used.remove(self.homes[value.index()].reg, slot.dwords);
            }
        }
    }

    /// Takes back [`Self::release_dying`], and gives up.
    #[cold]
    fn reclaim_dying(&mut self, operands: &[Slot]) -> Option<()> {
        for value in operands.iter().filter(|slot| slot.dies()).filter_map(|slot| slot.part.value()) {
            self.occupy(value, self.homes[value.index()].reg);
        }
        None
    }

    /// Puts the `value` of the result `slot` at `reg`.
    #[inline]
    pub(super) fn define(&mut self, slot: &Slot, value: VReg, reg: u8) {
        let (home, file) = (&mut self.homes[value.index()], &mut self.files[slot.bank() as usize]);
        (home.reg, home.is_defined) = (reg, true);
        if slot.dies() { file.overwrite(reg, slot.dwords) } else { file.occupy(value, reg, slot.dwords) }
    }
}
