//! Branches, waits, the barrier, hardware registers, and the end of a wave.

use super::Execution;
use crate::descriptor::field;
use crate::fault::{Cause, Flow};
use crate::memory::{PRIVATE_BASE, SHARED_BASE};
use crate::origin::Caution;
use crate::wave::{Status, Tracked};
use gcnc_machine::isa::{Class, Inst, Opcode, Reg, Traits, WaitCounts};

const HW_REG_MODE: u32 = 1;
const HW_REG_SH_MEM_BASES: u32 = 15;

impl Execution<'_, '_> {
    /// Returns the index of the instruction to run next, which is `next` unless this one jumps.
    pub(super) fn control(&mut self, inst: &Inst, next: usize) -> Flow<usize> {
        use Opcode::*;
        let immediate = inst.modifiers.immediate;
        match inst.opcode {
            opcode if opcode.has(Traits::BRANCH) => {
                let is_taken = self.is_taken(opcode)?;
                let address = self.shader.pc(next).wrapping_add_signed(4 * i64::from(immediate));
                return if is_taken { self.jump(address) } else { Ok(next) };
            }
            s_getpc_b64 | s_setpc_b64 | s_swappc_b64 => {
                let address = self.defined_operand(inst.operands[0], Class::B64, "a branch")?;
                self.set_result(inst, self.shader.pc(next));
                if inst.opcode != s_getpc_b64 {
                    return self.jump(address);
                }
            }
            s_waitcnt => self.wave.waits.wait(WaitCounts::from_immediate(immediate, self.target())),
            s_barrier
                if self.group.has_several_waves()
                    && self.shader.avoids(Caution::LdsAccessAtBarrier)
                    && self.wave.waits.has_lds_access() =>
            {
                return Err(Cause::LdsAccessAtBarrier.into());
            }
            s_barrier => self.wave.status = Status::AtBarrier,
            s_endpgm => {
                self.check_messages_at_end()?;
                self.check_exports_at_end()?;
                self.wave.status = Status::Ended;
            }
            s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32 => self.hardware_register(inst)?,
            s_set_gpr_idx_on => {
                self.set_m0_bits(0xFF, self.wave.registers.operand(inst.operands[0], Class::B32));
                self.set_m0_bits(0xF000, Tracked::defined((immediate as u64) << 12));
                self.wave.indexes_vgprs = true;
            }
            s_set_gpr_idx_idx => self.set_m0_bits(0xFF, self.wave.registers.operand(inst.operands[0], Class::B32)),
            s_set_gpr_idx_mode => self.set_m0_bits(0xF000, Tracked::defined((immediate as u64) << 12)),
            s_set_gpr_idx_off => self.wave.indexes_vgprs = false,
            s_sendmsg => self.send_message(inst)?,
            s_trap | s_sethalt | s_sendmsghalt => return Err(Cause::Unsupported("a trap handler").into()),
            buffer_wbinvl1 | buffer_wbinvl1_vol => self.invalidate_vector_cache(),
            // Hints change nothing that the simulator models.
            _ => {}
        }
        Ok(next)
    }

    fn jump(&self, address: u64) -> Flow<usize> {
        Ok(self.shader.index_at(address).ok_or(Cause::LeavesCode)?)
    }

    fn set_result(&mut self, inst: &Inst, value: u64) {
        inst.written().for_each(|reg| self.wave.registers.set_scalar(reg, Tracked::defined(value)));
    }

    fn is_taken(&self, opcode: Opcode) -> Result<bool, Cause> {
        use Opcode::*;
        let registers = &self.wave.registers;
        let tested = match (opcode, self.wave.hazards.stale_vccz) {
            (s_cbranch_scc0 | s_cbranch_scc1, _) => registers.scc,
            (s_cbranch_execz | s_cbranch_execnz, _) => registers.mask(Reg::EXEC),
            (s_cbranch_vccz | s_cbranch_vccnz, None) => registers.mask(Reg::VCC),
            (s_cbranch_vccz | s_cbranch_vccnz, Some(bug)) => return Err(Cause::HardwareBug(bug)),
            _ => return Ok(true),
        };
        match tested.is_nonzero() {
            Tracked { bits, undefined: 0 } => {
                Ok((bits == 0) == matches!(opcode, s_cbranch_scc0 | s_cbranch_execz | s_cbranch_vccz))
            }
            _ => Err(Cause::UndefinedBranch),
        }
    }

    fn set_m0_bits(&mut self, mask: u64, new: Tracked) {
        let old = self.wave.registers.scalar(Reg::M0);
        let merge = |old: u64, new: u64| old & !mask | new & mask;
        let merged = Tracked { bits: merge(old.bits, new.bits), undefined: merge(old.undefined, new.undefined) };
        self.wave.registers.set_scalar(Reg::M0, merged);
    }

    fn hardware_register(&mut self, inst: &Inst) -> Flow {
        let immediate = inst.modifiers.immediate as u32;
        let (low, mask) = (field(immediate, 6, 5), u32::MAX >> (31 - field(immediate, 11, 5)));
        match (field(immediate, 0, 6), inst.opcode) {
            (HW_REG_MODE, Opcode::s_getreg_b32) => self.set_result(inst, (self.wave.mode.bits >> low & mask).into()),
            (HW_REG_MODE, _) => {
                let value = self.defined_operand(inst.operands[0], Class::B32, "the MODE register")? as u32;
                self.wave.mode.bits = self.wave.mode.bits & !(mask << low) | (value & mask) << low;
            }
            (HW_REG_SH_MEM_BASES, Opcode::s_getreg_b32) => {
                self.set_result(inst, (SHARED_BASE >> 32 | PRIVATE_BASE >> 48) >> low & u64::from(mask));
            }
            _ => return Err(Cause::Unsupported("this hardware register").into()),
        }
        Ok(())
    }
}
