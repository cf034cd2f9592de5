//! Branches, waits, the barrier, hardware registers, and the end of a wave.

use super::Execution;
use super::ordering::scope;
use crate::descriptor::field;
use crate::fault::{Cause, Flow};
use crate::memory::{ADDRESS_MASK, PRIVATE_BASE, SHARED_BASE};
use crate::origin::Caution;
use crate::races::Scope;
use crate::wave::{Queue, Status, Tracked, frees_vgprs};
use gcnc_machine::isa::{Class, Inst, Opcode, Operand, Reg, Traits};
use gcnc_machine::target::{Capabilities, Generation};

const HW_REG_MODE: u32 = 1;
const HW_REG_SH_MEM_BASES: u32 = 15;
const HW_REG_FLAT_SCR_LO: u32 = 20;
const HW_REG_FLAT_SCR_HI: u32 = 21;
const HW_REG_SHADER_CYCLES: u32 = 29;
const HW_REG_SHADER_CYCLES_HI: u32 = 30;

const MSG_RTN_GET_REALTIME: i32 = 0x83;

/// The number of the barrier of a whole work group, on gfx12.
const GROUP_BARRIER: i32 = -1;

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
                // gfx12 does not extend the sign.
                let kept = if self.target().generation >= Generation::Gfx12 { ADDRESS_MASK } else { u64::MAX };
                self.set_result(inst, self.shader.pc(next) & kept);
                if inst.opcode != s_getpc_b64 {
                    return self.jump(address);
                }
            }
            s_barrier => self.signal_barrier().and_then(|()| self.await_barrier())?,
            s_barrier_signal if inst.operands[0] == Operand::int(GROUP_BARRIER) => self.signal_barrier()?,
            s_barrier_wait if immediate == GROUP_BARRIER => self.await_barrier()?,
            s_barrier_signal | s_barrier_wait | s_barrier_signal_isfirst | s_get_barrier_state => {
                return Err(Cause::Unsupported("named barriers, and the state of a barrier").into());
            }
            s_round_mode => self.wave.mode.bits = self.wave.mode.bits & !0x0F | immediate as u32 & 15,
            s_denorm_mode => self.wave.mode.bits = self.wave.mode.bits & !0xF0 | (immediate as u32 & 15) << 4,
            s_sendmsg if frees_vgprs(inst, self.target()) && self.wave.waits.has_scratch_store() => {
                let bug = "the VGPRs must not be freed while a store to scratch is outstanding";
                return Err(Cause::HardwareBug(bug).into());
            }
            s_code_end => return Err(Cause::LeavesCode.into()),
            // The clocks count the wave's instructions.
            s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 if immediate == MSG_RTN_GET_REALTIME => {
                self.set_result(inst, self.wave.instructions);
                self.issue(inst, Queue::Scalar);
            }
            s_alloc_vgpr | s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 => {
                return Err(Cause::Unsupported("this instruction").into());
            }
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
            buffer_wbinvl1 | buffer_wbinvl1_vol => self.invalidate_caches(Scope::Device),
            buffer_gl0_inv => self.invalidate_first_cache(),
            buffer_gl1_inv => self.invalidate_second_cache(),
            global_inv | global_wbinv => self.invalidate_caches(scope(inst, self.target())),
            // Hints change nothing that the simulator models.
            _ => {}
        }
        Ok(next)
    }

    fn signal_barrier(&mut self) -> Flow {
        if !self.group.has_several_waves() {
            return Ok(());
        } else if self.shader.avoids(Caution::LdsAccessAtBarrier) && self.wave.waits.has_lds_access() {
            return Err(Cause::LdsAccessAtBarrier.into());
        } else if std::mem::replace(&mut self.wave.has_signalled, true) {
            return Err(Cause::SplitBarrier("the wave signals the barrier twice").into());
        }
        self.group.arrive(self.wave);
        Ok(())
    }

    fn await_barrier(&mut self) -> Flow {
        if !std::mem::take(&mut self.wave.has_signalled) && self.group.has_several_waves() {
            return Err(Cause::SplitBarrier("the wave waits for a barrier that it has not signalled").into());
        }
        self.wave.status = Status::AtBarrier;
        Ok(())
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
            (HW_REG_SHADER_CYCLES, Opcode::s_getreg_b32) if self.target().generation >= Generation::Gfx10_3 => {
                let bits = if self.target().generation >= Generation::Gfx12 { 32 } else { 20 };
                self.set_result(inst, (self.wave.instructions % (1 << bits)) >> low & u64::from(mask));
            }
            (HW_REG_SHADER_CYCLES_HI, Opcode::s_getreg_b32) if self.target().generation >= Generation::Gfx12 => {
                self.set_result(inst, self.wave.instructions >> 32 >> low & u64::from(mask));
            }
            (id @ (HW_REG_FLAT_SCR_LO | HW_REG_FLAT_SCR_HI), Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
                if self.shader.is_rdna()
                    && !self.target().has(Capabilities::ARCHITECTED_SCRATCH)
                    && mask << low == u32::MAX =>
            {
                let value = self.wave.registers.operand(inst.operands[0], Class::B32);
                self.wave.registers.set_scalar(Reg::FLAT_SCRATCH.part((id - HW_REG_FLAT_SCR_LO) as u8, 1), value);
            }
            _ => return Err(Cause::Unsupported("this hardware register").into()),
        }
        Ok(())
    }
}
