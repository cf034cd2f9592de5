//! Makes physical instructions of those whose registers are chosen.

use super::{Assigner, lists::indexed_lists};
use crate::{
    registers::{RegSet, physical},
    spill::LANES,
};
use gcnc_machine::{
    function::{Bank, Element, InstFlags, InstId, MachineInst, Op, Slot},
    isa::{Class, Inst, Modifiers, Opcode, Operand, Reg, Traits, Unit},
    target::Capabilities,
};

/// The largest offset within a buffer instruction.
const MAX_BUFFER_OFFSET: u32 = 4095;

/// Exact instructions in a row, which share one change of EXEC.
#[derive(Clone, Copy)]
pub(super) struct ExactRun {
    /// The length of the code after the instruction that restores EXEC.
    end: usize,
    live: Operand,
    saved: Reg,
}

impl Assigner<'_> {
    fn linear_vgpr_count(&self) -> u32 {
        u32::from(self.function.linear_vgprs) + self.spill_area.linear_vgprs()
    }

    /// Whole-wave VGPRs are the highest of all until the ordinary ones have been counted.
    pub(super) fn linear_vgprs(&self, number: u8, dwords: u8) -> Reg {
        Reg::vgprs((256 - self.linear_vgpr_count() + u32::from(number)) as u8, dwords)
    }

    /// Moves the whole-wave VGPRs down to just above the others.
    pub(super) fn number_linear_vgprs(&mut self) {
        if self.linear_vgpr_count() == 0 {
            return;
        }
        let first = self.linear_vgprs(0, 1).index();
        let named = self.code.insts.iter().flat_map(|inst| inst.written().chain(inst.read()));
        let arguments = self.function.arguments.iter().map(|argument| argument.reg);
        let ends = named.chain(arguments).filter(|reg| reg.index() < first).map(|reg| reg.indices().end as u16);
        let drop = first - ends.fold(Reg::FIRST_VGPR, u16::max);
        let mut long_forms = None;
        if let Some(trace) = &mut self.trace {
            trace.first_linear_vgpr = Some(first - drop);
            long_forms = Some(trace.insts.iter_mut().filter_map(|traced| traced.long_form.as_mut()));
        }
        let insts = self.code.insts.iter_mut().chain(long_forms.into_iter().flatten());
        for operand in insts.flat_map(|inst| inst.results.iter_mut().chain(&mut inst.operands)) {
            if let Some(reg) = operand.reg().filter(|reg| reg.index() >= first) {
                *operand = Reg::new(reg.index() - drop, reg.dwords()).into();
            }
        }
    }

    /// The operand for a list that is not placed, which starts with `slot` and has `dwords`.
    #[inline]
    pub(super) fn operand(&self, slot: &Slot, dwords: u8, class: impl FnOnce() -> Class) -> Operand {
        match slot.part {
            Element::Value(value) => physical(slot.bank(), self.homes[value.index()].reg, dwords).into(),
            Element::Const(bits) => {
                Operand::constant(bits.into(), class(), self.target).unwrap_or(Operand::literal(bits))
            }
            Element::Const64(inline) => Operand::Inline(inline),
            Element::Hole(_) => Operand::ZERO,
            Element::Fixed(operand) => operand,
            Element::Linear(number) => self.linear_vgprs(number, dwords).into(),
        }
    }

    #[inline]
    fn lower_lists(&self, lowered: &mut [Operand], slots: &[Slot], bases: &[Option<u8>], classes: &[Class]) {
        for (place, (operand, (index, list))) in lowered.iter_mut().zip(indexed_lists(slots)).enumerate() {
            let dwords = list[list.len() - 1].end();
            *operand = match bases[index] {
                Some(base) => physical(list[0].list_bank(), base, dwords).into(),
                None => self.operand(&list[0], dwords, || classes.get(place).copied().unwrap_or(Class::B32)),
            };
        }
    }

    /// Makes a real instruction physical. `bases` has the places of its lists.
    fn lower(&self, inst: &MachineInst, bases: &[Option<u8>]) -> Inst {
        let opcode = inst.opcode().unwrap_or(Opcode::s_nop);
        let mut lowered = Inst::new(opcode, &[], &[]).with(inst.modifiers);
        let (results, mut operands) = (self.function.results(inst), self.function.operands(inst));
        if inst.has(InstFlags::EXACT) {
            operands = &operands[..operands.len() - 1];
        }
        if opcode.has(Traits::READS_VCC) {
            operands = &operands[..operands.len() - 1];
        }
        let (result_bases, operand_bases) = bases.split_at(results.len());
        self.lower_lists(&mut lowered.results, results, result_bases, &[]);
        self.lower_lists(&mut lowered.operands, operands, operand_bases, opcode.operands());
        lowered
    }

    /// Emits what the real instruction `inst` has become.
    fn emit_lowered(&mut self, id: InstId, inst: &MachineInst, lowered: Inst) {
        if let Some(trace) = &mut self.trace {
            trace.note(id, self.code.insts.len(), lowered);
        }
        self.emit(lowered);
        if !inst.has(InstFlags::SIDE_EFFECTS) {
            return;
        }
        let file = &mut self.files[Bank::Vgpr as usize];
        if inst.has(InstFlags::WRITES_EXEC) {
            file.intact = RegSet::EMPTY;
        } else if lowered.opcode.unit() == Unit::Export {
            lowered.read().for_each(|reg| file.busy.insert(reg.number(), 1));
        } else if lowered.opcode.unit() == Unit::Vmem && self.target.has(Capabilities::STORES_USE_EXPCNT) {
            lowered.stored_data().into_iter().for_each(|reg| file.busy.insert(reg.number(), reg.dwords()));
        }
    }

    /// Emits any instruction but a lane exit, with its lists at `bases`.
    pub(super) fn emit_placed(&mut self, id: InstId, inst: &MachineInst, bases: &[Option<u8>]) {
        match inst.op {
            Op::Machine(_) if inst.has(InstFlags::EXACT) => self.emit_exact(id, inst, self.lower(inst, bases)),
            Op::Machine(_) => self.emit_lowered(id, inst, self.lower(inst, bases)),
            Op::Copy => self.emit_copy(id, inst, bases),
            Op::Spill(slot) => {
                let [value, scratch, ..] = self.lower(inst, bases).operands;
                self.emit_spill(slot, value, scratch, true);
            }
            Op::Reload(slot) => {
                let lowered = self.lower(inst, bases);
                self.emit_spill(slot, lowered.results[0], lowered.operands[0], false);
            }
            Op::TestMask | Op::LaneExit(..) => {
                if let Some(trace) = &mut self.trace {
                    trace.note_range(id, self.code.insts.len()..self.code.insts.len());
                }
            }
        }
    }

    fn emit_exact(&mut self, id: InstId, inst: &MachineInst, lowered: Inst) {
        let mask = &self.function.slots[inst.operands().end - 1];
        let live = self.operand(mask, 2, || Class::Mask);
        let continues = |run: &ExactRun| {
            run.end == self.code.insts.len()
                && run.live == live
                && !lowered.written().any(|reg| reg.overlaps(run.saved))
        };
        let saved = if let Some(run) = self.exact_run.filter(continues) {
            self.code.insts.pop();
            self.code.locations.pop();
            if let Some(trace) = &mut self.trace {
                trace.retract(self.code.insts.len());
            }
            run.saved
        } else {
            let saved = Reg::sgprs(self.spare_sgprs(2, RegSet::EMPTY), 2);
            self.emit(Inst::new(Opcode::s_and_saveexec_b64, &[saved.into()], &[live]));
            saved
        };
        self.emit_lowered(id, inst, lowered);
        self.emit(Inst::new(Opcode::s_mov_b64, &[Operand::EXEC], &[saved.into()]));
        let is_mask_intact = !lowered.written().any(|reg| live.reg().is_some_and(|live| reg.overlaps(live)));
        self.exact_run = is_mask_intact.then_some(ExactRun { end: self.code.insts.len(), live, saved });
    }

    fn emit_copy(&mut self, id: InstId, inst: &MachineInst, bases: &[Option<u8>]) {
        let sources = self.function.operands(inst);
        for (result, &base) in self.function.results(inst).iter().zip(bases) {
            let to = match (result.part, base) {
                (_, Some(base)) => physical(result.bank(), base, result.dwords),
                (Element::Fixed(Operand::Reg(reg)), _) => reg,
                (Element::Linear(number), _) => self.linear_vgprs(number, 1),
                _ => continue,
            };
            for dword in result.offset..result.end() {
                let source = sources.iter().find(|source| dword < source.end());
                if let Some(from) = source.and_then(|source| self.source(source.part, dword - source.offset)) {
                    self.copy.push(to.index() + u16::from(dword - result.offset), from);
                }
            }
        }
        let start = self.code.insts.len();
        self.flush_copy(RegSet::EMPTY);
        if let Some(trace) = &mut self.trace {
            trace.note_range(id, start..self.code.insts.len());
        }
        if inst.has(InstFlags::WRITES_EXEC) {
            self.file_mut(Bank::Vgpr).intact = RegSet::EMPTY;
        }
    }

    /// Stores or loads `value`, at `slot` of its bank's spill area.
    fn emit_spill(&mut self, slot: u32, value: Operand, scratch: Operand, is_store: bool) {
        let Some(value) = value.reg() else { return };
        if value.is_vector() {
            return self.access_scratch(self.spill_area.vgpr_offset(slot), value, scratch, is_store, RegSet::EMPTY);
        }
        for (slot, sgpr) in (slot..).zip((0..value.dwords()).map(|offset| Operand::from(value.part(offset, 1)))) {
            let first = u32::from(self.function.linear_vgprs);
            let overflow = self.spill_area.sgpr_offset(slot);
            let (number, lane) = if overflow.is_some() {
                (self.linear_vgpr_count() - 1, 0)
            } else {
                (first + slot / LANES, slot % LANES)
            };
            let (vgpr, lane) = (self.linear_vgprs(number as u8, 1), Operand::int(lane as i32));
            if is_store {
                self.emit(Inst::new(Opcode::v_writelane_b32, &[vgpr.into()], &[sgpr, lane, vgpr.into()]));
            }
            if let Some(offset) = overflow {
                // The lanes are full, so it goes on through lane 0 to scratch.
                let saved = Reg::sgprs(self.spare_sgprs(2, RegSet::EMPTY), 2);
                self.emit(Inst::new(Opcode::s_mov_b64, &[saved.into()], &[Operand::EXEC]));
                self.emit(Inst::new(Opcode::s_mov_b64, &[Operand::EXEC], &[Operand::int(1)]));
                self.access_scratch(offset, vgpr, scratch, is_store, RegSet::run(saved.number(), 2));
                self.emit(Inst::new(Opcode::s_mov_b64, &[Operand::EXEC], &[saved.into()]));
            }
            if !is_store {
                self.emit(Inst::new(Opcode::v_readlane_b32, &[sgpr], &[vgpr.into(), lane]));
            }
        }
    }

    fn access_scratch(&mut self, offset: u32, vgpr: Reg, scratch: Operand, is_store: bool, taken: RegSet) {
        let mut soffset = Operand::ZERO;
        if offset > MAX_BUFFER_OFFSET {
            // soffset is not swizzled, so it counts the bytes of all lanes.
            soffset = Operand::sgpr(self.spare_sgprs(1, taken));
            let bytes = (offset & !MAX_BUFFER_OFFSET) * self.target.wave().lanes();
            self.emit(Inst::new(Opcode::s_mov_b32, &[soffset], &[Operand::constant32(bytes, self.target)]));
        }
        let access = if is_store {
            Inst::new(Opcode::buffer_store_dword, &[], &[scratch, Operand::Off, soffset, vgpr.into()])
        } else {
            Inst::new(Opcode::buffer_load_dword, &[vgpr.into()], &[scratch, Operand::Off, soffset])
        };
        self.emit(access.with(Modifiers::immediate((offset & MAX_BUFFER_OFFSET) as i32)));
    }
}
