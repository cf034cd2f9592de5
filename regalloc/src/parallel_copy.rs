//! Parallel copies between physical registers, as assignment gathers them.

use crate::registers::RegSet;
use gcnc_machine::{
    function::Bank,
    isa::{Inst, Opcode, Operand, Reg},
    target::Target,
};

/// What one dword is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveSource {
    /// The register with this index.
    Reg(u16),
    /// These bits.
    Const(u32),
    /// Any other operand of one dword.
    Other(Operand),
}

/// The setting of one register, given by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub to: u16,
    pub from: MoveSource,
}

impl Move {
    pub fn is_vector(self) -> bool {
        self.to >= Reg::FIRST_VGPR
    }

    /// The index of the register that it reads.
    pub fn read(self) -> Option<usize> {
        if let MoveSource::Reg(index) = self.from { Some(index.into()) } else { None }
    }

    /// The instruction that does it.
    #[inline]
    pub fn inst(self, target: Target) -> Inst {
        let opcode = if self.is_vector() { Opcode::v_mov_b32 } else { Opcode::s_mov_b32 };
        Inst::new(opcode, &[single(self.to)], &[self.operand(target)])
    }

    /// Its source, as the operand of a move.
    fn operand(self, target: Target) -> Operand {
        match self.from {
            MoveSource::Reg(index) => single(index),
            MoveSource::Const(bits) => Operand::constant32(bits, target),
            MoveSource::Other(operand) => operand,
        }
    }
}

/// The one register with this index.
pub fn single(index: u16) -> Operand {
    Reg::new(index, 1).into()
}

/// Moves that all read before any writes. No two write the same register, and no SGPR is set from a VGPR.
#[derive(Clone, Debug, Default)]
pub struct ParallelCopy {
    moves: Vec<Move>,
}

impl ParallelCopy {
    #[inline]
    pub fn push(&mut self, to: u16, from: MoveSource) {
        debug_assert!(
            to >= Reg::FIRST_VGPR || !matches!(from, MoveSource::Reg(Reg::FIRST_VGPR..)),
            "an SGPR is set from a VGPR"
        );
        if from != MoveSource::Reg(to) {
            self.moves.push(Move { to, from });
        }
    }

    /// Adds a move for each dword of `from`.
    #[inline]
    pub fn push_registers(&mut self, to: Reg, from: Reg) {
        for offset in 0..u16::from(from.dwords()) {
            self.push(to.index() + offset, MoveSource::Reg(from.index() + offset));
        }
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    pub fn clear(&mut self) {
        self.moves.clear();
    }

    /// The registers of `bank` that it writes.
    pub fn written(&self, bank: Bank) -> RegSet {
        let mut set = RegSet::EMPTY;
        for step in self.moves.iter().filter(|step| step.is_vector() == (bank == Bank::Vgpr)) {
            set.insert(step.to as u8, 1);
        }
        set
    }
}
