//! Decodes the instructions that lowering made: moves, swaps, spills, and the saving of EXEC and SCC.

use super::{
    fault::{Fault, require},
    model::{Step, Storage, Symbol},
    reader::{Exec, Reader, Within},
    symbols::constant_dword,
};
use crate::registers::MOVE_SGPR_PAIR;
use gcnc_machine::{
    function::{Element, Lanes},
    isa::{Class, Flags, Inst, Modifiers, Opcode, Operand, Reg},
    target::{Capabilities, MaskOp},
};

const ONE: Operand = Operand::int(1);

fn register(operand: Operand) -> Result<Reg, Fault> {
    operand.reg().ok_or(Fault::Foreign)
}

/// The constant that `inst` puts in one register, if that is all that it does.
fn constant_moved(inst: &Inst) -> Option<u32> {
    let bits = || inst.operands[0].constant_bits(Class::B32).map(|bits| bits as u32);
    match inst.opcode {
        Opcode::s_movk_i32 => Some(inst.modifiers.immediate as i16 as u32),
        Opcode::s_brev_b32 | Opcode::v_bfrev_b32 => bits().map(u32::reverse_bits),
        Opcode::s_mov_b32 | Opcode::v_mov_b32 => bits(),
        _ => None,
    }
}

/// The two VGPRs that the first three of `insts` exchange by exclusive or, if they do.
fn swapped_by_xor(insts: &[Inst]) -> Option<(Operand, Operand)> {
    let [a, b, ..] = insts.first()?.operands;
    let expected = [a, b, a].map(|result| Inst::new(Opcode::v_xor_b32, &[result], &[a, b]));
    (a != b && insts.starts_with(&expected)).then_some((a, b))
}

