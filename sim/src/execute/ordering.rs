//! Checks each access to LDS and to memory against those of the other waves.

use super::Execution;
use super::access::Space;
use crate::alu::atomic::Atomic;
use crate::fault::{Cause, Flow};
use crate::races::{Horizon, Synchronization, Visit};
use gcnc_machine::isa::{Flags, Inst, Opcode, Traits, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    /// A write that leaves the bytes as they were, which no order can make wrong.
    Rewrite,
    Change,
}

impl Execution<'_, '_> {
    /// Comes before the accesses of an LDS or a vector memory instruction.
    pub(super) fn begin_accesses(&mut self, inst: &Inst) {
        let is_atomic = inst.opcode.has(Traits::ATOMIC)
            || inst.opcode.unit() == Unit::Vmem && inst.modifiers.has(Flags::GLC)
            || matches!(inst.opcode, Opcode::ds_append | Opcode::ds_consume);
        let is_swap = inst.opcode.has(Traits::ATOMIC) && Atomic::of(inst.opcode).is_some_and(Atomic::compares);
        if is_atomic {
            self.device.epoch.advance();
        }
        self.wave.synchronization = Synchronization { is_atomic, is_swap, has_result: inst.results[0].reg().is_some() };
    }

    /// After this, the group's loads see all that the wave has acquired.
    pub(super) fn invalidate_vector_cache(&mut self) {
        self.group.cache_is_fresh_until = self.group.cache_is_fresh_until.max(self.wave.acquired);
    }

    #[inline]
    pub(super) fn watch(&mut self, lane: usize, address: u64, len: usize, touch: Touch) -> Flow {
        let space = Space::of(address);
        if space == Space::Scratch || space == Space::Lds && !self.group.has_several_waves() {
            return Ok(());
        }
        let (mut address, end) = (address, address.saturating_add(len as u64));
        while address < end {
            let bytes = (end - address).min(4 - address % 4);
            self.watch_dword(lane, space, address, ((1 << bytes) - 1) << (address % 4), touch)?;
            address += bytes;
        }
        Ok(())
    }

    #[inline]
    fn watch_dword(&mut self, lane: usize, space: Space, address: u64, bytes: u8, touch: Touch) -> Flow {
        let (wave, group) = (&mut *self.wave, &mut *self.group);
        let Synchronization { is_atomic, is_swap, has_result } = wave.synchronization;
        let own = Visit {
            epoch: self.device.epoch,
            wave: wave.id.number as u32,
            pc: wave.pc as u32,
            bytes,
            is_atomic,
            is_swap,
        };
        let horizon =
            Horizon { first_in_group: group.first_wave as u32, barrier: group.last_barrier, acquired: wave.acquired };
        let shadow = match space {
            Space::Lds => &mut group.shadow,
            _ => &mut self.device.shadows[wave.id.hardware_stage as usize],
        };
        let Some(history) = shadow.at(address) else { return Ok(()) };
        let (write, reads) = (history.write, history.reads);
        if touch == Touch::Read {
            history.add_read(own);
        } else if touch == Touch::Change || is_atomic {
            history.add_write(own);
        } else if write.bytes & bytes == bytes && write.wave != own.wave && horizon.races(own, write) {
            // Both waves have written this value, so either may read it.
            history.write.bytes &= !bytes;
        }
        let is_written = write.bytes & bytes != 0;
        if is_written && is_atomic && has_result && write.is_atomic && write.wave != own.wave {
            wave.acquired = wave.acquired.max(write.epoch);
        }

        if touch != Touch::Rewrite && !(touch == Touch::Read && write.is_swap) && horizon.races(own, write) {
            return self.report_race(lane, space, address, "writes", write);
        } else if touch == Touch::Change
            && !is_swap
            && let Some(read) = reads.into_iter().find(|&read| horizon.races(own, read))
        {
            return self.report_race(lane, space, address, "reads", read);
        }
        // Stores and atomics go through to the shared cache, but another compute unit may have kept the line.
        let is_from_other_group = is_written && !write.is_swap && write.wave < horizon.first_in_group;
        if touch == Touch::Read
            && !is_atomic
            && is_from_other_group
            && !Horizon::has_acquired(group.cache_is_fresh_until, write)
        {
            return self.shader_fault(lane, |this| Cause::StaleVectorLoad {
                address,
                wave: write.wave.into(),
                writer: this.describe_instruction(write.pc as usize),
            });
        }
        Ok(())
    }

    #[cold]
    fn report_race(&mut self, lane: usize, space: Space, address: u64, action: &'static str, other: Visit) -> Flow {
        let (space, address) =
            if space == Space::Lds { ("LDS", address & u64::from(u32::MAX)) } else { ("memory", address) };
        self.shader_fault(lane, |this| Cause::Race {
            space,
            address,
            wave: other.wave.into(),
            action,
            other: this.describe_instruction(other.pc as usize),
        })
    }
}
