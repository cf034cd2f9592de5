//! RDNA 1 lets one unit overwrite a scalar register that another has yet to read, and lets accesses to LDS and to
//! vector memory change places across a branch.

use super::control;
use super::usage::{EXEC, ScalarSet, Usage};
use gcnc_machine::isa::{AluWait, Format, Inst, Opcode, Operand, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Counter, Target, WaitEvent};

/// The counters under which vector memory and LDS instructions hold their scalar registers.
const COUNTERS: [Counter; 3] = [Counter::Vm, Counter::Store, Counter::Lgkm];

// A bit for each kind of memory.
const LDS: u8 = 1;
const VECTOR_MEMORY: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LateReads {
    /// What vector memory and LDS instructions read, for each of [`COUNTERS`].
    by_vector_memory: [ScalarSet; 3],
    by_scalar_loads: ScalarSet,
    /// Whether another unit than the vector ALU reads EXEC.
    is_exec_read: bool,
    /// The kind of the last access, and the same if a branch has come since.
    accessed: u8,
    accessed_before_branch: u8,
}

fn memory_kind(usage: &Usage) -> u8 {
    if usage.unit == Unit::Lds { LDS } else { VECTOR_MEMORY }
}

fn scalar_filler() -> Inst {
    Inst::new(Opcode::s_mov_b32, &[Operand::NULL], &[Operand::ZERO])
}

impl LateReads {
    pub fn join(self, other: Self) -> Self {
        Self {
            by_vector_memory: std::array::from_fn(|index| self.by_vector_memory[index] | other.by_vector_memory[index]),
            by_scalar_loads: self.by_scalar_loads | other.by_scalar_loads,
            is_exec_read: self.is_exec_read | other.is_exec_read,
            accessed: self.accessed | other.accessed,
            accessed_before_branch: self.accessed_before_branch | other.accessed_before_branch,
        }
    }

    pub fn cross_branch(&mut self) {
        self.accessed_before_branch |= self.accessed;
    }

    /// The instruction that must come before `inst`, apart from a wait of the ALUs.
    #[inline]
    pub fn cure_for(&self, usage: &Usage) -> Option<Inst> {
        if usage.unit == Unit::Valu && usage.writes & self.by_scalar_loads != 0 {
            Some(scalar_filler())
        } else if usage.is_vector_memory && self.accessed_before_branch & !memory_kind(usage) != 0 {
            Some(control(Opcode::s_waitcnt_vscnt, 0))
        } else {
            None
        }
    }

    /// Those that any instruction could need.
    pub fn all_cures(&self) -> impl Iterator<Item = Inst> + use<> {
        let filler = (self.by_scalar_loads != 0).then(scalar_filler);
        filler.into_iter().chain((self.accessed != 0).then(|| control(Opcode::s_waitcnt_vscnt, 0)))
    }

    #[inline]
    pub fn wait_for(&self, usage: &Usage) -> AluWait {
        match usage.unit {
            Unit::Valu if self.is_exec_read && usage.writes & EXEC != 0 => AluWait::SA_SDST,
            Unit::Salu | Unit::Smem if self.by_vector_memory.iter().any(|read| read & usage.writes != 0) => {
                AluWait::VM_VSRC
            }
            _ => AluWait::empty(),
        }
    }

    #[inline]
    pub fn record(&mut self, inst: &Inst, usage: &Usage, target: Target) {
        match usage.unit {
            Unit::Valu => {
                self.by_vector_memory = [0; _];
                self.is_exec_read &= usage.writes == 0;
                return;
            }
            Unit::Salu => self.record_scalar(inst, usage, target),
            Unit::Smem => self.by_scalar_loads |= usage.reads,
            Unit::Lds | Unit::Vmem => {
                let counter = target.counters[WaitEvent::of(inst, target)].counter;
                COUNTERS
                    .iter()
                    .zip(&mut self.by_vector_memory)
                    .filter(|it| *it.0 == counter)
                    .for_each(|it| *it.1 |= usage.reads);
                (self.accessed, self.accessed_before_branch) = (memory_kind(usage), 0);
            }
            Unit::Export => {}
        }
        self.is_exec_read |= usage.reads & EXEC != 0;
    }

    fn record_scalar(&mut self, inst: &Inst, usage: &Usage, target: Target) {
        if let Some(counts) = WaitCounts::of(inst, target) {
            COUNTERS.iter().zip(&mut self.by_vector_memory).filter(|it| counts[*it.0] == 0).for_each(|it| *it.1 = 0);
            if counts[Counter::Lgkm] == 0 {
                self.by_scalar_loads = 0;
            }
            if counts[Counter::Store] == 0 {
                (self.accessed, self.accessed_before_branch) = (0, 0);
            }
        } else if inst.opcode.format(target) != Format::Sopp {
            self.by_scalar_loads = 0;
        } else if inst.opcode.has(Traits::BRANCH) {
            self.cross_branch();
        }
        if usage.drains.contains(AluWait::VM_VSRC) {
            self.by_vector_memory = [0; _];
        }
        self.is_exec_read &= !usage.drains.contains(AluWait::SA_SDST);
    }
}
