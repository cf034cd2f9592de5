//! Keeps the state that the checks read: what each instruction leaves pending, and what it settles.

use super::{Clause, EXEC, FLOAT_ATOMIC_WAIT_STATES, InFlight, LateReader, OVERWRITES, RdnaHazards, VCC, WINDOW};
use crate::wave::counts::Counter;
use crate::wave::hazards::usage::{Role, Usage};
use gcnc_machine::isa::{Reg, Unit};
use gcnc_machine::target::{Errata, Generation};

/// The registers that can hold a lane mask: the numbered SGPRs and VCC.
const MASK_REGISTERS: u128 = (1 << Reg::VCC.indices().end) - 1;
const EVEN_REGISTERS: u128 = u128::MAX / 3;

impl RdnaHazards {
    /// Notes that the instruction at `address` has run.
    #[inline]
    pub fn record(&mut self, usage: &Usage, address: usize) {
        let state = &mut self.state;
        state.last = (usage.role, address);
        state.has_freed_vgprs |= usage.role == Role::DeallocVgprs;
        if let Role::Clause(left) = usage.role {
            state.clause = Clause { address, left, kind: None };
        } else if state.clause.left != 0 {
            state.clause.left -= 1;
            state.clause.kind = state.clause.kind.or(usage.clause_kind);
        }
        if usage.unit == Unit::Valu {
            state.late_readers.clear();
            state.float_atomic = None;
            if usage.role != Role::VectorNop || self.target.generation >= Generation::Gfx11 {
                state.compare_to_exec = (usage.role == Role::CompareToExec).then_some(address);
            }
        } else {
            self.record_outside_vector_alu(usage, address);
        }
        if self.target.has(OVERWRITES) {
            self.record_readers(usage, address);
        }
        if self.target.has(Errata::HAZARD_PARAMETER_LOAD) {
            self.record_in_flight(usage, address);
        }
        if self.keeps_masks || self.target.has(Errata::HAZARD_SGPR_READ) {
            self.record_scalar_writes(usage, address);
        }
    }

    fn record_outside_vector_alu(&mut self, usage: &Usage, address: usize) {
        let (state, counts) = (&mut self.state, usage.counts);
        let is_drained = |counter| counts[counter] == 0;
        if usage.alu_waits.memory_sources
            || usage.unit == Unit::Export && self.target.generation >= Generation::Gfx11
            || [Counter::Load, Counter::Lds, Counter::Export].into_iter().all(is_drained)
        {
            state.late_readers.clear();
        }
        state.late_readers.retain(|reader| reader.address != address && !reader.counter.is_some_and(is_drained));
        // No counter counts a cache invalidation, but ACO takes it to have read EXEC once the stores are done.
        let counter = usage.counter.or((usage.unit == Unit::Vmem).then_some(Counter::Store));
        if counter.is_some() {
            let (scalars, vgprs) = (usage.scalar_reads, [usage.vector_reads, usage.vector_writes]);
            state.late_readers.push(LateReader { address, counter, scalars, vgprs });
        }
        state.float_atomic = match (usage.role, state.float_atomic) {
            (Role::FloatAtomic, _) => Some((address, 0)),
            _ if usage.is_wait => None,
            (Role::Nop(states), Some((since, found))) => Some((since, found + states)),
            (_, earlier) => earlier.map(|(since, found)| (since, found + 1)),
        }
        .filter(|&(_, found)| found < FLOAT_ATOMIC_WAIT_STATES);
    }

