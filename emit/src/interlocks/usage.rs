//! What the rules need to know of an instruction, worked out once.

use gcnc_machine::isa::{AluWait, Class, Format, Inst, Opcode, Operand, Reg, Traits, Unit};
use gcnc_machine::target::Target;

/// A bit for each scalar register, by its index.
pub(super) type ScalarSet = u128;

#[inline]
pub(super) const fn scalar_set(reg: Reg) -> ScalarSet {
    if reg.is_vector() { 0 } else { (((1u32 << reg.dwords()) - 1) as ScalarSet) << reg.index() }
}

pub(super) const EXEC: ScalarSet = scalar_set(Reg::EXEC);
pub(super) const VCC: ScalarSet = scalar_set(Reg::VCC);
/// The numbered SGPRs and VCC.
pub(super) const SGPRS: ScalarSet = (1 << Reg::VCC.indices().end) - 1;

pub(super) struct Usage {
    pub unit: Unit,
    /// The scalar registers that it reads and writes, hidden ones too. The vector unit's use of EXEC is left out.
    pub reads: ScalarSet,
    pub writes: ScalarSet,
    /// The counters that are empty when it has been issued.
    pub drains: AluWait,
    /// Whether it is an access to vector memory or LDS, which a parameter load is not.
    pub is_vector_memory: bool,
}

impl Usage {
    #[inline(always)]
    pub fn of(inst: &Inst, target: Target) -> Self {
        let (opcode, unit) = (inst.opcode, inst.opcode.unit());
        let named = |operands: &[Operand]| {
            operands.iter().fold(0, |set, operand| match *operand {
                Operand::Reg(reg) if !reg.is_vector() => set | scalar_set(reg),
                _ => set,
            })
        };
        let when = |condition: bool, set: ScalarSet| if condition { set } else { 0 };
        let mut reads = named(&inst.operands);
        if opcode.has(Traits::READS_VCC | Traits::READS_M0) || opcode == Opcode::v_dual {
            reads |= mask_reads(inst, target) | when(opcode.has(Traits::READS_M0), scalar_set(Reg::M0));
        }
        // A cache invalidation acts on no lane, but LLVM and ACO count it as a reader of EXEC.
        reads |= when(unit == Unit::Vmem || unit != Unit::Valu && opcode.has(Traits::READS_EXEC), EXEC);
        let is_vector_memory = unit == Unit::Vmem || unit == Unit::Lds && opcode.format(target) == Format::Ds;
        let drains = match opcode {
            Opcode::s_waitcnt_depctr => AluWait::from_immediate(inst.modifiers.immediate),
            _ if is_vector_memory || unit == Unit::Export => AluWait::VA_VDST,
            _ => AluWait::empty(),
        };
        let writes = named(&inst.results) | when(opcode.has(Traits::WRITES_EXEC), EXEC);
        Self { unit, reads, writes, drains, is_vector_memory }
    }
}

/// The registers that `inst` reads as a lane mask.
pub(super) fn mask_reads(inst: &Inst, target: Target) -> ScalarSet {
    let selects = inst.halves().is_some_and(|halves| halves.iter().any(|half| half.opcode == Opcode::v_cndmask_b32));
    match inst.opcode.operands() {
        _ if selects || inst.opcode.has(Traits::READS_VCC) => scalar_set(target.wave().vcc()),
        [_, _, Class::Mask] => scalar_set(inst.operands[2].reg_or_empty()),
        _ => 0,
    }
}
