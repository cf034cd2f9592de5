//! The addresses of LDS, flat, global and scratch instructions.

use super::Execution;
use super::access::{Access, Addresses, Kind, Space, word_of};
use crate::fault::{Cause, Flow};
use crate::memory::{ADDRESS_MASK, PRIVATE_BASE, SHARED_BASE, address_in};
use crate::wave::{LANES, Queue, lanes};
use gcnc_machine::isa::{Class, Detail, Format, Inst, Opcode, Operand, Reg};
use gcnc_machine::target::{Capabilities, Errata};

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
        let (base, result) = (self.vector_address(inst.operands[0])?, inst.results[0].reg());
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

    pub(super) fn flat(&mut self, inst: &Inst, access: Access) -> Flow {
        let (format, exec) = (inst.opcode.format(self.target()), self.wave.registers.exec());
        let mut addresses = self.vector_address(inst.operands[0])?;
        let base = self.defined_operand(inst.operands[1], Class::B64, "an address")?;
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
        if in_scratch.is_some() {
            self.check_flat_scratch()?;
        }
        self.transfer(inst, access, &addresses, inst.results[0].reg(), Self::split_data(inst, access))?;
        self.issue(inst, if in_lds.is_some() { Queue::FlatLds } else { Queue::Memory });
        Ok(())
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
