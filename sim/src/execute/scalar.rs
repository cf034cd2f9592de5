//! The scalar ALU, and scalar loads.

use super::Execution;
use super::access::word_of;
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
        // `saveexec` takes as much of EXEC as its opcode says, whatever the size of the wave.
        let exec = if opcode.results() == [Class::B32] { Reg::EXEC.part(0, 1) } else { Reg::EXEC };
        let source = |index: usize| match classes.get(index) {
            Some(&class) => self.wave.registers.operand(inst.operands[index], class),
            None if opcode.has(Traits::READS_EXEC) => self.wave.registers.scalar(exec),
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
                && !matches!(
                    opcode,
                    Opcode::s_andn1_wrexec_b32
                        | Opcode::s_andn2_wrexec_b32
                        | Opcode::s_andn1_wrexec_b64
                        | Opcode::s_andn2_wrexec_b64
                );
            registers.set_scalar(reg, if saves_exec { sources[1] } else { result });
        }
        if opcode.has(Traits::WRITES_EXEC) {
            registers.set_scalar(exec, result);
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
            _ if matches!(inst.opcode, Opcode::s_dcache_wb | Opcode::s_gl1_inv) || inst.opcode.has(Traits::LOAD) => {}
            _ => self.device.memory.invalidate_scalar_cache(),
        }
        self.issue(inst, Queue::Scalar);
        Ok(())
    }

    fn scalar_load(&mut self, inst: &Inst, result: Reg, base: Reg) -> Flow {
        let offset = self.defined_operand(inst.operands[1], Class::B32, "an address")?;
        let (len, is_signed) = match inst.opcode {
            Opcode::s_load_ubyte | Opcode::s_buffer_load_ubyte => (1, false),
            Opcode::s_load_sbyte | Opcode::s_buffer_load_sbyte => (1, true),
            Opcode::s_load_ushort | Opcode::s_buffer_load_ushort => (2, false),
            Opcode::s_load_sshort | Opcode::s_buffer_load_sshort => (2, true),
            _ => (4, false),
        };
        // The hardware ignores the low two bits of each part of a dword's address. LLVM adds odd parts for a short.
        let (aligned, unused) = (if len == 4 { !3 } else { u64::MAX }, 32 - 8 * len);
        let offset = offset.wrapping_add_signed(inst.modifiers.immediate.into()) & aligned;
        let (start, bytes) = if base.dwords() == 2 {
            (address_in(self.defined_operand(base.into(), Class::B64, "an address")?), None)
        } else {
            let buffer = self.buffer_descriptor(base)?;
            (buffer.address(), Some(scalar_size(buffer, self.target())))
        };
        for index in 0..result.dwords() {
            let offset = offset.wrapping_add(4 * u64::from(index));
            let address = (start & aligned).wrapping_add(offset) & !(len as u64 - 1);
            let word = match self.device.memory.bytes(address, len) {
                _ if bytes.is_some_and(|bytes| offset.saturating_add(len as u64) > bytes) => 0,
                None => return Err(Cause::Unmapped { address }.into()),
                _ if self.device.memory.is_stale_for_scalar_loads(address, len) => {
                    return Err(Cause::StaleScalarLoad { address }.into());
                }
                Some(found) if is_signed => ((word_of(found) << unused) as i32 >> unused) as u32,
                Some(found) => word_of(found),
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
