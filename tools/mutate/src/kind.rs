//! The instructions that are dropped.

use gcnc_machine::isa::{Inst, Opcode, Operand, Reg};
use gcnc_machine::target::{MaskOp, WaveSize};

/// A kind of instruction that is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An `s_waitcnt`, with all its counters.
    Wait,
    /// An `s_nop`, with all its wait states.
    Nop,
    /// An `s_barrier`.
    Barrier,
    /// An `s_wqm`.
    WholeQuads,
    /// A move or an OR of a saved mask into EXEC.
    ExecRestore,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] = [Self::Wait, Self::Nop, Self::Barrier, Self::WholeQuads, Self::ExecRestore];

    pub(crate) fn of(inst: &Inst, wave: WaveSize) -> Option<Self> {
        let is_restore = [MaskOp::Move, MaskOp::Or].into_iter().any(|op| inst.opcode == wave.opcode(op))
            && inst.results[0] == Operand::Reg(wave.exec())
            && inst.read().any(|reg| !reg.overlaps(Reg::EXEC));
        match inst.opcode {
            Opcode::s_waitcnt => Some(Self::Wait),
            Opcode::s_nop => Some(Self::Nop),
            Opcode::s_barrier => Some(Self::Barrier),
            opcode if opcode == wave.opcode(MaskOp::WholeQuads) => Some(Self::WholeQuads),
            _ => is_restore.then_some(Self::ExecRestore),
        }
    }

    /// What reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wait => "s_waitcnt",
            Self::Nop => "s_nop",
            Self::Barrier => "s_barrier",
            Self::WholeQuads => "s_wqm",
            Self::ExecRestore => "EXEC restore",
        }
    }
}
