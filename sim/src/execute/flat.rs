//! The addresses of LDS, flat, global and scratch instructions.

use super::Execution;
use super::access::{Access, Addresses, Kind, Space, word_of};
use crate::fault::{Cause, Flow};
use crate::memory::{ADDRESS_MASK, PRIVATE_BASE, SHARED_BASE, address_in};
use crate::wave::{LANES, Queue, lanes};
use gcnc_machine::isa::{Class, Detail, Format, Inst, Opcode, Operand, Reg, Traits};
use gcnc_machine::target::{Capabilities, Errata, Generation};

impl Execution<'_, '_> {
    /// Each lane's value of an address of up to two VGPRs, or zeros.
    pub(super) fn vector_address(&self, operand: Operand) -> Flow<Addresses> {
        let (registers, mut addresses) = (&self.wave.registers, Addresses::new());
        if let Some(reg) = operand.reg() {
            registers.require_defined(reg, registers.exec(), u32::MAX, "an address")?;
            for half in 0..usize::from(reg.dwords()) {
                let words = &registers.vgpr(reg, half).bits.0;
                addresses
                    .at
                    .iter_mut()
                    .zip(words)
                    .for_each(|(address, &word)| *address |= u64::from(word) << (32 * half));
            }
        }
        Ok(addresses)
    }

    pub(super) fn lds(&mut self, inst: &Inst, access: Access) -> Flow {
        let (mut base, result) = (self.vector_address(inst.operands[0])?, inst.results[0].reg());
        if matches!(inst.opcode, Opcode::ds_read_addtid_b32 | Opcode::ds_write_addtid_b32) {
            base = Addresses::of_lanes(self.defined_operand(Operand::M0, Class::B32, "an address")? & 0xFFFF);
        }
        let [first, second] = [1, 2].map(|index| inst.operands[index].reg());
        if let Detail::OffsetPair(low, high) = inst.modifiers.detail {
            let (dwords, stride) = (access.bytes as u8 / 4, if inst.opcode.name().contains("st64") { 64 } else { 1 });
            for (index, offset, data) in [(0, low, first), (1, high, second)] {
                let addresses = self.lds_addresses(&base, u32::from(offset) * stride * access.bytes as u32, access)?;
                self.transfer(
                    inst,
                    access,
                    &addresses,
                    result.map(|reg| reg.part(index * dwords, dwords)),
                    [data, None],
                )?;
            }
        } else {
            let addresses = self.lds_addresses(&base, inst.modifiers.immediate as u32, access)?;
            // Unlike other memory, LDS takes the value to compare with first.
            let compares = matches!(access.kind, Kind::Atomic(atomic) if atomic.compares());
            self.transfer(inst, access, &addresses, result, if compares { [second, first] } else { [first, second] })?;
        }
        self.issue(inst, Queue::Lds);
        Ok(())
    }

    /// Moves the counter at the instruction's offset by the number of active lanes, and gives them all its old value.
    pub(super) fn lds_counter(&mut self, inst: &Inst) -> Flow {
        let (exec, access) = (self.wave.registers.exec(), Access { kind: Kind::Store, bytes: 4, half: None });
        if let Some((lane, result)) = lanes(exec).next().zip(inst.results[0].reg()) {
            let addresses = self.lds_addresses(&Addresses::new(), inst.modifiers.immediate as u32, access)?;
            self.check_alignment(inst, access, &addresses)?;
            let old = word_of(self.read(lane, addresses.at[lane], access.bytes)?.bytes);
            let step =
                if inst.opcode == Opcode::ds_append { exec.count_ones() } else { exec.count_ones().wrapping_neg() };
            self.write(lane, addresses.at[lane], &old.wrapping_add(step).to_le_bytes(), 0)?;
            self.wave.registers.vgpr_mut(result, 0).write(exec, &[old; LANES], None);
        }
        self.issue(inst, Queue::Lds);
        Ok(())
    }

    fn lds_addresses(&self, base: &Addresses, offset: u32, access: Access) -> Flow<Addresses> {
        let (target, exec) = (self.target(), self.wave.registers.exec());
        let at = base.at.map(|base| SHARED_BASE | u64::from((base as u32).wrapping_add(offset)));
        if target.has(Errata::DS_NEGATIVE_BASE)
            && let Some(lane) = lanes(exec).find(|&lane| offset != 0 && (base.at[lane] as i32) < 0)
        {
            return Err(Cause::HardwareBug("a DS offset on a negative base goes wrong").in_lane(lane));
        }
        if target.has(Capabilities::LDS_NEEDS_M0) && exec != 0 {
            let limit = self.defined_operand(Operand::M0, Class::B32, "the limit of LDS addresses")? as u32;
            let is_beyond = |&lane: &usize| (at[lane] as u32).saturating_add(access.bytes as u32) > limit;
            if let Some(lane) = lanes(if limit == u32::MAX { 0 } else { exec }).find(is_beyond) {
                return Err(Cause::BeyondM0 { address: at[lane] as u32, limit }.in_lane(lane));
            }
        }
        Ok(Addresses { at, room: base.room })
    }

