//! The operands of scalar ALU instructions.

use super::{InstPrinter, control};
use crate::isa::{Class, Inline, Opcode, Operand, Traits};
use std::fmt;

impl InstPrinter<'_, '_> {
    pub(super) fn scalar_alu(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.present(&inst.results)?;
        (0..self.source_count()).try_for_each(|index| self.source(index, false))?;
        if inst.opcode.has(Traits::IMMEDIATE) {
            let target = self.target;
            control::message(self.next()?, inst.modifiers.immediate as u16, target)?;
        }
        if inst.opcode == Opcode::s_set_gpr_idx_on {
            control::index_mode(self.next()?, inst.modifiers.immediate as u16)?;
        }
        Ok(())
    }

    pub(super) fn with_constant(&mut self) -> fmt::Result {
        let (inst, target) = (self.inst, self.target);
        let value = inst.modifiers.immediate as u16;
        match inst.opcode {
            Opcode::s_getreg_b32 => {
                self.operand(inst.results[0])?;
                control::hardware_register(self.next()?, value, target)
            }
            Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32 => {
                control::hardware_register(self.next()?, value, target)?;
                let small =
                    inst.operands[0].constant_bits(Class::B32).and_then(|bits| Inline::int((bits as i32).into()));
                self.next()?;
                self.value(small.map_or(inst.operands[0], Operand::Inline), Class::None)
            }
            _ => {
                let named = [inst.results[0], inst.operands[0]].into_iter().find(|&named| named != Operand::Off);
                self.operand(named.unwrap_or(Operand::NULL))?;
                write!(self.next()?, "{value:#x}")
            }
        }
    }
}
