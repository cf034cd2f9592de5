//! Writes instructions whose registers are chosen, and gives pseudo-instructions their temporaries.

use super::state::Assigner;
use crate::{
    allocated::{PseudoOp, ScratchAccess, SpillAccess},
    invariant::Invariant,
    registers::{RegSet, physical},
};
use gcnc_machine::{
    function::{Bank, Element, InstFlags, InstId, Lanes, MachineInst, Op, Slot, tuple_dwords, tuples},
    isa::{Class, Inst, Opcode, Operand, Reg, Traits, Unit},
    target::Capabilities,
};
use smallvec::SmallVec;

/// Each tuple, with the index of its first element.
pub(super) fn indexed_tuples(slots: &[Slot]) -> impl Iterator<Item = (usize, &[Slot])> {
    tuples(slots).scan(0, |next, tuple| Some((std::mem::replace(next, *next + tuple.len()), tuple)))
}

impl Assigner<'_> {
    /// The operand for a tuple that is not constrained, which starts with `slot` and has `dwords`. `None` for a
    /// constant without a `class`, which says what is inline.
    #[inline]
    pub(super) fn operand(&self, slot: &Slot, dwords: u8, class: impl FnOnce() -> Option<Class>) -> Option<Operand> {
        Some(match slot.element {
            Element::Value(value) => physical(slot.bank(), self.assignments[value].reg, dwords).into(),
            Element::Const(bits) => {
                Operand::constant(bits.into(), class()?, self.target).unwrap_or(Operand::literal(bits))
            }
            Element::Const64(inline) => Operand::Inline(inline),
            Element::Hole(_) => Operand::ZERO,
            Element::Fixed(operand) => operand,
            Element::Linear(number) => self.spill_area.linear_vgpr(number.into(), dwords).into(),
        })
    }

    pub(super) fn mask_operand(&self, slot: &Slot) -> Result<Operand, Invariant> {
        debug_assert_eq!(slot.dwords, self.target.wave().mask_dwords());
        self.operand(slot, slot.dwords, || Some(Class::Mask)).ok_or(Invariant::MalformedInst)
    }

    /// Fills `operands` with the tuples of `slots`, whose registers start at `bases`.
    #[inline]
    fn resolve_tuples(
        &self,
        operands: &mut [Operand],
        slots: &[Slot],
        bases: &[Option<u8>],
        classes: &[Class],
    ) -> Result<(), Invariant> {
        for (place, (index, tuple)) in
            indexed_tuples(slots).filter(|(_, tuple)| !tuple[0].is_address_part()).enumerate()
        {
            *operands.get_mut(place).ok_or(Invariant::MalformedInst)? =
                self.resolve_tuple(tuple, bases[index], classes.get(place).copied())?;
        }
        Ok(())
    }

    #[inline]
    fn resolve_tuple(&self, tuple: &[Slot], base: Option<u8>, class: Option<Class>) -> Result<Operand, Invariant> {
        match base {
            Some(base) => Ok(physical(tuple[0].tuple_bank(), base, tuple_dwords(tuple)).into()),
            None => self.operand(&tuple[0], tuple_dwords(tuple), || class).ok_or(Invariant::MalformedInst),
        }
    }

    /// Adds the later parts of an image's address to `resolved`, which has the first.
    fn resolve_address(&self, resolved: &mut Inst, slots: &[Slot], bases: &[Option<u8>]) -> Result<(), Invariant> {
        let later = indexed_tuples(slots).filter(|(_, tuple)| tuple[0].is_address_part());
        let later = later.map(|(index, tuple)| self.resolve_tuple(tuple, bases[index], None).ok()?.reg());
        let parts: Option<SmallVec<[Reg; 16]>> = std::iter::once(resolved.operands[1].reg()).chain(later).collect();
        resolved.set_address(&parts.ok_or(Invariant::MalformedInst)?);
        Ok(())
    }

    /// A real instruction on its registers.
    fn resolve(&self, inst: &MachineInst, opcode: Opcode, bases: &[Option<u8>]) -> Result<Inst, Invariant> {
        let mut resolved = Inst::new(opcode, &[], &[]).with(inst.modifiers);
        let (results, operands) = (self.function.results(inst), self.function.operands(inst));
        // The mask of live lanes and a hidden VCC come last, and are not encoded.
        let hidden = usize::from(inst.has(InstFlags::EXACT)) + usize::from(opcode.has(Traits::READS_VCC));
        let encoded = operands.len().checked_sub(hidden).ok_or(Invariant::MalformedInst)?;
        let (result_bases, operand_bases) = bases.split_at(results.len());
        self.resolve_tuples(&mut resolved.results, results, result_bases, &[])?;
        self.resolve_tuples(&mut resolved.operands, &operands[..encoded], operand_bases, opcode.operands())?;
        if inst.has(InstFlags::SCATTERED) {
            self.resolve_address(&mut resolved, operands, operand_bases)?;
        }
        Ok(resolved)
    }

    /// Emits any instruction but a lane exit, with its tuples at `bases`.
    pub(super) fn emit_inst(&mut self, id: InstId, inst: &MachineInst, bases: &[Option<u8>]) -> Result<(), Invariant> {
        match inst.op {
            Op::Machine(opcode) => {
                let resolved = self.resolve(inst, opcode, bases)?;
                if inst.has(InstFlags::EXACT) {
                    self.cover_by_exact_region(inst, &resolved)?;
                }
                self.emit_real(id, resolved);
                if inst.has(InstFlags::SIDE_EFFECTS) {
                    self.note_side_effects(inst, &resolved);
                }
            }
            Op::Copy => self.emit_copy(id, inst, bases)?,
            Op::Spill(slot) => self.emit_pseudo(PseudoOp::Spill(self.spill_access(inst, slot, bases)?)),
            Op::Reload(slot) => self.emit_pseudo(PseudoOp::Reload(self.spill_access(inst, slot, bases)?)),
            // Its constraint has put the mask in VCC, and that is all.
            Op::TestMask => self.trace_since(id, self.out.next_index()),
            Op::LaneExit(..) => return Err(Invariant::MalformedInst),
        }
        Ok(())
    }

    /// Emits what the real instruction `id` has become.
    #[inline]
    pub(super) fn emit_real(&mut self, id: InstId, resolved: Inst) {
        if let Some(trace) = &mut self.trace {
            trace.note(id, self.out.next_index(), resolved);
        }
        self.out.push(resolved, self.location, self.target);
    }

    fn emit_pseudo(&mut self, op: PseudoOp) {
        self.out.push_pseudo(op, self.location);
    }

    /// Tells the checker that the instruction `id` became all that was emitted from `start` on.
    #[inline]
    pub(super) fn trace_since(&mut self, id: InstId, start: usize) {
        if let Some(trace) = &mut self.trace {
            trace.note_range(id, start..self.out.next_index());
        }
    }

    fn note_side_effects(&mut self, inst: &MachineInst, resolved: &Inst) {
        let file = &mut self.files[Bank::Vgpr];
        if inst.has(InstFlags::WRITES_EXEC) {
            // Lanes that come on now do not have the copies that were made for the others.
            file.intact = RegSet::EMPTY;
        } else if resolved.opcode.unit() == Unit::Export {
            // An export reads its registers late, so overwriting one takes a wait.
            resolved.read().for_each(|reg| file.busy.insert(reg.number(), 1));
        } else if resolved.opcode.unit() == Unit::Vmem && self.target.has(Capabilities::STORES_USE_EXPCNT) {
            resolved.stored_data().into_iter().for_each(|reg| file.busy.insert(reg.number(), reg.dwords()));
        }
    }

    /// `dwords` SGPRs that hold nothing and are not `taken`. The hard limit leaves room for a lane mask and one more.
    fn temporary(&self, dwords: u8, taken: Option<Reg>) -> Result<Reg, Invariant> {
        let taken = taken.map_or(RegSet::EMPTY, |reg| RegSet::run(reg.number(), reg.dwords()));
        self.file(Bank::Sgpr).temporary(dwords, taken).ok_or(Invariant::NoTemporary)
    }

    fn temporary_mask(&self) -> Result<Reg, Invariant> {
        self.temporary(self.target.wave().mask_dwords(), None)
    }

    /// Puts the next real instruction in an exact region: in the one that ends here if it can, to save two changes of
    /// EXEC.
    fn cover_by_exact_region(&mut self, inst: &MachineInst, resolved: &Inst) -> Result<(), Invariant> {
        let mask = self.mask_operand(self.function.operands(inst).last().ok_or(Invariant::MalformedInst)?)?;
        let overwrites = |reg: Reg| resolved.written().any(|written| written.overlaps(reg));
        let is_adjacent = self.exact_region_end == Some(self.out.next_index());
        match self.out.pseudos.last_mut().map(|pseudo| &mut pseudo.op) {
            Some(PseudoOp::ExactRegion { live, saved_exec, insts })
                if is_adjacent && *live == mask && !overwrites(*saved_exec) =>
            {
                *insts += 1
            }
            _ => self.emit_pseudo(PseudoOp::ExactRegion { live: mask, saved_exec: self.temporary_mask()?, insts: 1 }),
        }
        self.exact_region_end = (!mask.reg().is_some_and(overwrites)).then_some(self.out.next_index() + 1);
        Ok(())
    }

    /// The operands of a spill or a reload, whose two slots are the value and the scratch descriptor.
    fn spill_access(&self, inst: &MachineInst, slot: u32, bases: &[Option<u8>]) -> Result<SpillAccess, Invariant> {
        let mut operands = [Operand::Off; 2];
        self.resolve_tuples(
            &mut operands,
            &self.function.slots[inst.results().start..inst.operands().end],
            bases,
            &[],
        )?;
        let value = operands[0].reg().ok_or(Invariant::MalformedInst)?;
        let (descriptor, bank) = (operands[1].reg(), if value.is_vector() { Bank::Vgpr } else { Bank::Sgpr });
        if !self.spill_area.reaches_scratch(bank, slot, value.dwords()) {
            return Ok(SpillAccess { value, slot, scratch: None });
        }
        let saved_exec = if value.is_vector() { None } else { Some(self.temporary_mask()?) };
        let scratch = ScratchAccess { descriptor, offset: self.temporary(1, saved_exec)?, saved_exec };
        Ok(SpillAccess { value, slot, scratch: Some(scratch) })
    }

    fn emit_copy(&mut self, id: InstId, inst: &MachineInst, bases: &[Option<u8>]) -> Result<(), Invariant> {
        let sources = self.function.operands(inst);
        for (result, &base) in self.function.results(inst).iter().zip(bases) {
            let to = match (result.element, base) {
                (_, Some(base)) => physical(result.bank(), base, result.dwords),
                (Element::Fixed(Operand::Reg(reg)), _) => reg,
                (Element::Linear(number), _) => self.spill_area.linear_vgpr(number.into(), 1),
                _ if result.dies() => continue,
                _ => return Err(Invariant::MalformedInst),
            };
            for dword in result.offset..result.end() {
                let source = sources.iter().find(|source| dword < source.end()).ok_or(Invariant::MalformedInst)?;
                if let Some(from) = self.source(source.element, dword - source.offset) {
                    self.copy.push(to.index() + u16::from(dword - result.offset), from);
                }
            }
        }
        let start = self.out.next_index();
        self.flush_copy(RegSet::EMPTY);
        self.trace_since(id, start);
        if inst.has(InstFlags::WRITES_EXEC) {
            self.file_mut(Bank::Vgpr).intact = RegSet::EMPTY;
        }
        Ok(())
    }

    /// Emits the pending parallel copy. Its temporary is none of the SGPRs in `kept`, nor one that holds something.
    pub(super) fn flush_copy(&mut self, kept: RegSet) {
        if self.copy.is_empty() {
            return;
        }
        // Only a cycle needs it, so it is lowering that reports a missing one.
        let written = self.copy.written(Bank::Sgpr);
        let temporary = if written.is_empty() { None } else { self.file(Bank::Sgpr).temporary(1, kept | written) };
        let moves = self.out.take_moves(self.copy);
        self.emit_pseudo(PseudoOp::ParallelCopy { moves, temporary });
    }

    /// Emits the pending copy, which writes VGPRs, for only the `lanes` of `mask`.
    pub(super) fn flush_masked_copy(&mut self, mask: Operand, lanes: Lanes, keeps_scc: bool) -> Result<(), Invariant> {
        debug_assert!(self.copy.written(Bank::Sgpr).is_empty());
        let saved_exec = self.temporary_mask()?;
        let saved_scc = if keeps_scc { Some(self.temporary(1, Some(saved_exec))?) } else { None };
        let moves = self.out.take_moves(self.copy);
        self.emit_pseudo(PseudoOp::MaskedCopy { moves, mask, lanes, saved_exec, saved_scc });
        Ok(())
    }
}