    fn record_readers(&mut self, usage: &Usage, address: usize) {
        let state = &mut self.state;
        if usage.unit == Unit::Valu {
            if usage.scalar_writes != 0 {
                state.exec_readers = [None; 2];
            }
            return;
        }
        if usage.is_scalar_arithmetic || usage.counts[Counter::Scalar] == 0 {
            state.read_by_scalar_loads.bits = 0;
        } else if usage.unit == Unit::Smem {
            state.read_by_scalar_loads.add(usage.scalar_reads, address, 0);
        }
        if usage.alu_waits.scalar_results {
            state.exec_readers = [None; 2];
        } else if usage.scalar_reads & EXEC != 0 {
            // ACO counts only the instructions that name EXEC or save it.
            let is_scalar = usage.is_scalar_arithmetic;
            state.exec_readers = [Some(address).filter(|_| is_scalar).or(state.exec_readers[0]), Some(address)];
        }
        state.last_access = match (usage.unit, state.last_access) {
            (Unit::Lds | Unit::Vmem, _) if !usage.is_flat => Some((address, usage.unit, false)),
            _ if usage.counts[Counter::Store] == 0 => None,
            (_, last) => last.map(|(since, unit, branched)| (since, unit, branched || usage.role == Role::Branch)),
        };
    }

    #[inline]
    fn record_in_flight(&mut self, usage: &Usage, address: usize) {
        let state = &mut self.state;
        if usage.unit == Unit::Valu {
            let is_transcendental = usage.role == Role::Transcendental;
            state.window[state.vector_instructions % WINDOW] = InFlight {
                address,
                reads: usage.vector_reads,
                writes: usage.vector_writes,
                is_transcendental,
                follows_exec_write: state.last_exec_write == state.vector_instructions,
            };
            state.vector_instructions += 1;
            state.unfinished = WINDOW.min(state.unfinished + 1);
            if is_transcendental {
                state.last_transcendental = state.vector_instructions;
            }
        } else if usage.alu_waits.vector_results == 0 {
            state.unfinished = 0;
        } else if usage.unit == Unit::Salu && usage.scalar_writes & EXEC != 0 {
            state.last_exec_write = state.vector_instructions;
        }
    }

    #[inline]
    fn record_scalar_writes(&mut self, usage: &Usage, address: usize) {
        let (state, is_gfx12) = (&mut self.state, self.target.has(Errata::HAZARD_SGPR_READ));
        let (reads, writes) = (usage.scalar_reads & MASK_REGISTERS, usage.scalar_writes & MASK_REGISTERS);
        if usage.unit != Unit::Valu {
            // The SALU waits for the vector ALU's writes to VCC, or to all other SGPRs, before it touches one of them.
            let (waits, touched) = (usage.alu_waits, if usage.unit == Unit::Salu { reads | writes } else { 0 });
            let is_memory = matches!(usage.unit, Unit::Vmem | Unit::Smem);
            let settles_all = is_memory || !is_gfx12 && waits.vector_results == 0;
            if settles_all || waits.vcc_from_vector || touched & VCC != 0 {
                state.from_vector_alu.bits &= !VCC;
            }
            if settles_all || waits.sgprs_from_vector || touched & !VCC != 0 {
                state.from_vector_alu.bits &= VCC;
            }
            if waits.scalar_results || is_gfx12 && is_memory {
                state.from_scalar_alu.bits = 0;
            }
            state.scalar_instructions += u64::from(usage.is_scalar_arithmetic);
        } else if is_gfx12 {
            state.exposed |= ((reads | reads >> 1) & EVEN_REGISTERS) * 0b11;
        } else if usage.scalar_reads & !EXEC != 0 || usage.has_literal {
            // Any other scalar source takes the mask's place.
            state.exposed = usage.mask_reads & !writes;
        }
        if writes != 0 {
            state.from_scalar_alu.bits &= !writes;
            state.from_vector_alu.bits &= !writes;
            match usage.unit {
                Unit::Salu => state.from_scalar_alu.add(writes & state.exposed, address, state.scalar_instructions),
                Unit::Valu => {
                    let guarded = self.guarded_carries | !usage.carry_writes;
                    state.from_vector_alu.add(writes & state.exposed & guarded, address, 0);
                }
                _ => {}
            }
            state.exposed &= if is_gfx12 { u128::MAX } else { !writes };
        }
    }
}
