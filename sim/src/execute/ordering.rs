//! Checks each access to LDS and to memory against those of the other waves.

use super::Execution;
use super::access::Space;
use crate::alu::atomic::Atomic;
use crate::fault::{Cause, Flow, Stop};
use crate::origin::Caution;
use crate::races::{Freshness, Horizon, Scope, Synchronization, Visit};
use gcnc_machine::isa::{Flags, Inst, Opcode, Traits, Unit};
use gcnc_machine::target::{Generation, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Read,
    /// A write that leaves the bytes as they were, which no order can make wrong.
    Rewrite,
    Change,
}

/// How far a vector memory instruction reaches past the caches.
pub(super) fn scope(inst: &Inst, target: Target) -> Scope {
    let has = |flag| inst.modifiers.has(flag);
    match target.generation {
        // Every atomic is done in the cache that the whole device shares.
        _ if inst.opcode.has(Traits::ATOMIC) => Scope::Device,
        Generation::Gfx12 => {
            [Scope::ComputeUnit, Scope::Group, Scope::Device, Scope::Device][inst.modifiers.scope() as usize]
        }
        Generation::Gfx10 | Generation::Gfx10_3
            if inst.opcode.has(Traits::LOAD) && !has(Flags::DLC) && has(Flags::GLC) =>
        {
            Scope::Group
        }
        _ if has(Flags::GLC) => Scope::Device,
        _ => Scope::ComputeUnit,
    }
}

impl Execution<'_, '_> {
    /// Comes before the accesses of an LDS or a vector memory instruction.
    pub(super) fn begin_accesses(&mut self, inst: &Inst) -> Flow {
        let (opcode, target) = (inst.opcode, self.target());
        let is_access = opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
        if self.wave.has_signalled && is_access && self.shader.avoids(Caution::AccessWithinBarrier) {
            return Err(Cause::SplitBarrier("an access lies between s_barrier_signal and s_barrier_wait").into());
        }
        let is_memory = opcode.unit() == Unit::Vmem;
        let scope = if is_memory { scope(inst, target) } else { Scope::ComputeUnit };
        let is_marked = opcode.has(Traits::ATOMIC)
            || scope > Scope::ComputeUnit
            || matches!(opcode, Opcode::ds_append | Opcode::ds_consume);
        let is_gfx11 = matches!(target.generation, Generation::Gfx11 | Generation::Gfx11_5);
        let is_unmarked = is_gfx11 && is_memory && opcode.has(Traits::STORE) && !is_marked;
        let is_swap = opcode.has(Traits::ATOMIC) && Atomic::of(opcode).is_some_and(Atomic::compares);
        let (is_atomic, has_result) = (is_marked || is_unmarked, inst.results[0].reg().is_some());
        if is_atomic {
            self.device.epoch.advance();
        }
        self.wave.synchronization = Synchronization { is_atomic, is_unmarked, scope, is_swap, has_result };
        if self.shader.is_wgp_mode && is_memory && opcode.has(Traits::LOAD) && !opcode.takes_sampler() {
            self.wave.waits.note_load(self.wave.pc, self.device.epoch);
        }
        Ok(())
    }

    /// Invalidates the caches that the waves within `scope` do not share.
    pub(super) fn invalidate_caches(&mut self, scope: Scope) {
        if scope >= Scope::Group {
            self.invalidate_first_cache();
        }
        if scope == Scope::Device {
            self.invalidate_second_cache();
        }
    }

    /// After this, loads that go through the first vector cache see all that the wave has acquired.
    pub(super) fn invalidate_first_cache(&mut self) {
        let (wave, group) = (&mut *self.wave, &mut *self.group);
        wave.freshness = Freshness { barrier: group.last_barrier, acquired: wave.acquired };
        group.cache_is_fresh_until[0] = group.cache_is_fresh_until[0].max(wave.acquired);
    }

    /// The same for the cache that RDNA has behind that one.
    pub(super) fn invalidate_second_cache(&mut self) {
        self.group.cache_is_fresh_until[1] = self.group.cache_is_fresh_until[1].max(self.wave.acquired);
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
        let Synchronization { is_atomic, is_unmarked, is_swap, has_result, .. } = wave.synchronization;
        let is_atomic = is_atomic && !(is_unmarked && touch == Touch::Rewrite);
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
        if space == Space::Global && touch == Touch::Change && !group.unsettled.loads.is_empty() {
            let is_unsettled = |read: &Visit| {
                let load = (read.wave.into(), read.pc as usize, read.epoch);
                read.wave != own.wave
                    && read.bytes & bytes != 0
                    && !read.is_atomic
                    && group.unsettled.loads.contains(&load)
            };
            if !is_swap && reads.iter().any(is_unsettled) {
                return self.unsettled_at_barrier(Cause::LoadAtBarrier { address }.in_lane(lane));
            }
        }
        if space == Space::Global && touch == Touch::Read && is_written && !write.is_swap && write.wave != own.wave {
            return self.check_caches(lane, address, write);
        }
        Ok(())
    }

    /// Stores and atomics go through to the shared cache, but another compute unit may have kept the line.
    fn check_caches(&mut self, lane: usize, address: u64, write: Visit) -> Flow {
        let (wave, group, is_wgp_mode) = (&*self.wave, &*self.group, self.shader.is_wgp_mode);
        let has_seen = |until| Horizon::has_acquired(until, write);
        let is_own_group = u64::from(write.wave) >= group.first_wave;
        let passes_first_cache = wave.synchronization.scope >= Scope::Group
            || match is_wgp_mode {
                true => has_seen(wave.freshness.acquired) || is_own_group && write.epoch < wave.freshness.barrier,
                false => is_own_group || has_seen(group.cache_is_fresh_until[0]),
            };
        let passes_second_cache =
            wave.synchronization.scope == Scope::Device || is_own_group || has_seen(group.cache_is_fresh_until[1]);
        if passes_first_cache && passes_second_cache {
            return Ok(());
        }
        let missing = match (self.target().generation, is_own_group) {
            (Generation::Gfx12, _) => "too narrow a scope",
            (Generation::Gfx10 | Generation::Gfx10_3, false) => "not both glc and dlc",
            _ => "no glc",
        };
        self.shader_fault(lane, |this| Cause::StaleVectorLoad {
            address,
            wave: write.wave.into(),
            place: if is_own_group { "on the other compute unit of the WGP" } else { "of another work group" },
            writer: this.describe_instruction(write.pc as usize),
            missing,
        })
    }

    #[cold]
    pub(super) fn unsettled_at_barrier(&mut self, stop: Box<Stop>) -> Flow {
        if self.shader.avoids(Caution::MemoryAccessAtBarrier) { Err(stop) } else { self.warn(stop) }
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
