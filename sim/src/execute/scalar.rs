//! The scalar ALU, and scalar loads.

use super::Execution;
use crate::alu::TaintRule;
use crate::alu::scalar::Operation;
use crate::descriptor::BufferDescriptor;
use crate::fault::{Cause, Flow};
use crate::memory::address_in;
use crate::wave::{Queue, Tracked, width_mask};
use gcnc_machine::isa::{Class, Format, Inst, Opcode, Operand, Reg, Traits};
use gcnc_machine::target::{Capabilities, Target};

impl Execution<'_, '_> {
    /// The value of any operand but a VGPR. Undefined bits are a fault because they reach `sink`.
    pub(super) fn defined_operand(&self, operand: Operand, class: Class, sink: &'static str) -> Flow<u64> {
        match self.wave.registers.operand(operand, class) {
            Tracked { bits, undefined: 0 } => Ok(bits),
            _ => Err(Cause::Undefined { register: operand.reg().unwrap_or(Reg::VCC), sink }.into()),
        }
    }

    pub(super) fn scalar_alu(&mut self, inst: &Inst, operation: Operation, taint_rule: TaintRule) {
        let (opcode, classes) = (inst.opcode, inst.opcode.operands());
        let source = |index: usize| match classes.get(index) {
            Some(&class) => self.wave.registers.operand(inst.operands[index], class),
            None if opcode.has(Traits::READS_EXEC) => self.wave.registers.scalar(Reg::EXEC),
            None if opcode.format(self.target()) != Format::Sopk => Tracked::default(),
            None if opcode.name().ends_with("u32") => Tracked::defined((inst.modifiers.immediate as u16).into()),
            None => Tracked::defined((inst.modifiers.immediate as u32).into()),
        };
        let scc = if opcode.has(Traits::READS_SCC) { self.wave.registers.scc } else { Tracked::default() };
        let sources = [source(0), source(1), scc];
        let mask = opcode.results().first().map_or(0, |&class| width_mask(class));
        let apply = |[a, b, scc]: [u64; 3]| operation.apply(a, b, scc != 0, mask);
        let (bits, flag) = apply(sources.map(|source| source.bits));
        let (mut result, mut scc) = (Tracked::defined(bits), Tracked::defined(flag.into()));

        if sources.iter().any(|source| source.undefined != 0) {
            (result.undefined, scc.undefined) = if taint_rule == TaintRule::Everywhere { (mask, 1) } else { (0, 0) };
            // Try each source with its undefined bits all set and all clear.
            for choice in 0..8 {
                let (other_bits, other_flag) = apply([0, 1, 2].map(|index| {
                    let Tracked { bits, undefined } = sources[index];
                    if choice >> index & 1 == 0 { bits & !undefined } else { bits | undefined }
                }));
                result.undefined |= taint_rule.widen(bits ^ other_bits) & mask;
                scc.undefined |= u64::from(flag != other_flag);
            }
        }

        let registers = &mut self.wave.registers;
        if let Some(reg) = inst.results[0].reg() {
            let saves_exec = opcode.has(Traits::WRITES_EXEC)
                && !matches!(opcode, Opcode::s_andn1_wrexec_b64 | Opcode::s_andn2_wrexec_b64);
            registers.set_scalar(reg, if saves_exec { sources[1] } else { result });
        }
        if opcode.has(Traits::WRITES_EXEC) {
            registers.set_scalar(Reg::EXEC, result);
        }
        if opcode.has(Traits::WRITES_SCC) {
            registers.scc = scc;
        }
    }

    pub(super) fn scalar_memory(&mut self, inst: &Inst) -> Flow {
        match (inst.results[0].reg(), inst.operands[0].reg()) {
            (Some(result), Some(base)) => self.scalar_load(inst, result, base)?,
            // The clock counts the wave's instructions.
            (Some(time), None) => self.wave.registers.set_scalar(time, Tracked::defined(self.wave.instructions)),
            _ if inst.opcode == Opcode::s_dcache_wb => {}
            _ => self.device.memory.invalidate_scalar_cache(),
        }
        self.issue(inst, Queue::Scalar);
        Ok(())
    }

    fn scalar_load(&mut self, inst: &Inst, result: Reg, base: Reg) -> Flow {
        let offset = self.defined_operand(inst.operands[1], Class::B32, "an address")?;
        // The hardware ignores the low two bits.
        let offset = offset.wrapping_add_signed(inst.modifiers.immediate.into()) & !3;
        let (start, bytes) = if base.dwords() == 2 {
            (address_in(self.defined_operand(base.into(), Class::B64, "an address")?), None)
        } else {
            let buffer = self.buffer_descriptor(base)?;
            (buffer.address(), Some(scalar_size(buffer, self.target())))
        };
        for index in 0..result.dwords() {
            let offset = offset.wrapping_add(4 * u64::from(index));
            let address = (start & !3).wrapping_add(offset);
            let word = match self.device.memory.bytes(address, 4).and_then(|bytes| bytes.first_chunk()) {
                _ if bytes.is_some_and(|bytes| offset.saturating_add(4) > bytes) => 0,
                None => return Err(Cause::Unmapped { address }.into()),
                _ if self.device.memory.is_stale_for_scalar_loads(address, 4) => {
                    return Err(Cause::StaleScalarLoad { address }.into());
                }
                Some(&word) => u32::from_le_bytes(word),
            };
            self.wave.registers.set_scalar(result.part(index, 1), Tracked::defined(word.into()));
        }
        Ok(())
    }
}

/// How many bytes of a buffer scalar loads reach.
fn scalar_size(buffer: BufferDescriptor, target: Target) -> u64 {
    let counts_bytes = target.has(Capabilities::BUFFER_SIZE_IN_BYTES);
    u64::from(buffer.records()) * u64::from(if counts_bytes { 1 } else { buffer.stride().max(1) })
}
