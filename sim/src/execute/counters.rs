//! The counters with which gfx11's primitive shaders share out the buffers of transform feedback.
//!
//! Groups run one after another here, so each finds that its turn has come. Outside its turn, a chip may have let any
//! other group at the counters.

use super::Execution;
use crate::descriptor::field;
use crate::fault::{Cause, Flow};
use crate::wave::messages::Turn;
use crate::wave::{Interface, POISON, Queue, lanes};
use gcnc_machine::isa::{Class, Inst, Opcode, Operand, Reg};

/// How many counters of 32 bits there are. Those of 64 bits, which follow them, serve queries.
pub(crate) const FEEDBACK_COUNTERS: usize = 8;

impl Execution<'_, '_> {
    /// Runs `ds_ordered_count`, `ds_add_gs_reg_rtn` or `ds_sub_gs_reg_rtn`, which heed only the first active lane.
    pub(super) fn feedback_counter(&mut self, inst: &Inst) -> Flow {
        let exec = self.wave.registers.exec();
        if let (Some(lane), Some(data)) = (lanes(exec).next(), inst.read().find(|reg| reg.is_vector())) {
            self.wave.registers.require_defined(data, 1 << lane, u32::MAX, "a counter")?;
            let (value, offset) = (self.wave.registers.vgpr(data, 0).bits[lane], inst.modifiers.immediate as u32);
            let old = match inst.opcode {
                Opcode::ds_ordered_count => self.take_turn(value, offset).map(|()| None)?,
                Opcode::ds_add_gs_reg_rtn => self.add_to_counter(value, offset)?,
                _ => self.add_to_counter(value.wrapping_neg(), offset)?,
            };
            let (bits, undefined) = old.map_or((POISON, u32::MAX), |old| (old, 0));
            for result in inst.written() {
                lanes(exec).for_each(|lane| self.wave.registers.vgpr_mut(result, 0).set(lane, bits, undefined));
            }
        }
        self.issue(inst, Queue::Lds);
        // Like an export, it reads its data and EXEC late.
        let (address, read_lanes) = (self.address(), self.read_lanes(inst));
        let ticket = self.wave.waits.issue(Queue::GlobalData, address);
        for reg in inst.read().filter(|reg| reg.is_vector()).chain([Reg::EXEC]) {
            self.wave.waits.mark_read_late(reg, read_lanes, ticket);
        }
        Ok(())
    }

    fn take_turn(&mut self, value: u32, offset: u32) -> Flow {
        let &Interface::Primitive { ordered_id: Some(id), .. } = self.interface else {
            return Err(Cause::Message("only a primitive shader with NGG_WAVE_ID_EN takes turns").into());
        };
        let (releases, is_done) = (field(offset, 8, 1) != 0, field(offset, 9, 1) != 0);
        if self.defined_operand(Operand::M0, Class::B32, "a turn")? != u64::from(id) {
            return Err(Cause::Message("M0 does not hold the group's place in the draw").into());
        } else if self.wave.exports.messages.turn == Turn::Passed {
            return Err(Cause::Message("the group has passed its turn on already").into());
        } else if value != 0 || releases != is_done {
            return Err(Cause::Unsupported("ds_ordered_count for anything but taking turns").into());
        }
        self.wave.exports.messages.turn = if releases { Turn::Passed } else { Turn::Taken };
        Ok(())
    }

    /// Returns the old value, unless that depends on how the groups are timed.
    fn add_to_counter(&mut self, value: u32, offset: u32) -> Flow<Option<u32>> {
        let counter = self.device.feedback_counters.get_mut(field(offset, 2, 4) as usize);
        let counter = counter.ok_or(Cause::Unsupported("the counters of queries"))?;
        let old = std::mem::replace(counter, counter.wrapping_add(value));
        Ok((self.wave.exports.messages.turn == Turn::Taken).then_some(old))
    }
}
