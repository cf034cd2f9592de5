//! RDNA 3 and 4 may give the old value of an SGPR that the vector unit had read before it was overwritten. On RDNA 3
//! that is so for the last lane mask of a wave of 64, and on RDNA 4 for both SGPRs of any pair that was ever read.

use super::usage::{SGPRS, ScalarSet, Usage, VCC, mask_reads};
use gcnc_machine::isa::{AluWait, Inst, Opcode, Operand, Unit};
use gcnc_machine::target::{Errata, Target};

const EVEN_REGISTERS: ScalarSet = ScalarSet::MAX / 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct StaleScalars {
    /// The registers that a write would make unsafe to read.
    exposed: ScalarSet,
    /// Those that have been written since, by the scalar unit and by the vector unit.
    from_scalar_unit: ScalarSet,
    from_vector_unit: ScalarSet,
}

fn is_by_pairs(target: Target) -> bool {
    target.has(Errata::HAZARD_SGPR_READ)
}

impl StaleScalars {
    /// An earlier part of the program has cured all that it can.
    pub fn at_start(follows_part: bool, target: Target) -> Self {
        Self { exposed: if follows_part && is_by_pairs(target) { SGPRS } else { 0 }, ..Self::default() }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            exposed: self.exposed | other.exposed,
            from_scalar_unit: self.from_scalar_unit | other.from_scalar_unit,
            from_vector_unit: self.from_vector_unit | other.from_vector_unit,
        }
    }

    /// Makes the last lane mask safe to overwrite, by an instruction that reads another scalar and changes nothing.
    /// Nothing makes a pair safe again, so there all count as read.
    pub fn settle_exposure(&mut self, target: Target, mut insert: impl FnMut(Inst)) {
        if is_by_pairs(target) {
            self.exposed = SGPRS;
        } else if std::mem::take(&mut self.exposed) != 0 {
            let any = Operand::vgpr(0);
            // Bits 4-0 are the distance.
            insert(Inst::new(Opcode::v_lshlrev_b32, &[any], &[Operand::literal(1 << 8), any]));
            insert(AluWait::VA_VDST.inst());
        }
    }

    #[inline]
    pub fn wait_for(&self, usage: &Usage, target: Target) -> AluWait {
        let mut wait = AluWait::empty();
        if usage.reads & (self.from_scalar_unit | self.from_vector_unit) != 0
            && matches!(usage.unit, Unit::Valu | Unit::Salu)
        {
            let from_vector_unit =
                if usage.unit == Unit::Salu && is_by_pairs(target) { 0 } else { self.from_vector_unit };
            wait.set(AluWait::SA_SDST, usage.reads & self.from_scalar_unit != 0);
            wait.set(AluWait::VA_VCC, usage.reads & from_vector_unit & VCC != 0);
            wait.set(AluWait::VA_SDST, usage.reads & from_vector_unit & !VCC != 0);
        }
        wait
    }

    #[inline]
    pub fn record(&mut self, inst: &Inst, usage: &Usage, target: Target) {
        let (reads, writes) = (usage.reads & SGPRS, usage.writes & SGPRS);
        if usage.unit != Unit::Valu {
            self.settle(usage, target);
        } else if is_by_pairs(target) {
            self.exposed |= ((reads | reads >> 1) & EVEN_REGISTERS) * 0b11;
        } else if reads != 0 || inst.operands.iter().any(|operand| operand.is_literal()) {
            // Any other scalar source takes the mask's place.
            self.exposed = mask_reads(inst, target) & SGPRS & !writes;
        }
        if writes != 0 {
            self.from_scalar_unit &= !writes;
            self.from_vector_unit &= !writes;
            match usage.unit {
                Unit::Salu => self.from_scalar_unit |= writes & self.exposed,
                Unit::Valu => self.from_vector_unit |= writes & self.exposed,
                _ => {}
            }
            if !is_by_pairs(target) {
                self.exposed &= !writes;
            }
        }
    }

    fn settle(&mut self, usage: &Usage, target: Target) {
        // The scalar unit waits for the vector unit's writes of VCC, or of all other SGPRs, before it touches one.
        let touched = if usage.unit == Unit::Salu { (usage.reads | usage.writes) & SGPRS } else { 0 };
        let is_memory = matches!(usage.unit, Unit::Vmem | Unit::Smem);
        if is_memory || usage.drains.contains(AluWait::VA_VCC) || touched & VCC != 0 {
            self.from_vector_unit &= !VCC;
        }
        if is_memory || usage.drains.contains(AluWait::VA_SDST) || touched & !VCC != 0 {
            self.from_vector_unit &= VCC;
        }
        if usage.drains.contains(AluWait::SA_SDST) || is_memory && is_by_pairs(target) {
            self.from_scalar_unit = 0;
        }
    }
}
