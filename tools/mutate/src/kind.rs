//! The instructions that are dropped.

use gcnc_machine::isa::{Format, Inst, Opcode, Operand, Reg, WaitCounts};
use gcnc_machine::target::{MaskOp, Target};

/// The `wait_exp` that does not wait.
pub(crate) const NO_WAIT_EXP: i32 = 7;

/// A kind of instruction that is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An `s_waitcnt` or one of its kin, with all its counters.
    Wait,
    /// The `wait_exp` of an interpolation, which itself stays.
    InterpolationWait,
    /// An `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.
    AluWait,
    /// An `s_nop`, with all its wait states, or another instruction that does nothing but keep two apart.
    Nop,
    /// An `s_barrier` or an `s_barrier_wait`.
    Barrier,
    /// An invalidation of one of RDNA's caches.
    Invalidation,
    /// An `s_wqm`.
    WholeQuads,
    /// A move or an OR of a saved mask into EXEC.
    ExecRestore,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::Wait,
        Self::InterpolationWait,
        Self::AluWait,
        Self::Nop,
        Self::Barrier,
        Self::Invalidation,
        Self::WholeQuads,
        Self::ExecRestore,
    ];

    pub(crate) fn of(inst: &Inst, target: Target) -> Option<Self> {
        let wave = target.wave();
        let is_restore = [MaskOp::Move, MaskOp::Or].into_iter().any(|op| inst.opcode == wave.opcode(op))
            && inst.results[0] == Operand::Reg(wave.exec())
            && inst.read().any(|reg| !reg.overlaps(Reg::EXEC));
        match inst.opcode {
            _ if WaitCounts::of(inst, target).is_some() => Some(Self::Wait),
            opcode if opcode.format(target) == Format::Vinterp => {
                (inst.modifiers.immediate != NO_WAIT_EXP).then_some(Self::InterpolationWait)
            }
            Opcode::s_waitcnt_depctr => Some(Self::AluWait),
            Opcode::s_nop | Opcode::v_nop => Some(Self::Nop),
            Opcode::s_mov_b32 if inst.results[0] == Operand::NULL => Some(Self::Nop),
            Opcode::s_barrier | Opcode::s_barrier_wait => Some(Self::Barrier),
            Opcode::buffer_gl0_inv | Opcode::buffer_gl1_inv | Opcode::global_inv => Some(Self::Invalidation),
            opcode if opcode == wave.opcode(MaskOp::WholeQuads) => Some(Self::WholeQuads),
            _ => is_restore.then_some(Self::ExecRestore),
        }
    }

    /// What reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wait => "s_waitcnt",
            Self::InterpolationWait => "wait_exp",
            Self::AluWait => "s_wait_alu",
            Self::Invalidation => "invalidation",
            Self::Nop => "s_nop",
            Self::Barrier => "s_barrier",
            Self::WholeQuads => "s_wqm",
            Self::ExecRestore => "EXEC restore",
        }
    }
}