    /// Tells whether any lane has reached LDS.
    pub(super) fn flat(&mut self, inst: &Inst, access: Access) -> Flow<bool> {
        let (format, exec) = (inst.opcode.format(self.target()), self.wave.registers.exec());
        let mut addresses = self.vector_address(inst.operands[0])?;
        let base = self.defined_operand(inst.operands[1], Class::B64, "an address")?;
        if matches!(inst.opcode, Opcode::global_load_dword_addtid | Opcode::global_store_dword_addtid) {
            addresses = Addresses::of_lanes(0);
        } else if format == Format::Scratch && self.shader.is_rdna() {
            self.check_scratch_parts(inst, &addresses, base as u32)?;
        }
        let base = base.wrapping_add_signed(inst.modifiers.immediate.into());
        for address in &mut addresses.at {
            *address = address_in(address.wrapping_add(base));
            if format == Format::Scratch {
                *address = PRIVATE_BASE | u64::from(*address as u32);
            }
        }
        let reaching = |space| lanes(exec).find(|&lane| Space::of(addresses.at[lane]) == space);
        let (in_lds, in_scratch) = (reaching(Space::Lds), reaching(Space::Scratch));
        if let (Format::Global, Some(lane)) = (format, in_lds.or(in_scratch)) {
            return Err(Cause::Unmapped { address: addresses.at[lane] }.in_lane(lane));
        }
        if in_scratch.is_some() && !self.target().has(Capabilities::ARCHITECTED_SCRATCH) {
            self.check_flat_scratch()?;
        }
        if in_scratch.is_some() && inst.opcode.has(Traits::STORE) {
            self.wave.waits.note_scratch_store();
        }
        self.transfer(inst, access, &addresses, inst.results[0].reg(), Self::split_data(inst, access))?;
        Ok(in_lds.is_some())
    }

    /// Checks the VGPR, the SGPR and the immediate that a `scratch_` instruction adds up.
    fn check_scratch_parts(&mut self, inst: &Inst, vector: &Addresses, scalar: u32) -> Flow {
        let (target, immediate) = (self.target(), inst.modifiers.immediate);
        let find =
            |test: &dyn Fn(u32) -> bool| lanes(self.wave.registers.exec()).find(|&lane| test(vector.at[lane] as u32));
        let (has_vgpr, has_sgpr) = (inst.operands[0].reg().is_some(), inst.operands[1].reg().is_some());
        if target.has(Errata::SCRATCH_UNALIGNED_NEGATIVE_OFFSET) && has_vgpr && immediate < 0 && immediate % 4 != 0 {
            return Err(Cause::HardwareBug("a negative scratch offset must be a multiple of 4").into());
        } else if target.has(Errata::SCRATCH_SWIZZLE_CARRY)
            && has_sgpr
            && let Some(lane) = find(&|vector| vector % 4 + scalar.wrapping_add_signed(immediate) % 4 >= 4)
        {
            return Err(Cause::HardwareBug("adding the two addresses of scratch carries out of bit 1").in_lane(lane));
        }
        match find(&|vector| ((vector | scalar) as i32) < 0).filter(|_| target.generation < Generation::Gfx12) {
            Some(lane) => {
                self.fault_or_warn(Cause::HardwareBug("a scratch address in a register has no sign").in_lane(lane))
            }
            None => Ok(()),
        }
    }

    fn check_flat_scratch(&self) -> Flow {
        let value = self.defined_operand(Reg::FLAT_SCRATCH.into(), Class::B64, "an address")?;
        // Before gfx9 it holds an offset within the ring, in units of 256 bytes.
        let (address, ring) = match self.target().has(Capabilities::GLOBAL) {
            true => (value & ADDRESS_MASK, self.device.memory.scratch_ring_at(value & ADDRESS_MASK)),
            false => (value >> 32 << 8, Some(0)),
        };
        let own = ring.map(|ring| ring + u64::from(self.wave.scratch.wave_offset));
        if own == Some(address) { Ok(()) } else { Err(Cause::ForeignScratch { address }.into()) }
    }
}
