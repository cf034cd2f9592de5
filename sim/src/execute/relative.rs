//! Registers that lie at a distance of M0 from those that an instruction names.

use super::{Execution, Step};
use crate::fault::{Cause, Flow};
use gcnc_machine::isa::{Opcode, Reg, Unit};

/// The bits of M0 that `movrelsd_2` takes: the source's distance in the low half, and the result's in the high one.
const TWO_DISTANCES: u32 = 0x03FF_03FF;

impl Execution<'_, '_> {
    /// The step with the registers that it really reaches, once M0 has moved them.
    #[cold]
    pub(super) fn shift_registers(&self, step: &Step) -> Flow<Box<Step>> {
        let (mut inst, m0) = (step.inst, self.wave.registers.scalar(Reg::M0));
        // A bit for each source, and then one for the result.
        let (places, used_bits) = match inst.opcode {
            Opcode::s_movrels_b32 | Opcode::s_movrels_b64 | Opcode::v_movrels_b32 => (0b0001, u32::MAX),
            Opcode::s_movreld_b32 | Opcode::s_movreld_b64 | Opcode::v_movreld_b32 => (0b1000, u32::MAX),
            Opcode::v_movrelsd_b32 => (0b1001, u32::MAX),
            Opcode::s_movrelsd_2_b32 | Opcode::v_movrelsd_2_b32 => (0b1001, TWO_DISTANCES),
            _ => (m0.bits >> 12 & 15, 0xFF),
        };
        if m0.undefined as u32 & used_bits != 0 {
            return Err(Cause::Undefined { register: Reg::M0, sink: "a register's number" }.into());
        }
        let distance = |place| match m0.bits as u32 & used_bits {
            both if used_bits == TWO_DISTANCES => {
                if place == 0 {
                    both & 0xFFFF
                } else {
                    both >> 16
                }
            }
            one => one,
        };
        let ([result, _], [first, second, third, _]) = (&mut inst.results, &mut inst.operands);
        for (place, operand) in [first, second, third, result].into_iter().enumerate() {
            let is_moved = |reg: &Reg| places >> place & 1 != 0 && (reg.is_vector() || step.unit == Unit::Salu);
            if let Some(reg) = operand.reg().filter(is_moved) {
                let file = usize::from(reg.index() & Reg::FIRST_VGPR);
                let index = reg.indices().start + distance(place) as usize;
                let needed = index - file + usize::from(reg.dwords());
                let (name, declared) = match reg.is_vector() {
                    true => ("VGPRs", self.shader.vgprs()),
                    false => ("SGPRs", self.shader.sgprs().min(self.target().limits.addressable_sgprs as usize)),
                };
                if needed > declared {
                    return Err(Cause::UndeclaredRegister { file: name, needed, declared }.into());
                }
                *operand = Reg::new(index as u16, reg.dwords()).into();
            }
        }
        Ok(Box::new(Step::new(inst, step.words, self.shader)?))
    }
}