impl Reader<'_> {
    /// Reads the first of `insts`, or the first few if they belong together, and returns how many.
    pub(super) fn added(&mut self, insts: &[Inst]) -> Result<usize, Fault> {
        if let Some((a, b)) = swapped_by_xor(insts) {
            return self.swap(a, b).map(|()| 3);
        }
        let inst = &insts[0];
        let plain = Modifiers::immediate(inst.modifiers.immediate);
        require(inst.modifiers == plain || inst.modifiers == plain.with(Flags::VOP3), Fault::Foreign)?;
        let is_in_copy = matches!(self.within, Within::Copy(_));
        let ([result, second_result], [a, b, c, d]) = (inst.results, inst.operands);
        let (wave, exec) = (self.wave(), Operand::from(self.wave().exec()));
        if let Some(bits) = constant_moved(inst).filter(|_| is_in_copy || result != exec) {
            let to = self.written(register(result)?)?;
            self.push(Step::Set(to, Some(Symbol::Const(bits))));
            return Ok(1);
        }
        let is = |op: MaskOp| inst.opcode == wave.opcode(op);
        // In a copy of the function, a move to or from EXEC is a move like any other.
        let is_own_mask_move = is(MaskOp::Move) && !is_in_copy;
        match (inst.opcode, result, a, b) {
            (_, saved, mask, _) if is(MaskOp::AndSaveExec) => {
                self.narrow(mask, Lanes::Set)?;
                self.save_exec(saved)?;
            }
            (.., mask) if is(MaskOp::AndNot) && result == exec && a == exec => self.narrow(mask, Lanes::Clear)?,
            (_, saved, ..) if is_own_mask_move && a == exec => {
                require(self.exec == Exec::Untouched, Fault::Exec)?;
                self.save_exec(saved)?;
            }
            (_, _, ONE, _) if is_own_mask_move && result == exec => self.exec = Exec::LaneZero,
            (_, _, Operand::Reg(saved), _) if is_own_mask_move && result == exec => {
                require(std::mem::replace(&mut self.exec, Exec::Untouched) != Exec::Untouched, Fault::Exec)?;
                (0..wave.mask_dwords()).for_each(|dword| {
                    self.push(Step::Need(Storage::of(saved, dword), Symbol::Exec(self.saved_exec, dword)))
                });
            }
            (Opcode::s_mov_b32 | MOVE_SGPR_PAIR | Opcode::v_mov_b32, Operand::Reg(to), from, _) => {
                for dword in 0..to.dwords() {
                    let storage = self.written(to.part(dword, 1))?;
                    self.push_move(storage, from, to.dwords(), dword);
                }
            }
            (Opcode::v_swap_b32, ..) if (result, second_result) == (b, a) => self.swap(a, b)?,
            (Opcode::s_cselect_b32, Operand::Reg(to), ONE, Operand::ZERO) => {
                let to = self.written(to)?;
                self.push(Step::Move { to, from: Storage::Scc });
            }
            (Opcode::s_cmp_lg_u32, _, from, Operand::ZERO) => self.push_move(Storage::Scc, from, 1, 0),
            (Opcode::v_writelane_b32, vgpr, from, lane) => self.push_move(self.lane(vgpr, lane)?, from, 1, 0),
            (Opcode::v_readlane_b32, Operand::Reg(to), vgpr, lane) => {
                let (to, from) = (self.written(to)?, self.lane(vgpr, lane)?);
                self.push(Step::Move { to, from });
            }
            (Opcode::buffer_store_dword, _, _, Operand::Off) => {
                let (to, from) = (self.scratch_storage(inst, Some(a), c)?, self.spilled_vgpr(d)?);
                self.push(Step::Move { to, from });
            }
            (Opcode::buffer_load_dword, _, _, Operand::Off) => {
                let (from, to) = (self.scratch_storage(inst, Some(a), c)?, self.spilled_vgpr(result)?);
                self.push(Step::Move { to, from });
            }
            (Opcode::scratch_store_dword, _, Operand::Off, _) => {
                let (to, from) = (self.scratch_storage(inst, None, b)?, self.spilled_vgpr(c)?);
                self.push(Step::Move { to, from });
            }
            (Opcode::scratch_load_dword, _, Operand::Off, _) => {
                let (from, to) = (self.scratch_storage(inst, None, b)?, self.spilled_vgpr(result)?);
                self.push(Step::Move { to, from });
            }
            _ => return Err(Fault::Foreign),
        }
        Ok(1)
    }

    fn push_move(&mut self, to: Storage, from: Operand, dwords: u8, dword: u8) {
        self.push(match from {
            Operand::Reg(reg) => Step::Move { to, from: Storage::of(reg, dword) },
            _ => Step::Set(to, constant_dword(from, dwords, dword)),
        });
    }

    /// Checks that one register may be written here, and returns its storage.
    fn written(&mut self, reg: Reg) -> Result<Storage, Fault> {
        let (storage, function) = (Storage::of(reg, 0), self.subject.function);
        if let Within::Copy(id) = self.within
            && !self.is_ordinary(reg)
        {
            let mut named =
                function.results(&function.insts[id]).iter().filter_map(|slot| self.named_by(slot.element, 1));
            require(self.exec == Exec::Untouched, Fault::Exec)?;
            return require(named.any(|named| named.overlaps(reg)), Fault::Constraint).map(|()| storage);
        }
        require(self.is_ordinary(reg), Fault::Constraint)?;
        if reg.is_vector() {
            match (self.within, self.exec) {
                (Within::LaneExit(Some(earlier)), Exec::Untouched) => self.push(Step::Disturb(storage, earlier)),
                (Within::LaneExit(_), Exec::Narrowed(_)) => {}
                (_, exec) => require(exec == Exec::Untouched && self.has_lanes, Fault::Exec)?,
            }
        }
        Ok(storage)
    }

    fn swap(&mut self, a: Operand, b: Operand) -> Result<(), Fault> {
        let swap = Step::Swap(self.written(register(a)?)?, self.written(register(b)?)?);
        self.push(swap);
        Ok(())
    }

    fn save_exec(&mut self, saved: Operand) -> Result<(), Fault> {
        self.saved_exec = self.now;
        for dword in 0..self.wave().mask_dwords() {
            let storage = self.written(register(saved)?.part(dword, 1))?;
            self.push(Step::Set(storage, Some(Symbol::Exec(self.now, dword))));
        }
        Ok(())
    }

    fn narrow(&mut self, mask: Operand, lanes: Lanes) -> Result<(), Fault> {
        require(std::mem::replace(&mut self.exec, Exec::Narrowed(lanes)) == Exec::Untouched, Fault::Exec)?;
        let dwords = self.wave().mask_dwords();
        (0..dwords).for_each(|dword| self.push_move(Storage::Narrowing(dword), mask, dwords, dword));
        self.push(Step::Set(Storage::Scc, None));
        Ok(())
    }

    /// A lane of one of the linear VGPRs that the function does not name itself.
    fn lane(&self, vgpr: Operand, lane: Operand) -> Result<Storage, Fault> {
        let first = self.named_by(Element::Linear(self.subject.function.linear_vgprs), 1).ok_or(Fault::Constraint)?;
        let (vgpr, lane) = (register(vgpr)?, lane.constant_bits(Class::B32).ok_or(Fault::Foreign)?);
        require(vgpr.index() >= first.index() && lane < self.subject.target.wave().lanes().into(), Fault::Constraint)?;
        Ok(Storage::Lane(vgpr.index(), lane as u8))
    }

    /// The data of a scratch access.
    fn spilled_vgpr(&mut self, vgpr: Operand) -> Result<Storage, Fault> {
        if self.exec == Exec::LaneZero { self.lane(vgpr, Operand::ZERO) } else { self.written(register(vgpr)?) }
    }

    /// What a buffer access through `descriptor`, or else a `scratch_` access, reaches with the scalar offset `far`.
    fn scratch_storage(&mut self, inst: &Inst, descriptor: Option<Operand>, far: Operand) -> Result<Storage, Fault> {
        let subject = self.subject;
        match descriptor {
            Some(descriptor) => {
                self.need(register(descriptor)?, subject.function.scratch.ok_or(Fault::Scratch)?.into())
            }
            None => require(subject.target.has(Capabilities::ARCHITECTED_SCRATCH), Fault::Scratch)?,
        }
        let mut offset = inst.modifiers.immediate as u32;
        if !matches!(far, Operand::ZERO | Operand::Off) {
            // It is set just before. A buffer's counts the bytes of all lanes.
            let lanes = descriptor.map_or(1, |_| subject.target.wave().lanes());
            let setter = self.now.checked_sub(1).map(|before| &subject.code.insts[before]);
            let bytes = setter.and_then(constant_moved).filter(|bytes| bytes.is_multiple_of(4 * lanes));
            let bytes = bytes.ok_or(Fault::Scratch)?;
            self.need(register(far)?, Element::Const(bytes));
            offset += bytes / lanes;
        }
        let storage = if self.exec == Exec::LaneZero { Storage::WaveScratch(offset) } else { Storage::Scratch(offset) };
        let is_inside = offset >= subject.function.info.shader.scratch_bytes && offset + 4 <= subject.scratch_bytes;
        let is_unshared = *self.scratch.entry(offset).or_insert(storage) == storage;
        require(is_inside && is_unshared && offset.is_multiple_of(4), Fault::Scratch).map(|()| storage)
    }
}
